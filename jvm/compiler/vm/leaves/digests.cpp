// Message digests and CRCs.
#include <array>
#include <bit>
#include <cmath>

#include "compiler/vm/leaves/leaves.h"
#include "cpu/x86_64/vectors.h"

#define USING(extension) [[gnu::target("sse4.1," extension)]]

namespace carafe::compiler {
namespace {

USING("ssse3") __m128i swap_in_words(__m128i value) {
  return _mm_shuffle_epi8(value, _mm_set_epi64x(0x0C0D0E0F'08090A0B, 0x04050607'00010203));
}

/// The first 64 bits of the fractions of the cube roots of the first 80 primes (FIPS 180-4, section 4.2).
constexpr auto kSha512Constants = [] {
  std::array<u64, 80> constants = {};
  for (u64 candidate = 2, found = 0; found < constants.size(); candidate++) {
    bool is_prime = true;
    for (u64 divisor = 2; divisor * divisor <= candidate; divisor++) is_prime &= candidate % divisor != 0;
    if (!is_prime) continue;
    // A root has 39 bits of fraction at first. Two terms of a series give 39 more.
    u128 root = 0, cube = u128{candidate} << 117;
    for (u128 bit = u128{1} << 41; bit != 0; bit >>= 1) {
      if ((root + bit) * (root + bit) * (root + bit) <= cube) root += bit;
    }
    u128 step = ((cube - root * root * root) << 39) / (3 * root * root);
    step -= step * step / root >> 39;
    constants[found++] = static_cast<u64>(((root << 39) + step) >> 14);
  }
  return constants;
}();

constexpr auto kSha256Constants = [] {
  std::array<u32, 64> constants = {};
  for (size_t i = 0; i < constants.size(); i++) constants[i] = static_cast<u32>(kSha512Constants[i] >> 32);
  return constants;
}();

/// RFC 1321.
struct Md5 {
  using Word = u32;
  static constexpr size_t kWords = 4, kBlockSize = 64;
  static bool is_usable() { return true; }

  static void compress(u32* state, const u8* block, const u8* end) {
    static const auto sines = [] {
      std::array<u32, 64> values = {};
      for (size_t i = 0; i < values.size(); i++)
        values[i] = static_cast<u32>(std::ldexp(std::abs(std::sin(i + 1.0)), 32));
      return values;
    }();
    constexpr int kDistances[4][4] = {{7, 12, 17, 22}, {5, 9, 14, 20}, {4, 11, 16, 23}, {6, 10, 15, 21}};
    u32 sum[] = {state[0], state[1], state[2], state[3]};
    for (; block != end; block += kBlockSize) {
      auto [a, b, c, d] = sum;
#pragma GCC unroll 64
      for (size_t i = 0; i < 64; i++) {
        size_t round = i / 16, position = std::array{i, 5 * i + 1, 3 * i + 5, 7 * i}[round] % 16;
        u32 word;
        std::memcpy(&word, block + 4 * position, sizeof word);
        // Only b has to be waited for, so the compiler is kept from mixing it into what is ready before.
        u32 early = a + word + sines[i] + (round == 1 ? c & ~d : 0), mixed = c ^ d;
        asm("" : "+r"(early), "+r"(mixed));
        u32 late = round == 0 ? d ^ (b & mixed) : round == 1 ? b & d : round == 2 ? b ^ mixed : c ^ (b | ~d);
        a = std::exchange(d, std::exchange(c, std::exchange(b, b + std::rotl(early + late, kDistances[round][i % 4]))));
      }
      sum[0] += a, sum[1] += b, sum[2] += c, sum[3] += d;
    }
    std::ranges::copy(sum, state);
  }
};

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

struct Sha1 {
  using Word = u32;
  static constexpr size_t kWords = 5, kBlockSize = 64;
  static bool is_usable() { return cpu_features().sha; }

