// The constant pool (JVMS 4.4).
#include <algorithm>

#include "classfile/class_parser.h"
#include "classfile/descriptor.h"

namespace carafe {

Result<> ClassParser::parse_constants() {
  u32 count = index_.constant_count = in_.u2();
  REQUIRE_FORMAT(count >= 1, "Illegal constant pool size %", count);
  words_.resize(kHeaderWords + count);
  memos_.resize(count);
  publish_index();

  for (u32 i = 1; i < count; i++) {
    words_[kHeaderWords + i] = offset();
    u8 code = in_.u1();
    auto tag = static_cast<Tag>(code);
    if (tag == Tag::Utf8) {
      u16 length = in_.u2();
      REQUIRE_FORMAT(
          in_.skip(length) && !in_.ran_out() && (!checking_ || is_valid_modified_utf8(file_.utf8(i), !since(kJava4))),
          "Illegal UTF8 string in constant pool");
      continue;
    }
    if (tag >= Tag::MethodHandle && tag <= Tag::InvokeDynamic) {
      REQUIRE_FORMAT(since(tag == Tag::Dynamic ? kJava11 : kJava7),
                     "Class file version does not support constant tag %", code);
    }
    switch (tag) {
      case Tag::Class:
      case Tag::String:
      case Tag::MethodType: in_.skip(2); break;
      case Tag::MethodHandle: in_.skip(3); break;
      case Tag::Integer:
      case Tag::Float:
      case Tag::Fieldref:
      case Tag::Methodref:
      case Tag::InterfaceMethodref:
      case Tag::NameAndType: in_.skip(4); break;
      case Tag::Dynamic:
      case Tag::InvokeDynamic: bootstraps_needed_ = std::max(bootstraps_needed_, (in_.u4() >> 16) + 1); break;
      case Tag::Long:
      case Tag::Double:
        REQUIRE_FORMAT(i + 1 < count, "Invalid constant pool entry %", i);
        in_.skip(8);
        i++;
        break;
      default:
        // A module-info is refused for its flag, which comes later.
        REQUIRE_FORMAT((tag == Tag::Module || tag == Tag::Package) && since(kJava9), "Unknown constant tag %", code);
        if (module_tag_ == 0) module_tag_ = code;
        in_.skip(2);
    }
  }
  REQUIRE(!in_.ran_out(), "");
  if (!checking_ || module_tag_ != 0) return {};
  for (u32 i = 1; i < count; i++) TRY(check_references(i));
  for (u32 i = 1; i < count; i++) TRY(check_texts(i));
  return {};
}

Result<> ClassParser::check_references(u32 constant) {
  auto refers = [&](u32 at, Tag tag) -> Result<> {
    REQUIRE_FORMAT(is(operand(constant, at), tag), "Invalid constant pool index %", operand(constant, at));
    return {};
  };
  switch (file_.tag(constant)) {
    case Tag::NameAndType: TRY(refers(0, Tag::Utf8)); return refers(2, Tag::Utf8);
    case Tag::Class:
    case Tag::String:
    case Tag::MethodType: return refers(0, Tag::Utf8);
    case Tag::Fieldref:
    case Tag::Methodref:
    case Tag::InterfaceMethodref: TRY(refers(0, Tag::Class)); [[fallthrough]];
    case Tag::Dynamic:
    case Tag::InvokeDynamic: return refers(2, Tag::NameAndType);
    case Tag::MethodHandle: return check_handle_target(constant);
    default: return {};
  }
}

Result<> ClassParser::check_handle_target(u32 constant) {
  using enum ReferenceKind;
  u16 member = file_.handle_member(constant);
  REQUIRE_FORMAT(member > 0 && member < index_.constant_count, "Invalid constant pool index %", member);
  ReferenceKind kind = file_.handle_kind(constant);
  REQUIRE_FORMAT(kind >= GetField && kind <= InvokeInterface, "Bad method handle kind at constant pool index %",
                 constant);
  const char* message = "Invalid constant pool index % in class file @ (not %)";
  if (kind <= PutStatic) {
    REQUIRE(is(member, Tag::Fieldref), message, member, "a field");
  } else if (kind == InvokeInterface) {
    REQUIRE(is(member, Tag::InterfaceMethodref), message, member, "an interface method");
  } else {
    bool either = (kind == InvokeStatic || kind == InvokeSpecial) && since(kJava8);
    REQUIRE(is(member, Tag::Methodref) || (either && is(member, Tag::InterfaceMethodref)), message, member, "a method");
  }
  return {};
}

Result<> ClassParser::check_texts(u32 constant) {
  Tag tag = file_.tag(constant);
  switch (tag) {
    case Tag::Class:
      REQUIRE_FORMAT(is_valid(operand(constant, 0), Use::ClassName), "Illegal class name \"%\"", file_.text(constant));
      return {};
    case Tag::MethodType:
      if (is_valid(operand(constant, 0), Use::MethodDescriptor)) return {};
      return fail_signature("Method", "", file_.text(constant));
    case Tag::NameAndType: {
      u16 name = operand(constant, 0);
      u16 descriptor = operand(constant, 2);
      for (u16 part : {descriptor, name}) {
        REQUIRE(!file_.utf8(part).empty(), "Illegal zero length constant pool entry at % in class @", part);
      }
      if (file_.utf8(descriptor)[0] != '(') return check_field(name, descriptor);
      TRY(check_method_name(name));
      if (is_valid(descriptor, Use::MethodDescriptor)) return {};
      return fail_signature("Method", file_.utf8(name), file_.utf8(descriptor));
    }
    case Tag::Fieldref:
    case Tag::Dynamic: {
      auto [name, descriptor] = file_.member(constant);
      if (!descriptor.empty() && descriptor[0] != '(') return {};
      return fail_signature(tag == Tag::Dynamic ? "CONSTANT_Dynamic" : "Field", name, descriptor);
    }
    case Tag::Methodref:
    case Tag::InterfaceMethodref:
    case Tag::InvokeDynamic: {
      auto [name, descriptor] = file_.member(constant);
      if (!descriptor.starts_with('(')) return fail_signature("Method", name, descriptor);
      if (tag != Tag::Methodref || !name.starts_with('<')) return {};
      REQUIRE_FORMAT(name == "<init>", "Bad method name at constant pool index %", operand(operand(constant, 2), 0));
      return descriptor.back() == 'V' ? Result<>() : fail_signature("Method", name, descriptor);
    }
    case Tag::MethodHandle: {
      ReferenceKind kind = file_.handle_kind(constant);
      if (kind < ReferenceKind::InvokeVirtual || kind == ReferenceKind::InvokeInterface) return {};
      u16 name = operand(operand(file_.handle_member(constant), 2), 0);
      bool constructs = kind == ReferenceKind::NewInvokeSpecial;
      REQUIRE_FORMAT(constructs == (file_.utf8(name) == "<init>"), "Bad % name at constant pool index %",
                     constructs ? "constructor" : "method", name);
      return {};
    }
    default: return {};
  }
}

bool ClassParser::is_valid(u16 utf8, Use use) {
  static constexpr bool (*kChecks[])(Name, NameRules) = {is_valid_class_name, is_valid_field_name, is_valid_method_name,
                                                         is_valid_field_descriptor, is_valid_method_descriptor};
  int number = static_cast<int>(use);
  if ((memos_[utf8].valid_uses >> number & 1) != 0) return true;
  if (!kChecks[number](file_.utf8(utf8), since(kJava5) ? NameRules::Modern : NameRules::Identifiers)) return false;
  memos_[utf8].valid_uses |= 1 << number;
  return true;
}

Result<> ClassParser::check_field(u16 name, u16 descriptor) {
  REQUIRE(is_valid(name, Use::FieldName), "Illegal field name \"%\" in class @", file_.utf8(name));
  if (is_valid(descriptor, Use::FieldDescriptor)) return {};
  return fail_signature("Field", file_.utf8(name), file_.utf8(descriptor));
}

Result<> ClassParser::check_method_name(u16 name) {
  REQUIRE(is_valid(name, Use::MethodName), "Illegal method name \"%\" in class @", file_.utf8(name));
  return {};
}

Thrown ClassParser::fail_signature(const char* what, Name name, Name descriptor) {
  return fail("% \"%\" in class @ has illegal signature \"%\"", {what, name, descriptor});
}

}  // namespace carafe
