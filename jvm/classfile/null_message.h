// The message of a NullPointerException that an instruction raised (JEP 358).
#pragma once

#include <string>

#include "classfile/class_file.h"

namespace carafe {

/// Empty if the instruction of this verified method cannot raise one, or calls a constructor, as an explicit
/// `new NullPointerException()` does.
std::string null_pointer_message(const ClassFile& file, const MethodInfo& method, u32 bci);

}  // namespace carafe
