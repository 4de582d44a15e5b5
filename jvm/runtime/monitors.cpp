#include "runtime/monitors.h"

#include <algorithm>

#include "base/mutex.h"
#include "os/memory.h"
#include "runtime/exceptions.h"
#include "runtime/java_threads.h"
#include "runtime/known.h"
#include "runtime/monitor.h"
#include "runtime/observer.h"

namespace carafe {
namespace {

using namespace lock_word;

constexpr u32 kOwnerMask = ~kRecursionMask;

/// Monitors are numbered by their place in one reservation, so they never move.
class MonitorTable {
 public:
  Monitor& of(u32 word) const { return monitors_[word >> kPayloadShift]; }
  u32 word_of(const Monitor& monitor) const {
    return static_cast<u32>(&monitor - monitors_) << kPayloadShift | kInflated;
  }

  Monitor& take() {
    std::lock_guard lock(mutex_);
    if (free_.empty()) grow();
    in_use.push_back(free_.back());
    free_.pop_back();
    return *new (in_use.back()) Monitor();
  }

  /// With the world stopped.
  void give_back(Monitor* monitor) { free_.push_back(monitor); }

  std::vector<Monitor*> in_use;

 private:
  void grow() {
    constexpr size_t kMost = 1 << 26, kBatch = 128;
    if (monitors_ == nullptr) monitors_ = pointer_at<Monitor>(os::reserve(kMost * sizeof(Monitor)));
    static_assert(kBatch * sizeof(Monitor) % os::kPageSize == 0);
    if (monitors_ == nullptr || count_ == kMost ||
        !os::commit(address_of(monitors_ + count_), kBatch * sizeof(Monitor))) {
      fatal("out of memory for monitors");
    }
    for (size_t i = 0; i < kBatch; i++) free_.push_back(&monitors_[count_++]);
  }

