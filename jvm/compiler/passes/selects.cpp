#include "compiler/passes/passes.h"

namespace carafe::compiler {
namespace {

/// A side that is taken less often than this is left to the processor's branch prediction.
constexpr float kLeastShare = 0.15F;
constexpr int kMostWork = 4;

/// How many nodes would be computed in vain; more than kMostWork if the block must stay.
int work_in(const Block* side) {
  int work = 0;
  for (const Node* node : side->nodes) {
    bool is_cheap = node->is_function_of_inputs() && !is_floating(node->kind) && !node->is(Opcode::Divide) &&
                    !node->is(Opcode::Remainder) && !node->is(Opcode::InstanceOf) && !node->is(Opcode::IsSubtype);
    work += node->is(Opcode::Goto) ? 0 : is_cheap ? 1 : kMostWork + 1;
  }
  return work;
}

bool try_select(Graph& graph, Block* merge) {
  if (merge->is_loop_header || merge->predecessors.size() != 2) return false;
  Block* block = merge->dominator;
  Node* test = block->terminator();
  if (!test->is(Opcode::Branch) || is_floating(test->input(0)->kind)) return false;
  if (!std::ranges::is_permutation(block->successors, merge->predecessors)) return false;
  Block* yes = block->successors[0];
  Block* no = block->successors[1];
  int work = work_in(yes) + work_in(no);
  bool is_truth_value = work == 0;
  for (const Node* phi : merge->phis) {
    work += is_floating(phi->kind) ? kMostWork + 1 : 1;
    is_truth_value &= phi->type == Type::Boolean && phi->input(0)->is_constant() && phi->input(1)->is_constant();
  }
  bool goes_either_way = std::min(yes->frequency, no->frequency) >= kLeastShare * (yes->frequency + no->frequency);
  // A maximum or minimum seldom changes, but it may be part of a loop that can then be vectorized.
  const Node* only = merge->phis.first() == merge->phis.last() ? merge->phis.first() : nullptr;
  bool is_extreme = work == 1 && only != nullptr && std::ranges::is_permutation(only->inputs, test->inputs);
  if (work > kMostWork || !(goes_either_way || is_truth_value || is_extreme)) return false;

  Nodes moved;
  auto move = [&](Node* node) {
    node->block = block;
    if (!node->is(Opcode::Goto)) moved.add(node);
    return true;
  };
  u32 edge = yes->edge_index();
  for (Block* side : {yes, no}) side->nodes.remove_if(move);
  for (Node* phi : merge->phis) {
    Node* select =
        graph.make(Opcode::Select, phi->kind, {test->input(0), test->input(1), phi->input(edge), phi->input(1 - edge)});
    select->condition = test->condition;
    select->type = phi->type;
    select->reference = phi->reference;
    move(phi->replacement = select);
  }
  block->nodes.insert_before_last(moved);
  test->opcode = Opcode::Goto;
  test->inputs = {};
  block->successors = block->successors.first(1);
  block->successors[0] = merge;
  merge->predecessors.truncate(1);
  merge->predecessors[0] = block;
  return true;
}

}  // namespace

bool make_selects(Graph& graph, Facts& /*facts*/) {
  bool has_changed = false;
  for (Block* block : graph.blocks) has_changed |= try_select(graph, block);
  if (!has_changed) return false;
  Block** end =
      std::remove_if(graph.blocks.begin(), graph.blocks.end(), [](const Block* block) { return block->nodes.empty(); });
  graph.blocks.truncate(end - graph.blocks.begin());
  graph.apply_replacements();
  return true;
}

}  // namespace carafe::compiler
