// A loop can be vectorized if it is one test and one block with no check left, counts up by one, and carries nothing
// else from round to round but one reduction of integers. Whether its arrays overlap is found out at run time.
#include "compiler/passes/loops.h"
#include "compiler/passes/passes.h"
#include "compiler/vector_loop.h"

namespace carafe::compiler {
namespace {

constexpr u32 kMostAddresses = 7;

class Vectorizer {
 public:
  Vectorizer(Graph& graph, const Loop& loop, const Counter& counter, u32 vector_bytes)
      : graph_(graph),
        arena_(graph.arena),
        loop_(loop),
        counter_(counter),
        vector_bytes_(vector_bytes),
        values_(arena_.array<Value>(graph.node_count)) {}

  bool run() {
    if (!find_work() || !choose_lanes()) return false;
    for (Node* node : work_) translate(node);
    if (values_[counter_.phi->id].has_register) {
      u8 counts = register_of(counter_.phi);
      body_.add(arena_, {Opcode::Add, Type::Int, Type::Void, counts, counts,
                         broadcast(graph_.make_constant(Type::Int, lanes_)), 0, 0});
    }
    if (has_failed_ || addresses_.size() > kMostAddresses) return false;
    add_node();
    for (Block* block : loop_.blocks)
      block->frequency = loop_.preheader()->frequency * static_cast<float>(std::min(lanes_ / 2, 8U));
    return true;
  }

 private:
  struct Value {
    u32 uses;  // that have not been translated
    u8 number;
    bool has_register;
    bool is_reduced;  // it is the reduction's phi, or on the way from that to its next value
  };

  static bool is_access(const Node* node) { return node->is(Opcode::Load) || node->is(Opcode::Store); }
  bool has_wide_forms() const { return vector_bytes_ == 64; }

  bool is_fixed(const Node* value) const { return std::ranges::count(fixed_loads_, value) != 0; }

  /// The inputs that are wanted as vectors.
  static std::span<Node*> operands_of(const Node* node) {
    if (is_access(node) || node->is(Opcode::Select)) return node->inputs.subspan(2);
    return node->opcode >= Opcode::ShiftLeft && node->opcode <= Opcode::RotateLeft ? node->inputs.first(1)
                                                                                   : node->inputs;
  }

  /// Collects the nodes that the stores and the reduction need, in their order.
  bool find_work() {
    for (Node* phi : loop_.header->phis) {
      if (phi == counter_.phi) continue;
      if (reduced_ != nullptr || (phi->kind != Type::Int && phi->kind != Type::Long) ||
          loop_.is_invariant(phi->input(1)))
        return false;
      reduced_ = phi;
      values_[phi->input(1)->id].uses++;
    }
    List<Node*> all;
    for (const Block* block : loop_.blocks) {
      for (Node* node : block->nodes) all.add(arena_, node);
    }
    for (Node* node : all.backward()) {
      if (node->has(kEndsBlock) || node->is(Opcode::Poll) ||
          (node->has(kRemovable) && !node->has(kOrdered) && values_[node->id].uses == 0))
        continue;
      bool is_element = is_access(node) && node->flags == kElement && node->type != Type::Reference &&
                        loop_.is_invariant(node->input(0));
      if (node->block == loop_.header && !node->has(kRemovable)) return false;
      if (is_element && node->is(Opcode::Load) && loop_.is_invariant(node->input(1))) {
        fixed_loads_.add(arena_, node);
        continue;
      }
      if (is_element ? !follows_counter(loop_, counter_, node->input(1)) : !node->is_function_of_inputs()) return false;
      for (const Node* operand : operands_of(node)) values_[operand->id].uses++;
      work_.add(arena_, node);
    }
    std::ranges::reverse(work_);
    return std::ranges::any_of(work_, is_access) && (reduced_ == nullptr || find_reduction());
  }

  /// The phi must reach its next value through operations of one kind, and nothing else may look at those.
  bool find_reduction() {
    const Node* last = reduced_;
    values_[last->id].is_reduced = true;
    for (const Node* node : work_) {
      std::span<Node*> operands = operands_of(node);
      if (std::ranges::count(operands, last) == 0) continue;
      Opcode opcode = node->is(Opcode::Subtract) && operands[0] == last ? Opcode::Add : node->opcode;
      using enum Opcode;
      if (opcode != Add && opcode != And && opcode != Or && opcode != Xor && opcode != Select) return false;
      VectorStep step{opcode, node->kind, Type::Void, 0,
                      0,      0,          0,          opcode == Select ? is_maximum(node).value_or(false) : 0};
      if (values_[last->id].uses != 1 ||
          (reduction_ && (reduction_->opcode != opcode || reduction_->immediate != step.immediate)))
        return false;
      reduction_ = step;
      last = node;
      values_[last->id].is_reduced = true;
    }
    return reduction_ && last == reduced_->input(1) && values_[last->id].uses == 1;
  }

