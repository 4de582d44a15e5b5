#include "classfile/verification_types.h"

#include <bit>

#include "classfile/descriptor.h"

namespace carafe {

VerificationTypes::VerificationTypes(const ClassFile& file, TypeOracle& oracle)
    : file_(file),
      oracle_(oracle),
      table_(std::bit_ceil(32U + file.index().constant_count / 4)),
      known_(file.index().constant_count),
      signatures_(file.index().constant_count) {
  names_.reserve(table_.size() / 2);
  answers_.reserve(table_.size() / 2);
  object_ = named("java/lang/Object");
}

u32& VerificationTypes::entry_for(Name name) {
  for (size_t slot = hash_of(name);; slot++) {
    u32& entry = table_[slot & (table_.size() - 1)];
    if (entry == 0 || names_[entry - 1] == name) return entry;
  }
}

VerificationType VerificationTypes::named(Name name) {
  if (2 * names_.size() >= table_.size()) {
    table_.assign(2 * table_.size(), 0);
    for (u32 i = 0; i < names_.size(); i++) entry_for(names_[i]) = i + 1;
  }
  u32& entry = entry_for(name);
  if (entry == 0) {
    names_.push_back(name);
    answers_.push_back(nullptr);
    entry = static_cast<u32>(names_.size());
  }
  return {V::Object, entry - 1};
}

VerificationType VerificationTypes::of_descriptor(Name descriptor) {
  return type_of(descriptor[0]) == Type::Reference ? named(class_name_of(descriptor)) : V::primitive(descriptor[0]);
}

const VerificationTypes::Signature& VerificationTypes::signature(u32 constant) {
  if (signatures_[constant] != nullptr) return *signatures_[constant];
  Name descriptor = file_.tag(constant) == Tag::Utf8 ? file_.utf8(constant) : file_.member(constant).descriptor;
  std::span<V> parameters = arena_.array<V>(parameter_count(descriptor));
  Signature signature{parameters.data(), 0, 0, {}};
  Parameters::Iterator at = Parameters(descriptor).begin();
  for (; at != Parameters::end(); ++at) {
    V type = parameters[signature.count++] = of_descriptor(*at);
    signature.slots += type.is_wide() ? 2 : 1;
  }
  signature.result = of_descriptor(at.rest());
  return *(signatures_[constant] = arena_.make<Signature>(signature));
}

VerificationType VerificationTypes::array_of(V element) {
  std::string text = concat('[', descriptor_of(name(element)));
  if (u32 entry = entry_for(text); entry != 0) return {V::Object, entry - 1};
  char* kept = arena_.array<char>(text.size()).data();
  return named({kept, text.copy(kept, text.size())});
}

std::string VerificationTypes::describe(V type) const {
  static constexpr Name kNames[] = {"top", "integer", "float", "double", "long", "null", "uninitializedThis"};
  switch (type.kind()) {
    case V::Object: return concat('\'', name(type), '\'');
    case V::Uninitialized: return concat("uninitialized ", type.number());
    case V::SecondHalf: return "second half of a long or double";
    default: return std::string(kNames[type.kind()]);
  }
}

Result<bool> VerificationTypes::is_subtype(V from, V to) {
  Name from_component = component(from);
  if (Name to_component = component(to); !to_component.empty()) {
    if (from_component.size() <= 1 || to_component.size() == 1) return false;  // no array, or one of primitives
    return is_assignable(of_descriptor(from_component), of_descriptor(to_component));
  }
  if (!from_component.empty()) {
    if (name(to) == "java/lang/Cloneable" || name(to) == "java/io/Serializable") return true;
    TRY(oracle_.is_interface(name(to)));  // a missing class is reported first
    return false;
  }
  for (const Answer* answer = answers_[to.number()]; answer != nullptr; answer = answer->next) {
    if (answer->from == from) return answer->yes;
  }
  bool yes = TRY(oracle_.is_assignable(name(from), name(to)));
  answers_[to.number()] = arena_.make<Answer>(Answer{from, yes, answers_[to.number()]});
  return yes;
}

}  // namespace carafe
