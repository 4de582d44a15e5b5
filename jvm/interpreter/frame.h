// The interpreter's frame. It holds no address of the stack but the saved frame pointer, so it can be moved, and
// it owns all that it uses: arguments are copied into its locals.
//
//   fp + 8    return address
//   fp        the caller's frame pointer
//   fp - 8    Method*
//   fp - 16   the address of the current instruction
//   fp - 24   the top of the operand stack, less fp; without the arguments of a call in progress
//   fp - 32   the holder's resolved table
//   fp - 40   local 0, then the other locals downward
//             Method::monitor_slots locked objects, null where free; a synchronized method's own is the first
//             the operand stack
//
// Every slot has 8 bytes. A long or double is in the second of its two slots, the one at the lower address.
#pragma once

#include "model/method.h"

namespace carafe::interpreter {

constexpr int kMethodOffset = -8;
constexpr int kInstructionOffset = -16;
constexpr int kStackTopOffset = -24;
constexpr int kResolvedOffset = -32;

/// In kStackTopOffset while a method is being entered: only its arguments are there, and nothing is locked.
constexpr i64 kEntering = 0;

constexpr int local_offset(int index) { return -40 - 8 * index; }
inline int monitor_offset(const Method& method, int index) { return local_offset(method.max_locals + index); }
inline int operand_offset(const Method& method, int index) {
  return monitor_offset(method, method.monitor_slots + index);
}
/// The value for kStackTopOffset.
inline int stack_top(const Method& method, int depth) { return operand_offset(method, depth - 1); }

/// Ways into a frame that deoptimization has built. Each needs only the frame pointer and a filled frame.
struct ResumePoints {
  /// Executes the current instruction.
  Address execute;
  /// The return address of a call in progress, by the length of its instruction, 3 or 5. Takes a result as
  /// cpu/x86_64/adapters.h describes. An exception may also be thrown to it.
  Address after_call_3, after_call_5;
  /// Throws the exception in rax at the current instruction.
  Address throw_exception;
};

inline ResumePoints resume_points;

}  // namespace carafe::interpreter
