// Opens and starts the class library, and links its native methods.
#include "jdk-lib/library.h"

#include <algorithm>

#include "base/flags.h"
#include "cpu/x86_64/continuation_stubs.h"
#include "cpu/x86_64/math_functions.h"
#include "jdk-lib/boot_path.h"
#include "jdk-lib/builtin_loaders.h"
#include "jdk-lib/call_sites/call_sites.h"
#include "jdk-lib/commands.h"
#include "jdk-lib/management.h"
#include "jdk-lib/old_verifier.h"
#include "jdk-lib/reflection.h"
#include "jdk-lib/signals.h"
#include "jdk-lib/start_up_objects.h"
#include "jdk-lib/support.h"
#include "native/foreign_calls.h"
#include "native/native_methods.h"
#include "os/libraries.h"
#include "os/memory.h"
#include "runtime/initialization.h"
#include "runtime/java_threads.h"
#include "runtime/observer.h"

namespace carafe::jdk {
namespace {

constexpr Name kSystem = "java/lang/System";

Settings* the_settings;
void* libjava;
Root main_group;

void do_nothing(JNIEnv* /*env*/, jclass /*holder*/) {}

constexpr Name kMath = "java/lang/Math";

/// From their first call on, they are linked as native methods are.
Result<void> replace_math_functions(Thread& thread) {
  for (Method& method : TRY(load_boot_class(thread, kMath))->methods) {
    if (method.has(kIntrinsicCandidate) && math_function(method.name()) != 0)
      method.interpreter_entry = hooks.entries.link_interpreter_entry;
  }
  return {};
}

Address find_own_entry(Method& method) {
  Class* holder = method.holder;
  if (method.polymorphic == Polymorphic::LinkToNative) {
    Class* entry_point = Loader::boot().find_class("jdk/internal/foreign/abi/NativeEntryPoint");
    return link_to_native_entry(method, offset_of_field(entry_point, "downcallStubAddress"));
  }
  if (holder == known::object_class) return method.name() == "wait0" ? monitor_wait_entry(&method) : 0;
  if (holder->name == kMath) return math_function(method.name());
  if (holder == known::thread_class) {
    if (method.name() == "setCurrentThread") return thread_field_setter(1, offsetof(Thread, current_thread));
    if (method.name() == "setScopedValueCache") return thread_field_setter(0, offsetof(Thread, scoped_value_cache));
  }
  if (holder->name == "java/lang/VirtualThread" && method.name().starts_with("notifyJvmti") && !is_debugged)
    return empty_entry();
  if (holder->name != "jdk/internal/vm/Continuation") return 0;
  if (method.name() == "enterSpecial") {
    // Threads may race to link it, and there must be one barrier.
    static const Address entry = continuation_entry(holder->find_method("enter", "(Ljdk/internal/vm/Continuation;Z)V"));
    return entry;
  }
  return method.name() == "doYield" ? continuation_yield() : 0;
}

void* find_builtin(const Method& method) {
  constexpr std::pair<Name, Builtins (*)()> kTables[] = {
      {"java/lang/Object", object_builtins},
      {"jdk/internal/misc/Unsafe", unsafe_builtins},
      {"jdk/internal/misc/ScopedMemoryAccess", scoped_memory_builtins},
      {"java/lang/invoke/MethodHandleNatives", method_handle_builtins},
      {"jdk/internal/perf/Perf", perf_builtins},
      {"jdk/internal/vm/Continuation", continuation_builtins},
      {"jdk/internal/foreign/abi/NativeEntryPoint", foreign_builtins},
      {"jdk/internal/foreign/abi/UpcallLinker", foreign_builtins},
      {"jdk/internal/foreign/abi/UpcallStubs", foreign_builtins},
      {"jdk/internal/util/SystemProps$Raw", property_builtins},
      {"jdk/internal/vm/vector/VectorSupport", vector_builtins},
  };
  for (auto [holder, table] : kTables) {
    if (holder != method.holder->name) continue;
    if (method.name() == "registerNatives") return reinterpret_cast<void*>(do_nothing);
    for (const Builtin& builtin : table()) {
      if (builtin.name == method.name()) return builtin.function;
    }
  }
  return nullptr;
}

Result<void*> find_symbol(Thread& thread, Method* method, const char* name) {
  Class* holder = method->holder;
  if (void* own = holder->loader->is_boot() ? find_in_libjava(name) : nullptr) return own;
  HandleMark mark(thread);
  Handle<> symbol = thread.handle(TRY(make_string(thread, name)));
  Handle<> method_name = thread.handle(TRY(make_string(thread, method->name())));
  Value address = TRY(call_static(thread, known::class_loader_class->name, "findNative",
                                  "(Ljava/lang/ClassLoader;Ljava/lang/Class;Ljava/lang/String;Ljava/lang/String;)J",
                                  {thread.handle(holder->loader->object()), holder, symbol, method_name}));
  return pointer_at<void>(address.bits);
}

Result<Class*> context_class(Thread& thread, Method* caller) {
  Class* holder = caller->holder;
  if (!holder->loader->is_boot() || holder->name != "jdk/internal/loader/NativeLibraries") return holder;
  return class_of_mirror(TRY(call_static(thread, holder->name, "getFromClass", "()Ljava/lang/Class;")).object());
}

Result<void> initialize_all(Thread& thread, std::initializer_list<Name> names) {
  for (Name name : names) TRY(LibraryClass(name).get(thread));
  return {};
}

Result<void> describe_machine(Thread& thread) {
  Class* constants = TRY(LibraryClass("jdk/internal/misc/UnsafeConstants").get(thread));
  KnownField<i32>{offset_of_field(constants, "ADDRESS_SIZE0")}.set(constants->mirror(), sizeof(void*));
  KnownField<i32>{offset_of_field(constants, "PAGE_SIZE")}.set(constants->mirror(), os::kPageSize);
  KnownField<bool>{offset_of_field(constants, "UNALIGNED_ACCESS")}.set(constants->mirror(), true);
  return {};
}

Result<void> create_main_thread(Thread& thread) {
  constexpr i32 kMaxPriority = 10;
  Class* group_class = TRY(load_boot_class(thread, "java/lang/ThreadGroup"));
  Handle<> system = TRY(construct(thread, group_class, "()V"));
  Handle<> name = thread.handle(TRY(intern(thread, "main")));
  Handle<> group = TRY(construct(thread, group_class, "(Ljava/lang/ThreadGroup;Ljava/lang/String;IZ)V",
                                 {system, name, kMaxPriority, false}));
  main_group = strong_roots().add(group.get());
  return create_java_thread(thread, group, name, false);
}

}  // namespace

const Settings& settings() { return *the_settings; }
void* find_in_libjava(const char* name) { return os::find_symbol(libjava, name); }
Object* main_thread_group() { return *main_group; }

Result<void, std::string> open(Settings settings) {
  the_settings = new Settings(std::move(settings));
  tools::agent_hooks = {&the_settings->properties, append_to_boot_path};
  libjava = TRY(os::load_library(os::library_file(the_settings->home, "java")));
  TRY(open_boot_path());
  catch_signals();
  for (const tools::Agent& agent : the_settings->agents) TRY(tools::load_at_start(agent));
  if (flags.print_flags) std::fputs(table_of_flags().c_str(), stdout);
  std::fflush(stdout);
  hooks.on_out_of_memory = dump_heap_once;
  hooks.find_boot_class = find_boot_class;
  hooks.verify_old_class = verify_old_class;
  hooks.load_directly = load_directly;
  hooks.class_found = note_found_class;
  hooks.link_known_call_site = link_known_call_site;
  native_hooks = {.find_own_entry = find_own_entry,
                  .find_builtin = find_builtin,
                  .find_symbol = find_symbol,
                  .context_class = context_class,
                  .reflect_method = reflect_method,
                  .reflect_field = reflect_field,
                  .reflected_method = reflected_method,
                  .reflected_field = reflected_field};
  return {};
}

Result<void> start(Thread& thread) {
  HandleMark mark(thread);
  TRY(describe_machine(thread));
  TRY(replace_math_functions(thread));
  TRY(initialize_all(thread, {"java/lang/String", kSystem, "java/lang/Class"}));
  TRY(create_main_thread(thread));
  // Method's superclass hands out the access that the rest of reflection takes for granted.
  TRY(initialize_all(thread, {"java/lang/Module", "java/lang/reflect/Method", "java/lang/ref/Finalizer"}));
  TRY(call_static(thread, kSystem, "initPhase1", "()V"));
  // The two errors are made where no initializer could run. The others form a cycle, which two threads must not enter.
  TRY(initialize_all(thread, {errors::kOutOfMemoryError, errors::kStackOverflowError, "java/lang/invoke/MethodHandle",
                              "java/lang/invoke/MemberName", "java/lang/invoke/MethodHandleNatives"}));
  if (!TRY(start_module_system(thread))) return Thrown();
  start_loading_directly();
  tools::announce_start(thread);
  TRY(call_static(thread, kSystem, "initPhase3", "()V"));
  start_dispatching_signals();
  tools::announce_life(thread);
  if (the_settings->starts_management_agent) TRY(call_static(thread, "jdk/internal/agent/Agent", "startAgent", "()V"));
  return {};
}

void shut_down(Thread& thread) {
  // Until that class is loaded, no hook has been registered.
  constexpr Name kShutdown = "java/lang/Shutdown";
  if (Loader::boot().find_class(kShutdown) == nullptr) return;
  call_static(thread, kShutdown, "shutdown", "()V").leave_pending();
  thread.take_exception();
}

}  // namespace carafe::jdk
