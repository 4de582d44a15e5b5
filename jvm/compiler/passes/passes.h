// Passes over a whole graph. None knows the CPU. All but the first four need a graph that is reducible.
#pragma once

#include "compiler/graph.h"

namespace carafe::compiler {

/// Runs the passes of the request's level, in their order.
void optimize(Graph& graph, Facts& facts, const Request& request);

/// Of two loads or stores.
inline bool has_same_address(const Node* a, const Node* b) {
  return a->input(0) == b->input(0) && a->input(1) == b->input(1) && a->immediate == b->immediate && a->type == b->type;
}

// Each says whether `simplify` could gain from what it has done.

/// Replaces each phi that can only have one value.
bool remove_redundant_phis(Graph& graph, Facts& facts);
/// Removes the range checks of an index that counts up from a constant and has just been compared with the length.
bool eliminate_range_checks(Graph& graph, Facts& facts);
bool remove_dead_code(Graph& graph, Facts& facts);
/// Finds the stores into objects that are still new, or whose cards an allocation's slow path has marked.
bool omit_card_marks(Graph& graph, Facts& facts);

/// Puts the graph through an Editor again, now that it is known what each loop writes. A branch to a Deoptimize
/// becomes a check.
bool simplify(Graph& graph, Facts& facts);
/// Keeps in values the fields of objects that no other code can see, and drops their locks. One that escapes only on
/// rare paths is made there.
bool replace_scalars(Graph& graph, Facts& facts);
bool remove_rare_nodes(Graph& graph, Facts& facts);
/// Drops stores of zero to a new object, and those that are overwritten before anything can see them.
bool remove_dead_stores(Graph& graph, Facts& facts);
/// Moves what is the same in each round to before its loop. A check that fails there deoptimizes.
bool hoist_invariants(Graph& graph, Facts& facts);
/// Replaces the checks on a loop's counter by checks on its first and last values, before the loop.
bool predict_checks(Graph& graph, Facts& facts);
/// Computes both sides of a small branch that goes either way.
bool make_selects(Graph& graph, Facts& facts);
/// Puts a VectorLoop before each loop that can have one. The loop itself does the rounds that are left over.
bool vectorize_loops(Graph& graph, Facts& facts);
bool unroll_loops(Graph& graph, Facts& facts);
/// Marks rare blocks as cold, and drops the polls and states that only other passes needed.
bool prepare_for_allocation(Graph& graph, Facts& facts);

}  // namespace carafe::compiler
