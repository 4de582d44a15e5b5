#include "cpu/x86_64/conventions.h"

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

CallingConvention::Assignment CallingConvention::assign(std::span<const Type> arguments) const {
  Assignment assignment;
  u32 generals = 0, floatings = 0, offset = shadow_bytes;
  for (Type type : arguments) {
    if (is_floating(type) && floatings < floating_count) {
      assignment.locations.push_back({ArgumentLocation::Floating, floatings++});
      if (shares_positions) generals++;
    } else if (!is_floating(type) && generals < general.size()) {
      assignment.locations.push_back({ArgumentLocation::General, general[generals++]});
      if (shares_positions) floatings++;
    } else {
      assignment.locations.push_back({ArgumentLocation::Stack, offset});
      offset += 8;
    }
  }
  assignment.stack_bytes = align_up(offset, 16);
  return assignment;
}

}  // namespace carafe
