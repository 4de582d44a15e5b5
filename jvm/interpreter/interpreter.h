// The template interpreter: a piece of machine code for each bytecode, generated as the VM starts.
#pragma once

#include "model/method.h"

namespace carafe::interpreter {

/// After the stubs. Fills in `hooks.entries.interpreted`, `hooks.entries.object_constructor` and `resume_points`.
void generate();

/// Told of each instruction that has had to resolve its constant. Reaches no safepoint. May be null.
inline void (*on_resolution)(Method& method, u32 bci);

}  // namespace carafe::interpreter
