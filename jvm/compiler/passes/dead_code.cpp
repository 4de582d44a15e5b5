#include "compiler/passes/passes.h"

namespace carafe::compiler {

bool remove_dead_code(Graph& graph, Facts& /*facts*/) {
  BitSet needed(graph.arena, graph.node_count);
  List<Node*> pending;
  auto need = [&](Node* node) {
    if (needed.has(node->id)) return;
    needed.add(node->id);
    if (!node->inputs.empty()) pending.add(graph.arena, node);
  };
  u32 mark = graph.new_mark();
  for (const Block* block : graph.blocks) {
    for (Node* node : block->nodes) {
      // Parameters stay, since they say where the arguments are.
      if (node->has(kRemovable) && !node->is(Opcode::Parameter) && !node->has(kOrdered)) continue;
      need(node);
      for_each_state_value(node, mark, need);
      while (!pending.empty()) std::ranges::for_each(pending.take_last()->inputs, need);
    }
  }
  auto is_dead = [&](const Node* node) { return !needed.has(node->id); };
  for (Block* block : graph.blocks) {
    block->phis.remove_if(is_dead);
    block->nodes.remove_if(is_dead);
  }
  return false;
}

}  // namespace carafe::compiler
