// An open-addressed set of things that have a `name`, found by that name. It does not own them.
// `find` needs no lock; the rest must not run beside `insert`.
#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "base/text.h"

namespace carafe {

template <class T>
class NameTable {
 public:
  T* find(Name name) const {
    const Table* table = current_.load(std::memory_order_acquire);
    return table != nullptr ? table->probe(name, hash_of(name)).second : nullptr;
  }

  /// Returns what the table now has under that name: an earlier one stays.
  T* insert(T* value) {
    if (newest_ == nullptr || 2 * count_ >= newest_->entries.size()) grow();
    u32 hash = hash_of(value->name);
    auto [position, earlier] = newest_->probe(value->name, hash);
    if (earlier != nullptr) return earlier;
    newest_->entries[position].hash = hash;
    newest_->entries[position].value.store(value, std::memory_order_release);
    count_++;
    return value;
  }

  std::vector<T*> values() const {
    std::vector<T*> all;
    for (size_t i = 0; newest_ != nullptr && i < newest_->entries.size(); i++) {
      if (T* value = newest_->entries[i].value) all.push_back(value);
    }
    return all;
  }

 private:
  struct Entry {
    std::atomic<T*> value = nullptr;
    u32 hash = 0;
  };

  struct Table {
    /// Where the name is or would go, and what is there.
    std::pair<size_t, T*> probe(Name name, u32 hash) const {
      size_t mask = entries.size() - 1;
      for (size_t at = hash & mask;; at = (at + 1) & mask) {
        T* value = entries[at].value.load(std::memory_order_acquire);
        if (value == nullptr || (entries[at].hash == hash && value->name == name)) return {at, value};
      }
    }

    std::vector<Entry> entries;
    std::unique_ptr<Table> older;  // which a reader may still be in
  };

  void grow() {
    auto* table =
        new Table{std::vector<Entry>(newest_ == nullptr ? 8 : 2 * newest_->entries.size()), std::move(newest_)};
    newest_.reset(table);
    size_t mask = table->entries.size() - 1;
    for (size_t i = 0; table->older != nullptr && i < table->older->entries.size(); i++) {
      const Entry& entry = table->older->entries[i];
      if (entry.value == nullptr) continue;
      size_t at = entry.hash & mask;
      while (table->entries[at].value != nullptr) at = (at + 1) & mask;
      table->entries[at].hash = entry.hash;
      table->entries[at].value.store(entry.value, std::memory_order_relaxed);
    }
    current_.store(table, std::memory_order_release);
  }

  std::unique_ptr<Table> newest_;
  std::atomic<const Table*> current_ = nullptr;
  size_t count_ = 0;
};

}  // namespace carafe
