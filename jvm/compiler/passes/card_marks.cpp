#include "compiler/passes/passes.h"

namespace carafe::compiler {

// An *epoch* is a stretch of code with no safepoint but those of allocations.
bool omit_card_marks(Graph& graph, Facts& /*facts*/) {
  if (!graph.allocates) return false;
  std::span<u32> at_end = graph.arena.array<u32>(graph.block_count);
  std::span<u32> made_in = graph.arena.array<u32>(graph.node_count);
  u32 last = 0;
  for (const Block* block : graph.blocks) {
    u32& epoch = at_end[block->id] = block->predecessors.empty() ? 0 : at_end[block->predecessors[0]->id];
    auto differs = [&](const Block* from) { return at_end[from->id] != epoch; };
    if (epoch == 0 || block->is_loop_header || std::ranges::any_of(block->predecessors, differs)) epoch = ++last;
    for (Node* node : block->nodes) {
      if (node->is(Opcode::New)) {
        made_in[node->id] = epoch;
      } else if (node->is(Opcode::NewArray)) {
        bool is_short = node->input(1)->is_constant() && node->input(1)->immediate <= kLongestUnmarkedArray;
        made_in[node->id] = is_short ? epoch : 0;
      } else if (node->has(kSafepoint)) {
        epoch = ++last;
      } else if (node->is(Opcode::Store) && made_in[node->input(0)->id] == epoch) {
        node->flags |= kUnmarked;
      }
    }
  }
  return false;
}

}  // namespace carafe::compiler
