// JVMTI environments. Private to this folder.
//
// The function table is filled by one function for each family. A function that none fills is not available, and a
// capability that `potential_capabilities` leaves out is reported as absent.
#pragma once

#include <jvmti.h>

#include <atomic>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <mutex>
#include <unordered_map>

#include "native/jni_support.h"
#include "runtime/observer.h"

namespace carafe::tools {

/// Never freed, so that events can go through them without a lock.
struct Environment : jvmtiEnv {
  static u64 bit_of(jvmtiEvent event) { return u64{1} << (event - JVMTI_MIN_EVENT_TYPE_VAL); }
  static Environment& of(jvmtiEnv* env) { return *static_cast<Environment*>(env); }
  /// In the order of their making.
  static inline std::atomic<Environment*> first;

  /// For a null thread, whether any thread does.
  bool wants(jvmtiEvent event, const Thread* thread);

  struct PerThread {
    u64 events = 0;
    const void* storage = nullptr;
  };

  /// The thread is a java.lang.Thread's id.
  void change_thread(i64 id, const std::function<void(PerThread&)>& change);

  std::atomic<Environment*> next = nullptr;
  jvmtiCapabilities capabilities{};
  jvmtiEventCallbacks callbacks{};
  const void* storage = nullptr;
  std::atomic<u64> events = 0;
  std::atomic<u64> events_of_some_threads = 0;
  std::mutex mutex;  // for what follows
  std::unordered_map<i64, PerThread> threads;
  std::vector<std::string> native_prefixes;
};

inline std::atomic<jvmtiPhase> phase = JVMTI_PHASE_ONLOAD;

void add_general_functions(jvmtiInterface_1_& table);
void add_class_functions(jvmtiInterface_1_& table);
void add_thread_functions(jvmtiInterface_1_& table);
void add_debugging_functions(jvmtiInterface_1_& table);

enum class Occasion : u8 { Load, Redefinition, Retransformation };
/// Passes a class file through the agents. `redefined` is null for a Load.
Transformation transform(Thread& thread, Occasion occasion, Class* redefined, Loader& loader, Name name,
                         Handle<> domain, Bytes bytes);
/// Code that agents add to a named module calls their classes, which are in none.
void let_read_agents(Thread& thread, Class& klass);

/// Runs `body(thread)`, which gives an error code, in the VM. No exception outlives it, but local references do.
template <class Body>
jvmtiError served(Body&& body) {
  Thread* thread = Thread::current();
  if (phase != JVMTI_PHASE_START && phase != JVMTI_PHASE_LIVE) return JVMTI_ERROR_WRONG_PHASE;
  if (thread == nullptr) return JVMTI_ERROR_UNATTACHED_THREAD;
  RunningScope running(*thread);
  jobject pending = Local(*thread, thread->take_exception());
  jvmtiError error = body(*thread);
  thread->pending_exception = object_of(pending);
  return error;
}

/// Results that the agent frees with Deallocate.
template <class T>
T* give_array(size_t count) {
  return static_cast<T*>(std::calloc(count + 1, sizeof(T)));
}

inline void give_text(Name text, char** out) {
  if (out != nullptr) text.copy(*out = give_array<char>(text.size()), text.size());
}

template <class T, class Items, class Convert>
jvmtiError give_all(const Items& items, jint* count, T** out, Convert convert) {
  if (count == nullptr || out == nullptr) return JVMTI_ERROR_NULL_POINTER;
  *count = static_cast<jint>(std::size(items));
  T* at = *out = give_array<T>(*count);
  for (auto&& item : items) *at++ = convert(item);
  return JVMTI_ERROR_NONE;
}

template <class T, class Given>
jvmtiError give(Given value, T* out) {
  if (out == nullptr) return JVMTI_ERROR_NULL_POINTER;
  *out = value;
  return JVMTI_ERROR_NONE;
}

/// All editions of a method have one id.
inline jmethodID id_of(Method* method) {
  return reinterpret_cast<jmethodID>(
      method->holder->original != nullptr ? &method->holder->original->methods[method->slot()] : method);
}

}  // namespace carafe::tools
