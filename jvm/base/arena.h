// Bump allocation of zeroed memory that is freed all at once. No destructor runs. Not thread-safe.
#pragma once

#include <new>
#include <span>
#include <utility>

#include "base/types.h"

namespace carafe {

class Arena : Pinned {
 public:
  /// Where chunks come from. They are zeroed and 16-byte aligned; `take` gives null when there is no more.
  struct Source {
    void* (*take)(size_t bytes);
    void (*give_back)(void* chunk, size_t bytes);
  };
  static const Source kNativeMemory;

  explicit Arena(const Source& source = kNativeMemory, size_t first_chunk = 8 * KB)
      : source_(source), next_size_(first_chunk) {}
  ~Arena();

  /// Aligned to 8 bytes. Null only if the source is exhausted, which native memory never reports.
  void* allocate(size_t bytes) {
    bytes = align_up(bytes, 8);
    if (bytes > static_cast<size_t>(end_ - top_)) [[unlikely]]
      return allocate_chunk(bytes);
    return std::exchange(top_, top_ + bytes);
  }

  template <class T, class... Arguments>
  T* make(Arguments&&... arguments) {
    return new (allocate(sizeof(T))) T(std::forward<Arguments>(arguments)...);
  }

  /// Zeroed elements; no constructor runs.
  template <class T>
  std::span<T> array(size_t count) {
    return {static_cast<T*>(allocate(count * sizeof(T))), count};
  }

 private:
  struct Chunk {
    Chunk* previous;
    size_t bytes;
  };

  void* allocate_chunk(size_t bytes);

  const Source& source_;
  size_t next_size_;
  Chunk* chunks_ = nullptr;
  u8* top_ = nullptr;
  u8* end_ = nullptr;
};

}  // namespace carafe
