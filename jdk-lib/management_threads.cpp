// ThreadMXBean: states, stacks, processor time, allocation and deadlocks.
#include <algorithm>

#include "jdk-lib/management.h"
#include "jdk-lib/stack_traces.h"
#include "jdk-lib/thread_snapshots.h"
#include "runtime/java_threads.h"
#include "runtime/monitors.h"
#include "runtime/safepoint.h"

namespace carafe::jdk {
namespace {

using Threads = std::span<Thread* const>;

LibraryClass info_class("java/lang/management/ThreadInfo");

Thread* find_thread(Threads threads, i64 id) {
  for (Thread* each : threads) {
    if (is_listed(each->platform_thread) && id_of_thread(each->platform_thread) == id) return each;
  }
  return nullptr;
}

std::vector<i64> ids_in(jlongArray array) {
  std::span<i64> ids = object_of<LongArray>(array)->elements();
  return {ids.begin(), ids.end()};
}

Result<Handle<>> make_info(Thread& thread, const ThreadSnapshot& snapshot) {
  constexpr i64 kNotTimed = -1;
  if (snapshot.java_thread.is_null()) return Handle<>();
  Handle<> trace = thread.handle(TRY(make_trace(thread, snapshot.frames)));
  Handle<> synchronizers = thread.handle(TRY(make_object_array(thread, snapshot.synchronizers)));
  Handle<> monitors = thread.handle(TRY(make_array(thread, known::object_class, snapshot.monitors,
                                                   [](auto& each) { return Result<Handle<>>(each.object); })));
  auto* depths = static_cast<IntArray*>(
      TRY(allocate_primitive_array(thread, Type::Int, static_cast<i32>(snapshot.monitors.size()))));
  std::ranges::transform(snapshot.monitors, depths->elements().begin(), &ThreadSnapshot::Monitor::depth);
  Handle<> kept_depths = thread.handle(depths);
  return construct(thread, TRY(info_class.get(thread)),
                   "(Ljava/lang/Thread;ILjava/lang/Object;Ljava/lang/Thread;JJJJ[Ljava/lang/StackTraceElement;[Ljava/"
                   "lang/Object;[I[Ljava/lang/Object;)V",
                   {snapshot.java_thread, static_cast<i32>(snapshot.status), snapshot.lock, snapshot.lock_owner,
                    snapshot.times_blocked, kNotTimed, snapshot.times_waited, kNotTimed, trace, monitors, kept_depths,
                    synchronizers});
}

/// A ThreadInfo[], with null for an id that no live thread has. No ids means all threads.
Result<Object*> make_infos(Thread& thread, jlongArray ids, jint depth, bool with_monitors = false,
                           bool with_synchronizers = false) {
  AllClassesHeld held;
  std::vector<ThreadSnapshot> snapshots;
  {
    StopTheWorld world(thread);
    std::vector<Thread*> subjects = ids == nullptr ? listed_threads(world) : std::vector<Thread*>();
    for (i64 id : ids != nullptr ? ids_in(ids) : std::vector<i64>())
      subjects.push_back(find_thread(world.threads(), id));
    snapshots = take_snapshots(thread, world, subjects, depth < 0 ? SIZE_MAX : depth, with_synchronizers);
  }
  return make_array(thread, TRY(info_class.get(thread)), snapshots, [&](ThreadSnapshot& each) {
    if (!with_monitors) each.monitors.clear();
    return make_info(thread, each);
  });
}

jint get_infos(JNIEnv* env, jlongArray ids, jint depth, jobjectArray out) {
  return in_vm(env, [&](Thread& thread) -> Result<jint> {
    auto* infos = static_cast<ObjectArray*>(TRY(make_infos(thread, ids, depth)));
    for (i32 i = 0; i < infos->length(); i++) heap::store(object_of<ObjectArray>(out), i, infos->get(i));
    return 0;
  });
}

jobjectArray dump_infos(JNIEnv* env, jlongArray ids, jboolean monitors, jboolean synchronizers, jint depth) {
  return in_vm(env, [&](Thread& thread) { return make_infos(thread, ids, depth, monitors != 0, synchronizers != 0); });
}

jobjectArray find_stuck(JNIEnv* env, jboolean only_on_monitors) {
  return in_vm(env, [&](Thread& thread) -> Result<Object*> {
    std::vector<Handle<>> stuck;
    {
      StopTheWorld world(thread);
      std::vector<ThreadSnapshot> all = take_snapshots(thread, world, listed_threads(world), 0, false);
      for (const auto& cycle : find_deadlocks(all, only_on_monitors == 0))
        std::ranges::transform(cycle, std::back_inserter(stuck), &ThreadSnapshot::java_thread);
    }
    if (stuck.empty()) return nullptr;
    return make_object_array(thread, stuck, known::thread_class);
  });
}

/// What `measure(subject)` gives, or -1 if there is no such thread. The id 0 is the caller's.
template <class Measure>
i64 measure_one(Thread& thread, i64 id, Measure measure) {
  if (id == 0) return measure(thread);
  ThreadList list(thread);
  Thread* subject = find_thread(list.threads(), id);
  return subject != nullptr ? measure(*subject) : -1;
}

template <class Measure>
void measure_each(JNIEnv* env, jlongArray ids, jlongArray out, Measure measure) {
  in_vm(env, [&](Thread& thread) {
    std::vector<i64> values = ids_in(ids);
    for (i64& each : values) each = measure_one(thread, each, measure);
    std::ranges::copy(values, object_of<LongArray>(out)->elements().begin());
  });
}

auto cpu_time(jboolean with_kernel) {
  return [=](Thread& subject) { return os::cpu_time(subject.cpu_clock, with_kernel != 0); };
}

i64 allocated_bytes(const Thread& subject) {
  return static_cast<i64>(subject.allocated_bytes -
                          std::min<u64>(subject.buffer.end - subject.buffer.top, subject.allocated_bytes));
}

}  // namespace

void add_thread_functions(ManagementTable& table) {
  table.GetThreadInfo.set(get_infos);
  table.DumpThreads.set(dump_infos);
  table.FindDeadlocks.set(find_stuck);
  table.FindCircularBlockedThreads.set(+[](JNIEnv* env) { return find_stuck(env, JNI_TRUE); });
  table.GetThreadCpuTimeWithKind.set(+[](JNIEnv* env, jlong id, jboolean with_kernel) {
    return in_vm(env, [&](Thread& thread) { return measure_one(thread, id, cpu_time(with_kernel)); });
  });
  table.GetThreadCpuTimesWithKind.set(+[](JNIEnv* env, jlongArray ids, jlongArray out, jboolean with_kernel) {
    measure_each(env, ids, out, cpu_time(with_kernel));
  });
  table.GetOneThreadAllocatedMemory.set(+[](JNIEnv* env, jlong id) {
    return in_vm(env, [&](Thread& thread) { return measure_one(thread, id, allocated_bytes); });
  });
  table.GetThreadAllocatedMemory.set(
      +[](JNIEnv* env, jlongArray ids, jlongArray out) { measure_each(env, ids, out, allocated_bytes); });
  table.GetTotalThreadAllocatedMemory.set(+[](JNIEnv* env) {
    return in_vm(env, [](Thread& thread) {
      ThreadList list(thread);
      auto total = static_cast<i64>(thread_counts.bytes_of_ended);
      for (const Thread* each : list.threads()) total += allocated_bytes(*each);
      return total;
    });
  });
}

}  // namespace carafe::jdk
