#include "model/low_memory.h"

#include <map>

#include "base/check.h"
#include "base/mutex.h"
#include "os/memory.h"
#include "os/paging.h"

namespace carafe::low_memory {
namespace {

constexpr size_t kReserved = 640 * MB;

struct Space {
  Mutex mutex;
  Address start = 0, top = 0, committed = 0;
  std::multimap<size_t, void*> free_chunks;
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
  if (auto reused = space.free_chunks.extract(bytes)) return std::memset(reused.mapped(), 0, bytes);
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
  std::lock_guard lock(space.mutex);
  space.free_chunks.emplace(align_up(bytes, kAlignment), chunk);
}

size_t used() { return space.top - space.start; }

}  // namespace carafe::low_memory
