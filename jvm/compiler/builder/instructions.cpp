// What each instruction does. Those that name a class or member are in members.cpp and calls.cpp.
#include "compiler/builder/parser.h"
#include "model/object.h"

namespace carafe::compiler {
namespace {

/// In the order in which each family of opcodes has them.
constexpr Type kFamilyTypes[] = {Type::Int,       Type::Long, Type::Float, Type::Double,
                                 Type::Reference, Type::Byte, Type::Char,  Type::Short};

}  // namespace

void Parser::execute(const Instruction& instruction) {
  Op op = instruction.general_op();
  switch (op) {
    case Op::nop: return;
    case Op::aconst_null: return push(editor_.null());
    case Op::bipush:
    case Op::sipush: return push(editor_.int_constant(instruction.immediate()));
    case Op::ldc: return load_constant(instruction.constant());
    case Op::iload:
    case Op::lload:
    case Op::fload:
    case Op::dload:
    case Op::aload:
    case Op::iinc: {
      Node*& local = slots_[instruction.local()];
      if (local == nullptr) return fail("a local with no value");
      if (op != Op::iinc) return push(local);
      local = editor_.binary(Opcode::Add, local, instruction.immediate());
      return;
    }
    case Op::istore:
    case Op::lstore:
    case Op::fstore:
    case Op::dstore:
    case Op::astore: slots_[instruction.local()] = pop(); return;
    case Op::ifnull:
    case Op::ifnonnull:
      return branch(instruction, static_cast<Condition>(distance_from(Op::ifnull, op)), pop(), editor_.null());
    case Op::goto_: return jump(instruction);
    case Op::tableswitch:
    case Op::lookupswitch: return switch_on(instruction);
    case Op::return_: return return_with(nullptr);
    case Op::getstatic:
    case Op::putstatic:
    case Op::getfield:
    case Op::putfield: return access_field(instruction);
    case Op::invokevirtual:
    case Op::invokespecial:
    case Op::invokestatic:
    case Op::invokeinterface:
    case Op::invokedynamic: return invoke(instruction);
    case Op::new_:
    case Op::newarray:
    case Op::anewarray:
    case Op::multianewarray: return allocate(instruction);
    case Op::checkcast:
    case Op:: instanceof: return check_type(instruction);
    case Op::monitorexit: return exit_monitor();
    case Op::arraylength:
    case Op::athrow:
    case Op::monitorenter: {
      Node* object = pop();
      check_non_null(object);
      if (op == Op::arraylength) return push(editor_.length_of(object));
      if (op == Op::athrow) return throw_here(object);
      if (monitor_count_ == body_.info->monitor_enters) return fail("unbalanced monitors");
      monitors()[monitor_count_++] = object;
      return enter_monitor(object, Resume::After);
    }
    default: return execute_family(instruction, op);
  }
}

void Parser::execute_family(const Instruction& instruction, Op op) {
  const OpInfo& info = instruction.info();
  if (op <= Op::iconst_5) return push(editor_.int_constant(instruction.immediate()));
  if (op <= Op::dconst_1) {
    Op zero = op <= Op::lconst_1 ? Op::lconst_0 : op <= Op::fconst_2 ? Op::fconst_0 : Op::dconst_0;
    return push(editor_.convert(editor_.int_constant(distance_from(zero, op)), type_of(info.pushes[0])));
  }
  if (op <= Op::saload) return load_element(kFamilyTypes[distance_from(Op::iaload, op)]);
  if (op <= Op::sastore) return store_element(kFamilyTypes[distance_from(Op::iastore, op)]);
  if (op <= Op::swap) {
    depth_ = static_cast<u16>(shuffle_slots(info, operands() + depth_) - operands());
    return;
  }
  if (op <= Op::lxor) return arithmetic(op);
  if (op <= Op::d2f) return push(editor_.convert(pop(), type_of(info.pushes[0])));
  if (op <= Op::i2s) return push(editor_.convert(pop(), kFamilyTypes[5 + distance_from(Op::i2b, op)]));
  if (instruction.has(kReturns)) return return_with(pop());
  bool against_zero = in_range(op, Op::ifeq, Op::ifle);
  Node* b = against_zero ? editor_.int_constant(0) : pop();
  Node* a = pop();
  if (op <= Op::dcmpg) return push(editor_.compare(a, b, op == Op::fcmpg || op == Op::dcmpg ? 1 : -1));
  branch(instruction, static_cast<Condition>(distance_from(Op::ifeq, op) % 6), a, b);
}

void Parser::arithmetic(Op op) {
  using enum Opcode;
  if (in_range(op, Op::ineg, Op::dneg)) return push(editor_.negate(pop()));
  constexpr Opcode kInFours[] = {Add, Subtract, Multiply, Divide, Remainder};
  constexpr Opcode kInPairs[] = {ShiftLeft, ShiftRight, ShiftRightUnsigned, And, Or, Xor};
  Opcode opcode = op < Op::ishl ? kInFours[distance_from(Op::iadd, op) / 4] : kInPairs[distance_from(Op::ishl, op) / 2];
  Node* b = pop();
  Node* a = pop();
  if (op == Op::frem || op == Op::drem) {
    return push(call_leaf(op == Op::frem ? Leaf::FloatRemainder : Leaf::DoubleRemainder, a->kind, {a, b}));
  }
  if ((info_of(op).flags & kThrows) != 0)
    check(Condition::NotEqual, b, editor_.constant(b->kind, 0), Fault::DivisionByZero);
  push(editor_.binary(opcode, a, b));
}

Access Parser::element(Node* array, Node* index, Type type) {
  check_non_null(array);
  check(Condition::Below, index, editor_.length_of(array), Fault::OutOfBounds);
  return {array, Array::elements_offset(type), type, kElement, index, static_cast<u8>(size_shift_of(type))};
}

void Parser::load_element(Type type) {
  Node* index = pop();
  Node* array = pop();
  if (array->is(Opcode::ObjectConstant) && array->scale != 0 && index->is_constant()) {
    ValueFacts value = facts_.element_value(array->object(), static_cast<i32>(index->immediate));
    if (value.is_known && !value.is_default()) {
      Node* constant = editor_.constant(type, value);
      constant->scale = std::max<u8>(constant->scale, array->scale - 1);
      return push(constant);
    }
  }
  Node* value = editor_.load(element(array, index, type));
  if (type == Type::Reference && value->reference.klass == ClassSlot::None &&
      value == editor_.current()->nodes.last()) {
    value->reference = editor_.element_type_of(array);
  }
  push(value);
}

void Parser::store_element(Type type) {
  Node* value = pop();
  Node* index = pop();
  Node* array = pop();
  Access access = element(array, index, type);
  if (type == Type::Reference) check_store(array, value);
  if (type == Type::Byte && !fits(value, Type::Boolean)) {
    Node* booleans = editor_.metadata(facts_.array_of(Type::Boolean));
    Node* mask = editor_.select(Condition::Equal, editor_.class_of(array), booleans, editor_.int_constant(1),
                                editor_.int_constant(-1));
    value = editor_.binary(Opcode::And, value, mask);
  }
  editor_.store(access, value);
}

void Parser::check_store(Node* array, Node* value) {
  if (Node* node = editor_.check_store(array, value)) with_state(node);
}

}  // namespace carafe::compiler
