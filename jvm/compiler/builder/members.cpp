// Instructions that name a constant, a field or a class.
//
// Where the reference is not resolved yet, a Resolve node does that at first arrival, and the code then reads what it
// needs from the entry, as the interpreter would.
#include "compiler/builder/parser.h"
#include "model/class.h"
#include "model/resolved.h"

namespace carafe::compiler {

Node* Parser::resolve() { return with_state(editor_.append(Opcode::Resolve, Type::Int)); }

Node* Parser::class_operand(u16 index) {
  ClassSlot klass = facts_.class_at(body_.holder, index);
  return klass != ClassSlot::None ? editor_.metadata(klass) : resolve();
}

Node* Parser::load_root(Node* root) { return editor_.load({root, 0, Type::Reference, kRaw | kImmutable}); }

Node* Parser::load_metadata(Node* base, size_t offset, Type type) {
  return editor_.load({base, static_cast<i64>(offset), type, kRaw | kImmutable});
}

Node* Parser::mirror_of(Node* klass) {
  if (klass->is(Opcode::Metadata)) return editor_.object(facts_.mirror(klass->klass()));
  Node* mirror = load_root(load_metadata(klass, offsetof(Class, mirror_root)));
  mirror->reference = {facts_.known(KnownClass::Class), true, true};
  return mirror;
}

void Parser::initialize(ClassSlot klass) {
  // A static method runs only once its class is initialized, or while this very thread is initializing it.
  if ((klass == body_.holder && body_.is(kStatic)) || facts_.is_initialized(klass)) return;
  Node* node = graph_.make(Opcode::Initialize, Type::Void, {editor_.metadata(klass)});
  if (editor_.intern(node) == node) with_state(node);
}

void Parser::load_constant(u16 index) {
  Type type = constant_type(body_.file, index);
  switch (body_.file.tag(index)) {
    case Tag::Integer:
    case Tag::Float: return push(editor_.constant(type, body_.file.bits32(index)));
    case Tag::Long:
    case Tag::Double: return push(editor_.constant(type, static_cast<i64>(body_.file.bits64(index))));
    case Tag::Class: return push(mirror_of(class_operand(index)));
    default: break;
  }
  ValueFacts value = facts_.constant_at(body_.holder, index);
  if (value.is_known) return push(editor_.constant(type, value));
  Node* bits =
      load_metadata(resolve(), offsetof(ResolvedConstant, bits), type == Type::Reference ? Type::Long : kind_of(type));
  if (type != Type::Reference) return push(bits);
  Node* object = load_root(bits);
  object->reference.non_null = body_.file.tag(index) != Tag::Dynamic;
  push(object);
}

/// Null unless the field has one value for good.
Node* Parser::constant_field(const FieldFacts& field, Node* object, Name descriptor, bool is_static) {
  if (!object->is(Opcode::ObjectConstant) || field.holder == ClassSlot::None) return nullptr;
  // Behind a cast that is bound to fail, the object may be of any class.
  if (!is_static && !facts_.is_subtype(facts_.class_of(object->object()), field.holder)) return nullptr;
  if (field.is_call_site_target) {
    ObjectSlot target = facts_.call_site_target(object->object());
    graph_.is_revocable |= target != ObjectSlot::None;
    return target != ObjectSlot::None ? editor_.object(target) : nullptr;
  }
  if ((!field.is_constant && !field.is_stable) || (is_static && !facts_.is_initialized(field.holder))) return nullptr;
  Type type = type_of(descriptor[0]);
  ValueFacts value = facts_.field_value(object->object(), field.offset, type);
  if (!value.is_known || (!field.is_constant && value.is_default())) return nullptr;
  Node* constant = editor_.constant(type, value);
  if (field.is_stable) constant->scale = std::max(constant->scale, static_cast<u8>(descriptor.find_first_not_of('[')));
  return constant;
}

u16 Parser::flags_for(const FieldFacts& field, bool is_static) {
  if (field.is_volatile) return kOrdered;
  bool is_fixed = field.is_constant && (!is_static || facts_.is_initialized(field.holder));
  bool is_scoped = false;
  for (const Parser* parser = this; parser != nullptr; parser = parser->caller_) {
    // A constructor may store a final field as often as it likes.
    is_fixed &= !parser->block_->is_in_loop || parser->body_.name() != "<init>";
    is_scoped |= parser->body_.has(kScoped);
  }
  // Whether a memory session is still open must be read again after each safepoint.
  return is_fixed ? kImmutable : is_scoped ? kOpaque : 0;
}

void Parser::access_field(const Instruction& instruction) {
  Op op = instruction.op();
  bool is_static = op == Op::getstatic || op == Op::putstatic;
  Name descriptor = body_.file.member(instruction.constant()).descriptor;
  Node* value = op == Op::putstatic || op == Op::putfield ? pop() : nullptr;
  Access access{is_static ? nullptr : pop(), 0, type_of(descriptor[0])};

  FieldFacts field = facts_.field_at(scope_->method, instruction.constant(), op);
  Node* entry = field.holder == ClassSlot::None ? resolve() : nullptr;
  if (entry != nullptr) {
    if (is_static) access.base = load_root(load_metadata(entry, offsetof(ResolvedField, mirror)));
    access.index = load_metadata(entry, offsetof(ResolvedField, offset));
    access.flags = value != nullptr ? kOpaque : kOrdered;
  } else {
    if (is_static) initialize(field.holder);
    if (is_static) access.base = editor_.object(facts_.mirror(field.holder));
    access.offset = field.offset;
    access.flags = flags_for(field, is_static);
    access.holder = field.holder;
  }
  if (!is_static) check_non_null(access.base);

  if (value == nullptr) {
    if (Node* constant = constant_field(field, access.base, descriptor, is_static)) return push(constant);
    Node* loaded = editor_.load(access);
    if (loaded->kind == Type::Reference && loaded->is(Opcode::Load) && loaded == editor_.current()->nodes.last()) {
      loaded->reference = declared_type(body_, descriptor);
    }
    return push(loaded);
  }
  editor_.store(access, access.type == Type::Boolean ? editor_.convert(value, Type::Boolean) : value);
  if (entry == nullptr) return;
  Node* is_volatile = load_metadata(entry, offsetof(ResolvedField, is_volatile), Type::Boolean);
  Fork fork = editor_.branch(Condition::NotEqual, is_volatile, editor_.int_constant(0));
  editor_.enter(fork.yes);
  editor_.append(Opcode::Fence, Type::Void);
  fork.yes->is_cold = true;
  editor_.merge(std::array{fork.no, fork.yes});
}

Node* Parser::new_instance(Node* klass) {
  if (klass->is(Opcode::Metadata) && facts_.about(klass->klass()).is_allocatable) {
    initialize(klass->klass());
  }
  graph_.allocates = true;
  Node* object = with_state(editor_.append(Opcode::New, Type::Reference, {klass}));
  object->reference = {klass->klass(), klass->is(Opcode::Metadata), true};
  return object;
}

Node* Parser::new_array(Node* klass, Type element, Node* length) {
  Node* array = with_state(editor_.append(Opcode::NewArray, Type::Reference, {klass, length}));
  graph_.allocates = true;
  array->type = element;
  array->reference = {klass->klass(), klass->is(Opcode::Metadata), true};
  return array;
}

void Parser::allocate(const Instruction& instruction) {
  if (instruction.op() == Op::newarray) {
    Type element = instruction.element_type();
    return push(new_array(editor_.metadata(facts_.array_of(element)), element, pop()));
  }
  Node* klass = class_operand(instruction.constant());
  if (instruction.op() == Op::new_) return push(new_instance(klass));
  if (instruction.op() == Op::anewarray) {
    ClassSlot known = klass->is(Opcode::Metadata) ? facts_.array_of(klass->klass()) : ClassSlot::None;
    if (known != ClassSlot::None) return push(new_array(editor_.metadata(known), Type::Reference, pop()));
    return push(new_array(with_state(editor_.append(Opcode::ArrayClass, Type::Int, {klass})), Type::Reference, pop()));
  }
  std::span<Node*> inputs = arena_.array<Node*>(1 + instruction.dimensions());
  inputs[0] = klass;
  for (size_t i = instruction.dimensions(); i > 0; i--) inputs[i] = pop();
  Node* array = with_state(editor_.append(graph_.make(Opcode::NewMultiArray, Type::Reference, inputs)));
  array->reference = {klass->klass(), klass->is(Opcode::Metadata), true};
  push(array);
}

void Parser::cast(Node* object, Node* klass, bool by_interpreter) {
  if (!by_interpreter && throws_in_place() && !editor_.decide_type(object, klass)) {
    auto [is_null, present] = editor_.branch(Condition::Equal, object, editor_.null());
    Join passed(arena_, editor_);
    editor_.enter(is_null);
    passed.add(object);
    editor_.enter(present);
    if (present != nullptr) throw_unless(editor_.branch_on_type(object, klass), Fault::ClassCast, object, klass);
    passed.add(object);
    passed.finish();
    return editor_.learn_class(object, klass->klass());
  }
  if (Node* node = editor_.check_cast(object, klass)) by_interpreter ? leaves_to_interpreter(node) : with_state(node);
}

void Parser::check_type(const Instruction& instruction) {
  Node* object = pop();
  bool is_cast = instruction.op() == Op::checkcast;
  count_type(object);
  Join result(arena_, editor_);
  if (facts_.class_at(body_.holder, instruction.constant()) == ClassSlot::None) {
    // For null, the class is not resolved.
    auto [is_null, other] = editor_.branch(Condition::Equal, object, editor_.null());
    editor_.enter(is_null);
    result.add(is_cast ? object : editor_.int_constant(0));
    editor_.enter(other);
  }
  if (editor_.current() != nullptr) {
    Node* klass = class_operand(instruction.constant());
    if (klass->is(Opcode::Metadata)) assume_seen_type(object, klass);
    if (is_cast) cast(object, klass, false);
    result.add(is_cast ? object : editor_.instance_of(object, klass));
  }
  push(result.finish());
}

}  // namespace carafe::compiler
