// Passes over a whole graph. None knows the CPU.
#pragma once

#include "compiler/graph.h"
#include "compiler/request.h"

namespace carafe::compiler {

/// Runs the passes, in their order.
void optimize(Graph& graph, const Request& request);

/// Replaces each phi that can only have one value.
void remove_redundant_phis(Graph& graph);
/// Removes the range checks of an index that counts up from a constant and has just been compared with the length.
void eliminate_range_checks(Graph& graph);
void remove_dead_code(Graph& graph);

}  // namespace carafe::compiler
