// The template interpreter: a piece of machine code for each bytecode, generated as the VM starts.
#pragma once

namespace carafe::interpreter {

/// After the stubs. Fills in `hooks.entries.interpreted`, `hooks.entries.object_constructor` and `resume_points`.
void generate();

}  // namespace carafe::interpreter
