#include "heap/sizing.h"

#include <algorithm>

#include "base/flags.h"
#include "heap/gang.h"
#include "heap/old_space.h"

namespace carafe::heap {
namespace {

constexpr size_t kSmallestEden = 4 * MB / kRegionSize;
/// Most of what start-up allocates survives, and a short program need never collect it.
constexpr size_t kFirstEden = 16 * MB / kRegionSize;
/// Eden may pass this only to keep in proportion with the old generation.
constexpr size_t kEdenPerWorker = 8 * MB / kRegionSize;
constexpr size_t kLeastHeadroom = 8 * MB, kFirstHeadroom = 32 * MB;
constexpr double kFairShare = 0.03, kMostExcessNanos = 300e6;

size_t scaled(size_t amount, double factor) { return static_cast<size_t>(static_cast<double>(amount) * factor); }

}  // namespace

i64 pause_target_nanos() { return static_cast<i64>(std::clamp<u64>(flags.max_pause_millis, 1, 60'000)) * 1'000'000; }

void Sizing::initialize(size_t limit) {
  room_ = limit_ = limit;
  eden_ = kFirstEden;
  headroom_ = kFirstHeadroom;
  set_goal();
}

double Sizing::generosity() const { return 1 + 3 * excess_nanos_ / kMostExcessNanos; }

YoungPlan Sizing::plan_young() const {
  constexpr size_t kWorthHelp = 256 * KB, kSample = 256 * KB;
  // Where nearly all that survives one collection survives the next, keeping it young only copies it twice. A little
  // stays all the same, to tell when that changes.
  return {.survivor_bytes = survivors_last_ ? kSample : eden_ * kRegionSize / 4,
          .is_parallel = last_.kept_young + last_.promoted_from_eden > kWorthHelp ||
                         nanos_per_region_ * static_cast<double>(eden_) > 500'000,
          .visits_all_roots = false,
          .compaction_nanos = pause_target_nanos() / 2};
}

/// A small eden stays in the processor's cache, so it grows only while collections take a real share of the time.
void Sizing::note_young(const YoungOutcome& outcome, const YoungCost& cost) {
  constexpr double kGrowAbove = 0.02, kShrinkBelow = 0.002;
  constexpr size_t kTellingSample = 64 * KB;
  survivors_last_ = last_.kept_young >= kTellingSample && outcome.promoted_survivors > last_.kept_young * 4 / 5;
  last_ = outcome;
  excess_nanos_ += static_cast<double>(cost.processor_nanos) - kFairShare * static_cast<double>(cost.nanos_since_last);
  excess_nanos_ = std::clamp(excess_nanos_, 0.0, kMostExcessNanos);
  if (cost.eden_regions < eden_ / 2) return;
  double share = static_cast<double>(cost.processor_nanos) / static_cast<double>(cost.nanos_since_last + 1);
  time_share_ = (time_share_ + share) / 2;
  if (time_share_ > kGrowAbove) eden_ += eden_ / 2;
  if (time_share_ < kShrinkBelow) eden_ -= eden_ / 4;
  // A smaller eden would not make the roots take less time.
  if (!outcome.has_compacted) {
    double sample =
        static_cast<double>(cost.processor_nanos - outcome.root_nanos) / static_cast<double>(cost.eden_regions);
    nanos_per_region_ = (nanos_per_region_ + sample) / 2;
  }
  auto within_pause = static_cast<size_t>(static_cast<double>(pause_target_nanos()) / std::max(nanos_per_region_, 1.0));
  size_t old_regions = regions_for(old_space.bytes());
  size_t in_proportion = std::max({scaled(kEdenPerWorker * std::max<size_t>(gang_size(), 2), generosity()),
                                   old_regions / 2, regions_for(flags.initial_heap_size) / 4});
  size_t within_room = (regions_for(room_) - std::min(regions_for(room_), old_regions)) / 4;
  eden_ = std::max(kSmallestEden, std::min({eden_, in_proportion, within_room, kLargestEden}));
  // What survives is bounded by what is alive. Where that is little, a larger eden has no longer pauses, only fewer.
  auto copied_in_a_pause = static_cast<size_t>(pause_target_nanos());  // at a byte a nanosecond
  size_t survived = outcome.kept_young + outcome.promoted_from_eden + outcome.promoted_survivors;
  if (live_ != 0 && live_ < 3 * copied_in_a_pause && survived < 2 * copied_in_a_pause) return;
  eden_ = std::clamp(within_pause, kSmallestEden / 2, eden_);
}

/// Marking should run for at most a fifth of the time. Where it has freed little the program is still growing, and
/// marking often would be in vain.
void Sizing::note_marking(size_t live, size_t promoted, size_t freed) {
  bool is_growing = freed < (live - std::min(live, live_)) / 2;
  live_ = live;
  lead_ = promoted + promoted / 4;
  headroom_ = std::max(scaled(kLeastHeadroom, 2 * generosity() - 1), std::clamp(6 * promoted, live / 4, live * 7 / 8));
  if (is_growing) headroom_ = std::max({headroom_, live / 2, std::min(live, 64 * MB)});
  set_goal();
}

void Sizing::set_goal() {
  size_t free = room_ - std::min(room_, live_);
  size_t wanted =
      std::max<size_t>(headroom_, flags.initial_heap_size - std::min<size_t>(flags.initial_heap_size, live_));
  size_t headroom = std::max(std::min(wanted, free / 2), live_ / 32);
  goal_ = live_ + headroom;
  trigger_ = goal_ - std::clamp(lead_, headroom / 8, headroom * 3 / 4);
  overdue_ = goal_ + std::min(std::max(headroom / 2, kFirstHeadroom), free / 8);
}

void Sizing::note_process(i64 now) {
  constexpr i64 kInterval = 50'000'000;
  static const u64 most = flags.max_memory != 0 ? flags.max_memory : os::available_memory();
  if (now - process_noted_ < kInterval) return;
  process_noted_ = now;
  size_t others = os::private_memory();
  others -= std::min(others, pool.resident() * kRegionSize);
  size_t allowed = most - most / 8;
  // Less than this could not be kept to, and trying would only cost time.
  size_t least = live_ + live_ / 8 + kFirstEden * kRegionSize;
  room_ = std::min(limit_, std::max(least, allowed - std::min(allowed, others)));
  set_goal();
}

void Sizing::note_idleness() { eden_ = kSmallestEden; }

}  // namespace carafe::heap
