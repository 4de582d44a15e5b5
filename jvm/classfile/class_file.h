// A parsed class: the untouched bytes of the class file, and an index into them.
//
// Neither part holds a pointer or ever changes, so both can be stored and mapped at any address. The parser has
// checked the format (JVMS 4.8), so nothing here checks it again. "Offset" always means from the first byte.
#pragma once

#include <optional>
#include <span>

#include "base/text.h"
#include "base/types.h"

namespace carafe {

using Bytes = std::span<const u8>;

/// JVMS 4.1, 4.5 and 4.6.
enum AccessFlag : u16 {
  kPublic = 0x1,
  kPrivate = 0x2,
  kProtected = 0x4,
  kStatic = 0x8,
  kFinal = 0x10,
  kSuper = 0x20,
  kSynchronized = 0x20,
  kVolatile = 0x40,
  kBridge = 0x40,
  kTransient = 0x80,
  kVarargs = 0x80,
  kNative = 0x100,
  kInterface = 0x200,
  kAbstract = 0x400,
  kStrict = 0x800,
  kSynthetic = 0x1000,
  kAnnotation = 0x2000,
  kEnum = 0x4000,
  kModule = 0x8000,
};

/// Annotations that bind the VM. The parser records them only for privileged classes.
enum VmAnnotation : u16 {
  kHidden = 0x1,
  kCallerSensitive = 0x2,
  kStable = 0x4,
  kForceInline = 0x8,
  kDontInline = 0x10,
  kContended = 0x20,
  kChangesCurrentThread = 0x40,
  kReservedStackAccess = 0x80,
  kScoped = 0x100,
  kIntrinsicCandidate = 0x200,
  kCompiledLambdaForm = 0x400,
};

/// JVMS 4.4.
enum class Tag : u8 {
  Unusable = 0,
  Utf8 = 1,
  Integer = 3,
  Float,
  Long,
  Double,
  Class,
  String,
  Fieldref,
  Methodref,
  InterfaceMethodref,
  NameAndType,
  MethodHandle = 15,
  MethodType,
  Dynamic,
  InvokeDynamic,
  Module,
  Package,
};

/// JVMS 5.4.3.5.
enum class ReferenceKind : u8 {
  GetField = 1,
  GetStatic,
  PutField,
  PutStatic,
  InvokeVirtual,
  InvokeStatic,
  InvokeSpecial,
  NewInvokeSpecial,
  InvokeInterface,
};

struct FieldInfo {
  u16 flags;
  u16 annotations;
  u16 name;
  u16 descriptor;
  u32 key;         // member_key
  u32 attributes;  // offset of attributes_count
};

struct MethodInfo {
  u16 flags;
  u16 annotations;
  u16 name;
  u16 descriptor;
  u32 key;         // member_key
  u32 attributes;  // offset of attributes_count
  u32 code;        // offset of the first instruction, or 0. The exception table and Code's attributes follow the code.
  u16 code_length;
  u16 max_stack;
  u16 max_locals;
  u16 monitor_enters;  // how many monitorenter instructions there are
  u8 argument_slots;   // with the receiver
  Type result;
};

struct ExceptionHandler {
  u16 start, end, target, catch_type;
};

struct NameAndType {
  Name name, descriptor;
};

struct BootstrapMethod {
  u16 handle;
  u16 argument_count;
  const u8* arguments;
  u16 argument(size_t i) const { return read_u16(arguments + 2 * i); }
};

/// Followed by: u32 offset of each constant's tag (0 if unusable), the FieldInfos, the MethodInfos, and the u32
/// offset of each bootstrap method.
struct ClassIndex {
  u32 size;  // of the index with what follows it
  u32 byte_count;
  u32 interfaces;  // offset of the first
  u32 attributes;  // offset of attributes_count
  u16 minor_version, major_version, flags, annotations, this_class, super_class;
  u16 constant_count, interface_count, field_count, method_count, bootstrap_count;
  u16 source_file;  // a Utf8 constant, or 0
};

class ClassFile {
 public:
  ClassFile() = default;
  ClassFile(const u8* bytes, const ClassIndex* index) : bytes_(bytes), index_(index) {}

