// The free parts of an address space. Neighbours merge. Not thread-safe.
#pragma once

#include <map>
#include <set>

#include "base/types.h"

namespace carafe {

class FreeRanges {
 public:
  /// From the smallest range that fits; 0 if none does.
  Address take(size_t bytes) {
    auto found = by_size_.lower_bound({bytes, 0});
    if (found == by_size_.end()) return 0;
    auto [size, start] = *found;
    erase(start, size);
    if (size > bytes) insert(start + bytes, size - bytes);
    return start;
  }

  /// Returns the start and end of the free range that it has become part of.
  std::pair<Address, Address> add(Address start, size_t bytes) {
    Address end = start + bytes;
    if (auto after = by_start_.find(end); after != by_start_.end()) {
      end += after->second;
      erase(after->first, after->second);
    }
    if (auto before = by_start_.lower_bound(start); before != by_start_.begin()) {
      auto [other, size] = *--before;
      if (other + size == start) erase(start = other, size);
    }
    insert(start, end - start);
    return {start, end};
  }

 private:
  void insert(Address start, size_t bytes) {
    by_start_.emplace(start, bytes);
    by_size_.emplace(bytes, start);
  }
  void erase(Address start, size_t bytes) {
    by_start_.erase(start);
    by_size_.erase({bytes, start});
  }

  std::map<Address, size_t> by_start_;
  std::set<std::pair<size_t, Address>> by_size_;
};

}  // namespace carafe
