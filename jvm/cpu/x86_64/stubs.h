// Small routines that all generated code shares.
#pragma once

#include "cpu/x86_64/conventions.h"

namespace carafe {

class Method;
class Thread;

constexpr Register kVmArguments[] = {kRsi, kRdx, kRcx};

struct Stubs {
  /// Throws the exception in rax from the frame that *calls* this. To throw from the caller's frame instead, leave
  /// your own and jump here.
  Address throw_exception;
  /// The same with the thread's pending exception, which it clears.
  Address throw_pending;
  /// Call it with a C++ function in rax, and that function's arguments after the Thread* in kVmArguments. Sets
  /// Thread::last_frame, aligns the stack, and throws what is left pending. Keeps what native callees keep.
  Address call_vm;
  /// Call it from the frame whose link is Thread::last_frame, if the VM has left Thread::blocker. It may return on
  /// another
  /// thread and stack, with an exception pending. Keeps rbx and r12 to r14, and clears rax.
  Address block;
  /// Call it with a class and then the wanted one pushed. Sets ZF if it is a subtype, pops both, keeps all registers.
  Address is_subtype;
  /// A Method's entry that raises AbstractMethodError.
  Address throw_abstract;
  u64 (*call_java)(Thread* thread, Method* method, const u64* slots);
};

inline Stubs stubs;

void generate_stubs();

}  // namespace carafe
