#include "runtime/known.h"

#include "model/class_builder.h"
#include "runtime/class_creation.h"
#include "runtime/class_loading.h"

namespace carafe {

u32 offset_of_field(const Class* klass, Name name) {
  for (const Field& field : klass->fields) {
    if (field.name() == name) return field.offset;
  }
  fatal("the class library's %s has no field %s", klass->external_name().c_str(), std::string(name).c_str());
}

namespace known {
namespace {

Class* primitives[static_cast<size_t>(Type::Void) + 1];

/// No mirror can be made until java.lang.Class is loaded, so the first classes get theirs afterwards.
Result<void> start_making_mirrors(Thread& thread) {
  special_offsets.mirror_class = mirror_class->injected_offset;
  for (Class* klass : Loader::boot().defined_classes()) TRY(create_mirror(thread, klass));
  return {};
}

Result<void> create_primitive(Thread& thread, Type type, Name keyword) {
  Class* klass = primitives[static_cast<size_t>(type)] = build_primitive_class(type, keyword);
  TRY(create_mirror(thread, klass));
  if (type != Type::Void) TRY(array_class_of(thread, klass));
  return {};
}

}  // namespace

Class* primitive_class(Type type) { return primitives[static_cast<size_t>(type)]; }
Class* primitive_array_class(Type type) { return primitive_class(type)->array_class; }

Result<void> load(Thread& thread) {
#define X(name, text) name##_class = TRY(load_boot_class(thread, text));
  CARAFE_KNOWN_CLASSES(X)
#undef X
#define X(holder, name, text, type) holder##_##name.offset = offset_of_field(holder##_class, text);
  CARAFE_KNOWN_FIELDS(X)
#undef X
  special_offsets.referent = reference_referent.offset;
  special_offsets.discovered = reference_discovered.offset;
  special_offsets.reference_next = reference_next.offset;
  register_finalizer = finalizer_class->find_method("register", "(Ljava/lang/Object;)V");

  TRY(start_making_mirrors(thread));
#define X(name, stored, letter, keyword) TRY(create_primitive(thread, Type::name, #keyword));
  CARAFE_PRIMITIVES(X)
  X(Void, void, 'V', void)
#undef X
  object_array_class = TRY(array_class_of(thread, object_class));
  return {};
}

}  // namespace known
}  // namespace carafe
