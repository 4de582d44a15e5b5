// JVMTI's functions on the environment itself, its capabilities and events, properties, and raw monitors.
#include <algorithm>
#include <condition_variable>
#include <thread>

#include "model/loader.h"
#include "os/installation.h"
#include "os/libraries.h"
#include "os/system.h"
#include "runtime/class_loading.h"
#include "runtime/java_calls.h"
#include "runtime/java_threads.h"
#include "runtime/known.h"
#include "runtime/members.h"
#include "runtime/strings.h"
#include "serviceability/agents.h"
#include "serviceability/debugging.h"

namespace carafe::tools {
namespace {

jvmtiCapabilities potential_capabilities() {
  jvmtiCapabilities all{};
  all.can_get_bytecodes = all.can_get_synthetic_attribute = all.can_get_source_file_name = all.can_get_line_numbers = 1;
  all.can_redefine_classes = all.can_redefine_any_class = all.can_retransform_classes = all.can_retransform_any_class =
      1;
  all.can_generate_all_class_hook_events = all.can_maintain_original_method_order = all.can_set_native_method_prefix =
      1;
  all.can_get_current_thread_cpu_time = all.can_get_thread_cpu_time = 1;
  all.can_get_source_debug_extension = all.can_tag_objects = all.can_generate_object_free_events =
      all.can_generate_garbage_collection_events = 1;
  if (!is_debugged) return all;
  all.can_suspend = all.can_access_local_variables = all.can_support_virtual_threads = all.can_generate_monitor_events =
      1;
  all.can_generate_breakpoint_events = all.can_generate_single_step_events = all.can_generate_exception_events = 1;
  all.can_generate_method_entry_events = all.can_generate_method_exit_events = all.can_generate_frame_pop_events = 1;
  all.can_generate_field_access_events = all.can_generate_field_modification_events = 1;
  return all;
}

template <class Combine>
jvmtiCapabilities combined(jvmtiCapabilities first, const jvmtiCapabilities& second, Combine combine) {
  for (size_t i = 0; i < sizeof first; i++) {
    u8& byte = reinterpret_cast<u8*>(&first)[i];
    byte = combine(byte, reinterpret_cast<const u8*>(&second)[i]);
  }
  return first;
}

u8 without(u8 bits, u8 removed) { return bits & ~removed; }

jvmtiError add_capabilities(jvmtiEnv* env, const jvmtiCapabilities* wanted) {
  if (wanted == nullptr) return JVMTI_ERROR_NULL_POINTER;
  jvmtiCapabilities none{}, lacking = combined(*wanted, potential_capabilities(), without);
  if (std::memcmp(&lacking, &none, sizeof none) != 0) return JVMTI_ERROR_NOT_AVAILABLE;
  Environment::of(env).capabilities = combined(Environment::of(env).capabilities, *wanted, std::bit_or());
  return JVMTI_ERROR_NONE;
}

/// Runs `change` on what the environment keeps for a thread; null is the caller.
template <class Change>
jvmtiError for_thread(jvmtiEnv* env, jthread java_thread, Change change) {
  return served([&](Thread& thread) {
    Object* subject = java_thread != nullptr ? object_of(java_thread) : subject_of(thread);
    if (!is_instance(subject, known::thread_class)) return JVMTI_ERROR_INVALID_THREAD;
    Environment::of(env).change_thread(id_of_thread(subject), change);
    return JVMTI_ERROR_NONE;
  });
}

bool can_have(const jvmtiCapabilities& can, jvmtiEvent event) {
  switch (event) {
    case JVMTI_EVENT_EXCEPTION:
    case JVMTI_EVENT_EXCEPTION_CATCH: return can.can_generate_exception_events != 0;
    case JVMTI_EVENT_SINGLE_STEP: return can.can_generate_single_step_events != 0;
    case JVMTI_EVENT_FRAME_POP: return can.can_generate_frame_pop_events != 0;
    case JVMTI_EVENT_BREAKPOINT: return can.can_generate_breakpoint_events != 0;
    case JVMTI_EVENT_FIELD_ACCESS: return can.can_generate_field_access_events != 0;
    case JVMTI_EVENT_FIELD_MODIFICATION: return can.can_generate_field_modification_events != 0;
    case JVMTI_EVENT_METHOD_ENTRY: return can.can_generate_method_entry_events != 0;
    case JVMTI_EVENT_METHOD_EXIT: return can.can_generate_method_exit_events != 0;
    case JVMTI_EVENT_MONITOR_WAIT ... JVMTI_EVENT_MONITOR_CONTENDED_ENTERED:
      return can.can_generate_monitor_events != 0;
    case JVMTI_EVENT_GARBAGE_COLLECTION_START:
    case JVMTI_EVENT_GARBAGE_COLLECTION_FINISH: return can.can_generate_garbage_collection_events != 0;
    case JVMTI_EVENT_OBJECT_FREE: return can.can_generate_object_free_events != 0;
    case JVMTI_EVENT_VIRTUAL_THREAD_START:
    case JVMTI_EVENT_VIRTUAL_THREAD_END: return can.can_support_virtual_threads != 0;
    case JVMTI_EVENT_DYNAMIC_CODE_GENERATED:
    case JVMTI_EVENT_DATA_DUMP_REQUEST:
    case JVMTI_EVENT_RESOURCE_EXHAUSTED: return true;
    default: return event <= JVMTI_EVENT_VM_START;
  }
}

// NOLINTNEXTLINE(cert-dcl50-cpp): JVMTI declares it so.
jvmtiError set_event_mode(jvmtiEnv* env, jvmtiEventMode mode, jvmtiEvent event, jthread thread, ...) {
  if (event < JVMTI_MIN_EVENT_TYPE_VAL || event > JVMTI_MAX_EVENT_TYPE_VAL) return JVMTI_ERROR_INVALID_EVENT_TYPE;
  if (mode != JVMTI_ENABLE && mode != JVMTI_DISABLE) return JVMTI_ERROR_ILLEGAL_ARGUMENT;
  if (mode == JVMTI_ENABLE && !can_have(Environment::of(env).capabilities, event))
    return JVMTI_ERROR_MUST_POSSESS_CAPABILITY;
  u64 bit = Environment::bit_of(event);
  auto apply = [&](auto& events) { mode == JVMTI_ENABLE ? events |= bit : events &= ~bit; };
  if (thread == nullptr) apply(Environment::of(env).events);
  jvmtiError error = thread == nullptr
                         ? JVMTI_ERROR_NONE
                         : for_thread(env, thread, [&](Environment::PerThread& own) { apply(own.events); });
  update_tracing();
  return error;
}

std::optional<std::string> property(Name name) {
  std::optional<std::string> value;
  if (name == "java.home") value = os::installation_folder();
  if (name == "java.vm.name") value = "Carafe 64-Bit Server VM";
  if (name == "sun.boot.library.path") value = os::library_folder(os::installation_folder());
  if (name == "java.library.path") value = os::library_search_path();
  if (name == "java.vm.vendor") value = "Carafe";
  for (const auto& [key, given] : *agent_hooks.properties) {
    if (key == name) value = given;
  }
  return value;
}

jvmtiError set_property(jvmtiEnv* /*env*/, const char* name, const char* value) {
  if (name == nullptr) return JVMTI_ERROR_NULL_POINTER;
  if (phase != JVMTI_PHASE_ONLOAD) return JVMTI_ERROR_WRONG_PHASE;
  if (value != nullptr) agent_hooks.properties->emplace_back(name, value);
  return JVMTI_ERROR_NONE;
}

jvmtiError append_to_class_path(jvmtiEnv* env, const char* path) {
  if (path == nullptr) return JVMTI_ERROR_NULL_POINTER;
  if (phase == JVMTI_PHASE_ONLOAD) {
    std::string before = property("java.class.path").value_or("");
    return set_property(env, "java.class.path",
                        (before.empty() ? path : concat(before, os::kPathListSeparator, path)).c_str());
  }
  return served([&](Thread& thread) {
    constexpr Name kName = "appendToClassPathForInstrumentation", kDescriptor = "(Ljava/lang/String;)V";
    HandleMark mark(thread);
    Handle<> loader =
        thread.handle(call_static(thread, "java/lang/ClassLoader", "getSystemClassLoader", "()Ljava/lang/ClassLoader;")
                          .value_or({})
                          .object());
    if (loader.is_null() || lookup_method(loader->klass(), kName, kDescriptor) == nullptr)
      return JVMTI_ERROR_CLASS_LOADER_UNSUPPORTED;
    Handle<> text = thread.handle(make_string(thread, Name(path)).value_or(nullptr));
    return !text.is_null() && call_virtual(thread, kName, kDescriptor, {loader, text}).ok() ? JVMTI_ERROR_NONE
                                                                                            : JVMTI_ERROR_INTERNAL;
  });
}

jvmtiError set_native_prefixes(jvmtiEnv* env, jint count, char** prefixes) {
  if (Environment::of(env).capabilities.can_set_native_method_prefix == 0) return JVMTI_ERROR_MUST_POSSESS_CAPABILITY;
  std::lock_guard lock(Environment::of(env).mutex);
  Environment::of(env).native_prefixes.assign(prefixes, prefixes + count);
  return JVMTI_ERROR_NONE;
}

Name error_name(jvmtiError error) {
  switch (error) {
#define X(name) \
  case JVMTI_ERROR_##name: return "JVMTI_ERROR_" #name;
    // clang-format off
    X(NONE) X(INVALID_THREAD) X(THREAD_NOT_ALIVE) X(INVALID_OBJECT) X(INVALID_CLASS) X(CLASS_NOT_PREPARED)
    X(INVALID_METHODID) X(INVALID_FIELDID) X(NO_MORE_FRAMES) X(INVALID_MONITOR) X(NOT_MONITOR_OWNER)
    X(INVALID_CLASS_FORMAT) X(FAILS_VERIFICATION) X(UNSUPPORTED_VERSION) X(NAMES_DONT_MATCH) X(UNMODIFIABLE_CLASS)
    X(UNSUPPORTED_REDEFINITION_METHOD_ADDED) X(UNSUPPORTED_REDEFINITION_METHOD_DELETED)
    X(UNSUPPORTED_REDEFINITION_SCHEMA_CHANGED) X(UNSUPPORTED_REDEFINITION_HIERARCHY_CHANGED)
    X(UNSUPPORTED_REDEFINITION_CLASS_MODIFIERS_CHANGED) X(UNSUPPORTED_REDEFINITION_METHOD_MODIFIERS_CHANGED)
    X(UNSUPPORTED_REDEFINITION_CLASS_ATTRIBUTE_CHANGED) X(NOT_AVAILABLE) X(MUST_POSSESS_CAPABILITY) X(NULL_POINTER)
    X(ABSENT_INFORMATION) X(INVALID_EVENT_TYPE) X(ILLEGAL_ARGUMENT) X(NATIVE_METHOD) X(CLASS_LOADER_UNSUPPORTED)
    X(OUT_OF_MEMORY) X(WRONG_PHASE) X(INTERNAL) X(UNATTACHED_THREAD) X(INVALID_THREAD_GROUP)
    X(THREAD_SUSPENDED) X(THREAD_NOT_SUSPENDED) X(OPAQUE_FRAME) X(INVALID_SLOT) X(TYPE_MISMATCH) X(DUPLICATE) X(NOT_FOUND)
    X(INVALID_LOCATION) X(UNSUPPORTED_OPERATION)
    // clang-format on
#undef X
                                                                default : return {};
  }
}

/// Agents use it from native code, so a thread that blocks on it is Safe already.
class RawMonitor {
 public:
  static RawMonitor& of(jrawMonitorID id) { return *reinterpret_cast<RawMonitor*>(id); }

