#include "classfile/bytecodes.h"

#include "classfile/descriptor.h"

namespace carafe {

Name mnemonic(Op op) {
  static constexpr const char* kEnumerators[] = {
#define X(name, ...) #name,
      CARAFE_BYTECODES(X)
#undef X
  };
  Name name = kEnumerators[static_cast<u8>(op)];
  return name.substr(0, name.size() - (name.ends_with('_') ? 1 : 0));
}

u32 detail::variable_length(Bytes code, u32 bci) {
  auto fitting = [&](u64 end) { return end <= code.size() ? static_cast<u32>(end - bci) : 0; };
  auto op = static_cast<Op>(code[bci]);
  if (op == Op::wide) {
    if (bci + 1 >= code.size()) return 0;
    op = static_cast<Op>(code[bci + 1]);
    if (op == Op::iinc) return fitting(bci + 6);
    bool widens = in_range(op, Op::iload, Op::aload) || in_range(op, Op::istore, Op::astore) || op == Op::ret;
    return widens ? fitting(bci + 4) : 0;
  }
  u64 words = align_up(bci + 1, 4);
  u64 cases = words + (op == Op::tableswitch ? 12 : 8);
  if (cases > code.size()) return 0;
  auto word = [&](u64 i) { return i64{static_cast<i32>(read_u32(&code[words + 4 * i]))}; };
  if (op == Op::tableswitch) return word(1) <= word(2) ? fitting(cases + 4 * (word(2) - word(1) + 1)) : 0;
  return word(1) >= 0 ? fitting(cases + 8 * word(1)) : 0;
}

Type constant_type(const ClassFile& file, u32 constant) {
  switch (file.tag(constant)) {
    case Tag::Integer: return Type::Int;
    case Tag::Float: return Type::Float;
    case Tag::Long: return Type::Long;
    case Tag::Double: return Type::Double;
    case Tag::Dynamic: return type_of(file.member(constant).descriptor[0]);
    default: return Type::Reference;
  }
}

StackEffect stack_effect(const ClassFile& file, const Instruction& instruction) {
  const OpInfo& info = instruction.info();
  if (info.pops[0] != '?') {
    int popped = 0;
    for (const char* kind = info.pops; *kind != 0; kind++) popped += *kind == 'J' || *kind == 'D' ? 2 : 1;
    char pushed = info.pushes[0];
    return {popped, pushed == 0 ? Type::Void : pushed == 'R' ? Type::Int : type_of(pushed)};
  }
  Op op = instruction.general_op();
  if (op == Op::ldc) return {0, constant_type(file, instruction.constant())};
  if (op == Op::multianewarray) return {instruction.dimensions(), Type::Reference};
  Name descriptor = file.member(instruction.constant()).descriptor;
  if (instruction.has(kInvokes)) {
    int receiver = op == Op::invokestatic || op == Op::invokedynamic ? 0 : 1;
    return {parameter_slots(descriptor) + receiver, type_of(result_descriptor(descriptor)[0])};
  }
  Type field = type_of(descriptor[0]);
  int holder = op == Op::getfield || op == Op::putfield ? 1 : 0;
  if (op == Op::getfield || op == Op::getstatic) return {holder, field};
  return {holder + slots_of(field), Type::Void};
}

}  // namespace carafe
