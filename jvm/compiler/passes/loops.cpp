#include "compiler/passes/loops.h"

namespace carafe::compiler {

Node* increment_of(const Node* phi) {
  if (!phi->is(Opcode::Phi) || phi->kind != Type::Int) return nullptr;
  Node* next = phi->input(1);
  if (std::ranges::count(phi->inputs.subspan(1), next) + 1 != std::ssize(phi->inputs)) return nullptr;
  return next->is(Opcode::Add) && next->input(0) == phi && next->input(1)->is_constant() ? next : nullptr;
}

bool Loop::always_passes(const Block* block) const {
  return std::ranges::all_of(header->predecessors.span().subspan(1),
                             [&](const Block* latch) { return block->dominates(latch); });
}

List<Loop> find_loops(Graph& graph) {
  List<Loop> loops;
  List<Block*> pending;
  for (u32 position = graph.blocks.size(); position-- > 0;) {
    Block* header = graph.blocks[position];
    if (!header->is_loop_header) continue;
    Loop loop{header, {}, BitSet(graph.arena, graph.block_count), graph.block_count};
    u32 size = 1;
    auto include = [&](Block* block) {
      if (loop.contains(block)) return;
      loop.members.add(block->id);
      pending.add(graph.arena, block);
      size++;
    };
    loop.members.add(header->id);
    std::ranges::for_each(header->predecessors.span().subspan(1), include);
    while (!pending.empty()) std::ranges::for_each(pending.take_last()->predecessors, include);
    for (u32 i = position; loop.blocks.size() < size; i++) {
      if (loop.contains(graph.blocks[i])) loop.blocks.add(graph.arena, graph.blocks[i]);
    }
    loops.add(graph.arena, loop);
  }
  return loops;
}

std::optional<Counter> find_counter(const Loop& loop) {
  constexpr i64 kLongestStride = 1 << 16;
  for (const Block* block : loop.blocks) {
    const Node* test = block->terminator();
    if (!test->is(Opcode::Branch) || test->input(0)->kind != Type::Int || !loop.always_passes(block)) continue;
    bool stays_if_so = loop.contains(block->successors[0]);
    if (stays_if_so == loop.contains(block->successors[1])) continue;
    Condition condition = stays_if_so ? test->condition : negated(test->condition);
    Node* tested = test->input(0);
    Node* limit = test->input(1);
    if (loop.is_invariant(tested)) {
      std::swap(tested, limit);
      condition = swapped(condition);
    }
    Node* phi = tested->is(Opcode::Add) ? tested->input(0) : tested;
    Node* next = phi->block == loop.header ? increment_of(phi) : nullptr;
    if (next == nullptr || !loop.is_invariant(limit) || (tested != phi && tested != next)) continue;
    i64 stride = next->input(1)->immediate;
    using enum Condition;
    bool ends = condition == NotEqual ? std::abs(stride) == 1
                : stride > 0          ? condition == Less || condition == LessOrEqual
                                      : condition == Greater || condition == GreaterOrEqual;
    if (!ends || stride == 0 || std::abs(stride) > kLongestStride) continue;
    return Counter{
        phi, next, static_cast<i32>(stride), condition, tested == next, limit, block->successors[stays_if_so ? 0 : 1]};
  }
  return {};
}

bool follows_counter(const Loop& loop, const Counter& counter, const Node* index) {
  if (index == counter.phi) return true;
  if (loop.is_invariant(index) || (!index->is(Opcode::Add) && !index->is(Opcode::Subtract))) return false;
  if (loop.is_invariant(index->input(1))) return follows_counter(loop, counter, index->input(0));
  return index->is(Opcode::Add) && loop.is_invariant(index->input(0)) &&
         follows_counter(loop, counter, index->input(1));
}

bool is_brief(const Loop& loop) {
  constexpr u32 kMostNodes = 60;
  std::optional<Counter> counter = find_counter(loop);
  if (!counter) return false;
  u32 size = 0;
  bool walks = false;
  for (const Block* block : loop.blocks) {
    if (block->is_loop_header && block != loop.header) return false;
    for (const Node* node : block->nodes) {
      size += node->has(kCalls) ? kMostNodes : 1;
      if (!node->is(Opcode::Load) && !node->is(Opcode::Store)) continue;
      const Node* index =
          node->input(1)->is(Opcode::Convert) && !node->has(kElement) ? node->input(1)->input(0) : node->input(1);
      walks |= follows_counter(loop, *counter, index) && loop.always_passes(block);
    }
  }
  return walks && size <= kMostNodes;
}

Node* Preheader::add(Node* node) {
  node->block = loop_.preheader();
  added_.add(node);
  return node;
}

Node* Preheader::select(Condition condition, Node* a, Node* b, Node* yes, Node* no) {
  Node* node = add(Opcode::Select, yes->kind, {a, b, yes, no});
  node->condition = condition;
  return node;
}

bool Preheader::may_predict(Facts& facts) const {
  const Node* poll = loop_.poll();
  return poll != nullptr && !facts.has_trapped(poll->state->scope->method, poll->state->bci);
}

void Preheader::predict(Node* check) {
  if (entry_state_ == nullptr) {
    auto on_entry = [&](Node*& value) {
      if (value != nullptr && value->is(Opcode::Phi) && value->block == loop_.header) value = value->input(0);
    };
    entry_state_ = graph_.arena.make<FrameState>(*loop_.poll()->state);
    entry_state_->values = copy_to(graph_.arena, entry_state_->values);
    std::ranges::for_each(entry_state_->values, on_entry);
    entry_state_->objects = copy_to(graph_.arena, entry_state_->objects);
    for (VirtualObject& object : entry_state_->objects) {
      object.fields = copy_to(graph_.arena, object.fields);
      for (VirtualObject::Field& field : object.fields) on_entry(field.value);
    }
  }
  check->state = entry_state_;
  check->flags = (check->flags & kNonNull) | kDeoptimizes;
  check->immediate = static_cast<i64>(Fault::Mistaken);
  add(check);
}

void Preheader::predict(Condition condition, Node* a, Node* b) {
  Node* check = graph_.make(Opcode::Check, Type::Void, {a, b});
  check->condition = condition;
  predict(check);
}

}  // namespace carafe::compiler
