// The Editor's arithmetic and tests, with Java's results for constant inputs (JVMS 6.5).
#include <cmath>
#include <limits>

#include "compiler/builder/editor.h"

namespace carafe::compiler {
namespace {

int width_of(const Node* value) { return value->kind == Type::Long ? 64 : 32; }

bool is_shift(Opcode opcode) { return opcode >= Opcode::ShiftLeft && opcode <= Opcode::RotateLeft; }

/// A divisor is not 0, and a shift count is in range.
i64 fold_integers(Opcode opcode, i64 a, i64 b, int width) {
  auto x = static_cast<u64>(a);
  auto y = static_cast<u64>(b);
  u64 unsigned_a = width == 64 ? x : static_cast<u32>(x);
  switch (opcode) {
    case Opcode::Add: return static_cast<i64>(x + y);
    case Opcode::Subtract: return static_cast<i64>(x - y);
    case Opcode::Multiply: return static_cast<i64>(x * y);
    case Opcode::Divide: return b == -1 ? static_cast<i64>(-x) : a / b;
    case Opcode::Remainder: return b == -1 ? 0 : a % b;
    case Opcode::And: return a & b;
    case Opcode::Or: return a | b;
    case Opcode::Xor: return a ^ b;
    case Opcode::ShiftLeft: return static_cast<i64>(x << y);
    case Opcode::ShiftRight: return a >> y;
    case Opcode::ShiftRightUnsigned: return static_cast<i64>(unsigned_a >> y);
    case Opcode::RotateLeft: return static_cast<i64>(x << y | unsigned_a >> (-y & (width - 1)));
    default: UNREACHABLE();
  }
}

double floating_value(const Node* constant) {
  if (constant->kind == Type::Double) return std::bit_cast<double>(constant->immediate);
  return std::bit_cast<float>(static_cast<i32>(constant->immediate));
}

/// A double has over twice a float's digits, so rounding a sum, product or quotient of floats twice changes nothing.
template <class T>
i64 floating_bits(Type kind, T value) {
  return kind == Type::Double ? std::bit_cast<i64>(static_cast<double>(value))
                              : std::bit_cast<i32>(static_cast<float>(value));
}

double fold_floating(Opcode opcode, double a, double b) {
  if (opcode == Opcode::Add) return a + b;
  if (opcode == Opcode::Subtract) return a - b;
  return opcode == Opcode::Multiply ? a * b : a / b;
}

i64 narrowed(i64 value, Type to) {
  switch (to) {
    case Type::Boolean: return value & 1;
    case Type::Byte: return static_cast<i8>(value);
    case Type::Char: return static_cast<u16>(value);
    case Type::Short: return static_cast<i16>(value);
    default: return value;
  }
}

bool holds(Condition condition, i64 a, i64 b) {
  // Sign extension keeps the unsigned order of ints.
  bool outcomes[] = {a == b, a<b, a> b, static_cast<u64>(a) < static_cast<u64>(b),
                     static_cast<u64>(a) > static_cast<u64>(b)};
  auto number = static_cast<u8>(condition);
  return outcomes[number / 2] != ((number & 1) != 0);
}

/// The largest value of an int that is known not to be negative.
std::optional<i64> limit_of(const Node* value) {
  if (value->kind != Type::Int) return {};
  if (value->is_length_load()) return INT32_MAX;
  if (value->inputs.size() == 2 && value->input(1)->is_constant() && value->input(1)->immediate > 0) {
    if (value->is(Opcode::And)) return value->input(1)->immediate;
    if (value->is(Opcode::ShiftRightUnsigned)) return UINT32_MAX >> value->input(1)->immediate;
  }
  if (value->type == Type::Char) return UINT16_MAX;
  return value->type == Type::Boolean ? std::optional<i64>(1) : std::nullopt;
}

bool is_new(const Node* value) { return value->is(Opcode::New) || value->is(Opcode::NewArray); }
bool is_older_or_new(const Node* value) { return is_new(value) || value->is(Opcode::Parameter) || value->has(kFloats); }

/// Whether `a` is less than `b`, without sign, for any values. A mask of one less than a length that is not 0 is.
bool is_masked_by(const Node* a, const Node* b) {
  if (!a->is(Opcode::And) || !b->is_length_load()) return false;
  return std::ranges::any_of(a->inputs, [&](const Node* mask) {
    return mask->is(Opcode::Add) && mask->input(0) == b && mask->input(1)->is_constant(-1);
  });
}

bool is_equality(Condition condition) { return condition == Condition::Equal || condition == Condition::NotEqual; }

}  // namespace

bool fits(const Node* value, Type type) {
  if (value->is_constant()) return narrowed(value->immediate, type) == value->immediate;
  if (type == Type::Int || value->type == type || (value->type == Type::Byte && type == Type::Short)) return true;
  std::optional<i64> limit = limit_of(value);
  return limit && *limit <= (type == Type::Boolean ? 1
                             : type == Type::Char  ? UINT16_MAX
                             : type == Type::Byte  ? INT8_MAX
                                                   : INT16_MAX);
}

Node* Editor::binary(Opcode opcode, Node* a, i64 b) {
  return binary(opcode, a, constant(is_shift(opcode) ? Type::Int : a->kind, b));
}

Node* Editor::binary(Opcode opcode, Node* a, Node* b) {
  Type kind = a->kind;
  if (is_floating(kind)) {
    if (!a->is_constant() || !b->is_constant()) return pure(opcode, kind, {a, b});
    return constant(kind, floating_bits(kind, fold_floating(opcode, floating_value(a), floating_value(b))));
  }
  if (a->is_constant() && (kOpcodeTraits[static_cast<u8>(opcode)] & kCommutes) != 0) std::swap(a, b);
  bool divides = opcode == Opcode::Divide || opcode == Opcode::Remainder;
  if (b->is_constant() && !(divides && b->immediate == 0)) {
    if (is_shift(opcode)) b = int_constant(static_cast<i32>(b->immediate & (width_of(a) - 1)));
    if (a->is_constant()) return constant(kind, fold_integers(opcode, a->immediate, b->immediate, width_of(a)));
    if (Node* simpler = simplify(opcode, a, b->immediate)) return simpler;
  }
  return pure(opcode, kind, {a, b});
}

/// Null if there is nothing simpler.
Node* Editor::simplify(Opcode opcode, Node* a, i64 b) {
  switch (opcode) {
    case Opcode::Add:
      if (!a->is(Opcode::Add) || !a->input(1)->is_constant()) return b == 0 ? a : nullptr;
      return binary(Opcode::Add, a->input(0), fold_integers(opcode, a->input(1)->immediate, b, 64));
    case Opcode::Subtract: return binary(Opcode::Add, a, fold_integers(opcode, 0, b, 64));
    case Opcode::Multiply:
      if (b > 0 && std::has_single_bit(static_cast<u64>(b)))
        return binary(Opcode::ShiftLeft, a, std::countr_zero(static_cast<u64>(b)));
      return b == 0 ? constant(a->kind, 0) : nullptr;
    case Opcode::Divide: return b > 0 ? divide(a, b) : nullptr;
    case Opcode::Remainder:
      return b > 0 ? binary(Opcode::Subtract, a, binary(Opcode::Multiply, divide(a, b), b)) : nullptr;
    case Opcode::And: {
      if (b == -1 || b == 0) return b == 0 ? constant(a->kind, 0) : a;
      std::optional<i64> limit = limit_of(a);
      return limit && *limit <= b && std::has_single_bit(static_cast<u64>(b) + 1) ? a : nullptr;
    }
    default: return b == 0 ? a : nullptr;
  }
}

// Granlund and Montgomery, "Division by Invariant Integers using Multiplication", figure 5.2.
Node* Editor::divide(Node* dividend, i64 divisor) {
  if (divisor == 1) return dividend;
  int width = width_of(dividend);
  int bits = static_cast<int>(std::bit_width(static_cast<u64>(divisor - 1)));
  Node* sign = binary(Opcode::ShiftRight, dividend, width - 1);
  if (std::has_single_bit(static_cast<u64>(divisor))) {
    Node* bias = binary(Opcode::ShiftRightUnsigned, sign, width - bits);
    return binary(Opcode::ShiftRight, binary(Opcode::Add, dividend, bias), bits);
  }
  auto factor =
      static_cast<i64>((static_cast<unsigned __int128>(1) << (width - 1 + bits)) / static_cast<u64>(divisor) + 1);
  Node* floor;
  if (width == 32) {
    Node* product = binary(Opcode::Multiply, convert(dividend, Type::Long), factor);
    floor = convert(binary(Opcode::ShiftRight, product, 31 + bits), Type::Int);
  } else {
    Node* high = pure(Opcode::MultiplyHigh, Type::Long, {dividend, long_constant(factor)});
    floor = binary(Opcode::ShiftRight, binary(Opcode::Add, high, dividend), bits - 1);
  }
  return binary(Opcode::Subtract, floor, sign);
}

Node* Editor::negate(Node* value) {
  if (!value->is_constant() || is_floating(value->kind)) return pure(Opcode::Negate, value->kind, {value});
  return binary(Opcode::Subtract, constant(value->kind, 0), value);
}

Node* Editor::convert(Node* value, Type to) {
  Type from = value->kind;
  if (from == kind_of(to) && (from != Type::Int || fits(value, to))) return value;
  if (value->is_constant() && !is_floating(from)) {
    return constant(kind_of(to),
                    is_floating(to) ? floating_bits(to, value->immediate) : narrowed(value->immediate, to));
  }
  if (to == Type::Int && from == Type::Long && value->is(Opcode::Convert) && value->input(0)->kind == Type::Int) {
    return value->input(0);
  }
  Node* node = graph_.make(Opcode::Convert, kind_of(to), {value});
  node->type = to;
  return intern(node);
}

Node* Editor::reinterpret(Node* value, Type to) {
  return value->is_constant() ? constant(to, value->immediate) : pure(Opcode::Reinterpret, to, {value});
}

Node* Editor::compare(Node* a, Node* b, int if_unordered) {
  if (!a->is_constant() || !b->is_constant()) return pure(Opcode::Compare, Type::Int, {a, b}, if_unordered);
  std::partial_ordering order = is_floating(a->kind) ? floating_value(a) <=> floating_value(b)
                                                     : std::partial_ordering(a->immediate <=> b->immediate);
  return int_constant(std::is_lt(order) ? -1 : std::is_gt(order) ? 1 : std::is_eq(order) ? 0 : if_unordered);
}

Node* Editor::select(Condition condition, Node* a, Node* b, Node* yes, Node* no) {
  if (std::optional<bool> outcome = decide(condition, a, b)) return *outcome ? yes : no;
  Node* node = graph_.make(Opcode::Select, yes->kind, {a, b, yes, no});
  node->condition = condition;
  if (yes->kind == Type::Int && fits(yes, Type::Boolean) && fits(no, Type::Boolean)) node->type = Type::Boolean;
  return intern(node);
}

Node* Editor::test(Condition condition, Node* a, Node* b) {
  return select(condition, a, b, int_constant(1), int_constant(0));
}

Node* Editor::instance_of(Node* object, Node* klass) {
  if (std::optional<bool> outcome = decide_type(object, klass)) {
    return *outcome ? test(Condition::NotEqual, object, null()) : int_constant(0);
  }
  Node* node = graph_.make(Opcode::InstanceOf, Type::Int, {object, klass});
  node->type = Type::Boolean;
  node->flags = is_non_null(object) ? kNonNull : 0;
  return intern(node);
}

std::optional<bool> Editor::decide(Condition condition, Node* a, Node* b) {
  if (a == b) return holds(condition, 0, 0);
  if (a->is_constant() && b->is_constant()) return holds(condition, a->immediate, b->immediate);
  if (is_equality(condition)) {
    // Different slots are different things.
    bool differ = a->has(kFloats) && b->has(kFloats);
    differ |=
        a->kind == Type::Reference && ((b->is_constant() && is_non_null(a)) || (a->is_constant() && is_non_null(b)));
    differ |= (is_new(a) && is_older_or_new(b)) || (is_new(b) && is_older_or_new(a));
    if (differ) return condition == Condition::NotEqual;
  } else if (std::optional<i64> limit = b->is_constant() ? limit_of(a) : std::nullopt) {
    bool at_zero = holds(condition, 0, b->immediate);
    if (at_zero == holds(condition, *limit, b->immediate)) return at_zero;
  }
  if (condition == Condition::Below && is_masked_by(a, b)) {
    Node* zero = int_constant(0);
    if (recall(Condition::Greater, b, zero) == true || recall(Condition::NotEqual, b, zero) == true) return true;
  }
  return recall(condition, a, b);
}

std::optional<bool> Editor::decide_type(Node* object, Node* klass) {
  if (object->is_constant()) return true;
  ClassSlot wanted = klass->klass();
  if (wanted == ClassSlot::None) return {};
  if (facts_.about(wanted).is_primitive) return false;
  ReferenceType type = type_of(object);
  if (type.klass == ClassSlot::None)
    return wanted == facts_.known(KnownClass::Object) ? std::optional(true) : std::nullopt;
  if (facts_.is_subtype(type.klass, wanted)) return true;
  return type.exact ? std::optional(false) : std::nullopt;
}

Fork Editor::decided(bool outcome) { return outcome ? Fork{suspend(), nullptr} : Fork{nullptr, suspend()}; }

Fork Editor::fork(Node* terminator) { return {terminator->block->successors[0], terminator->block->successors[1]}; }

Fork Editor::branch(Condition condition, Node* a, Node* b) {
  if (a->has(kFloats) && !b->is_constant())
    return b->has(kFloats) ? decided(*decide(condition, a, b)) : branch(swapped(condition), b, a);
  if (a->is(Opcode::Compare) && b->is_constant(0) && condition < Condition::Below) {
    if (!is_floating(a->input(0)->kind)) return branch(condition, a->input(0), a->input(1));
    return branch_on_floating(condition, a->input(0), a->input(1), holds(condition, a->immediate, 0));
  }
  if (is_equality(condition) && b->is_constant(0)) {
    std::optional<Fork> inner;
    if (a->is(Opcode::InstanceOf)) inner = branch_on_type(a->input(0), a->input(1));
    if (a->is(Opcode::Select) && a->input(2)->is_constant(1) && a->input(3)->is_constant(0)) {
      inner = branch(a->condition, a->input(0), a->input(1));
    }
    if (inner) return condition == Condition::NotEqual ? *inner : Fork{inner->no, inner->yes};
  }
  if (std::optional<bool> outcome = decide(condition, a, b)) return decided(*outcome);
  Node* node = end_with(Opcode::Branch, {a, b}, 2);
  node->condition = condition;
  entry_for(node, 0).node = node;
  Fork result = fork(node);
  enter(result.yes);
  learn_from(condition, a, b);
  enter(result.no);
  learn_from(negated(condition), a, b);
  suspend();
  return result;
}

Fork Editor::branch_on_floating(Condition condition, Node* a, Node* b, bool if_unordered) {
  Node* node = end_with(Opcode::Branch, {a, b}, 2);
  node->condition = condition;
  node->flags = if_unordered ? kIfUnordered : 0;
  return fork(node);
}

Fork Editor::branch_on_type(Node* object, Node* klass) {
  if (std::optional<bool> outcome = decide_type(object, klass)) {
    return *outcome ? branch(Condition::NotEqual, object, null()) : decided(false);
  }
  u16 flags = is_non_null(object) ? kNonNull : 0;
  Node* node = end_with(Opcode::BranchOnType, {object, klass}, 2);
  node->flags = flags;
  Fork result = fork(node);
  enter(result.yes);
  learn_non_null(object);
  learn_class(object, klass->klass());
  suspend();
  return result;
}

}  // namespace carafe::compiler
