// A bit for each word of the heap. Private to this folder.
#pragma once

#include <bit>

#include "heap/regions.h"

namespace carafe::heap {

class Bitmap {
 public:
  static constexpr size_t kBytesPerWord = 64 * kObjectAlignment;

  bool initialize() { return (words_ = make_side_table<u64>(kBytesPerWord)) != nullptr; }
  u64& word_of(Address address) const { return words_[address / kBytesPerWord]; }
  static u64 bit_of(Address address) { return u64{1} << (address / kObjectAlignment % 64); }

  bool has(const Object* object) const {
    return (std::atomic_ref(word_of(address_of(object))).load(std::memory_order_relaxed) &
            bit_of(address_of(object))) != 0;
  }
  void set(const Object* object) const { word_of(address_of(object)) |= bit_of(address_of(object)); }
  /// False if it was set already.
  bool set_atomically(const Object* object) const {
    u64 bit = bit_of(address_of(object));
    return (std::atomic_ref(word_of(address_of(object))).fetch_or(bit, std::memory_order_relaxed) & bit) == 0;
  }
  void set_range(Address start, size_t bytes) const {
    Address last = start + bytes - kObjectAlignment;
    u64* word = &word_of(start);
    u64 bits = ~(bit_of(start) - 1);
    for (; word != &word_of(last); bits = ~u64{0}) *word++ |= bits;
    *word |= bits & (2 * bit_of(last) - 1);
  }

  /// The first set address from `from` on, or `end`, which is a multiple of kBytesPerWord.
  Address next(Address from, Address end) const {
    if (from >= end) return end;
    u64 bits = word_of(from) & ~(bit_of(from) - 1);
    for (from = align_down(from, kBytesPerWord); bits == 0; bits = word_of(from)) {
      if ((from += kBytesPerWord) >= end) return end;
    }
    return from + std::countr_zero(bits) * kObjectAlignment;
  }
  /// The last set address before `end` and from `first` on, or 0. Both are multiples of kBytesPerWord.
  Address previous(Address first, Address end) const {
    for (; end > first; end -= kBytesPerWord) {
      if (u64 bits = word_of(end - 1)) return end - (1 + std::countl_zero(bits)) * kObjectAlignment;
    }
    return 0;
  }

  /// Calls `visit(Object*)` for each bit between two multiples of kBytesPerWord.
  template <class Visitor>
  [[gnu::always_inline]] void for_each(Address from, Address to, Visitor&& visit) const {
    for (; from < to; from += kBytesPerWord) {
      for (u64 bits = word_of(from); bits != 0; bits &= bits - 1)
        visit(pointer_at<Object>(from + std::countr_zero(bits) * kObjectAlignment));
    }
  }

  void clear(const Region& region) const {
    std::memset(&word_of(region.start()), 0, kRegionSize / kBytesPerWord * sizeof(u64));
  }
  /// Gives its memory back too.
  void discard(std::span<const Region> regions) const {
    static_assert(kRegionSize / kBytesPerWord * sizeof(u64) % os::kPageSize == 0);
    discard_side_table(words_, kBytesPerWord, regions);
  }

 private:
  u64* words_ = nullptr;
};

/// Where the objects of old regions start. What lies between them is free, and must not be read.
inline Bitmap starts;
/// The same for the objects that the marking under way has reached. It becomes `starts` when that ends.
inline Bitmap marks;

}  // namespace carafe::heap
