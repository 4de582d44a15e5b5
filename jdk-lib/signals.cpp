// jdk.internal.misc.Signal, thread dumps, and the report of a fault.
#include "jdk-lib/signals.h"

#include <cstdio>

#include "base/flags.h"
#include "jdk-lib/attach.h"
#include "jdk-lib/stack_traces.h"
#include "jdk-lib/support.h"
#include "jdk-lib/thread_snapshots.h"
#include "os/signals.h"
#include "runtime/java_threads.h"
#include "runtime/safepoint.h"

namespace carafe::jdk {
namespace {

LibraryField<> group_parent("parent");

void print_frames(std::FILE* out, const Thread& thread) {
  if (thread.platform_thread != nullptr) {
    std::fprintf(out, "\n\"%s\"%s\n", string_to_utf8(known::thread_name.get(thread.platform_thread)).c_str(),
                 thread.is_daemon ? " daemon" : "");
  }
  ActivationWalker walker(thread);
  while (const Activation* frame = walker.next()) std::fprintf(out, "\tat %s\n", describe_frame(*frame).c_str());
}

void report_fault(const os::Fault& fault) {
  std::fprintf(stderr, "Carafe stopped on the fatal signal SIG%s, at pc %p and address %p\n", fault.name,
               pointer_at<void>(fault.pc), pointer_at<void>(fault.address));
  if (Name(fault.name) == "BUS")
    std::fputs("A file may have been cut short while it was mapped into memory.\n", stderr);
  Thread* thread = Thread::current();
  if (thread == nullptr) return;
  if (fault.pc - code_space::base < code_space::extent()) {
    // Code can describe its frame only at a call.
    std::fputs("The fault is in generated code, whose callers follow.\n", stderr);
    thread->last_frame = pointer_at<Address>(fault.frame_pointer);
  }
  print_frames(stderr, *thread);
}

/// Java code and Unsafe go on with a value that means nothing, as on HotSpot, until the error can be raised.
bool forgive_fault() {
  Thread* thread = Thread::current();
  if (thread == nullptr || thread->platform_thread == nullptr || thread->state != ThreadState::Running) return false;
  thread->has_memory_fault = true;
  thread->stack_check = ~Address{0};
  return true;
}

Result<void> join_system_group(Thread& thread, Name text) {
  HandleMark mark(thread);
  if (on_thread_start != nullptr) on_thread_start(thread);
  Handle<> name = thread.handle(TRY(make_string(thread, text)));
  return create_java_thread(thread, thread.handle(group_parent.get(main_thread_group())), name, true);
}

/// Most programs never get a signal, so this joins the VM only when the first comes.
void dispatch_signals(void* /*unused*/) {
  os::set_thread_name("Signal Dispatcher");
  publish_for_tools();
  int signal = os::wait_for_signal();
  Thread& thread = Thread::attach();
  while (true) {
    if (signal == os::dump_signal()) {
      if (!accept_tool()) std::fputs(thread_dump(thread, false).c_str(), stdout);
      std::fflush(stdout);
    } else if (thread.platform_thread != nullptr || join_system_group(thread, "Signal Dispatcher").ok()) {
      call_static(thread, "jdk/internal/misc/Signal", "dispatch", "(I)V", {signal}).leave_pending();
    }
    if (Object* exception = thread.take_exception()) {
      std::fprintf(stderr, "Signal %d was lost: %s", signal, describe_exception(exception).c_str());
    }
    SafeScope safe(thread);
    signal = os::wait_for_signal();
  }
}

}  // namespace

void start_system_thread(const char* name, std::function<void(Thread&)> run) {
  using Work = std::pair<const char*, std::function<void(Thread&)>>;
  auto start = [](void* given) {
    std::unique_ptr<Work> work(static_cast<Work*>(given));
    os::set_thread_name(work->first);
    Thread& thread = Thread::attach();
    if (join_system_group(thread, work->first).ok()) {
      work->second(thread);
      end_java_thread(thread);
    }
    thread.detach();
  };
  if (!os::start_thread(start, new Work(name, std::move(run)),
                        flags.thread_stack_kilobytes * KB + Thread::kStackReserve))
    std::fprintf(stderr, "Carafe cannot start its thread %s\n", name);
}

void catch_signals() { os::take_over_signals(settings().reduce_signals, report_fault, forgive_fault); }

void start_dispatching_signals() {
  if (!os::start_thread(dispatch_signals, nullptr, MB)) std::fputs("Carafe cannot start its signal thread\n", stderr);
}

JVM_EXPORT jint JVM_FindSignal(const char* name) { return os::signal_number(name); }
JVM_EXPORT jboolean JVM_RaiseSignal(jint signal) { return os::raise_signal(signal); }

JVM_EXPORT void* JVM_RegisterSignal(jint signal, void* handler) {
  return pointer_at<void>(os::set_disposition(signal, address_of(handler)).value_or(~Address{0}));
}

}  // namespace carafe::jdk
