#include "cpu/x86_64/conventions.h"

#include <gtest/gtest.h>

#include <string>

namespace carafe {
namespace {

std::string describe(const CallingConvention& convention, std::string_view letters) {
  std::vector<Type> types;
  for (char letter : letters) types.push_back(type_of(letter));
  auto [locations, stack_bytes] = convention.assign(types);
  std::string text;
  for (ArgumentLocation location : locations) text += "rxs"[location.kind] + std::to_string(location.index) + ' ';
  return text + "| " + std::to_string(stack_bytes);
}

TEST(Conventions, SystemVCountsEachClassOfRegisterApart) {
  EXPECT_EQ(describe(kSystemVConvention, "LDIFJIIII"), "r7 x0 r6 x1 r2 r1 r8 r9 s0 | 16");
}

TEST(Conventions, Win64GivesEachPositionOneRegisterAndLeavesShadowSpace) {
  EXPECT_EQ(describe(kWin64Convention, "LDIFJD"), "r1 x1 r8 x3 s32 s40 | 48");
  EXPECT_EQ(describe(kWin64Convention, ""), "| 32");
}

}  // namespace
}  // namespace carafe
