// Flat records of plain values, as the cache stores them. A reader trusts its record, which a checksum has vouched for.
#pragma once

#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "base/text.h"

namespace carafe {

u64 hash_bytes(std::span<const u8> bytes, u64 seed = 0);

template <class T>
std::span<const u8> bytes_of(const T& value) {
  return {reinterpret_cast<const u8*>(&value), sizeof value};
}
inline std::span<const u8> bytes_of(Name text) { return {reinterpret_cast<const u8*>(text.data()), text.size()}; }

class RecordWriter {
 public:
  template <class T>
  requires std::is_trivially_copyable_v<T>
  void put(const T& value) { put_array(&value, 1); }
  template <class Range>
  void put_all(const Range& values) {
    put(static_cast<u32>(values.size()));
    put_array(values.data(), values.size());
  }

  std::span<const u8> bytes() const { return bytes_; }

 private:
  template <class T>
  void put_array(const T* values, size_t count) {
    bytes_.resize(align_up(bytes_.size(), alignof(T)));
    bytes_.insert(bytes_.end(), reinterpret_cast<const u8*>(values), reinterpret_cast<const u8*>(values + count));
  }

  std::vector<u8> bytes_;
};

/// Over a record that is aligned to 8 bytes. What it gives points into the record.
class RecordReader {
 public:
  explicit RecordReader(std::span<const u8> record) : at_(address_of(record.data())), end_(at_ + record.size()) {}

  template <class T>
  const T& get() {
    return get_array<T>(1)[0];
  }
  template <class T>
  std::span<const T> get_all() {
    return get_array<T>(get<u32>());
  }
  Name get_text() {
    std::span<const char> text = get_all<char>();
    return {text.data(), text.size()};
  }
  bool at_end() const { return at_ >= end_; }

 private:
  template <class T>
  std::span<const T> get_array(size_t count) {
    Address start = align_up(at_, alignof(T));
    at_ = start + count * sizeof(T);
    return {pointer_at<const T>(start), count};
  }

  Address at_, end_;
};

}  // namespace carafe
