// Quicksort on AVX-512: partitions by compressing vectors, and sorts short ranges in registers with a bitonic network.
#include <bit>
#include <limits>

#include "compiler/vm/leaves/leaves.h"
#include "cpu/x86_64/vectors.h"

BEGIN_AVX512
namespace carafe::compiler {
namespace {

using namespace avx512;

/// The library has moved NaNs out of the range, and made negative zeros positive.
template <class T>
class Quicksort {
 public:
  /// False if the pivots were so bad that it gave up, with the elements in some order.
  static bool sort(T* first, size_t count, int depth_left) {
    while (count > 8 * kLanes) {
      if (depth_left-- == 0) return false;
      T pivot = choose_pivot(first, count);
      size_t lower = partition<false>(first, count, pivot);
      if (lower == 0) {
        lower = partition<true>(first, count, pivot);
      } else if (!sort(first, lower, depth_left)) {
        return false;
      }
      first += lower;
      count -= lower;
    }
    if (count > 2 * kLanes) {
      count > 4 * kLanes ? sort_few<8>(first, count) : sort_few<4>(first, count);
    } else {
      count > kLanes ? sort_few<2>(first, count) : sort_few<1>(first, count);
    }
    return true;
  }

 private:
  using Lanes = typename VectorOf<T, kWidth>::Type;
  using Ints = VectorOf<u32, kWidth>::Type;
  static constexpr size_t kLanes = kWidth / sizeof(T);
  static constexpr u32 kIntsPerLane = sizeof(T) / 4;
  static constexpr int kLaneBits = std::countr_zero(kLanes);
  static constexpr Ints kPositions = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};

  static Lanes lanes(Vector bits) { return reinterpret_cast<Lanes>(bits); }
  static Vector bits(Lanes values) { return reinterpret_cast<Vector>(values); }

  static Lanes least(Lanes a, Lanes b) { return a < b ? a : b; }
  static Lanes greatest(Lanes a, Lanes b) { return a < b ? b : a; }

  /// Each lane gets the value of the lane whose number differs in these bits.
  static Lanes partners(Lanes values, u32 difference) {
    return lanes(shuffle_ints(bits(values), reinterpret_cast<Vector>(kPositions ^ difference * kIntsPerLane)));
  }

  [[gnu::always_inline]] static Lanes order_pairs(Lanes values, u32 difference) {
    constexpr u16 kUpperHalves[] = {0xAAAA, 0xCCCC, 0xF0F0, 0xFF00};
    Lanes others = partners(values, difference);
    u16 upper = kUpperHalves[std::bit_width(difference * kIntsPerLane) - 1];
    return lanes(_mm512_mask_blend_epi32(upper, bits(least(values, others)), bits(greatest(values, others))));
  }

  /// Sorts each run of twice `distance` lanes, which is bitonic.
  [[gnu::always_inline]] static Lanes merge_lanes(Lanes values, u32 distance) {
#pragma GCC unroll 4
    for (int bit = 3; bit >= 0; bit--) {
      if (1U << bit <= distance) values = order_pairs(values, 1U << bit);
    }
    return values;
  }

  [[gnu::always_inline]] static Lanes sort_lanes(Lanes values) {
#pragma GCC unroll 4
    for (int bit = 1; bit <= kLaneBits; bit++)
      values = merge_lanes(order_pairs(values, (1U << bit) - 1), (1U << bit) / 4);
    return values;
  }

  template <size_t kCount>
  [[gnu::always_inline]] static void merge_vectors(Lanes* vectors) {
    if constexpr (kCount == 1) {
      *vectors = merge_lanes(*vectors, kLanes / 2);
    } else {
#pragma GCC unroll 4
      for (size_t i = 0; i < kCount / 2; i++) {
        Lanes low = vectors[i], high = vectors[i + kCount / 2];
        vectors[i] = least(low, high);
        vectors[i + kCount / 2] = greatest(low, high);
      }
      merge_vectors<kCount / 2>(vectors);
      merge_vectors<kCount / 2>(vectors + kCount / 2);
    }
  }

  template <size_t kCount>
  [[gnu::always_inline]] static void sort_vectors(Lanes* vectors) {
    if constexpr (kCount == 1) {
      *vectors = sort_lanes(*vectors);
    } else {
      sort_vectors<kCount / 2>(vectors);
      sort_vectors<kCount / 2>(vectors + kCount / 2);
      Lanes reversed[kCount / 2];
#pragma GCC unroll 4
      for (size_t i = 0; i < kCount / 2; i++) reversed[i] = partners(vectors[kCount - 1 - i], kLanes - 1);
#pragma GCC unroll 4
      for (size_t i = 0; i < kCount / 2; i++) vectors[kCount / 2 + i] = reversed[i];
      merge_vectors<kCount>(vectors);
    }
  }

