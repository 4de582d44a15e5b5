// Linking (JVMS 5.4.1 and 5.4.2) and initialization (JVMS 5.5).
#pragma once

#include "model/class.h"
#include "runtime/thread.h"

namespace carafe {

Result<void> link_class(Thread& thread, Class* klass);

/// Whether initializing the class runs no code, so that nothing can tell when it happened.
bool is_inert(const Class* klass);
/// Whether initializing a class with this interface runs no code on the interface's account.
bool implementing_is_inert(const Class* interface);

/// The clock of Class::initialization_began.
u32 initialization_clock();

Result<void> initialize_slowly(Thread& thread, Class* klass);

/// Returns once the class is initialized, or at once if this thread is initializing it.
inline Result<void> initialize_class(Thread& thread, Class* klass) {
  if (klass->is_initialized()) return {};
  return initialize_slowly(thread, klass);
}

}  // namespace carafe
