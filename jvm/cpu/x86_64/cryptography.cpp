#include "cpu/x86_64/cryptography.h"

#include <immintrin.h>

#include <array>

#include "cpu/x86_64/features.h"

#define USING(extension) [[gnu::target("sse4.1," extension)]]

namespace carafe::cryptography {
namespace {

using u128 = unsigned __int128;

__m128i load(const void* at) { return _mm_loadu_si128(static_cast<const __m128i*>(at)); }
void store(void* at, __m128i value) { _mm_storeu_si128(static_cast<__m128i*>(at), value); }

USING("ssse3") __m128i swap_in_words(__m128i value) {
  return _mm_shuffle_epi8(value, _mm_set_epi64x(0x0C0D0E0F'08090A0B, 0x04050607'00010203));
}

/// The first 32 bits of the fractions of the cube roots of the first 64 primes.
constexpr auto kSha256Constants = [] {
  std::array<u32, 64> constants = {};
  for (u64 candidate = 2, found = 0; found < constants.size(); candidate++) {
    bool is_prime = true;
    for (u64 divisor = 2; divisor < candidate; divisor++) is_prime &= candidate % divisor != 0;
    if (!is_prime) continue;
    u128 root = 0;
    for (u128 bit = u128{1} << 36; bit != 0; bit >>= 1) {
      if ((root + bit) * (root + bit) * (root + bit) <= u128{candidate} << 96) root += bit;
    }
    constants[found++] = static_cast<u32>(root);
  }
  return constants;
}();

/// Twenty rounds of SHA-1. `words` holds the schedule's last sixteen, and `earlier` the state four rounds back.
template <int kStage>
USING("sha")
void sha1_stage(__m128i& state, __m128i& earlier, __m128i (&words)[4]) {
#pragma GCC unroll 5
  for (int group = 5 * kStage; group < 5 * kStage + 5; group++) {
    __m128i& next = words[group % 4];
    if (group >= 4) {
      next = _mm_sha1msg2_epu32(_mm_sha1msg1_epu32(next, words[(group + 1) % 4]) ^ words[(group + 2) % 4],
                                words[(group + 3) % 4]);
    }
    __m128i input = group == 0 ? _mm_add_epi32(earlier, next) : _mm_sha1nexte_epu32(earlier, next);
    earlier = state;
    state = _mm_sha1rnds4_epu32(state, input, kStage);
  }
}

USING("pclmul") u128 multiply_without_carries(u64 a, u64 b) {
  return __builtin_bit_cast(
      u128, _mm_clmulepi64_si128(_mm_cvtsi64_si128(static_cast<i64>(a)), _mm_cvtsi64_si128(static_cast<i64>(b)), 0));
}

/// A CRC whose bits are reflected, as zip's and iSCSI's are.
template <u32 kPolynomial>
class Crc {
 public:
  USING("pclmul") static u32 update(u32 crc, std::span<const u8> bytes) {
    constexpr size_t kLanes = 4, kLane = 16;
    if (bytes.size() < kLanes * kLane) return by_bytes(crc, bytes);
    // A lane times the right power of x has the same remainder further on, so it is folded into the bytes there.
    __m128i lanes[kLanes];
    if (bytes.size() >= kLanes * sizeof lanes && has(Extension::WideCarrylessMultiply)) {
      bytes = bytes.subspan(fold_widely(crc, bytes, lanes));
    } else {
      for (size_t i = 0; i < kLanes; i++) lanes[i] = load(&bytes[i * kLane]);
      lanes[0] ^= _mm_cvtsi32_si128(static_cast<int>(crc));
      bytes = bytes.subspan(sizeof lanes);
    }
    for (; bytes.size() >= sizeof lanes; bytes = bytes.subspan(sizeof lanes)) {
#pragma GCC unroll 4
      for (size_t i = 0; i < kLanes; i++) lanes[i] = fold<8 * sizeof lanes>(lanes[i]) ^ load(&bytes[i * kLane]);
    }
    __m128i last = lanes[0];
    for (size_t i = 1; i < kLanes; i++) last = fold<8 * kLane>(last) ^ lanes[i];
    for (; bytes.size() >= kLane; bytes = bytes.subspan(kLane)) last = fold<8 * kLane>(last) ^ load(bytes.data());
    return by_bytes(by_bytes(0, __builtin_bit_cast(std::array<u8, kLane>, last)), bytes);
  }

