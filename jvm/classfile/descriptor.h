// Names (JVMS 4.2) and descriptors (JVMS 4.3). Only the is_valid functions take text that has not been checked.
#pragma once

#include <string>

#include "base/text.h"

namespace carafe {

/// The field descriptor that `text` starts with; `V` counts as one.
inline Name first_descriptor(Name text) {
  size_t last = 0;
  while (text[last] == '[') last++;
  if (text[last] == 'L') last = text.find(';', last);
  return {text.data(), last + 1};
}

/// The field descriptor of each parameter of a method descriptor.
class Parameters {
 public:
  struct End {};
  class Iterator {
   public:
    explicit Iterator(Name rest) : rest_(rest), current_(first_descriptor(rest)) {}
    Name operator*() const { return current_; }
    Iterator& operator++() { return *this = Iterator(rest_.substr(current_.size())); }
    bool operator==(End) const { return rest_[0] == ')'; }
    /// At the end, the result's descriptor.
    Name rest() const { return rest_.substr(current_.size()); }

   private:
    Name rest_, current_;
  };

  explicit Parameters(Name method_descriptor) : descriptor_(method_descriptor) {}
  Iterator begin() const { return Iterator(descriptor_.substr(1)); }
  static End end() { return {}; }

 private:
  Name descriptor_;
};

Name result_descriptor(Name method_descriptor);
int parameter_count(Name method_descriptor);
/// Without a receiver.
int parameter_slots(Name method_descriptor);

/// `Lx/Y;` as `x/Y`. Arrays and primitives stay as they are.
inline Name class_name_of(Name field_descriptor) {
  return field_descriptor[0] == 'L' ? field_descriptor.substr(1, field_descriptor.size() - 2) : field_descriptor;
}

/// `x/Y` as `Lx/Y;`. Arrays stay as they are.
std::string descriptor_of(Name class_name);

/// `x/y` for `x/y/Z` and `[Lx/y/Z;`; empty for the unnamed package and for arrays of primitives.
Name package_of(Name class_name);

/// As in source code: `int[]`, `java.lang.String`, `void`.
std::string external_type(Name field_descriptor);
/// `int, java.lang.String`
std::string external_parameters(Name method_descriptor);
/// `void a.B.c(int, java.lang.String)`
std::string external_method(Name holder, Name name, Name descriptor);

/// Class files before version 49 are held to the Java language's identifiers.
enum class NameRules : u8 { Modern, Identifiers };

bool is_valid_field_name(Name name, NameRules rules = NameRules::Modern);
/// `<init>` and `<clinit>` are valid.
bool is_valid_method_name(Name name, NameRules rules = NameRules::Modern);
/// A binary name in internal form, or an array's descriptor.
bool is_valid_class_name(Name name, NameRules rules = NameRules::Modern);
bool is_valid_field_descriptor(Name descriptor, NameRules rules = NameRules::Modern);
/// The limit of 255 parameter slots is not checked.
bool is_valid_method_descriptor(Name descriptor, NameRules rules = NameRules::Modern);
/// `overlong` allows longer encodings than needed, as class files before version 48 may have.
bool is_valid_modified_utf8(Name text, bool overlong = false);

}  // namespace carafe