  /// Nothing unless it selects the lesser or the greater of what it compares.
  static std::optional<bool> is_maximum(const Node* select) {
    using enum Condition;
    Condition condition = select->condition;
    if (condition < Less || condition > LessOrEqual ||
        !std::ranges::is_permutation(select->inputs.first(2), select->inputs.subspan(2)))
      return {};
    return (condition == Greater || condition == GreaterOrEqual) == (select->input(0) == select->input(2));
  }

  /// Whether all that is computed is stored in this many bytes, and depends on no higher bits.
  bool is_all_narrow(int bytes) const {
    using enum Opcode;
    return reduced_ == nullptr && values_[counter_.phi->id].uses == 0 &&
           std::ranges::all_of(work_, [&](const Node* node) {
             if (is_access(node)) return size_of(node->type) == bytes;
             if (node->kind != Type::Int) return false;
             if (node->is(Convert))
               return node->input(0)->kind == Type::Int && node->type != Type::Boolean && size_of(node->type) >= bytes;
             return node->is(Add) || node->is(Subtract) || node->is(And) || node->is(Or) || node->is(Xor);
           });
  }

  bool choose_lanes() {
    int_lane_ = is_all_narrow(1) ? Type::Byte : is_all_narrow(2) ? Type::Short : Type::Int;
    int widest = size_of(int_lane_);
    for (const Node* node : work_) {
      if (node->kind != Type::Void) widest = std::max(widest, size_of(lane_of(node)));
      for (const Node* operand : operands_of(node)) widest = std::max(widest, size_of(lane_of(operand)));
    }
    lanes_ = vector_bytes_ / widest;
    // The rounds that are left over should be few among all.
    if (has_wide_forms() && loop_.rounds() < static_cast<float>(4 * lanes_)) lanes_ /= 2;
    return loop_.rounds() > static_cast<float>(lanes_);
  }

  Type lane_of(const Node* value) const { return value->kind == Type::Int ? int_lane_ : value->kind; }

  /// One that is set before the loop must not be among those that the body uses for a while.
  u8 take_register(bool is_lasting) {
    u32 free = ~(is_lasting ? ever_used_ : used_) & ((1U << VectorLoop::kRegisters) - 1);
    has_failed_ |= free == 0;
    auto number = static_cast<u8>(free == 0 ? 0 : std::countr_zero(free));
    used_ |= 1U << number;
    ever_used_ |= used_;
    return number;
  }

  u8 broadcast(Node* scalar) {
    u8 out = take_register(true);
    before_.add(arena_,
                {Opcode::Parameter, lane_of(scalar), Type::Void, out, 0, 0, 0, static_cast<i32>(scalars_.size())});
    scalars_.add(arena_, scalar);
    has_failed_ |= scalar->kind == Type::Reference || scalar->is(Opcode::Metadata);
    return out;
  }

  bool starts_from_zero() const { return reduction_->opcode == Opcode::Add || reduction_->opcode == Opcode::Xor; }

  u8 register_of(Node* node) {
    Value& value = values_[node->id];
    if (std::exchange(value.has_register, true)) return value.number;
    if (node == reduced_) {
      return value.number = reduction_->out =
                 broadcast(starts_from_zero() ? graph_.make_constant(node->kind, 0) : node->input(0));
    }
    value.number = broadcast(node == counter_.phi ? counter_.initial() : node);
    if (node == counter_.phi)
      before_.add(arena_, {Opcode::Phi, Type::Int, Type::Void, value.number, value.number, 0, 0, 0});
    return value.number;
  }

  i32 address_number(Node* access) {
    auto is_same = [&](const Node* other) {
      return other->input(0) == access->input(0) && other->input(1) == access->input(1);
    };
    auto number = std::ranges::find_if(addresses_, is_same) - addresses_.begin();
    if (number == addresses_.size()) addresses_.add(arena_, access);
    return static_cast<i32>(1 + number);
  }

