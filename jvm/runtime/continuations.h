// Continuations: a stretch of frames that can leave its thread's stack for the heap, and go on from there on any
// thread.
//
// Freezing copies the frames to a long[], with their frame pointers made relative, and their references to an Object[].
// So the collector needs to know nothing about it. Frames of C++ or native code in between pin a continuation.
//
// Thawing leaves room on the stack for all frames, but copies only the youngest few. The last of those returns to a
// *barrier* in the entry's code, which thaws the next few. So a switch costs the same at any depth.
#pragma once

#include <vector>

#include "runtime/frames.h"
#include "runtime/thread.h"

namespace carafe {

/// What lies under the frame pointer of the frame that runs a continuation. The continuation's frames follow.
struct alignas(16) ContinuationEntry {
  Address fp() const { return address_of(this + 1); }

  Object* continuation;
  ContinuationEntry* outer;
  Address* barrier;  // the link that leads to `return_barrier`, or null if all frames are thawed
  u32 outer_lock;    // the thread's own Thread::thin_lock
  u32 pins;
  u32 is_virtual;  // a virtual thread's, which owns its locks wherever it runs
  u32 resumes;
};

inline Address return_barrier;

/// The reasons are jdk.internal.vm.Continuation's.
enum class Yielding : i32 {
  Frozen = -1,
  Resumed = 0,
  Done = 1,
  PinnedBySection = 2,
  PinnedByNativeFrame = 3,
  PinnedByException = 5
};

// The stubs call these. The first three reach no safepoint.

/// Returns the bytes of frames to thaw, or -1, with nothing done, if there is no room or no lock id.
i64 enter_continuation(Thread* thread, ContinuationEntry* entry);
/// The next segment, into its place under the entry. It starts with the link to return through.
void thaw(Thread* thread);
/// When its code has returned or thrown.
void finish_continuation(Thread* thread);
/// From Thread::last_frame up to the innermost entry, which it leaves.
Yielding freeze(Thread* thread);

/// For a walk of the stack, by its thread or with the world stopped. No safepoint.
void thaw_all(ContinuationEntry& entry);
/// Resumed if nothing pins the innermost continuation.
Yielding pinning_of(const Thread& thread);

/// Of a continuation that is not running.
std::vector<Activation> frozen_activations(Object* continuation);

}  // namespace carafe
