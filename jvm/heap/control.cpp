// What each pause does, and what the background thread does between pauses.
//
// A *cycle* begins in a young collection, once the old generation has grown enough. The background thread marks, and
// asks for the young collection that ends the marking. Those that follow empty the sparse regions.
#include <cstdio>

#include "base/flags.h"
#include "heap/marking.h"
#include "heap/state.h"

namespace carafe::heap {
namespace {

constexpr i64 kSecond = 1'000'000'000;

Object* pending_list = nullptr;
std::atomic<u64> collections = 0;
std::atomic<u32> markings_begun = 0, markings_done = 0;
std::atomic<u32> marking_wanted = 0;  // what `markings_begun` should reach
std::atomic<bool> wants_tenuring = false;
Statistics totals;

/// Wakes the background thread.
std::atomic<u32> news = 0;
void tell_background() {
  news++;
  os::wake_one(news);
}

/// Held by whichever thread marks. A pause takes it after the state's.
std::mutex marking_mutex;

class Control {
 public:
  void pause(Collection kind, World& world) {
    std::lock_guard lock(state.mutex);
    i64 began = os::monotonic_time();
    marking.interrupt = true;
    std::lock_guard marking_lock(marking_mutex);
    marking.interrupt = false;
    if (collections == 0) {
      marking.initialize();
      old_space.cursors.resize(gang_size());
    }
    size_t before = occupied_bytes();
    check(world, "before a collection");
    state.is_exhausted = false;
    state.sizing.note_process(began);
    const char* name = kind == Collection::Young ? run_young(world, began) : run_full(world, kind, began);
    if (is_past_room()) name = run_full(world, Collection::Full, began);
    check(world, "after a collection");
    state.eden_top = state.eden_end = 0;
    state.eden_used = 0;
    state.survivors = std::ranges::count(pool.all(), Generation::Survivor, &Region::generation);
    // Near the limit, memory cannot wait to be given back.
    while (pool.trim(regions_for(state.sizing.room()))) continue;

    last_pause_end_ = os::monotonic_time();
    last_pause_nanos_ = last_pause_end_ - began;
    totals = {totals.collection_nanos + last_pause_end_ - began, std::max(totals.most_before_collection, before),
              occupied_bytes()};
    if (flags.print_gc) {
      std::printf("[gc] GC(%zu) Pause %s %zuM->%zuM(%zuM) %.3fms\n", static_cast<size_t>(collections), name,
                  before / MB, occupied_bytes() / MB, pool.resident() * kRegionSize / MB,
                  static_cast<double>(last_pause_end_ - began) / 1e6);
      std::fflush(stdout);
    }
    collections++;
    has_run_since_idle_ |= !is_idle_;
    if (marking.is_active() || marking.has_stale_marks() || has_work_for_pauses() ||
        std::exchange(is_background_asleep_, false))
      tell_background();
  }

  void work_in_background() {
    for (;;) {
      u32 seen = news;
      std::unique_lock lock(state.mutex);
      if (marking.is_active() || marking.has_stale_marks()) {
        lock.unlock();
        if (mark_concurrently()) return;
        continue;
      }
      i64 now = os::monotonic_time(), wake = os::kForever;
      if (has_run_since_idle_ && !has_work_for_pauses() && now >= (wake = last_pause_end_ + idle_delay()))
        become_idle();
      // The program's own allocation usually brings the next pause sooner.
      i64 patience = is_idle_ || is_marking_wanted() ? 2 * last_pause_nanos_ : kSecond / 4;
      if (has_work_for_pauses() && now >= (wake = last_pause_end_ + patience)) return;
      if (now >= next_trim_) {
        give_memory_back(lock);
        continue;
      }
      if (pool.resident() > pool.used()) wake = std::min(wake, next_trim_);
      is_background_asleep_ = wake == os::kForever;
      lock.unlock();
      os::wait_on(news, seen, wake);
    }
  }

