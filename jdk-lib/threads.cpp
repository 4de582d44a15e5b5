// java.lang.Thread.
#include "base/flags.h"
#include "jdk-lib/stack_traces.h"
#include "jdk-lib/support.h"
#include "runtime/java_threads.h"
#include "runtime/monitors.h"
#include "runtime/safepoint.h"

namespace carafe::jdk {
namespace {

/// The library gives the first thread the id 3, and counts on from this word itself.
i64 next_thread_id = 4;

using Frames = std::optional<std::vector<Activation>>;

/// Nothing for a thread that is not alive, or for a virtual one that is not mounted.
Frames frames_of(const StopTheWorld& world, Object* java_thread, size_t most = SIZE_MAX) {
  if (java_thread == nullptr) return std::nullopt;
  if (Thread* target = carafe::thread_of(java_thread)) return visible_frames(*target, most);
  auto carrier = std::ranges::find(world.threads(), java_thread, &Thread::current_thread);
  return carrier != world.threads().end() ? Frames(visible_frames(**carrier, most)) : std::nullopt;
}

Result<Object*> trace_or_null(Thread& thread, const Frames& frames) {
  if (!frames) return nullptr;
  return make_trace(thread, *frames);
}

}  // namespace

JVM_EXPORT void JVM_StartThread(JNIEnv* env, jobject self) {
  in_vm(env, [&](Thread& thread) { return start_java_thread(thread, handle_of(self)); });
}

/// Priorities are the library's record alone: the system's scheduler is not told.
JVM_EXPORT void JVM_SetThreadPriority(JNIEnv* env, jobject self, jint priority) {
  in_vm(env, [&](Thread&) { known::thread_holder_priority.set(known::thread_holder.get(object_of(self)), priority); });
}

JVM_EXPORT void JVM_SetNativeThreadName(JNIEnv* env, jobject self, jstring name) {
  in_vm(env, [&](Thread& thread) {
    if (object_of(self) == thread.platform_thread) os::set_thread_name(string_to_utf8(object_of(name)).c_str());
  });
}

JVM_EXPORT void JVM_Yield(JNIEnv* /*env*/, jclass /*holder*/) { os::yield(); }

JVM_EXPORT void JVM_SleepNanos(JNIEnv* env, jclass /*holder*/, jlong nanos) {
  in_vm(env, [&](Thread& thread) { return sleep(thread, nanos); });
}

JVM_EXPORT jobject JVM_CurrentCarrierThread(JNIEnv* env, jclass /*holder*/) {
  return in_vm(env, [](Thread& thread) { return thread.platform_thread; });
}

JVM_EXPORT jobject JVM_CurrentThread(JNIEnv* env, jclass /*holder*/) {
  return in_vm(env, [](Thread& thread) { return thread.current_thread; });
}

JVM_EXPORT void JVM_SetCurrentThread(JNIEnv* env, jobject /*self*/, jobject mounted) {
  in_vm(env, [&](Thread& thread) { thread.current_thread = object_of(mounted); });
}

JVM_EXPORT void* JVM_GetThreadInterruptEvent() { return Thread::current()->interrupt_event.handle(); }

JVM_EXPORT void JVM_Interrupt(JNIEnv* env, jobject self) {
  in_vm(env, [&](Thread&) {
    if (Thread* target = carafe::thread_of(object_of(self))) interrupt(*target);
  });
}

JVM_EXPORT jboolean JVM_HoldsLock(JNIEnv* env, jclass /*holder*/, jobject object) {
  return in_vm(env, [&](Thread& thread) -> Result<bool> {
    if (object == nullptr) return raise(thread, errors::kNullPointerException);
    return holds_monitor(thread, object_of(object));
  });
}

JVM_EXPORT jlong JVM_GetNextThreadIdOffset(JNIEnv* /*env*/, jclass /*holder*/) {
  return static_cast<jlong>(address_of(&next_thread_id));
}

JVM_EXPORT jobject JVM_ScopedValueCache(JNIEnv* env, jclass /*holder*/) {
  return in_vm(env, [](Thread& thread) { return thread.scoped_value_cache; });
}

JVM_EXPORT void JVM_SetScopedValueCache(JNIEnv* env, jclass /*holder*/, jobject cache) {
  in_vm(env, [&](Thread& thread) { thread.scoped_value_cache = object_of(cache); });
}

/// Being passed to native code is all that it takes.
JVM_EXPORT void JVM_EnsureMaterializedForStackWalk_func(JNIEnv* /*env*/, jclass /*holder*/, jobject /*value*/) {}

JVM_EXPORT jobjectArray JVM_GetAllThreads(JNIEnv* env, jclass /*holder*/) {
  return in_vm(env, [](Thread& thread) {
    std::vector<Handle<>> all;
    {
      ThreadList list(thread);
      for (Thread* other : list.threads()) {
        if (is_listed(other->platform_thread)) all.push_back(thread.handle(other->platform_thread));
      }
    }
    return make_object_array(thread, all, known::thread_class);
  });
}

JVM_EXPORT jobject JVM_GetStackTrace(JNIEnv* env, jobject self) {
  return in_vm(env, [&](Thread& thread) {
    AllClassesHeld held;
    Frames frames;
    {
      StopTheWorld world(thread);
      frames = frames_of(world, object_of(self), flags.max_trace_depth != 0 ? flags.max_trace_depth : SIZE_MAX);
    }
    return trace_or_null(thread, frames);
  });
}

JVM_EXPORT jobjectArray JVM_DumpThreads(JNIEnv* env, jclass /*holder*/, jobjectArray threads) {
  return in_vm(env, [&](Thread& thread) -> Result<Object*> {
    AllClassesHeld held;
    std::vector<Frames> all;
    {
      StopTheWorld world(thread);
      for (HeapRef each : object_of<ObjectArray>(threads)->elements()) all.push_back(frames_of(world, each.get()));
    }
    return make_array(thread, TRY(load_boot_class(thread, "[Ljava/lang/StackTraceElement;")), all,
                      [&](const Frames& frames) { return trace_or_null(thread, frames); });
  });
}

}  // namespace carafe::jdk
