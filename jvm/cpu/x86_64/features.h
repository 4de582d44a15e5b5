// What the processor can do, less what the flags have turned off.
#pragma once

#include "base/types.h"

namespace carafe {

struct CpuFeatures {
  /// 16 is SSE2. 32 is AVX2, with BMI2 and FMA. 64 is AVX-512 with its BW, DQ, VL, VBMI and VBMI2 parts: processors
  /// without the last two lower their clock for such vectors.
  u8 vector_bytes;
  bool bit_manipulation, population_count, sse4_1, fused_multiply_add, two_carry_chains;
  /// Each of these implies SSE4.1.
  bool sha, aes, carryless_multiply;
  /// AES and carry-less multiplication on vectors of 64 bytes.
  bool wide_aes, wide_carryless_multiply;
};

/// Call only after the options have been read.
const CpuFeatures& cpu_features();

}  // namespace carafe
