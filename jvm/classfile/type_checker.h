// The state of one verify_class. Private to this folder.
#pragma once

#include "classfile/bytecodes.h"
#include "classfile/checking.h"
#include "classfile/verification_types.h"

namespace carafe {

class TypeChecker : Pinned {
  using V = VerificationType;

 public:
  TypeChecker(const ClassFile& file, TypeOracle& oracle);
  Result<void, ClassError> check_class();

 private:
  /// A frame of the StackMapTable. Its types are in map_types_; the locals that it leaves out are Top.
  struct MapFrame {
    u32 bci;
    u32 locals, local_count;
    u32 stack, stack_size;
    bool this_uninitialized;
  };

  struct Handler {
    ExceptionHandler range;
    V caught;
    u32 checked_version;  // of the locals
  };

  /// In marks_; a greater mark is kFirstFrame plus the number of the instruction's MapFrame.
  enum Mark : u32 { kInsideInstruction, kInstruction, kFirstFrame };

  // verifier.cpp
  Result<> check_method(const MethodInfo& method);
  Result<> check_tables();
  Result<> check_code();
  Result<> check_handlers(bool this_uninitialized);
  Result<> check_jump(u32 target);
  Result<bool> matches(const MapFrame& frame, std::span<const V> stack, bool this_uninitialized);
  void adopt(const MapFrame& frame);
  [[gnu::cold]] Thrown fail(const char* pattern, MessageParts parts);
  [[gnu::cold]] Thrown fail_format(const char* pattern, MessageParts parts);
  [[gnu::cold]] Thrown fail_opcode(u8 opcode);
  /// Notes the reason for the failure that follows, and gives false.
  [[gnu::cold]] bool mismatch(V found, Name wanted);

  // stack_maps.cpp
  void start_frame();
  Result<> read_stack_maps();
  Result<> read_map_frame(Reader& in, MapFrame& frame);
  Result<> read_map_types(Reader& in, u32 count, u32& slots, u32 limit);
  [[gnu::cold]] Thrown fail_map(const Reader& in, const char* problem);

  // check_instructions.cpp
  Result<> check_instruction(const Instruction& instruction);
  Result<> check_by_table(const OpInfo& info);
  Result<> check_local(const Instruction& instruction);
  Result<> check_shuffle(const Instruction& instruction);
  Result<> check_array_access(const Instruction& instruction);
  Result<> check_switch(const Instruction& instruction);
  Result<> check_return(const Instruction& instruction);
  Result<> check_ldc(const Instruction& instruction);
  Result<> check_allocation(const Instruction& instruction);
  Result<> check_field(const Instruction& instruction);
  Result<> check_invoke(const Instruction& instruction);
  Result<> check_special_holder(u16 constant, V holder);
  Result<> check_construction(u16 constant, V holder);
  Result<bool> may_access(u16 constant, V receiver);
  Result<> check_constant(u16 constant, bool suits);
  Result<V> class_operand(const Instruction& instruction);
  void replace_in_locals(V from, V to);
  Result<> push(V type);
  /// Gives the type that was there.
  Result<V> pop(V wanted);
  /// Initialized or not.
  Result<V> pop_reference();
  /// By a letter of a stack effect.
  Result<V> pop_kind(char kind) { return kind == 'A' ? pop_reference() : pop(V::primitive(kind)); }

  Result<bool> is_assignable(V from, V to) {
    return TRY(types_.is_assignable(from, to)) || mismatch(from, types_.describe(to));
  }
  bool is_instruction(u32 bci) const { return bci < code_.size() && marks_[bci] != kInsideInstruction; }
  const MapFrame* frame_at(u32 bci) const {
    return bci < code_.size() && marks_[bci] >= kFirstFrame ? &frames_[marks_[bci] - kFirstFrame] : nullptr;
  }
  std::span<const V> stack() const { return {stack_.data(), stack_size_}; }
  bool is_constructor() const { return file_.utf8(method_->name) == "<init>"; }

  const ClassFile& file_;
  TypeOracle& oracle_;
  VerificationTypes types_;
  const V this_class_;
  const V throwable_;
  std::vector<std::optional<bool>> protected_elsewhere_;  // by constant
  ClassError error_{ClassError::Kind::Pending, {}};
  std::string reason_;

  const MethodInfo* method_ = nullptr;
  Bytes code_;
  std::optional<u32> bci_;
  std::vector<u32> marks_;
  std::vector<MapFrame> frames_;
  std::vector<V> map_types_;
  std::vector<Handler> handlers_;

  std::vector<V> locals_;
  u32 locals_version_ = 0;  // grows with each change
  std::vector<V> stack_;
  u32 stack_size_ = 0;
  bool this_uninitialized_ = false;
};

}  // namespace carafe
