#include "model/method.h"

#include "classfile/descriptor.h"
#include "model/class.h"

namespace carafe {

Name Field::name() const { return holder->file.utf8(info->name); }
Name Field::descriptor() const { return holder->file.utf8(info->descriptor); }
bool Field::is_trusted_final() const { return is(kFinal) && (is(kStatic) || holder->is_hidden || holder->is_record); }
u32 Field::slot() const { return info - holder->file.fields().data(); }

Name Method::name() const { return holder->file.utf8(info->name); }

Name Method::descriptor() const {
  if (polymorphic != Polymorphic::No) return static_cast<const PolymorphicMethod*>(this)->basic_descriptor;
  return holder->file.utf8(info->descriptor);
}

bool Method::is_hidden() const { return has(kHidden) || holder->is_hidden; }

bool Method::is_statically_bound() const {
  return (flags & (kStatic | kPrivate | kFinal)) != 0 || holder->is(kFinal) || is_constructor();
}

bool Method::is_replaced() const {
  const Class* edition = holder->newest.acquire();
  return edition != nullptr && edition->methods[slot()].interpreter_entry != 0;
}

u32 Method::slot() const { return info - holder->file.methods().data(); }

std::string Method::external_name() const {
  return concat(external_type(result_descriptor(descriptor())), ' ', holder->external_name(), '.', name(), '(',
                external_parameters(descriptor()), ')');
}

}  // namespace carafe
