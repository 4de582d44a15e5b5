#pragma once

namespace carafe::launcher {

/// All that `java`, or a tool of the JDK, does. Returns the exit status, unless it has ended the process itself.
int launch(int argc, char** argv);

}  // namespace carafe::launcher
