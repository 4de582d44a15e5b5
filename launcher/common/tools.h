// javac, jar and the JDK's other tools are this launcher under their own file name.
#pragma once

#include <optional>
#include <string>

#include "launcher/common/arguments.h"

namespace carafe::launcher {

/// The arguments of the `java` command that runs a tool, or nothing if no tool has this name.
std::optional<Words> tool_command(const std::string& name, const std::string& home, const Words& arguments);

}  // namespace carafe::launcher
