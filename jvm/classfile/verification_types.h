// The verifier's types (JVMS 4.10.1.2) and their order. Private to this folder.
#pragma once

#include <span>
#include <vector>

#include "base/arena.h"
#include "classfile/verifier.h"

namespace carafe {

/// What one slot holds.
class VerificationType {
 public:
  /// Up to Uninitialized, these are the tags of JVMS 4.7.4. A long or double is followed by a SecondHalf.
  enum Kind : u8 { Top, Int, Float, Double, Long, Null, UninitializedThis, Object, Uninitialized, SecondHalf };

  constexpr VerificationType(Kind kind = Top, u32 number = 0) : bits_(number << 4 | kind) {}
  /// Of a descriptor's letter, or a stack effect's. Top for void and for references.
  static constexpr VerificationType primitive(char letter) {
    switch (type_of(letter)) {
      case Type::Float: return Float;
      case Type::Double: return Double;
      case Type::Long: return Long;
      case Type::Reference:
      case Type::Void: return Top;
      default: return Int;
    }
  }

  Kind kind() const { return static_cast<Kind>(bits_ & 15); }
  /// Which name an Object has, or the bci of an Uninitialized's `new`.
  u32 number() const { return bits_ >> 4; }
  bool is_wide() const { return kind() == Long || kind() == Double; }
  bool is_reference() const { return kind() >= Null && kind() <= Uninitialized; }
  bool operator==(const VerificationType&) const = default;

 private:
  u32 bits_;
};

/// The types that the verification of one class has met. Equal names have equal numbers.
class VerificationTypes : Pinned {
  using V = VerificationType;

 public:
  struct Signature {
    const V* parameters;
    u16 count;
    u32 slots;
    V result;  // Top for void
  };

  VerificationTypes(const ClassFile& file, TypeOracle& oracle);

  /// A class or array. The name must outlive this.
  V named(Name name);
  V of_descriptor(Name descriptor);
  /// Of a Class constant.
  V of_class(u32 constant) {
    return known_[constant] != V::Top ? known_[constant] : known_[constant] = named(file_.class_name(constant));
  }
  /// Of a Fieldref's or Dynamic's value.
  V of_value(u32 constant) {
    return known_[constant] != V::Top ? known_[constant]
                                      : known_[constant] = of_descriptor(file_.member(constant).descriptor);
  }
  /// Of a Utf8 method descriptor, or of a constant that has one.
  const Signature& signature(u32 constant);
  V array_of(V element);
  V object() const { return object_; }

  Name name(V type) const { return names_[type.number()]; }
  /// Of an array, the descriptor of its components; otherwise empty.
  Name component(V type) const {
    return type.kind() == V::Object && name(type)[0] == '[' ? name(type).substr(1) : Name();
  }
  std::string describe(V type) const;

  Result<bool> is_assignable(V from, V to) {
    if (from == to || to == V::Top) return true;
    if (to.kind() != V::Object) return false;
    if (from.kind() != V::Object) return from == V::Null;
    return to == object_ ? Result<bool>(true) : is_subtype(from, to);
  }

 private:
  struct Answer {
    V from;
    bool yes;
    const Answer* next;
  };

  Result<bool> is_subtype(V from, V to);
  u32& entry_for(Name name);

  const ClassFile& file_;
  TypeOracle& oracle_;
  Arena arena_;
  std::vector<Name> names_;
  std::vector<const Answer*> answers_;  // for each name as `to`
  std::vector<u32> table_;              // open addressing: a name's number plus 1
  std::vector<V> known_;                // by constant
  std::vector<const Signature*> signatures_;
  V object_;
};

}  // namespace carafe
