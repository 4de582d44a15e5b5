#include "os/memory.h"

namespace carafe::os {

Address reserve_low(size_t bytes) {
  constexpr size_t kStep = 16 * MB;
  // Packed from the bottom, so that the heap can have all the addresses above.
  static Address next = kStep;
  for (Address start = next; start + bytes <= 2 * GB - kStep; start += kStep) {
    if (!reserve_at(start, bytes)) continue;
    next = align_up(start + bytes, kStep);
    return start;
  }
  return 0;
}

}  // namespace carafe::os
