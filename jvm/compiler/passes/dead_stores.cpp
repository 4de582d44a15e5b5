#include "compiler/passes/passes.h"

namespace carafe::compiler {
namespace {

bool is_plain(const Node* access) {
  return !access->has(kOrdered) && !access->has(kOpaque) && access->location > kUntrackedLocation;
}

}  // namespace

bool remove_dead_stores(Graph& graph, Facts& /*facts*/) {
  constexpr u32 kMostRemembered = 16;
  BitSet dead(graph.arena, graph.node_count);
  List<const Node*> unseen;  // stores that nothing has been able to see
  List<u32> written;         // locations, since `fresh` was made
  for (Block* block : graph.blocks) {
    unseen.clear();
    const Node* fresh = nullptr;
    for (const Node* node : block->nodes) {
      if (node->is(Opcode::Store) && is_plain(node)) {
        if (node->input(0) == fresh && node->input(2)->is_constant(0) &&
            std::ranges::count(written, node->location) == 0) {
          dead.add(node->id);
          continue;
        }
        if (fresh != nullptr) written.add(graph.arena, node->location);
        for (const Node* earlier : unseen) {
          if (has_same_address(earlier, node)) dead.add(earlier->id);
        }
        if (unseen.size() < kMostRemembered) unseen.add(graph.arena, node);
      } else if (node->is(Opcode::Load) && is_plain(node)) {
        auto is_seen = [&](const Node* store) { return store->location == node->location; };
        unseen.truncate(std::remove_if(unseen.begin(), unseen.end(), is_seen) - unseen.begin());
      } else if ((node->is(Opcode::Load) || node->is(Opcode::Store)) && node->flags == kOpaque &&
                 node->location == kUntrackedLocation) {
        continue;  // outside the heap
      } else if (!node->is_function_of_inputs()) {
        unseen.clear();
        if (node->is(Opcode::New) || node->is(Opcode::NewArray)) written.clear();
        if (!node->has(kExits)) fresh = node->is(Opcode::New) || node->is(Opcode::NewArray) ? node : nullptr;
      }
    }
    block->nodes.remove_if([&](const Node* node) { return dead.has(node->id); });
  }
  return false;
}

}  // namespace carafe::compiler
