#include "compiler/backend/x86_64/machine.h"

#include "compiler/vector_loop.h"

namespace carafe::compiler {
namespace {

constexpr RegisterSet set_of(std::initializer_list<u32> registers) {
  RegisterSet set = 0;
  for (u32 number : registers) set |= 1U << number;
  return set;
}

Use use_in_access(const Node* node, size_t input) {
  const Node* value = node->input(input);
  if (input == 0)
    return value->is_constant(0) && node->scale == 0 && !constant_displacement(node) ? Use::Anywhere : Use::Register;
  if (input == 1) return constant_displacement(node) ? Use::Anywhere : Use::Register;
  return node->is(Opcode::Store) && is_immediate(value) ? Use::Anywhere : Use::Register;
}

}  // namespace

std::optional<i32> constant_displacement(const Node* access) {
  const Node* index = access->input(1);
  if (!is_immediate(index)) return {};
  i64 whole = access->immediate + index->immediate * (i64{1} << access->scale);
  return whole == static_cast<i32>(whole) ? std::optional(static_cast<i32>(whole)) : std::nullopt;
}

X64Machine::X64Machine(Graph& graph, const CallingConvention& java, const CallingConvention& native)
    : graph_(graph),
      arena_(graph.arena),
      java_(java),
      native_(native),
      parameters_(assign(java, graph.parameters.size(), [&](size_t i) { return graph.parameters[i]; })) {
  general = 0xFFFF & ~set_of({kRsp, kRbp, kThreadRegister, kScratch, kScratch2});
  floating = 0xFFFF'0000 & ~set_of({kFloatingScratch});
  unpassed = general | floating;
  for (Register argument : java.general) unpassed &= ~set_of({argument});
  kept_by_leaves = native.preserved_general | u32{native.preserved_floating} << kFirstFloating;
  general_result = kRax;
  floating_result = kFirstFloating;
  linkage_bytes = 16;
}

template <class TypeAt>
std::span<Machine::Passing> X64Machine::assign(const CallingConvention& convention, size_t count, TypeAt type_at) {
  std::span<Passing> passing = arena_.array<Passing>(count);
  CallingConvention::Cursor cursor(convention);
  for (size_t i = 0; i < passing.size(); i++) {
    auto [kind, index] = cursor.next(type_at(i));
    if (kind == ArgumentLocation::Stack) {
      passing[i] = {kElsewhere, index};
    } else {
      passing[i] = {static_cast<Place>(index + (kind == ArgumentLocation::Floating ? kFirstFloating : 0)), 0};
    }
  }
  return passing;
}

std::span<Machine::Passing> X64Machine::passing_of(const Node* node) {
  auto kind_at = [&](size_t i) { return node->input(i)->kind; };
  std::span<Passing> passing = assign(node->is(Opcode::CallLeaf) ? native_ : java_, node->inputs.size(), kind_at);
  if (node->is(Opcode::Call) && node->callee().kind >= CallKind::ToMethod) passing.back().place = kMethodRegister;
  if (!node->has(kCalls) && !passing.empty())
    passing[0].place = is_floating(kind_at(0)) ? floating_result : general_result;
  return passing;
}

Use X64Machine::use_of(const Node* node, size_t input) const {
  using enum Opcode;
  const Node* value = node->input(input);
  bool is_small_integer = is_immediate(value) && !is_floating(value->kind);
  switch (node->opcode) {
    case Add:
    case Subtract:
    case Multiply:
    case And:
    case Or:
    case Xor: return input == 0 ? Use::Register : is_small_integer ? Use::Anywhere : Use::RegisterOrSlot;
    case ShiftLeft:
    case ShiftRight:
    case ShiftRightUnsigned:
    case RotateLeft: return input == 1 && is_small_integer ? Use::Anywhere : Use::Register;
    case Select:
      if (input >= 2)
        return node->input(2)->is_constant(1) && node->input(3)->is_constant(0) ? Use::Anywhere : Use::Register;
      [[fallthrough]];
    case Branch:
    case Check:
      if (is_floating(value->kind)) return Use::Register;
      if (input == 0)
        return node->input(1)->is_constant() && !value->has(kFloats) ? Use::RegisterOrSlot : Use::Register;
      return is_small_integer || value->is(Metadata)                 ? Use::Anywhere
             : node->input(0)->has(kFloats) || !value->is_constant() ? Use::RegisterOrSlot
                                                                     : Use::Register;
    case AddressOf:
    case Load:
    case Store:
    case CompareAndSet:
    case GetAndAdd:
    case GetAndSet: return use_in_access(node, input);
    case InstanceOf:
    case BranchOnType:
    case CheckCast: return input == 0 ? Use::Register : Use::Anywhere;
    case New:
    case NewArray:
    case Initialize: return value->is(Metadata) || is_small_integer ? Use::Anywhere : Use::Register;
    case VectorLoop: return input < graph_.vector_loops[node->immediate]->first_scalar ? Use::Register : Use::Anywhere;
    case IsSubtype:
    case MultiplyHigh:
    case NewMultiArray:
    case KeepAlive:
    case CountType:
    case Return:
    case Unwind: return Use::Anywhere;
    default: return Use::Register;
  }
}

}  // namespace carafe::compiler
