// Native threads, and the two primitives under all of the VM's blocking: waiting on a word, and the process barrier.
#pragma once

#include <atomic>

#include "base/types.h"

namespace carafe::os {

/// Starts a detached thread.
bool start_thread(void (*run)(void*), void* argument, size_t stack_bytes);

struct StackBounds {
  Address low, high;
};
/// All of it can be touched, in any order.
StackBounds current_stack();

void set_thread_name(const char* name);
void yield();
u32 processor_count();

/// Nanoseconds on a clock that never goes back.
i64 monotonic_time();

/// The processor time of a thread, which any thread may read while that one lives.
enum class CpuClock : i64 {};
CpuClock current_cpu_clock();
/// In nanoseconds.
i64 cpu_time(CpuClock clock, bool with_kernel);

constexpr i64 kForever = INT64_MAX;

/// Blocks while the word holds `expected`, until woken or until `monotonic_time` reaches the deadline. May return
/// early.
void wait_on(std::atomic<u32>& word, u32 expected, i64 deadline = kForever);
void wake_one(std::atomic<u32>& word);
void wake_all(std::atomic<u32>& word);

/// Whether `process_barrier` works yet. Once true, it stays true.
bool has_process_barrier();
/// Acts as if every thread of the process ran a full fence.
void process_barrier();

/// On Windows, the class library's native code waits for this along with whatever an interrupt should end the wait for.
class InterruptEvent : Pinned {
 public:
  InterruptEvent();
  ~InterruptEvent();

  void set(bool interrupted) const;
  void* handle() const { return handle_; }

 private:
  void* handle_ = nullptr;
};

}  // namespace carafe::os
