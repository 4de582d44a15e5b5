// JVMTI's functions on platform threads and their stacks.
#include <algorithm>

#include "runtime/allocation.h"
#include "runtime/frames.h"
#include "runtime/java_threads.h"
#include "runtime/known.h"
#include "runtime/safepoint.h"
#include "runtime/strings.h"
#include "serviceability/environment.h"

namespace carafe::tools {
namespace {

/// Runs `ask(thread, java.lang.Thread)`. A null reference is the caller.
template <class Ask>
jvmtiError about(jthread reference, Ask ask) {
  return served([&](Thread& thread) {
    Object* subject = reference != nullptr ? object_of(reference) : thread.platform_thread;
    bool is_platform = is_instance(subject, known::thread_class) && known::thread_holder.get(subject) != nullptr;
    return is_platform ? ask(thread, subject) : JVMTI_ERROR_INVALID_THREAD;
  });
}

/// Runs `use(frames)`, innermost first.
template <class Use>
jvmtiError with_frames(jthread reference, Use use) {
  return about(reference, [&](Thread& thread, Object* java_thread) {
    std::optional<StopTheWorld> world;
    Thread* subject = &thread;
    if (java_thread != thread.platform_thread) {
      world.emplace(thread);
      subject = carafe::thread_of(object_of(reference));
    }
    if (subject == nullptr) return JVMTI_ERROR_THREAD_NOT_ALIVE;
    std::vector<jvmtiFrameInfo> frames;
    for (ActivationWalker walker(*subject); const Activation* frame = walker.next();)
      frames.push_back({id_of(frame->method), frame->bci});
    return use(std::span(frames));
  });
}

jvmtiError get_info(jvmtiEnv* /*env*/, jthread reference, jvmtiThreadInfo* out) {
  return about(reference, [&](Thread& thread, Object* subject) {
    Object* holder = known::thread_holder.get(subject);
    auto field = [&](Object* object, Class* klass, Name name) {
      return Local(thread, KnownField<Object*>{offset_of_field(klass, name)}.get(object));
    };
    give_text(string_to_utf8(known::thread_name.get(subject)), &out->name);
    out->priority = known::thread_holder_priority.get(holder);
    out->is_daemon = known::thread_holder_is_daemon.get(holder) ? JNI_TRUE : JNI_FALSE;
    out->thread_group = field(holder, known::thread_holder_class, "group");
    out->context_class_loader = field(subject, known::thread_class, "contextClassLoader");
    return JVMTI_ERROR_NONE;
  });
}

jvmtiError get_cpu_time(jvmtiEnv* /*env*/, jthread reference, jlong* out) {
  return about(reference, [&](Thread&, Object* java_thread) {
    Thread* subject = carafe::thread_of(java_thread);
    return subject != nullptr ? give(os::cpu_time(subject->cpu_clock, true), out) : JVMTI_ERROR_THREAD_NOT_ALIVE;
  });
}

}  // namespace

void add_thread_functions(jvmtiInterface_1_& table) {
  table.GetThreadInfo = get_info;
  table.GetThreadCpuTime = get_cpu_time;
  table.GetCurrentThreadCpuTime = [](jvmtiEnv* env, jlong* out) { return get_cpu_time(env, nullptr, out); };
  table.GetCurrentThread = [](jvmtiEnv*, jthread* out) {
    return served([&](Thread& thread) { return give(Local(thread, thread.current_thread), out); });
  };
  table.GetThreadState = [](jvmtiEnv*, jthread reference, jint* out) {
    return about(reference, [&](Thread&, Object* subject) {
      jint interrupted = known::thread_interrupted.get(subject) ? JVMTI_THREAD_STATE_INTERRUPTED : 0;
      return give(known::thread_holder_status.get(known::thread_holder.get(subject)) | interrupted, out);
    });
  };
  table.GetAllThreads = [](jvmtiEnv*, jint* count, jthread** out) {
    return served([&](Thread& thread) {
      ThreadList list(thread);
      std::vector<Thread*> listed;
      std::ranges::copy_if(list.threads(), std::back_inserter(listed),
                           [](Thread* each) { return is_listed(each->platform_thread); });
      return give_all(listed, count, out,
                      [&](Thread* each) -> jthread { return Local(thread, each->platform_thread); });
    });
  };
  table.GetFrameCount = [](jvmtiEnv*, jthread reference, jint* out) {
    return with_frames(reference,
                       [&](std::span<jvmtiFrameInfo> frames) { return give(static_cast<jint>(frames.size()), out); });
  };
  table.GetFrameLocation = [](jvmtiEnv*, jthread reference, jint depth, jmethodID* method, jlocation* location) {
    return with_frames(reference, [&](std::span<jvmtiFrameInfo> frames) {
      if (depth < 0 || depth >= std::ssize(frames))
        return depth < 0 ? JVMTI_ERROR_ILLEGAL_ARGUMENT : JVMTI_ERROR_NO_MORE_FRAMES;
      return std::max(give(frames[depth].method, method), give(frames[depth].location, location));
    });
  };
  table.GetStackTrace = [](jvmtiEnv*, jthread reference, jint start, jint most, jvmtiFrameInfo* out, jint* count) {
    return with_frames(reference, [&](std::span<jvmtiFrameInfo> frames) {
      if (most < 0 || (start > 0 && start >= std::ssize(frames)) || start < -std::ssize(frames))
        return JVMTI_ERROR_ILLEGAL_ARGUMENT;
      frames = start >= 0 ? frames.subspan(start) : frames.last(-start);
      frames = frames.first(std::min<size_t>(frames.size(), most));
      std::ranges::copy(frames, out);
      return give(static_cast<jint>(frames.size()), count);
    });
  };
  table.ForceGarbageCollection = [](jvmtiEnv*) {
    return served([](Thread& thread) {
      collect_garbage(thread, heap::Collection::Full);
      return JVMTI_ERROR_NONE;
    });
  };
}

}  // namespace carafe::tools
