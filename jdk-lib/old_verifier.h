#pragma once

#include "model/class.h"
#include "runtime/thread.h"

namespace carafe::jdk {

/// Verification by type inference (JVMS 4.10.2), which the class library's libverify does.
Result<void> verify_old_class(Thread& thread, Class* klass);

}  // namespace carafe::jdk
