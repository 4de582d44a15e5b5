// The outline of a class file: version, flags, supertypes, fields and methods.
#include "classfile/parser.h"

#include <bit>
#include <cstdio>
#include <limits>

#include "classfile/class_parser.h"
#include "classfile/descriptor.h"

namespace carafe {
namespace {

constexpr u32 kMagic = 0xcafebabe;
constexpr u16 kPreviewMinor = 0xffff;
constexpr u16 kVisibility = kPublic | kPrivate | kProtected;
constexpr u16 kClassFlags = kPublic | kFinal | kSuper | kInterface | kAbstract | kSynthetic | kAnnotation | kEnum;
constexpr u16 kFieldFlags = kVisibility | kStatic | kFinal | kVolatile | kTransient | kSynthetic | kEnum;
constexpr u16 kMethodFlags =
    kVisibility | kStatic | kFinal | kSynchronized | kBridge | kVarargs | kNative | kAbstract | kStrict | kSynthetic;
constexpr Name kObject = "java/lang/Object";

std::string hex(u16 flags) {
  char text[8];
  return {text, static_cast<size_t>(std::snprintf(text, sizeof text, "0x%X", flags))};
}

bool has_one_visibility(u16 flags) { return std::popcount(static_cast<u16>(flags & kVisibility)) <= 1; }

/// The first of `count` items that equals an earlier one, or `count`.
template <class Hash, class Equal>
u32 find_repeat(u32 count, Hash hash, Equal equal) {
  if (count < 2) return count;
  std::vector<u16> table(std::bit_ceil(2 * count));  // an item's number plus 1
  size_t mask = table.size() - 1;
  for (u32 i = 0; i < count; i++) {
    size_t slot = hash(i) & mask;
    for (; table[slot] != 0; slot = (slot + 1) & mask) {
      if (equal(i, table[slot] - 1)) return i;
    }
    table[slot] = static_cast<u16>(i + 1);
  }
  return count;
}

}  // namespace

Result<std::vector<u32>, ClassError> parse_class(Bytes bytes, const ParseOptions& options) {
  return ClassParser(bytes, options).parse();
}

ClassParser::ClassParser(Bytes bytes, const ParseOptions& options)
    : bytes_(bytes),
      options_(options),
      checking_(!options.trusted),
      in_(bytes),
      name_(options.expected_name.empty() ? "<Unknown>" : options.expected_name) {}

Result<std::vector<u32>, ClassError> ClassParser::parse() {
  if (!parse_file().ok()) return Failure{std::move(error_)};
  index_.size = static_cast<u32>(words_.size() * sizeof(u32));
  publish_index();
  return std::move(words_);
}

Thrown ClassParser::fail(const char* pattern, MessageParts parts, ClassError::Kind kind) {
  error_ = in_.ran_out() ? ClassError{ClassError::Kind::ClassFormat, "Truncated class file"}
                         : ClassError{kind, fill_in(pattern, parts, name_)};
  return {};
}

void ClassParser::publish_index() {
  std::memcpy(words_.data(), &index_, sizeof index_);
  file_ = {bytes_.data(), reinterpret_cast<const ClassIndex*>(words_.data())};
}

Result<> ClassParser::parse_file() {
  REQUIRE(bytes_.size() <= std::numeric_limits<i32>::max(), "Class file @ is too large");
  index_.byte_count = static_cast<u32>(bytes_.size());
  TRY(parse_version());
  TRY(parse_constants());
  TRY(parse_hierarchy());

  index_.field_count = in_.u2();
  for (u32 i = 0; i < index_.field_count; i++) TRY(parse_field());
  publish_index();
  if (checking_) TRY(check_distinct(file_.fields(), "field"));

  index_.method_count = in_.u2();
  words_.reserve(words_.size() + index_.method_count * sizeof(MethodInfo) / sizeof(u32) + bootstraps_needed_);
  publish_index();
  for (u32 i = 0; i < index_.method_count; i++) TRY(parse_method());
  if (checking_) TRY(check_distinct(file_.methods(), "method"));

  index_.attributes = offset();
  TRY(parse_class_attributes());
  REQUIRE(in_.left() == 0 && !in_.ran_out(), "Extra bytes at the end of class file @");
  if (index_.super_class == 0) {
    REQUIRE_FORMAT(index_.interface_count == 0, "java.lang.Object cannot implement an interface");
  } else if (is_interface()) {
    REQUIRE_FORMAT(file_.class_name(index_.super_class) == kObject,
                   "Interfaces must have java.lang.Object as superclass");
  }
  return {};
}

Result<> ClassParser::parse_version() {
  u32 magic = in_.u4();
  u16 minor = index_.minor_version = in_.u2();
  u16 major = index_.major_version = in_.u2();
  REQUIRE_FORMAT(magic == kMagic, "Incompatible magic value %", magic);
  const char* problem = nullptr;
  if (major < kJava1) {
    problem = "@ (class file version %.%) was compiled with an invalid major version";
  } else if (major > kJava25) {
    problem =
        "@ has been compiled by a more recent version of the Java Runtime (class file version %.%), this version "
        "of the Java Runtime only recognizes class file versions up to %.0";
  } else if (major < kJava12 || minor == 0) {
    return {};
  } else if (minor != kPreviewMinor) {
    problem = "@ (class file version %.%) was compiled with an invalid non-zero minor version";
  } else if (major != kJava25) {
    problem =
        "@ (class file version %.%) was compiled with preview features that are unsupported. This version of the "
        "Java Runtime only recognizes preview features for class file version %.%";
  } else if (!options_.preview_enabled) {
    problem = "Preview features are not enabled for @ (class file version %.%). Try running with '--enable-preview'";
  } else {
    return {};
  }
  return fail(problem, {major, minor, u16{kJava25}, kPreviewMinor}, ClassError::Kind::UnsupportedClassVersion);
}

Result<> ClassParser::parse_hierarchy() {
  index_.flags = in_.u2();
  index_.this_class = in_.u2();
  index_.super_class = in_.u2();
  index_.interface_count = in_.u2();
  TRY(check_class_flags(index_.flags));
  REQUIRE_FORMAT(module_tag_ == 0, "Unknown constant tag %", module_tag_);
  REQUIRE_FORMAT(is(index_.this_class, Tag::Class), "Invalid this class index % in constant pool", index_.this_class);
  Name name = file_.class_name(index_.this_class);
  REQUIRE_FORMAT(!name.starts_with('['), "Bad class name");
  if (options_.expected_name.empty()) name_ = name;

  u16 super = index_.super_class;
  REQUIRE_FORMAT(super == 0 ? name == kObject : is(super, Tag::Class), "Invalid superclass index %", super);
  REQUIRE_FORMAT(super == 0 || !file_.class_name(super).starts_with('['), "Bad superclass name");

  index_.interfaces = offset();
  for (u32 i = 0; i < index_.interface_count; i++) {
    u16 interface = in_.u2();
    REQUIRE_FORMAT(is(interface, Tag::Class), "Interface name has bad constant pool index %", interface);
    REQUIRE_FORMAT(!file_.class_name(interface).starts_with('['), "Bad interface name");
  }
  publish_index();
  if (!checking_) return {};
  auto name_of = [&](u32 i) { return file_.class_name(file_.interface(i)); };
  u32 repeat = find_repeat(
      index_.interface_count, [&](u32 i) { return hash_of(name_of(i)); },
      [&](u32 a, u32 b) { return name_of(a) == name_of(b); });
  REQUIRE_FORMAT(repeat == index_.interface_count, "Duplicate interface name \"%\"", name_of(repeat));
  return {};
}

/// Also drops the flags that have no meaning.
Result<> ClassParser::check_class_flags(u16& flags, bool inner) {
  flags &= kClassFlags | (inner ? kVisibility | kStatic : 0) | (since(kJava9) ? kModule : 0);
  if ((flags & kModule) != 0) {
    return fail("@ is not a class because access_flag ACC_MODULE is set", {}, ClassError::Kind::NoClassDefFound);
  }
  bool interface = (flags & kInterface) != 0;
  if (interface && !since(kJava6)) flags |= kAbstract;
  u16 forbidden = (flags & kAbstract) != 0 ? kFinal : kInterface;
  if (since(kJava5)) forbidden |= interface ? kSuper | kEnum : kAnnotation;
  REQUIRE(!checking_ || (flags & forbidden) == 0, "Illegal class modifiers in class @: %", hex(flags));
  return {};
}

bool ClassParser::are_legal_field_flags(u16 flags) const {
  if (is_interface()) return (flags & ~(kSynthetic | (since(kJava5) ? 0 : kEnum))) == (kPublic | kStatic | kFinal);
  return has_one_visibility(flags) && (flags & (kFinal | kVolatile)) != (kFinal | kVolatile);
}

bool ClassParser::are_legal_method_flags(u16 flags, bool constructor) const {
  auto none = [&](int mask) { return (flags & mask) == 0; };
  int strict = since(kJava17) ? 0 : kStrict;
  int not_with_abstract = kStatic | kFinal | kNative | (since(kJava5) ? kSynchronized | strict : 0);
  if (is_interface() && !since(kJava8)) {
    return !none(kPublic) && !none(kAbstract) && none(not_with_abstract | (since(kJava5) ? kPrivate | kProtected : 0));
  }
  if (!has_one_visibility(flags) || (!none(kAbstract) && !none(not_with_abstract | kPrivate))) return false;
  if (is_interface()) return !none(kPublic | kPrivate) && none(kNative | kFinal | kSynchronized);
  return !constructor || none(kStatic | kFinal | kSynchronized | kNative | kAbstract | (since(kJava5) ? kBridge : 0));
}

Result<> ClassParser::parse_field() {
  FieldInfo field{};
  field.flags = in_.u2() & kFieldFlags;
  field.name = in_.u2();
  field.descriptor = in_.u2();
  field.attributes = offset();
  REQUIRE(!checking_ || are_legal_field_flags(field.flags), "Illegal field modifiers in class @: %", hex(field.flags));
  REQUIRE_FORMAT(is(field.name, Tag::Utf8), "Invalid constant pool index % for field name", field.name);
  REQUIRE_FORMAT(is(field.descriptor, Tag::Utf8), "Invalid constant pool index % for field signature",
                 field.descriptor);
  if (checking_) TRY(check_field(field.name, field.descriptor));
  field.key = member_key(file_.utf8(field.name), file_.utf8(field.descriptor));
  TRY(parse_field_attributes(field));
  append(field);
  return {};
}

Result<> ClassParser::parse_method() {
  MethodInfo method;
  std::memset(&method, 0, sizeof method);  // the padding is stored too
  u16 written_flags = in_.u2();
  method.flags = written_flags & kMethodFlags;
  method.name = in_.u2();
  method.descriptor = in_.u2();
  method.attributes = offset();
  REQUIRE_FORMAT(is(method.name, Tag::Utf8), "Illegal constant pool index % for method name", method.name);
  if (checking_) TRY(check_method_name(method.name));
  REQUIRE_FORMAT(is(method.descriptor, Tag::Utf8), "Illegal constant pool index % for method signature",
                 method.descriptor);
  Name name = file_.utf8(method.name);
  Name descriptor = file_.utf8(method.descriptor);

  bool initializer = name == "<clinit>";
  if (initializer) {
    REQUIRE_FORMAT(!since(kJava7) || (method.flags & kStatic) != 0, "Method <clinit> is not static");
    method.flags = kStatic | (since(kJava7) && !since(kJava17) ? method.flags & kStrict : 0);
  }
  if (checking_) {
    bool constructor = name == "<init>";
    REQUIRE(initializer || are_legal_method_flags(method.flags, constructor),
            "Method % in class @ has illegal modifiers: %", name, hex(written_flags));
    REQUIRE_FORMAT(!constructor || !is_interface(), "Interface cannot have a method named <init>");
    if (!is_valid(method.descriptor, Use::MethodDescriptor) || (name[0] == '<' && descriptor.back() != 'V') ||
        (initializer && since(kJava7) && descriptor != "()V")) {
      return fail_signature("Method", name, descriptor);
    }
  }
  int slots = parameter_slots(descriptor) + ((method.flags & kStatic) != 0 ? 0 : 1);
  REQUIRE_FORMAT(slots <= std::numeric_limits<u8>::max(), "Too many arguments in method signature");
  method.argument_slots = static_cast<u8>(slots);
  method.result = type_of(result_descriptor(descriptor)[0]);
  method.key = member_key(name, descriptor);
  TRY(parse_method_attributes(method));
  append(method);
  return {};
}

template <class Member>
Result<> ClassParser::check_distinct(std::span<const Member> members, const char* noun) {
  auto same = [&](u32 i, u32 j) {
    const Member &a = members[i], &b = members[j];
    return a.key == b.key && file_.utf8(a.name) == file_.utf8(b.name) &&
           file_.utf8(a.descriptor) == file_.utf8(b.descriptor);
  };
  u32 repeat = find_repeat(
      static_cast<u32>(members.size()), [&](u32 i) { return members[i].key; }, same);
  REQUIRE_FORMAT(repeat == members.size(), "Duplicate % name \"%\" with signature \"%\"", noun,
                 file_.utf8(members[repeat].name), file_.utf8(members[repeat].descriptor));
  return {};
}

}  // namespace carafe
