// An inflated lock. Private to this folder; see runtime/monitors.h.
#pragma once

#include <list>

#include "runtime/thread.h"

namespace carafe {

struct Monitor;
struct Waiter;

Monitor& inflate(Object* object);
/// For virtual threads that have left their carriers; see runtime/virtual_monitors.h.
void notify_blocker(Waiter& waiter);
void unblock_one(Monitor& monitor);

struct Waiter {
  Thread* thread = nullptr;  // null for a Blocker
  std::atomic<bool> notified = false;
  Waiter* next = nullptr;
};

/// First in, first out.
struct WaiterQueue {
  void push(Waiter* waiter) {
    waiter->next = nullptr;
    (first == nullptr ? first : last->next) = waiter;
    last = waiter;
  }
  Waiter* pop() { return first == nullptr ? nullptr : std::exchange(first, first->next); }
  void remove(Waiter* waiter) {
    Waiter* previous = nullptr;
    for (Waiter* at = first; at != nullptr; previous = std::exchange(at, at->next)) {
      if (at != waiter) continue;
      (previous == nullptr ? first : previous->next) = at->next;
      if (last == at) last = previous;
      return;
    }
  }

  Waiter* first = nullptr;
  Waiter* last = nullptr;
};

struct alignas(64) Monitor {
  bool try_enter(const Thread& thread) {
    u32 seen = owner.load(std::memory_order_relaxed);
    if (seen == thread.thin_lock) {
      recursions++;
      return true;
    }
    return seen == 0 && owner.compare_exchange_strong(seen, thread.thin_lock);
  }

  /// The caller is counted in `users`, and is Safe.
  void enter_blocking(const Thread& thread) {
    while (true) {
      has_sleepers = 1;
      if (try_enter(thread)) return;
      os::wait_on(has_sleepers, 1);
    }
  }

  /// Those notified are woken only now, since they could do nothing before. One at a time: each wakes the next.
  void release() {
    Waiter* woken = notified.pop();
    Thread* thread = woken != nullptr ? woken->thread : nullptr;
    owner = 0;
    if (thread != nullptr) thread->wake_up.unpark();
    if (has_sleepers != 0 && has_sleepers.exchange(0) != 0) os::wake_one(has_sleepers);
    if (has_blockers) unblock_one(*this);
  }

  std::atomic<u32> owner;  // a Thread::thin_lock, or 0
  std::atomic<u32> has_sleepers;
  std::atomic<u32> hash;
  std::atomic<u32> users;  // threads blocked on it or waiting, which keep it from being deflated
  Object* object;          // null while it is free
  std::atomic<bool> has_blockers;
  std::list<Blocker*> blockers;
  // The owner's.
  u64 recursions;
  WaiterQueue waiting, notified;
};

}  // namespace carafe
