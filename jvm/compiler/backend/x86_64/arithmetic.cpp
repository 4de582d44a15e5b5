// Nodes that only compute. A result may have the register of any input that dies.
#include "compiler/backend/x86_64/emitter.h"

namespace carafe::compiler {

using namespace asmjit::x86;

asmjit::Operand Emitter::operand(size_t i) const {
  const Node* value = node_->input(i);
  Location location = input_location(i);
  if (location.kind == Location::Kind::Constant) return asmjit::Imm(value->immediate);
  if (location.kind == Location::Kind::Slot) return memory_at(location, sized(0, value->kind).size());
  return is_floating(value->kind) ? asmjit::Operand(floating_in(i)) : asmjit::Operand(in(i));
}

void Emitter::note_zero_flag() {
  flags_value_ = node_;
  flags_offset_ = offset();
}

/// Compares the first two inputs, and gives the flags' form of the node's condition.
CondCode Emitter::compare_inputs() {
  using enum CondCode;
  constexpr CondCode kCodes[] = {kE, kNE, kL, kGE, kG, kLE, kB, kAE, kA, kBE};
  CondCode condition = kCodes[static_cast<u8>(node_->condition)];
  const Node* right = node_->input(1);
  asmjit::Operand left = operand(0);
  if (right->is_constant(0)) {
    bool is_known =
        flags_value_ == node_->input(0) && flags_offset_ == offset() && (condition == kE || condition == kNE);
    if (!is_known) left.isReg() ? test(in(0), in(0)) : emit(Inst::kIdCmp, left, asmjit::Imm(0));
  } else if (right->is(Opcode::Metadata)) {
    emit(Inst::kIdCmp, left, asmjit::Imm(kWideImmediate));
    relocate(Relocation::Kind::Slot, right->slot);
  } else {
    emit(Inst::kIdCmp, left, operand(1));
  }
  return condition;
}

void Emitter::emit_arithmetic() {
  using enum Opcode;
  bool is_integer = !is_floating(node_->kind);
  bool is_double = node_->kind == Type::Double;
  switch (node_->opcode) {
    case Add: return is_integer ? integer_binary(Inst::kIdAdd) : floating_binary(Inst::kIdAddss, Inst::kIdAddsd);
    case Subtract: return is_integer ? integer_binary(Inst::kIdSub) : floating_binary(Inst::kIdSubss, Inst::kIdSubsd);
    case Multiply: return is_integer ? integer_binary(Inst::kIdImul) : floating_binary(Inst::kIdMulss, Inst::kIdMulsd);
    case Divide: return is_integer ? wide_arithmetic() : floating_binary(Inst::kIdDivss, Inst::kIdDivsd);
    case Remainder:
    case MultiplyHigh: return wide_arithmetic();
    case And: integer_binary(Inst::kIdAnd); return note_zero_flag();
    case Or: return integer_binary(Inst::kIdOr);
    case Xor: return integer_binary(Inst::kIdXor);
    case ShiftLeft: return shift(Inst::kIdShl, Inst::kIdShlx);
    case ShiftRight: return shift(Inst::kIdSar, Inst::kIdSarx);
    case ShiftRightUnsigned: return shift(Inst::kIdShr, Inst::kIdShrx);
    case RotateLeft: return shift(Inst::kIdRol, Inst::kIdNone);
    case Negate:
      if (!is_integer) return change_sign(Inst::kIdBtc);
      move_input(0, step_->output);
      return void(neg(out()));
    case Absolute: return change_sign(Inst::kIdBtr);
    case Extreme: return extreme();
    case SquareRoot: move_input(0, step_->output); return void(sqrtsd(floating_out(), floating_out()));
    case Round: {
      constexpr i64 kNoInexactException = 8;
      move_input(0, step_->output);
      return void(roundsd(floating_out(), floating_out(), node_->immediate | kNoInexactException));
    }
    case MultiplyAdd:
      move_input(2, kFloatingScratch);
      emit(is_double ? Inst::kIdVfmadd231sd : Inst::kIdVfmadd231ss, xmm15, floating_in(0), floating_in(1));
      return void(movaps(floating_out(), xmm15));
    case LeadingZeros: return void(lzcnt(sized(step_->output, node_->input(0)->kind), in(0)));
    case TrailingZeros: return void(tzcnt(sized(step_->output, node_->input(0)->kind), in(0)));
    case BitCount: return void(popcnt(sized(step_->output, node_->input(0)->kind), in(0)));
    case ReverseBytes: move_input(0, step_->output); return void(bswap(out()));
    case Convert: return convert();
    case Reinterpret: {
      asmjit::InstId instruction = size_of(node_->kind) == 8 ? Inst::kIdMovq : Inst::kIdMovd;
      return void(is_integer ? emit(instruction, out(), floating_in(0)) : emit(instruction, floating_out(), in(0)));
    }
    case Compare:
      if (is_floating(node_->input(0)->kind)) {
        return compare_floating(out().r64(), floating_in(0), floating_in(1), node_->input(0)->kind,
                                static_cast<int>(node_->immediate));
      }
      cmp(in(0), in(1));
      setg(r10b);
      setl(r11b);
      sub(r10b, r11b);
      return void(movsx(out(), r10b));
    case Select: return select();
    default: UNREACHABLE();
  }
}

void Emitter::integer_binary(asmjit::InstId instruction) {
  Gp result = out();
  asmjit::Operand right = operand(1);
  if (instruction == Inst::kIdImul && right.isImm()) return void(imul(result, in(0), right.as<asmjit::Imm>()));
  if (result == in(0)) return void(emit(instruction, result, right));
  if (instruction == Inst::kIdAdd && !right.isMem()) {
    return void(lea(result, right.isImm() ? ptr(in(0).r64(), static_cast<i32>(node_->input(1)->immediate))
                                          : ptr(in(0).r64(), in(1).r64())));
  }
  if (result != right) {
    mov(result, in(0));
    return void(emit(instruction, result, right));
  }
  if (!node_->has(kCommutes)) neg(result);
  emit(node_->has(kCommutes) ? instruction : asmjit::InstId{Inst::kIdAdd}, result, in(0));
}

// The operands keep their order, which decides whose NaN the result is.
void Emitter::floating_binary(asmjit::InstId single, asmjit::InstId twice) {
  asmjit::Operand right = operand(1);
  if (floating_out() == right && floating_out() != floating_in(0)) {
    movaps(xmm15, floating_out());
    right = xmm15;
  }
  move_input(0, step_->output);
  emit(node_->kind == Type::Double ? twice : single, floating_out(), right);
}

void Emitter::shift(asmjit::InstId instruction, asmjit::InstId by_any_register) {
  if (operand(1).isImm()) {
    move_input(0, step_->output);
    emit(instruction, out(), asmjit::Imm(node_->input(1)->immediate & (8 * size_of(node_->kind) - 1)));
  } else if (by_any_register != Inst::kIdNone && facts_.cpu().bit_manipulation) {
    emit(by_any_register, out(), in(0), sized(in(1).id(), node_->kind));
  } else {
    move_input(0, kScratch);
    mov(r11, rcx);
    move_input(1, kRcx);
    emit(instruction, sized(kScratch, node_->kind), cl);
    mov(rcx, r11);
    mov(out(), sized(kScratch, node_->kind));
  }
}

/// For the instructions that need rax and rdx, whose values wait in scratch registers meanwhile.
void Emitter::wide_arithmetic() {
  move_input(1, kScratch2);
  if (step_->output != kRax) mov(r10, rax);
  if (step_->output != kRdx) movq(xmm15, rdx);
  move_input(0, kRax);
  if (node_->is(Opcode::MultiplyHigh)) {
    emit(node_->has(kUnsigned) ? Inst::kIdMul : Inst::kIdImul, rdx, rax, r11);
  } else if (node_->has(kUnsigned)) {
    xor_(edx, edx);
    div(sized(kScratch2, node_->kind));
  } else {
    divide(r11, node_->kind == Type::Long);
  }
  move(node_, in_register(node_->is(Opcode::Divide) ? kRax : kRdx), in_register(step_->output));
  if (step_->output != kRax) mov(rax, r10);
  if (step_->output != kRdx) movq(rdx, xmm15);
}

void Emitter::change_sign(asmjit::InstId instruction) {
  movq(r10, floating_in(0));
  emit(instruction, r10, asmjit::Imm(8 * size_of(node_->kind) - 1));
  movq(floating_out(), r10);
}

/// The instructions are wrong for zeros and NaNs, which compare as equal.
void Emitter::extreme() {
  bool is_double = node_->kind == Type::Double, is_max = node_->immediate != 0;
  asmjit::InstId compare = is_double ? Inst::kIdUcomisd : Inst::kIdUcomiss;
  Xmm a = floating_in(0), b = floating_in(1);
  Label ordinary = newLabel(), unordered = newLabel(), done = newLabel();
  movaps(xmm15, a);
  emit(compare, a, b);
  short_().jne(ordinary);
  short_().jp(unordered);
  is_max ? andps(xmm15, b) : orps(xmm15, b);
  short_().jmp(done);
  bind(unordered);
  emit(compare, a, a);
  short_().jp(done);
  bind(ordinary);
  emit(is_double ? (is_max ? Inst::kIdMaxsd : Inst::kIdMinsd) : (is_max ? Inst::kIdMaxss : Inst::kIdMinss), xmm15, b);
  bind(done);
  movaps(floating_out(), xmm15);
}

void Emitter::convert() {
  Type from = node_->input(0)->kind;
  Type to = node_->type;
  if (is_floating(from) && is_floating(to)) {
    move_input(0, step_->output);
    emit(to == Type::Double ? Inst::kIdCvtss2sd : Inst::kIdCvtsd2ss, floating_out(), floating_out());
  } else if (is_floating(from)) {
    truncate(out().r64(), floating_in(0), from, to);
  } else if (is_floating(to)) {
    xorps(floating_out(), floating_out());  // the conversion would otherwise wait for the register's old value
    emit(to == Type::Double ? Inst::kIdCvtsi2sd : Inst::kIdCvtsi2ss, floating_out(), in(0));
  } else if (to == Type::Long) {
    movsxd(out(), in(0));
  } else {
    if (from == Type::Long || out() != in(0)) mov(out(), in(0).r32());
    narrow(out().r64(), to);
  }
}

void Emitter::select() {
  CondCode condition = compare_inputs();
  if (operand(2).isImm()) {
    set(condition, out().r8());
    movzx(out(), out().r8());
  } else if (out() == in(2)) {
    cmov(negateCond(condition), out(), in(3));
  } else {
    move_input(3, step_->output);
    cmov(condition, out(), in(2));
  }
}

}  // namespace carafe::compiler
