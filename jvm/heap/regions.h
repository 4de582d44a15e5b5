// The heap's address space, cut into regions, and the side tables that cover it. Private to this folder.
//
// An object lies within one region, unless it is large: then it has a run of regions to itself, and never moves.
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

/// The later in this list, the more a young collection cares about references to it.
enum class Generation : u8 {
  Free,
  Old,
  Sparse,    // old, and to be emptied once the references to it are known
  Survivor,  // has lived through one collection
  Eden,
  // During a young collection, what the last three become.
  FromSparse,
  FromSurvivor,
  FromEden,
};

inline bool is_old(Generation generation) { return generation == Generation::Old || generation == Generation::Sparse; }

struct Region {
  Address start() const;
  Address end() const { return start() + kRegionSize; }
  size_t index() const;
  Generation& generation() const;
  bool is_large() const { return large_object != 0; }
  /// False for the later regions of a large object.
  bool has_objects() const { return generation() != Generation::Free && (!is_large() || large_object == start()); }
  bool is_pinned() const { return pins.load(std::memory_order_relaxed) != 0; }

  Address large_object;  // the start of the large object that it is part of, or 0
  u32 length;            // of a large object's first region: how many it has
  std::atomic<u32> pins;
  bool is_dirty;   // not known to be all zeros
  bool has_pages;  // came with a huge page

  // Of an old region that is not part of a large object.
  bool is_popular;                 // too many references lead to it for it to be emptied
  u32 object_bytes;                // what the last marking found, and what has been promoted since
  std::atomic<u32> marked_bytes;   // the same for the marking under way
  u32 fullest;                     // `object_bytes` when promotion last found no more room in it
  std::atomic<u32> cards_scanned;  // see young_collection.cpp
};

/// These are indexed by address, not from the heap's start.
inline Region* region_table;
inline Generation* generation_table;

inline size_t Region::index() const { return this - region_table; }
inline Address Region::start() const { return index() << kRegionShift; }
inline Generation& Region::generation() const { return generation_table[index()]; }

inline Region& region_of(const void* address) { return region_table[address_of(address) >> kRegionShift]; }
inline Generation generation_of(const void* address) { return generation_table[address_of(address) >> kRegionShift]; }
inline size_t regions_for(size_t bytes) { return align_up(bytes, kRegionSize) >> kRegionShift; }

inline void clean_cards(const Region& region) {
  std::memset(card_table + (region.start() >> kCardShift), kCleanCard, kRegionSize / kCardSize);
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
  /// Those that are in use or still have their memory.
  size_t resident() const { return used_ + spare_; }
  /// The most in use since this was last called.
  size_t take_peak() { return std::exchange(peak_, used_); }
  std::span<Region> all() const { return {region_table + first_, committed()}; }

  /// Null if the addresses or the system's memory have run out.
  Region* take(Generation generation, size_t count = 1);
  /// Even under stress, where `take` spreads them out.
  Region* take_lowest(Generation generation) { return take_at(find_free(next_, 1), generation, 1); }
  /// With the rest of its large object, if it starts one.
  void give_back(Region& region);
  /// Gives the system the memory of a few of the highest free regions. False if no more than `kept` are resident.
  bool trim(size_t kept);

 private:
  Region* take_at(size_t at, Generation generation, size_t count);
  size_t find_free(size_t from, size_t count) const;

  size_t first_ = 0, committed_ = 0, end_ = 0;
  size_t next_ = 0;  // none below it is free
  size_t used_ = 0, peak_ = 0;
  size_t spare_ = 0;
  size_t spare_end_ = 0;  // none from it on is spare
};

inline RegionPool pool;

/// A region with the rest of its large object, if it starts one.
inline std::span<Region> run_of(Region& region) { return {&region, region.is_large() ? region.length : 1}; }

/// Zeroes the part of a side table that covers these regions, and gives its memory back. The entries of a region must
/// fill whole pages, unless these are all the regions.
template <class T>
void discard_side_table(T* table, size_t covered, std::span<const Region> regions = pool.all()) {
  if (regions.empty()) return;
  Address first = align_down(address_of(table + regions.front().start() / covered), os::kPageSize);
  os::discard(first, align_up(address_of(table + regions.back().end() / covered), os::kPageSize) - first);
}

}  // namespace carafe::heap