 private:
  static constexpr u32 times_x(u32 value, int power) {
    for (; power > 0; power--) value = value >> 1 ^ ((value & 1) != 0 ? kPolynomial : 0);
    return value;
  }

  static u32 by_bytes(u32 crc, std::span<const u8> bytes) {
    static constexpr auto kTable = [] {
      std::array<u32, 256> table = {};
      for (u32 i = 0; i < table.size(); i++) table[i] = times_x(i, 8);
      return table;
    }();
    for (u8 byte : bytes) crc = crc >> 8 ^ kTable[(crc ^ byte) & 0xFF];
    return crc;
  }

  /// What moves a lane's low and high half this many bits on.
  template <int kBits>
  static __m128i powers() {
    constexpr u32 kOne = 0x8000'0000;
    constexpr i64 kForLow = i64{times_x(kOne, kBits + 32)} << 1, kForHigh = i64{times_x(kOne, kBits - 32)} << 1;
    return _mm_set_epi64x(kForHigh, kForLow);
  }

  template <int kBits>
  USING("pclmul")
  static __m128i fold(__m128i lane) {
    return _mm_clmulepi64_si128(lane, powers<kBits>(), 0x00) ^ _mm_clmulepi64_si128(lane, powers<kBits>(), 0x11);
  }

  template <int kBits>
  USING("avx512f,vpclmulqdq")
  static __m512i fold(__m512i lanes) {
    __m512i each = _mm512_maskz_broadcast_i32x4(0xFFFF, powers<kBits>());
    return _mm512_clmulepi64_epi128(lanes, each, 0x00) ^ _mm512_clmulepi64_epi128(lanes, each, 0x11);
  }

