#include "compiler/passes/passes.h"

namespace carafe::compiler {
namespace {

/// Whether a branch between the counter's loop header and this block has found it less than `limit`; with a null
/// limit, than anything.
bool is_less_in(const Block* block, const Node* counter, const Node* limit) {
  for (; block->depth > counter->block->depth; block = block->dominator) {
    const Node* test = block->dominator->terminator();
    if (!test->is(Opcode::Branch) || block->predecessors.size() != 1 || block->predecessors[0] != test->block) continue;
    Condition holds = block == test->block->successors[0] ? test->condition : negated(test->condition);
    if (holds != Condition::Less && holds != Condition::Greater) continue;
    size_t smaller = holds == Condition::Less ? 0 : 1;
    if (test->input(smaller) == counter && (limit == nullptr || test->input(1 - smaller) == limit)) return true;
  }
  return false;
}

/// Adding one cannot overflow what is less than another int.
bool is_never_negative(const Node* counter) {
  return std::ranges::all_of(counter->inputs, [&](const Node* input) {
    if (input->is_constant()) return input->immediate >= 0;
    if (!input->is(Opcode::Add) || input->input(0) != counter || !input->input(1)->is_constant(1))
      return input == counter;
    return is_less_in(input->block, counter, nullptr);
  });
}

}  // namespace

bool eliminate_range_checks(Graph& graph, Facts& /*facts*/) {
  if (std::ranges::none_of(graph.blocks, &Block::is_loop_header)) return false;
  for (Block* block : graph.blocks) {
    block->nodes.remove_if([&](const Node* node) {
      if (!node->is(Opcode::Check) || node->condition != Condition::Below) return false;
      const Node* index = node->input(0);
      return index->is(Opcode::Phi) && is_less_in(block, index, node->input(1)) && is_never_negative(index);
    });
  }
  return false;
}

}  // namespace carafe::compiler
