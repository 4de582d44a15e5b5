#pragma once

namespace carafe::launcher {

/// All that `java`, or a tool of the JDK, does. Returns the exit status, unless the program exits first.
int launch(int argc, char** argv);

}  // namespace carafe::launcher
