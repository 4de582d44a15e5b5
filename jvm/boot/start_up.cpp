#include "boot/start_up.h"

#include <cstdio>

#include "base/flags.h"
#include "boot/options.h"
#include "cache/cache.h"
#include "cache/plan.h"
#include "compiler/compiler.h"
#include "compiler/vm/oracle.h"
#include "cpu/x86_64/adapters.h"
#include "cpu/x86_64/stubs.h"
#include "interpreter/interpreter.h"
#include "model/class_builder.h"
#include "native/native_methods.h"
#include "os/installation.h"
#include "runtime/exceptions.h"
#include "runtime/hooks.h"
#include "runtime/initialization.h"
#include "runtime/java_threads.h"
#include "runtime/known.h"
#include "runtime/observer.h"

namespace carafe {
namespace {

using Outcome = Result<void, std::string>;

Outcome reserve_memory() {
  if (!low_memory::initialize() || !code_space::initialize())
    return Failure{std::string("Could not reserve addresses below 2 GB for metadata and code")};
  unselected_methods();
  return heap::initialize();
}

void generate_code() {
  generate_stubs();
  hooks.call_java = stubs.call_java;
  hooks.entries.throw_abstract = stubs.throw_abstract;
  generate_linking_stubs(native_entry);
  interpreter::generate();
  if (flags.highest_level != 0) hooks.compiler = start_compiler();
}

Result<void> start_java(Thread& thread) {
  TRY(known::load(thread));
  TRY(prepare_for_exhaustion(thread));
  cache::follow_plan(nullptr);
  TRY(jdk::start(thread));
  compiler::start_up_ended = initialization_clock();
  return {};
}

/// The main class or module, or the jar without its folder. Any name would do: it only chooses the cache's file.
std::string program_name(const jdk::Settings& settings) {
  Name command, class_path;
  for (const auto& [name, value] : settings.properties) {
    if (name == "sun.java.command") command = value;
    if (name == "java.class.path") class_path = value;
  }
  bool is_jar = !class_path.empty() && command.starts_with(class_path) && class_path.ends_with(".jar");
  return std::string(is_jar ? class_path.substr(class_path.find_last_of("/\\") + 1)
                            : command.substr(0, command.find(' ')));
}

Outcome start(jdk::Settings settings) {
  TRY(reserve_memory());
  settings.home = os::installation_folder();
  // Code is compiled differently where agents are expected.
  cache::start(settings.home, program_name(settings) + (expects_agents ? " with agents" : ""));
  generate_code();
  TRY(jdk::open(std::move(settings)));
  on_thread_start = [](Thread& thread) { thread.jni_functions = jni_function_table(); };
  on_thread_end = end_jni_thread;

  Thread& thread = Thread::attach();
  on_thread_start(thread);
  if (start_java(thread).ok()) return {};
  return Failure{describe_exception(thread.take_exception())};
}

}  // namespace

Thread* start_vm(const JavaVMInitArgs& arguments) {
  Result<jdk::Settings, std::string> settings = read_options(arguments);
  if (!settings.ok()) {
    std::fprintf(stderr, "%s\n", settings.error().c_str());
    return nullptr;
  }
  Outcome outcome = start(std::move(settings).value());
  if (outcome.ok()) return Thread::current();
  if (!outcome.error().empty())
    std::printf("Error occurred during initialization of VM\n%s\n", outcome.error().c_str());
  return nullptr;
}

}  // namespace carafe
