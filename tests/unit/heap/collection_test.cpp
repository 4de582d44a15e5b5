// A seeded mutator builds and breaks a graph in the heap, and a copy of the graph outside says what must survive.
#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <random>

#include "base/flags.h"
#include "heap/barrier.h"
#include "heap/heap.h"
#include "model/class.h"

namespace carafe {
namespace {

/// Every node is an array of references whose lock word holds its number.
class Mutator final : public heap::World {
 public:
  explicit Mutator(u32 seed) : random_(seed) {
    static Class* const array_class = [] {
      flags.max_heap_size = 256 * MB;
      CHECK(low_memory::initialize() && heap::initialize().ok());
      auto* klass = new (low_memory::take(sizeof(Class))) Class();
      klass->layout = Layout::ObjectArray;
      klass->type = Type::Reference;
      return klass;
    }();
    class_ = array_class;
  }

  void visit_roots(RootVisitor& visitor, bool /*young_only*/) override {
    for (Object*& root : roots) visitor.visit_nullable(&root);
  }
  void visit_weak_roots(RootVisitor& visitor, bool /*young_only*/) override { visitor.visit_nullable(&weak_root); }

  void collect(heap::Collection kind) {
    buffer_ = {};
    heap::collect(kind, *this);
  }

  ObjectArray* make(i32 length) {
    size_t bytes = Array::size_for(Type::Reference, length);
    Address memory = buffer_.top + bytes <= buffer_.end ? std::exchange(buffer_.top, buffer_.top + bytes)
                                                        : heap::allocate(buffer_, bytes);
    if (memory == 0) {
      collect(heap::Collection::Young);
      memory = heap::allocate(buffer_, bytes, true);
    }
    auto* node = pointer_at<ObjectArray>(memory);
    node->set_class(class_);
    node->set_length(length);
    node->lock_word() = edges_.size();
    edges_.emplace_back();
    return node;
  }

  void step() {
    i32 length = pick(2000) == 0 ? 20'000 + pick(100'000) : 1 + pick(pick(50) == 0 ? 3000 : 6);
    ObjectArray* fresh = make(length);
    link(fresh, walk());
    if (ObjectArray* holder = walk()) link(holder, pick(4) == 0 ? walk() : fresh);
    if (pick(3) == 0) roots[pick(std::size(roots))] = fresh;
  }

  /// Returns how many nodes are reachable.
  size_t check() {
    std::map<u32, Object*> seen;
    std::vector<Object*> pending(std::begin(roots), std::end(roots));
    while (!pending.empty()) {
      auto* node = static_cast<ObjectArray*>(pending.back());
      pending.pop_back();
      if (node == nullptr) continue;
      auto [entry, is_new] = seen.emplace(node->lock_word(), node);
      EXPECT_EQ(entry->second, node) << "two copies of one object";
      if (!is_new) continue;
      std::map<i32, u32> found;
      for (i32 i = 0; i < node->length(); i++) {
        if (node->get(i) == nullptr) continue;
        found[i] = node->get(i)->lock_word();
        pending.push_back(node->get(i));
      }
      EXPECT_EQ(found, edges_.at(node->lock_word()));
    }
    return seen.size();
  }

  Object* roots[256] = {};
  Object* weak_root = nullptr;

 private:
  i32 pick(size_t bound) { return static_cast<i32>(random_() % bound); }

  ObjectArray* walk() {
    auto* node = static_cast<ObjectArray*>(roots[pick(std::size(roots))]);
    for (int steps = pick(6); node != nullptr && steps > 0; steps--) {
      Object* next = node->get(pick(node->length()));
      if (next != nullptr) node = static_cast<ObjectArray*>(next);
    }
    return node;
  }

  void link(ObjectArray* from, ObjectArray* to) {
    if (to == nullptr) return;
    i32 index = pick(from->length());
    heap::store(from, index, to);
    edges_[from->lock_word()][index] = to->lock_word();
  }

  std::mt19937 random_;
  Class* class_;
  heap::AllocationBuffer buffer_;
  std::vector<std::map<i32, u32>> edges_;
};

TEST(Collection, KeepsARandomGraphWholeAndPinnedObjectsInPlace) {
  Mutator mutator(1);
  for (int round = 0; round < 40 && !HasFailure(); round++) {
    for (int i = 0; i < 2000; i++) mutator.step();
    Object* pinned = mutator.roots[round];
    heap::pin(pinned);
    mutator.collect(round % 7 == 6 ? heap::Collection::Full : heap::Collection::Young);
    EXPECT_EQ(mutator.roots[round], pinned);
    heap::unpin(pinned);
    EXPECT_GT(mutator.check(), 200U);
  }
}

/// With no background thread, and under stress, the pauses do all the marking, and every old region is emptied.
TEST(Collection, KeepsARandomGraphWholeThroughMarkingsAndCompaction) {
  Mutator mutator(4);
  flags.verify_heap = true;
  u32 markings = heap::markings_ended();
  for (int round = 0; round < 40 && !HasFailure(); round++) {
    for (int i = 0; i < 1000; i++) mutator.step();
    if (round % 4 == 0) heap::request_marking(round % 8 == 0);
    Object* pinned = mutator.roots[round];
    heap::pin(pinned);
    flags.stress_gc = round % 4 != 1;
    mutator.collect(heap::Collection::Young);
    flags.stress_gc = false;
    EXPECT_EQ(mutator.roots[round], pinned);
    heap::unpin(pinned);
    EXPECT_GT(mutator.check(), 200U);
  }
  EXPECT_GE(heap::markings_ended() - markings, 5U);
}

TEST(Verification, FindsAMissingCardMark) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  Mutator mutator(5);
  flags.verify_heap = true;
  mutator.roots[0] = mutator.make(1);
  mutator.collect(heap::Collection::Full);
  auto break_and_collect = [&] {
    HeapRef young = HeapRef::to(mutator.make(1));
    static_cast<ObjectArray*>(mutator.roots[0])->elements()[0] = young;
    mutator.collect(heap::Collection::Young);
  };
  EXPECT_DEATH(break_and_collect(), "a clean card with a reference to a young object");
}

TEST(Collection, ClearsAWeakRootOnlyWhenNothingElseReachesItsObject) {
  for (auto kind : {heap::Collection::Young, heap::Collection::Full}) {
    Mutator mutator(2);
    mutator.collect(heap::Collection::Full);
    mutator.weak_root = mutator.roots[0] = mutator.make(1);
    mutator.collect(kind);
    EXPECT_EQ(mutator.weak_root, mutator.roots[0]);
    mutator.roots[0] = nullptr;
    mutator.collect(kind);
    EXPECT_EQ(mutator.weak_root, nullptr);
  }
}

TEST(Collection, GivesBackEverythingWhenNothingIsAlive) {
  Mutator mutator(3);
  mutator.collect(heap::Collection::Full);
  for (int i = 0; i < 20'000; i++) mutator.step();
  std::ranges::fill(mutator.roots, nullptr);
  mutator.collect(heap::Collection::Full);
  EXPECT_EQ(heap::used_bytes(), 0U);
}

}  // namespace
}  // namespace carafe
