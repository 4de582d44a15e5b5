#include "classfile/class_writer.h"

#include <utility>

#include "base/check.h"
#include "classfile/descriptor.h"

namespace carafe {
namespace {

void put(std::string& out, std::initializer_list<u64> halves) {
  for (u64 half : halves) out += {static_cast<char>(half >> 8), static_cast<char>(half)};
}

/// The loads, the stores and the returns each come in this order.
int kind_offset(Type type) {
  size_t position = Name("IJFDLV").find(letter_of(type));
  return position == Name::npos ? 0 : static_cast<int>(position);
}

}  // namespace

ClassWriter::ClassWriter(u16 flags, Name name, Name interface) {
  put(header_, {flags, class_constant(name), class_constant("java/lang/Object"), interface.empty() ? 0U : 1U});
  if (!interface.empty()) put(header_, {class_constant(interface)});
}

u16 ClassWriter::intern(const std::string& entry, u16 slots) {
  for (const Entry& known : entries_) {
    if (known.size == entry.size() && constants_.compare(known.offset, known.size, entry) == 0) return known.index;
  }
  entries_.push_back({constants_.size(), entry.size(), constant_count_});
  constants_ += entry;
  constant_count_ += slots;
  return entries_.back().index;
}

u16 ClassWriter::utf8(Name text) {
  CHECK(text.size() <= UINT16_MAX);
  std::string entry = {static_cast<char>(Tag::Utf8)};
  put(entry, {text.size()});
  return intern(entry += text);
}

u16 ClassWriter::constant(Tag tag, std::initializer_list<u16> indexes) {
  std::string entry = {static_cast<char>(tag)};
  for (u16 index : indexes) put(entry, {index});
  return intern(entry);
}

void ClassWriter::add_field(u16 flags, Name name, Name descriptor) {
  put(fields_, {flags, utf8(name), utf8(descriptor), 0});
  field_count_++;
}

void ClassWriter::begin_method(u16 flags, Name name, Name descriptor) {
  put(methods_, {flags, utf8(name), utf8(descriptor), 1, utf8("Code")});
  method_count_++;
}

void ClassWriter::end_method(u16 max_stack, u16 max_locals) {
  constexpr size_t kAroundCode = 12;
  put(methods_, {0, code_.size() + kAroundCode, max_stack, max_locals, 0, code_.size()});
  methods_ += std::exchange(code_, {});
  put(methods_, {0, 0});
}

void ClassWriter::with_constant(Op op, u16 index) {
  emit(op);
  put(code_, {index});
}

void ClassWriter::with_local(Op first, Type type, int local) {
  if (local > UINT8_MAX) emit(Op::wide);
  emit(static_cast<Op>(static_cast<int>(first) + kind_offset(type)));
  if (local > UINT8_MAX) code_ += static_cast<char>(local >> 8);
  code_ += static_cast<char>(local);
}

void ClassWriter::return_value(Type type) { emit(static_cast<Op>(static_cast<int>(Op::ireturn) + kind_offset(type))); }

void ClassWriter::load_long(u64 value) {
  std::string entry = {static_cast<char>(Tag::Long)};
  put(entry, {value >> 48, value >> 32, value >> 16, value});
  with_constant(Op::ldc2_w, intern(entry, 2));
}

void ClassWriter::with_member(Op op, Name holder, Name name, Name descriptor, bool of_interface) {
  Tag tag = op <= Op::putfield ? Tag::Fieldref : of_interface ? Tag::InterfaceMethodref : Tag::Methodref;
  with_constant(op,
                constant(tag, {class_constant(holder), constant(Tag::NameAndType, {utf8(name), utf8(descriptor)})}));
  if (op == Op::invokeinterface) code_ += {static_cast<char>(1 + parameter_slots(descriptor)), 0};
}

std::vector<u8> ClassWriter::finish() const {
  constexpr u16 kVersion = 69;
  std::string out;
  put(out, {0xCAFE, 0xBABE, 0, kVersion, constant_count_});
  out += constants_ + header_;
  put(out, {field_count_});
  out += fields_;
  put(out, {method_count_});
  out += methods_;
  put(out, {0});
  return {out.begin(), out.end()};
}

}  // namespace carafe
