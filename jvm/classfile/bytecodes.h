// Opcodes, what is known about each, and a decoder of instructions.
#pragma once

#include "classfile/bytecode_table.h"
#include "classfile/class_file.h"

namespace carafe {

enum class Op : u8 {
#define X(name, opcode, ...) name = (opcode),
  CARAFE_BYTECODES(X)
#undef X
};

enum OpFlag : u16 {
  kBranches = 0x1,  // has one target
  kSwitches = 0x2,
  kStops = 0x4,  // the next instruction is not a successor
  kReturns = 0x8,
  kThrows = 0x10,  // apart from asynchronous errors, and from returns with unbalanced monitors
  kInvokes = 0x20,
  kReadsLocal = 0x40,
  kWritesLocal = 0x80,
  kShuffles = 0x100,  // pop, dup and swap
};

/// A row of CARAFE_BYTECODES.
struct OpInfo {
  char pops[5];
  char pushes[7];
  u8 length;
  u16 flags;
};

inline constexpr OpInfo kOpInfo[] = {
#define X(name, opcode, length, pops, pushes, flags) {pops, pushes, length, flags},
    CARAFE_BYTECODES(X)
#undef X
};
constexpr size_t kOpCount = std::size(kOpInfo);

constexpr const OpInfo& info_of(Op op) { return kOpInfo[static_cast<u8>(op)]; }
constexpr bool in_range(Op op, Op first, Op last) { return op >= first && op <= last; }
/// How many opcodes after `first` this one is.
constexpr int distance_from(Op first, Op op) { return static_cast<int>(op) - static_cast<int>(first); }
Name mnemonic(Op op);

namespace detail {
u32 variable_length(Bytes code, u32 bci);
}

/// 0 if there is no legal opcode at `bci`, which is inside the code, or the instruction does not fit in the code.
inline u32 instruction_length(Bytes code, u32 bci) {
  if (code[bci] >= kOpCount) [[unlikely]]
    return 0;
  u32 length = kOpInfo[code[bci]].length;
  if (length == 0) [[unlikely]]
    return detail::variable_length(code, bci);
  return length <= code.size() - bci ? length : 0;
}

/// The cases of a tableswitch or lookupswitch, in ascending order of key. Targets are bcis.
class SwitchTable {
 public:
  SwitchTable(const u8* code, u32 bci)
      : words_(code + align_up(bci + 1, 4)), bci_(bci), dense_(static_cast<Op>(code[bci]) == Op::tableswitch) {}

  u32 size() const { return dense_ ? word(2) - word(1) + 1 : word(1); }
  i32 key(u32 i) const { return static_cast<i32>(dense_ ? word(1) + i : word(2 + 2 * i)); }
  u32 target(u32 i) const { return bci_ + word(dense_ ? 3 + i : 3 + 2 * i); }
  u32 default_target() const { return bci_ + word(0); }

 private:
  u32 word(size_t i) const { return read_u32(words_ + 4 * i); }

  const u8* words_;
  u32 bci_;
  bool dense_;
};

/// The instruction at a bci where instruction_length is not 0. A `wide` prefix is folded into what it modifies.
class Instruction {
 public:
  Instruction(Bytes code, u32 bci) : code_(code), bci_(bci), op_(static_cast<Op>(code[bci])), wide_(op_ == Op::wide) {
    if (wide_) op_ = static_cast<Op>(code[bci + 1]);
  }

