// From bytecode to a graph, with inlining.
#pragma once

#include "compiler/graph.h"
#include "compiler/request.h"

namespace carafe::compiler {

/// Returns why the method must stay interpreted, or null.
const char* build_graph(Graph& graph, Facts& facts, const Request& request);

}  // namespace carafe::compiler
