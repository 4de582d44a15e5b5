// Sending events, and what else the files that serve a debugger share. Private to this folder.
//
// A VM that is debugged only interprets. Threads are known by their ids, so virtual ones need little of their own.
#pragma once

#include "runtime/frames.h"
#include "runtime/java_threads.h"
#include "runtime/safepoint.h"
#include "serviceability/environment.h"

namespace carafe::tools {

/// The java.lang.Thread whose code the thread is running: a virtual thread's only once its frames are on the stack.
inline Object* subject_of(const Thread& thread) {
  return thread.continuation != nullptr ? thread.current_thread : thread.platform_thread;
}

inline Handle<> self(Thread& thread) {
  return Handle<>::at(thread.continuation != nullptr ? &thread.current_thread : &thread.platform_thread);
}

/// A method's frame. That of a virtual thread off its carrier has no link.
struct SeenFrame {
  Activation activation;
  Frame frame;
};

/// Runs `use` on a thread's frames, innermost first, while that thread stands still. A null reference is the caller.
jvmtiError with_frames(jthread reference, const std::function<jvmtiError(Thread&, i64 id, std::span<SeenFrame>)>& use);
std::vector<SeenFrame> own_frames(const Thread& thread);

/// Whether any thread is suspended, or all virtual ones are.
bool has_suspended_threads();
bool is_suspended(const Thread& thread);
/// The thread is Running.
void wait_while_suspended(Thread& thread);
/// Runs the function of RunAgentThread, if the thread was started for one.
void run_as_agent(Thread& thread);
void forget_thread(i64 id);

/// Calls `send(environment)` for each one that wants the event. The local references that it makes are freed
/// afterwards.
template <class Send>
void for_listeners(Thread& thread, jvmtiEvent event, Send send) {
  for (Environment* each = Environment::first; each != nullptr && phase != JVMTI_PHASE_DEAD; each = each->next) {
    // The callbacks lie in the order of the events' numbers.
    bool has_callback = reinterpret_cast<void**>(&each->callbacks)[event - JVMTI_MIN_EVENT_TYPE_VAL] != nullptr;
    if (!has_callback || !each->wants(event, &thread)) continue;
    HandleMark mark(thread);
    Handle<> pending = thread.handle(thread.take_exception());
    thread.handles.push_frame();
    send(*each);
    thread.handles.pop_frame();
    thread.pending_exception = pending.get();
    wait_while_suspended(thread);
  }
}

/// Handles among the arguments become local references.
template <class Callback, class... Arguments>
void post(Thread& thread, jvmtiEvent event, Callback jvmtiEventCallbacks::*callback, Arguments... arguments) {
  [[maybe_unused]] auto passed = [&](auto argument) {
    if constexpr (std::is_same_v<decltype(argument), Handle<>>) {
      return Local(thread, argument.get());
    } else {
      return argument;
    }
  };
  for_listeners(thread, event, [&](Environment& listener) {
    [&](auto... given) {
      SafeScope safe(thread);
      (listener.callbacks.*callback)(&listener, env_of(thread), given...);
    }(passed(arguments)...);
  });
}

/// After a change to what is watched, or to who is suspended.
void update_tracing();
/// Sends the events of tagged objects that have been collected.
void report_freed_objects(Thread& thread);

}  // namespace carafe::tools
