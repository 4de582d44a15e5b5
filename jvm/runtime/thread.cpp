#include "runtime/thread.h"

#include <algorithm>
#include <vector>

#include "base/mutex.h"
#include "runtime/safepoint.h"

namespace carafe {
namespace {

/// Held to change the list, and for as long as the world is stopped.
std::mutex threads_mutex;
std::vector<Thread*>& all_threads = *new std::vector<Thread*>;
/// Detached, but perhaps still in use by a thread that found one with `thread_of` and has not reached a safepoint
/// since.
std::vector<Thread*>& retired_threads = *new std::vector<Thread*>;
std::vector<u32>& free_thin_locks = *new std::vector<u32>;
u32 last_lock_id = 0;
Mutex lock_ids_mutex;

/// Changes whenever the world starts again.
std::atomic<u32> resumptions;

void wait_until_safe(Thread& thread) {
  constexpr int kSpins = 200;
  constexpr i64 kPatience = 50'000;
  for (int spins = 0; thread.state.load(std::memory_order_acquire) != ThreadState::Safe; spins++) {
    if (spins < kSpins) {
      __builtin_ia32_pause();
    } else {
      // A thread that polls wakes us. One that leaves for native code does not, hence the deadline.
      os::wait_on(reinterpret_cast<std::atomic<u32>&>(thread.state), static_cast<u32>(ThreadState::Running),
                  os::monotonic_time() + kPatience);
    }
  }
}

void stop_others(Thread& thread) {
  bool needs_barrier = false;
  for (Thread* other : all_threads) {
    if (other == &thread) continue;
    needs_barrier |= (other->requests.fetch_or(Thread::kStop) & Thread::kFence) == 0;
    other->stack_check = ~Address{0};
  }
  if (needs_barrier) os::process_barrier();
  for (Thread* other : all_threads) {
    if (other != &thread) wait_until_safe(*other);
  }
  for (Thread* retired : retired_threads) delete retired;
  retired_threads.clear();
}

void resume_all() {
  u32 requests = os::has_process_barrier() ? 0 : Thread::kFence;
  for (Thread* other : all_threads) {
    other->stack_check = other->has_memory_fault ? ~Address{0} : other->stack_limit;
    other->requests = requests;
  }
  resumptions++;
  os::wake_all(resumptions);
}

}  // namespace

u32 take_thin_lock() {
  constexpr u32 kLastId = UINT32_MAX >> lock_word::kOwnerShift;
  std::lock_guard lock(lock_ids_mutex);
  if (free_thin_locks.empty())
    return last_lock_id < kLastId ? ++last_lock_id << lock_word::kOwnerShift | lock_word::kThin : 0;
  u32 thin_lock = free_thin_locks.back();
  free_thin_locks.pop_back();
  return thin_lock;
}

void give_back_thin_lock(u32 thin_lock) {
  std::lock_guard lock(lock_ids_mutex);
  free_thin_locks.push_back(thin_lock);
}

void Parker::park(i64 deadline) {
  if (state_.exchange(kWaiting) != kPermit) os::wait_on(state_, kWaiting, deadline);
  state_.exchange(kEmpty);
}

void Parker::unpark() {
  if (state_.exchange(kPermit) == kWaiting) os::wake_one(state_);
}

Thread& Thread::attach() {
  auto* thread = new Thread();
  thread->stack = os::current_stack();
  thread->stack_check = thread->stack_limit = thread->stack.low + kStackReserve;
  thread->requests = os::has_process_barrier() ? 0 : kFence;
  std::lock_guard lock(threads_mutex);
  static u32 attached = 0;
  thread->hash_seed = ++attached * 0x9E3779B9;
  thread->thin_lock = take_thin_lock();
  CHECK(thread->thin_lock != 0);
  all_threads.push_back(thread);
  return *(current_ = thread);
}

void Thread::detach() {
  constexpr size_t kMostRetired = 256;
  VmLock lock(*this, threads_mutex);
  if (retired_threads.size() >= kMostRetired) {
    stop_others(*this);
    resume_all();
  }
  std::erase(all_threads, this);
  give_back_thin_lock(thin_lock);
  retired_threads.push_back(this);
  current_ = nullptr;
}

void Thread::answer_requests() {
  while (true) {
    std::atomic_thread_fence(std::memory_order_seq_cst);
    u32 seen = resumptions.load();
    if ((requests.load() & kStop) == 0) return;
    state = ThreadState::Safe;
    os::wake_one(reinterpret_cast<std::atomic<u32>&>(state));
    os::wait_on(resumptions, seen);
    state = ThreadState::Running;
  }
}

VmLock::VmLock(Thread& thread, std::mutex& mutex) : mutex_(mutex) {
  DCHECK(thread.safepoints_forbidden == 0);
  if (try_lock_patiently(mutex)) return;
  SafeScope safe(thread);
  mutex.lock();
}

StopTheWorld::StopTheWorld(Thread& thread) : thread_(thread), lock_(thread, threads_mutex) {
  stop_others(thread);
  if (kDebug) thread.safepoints_forbidden++;
}

StopTheWorld::~StopTheWorld() {
  if (kDebug) thread_.safepoints_forbidden--;
  resume_all();
}

std::span<Thread* const> StopTheWorld::threads() const { return all_threads; }

ThreadList::ThreadList(Thread& thread) : lock_(thread, threads_mutex) {}

std::span<Thread* const> ThreadList::threads() const { return all_threads; }

}  // namespace carafe
