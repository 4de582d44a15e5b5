// The unrolled loop comes first, and has no poll. The loop itself does the rounds that are left over.
#include "compiler/passes/loops.h"
#include "compiler/passes/passes.h"

namespace carafe::compiler {
namespace {

constexpr i32 kCopies = 4;
constexpr int kMostNodes = 14;
constexpr float kFewestRounds = 4 * kCopies;

bool can_unroll(const Loop& loop, const Counter& counter) {
  if (counter.tests_next || (counter.condition != Condition::Less && counter.condition != Condition::Greater))
    return false;
  if (loop.poll() == nullptr || loop.poll()->next != loop.header->terminator() || !is_brief(loop)) return false;
  int size = 0;
  for (const Node* node : counter.inside->nodes) {
    if (node->has(kDeoptimizes) || node->has(kSafepoint) || ++size > kMostNodes) return false;
  }
  return counter.inside->terminator()->is(Opcode::Goto);
}

class Unroller {
 public:
  Unroller(Graph& graph, const Loop& loop, const Counter& counter)
      : graph_(graph),
        arena_(graph.arena),
        loop_(loop),
        counter_(counter),
        copies_(arena_.array<Node*>(graph.node_count)),
        first_copies_(arena_.array<Node*>(graph.node_count)) {}

  void run() {
    Node* limit = shortened_limit();
    Block* before = loop_.preheader();
    float rounds = loop_.header->frequency / kCopies;
    Block* header = add_block(before, rounds);
    Block* body = add_block(header, rounds);
    Block* after = add_block(header, before->frequency);
    header->is_loop_header = true;
    header->predecessors.add(arena_, body);
    before->successors[0] = header;
    for (Node* phi : loop_.header->phis) {
      Node* copy = copies_[phi->id] = copy_of(phi, header);
      header->phis.add(copy);
      phi->inputs[0] = copy;
    }
    end(header, graph_.make(Opcode::Branch, Type::Void, {copies_[counter_.phi->id], limit}), {body, after})->condition =
        counter_.condition;
    for (i32 round = 0; round < kCopies; round++) copy_round(body, round);
    for (Node* phi : loop_.header->phis) phi->input(0)->inputs[1] = copies_[phi->id];
    end(body, graph_.make(Opcode::Goto, Type::Void), {header});
    end(after, graph_.make(Opcode::Goto, Type::Void), {loop_.header});
    loop_.header->predecessors[0] = loop_.header->dominator = after;
    for (Block* block : loop_.blocks) block->frequency = before->frequency * kCopies / 2;

    Block** place = std::ranges::find(graph_.blocks, loop_.header);
    std::rotate(place, graph_.blocks.end() - 3, graph_.blocks.end());
    for (Block* block : graph_.blocks.span().subspan(1)) block->set_dominator(block->dominator);
  }

 private:
  /// While the counter is short of this, all the copies may run.
  Node* shortened_limit() {
    Preheader preheader(graph_, loop_);
    i64 margin = i64{kCopies - 1} * counter_.stride;
    i64 bound = counter_.stride > 0 ? INT32_MIN : INT32_MAX;
    Node* shorter = preheader.binary(Opcode::Add, counter_.limit, -margin);
    return preheader.select(counter_.condition, counter_.limit, graph_.make_constant(Type::Int, bound + margin),
                            graph_.make_constant(Type::Int, bound), shorter);
  }

  Block* add_block(Block* from, float frequency) {
    Block* block = graph_.make_block();
    block->is_placed = true;
    block->frequency = frequency;
    block->dominator = from;
    block->predecessors.add(arena_, from);
    graph_.blocks.add(arena_, block);
    return block;
  }

  Node* end(Block* block, Node* terminator, std::initializer_list<Block*> successors) {
    terminator->block = block;
    block->nodes.add(terminator);
    block->successors = copy_to(arena_, std::span(successors));
    return terminator;
  }

  Node* copy_of(const Node* node, Block* block) {
    Node* copy = graph_.make(node->opcode, node->kind, node->inputs);
    Node made = std::exchange(*copy, *node);
    copy->id = made.id;
    copy->inputs = made.inputs;
    copy->block = block;
    return copy;
  }

  Node* present(Node* value) const { return loop_.is_invariant(value) ? value : copies_[value->id]; }

  void copy_round(Block* body, i32 round) {
    for (const Node* node : counter_.inside->nodes) {
      if (node->has(kEndsBlock)) break;
      Node* copy = copies_[node->id] = copy_of(node, body);
      for (Node*& input : copy->inputs) input = present(input);
      body->nodes.add(copy);
      if (round == 0) first_copies_[node->id] = copy;
      if (!node->has(kElement) || !loop_.is_invariant(node->input(0)) ||
          !follows_counter(loop_, counter_, node->input(1)))
        continue;
      // The first round's index is in the array too, so the distance from it is exact.
      copy->inputs[1] = first_copies_[node->id]->input(1);
      copy->immediate += i64{round} * counter_.stride * (1 << node->scale);
    }
    List<Node*> next;
    for (const Node* phi : loop_.header->phis) next.add(arena_, present(phi->input(1)));
    for (u32 i = 0; const Node* phi : loop_.header->phis) copies_[phi->id] = next[i++];
  }

  Graph& graph_;
  Arena& arena_;
  const Loop& loop_;
  const Counter& counter_;
  std::span<Node*> copies_, first_copies_;  // by node
};

}  // namespace

bool unroll_loops(Graph& graph, Facts& /*facts*/) {
  bool has_changed = false;
  for (const Loop& loop : find_loops(graph)) {
    bool is_wanted = loop.blocks.size() == 2 && !loop.header->is_cold && loop.rounds() >= kFewestRounds;
    std::optional<Counter> counter = is_wanted ? find_counter(loop) : std::nullopt;
    if (!counter || !can_unroll(loop, *counter)) continue;
    Unroller(graph, loop, *counter).run();
    has_changed = true;
  }
  return has_changed;
}

}  // namespace carafe::compiler
