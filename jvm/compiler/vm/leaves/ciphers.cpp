// AES with its modes, GHASH and Poly1305. None of it branches on a secret or looks one up in a table.
#include <bit>

#include "compiler/vm/leaves/leaves.h"
#include "cpu/x86_64/vectors.h"

namespace carafe::compiler {
namespace {

struct RoundKeys {
  __m128i keys[15];
  size_t rounds;
};

/// Without its x^128.
constexpr u128 kPolyvalModulus = u128{0xC200'0000'0000'0000} << 64 | 1;

BEGIN_TARGET("sse4.1,aes,pclmul")
namespace narrow {

using Blocks = __m128i;
constexpr size_t kBlocks = 1;

inline Blocks load_blocks(const void* at, size_t /*size*/) { return load_block(at); }
inline void store_blocks(void* at, Blocks blocks, size_t /*size*/) { store_block(at, blocks); }
inline Blocks repeat(__m128i block) { return block; }
inline Blocks first_block(__m128i block) { return block; }
inline Blocks reverse_blocks(Blocks a) {
  return _mm_shuffle_epi8(a, _mm_set_epi64x(0x00010203'04050607, 0x08090A0B'0C0D0E0F));
}
inline Blocks swap_halves(Blocks a) { return _mm_shuffle_epi32(a, 0x4E); }
template <bool kEncrypts>
Blocks round(Blocks a, Blocks key) {
  return kEncrypts ? _mm_aesenc_si128(a, key) : _mm_aesdec_si128(a, key);
}
template <bool kEncrypts>
Blocks last_round(Blocks a, Blocks key) {
  return kEncrypts ? _mm_aesenclast_si128(a, key) : _mm_aesdeclast_si128(a, key);
}
template <int kHalves>
Blocks carryless(Blocks a, Blocks b) {
  return _mm_clmulepi64_si128(a, b, kHalves);
}

#include "compiler/vm/leaves/cipher_loops.h"

}  // namespace narrow
END_TARGET

BEGIN_TARGET("avx512f,avx512bw,avx512dq,avx512vl,avx512vbmi,bmi,bmi2,lzcnt,popcnt,aes,pclmul,vaes,vpclmulqdq")
namespace wide {

using Blocks = __m512i;
constexpr size_t kBlocks = 4;

inline Blocks load_blocks(const void* at, size_t size) {
  return size == 64 ? avx512::load(at) : avx512::load_part(at, size);
}
inline void store_blocks(void* at, Blocks a, size_t size) {
  size == 64 ? avx512::store(at, a) : avx512::store_part(at, a, size);
}
inline Blocks repeat(__m128i block) { return avx512::in_each_block(block); }
inline Blocks first_block(__m128i block) { return _mm512_zextsi128_si512(block); }
inline Blocks reverse_blocks(Blocks a) {
  return avx512::shuffle_in_blocks(a, _mm_set_epi64x(0x00010203'04050607, 0x08090A0B'0C0D0E0F));
}
inline Blocks swap_halves(Blocks a) { return _mm512_shuffle_epi32(a, _MM_PERM_BADC); }
template <bool kEncrypts>
Blocks round(Blocks a, Blocks key) {
  return kEncrypts ? _mm512_aesenc_epi128(a, key) : _mm512_aesdec_epi128(a, key);
}
template <bool kEncrypts>
Blocks last_round(Blocks a, Blocks key) {
  return kEncrypts ? _mm512_aesenclast_epi128(a, key) : _mm512_aesdeclast_epi128(a, key);
}
template <int kHalves>
Blocks carryless(Blocks a, Blocks b) {
  return _mm512_clmulepi64_epi128(a, b, kHalves);
}

#include "compiler/vm/leaves/cipher_loops.h"  // NOLINT(readability-duplicate-include)

}  // namespace wide
END_TARGET

// These use no instruction that the processor may lack until they have asked whether it has them.
BEGIN_TARGET("sse4.1,aes,pclmul")

/// False unless this is an AESCrypt with a key. That has its keys as words, the first byte highest. For decryption they
/// are those of the equivalent inverse cipher (FIPS 197), with the last one moved to the front.
bool read_keys(Object* cipher, bool encrypts, RoundKeys& result) {
  if (!cpu_features().aes || cipher->klass()->name != "com/sun/crypto/provider/AESCrypt") return false;
  static const KnownField<IntArray*> keys_of{inherited_offset(cipher, "K")};
  IntArray* words = keys_of.get(cipher);
  size_t count = words != nullptr ? words->length() / 4 : 0;
  if (count < 11 || count > std::size(result.keys)) return false;
  result.rounds = count - 1;
  for (size_t i = 0; i < count; i++) {
    __m128i key = load_block(elements_of<u32>(words) + 4 * (encrypts ? i : i == result.rounds ? 0 : i + 1));
    result.keys[i] = _mm_shuffle_epi8(key, _mm_set_epi64x(0x0C0D0E0F'08090A0B, 0x04050607'00010203));
  }
  return true;
}

/// What a call of a mode's method works on.
struct Job {
  RoundKeys keys;
  const u8* in;
  u8* out;

  /// Vectors may be used where the output is the input, or starts before it.
  bool prepare(Object* mode, bool encrypts, Array* from, i32 start, i32 size, Array* to, i32 to_start) {
    static const KnownField<Object*> cipher_of{inherited_offset(mode, "embeddedCipher")};
    in = range_of<u8>(from, start, size);
    out = range_of<u8>(to, to_start, size);
    return in != nullptr && out != nullptr && (out <= in || out >= in + size) &&
           read_keys(cipher_of.get(mode), encrypts, keys);
  }
};

template <bool kEncrypts>
__m128i cipher_one(const RoundKeys& keys, __m128i block) {
  block ^= keys.keys[0];
  for (size_t i = 1; i < keys.rounds; i++) block = narrow::round<kEncrypts>(block, keys.keys[i]);
  return narrow::last_round<kEncrypts>(block, keys.keys[keys.rounds]);
}

template <bool kEncrypts>
i64 cipher_block(Object* cipher, Array* from, i32 start, Array* to, i32 to_start) {
  RoundKeys keys;
  const u8* in = range_of<u8>(from, start, 16);
  u8* out = range_of<u8>(to, to_start, 16);
  if (in == nullptr || out == nullptr || !read_keys(cipher, kEncrypts, keys)) return kDeclined;
  store_block(out, cipher_one<kEncrypts>(keys, load_block(in)));
  return 0;
}

template <bool kEncrypts>
i64 code_book(Object* mode, Array* from, i32 start, i32 size, Array* to, i32 to_start) {
  Job job;
  if (size % 16 != 0 || !job.prepare(mode, kEncrypts, from, start, size, to, to_start)) return kDeclined;
  (cpu_features().wide_aes ? wide::cipher_blocks<kEncrypts> : narrow::cipher_blocks<kEncrypts>)(job.keys, job.in,
                                                                                                job.out, size);
  return size;
}

template <bool kEncrypts>
i64 block_chain(Object* mode, Array* from, i32 start, i32 size, Array* to, i32 to_start) {
  static const KnownField<Array*> last_block_of{inherited_offset(mode, "r")};
  Job job;
  u8* last_block = range_of<u8>(last_block_of.get(mode), 0, 16);
  if (size <= 0 || size % 16 != 0 || last_block == nullptr ||
      !job.prepare(mode, kEncrypts, from, start, size, to, to_start))
    return kDeclined;
  __m128i last = load_block(last_block);
  if (kEncrypts) {
    for (i32 at = 0; at < size; at += 16)
      store_block(job.out + at, last = cipher_one<true>(job.keys, last ^ load_block(job.in + at)));
  } else {
    if (job.out <= job.in && job.out + size > job.in) return kDeclined;
    store_block(job.out, last ^ cipher_one<false>(job.keys, load_block(job.in)));
    (cpu_features().wide_aes ? wide::unchain_blocks : narrow::unchain_blocks)(job.keys, job.in + 16, job.out + 16,
                                                                              size - 16);
    last = load_block(job.in + size - 16);
  }
  store_block(last_block, last);
  return size;
}

/// The mode keeps the last block of its key stream, and how much of that it has used.
i64 counter_mode(Object* mode, Array* from, i32 start, i32 size, Array* to, i32 to_start) {
  static const KnownField<Array*> counter_of{inherited_offset(mode, "counter")},
      stream_of{inherited_offset(mode, "encryptedCounter")};
  static const KnownField<u32> used_of{inherited_offset(mode, "used")};
  Job job;
  u8* counter_bytes = range_of<u8>(counter_of.get(mode), 0, 16);
  u8* stream = range_of<u8>(stream_of.get(mode), 0, 16);
  if (counter_bytes == nullptr || stream == nullptr || !job.prepare(mode, true, from, start, size, to, to_start))
    return kDeclined;
  auto counter = std::bit_cast<u128>(narrow::reverse_blocks(load_block(counter_bytes)));
  if (static_cast<u64>(counter) > UINT64_MAX - INT32_MAX) return kDeclined;
  u32 used = used_of.get(mode);
  i32 at = 0;
  for (; at < size && used < 16; at++) job.out[at] = job.in[at] ^ stream[used++];
  i32 whole = align_down(size - at, 16);
  (cpu_features().wide_aes ? wide::count_blocks : narrow::count_blocks)(job.keys, counter, job.in + at, job.out + at,
                                                                        whole);
  counter += whole / 16;
  at += whole;
  if (at < size) {
    store_block(stream, cipher_one<true>(job.keys, narrow::reverse_blocks(std::bit_cast<__m128i>(counter++))));
    for (used = 0; at < size; at++) job.out[at] = job.in[at] ^ stream[used++];
  }
  used_of.set(mode, used);
  store_block(counter_bytes, narrow::reverse_blocks(std::bit_cast<__m128i>(counter)));
  return size;
}

/// The state and the key are two words each, the first byte highest.
i64 ghash(Array* data, i32 start, i32 count, Array* state_array, Array* key_array) {
  using narrow::times;
  size_t size = i64{16} * count, at = 0;
  const u8* in = range_of<u8>(data, start, i64{16} * count);
  u64* state_words = range_of<u64>(state_array, 0, 2);
  const u64* key_words = range_of<u64>(key_array, 0, 2);
  if (!cpu_features().carryless_multiply || in == nullptr || state_words == nullptr || key_words == nullptr)
    return kDeclined;
  u128 key = u128{key_words[0]} << 64 | key_words[1];
  __m128i first[] = {std::bit_cast<__m128i>(key << 1 ^ (kPolyvalModulus & (0 - (key >> 127))))};
  __m128i state = narrow::swap_halves(load_block(state_words));
  if (size >= 512 && cpu_features().wide_carryless_multiply) {
    __m128i second = times(first[0], first[0]);
    __m128i powers[] = {times(second, second), times(second, first[0]), second, first[0]};
    at = wide::hash_groups(state, powers, in, size);
  }
  if (size - at >= 64) at += narrow::hash_groups(state, first, in + at, size - at);
  for (; at < size; at += 16) state = times(state ^ narrow::reverse_blocks(load_block(in + at)), first[0]);
  store_block(state_words, narrow::swap_halves(state));
  return 0;
}

END_TARGET

/// A number modulo 2^130 - 5. The library has it in five limbs of 26 bits, which may be negative.
struct Residue {
  static constexpr int kLimbBits = 26;
  u128 low;
  u64 top;

  /// A negative number is right modulo 2^192.
  static Residue of(const i64* limbs) {
    Residue result{0, 0};
    for (int i = 5; i-- > 0;) {
      result.top = result.top << kLimbBits | static_cast<u64>(result.low >> (128 - kLimbBits));
      result.low <<= kLimbBits;
      result.add(static_cast<u128>(limbs[i]), static_cast<u64>(limbs[i] >> 63));
    }
    return result;
  }

  void add(u128 other_low, u64 other_top) { top += other_top + (__builtin_add_overflow(low, other_low, &low) ? 1 : 0); }
  /// Leaves `top` at 4 or less.
  void reduce() { add(u128{std::exchange(top, top & 3) >> 2} * 5, 0); }

  void write(i64* limbs) const {
    for (int i = 0; i < 4; i++) limbs[i] = static_cast<i64>(low >> (kLimbBits * i)) & ((1 << kLimbBits) - 1);
    limbs[4] = static_cast<i64>(low >> (4 * kLimbBits) | top << (128 - 4 * kLimbBits));
  }
};

/// RFC 8439, section 2.5. The key is clamped: it has 124 bits, and its upper half is a multiple of 4.
i64 poly1305(Object* /*mac*/, Array* data, i32 start, i32 size, Array* sum_array, Array* key_array) {
  const u8* in = range_of<u8>(data, start, size);
  i64* sum_limbs = range_of<i64>(sum_array, 0, 5);
  const i64* key_limbs = range_of<i64>(key_array, 0, 5);
  if (in == nullptr || sum_limbs == nullptr || key_limbs == nullptr) return kDeclined;
  Residue sum = Residue::of(sum_limbs), key = Residue::of(key_limbs);
  constexpr u128 kClamp = u128{0x0FFF'FFFC'0FFF'FFFC} << 64 | 0x0FFF'FFFC'0FFF'FFFF;
  if (key.top != 0 || (key.low & ~kClamp) != 0) return kDeclined;
  constexpr u64 kModuli = 64;  // enough to make the sum positive
  sum.add(0 - u128{5 * kModuli}, 4 * kModuli - 1);
  sum.reduce();
  auto key_low = static_cast<u64>(key.low), key_high = static_cast<u64>(key.low >> 64);
  u64 wrapped_high = key_high + (key_high >> 2);  // times 2^128
  for (i32 at = 0; at + 16 <= size; at += 16) {
    sum.add(std::bit_cast<u128>(load_block(in + at)), 1);
    auto low = static_cast<u64>(sum.low), high = static_cast<u64>(sum.low >> 64);
    u128 first = u128{low} * key_low + u128{high} * wrapped_high;
    u128 second = u128{low} * key_high + u128{high} * key_low + sum.top * wrapped_high + (first >> 64);
    sum = {second << 64 | static_cast<u64>(first), sum.top * key_low + static_cast<u64>(second >> 64)};
    sum.reduce();
  }
  sum.write(sum_limbs);
  return 0;
}

}  // namespace

CARAFE_FIND_STAND_INS(cipher_stand_in, CARAFE_CIPHER_STAND_INS)

}  // namespace carafe::compiler
