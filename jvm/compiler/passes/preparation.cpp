#include "compiler/passes/loops.h"
#include "compiler/passes/passes.h"

namespace carafe::compiler {
namespace {

/// Of the rounds of its loop, or of the entries to the code, for a block that is not cold.
constexpr float kLeastShare = 0.01F;

}  // namespace

bool prepare_for_allocation(Graph& graph, Facts& /*facts*/) {
  List<Loop> loops = find_loops(graph);
  std::span<const Block*> headers = graph.arena.array<const Block*>(graph.block_count);
  for (const Loop& loop : loops.backward()) {
    for (const Block* block : loop.blocks) headers[block->id] = block != loop.header ? loop.header : headers[block->id];
    const Block* outer = headers[loop.header->id];
    bool serves_outer = outer != nullptr && !outer->nodes.first()->is(Opcode::Poll);
    if (!serves_outer && is_brief(loop))
      loop.header->nodes.remove_if([](const Node* node) { return node->is(Opcode::Poll); });
  }
  for (Block* block : graph.blocks) {
    const Block* header = headers[block->id] != nullptr ? headers[block->id] : graph.blocks[0];
    block->is_cold |= header->is_cold || block->frequency < kLeastShare * header->frequency;
    // What was a loop may have lost its back edges.
    bool needs_poll =
        block->is_loop_header || (headers[block->id] != nullptr && !header->nodes.first()->is(Opcode::Poll));
    block->nodes.remove_if([&](Node* node) {
      if (node->is(Opcode::Poll) && !graph.is_revocable) node->flags &= ~kDeoptimizes;
      return node->is(Opcode::Poll) && !needs_poll;
    });
  }
  return false;
}

}  // namespace carafe::compiler
