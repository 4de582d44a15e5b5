#include "compiler/backend/liveness.h"

namespace carafe::compiler {

Liveness::Liveness(Graph& graph) {
  number(graph);
  live_in_ = BitMatrix(graph.arena, graph.block_count, value_count);
  find_uses(graph);
  bool has_loops = std::ranges::any_of(graph.blocks, &Block::is_loop_header);
  BitSet live(graph.arena, value_count);
  for (bool grew = true; grew; grew &= has_loops) {
    grew = false;
    u32 defined = value_count;
    for (const Block* block : graph.blocks.backward()) {
      find_live_out(block, live);
      while (defined > 0 && values[defined - 1]->block == block) live.remove(--defined);
      grew |= live_in(block).add_all(live);
    }
  }
}

void Liveness::number(Graph& graph) {
  values = graph.arena.array<Node*>(graph.node_count);
  nodes = graph.arena.array<Node*>(graph.node_count);
  extents_ = graph.arena.array<Extent>(graph.block_count);
  u32 position = 0;
  auto add_value = [&](Node* node) {
    node->id = value_count++;
    values[node->id] = node;
  };
  for (const Block* block : graph.blocks) {
    extents_[block->id].first = position;
    for (Node* phi : block->phis) add_value(phi);
    for (Node* node : block->nodes) {
      if (node->kind != Type::Void) add_value(node);
      nodes[position++] = node;
    }
    extents_[block->id].last = position - 1;
    for (const Block* successor : block->successors) {
      if (successor->is_loop_header) extents_[successor->id].loop_end = position - 1;
    }
  }
  values = values.first(value_count);
  nodes = nodes.first(position);
}

void Liveness::find_uses(Graph& graph) {
  u32 next_call = UINT32_MAX;
  for (const Block* block : graph.blocks.backward()) {
    BitSet live = live_in(block);
    auto use = [&](const Node* value) {
      if (value->block != block && !value->has(kFloats)) live.add(value->id);
    };
    u32 mark = graph.new_mark();
    Extent& extent = extents_[block->id];
    for (u32 position = extent.last + 1; position-- > extent.first;) {
      const Node* node = nodes[position];
      std::ranges::for_each(node->inputs, use);
      for_each_state_value(node, mark, use);
      if (node->is(Opcode::Call) && !block->is_cold) next_call = position;
    }
    extent.next_call = next_call;
  }
}

void Liveness::find_live_out(const Block* block, BitSet live) const {
  live.clear();
  for (const Block* successor : block->successors) live.add_all(live_in(successor));
  for_each_phi_input(block, [&](const Node*, const Node* input) {
    if (!input->has(kFloats)) live.add(input->id);
  });
}

}  // namespace carafe::compiler
