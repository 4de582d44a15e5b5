// The heap's address space, cut into regions, and the side tables that cover it. Private to this folder.
//
// An object lies within one region, unless it is large: then it has a run of regions to itself, and never moves.
// An old region can be walked from its start to its top, since any gap in it is zeroed.
#pragma once

#include <vector>

#include "heap/barrier.h"
#include "model/class.h"
#include "os/memory.h"

namespace carafe::heap {

constexpr int kRegionShift = 18;
constexpr size_t kRegionSize = size_t{1} << kRegionShift;
constexpr size_t kLargeObjectSize = kRegionSize / 2;
constexpr size_t kCardSize = size_t{1} << kCardShift;
constexpr Address kAddressLimit = Address{1} << (32 + kReferenceShift);

enum class Generation : u8 {
  Free,
  Old,
  Survivor,  // has lived through one collection
  Eden,
  // During a young collection, what the last two become.
  FromSurvivor,
  FromEden,
};

struct Region {
  Address start() const;
  Address end() const { return start() + kRegionSize; }
  size_t index() const;
  Generation& generation() const;
  bool is_large() const { return large_object != 0; }
  /// False for the later regions of a large object.
  bool has_objects() const { return generation() != Generation::Free && (!is_large() || large_object == start()); }

  Address top;           // the end of its objects; for a large one, beyond the region
  Address large_object;  // the start of the large object that it is part of, or 0
  std::atomic<u32> pins;
  bool is_dirty;   // not known to be all zeros
  bool has_pages;  // came with a huge page
};

/// These are indexed by address, not from the heap's start.
inline Region* region_table;
inline Generation* generation_table;
/// For each card of an old region: the offset in the region, in words, of an object at or before the card's start.
inline u16* object_start_table;

inline size_t Region::index() const { return this - region_table; }
inline Address Region::start() const { return index() << kRegionShift; }
inline Generation& Region::generation() const { return generation_table[index()]; }

inline Region& region_of(const void* address) { return region_table[address_of(address) >> kRegionShift]; }
inline Generation generation_of(const void* address) { return generation_table[address_of(address) >> kRegionShift]; }
inline size_t regions_for(size_t bytes) { return align_up(bytes, kRegionSize) >> kRegionShift; }

inline void clean_cards(const Region& region) {
  std::memset(card_table + (region.start() >> kCardShift), kCleanCard, kRegionSize / kCardSize);
}

/// Notes that a walk of an old region may begin at `start`, for the cards that begin in these bytes.
inline void record_object_start(Address start, size_t bytes) {
  for (Address card = align_up(start, kCardSize); card < start + bytes; card += kCardSize) {
    object_start_table[card >> kCardShift] = (start & (kRegionSize - 1)) >> kReferenceShift;
  }
}

/// Commits a zeroed table with an entry for every `covered` bytes of all addresses that the heap can have.
template <class T>
T* make_side_table(size_t covered, Address (*reserve)(size_t) = os::reserve) {
  size_t bytes = kAddressLimit / covered * sizeof(T);
  Address table = reserve(bytes);
  return table != 0 && os::commit_sparse(table, bytes) ? pointer_at<T>(table) : nullptr;
}

/// Hands out regions, lowest first. Not thread-safe.
class RegionPool {
 public:
  /// Takes as much of `wanted_bytes` as there are addresses for.
  bool reserve(size_t wanted_bytes);
  size_t capacity() const { return end_ - first_; }
  size_t used() const { return used_; }
  size_t committed() const { return committed_ - first_; }
  std::span<Region> all() const { return {region_table + first_, committed()}; }

  /// Null if the addresses or the system's memory have run out.
  Region* take(Generation generation, size_t count = 1);
  /// Even under stress, where `take` spreads them out.
  Region* take_lowest(Generation generation) { return take_at(find_free(next_, 1), generation, 1); }
  /// With the rest of its large object, if it starts one.
  void give_back(Region& region);
  /// Returns the memory of all but the lowest `kept` free regions to the system.
  void trim(size_t kept);

 private:
  Region* take_at(size_t at, Generation generation, size_t count);
  size_t find_free(size_t from, size_t count) const;

  size_t first_ = 0, committed_ = 0, end_ = 0;
  size_t next_ = 0;  // none below it is free
  size_t used_ = 0;
};

inline RegionPool pool;

/// A region with the rest of its large object, if it starts one.
inline std::span<Region> run_of(Region& region) {
  return {&region, region.is_large() ? regions_for(region.top - region.start()) : 1};
}

}  // namespace carafe::heap
