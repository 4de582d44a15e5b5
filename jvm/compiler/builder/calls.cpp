// Calls: finding the one method that a call can reach, and inlining it.
#include "classfile/descriptor.h"
#include "compiler/builder/intrinsics.h"
#include "compiler/builder/parser.h"
#include "model/object.h"
#include "model/resolved.h"

namespace carafe::compiler {

void Parser::invoke(const Instruction& instruction) {
  Op op = instruction.op();
  Name descriptor = body_.file.member(instruction.constant()).descriptor;
  bool has_receiver = op != Op::invokestatic && op != Op::invokedynamic;
  size_t count = has_receiver ? 1 : 0;
  auto parameter = Parameters(descriptor).begin();
  for (; parameter != Parameters::end(); ++parameter) count++;
  result_descriptor_ = parameter.rest();
  // There is room for an appendix and for what an unresolved call reaches.
  Arguments arguments = arena_.array<Node*>(count + 2).first(count);
  for (size_t i = count; i > 0; i--) arguments[i - 1] = pop();

  CallFacts facts = op == Op::invokedynamic ? facts_.call_site_at(scope_->method, bci_)
                                            : facts_.call_at(body_.holder, instruction.constant(), op);
  Join results(arena_, editor_);
  if (facts.callee.method == MethodSlot::None) {
    if (has_profile() && may_speculate(bci_)) return deoptimize(Fault::Mistaken, Resume::Again);
    if (cell_at(bci_) != 0) count_type(arguments[0]);
    results.add(invoke_unresolved(instruction, arguments));
  } else {
    if (has_receiver) check_non_null(arguments[0]);
    if (facts.callee.kind != CallKind::Direct && cell_at(bci_) != 0) count_type(arguments[0]);
    if (op == Op::invokestatic) initialize(facts_.about(facts.callee.method).holder);
    if (facts.appendix != ObjectSlot::None) arguments = with_another(arguments, editor_.object(facts.appendix));
    call(facts.callee, facts.named, arguments, results, true);
  }
  continue_after(results, instruction.next());
  if (op == Op::invokestatic && graph_.level == Level::Full && facts.callee.method != MethodSlot::None &&
      facts.appendix == ObjectSlot::None && editor_.current() != nullptr &&
      facts_.about(facts.callee.method).is_library)
    learn_boxed_value(facts_.body_of(facts.callee.method), arguments);
}

/// A box may come from a cache, but it holds what was put in. Its one field follows the header.
void Parser::learn_boxed_value(const MethodBody& body, Arguments arguments) {
  if (body.name() != "valueOf" || !body.has(kIntrinsicCandidate) || arguments.size() != 1) return;
  Type type = type_of(body.descriptor()[1]);
  Node* box = operands()[depth_ - 1];
  if (type == Type::Reference || (arguments[0]->kind == Type::Int && !fits(arguments[0], type))) return;
  editor_.learn_non_null(box);
  editor_.learn_value({box, Object::kHeaderSize, type, kImmutable}, arguments[0]);
}

Arguments Parser::with_another(Arguments arguments, Node* last) {
  Arguments longer(arguments.data(), arguments.size() + 1);
  longer.back() = last;
  return longer;
}

void Parser::continue_after(Join& results, u32 next_bci) {
  if (building_.failure != nullptr) return fail(building_.failure);
  bool has_result = result_descriptor_ != "V";
  if (results.blocks().size() < 2 || !has_result || next_bci == block_->end ||
      !is_worth_repeating(next_bci, results.values())) {
    Node* result = results.finish();
    if (result != nullptr && has_result) push(result);
    return;
  }
  u16 depth = depth_;
  bci_ = static_cast<u16>(next_bci);
  for (size_t i = 0; i < results.blocks().size(); i++) {
    editor_.enter(results.blocks()[i]);
    depth_ = depth;
    push(results.values()[i]);
    execute(Instruction(body_.code(), next_bci));
  }
}

Node* Parser::invoke_unresolved(const Instruction& instruction, Arguments arguments) {
  Op op = instruction.op();
  Node* entry = resolve();
  if (op != Op::invokestatic && op != Op::invokedynamic) check_non_null(arguments[0]);
  Name named = op == Op::invokevirtual ? body_.file.class_name(body_.file.member_class(instruction.constant())) : "";
  if (op == Op::invokedynamic || named == "java/lang/invoke/MethodHandle" || named == "java/lang/invoke/VarHandle") {
    // A method that wants no appendix does not mind being passed one.
    Node* root = load_metadata(entry, offsetof(ResolvedCall, appendix));
    Fork fork = editor_.branch(Condition::NotEqual, root, editor_.int_constant(0));
    Join appendix(arena_, editor_);
    editor_.enter(fork.yes);
    appendix.add(load_root(root));
    editor_.enter(fork.no);
    appendix.add(editor_.null());
    arguments = with_another(arguments, appendix.finish());
  }
  static_assert(offsetof(ResolvedCall, target) == 0);
  if (op == Op::invokevirtual || op == Op::invokeinterface) {
    return emit_call({MethodSlot::None, ClassSlot::None, 0, CallKind::ToTarget}, with_another(arguments, entry));
  }
  Node* method =
      load_metadata(entry, op == Op::invokespecial ? offsetof(ResolvedCall, special) : offsetof(CallTarget, method));
  return emit_call({MethodSlot::None, ClassSlot::None, 0, CallKind::ToMethod}, with_another(arguments, method));
}

void Parser::call(Callee callee, ClassSlot named, Arguments arguments, Join& results, bool is_own) {
  Polymorphic polymorphic = facts_.about(callee.method).polymorphic;
  if (polymorphic != Polymorphic::No) {
    Callee target = see_through(polymorphic, arguments);
    if (target.method == MethodSlot::None) return results.add(emit_call(callee, arguments));
    return call(target, facts_.about(target.method).holder, arguments, results);
  }
  if (callee.kind != CallKind::Direct) callee = devirtualize(callee, named, arguments[0]);
  if (callee.kind != CallKind::Direct && is_own && has_profile() && call_by_profile(callee, named, arguments, results))
    return;
  if (callee.kind == CallKind::Direct) {
    MethodBody body = facts_.body_of(callee.method);
    if (facts_.about(callee.method).is_library && expand_intrinsic(*this, callee, body, arguments, results)) return;
    if (should_inline(callee.method, body, arguments)) {
      return Parser(building_, callee.method, building_.flow_of(callee.method), this).parse_method(arguments, &results);
    }
  }
  results.add(emit_call(callee, arguments));
}

/// What a method handle linker would go on to, with the arguments changed to match; or no method.
Callee Parser::see_through(Polymorphic kind, Arguments& arguments) {
  ObjectSlot constant = (kind == Polymorphic::InvokeBasic ? arguments.front() : arguments.back())->object();
  if (constant == ObjectSlot::None || kind == Polymorphic::LinkToNative) return {};
  if (kind == Polymorphic::InvokeBasic) return direct(facts_.handle_target(constant));
  Callee target = facts_.member_target(constant);
  if (target.method == MethodSlot::None) return {};
  arguments = arguments.first(arguments.size() - 1);
  if (kind != Polymorphic::LinkToStatic) check_non_null(arguments[0]);
  return kind == Polymorphic::LinkToStatic || kind == Polymorphic::LinkToSpecial ? direct(target.method) : target;
}

// An object that existed when the activation began is of a class that was loaded by then (Detlefs and Agesen).
void Parser::rely_on_hierarchy_for(Node* receiver) { graph_.is_revocable |= !receiver->is(Opcode::Parameter); }

Callee Parser::devirtualize(Callee callee, ClassSlot named, Node* receiver) {
  if (facts_.about(named).element != Type::Void) {
    editor_.learn_class(receiver, named);
    return direct(callee.method);
  }
  if (callee.kind == CallKind::Interface && facts_.body_of(callee.method).is(kPrivate)) {
    cast(receiver, editor_.metadata(named), true);
    return direct(callee.method);
  }
  ReferenceType type = editor_.type_of(receiver);
  bool is_known = type.klass != ClassSlot::None && facts_.is_subtype(type.klass, named);
  if (is_known && type.exact) {
    MethodSlot selected = facts_.selected(type.klass, callee.method);
    return selected != MethodSlot::None ? direct(selected) : callee;
  }
  ClassSlot klass = is_known ? type.klass : named;
  bool is_interface = facts_.about(klass).is_interface;
  if (is_interface) klass = facts_.only_implementor(klass);
  if (klass == ClassSlot::None) return callee;
  MethodSlot only = facts_.only_target(klass, callee.method);
  if (only == MethodSlot::None) return callee;
  // Nothing has made sure that the receiver implements the interface at all.
  if (is_interface) cast(receiver, editor_.metadata(klass), true);
  rely_on_hierarchy_for(receiver);
  return direct(only);
}

Node* Parser::emit_call(Callee callee, Arguments arguments) {
  Type result = type_of(result_descriptor_[0]);
  Node* call = editor_.append(graph_.make(Opcode::Call, kind_of(result), arguments));
  call->type = result;
  call->immediate = std::bit_cast<i64>(callee);
  call->state = state(Resume::After);
  if (result == Type::Reference) call->reference = declared_type(body_, result_descriptor_);
  if (is_caught() && may_speculate(bci_) && !is_handler_used()) {
    call->flags |= kCaught | kDeoptimizes;
  } else if (is_caught()) {
    std::span<Block*> next = editor_.end_with(Opcode::Try, {}, 2)->block->successors;
    next[0]->frequency *= 1.8F;
    next[1]->frequency *= 0.2F;
    next[1]->is_cold |= !has_profile();
    editor_.enter(next[1]);
    Node* exception = editor_.append(Opcode::Catch, Type::Reference);
    exception->reference.non_null = true;
    throw_here(exception);
    editor_.enter(next[0]);
  }
  return result == Type::Void ? nullptr : call;
}

Node* Parser::call_leaf(Leaf leaf, Type result, std::initializer_list<Node*> arguments) {
  Node* call = editor_.append(Opcode::CallLeaf, kind_of(result), arguments);
  call->type = result;
  call->immediate = static_cast<i64>(leaf);
  return call;
}

}  // namespace carafe::compiler
