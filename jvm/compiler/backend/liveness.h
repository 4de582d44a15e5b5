// A graph laid out in a line, and where its values are live.
#pragma once

#include "compiler/graph.h"

namespace carafe::compiler {

/// Renumbers the nodes: those that have a value and are in a block get the ids below `value_count`.
class Liveness : Pinned {
 public:
  struct Extent {
    u32 first, last;  // positions of its nodes
    u32 loop_end;     // of a loop header: the position of its last back edge
    u32 next_call;    // the first Call at or after `first` that is not cold
  };

  explicit Liveness(Graph& graph);

  /// Without the block's own phis.
  BitSet live_in(const Block* block) const { return live_in_[block->id]; }
  /// With what the successor's phis take from this block.
  void find_live_out(const Block* block, BitSet live) const;
  const Extent& extent_of(const Block* block) const { return extents_[block->id]; }

  u32 value_count = 0;
  std::span<Node*> values;  // by id
  std::span<Node*> nodes;   // by position; without phis

 private:
  void number(Graph& graph);
  void find_uses(Graph& graph);

  std::span<Extent> extents_;
  BitMatrix live_in_;
};

/// Calls `visit(phi, input)` for each phi that the block's Goto leads to.
template <class Visitor>
void for_each_phi_input(const Block* block, Visitor&& visit) {
  if (block->successors.size() != 1 || block->successors[0]->phis.empty()) return;
  u32 edge = block->edge_index();
  for (Node* phi : block->successors[0]->phis) visit(phi, phi->input(edge));
}

}  // namespace carafe::compiler
