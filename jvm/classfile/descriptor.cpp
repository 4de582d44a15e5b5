#include "classfile/descriptor.h"

#include <array>

namespace carafe {
namespace {

constexpr size_t kMaxDimensions = 255;

enum CharacterClass : u8 { kSeparator = 1, kAngle = 2, kNotInIdentifier = 4 };

// Characters beyond ASCII all pass as parts of identifiers.
constexpr std::array<u8, 256> kCharacterClasses = [] {
  std::array<u8, 256> classes{};
  for (int c = 0; c < 128; c++) {
    bool letter = (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
    bool ignorable = c <= 8 || (c >= 0xe && c <= 0x1b) || c == 0x7f;
    if (!letter && !ignorable && (c < '0' || c > '9') && c != '_' && c != '$') classes[c] = kNotInIdentifier;
  }
  for (char c : Name(".;[/")) classes[c] |= kSeparator;
  for (char c : Name("<>")) classes[c] |= kAngle;
  return classes;
}();

/// Where the unqualified name that starts at `at` ends.
size_t skip_name(Name text, size_t at, NameRules rules, u8 stops = kSeparator) {
  if (rules == NameRules::Identifiers) stops = kNotInIdentifier;
  while (at < text.size() && (kCharacterClasses[static_cast<u8>(text[at])] & stops) == 0) at++;
  return at;
}

bool is_unqualified(Name name, NameRules rules, u8 stops) {
  if (name.empty() || (rules == NameRules::Identifiers && name[0] >= '0' && name[0] <= '9')) return false;
  return skip_name(name, 0, rules, stops) == name.size();
}

/// Where the binary name that starts at `at` ends, or 0 if there is none.
size_t skip_class_name(Name text, size_t at, NameRules rules) {
  for (size_t start = at;; at++) {
    size_t end = skip_name(text, at, rules);
    bool last = end == text.size() || text[end] != '/';
    bool outer_slash = rules == NameRules::Identifiers && (at == start) != last;  // old compilers wrote these
    if (end == at && !outer_slash) return 0;
    if (last) return end;
    at = end;
  }
}

/// Where the field descriptor that starts at `at` ends, or 0 if there is none.
size_t skip_descriptor(Name text, size_t at, NameRules rules) {
  size_t start = at;
  while (at < text.size() && text[at] == '[') at++;
  if (at == text.size() || at - start > kMaxDimensions) return 0;
  if (text[at] != 'L') return type_of(text[at]) < Type::Reference ? at + 1 : 0;
  at = skip_class_name(text, at + 1, rules);
  return at != 0 && at < text.size() && text[at] == ';' ? at + 1 : 0;
}

Name keyword_of(Type type) {
  switch (type) {
#define X(name, stored, letter, keyword) \
  case Type::name: return #keyword;
    CARAFE_PRIMITIVES(X)
#undef X
    default: return "void";
  }
}

}  // namespace

Name result_descriptor(Name method_descriptor) {
  size_t size = method_descriptor.size();
  if (method_descriptor[size - 2] == ')' && method_descriptor.back() != ';') return method_descriptor.substr(size - 1);
  Parameters::Iterator at = Parameters(method_descriptor).begin();  // a class name may contain ')'
  while (at != Parameters::end()) ++at;
  return at.rest();
}

int parameter_count(Name method_descriptor) {
  int count = 0;
  for ([[maybe_unused]] Name parameter : Parameters(method_descriptor)) count++;
  return count;
}

int parameter_slots(Name method_descriptor) {
  int slots = 0;
  for (Name parameter : Parameters(method_descriptor)) slots += slots_of(type_of(parameter[0]));
  return slots;
}

std::string descriptor_of(Name class_name) {
  return class_name.starts_with('[') ? std::string(class_name) : concat('L', class_name, ';');
}

Name package_of(Name class_name) {
  size_t slash = class_name.rfind('/');
  if (slash == Name::npos) return {};
  size_t start = class_name[0] == '[' ? class_name.find_first_not_of('[') + 1 : 0;
  return class_name.substr(start, slash - start);
}

std::string external_type(Name field_descriptor) {
  size_t dimensions = field_descriptor.find_first_not_of('[');
  Name element = field_descriptor.substr(dimensions);
  std::string text = dotted(element[0] == 'L' ? class_name_of(element) : keyword_of(type_of(element[0])));
  for (size_t i = 0; i < dimensions; i++) text += "[]";
  return text;
}

std::string external_parameters(Name method_descriptor) {
  std::string text;
  for (Name parameter : Parameters(method_descriptor)) text += (text.empty() ? "" : ", ") + external_type(parameter);
  return text;
}

std::string external_method(Name holder, Name name, Name descriptor) {
  return concat(external_type(result_descriptor(descriptor)), ' ', dotted(holder), '.', name, '(',
                external_parameters(descriptor), ')');
}

bool is_valid_field_name(Name name, NameRules rules) { return is_unqualified(name, rules, kSeparator); }

bool is_valid_method_name(Name name, NameRules rules) {
  return is_unqualified(name, rules, kSeparator | kAngle) || name == "<init>" || name == "<clinit>";
}

bool is_valid_class_name(Name name, NameRules rules) {
  if (name.starts_with('[')) return is_valid_field_descriptor(name, rules);
  return !name.empty() && skip_class_name(name, 0, rules) == name.size();
}

bool is_valid_field_descriptor(Name descriptor, NameRules rules) {
  return !descriptor.empty() && skip_descriptor(descriptor, 0, rules) == descriptor.size();
}

bool is_valid_method_descriptor(Name descriptor, NameRules rules) {
  if (!descriptor.starts_with('(')) return false;
  size_t at = 1;
  while (at != 0 && at < descriptor.size() && descriptor[at] != ')') at = skip_descriptor(descriptor, at, rules);
  if (at == 0 || at == descriptor.size()) return false;
  Name result = descriptor.substr(at + 1);
  return result == "V" || is_valid_field_descriptor(result, rules);
}

bool is_valid_modified_utf8(Name text, bool overlong) {
  constexpr u64 kOnes = 0x0101'0101'0101'0101;
  size_t at = 0;
  for (u64 word = 0; at + sizeof word <= text.size(); at += sizeof word) {
    std::memcpy(&word, &text[at], sizeof word);
    if (((word | (word - kOnes)) & (kOnes << 7)) != 0) break;  // a byte that is 0 or beyond ASCII
  }
  while (at < text.size()) {
    auto lead = static_cast<u8>(text[at++]);
    if (lead >= 1 && lead < 0x80) continue;
    if (lead < 0xc0 || lead >= 0xf0) return false;
    bool three_bytes = lead >= 0xe0;
    u32 unit = lead & 0x1f;
    for (size_t end = at + (three_bytes ? 2 : 1); at < end; at++) {
      if (at == text.size() || (text[at] & 0xc0) != 0x80) return false;
      unit = unit << 6 | (text[at] & 0x3f);
    }
    if (!overlong && (three_bytes ? unit < 0x800 : unit != 0 && unit < 0x80)) return false;
  }
  return true;
}

}  // namespace carafe
