#include "compiler/builder/intrinsics.h"

#include "classfile/descriptor.h"
#include "model/class.h"
#include "runtime/thread.h"

namespace carafe::compiler {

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

/// Every tier squares by multiplying.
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