  jvmtiError enter() {
    if (!is_owned()) {
      mutex_.lock();
      give_way_if_suspended();
    }
    owner_ = std::this_thread::get_id();
    depth_++;
    return JVMTI_ERROR_NONE;
  }

  jvmtiError exit() {
    if (!is_owned()) return JVMTI_ERROR_NOT_MONITOR_OWNER;
    if (--depth_ > 0) return JVMTI_ERROR_NONE;
    owner_ = std::thread::id();
    mutex_.unlock();
    return JVMTI_ERROR_NONE;
  }

  jvmtiError wait(jlong millis) {
    if (!is_owned()) return JVMTI_ERROR_NOT_MONITOR_OWNER;
    int depth = std::exchange(depth_, 0);
    owner_ = std::thread::id();
    millis > 0 ? void(notified_.wait_for(mutex_, std::chrono::milliseconds(millis))) : notified_.wait(mutex_);
    give_way_if_suspended();
    owner_ = std::this_thread::get_id();
    depth_ = depth;
    return JVMTI_ERROR_NONE;
  }

  jvmtiError notify(bool all) {
    if (!is_owned()) return JVMTI_ERROR_NOT_MONITOR_OWNER;
    all ? notified_.notify_all() : notified_.notify_one();
    return JVMTI_ERROR_NONE;
  }