  USING("sha") static void compress(u32* state, const u8* block, const u8* end) {
    constexpr int kReverse = 0x1B;
    __m128i sum = _mm_shuffle_epi32(load_block(state), kReverse),
            e = _mm_set_epi32(static_cast<int>(state[4]), 0, 0, 0);
    for (; block != end; block += kBlockSize) {
      __m128i abcd = sum, earlier = e, words[4];
#pragma GCC unroll 4
      for (size_t i = 0; i < 4; i++) words[i] = _mm_shuffle_epi32(swap_in_words(load_block(block + 16 * i)), kReverse);
      sha1_stage<0>(abcd, earlier, words);
      sha1_stage<1>(abcd, earlier, words);
      sha1_stage<2>(abcd, earlier, words);
      sha1_stage<3>(abcd, earlier, words);
      sum = _mm_add_epi32(abcd, sum);
      e = _mm_sha1nexte_epu32(earlier, e);
    }
    store_block(state, _mm_shuffle_epi32(sum, kReverse));
    state[4] = _mm_extract_epi32(e, 3);
  }
};

struct Sha256 {
  using Word = u32;
  static constexpr size_t kWords = 8, kBlockSize = 64;
  static bool is_usable() { return cpu_features().sha; }

  USING("sha") static void compress(u32* state, const u8* block, const u8* end) {
    // The instructions keep the state as (a, b, e, f) and (c, d, g, h), the first of each highest.
    __m128i badc = _mm_shuffle_epi32(load_block(state), 0xB1), fehg = _mm_shuffle_epi32(load_block(state + 4), 0xB1);
    __m128i abef = _mm_unpacklo_epi64(fehg, badc), cdgh = _mm_unpackhi_epi64(fehg, badc);
    for (; block != end; block += kBlockSize) {
      __m128i first_abef = abef, first_cdgh = cdgh, words[4];
#pragma GCC unroll 16
      for (size_t group = 0; group < 16; group++) {
        __m128i& next = words[group % 4];
        if (group < 4) {
          next = swap_in_words(load_block(block + 16 * group));
        } else {
          __m128i seven_back = _mm_alignr_epi8(words[(group + 3) % 4], words[(group + 2) % 4], 4);
          next = _mm_sha256msg2_epu32(_mm_add_epi32(_mm_sha256msg1_epu32(next, words[(group + 1) % 4]), seven_back),
                                      words[(group + 3) % 4]);
        }
        __m128i input = _mm_add_epi32(next, load_block(&kSha256Constants[4 * group]));
        cdgh = _mm_sha256rnds2_epu32(cdgh, abef, input);
        abef = _mm_sha256rnds2_epu32(abef, cdgh, _mm_unpackhi_epi64(input, input));
      }
      abef = _mm_add_epi32(abef, first_abef);
      cdgh = _mm_add_epi32(cdgh, first_cdgh);
    }
    store_block(state, _mm_shuffle_epi32(_mm_unpackhi_epi64(abef, cdgh), 0xB1));
    store_block(state + 4, _mm_shuffle_epi32(_mm_unpacklo_epi64(abef, cdgh), 0xB1));
  }
};

struct Sha512 {
  using Word = u64;
  static constexpr size_t kWords = 8, kBlockSize = 128;
  static bool is_usable() { return cpu_features().vector_bytes >= avx2::kWidth; }

