// Agents' libraries, their environments, and the events that they get.
#include "serviceability/agents.h"

#include <algorithm>

#include "base/flags.h"
#include "model/loader.h"
#include "native/native_methods.h"
#include "os/installation.h"
#include "os/libraries.h"
#include "runtime/hooks.h"
#include "runtime/java_calls.h"
#include "runtime/safepoint.h"
#include "serviceability/environment.h"

namespace carafe::tools {
namespace {

using Entry = jint(JNICALL*)(JavaVM* vm, char* options, void* reserved);

std::mutex mutex;
std::vector<void*>& libraries = *new std::vector<void*>;

/// Calls `send(environment, jni)`, Safe, for each environment that wants the event. What it is given as local
/// references is freed afterwards.
template <class Send>
void for_listeners(Thread& thread, jvmtiEvent event, Send send) {
  for (Environment* each = Environment::first; each != nullptr; each = each->next) {
    // The callbacks lie in the order of the events' numbers.
    bool has_callback = reinterpret_cast<void**>(&each->callbacks)[event - JVMTI_MIN_EVENT_TYPE_VAL] != nullptr;
    if (!has_callback || !each->wants(event, &thread)) continue;
    HandleMark mark(thread);
    Handle<> pending = thread.handle(thread.take_exception());
    thread.handles.push_frame();
    send(*each);
    thread.handles.pop_frame();
    thread.pending_exception = pending.get();
  }
}

/// For an event whose arguments are the thread and these objects.
template <class Callback, class... Objects>
void post(Thread& thread, jvmtiEvent event, Callback jvmtiEventCallbacks::*callback, Objects... objects) {
  for_listeners(thread, event, [&](Environment& listener) {
    [&](auto... references) {
      SafeScope safe(thread);
      (listener.callbacks.*callback)(&listener, env_of(thread), references...);
    }(Local(thread, objects.get())...);
  });
}

Handle<> self(Thread& thread) { return Handle<>::at(&thread.current_thread); }

class EventSender final : public Observer {
 public:
  bool watches_classes() const override {
    for (Environment* each = Environment::first; each != nullptr && is_started(); each = each->next) {
      for (jvmtiEvent event : {JVMTI_EVENT_CLASS_FILE_LOAD_HOOK, JVMTI_EVENT_CLASS_LOAD, JVMTI_EVENT_CLASS_PREPARE}) {
        if (each->wants(event, nullptr)) return true;
      }
    }
    return false;
  }

  Transformation transform(Thread& thread, Loader& loader, Name name, Handle<> domain, Bytes bytes) override {
    return tools::transform(thread, Occasion::Load, nullptr, loader, name, domain, bytes);
  }

  void class_loaded(Thread& thread, Class& klass, bool is_transformed) override {
    if (is_transformed) let_read_agents(thread, klass);
    post(thread, JVMTI_EVENT_CLASS_LOAD, &jvmtiEventCallbacks::ClassLoad, self(thread),
         Handle<>::at(klass.mirror_root));
  }

  void class_linked(Thread& thread, Class& klass) override {
    if (!is_started()) return;
    post(thread, JVMTI_EVENT_CLASS_PREPARE, &jvmtiEventCallbacks::ClassPrepare, self(thread),
         Handle<>::at(klass.mirror_root));
  }

  void thread_started(Thread& thread) override {
    if (is_started()) post(thread, JVMTI_EVENT_THREAD_START, &jvmtiEventCallbacks::ThreadStart, self(thread));
  }

  void thread_ending(Thread& thread) override {
    if (is_started()) post(thread, JVMTI_EVENT_THREAD_END, &jvmtiEventCallbacks::ThreadEnd, self(thread));
    for (Environment* each = Environment::first; each != nullptr; each = each->next) {
      std::lock_guard lock(each->mutex);
      each->threads.erase(&thread);
    }
  }

  void vm_ending(Thread& thread) override {
    if (is_ending_.exchange(true)) return;
    post(thread, JVMTI_EVENT_VM_DEATH, &jvmtiEventCallbacks::VMDeath);
    phase = JVMTI_PHASE_DEAD;
    SafeScope safe(thread);
    std::lock_guard lock(mutex);
    for (void* library : libraries) {
      if (void* unload = os::find_symbol(library, "Agent_OnUnload")) reinterpret_cast<void (*)(void*)>(unload)(java_vm);
    }
  }

  std::vector<std::string> native_prefixes() const override {
    std::vector<std::string> all;
    for (Environment* each = Environment::first; each != nullptr; each = each->next) {
      std::lock_guard lock(each->mutex);
      all.insert(all.begin(), each->native_prefixes.rbegin(), each->native_prefixes.rend());
    }
    return all;
  }

 private:
  static bool is_started() { return phase == JVMTI_PHASE_START || phase == JVMTI_PHASE_LIVE; }

