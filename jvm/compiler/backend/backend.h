// What each CPU's folder provides.
#pragma once

#include "compiler/graph.h"
#include "compiler/machine_code.h"

namespace carafe::compiler {

/// Returns why it cannot, or null.
const char* generate_code(Graph& graph, Facts& facts, MachineCode& code);

}  // namespace carafe::compiler
