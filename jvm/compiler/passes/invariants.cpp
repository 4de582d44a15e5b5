// Nodes do not say which tests make them safe. So a value is *tested* from the first test of it that stays in the loop,
// and after that nothing that could go wrong with it is moved.
#include "compiler/passes/loops.h"
#include "compiler/passes/passes.h"

namespace carafe::compiler {
namespace {

/// Of the loop's rounds, for a block whose nodes are worth moving.
constexpr float kLeastShare = 0.3F;

class Hoister {
 public:
  Hoister(Graph& graph, Facts& facts, const Loop& loop)
      : arena_(graph.arena),
        loop_(loop),
        preheader_(graph, loop),
        may_predict_(preheader_.may_predict(facts)),
        tested_(arena_, graph.node_count) {
    for (const Block* block : loop.blocks) {
      for (const Node* node : block->nodes) {
        u32 location = node->written_location();
        if (location != kUntrackedLocation && !writes(location)) written_.add(arena_, location);
      }
    }
  }

  bool run() {
    bool has_moved = false;
    for (Block* block : loop_.blocks) {
      bool is_frequent = !block->is_cold && block->frequency >= kLeastShare * loop_.header->frequency;
      block->nodes.remove_if([&](Node* node) {
        bool is_invariant = std::ranges::all_of(node->inputs, [&](Node* input) { return loop_.is_invariant(input); });
        if (is_frequent && is_invariant && can_move(node)) {
          node->has(kExits) ? preheader_.predict(node) : void(preheader_.add(node));
          return has_moved = true;
        }
        bool is_comparison = node->is(Opcode::Check) || node->is(Opcode::Branch);
        if (is_comparison || node->is(Opcode::CheckCast) || node->is(Opcode::BranchOnType))
          note_test(node, is_comparison);
        return false;
      });
    }
    return has_moved;
  }

 private:
  bool writes(u32 location) const {
    return std::ranges::any_of(written_, [&](u32 other) { return other == location || other == kAnyLocation; });
  }

  /// What is derived from invariant values alone may have stayed in the loop because its block is rare.
  bool is_constant_in_loop(const Node* value) const {
    if (value->is_class_load() || value->is_length_load()) return loop_.is_invariant(value->input(0));
    return loop_.is_invariant(value);
  }

  void note_test(const Node* test, bool is_comparison) {
    if (is_comparison && !(is_constant_in_loop(test->input(0)) && is_constant_in_loop(test->input(1)))) return;
    for (const Node* value : test->inputs) {
      if (!value->has(kFloats)) tested_.add(value->id);
      if (value->is_class_load() || value->is_length_load()) tested_.add(value->input(0)->id);
    }
  }

  bool can_move(const Node* node) const {
    using enum Opcode;
    bool is_tested = std::ranges::any_of(node->inputs, [&](Node* input) { return tested_.has(input->id); });
    switch (node->opcode) {
      case Check: return may_predict_ && (!is_tested || loop_.always_passes(node->block));
      case CheckCast: return may_predict_ && !is_tested;
      case Load:
        if (is_tested || node->has(kRaw) || node->has(kOrdered) || node->has(kOpaque)) return false;
        return node->has(kImmutable) || (node->location > kUntrackedLocation && !writes(node->location));
      case Divide:
      case Remainder:
      case InstanceOf: return !is_tested;
      default: return node->is_function_of_inputs();
    }
  }

  Arena& arena_;
  const Loop& loop_;
  Preheader preheader_;
  const bool may_predict_;
  BitSet tested_;
  List<u32> written_;
};

}  // namespace

bool hoist_invariants(Graph& graph, Facts& facts) {
  constexpr float kFewestRounds = 1.5F;
  bool has_moved = false;
  for (const Loop& loop : find_loops(graph)) {
    if (!loop.header->is_cold && loop.rounds() >= kFewestRounds) has_moved |= Hoister(graph, facts, loop).run();
  }
  return has_moved;
}

}  // namespace carafe::compiler
