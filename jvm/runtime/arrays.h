// Copying between arrays.
#pragma once

#include "runtime/thread.h"

namespace carafe {

/// `System.arraycopy`, with all its checks.
Result<void> copy_array(Thread& thread, Object* source, i32 source_at, Object* target, i32 target_at, i32 length);

/// The same where it needs no check of each element and raises nothing; otherwise does nothing and returns false.
/// Reaches no safepoint, so generated code can call it directly.
bool try_copy_array(Object* source, i32 source_at, Object* target, i32 target_at, i32 length);

}  // namespace carafe
