// The compiler, as the rest of the VM sees it. docs/compiler.md describes its parts.
#pragma once

#include "runtime/hooks.h"

namespace carafe {

/// Call it once the interpreter has been generated. Its thread starts when there is first something to compile.
Compiler* start_compiler();

}  // namespace carafe
