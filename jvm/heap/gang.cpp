#include "heap/gang.h"

#include <algorithm>

#include "base/flags.h"
#include "os/threads.h"

namespace carafe::heap {
namespace {

/// Spins, but lets a worker that has lost its processor have this one.
template <class Condition>
void spin_until(Condition holds) {
  constexpr int kSpins = 200;
  for (int spins = 0; !holds(); spins++) spins < kSpins ? __builtin_ia32_pause() : os::yield();
}

struct Gang {
  std::atomic<u32> round = 0;
  std::atomic<size_t> working = 0;
  Mutex mutex;
  const std::function<void(size_t)>* work = nullptr;  // while helpers may join
  size_t started = 1;
};
Gang gang;

void help(void* number) {
  os::set_thread_name("Collector");
  for (u32 seen = 0;; os::wait_on(gang.round, seen)) {
    u32 round = gang.round;
    if (std::exchange(seen, round) == round) continue;
    std::unique_lock lock(gang.mutex);
    const auto* work = gang.work;
    if (work == nullptr) continue;
    gang.working++;
    lock.unlock();
    (*work)(address_of(number));
    gang.working--;
  }
}

}  // namespace

size_t gang_size() {
  constexpr size_t kLargest = 8;
  static const size_t size = std::min<size_t>(
      flags.active_processor_count != 0 ? flags.active_processor_count : os::processor_count(), kLargest);
  return size;
}

void run_in_gang(const std::function<void(size_t worker)>& work) {
  while (gang.started < gang_size() && os::start_thread(help, pointer_at<void>(gang.started), 256 * KB)) gang.started++;
  auto offer = [](const std::function<void(size_t)>* offered) {
    std::lock_guard lock(gang.mutex);
    gang.work = offered;
  };
  offer(&work);
  gang.round++;
  os::wake_all(gang.round);
  work(0);
  offer(nullptr);
  spin_until([] { return gang.working == 0; });
}

bool SharedWork::join() {
  std::lock_guard lock(mutex_);
  if (!is_done_) busy_++;
  return !is_done_;
}

void SharedWork::share(Slots& own) {
  auto half = own.begin() + std::ssize(own) / 2;
  Slots batch(own.begin(), half);
  own.erase(own.begin(), half);
  std::lock_guard lock(mutex_);
  batches_.push_back(std::move(batch));
  batch_count_++;
  wanted_--;
}

bool SharedWork::refill(Slots& own) {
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

}  // namespace carafe::heap
