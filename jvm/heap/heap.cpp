// Setting the heap up, and allocation.
#include "heap/heap.h"

#include "base/flags.h"
#include "base/text.h"
#include "heap/marking.h"
#include "heap/state.h"

namespace carafe::heap {
namespace {

constexpr size_t kBufferSize = 32 * KB;
constexpr size_t kStressBufferSize = 1 * KB;

bool may_take(size_t regions, bool collected) {
  if ((collected && std::exchange(state.is_exhausted, false)) || pool.used() + regions > state.limit) return false;
  if (collected) return true;
  return state.eden_used + regions <= state.sizing.eden_regions() && !flags.stress_gc;
}

/// The memory is not zeroed yet if `is_dirty` comes back true.
Address take_from_eden(size_t least, size_t& bytes, bool& is_dirty, bool collected) {
  std::lock_guard lock(state.mutex);
  if (flags.stress_gc && !collected) return 0;
  if (state.eden_top + least > state.eden_end) {
    Region* next = may_take(1, collected) ? pool.take(Generation::Eden) : nullptr;
    if (next == nullptr) return 0;
    state.eden_top = next->start();
    state.eden_end = next->end();
    state.eden_used++;
  }
  bytes = std::min(bytes, state.eden_end - state.eden_top);
  is_dirty = region_of(pointer_at<void>(state.eden_top)).is_dirty;
  return std::exchange(state.eden_top, state.eden_top + bytes);
}

Address allocate_large(size_t bytes, bool collected) {
  Region* first = nullptr;
  {
    std::lock_guard lock(state.mutex);
    size_t count = regions_for(bytes);
    if (may_take(count, collected)) first = pool.take(Generation::Eden, count);
    if (first == nullptr) return 0;
    state.eden_used += count;
    first->length = count;
    for (Region& part : std::span(first, count)) part.large_object = first->start();
  }
  for (Region& part : run_of(*first)) {
    if (part.is_dirty)
      std::memset(pointer_at<void>(part.start()), 0, std::min(kRegionSize, first->start() + bytes - part.start()));
    clean_cards(part);
  }
  return first->start();
}

bool is_current(const Object* object) {
  if (address_of(object) >= kAddressLimit || generation_of(object) == Generation::Free) return false;
  return address_of(class_at(object)) % kObjectAlignment == 0 && class_at(object) != nullptr;
}

}  // namespace

Result<void, std::string> initialize() {
  size_t wanted = flags.max_heap_size;
  if (wanted > kAddressLimit) {
    return Failure{concat("A heap of ", wanted / MB, " MB was asked for; the largest that Carafe supports is 32 GB")};
  }
  if (wanted == 0) {
    u64 memory = os::available_memory();
    wanted = std::max(
        {std::min<u64>(memory / 4, kAddressLimit), std::min<u64>(memory / 2, 128 * MB), flags.initial_heap_size});
  }
  // Addresses beyond the limit give a young collection room to copy into, and large objects room despite holes.
  size_t copy_room = 2 * std::min(regions_for(wanted) / 2, kLargestEden) + 64;
  if (!pool.reserve(2 * wanted + copy_room * kRegionSize + 16 * MB) || !starts.initialize() || !marks.initialize() ||
      !initialize_compaction()) {
    return Failure{concat("Could not reserve enough space for ", wanted / KB, "KB object heap")};
  }
  state.limit = std::min(regions_for(wanted), pool.capacity() - std::min(copy_room, pool.capacity() / 2));
  state.sizing.initialize(max_bytes());
  is_current_object = is_current;
  return {};
}

Address allocate(AllocationBuffer& buffer, size_t bytes, bool collected) {
  if (bytes >= kLargeObjectSize) return allocate_large(bytes, collected);
  // Generated code allocates whatever fits the buffer, so a buffer must be smaller than a large object.
  static_assert(kBufferSize < kLargeObjectSize);
  bool refills = bytes <= kBufferSize / 4;
  size_t taken = refills ? std::max(bytes, flags.stress_gc ? kStressBufferSize : kBufferSize) : bytes;
  bool is_dirty = false;
  Address start = take_from_eden(bytes, taken, is_dirty, collected);
  if (start == 0) return 0;
  if (is_dirty) std::memset(pointer_at<void>(start), 0, taken);
  if (refills) buffer = {start + bytes, start + taken};
  return start;
}

void pin(Object* object) { region_of(object).pins++; }
void unpin(Object* object) { region_of(object).pins--; }

size_t max_bytes() { return state.limit * kRegionSize; }
size_t committed_bytes() {
  std::lock_guard lock(state.mutex);
  size_t wanted =
      std::max(regions_for(flags.initial_heap_size), pool.used() - state.eden_used + state.sizing.eden_regions());
  return std::min(std::max(pool.resident(), wanted), state.limit) * kRegionSize;
}

size_t used_bytes() {
  std::lock_guard lock(state.mutex);
  return std::min(occupied_bytes(), max_bytes());
}

size_t occupied_bytes() {
  return old_space.bytes() + (state.survivors + state.eden_used) * kRegionSize - (state.eden_end - state.eden_top);
}

size_t resident_table_bytes() {
  auto [start, end] = extent();
  auto within = [](const void* first, const void* last) {
    return os::resident_within(align_down(address_of(first), os::kPageSize), address_of(last) - address_of(first));
  };
  return within(card_table + (start >> kCardShift), card_table + (end >> kCardShift)) +
         within(&starts.word_of(start), &starts.word_of(end)) + within(&marks.word_of(start), &marks.word_of(end));
}

std::pair<Address, Address> extent() {
  Address start = pool.all().data()->start();
  return {start, start + pool.committed() * kRegionSize};
}

}  // namespace carafe::heap
