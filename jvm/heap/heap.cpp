// Allocation, and the policy: how large eden is, and when to collect everything.
#include "heap/heap.h"

#include <cstdio>

#include "base/flags.h"
#include "base/mutex.h"
#include "base/text.h"
#include "heap/tracing.h"
#include "os/threads.h"

namespace carafe::heap {
namespace {

constexpr size_t kBufferSize = 32 * KB;
constexpr size_t kStressBufferSize = 1 * KB;
constexpr size_t kSmallestEden = 4 * MB / kRegionSize;
/// Most of what start-up allocates survives, and a short program need never collect it.
constexpr size_t kFirstEden = 16 * MB / kRegionSize;
/// Eden may pass this only to keep in proportion with the old generation.
constexpr size_t kRoomyEden = 64 * MB / kRegionSize;
constexpr size_t kLargestEden = 256 * MB / kRegionSize;
constexpr size_t kFirstFullThreshold = 96 * MB / kRegionSize;

/// Sizes are in regions.
struct State {
  Mutex mutex;
  size_t limit = 0;
  size_t eden_limit = kFirstEden;
  size_t eden_used = 0;
  size_t full_threshold = 0;
  size_t live_after_full = 0;
  Region* eden = nullptr;
  Object* pending_references = nullptr;
  std::atomic<u64> collections = 0;
  Statistics statistics;
  i64 last_collection_end = 0;
  YoungOutcome last_young;
  bool survivors_last = false;
  double time_share = 0;  // of young collections, smoothed
};
State state;

bool may_take(size_t regions, bool collected) {
  if (pool.used() + regions > state.limit) return false;
  return collected || (state.eden_used + regions <= state.eden_limit && !flags.stress_gc);
}

/// The memory is not zeroed yet if `is_dirty` comes back true.
Address take_from_eden(size_t least, size_t& bytes, bool& is_dirty, bool collected) {
  std::lock_guard lock(state.mutex);
  if (flags.stress_gc && !collected) return 0;
  if (state.eden == nullptr || state.eden->top + least > state.eden->end()) {
    Region* next = may_take(1, collected) ? pool.take(Generation::Eden) : nullptr;
    if (next == nullptr) return 0;
    state.eden = next;
    state.eden_used++;
  }
  bytes = std::min(bytes, state.eden->end() - state.eden->top);
  is_dirty = state.eden->is_dirty;
  return std::exchange(state.eden->top, state.eden->top + bytes);
}

Address allocate_large(size_t bytes, bool collected) {
  Region* first = nullptr;
  {
    std::lock_guard lock(state.mutex);
    size_t count = regions_for(bytes);
    if (may_take(count, collected)) first = pool.take(Generation::Eden, count);
    if (first == nullptr) return 0;
    state.eden_used += count;
    first->top = first->start() + bytes;
    for (Region& part : std::span(first, count)) part.large_object = first->start();
  }
  for (Region& part : run_of(*first)) {
    if (part.is_dirty) std::memset(pointer_at<void>(part.start()), 0, std::min(kRegionSize, first->top - part.start()));
    clean_cards(part);
  }
  return first->start();
}

/// A small eden stays in the processor's cache, so it grows only while collections take a real share of the time.
void resize_eden(i64 start, i64 end) {
  constexpr double kGrowAbove = 0.02, kShrinkBelow = 0.002;
  double share = static_cast<double>(end - start) / static_cast<double>(end - state.last_collection_end + 1);
  state.time_share = (state.time_share + share) / 2;
  if (state.time_share > kGrowAbove) state.eden_limit *= 2;
  if (state.time_share < kShrinkBelow) state.eden_limit -= state.eden_limit / 4;
  state.eden_limit = std::clamp(state.eden_limit, kSmallestEden, std::clamp(pool.used() / 2, kRoomyEden, kLargestEden));
}

void collect_young_by_history(World& world, bool moves_everything) {
  constexpr size_t kWorthHelp = 256 * KB, kSample = 256 * KB;
  const YoungOutcome& last = state.last_young;
  // Where nearly all that survives one collection survives the next, keeping it young only copies it twice. A little
  // stays all the same, to tell when that changes.
  YoungOutcome outcome = collect_young(
      world, {.survivor_bytes = state.survivors_last ? kSample : state.eden_limit * kRegionSize / 4,
              .is_parallel = state.collections == 1 || last.kept_young + last.promoted_from_eden > kWorthHelp,
              .moves_everything = moves_everything});
  state.survivors_last = last.kept_young >= kSample / 2 && outcome.promoted_survivors > last.kept_young * 4 / 5;
  state.last_young = outcome;
}

void set_full_threshold() {
  size_t live = state.live_after_full = pool.used();
  size_t wanted = std::max({kFirstFullThreshold, regions_for(flags.initial_heap_size), live * 5 / 2});
  state.full_threshold = std::min(wanted, live + (state.limit - std::min(live, state.limit)) * 3 / 4);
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
  size_t copy_room = 2 * std::min(regions_for(wanted), kLargestEden) + 8;
  if (!pool.reserve(2 * wanted + copy_room * kRegionSize + 16 * MB) || !marks.initialize() ||
      !initialize_compaction()) {
    return Failure{concat("Could not reserve enough space for ", wanted / KB, "KB object heap")};
  }
  state.limit = std::min(regions_for(wanted), pool.capacity() - std::min(copy_room, pool.capacity() / 2));
  state.last_collection_end = os::monotonic_time();
  set_full_threshold();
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

Collection collect(Collection kind, World& world) {
  constexpr u64 kStressMovesAllEvery = 64;
  std::lock_guard lock(state.mutex);
  i64 start = os::monotonic_time();
  size_t before = pool.used();
  u64 number = state.collections++;
  state.eden = nullptr;
  state.eden_used = 0;
  if (kind == Collection::Young) {
    collect_young_by_history(world, flags.stress_gc && number % kStressMovesAllEvery == 0);
    resize_eden(start, os::monotonic_time());
    if (pool.used() > state.full_threshold) kind = Collection::Full;
  }
  if (kind != Collection::Young) {
    collect_fully(world, kind == Collection::LastResort || state.live_after_full > state.limit * 3 / 4);
    set_full_threshold();
    pool.trim(state.eden_limit + state.live_after_full / 2);
  }
  state.last_collection_end = os::monotonic_time();
  state.statistics = {state.statistics.collection_nanos + state.last_collection_end - start,
                      std::max(state.statistics.most_before_collection, before * kRegionSize),
                      pool.used() * kRegionSize};
  if (flags.print_gc) {
    std::printf("[gc] GC(%zu) Pause %s %zuM->%zuM(%zuM) %.3fms\n", static_cast<size_t>(number),
                kind == Collection::Young ? "Young" : "Full", before * kRegionSize / MB, pool.used() * kRegionSize / MB,
                pool.committed() * kRegionSize / MB, static_cast<double>(state.last_collection_end - start) / 1e6);
    std::fflush(stdout);
  }
  return kind;
}

Statistics& statistics() { return state.statistics; }
u64 collection_count() { return state.collections; }

Object*& pending_references() { return state.pending_references; }

void pin(Object* object) { region_of(object).pins++; }
void unpin(Object* object) { region_of(object).pins--; }

size_t max_bytes() { return state.limit * kRegionSize; }
size_t committed_bytes() {
  return std::min(std::max(pool.committed(), regions_for(flags.initial_heap_size)), state.limit) * kRegionSize;
}

size_t used_bytes() {
  std::lock_guard lock(state.mutex);
  size_t unused = state.eden != nullptr ? state.eden->end() - state.eden->top : 0;
  return std::min(pool.used() * kRegionSize - unused, committed_bytes());
}

}  // namespace carafe::heap
