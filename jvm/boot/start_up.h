// Puts the VM's parts together, and starts the class library on them.
#pragma once

#include <jni.h>

#include "runtime/thread.h"

namespace carafe {

/// Returns the main thread, Running; or null, having told the user why not.
Thread* start_vm(const JavaVMInitArgs& arguments);

}  // namespace carafe
