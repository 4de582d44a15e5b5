#include "compiler/builder/intrinsics.h"

#include "classfile/descriptor.h"
#include "compiler/stand_ins.h"
#include "model/class.h"
#include "os/platform.h"
#include "runtime/thread.h"

namespace carafe::compiler {

/// Each expansion gives its result to `give`, on as many paths as it has, or declines before it has added anything.
class Intrinsics {
 public:
  Intrinsics(Parser& parser, Callee callee, const MethodBody& body, Arguments arguments, Join& results)
      : parser_(parser),
        editor_(parser.editor_),
        facts_(parser.facts_),
        callee_(callee),
        body_(body),
        arguments_(arguments),
        results_(results) {}

  bool expand();

 private:
  struct Row {
    Name name;
    Name descriptor;  // its start; empty for every overload
    bool (Intrinsics::*expand)(int);
    int detail = 0;
  };
  struct Group {
    Name holder;
    std::span<const Row> rows;
  };
  template <class T>
  static constexpr int as_detail(T value) {
    return static_cast<int>(value);
  }

  bool give(Node* value) {
    results_.add(value);
    return true;
  }
  /// Goes on where the condition holds, and calls the method where it does not. False if it never holds.
  bool unless_called(Condition condition, Node* a, Node* b);
  Node* zero() { return editor_.int_constant(0); }
  Node* mirrored(Node* mirror);
  /// Never shared: after any safepoint a virtual thread may be on another carrier.
  Node* current_thread() { return editor_.append(Opcode::CurrentThread, Type::Long); }

  bool construct_object(int /*unused*/);
  bool get_class(int /*unused*/) { return give(parser_.mirror_of(editor_.class_of(arguments_[0]))); }
  bool identity_hash(int /*unused*/);
  bool clone(int /*unused*/);
  bool clone_instance();
  bool divide_unsigned(int number);
  bool is_instance(int /*unused*/) { return give(editor_.instance_of(arguments_[1], mirrored(arguments_[0]))); }
  bool is_assignable_from(int /*unused*/);
  bool cast(int /*unused*/);
  bool new_array(int /*unused*/);
  bool allocate_instance(int /*unused*/);
  bool thread_field(int offset) {
    return give(editor_.load({current_thread(), offset, Type::Reference, kRaw | kOpaque}));
  }
  Node* referent() {
    return editor_.load({arguments_[0], facts_.known(KnownOffset::Referent), Type::Reference, kOpaque});
  }
  bool get_referent(int /*unused*/) { return give(referent()); }
  bool refers_to(int /*unused*/) { return give(editor_.test(Condition::Equal, referent(), arguments_[1])); }
  bool keep_alive(int /*unused*/);
  bool check_index(int /*unused*/);
  bool is_constant(int /*unused*/) { return give(editor_.int_constant(arguments_[0]->has(kFloats) ? 1 : 0)); }
  bool first_argument(int /*unused*/) { return give(arguments_[0]); }
  bool utf16_char(int /*unused*/);
  bool equal_bytes(int /*unused*/);
  bool compare_bytes(int /*unused*/);
  bool to_bytes(int /*unused*/);
  bool copy_array(int /*unused*/);
  bool copy_few(Type element, i32 count);
  bool array_length(int /*unused*/);
  bool power(int /*unused*/);
  bool multiply_exactly(int /*unused*/);
  Type element_of(Node* array);
  u32 location_written_by(const StandIn& row, Arguments arguments);
  bool can_use(const StandIn& row);
  Node* call_stand_in(const StandIn& row, Arguments arguments);
  bool stand_in(const StandIn* row);
  bool own_stand_in() { return stand_in(find_stand_in(body_.file.name(), body_.name(), body_.descriptor())); }
  bool reinterpret(int /*unused*/) { return give(editor_.reinterpret(arguments_[0], body_.info->result)); }
  bool operation(int number);
  bool round(int rounding);
  bool extreme(int condition);
  bool absolute(int /*unused*/);
  bool multiply_high(int flags);
  bool rotate(int direction);
  bool fence(int is_full);
  bool access_memory();

