// Writes the small classes that the VM makes for itself. Their code has no branches, so it needs no stack maps.
#pragma once

#include <string>
#include <vector>

#include "classfile/bytecodes.h"

namespace carafe {

class ClassWriter {
 public:
  /// A subclass of Object, with one interface unless that is empty.
  ClassWriter(u16 flags, Name name, Name interface = {});

  void add_field(u16 flags, Name name, Name descriptor);

  /// The instructions that follow, up to `end_method`, are its code.
  void begin_method(u16 flags, Name name, Name descriptor);
  void end_method(u16 max_stack, u16 max_locals);

  void emit(Op op) { code_ += static_cast<char>(op); }
  void load(Type type, int local) { with_local(Op::iload, type, local); }
  void store(Type type, int local) { with_local(Op::istore, type, local); }
  void return_value(Type type);
  void load_string(Name text) { with_constant(Op::ldc_w, constant(Tag::String, {utf8(text)})); }
  void load_long(u64 value);
  /// `new` and `checkcast`.
  void with_class(Op op, Name name) { with_constant(op, class_constant(name)); }
  /// Field accesses and calls.
  void with_member(Op op, Name holder, Name name, Name descriptor, bool of_interface = false);

  std::vector<u8> finish() const;

 private:
  /// The index of an entry with these bytes.
  u16 intern(const std::string& entry, u16 slots = 1);
  u16 utf8(Name text);
  u16 constant(Tag tag, std::initializer_list<u16> indexes);
  u16 class_constant(Name name) { return constant(Tag::Class, {utf8(name)}); }
  void with_constant(Op op, u16 index);
  void with_local(Op first, Type type, int local);

  struct Entry {
    size_t offset, size;
    u16 index;
  };
  std::vector<Entry> entries_;
  u16 constant_count_ = 1, field_count_ = 0, method_count_ = 0;
  std::string constants_, header_, fields_, methods_, code_;
};

}  // namespace carafe
