// The code that moves a thread into and out of continuations. Each entry takes kJavaConvention.
#pragma once

#include "model/method.h"

namespace carafe {

/// Continuation.enterSpecial. `enter` is the static method with which a new continuation begins.
Address continuation_entry(Method* enter);
/// Continuation.doYield.
Address continuation_yield();
/// For the small native methods of each switch: one stores an argument, a reference, in the Thread; one does nothing.
Address thread_field_setter(size_t argument, size_t offset);
Address empty_entry();
/// Object.wait0.
Address monitor_wait_entry(Method* wait);

/// For `stubs.block`.
Address generate_block_stub();

}  // namespace carafe
