// What a command line asks for.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "launcher/common/arguments.h"

namespace carafe::launcher {

struct Plan {
  /// How `target` names the program. The numbers are those of `sun.launcher.LauncherHelper`.
  enum class Mode { None = 0, Class = 1, Jar = 2, Module = 3, Source = 4 };
  enum class Action {
    Run,
    DryRun,
    Version,
    FullVersion,
    Help,
    ExtraHelp,
    ListModules,
    DescribeModule,
    ValidateModules
  };

  std::string home;
  Action action = Action::Run;
  Mode mode = Mode::None;
  std::string target;
  Words arguments;
  /// Which arguments to replace with the files that they match. Empty if none.
  std::vector<bool> is_pattern;
  Words vm_options;

  /// The old spellings, with one dash, answer on standard error.
  bool to_stderr = true;
  bool show_version = false;
  bool show_resolved_modules = false;
  std::optional<std::string> show_settings;
  std::string described_module;

  bool headless = false;
  std::string splash_file;

  /// 0 where the command gives none. The VM checks them; here they size the main thread and go into the settings.
  int64_t stack_size = 0;
  int64_t initial_heap_size = 0;
  int64_t max_heap_size = 0;
};

/// Takes the launcher's own options, and leaves all others to the VM. Throws Failure.
Plan make_plan(Arguments arguments);

}  // namespace carafe::launcher
