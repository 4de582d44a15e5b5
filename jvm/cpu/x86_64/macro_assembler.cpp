#include "cpu/x86_64/macro_assembler.h"

#include "cpu/x86_64/stubs.h"
#include "heap/barrier.h"
#include "model/class.h"
#include "model/resolved.h"

namespace carafe {

using namespace asmjit::x86;

namespace {

class FatalErrors final : public asmjit::ErrorHandler {
 public:
  void handleError(asmjit::Error /*error*/, const char* message, asmjit::BaseEmitter* /*origin*/) override {
    fatal("cannot encode an instruction: %s", message);
  }
};

FatalErrors& fatal_errors = *new FatalErrors;

Mem lock_word_of(const Gp& object) { return dword_ptr(object, Object::kLockWordOffset); }

Mem sized(Mem memory, u32 bytes) {
  memory.setSize(bytes);
  return memory;
}

}  // namespace

MacroAssembler::MacroAssembler() {
  holder.init(asmjit::Environment(asmjit::Arch::kX64));
  holder.setErrorHandler(&fatal_errors);
  holder.attach(this);
}

MacroAssembler::~MacroAssembler() = default;

bool MacroAssembler::try_install(Code& code) {
  CHECK(!holder.hasUnresolvedLinks());
  // All targets are in low memory, so the table of far addresses that asmjit plans for stays empty.
  size_t bytes = offset();
  if (!code_space::allocate(code, bytes)) return false;
  holder.flatten();
  CHECK(holder.relocateToBase(code.start) == asmjit::kErrorOk);
  std::memcpy(pointer_at<void>(code.start), holder.textSection()->data(), bytes);
  return true;
}

Address MacroAssembler::install(Code& code) {
  if (!try_install(code)) fatal("out of space for code");
  return code.start;
}

Address MacroAssembler::address_at(const Label& label) const {
  return holder.baseAddress() + holder.labelOffset(label);
}

void MacroAssembler::enter_frame() {
  push(rbp);
  mov(rbp, rsp);
}

void MacroAssembler::call_address(const void* function) {
  mov(rax, address_of(function));
  call(rax);
}

void MacroAssembler::call_keeping_registers(const void* function, std::initializer_list<Gp> arguments) {
  constexpr int kRegisters = 16;
  const CallingConvention& native = native_convention();
  auto general_slot = [](u32 number) { return qword_ptr(rbp, -8 * static_cast<int>(number + 1)); };
  auto each_register = [&](auto general, auto floating) {
    for (int i = 0; i < kRegisters; i++) {
      if (i != kRax && i != kRsp && i != kRbp) general(gp(i), general_slot(i));
      if ((native.preserved_floating >> i & 1) == 0) floating(xmm(i), ptr(rbp, -8 * kRegisters - 16 * (i + 1)));
    }
  };
  enter_frame();
  sub(rsp, 24 * kRegisters + native.shadow_bytes);
  and_(rsp, -16);
  mov(general_slot(kRax), rax);
  each_register([&](const Gp& r, const Mem& m) { mov(m, r); }, [&](const Xmm& r, const Mem& m) { movups(m, r); });
  const Register* next = native.general.data();
  for (const Gp& argument : arguments) mov(gp(*next++), general_slot(argument.id()));
  call_address(function);
  each_register([&](const Gp& r, const Mem& m) { mov(r, m); }, [&](const Xmm& r, const Mem& m) { movups(r, m); });
  leave();
}

void MacroAssembler::load_reference(Gp result, Mem slot) {
  mov(result.r32(), sized(slot, 4));
  decode_reference(result);
}

void MacroAssembler::decode_reference(Gp reference) { shl(reference, kReferenceShift); }

void MacroAssembler::encode_reference(Gp result, Gp reference) {
  if (result != reference) mov(result, reference);
  shr(result, kReferenceShift);
}

void MacroAssembler::store_reference(Mem slot, Gp value, Gp temporary) {
  encode_reference(temporary, value);
  mov(sized(slot, 4), temporary.r32());
  dirty_card(slot, temporary);
}

void MacroAssembler::dirty_card(Mem slot, Gp temporary) {
  lea(temporary, slot);
  shr(temporary, heap::kCardShift);
  mov(byte_ptr(temporary, static_cast<i32>(address_of(heap::card_table))), heap::kDirtyCard);
}

void MacroAssembler::load_class(Gp result, Gp object) { mov(result.r32(), dword_ptr(object, Object::kClassOffset)); }

void MacroAssembler::find_interface(Gp entry, Gp klass, Gp interface, Gp temporary, const Label& missing) {
  Label probe = newLabel(), found = newLabel();
  mov(temporary.r32(), FIELD(interface, Class, interface_hash));
  bind(probe);
  and_(temporary.r32(), FIELD(klass, Class, interface_mask));
  mov(entry.r32(), FIELD(klass, Class, interface_table));
  add(entry.r32(), temporary.r32());
  cmp(FIELD(entry, InterfaceEntry, interface), interface.r32());
  short_().je(found);
  add(temporary.r32(), sizeof(InterfaceEntry));
  cmp(FIELD(entry, InterfaceEntry, interface), 0);
  jne(probe);
  jmp(missing);
  bind(found);
}

void MacroAssembler::check_subtype(Gp klass, Gp wanted, Gp temporary, Gp temporary2, const Label& failed) {
  Label done = newLabel(), not_interface = newLabel();
  movzx(temporary.r32(), FIELD(wanted, Class, depth));
  cmp(dword_ptr(klass, temporary, 2, offsetof(Class, display)), wanted.r32());
  short_().je(done);
  cmp(temporary.r32(), Class::kNotInDisplay);
  jne(failed);
  cmp(klass.r32(), wanted.r32());
  short_().je(done);
  test(FIELD(wanted, Class, flags), kInterface);
  short_().jz(not_interface);
  find_interface(temporary, klass, wanted, temporary2, failed);
  short_().jmp(done);
  bind(not_interface);
  push(klass);
  push(wanted);
  mov(temporary.r32(), stubs.is_subtype);
  call(temporary);
  jne(failed);
  bind(done);
}

void MacroAssembler::select_method(Gp target, Gp receiver, Gp temporary, Gp temporary2, Gp temporary3,
                                   const Label& unselected) {
  Gp method = gp(kMethodRegister);
  Label done = newLabel(), by_interface = newLabel();
  mov(method.r32(), FIELD(target, CallTarget, method));
  cmp(FIELD(target, CallTarget, dispatch), static_cast<int>(Dispatch::Virtual));
  short_().jb(done);
  load_class(temporary, receiver);
  short_().ja(by_interface);
  mov(method.r32(), FIELD(target, CallTarget, index));
  mov(method.r32(), dword_ptr(temporary, method, 2, Class::vtable_offset()));
  short_().jmp(done);
  bind(by_interface);
  mov(method.r32(), FIELD(target, CallTarget, interface));
  find_interface(temporary2, temporary, method, temporary3, unselected);
  mov(temporary2.r32(), FIELD(temporary2, InterfaceEntry, methods));
  mov(method.r32(), FIELD(target, CallTarget, index));
  mov(method.r32(), dword_ptr(temporary2, method, 2));
  test(method.r32(), method.r32());
  jz(unselected);
  bind(done);
}

void MacroAssembler::allocate(Gp result, const asmjit::Operand& size, Gp temporary, const Label& slow) {
  mov(result, THREAD_FIELD(buffer.top));
  lea(temporary, size.isImm() ? ptr(result, size.as<asmjit::Imm>().valueAs<i32>()) : ptr(result, size.as<Gp>()));
  cmp(temporary, THREAD_FIELD(buffer.end));
  ja(slow);
  mov(THREAD_FIELD(buffer.top), temporary);
}

void MacroAssembler::array_size(Gp size, Type element) {
  constexpr i32 kRounding = kObjectAlignment - 1;
  lea(size, ptr(Array::elements_offset(element) + kRounding, size, size_shift_of(element)));
  and_(size, ~kRounding);
}

void MacroAssembler::lock_object(Gp object, Gp temporary, const Label& slow) {
  Label exchange = newLabel();
  mov(eax, lock_word_of(object));
  mov(temporary.r32(), THREAD_FIELD(thin_lock));
  test(eax, eax);
  short_().jz(exchange);
  // Held by this thread, with room for one more recursion, exactly if what differs is below the full count.
  xor_(temporary.r32(), eax);
  ror(temporary.r32(), lock_word::kPayloadShift);
  cmp(temporary.r32(), lock_word::kRecursionMask / lock_word::kOneRecursion);
  jae(slow);
  lea(temporary.r32(), ptr(rax, lock_word::kOneRecursion));
  bind(exchange);
  lock().cmpxchg(lock_word_of(object), temporary.r32());
  jne(slow);
}

void MacroAssembler::unlock_object(Gp object, Gp temporary, const Label& slow) {
  Label exchange = newLabel();
  mov(eax, lock_word_of(object));
  mov(temporary.r32(), THREAD_FIELD(thin_lock));
  xor_(temporary.r32(), eax);
  short_().jz(exchange);
  test(temporary.r32(), static_cast<i32>(~lock_word::kRecursionMask));
  jnz(slow);
  lea(temporary.r32(), ptr(rax, -static_cast<i32>(lock_word::kOneRecursion)));
  bind(exchange);
  lock().cmpxchg(lock_word_of(object), temporary.r32());
  jne(slow);
}

void MacroAssembler::check_stack(const Label& slow) {
  cmp(rsp, THREAD_FIELD(stack_check));
  jb(slow);
}

void MacroAssembler::divide(Gp divisor, bool is_long) {
  auto at_width = [&](const Gp& r) { return is_long ? Gp(r.r64()) : Gp(r.r32()); };
  Label ordinary = newLabel(), done = newLabel();
  cmp(at_width(divisor), -1);
  short_().jne(ordinary);
  neg(at_width(rax));
  xor_(edx, edx);
  short_().jmp(done);
  bind(ordinary);
  if (is_long) {
    cqo();
  } else {
    cdq();
  }
  idiv(at_width(divisor));
  bind(done);
}

void MacroAssembler::truncate(Gp result, Xmm value, Type from, Type to) {
  bool is_double = from == Type::Double;
  Gp narrow_result = to == Type::Long ? Gp(result.r64()) : Gp(result.r32());
  Label done = newLabel(), is_number = newLabel();
  emit(is_double ? Inst::kIdCvttsd2si : Inst::kIdCvttss2si, narrow_result, value);
  // The instruction gives MIN_VALUE for whatever does not fit, and only that overflows when 1 is taken from it.
  cmp(narrow_result, 1);
  short_().jno(done);
  emit(is_double ? Inst::kIdUcomisd : Inst::kIdUcomiss, value, value);
  short_().jnp(is_number);
  xor_(result.r32(), result.r32());
  short_().jmp(done);
  bind(is_number);
  // MAX_VALUE, plus the sign bit.
  emit(is_double ? Inst::kIdMovmskpd : Inst::kIdMovmskps, result.r32(), value);
  and_(result.r32(), 1);
  dec(narrow_result);
  btc(narrow_result, 8 * size_of(to) - 1);
  bind(done);
}

void MacroAssembler::compare_floating(Gp result, Xmm left, Xmm right, Type type, int if_unordered) {
  Label done = newLabel();
  emit(type == Type::Double ? Inst::kIdUcomisd : Inst::kIdUcomiss, left, right);
  mov(result.r32(), if_unordered);
  short_().jp(done);
  mov(result.r32(), 0);
  seta(result.r8());
  sbb(result.r32(), 0);
  bind(done);
}

void MacroAssembler::narrow(Gp value, Type type) {
  switch (type) {
    case Type::Boolean: and_(value.r32(), 1); break;
    case Type::Byte: movsx(value.r32(), value.r8()); break;
    case Type::Char: movzx(value.r32(), value.r16()); break;
    case Type::Short: movsx(value.r32(), value.r16()); break;
    default: break;
  }
}

void MacroAssembler::save_argument(Mem slot, ArgumentLocation from) {
  if (from.kind == ArgumentLocation::Stack) mov(rax, ptr(rbp, 16 + static_cast<i32>(from.index)));
  if (from.kind == ArgumentLocation::Floating) {
    movq(slot, xmm(from.index));
  } else {
    mov(slot, gp(from.kind == ArgumentLocation::General ? from.index : u32{kRax}));
  }
}

void MacroAssembler::publish_link(Mem link, const Label& returned) {
  lea(rax, ptr(returned));
  mov(link.cloneAdjusted(8), rax);
  mov(link, rbp);
  lea(rax, link);
  mov(THREAD_FIELD(last_frame), rax);
}

void MacroAssembler::normalize_native_result(Type type) {
  if (type == Type::Boolean) {
    test(al, al);
    setnz(al);
  }
  narrow(rax, type);
}

void MacroAssembler::fence() { lock().add(dword_ptr(rsp, -64), 0); }

}  // namespace carafe
