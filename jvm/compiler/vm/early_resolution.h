// What a constant-pool entry has resolved to, or is sure to once it is reached. Null where resolution might fail, load
// a class or impose a loader constraint. What is sure is recorded as resolved. Nothing here reaches a safepoint.
#pragma once

#include "classfile/bytecodes.h"
#include "model/class.h"
#include "model/resolved.h"

namespace carafe::compiler {

Class* foresee_class(Class* from, u32 index);
/// These two make the checks of the instruction too, but initialize nothing.
Field* foresee_field(Method* user, u32 index, Op op);
/// Its method is null if there is no telling.
CallTarget foresee_call(Class* from, u32 index, Op op);

}  // namespace carafe::compiler
