// JVMTI's functions on threads, their groups and stacks, and their suspension.
#include <algorithm>
#include <condition_variable>
#include <unordered_set>

#include "model/loader.h"
#include "runtime/allocation.h"
#include "runtime/continuations.h"
#include "runtime/initialization.h"
#include "runtime/java_calls.h"
#include "runtime/java_threads.h"
#include "runtime/known.h"
#include "runtime/strings.h"
#include "serviceability/debugging.h"

namespace carafe::tools {
namespace {

bool is_virtual(Object* java_thread) { return known::thread_holder.get(java_thread) == nullptr; }

/// A field that the object's own class declares, or else the given one.
template <class T = Object*>
T field_of(Object* object, Name name, Class* holder = nullptr) {
  return KnownField<T>{offset_of_field(holder != nullptr ? holder : object->klass(), name)}.get(object);
}

ThreadStatus status_of(Object* java_thread) {
  if (!is_virtual(java_thread))
    return static_cast<ThreadStatus>(known::thread_holder_status.get(known::thread_holder.get(java_thread)));
  // The states of java.lang.VirtualThread.
  switch (field_of<i32>(java_thread, "state") & 0xFF) {
    case 0: return ThreadStatus::New;
    case 4:
    case 5: return ThreadStatus::Parked;
    case 7:
    case 8: return ThreadStatus::TimedParked;
    case 13: return ThreadStatus::Blocked;
    case 16: return ThreadStatus::Waiting;
    case 18: return ThreadStatus::TimedWaiting;
    case 99: return ThreadStatus::Terminated;
    default: return ThreadStatus::Runnable;
  }
}

bool is_alive(Object* java_thread) {
  return (static_cast<i32>(status_of(java_thread)) & JVMTI_THREAD_STATE_ALIVE) != 0;
}

/// A thread stops before its next instruction, and on its way out of a wait, an event or a raw monitor.
class Suspensions {
 public:
  bool has(Object* java_thread) {
    std::lock_guard lock(mutex_);
    return has(id_of_thread(java_thread), is_virtual(java_thread));
  }

  /// False if it was so already.
  bool set(Object* java_thread, bool suspends) {
    std::lock_guard lock(mutex_);
    i64 id = id_of_thread(java_thread);
    if (has(id, is_virtual(java_thread)) == suspends) return false;
    auto& ids = is_virtual(java_thread) ? unlike_the_rest_ : platform_;
    if (ids.erase(id) == 0) ids.insert(id);
    changed();
    return true;
  }

  /// The excepted threads stay as they are.
  void set_all_virtual(bool suspends, std::span<const jthread> excepted) {
    std::lock_guard lock(mutex_);
    std::unordered_set<i64> unlike;
    for (jthread each : excepted) {
      if (i64 id = id_of_thread(object_of(each)); has(id, true) != suspends) unlike.insert(id);
    }
    all_virtual_ = suspends;
    unlike_the_rest_ = std::move(unlike);
    changed();
  }

  void wait(Thread& thread) {
    Object* subject = subject_of(thread);
    if (!any || subject == nullptr) return;
    i64 id = id_of_thread(subject);
    bool of_virtual = is_virtual(subject);
    SafeScope safe(thread);
    std::unique_lock lock(mutex_);
    resumed_.wait(lock, [&] { return !has(id, of_virtual); });
  }

  std::atomic<bool> any = false;

 private:
  bool has(i64 id, bool of_virtual) const {
    return of_virtual ? unlike_the_rest_.contains(id) != all_virtual_ : platform_.contains(id);
  }

  void changed() {
    any = all_virtual_ || !platform_.empty() || !unlike_the_rest_.empty();
    resumed_.notify_all();
  }

