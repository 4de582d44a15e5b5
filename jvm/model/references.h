// Finding the references in an object.
#pragma once

#include "model/class.h"

namespace carafe {

/// These read objects in mid-move, which `Object`'s checked accessors would refuse.
inline Class* class_at(const Object* object) { return *reinterpret_cast<const Low<Class>*>(object); }
inline HeapRef& slot_at(const Object* object, size_t offset) {
  return *pointer_at<HeapRef>(address_of(object) + offset);
}

/// Calls `visit(HeapRef* first, size_t count)` for each run of references, a Reference's referent aside.
template <class Visitor>
[[gnu::always_inline]] inline void for_each_run(Object* object, const Class* klass, Visitor&& visit) {
  if (klass->layout == Layout::ObjectArray) {
    visit(&slot_at(object, Array::elements_offset(Type::Reference)), static_cast<Array*>(object)->length());
    return;
  }
  for (ReferenceRun run : klass->reference_runs) visit(&slot_at(object, run.offset), run.count);
  if (klass->layout == Layout::Mirror) {
    ReferenceRun statics =
        (*pointer_at<Low<Class>>(address_of(object) + special_offsets.mirror_class))->static_references;
    visit(&slot_at(object, statics.offset), statics.count);
  }
}

template <class Visitor>
[[gnu::always_inline]] inline void for_each_slot(Object* object, const Class* klass, Visitor&& visit) {
  for_each_run(object, klass, [&](HeapRef* slot, size_t count) {
    for (HeapRef* end = slot + count; slot != end; slot++) visit(*slot);
  });
}

}  // namespace carafe