  /// The schedule is worked out two words at a time, by units that the rounds leave idle.
  USING("avx2,bmi,bmi2") static void compress(u64* state, const u8* block, const u8* end) {
    using Pair = VectorOf<u64, 16>::Type;
    using std::rotr;
    for (; block != end; block += kBlockSize) {
      Pair words[8];
#pragma GCC unroll 8
      for (size_t i = 0; i < 8; i++)
        words[i] = reinterpret_cast<Pair>(_mm_shuffle_epi32(swap_in_words(load_block(block + 16 * i)), 0xB1));
      u64 a = state[0], b = state[1], c = state[2], d = state[3], e = state[4], f = state[5], g = state[6],
          h = state[7];
      for (size_t first = 0; first < 80; first += 16) {
#pragma GCC unroll 8
        for (size_t i = 0; i < 8; i++) {
          u64 inputs[2];
          store_block(inputs,
                      _mm_add_epi64(reinterpret_cast<__m128i>(words[i]), load_block(&kSha512Constants[first + 2 * i])));
          asm("" : "+m"(inputs));
          if (first < 64) {
            Pair x = __builtin_shufflevector(words[i], words[(i + 1) % 8], 1, 2), y = words[(i + 7) % 8];
            words[i] += (x >> 1 ^ x << 63 ^ x >> 8 ^ x << 56 ^ x >> 7) +
                        __builtin_shufflevector(words[(i + 4) % 8], words[(i + 5) % 8], 1, 2) +
                        (y >> 19 ^ y << 45 ^ y >> 61 ^ y << 3 ^ y >> 6);
          }
#pragma GCC unroll 2
          for (u64 input : inputs) {
            u64 sum = h + input + (g ^ (e & (f ^ g)));
            asm("" : "+r"(sum));
            sum += rotr(e, 14) ^ rotr(e, 18) ^ rotr(e, 41);
            u64 mixed = (rotr(a, 28) ^ rotr(a, 34) ^ rotr(a, 39)) + (b ^ ((a ^ b) & (b ^ c)));
            h = g, g = f, f = e, e = d + sum, d = c, c = b, b = a, a = sum + mixed;
          }
        }
      }
      for (size_t i = 0; u64 word : {a, b, c, d, e, f, g, h}) state[i++] += word;
    }
  }
};

/// Takes each block that starts at `last` or before it, and gives where the next would start.
template <class Digest>
i64 digest_range(Object* digest, Array* bytes, i32 start, i32 last) {
  static const KnownField<Array*> state_of{inherited_offset(digest, "state")};
  auto* state = range_of<typename Digest::Word>(state_of.get(digest), 0, Digest::kWords);
  i64 size = align_up(i64{last} - start + 1, Digest::kBlockSize);
  const u8* blocks = range_of<u8>(bytes, start, size);
  if (!Digest::is_usable() || state == nullptr || blocks == nullptr) return kDeclined;
  Digest::compress(state, blocks, blocks + size);
  return start + size;
}

template <class Digest>
i64 digest_block(Object* digest, Array* bytes, i32 start) {
  return digest_range<Digest>(digest, bytes, start, start);
}

i64 digest_blocks(Object* digest, Array* bytes, i32 start, i32 last) {
  constexpr Name kPackage = "sun/security/provider/";
  constexpr i32 kMostBetweenSafepoints = 16 * MB;
  Name name = digest->klass()->name;
  if (!name.starts_with(kPackage) || i64{last} - start > kMostBetweenSafepoints) return kDeclined;
  name.remove_prefix(kPackage.size());
  if (name.starts_with("SHA2$")) return digest_range<Sha256>(digest, bytes, start, last);
  if (name.starts_with("SHA5$")) return digest_range<Sha512>(digest, bytes, start, last);
  if (name == "SHA") return digest_range<Sha1>(digest, bytes, start, last);
  return name == "MD5" ? digest_range<Md5>(digest, bytes, start, last) : kDeclined;
}

/// A CRC whose bits are reflected, as zip's and iSCSI's are.
template <u32 kPolynomial>
class Crc {
 public:
  USING("pclmul") static u32 update(u32 crc, std::span<const u8> bytes) {
    if (bytes.size() < kLane) return by_bytes(crc, bytes);
    if (bytes.size() < kLanes * kLane)
      return finish(load_block(bytes.data()) ^ _mm_cvtsi32_si128(static_cast<int>(crc)), bytes.subspan(kLane));
    // A lane times the right power of x has the same remainder further on, so it is folded into the bytes there.
    __m128i lanes[kLanes];
    if (bytes.size() >= kLanes * sizeof lanes && cpu_features().wide_carryless_multiply) {
      bytes = bytes.subspan(fold_widely(crc, bytes, lanes));
    } else {
      for (size_t i = 0; i < kLanes; i++) lanes[i] = load_block(&bytes[i * kLane]);
      lanes[0] ^= _mm_cvtsi32_si128(static_cast<int>(crc));
      bytes = bytes.subspan(sizeof lanes);
    }
    for (; bytes.size() >= sizeof lanes; bytes = bytes.subspan(sizeof lanes)) {
#pragma GCC unroll 4
      for (size_t i = 0; i < kLanes; i++) lanes[i] = fold<8 * sizeof lanes>(lanes[i]) ^ load_block(&bytes[i * kLane]);
    }
    __m128i last = fold<3 * 128>(lanes[0]) ^ fold<2 * 128>(lanes[1]) ^ fold<128>(lanes[2]) ^ lanes[3];
    return finish(last, bytes);
  }

 private:
  static constexpr size_t kLanes = 4, kLane = 16;

