#include "runtime/handles.h"

#include <gtest/gtest.h>

#include <vector>

namespace carafe {
namespace {

Object* object(size_t number) { return pointer_at<Object>(8 * (number + 1)); }

std::vector<Object*> contents(HandleArea& area) {
  struct Collector final : RootVisitor {
    bool visit(Object** slot) override {
      seen.push_back(*slot);
      return true;
    }
    std::vector<Object*> seen;
  } collector;
  area.visit(collector);
  return collector.seen;
}

TEST(HandleArea, AMarkFreesWhatWasMadeSinceAcrossChunks) {
  HandleArea area;
  Handle<> kept(area, object(0));
  for (int round = 0; round < 2; round++) {
    HandleMark mark(area);
    for (size_t i = 1; i < 2000; i++) area.add(object(i));
    EXPECT_EQ(contents(area).size(), 2000U);
  }
  EXPECT_EQ(contents(area), std::vector({kept.get()}));
}

TEST(HandleArea, WalkingAListWithTwoLocalsTakesNoMoreRoom) {
  HandleArea area;
  Object** start = area.top;
  Object** current = area.add_reusing(object(0));
  for (size_t i = 1; i < 10'000; i++) area.remove(std::exchange(current, area.add_reusing(object(i))));
  EXPECT_LE(area.top - start, 2);
  EXPECT_EQ(*current, object(9999));
}

TEST(HandleArea, LocalFramesNestAtEveryPositionInAChunk) {
  HandleArea area;
  for (size_t outer = 0; outer < 1100; outer++) {
    area.add(object(outer));
    area.push_frame();
    area.push_frame();
    area.remove(area.add_reusing(object(1)));
    area.add_reusing(object(2));
    ASSERT_EQ(contents(area).size(), outer + 2);
    area.pop_frame();
    area.pop_frame();
    ASSERT_EQ(contents(area).size(), outer + 1);
  }
}

#ifndef NDEBUG
TEST(HandleArea, NoHandleMarkForbidsHandlesUntilItIsReset) {
  HandleArea area;
  NoHandleMark forbidden(area);
  {
    ResetNoHandleMark allowed(area);
    EXPECT_EQ(*area.add(object(1)), object(1));
  }
  EXPECT_DEATH(area.add(object(2)), "forbidden_");
}
#endif

}  // namespace
}  // namespace carafe
