#include "os/paging.h"

#include <sys/mman.h>

#include <algorithm>
#include <atomic>

#include "os/memory.h"
#include "os/threads.h"

namespace carafe::os {

bool try_huge_page(Address start) {
  // About twice what the same memory costs in small pages.
  constexpr i64 kSlow = 1'500'000;
  constexpr int kShortestPause = 8, kLongestPause = 256;
  static std::atomic<int> to_decline = 0, pause = kShortestPause;
  void* page = pointer_at<void>(start);
  if (to_decline > 0) {
    to_decline--;
    madvise(page, kHugePageSize, MADV_NOHUGEPAGE);
    return false;
  }
  if (madvise(page, kHugePageSize, MADV_HUGEPAGE) != 0) return false;
  i64 began = monotonic_time();
  populate(start, kHugePageSize);
  bool was_slow = monotonic_time() - began > kSlow;
  if (was_slow) to_decline = pause.load();
  pause = was_slow ? std::min(4 * pause, kLongestPause) : kShortestPause;
  return true;
}

void populate(Address start, size_t bytes) { madvise(pointer_at<void>(start), bytes, MADV_POPULATE_WRITE); }

}  // namespace carafe::os
