// Makes the metadata of a class whose supertypes are loaded. The result has no mirror and no entry points yet, and is
// known to nobody.
#pragma once

#include "model/class.h"

namespace carafe {

struct ClassParts {
  Loader* loader;
  ClassGroup* group;
  ClassFile file;
  Name name;  // lives as long as the loader
  Class* super;
  std::span<Class* const> interfaces;
  bool is_hidden;
};

Class* build_class(const ClassParts& parts);

/// See Class::identity. The file has the class's own fields and methods, in the same order.
Class* build_edition(Class& klass, ClassFile file);
/// `supertype` is the nearest array class or Object that the display leads through; `interfaces` are those of all
/// arrays.
Class* build_array_class(Class* component, Class* supertype, Class* object, std::span<Class* const> interfaces);

Class* build_primitive_class(Type type, Name keyword);

/// JVMS 5.4.5, without its transitive case.
bool can_override_directly(const Class* klass, const Method* inherited);

/// The table of nulls that InterfaceEntry::methods starts as, and its length.
Low<Method>* unselected_methods();
constexpr u32 kMostInterfaceMethods = 1 << 18;

}  // namespace carafe