  template <size_t kCount>
  static void sort_few(T* first, size_t count) {
    using Limits = std::numeric_limits<T>;
    Lanes vectors[kCount], padding = Lanes{} + (Limits::has_infinity ? Limits::infinity() : Limits::max());
    auto present = [&](size_t i) {
      return static_cast<u16>(_bzhi_u32(UINT16_MAX, (count - std::min(count, i * kLanes)) * kIntsPerLane));
    };
#pragma GCC unroll 8
    for (size_t i = 0; i < kCount; i++)
      vectors[i] = lanes(_mm512_mask_loadu_epi32(bits(padding), present(i), first + i * kLanes));
    sort_vectors<kCount>(vectors);
#pragma GCC unroll 8
    for (size_t i = 0; i < kCount; i++) _mm512_mask_storeu_epi32(first + i * kLanes, present(i), bits(vectors[i]));
  }

  static T choose_pivot(const T* first, size_t count) {
    Lanes sample;
    size_t step = count / kLanes;
#pragma GCC unroll 16
    for (size_t i = 0; i < kLanes; i++) sample[i] = first[i * step + step / 2];
    return sort_lanes(sample)[kLanes / 2];
  }

  template <bool kOrEqual>
  static u32 below(Lanes values, Lanes pivot) {
    constexpr int kIntegers = kOrEqual ? _MM_CMPINT_LE : _MM_CMPINT_LT, kReals = kOrEqual ? _CMP_LE_OQ : _CMP_LT_OQ;
    if constexpr (std::is_same_v<T, i32>) return _mm512_cmp_epi32_mask(bits(values), bits(pivot), kIntegers);
    if constexpr (std::is_same_v<T, i64>) return _mm512_cmp_epi64_mask(bits(values), bits(pivot), kIntegers);
    if constexpr (std::is_same_v<T, float>) return _mm512_cmp_ps_mask(values, pivot, kReals);
    if constexpr (std::is_same_v<T, double>) return _mm512_cmp_pd_mask(values, pivot, kReals);
  }

  /// Compressing straight to memory is very slow on some processors.
  static void store_chosen(T* to, Lanes values, u32 chosen, size_t count) {
    Vector packed = sizeof(T) == 4 ? _mm512_maskz_compress_epi32(chosen, bits(values))
                                   : _mm512_maskz_compress_epi64(chosen, bits(values));
    _mm512_mask_storeu_epi32(to, _bzhi_u32(UINT16_MAX, count * kIntsPerLane), packed);
  }

  /// Gives how many elements are below the pivot. It starts by holding a batch from each end, to have room to write in,
  /// and then always reads from the end that has less room.
  template <bool kOrEqual>
  static size_t partition(T* first, size_t count, T pivot_value) {
    constexpr size_t kBatch = 4, kStep = kBatch * kLanes;
    Lanes pivot = Lanes{} + pivot_value, held[2 * kBatch];
    T *low = first, *high = first + count, *unread = first + kStep, *unread_end = high - kStep;
    auto place = [&](Lanes values, size_t size) {
      u32 lower = _bzhi_u32(below<kOrEqual>(values, pivot), size);
      size_t lower_count = std::popcount(lower);
      store_chosen(low, values, lower, lower_count);
      low += lower_count;
      high -= size - lower_count;
      store_chosen(high, values, ~lower, size - lower_count);
    };
    auto take = [&](size_t size) {
      return unread - low <= high - unread_end ? (unread += size) - size : unread_end -= size;
    };
    std::memcpy(held, first, sizeof held / 2);
    std::memcpy(held + kBatch, unread_end, sizeof held / 2);
    while (static_cast<size_t>(unread_end - unread) >= kStep) {
      const T* from = take(kStep);
      Lanes batch[kBatch];
#pragma GCC unroll 4
      for (size_t i = 0; i < kBatch; i++) batch[i] = lanes(load(from + i * kLanes));
#pragma GCC unroll 4
      for (Lanes values : batch) place(values, kLanes);
    }
    while (unread != unread_end) {
      size_t size = std::min<size_t>(kLanes, unread_end - unread);
      place(lanes(load_part(take(size), size * sizeof(T))), size);
    }
    for (Lanes values : held) place(values, kLanes);
    return low - first;
  }
};

/// `bits` is 0 for the whole of a sort.
template <class T>
i64 sort(Object* parallel_sorter, Array* array, i32 bits, i32 start, i32 end) {
  // The library partitions longer ranges, so that safepoints are not kept waiting, and other threads get their share.
  constexpr i64 kMost = 1 << 21, kMostInParallel = 1 << 16, kShortRun = 16, kShortestToMerge = 256;
  i64 count = i64{end} - start;
  T* first = range_of<T>(array, start, count);
  if (first == nullptr || count > (parallel_sorter != nullptr ? kMostInParallel : kMost)) return kDeclined;
  // It is also faster where it finds long runs to merge.
  if (bits == 0 && count >= kShortestToMerge &&
      (std::is_sorted(first, first + kShortRun) || std::is_sorted(first, first + kShortRun, std::greater())))
    return kDeclined;
  return Quicksort<T>::sort(first, count, 2 * std::bit_width(static_cast<u64>(count))) ? 0 : kDeclined;
}

}  // namespace
}  // namespace carafe::compiler
END_TARGET

namespace carafe::compiler {

CARAFE_FIND_STAND_INS(sort_stand_in, CARAFE_SORT_STAND_INS)

}  // namespace carafe::compiler
