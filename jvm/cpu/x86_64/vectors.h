// The same operations on AVX2's vectors and on AVX-512's, so that a loop is written once and included for each.
//
// A function that uses an extension stands between BEGIN_TARGET and END_TARGET. Unlike a compiler option, that leaves
// the inline functions of other headers fit for any processor.
#pragma once

#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wuninitialized"  // GCC 12 warns of its own "undefined" vectors
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#include <immintrin.h>
#pragma GCC diagnostic pop

#include "base/types.h"

#define CARAFE_PRAGMA(text) _Pragma(#text)
#ifdef __clang__
#define BEGIN_TARGET(features) \
  CARAFE_PRAGMA(clang attribute push(__attribute__((target(features))), apply_to = function))
#define END_TARGET CARAFE_PRAGMA(clang attribute pop)
#else
#define BEGIN_TARGET(features) CARAFE_PRAGMA(GCC push_options) CARAFE_PRAGMA(GCC target(features))
#define END_TARGET CARAFE_PRAGMA(GCC pop_options)
#endif
#define BEGIN_AVX2 BEGIN_TARGET("avx2,bmi,bmi2,lzcnt")
#define BEGIN_AVX512 BEGIN_TARGET("avx512f,avx512bw,avx512dq,avx512vl,avx512vbmi,bmi,bmi2,lzcnt,popcnt")

