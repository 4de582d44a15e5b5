// The Parser's frame states, and the checks and monitors that depend on them.
#include "compiler/builder/parser.h"

namespace carafe::compiler {

FrameState* Parser::state(Resume resume) {
  if (caller_ != nullptr && scope_->caller_state == nullptr) scope_->caller_state = caller_->state(Resume::After);
  u16 locals = body_.info->max_locals;
  u16 depth = resume == Resume::Again ? depth_before_ : depth_;
  std::span<Node*> values = arena_.array<Node*>(locals + depth + (own_monitor_ != nullptr ? 1 : 0) + monitor_count_);
  flow_.live_at(bci_).for_each([&](u32 local) { values[local] = slots_[local]; });
  Node** next = std::copy_n(operands(), depth, values.data() + locals);
  if (own_monitor_ != nullptr) *next++ = own_monitor_;
  std::copy_n(monitors(), monitor_count_, next);
  return arena_.make<FrameState>(FrameState{scope_, bci_, resume, locals, depth, values, 0});
}

Node* Parser::with_state(Node* node) {
  if (is_caught()) {
    node->flags |= kCaught;
    return leaves_to_interpreter(node);
  }
  if (node->has(kSafepoint)) {
    node->state = state(Resume::Again);
  } else {
    node->state = arena_.make<FrameState>(FrameState{scope_, bci_, Resume::Again, 0, 0, {}, 0});
  }
  return node;
}

/// If it fails, the interpreter runs the instruction again.
Node* Parser::leaves_to_interpreter(Node* node) {
  node->flags |= kDeoptimizes;
  node->state = state(Resume::Again);
  return node;
}

/// A block with no edges to its handlers cannot.
bool Parser::throws_in_place() {
  return graph_.level == Level::Full && is_caught() && (block_->can_throw || block_->handlers.empty()) &&
         facts_.has_trapped(scope_->method, bci_);
}

void Parser::throw_unless(Fork fork, Fault fault, Node* a, Node* b) {
  fork.yes->frequency *= 1.8F;
  fork.no->frequency *= 0.2F;
  editor_.enter(fork.no);
  Node* exception = editor_.append(Opcode::NewException, Type::Reference, {a, b});
  exception->immediate = static_cast<i64>(fault);
  exception->reference.non_null = true;
  exception->state = state(Resume::Again);
  throw_here(exception);
  editor_.enter(fork.yes);
}

void Parser::check(Condition condition, Node* a, Node* b, Fault fault) {
  if (fault < Fault::Unusual && throws_in_place() && !editor_.decide(condition, a, b)) {
    Fork fork = editor_.branch(condition, a, b);
    if (fork.yes != nullptr && fork.no != nullptr) return throw_unless(fork, fault, a, b);
    editor_.enter(fork.yes != nullptr ? fork.yes : fork.no);
  }
  if (Node* node = editor_.check(condition, a, b, fault))
    fault >= Fault::Unusual ? leaves_to_interpreter(node) : with_state(node);
}

void Parser::check_non_null(Node* object) { check(Condition::NotEqual, object, editor_.null(), Fault::NullPointer); }

void Parser::deoptimize(Fault fault, Resume resume) {
  editor_.current()->is_cold |= editor_.current() != graph_.blocks[0];
  Node* node = editor_.end_with(Opcode::Deoptimize);
  node->immediate = static_cast<i64>(fault);
  node->flags = kDeoptimizes;
  node->state = state(resume);
}

/// The object is already among the frame's monitors, since the slow path comes back with it locked.
void Parser::enter_monitor(Node* object, Resume resume) {
  editor_.append(Opcode::MonitorEnter, Type::Void, {object})->state = state(resume);
}

void Parser::exit_monitor() {
  Node* object = pop();
  if (monitor_count_ == 0) return fail("unbalanced monitors");
  // After a loop entry, the monitor and the local that holds the same object are different loads.
  check(Condition::Equal, object, monitors()[monitor_count_ - 1], Fault::Unusual);
  monitor_count_--;
  editor_.append(Opcode::MonitorExit, Type::Void, {object});
}

}  // namespace carafe::compiler
