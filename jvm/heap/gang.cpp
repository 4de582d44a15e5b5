#include "heap/gang.h"

#include <algorithm>

#include "base/flags.h"
#include "os/threads.h"

namespace carafe::heap {
namespace {

struct Gang {
  std::atomic<u32> round = 0;
  std::atomic<size_t> working = 0;
  Mutex mutex;
  const std::function<void(size_t)>* work = nullptr;  // while helpers may join
  size_t count = 0;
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
    if (work == nullptr || address_of(number) >= gang.count) continue;
    gang.working++;
    lock.unlock();
    (*work)(address_of(number));
    gang.working--;
  }
}

}  // namespace

size_t gang_size() {
  constexpr size_t kLargest = 16;
  static const size_t size = std::min<size_t>(
      flags.active_processor_count != 0 ? flags.active_processor_count : os::processor_count(), kLargest);
  return size;
}

void run_in_gang(size_t count, const std::function<void(size_t worker)>& work) {
  if (count == 1) return work(0);
  while (gang.started < count && os::start_thread(help, pointer_at<void>(gang.started), 256 * KB)) gang.started++;
  auto offer = [count](const std::function<void(size_t)>* offered) {
    std::lock_guard lock(gang.mutex);
    gang.work = offered;
    gang.count = count;
  };
  offer(&work);
  gang.round++;
  os::wake_all(gang.round);
  work(0);
  offer(nullptr);
  spin_until([] { return gang.working == 0; });
}

}  // namespace carafe::heap
