// The predicates compute in longs, where nothing overflows. An int expression whose exact value is in an array's range
// has that value, however its parts may wrap around.
#include "compiler/passes/loops.h"
#include "compiler/passes/passes.h"

namespace carafe::compiler {
namespace {

class Predictor {
 public:
  Predictor(Graph& graph, const Loop& loop, const Counter& counter)
      : graph_(graph), loop_(loop), counter_(counter), preheader_(graph, loop) {}

  bool run(Facts& facts) {
    constexpr float kLeastShare = 0.1F;
    if (!preheader_.may_predict(facts)) return false;
    for (Block* block : loop_.blocks) {
      if (block->is_cold || block->frequency < kLeastShare * loop_.header->frequency) continue;
      block->nodes.remove_if([&](const Node* node) { return node->is(Opcode::Check) && predict(node); });
    }
    return first_ != nullptr;
  }

 private:
  static constexpr i64 kLargestFactor = 1 << 12;

  /// How much the value grows with the counter; nothing unless it is a sum of counters and invariant values.
  std::optional<i64> factor_of(const Node* value, int depth = 0) const {
    constexpr int kDeepest = 4;
    if (value == counter_.phi || loop_.is_invariant(value)) return value == counter_.phi ? 1 : 0;
    if (value->is(Opcode::Phi)) {
      const Node* next = value->block == loop_.header && std::abs(counter_.stride) == 1 ? increment_of(value) : nullptr;
      i64 factor = next != nullptr ? next->input(1)->immediate * counter_.stride : 0;
      return factor != 0 && std::abs(factor) <= kLargestFactor ? std::optional(factor) : std::nullopt;
    }
    bool is_sum = value->is(Opcode::Add) || value->is(Opcode::Subtract);
    bool is_multiple = (value->is(Opcode::Multiply) || value->is(Opcode::ShiftLeft)) && value->input(1)->is_constant();
    if ((!is_sum && !is_multiple) || depth == kDeepest) return {};
    std::optional<i64> a = factor_of(value->input(0), depth + 1);
    std::optional<i64> b = is_sum ? factor_of(value->input(1), depth + 1) : std::optional(multiplier_of(value));
    if (!a || !b || std::abs(*b) > kLargestFactor) return {};
    i64 factor = is_multiple ? *a * *b : value->is(Opcode::Add) ? *a + *b : *a - *b;
    return factor != 0 && std::abs(factor) <= kLargestFactor ? std::optional(factor) : std::nullopt;
  }

  static i64 multiplier_of(const Node* node) {
    i64 operand = node->input(1)->immediate;
    return node->is(Opcode::Multiply) ? operand : i64{1} << (operand & 31);
  }

  /// The exact value of such a sum.
  Node* value_at(Node* value, Node* count) {
    if (value == counter_.phi) return count;
    if (loop_.is_invariant(value)) return preheader_.widen(value);
    if (value->is(Opcode::Phi)) {
      Node* distance = preheader_.binary(Opcode::Subtract, count, first_);
      Node* growth =
          preheader_.binary(Opcode::Multiply, distance, increment_of(value)->input(1)->immediate * counter_.stride);
      return preheader_.binary(Opcode::Add, preheader_.widen(value->input(0)), growth);
    }
    Node* left = value_at(value->input(0), count);
    if (value->is(Opcode::Add) || value->is(Opcode::Subtract))
      return preheader_.binary(value->opcode, left, value_at(value->input(1), count));
    return preheader_.binary(Opcode::Multiply, left, multiplier_of(value));
  }

