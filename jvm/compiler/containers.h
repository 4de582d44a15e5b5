// Containers that live in a compilation's arena, and are freed with it.
#pragma once

#include <algorithm>
#include <bit>
#include <span>

#include "base/arena.h"
#include "base/check.h"

namespace carafe::compiler {

/// A growing array of trivially copyable elements. All zeroes is an empty list.
template <class T>
class List {
 public:
  void add(Arena& arena, const T& element) {
    if (size_ == capacity_) [[unlikely]]
      grow(arena);
    elements_[size_++] = element;
  }
  T take_last() { return elements_[--size_]; }
  void truncate(size_t size) { size_ = static_cast<u32>(size); }
  void clear() { size_ = 0; }

  u32 size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T& operator[](size_t i) const {
    DCHECK(i < size_);
    return elements_[i];
  }
  T& back() const { return (*this)[size_ - 1]; }
  T* begin() const { return elements_; }
  T* end() const { return elements_ + size_; }
  std::span<T> span() const { return {elements_, size_}; }

  struct Backward {
    std::span<T> elements;
    auto begin() const { return elements.rbegin(); }
    auto end() const { return elements.rend(); }
  };
  /// For a loop from the last element to the first.
  Backward backward() const { return {span()}; }

 private:
  [[gnu::noinline]] void grow(Arena& arena) {
    capacity_ = std::max(2U, capacity_ * 2);
    T* larger = arena.array<T>(capacity_).data();
    std::copy_n(elements_, size_, larger);
    elements_ = larger;
  }

  T* elements_ = nullptr;
  u32 size_ = 0;
  u32 capacity_ = 0;
};

template <class T>
std::span<std::remove_const_t<T>> copy_to(Arena& arena, std::span<T> elements) {
  auto copy = arena.array<std::remove_const_t<T>>(elements.size());
  std::copy(elements.begin(), elements.end(), copy.begin());
  return copy;
}

/// Calls `visit` with the number of each bit that is set, lowest first.
template <class Visitor>
void for_each_bit(u64 bits, Visitor&& visit) {
  for (; bits != 0; bits &= bits - 1) visit(static_cast<u32>(std::countr_zero(bits)));
}

/// A view of a set of small numbers. Sets that are combined have the same capacity.
class BitSet {
 public:
  BitSet() = default;
  explicit BitSet(std::span<u64> words) : words_(words) {}
  BitSet(Arena& arena, size_t capacity) : words_(arena.array<u64>(words_for(capacity))) {}
  static size_t words_for(size_t capacity) { return (capacity + 63) / 64; }

  bool has(u32 i) const { return (words_[i / 64] >> (i % 64) & 1) != 0; }
  void add(u32 i) const { words_[i / 64] |= u64{1} << (i % 64); }
  void remove(u32 i) const { words_[i / 64] &= ~(u64{1} << (i % 64)); }
  void clear() const { std::ranges::fill(words_, 0); }
  void assign(BitSet other) const {
    for (size_t i = 0; i < words_.size(); i++) words_[i] = other.words_[i];
  }
  /// Whether this set grew.
  bool add_all(BitSet other) const {
    u64 added = 0;
    for (size_t i = 0; i < words_.size(); i++) {
      added |= other.words_[i] & ~words_[i];
      words_[i] |= other.words_[i];
    }
    return added != 0;
  }
  void remove_all(BitSet other) const {
    for (size_t i = 0; i < words_.size(); i++) words_[i] &= ~other.words_[i];
  }
  template <class Visitor>
  void for_each(Visitor&& visit) const {
    for (u32 i = 0; i < words_.size(); i++) for_each_bit(words_[i], [&](u32 bit) { visit(i * 64 + bit); });
  }

 private:
  std::span<u64> words_;
};

/// Rows of equal BitSets, in one allocation.
class BitMatrix {
 public:
  BitMatrix() = default;
  BitMatrix(Arena& arena, size_t rows, size_t capacity)
      : row_words_(BitSet::words_for(capacity)), words_(arena.array<u64>(rows * row_words_).data()) {}
  BitSet operator[](size_t row) const { return BitSet({words_ + row * row_words_, row_words_}); }

 private:
  size_t row_words_ = 0;
  u64* words_ = nullptr;
};

}  // namespace carafe::compiler
