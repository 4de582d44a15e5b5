#include "runtime/java_threads.h"

#include <algorithm>

#include "base/flags.h"
#include "runtime/allocation.h"
#include "runtime/exceptions.h"
#include "runtime/initialization.h"
#include "runtime/java_calls.h"
#include "runtime/known.h"
#include "runtime/members.h"
#include "runtime/monitors.h"
#include "runtime/observer.h"
#include "runtime/strings.h"

namespace carafe {
namespace {

/// Threads that are not daemons, and have a java.lang.Thread that has not ended.
std::atomic<u32> user_threads;

Object* holder_of(Object* java_thread) { return known::thread_holder.get(java_thread); }

void bind(Thread& thread, Object* java_thread) {
  thread.platform_thread = thread.current_thread = java_thread;
  known::thread_vm_thread.set(java_thread, static_cast<i64>(address_of(&thread)));
}

void begin(Thread& thread) {
  thread.is_daemon = known::thread_holder_is_daemon.get(holder_of(thread.platform_thread));
  if (!thread.is_daemon) user_threads++;
  thread_counts.started++;
  if (thread.is_daemon) thread_counts.daemons++;
  u32 live = ++thread_counts.live;
  for (u32 peak = thread_counts.peak; peak < live && !thread_counts.peak.compare_exchange_weak(peak, live);) {
  }
  set_status(thread, ThreadStatus::Runnable);
}

/// On the stack of the thread that starts another, which waits until that one is alive.
struct Start {
  Handle<> java_thread;
  Thread* starter;
  std::atomic<bool> is_alive = false;
};

void run_java_thread(void* argument) {
  auto* start = static_cast<Start*>(argument);
  Thread& thread = Thread::attach();
  bind(thread, start->java_thread.get());
  begin(thread);
  Thread* starter = start->starter;
  start->is_alive = true;
  starter->wake_up.unpark();

  os::set_thread_name(string_to_utf8(known::thread_name.get(thread.platform_thread)).c_str());
  if (on_thread_start != nullptr) on_thread_start(thread);
  if (Observer* agents = observer) agents->thread_started(thread);
  call_virtual(thread, "run", "()V", {Handle<>::at(&thread.platform_thread)}).leave_pending();
  end_java_thread(thread);
  thread.detach();
}

/// Thread's own private method, whatever a subclass declares.
void call_own(Thread& thread, Name name, Name descriptor, Arguments arguments) {
  call_method(thread, known::thread_class->find_method(name, descriptor), arguments).leave_pending();
}

}  // namespace

Result<void> start_java_thread(Thread& thread, Handle<> java_thread) {
  if (thread_of(java_thread.get()) != nullptr) return raise(thread, errors::kIllegalThreadStateException);
  constexpr size_t kSmallestStack = 48 * KB;
  i64 asked = known::thread_holder_stack_size.get(holder_of(java_thread.get()));
  size_t bytes = std::max<size_t>(asked > 0 ? asked : flags.thread_stack_kilobytes * KB, kSmallestStack);
  Start start{java_thread, &thread};
  if (!os::start_thread(run_java_thread, &start, bytes + Thread::kStackReserve)) {
    return raise(thread, errors::kOutOfMemoryError,
                 "unable to create native thread: possibly out of memory or process/resource limits reached");
  }
  SafeScope safe(thread);
  while (!start.is_alive) thread.wake_up.park();
  return {};
}

Result<void> create_java_thread(Thread& thread, Handle<> group, Handle<> name, bool is_daemon) {
  TRY(initialize_class(thread, known::thread_class));
  // Thread's constructor asks for the current thread, and knows an attaching one by finding itself.
  bind(thread, TRY(allocate_instance(thread, known::thread_class)));
  Handle<> self = Handle<>::at(&thread.platform_thread);
  if (name.is_null()) {
    call_own(thread, "<init>", "(Ljava/lang/ThreadGroup;Ljava/lang/Runnable;)V", {self, group, Handle<>()});
  } else {
    call_own(thread, "<init>", "(Ljava/lang/ThreadGroup;Ljava/lang/String;)V", {self, group, name});
  }
  if (thread.has_exception()) {
    known::thread_vm_thread.set(self.get(), 0);
    thread.platform_thread = thread.current_thread = nullptr;
    return Thrown();
  }
  known::thread_holder_is_daemon.set(holder_of(self.get()), is_daemon);
  begin(thread);
  return {};
}

void end_java_thread(Thread& thread) {
  HandleMark mark(thread);
  Handle<> self = thread.handle(thread.platform_thread);
  if (thread.has_exception()) {
    call_own(thread, "dispatchUncaughtException", "(Ljava/lang/Throwable;)V",
             {self, thread.handle(thread.take_exception())});
    if (Object* again = thread.take_exception()) {
      std::fprintf(stderr, "\nException: %s thrown from the UncaughtExceptionHandler in thread \"%s\"\n",
                   again->klass()->external_name().c_str(), string_to_utf8(known::thread_name.get(self.get())).c_str());
    }
  }
  call_own(thread, "exit", "()V", {self});
  thread.take_exception();
  if (Observer* agents = observer) agents->thread_ending(thread);
  if (on_thread_end != nullptr) on_thread_end(thread);
  {
    ObjectLock lock(thread, self);
    thread_counts.live--;
    if (thread.is_daemon) thread_counts.daemons--;
    set_status(thread, ThreadStatus::Terminated);
    known::thread_vm_thread.set(self.get(), 0);
    monitor_notify(thread, self.get(), true).leave_pending();
  }
  thread.platform_thread = thread.current_thread = nullptr;
  size_t unused = thread.buffer.end - thread.buffer.top;
  thread_counts.bytes_of_ended += std::exchange(thread.allocated_bytes, unused) - unused;
  if (!thread.is_daemon) {
    user_threads--;
    os::wake_all(user_threads);
  }
}

void wait_for_other_threads(Thread& thread) {
  SafeScope safe(thread);
  for (u32 count; (count = user_threads) > (thread.is_daemon ? 0U : 1U);) os::wait_on(user_threads, count);
}

Thread* thread_of(Object* java_thread) { return pointer_at<Thread>(known::thread_vm_thread.get(java_thread)); }

i64 id_of_thread(Object* java_thread) {
  static const KnownField<i64> id{offset_of_field(known::thread_class, "tid")};
  return id.get(java_thread);
}

bool is_listed(Object* java_thread) { return java_thread != nullptr && known::thread_name.get(java_thread) != nullptr; }

void set_status(Thread& thread, ThreadStatus status) {
  constexpr i32 kWaitingBit = 0x80;
  if (status == ThreadStatus::Blocked) thread.times_blocked++;
  if ((static_cast<i32>(status) & kWaitingBit) != 0) thread.times_waited++;
  Object* holder = thread.platform_thread != nullptr ? holder_of(thread.platform_thread) : nullptr;
  if (holder != nullptr) known::thread_holder_status.set(holder, static_cast<i32>(status));
}

StatusScope::StatusScope(Thread& thread, ThreadStatus status) : thread_(thread) { set_status(thread, status); }
StatusScope::~StatusScope() {
  if (is_debugged && observer != nullptr) observer.load()->thread_woke(thread_);
  set_status(thread_, ThreadStatus::Runnable);
}

void interrupt(Thread& target) {
  target.interrupt_event.set(true);
  target.wake_up.unpark();
  target.park_permit.unpark();
}

bool is_interrupted(const Thread& thread, bool clear) {
  bool interrupted = thread.platform_thread != nullptr && known::thread_interrupted.get(thread.platform_thread);
  if (interrupted && clear) {
    known::thread_interrupted.set(thread.platform_thread, false);
    thread.interrupt_event.set(false);
  }
  return interrupted;
}

i64 deadline_after(i64 amount, i64 nanos_per_unit) {
  i64 deadline = 0;
  bool overflows = __builtin_mul_overflow(amount, nanos_per_unit, &deadline) ||
                   __builtin_add_overflow(deadline, os::monotonic_time(), &deadline);
  return overflows ? os::kForever - 1 : deadline;
}

Result<void> sleep(Thread& thread, i64 nanos) {
  if (nanos < 0) return raise(thread, errors::kIllegalArgumentException, "nanosecond timeout value out of range");
  {
    i64 deadline = deadline_after(nanos);
    StatusScope status(thread, ThreadStatus::Sleeping);
    while (!is_interrupted(thread, false) && os::monotonic_time() < deadline) {
      SafeScope safe(thread);
      thread.wake_up.park(deadline);
    }
    if (nanos == 0) os::yield();
  }
  if (is_interrupted(thread, true)) return raise(thread, errors::kInterruptedException, "sleep interrupted");
  return {};
}

void park(Thread& thread, i64 deadline) {
  if (thread.park_permit.try_take() || is_interrupted(thread, false)) return;
  StatusScope status(thread, deadline == os::kForever ? ThreadStatus::Parked : ThreadStatus::TimedParked);
  SafeScope safe(thread);
  thread.park_permit.park(deadline);
}

}  // namespace carafe
