#include "cpu/x86_64/features.h"

#include <asmjit/core.h>

#include "base/flags.h"

namespace carafe {
namespace {

CpuFeatures detect() {
  const auto& cpu = asmjit::CpuInfo::host().features().x86();
  CpuFeatures has{};
  has.population_count = cpu.hasPOPCNT();
  has.sse4_1 = cpu.hasSSE4_1();
  has.bit_manipulation = flags.use_avx >= 1 && cpu.hasBMI() && cpu.hasBMI2() && cpu.hasLZCNT();
  has.fused_multiply_add = flags.use_avx >= 1 && cpu.hasFMA();
  has.two_carry_chains = has.bit_manipulation && cpu.hasADX();
  bool avx2 = flags.use_avx >= 2 && cpu.hasAVX2() && has.bit_manipulation && has.fused_multiply_add;
  bool avx512 = flags.use_avx >= 3 && avx2 && cpu.hasAVX512_F() && cpu.hasAVX512_BW() && cpu.hasAVX512_DQ() &&
                cpu.hasAVX512_VL() && cpu.hasAVX512_VBMI() && cpu.hasAVX512_VBMI2();
  has.vector_bytes = avx512 ? 64 : avx2 ? 32 : 16;
  has.sha = flags.use_sha && has.sse4_1 && cpu.hasSHA();
  has.aes = flags.use_aes && has.sse4_1 && cpu.hasAESNI();
  has.carryless_multiply = flags.use_carryless_multiply && has.sse4_1 && cpu.hasPCLMULQDQ();
  has.wide_aes = has.aes && avx512 && cpu.hasVAES();
  has.wide_carryless_multiply = has.carryless_multiply && avx512 && cpu.hasVPCLMULQDQ();
  return has;
}

}  // namespace

const CpuFeatures& cpu_features() {
  static const CpuFeatures features = detect();
  return features;
}

}  // namespace carafe