  Parser& parser_;
  Editor& editor_;
  Facts& facts_;
  Callee callee_;
  const MethodBody& body_;
  Arguments arguments_;
  Join& results_;
};

bool Intrinsics::expand() {
  using I = Intrinsics;
  static constexpr Row kObject[] = {{"<init>", "", &I::construct_object},
                                    {"getClass", "", &I::get_class},
                                    {"hashCode", "", &I::identity_hash},
                                    {"clone", "", &I::clone}};
  static constexpr Row kClass[] = {
      {"isInstance", "", &I::is_instance}, {"isAssignableFrom", "", &I::is_assignable_from}, {"cast", "", &I::cast}};
  static constexpr Row kSystem[] = {{"identityHashCode", "", &I::identity_hash}, {"arraycopy", "", &I::copy_array}};
  static constexpr Row kThread[] = {{"currentThread", "", &I::thread_field, offsetof(Thread, current_thread)},
                                    {"currentCarrierThread", "", &I::thread_field, offsetof(Thread, platform_thread)},
                                    {"scopedValueCache", "", &I::thread_field, offsetof(Thread, scoped_value_cache)}};
  static constexpr Row kReference[] = {
      {"get0", "", &I::get_referent}, {"refersTo0", "", &I::refers_to}, {"reachabilityFence", "", &I::keep_alive}};
  static constexpr Row kArray[] = {{"newArray", "", &I::new_array}, {"getLength", "", &I::array_length}};
  static constexpr Row kPreconditions[] = {{"checkIndex", "", &I::check_index}};
  static constexpr Row kHandles[] = {{"isCompileConstant", "", &I::is_constant},
                                     {"profileBoolean", "", &I::first_argument}};
  static constexpr Row kLatin1[] = {{"equals", "", &I::equal_bytes}, {"compareTo", "([B[B)", &I::compare_bytes}};
  static constexpr Row kUtf16[] = {
      {"getChar", "", &I::utf16_char}, {"putChar", "", &I::utf16_char}, {"toBytes", "([C", &I::to_bytes}};
  static constexpr Row kFloating[] = {{"floatToRawIntBits", "", &I::reinterpret},
                                      {"intBitsToFloat", "", &I::reinterpret},
                                      {"doubleToRawLongBits", "", &I::reinterpret},
                                      {"longBitsToDouble", "", &I::reinterpret}};
  static constexpr Row kIntegers[] = {{"numberOfLeadingZeros", "", &I::operation, as_detail(Opcode::LeadingZeros)},
                                      {"numberOfTrailingZeros", "", &I::operation, as_detail(Opcode::TrailingZeros)},
                                      {"bitCount", "", &I::operation, as_detail(Opcode::BitCount)},
                                      {"reverseBytes", "", &I::operation, as_detail(Opcode::ReverseBytes)},
                                      {"divideUnsigned", "", &I::divide_unsigned, as_detail(Opcode::Divide)},
                                      {"remainderUnsigned", "", &I::divide_unsigned, as_detail(Opcode::Remainder)},
                                      {"rotateLeft", "", &I::rotate, 1},
                                      {"rotateRight", "", &I::rotate, -1}};
  static constexpr Row kMath[] = {{"min", "", &I::extreme, as_detail(Condition::Less)},
                                  {"max", "", &I::extreme, as_detail(Condition::Greater)},
                                  {"abs", "", &I::absolute},
                                  {"pow", "", &I::power},
                                  {"multiplyExact", "(JJ", &I::multiply_exactly},
                                  {"sqrt", "", &I::operation, as_detail(Opcode::SquareRoot)},
                                  {"fma", "", &I::operation, as_detail(Opcode::MultiplyAdd)},
                                  {"rint", "", &I::round, as_detail(Rounding::NearestEven)},
                                  {"floor", "", &I::round, as_detail(Rounding::Down)},
                                  {"ceil", "", &I::round, as_detail(Rounding::Up)},
                                  {"multiplyHigh", "", &I::multiply_high, 0},
                                  {"unsignedMultiplyHigh", "", &I::multiply_high, kUnsigned}};
  static constexpr Row kUnsafe[] = {{"allocateInstance", "", &I::allocate_instance},
                                    {"fullFence", "", &I::fence, 1},
                                    {"loadFence", "", &I::fence},
                                    {"storeFence", "", &I::fence},
                                    {"storeStoreFence", "", &I::fence}};
  static constexpr Group kGroups[] = {{"java/lang/Object", kObject},
                                      {"java/lang/Class", kClass},
                                      {"java/lang/System", kSystem},
                                      {"java/lang/Thread", kThread},
                                      {"java/lang/ref/Reference", kReference},
                                      {"java/lang/ref/PhantomReference", kReference},
                                      {"java/lang/reflect/Array", kArray},
                                      {"java/lang/invoke/MethodHandleImpl", kHandles},
                                      {"java/lang/StringLatin1", kLatin1},
                                      {"java/lang/StringUTF16", kUtf16},
                                      {"java/lang/Float", kFloating},
                                      {"java/lang/Double", kFloating},
                                      {"java/lang/Integer", kIntegers},
                                      {"java/lang/Long", kIntegers},
                                      {"java/lang/Math", kMath},
                                      {"java/lang/StrictMath", kMath},
                                      {"jdk/internal/util/Preconditions", kPreconditions},
                                      {"jdk/internal/misc/Unsafe", kUnsafe}};

  const Group* group = std::ranges::find(kGroups, body_.file.name(), &Group::holder);
  if (group == std::end(kGroups)) return own_stand_in();
  Name name = body_.name();
  for (const Row& row : group->rows) {
    if (row.name == name && body_.descriptor().starts_with(row.descriptor)) return (this->*row.expand)(row.detail);
  }
  return own_stand_in() || (group->rows.data() == kUnsafe && access_memory());
}

bool Intrinsics::unless_called(Condition condition, Node* a, Node* b) {
  auto [usual, unusual] = editor_.branch(condition, a, b);
  if (unusual != nullptr) {
    editor_.enter(unusual);
    unusual->is_cold |= usual != nullptr;
    give(parser_.emit_call(callee_, arguments_));
  }
  editor_.enter(usual);
  return usual != nullptr;
}

Node* Intrinsics::mirrored(Node* mirror) {
  ClassSlot known = mirror->is(Opcode::ObjectConstant) ? facts_.mirrored(mirror->object()) : ClassSlot::None;
  if (known != ClassSlot::None) return editor_.metadata(known);
  return editor_.load({mirror, facts_.known(KnownOffset::MirroredClass), Type::Int, kImmutable});
}

/// The real constructor is called only to register a finalizer.
bool Intrinsics::construct_object(int /*unused*/) {
  ReferenceType type = editor_.type_of(arguments_[0]);
  if (type.exact) return !facts_.about(type.klass).has_finalizer && give(nullptr);
  if (type.klass != ClassSlot::None && arguments_[0]->is(Opcode::Parameter) && facts_.has_no_finalizers(type.klass))
    return give(nullptr);
  Node* has_finalizer =
      parser_.load_metadata(editor_.class_of(arguments_[0]), offsetof(Class, has_finalizer), Type::Boolean);
  unless_called(Condition::Equal, has_finalizer, zero());
  return give(nullptr);
}

bool Intrinsics::identity_hash(int /*unused*/) {
  Node* object = arguments_[0];
  auto [is_null, present] = editor_.branch(Condition::Equal, object, editor_.null());
  editor_.enter(is_null);
  give(zero());
  editor_.enter(present);
  if (present == nullptr) return true;
  Node* word = editor_.load({object, Object::kLockWordOffset, Type::Int, kOpaque});
  Node* tag = editor_.binary(Opcode::And, word, lock_word::kTagMask);
  auto [hashed, other] = editor_.branch(Condition::Equal, tag, editor_.int_constant(lock_word::kHashed));
  editor_.enter(hashed);
  give(editor_.binary(Opcode::ShiftRightUnsigned, word, lock_word::kPayloadShift));
  editor_.enter(other);
  other->is_cold = true;
  return give(parser_.call_leaf(Leaf::IdentityHash, Type::Int, {current_thread(), object}));
}

bool Intrinsics::clone(int /*unused*/) {
  Node* original = arguments_[0];
  ReferenceType type = editor_.type_of(original);
  Type element = type.klass == ClassSlot::None ? Type::Void : facts_.about(type.klass).element;
  if (element == Type::Void) return clone_instance();
  Node* copy = parser_.new_array(editor_.class_of(original), element, editor_.length_of(original));
  copy->reference = {type.klass, type.exact, true};
  parser_.call_leaf(Leaf::Clone, Type::Void, {original, copy});
  return give(copy);
}

/// Reference overrides the method, so none comes here. An array's class has no `quick_size`.
bool Intrinsics::clone_instance() {
  Node* klass = editor_.class_of(arguments_[0]);
  Node* is_plain =
      editor_.test(Condition::Greater, parser_.load_metadata(klass, offsetof(Class, is_cloneable), Type::Boolean),
                   parser_.load_metadata(klass, offsetof(Class, has_finalizer), Type::Boolean));
  Node* size = editor_.load({klass, offsetof(Class, quick_size), Type::Int, kRaw | kOpaque});
  if (!unless_called(Condition::NotEqual, editor_.binary(Opcode::Multiply, size, is_plain), zero())) return true;
  Node* copy = parser_.new_instance(klass);
  parser_.call_leaf(Leaf::Clone, Type::Void, {arguments_[0], copy});
  return give(copy);
}

bool Intrinsics::is_assignable_from(int /*unused*/) {
  if (!unless_called(Condition::NotEqual, arguments_[1], editor_.null())) return true;
  Node* wanted = mirrored(arguments_[0]);
  Node* klass = mirrored(arguments_[1]);
  if (klass->is(Opcode::Metadata) && wanted->is(Opcode::Metadata)) {
    return give(editor_.int_constant(facts_.is_subtype(klass->klass(), wanted->klass()) ? 1 : 0));
  }
  return give(editor_.pure(Opcode::IsSubtype, Type::Int, {klass, wanted}));
}

bool Intrinsics::cast(int /*unused*/) {
  parser_.cast(arguments_[1], mirrored(arguments_[0]), true);
  return give(arguments_[1]);
}

bool Intrinsics::new_array(int /*unused*/) {
  Node* length = arguments_[1];
  if (arguments_[0]->is(Opcode::ObjectConstant)) {
    ClassSlot component = facts_.mirrored(arguments_[0]->object());
    ClassSlot klass = component != ClassSlot::None ? facts_.array_of(component) : component;
    if (klass == ClassSlot::None) return false;
    if (!unless_called(Condition::GreaterOrEqual, length, zero())) return true;
    return give(parser_.new_array(editor_.metadata(klass), facts_.about(klass).element, length));
  }
  if (!unless_called(Condition::NotEqual, arguments_[0], editor_.null())) return true;
  Node* component = mirrored(arguments_[0]);
  Node* klass = editor_.load({component, offsetof(Class, array_class), Type::Int, kRaw | kOpaque});
  Node* layout = parser_.load_metadata(component, offsetof(Class, layout), Type::Byte);
  // One test for a primitive component, an array class not yet made, and a negative length.
  klass = editor_.select(Condition::Equal, layout, editor_.int_constant(as_detail(Layout::Primitive)), zero(), klass);
  klass = editor_.select(Condition::Less, length, zero(), zero(), klass);
  return !unless_called(Condition::NotEqual, klass, zero()) || give(parser_.new_array(klass, Type::Reference, length));
}

bool Intrinsics::allocate_instance(int /*unused*/) {
  if (!unless_called(Condition::NotEqual, arguments_[1], editor_.null())) return true;
  Node* klass = mirrored(arguments_[1]);
  if (klass->is(Opcode::Metadata) && facts_.about(klass->klass()).is_allocatable &&
      facts_.is_initialized(klass->klass())) {
    return give(parser_.new_instance(klass));
  }
  unless_called(Condition::NotEqual, editor_.load({klass, offsetof(Class, quick_size), Type::Int, kRaw | kOpaque}),
                zero());
  return give(parser_.new_instance(klass));
}

bool Intrinsics::keep_alive(int /*unused*/) {
  if (!arguments_[0]->has(kFloats)) editor_.append(Opcode::KeepAlive, Type::Void, {arguments_[0]});
  return give(nullptr);
}

/// In the form that an array's own check has, which it then often makes needless.
bool Intrinsics::check_index(int /*unused*/) {
  Node* length = arguments_[1];
  parser_.check(Condition::GreaterOrEqual, length, editor_.constant(length->kind, 0), Fault::Unusual);
  parser_.check(Condition::Below, arguments_[0], length, Fault::Unusual);
  return give(arguments_[0]);
}

/// The callers check the index.
bool Intrinsics::utf16_char(int /*unused*/) {
  Access access{arguments_[0], Array::elements_offset(Type::Byte), Type::Char, kOpaque, arguments_[1], 1};
  if (arguments_.size() == 2) return give(editor_.load(access));
  editor_.store(access, arguments_[2]);
  return give(nullptr);
}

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

/// Math's and StrictMath's agree on squares.
bool Intrinsics::power(int /*unused*/) {
  if (!arguments_[1]->is(Opcode::Constant) || arguments_[1]->immediate != std::bit_cast<i64>(2.0))
    return own_stand_in();
  return give(editor_.binary(Opcode::Multiply, arguments_[0], arguments_[0]));
}

/// The method divides to find an overflow.
bool Intrinsics::multiply_exactly(int /*unused*/) {
  Node* product = editor_.binary(Opcode::Multiply, arguments_[0], arguments_[1]);
  Node* high = editor_.pure(Opcode::MultiplyHigh, Type::Long, {arguments_[0], arguments_[1]});
  return !unless_called(Condition::Equal, high, editor_.binary(Opcode::ShiftRight, product, 63)) || give(product);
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

bool Intrinsics::operation(int number) {
  auto opcode = static_cast<Opcode>(number);
  if ((opcode == Opcode::LeadingZeros || opcode == Opcode::TrailingZeros) && !facts_.cpu().bit_manipulation)
    return false;
  if (opcode == Opcode::BitCount && !facts_.cpu().population_count) return false;
  if (opcode == Opcode::MultiplyAdd && !facts_.cpu().fused_multiply_add) return false;
  return give(editor_.intern(parser_.graph_.make(opcode, body_.info->result, arguments_)));
}

bool Intrinsics::divide_unsigned(int number) {
  Node* divisor = arguments_[1];
  if (divisor->is_constant(0)) return false;
  parser_.check(Condition::NotEqual, divisor, editor_.constant(divisor->kind, 0), Fault::Unusual);
  return give(editor_.pure(static_cast<Opcode>(number), divisor->kind, {arguments_[0], divisor}, 0, kUnsigned));
}

bool Intrinsics::round(int rounding) {
  return facts_.cpu().rounding && give(editor_.pure(Opcode::Round, Type::Double, {arguments_[0]}, rounding));
}

bool Intrinsics::extreme(int condition) {
  Node* a = arguments_[0];
  Node* b = arguments_[1];
  if (is_floating(a->kind))
    return give(editor_.pure(Opcode::Extreme, a->kind, {a, b}, condition == as_detail(Condition::Greater) ? 1 : 0));
  return give(editor_.select(static_cast<Condition>(condition), a, b, a, b));
}

bool Intrinsics::absolute(int /*unused*/) {
  Node* value = arguments_[0];
  if (is_floating(value->kind)) return give(editor_.pure(Opcode::Absolute, value->kind, {value}));
  return give(editor_.select(Condition::Less, value, editor_.constant(value->kind, 0), editor_.negate(value), value));
}

bool Intrinsics::multiply_high(int flags) {
  return give(
      editor_.pure(Opcode::MultiplyHigh, Type::Long, {arguments_[0], arguments_[1]}, 0, static_cast<u16>(flags)));
}

bool Intrinsics::rotate(int direction) {
  return give(
      editor_.binary(Opcode::RotateLeft, arguments_[0], direction > 0 ? arguments_[1] : editor_.negate(arguments_[1])));
}

/// No pass moves a store, so the other fences need only keep loads from being reused.
bool Intrinsics::fence(int is_full) {
  if (is_full != 0) editor_.append(Opcode::Fence, Type::Void);
  editor_.forget_memory();
  return give(nullptr);
}

/// Unsafe's accessors, such as `getIntVolatile(Object, long)`, which are told apart by their names.
bool Intrinsics::access_memory() {
  constexpr Name kAddress = "(Ljava/lang/Object;J";
  Name name = body_.name();
  if (!body_.has(kIntrinsicCandidate) || !body_.descriptor().starts_with(kAddress)) return false;
  Type type = arguments_.size() == 3 ? body_.info->result : type_of(body_.descriptor()[kAddress.size()]);
  Access access{arguments_[1], 0, type == Type::Boolean ? Type::Byte : type, kOpaque, arguments_[2]};
  bool is_ordered = name.ends_with("Volatile") || name.ends_with("Acquire");
  bool is_word = type == Type::Int || type == Type::Long || type == Type::Reference;

  if (name.starts_with("getAndAdd"))
    return is_word && give(editor_.atomic(Opcode::GetAndAdd, access, type, arguments_[3]));
  if (name.starts_with("getAndSet"))
    return is_word && give(editor_.atomic(Opcode::GetAndSet, access, type, arguments_[3]));
  if (name.starts_with("compareAnd") || name.starts_with("weakCompareAnd")) {
    if (!is_word) return false;
    if (body_.info->result != Type::Boolean) access.flags |= kWitness;
    return give(
        editor_.atomic(Opcode::CompareAndSet, access, kind_of(body_.info->result), arguments_[4], arguments_[3]));
  }
  if (name.starts_with("get") && arguments_.size() == 3) {
    if (is_ordered) access.flags |= kOrdered;
    Node* value = editor_.load(access);
    return give(type == Type::Boolean ? editor_.test(Condition::NotEqual, value, zero()) : value);
  }
  if (!name.starts_with("put") || arguments_.size() != 4) return false;
  if (is_ordered) access.flags |= kOrdered;
  editor_.store(access, type == Type::Boolean ? editor_.convert(arguments_[3], type) : arguments_[3]);
  return give(nullptr);
}

bool expand_intrinsic(Parser& parser, Callee callee, const MethodBody& body, Arguments arguments, Join& results) {
  return Intrinsics(parser, callee, body, arguments, results).expand();
}

}  // namespace carafe::compiler