  Op op() const { return op_; }
  /// As `op`, but iload for iload_0, ldc for ldc_w and ldc2_w, goto_ for goto_w, and so on.
  Op general_op() const {
    auto after = [](Op first, int count) { return static_cast<Op>(static_cast<int>(first) + count); };
    if (in_range(op_, Op::iload_0, Op::aload_3)) return after(Op::iload, distance_from(Op::iload_0, op_) / 4);
    if (in_range(op_, Op::istore_0, Op::astore_3)) return after(Op::istore, distance_from(Op::istore_0, op_) / 4);
    if (in_range(op_, Op::goto_w, Op::jsr_w)) return after(Op::goto_, distance_from(Op::goto_w, op_));
    return in_range(op_, Op::ldc_w, Op::ldc2_w) ? Op::ldc : op_;
  }
  const OpInfo& info() const { return info_of(op_); }
  /// Whether it has any of these OpFlags.
  bool has(u32 flags) const { return (info().flags & flags) != 0; }
  bool is_wide() const { return wide_; }
  u32 bci() const { return bci_; }
  u32 length() const { return instruction_length(code_, bci_); }
  u32 next() const { return bci_ + length(); }

  /// Of a load, a store, iinc or ret.
  u16 local() const {
    if (in_range(op_, Op::iload_0, Op::aload_3)) return distance_from(Op::iload_0, op_) & 3;
    if (in_range(op_, Op::istore_0, Op::astore_3)) return distance_from(Op::istore_0, op_) & 3;
    return wide_ ? read_u16(at(2)) : *at(1);
  }
  /// The index into the constant pool.
  u16 constant() const { return op_ == Op::ldc ? *at(1) : read_u16(at(1)); }
  /// What iconst_*, bipush and sipush push, and what iinc adds.
  i32 immediate() const {
    if (op_ == Op::iinc) return wide_ ? static_cast<i16>(read_u16(at(4))) : static_cast<i8>(*at(2));
    if (op_ == Op::sipush) return static_cast<i16>(read_u16(at(1)));
    return op_ == Op::bipush ? static_cast<i8>(*at(1)) : distance_from(Op::iconst_0, op_);
  }
  /// Of newarray.
  Type element_type() const { return static_cast<Type>(*at(1)); }
  /// Of multianewarray.
  u8 dimensions() const { return *at(3); }
  /// The bci that an instruction with kBranches goes to.
  u32 target() const { return bci_ + (op_ >= Op::goto_w ? read_u32(at(1)) : static_cast<i16>(read_u16(at(1)))); }
  SwitchTable switch_table() const { return {code_.data(), bci_}; }

  /// Calls `visit(u32 bci)` for each target of a branch or switch, repeats included.
  template <class Visitor>
  void for_each_target(Visitor&& visit) const {
    if (has(kBranches)) visit(target());
    if (!has(kSwitches)) return;
    SwitchTable table = switch_table();
    visit(table.default_target());
    for (u32 i = 0; i < table.size(); i++) visit(table.target(i));
  }
  /// The targets, then the next instruction if control can fall into it. Handlers do not count; the only successor of
  /// a jsr is its subroutine, and a ret has none.
  template <class Visitor>
  void for_each_successor(Visitor&& visit) const {
    for_each_target(visit);
    if (!has(kStops)) visit(next());
  }

 private:
  const u8* at(u32 offset) const { return code_.data() + bci_ + offset; }

  Bytes code_;
  u32 bci_;
  Op op_;
  bool wide_;
};

/// What any instruction of a verified method does to the operand stack, unless it has kShuffles.
struct StackEffect {
  int popped_slots;
  Type pushed;  // Void for nothing; Int for jsr's return address
};
StackEffect stack_effect(const ClassFile& file, const Instruction& instruction);

/// Applies an instruction with kShuffles to the slots below `top`, and gives the new top.
template <class Slot>
Slot* shuffle_slots(const OpInfo& info, Slot* top) {
  Slot popped[4];
  size_t count = std::strlen(info.pops);
  top -= count;
  for (size_t i = 0; i < count; i++) popped[i] = top[i];
  for (const char* letter = info.pushes; *letter != 0; letter++) *top++ = popped[*letter - 'a'];
  return top;
}

/// What ldc pushes for a loadable constant.
Type constant_type(const ClassFile& file, u32 constant);

}  // namespace carafe
