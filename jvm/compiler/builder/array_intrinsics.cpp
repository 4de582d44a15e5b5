// The intrinsics of arrays and strings, and the calls of stand-ins.
#include "compiler/builder/intrinsics.h"
#include "model/class.h"
#include "os/platform.h"

namespace carafe::compiler {

/// Its arguments are the values of strings, so not null.
bool Intrinsics::equal_bytes(int /*unused*/) {
  constexpr i32 kLongestInline = 48;
  if (const StandIn& leaf = *find_stand_in("", "equals", ""); can_use(leaf)) {
    auto [is_short, is_long] =
        editor_.branch(Condition::LessOrEqual, editor_.length_of(arguments_[1]), editor_.int_constant(kLongestInline));
    editor_.enter(is_long);
    if (is_long != nullptr) {
      is_long->is_cold |= is_short != nullptr;
      give(call_stand_in(leaf, arguments_));
    }
    editor_.enter(is_short);
    if (is_short == nullptr) return true;
  }
  Node* equal = editor_.append(Opcode::EqualBytes, Type::Int, {arguments_[0], arguments_[1]});
  equal->type = Type::Boolean;
  return give(equal);
}

/// Most strings differ in their first four bytes, which even an empty array has room for.
bool Intrinsics::compare_bytes(int /*unused*/) {
  using enum Opcode;
  const StandIn& leaf = *find_stand_in(body_.file.name(), body_.name(), body_.descriptor());
  if (!can_use(leaf)) return false;
  Node *starts[2], *lengths[2];
  for (size_t i = 0; i < 2; i++) {
    parser_.check_non_null(arguments_[i]);
    starts[i] = editor_.load({arguments_[i], Array::elements_offset(Type::Byte), Type::Int, kOpaque});
    lengths[i] = editor_.length_of(arguments_[i]);
  }
  auto [same, different] = editor_.branch(Condition::Equal, starts[0], starts[1]);
  editor_.enter(same);
  if (same != nullptr) give(call_stand_in(leaf, arguments_));
  editor_.enter(different);
  if (different == nullptr) return true;
  Node* bit =
      editor_.binary(And, editor_.pure(TrailingZeros, Type::Int, {editor_.binary(Xor, starts[0], starts[1])}), 24);
  for (Node*& start : starts) start = editor_.binary(And, editor_.binary(ShiftRightUnsigned, start, bit), 0xFF);
  Node* shorter = editor_.select(Condition::Less, lengths[0], lengths[1], lengths[0], lengths[1]);
  Node* of_bytes = editor_.binary(Subtract, starts[0], starts[1]);
  Node* of_lengths = editor_.binary(Subtract, lengths[0], lengths[1]);
  return give(
      editor_.select(Condition::Less, editor_.binary(ShiftRightUnsigned, bit, 3), shorter, of_bytes, of_lengths));
}

bool Intrinsics::to_bytes(int /*unused*/) {
  constexpr i32 kLongest = INT32_MAX / 4;
  const StandIn& leaf = *find_stand_in("", "toBytes", "");
  if (!can_use(leaf)) return false;
  if (!unless_called(Condition::BelowOrEqual, arguments_[2], editor_.int_constant(kLongest))) return true;
  Node* bytes = parser_.new_array(editor_.metadata(facts_.array_of(Type::Byte)), Type::Byte,
                                  editor_.binary(Opcode::ShiftLeft, arguments_[2], 1));
  Node* inputs[] = {arguments_[0], arguments_[1], bytes};
  call_stand_in(leaf, inputs);
  return give(bytes);
}

Type Intrinsics::element_of(Node* array) {
  ClassSlot klass = editor_.type_of(array).klass;
  return klass != ClassSlot::None ? facts_.about(klass).element : Type::Void;
}

bool Intrinsics::copy_array(int /*unused*/) {
  constexpr i64 kLongestInline = 32;
  Type element = std::min(element_of(arguments_[0]), element_of(arguments_[2]));
  if (element >= Type::Reference) return own_stand_in();
  const StandIn& leaf = *find_stand_in("", "arraycopy", Name("BSIJ").substr(size_shift_of(element)));
  Node* count = arguments_[4];
  bool is_short =
      count->is_constant() && count->immediate >= 0 && count->immediate * size_of(element) <= kLongestInline;
  for (Node* array : {arguments_[0], arguments_[2]}) {
    if (!can_use(leaf) || (element_of(array) != element && element_of(array) != Type::Void)) return false;
  }
  for (Node* array : {arguments_[0], arguments_[2]}) {
    if (element_of(array) == element && !is_short) continue;
    parser_.check(Condition::NotEqual, array, editor_.null(), Fault::Unusual);
    parser_.cast(array, editor_.metadata(facts_.array_of(element)), true);
  }
  return is_short ? copy_few(element, static_cast<i32>(count->immediate)) : stand_in(&leaf);
}

/// In the widest pieces that fit, of which the last may overlap the one before.
bool Intrinsics::copy_few(Type element, i32 count) {
  for (size_t side : {0, 2}) {
    Node* room = editor_.binary(Opcode::Add, editor_.length_of(arguments_[side]), -count);
    parser_.check(Condition::GreaterOrEqual, arguments_[side + 1], zero(), Fault::Unusual);
    parser_.check(Condition::LessOrEqual, arguments_[side + 1], room, Fault::Unusual);
  }
  i32 size = count * size_of(element);
  Type piece = size >= 8 ? Type::Long : size >= 4 ? Type::Int : size >= 2 ? Type::Char : Type::Byte;
  auto place = [&](size_t side, i32 at) {
    i64 offset = Array::elements_offset(element) + std::min(at, size - size_of(piece));
    return Access{
        arguments_[side], offset, piece, kOpaque, arguments_[side + 1], static_cast<u8>(size_shift_of(element))};
  };
  Node* values[4];
  for (i32 at = 0; at < size; at += size_of(piece)) values[at / size_of(piece)] = editor_.load(place(0, at));
  for (i32 at = 0; at < size; at += size_of(piece)) editor_.store(place(2, at), values[at / size_of(piece)]);
  return give(nullptr);
}

u32 Intrinsics::location_written_by(const StandIn& row, Arguments arguments) {
  switch (row.writes) {
    case StandIn::Writes::Nothing: return kUntrackedLocation;
    case StandIn::Writes::Bytes: return location_of_elements(Type::Byte);
    case StandIn::Writes::Chars: return location_of_elements(Type::Char);
    case StandIn::Writes::Ints: return location_of_elements(Type::Int);
    case StandIn::Writes::LikeFirst:
      if (Type element = element_of(arguments[0]); element != Type::Void) return location_of_elements(element);
      [[fallthrough]];
    default: return kAnyLocation;
  }
}

bool Intrinsics::array_length(int /*unused*/) {
  static_assert(as_detail(Layout::PrimitiveArray) == as_detail(Layout::ObjectArray) + 1);
  if (!unless_called(Condition::NotEqual, arguments_[0], editor_.null())) return true;
  Node* layout = parser_.load_metadata(editor_.class_of(arguments_[0]), offsetof(Class, layout), Type::Byte);
  Node* position = editor_.binary(Opcode::Add, layout, -as_detail(Layout::ObjectArray));
  if (!unless_called(Condition::Below, position, editor_.int_constant(2))) return true;
  return give(editor_.load({arguments_[0], Array::kLengthOffset, Type::Int, kOpaque}));
}

bool Intrinsics::can_use(const StandIn& row) {
  switch (row.family) {
    case StandIn::Family::Vector: return facts_.cpu().vector_bytes >= 32;
    case StandIn::Family::Sort: return facts_.cpu().vector_bytes >= 64;
    case StandIn::Family::Math: return !os::kIsWindows;
    default: return true;
  }
}

/// Goes on where it has not declined, and gives the method's result unless that is an array.
Node* Intrinsics::call_stand_in(const StandIn& row, Arguments arguments) {
  Type type = body_.info->result == Type::Reference ? Type::Void : body_.info->result;
  bool may_decline = row.declines != StandIn::Declines::Never;
  Node* result =
      editor_.append(parser_.graph_.make(Opcode::CallLeaf, may_decline ? Type::Long : kind_of(type), arguments));
  result->immediate = kFirstStandIn + (&row - kStandIns);
  if (u32 location = location_written_by(row, arguments); location != kUntrackedLocation) {
    Node* barrier = parser_.graph_.make(Opcode::Barrier, Type::Void);
    barrier->location = location;
    editor_.append(barrier);
  }
  if (row.declines == StandIn::Declines::ToThrow) {
    parser_.check(Condition::NotEqual, result, editor_.long_constant(kDeclined), Fault::Unusual);
  } else if (may_decline) {
    unless_called(Condition::NotEqual, result, editor_.long_constant(kDeclined));
  }
  return type == Type::Void ? nullptr : may_decline ? editor_.convert(result, Type::Int) : result;
}

bool Intrinsics::stand_in(const StandIn* row) {
  if (row == nullptr || !can_use(*row)) return false;
  Node* result = call_stand_in(*row, arguments_);
  if (body_.info->result != Type::Reference) return give(result);
  return give(*std::find_if(arguments_.rbegin(), arguments_.rend(),
                            [](Node* value) { return value->kind == Type::Reference; }));
}

}  // namespace carafe::compiler
