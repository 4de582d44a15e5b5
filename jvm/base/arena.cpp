#include "base/arena.h"

#include <mimalloc.h>

#include <algorithm>

#include "base/check.h"

namespace carafe {

const Arena::Source Arena::kNativeMemory = {[](size_t bytes) {
                                              void* chunk = mi_zalloc(bytes);
                                              if (chunk == nullptr)
                                                fatal("out of native memory (%zu bytes wanted)", bytes);
                                              return chunk;
                                            },
                                            [](void* chunk, size_t) { mi_free(chunk); }};

Arena::~Arena() {
  while (chunks_ != nullptr) {
    Chunk* chunk = std::exchange(chunks_, chunks_->previous);
    source_.give_back(chunk, chunk->bytes);
  }
}

void* Arena::allocate_chunk(size_t bytes) {
  constexpr size_t kLargestChunk = 64 * KB;
  // A large request gets a chunk of its own, so that the current one stays in use.
  bool alone = bytes + sizeof(Chunk) > next_size_ / 2;
  size_t size = alone ? align_up(bytes + sizeof(Chunk), 16) : next_size_;
  void* memory = source_.take(size);
  if (memory == nullptr) return nullptr;
  chunks_ = new (memory) Chunk{chunks_, size};
  u8* start = reinterpret_cast<u8*>(chunks_ + 1);
  if (!alone) {
    top_ = start + bytes;
    end_ = static_cast<u8*>(memory) + size;
  }
  next_size_ = std::min(next_size_ * 2, std::max(next_size_, kLargestChunk));
  return start;
}

}  // namespace carafe
