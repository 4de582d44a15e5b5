// Memory, types, allocation, resolution and monitors.
#include "compiler/backend/x86_64/emitter.h"
#include "model/class.h"
#include "model/resolved.h"

namespace carafe::compiler {

using namespace asmjit::x86;

namespace {

/// Whether a locked instruction follows a volatile store before any load that must not overtake the store.
bool is_fenced_in_time(const Node* store) {
  using enum Opcode;
  for (const Node* node = store->next;; node = node->next) {
    if (node->is(CompareAndSet) || node->is(GetAndAdd) || node->is(GetAndSet) || node->is(MonitorExit) ||
        node->is(Fence))
      return true;
    if (node->is(Store) && node->has(kOrdered)) return true;
    bool is_plain = node->is(Load) && !node->has(kOrdered) && !node->has(kOpaque);
    if (!is_plain && !node->is(Store) && !node->is_function_of_inputs()) return false;
  }
}

}  // namespace

Mem Emitter::address() {
  u32 bytes = node_->type == Type::Reference && node_->has(kRaw) ? 8 : size_of(node_->type);
  if (std::optional<i32> displacement = constant_displacement(node_)) return ptr(in(0).r64(), *displacement, bytes);
  auto displacement = static_cast<i32>(node_->immediate);
  if (operand(0).isImm()) return ptr(in(1).r64(), displacement, bytes);
  return ptr(in(0).r64(), in(1).r64(), node_->scale, displacement, bytes);
}

void Emitter::load() {
  Mem source = address();
  switch (node_->type) {
    case Type::Boolean:
    case Type::Char: return void(movzx(out(), source));
    case Type::Byte:
    case Type::Short: return void(movsx(out(), source));
    case Type::Float: return void(movss(floating_out(), source));
    case Type::Double: return void(movsd(floating_out(), source));
    case Type::Reference:
      if (node_->has(kRaw)) break;
      load_reference(out(), source);
      return note_zero_flag();
    default: break;
  }
  mov(out(), source);
}

void Emitter::mark_card(const Mem& slot) {
  dirty_card(slot, r10);
  relocate(Relocation::Kind::CardTable, 0, 0, 1);
}

void Emitter::store() {
  Mem target = address();
  const Node* value = node_->input(2);
  if (operand(2).isImm()) {
    int unused_bits = 64 - 8 * static_cast<int>(target.size());
    mov(target, static_cast<i64>(static_cast<u64>(value->immediate) << unused_bits) >> unused_bits);
  } else if (is_floating(value->kind)) {
    emit(value->kind == Type::Double ? Inst::kIdMovsd : Inst::kIdMovss, target, floating_in(2));
  } else if (value->kind == Type::Reference) {
    facts_.cpu().bit_manipulation ? void(rorx(r10, in(2), kReferenceShift)) : encode_reference(r10, in(2));
    mov(target, r10d);
    if (!node_->has(kUnmarked)) mark_card(target);
  } else {
    mov(target, target.size() == 1 ? Gp(in(2).r8()) : target.size() == 2 ? Gp(in(2).r16()) : in(2));
  }
  if (node_->has(kOrdered) && !is_fenced_in_time(node_)) fence();
}

void Emitter::atomic() {
  bool is_reference = node_->type == Type::Reference;
  Type width = is_reference ? Type::Int : node_->type;
  Gp value = sized(kScratch, width);
  lea(r11, address());
  Mem target = ptr(r11, 0, value.size());
  is_reference ? encode_reference(r10, in(2)) : move_input(2, kScratch);
  if (node_->is(Opcode::GetAndAdd)) {
    lock().xadd(target, value);
  } else if (node_->is(Opcode::GetAndSet)) {
    xchg(target, value);
  } else {
    if (step_->output != kRax) movq(xmm15, rax);
    is_reference ? encode_reference(rax, in(3)) : move_input(3, kRax);
    lock().cmpxchg(target, value);
    node_->has(kWitness) ? mov(value, sized(kRax, width)) : sete(r10b);
    if (!node_->has(kWitness)) movzx(r10d, r10b);
    if (step_->output != kRax) movq(rax, xmm15);
  }
  mov(out(), sized(kScratch, node_->kind));
  if (node_->kind == Type::Reference) decode_reference(out());
  if (is_reference) mark_card(target);
}

/// Compares an interface with the first entry that it could have in the table of the class in r10.
void Emitter::probe_interfaces(Gp entry, ClassSlot interface) {
  mov(entry.r32(), kWideImmediate);
  relocate(Relocation::Kind::InterfaceHash, static_cast<u16>(interface));
  and_(entry.r32(), FIELD(r10, Class, interface_mask));
  add(entry.r32(), FIELD(r10, Class, interface_table));
  cmp(FIELD(entry, InterfaceEntry, interface), kWideImmediate);
  relocate(Relocation::Kind::Slot, static_cast<u16>(interface));
}

/// Sets the zero flag if the first input is an instance of the second.
void Emitter::test_type(const Label& if_null, bool is_near) {
  if (!node_->has(kNonNull)) {
    if (flags_value_ != node_->input(0) || flags_offset_ != offset()) test(in(0), in(0));
    if (is_near) short_();
    jz(if_null);
  }
  ClassSlot wanted = node_->input(1)->klass();
  ClassFacts facts = wanted != ClassSlot::None ? facts_.about(wanted) : ClassFacts{};
  if (!facts.is_leaf) load_class(r10, in(0));
  if (facts.is_interface && !node_->block->is_cold) {
    Label known = newLabel();
    probe_interfaces(r11, wanted);
    short_().je(known);
    if (!node_->is(Opcode::CheckCast)) {
      cmp(FIELD(r11, InterfaceEntry, interface), 1);  // an empty entry ends the search
      short_().jb(known);
    }
    move_input(1, kScratch2);
    call_stub(Stub::Implements);
    bind(known);
    return;
  }
  if (wanted == ClassSlot::None || (!facts.is_leaf && facts.depth == Class::kNotInDisplay)) {
    move_input(1, kScratch2);
    return call_stub(Stub::IsSubtype);
  }
  auto in_display = static_cast<i32>(offsetof(Class, display) + facts.depth * sizeof(Low<Class>));
  cmp(facts.is_leaf ? dword_ptr(in(0), Object::kClassOffset) : dword_ptr(r10, in_display), kWideImmediate);
  relocate(Relocation::Kind::Slot, static_cast<u16>(wanted));
}

/// Succeeds at once where the array's component is in the display of the value's class.
void Emitter::check_store() {
  SlowPath path = add_slow_path(true);
  if (!node_->has(kNonNull)) {
    test(in(0), in(0));
    short_().jz(path.back);
  }
  load_class(r11, in(1));
  mov(r11d, FIELD(r11, Class, component));
  movzx(r10d, FIELD(r11, Class, depth));
  shl(r10d, 2);
  add(r10d, dword_ptr(in(0), Object::kClassOffset));
  cmp(dword_ptr(r10, offsetof(Class, display)), r11d);
  jne(path.entry);
  bind(path.back);
}

void Emitter::retry_check_store(const SlowPath& path) {
  load_class(r10, in(0));
  call_stub(Stub::IsSubtype);
  je(path.back);
}

// In words, from the last down to the one that has the length. The bytes past an array's end are zero.
void Emitter::equal_bytes() {
  Label next = newLabel(), done = newLabel();
  mov(r10d, dword_ptr(in(0), Array::kLengthOffset));
  cmp(r10d, dword_ptr(in(1), Array::kLengthOffset));
  short_().jne(done);
  array_size(r10, Type::Byte);
  bind(next);
  mov(r11, ptr(in(0), r10, 0, -8));
  cmp(r11, ptr(in(1), r10, 0, -8));
  short_().jne(done);
  sub(r10, 8);
  cmp(r10, Array::kLengthOffset);
  jne(next);
  bind(done);
  sete(out().r8());
  movzx(out(), out().r8());
}

void Emitter::count() {
  auto cell = static_cast<u32>(node_->immediate * sizeof(u32));
  if (node_->is(Opcode::Count)) {
    inc(absolute(4));
    return relocate(Relocation::Kind::Profile, node_->slot, cell);
  }
  move_input(0, kScratch);
  mov(r11d, kWideImmediate);
  relocate(Relocation::Kind::Profile, node_->slot, cell);
  call_stub(Stub::CountType);
}

void Emitter::poll(const Label& slow) {
  if (charges_budget(graph_.level)) {
    dec(absolute(4));
    relocate(Relocation::Kind::Slot, static_cast<u16>(facts_.subject()), offsetof(Method, budget));
    js(slow);
  }
  check_stack(slow);
}

void Emitter::emit_fast_path() {
  SlowPath path = add_slow_path(true);
  switch (node_->opcode) {
    case Opcode::Poll: poll(path.entry); break;
    case Opcode::Resolve: resolve(path.entry); break;
    case Opcode::Initialize:
      cmp(absolute(1), static_cast<int>(ClassState::Initialized));
      relocate(Relocation::Kind::Slot, node_->input(0)->slot, offsetof(Class, state), 1);
      jne(path.entry);
      break;
    case Opcode::ArrayClass:
      mov(out(), FIELD(in(0).r64(), Class, array_class));
      test(out(), out());
      jz(path.entry);
      break;
    case Opcode::New: new_instance(path.entry); break;
    case Opcode::NewArray: new_array(path.entry); break;
    case Opcode::NewMultiArray: jmp(path.entry); break;
    default: monitor(path.entry);
  }
  bind(path.back);
}

void Emitter::resolve(const Label& slow) {
  MethodSlot method = node_->state->scope->method;
  MethodBody body = facts_.body_of(method);
  Instruction instruction(body.code(), node_->state->bci);
  Gp entry = out().r64();
  mov(out(), absolute(4));
  relocate(Relocation::Kind::ResolvedTable, static_cast<u16>(body.holder), instruction.constant() * sizeof(Low<void>));
  Label candidate = newLabel();
  bind(candidate);
  test(out(), out());
  jz(slow);
  if (instruction.op() == Op::invokedynamic) {
    Label found = newLabel();
    cmp(FIELD(entry, ResolvedCall, site), kWideImmediate);
    relocate(Relocation::Kind::Bytecode, static_cast<u16>(method), instruction.bci());
    short_().je(found);
    mov(out(), FIELD(entry, ResolvedCall, next));
    jmp(candidate);
    bind(found);
  } else if (in_range(instruction.op(), Op::getstatic, Op::invokeinterface)) {
    Mem ready = instruction.has(kInvokes) ? FIELD(entry, ResolvedCall, ready) : FIELD(entry, ResolvedField, ready);
    test(ready, ready_bit(static_cast<u8>(instruction.op())));
    jz(slow);
  }
}

void Emitter::write_header() {
  Mem klass = dword_ptr(out(), Object::kClassOffset);
  if (!node_->input(0)->is(Opcode::Metadata)) return void(mov(klass, in(0)));
  mov(klass, kWideImmediate);
  relocate(Relocation::Kind::Slot, node_->input(0)->slot);
}

void Emitter::new_instance(const Label& slow) {
  ClassSlot klass = node_->input(0)->klass();
  if (klass != ClassSlot::None && facts_.about(klass).is_allocatable) {
    allocate(out(), asmjit::Imm(facts_.about(klass).instance_size), r10, slow);
  } else {
    move_input(0, kScratch2);
    mov(r11d, FIELD(r11, Class, quick_size));
    test(r11d, r11d);
    jz(slow);
    allocate(out(), r11, r10, slow);
  }
  write_header();
}

// A negative length counts as more than any buffer holds.
void Emitter::new_array(const Label& slow) {
  const Node* length = node_->input(1);
  if (length->is_constant() && length->immediate >= 0 && length->immediate <= UINT16_MAX) {
    allocate(out(), asmjit::Imm(Array::size_for(node_->type, length->immediate)), r10, slow);
  } else {
    move_input(1, kScratch2);
    array_size(r11, node_->type);
    allocate(out(), r11, r10, slow);
  }
  write_header();
  emit(Inst::kIdMov, dword_ptr(out(), Array::kLengthOffset), operand(1));
}

/// The slow path finds rax in the second scratch register.
void Emitter::monitor(const Label& slow) {
  mov(r11, rax);
  Gp object = in(0) == rax ? Gp(r11) : in(0);
  node_->is(Opcode::MonitorEnter) ? lock_object(object, r10, slow) : unlock_object(object, r10, slow);
  mov(rax, r11);
}

}  // namespace carafe::compiler