  std::mutex mutex_;
  std::condition_variable resumed_;
  std::unordered_set<i64> platform_, unlike_the_rest_;
  bool all_virtual_ = false;
};

Suspensions& suspensions = *new Suspensions;

/// Returns once each suspended thread has stopped, and so does the caller if it is one.
void settle(Thread& thread) {
  update_tracing();
  for (bool is_settled = false; !is_settled;) {
    {
      ThreadList list(thread);
      is_settled = std::ranges::none_of(list.threads(), [&](Thread* each) {
        return each != &thread && each->state == ThreadState::Running && is_suspended(*each);
      });
    }
    SafeScope safe(thread);
    if (!is_settled) os::yield();
  }
  suspensions.wait(thread);
}

jvmtiError change_suspensions(jvmtiEnv* env, bool suspends, std::span<const jthread> threads, jvmtiError* results) {
  if (Environment::of(env).capabilities.can_suspend == 0) return JVMTI_ERROR_MUST_POSSESS_CAPABILITY;
  return served([&](Thread& thread) {
    for (jthread each : threads) {
      Object* subject = each != nullptr ? object_of(each) : subject_of(thread);
      *results++ = !is_instance(subject, known::thread_class)                      ? JVMTI_ERROR_INVALID_THREAD
                   : !is_alive(subject) && (suspends || !suspensions.has(subject)) ? JVMTI_ERROR_THREAD_NOT_ALIVE
                   : suspensions.set(subject, suspends)                            ? JVMTI_ERROR_NONE
                   : suspends                                                      ? JVMTI_ERROR_THREAD_SUSPENDED
                                                                                   : JVMTI_ERROR_THREAD_NOT_SUSPENDED;
    }
    suspends ? settle(thread) : update_tracing();
    return JVMTI_ERROR_NONE;
  });
}

template <bool kSuspends>
void add_suspending(decltype(jvmtiInterface_1_::SuspendThread)& one,
                    decltype(jvmtiInterface_1_::SuspendThreadList)& list,
                    decltype(jvmtiInterface_1_::SuspendAllVirtualThreads)& all_virtual) {
  one = [](jvmtiEnv* env, jthread thread) {
    jvmtiError result = JVMTI_ERROR_NONE, error = change_suspensions(env, kSuspends, {&thread, 1}, &result);
    return std::max(error, result);
  };
  list = [](jvmtiEnv* env, jint count, const jthread* threads, jvmtiError* results) {
    return change_suspensions(env, kSuspends, {threads, static_cast<size_t>(count)}, results);
  };
  all_virtual = [](jvmtiEnv* env, jint count, const jthread* excepted) {
    if (Environment::of(env).capabilities.can_suspend == 0) return JVMTI_ERROR_MUST_POSSESS_CAPABILITY;
    return served([&](Thread& thread) {
      suspensions.set_all_virtual(kSuspends, {excepted, static_cast<size_t>(count)});
      kSuspends ? settle(thread) : update_tracing();
      return JVMTI_ERROR_NONE;
    });
  };
}

/// Runs `ask(thread, java.lang.Thread)`. A null reference is the caller.
template <class Ask>
jvmtiError about(jthread reference, Ask ask) {
  return served([&](Thread& thread) {
    Object* subject = reference != nullptr ? object_of(reference) : subject_of(thread);
    return is_instance(subject, known::thread_class) ? ask(thread, subject) : JVMTI_ERROR_INVALID_THREAD;
  });
}

std::vector<SeenFrame> frames_between(Frame frame, Address end_fp) {
  std::vector<SeenFrame> frames;
  for (; !frame.is_end() && frame.fp() != end_fp; frame = frame.caller()) {
    Activation activations[Activation::kMostPerFrame];
    for (const Activation& each : std::span(activations, frame.code()->activations(frame, activations)))
      frames.push_back({each, frame});
  }
  return frames;
}

std::vector<SeenFrame> frames_of(Object* java_thread, std::span<Thread* const> threads) {
  for (Thread* each : threads) {
    if (subject_of(*each) == java_thread) return own_frames(*each);
    if (each->platform_thread == java_thread)
      return frames_between(Frame(pointer_at<Address>(end_of_own_frames(*each))), 0);
  }
  std::vector<SeenFrame> frames;
  for (const Activation& each :
       is_virtual(java_thread) ? frozen_activations(field_of(java_thread, "cont")) : std::vector<Activation>())
    frames.push_back({each, Frame(nullptr)});
  return frames;
}

Object* group_of(Object* java_thread) {
  if (!is_virtual(java_thread)) return field_of(known::thread_holder.get(java_thread), "group");
  Class* constants = Loader::boot().find_class("java/lang/Thread$Constants");
  return constants != nullptr ? field_of(constants->mirror(), "VTHREAD_GROUP", constants) : nullptr;
}

Class* group_class() { return Loader::boot().find_class("java/lang/ThreadGroup"); }

jvmtiError get_info(jvmtiEnv* /*env*/, jthread reference, jvmtiThreadInfo* out) {
  return about(reference, [&](Thread& thread, Object* subject) {
    Object* holder = known::thread_holder.get(subject);
    Object* name = known::thread_name.get(subject);
    give_text(name != nullptr ? string_to_utf8(name) : "", &out->name);
    out->priority = holder != nullptr ? known::thread_holder_priority.get(holder) : JVMTI_THREAD_NORM_PRIORITY;
    out->is_daemon = holder == nullptr || known::thread_holder_is_daemon.get(holder) ? JNI_TRUE : JNI_FALSE;
    out->thread_group = Local(thread, status_of(subject) != ThreadStatus::Terminated ? group_of(subject) : nullptr);
    out->context_class_loader = Local(thread, field_of(subject, "contextClassLoader", known::thread_class));
    return JVMTI_ERROR_NONE;
  });
}

/// Of that group, or for null of all.
jvmtiError give_threads(Thread& thread, jthreadGroup group, jint* count, jthread** out) {
  ThreadList list(thread);
  std::vector<Object*> listed;
  for (Thread* each : list.threads()) {
    if (is_listed(each->platform_thread) && (group == nullptr || group_of(each->platform_thread) == object_of(group)))
      listed.push_back(each->platform_thread);
  }
  return give_all(listed, count, out, [&](Object* each) -> jthread { return Local(thread, each); });
}

void add_group_functions(jvmtiInterface_1_& table) {
  table.GetTopThreadGroups = [](jvmtiEnv*, jint* count, jthreadGroup** out) {
    return served([&](Thread& thread) {
      Object* group = group_of(thread.platform_thread);
      while (Object* parent = field_of(group, "parent", group_class())) group = parent;
      return give_all(std::array{group}, count, out, [&](Object* top) -> jthreadGroup { return Local(thread, top); });
    });
  };
  table.GetThreadGroupInfo = [](jvmtiEnv*, jthreadGroup reference, jvmtiThreadGroupInfo* out) {
    return served([&](Thread& thread) {
      Object* group = object_of(reference);
      if (!is_instance(group, group_class())) return JVMTI_ERROR_INVALID_THREAD_GROUP;
      Object* name = field_of(group, "name", group_class());
      *out = {Local(thread, field_of(group, "parent", group_class())), nullptr,
              field_of<i32>(group, "maxPriority", group_class()), field_of<jboolean>(group, "daemon", group_class())};
      give_text(name != nullptr ? string_to_utf8(name) : "", &out->name);
      return JVMTI_ERROR_NONE;
    });
  };
  table.GetThreadGroupChildren = [](jvmtiEnv*, jthreadGroup group, jint* thread_count, jthread** threads, jint* count,
                                    jthreadGroup** out) {
    return served([&](Thread& thread) {
      if (!is_instance(object_of(group), group_class())) return JVMTI_ERROR_INVALID_THREAD_GROUP;
      give_threads(thread, group, thread_count, threads);
      // The library's own method for this takes a lock that a suspended thread may hold.
      std::vector<Object*> children;
      auto* strong = field_of<ObjectArray*>(object_of(group), "groups", group_class());
      auto* weak = field_of<ObjectArray*>(object_of(group), "weaks", group_class());
      for (HeapRef each : strong != nullptr ? strong->elements() : std::span<HeapRef>()) children.push_back(each.get());
      for (HeapRef each : weak != nullptr ? weak->elements() : std::span<HeapRef>())
        children.push_back(each.get() != nullptr ? known::reference_referent.get(each.get()) : nullptr);
      std::erase(children, nullptr);
      return give_all(children, count, out, [&](Object* each) -> jthreadGroup { return Local(thread, each); });
    });
  };
}

struct AgentWork {
  jvmtiEnv* env;
  jvmtiStartFunction function;
  const void* argument;
};

std::mutex work_mutex;
auto& agent_work = *new std::unordered_map<i64, AgentWork>;

jvmtiError start_agent_thread(jvmtiEnv* env, jthread reference, jvmtiStartFunction function, const void* argument,
                              jint priority) {
  return about(reference, [&](Thread& thread, Object* subject) {
    if (is_virtual(subject)) return JVMTI_ERROR_UNSUPPORTED_OPERATION;
    known::thread_holder_is_daemon.set(known::thread_holder.get(subject), true);
    known::thread_holder_priority.set(known::thread_holder.get(subject), priority);
    {
      std::lock_guard lock(work_mutex);
      agent_work[id_of_thread(subject)] = {env, function, argument};
    }
    return start_java_thread(thread, handle_of(reference)).ok() ? JVMTI_ERROR_NONE : JVMTI_ERROR_OUT_OF_MEMORY;
  });
}

jvmtiError get_cpu_time(jvmtiEnv* /*env*/, jthread reference, jlong* out) {
  return about(reference, [&](Thread&, Object* java_thread) {
    if (is_virtual(java_thread)) return JVMTI_ERROR_UNSUPPORTED_OPERATION;
    Thread* subject = carafe::thread_of(java_thread);
    return subject != nullptr ? give(os::cpu_time(subject->cpu_clock, true), out) : JVMTI_ERROR_THREAD_NOT_ALIVE;
  });
}

jvmtiFrameInfo info_of(const SeenFrame& seen) { return {id_of(seen.activation.method), seen.activation.bci}; }

void add_stack_functions(jvmtiInterface_1_& table) {
  table.GetFrameCount = [](jvmtiEnv*, jthread reference, jint* out) {
    return with_frames(reference, [&](Thread&, i64, std::span<SeenFrame> frames) {
      return give(static_cast<jint>(frames.size()), out);
    });
  };
  table.GetFrameLocation = [](jvmtiEnv*, jthread reference, jint depth, jmethodID* method, jlocation* location) {
    return with_frames(reference, [&](Thread&, i64, std::span<SeenFrame> frames) {
      if (depth < 0 || depth >= std::ssize(frames))
        return depth < 0 ? JVMTI_ERROR_ILLEGAL_ARGUMENT : JVMTI_ERROR_NO_MORE_FRAMES;
      return std::max(give(info_of(frames[depth]).method, method), give(info_of(frames[depth]).location, location));
    });
  };
  table.GetStackTrace = [](jvmtiEnv*, jthread reference, jint start, jint most, jvmtiFrameInfo* out, jint* count) {
    return with_frames(reference, [&](Thread&, i64, std::span<SeenFrame> frames) {
      if (most < 0 || (start > 0 && start >= std::ssize(frames)) || start < -std::ssize(frames))
        return JVMTI_ERROR_ILLEGAL_ARGUMENT;
      frames = start >= 0 ? frames.subspan(start) : frames.last(-start);
      frames = frames.first(std::min<size_t>(frames.size(), most));
      std::ranges::transform(frames, out, info_of);
      return give(static_cast<jint>(frames.size()), count);
    });
  };
}

}  // namespace

std::vector<SeenFrame> own_frames(const Thread& thread) {
  Address end_fp = end_of_own_frames(thread);
  return frames_between(Frame(thread.last_frame), end_fp);
}

jvmtiError with_frames(jthread reference, const std::function<jvmtiError(Thread&, i64, std::span<SeenFrame>)>& use) {
  return about(reference, [&](Thread& thread, Object* subject) {
    std::optional<StopTheWorld> world;
    if (subject != subject_of(thread)) {
      world.emplace(thread);
      subject = object_of(reference);
      if (!is_alive(subject)) return JVMTI_ERROR_THREAD_NOT_ALIVE;
    }
    std::vector<SeenFrame> frames = world ? frames_of(subject, world->threads()) : own_frames(thread);
    return use(thread, id_of_thread(subject), frames);
  });
}

bool has_suspended_threads() { return suspensions.any; }
bool is_suspended(const Thread& thread) {
  return suspensions.any && subject_of(thread) != nullptr && suspensions.has(subject_of(thread));
}
void wait_while_suspended(Thread& thread) {
  if (is_suspended(thread)) suspensions.wait(thread);
}

void run_as_agent(Thread& thread) {
  std::unique_lock lock(work_mutex);
  auto work = agent_work.extract(id_of_thread(thread.platform_thread));
  lock.unlock();
  if (work.empty()) return;
  SafeScope safe(thread);
  work.mapped().function(work.mapped().env, env_of(thread), const_cast<void*>(work.mapped().argument));
}

void add_thread_functions(jvmtiInterface_1_& table) {
  add_group_functions(table);
  add_stack_functions(table);
  add_suspending<true>(table.SuspendThread, table.SuspendThreadList, table.SuspendAllVirtualThreads);
  add_suspending<false>(table.ResumeThread, table.ResumeThreadList, table.ResumeAllVirtualThreads);
  table.RunAgentThread = start_agent_thread;
  table.GetThreadInfo = get_info;
  table.GetThreadCpuTime = get_cpu_time;
  table.GetCurrentThreadCpuTime = [](jvmtiEnv* env, jlong* out) { return get_cpu_time(env, nullptr, out); };
  table.GetCurrentThread = [](jvmtiEnv*, jthread* out) {
    return served([&](Thread& thread) { return give(Local(thread, subject_of(thread)), out); });
  };
  table.GetThreadState = [](jvmtiEnv*, jthread reference, jint* out) {
    return about(reference, [&](Thread&, Object* subject) {
      jint interrupted = known::thread_interrupted.get(subject) ? JVMTI_THREAD_STATE_INTERRUPTED : 0;
      jint suspended = suspensions.has(subject) ? JVMTI_THREAD_STATE_SUSPENDED : 0;
      return give(static_cast<jint>(status_of(subject)) | (is_alive(subject) ? interrupted | suspended : 0), out);
    });
  };
  table.InterruptThread = [](jvmtiEnv*, jthread reference) {
    return about(reference, [&](Thread& thread, Object* subject) {
      if (!is_alive(subject)) return JVMTI_ERROR_THREAD_NOT_ALIVE;
      return call_virtual(thread, "interrupt", "()V", {thread.handle(subject)}).ok() ? JVMTI_ERROR_NONE
                                                                                     : JVMTI_ERROR_INTERNAL;
    });
  };
  table.GetAllThreads = [](jvmtiEnv*, jint* count, jthread** out) {
    return served([&](Thread& thread) { return give_threads(thread, nullptr, count, out); });
  };
  table.ForceGarbageCollection = [](jvmtiEnv*) {
    return served([](Thread& thread) {
      collect_garbage(thread, heap::Collection::Full);
      return JVMTI_ERROR_NONE;
    });
  };
}

}  // namespace carafe::tools
