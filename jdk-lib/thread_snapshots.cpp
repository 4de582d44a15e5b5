#include "jdk-lib/thread_snapshots.h"

#include <algorithm>

#include "interpreter/frame.h"
#include "jdk-lib/stack_traces.h"
#include "jdk-lib/support.h"
#include "model/loader.h"
#include "runtime/continuations.h"
#include "runtime/hooks.h"
#include "runtime/java_threads.h"
#include "runtime/monitors.h"
#include "runtime/strings.h"
#include "serviceability/heap_dump.h"

namespace carafe::jdk {
namespace {

LibraryField<> park_blocker("parkBlocker");

/// Null for an object that is no synchronizer.
Object* owner_of_synchronizer(Object* object) {
  static LibraryField<> owner("exclusiveOwnerThread");
  static Class* ownable = nullptr;
  if (ownable == nullptr) ownable = Loader::boot().find_class("java/util/concurrent/locks/AbstractOwnableSynchronizer");
  return ownable != nullptr && is_instance(object, ownable) ? owner.get(object) : nullptr;
}

struct Objects final : RootVisitor {
  bool visit(Object** slot) override {
    all.push_back(*slot);
    return true;
  }
  std::vector<Object*> all;
};

/// The objects that a method may have locked in this frame. Compiled code does not say which of its objects those are.
std::vector<Object*> lockable_in(Frame frame, const Method& method) {
  Objects objects;
  if (method.monitor_slots != 0) frame.code()->visit_references(frame, objects);
  if (frame.code() == code_space::at_return_address(hooks.entries.interpreted + 1)) {
    objects.all.clear();
    for (int i = 0; i < method.monitor_slots && frame.at<i64>(interpreter::kStackTopOffset) != interpreter::kEntering;
         i++)
      objects.visit_nullable(&frame.at<Object*>(interpreter::monitor_offset(method, i)));
  } else if (method.is(kSynchronized) && method.is(kStatic)) {
    objects.all = {method.holder->mirror()};
  }
  return objects.all;
}

/// Each is listed once, at the outermost frame that has locked it.
void add_frames(Thread& thread, const Thread& subject, size_t most, ThreadSnapshot& snapshot) {
  snapshot.frames = visible_frames(subject, most);
  size_t depth = 0;
  for (Frame frame(subject.last_frame); !frame.is_end() && depth < snapshot.frames.size(); frame = frame.caller()) {
    Activation activations[Activation::kMostPerFrame];
    for (const Activation& activation : std::span(activations, frame.code()->activations(frame, activations))) {
      if (is_left_out(activation) || depth == snapshot.frames.size()) continue;
      for (Object* object : lockable_in(frame, *activation.method)) {
        if (!holds_monitor(subject, object)) continue;
        std::erase_if(snapshot.monitors,
                      [&](const ThreadSnapshot::Monitor& inner) { return inner.object.get() == object; });
        snapshot.monitors.push_back({thread.handle(object), static_cast<i32>(depth)});
      }
      depth++;
    }
  }
}

ThreadSnapshot take_snapshot(Thread& thread, const StopTheWorld& world, const Thread& subject, size_t most_frames) {
  ThreadSnapshot snapshot;
  snapshot.java_thread = thread.handle(subject.platform_thread);
  snapshot.status =
      static_cast<ThreadStatus>(known::thread_holder_status.get(known::thread_holder.get(subject.platform_thread)));
  snapshot.times_blocked = subject.times_blocked;
  snapshot.times_waited = subject.times_waited;
  snapshot.lock =
      thread.handle(snapshot.is_parked() ? park_blocker.get(subject.platform_thread) : subject.awaited.get());
  if (snapshot.is_parked()) snapshot.lock_owner = thread.handle(owner_of_synchronizer(snapshot.lock.get()));
  for (Thread* each : world.threads()) {
    if (each != &subject && !subject.awaited.is_null() && holds_monitor(*each, subject.awaited.get()))
      snapshot.lock_owner = thread.handle(each->platform_thread);
  }
  add_frames(thread, subject, most_frames, snapshot);
  return snapshot;
}

std::string name_of(Handle<> java_thread) {
  return concat('"', string_to_utf8(known::thread_name.get(java_thread.get())), '"');
}

std::string describe_lock(Handle<> lock) {
  char address[24];
  std::snprintf(address, sizeof address, "<0x%016llx>", static_cast<unsigned long long>(address_of(lock.get())));
  bool is_mirror = lock->klass() == known::mirror_class;
  return concat(address, " (a ", lock->klass()->external_name(),
                is_mirror ? " for " + class_of_mirror(lock.get())->external_name() : "", ')');
}

Name describe_status(ThreadStatus status) {
  switch (status) {
    case ThreadStatus::Sleeping: return "TIMED_WAITING (sleeping)";
    case ThreadStatus::Waiting: return "WAITING (on object monitor)";
    case ThreadStatus::TimedWaiting: return "TIMED_WAITING (on object monitor)";
    case ThreadStatus::Parked: return "WAITING (parking)";
    case ThreadStatus::TimedParked: return "TIMED_WAITING (parking)";
    case ThreadStatus::Blocked: return "BLOCKED (on object monitor)";
    default: return "RUNNABLE";
  }
}

std::string describe_stack(const ThreadSnapshot& snapshot) {
  Name wish = snapshot.is_parked()                       ? "parking to wait for  "
              : snapshot.status == ThreadStatus::Blocked ? "waiting to lock "
                                                         : "waiting on ";
  std::string text;
  for (i32 depth = 0; depth < std::ssize(snapshot.frames); depth++) {
    text += concat("\tat ", describe_frame(snapshot.frames[depth]), '\n');
    if (depth == 0 && !snapshot.lock.is_null()) text += concat("\t- ", wish, describe_lock(snapshot.lock), '\n');
    for (const ThreadSnapshot::Monitor& monitor : snapshot.monitors) {
      if (monitor.depth == depth) text += concat("\t- locked ", describe_lock(monitor.object), '\n');
    }
  }
  return text;
}

/// A virtual thread's, which may be on a carrier or off it. Empty if it has ended.
ThreadSnapshot snapshot_of_virtual(Thread& thread, const StopTheWorld& world, Object* java_thread) {
  KnownField<Object*> continuation{offset_of_field(java_thread->klass(), "cont")};
  ThreadSnapshot snapshot;
  auto carrier = std::ranges::find(world.threads(), java_thread, &Thread::current_thread);
  if (carrier != world.threads().end()) {
    add_frames(thread, **carrier, SIZE_MAX, snapshot);
  } else {
    snapshot.frames = frozen_activations(continuation.get(java_thread));
    std::erase_if(snapshot.frames, is_left_out);
  }
  snapshot.java_thread = thread.handle(java_thread);
  snapshot.lock = thread.handle(park_blocker.get(java_thread));
  snapshot.status = ThreadStatus::Parked;
  return snapshot;
}

}  // namespace

std::vector<Thread*> listed_threads(const StopTheWorld& world) {
  std::vector<Thread*> listed;
  std::ranges::copy_if(world.threads(), std::back_inserter(listed), is_listed, &Thread::platform_thread);
  return listed;
}

std::vector<ThreadSnapshot> take_snapshots(Thread& thread, const StopTheWorld& world, std::span<Thread* const> subjects,
                                           size_t most_frames, bool with_synchronizers) {
  std::vector<ThreadSnapshot> snapshots;
  for (Thread* subject : subjects)
    snapshots.push_back(subject != nullptr ? take_snapshot(thread, world, *subject, most_frames) : ThreadSnapshot());
  if (!with_synchronizers) return snapshots;
  std::vector<Object*> owned;
  tools::for_each_object(world, [&](Object* object) {
    if (owner_of_synchronizer(object) != nullptr) owned.push_back(object);
  });
  for (ThreadSnapshot& snapshot : snapshots) {
    for (Object* object : owned) {
      if (owner_of_synchronizer(object) == snapshot.java_thread.get())
        snapshot.synchronizers.push_back(thread.handle(object));
    }
  }
  return snapshots;
}

std::vector<std::vector<const ThreadSnapshot*>> find_deadlocks(const std::vector<ThreadSnapshot>& all,
                                                               bool with_synchronizers) {
  auto holder_for = [&](const ThreadSnapshot& waiter) -> const ThreadSnapshot* {
    if (waiter.status != ThreadStatus::Blocked && !(with_synchronizers && waiter.is_parked())) return nullptr;
    auto found = std::ranges::find(all, waiter.lock_owner.get(),
                                   [](const ThreadSnapshot& each) { return each.java_thread.get(); });
    return found != all.end() ? &*found : nullptr;
  };
  std::vector<std::vector<const ThreadSnapshot*>> cycles;
  for (const ThreadSnapshot& first : all) {
    // A cycle is found from its earliest member.
    std::vector<const ThreadSnapshot*> chain = {&first};
    const ThreadSnapshot* next = holder_for(first);
    for (; next != nullptr && next > &first && chain.size() <= all.size(); next = holder_for(*next))
      chain.push_back(next);
    if (next == &first) cycles.push_back(std::move(chain));
  }
  return cycles;
}

std::string thread_dump(Thread& thread, bool with_synchronizers) {
  HandleMark mark(thread);
  StopTheWorld world(thread);
  std::vector<ThreadSnapshot> all = take_snapshots(thread, world, listed_threads(world), SIZE_MAX, with_synchronizers);
  std::string text = "Full thread dump Carafe 64-Bit Server VM:\n\n";
  for (const ThreadSnapshot& each : all) {
    Thread& subject = *carafe::thread_of(each.java_thread.get());
    text += concat(name_of(each.java_thread), " #", id_of_thread(each.java_thread.get()),
                   subject.is_daemon ? " daemon" : "",
                   " prio=", known::thread_holder_priority.get(known::thread_holder.get(each.java_thread.get())),
                   " cpu=", os::cpu_time(subject.cpu_clock, true) / 1'000'000,
                   "ms\n   java.lang.Thread.State: ", describe_status(each.status), '\n');
    if (subject.current_thread != subject.platform_thread)
      text += concat("   Mounted virtual thread #", id_of_thread(subject.current_thread), '\n');
    text += describe_stack(each) + '\n';
    if (!with_synchronizers) continue;
    text += each.synchronizers.empty() ? "   Locked ownable synchronizers:\n\t- None\n"
                                       : "   Locked ownable synchronizers:\n";
    for (Handle<> synchronizer : each.synchronizers) text += concat("\t- ", describe_lock(synchronizer), '\n');
    text += '\n';
  }
  auto cycles = find_deadlocks(all, true);
  for (const auto& cycle : cycles) {
    text += "Found one Java-level deadlock:\n=============================\n";
    for (const ThreadSnapshot* each : cycle) {
      text += concat(name_of(each->java_thread), ":\n  waiting to lock ", describe_lock(each->lock),
                     ",\n  which is held by ", name_of(each->lock_owner), "\n\n");
    }
  }
  return cycles.empty() ? text
                        : concat(text, "Found ", cycles.size(), cycles.size() == 1 ? " deadlock.\n" : " deadlocks.\n");
}

/// For jdk.internal.vm.ThreadDumper.
JVM_EXPORT jobject JVM_CreateThreadSnapshot(JNIEnv* env, jobject java_thread) {
  return in_vm(env, [&](Thread& thread) -> Result<Handle<>> {
    static LibraryClass snapshot_class("jdk/internal/vm/ThreadSnapshot"),
        lock_class("jdk/internal/vm/ThreadSnapshot$ThreadLock");
    AllClassesHeld held;
    bool is_virtual = known::thread_holder.get(object_of(java_thread)) == nullptr;
    ThreadSnapshot snapshot;
    {
      StopTheWorld world(thread);
      Thread* subject = carafe::thread_of(object_of(java_thread));
      snapshot = is_virtual ? snapshot_of_virtual(thread, world, object_of(java_thread))
                            : take_snapshots(thread, world, {&subject, 1}, SIZE_MAX, false)[0];
    }
    if (snapshot.java_thread.is_null()) return Handle<>();
    Handle<> result = TRY(snapshot_class.allocate(thread));
    LibraryField<i32>("blockerTypeOrdinal")
        .set(result, snapshot.is_parked()                       ? 0
                     : snapshot.status == ThreadStatus::Blocked ? 1
                                                                : 2);
    if (is_virtual) {
      // In the order of Thread.State.
      constexpr ThreadStatus kStatuses[] = {ThreadStatus::New,    ThreadStatus::Runnable,    ThreadStatus::Blocked,
                                            ThreadStatus::Parked, ThreadStatus::TimedParked, ThreadStatus::Terminated};
      snapshot.status = kStatuses[LibraryField<i32>("ordinal").get(
          TRY(call_virtual(thread, "getState", "()Ljava/lang/Thread$State;", {snapshot.java_thread})).object())];
      LibraryField<>("carrierThread").set(result, LibraryField<>("carrierThread").get(snapshot.java_thread.get()));
    }
    LibraryField<>("name").set(result, known::thread_name.get(snapshot.java_thread.get()));
    LibraryField<i32>("threadStatus").set(result, static_cast<i32>(snapshot.status));
    LibraryField<>("blockerObject").set(result, snapshot.lock.get());
    LibraryField<>("stackTrace").set(result, TRY(make_trace(thread, snapshot.frames)));
    auto make_lock = [&](const ThreadSnapshot::Monitor& monitor) -> Result<Handle<>> {
      Handle<> lock = TRY(lock_class.allocate(thread));
      LibraryField<i32>("depth").set(lock, monitor.depth);
      LibraryField<>("obj").set(lock, monitor.object.get());
      return lock;
    };
    Object* locks = TRY(make_array(thread, TRY(lock_class.get(thread)), snapshot.monitors, make_lock));
    LibraryField<>("locks").set(result, locks);
    return result;
  });
}

}  // namespace carafe::jdk
