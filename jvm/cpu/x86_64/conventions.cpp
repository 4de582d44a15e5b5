#include "cpu/x86_64/conventions.h"

#include <utility>

#include "os/platform.h"

namespace carafe {
namespace {

constexpr Register kSystemVArguments[] = {kRdi, kRsi, kRdx, kRcx, kR8, kR9};
constexpr Register kWin64Arguments[] = {kRcx, kRdx, kR8, kR9};
constexpr u16 kSystemVPreserved = 1 << kRbx | 1 << kRbp | 1 << kR12 | 1 << kR13 | 1 << kR14 | 1 << kR15;

}  // namespace

const CallingConvention kJavaConvention = {kSystemVArguments, 8, false, 0, 1 << kRbp | 1 << kThreadRegister, 0};
const CallingConvention kSystemVConvention = {kSystemVArguments, 8, false, 0, kSystemVPreserved, 0};
const CallingConvention kWin64Convention = {kWin64Arguments, 4, true, 32, kSystemVPreserved | 1 << kRsi | 1 << kRdi,
                                            0xFFC0};

const CallingConvention& native_convention() { return os::kIsWindows ? kWin64Convention : kSystemVConvention; }

ArgumentLocation CallingConvention::Cursor::next(Type type) {
  if (is_floating(type) && floatings_ < convention_.floating_count) {
    if (convention_.shares_positions) generals_++;
    return {ArgumentLocation::Floating, floatings_++};
  }
  if (!is_floating(type) && generals_ < convention_.general.size()) {
    if (convention_.shares_positions) floatings_++;
    return {ArgumentLocation::General, convention_.general[generals_++]};
  }
  return {ArgumentLocation::Stack, std::exchange(offset_, offset_ + 8)};
}

CallingConvention::Assignment CallingConvention::assign(std::span<const Type> arguments) const {
  Assignment assignment;
  Cursor cursor(*this);
  for (Type type : arguments) assignment.locations.push_back(cursor.next(type));
  assignment.stack_bytes = cursor.stack_bytes();
  return assignment;
}

}  // namespace carafe
