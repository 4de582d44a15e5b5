// What jvm/boot needs from the OpenJDK class library's side of the VM.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "base/result.h"
#include "runtime/thread.h"
#include "serviceability/agents.h"

namespace carafe::jdk {

/// What the options say that concerns the class library.
struct Settings {
  struct AssertionRule {
    std::string name;  // dotted; a package's without the "...", so the unnamed package's is empty
    bool is_package;
    bool enables;
  };

  std::string home;  // the distribution
  /// From -D and the module options (jdk.module.*), in order; a later one wins. The VM's own are added to them.
  std::vector<std::pair<std::string, std::string>> properties;
  std::vector<std::string> arguments;                                // for RuntimeMXBean.getInputArguments
  std::vector<std::string> appended_boot_path;                       // -Xbootclasspath/a
  std::vector<std::pair<std::string, std::string>> patched_modules;  // --patch-module: module, path list
  std::vector<AssertionRule> assertion_rules;                        // in order
  std::vector<tools::Agent> agents;
  bool assertions = false;
  bool system_assertions = false;
  bool starts_management_agent = false;
  bool reduce_signals = false;  // -Xrs
  void (*exit_hook)(int status) = nullptr;
};

/// Opens the runtime image and the library's native code, and fills in the hooks of runtime/hooks.h and
/// native/native_methods.h that concern the library. No class is loaded yet. The error is a message for the user.
Result<void, std::string> open(Settings settings);

/// After `known::load`, on the attached main thread: makes its java.lang.Thread, runs System's three phases, and starts
/// dispatching signals. On failure either an exception is pending or the library has printed the cause.
Result<void> start(Thread& thread);

/// The ThreadGroup that attached threads join by default.
Object* main_thread_group();

/// For DestroyJavaVM, once the other threads have ended: runs the shutdown hooks.
void shut_down(Thread& thread);

}  // namespace carafe::jdk
