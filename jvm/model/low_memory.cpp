#include "model/low_memory.h"

#include <algorithm>

#include "base/check.h"
#include "base/flags.h"
#include "base/mutex.h"
#include "model/free_ranges.h"
#include "os/memory.h"
#include "os/paging.h"

namespace carafe::low_memory {
namespace {

constexpr size_t kReserved = 1 * GB;
/// For what cannot be refused: resolved constants, profiles and roots.
constexpr size_t kSlack = 256 * MB;

struct Space {
  Mutex mutex;
  Address start = 0, top = 0, committed = 0;
  std::atomic<size_t> used = 0;
  FreeRanges free;
};
Space& space = *new Space;

}  // namespace

bool initialize() {
  if (space.start != 0) return true;
  space.start = space.top = space.committed = os::reserve_low(kReserved);

  return space.start != 0;
}

void* take(size_t bytes) {
  bytes = align_up(bytes, kAlignment);
  std::lock_guard lock(space.mutex);
  space.used += bytes;
  if (Address reused = space.free.take(bytes)) return std::memset(pointer_at<void>(reused), 0, bytes);
  if (space.top + bytes > space.committed) {
    size_t more = align_up(space.top + bytes - space.committed, os::kHugePageSize);
    if (space.committed + more > space.start + kReserved || !os::commit(space.committed, more)) {
      fatal("out of memory for class metadata, with %zu MB in use", used() / MB);
    }
    if (space.committed >= space.start + os::kSmallPagesFirst) os::try_huge_page(space.committed);
    space.committed += more;
  }
  return pointer_at<void>(std::exchange(space.top, space.top + bytes));
}

void give_back(void* chunk, size_t bytes) {
  constexpr size_t kWorthDiscarding = 64 * KB;
  bytes = align_up(bytes, kAlignment);
  std::lock_guard lock(space.mutex);
  space.used -= bytes;
  auto [start, end] = space.free.add(address_of(chunk), bytes);
  start = std::max(align_up(start, kWorthDiscarding), align_down(address_of(chunk), kWorthDiscarding));
  end = std::min(align_down(end, kWorthDiscarding), align_up(address_of(chunk) + bytes, kWorthDiscarding));
  if (start < end) os::discard(start, end - start);
}

size_t used() { return space.used; }
size_t limit() {
  return std::min(kReserved - kSlack, flags.max_metadata_size != 0 ? flags.max_metadata_size : SIZE_MAX);
}
std::pair<Address, Address> extent() { return {space.start, space.committed}; }

}  // namespace carafe::low_memory