 private:
  /// A thread must not hold the monitor while it is suspended. During a collection the caller is Running.
  void give_way_if_suspended() {
    Thread* thread = Thread::current();
    while (has_suspended_threads() && thread != nullptr && thread->state == ThreadState::Safe) {
      if (RunningScope running(*thread); !is_suspended(*thread)) return;
      mutex_.unlock();
      (RunningScope(*thread), wait_while_suspended(*thread));
      mutex_.lock();
    }
  }

  bool is_owned() const { return owner_ == std::this_thread::get_id(); }

  std::mutex mutex_;
  std::condition_variable_any notified_;
  std::atomic<std::thread::id> owner_;
  int depth_ = 0;
};

void add_monitor_functions(jvmtiInterface_1_& table) {
  table.CreateRawMonitor = [](jvmtiEnv*, const char*, jrawMonitorID* out) {
    return give(reinterpret_cast<jrawMonitorID>(new RawMonitor), out);
  };
  table.DestroyRawMonitor = [](jvmtiEnv*, jrawMonitorID id) {
    while (RawMonitor::of(id).exit() == JVMTI_ERROR_NONE) {
    }
    delete &RawMonitor::of(id);
    return JVMTI_ERROR_NONE;
  };
  table.RawMonitorEnter = [](jvmtiEnv*, jrawMonitorID id) { return RawMonitor::of(id).enter(); };
  table.RawMonitorExit = [](jvmtiEnv*, jrawMonitorID id) { return RawMonitor::of(id).exit(); };
  table.RawMonitorWait = [](jvmtiEnv*, jrawMonitorID id, jlong millis) { return RawMonitor::of(id).wait(millis); };
  table.RawMonitorNotify = [](jvmtiEnv*, jrawMonitorID id) { return RawMonitor::of(id).notify(false); };
  table.RawMonitorNotifyAll = [](jvmtiEnv*, jrawMonitorID id) { return RawMonitor::of(id).notify(true); };
}

void add_environment_functions(jvmtiInterface_1_& table) {
  table.GetPotentialCapabilities = [](jvmtiEnv*, jvmtiCapabilities* out) {
    return give(potential_capabilities(), out);
  };
  table.GetCapabilities = [](jvmtiEnv* env, jvmtiCapabilities* out) {
    return give(Environment::of(env).capabilities, out);
  };
  table.AddCapabilities = add_capabilities;
  table.RelinquishCapabilities = [](jvmtiEnv* env, const jvmtiCapabilities* given_up) {
    return give(combined(Environment::of(env).capabilities, *given_up, without), &Environment::of(env).capabilities);
  };
  table.SetEventNotificationMode = set_event_mode;
  table.SetEventCallbacks = [](jvmtiEnv* env, const jvmtiEventCallbacks* given, jint size) {
    jvmtiEventCallbacks callbacks{};
    if (given != nullptr) std::memcpy(&callbacks, given, std::min<size_t>(size, sizeof callbacks));
    return give(callbacks, &Environment::of(env).callbacks);
  };
  table.DisposeEnvironment = [](jvmtiEnv* env) {
    Environment::of(env).events = Environment::of(env).events_of_some_threads = 0;
    return JVMTI_ERROR_NONE;
  };
  table.SetEnvironmentLocalStorage = [](jvmtiEnv* env, const void* data) {
    return give(data, &Environment::of(env).storage);
  };
  table.GetEnvironmentLocalStorage = [](jvmtiEnv* env, void** out) {
    return give(const_cast<void*>(Environment::of(env).storage), out);
  };
  table.SetThreadLocalStorage = [](jvmtiEnv* env, jthread thread, const void* data) {
    return for_thread(env, thread, [&](Environment::PerThread& own) { own.storage = data; });
  };
  table.GetThreadLocalStorage = [](jvmtiEnv* env, jthread thread, void** out) {
    return for_thread(env, thread, [&](Environment::PerThread& own) { *out = const_cast<void*>(own.storage); });
  };
  table.SetNativeMethodPrefixes = set_native_prefixes;
  table.SetNativeMethodPrefix = [](jvmtiEnv* env, const char* prefix) {
    return set_native_prefixes(env, prefix != nullptr ? 1 : 0, const_cast<char**>(&prefix));
  };
}

}  // namespace

void add_general_functions(jvmtiInterface_1_& table) {
  add_environment_functions(table);
  add_monitor_functions(table);
  table.GetVersionNumber = [](jvmtiEnv*, jint* out) { return give(JVMTI_VERSION, out); };
  table.GetPhase = [](jvmtiEnv*, jvmtiPhase* out) { return give(phase.load(), out); };
  table.GetTime = [](jvmtiEnv*, jlong* out) { return give(os::monotonic_time(), out); };
  table.GetAvailableProcessors = [](jvmtiEnv*, jint* out) {
    return give(static_cast<jint>(os::processor_count()), out);
  };
  table.GetJLocationFormat = [](jvmtiEnv*, jvmtiJlocationFormat* out) { return give(JVMTI_JLOCATION_JVMBCI, out); };
  table.GetExtensionFunctions = [](jvmtiEnv*, jint* count, jvmtiExtensionFunctionInfo** out) {
    return *count = 0, give(nullptr, out);
  };
  table.GetExtensionEvents = [](jvmtiEnv*, jint* count, jvmtiExtensionEventInfo** out) {
    return *count = 0, give(nullptr, out);
  };
  table.Allocate = [](jvmtiEnv*, jlong size, unsigned char** out) {
    if (size < 0) return JVMTI_ERROR_ILLEGAL_ARGUMENT;
    *out = size != 0 ? static_cast<u8*>(std::malloc(size)) : nullptr;
    return size != 0 && *out == nullptr ? JVMTI_ERROR_OUT_OF_MEMORY : JVMTI_ERROR_NONE;
  };
  table.Deallocate = [](jvmtiEnv*, unsigned char* memory) {
    std::free(memory);
    return JVMTI_ERROR_NONE;
  };
  table.GetErrorName = [](jvmtiEnv*, jvmtiError error, char** out) {
    if (error_name(error).empty()) return JVMTI_ERROR_ILLEGAL_ARGUMENT;
    give_text(error_name(error), out);
    return JVMTI_ERROR_NONE;
  };
  table.SetSystemProperty = set_property;
  table.GetSystemProperty = [](jvmtiEnv*, const char* name, char** out) {
    std::optional<std::string> value = property(name);
    if (value) give_text(*value, out);
    return value ? JVMTI_ERROR_NONE : JVMTI_ERROR_NOT_AVAILABLE;
  };
  table.AddToSystemClassLoaderSearch = append_to_class_path;
  table.AddToBootstrapClassLoaderSearch = [](jvmtiEnv*, const char* path) {
    if (path == nullptr) return JVMTI_ERROR_NULL_POINTER;
    return agent_hooks.append_to_boot_path(path) || phase == JVMTI_PHASE_ONLOAD ? JVMTI_ERROR_NONE
                                                                                : JVMTI_ERROR_ILLEGAL_ARGUMENT;
  };
}

}  // namespace carafe::tools
