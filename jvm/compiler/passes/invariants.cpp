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
      : graph_(graph),
        arena_(graph.arena),
        loop_(loop),
        preheader_(graph, loop),
        may_predict_(preheader_.may_predict(facts)),
        tested_(arena_, graph.node_count) {
    for (const Block* block : loop.blocks) {
      for (const Node* node : block->nodes) {
        if (node->is(Opcode::Store)) stores_.add(arena_, node);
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
        if (is_frequent && is_invariant && is_plain_load(node) && is_carried(node)) carried_.add(arena_, node);
        bool is_comparison = node->is(Opcode::Check) || node->is(Opcode::Branch);
        if (is_comparison || node->is(Opcode::CheckCast) || node->is(Opcode::BranchOnType))
          note_test(node, is_comparison);
        return false;
      });
    }
    for (Node* load : carried_) {
      if (load->replacement == nullptr) carry(load);
    }
    return has_moved || !carried_.empty();
  }

 private:
  static bool is_alike(const Node* a, const Node* b) { return has_same_address(a, b) && a->flags == b->flags; }

  bool is_plain_load(const Node* node) const {
    // A test of the constant null is noted nowhere.
    return node->is(Opcode::Load) && !node->input(0)->is(Opcode::Constant) && !is_tested(node) && !node->has(kRaw) &&
           !node->has(kOrdered) && !node->has(kOpaque);
  }

  /// Whether the loop changes what this loads only by storing whole values to that very address.
  bool is_carried(const Node* load) const {
    if (load->location <= kUntrackedLocation || load->type != load->kind || writes(kAnyLocation)) return false;
    return std::ranges::all_of(
        stores_, [&](const Node* store) { return store->location != load->location || is_alike(store, load); });
  }

  /// Keeps the value in phis from round to round. The stores stay.
  void carry(const Node* load) {
    std::span<Node*> at_end = arena_.array<Node*>(graph_.block_count);
    Node* first = preheader_.add(Opcode::Load, load->kind, {load->input(0), load->input(1)});
    first->flags = load->flags;
    first->scale = load->scale;
    first->location = load->location;
    first->immediate = load->immediate;
    first->reference = load->reference;
    at_end[loop_.preheader()->id] = first;
    for (Block* block : loop_.blocks) {
      Node*& value = at_end[block->id] = at_end[block->predecessors[0]->id];
      if (block->predecessors.size() > 1) {
        block->phis.add(value = graph_.make(Opcode::Phi, load->kind, arena_.array<Node*>(block->predecessors.size())));
        value->block = block;
      }
      for (Node* node : block->nodes) {
        if (node->is(Opcode::Store) && is_alike(node, load)) value = node->input(2);
        if (node->is(Opcode::Load) && is_alike(node, load)) node->replacement = value;
      }
    }
    for (const Block* block : loop_.blocks) {
      for (u32 i = 0; i < block->predecessors.size() && block->predecessors.size() > 1; i++)
        block->phis.last()->inputs[i] = at_end[block->predecessors[i]->id];
    }
  }

  bool is_tested(const Node* node) const {
    return has_failing_check_ || std::ranges::any_of(node->inputs, [&](Node* input) { return tested_.has(input->id); });
  }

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
    has_failing_check_ |= test->input(0)->has(kFloats) && test->input(1)->has(kFloats);
    for (const Node* value : test->inputs) {
      if (!value->is_constant() && !value->is(Opcode::Metadata)) tested_.add(value->id);
      if (value->is_class_load() || value->is_length_load()) tested_.add(value->input(0)->id);
    }
  }

  bool can_move(const Node* node) const {
    using enum Opcode;
    switch (node->opcode) {
      case Check: return may_predict_ && (!is_tested(node) || loop_.always_passes(node->block));
      case CheckCast: return may_predict_ && !is_tested(node);
      case Load:
        return is_plain_load(node) &&
               (node->has(kImmutable) || (node->location > kUntrackedLocation && !writes(node->location)));
      case Divide:
      case Remainder:
      case InstanceOf: return !is_tested(node);
      default: return node->is_function_of_inputs();
    }
  }

  Graph& graph_;
  Arena& arena_;
  const Loop& loop_;
  Preheader preheader_;
  const bool may_predict_;
  BitSet tested_;
  bool has_failing_check_ = false;  // one of constants, which no longer says what it was about
  List<u32> written_;
  List<const Node*> stores_;
  List<Node*> carried_;
};

}  // namespace

bool hoist_invariants(Graph& graph, Facts& facts) {
  constexpr float kFewestRounds = 1.5F;
  bool has_moved = false;
  for (const Loop& loop : find_loops(graph)) {
    if (loop.header->is_cold || loop.rounds() < kFewestRounds || !Hoister(graph, facts, loop).run()) continue;
    graph.apply_replacements();
    has_moved = true;
  }
  return has_moved;
}

}  // namespace carafe::compiler
