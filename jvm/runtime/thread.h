// A thread that the VM knows, and how it lets the world be stopped.
//
// A thread is Running, in Java or in the VM's C++, and may then touch objects; or it is Safe, in native code or
// blocked, and the world may stop around it. A running thread stops only where it polls. Changing state takes no
// fence: the thread that stops the world pays, with a process barrier.
#pragma once

#include <atomic>

#include "base/result.h"
#include "heap/heap.h"
#include "os/threads.h"
#include "runtime/handles.h"

namespace carafe {

struct Blocker;
struct ContinuationEntry;

/// A Thread::thin_lock that nobody else has, or 0 if there is none left.
u32 take_thin_lock();
void give_back_thin_lock(u32 thin_lock);

enum class ThreadState : u32 { Running, Safe };

/// java.lang.Thread's `threadStatus`, in JVMTI's bits.
enum class ThreadStatus : i32 {
  New = 0,
  Terminated = 0x2,
  Runnable = 0x5,
  Sleeping = 0xE1,
  Waiting = 0x191,
  TimedWaiting = 0x1A1,
  Parked = 0x291,
  TimedParked = 0x2A1,
  Blocked = 0x401,
};

/// A permit that one thread waits for.
class Parker {
 public:
  /// Takes the permit, waiting for it until the deadline if need be. May return early. Call it while Safe.
  void park(i64 deadline = os::kForever);
  /// Takes the permit if it is there.
  bool try_take() { return state_.exchange(kEmpty) == kPermit; }
  void unpark();

 private:
  static constexpr u32 kEmpty = 0, kPermit = 1, kWaiting = 2;
  std::atomic<u32> state_ = kEmpty;
};

class Thread : Pinned {
 public:
  /// Bits of `requests`.
  static constexpr u32 kStop = 1;
  static constexpr u32 kFence = 2;  // there is no process barrier, so the thread must fence for itself

  /// Stack kept free below `stack_limit` for the VM and native code.
  static constexpr size_t kStackReserve = 96 * KB;

  /// Null on a thread that is not attached.
  static Thread* current() { return current_; }
  /// Makes the calling thread known to the VM, Running, with no java.lang.Thread yet. See runtime/java_threads.h.
  static Thread& attach();
  /// Forgets the calling thread, which is Running and has no Java frames, and deletes this.
  void detach();

  operator HandleArea&() { return handles; }
  template <class T>
  Handle<T> handle(T* object) {
    return Handle<T>(handles, object);
  }

  bool has_exception() const { return pending_exception != nullptr; }
  Object* take_exception() { return std::exchange(pending_exception, nullptr); }

  void become_safe() {
    DCHECK(safepoints_forbidden == 0);
    state.store(ThreadState::Safe, std::memory_order_release);
  }
  void become_running() {
    state.store(ThreadState::Running, std::memory_order_relaxed);
    std::atomic_signal_fence(std::memory_order_seq_cst);
    poll();
  }
  /// A safepoint.
  void poll() {
    DCHECK(safepoints_forbidden == 0);
    if (requests.load(std::memory_order_acquire) != 0) [[unlikely]]
      answer_requests();
  }
  void answer_requests();

  const void* jni_functions = nullptr;  // first: a Thread* is its own JNIEnv*

  // Known to generated code.
  heap::AllocationBuffer buffer;
  /// `stack_limit`, or all ones while a stop is requested: a stack pointer below it means overflow or safepoint.
  std::atomic<Address> stack_check = 0;
  Address stack_limit = 0;
  /// While the thread is outside generated code: the link of its newest frame (see runtime/frames.h), or null.
  Address* last_frame = nullptr;
  Object* pending_exception = nullptr;
  std::atomic<ThreadState> state = ThreadState::Running;
  std::atomic<u32> requests = 0;
  u32 thin_lock = 0;  // the lock word of an object that this thread has locked once
  HandleArea handles;
  Object* platform_thread = nullptr;  // the java.lang.Thread; null for the VM's own threads
  Object* current_thread = nullptr;   // the same, or the virtual thread mounted on it
  Object* scoped_value_cache = nullptr;
  ContinuationEntry* continuation = nullptr;  // the innermost that is running
  Blocker* blocker = nullptr;                 // see runtime/virtual_monitors.h

  os::StackBounds stack = {};
  Parker park_permit;  // LockSupport's
  Parker wake_up;      // for sleep and wait
  os::CpuClock cpu_clock = os::current_cpu_clock();
  Handle<> awaited;  // the object whose monitor it is blocked on or waits on
  std::atomic<u32> times_blocked = 0, times_waited = 0;
  os::InterruptEvent interrupt_event;
  u64 allocated_bytes = 0;  // with what is left of `buffer`
  u32 hash_seed = 0;
  /// It has touched a mapped file past its end. `stack_check` is all ones until its next call has raised the error.
  std::atomic<bool> has_memory_fault = false;
  bool is_daemon = false;
  bool avoids_java = false;  // see JavaAvoided
  int safepoints_forbidden = 0;
  int exceptions_being_built = 0;
  void* jni_state = nullptr;  // native/'s

 private:
  Thread() = default;

  static inline thread_local Thread* current_ = nullptr;
};

/// Around anything that blocks or calls foreign code. No object may be touched inside.
class SafeScope : Pinned {
 public:
  explicit SafeScope(Thread& thread) : thread_(thread) { thread.become_safe(); }
  ~SafeScope() { thread_.become_running(); }

 private:
  Thread& thread_;
};

/// Around the VM's work on behalf of a Safe thread: a JNI function, or a compiler's question.
class RunningScope : Pinned {
 public:
  explicit RunningScope(Thread& thread) : thread_(thread) { thread.become_running(); }
  ~RunningScope() { thread_.become_safe(); }

 private:
  Thread& thread_;
};

/// For its scope the thread loads, links and resolves only what takes no Java code, and so nothing that a program could
/// notice. What would take some fails, with a stand-in for an exception that is remembered nowhere and is gone
/// afterwards.
class JavaAvoided : Pinned {
 public:
  explicit JavaAvoided(Thread& thread) : thread_(thread), was_avoided_(std::exchange(thread.avoids_java, true)) {
    DCHECK(!thread.has_exception());
  }
  ~JavaAvoided() {
    thread_.avoids_java = was_avoided_;
    thread_.take_exception();
  }

 private:
  Thread& thread_;
  bool was_avoided_;
};

/// Asserts that its scope reaches no safepoint, so raw object pointers stay good.
class NoSafepointScope : Pinned {
 public:
  explicit NoSafepointScope(Thread& thread) : thread_(thread) {
    if (kDebug) thread_.safepoints_forbidden++;
  }
  ~NoSafepointScope() {
    if (kDebug) thread_.safepoints_forbidden--;
  }

 private:
  Thread& thread_;
};

}  // namespace carafe
