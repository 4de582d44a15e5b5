// ThreadMXBean: states, stacks, processor time, and deadlocks among monitors.
#include <algorithm>

#include "jdk-lib/management.h"
#include "jdk-lib/stack_traces.h"
#include "runtime/java_threads.h"
#include "runtime/monitors.h"
#include "runtime/safepoint.h"

namespace carafe::jdk {
namespace {

using Threads = std::span<Thread* const>;

LibraryClass info_class("java/lang/management/ThreadInfo");
LibraryField<i64> thread_id("tid");
LibraryField<> park_blocker("parkBlocker"), synchronizer_owner("exclusiveOwnerThread");

Thread* find_thread(Threads threads, i64 id) {
  for (Thread* each : threads) {
    if (is_listed(each->platform_thread) && thread_id.get(each->platform_thread) == id) return each;
  }
  return nullptr;
}

std::vector<i64> ids_in(jlongArray array) {
  std::span<i64> ids = object_of<LongArray>(array)->elements();
  return {ids.begin(), ids.end()};
}

ThreadStatus status_of(const Thread& thread) {
  return static_cast<ThreadStatus>(known::thread_holder_status.get(known::thread_holder.get(thread.platform_thread)));
}

/// Who holds the monitor that this thread wants.
Thread* monitor_owner(Threads threads, const Thread& waiter) {
  for (Thread* each : threads) {
    if (each != &waiter && !waiter.awaited.is_null() && holds_monitor(*each, waiter.awaited.get())) return each;
  }
  return nullptr;
}

struct Snapshot {
  Handle<> java_thread, lock, lock_owner;
  i32 status = 0;
  i64 times_blocked = 0, times_waited = 0;
  std::vector<Activation> frames;
};

/// With the world stopped.
Snapshot take_snapshot(Thread& thread, Threads threads, const Thread& subject, jint depth) {
  Object *lock = subject.awaited.get(), *owner = nullptr;
  ThreadStatus status = status_of(subject);
  if (Thread* holder = monitor_owner(threads, subject)) owner = holder->platform_thread;
  if (status == ThreadStatus::Parked || status == ThreadStatus::TimedParked) {
    lock = park_blocker.get(subject.platform_thread);
    Class* ownable = Loader::boot().find_class("java/util/concurrent/locks/AbstractOwnableSynchronizer");
    if (ownable != nullptr && is_instance(lock, ownable)) owner = synchronizer_owner.get(lock);
  }
  return {thread.handle(subject.platform_thread),
          thread.handle(lock),
          thread.handle(owner),
          static_cast<i32>(status),
          subject.times_blocked,
          subject.times_waited,
          visible_frames(subject, depth < 0 ? SIZE_MAX : depth)};
}

Result<Handle<>> make_info(Thread& thread, const Snapshot& snapshot) {
  constexpr i64 kNotTimed = -1;
  if (snapshot.java_thread.is_null()) return Handle<>();
  Handle<> trace = thread.handle(TRY(make_trace(thread, snapshot.frames)));
  return construct(thread, TRY(info_class.get(thread)),
                   "(Ljava/lang/Thread;ILjava/lang/Object;Ljava/lang/Thread;JJJJ[Ljava/lang/StackTraceElement;)V",
                   {snapshot.java_thread, snapshot.status, snapshot.lock, snapshot.lock_owner, snapshot.times_blocked,
                    kNotTimed, snapshot.times_waited, kNotTimed, trace});
}

/// A ThreadInfo[], with null for an id that no live thread has. No ids means all threads.
Result<Object*> make_infos(Thread& thread, jlongArray ids, jint depth) {
  AllClassesHeld held;
  std::vector<Snapshot> snapshots;
  {
    StopTheWorld world(thread);
    auto add = [&](Thread* subject) {
      snapshots.push_back(subject != nullptr ? take_snapshot(thread, world.threads(), *subject, depth) : Snapshot());
    };
    if (ids != nullptr) {
      for (i64 id : ids_in(ids)) add(find_thread(world.threads(), id));
    } else {
      for (Thread* each : world.threads()) {
        if (is_listed(each->platform_thread)) add(each);
      }
    }
  }
  return make_array(thread, TRY(info_class.get(thread)), snapshots,
                    [&](const Snapshot& each) { return make_info(thread, each); });
}

jint get_infos(JNIEnv* env, jlongArray ids, jint depth, jobjectArray out) {
  return in_vm(env, [&](Thread& thread) -> Result<jint> {
    auto* infos = static_cast<ObjectArray*>(TRY(make_infos(thread, ids, depth)));
    for (i32 i = 0; i < infos->length(); i++) heap::store(object_of<ObjectArray>(out), i, infos->get(i));
    return 0;
  });
}

/// The library does not ask for the locks that threads hold, since the VM does not claim to know them.
jobjectArray dump_infos(JNIEnv* env, jlongArray ids, jboolean /*monitors*/, jboolean /*synchronizers*/, jint depth) {
  return in_vm(env, [&](Thread& thread) { return make_infos(thread, ids, depth); });
}

bool waits_for_itself(Threads threads, Thread* start) {
  Thread* waiter = start;
  for (size_t steps = 0; steps < threads.size(); steps++) {
    if (waiter == nullptr || waiter->awaited.is_null() || status_of(*waiter) != ThreadStatus::Blocked) return false;
    waiter = monitor_owner(threads, *waiter);
    if (waiter == start) return true;
  }
  return false;
}

jobjectArray find_monitor_deadlocks(JNIEnv* env) {
  return in_vm(env, [](Thread& thread) -> Result<Object*> {
    std::vector<Handle<>> stuck;
    {
      StopTheWorld world(thread);
      for (Thread* each : world.threads()) {
        if (is_listed(each->platform_thread) && waits_for_itself(world.threads(), each))
          stuck.push_back(thread.handle(each->platform_thread));
      }
    }
    if (stuck.empty()) return nullptr;
    return make_object_array(thread, stuck, known::thread_class);
  });
}

/// The id 0 is the caller's.
i64 cpu_time_of(Thread& thread, i64 id, bool with_kernel) {
  if (id == 0) return os::cpu_time(thread.cpu_clock, with_kernel);
  ThreadList list(thread);
  Thread* subject = find_thread(list.threads(), id);
  return subject != nullptr ? os::cpu_time(subject->cpu_clock, with_kernel) : -1;
}

jlong get_cpu_time(JNIEnv* env, jlong id, jboolean with_kernel) {
  return in_vm(env, [&](Thread& thread) { return cpu_time_of(thread, id, with_kernel != 0); });
}

void get_cpu_times(JNIEnv* env, jlongArray ids, jlongArray times, jboolean with_kernel) {
  in_vm(env, [&](Thread& thread) {
    std::vector<i64> spent = ids_in(ids);
    for (i64& each : spent) each = cpu_time_of(thread, each, with_kernel != 0);
    std::ranges::copy(spent, object_of<LongArray>(times)->elements().begin());
  });
}

}  // namespace

void add_thread_functions(ManagementTable& table) {
  table.GetThreadInfo.set(get_infos);
  table.DumpThreads.set(dump_infos);
  table.FindCircularBlockedThreads.set(find_monitor_deadlocks);
  table.GetThreadCpuTimeWithKind.set(get_cpu_time);
  table.GetThreadCpuTimesWithKind.set(get_cpu_times);
}

}  // namespace carafe::jdk
