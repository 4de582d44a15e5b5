// Threads that help with a collection, and the work that they pass among themselves. Private to this folder.
#pragma once

#include <atomic>
#include <functional>
#include <utility>
#include <vector>

#include "base/mutex.h"
#include "os/threads.h"

namespace carafe::heap {

/// With the collecting thread.
size_t gang_size();

/// Runs `work(0)` here, and `work(n)` on each helper below `count` that wakes before that has returned; then waits for
/// those. One thread at a time may call it.
void run_in_gang(size_t count, const std::function<void(size_t worker)>& work);

/// Spins, but lets a worker that has lost its processor have this one.
template <class Condition>
void spin_until(Condition holds) {
  constexpr int kSpins = 200;
  for (int spins = 0; !holds(); spins++) spins < kSpins ? __builtin_ia32_pause() : os::yield();
}

/// Items still to be traced, which busy workers set aside while others have none.
template <class Item>
class SharedWork {
 public:
  using Items = std::vector<Item>;

  /// A worker begins by joining; the first does so before any other can. False if all is done already.
  bool join() {
    std::lock_guard lock(mutex_);
    if (!is_done_) busy_++;
    return !is_done_;
  }
  bool is_wanted() const { return wanted_.load(std::memory_order_relaxed) > 0; }

  /// Takes the older half.
  [[gnu::noinline]] void share(Items& own) {
    auto half = own.begin() + std::ssize(own) / 2;
    Items batch(own.begin(), half);
    own.erase(own.begin(), half);
    std::lock_guard lock(mutex_);
    batches_.push_back(std::move(batch));
    batch_count_++;
    wanted_--;
  }

  /// For a worker that has run out. Waits for more; false once no worker has any.
  bool refill(Items& own) {
    std::unique_lock lock(mutex_);
    busy_--;
    wanted_++;
    while (batches_.empty()) {
      if (busy_ == 0) is_done_ = true;
      if (is_done_) return false;
      lock.unlock();
      spin_until([&] { return batch_count_ > 0 || is_done_; });
      lock.lock();
    }
    own.assign(batches_.back().begin(), batches_.back().end());
    batches_.pop_back();
    batch_count_--;
    busy_++;
    return true;
  }

  /// For a worker that stops early: nobody waits any longer, and it takes back what has been set aside.
  void give_up(Items& own) {
    std::lock_guard lock(mutex_);
    is_done_ = true;
    for (const Items& batch : std::exchange(batches_, {})) own.insert(own.end(), batch.begin(), batch.end());
  }

 private:
  alignas(64) std::atomic<ptrdiff_t> wanted_ = 0;  // idle workers, less the batches waiting for them
  alignas(64) std::atomic<size_t> batch_count_ = 0;
  std::atomic<bool> is_done_ = false;
  Mutex mutex_;
  std::vector<Items> batches_;
  size_t busy_ = 0;
};

}  // namespace carafe::heap
