// Copying between arrays.
#pragma once

#include "runtime/thread.h"

namespace carafe {

/// `System.arraycopy`, with all its checks.
Result<void> copy_array(Thread& thread, Object* source, i32 source_at, Object* target, i32 target_at, i32 length);

}  // namespace carafe
