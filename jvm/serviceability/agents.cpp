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
#include "serviceability/debugging.h"

namespace carafe::tools {
namespace {

using Entry = jint(JNICALL*)(JavaVM* vm, char* options, void* reserved);

std::mutex mutex;
std::vector<void*>& libraries = *new std::vector<void*>;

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
    report_freed_objects(thread);
    post(thread, JVMTI_EVENT_CLASS_PREPARE, &jvmtiEventCallbacks::ClassPrepare, self(thread),
         Handle<>::at(klass.mirror_root));
  }

  void thread_started(Thread& thread) override {
    if (is_started()) post(thread, JVMTI_EVENT_THREAD_START, &jvmtiEventCallbacks::ThreadStart, self(thread));
    run_as_agent(thread);
  }

  void thread_ending(Thread& thread) override {
    if (is_started()) post(thread, JVMTI_EVENT_THREAD_END, &jvmtiEventCallbacks::ThreadEnd, self(thread));
    forget_thread(id_of_thread(thread.platform_thread));
  }

  void monitor_used(Thread& thread, Wait stage, Handle<> object, i64 detail) override {
    using Callbacks = jvmtiEventCallbacks;
    if (phase != JVMTI_PHASE_LIVE || thread.platform_thread == nullptr) return;
    switch (stage) {
      case Wait::Blocks:
        return post(thread, JVMTI_EVENT_MONITOR_CONTENDED_ENTER, &Callbacks::MonitorContendedEnter, self(thread),
                    object);
      case Wait::Entered:
        return post(thread, JVMTI_EVENT_MONITOR_CONTENDED_ENTERED, &Callbacks::MonitorContendedEntered, self(thread),
                    object);
      case Wait::Waits:
        return post(thread, JVMTI_EVENT_MONITOR_WAIT, &Callbacks::MonitorWait, self(thread), object, detail);
      case Wait::Waited:
        return post(thread, JVMTI_EVENT_MONITOR_WAITED, &Callbacks::MonitorWaited, self(thread), object,
                    static_cast<jboolean>(detail));
    }
  }

  void thread_woke(Thread& thread) override { wait_while_suspended(thread); }

  void collecting(bool has_ended) override {
    for (Environment* each = Environment::first; each != nullptr && phase == JVMTI_PHASE_LIVE; each = each->next) {
      auto* callback = has_ended ? each->callbacks.GarbageCollectionFinish : each->callbacks.GarbageCollectionStart;
      jvmtiEvent event = has_ended ? JVMTI_EVENT_GARBAGE_COLLECTION_FINISH : JVMTI_EVENT_GARBAGE_COLLECTION_START;
      if (callback != nullptr && each->wants(event, nullptr)) callback(each);
    }
  }

  void vm_ending(Thread& thread) override {
    if (is_ending_.exchange(true)) return;
    post(thread, JVMTI_EVENT_VM_DEATH, &jvmtiEventCallbacks::VMDeath);
    phase = JVMTI_PHASE_DEAD;
    update_tracing();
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
    add_debugging_functions(functions);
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
  if (thread == nullptr || subject_of(*thread) == nullptr) return thread == nullptr;
  std::lock_guard lock(mutex);
  auto own = threads.find(id_of_thread(subject_of(*thread)));
  return own != threads.end() && (own->second.events & bit_of(event)) != 0;
}

void Environment::change_thread(i64 id, const std::function<void(PerThread&)>& change) {
  std::lock_guard lock(mutex);
  PerThread& own = threads[id];
  u64 before = own.events;
  change(own);
  bool has_other_events = own.events != before;
  if (own.events == 0 && own.storage == nullptr) threads.erase(id);
  if (!has_other_events) return;
  u64 all = 0;
  for (const auto& [each, its] : threads) all |= its.events;
  events_of_some_threads = all;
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
  update_tracing();
  post(thread, JVMTI_EVENT_VM_INIT, &jvmtiEventCallbacks::VMInit, self(thread));
  post(thread, JVMTI_EVENT_THREAD_START, &jvmtiEventCallbacks::ThreadStart, self(thread));
}

void announce_virtual_thread(Thread& thread, bool starts) {
  if (starts)
    return post(thread, JVMTI_EVENT_VIRTUAL_THREAD_START, &jvmtiEventCallbacks::VirtualThreadStart, self(thread));
  post(thread, JVMTI_EVENT_VIRTUAL_THREAD_END, &jvmtiEventCallbacks::VirtualThreadEnd, self(thread));
  forget_thread(id_of_thread(thread.current_thread));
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