  std::atomic<bool> is_ending_ = false;
};

/// A name is looked for in the distribution, and then wherever the system looks.
Result<Entry, std::string> find_entry(const Agent& agent, const char* function) {
  std::string path = agent.is_path ? agent.library : os::library_file(os::installation_folder(), agent.library);
  Result<void*, std::string> opened = os::load_library(path);
  if (!opened.ok() && !agent.is_path) opened = os::load_library(path.substr(path.find_last_of("/\\") + 1));
  if (!opened.ok()) {
    return Failure{concat("Could not find agent library ", agent.library,
                          agent.is_path ? " in absolute path" : " on the library path",
                          ", with error: ", opened.error())};
  }
  void* library = std::move(opened).value();
  void* entry = os::find_symbol(library, function);
  if (entry == nullptr)
    return Failure{concat("Could not find ", function, " function in the agent library: ", agent.library)};
  std::lock_guard lock(mutex);
  if (std::ranges::count(libraries, library) == 0) libraries.push_back(library);
  return reinterpret_cast<Entry>(entry);
}

/// Agents keep the text of their options.
jint run_entry(Entry entry, const Agent& agent) {
  return entry(static_cast<JavaVM*>(java_vm),
               agent.options.empty() ? nullptr : (new std::string(agent.options))->data(), nullptr);
}

const jvmtiInterface_1_* function_table() {
  static const jvmtiInterface_1_ table = [] {
    jvmtiInterface_1_ functions;
    auto* absent = +[] { return JVMTI_ERROR_NOT_AVAILABLE; };
    std::ranges::fill(std::span(reinterpret_cast<void**>(&functions), sizeof functions / sizeof(void*)),
                      reinterpret_cast<void*>(absent));
    add_general_functions(functions);
    add_class_functions(functions);
    add_thread_functions(functions);
    return functions;
  }();
  return &table;
}

void expect_agents(Thread& thread) {
  VmLock hierarchy(thread, hierarchy_mutex());
  if (!expects_agents.exchange(true) && hooks.compiler != nullptr) hooks.compiler->agent_acted(thread);
}

}  // namespace

bool Environment::wants(jvmtiEvent event, const Thread* thread) {
  if ((events & bit_of(event)) != 0) return true;
  if ((events_of_some_threads & bit_of(event)) == 0) return false;
  std::lock_guard lock(mutex);
  return thread == nullptr || (threads[thread].events & bit_of(event)) != 0;
}

Transformation transform(Thread& thread, Occasion occasion, Class* redefined, Loader& loader, Name name,
                         Handle<> domain, Bytes bytes) {
  Transformation result{bytes, {}, {}};
  const std::string text(name);
  for (bool retransforms : {false, true}) {
    if (occasion == Occasion::Retransformation && !retransforms) continue;
    Bytes before = result.bytes;
    for_listeners(thread, JVMTI_EVENT_CLASS_FILE_LOAD_HOOK, [&](Environment& listener) {
      if ((listener.capabilities.can_retransform_classes != 0) != retransforms) return;
      jclass mirror = Local(thread, redefined != nullptr ? redefined->mirror() : nullptr);
      jobject its_loader = Local(thread, loader.object()), its_domain = Local(thread, domain.get());
      SafeScope safe(thread);
      jint length = 0;
      u8* changed = nullptr;
      listener.callbacks.ClassFileLoadHook(
          &listener, env_of(thread), mirror, its_loader, text.empty() ? nullptr : text.c_str(), its_domain,
          static_cast<jint>(result.bytes.size()), result.bytes.data(), &length, &changed);
      if (changed == nullptr) return;
      result.bytes = result.buffers.emplace_back(changed, changed + length);
      if (retransforms) result.before_retransformation = before;
      std::free(changed);
    });
  }
  return result;
}

void let_read_agents(Thread& thread, Class& klass) {
  Module& module = *klass.module();
  if (!module.is_named() || module.object == nullptr || std::exchange(module.reads_all_unnamed, true)) return;
  call_static(thread, "jdk/internal/module/Modules", "transformedByAgent", "(Ljava/lang/Module;)V",
              {Handle<>::at(module.object)})
      .leave_pending();
  thread.take_exception();
}

Result<void, std::string> load_at_start(const Agent& agent) {
  if (run_entry(TRY(find_entry(agent, "Agent_OnLoad")), agent) == JNI_OK) return {};
  return Failure{"agent library failed Agent_OnLoad: " + agent.library};
}

Result<i32, std::string> load_while_running(Thread& thread, const Agent& agent) {
  if (!flags.dynamic_agents)
    return Failure{
        std::string("Dynamic agent loading is not enabled. Use -XX:+EnableDynamicAgentLoading to launch target VM.")};
  expect_agents(thread);
  SafeScope safe(thread);
  return run_entry(TRY(find_entry(agent, "Agent_OnAttach")), agent);
}

void announce_start(Thread& thread) {
  phase = JVMTI_PHASE_START;
  post(thread, JVMTI_EVENT_VM_START, &jvmtiEventCallbacks::VMStart);
}

void announce_life(Thread& thread) {
  phase = JVMTI_PHASE_LIVE;
  post(thread, JVMTI_EVENT_VM_INIT, &jvmtiEventCallbacks::VMInit, self(thread));
  post(thread, JVMTI_EVENT_THREAD_START, &jvmtiEventCallbacks::ThreadStart, self(thread));
}

void* make_environment(i32 version) {
  constexpr i32 kInterface = JVMTI_VERSION_MASK_INTERFACE_TYPE, kMajor = JVMTI_VERSION_MASK_MAJOR;
  if ((version & kInterface) != JVMTI_VERSION_INTERFACE_JVMTI || (version & kMajor) > (JVMTI_VERSION & kMajor))
    return nullptr;
  if (Thread* thread = Thread::current()) {
    RunningScope running(*thread);
    expect_agents(*thread);
  }
  static EventSender sender;
  auto* environment = new Environment;
  environment->functions = function_table();
  std::lock_guard lock(mutex);
  std::atomic<Environment*>* end = &Environment::first;
  while (*end != nullptr) end = &end->load()->next;
  *end = environment;
  observer = &sender;
  return static_cast<jvmtiEnv*>(environment);
}

}  // namespace carafe::tools
