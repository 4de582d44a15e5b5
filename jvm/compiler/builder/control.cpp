// The Parser's walk over blocks: merges, loops, branches, returns and exception dispatch.
#include "compiler/builder/parser.h"

namespace carafe::compiler {
namespace {

Scope* make_scope(Graph& graph, MethodSlot method, Scope* caller, u16 caller_bci) {
  Scope scope{method, static_cast<u16>(graph.scopes.size()), caller_bci, caller, nullptr};
  graph.scopes.add(graph.arena, graph.arena.make<Scope>(scope));
  return graph.scopes.back();
}

}  // namespace

Parser::Parser(Building& building, MethodSlot method, const BytecodeFlow& flow, Parser* caller)
    : building_(building),
      graph_(building.graph),
      facts_(building.facts),
      editor_(building.editor),
      arena_(graph_.arena),
      body_(facts_.body_of(method)),
      flow_(flow),
      caller_(caller),
      scope_(caller != nullptr ? make_scope(graph_, method, caller->scope_, caller->bci_)
                               : make_scope(graph_, method, nullptr, 0)),
      nesting_(caller != nullptr ? caller->nesting_ + 1 : 0),
      caller_catches_(caller != nullptr && caller->is_caught()),
      profile_(building.profile_of(method)),
      entry_frequency_(std::max(editor_.current()->frequency, 1e-12F)),
      slot_count_(body_.info->max_locals + body_.info->max_stack + body_.info->monitor_enters),
      slots_(arena_.array<Node*>(slot_count_).data()),
      unwinds_(arena_, editor_) {}

void Parser::fail(const char* reason) {
  building_.failure = reason;
  editor_.suspend();
}

void Parser::parse_from(u32 bci) {
  entry_ = editor_.current();
  targets_ = arena_.array<Target>(flow_.order().size());
  graph_.is_irreducible |= flow_.is_irreducible();
  go_to(bci);
  // One pass finds every arrival in time, unless the flow is irreducible.
  for (bool again = true; again; again &= flow_.is_irreducible()) {
    again = false;
    for (const BytecodeBlock* block : flow_.order()) {
      const Target& target = targets_[block->rank];
      if (building_.failure != nullptr) return;
      if (target.arrivals.empty() || target.header != nullptr) continue;
      parse_block(*block);
      again = true;
    }
  }
  for (const Target& target : targets_) {
    if (target.header != nullptr) close_loop(target);
  }
  if (Node* exception = unwinds_.finish()) {
    editor_.append(Opcode::MonitorExit, Type::Void, {own_monitor_});
    unwind(exception);
  }
}

void Parser::parse_block(const BytecodeBlock& block) {
  Target& target = targets_[block.rank];
  std::span<Arrival> arrivals = std::exchange(target.arrivals, {}).span();
  block_ = &block;
  bool is_header = block.is_loop_header || (flow_.is_irreducible() && block.entries > 1);
  std::span<Node*> tops =
      arena_.array<Node*>(!is_header && arrivals.size() > 1 && arrivals[0].depth != 0 ? arrivals.size() : 0);
  for (size_t i = 0; i < tops.size(); i++) tops[i] = arrivals[i].slots[body_.info->max_locals + arrivals[i].depth - 1];
  if (!tops.empty() && is_worth_repeating(block.start, tops)) {
    for (const Arrival& arrival : arrivals) {
      restore(arrival);
      bci_ = block.start;
      parse_instructions();
    }
    return;
  }
  merge(arrivals, flow_.live_at(block.start));
  if (editor_.current() == nullptr) return;
  bci_ = block.start;
  if (is_header) start_loop(block, target);
  if (!block.is_in_loop) editor_.current()->frequency = std::min(editor_.current()->frequency, entry_frequency_);
  if (block.is_cold) mark_cold();
  parse_instructions();
  dispatch_exceptions();
}

/// For a path that ends in a throw. A method that does nothing else is taken at its word only when it is inlined.
void Parser::mark_cold() {
  if (!has_profile() && editor_.current() != graph_.blocks[0] &&
      (graph_.level != Level::Full || editor_.current() != entry_))
    editor_.current()->is_cold = true;
}

void Parser::parse_instructions() {
  while (editor_.current() != nullptr) {
    if (bci_ == block_->end) return go_to(bci_);
    Instruction instruction(body_.code(), bci_);
    depth_before_ = depth_;
    execute(instruction);
    bci_ = static_cast<u16>(instruction.next());
  }
}

/// Whether the instruction is better parsed once for each path that reaches it, with these operands on top.
bool Parser::is_worth_repeating(u32 bci, std::span<Node* const> operands) const {
  Instruction instruction(body_.code(), bci);
  Op op = instruction.op();
  if (op == Op::ifeq || op == Op::ifne || (op == Op::ireturn && own_monitor_ == nullptr)) return true;
  auto known =
      std::ranges::count_if(operands, [](const Node* value) { return value != nullptr && value->is_constant(); });
  if (instruction.has(kSwitches)) return known + 1 >= std::ssize(operands);
  return known != 0 && (in_range(op, Op::iflt, Op::ifle) || op == Op::ifnull || op == Op::ifnonnull ||
                        (op == Op::areturn && own_monitor_ == nullptr && caller_ != nullptr));
}

Parser::Arrival Parser::arrive() {
  return {editor_.suspend(), copy_to(arena_, std::span(slots_, slot_count_)).data(), depth_, monitor_count_};
}

void Parser::restore(const Arrival& arrival) {
  editor_.enter(arrival.block);
  std::copy_n(arrival.slots, slot_count_, slots_);
  depth_ = arrival.depth;
  monitor_count_ = arrival.monitor_count;
}

void Parser::merge(std::span<Arrival> arrivals, BitSet live) {
  restore(arrivals[0]);
  if (arrivals.size() == 1) return;
  std::span<Block*> blocks = arena_.array<Block*>(arrivals.size());
  for (size_t i = 0; i < arrivals.size(); i++) {
    if (arrivals[i].monitor_count != monitor_count_) return fail("unbalanced monitors");
    blocks[i] = arrivals[i].block;
  }
  editor_.merge(blocks);
  std::span<Node*> values = arena_.array<Node*>(arrivals.size());
  auto merge_slot = [&](Node*& slot) {
    for (size_t i = 0; i < arrivals.size() && slot != nullptr; i++) {
      values[i] = arrivals[i].slots[&slot - slots_];
      if (values[i] == nullptr || values[i]->kind != slot->kind) slot = nullptr;
    }
    if (slot != nullptr) slot = editor_.phi(values);
  };
  for (u32 i = 0; i < body_.info->max_locals; i++) {
    if (!live.has(i)) slots_[i] = nullptr;
    merge_slot(slots_[i]);
  }
  std::for_each_n(operands(), depth_, merge_slot);
  std::for_each_n(monitors(), monitor_count_, merge_slot);
}

void Parser::start_loop(const BytecodeBlock& block, Target& target) {
  bool is_irregular = flow_.is_irreducible();
  float rounds = block.is_loop_header ? rounds_of_loop(block.start) : 1;
  editor_.start_loop(is_irregular ? entry_ : editor_.current());
  editor_.current()->frequency = std::min(editor_.current()->frequency * rounds, 1e12F);
  auto add_phi = [&](Node*& slot) { slot = slot != nullptr ? editor_.loop_phi(slot) : nullptr; };
  for (u32 i = 0; i < body_.info->max_locals; i++) {
    if (!flow_.live_at(block.start).has(i)) slots_[i] = nullptr;
    if (is_irregular || block.written.has(i)) add_phi(slots_[i]);
  }
  std::for_each_n(operands(), depth_, add_phi);
  if (is_irregular || block.locks) std::for_each_n(monitors(), monitor_count_, add_phi);
  std::fill(operands() + depth_, monitors(), nullptr);
  std::fill(monitors() + monitor_count_, slots_ + slot_count_, nullptr);
  target.at_header = arrive();
  target.header = target.at_header.block;
  editor_.enter(target.header);
  depth_before_ = depth_;
  if (block.is_loop_header) editor_.append(Opcode::Poll, Type::Void)->state = state(Resume::Again);
}

void Parser::close_loop(const Target& target) {
  for (const Arrival& arrival : target.arrivals) {
    if (arrival.monitor_count != target.at_header.monitor_count) return fail("unbalanced monitors");
  }
  target.header->is_loop_header = !target.arrivals.empty();
  for (u32 slot = 0; slot < slot_count_; slot++) {
    Node* phi = target.at_header.slots[slot];
    if (phi == nullptr || phi->block != target.header) continue;
    Node* initial = phi->input(0);
    phi->inputs = arena_.array<Node*>(1 + target.arrivals.size());
    phi->inputs[0] = initial;
    for (u32 i = 0; i < target.arrivals.size(); i++) {
      Node* value = phi->inputs[1 + i] = target.arrivals[i].slots[slot];
      if (value == nullptr || value->kind != phi->kind) return fail("a local of two kinds");
    }
    if (graph_.level == Level::Full) editor_.find_type(phi);
  }
}

void Parser::go_to(u32 bci) {
  if (editor_.current() == nullptr) return;
  Target& target = targets_[flow_.block_at(bci)->rank];
  target.arrivals.add(arena_, arrive());
  if (target.header == nullptr) return;
  editor_.enter(target.arrivals.back().block);
  editor_.jump_to(target.header);
}

void Parser::branch(const Instruction& instruction, Condition condition, Node* a, Node* b) {
  auto [taken, not_taken] = editor_.branch(condition, a, b);
  follow(std::array{not_taken, taken}, std::array{instruction.next(), instruction.target()},
         cell_at(instruction.bci()));
}

void Parser::jump(const Instruction& instruction) {
  if (u32 cell = cell_at(instruction.bci())) count(cell);
  go_to(instruction.target());
}

void Parser::switch_on(const Instruction& instruction) {
  Node* key = pop();
  SwitchTable table = instruction.switch_table();
  List<u32> targets;
  List<SwitchCase> cases;
  auto add_case = [&](i32 low, u32 target) {
    auto successor = static_cast<u32>(std::ranges::find(targets, target) - targets.begin());
    if (successor == targets.size()) targets.add(arena_, target);
    if (!cases.empty() && cases.back().low == low) cases.take_last();
    if (cases.empty() || cases.back().successor != successor) cases.add(arena_, {low, successor});
  };
  add_case(INT32_MIN, table.default_target());
  for (u32 i = 0; i < table.size(); i++) {
    add_case(table.key(i), table.target(i));
    if (table.key(i) != INT32_MAX) add_case(table.key(i) + 1, table.default_target());
  }
  if (key->is_constant() || cases.size() == 1) {
    i64 known = key->is_constant() ? key->immediate : 0;
    u32 successor = successor_for(cases.span(), known);
    if (!body_.has(kForceInline)) count(cell_at(bci_) + successor);
    return go_to(targets[successor]);
  }
  Node* node = editor_.end_with(Opcode::Switch, {key}, targets.size());
  node->immediate = graph_.switches.size();
  graph_.switches.add(arena_, cases.span());
  follow(node->block->successors, targets.span(), cell_at(bci_));
}

void Parser::return_with(Node* value) {
  if (monitor_count_ != 0) return fail("unbalanced monitors");
  if (value != nullptr && value->kind == Type::Int) value = editor_.convert(value, body_.info->result);
  if (own_monitor_ != nullptr) editor_.append(Opcode::MonitorExit, Type::Void, {own_monitor_});
  if (results_ != nullptr) return results_->add(value);
  value != nullptr ? editor_.end_with(Opcode::Return, {value}) : editor_.end_with(Opcode::Return);
}

void Parser::throw_here(Node* exception) {
  mark_cold();
  if (block_->handlers.empty()) return throw_to_caller(exception);
  Arrival arrival = arrive();
  arrival.slots[body_.info->max_locals] = exception;
  arrival.depth = 1;
  throws_.add(arena_, arrival);
}

void Parser::throw_to_caller(Node* exception) {
  if (monitor_count_ != 0) return fail("unbalanced monitors");
  own_monitor_ != nullptr ? unwinds_.add(exception) : unwind(exception);
}

void Parser::unwind(Node* exception) {
  if (caller_ != nullptr) return caller_->throw_here(exception);
  editor_.end_with(Opcode::Unwind, {exception});
}

void Parser::dispatch_exceptions() {
  if (throws_.empty() || building_.failure != nullptr) return;
  bci_ = block_->start;
  merge(std::exchange(throws_, {}).span(), flow_.live_at(bci_));
  Node* exception = operands()[0];
  for (u16 index : block_->handlers) {
    if (editor_.current() == nullptr) return;
    ExceptionHandler handler = body_.file.handler(*body_.info, index);
    auto enter_handler = [&] {
      if (editor_.current() != nullptr && is_profiling()) count(profile_->cell_of_handler(index));
      go_to(handler.target);
    };
    if (handler.catch_type == 0) return enter_handler();
    ClassSlot caught = facts_.class_at(body_.holder, handler.catch_type);
    if (caught == ClassSlot::None) return deoptimize(Fault::Mistaken, Resume::Throw);
    auto [matches, other] = editor_.branch_on_type(exception, editor_.metadata(caught));
    editor_.enter(matches);
    enter_handler();
    editor_.enter(other);
  }
  if (editor_.current() != nullptr) throw_to_caller(exception);
}

}  // namespace carafe::compiler
