// How a virtual thread waits for a monitor without holding its carrier.
//
// C++ frames cannot be frozen, so a slow path that would block only leaves a Blocker in Thread::blocker and returns.
// The stub that called it then calls `advance` again and again, each time until the thread is frozen or the wait is
// over.
#pragma once

#include "runtime/continuations.h"

namespace carafe {

/// As monitor_enter and monitor_wait, but they may leave a Blocker instead.
void enter_or_block(Thread* thread, Object* object);
void wait_or_block(Thread* thread, Object* object, i64 millis);

/// Gives Frozen, or Done having freed the blocker. It may leave an exception pending.
Yielding advance(Thread* thread, Blocker* blocker);

/// `VirtualThread.takeVirtualThreadListToUnblock`.
Object* take_threads_to_unblock(Thread& thread);

}  // namespace carafe