  USING("pclmul") static u32 finish(__m128i lane, std::span<const u8> bytes) {
    for (; bytes.size() >= kLane; bytes = bytes.subspan(kLane)) lane = fold<8 * kLane>(lane) ^ load_block(bytes.data());
    return by_bytes(by_bytes(0, __builtin_bit_cast(std::array<u8, kLane>, lane)), bytes);
  }

  static constexpr u32 times_x(u32 value, int power) {
    for (; power > 0; power--) value = value >> 1 ^ ((value & 1) != 0 ? kPolynomial : 0);
    return value;
  }

  /// Table i has what a byte adds when i more follow it.
  static u32 by_bytes(u32 crc, std::span<const u8> bytes) {
    static constexpr auto kTables = [] {
      std::array<std::array<u32, 256>, 4> tables = {};
      for (u32 i = 0; i < 4 * 256; i++) tables[i / 256][i % 256] = times_x(i % 256, static_cast<int>(8 + i / 256 * 8));
      return tables;
    }();
    for (u32 word; bytes.size() >= sizeof word; bytes = bytes.subspan(sizeof word)) {
      std::memcpy(&word, bytes.data(), sizeof word);
      word ^= crc;
      crc = kTables[3][word & 0xFF] ^ kTables[2][word >> 8 & 0xFF] ^ kTables[1][word >> 16 & 0xFF] ^
            kTables[0][word >> 24];
    }
    for (u8 byte : bytes) crc = crc >> 8 ^ kTables[0][(crc ^ byte) & 0xFF];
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
    __m512i each = _mm512_broadcast_i32x4(powers<kBits>());
    return _mm512_clmulepi64_epi128(lanes, each, 0x00) ^ _mm512_clmulepi64_epi128(lanes, each, 0x11);
  }

  /// Sixteen lanes at a time, down to four. Returns how many bytes it took.
  USING("avx512f,vpclmulqdq") static size_t fold_widely(u32 crc, std::span<const u8> bytes, __m128i* four_lanes) {
    __m512i groups[4];
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; i++) groups[i] = _mm512_loadu_si512(&bytes[64 * i]);
    groups[0] ^= _mm512_maskz_set1_epi32(1, static_cast<int>(crc));
    size_t taken = sizeof groups;
    for (; taken + sizeof groups <= bytes.size(); taken += sizeof groups) {
#pragma GCC unroll 4
      for (size_t i = 0; i < 4; i++)
        groups[i] = fold<8 * sizeof groups>(groups[i]) ^ _mm512_loadu_si512(&bytes[taken + 64 * i]);
    }
    __m512i last = fold<3 * 512>(groups[0]) ^ fold<2 * 512>(groups[1]) ^ fold<512>(groups[2]) ^ groups[3];
    for (; taken + sizeof last <= bytes.size(); taken += sizeof last)
      last = fold<512>(last) ^ _mm512_loadu_si512(&bytes[taken]);
    _mm512_storeu_si512(four_lanes, last);
    return taken;
  }
};

template <u32 kPolynomial>
i64 checksum(u32 crc, const u8* bytes, i64 count, u32 inversion) {
  if (!cpu_features().carryless_multiply || bytes == nullptr || count < 0) return kDeclined;
  return Crc<kPolynomial>::update(crc ^ inversion, {bytes, static_cast<size_t>(count)}) ^ inversion;
}

constexpr u32 kZip = 0xEDB8'8320, kCastagnoli = 0x82F6'3B78;

i64 crc32_of_array(u32 crc, Array* bytes, i32 start, i32 count) {
  return checksum<kZip>(crc, range_of<u8>(bytes, start, count), count, ~0U);
}
i64 crc32_of_memory(u32 crc, Address memory, i32 start, i32 count) {
  return checksum<kZip>(crc, pointer_at<u8>(memory + start), count, ~0U);
}
i64 crc32c_of_array(u32 crc, Array* bytes, i32 start, i32 end) {
  return checksum<kCastagnoli>(crc, range_of<u8>(bytes, start, i64{end} - start), i64{end} - start, 0);
}
i64 crc32c_of_memory(u32 crc, Address memory, i32 start, i32 end) {
  return checksum<kCastagnoli>(crc, pointer_at<u8>(memory + start), i64{end} - start, 0);
}

}  // namespace

CARAFE_FIND_STAND_INS(digest_stand_in, CARAFE_DIGEST_STAND_INS)

}  // namespace carafe::compiler
