// How large eden is, and how far the old generation grows between markings. Private to this folder.
#pragma once

#include "heap/collections.h"
#include "heap/regions.h"

namespace carafe::heap {

/// In regions.
constexpr size_t kLargestEden = 512 * MB / kRegionSize;

class Sizing {
 public:
  /// The limit is the heap's, in bytes.
  void initialize(size_t limit);

  size_t eden_regions() const { return eden_; }
  /// The bytes of old objects at which a marking starts, by which it should end, and beyond which pauses help it.
  size_t trigger() const { return trigger_; }
  size_t goal() const { return goal_; }
  size_t overdue() const { return overdue_; }
  /// The bytes that the heap should stay within.
  size_t room() const { return room_; }
  /// Whether soft references must go.
  bool is_tight() const { return live_ > room_ * 3 / 4; }

  YoungPlan plan_young() const;
  struct YoungCost {
    size_t eden_regions;  // that were in use
    i64 processor_nanos;  // of the collecting thread, which other processes do not disturb
    i64 nanos_since_last;
  };
  void note_young(const YoungOutcome& outcome, const YoungCost& cost);
  /// In bytes of old objects: how many were alive, had been promoted during the marking, and have been freed.
  void note_marking(size_t live, size_t promoted, size_t freed);
  /// Looks at the memory that the rest of the process has taken, if that may matter.
  void note_process(i64 now);
  void note_idleness();

 private:
  void set_goal();
  /// From 1 to 4: how much more than the least memory a small heap gets, since collecting it has long been costly.
  double generosity() const;

  size_t limit_ = 0;
  size_t room_ = 0;  // the limit, or less where the process would pass its own
  size_t eden_ = 0;
  size_t live_ = 0, headroom_ = 0, lead_ = 0;
  size_t trigger_ = 0, goal_ = 0, overdue_ = 0;
  YoungOutcome last_{.kept_young = 0, .promoted_from_eden = SIZE_MAX / 2};
  bool survivors_last_ = false;
  double time_share_ = 0;        // of young collections, smoothed
  double nanos_per_region_ = 0;  // of eden, smoothed
  double excess_nanos_ = 0;      // that collections have taken beyond their fair share
  i64 process_noted_ = 0;
};

i64 pause_target_nanos();

}  // namespace carafe::heap