  bool is_supported(const Node* node, const VectorStep& step) const {
    using enum Opcode;
    bool has_long_form = step.type != Type::Long || has_wide_forms();
    switch (node->opcode) {
      case Load:
      case Add:
      case Subtract:
      case And:
      case Or:
      case Xor:
      case SquareRoot:
      case MultiplyAdd:
      case Reinterpret: return true;
      case Store: return size_of(step.from) == size_of(step.type) || has_wide_forms();
      case Multiply: return has_long_form;
      case Divide: return is_floating(step.type);
      case ShiftLeft:
      case ShiftRightUnsigned: return node->input(1)->is_constant();
      case ShiftRight: return node->input(1)->is_constant() && has_long_form;
      case RotateLeft: return node->input(1)->is_constant() && has_wide_forms();
      case Select: return is_maximum(node).has_value() && has_long_form && step.type != Type::Reference;
      // The processor has other results than Java for a float that does not fit an integer.
      case Convert:
        if (step.from == Type::Long) return has_wide_forms() && size_of(node->type) >= 4;
        return node->type != Type::Boolean && (is_floating(step.type) || !is_floating(step.from));
      default: return false;
    }
  }

  void translate(Node* node) {
    std::span<Node*> operands = operands_of(node);
    VectorStep step{node->opcode, lane_of(node->is(Opcode::Store) ? operands[0] : node), Type::Void, 0, 0, 0, 0, 0};
    step.from = is_access(node) ? node->type : lane_of(operands[0]);
    has_failed_ |= !is_supported(node, step);
    if (has_failed_) return;
    u8* registers[] = {&step.a, &step.b, &step.c};
    for (size_t i = 0; i < operands.size(); i++) *registers[i] = register_of(operands[i]);
    for (const Node* operand : operands) {
      Value& value = values_[operand->id];
      if (--value.uses == 0 && !value.is_reduced && !loop_.is_invariant(operand) && operand != counter_.phi &&
          !is_fixed(operand))
        used_ &= ~(1U << value.number);
    }
    step.immediate = is_access(node)                         ? address_number(node)
                     : node->is(Opcode::Select)              ? (is_maximum(node) == true ? 1 : 0)
                     : operands.size() < node->inputs.size() ? static_cast<i32>(node->input(1)->immediate)
                                                             : 0;
    if (node->kind != Type::Void) {
      Value& value = values_[node->id];
      value.number = step.out = value.is_reduced ? register_of(reduced_) : take_register(false);
      value.has_register = true;
    }
    if (node->is(Opcode::Convert) && step.from == step.type) {
      // Narrowing, which narrow lanes have done already.
      step.opcode = step.type == Type::Int ? Opcode::ShiftLeft : Opcode::Reinterpret;
      step.immediate = 32 - 8 * size_of(node->type);
      if (step.type == Type::Int) {
        body_.add(arena_, step);
        step.opcode = node->type == Type::Char ? Opcode::ShiftRightUnsigned : Opcode::ShiftRight;
        step.a = step.out;
      }
    }
    body_.add(arena_, step);
  }

  Node* first_value_of(Node* index, Preheader& preheader) const {
    if (index == counter_.phi || loop_.is_invariant(index)) return index == counter_.phi ? counter_.initial() : index;
    Node* a = first_value_of(index->input(0), preheader);
    return preheader.binary(index->opcode, a, first_value_of(index->input(1), preheader));
  }

  static Node* copy_of(const Node* access, Opcode opcode, Node* index, Preheader& preheader) {
    Node* copy = preheader.add(opcode, opcode == Opcode::Load ? access->kind : Type::Long, {access->input(0), index});
    if (opcode == Opcode::Load) copy->type = access->type;
    copy->immediate = access->immediate;
    copy->scale = access->scale;
    return copy;
  }