  /// Finds the counter's range, and makes sure that it cannot wrap around.
  void find_range() {
    using enum Condition;
    bool rises = counter_.stride > 0;
    Condition not_past = rises ? LessOrEqual : GreaterOrEqual;
    bool is_strict = counter_.condition != LessOrEqual && counter_.condition != GreaterOrEqual;
    Node* end_of_ints = graph_.make_constant(Type::Long, rises ? INT32_MAX : INT32_MIN);
    Node* limit = preheader_.widen(counter_.limit);
    first_ = preheader_.widen(counter_.initial());
    Node* first_tested = counter_.tests_next ? preheader_.binary(Opcode::Add, first_, counter_.stride) : first_;
    Node* last_tested = is_strict ? preheader_.binary(Opcode::Add, limit, rises ? -1 : 1) : limit;
    if (counter_.condition == NotEqual) preheader_.predict(not_past, first_tested, limit);
    if (counter_.tests_next) preheader_.predict(not_past, first_tested, end_of_ints);
    if (!is_strict || std::abs(counter_.stride) != 1)
      preheader_.predict(not_past, preheader_.binary(Opcode::Add, last_tested, counter_.stride), end_of_ints);
    last_inside_ = counter_.tests_next ? preheader_.binary(Opcode::Add, last_tested, -counter_.stride) : last_tested;
    // Longer steps may stop short of the limit.
    u32 step = std::abs(counter_.stride);
    if (step == 1) return;
    Node* distance = rises ? preheader_.binary(Opcode::Subtract, last_inside_, first_)
                           : preheader_.binary(Opcode::Subtract, first_, last_inside_);
    Node* excess = std::has_single_bit(step) ? preheader_.binary(Opcode::And, distance, step - 1)
                                             : preheader_.binary(Opcode::Remainder, distance, step);
    last_inside_ = preheader_.binary(rises ? Opcode::Subtract : Opcode::Add, last_inside_, excess);
  }

  bool predict(const Node* check) {
    using enum Condition;
    Node* index = check->input(0);
    Node* bound = check->input(1);
    Condition condition = check->condition;
    if (loop_.is_invariant(index)) {
      std::swap(index, bound);
      condition = swapped(condition);
    }
    std::optional<i64> factor = index->kind == Type::Int ? factor_of(index) : std::nullopt;
    if (!factor || *factor == 0 || !loop_.is_invariant(bound)) return false;
    if (condition < Less || condition > Below) return false;

    if (first_ == nullptr) find_range();
    bool is_inside = counter_.inside->dominates(check->block);
    Node* last = is_inside ? last_inside_ : preheader_.binary(Opcode::Add, last_inside_, counter_.stride);
    bool index_rises = (*factor > 0) == (counter_.stride > 0);
    auto require = [&](Condition wanted, Node* other) {
      bool is_hardest_at_end = (wanted == Less || wanted == LessOrEqual) == index_rises;
      // The first round reaches a check that comes before the test, whatever the limit is.
      if (!is_hardest_at_end || !is_inside) preheader_.predict(wanted, value_at(index, first_), other);
      if (is_hardest_at_end) preheader_.predict(wanted, value_at(index, last), other);
    };
    if (condition == Below) require(GreaterOrEqual, graph_.make_constant(Type::Long, 0));
    // The exact sum must not be so far on the right side that the int has wrapped around to the wrong one.
    bool is_upper = condition == Less || condition == LessOrEqual;
    if (condition != Below && index != counter_.phi)
      require(is_upper ? GreaterOrEqual : LessOrEqual,
              graph_.make_constant(Type::Long, is_upper ? INT32_MIN : INT32_MAX));
    require(condition == Below ? Less : condition, preheader_.widen(bound));
    return true;
  }

  Graph& graph_;
  const Loop& loop_;
  const Counter& counter_;
  Preheader preheader_;
  /// The counter's first value, and the last with which a round can get past the test.
  Node* first_ = nullptr;
  Node* last_inside_ = nullptr;
};

}  // namespace

bool predict_checks(Graph& graph, Facts& facts) {
  constexpr float kFewestRounds = 3;
  bool has_changed = false;
  for (const Loop& loop : find_loops(graph)) {
    if (loop.header->is_cold || loop.rounds() < kFewestRounds) continue;
    if (std::optional<Counter> counter = find_counter(loop)) has_changed |= Predictor(graph, loop, *counter).run(facts);
  }
  return has_changed;
}

}  // namespace carafe::compiler
