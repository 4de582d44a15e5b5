// The VM's options, from JAVA_TOOL_OPTIONS, the creator's arguments and _JAVA_OPTIONS, in that order.
#pragma once

#include <jni.h>

#include <string>

#include "base/result.h"
#include "jdk-lib/library.h"

namespace carafe {

/// Sets `flags`, and returns the rest. The error is a message for the user.
Result<jdk::Settings, std::string> read_options(const JavaVMInitArgs& arguments);

}  // namespace carafe
