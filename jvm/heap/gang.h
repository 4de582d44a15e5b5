// Threads that help with a collection, and the work that they pass among themselves. Private to this folder.
#pragma once

#include <atomic>
#include <functional>
#include <vector>

#include "base/mutex.h"
#include "model/object.h"

namespace carafe::heap {

/// With the collecting thread.
size_t gang_size();

/// Runs `work(0)` here, and `work(n)` on each helper that wakes before that has returned; then waits for those.
void run_in_gang(const std::function<void(size_t worker)>& work);

/// Slots still to be traced, which busy workers set aside while others have none.
class SharedWork {
 public:
  using Slots = std::vector<HeapRef*>;

  /// A worker begins by joining; the first does so before any other can. False if all is done already.
  bool join();
  bool is_wanted() const { return wanted_.load(std::memory_order_relaxed) > 0; }
  /// Takes the older half.
  void share(Slots& own);
  /// For a worker that has run out. Waits for more; false once no worker has any.
  bool refill(Slots& own);

 private:
  alignas(64) std::atomic<ptrdiff_t> wanted_ = 0;  // idle workers, less the batches waiting for them
  alignas(64) std::atomic<size_t> batch_count_ = 0;
  std::atomic<bool> is_done_ = false;
  Mutex mutex_;
  std::vector<Slots> batches_;
  size_t busy_ = 0;
};

}  // namespace carafe::heap
