#pragma once

#include "launcher/common/command_line.h"

namespace carafe::launcher {

/// All that `java`, or a tool of the JDK, does. Returns the exit status, unless the program exits first.
int launch(const CommandLine& command_line);

}  // namespace carafe::launcher