  /// Sixteen lanes at a time, down to four. Returns how many bytes it took.
  USING("avx512f,vpclmulqdq") static size_t fold_widely(u32 crc, std::span<const u8> bytes, __m128i* four_lanes) {
    __m512i groups[4];
    std::memcpy(groups, bytes.data(), sizeof groups);
    groups[0] ^= _mm512_maskz_set1_epi32(1, static_cast<int>(crc));
    size_t taken = sizeof groups;
    for (; taken + sizeof groups <= bytes.size(); taken += sizeof groups) {
#pragma GCC unroll 4
      for (size_t i = 0; i < 4; i++)
        groups[i] = fold<8 * sizeof groups>(groups[i]) ^ _mm512_loadu_si512(&bytes[taken + 64 * i]);
    }
    _mm512_storeu_si512(four_lanes, fold<512>(fold<512>(fold<512>(groups[0]) ^ groups[1]) ^ groups[2]) ^ groups[3]);
    return taken;
  }
};

}  // namespace

bool has(Extension extension) {
  const CpuFeatures& cpu = cpu_features();
  return std::array{cpu.sha, cpu.aes, cpu.carryless_multiply,
                    cpu.wide_carryless_multiply}[static_cast<size_t>(extension)];
}

USING("sha") void compress_sha1(u32 state[5], const u8* block) {
  constexpr int kReverse = 0x1B;
  __m128i first = _mm_shuffle_epi32(load(state), kReverse),
          first_e = _mm_set_epi32(static_cast<int>(state[4]), 0, 0, 0);
  __m128i abcd = first, earlier = first_e, words[4];
  for (size_t i = 0; i < 4; i++) words[i] = _mm_shuffle_epi32(swap_in_words(load(block + 16 * i)), kReverse);
  sha1_stage<0>(abcd, earlier, words);
  sha1_stage<1>(abcd, earlier, words);
  sha1_stage<2>(abcd, earlier, words);
  sha1_stage<3>(abcd, earlier, words);
  store(state, _mm_shuffle_epi32(_mm_add_epi32(abcd, first), kReverse));
  state[4] = _mm_extract_epi32(_mm_sha1nexte_epu32(earlier, first_e), 3);
}

USING("sha") void compress_sha256(u32 state[8], const u8* block) {
  // The instructions keep the state as (a, b, e, f) and (c, d, g, h), the first of each highest.
  __m128i badc = _mm_shuffle_epi32(load(state), 0xB1), fehg = _mm_shuffle_epi32(load(state + 4), 0xB1);
  __m128i first_abef = _mm_unpacklo_epi64(fehg, badc), first_cdgh = _mm_unpackhi_epi64(fehg, badc);
  __m128i abef = first_abef, cdgh = first_cdgh, words[4];
#pragma GCC unroll 16
  for (size_t group = 0; group < 16; group++) {
    __m128i& next = words[group % 4];
    if (group < 4) {
      next = swap_in_words(load(block + 16 * group));
    } else {
      __m128i seven_back = _mm_alignr_epi8(words[(group + 3) % 4], words[(group + 2) % 4], 4);
      next = _mm_sha256msg2_epu32(_mm_add_epi32(_mm_sha256msg1_epu32(next, words[(group + 1) % 4]), seven_back),
                                  words[(group + 3) % 4]);
    }
    __m128i input = _mm_add_epi32(next, load(&kSha256Constants[4 * group]));
    cdgh = _mm_sha256rnds2_epu32(cdgh, abef, input);
    abef = _mm_sha256rnds2_epu32(abef, cdgh, _mm_unpackhi_epi64(input, input));
  }
  abef = _mm_add_epi32(abef, first_abef);
  cdgh = _mm_add_epi32(cdgh, first_cdgh);
  store(state, _mm_shuffle_epi32(_mm_unpackhi_epi64(abef, cdgh), 0xB1));
  store(state + 4, _mm_shuffle_epi32(_mm_unpacklo_epi64(abef, cdgh), 0xB1));
}

USING("aes") void encrypt_aes(std::span<const u32> round_keys, const u8* in, u8* out) {
  size_t last = round_keys.size() - 4;
  __m128i block = load(in) ^ swap_in_words(load(round_keys.data()));
  for (size_t at = 4; at < last; at += 4) block = _mm_aesenc_si128(block, swap_in_words(load(&round_keys[at])));
  store(out, _mm_aesenclast_si128(block, swap_in_words(load(&round_keys[last]))));
}

USING("aes") void decrypt_aes(std::span<const u32> round_keys, const u8* in, u8* out) {
  __m128i block = load(in) ^ swap_in_words(load(&round_keys[4]));
  for (size_t at = 8; at < round_keys.size(); at += 4)
    block = _mm_aesdec_si128(block, swap_in_words(load(&round_keys[at])));
  store(out, _mm_aesdeclast_si128(block, swap_in_words(load(round_keys.data()))));
}

USING("pclmul") void update_ghash(u64 state[2], const u64 key[2], std::span<const u8> blocks) {
  u64 high = state[0], low = state[1];
  for (; !blocks.empty(); blocks = blocks.subspan(16)) {
    high ^= read_u64(blocks.data());
    low ^= read_u64(blocks.data() + 8);
    u128 middle = multiply_without_carries(high, key[1]) ^ multiply_without_carries(low, key[0]);
    u128 upper = multiply_without_carries(high, key[0]) ^ middle >> 64;
    u128 lower = multiply_without_carries(low, key[1]) ^ middle << 64;
    // The bits are reflected, so the product is one place short, and it is the lower half that is reduced by
    // x^128 = x^7 + x^2 + x + 1.
    upper = upper << 1 | lower >> 127;
    lower <<= 1;
    lower ^= lower << 127 ^ lower << 126 ^ lower << 121;
    upper ^= lower ^ lower >> 1 ^ lower >> 2 ^ lower >> 7;
    high = static_cast<u64>(upper >> 64);
    low = static_cast<u64>(upper);
  }
  state[0] = high;
  state[1] = low;
}

u32 update_crc32(u32 crc, std::span<const u8> bytes) { return Crc<0xEDB8'8320>::update(crc, bytes); }
u32 update_crc32c(u32 crc, std::span<const u8> bytes) { return Crc<0x82F6'3B78>::update(crc, bytes); }

}  // namespace carafe::cryptography
