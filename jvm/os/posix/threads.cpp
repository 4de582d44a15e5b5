#include "os/threads.h"

#include <linux/futex.h>
#include <linux/membarrier.h>
#include <pthread.h>
#include <sched.h>
#include <sys/single_threaded.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <climits>
#include <cstdio>
#include <ctime>

#include "base/check.h"
#include "os/memory.h"
#include "os/posix/cgroups.h"

namespace carafe::os {
namespace {

constexpr i64 kNanosPerSecond = 1'000'000'000;

std::atomic<bool> barrier_registered;

void register_barrier(void* /*unused*/) {
  barrier_registered = syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0) == 0;
}

/// Registering is quick only while the process has one thread; afterwards it waits for an RCU grace period.
[[gnu::constructor]] void register_barrier_on_load() {
  if (__libc_single_threaded != 0) {
    register_barrier(nullptr);
  } else {
    start_thread(register_barrier, nullptr, 256 * KB);
  }
}

void futex(std::atomic<u32>& word, int operation, u32 value, const timespec* deadline = nullptr) {
  syscall(SYS_futex, &word, operation | FUTEX_PRIVATE_FLAG, value, deadline, nullptr, FUTEX_BITSET_MATCH_ANY);
}

}  // namespace

bool start_thread(void (*run)(void*), void* argument, size_t stack_bytes) {
  struct Start {
    void (*run)(void*);
    void* argument;
  };
  auto begin = [](void* data) -> void* {
    Start start = *static_cast<Start*>(data);
    delete static_cast<Start*>(data);
    start.run(start.argument);
    return nullptr;
  };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
  auto* start = new Start{run, argument};
  pthread_t id;
  bool started = pthread_attr_setstacksize(&attributes, align_up(stack_bytes, kPageSize)) == 0 &&
                 pthread_create(&id, &attributes, begin, start) == 0;
  pthread_attr_destroy(&attributes);
  if (!started) delete start;
  return started;
}

StackBounds current_stack() {
  pthread_attr_t attributes;
  CHECK(pthread_getattr_np(pthread_self(), &attributes) == 0);
  void* low = nullptr;
  size_t bytes = 0;
  pthread_attr_getstack(&attributes, &low, &bytes);
  pthread_attr_destroy(&attributes);
  return {address_of(low), address_of(low) + bytes};
}

void set_thread_name(const char* name) {
  char fitting[16];
  std::snprintf(fitting, sizeof fitting, "%s", name);
  pthread_setname_np(pthread_self(), fitting);
}

void yield() { sched_yield(); }

u32 processor_count() {
  cpu_set_t allowed;
  u32 count = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : sysconf(_SC_NPROCESSORS_ONLN);
  return std::min(count, own_group_limits().processors);
}

CpuClock current_cpu_clock() {
  clockid_t clock = 0;
  pthread_getcpuclockid(pthread_self(), &clock);
  return CpuClock{clock};
}

i64 cpu_time(CpuClock clock, bool with_kernel) {
  // The low two bits of a Linux CPU clock's id say what it counts.
  constexpr clockid_t kKindMask = 3, kUserTime = 1;
  auto id = static_cast<clockid_t>(clock);
  timespec spent{};
  if (clock_gettime(with_kernel ? id : (id & ~kKindMask) | kUserTime, &spent) != 0) return -1;
  return spent.tv_sec * i64{1'000'000'000} + spent.tv_nsec;
}

i64 monotonic_time() {
  timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * kNanosPerSecond + now.tv_nsec;
}

void wait_on(std::atomic<u32>& word, u32 expected, i64 deadline) {
  timespec until = {deadline / kNanosPerSecond, deadline % kNanosPerSecond};
  futex(word, FUTEX_WAIT_BITSET, expected, deadline == kForever ? nullptr : &until);
}

void wake_one(std::atomic<u32>& word) { futex(word, FUTEX_WAKE, 1); }
void wake_all(std::atomic<u32>& word) { futex(word, FUTEX_WAKE, INT_MAX); }

bool has_process_barrier() { return barrier_registered; }

void process_barrier() { CHECK(syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0) == 0); }

InterruptEvent::InterruptEvent() = default;
InterruptEvent::~InterruptEvent() = default;
void InterruptEvent::set(bool /*interrupted*/) const {}

}  // namespace carafe::os
