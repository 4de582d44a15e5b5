// The interpreter's C++ side: what its frames mean to the rest of the VM, and the slow paths that only it needs.
#pragma once

#include "model/class.h"

#include "runtime/frames.h"

namespace carafe::interpreter {

class InterpreterCode final : public Code {
 public:
  void visit_references(Frame frame, RootVisitor& visitor) const override;
  size_t activations(Frame frame, Activation* out) const override;
  Result<Root> anchor(Thread& thread, Frame raw) override;
  Address landing(Frame frame) const override;
};

// These are called through `stubs.call_vm`, and act on the calling frame.

/// The budget ran out, or a safepoint is wanted. Says whether to start the call again, in compiled code.
bool entered_method(Thread* thread);
/// The same on a backward branch. Returns compiled code to go on in, or 0.
Address branched_back(Thread* thread);

/// Moves the frame to the exception's handler. If there is none, releases its monitors and nulls its instruction.
/// Returns the exception, which is another if the search itself failed.
Object* find_handler(Thread* thread, Object* exception);
/// Before a return. Raises IllegalMonitorStateException unless just the method's own monitor was held.
void release_monitors(Thread* thread);

/// The entry of the resolved table for the current instruction.
void* resolve(Thread* thread);

}  // namespace carafe::interpreter
