// Giving loaded classes new class files.
//
// Nothing that is running is changed. The new file becomes an edition of the class (see Class::identity), and the
// entry points of each method whose code differs are made to lead to the edition's. So frames go on with the code that
// they began with, on any stack or off it, and vtables, resolved calls, method handles and JNI's ids stay right.
#pragma once

#include "serviceability/environment.h"

namespace carafe::tools {

struct Redefinition {
  Class* klass;
  Bytes bytes;  // unused for a retransformation
};

bool is_modifiable(const Class* klass);
/// All of them, or none. The caller keeps the classes loaded.
jvmtiError redefine(Thread& thread, Occasion occasion, std::span<const Redefinition> wanted);

}  // namespace carafe::tools
