// An open-addressed set of things that have a `name`, found by that name. It does not own them. Not thread-safe.
#pragma once

#include <vector>

#include "base/text.h"

namespace carafe {

template <class T>
class NameTable {
 public:
  T* find(Name name) const { return entries_.empty() ? nullptr : entries_[position(name, hash_of(name))].value; }

  /// Returns what the table now has under that name: an earlier one stays.
  T* insert(T* value) {
    if (2 * count_ >= entries_.size()) grow();
    u32 hash = hash_of(value->name);
    Entry& entry = entries_[position(value->name, hash)];
    if (entry.value == nullptr) {
      entry = {value, hash};
      count_++;
    }
    return entry.value;
  }

  std::vector<T*> values() const {
    std::vector<T*> all;
    for (const Entry& entry : entries_) {
      if (entry.value != nullptr) all.push_back(entry.value);
    }
    return all;
  }

 private:
  struct Entry {
    T* value = nullptr;
    u32 hash = 0;
  };

  size_t position(Name name, u32 hash) const {
    size_t mask = entries_.size() - 1;
    for (size_t at = hash & mask;; at = (at + 1) & mask) {
      const Entry& entry = entries_[at];
      if (entry.value == nullptr || (entry.hash == hash && entry.value->name == name)) return at;
    }
  }

  void grow() {
    std::vector<Entry> old(entries_.empty() ? 8 : 2 * entries_.size());
    old.swap(entries_);
    size_t mask = entries_.size() - 1;
    for (const Entry& entry : old) {
      if (entry.value == nullptr) continue;
      size_t at = entry.hash & mask;
      while (entries_[at].value != nullptr) at = (at + 1) & mask;
      entries_[at] = entry;
    }
  }

  std::vector<Entry> entries_;
  size_t count_ = 0;
};

}  // namespace carafe