  /// No round is done if a later access in the body is a little above an earlier one, and one of them is a store: the
  /// loop would then see in one round what it did in the last. Nor is any if a store would reach an element that is
  /// loaded in every round.
  Node* unless_overlapping(Node* rounds, std::span<Node*> inputs, Preheader& preheader) {
    Node* none = graph_.make_constant(Type::Long, 0);
    for (Node* store : work_) {
      for (const Node* load : fixed_loads_) {
        if (!store->is(Opcode::Store) || store->location != load->location) continue;
        Node* gap = preheader.binary(Opcode::Subtract, copy_of(load, Opcode::AddressOf, load->input(1), preheader),
                                     inputs[address_number(store)]);
        rounds = preheader.select(Condition::Below, gap,
                                  preheader.binary(Opcode::Multiply, rounds, size_of(load->type)), none, rounds);
      }
    }
    u64 tested = 0;
    for (u32 later = 0; later < work_.size(); later++) {
      for (u32 earlier = 0; earlier < later; earlier++) {
        Node* a = work_[earlier];
        Node* b = work_[later];
        if (!is_access(a) || !is_access(b) || a->location != b->location ||
            (a->is(Opcode::Load) && b->is(Opcode::Load)))
          continue;
        u64 pair = u64{1} << (8 * address_number(a) + address_number(b));
        if (address_number(a) == address_number(b) || (std::exchange(tested, tested | pair) & pair) != 0) continue;
        Node* gap = preheader.binary(Opcode::Subtract, inputs[address_number(b)], inputs[address_number(a)]);
        Node* reach = graph_.make_constant(Type::Long, i64{lanes_} * size_of(a->type) - 1);
        rounds = preheader.select(Condition::Below, preheader.binary(Opcode::Add, gap, -1), reach, none, rounds);
      }
    }
    return rounds;
  }

  void add_node() {
    Preheader preheader(graph_, loop_);
    size_t first_scalar = 1 + addresses_.size();
    std::span<Node*> inputs = arena_.array<Node*>(first_scalar + scalars_.size());
    for (u32 i = 0; i < addresses_.size(); i++) {
      inputs[1 + i] =
          copy_of(addresses_[i], Opcode::AddressOf, first_value_of(addresses_[i]->input(1), preheader), preheader);
    }
    for (Node*& scalar : scalars_)
      scalar = is_fixed(scalar) ? copy_of(scalar, Opcode::Load, scalar->input(1), preheader) : scalar;
    std::ranges::copy(scalars_, inputs.begin() + static_cast<ptrdiff_t>(first_scalar));
    for (VectorStep& step : before_) step.immediate += static_cast<i32>(first_scalar);
    Node* none = graph_.make_constant(Type::Long, 0);
    Node* limit = preheader.widen(counter_.limit);
    Node* rounds = preheader.binary(Opcode::Subtract, limit, preheader.widen(counter_.initial()));
    rounds = preheader.binary(Opcode::And, preheader.select(Condition::Less, rounds, none, none, rounds), -i64{lanes_});
    inputs[0] = unless_overlapping(rounds, inputs, preheader);

    Node* node =
        preheader.add(graph_.make(Opcode::VectorLoop, reduced_ != nullptr ? reduced_->kind : Type::Void, inputs));
    node->immediate = graph_.vector_loops.size();
    graph_.vector_loops.add(
        arena_, arena_.make<VectorLoop>(VectorLoop{lanes_, first_scalar, before_.span(), body_.span(), reduction_}));
    counter_.phi->inputs[0] =
        preheader.binary(Opcode::Add, counter_.initial(), preheader.add(Opcode::Convert, Type::Int, {inputs[0]}));
    if (reduced_ != nullptr)
      reduced_->inputs[0] = starts_from_zero() ? preheader.binary(reduction_->opcode, node, reduced_->input(0)) : node;
  }

  Graph& graph_;
  Arena& arena_;
  const Loop& loop_;
  const Counter& counter_;
  const u32 vector_bytes_;
  std::span<Value> values_;  // by node
  List<Node*> work_;
  List<Node*> fixed_loads_;  // of the same element in every round
  Node* reduced_ = nullptr;
  std::optional<VectorStep> reduction_;
  Type int_lane_ = Type::Int;
  u32 lanes_ = 0;

  List<VectorStep> before_, body_;
  List<Node*> addresses_;  // the first access to each
  List<Node*> scalars_;
  u32 used_ = 0, ever_used_ = 0;
  bool has_failed_ = false;
};

}  // namespace

bool vectorize_loops(Graph& graph, Facts& facts) {
  bool has_changed = false;
  for (const Loop& loop : find_loops(graph)) {
    std::optional<Counter> counter =
        loop.blocks.size() == 2 && !loop.header->is_cold ? find_counter(loop) : std::nullopt;
    if (!counter || counter->stride != 1 || counter->tests_next || !counter->inside->terminator()->is(Opcode::Goto))
      continue;
    u32 bytes = facts.cpu().vector_bytes;
    has_changed |= bytes >= 32 && Vectorizer(graph, loop, *counter, bytes).run();
  }
  return has_changed;
}

}  // namespace carafe::compiler
