// The C++ parts of a native call. Private to this folder.
#pragma once

#include "model/method.h"
#include "runtime/thread.h"

namespace carafe {

/// The function of a method that has none yet, by its short or long JNI name. Raises UnsatisfiedLinkError.
void* look_up_native(Thread* thread, Method* method);

/// The general path. `values` are the JNI arguments after the JNIEnv, each in 8 bytes, at falling addresses.
/// Called while Safe. Returns the result's bits.
u64 call_through_libffi(Thread* thread, Method* method, void* function, u64* values);

}  // namespace carafe
