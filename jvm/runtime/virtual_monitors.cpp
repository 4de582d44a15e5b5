// The states and flags here are java.lang.VirtualThread's, which acts on them once the thread is off its carrier.
#include "runtime/virtual_monitors.h"

#include "base/mutex.h"
#include "model/loader.h"
#include "runtime/exceptions.h"
#include "runtime/java_threads.h"
#include "runtime/known.h"
#include "runtime/monitor.h"
#include "runtime/monitors.h"

namespace carafe {

struct Blocker : Waiter {
  Monitor* monitor = nullptr;
  Root virtual_thread = nullptr;
  u64 recursions = 0;
  i64 millis = 0;
  bool is_waiting = false;  // in Object.wait, which ends by entering again
  bool has_yielded = false;
  bool is_queued = false;  // among the monitor's blockers
};

namespace {

enum State : i32 { kBlocking = 12, kBlocked, kWaiting = 15, kWait, kTimedWaiting, kTimedWait };

struct Fields {
  static const Fields& get() {
    static const Fields fields;
    return fields;
  }

  Class* klass = Loader::boot().find_class("java/lang/VirtualThread");
  u32 state = offset_of_field(klass, "state");
  u32 is_listed = offset_of_field(klass, "onWaitingList");
  KnownField<Object*> next{offset_of_field(klass, "next")};
  KnownField<bool> notified{offset_of_field(klass, "notified")};
  KnownField<i64> timeout{offset_of_field(klass, "timeout")};
};

std::atomic<i32>& state_of(Object* virtual_thread) { return virtual_thread->at<std::atomic<i32>>(Fields::get().state); }

/// Guards every monitor's `blockers`, and the list of threads to unblock.
Mutex mutex;
std::atomic<u32> list_signal;

Root list_head() {
  static Root head = strong_roots().add(nullptr);
  return head;
}

void enqueue(Blocker& blocker) {
  std::lock_guard lock(mutex);
  if (std::exchange(blocker.is_queued, true)) return;
  blocker.monitor->blockers.push_back(&blocker);
  blocker.monitor->has_blockers = true;
}

void dequeue(Blocker& blocker) {
  std::lock_guard lock(mutex);
  if (!std::exchange(blocker.is_queued, false)) return;
  blocker.monitor->blockers.remove(&blocker);
  blocker.monitor->has_blockers = !blocker.monitor->blockers.empty();
}

bool can_block(const Thread& thread) {
  return thread.continuation != nullptr && thread.continuation->is_virtual != 0 &&
         thread.current_thread != thread.platform_thread && pinning_of(thread) == Yielding::Resumed;
}

Blocker& leave_blocker(Thread& thread, Object* object) {
  thread.blocker = new Blocker;
  thread.blocker->monitor = &inflate(object);
  thread.blocker->monitor->users++;
  thread.blocker->virtual_thread = strong_roots().add(thread.current_thread);
  return *thread.blocker;
}

bool freeze_as(Thread& thread, Blocker& blocker, State state) {
  if (freeze(&thread) != Yielding::Frozen) return false;
  state_of(*blocker.virtual_thread) = state;
  return true;
}

}  // namespace

void notify_blocker(Waiter& waiter) {
  auto& blocker = static_cast<Blocker&>(waiter);
  Object* virtual_thread = *blocker.virtual_thread;
  Fields::get().notified.set(virtual_thread, true);
  std::atomic_thread_fence(std::memory_order_seq_cst);
  if (i32 state = state_of(virtual_thread); state == kWait || state == kTimedWait)
    state_of(virtual_thread).compare_exchange_strong(state, kBlocked);
  enqueue(blocker);
}

void unblock_one(Monitor& monitor) {
  {
    std::lock_guard lock(mutex);
    if (monitor.blockers.empty()) return;
    Blocker* blocker = monitor.blockers.front();
    monitor.blockers.pop_front();
    monitor.has_blockers = !monitor.blockers.empty();
    blocker->is_queued = false;
    Object* virtual_thread = *blocker->virtual_thread;
    if (virtual_thread->at<std::atomic<bool>>(Fields::get().is_listed).exchange(true)) return;
    Fields::get().next.set(virtual_thread, *list_head());
    RootList::set(list_head(), virtual_thread);
    list_signal++;
  }
  os::wake_one(list_signal);
}

Object* take_threads_to_unblock(Thread& thread) {
  while (true) {
    u32 seen = list_signal;
    {
      std::lock_guard lock(mutex);
      if (Object* first = std::exchange(*list_head(), nullptr)) return first;
    }
    SafeScope safe(thread);
    os::wait_on(list_signal, seen);
  }
}

void enter_or_block(Thread* thread, Object* object) {
  if (monitor_try_enter(*thread, object)) return;
  if (!can_block(*thread)) return monitor_enter(*thread, object);
  leave_blocker(*thread, object);
}

void wait_or_block(Thread* thread, Object* object, i64 millis) {
  if (!can_block(*thread) || millis < 0 || !holds_monitor(*thread, object) ||
      known::thread_interrupted.get(thread->current_thread)) {
    HandleMark mark(*thread);
    return monitor_wait(*thread, thread->handle(object), millis).leave_pending();
  }
  Blocker& blocker = leave_blocker(*thread, object);
  blocker.is_waiting = true;
  blocker.millis = millis;
}

Yielding advance(Thread* thread, Blocker* blocker) {
  Monitor& monitor = *blocker->monitor;
  if (blocker->is_waiting && !std::exchange(blocker->has_yielded, true)) {
    Fields::get().notified.set(*blocker->virtual_thread, false);
    Fields::get().timeout.set(*blocker->virtual_thread, blocker->millis);
    blocker->recursions = std::exchange(monitor.recursions, 0);
    monitor.waiting.push(blocker);
    monitor.release();
    // If there is no memory to freeze into, this is a spurious wake-up.
    if (freeze_as(*thread, *blocker, blocker->millis == 0 ? kWaiting : kTimedWaiting)) return Yielding::Frozen;
  }
  if (!monitor.try_enter(*thread)) {
    enqueue(*blocker);
    if (!monitor.try_enter(*thread)) {
      if (freeze_as(*thread, *blocker, kBlocking)) return Yielding::Frozen;
      SafeScope safe(*thread);
      monitor.enter_blocking(*thread);
    }
  }
  dequeue(*blocker);
  bool was_interrupted = false;
  if (blocker->is_waiting && !blocker->notified) {
    monitor.waiting.remove(blocker);
    was_interrupted = known::thread_interrupted.get(*blocker->virtual_thread);
  }
  monitor.recursions = blocker->recursions;
  monitor.users--;
  strong_roots().remove(blocker->virtual_thread);
  delete blocker;
  if (was_interrupted) raise(*thread, errors::kInterruptedException);
  return Yielding::Done;
}

}  // namespace carafe
