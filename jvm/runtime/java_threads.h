// The life of a java.lang.Thread, and its ways of blocking.
#pragma once

#include "runtime/thread.h"

namespace carafe {

/// `Thread.start0`.
Result<void> start_java_thread(Thread& thread, Handle<> java_thread);
/// Gives a freshly attached thread its java.lang.Thread. A null name is made up.
Result<void> create_java_thread(Thread& thread, Handle<> group, Handle<> name, bool is_daemon);
/// Reports a pending exception to its handler, runs `Thread.exit`, and wakes those who join. Then detach.
void end_java_thread(Thread& thread);
/// Blocks until the caller is the only thread left that is not a daemon.
void wait_for_other_threads(Thread& thread);

/// Of threads that have a java.lang.Thread.
struct ThreadCounts {
  std::atomic<u32> started, live, daemons, peak;
  std::atomic<u64> bytes_of_ended;  // that they allocated
};
inline ThreadCounts thread_counts;

/// The live thread of a java.lang.Thread, or null. It stays good until the caller's next safepoint.
Thread* thread_of(Object* java_thread);

/// False for null, and for a thread that is attaching, which has no name until its constructor has run.
bool is_listed(Object* java_thread);

i64 id_of_thread(Object* java_thread);

/// Sets `threadStatus` for its scope.
class StatusScope : Pinned {
 public:
  StatusScope(Thread& thread, ThreadStatus status);
  ~StatusScope();

 private:
  Thread& thread_;
};
void set_status(Thread& thread, ThreadStatus status);

/// Wakes it from sleep, wait and park, after the class library has set `interrupted`.
void interrupt(Thread& target);
bool is_interrupted(const Thread& thread, bool clear);

/// A deadline on `os::monotonic_time`, saturating.
i64 deadline_after(i64 amount, i64 nanos_per_unit = 1);
Result<void> sleep(Thread& thread, i64 nanos);
/// `Unsafe.park`.
void park(Thread& thread, i64 deadline);

/// Run on each new Java thread before any Java code, and at its end. Set by jvm/boot.
inline void (*on_thread_start)(Thread& thread);
inline void (*on_thread_end)(Thread& thread);

}  // namespace carafe
