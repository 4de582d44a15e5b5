#include "base/records.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace carafe {

u64 hash_bytes(std::span<const u8> bytes, u64 seed) {
  // The seeded form of XXH3 derives a secret for each long input, which costs more than hashing a small class.
  const u64 parts[] = {XXH3_64bits(bytes.data(), bytes.size()), seed};
  return XXH3_64bits(parts, sizeof parts);
}

}  // namespace carafe
