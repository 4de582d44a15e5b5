// The old generation. Private to this folder.
//
// Promotion fills the holes that dead objects have left, so most old objects never move. Regions that stay sparse are
// chosen as a marking starts. That notes the cards that refer to them, and young collections then empty a few at a
// time.
#pragma once

#include <array>
#include <unordered_map>
#include <vector>

#include "base/mutex.h"
#include "heap/bitmap.h"

namespace carafe::heap {

/// Bump allocation, by one worker, in the holes of one old region after another.
class HoleCursor {
 public:
  /// 0 if the current hole is too small.
  Address allocate(size_t bytes) {
    if (top_ + bytes > end_) [[unlikely]]
      return 0;
    added_ += bytes;
    return std::exchange(top_, top_ + bytes);
  }
  void take_back(size_t bytes) {
    top_ -= bytes;
    added_ -= bytes;
  }
  /// Moves on to a hole of this size. False if the region has no more.
  bool find_hole(size_t bytes);
  /// Returns how much went into the region that it leaves.
  size_t enter(Region* region);
  /// Brings the region's counts up to date.
  void account();
  Region* region() const { return region_; }

 private:
  Region* region_ = nullptr;
  Address top_ = 0, end_ = 0;
  size_t added_ = 0;     // since the last `account`
  size_t at_entry_ = 0;  // the region's `object_bytes`
};

/// A card with a reference to a sparse region.
struct Remembered {
  u32 region, card;
  bool operator==(const Remembered&) const = default;
};

/// Changes only while the world is stopped, but for `remember`.
class OldSpace {
 public:
  /// An object skips the holes that are too small for it, so each class of sizes has its own cursor. The small ones get
  /// what the medium ones have skipped, and the big ones take fresh regions.
  enum SizeClass : u8 { kSmall, kMedium, kBig };
  static SizeClass size_class_of(size_t bytes) { return bytes <= 256 ? kSmall : bytes <= 16 * KB ? kMedium : kBig; }
  struct alignas(64) Cursors : std::array<HoleCursor, 3> {};

  /// Of objects, dead or alive.
  size_t bytes() const { return bytes_; }
  void add_bytes(size_t bytes) { bytes_ += bytes; }

  /// The fullest region that has holes, or null. Thread-safe.
  Region* take_recyclable(SizeClass size_class);
  /// The cursor of this class has found no more holes in it. Thread-safe.
  void leave(Region& region, SizeClass size_class);

  /// Chooses the regions to empty, with at most `most_moved` bytes in them. Holes for `reserve` bytes are left. In a
  /// crowded heap, fuller regions count as sparse.
  void choose_sparse(size_t reserve, bool is_crowded, size_t most_moved);
  /// How much emptying all the regions that could be chosen would free.
  size_t waste(size_t reserve, bool is_crowded) const;
  bool has_sparse() const { return !sparse_.empty(); }
  /// Empties the buffer. Thread-safe.
  void remember(std::vector<Remembered>& buffer);
  bool is_remembered(const Region& region, const void* slot) const;
  /// Gives the regions that can be emptied in about this time, and dirties the cards that refer to them.
  std::vector<Region*> take_sparse(i64 nanos);
  void forget_sparse();

  /// At the end of a marking: all that is not marked becomes free.
  void sweep();
  /// Looks at all old regions anew.
  void take_stock();

  /// By worker.
  std::vector<Cursors> cursors;

 private:
  std::vector<Region*> worth_emptying(size_t reserve, bool is_crowded) const;

  std::atomic<size_t> bytes_ = 0;
  Mutex mutex_;
  std::vector<Region*> recyclable_;                  // the fullest last
  std::vector<Region*> skipped_;                     // with small holes only
  std::vector<Region*> sparse_;                      // the emptiest last
  std::unordered_map<u32, std::vector<u32>> cards_;  // by sparse region
};

inline OldSpace& old_space = *new OldSpace;

}  // namespace carafe::heap
