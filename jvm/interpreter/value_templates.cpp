// Constants, locals, the operand stack, and arithmetic.
#include <bit>

#include "interpreter/generator.h"
#include "runtime/slow_paths.h"

namespace carafe::interpreter {

using namespace asmjit::x86;

namespace {

int slots_in(const char* kinds) {
  int slots = 0;
  for (; *kinds != 0; kinds++) slots += slots_of(type_of(*kinds));
  return slots;
}

Gp at_width(const Gp& value, Type type) { return slots_of(type) == 2 ? Gp(value.r64()) : Gp(value.r32()); }

}  // namespace

void Generator::constant() {
  if (op_ == Op::bipush) {
    movsx(eax, byte_ptr(kInstruction, 1));
  } else if (op_ == Op::sipush) {
    load_u16(rax);
    narrow(rax, Type::Short);
  } else if (op_ >= Op::dconst_0) {
    mov(rax, std::bit_cast<u64>(static_cast<double>(distance_from(Op::dconst_0, op_))));
  } else if (op_ >= Op::fconst_0) {
    mov(eax, std::bit_cast<u32>(static_cast<float>(distance_from(Op::fconst_0, op_))));
  } else {
    mov(eax, op_ == Op::aconst_null ? 0 : distance_from(op_ >= Op::lconst_0 ? Op::lconst_0 : Op::iconst_0, op_));
  }
  push_value(rax, slots_in(info_of(op_).pushes));
  next();
}

void Generator::load_constant() {
  load_loadable();
  if (op_ == Op::ldc2_w) {
    mov(rax, FIELD(rax, ResolvedConstant, bits));
    push_value(rax, 2);
    return next();
  }
  Label is_class = newLabel(), from_root = newLabel(), done = newLabel();
  cmp(FIELD(rax, ResolvedConstant, marker), ResolvedConstant::kMarker);
  jne(is_class);
  cmp(FIELD(rax, ResolvedConstant, type), static_cast<int>(Type::Reference));
  mov(rax, FIELD(rax, ResolvedConstant, bits));
  jne(done);
  bind(from_root);
  mov(rax, ptr(rax));
  bind(done);
  push(rax);
  next();
  bind(is_class);
  mov(eax, FIELD(rax, Class, mirror_root));
  jmp(from_root);
}

void Generator::local_access(Op op, bool is_wide) {
  const OpInfo& info = info_of(op);
  const u8 code[4] = {static_cast<u8>(op)};
  Mem local = qword_ptr(rbp, local_offset(Instruction(code, 0).local()));
  if (info.length > 1) {
    if (is_wide) {
      load_u16(rcx, 2);
    } else {
      movzx(ecx, byte_ptr(kInstruction, 1));
    }
    neg(rcx);
    local.setIndex(rcx, 3);
  }
  int slots = slots_in(info.pops) + slots_in(info.pushes);
  if (slots == 2) local.addOffset(-8);

  if (op == Op::ret) {
    load_method(rax);
    mov(rcx, local);
    movzx(ecx, cx);
    mov(kInstruction, FIELD(rax, Method, bytecode));
    add(kInstruction, rcx);
    return next(0);
  }
  if (op == Op::iinc) {
    if (is_wide) {
      load_u16(rax, 4);
      narrow(rax, Type::Short);
    } else {
      movsx(eax, byte_ptr(kInstruction, 2));
    }
    // The whole slot, since that is how it is read next.
    add(local, rax);
  } else if ((info.flags & kReadsLocal) != 0) {
    mov(rax, local);
    push_value(rax, slots);
  } else {
    pop_value(rax, slots);
    mov(local, rax);
  }
  next(is_wide ? 2 * info.length : info.length);
}

void Generator::shuffle() {
  // The table's own rule, applied to registers that stand for the top four slots.
  const std::vector<Register> before = {kRax, kRcx, kRdx, kRsi};
  std::vector<Register> after = before;
  after.resize(2 * before.size());
  after.resize(shuffle_slots(info_of(op_), after.data() + before.size()) - after.data());
  size_t untouched = std::mismatch(before.begin(), before.end(), after.begin(), after.end()).first - before.begin();
  size_t popped = before.size() - untouched;
  size_t read = popped;
  for (size_t i = untouched; i < after.size(); i++) {
    read = std::max<size_t>(read, before.end() - std::find(before.begin(), before.end(), after[i]));
  }
  for (size_t i = 0; i < read && after.size() > untouched; i++)
    mov(gp(before[before.size() - 1 - i]), slot(static_cast<int>(i)));
  if (popped != 0) add(rsp, 8 * popped);
  for (size_t i = untouched; i < after.size(); i++) push(gp(after[i]));
  next();
}

void Generator::integer_arithmetic() {
  const OpInfo& info = info_of(op_);
  Type type = type_of(info.pushes[0]);
  Gp left = at_width(rax, type), right = at_width(rcx, type);
  if (info.pops[1] != 0) pop_value(rcx, slots_of(type_of(info.pops[1])));
  mov(rax, slot(0));
  // Each long operation follows its int one.
  switch (static_cast<Op>(static_cast<int>(op_) - (type == Type::Long ? 1 : 0))) {
    case Op::iadd: add(left, right); break;
    case Op::isub: sub(left, right); break;
    case Op::imul: imul(left, right); break;
    case Op::ineg: neg(left); break;
    case Op::ishl: shl(left, cl); break;
    case Op::ishr: sar(left, cl); break;
    case Op::iushr: shr(left, cl); break;
    case Op::iand: and_(left, right); break;
    case Op::ior: or_(left, right); break;
    case Op::ixor: xor_(left, right); break;
    default:
      test(right, right);
      jz(division_by_zero_);
      divide(rcx, type == Type::Long);
      if (op_ >= Op::irem) mov(rax, rdx);
  }
  mov(slot(0), rax);
  next();
}

void Generator::floating_arithmetic() {
  Type type = type_of(info_of(op_).pushes[0]);
  bool is_double = type == Type::Double;
  auto op = static_cast<Op>(static_cast<int>(op_) - (is_double ? 1 : 0));
  if (op == Op::fneg) {
    btc(slot(0), 8 * size_of(type) - 1);
    return next();
  }
  movq(xmm1, slot(0));
  add(rsp, 8 * slots_of(type));
  movq(xmm0, slot(0));
  switch (op) {
    case Op::fadd: emit(is_double ? Inst::kIdAddsd : Inst::kIdAddss, xmm0, xmm1); break;
    case Op::fsub: emit(is_double ? Inst::kIdSubsd : Inst::kIdSubss, xmm0, xmm1); break;
    case Op::fmul: emit(is_double ? Inst::kIdMulsd : Inst::kIdMulss, xmm0, xmm1); break;
    case Op::fdiv: emit(is_double ? Inst::kIdDivsd : Inst::kIdDivss, xmm0, xmm1); break;
    default:
      mov(kKept, rsp);
      and_(rsp, -16);
      sub(rsp, native_convention().shadow_bytes);
      call_address(is_double ? reinterpret_cast<void*>(slow_path::double_remainder)
                             : reinterpret_cast<void*>(slow_path::float_remainder));
      mov(rsp, kKept);
  }
  movq(slot(0), xmm0);
  next();
}

void Generator::convert() {
  Type from = type_of(info_of(op_).pops[0]), to = type_of(info_of(op_).pushes[0]);
  pop_value(rax, slots_of(from));
  if (is_floating(from)) movq(xmm0, rax);
  if (is_floating(from) && is_floating(to)) {
    emit(to == Type::Double ? Inst::kIdCvtss2sd : Inst::kIdCvtsd2ss, xmm0, xmm0);
  } else if (is_floating(to)) {
    xorps(xmm0, xmm0);
    emit(to == Type::Double ? Inst::kIdCvtsi2sd : Inst::kIdCvtsi2ss, xmm0, at_width(rax, from));
  } else if (is_floating(from)) {
    truncate(rax, xmm0, from, to);
  } else if (op_ == Op::i2l) {
    movsxd(rax, eax);
  } else if (op_ != Op::l2i) {
    narrow(rax, op_ == Op::i2b ? Type::Byte : op_ == Op::i2c ? Type::Char : Type::Short);
  }
  if (is_floating(to)) movq(rax, xmm0);
  push_value(rax, slots_of(to));
  next();
}

void Generator::compare() {
  Type type = type_of(info_of(op_).pops[0]);
  pop_value(rcx, slots_of(type));
  pop_value(rdx, slots_of(type));
  if (type == Type::Long) {
    cmp(rdx, rcx);
    setg(al);
    setl(cl);
    sub(al, cl);
    narrow(rax, Type::Byte);
  } else {
    movq(xmm0, rdx);
    movq(xmm1, rcx);
    compare_floating(rax, xmm0, xmm1, type, op_ == Op::fcmpl || op_ == Op::dcmpl ? -1 : 1);
  }
  push(rax);
  next();
}

}  // namespace carafe::interpreter
