// Between the VM's members and java.lang.reflect's, whose `slot` is the member's position in its class.
#pragma once

#include <optional>
#include <vector>

#include "model/class.h"
#include "runtime/thread.h"

namespace carafe::jdk {

/// A Method or a Constructor.
Result<Object*> reflect_method(Thread& thread, Method* method);
Result<Object*> reflect_field(Thread& thread, Field* field);
Method* reflected_method(Object* executable);
Field* reflected_field(Object* field);

inline i32 modifiers_of(const Method& method) { return method.flags & 0x1DFF; }
inline i32 modifiers_of(const Field& field) { return field.info->flags & 0x50DF; }

/// A member as its class now is. Annotations must be read there, since the library looks up their constants later.
inline Field* current_edition(const Field* field) { return &field->holder->current_edition()->fields[field->slot()]; }
inline Method* current_edition(const Method* method) {
  return &method->holder->current_edition()->methods[method->slot()];
}

/// The class file versions from which attributes have a meaning (JVMS table 4.7-B).
constexpr u16 kAlways = 0, kJava5 = 49, kJava11 = 55, kJava17 = 61;

/// The attributes of a class, or of one of its members or record components. An array or a primitive has none.
class Attributes {
 public:
  explicit Attributes(Class* klass) : Attributes(klass, klass->has_file() ? klass->file.index().attributes : 0) {}
  template <class Member>
  explicit Attributes(const Member* member) : Attributes(member->holder, member->info->attributes) {}
  Attributes(Class* klass, u32 table) : class_(klass), table_(table) {}

  std::optional<Bytes> find(Name name, u16 since = kJava5) const;
  /// Of one that is a count and that many constants.
  std::vector<u16> constants(Name name, u16 since) const;

  /// These are null where the attribute is missing.
  Result<Object*> byte_array(Thread& thread, Name name) const;
  Result<Object*> annotations(Thread& thread) const { return byte_array(thread, "RuntimeVisibleAnnotations"); }
  Result<Object*> type_annotations(Thread& thread) const { return byte_array(thread, "RuntimeVisibleTypeAnnotations"); }
  Result<Object*> signature(Thread& thread) const;

 private:
  Class* class_;
  u32 table_;
};

}  // namespace carafe::jdk
