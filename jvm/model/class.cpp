#include "model/class.h"

#include "base/records.h"
#include "model/loader.h"

namespace carafe {

InterfaceEntry* Class::find_interface(const Class* interface) const {
  for (u32 at = interface->interface_hash;; at += sizeof(InterfaceEntry)) {
    auto* entry = pointer_at<InterfaceEntry>(address_of(interface_table) + (at & interface_mask));
    if (entry->interface == interface) return entry;
    if (entry->interface == nullptr) return nullptr;
  }
}

bool Class::is_subtype_outside_display(const Class* other) const {
  if (this == other) return true;
  if (other->is_interface()) return find_interface(other) != nullptr;
  if (other->is_array()) return layout == Layout::ObjectArray && component->is_subtype_of(other->component);
  for (const Class* ancestor = super; ancestor != nullptr; ancestor = ancestor->super) {
    if (ancestor == other) return true;
  }
  return false;
}

Method* Class::find_method(Name method_name, Name descriptor) const {
  return find_method(method_name, descriptor, member_key(method_name, descriptor));
}

Method* Class::find_method(Name method_name, Name descriptor, u32 key) const {
  if (method_table.empty()) return nullptr;
  size_t mask = method_table.size() - 1;
  std::span<const MethodInfo> infos = file.methods();
  for (size_t at = key & mask; method_table[at] != 0; at = (at + 1) & mask) {
    size_t position = method_table[at] - 1;
    const MethodInfo& info = infos[position];
    if (info.key == key && file.utf8(info.name) == method_name && file.utf8(info.descriptor) == descriptor) {
      return &methods[position];
    }
  }
  return nullptr;
}

Field* Class::find_field(Name field_name, Name descriptor) const {
  u32 key = member_key(field_name, descriptor);
  for (Field& field : fields) {
    if (field.info->key == key && field.name() == field_name && field.descriptor() == descriptor) return &field;
  }
  return nullptr;
}

u64 Class::content_hash() {
  if (known_content_hash == 0) known_content_hash = hash_bytes(file.bytes()) | 1;
  return known_content_hash;
}

bool Class::is_dying() const { return keeper != nullptr && group->is_dying; }

Module* Class::module() const { return package->module; }

Class* Class::element() {
  Class* klass = this;
  while (klass->is_array()) klass = klass->component;
  return klass;
}

std::string Class::external_name() const {
  std::string text = dotted(name);
  if (const_cast<Class*>(this)->element()->is_hidden) text[text.rfind('+')] = '/';
  return text;
}

std::string Class::source_name() const { return is_array() ? component->source_name() + "[]" : external_name(); }

std::string Class::descriptor() const {
  if (is_primitive()) return {letter_of(type)};
  return is_array() ? std::string(name) : concat('L', name, ';');
}

}  // namespace carafe