  const ClassIndex& index() const { return *index_; }
  Bytes bytes() const { return {bytes_, index_->byte_count}; }
  Name name() const { return class_name(index_->this_class); }
  u16 interface(size_t i) const { return read_u16(bytes_ + index_->interfaces + 2 * i); }
  std::span<const FieldInfo> fields() const {
    return {reinterpret_cast<const FieldInfo*>(constants() + index_->constant_count), index_->field_count};
  }
  std::span<const MethodInfo> methods() const {
    return {reinterpret_cast<const MethodInfo*>(fields().data() + index_->field_count), index_->method_count};
  }

  /// Unusable for an index out of range, too.
  Tag tag(u32 i) const {
    return i < index_->constant_count && constants()[i] != 0 ? static_cast<Tag>(bytes_[constants()[i]]) : Tag::Unusable;
  }
  Name utf8(u32 i) const { return {reinterpret_cast<const char*>(body(i) + 2), read_u16(body(i))}; }
  /// The bits of an Integer or Float, and of a Long or Double.
  u32 bits32(u32 i) const { return read_u32(body(i)); }
  u64 bits64(u32 i) const { return read_u64(body(i)); }
  /// The text of a Class, String or MethodType.
  Name text(u32 i) const { return utf8(read_u16(body(i))); }
  Name class_name(u32 i) const { return text(i); }
  /// The Class constant of a field or method reference.
  u16 member_class(u32 i) const { return read_u16(body(i)); }
  /// Of a field or method reference, a Dynamic or an InvokeDynamic.
  NameAndType member(u32 i) const { return name_and_type(member_name_and_type(i)); }
  u16 member_name_and_type(u32 i) const { return read_u16(body(i) + 2); }
  NameAndType name_and_type(u32 i) const { return {text(i), utf8(read_u16(body(i) + 2))}; }
  ReferenceKind handle_kind(u32 i) const { return static_cast<ReferenceKind>(*body(i)); }
  u16 handle_member(u32 i) const { return read_u16(body(i) + 1); }
  /// Of a Dynamic or an InvokeDynamic.
  BootstrapMethod bootstrap(u32 i) const;

  Bytes code(const MethodInfo& method) const { return {bytes_ + method.code, method.code_length}; }
  u16 handler_count(const MethodInfo& method) const { return read_u16(bytes_ + method.code + method.code_length); }
  ExceptionHandler handler(const MethodInfo& method, size_t i) const {
    const u8* at = bytes_ + method.code + method.code_length + 2 + 8 * i;
    return {read_u16(at), read_u16(at + 2), read_u16(at + 4), read_u16(at + 6)};
  }
  /// The offset of the attributes_count of a method's Code.
  u32 code_attributes(const MethodInfo& method) const {
    return method.code + method.code_length + 2 + 8 * handler_count(method);
  }
  /// The contents of the first attribute of this name in the table whose count is at this offset.
  std::optional<Bytes> attribute(u32 table, Name name) const;
  std::optional<Bytes> attribute(Name name) const { return attribute(index_->attributes, name); }
  /// Calls `visit(Bytes contents)` for each attribute of this name, for those that may repeat.
  template <class Visitor>
  void for_each_attribute(u32 table, Name name, Visitor&& visit) const {
    const u8* at = bytes_ + table + 2;
    for (u32 left = read_u16(bytes_ + table); left > 0; left--, at += 6 + read_u32(at + 2)) {
      if (utf8(read_u16(at)) == name) visit(Bytes(at + 6, read_u32(at + 2)));
    }
  }
  /// -1 if unknown.
  int line_number(const MethodInfo& method, u32 bci) const;

 private:
  const u32* constants() const { return reinterpret_cast<const u32*>(index_ + 1); }
  const u8* body(u32 i) const { return bytes_ + constants()[i] + 1; }

  const u8* bytes_ = nullptr;
  const ClassIndex* index_ = nullptr;
};

}  // namespace carafe
