// Deriving a class from a class file (JVMS 5.3.5): the part of loading that follows finding the bytes.
#pragma once

#include "classfile/parser.h"
#include "runtime/class_loading.h"

namespace carafe {

Result<void> create_mirror(Thread& thread, Class* klass, const Definition& definition = {});

/// The entry points and the budget that it starts with.
void give_entries(Method& method);
struct Transformation;
void keep_for_retransformation(Class& klass, const Transformation& transformation);
Thrown raise(Thread& thread, const ClassError& error);

/// `Class.getModifiers`, which for a nested class is what its InnerClasses entry says.
u16 modifiers_of(Class* klass);

}  // namespace carafe