  Mutex mutex_;
  Monitor* monitors_ = nullptr;
  size_t count_ = 0;
  std::vector<Monitor*> free_;
};

MonitorTable& table = *new MonitorTable;

u32 tag_of(u32 word) { return word & kTagMask; }

u32 next_hash(Thread& thread) {
  u32& x = thread.hash_seed;
  do {
    x ^= x << 13;
    x ^= x >> 17;
    x ^= x << 5;
  } while (x >> kPayloadShift == 0);
  return x >> kPayloadShift;
}

void tell_debugger(Thread& thread, Observer::Wait stage, Handle<> object, i64 detail = 0) {
  if (is_debugged && observer != nullptr && !thread.avoids_java)
    observer.load()->monitor_used(thread, stage, object, detail);
}

}  // namespace

/// Any thread may do this, the owner or not: every change of a lock word is a compare-and-swap.
Monitor& inflate(Object* object) {
  u32 word = object->lock_word();
  if (tag_of(word) == kInflated) return table.of(word);
  Monitor& monitor = table.take();
  do {
    // Another thread was first. The next collection frees this monitor, which has no object.
    if (tag_of(word) == kInflated) return table.of(word);
    bool is_thin = tag_of(word) == kThin;
    monitor.owner = is_thin ? word & kOwnerMask : 0;
    monitor.recursions = is_thin ? (word & kRecursionMask) / kOneRecursion : 0;
    monitor.hash = is_thin ? 0 : word >> kPayloadShift;
  } while (!object->lock_word().compare_exchange_strong(word, table.word_of(monitor)));
  monitor.object = object;
  return monitor;
}

bool monitor_try_enter(Thread& thread, Object* object) {
  u32 word = object->lock_word();
  while (tag_of(word) == kThin || word == 0) {
    if (word != 0 && (word & kOwnerMask) != thread.thin_lock) return false;
    if ((word & kRecursionMask) == kRecursionMask) break;
    if (object->lock_word().compare_exchange_weak(word, word == 0 ? thread.thin_lock : word + kOneRecursion))
      return true;
  }
  return inflate(object).try_enter(thread);
}

void monitor_enter(Thread& thread, Object* object) {
  constexpr int kSpins = 50;
  for (int spins = 0; spins < kSpins; spins++) {
    if (monitor_try_enter(thread, object)) return;
    __builtin_ia32_pause();
  }
  Monitor& monitor = inflate(object);
  monitor.users++;
  thread.awaited = Handle<>::at(&monitor.object);
  tell_debugger(thread, Observer::Wait::Blocks, Handle<>::at(&monitor.object));
  {
    StatusScope status(thread, ThreadStatus::Blocked);
    SafeScope safe(thread);
    monitor.enter_blocking(thread);
  }
  thread.awaited = {};
  tell_debugger(thread, Observer::Wait::Entered, Handle<>::at(&monitor.object));
  monitor.users--;
}

bool monitor_exit(Thread& thread, Object* object) {
  u32 word = object->lock_word();
  while ((word & kOwnerMask) == thread.thin_lock) {
    if (object->lock_word().compare_exchange_weak(word, word == thread.thin_lock ? 0 : word - kOneRecursion))
      return true;
  }
  if (tag_of(word) != kInflated) return false;
  Monitor& monitor = table.of(word);
  if (monitor.owner.load(std::memory_order_relaxed) != thread.thin_lock) return false;
  if (monitor.recursions > 0) {
    monitor.recursions--;
  } else {
    monitor.release();
  }
  return true;
}

bool holds_monitor(const Thread& thread, Object* object) {
  u32 word = object->lock_word();
  return (tag_of(word) == kInflated ? table.of(word).owner.load() : word & kOwnerMask) == thread.thin_lock;
}

Thrown raise_not_owner(Thread& thread) {
  return raise(thread, errors::kIllegalMonitorStateException, "current thread is not owner");
}

Result<void> monitor_wait(Thread& thread, Handle<> object, i64 millis) {
  if (millis < 0) return raise(thread, errors::kIllegalArgumentException, "timeout value is negative");
  if (!holds_monitor(thread, object.get())) return raise_not_owner(thread);
  tell_debugger(thread, Observer::Wait::Waits, object, millis);
  if (is_interrupted(thread, true)) return raise(thread, errors::kInterruptedException);

  Monitor& monitor = inflate(object.get());
  Waiter waiter{&thread};
  i64 deadline = millis == 0 ? os::kForever : deadline_after(millis, 1'000'000);
  u64 recursions = std::exchange(monitor.recursions, 0);
  monitor.users++;
  thread.awaited = Handle<>::at(&monitor.object);
  monitor.waiting.push(&waiter);
  {
    StatusScope status(thread, millis == 0 ? ThreadStatus::Waiting : ThreadStatus::TimedWaiting);
    monitor.release();
    while (!waiter.notified && !is_interrupted(thread, false) && (millis == 0 || os::monotonic_time() < deadline)) {
      SafeScope safe(thread);
      thread.wake_up.park(deadline);
    }
    if (!monitor.try_enter(thread)) {
      set_status(thread, ThreadStatus::Blocked);
      SafeScope safe(thread);
      monitor.enter_blocking(thread);
    }
  }
  (waiter.notified ? monitor.notified : monitor.waiting).remove(&waiter);
  monitor.recursions = recursions;
  thread.awaited = {};
  monitor.users--;
  tell_debugger(thread, Observer::Wait::Waited, object, !waiter.notified && !is_interrupted(thread, false) ? 1 : 0);
  // One that was both notified and interrupted returns normally, so that the notification is not lost (JLS 17.2.4).
  if (!waiter.notified && is_interrupted(thread, true)) return raise(thread, errors::kInterruptedException);
  return {};
}

Result<void> monitor_notify(Thread& thread, Object* object, bool all) {
  if (!holds_monitor(thread, object)) return raise_not_owner(thread);
  u32 word = object->lock_word();
  if (tag_of(word) != kInflated) return {};
  Monitor& monitor = table.of(word);
  while (Waiter* waiter = monitor.waiting.pop()) {
    waiter->notified = true;
    if (waiter->thread != nullptr) {
      set_status(*waiter->thread, ThreadStatus::Blocked);
      monitor.notified.push(waiter);
    } else {
      notify_blocker(*waiter);
    }
    if (!all) break;
  }
  return {};
}

i32 identity_hash(Thread& thread, Object* object) {
  u32 word = object->lock_word();
  if (word == 0) {
    u32 hashed = next_hash(thread) << kPayloadShift | kHashed;
    if (object->lock_word().compare_exchange_strong(word, hashed)) word = hashed;
  }
  if (tag_of(word) == kHashed) return static_cast<i32>(word >> kPayloadShift);
  Monitor& monitor = inflate(object);
  if (u32 none = 0; monitor.hash == 0) monitor.hash.compare_exchange_strong(none, next_hash(thread));
  return static_cast<i32>(monitor.hash);
}

void deflate_monitors() {
  std::erase_if(table.in_use, [](Monitor* monitor) {
    if (monitor->object != nullptr) {
      if (monitor->owner != 0 || monitor->users != 0) return false;
      monitor->object->lock_word() = monitor->hash != 0 ? monitor->hash << kPayloadShift | kHashed : 0;
    }
    table.give_back(monitor);
    return true;
  });
}

void visit_monitors(RootVisitor& visitor) {
  for (Monitor* monitor : table.in_use) visitor.visit(&monitor->object);
}

}  // namespace carafe
