#pragma once

#include "launcher/common/command_line.h"

namespace carafe::launcher {

/// Splits this process's command line as Microsoft's C runtime does. CommandLineToArgvW would not say which wildcards
/// were quoted.
CommandLine read_command_line();

}  // namespace carafe::launcher
