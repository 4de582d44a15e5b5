// Vector loops, in AVX2 or AVX-512. r10 counts the rounds, and every xmm register is free.
#include "compiler/backend/x86_64/emitter.h"
#include "compiler/vector_loop.h"

namespace carafe::compiler {

using namespace asmjit::x86;

namespace {

constexpr u32 kTemporary = 15;

Vec vector(u32 number, u32 bytes) {
  return bytes == 64 ? Vec(zmm(number)) : bytes == 32 ? Vec(ymm(number)) : Vec(xmm(number));
}

/// For a step whose inputs and result all have its type.
asmjit::InstId instruction_for(const VectorStep& step, u32 bytes) {
  using enum Inst::Id;
  auto by_type = [&](Inst::Id ints, Inst::Id longs, Inst::Id floats = kIdNone, Inst::Id doubles = kIdNone) {
    return step.type == Type::Long     ? longs
           : step.type == Type::Float  ? floats
           : step.type == Type::Double ? doubles
                                       : ints;
  };
  auto by_width = [&](Inst::Id of_bytes, Inst::Id of_shorts, Inst::Id wider) {
    return step.type == Type::Byte ? of_bytes : step.type == Type::Short ? of_shorts : wider;
  };
  switch (step.opcode) {
    case Opcode::Add: return by_width(kIdVpaddb, kIdVpaddw, by_type(kIdVpaddd, kIdVpaddq, kIdVaddps, kIdVaddpd));
    case Opcode::Subtract: return by_width(kIdVpsubb, kIdVpsubw, by_type(kIdVpsubd, kIdVpsubq, kIdVsubps, kIdVsubpd));
    case Opcode::Multiply: return by_type(kIdVpmulld, kIdVpmullq, kIdVmulps, kIdVmulpd);
    case Opcode::Divide: return by_type(kIdNone, kIdNone, kIdVdivps, kIdVdivpd);
    case Opcode::SquareRoot: return by_type(kIdNone, kIdNone, kIdVsqrtps, kIdVsqrtpd);
    case Opcode::MultiplyAdd: return by_type(kIdNone, kIdNone, kIdVfmadd231ps, kIdVfmadd231pd);
    case Opcode::And: return bytes == 64 ? kIdVpandd : kIdVpand;
    case Opcode::Or: return bytes == 64 ? kIdVpord : kIdVpor;
    case Opcode::Xor: return bytes == 64 ? kIdVpxord : kIdVpxor;
    case Opcode::ShiftLeft: return by_type(kIdVpslld, kIdVpsllq);
    case Opcode::ShiftRight: return by_type(kIdVpsrad, kIdVpsraq);
    case Opcode::ShiftRightUnsigned: return by_type(kIdVpsrld, kIdVpsrlq);
    case Opcode::RotateLeft: return by_type(kIdVprold, kIdVprolq);
    case Opcode::Select: return step.immediate == 1 ? by_type(kIdVpmaxsd, kIdVpmaxsq) : by_type(kIdVpminsd, kIdVpminsq);
    case Opcode::Parameter:
      return by_width(kIdVpbroadcastb, kIdVpbroadcastw, size_of(step.type) == 4 ? kIdVpbroadcastd : kIdVpbroadcastq);
    default: UNREACHABLE();
  }
}

asmjit::InstId conversion_for(const VectorStep& step) {
  using enum Inst::Id;
  bool to_double = step.type == Type::Double;
  switch (step.from) {
    case Type::Boolean: return kIdVpmovzxbd;
    case Type::Byte: return kIdVpmovsxbd;
    case Type::Char: return kIdVpmovzxwd;
    case Type::Short: return kIdVpmovsxwd;
    case Type::Int: return step.type == Type::Long ? kIdVpmovsxdq : to_double ? kIdVcvtdq2pd : kIdVcvtdq2ps;
    case Type::Long: return step.type == Type::Int ? kIdVpmovqd : to_double ? kIdVcvtqq2pd : kIdVcvtqq2ps;
    default: return to_double ? kIdVcvtps2pd : kIdVcvtpd2ps;
  }
}

}  // namespace

void Emitter::vector_step(const VectorStep& step, u32 lanes) {
  u32 bytes = lanes * size_of(step.type);
  Vec result = vector(step.out, bytes), a = vector(step.a, bytes), temporary = vector(kTemporary, bytes);
  auto elements = [&] { return ptr(in(step.immediate), r10, size_shift_of(step.from), 0, lanes * size_of(step.from)); };
  bool is_whole = size_of(step.from) == size_of(step.type);
  switch (step.opcode) {
    case Opcode::Parameter:
      move_input(step.immediate, kScratch2);
      vmovq(xmm15, r11);
      emit(instruction_for(step, bytes), result, xmm15);
      break;
    case Opcode::Phi:
      mov(r11, 0x0706'0504'0302'0100);
      vmovq(xmm15, r11);
      mov(r11, 0x0F0E'0D0C'0B0A'0908);
      vpinsrq(xmm15, xmm15, r11, 1);
      vpmovzxbd(temporary, xmm15);
      vpaddd(result, a, temporary);
      break;
    case Opcode::Load:
      emit(is_whole ? asmjit::InstId{Inst::kIdVmovups} : conversion_for(step), result, elements());
      break;
    case Opcode::Store:
      emit(is_whole ? Inst::kIdVmovups : size_of(step.from) == 1 ? Inst::kIdVpmovdb : Inst::kIdVpmovdw, elements(), a);
      break;
    case Opcode::Convert: emit(conversion_for(step), result, vector(step.a, lanes * size_of(step.from))); break;
    case Opcode::Reinterpret: vmovaps(result, a); break;
    case Opcode::SquareRoot: emit(instruction_for(step, bytes), result, a); break;
    case Opcode::MultiplyAdd:
      vmovaps(temporary, vector(step.c, bytes));
      emit(instruction_for(step, bytes), temporary, a, vector(step.b, bytes));
      vmovaps(result, temporary);
      break;
    case Opcode::ShiftLeft:
    case Opcode::ShiftRight:
    case Opcode::ShiftRightUnsigned:
    case Opcode::RotateLeft: emit(instruction_for(step, bytes), result, a, asmjit::Imm(step.immediate)); break;
    default: emit(instruction_for(step, bytes), result, a, vector(step.b, bytes));
  }
}

void Emitter::vector_loop() {
  const VectorLoop& loop = *graph_.vector_loops[node_->immediate];
  Label next = newLabel(), done = newLabel();
  for (const VectorStep& step : loop.before) vector_step(step, loop.lanes);
  xor_(r10d, r10d);
  test(in(0), in(0));
  jz(done);
  bind(next);
  for (const VectorStep& step : loop.body) vector_step(step, loop.lanes);
  add(r10, loop.lanes);
  cmp(r10, in(0));
  jb(next);
  bind(done);
  if (const std::optional<VectorStep>& step = loop.reduction) {
    for (u32 half = loop.lanes * size_of(step->type) / 2; half >= static_cast<u32>(size_of(step->type)); half /= 2) {
      Vec sum = vector(step->out, half), upper = vector(kTemporary, half);
      asmjit::InstId extract = half == 32   ? Inst::kIdVextracti64x4
                               : half == 16 ? Inst::kIdVextracti128
                                            : Inst::kIdVpsrldq;
      emit(extract, upper, vector(step->out, 2 * half), asmjit::Imm(half >= 16 ? 1 : half));
      emit(instruction_for(*step, half), sum, sum, upper);
    }
    emit(step->type == Type::Long ? Inst::kIdVmovq : Inst::kIdVmovd, out(), xmm(step->out));
  }
  vzeroupper();
}

}  // namespace carafe::compiler
