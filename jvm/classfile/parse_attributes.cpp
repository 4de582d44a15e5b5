// Attributes (JVMS 4.7). In a trusted class, those that the index does not need are skipped unread.
#include <algorithm>

#include "classfile/annotations.h"
#include "classfile/bytecodes.h"
#include "classfile/class_parser.h"

namespace carafe {
namespace {

u16 count_monitor_enters(Bytes code) {
  if (std::memchr(code.data(), static_cast<int>(Op::monitorenter), code.size()) == nullptr) return 0;
  u16 count = 0;
  for (u32 bci = 0, length = 1; bci < code.size() && length != 0; bci += length) {
    if (static_cast<Op>(code[bci]) == Op::monitorenter) count++;
    length = instruction_length(code, bci);
  }
  return count;
}

bool is_loadable(Tag tag) {
  return (tag >= Tag::Integer && tag <= Tag::String) || (tag >= Tag::MethodHandle && tag <= Tag::Dynamic);
}

}  // namespace

/// Reads an attribute table. `parse(attribute, seen)` may read all of an attribute, or part of it, or nothing.
template <class Parse>
Result<> ClassParser::parse_attributes(const char* bad_name_message, Parse parse) {
  Seen seen;
  for (u32 left = in_.u2(); left > 0; left--) {
    u16 name = in_.u2();
    u32 length = in_.u4();
    REQUIRE(is(name, Tag::Utf8), bad_name_message, name);
    AttributeKind kind = memos_[name].attribute;
    if (kind == AttributeKind::Unclassified) kind = memos_[name].attribute = classify(name);
    Reader after = in_;
    after.skip(length);
    TRY(parse(Attribute{kind, seen.has(kind), name, length, in_.position()}, seen));
    seen.add(kind);
    if (!in_.ran_out()) in_ = after;
  }
  REQUIRE(!in_.ran_out(), "");
  return {};
}

ClassParser::AttributeKind ClassParser::classify(u16 name) {
  struct Known {
    Name name;
    AttributeKind kind;
    Version version;
  };
  static constexpr Known kKnown[] = {
#define X(name, version) {#name, AttributeKind::name, version},
      CARAFE_ATTRIBUTES(X)
#undef X
  };
  Name text = file_.utf8(name);
  for (const Known& known : kKnown) {
    if (known.name == text && since(known.version)) return known.kind;
  }
  return AttributeKind::Other;
}

/// The attributes that classes, fields, methods and record components all may have.
Result<> ClassParser::parse_shared_attribute(const Attribute& attribute, const Owner& owner, u16& annotations) {
  using enum AttributeKind;
  Name name = file_.utf8(attribute.name);
  switch (attribute.kind) {
    case Synthetic:
    case Deprecated:
      REQUIRE_FORMAT(attribute.length == 0, "Invalid % % attribute length %", name, owner.noun, attribute.length);
      return {};
    case Signature: {
      REQUIRE_FORMAT(!attribute.repeated, "Multiple Signature attributes%", owner.suffix);
      REQUIRE_FORMAT(attribute.length == 2, "%", fill_in(owner.signature_length, {attribute.length}, {}));
      u16 signature = in_.u2();
      REQUIRE_FORMAT(is(signature, Tag::Utf8), "%", fill_in(owner.signature_index, {signature}, {}));
      return {};
    }
    case RuntimeVisibleAnnotations:
      if (options_.privileged && in_.skip(attribute.length)) {
        annotations = vm_annotations(file_, {attribute.start, attribute.length});
      }
      [[fallthrough]];
    case RuntimeInvisibleAnnotations:
    case RuntimeVisibleTypeAnnotations:
    case RuntimeInvisibleTypeAnnotations:
      REQUIRE_FORMAT(!attribute.repeated, "Multiple % attributes%", name, owner.suffix);
      return {};
    default: return {};
  }
}

Result<> ClassParser::parse_field_attributes(FieldInfo& field) {
  return parse_attributes("Invalid field attribute index % in class file @", [&](const Attribute& attribute, Seen) {
    if (attribute.kind == AttributeKind::ConstantValue && (field.flags & kStatic) != 0) {
      return parse_constant_value(attribute, file_.utf8(field.descriptor));
    }
    return parse_shared_attribute(attribute, {"field", " for field", "Wrong size % for field's Signature attribute"},
                                  field.annotations);
  });
}

Result<> ClassParser::parse_constant_value(const Attribute& attribute, Name descriptor) {
  REQUIRE_FORMAT(!attribute.repeated, "Duplicate ConstantValue attribute");
  REQUIRE_FORMAT(attribute.length == 2, "Invalid ConstantValue field attribute length %", attribute.length);
  u16 value = in_.u2();
  REQUIRE_FORMAT(value > 0 && value < index_.constant_count, "Bad initial value index % in ConstantValue attribute",
                 value);
  Tag tag = Tag::Integer;
  switch (descriptor[0]) {
    case '[': return fail("Unable to set initial value % in class file @", {value});
    case 'L':
      REQUIRE_FORMAT(is(value, Tag::String) && descriptor == "Ljava/lang/String;", "Bad string initial value");
      return {};
    case 'J': tag = Tag::Long; break;
    case 'F': tag = Tag::Float; break;
    case 'D': tag = Tag::Double; break;
    default: break;
  }
  REQUIRE_FORMAT(is(value, tag), "Inconsistent constant value type");
  return {};
}

Result<> ClassParser::parse_method_attributes(MethodInfo& method) {
  bool needs_code = (method.flags & (kNative | kAbstract)) == 0;
  auto parse = [&](const Attribute& attribute, Seen) -> Result<> {
    using enum AttributeKind;
    switch (attribute.kind) {
      case Code:
        REQUIRE_FORMAT(needs_code, "Code attribute in native or abstract methods");
        REQUIRE_FORMAT(!attribute.repeated, "Multiple Code attributes");
        TRY(parse_code(method));
        REQUIRE_FORMAT(!checking_ || is_at_end_of(attribute), "Code segment has wrong length");
        return {};
      case Exceptions:
        REQUIRE_FORMAT(!attribute.repeated, "Multiple Exceptions attributes");
        for (u32 left = in_.u2(); left > 0; left--) {
          u16 type = in_.u2();
          REQUIRE_FORMAT(is(type, Tag::Class), "Exception name has bad type at constant pool %", type);
        }
        REQUIRE_FORMAT(is_at_end_of(attribute), "Exceptions attribute has wrong length");
        return {};
      case MethodParameters:
        REQUIRE_FORMAT(!attribute.repeated, "Multiple MethodParameters attributes");
        REQUIRE(attribute.length == 1U + 4 * in_.u1(),
                "Invalid MethodParameters method attribute length % in class file", attribute.length);
        return {};
      case RuntimeVisibleParameterAnnotations:
      case RuntimeInvisibleParameterAnnotations:
      case AnnotationDefault:
        REQUIRE_FORMAT(!attribute.repeated, "Multiple % attributes for method", file_.utf8(attribute.name));
        return {};
      default:
        return parse_shared_attribute(attribute, {"method", " for method", "Invalid Signature attribute length %"},
                                      method.annotations);
    }
  };
  TRY(parse_attributes("Invalid method attribute name index % in class file @", parse));
  REQUIRE_FORMAT(!needs_code || method.code != 0, "Absent Code attribute in method that is not native or abstract");
  return {};
}

Result<> ClassParser::parse_code(MethodInfo& method) {
  method.max_stack = in_.u2();
  method.max_locals = in_.u2();
  u32 length = in_.u4();
  REQUIRE_FORMAT(method.argument_slots <= method.max_locals, "Arguments can't fit into locals");
  method.code = offset();
  method.code_length = static_cast<u16>(length);
  REQUIRE_FORMAT(length > 0 && length == method.code_length && in_.skip(length), "Invalid method Code length %",
                 length);
  method.monitor_enters = count_monitor_enters(file_.code(method));
  if (!checking_) return {};

  u32 handlers = in_.u2();
  REQUIRE(in_.skip(size_t{8} * handlers), "");
  for (u32 i = 0; i < handlers; i++) {
    auto [start, end, target, type] = file_.handler(method, i);
    REQUIRE_FORMAT(start < end && end <= length, "Illegal exception table range");
    REQUIRE_FORMAT(target < length, "Illegal exception table handler");
    REQUIRE_FORMAT(type == 0 || is(type, Tag::Class), "Catch type in exception table has bad constant type");
  }
  return parse_code_attributes(method);
}

Result<> ClassParser::parse_code_attributes(const MethodInfo& method) {
  variables_.clear();
  typed_variables_.clear();
  auto parse = [&](const Attribute& attribute, Seen) -> Result<> {
    using enum AttributeKind;
    switch (attribute.kind) {
      case LineNumberTable: {
        u32 count = in_.u2();
        REQUIRE_FORMAT(attribute.length == 2 + 4 * count, "LineNumberTable attribute has wrong length");
        for (u32 i = 0; i < count; i++)
          REQUIRE_FORMAT(in_.u4() >> 16 < method.code_length, "Invalid pc in LineNumberTable");
        return {};
      }
      case LocalVariableTable:
      case LocalVariableTypeTable: return parse_variables(attribute, method);
      case StackMapTable: REQUIRE_FORMAT(!attribute.repeated, "Multiple StackMapTable attributes"); return {};
      default: return {};
    }
  };
  TRY(parse_attributes("Invalid code attribute name index % in class file @", parse));
  return since(kJava5) && !variables_.empty() ? match_variables() : Result<>();
}

Result<> ClassParser::parse_variables(const Attribute& attribute, const MethodInfo& method) {
  Name table = file_.utf8(attribute.name);
  bool generic = attribute.kind == AttributeKind::LocalVariableTypeTable;
  u32 count = in_.u2();
  REQUIRE_FORMAT(attribute.length == 2 + 10 * count, "% has wrong length", table);
  for (u32 i = 0; i < count; i++) {
    u64 start = in_.u2();
    u64 length = in_.u2();
    u16 name = in_.u2();
    u16 descriptor = in_.u2();
    u16 slot = in_.u2();
    REQUIRE_FORMAT(start < method.code_length, "Invalid start_pc % in %", start, table);
    REQUIRE_FORMAT(start + length <= method.code_length, "Invalid length % in %", length, table);
    REQUIRE_FORMAT(is(name, Tag::Utf8), "Name index % in % has bad constant type", name, table);
    REQUIRE_FORMAT(is(descriptor, Tag::Utf8), "Signature index % in % has bad constant type", descriptor, table);
    REQUIRE(is_valid(name, Use::FieldName), "Illegal field name \"%\" in class @", file_.utf8(name));
    if (!generic) TRY(check_field(name, descriptor));
    int slots = generic ? 1 : slots_of(type_of(file_.utf8(descriptor)[0]));
    REQUIRE_FORMAT(slot + slots <= method.max_locals, "Invalid index % in %", slot, table);
    (generic ? typed_variables_ : variables_).push_back(start << 48 | length << 32 | u64{slot} << 16 | name);
  }
  return {};
}

Result<> ClassParser::match_variables() {
  auto name_of = [&](u64 variable) { return file_.utf8(static_cast<u16>(variable)); };
  std::ranges::sort(variables_);
  auto repeat = std::ranges::adjacent_find(variables_);
  REQUIRE_FORMAT(repeat == variables_.end(), "Duplicated LocalVariableTable attribute entry '%'", name_of(*repeat));
  for (u64 variable : typed_variables_) {
    REQUIRE(std::ranges::binary_search(variables_, variable),
            "LVTT entry for '%' in class file @ does not match any LVT entry", name_of(variable));
  }
  std::ranges::sort(typed_variables_);
  repeat = std::ranges::adjacent_find(typed_variables_);
  REQUIRE_FORMAT(repeat == typed_variables_.end(), "Duplicated LocalVariableTypeTable attribute entry '%'",
                 name_of(*repeat));
  return {};
}

Result<> ClassParser::parse_class_attributes() {
  TRY(parse_attributes("Attribute name has bad constant pool index % in class file @",
                       [&](const Attribute& attribute, Seen seen) { return parse_class_attribute(attribute, seen); }));
  REQUIRE_FORMAT(index_.bootstrap_count >= bootstraps_needed_, "Missing BootstrapMethods attribute");
  return {};
}

Result<> ClassParser::parse_class_attribute(const Attribute& attribute, const Seen& seen) {
  using enum AttributeKind;
  AttributeKind kind = attribute.kind;
  if (attribute.length > in_.left() && kind != SourceFile) return fail("Truncated class file", {});
  if (kind == SourceFile || kind == SourceDebugExtension || kind == InnerClasses || kind == EnclosingMethod ||
      kind == BootstrapMethods || kind == NestHost || kind == NestMembers || kind == Record ||
      kind == PermittedSubclasses) {
    REQUIRE_FORMAT(!attribute.repeated, "Multiple % attributes", file_.utf8(attribute.name));
  }
  switch (kind) {
    case SourceFile:
      REQUIRE_FORMAT(attribute.length == 2, "Wrong SourceFile attribute length");
      index_.source_file = in_.u2();
      REQUIRE_FORMAT(is(index_.source_file, Tag::Utf8), "Invalid SourceFile attribute at constant pool index %",
                     index_.source_file);
      return {};
    case EnclosingMethod: {
      REQUIRE_FORMAT(attribute.length == 4, "Wrong EnclosingMethod attribute length %", attribute.length);
      u16 holder = in_.u2();
      u16 method = in_.u2();
      REQUIRE_FORMAT(holder != 0, "Invalid class index in EnclosingMethod attribute");
      REQUIRE_FORMAT(is(holder, Tag::Class), "Invalid or out-of-range class index in EnclosingMethod attribute");
      REQUIRE_FORMAT(method == 0 || is(method, Tag::NameAndType),
                     "Invalid or out-of-range method index in EnclosingMethod attribute");
      return {};
    }
    case NestHost: {
      REQUIRE_FORMAT(attribute.length == 2, "Wrong NestHost attribute length %", attribute.length);
      REQUIRE_FORMAT(!seen.has(NestMembers), "Conflicting NestMembers and NestHost attributes");
      u16 host = in_.u2();
      REQUIRE_FORMAT(is(host, Tag::Class), "Nest-host class_info_index % has bad constant type", host);
      return {};
    }
    case NestMembers:
      REQUIRE_FORMAT(!seen.has(NestHost), "Conflicting NestHost and NestMembers attributes");
      return parse_class_list(attribute, "Nest member class_info_index % has bad constant type in class file @");
    case PermittedSubclasses:
      REQUIRE_FORMAT((index_.flags & kFinal) == 0, "PermittedSubclasses attribute in final class");
      return parse_class_list(attribute, "Permitted subclass class_info_index % has bad constant type in class file @");
    case InnerClasses: return checking_ ? parse_inner_classes(attribute) : Result<>();
    case Record: return checking_ ? parse_record(attribute) : Result<>();
    case BootstrapMethods: return parse_bootstrap_methods(attribute);
    default:
      return parse_shared_attribute(attribute,
                                    {"classfile", "", "Wrong Signature attribute length %",
                                     "Invalid constant pool index % in Signature attribute"},
                                    index_.annotations);
  }
}

Result<> ClassParser::parse_class_list(const Attribute& attribute, const char* bad_entry_message) {
  for (u32 left = in_.u2(); left > 0; left--) {
    u16 entry = in_.u2();
    REQUIRE(is(entry, Tag::Class), bad_entry_message, entry);
  }
  REQUIRE_FORMAT(is_at_end_of(attribute), "Wrong % attribute length %", file_.utf8(attribute.name), attribute.length);
  return {};
}

Result<> ClassParser::parse_inner_classes(const Attribute& attribute) {
  std::vector<u64> entries(in_.u2());
  for (u64& entry : entries) {
    u16 inner = in_.u2();
    u16 outer = in_.u2();
    u16 name = in_.u2();
    u16 flags = in_.u2();
    REQUIRE_FORMAT(is(inner, Tag::Class), "inner_class_info_index % has bad constant type", inner);
    REQUIRE_FORMAT(outer == 0 || is(outer, Tag::Class), "outer_class_info_index % has bad constant type", outer);
    REQUIRE_FORMAT(outer == 0 || !file_.class_name(outer).starts_with('['),
                   "Outer class is an array class in InnerClasses attribute");
    REQUIRE_FORMAT(name == 0 || is(name, Tag::Utf8), "inner_name_index % has bad constant type", name);
    REQUIRE_FORMAT(inner != outer, "Class is both outer and inner class");
    TRY(check_class_flags(flags, true));
    entry = u64{inner} << 48 | u64{outer} << 32 | u64{name} << 16 | flags;
  }
  // Older files get away with these, as long as the entries are there to be read.
  if (!since(kJava5)) return {};
  std::ranges::sort(entries);
  REQUIRE_FORMAT(std::ranges::adjacent_find(entries) == entries.end(), "Duplicate entry in InnerClasses attribute");
  REQUIRE_FORMAT(is_at_end_of(attribute), "Wrong InnerClasses attribute length %", attribute.length);
  return {};
}

Result<> ClassParser::parse_bootstrap_methods(const Attribute& attribute) {
  REQUIRE_FORMAT(attribute.length >= 2, "Invalid BootstrapMethods attribute length %", attribute.length);
  index_.bootstrap_count = in_.u2();
  REQUIRE_FORMAT(index_.bootstrap_count >= bootstraps_needed_, "Short length on BootstrapMethods");
  for (u32 i = 0; i < index_.bootstrap_count; i++) {
    append(offset());
    u16 handle = in_.u2();
    u32 arguments = in_.u2();
    REQUIRE_FORMAT(is(handle, Tag::MethodHandle), "bootstrap_method_index % has bad constant type", handle);
    REQUIRE_FORMAT(in_.position() - attribute.start + i64{2} * arguments <= attribute.length,
                   "Invalid BootstrapMethods num_bootstrap_methods or num_bootstrap_arguments value");
    for (; arguments > 0; arguments--) {
      u16 argument = in_.u2();
      REQUIRE_FORMAT(is_loadable(file_.tag(argument)), "argument_index % has bad constant type", argument);
    }
  }
  REQUIRE_FORMAT(is_at_end_of(attribute), "Bad length on BootstrapMethods");
  return {};
}

Result<> ClassParser::parse_record(const Attribute& attribute) {
  auto parse = [&](const Attribute& inner, Seen) -> Result<> {
    if (inner.kind == AttributeKind::Synthetic || inner.kind == AttributeKind::Deprecated) return {};
    u16 annotations = 0;
    return parse_shared_attribute(
        inner, {"", " for Record component", "Invalid Signature attribute length % in Record component"}, annotations);
  };
  for (u32 left = in_.u2(); left > 0; left--) {
    u16 name = in_.u2();
    u16 descriptor = in_.u2();
    REQUIRE_FORMAT(is(name, Tag::Utf8), "Invalid constant pool index % for name in Record attribute", name);
    REQUIRE_FORMAT(is(descriptor, Tag::Utf8), "Invalid constant pool index % for descriptor in Record attribute",
                   descriptor);
    TRY(check_field(name, descriptor));
    TRY(parse_attributes("Invalid Record attribute name index % in class file @", parse));
  }
  REQUIRE_FORMAT(is_at_end_of(attribute), "Record attribute has wrong length");
  return {};
}

}  // namespace carafe