 private:
  static void check(World& world, const char* phase) {
    if (flags.verify_heap) verify(world, phase);
  }

  static bool is_marking_wanted() { return static_cast<i32>(marking_wanted - markings_begun) > 0; }
  static bool has_work_for_pauses() { return is_marking_wanted() || old_space.has_sparse(); }

  /// Under stress, a cycle that moves every object starts at every so many collections.
  static constexpr u64 kStressPeriod = 64;

  bool is_cycle_due() const {
    if (marking.is_active()) return false;
    if (flags.stress_gc && collections % kStressPeriod == 0) return true;
    if (old_space.has_sparse()) return false;
    return is_marking_wanted() || old_space.bytes() + last_promoted_ > state.sizing.trigger();
  }

  static bool is_crowded() { return pool.used() * kRegionSize > state.sizing.room() / 8 * 7; }

  /// A long pause is better than being killed for passing the process's limit, as long as it may help.
  bool is_past_room() const {
    size_t room = regions_for(state.sizing.room());
    return room < state.limit && pool.used() > std::max(room, used_after_full_ + used_after_full_ / 8) + room / 16;
  }

  /// Bytes that promotion is expected to put into holes before the next marking ends.
  size_t reserve() const {
    return is_idle_ ? 0 : state.sizing.goal() - std::min(state.sizing.goal(), old_space.bytes());
  }

  void start_marking() {
    constexpr size_t kAlwaysMoved = 8 * MB;
    old_space.choose_sparse(
        reserve(), is_crowded(),
        flags.stress_gc || follow_ups_ > 0 ? SIZE_MAX : std::max(kAlwaysMoved, old_space.bytes() / 8));
    marking.start(state.sizing.is_tight());
    markings_begun++;
    is_drained_ = false;
    bytes_at_start_ = old_space.bytes();
    marking_began_ = os::monotonic_time();
  }

  const char* run_young(World& world, i64 began) {
    // The program has woken if it has filled eden.
    if (state.eden_used >= state.sizing.eden_regions()) is_idle_ = false;
    YoungPlan plan = state.sizing.plan_young();
    bool tenures = wants_tenuring.exchange(false);
    if (tenures) plan.survivor_bytes = 0;
    plan.visits_all_roots = !tenures && is_cycle_due();
    if (plan.visits_all_roots) start_marking();
    plan.is_parallel |= old_space.has_sparse() && !flags.stress_gc;

    i64 processor_time = os::cpu_time(os::current_cpu_clock(), true);
    size_t bytes = old_space.bytes();
    YoungOutcome outcome = collect_young(world, plan);
    processor_time = os::cpu_time(os::current_cpu_clock(), true) - processor_time;
    last_promoted_ = old_space.bytes() - std::min(bytes, old_space.bytes());
    i64 since_last = last_pause_end_ != 0 ? os::monotonic_time() - last_pause_end_ : kSecond / 10;
    state.sizing.note_young(outcome, {state.eden_used, processor_time, since_last});
    if (marking.is_active() && try_to_finish(world, began)) return "Young (Remark)";
    return plan.visits_all_roots ? "Young (Concurrent Start)" : outcome.has_compacted ? "Young (Mixed)" : "Young";
  }

  bool try_to_finish(World& world, i64 began) {
    bool is_overdue =
        old_space.bytes() > state.sizing.overdue() || (flags.stress_gc && collections % kStressPeriod > 1);
    if (!std::exchange(is_drained_, false) && !is_overdue) return false;
    check(world, "before the end of a marking");
    i64 now = os::monotonic_time();
    i64 deadline = std::max(began + pause_target_nanos(), now + pause_target_nanos() / (is_overdue ? 1 : 2));
    if (!marking.finish(world, deadline)) return false;
    size_t before = old_space.bytes();
    old_space.sweep();
    state.sizing.note_marking(marking.traced_bytes(), before - std::min(before, bytes_at_start_),
                              before - std::min(before, old_space.bytes()));
    marking_nanos_ = now - marking_began_;
    end_marking();
    // Sparse regions are chosen by what the marking before found, so a heap that has just shrunk takes another.
    constexpr int kMostFollowUps = 2;
    constexpr size_t kTolerated = 4 * MB;
    bool is_wasteful =
        follow_ups_ < kMostFollowUps && !flags.stress_gc &&
        old_space.waste(reserve(), is_crowded()) > std::max(kTolerated, old_space.bytes() / (is_idle_ ? 8 : 2));
    follow_ups_ = is_wasteful ? follow_ups_ + 1 : 0;
    if (is_wasteful) request_marking(false);
    return true;
  }