namespace carafe {

/// For the compiler's own operators on vectors.
template <class T, size_t kBytes>
struct VectorOf {
  typedef T Type __attribute__((vector_size(kBytes)));
};

inline __m128i load_block(const void* at) { return _mm_loadu_si128(static_cast<const __m128i*>(at)); }
inline void store_block(void* at, __m128i value) { _mm_storeu_si128(static_cast<__m128i*>(at), value); }

/// Up to 32 bytes, which may overlap. It splits them only at multiples of the alignment that their count has.
inline void move_few(void* to, const void* from, size_t count) {
  auto move_ends = [&]<class T>(T first) {
    T last;
    std::memcpy(&first, from, sizeof(T));
    std::memcpy(&last, static_cast<const u8*>(from) + count - sizeof(T), sizeof(T));
    std::memcpy(to, &first, sizeof(T));
    std::memcpy(static_cast<u8*>(to) + count - sizeof(T), &last, sizeof(T));
  };
  if (count >= 8) return count >= 16 ? move_ends(__m128i{}) : move_ends(u64{});
  if (count >= 4) return move_ends(u32{});
  if (count >= 2) return move_ends(u16{});
  if (count == 1) move_ends(u8{});
}

BEGIN_AVX2
namespace avx2 {

using Vector = __m256i;
constexpr size_t kWidth = sizeof(Vector);

/// These fill or write the low end.
template <size_t kBytes = kWidth>
Vector load(const void* at) {
  if constexpr (kBytes == kWidth) return _mm256_loadu_si256(static_cast<const Vector*>(at));
  return _mm256_castsi128_si256(kBytes == 16 ? load_block(at) : _mm_loadl_epi64(static_cast<const __m128i*>(at)));
}
inline void store(void* at, Vector value) { _mm256_storeu_si256(static_cast<Vector*>(at), value); }
inline void store_half(void* at, Vector value) { store_block(at, _mm256_castsi256_si128(value)); }

/// The bytes after the first `count`, of which there is one at least, are anything.
[[gnu::no_sanitize_address]] inline Vector load_part(const void* at, size_t count) {
  constexpr size_t kSmallestPage = 4096;
  Vector value{};
  if (address_of(at) % kSmallestPage <= kSmallestPage - kWidth) return *static_cast<const __m256i_u*>(at);
  move_few(&value, at, count);
  return value;
}
inline void store_part(void* at, Vector value, size_t count) { move_few(at, &value, count); }
inline void move_part(void* to, const void* from, size_t count) { move_few(to, from, count); }

/// A bit for each byte.
inline u64 signs(Vector bytes) { return static_cast<u32>(_mm256_movemask_epi8(bytes)); }
inline u64 equal_bytes(Vector a, Vector b) { return signs(_mm256_cmpeq_epi8(a, b)); }
inline u64 unequal_bytes(Vector a, Vector b) { return equal_bytes(a, b) ^ UINT32_MAX; }

inline Vector bytes_to_chars(Vector bytes) { return _mm256_cvtepu8_epi16(_mm256_castsi256_si128(bytes)); }
/// Of chars up to 255.
inline Vector chars_to_bytes(Vector chars) {
  return _mm256_permute4x64_epi64(_mm256_packus_epi16(chars, chars), 0b1000);
}
template <class T>
Vector to_ints(Vector elements) {
  __m128i low = _mm256_castsi256_si128(elements);
  if (sizeof(T) == 1) return std::is_signed_v<T> ? _mm256_cvtepi8_epi32(low) : _mm256_cvtepu8_epi32(low);
  if (sizeof(T) == 2) return std::is_signed_v<T> ? _mm256_cvtepi16_epi32(low) : _mm256_cvtepu16_epi32(low);
  return elements;
}
inline u32 sum_of_ints(Vector ints) {
  __m128i sum = _mm_add_epi32(_mm256_castsi256_si128(ints), _mm256_extracti128_si256(ints, 1));
  sum = _mm_add_epi32(sum, _mm_unpackhi_epi64(sum, sum));
  return _mm_cvtsi128_si32(_mm_add_epi32(sum, _mm_srli_epi64(sum, 32)));
}
/// For each int, the sum of its unsigned bytes times their signed weights, and of its signed shorts times theirs.
inline Vector weigh(Vector bytes, Vector byte_weights, Vector short_weights) {
  return _mm256_madd_epi16(_mm256_maddubs_epi16(bytes, byte_weights), short_weights);
}
inline Vector sums_of_eight_bytes(Vector bytes) { return _mm256_sad_epu8(bytes, Vector{}); }

/// A block is 16 bytes.
inline Vector in_each_block(__m128i block) { return _mm256_broadcastsi128_si256(block); }
inline Vector shuffle_in_blocks(Vector bytes, __m128i order) {
  return _mm256_shuffle_epi8(bytes, in_each_block(order));
}
inline Vector shuffle_ints(Vector ints, Vector order) { return _mm256_permutevar8x32_epi32(ints, order); }
/// In a table of 64 or 128 bytes, by the low bits of each byte. A byte with its sign set gives anything.
template <size_t kSize>
Vector look_up(const u8* table, Vector indices) {
  if constexpr (kSize == 16) {
    return _mm256_shuffle_epi8(in_each_block(load_block(table)), indices);
  } else {
    return _mm256_blendv_epi8(look_up<kSize / 2>(table, indices), look_up<kSize / 2>(table + kSize / 2, indices),
                              _mm256_slli_epi16(indices, 8 - __builtin_ctz(kSize)));
  }
}

}  // namespace avx2
END_TARGET

BEGIN_AVX512
namespace avx512 {

using Vector = __m512i;
constexpr size_t kWidth = sizeof(Vector);

template <size_t kBytes = kWidth>
Vector load(const void* at) {
  if constexpr (kBytes == kWidth) return _mm512_loadu_si512(at);
  return kBytes == 32 ? _mm512_castsi256_si512(avx2::load(at)) : _mm512_castsi128_si512(load_block(at));
}
inline void store(void* at, Vector value) { _mm512_storeu_si512(at, value); }
inline void store_half(void* at, Vector value) { avx2::store(at, _mm512_castsi512_si256(value)); }

inline Vector load_part(const void* at, size_t count) { return _mm512_maskz_loadu_epi8(_bzhi_u64(~u64{0}, count), at); }
inline void store_part(void* at, Vector value, size_t count) {
  _mm512_mask_storeu_epi8(at, _bzhi_u64(~u64{0}, count), value);
}
inline void move_part(void* to, const void* from, size_t count) { store_part(to, load_part(from, count), count); }

inline u64 signs(Vector bytes) { return _mm512_movepi8_mask(bytes); }
inline u64 equal_bytes(Vector a, Vector b) { return _mm512_cmpeq_epi8_mask(a, b); }
inline u64 unequal_bytes(Vector a, Vector b) { return _mm512_cmpneq_epi8_mask(a, b); }

inline Vector bytes_to_chars(Vector bytes) { return _mm512_cvtepu8_epi16(_mm512_castsi512_si256(bytes)); }
inline Vector chars_to_bytes(Vector chars) { return _mm512_castsi256_si512(_mm512_cvtepi16_epi8(chars)); }
template <class T>
Vector to_ints(Vector elements) {
  __m128i quarter = _mm512_castsi512_si128(elements);
  __m256i half = _mm512_castsi512_si256(elements);
  if (sizeof(T) == 1) return std::is_signed_v<T> ? _mm512_cvtepi8_epi32(quarter) : _mm512_cvtepu8_epi32(quarter);
  if (sizeof(T) == 2) return std::is_signed_v<T> ? _mm512_cvtepi16_epi32(half) : _mm512_cvtepu16_epi32(half);
  return elements;
}
inline u32 sum_of_ints(Vector ints) {
  return avx2::sum_of_ints(_mm256_add_epi32(_mm512_castsi512_si256(ints), _mm512_extracti64x4_epi64(ints, 1)));
}
inline Vector weigh(Vector bytes, Vector byte_weights, Vector short_weights) {
  return _mm512_madd_epi16(_mm512_maddubs_epi16(bytes, byte_weights), short_weights);
}
inline Vector sums_of_eight_bytes(Vector bytes) { return _mm512_sad_epu8(bytes, Vector{}); }

inline Vector in_each_block(__m128i block) { return _mm512_broadcast_i32x4(block); }
inline Vector shuffle_in_blocks(Vector bytes, __m128i order) {
  return _mm512_shuffle_epi8(bytes, in_each_block(order));
}
inline Vector shuffle_ints(Vector ints, Vector order) { return _mm512_permutexvar_epi32(order, ints); }
template <size_t kSize>
Vector look_up(const u8* table, Vector indices) {
  if (kSize == kWidth) return _mm512_permutexvar_epi8(indices, load(table));
  return _mm512_permutex2var_epi8(load(table), indices, load(table + kSize - kWidth));
}

}  // namespace avx512
END_TARGET

}  // namespace carafe