  const char* run_full(World& world, Collection kind, i64 began) {
    constexpr int kMostFutile = 4;
    size_t before = occupied_bytes();
    markings_begun++;
    collect_fully(world, kind == Collection::LastResort || state.sizing.is_tight());
    state.sizing.note_marking(old_space.bytes(), 0, before - std::min(before, old_space.bytes()));
    end_marking();
    last_promoted_ = 0;
    used_after_full_ = pool.used();
    i64 end = os::monotonic_time();
    bool is_futile = pool.used() > state.limit - state.limit / 50 && end - began > 4 * (began - last_full_end_);
    futile_ = is_futile ? futile_ + 1 : 0;
    state.is_exhausted = futile_ >= kMostFutile;
    if (kind == Collection::LastResort) futile_ = 0;
    last_full_end_ = end;
    return "Full";
  }

  static void end_marking() {
    markings_done = markings_begun.load();
    os::wake_all(markings_done);
  }

  /// True if all that is left is for a pause to do.
  bool mark_concurrently() {
    std::lock_guard lock(marking_mutex);
    marking.clear_marks();
    if (!marking.is_active() || !marking.advance(std::max<size_t>(1, gang_size() / 4), os::kForever)) return false;
    marking.prepare_to_finish();
    return is_drained_ = true;
  }

  /// A program that has stopped allocating may hold much that it no longer needs. Finding out takes at most a few
  /// percent of one processor.
  i64 idle_delay() const { return std::max(3 * kSecond, 50 * marking_nanos_); }

  void become_idle() {
    has_run_since_idle_ = false;
    is_idle_ = true;
    state.sizing.note_idleness();
    request_marking(true);
  }

  /// Keeps as many regions as were in use at any time since the last call.
  void give_memory_back(std::unique_lock<Mutex>& lock) {
    size_t kept = std::max(pool.take_peak(), regions_for(flags.initial_heap_size));
    if (!is_idle_) kept = std::max(kept, pool.used() - state.eden_used + state.sizing.eden_regions());
    next_trim_ = os::monotonic_time() + kSecond;
    for (u64 seen = collections; seen == collections && pool.trim(kept);) {
      lock.unlock();
      os::yield();
      lock.lock();
    }
  }

  i64 last_pause_end_ = 0, last_pause_nanos_ = 0, last_full_end_ = 0;
  i64 marking_began_ = 0, marking_nanos_ = 0;
  i64 next_trim_ = 0;
  size_t bytes_at_start_ = 0, last_promoted_ = 0, used_after_full_ = 0;
  int follow_ups_ = 0, futile_ = 0;
  bool is_drained_ = false;
  bool is_idle_ = false, has_run_since_idle_ = false;
  bool is_background_asleep_ = false;
};

Control control;

}  // namespace

void collect(Collection kind, World& world) { control.pause(kind, world); }
void work_in_background() { control.work_in_background(); }

u32 request_marking(bool is_thorough) {
  if (is_thorough) wants_tenuring = true;
  u32 number = markings_begun + 1;
  if (marking_wanted.exchange(number) != number) tell_background();
  return number;
}

std::atomic<u32>& markings_ended() { return markings_done; }
Statistics& statistics() { return totals; }
u64 collection_count() { return collections; }
Object*& pending_references() { return pending_list; }

}  // namespace carafe::heap
