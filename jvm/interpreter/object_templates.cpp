// Arrays, fields, allocation, type checks and monitors.
#include "interpreter/generator.h"

#include "runtime/known.h"
#include "runtime/slow_paths.h"

namespace carafe::interpreter {

using namespace asmjit::x86;

namespace {

/// In the order of iaload to saload, and of iastore to sastore.
constexpr Type kElementTypes[] = {Type::Int,       Type::Long, Type::Float, Type::Double,
                                  Type::Reference, Type::Byte, Type::Char,  Type::Short};

Object* new_primitive_array(Thread* thread, u32 type, i32 length) {
  return slow_path::new_array(thread, known::primitive_array_class(static_cast<Type>(type)), length);
}

Mem with_size(Mem memory, Type type) {
  memory.setSize(size_of(type));
  return memory;
}

}  // namespace

/// Pushes the value.
void Generator::load_typed(Type type, const Mem& from) {
  switch (type) {
    case Type::Reference: load_reference(rax, from); break;
    case Type::Boolean:
    case Type::Char: movzx(eax, with_size(from, type)); break;
    case Type::Byte:
    case Type::Short: movsx(eax, with_size(from, type)); break;
    default: mov(slots_of(type) == 2 ? Gp(rax) : Gp(eax), with_size(from, type));
  }
  push_value(rax, slots_of(type));
}

void Generator::store_typed(Type type, const Mem& to, Gp value) {
  if (type == Type::Reference) return store_reference(to, value, value);
  if (type == Type::Boolean) narrow(value, type);
  const Gp by_size[] = {value.r8(), value.r16(), value.r32(), value.r64()};
  mov(with_size(to, type), by_size[size_shift_of(type)]);
}

/// Checks the array and index that lie under a value of this many slots, and leaves them in rdi and rsi.
Mem Generator::element(Type type, int value_slots) {
  mov(esi, slot(value_slots, 4));
  mov(rdi, slot(value_slots + 1));
  check_null(rdi);
  mov(edx, dword_ptr(rdi, Array::kLengthOffset));
  cmp(esi, edx);
  jae(out_of_bounds_);
  return ptr(rdi, rsi, size_shift_of(type), static_cast<i32>(Array::elements_offset(type)));
}

void Generator::array_load() {
  Type type = kElementTypes[distance_from(Op::iaload, op_)];
  Mem from = element(type, 0);
  add(rsp, 16);
  load_typed(type, from);
  next();
}

void Generator::array_store() {
  Type type = kElementTypes[distance_from(Op::iastore, op_)];
  Mem to = element(type, slots_of(type));
  mov(rax, slot(0));
  Label store = newLabel();
  if (type == Type::Reference) {
    test(rax, rax);
    jz(store);
    load_class(rcx, rax);
    load_class(rdx, rdi);
    mov(edx, FIELD(rdx, Class, component));
    check_subtype(rcx, rdx, r8, r9, out_of_line([this] {
                    mov(rsi, rax);
                    call_vm(slow_path::throw_array_store);
                  }));
  } else if (type == Type::Byte) {
    load_class(rdx, rdi);
    cmp(FIELD(rdx, Class, type), static_cast<int>(Type::Boolean));
    short_().jne(store);
    narrow(rax, Type::Boolean);
  }
  bind(store);
  store_typed(type, to, rax);
  add(rsp, 8 * (2 + slots_of(type)));
  next();
}

/// The commonest first. A float is handled as an int, and a double as a long.
void Generator::for_each_field_type(Gp resolved, const std::function<void(Type)>& body) {
  movzx(edx, FIELD(resolved, ResolvedField, type));
  for (Type type :
       {Type::Reference, Type::Int, Type::Boolean, Type::Long, Type::Byte, Type::Char, Type::Double, Type::Float}) {
    Label other = newLabel();
    cmp(edx, static_cast<int>(type));
    jne(other);
    body(type);
    bind(other);
  }
  body(Type::Short);
}

void Generator::field_access() {
  bool is_static = op_ == Op::getstatic || op_ == Op::putstatic;
  bool is_store = op_ == Op::putstatic || op_ == Op::putfield;
  load_member(offsetof(ResolvedField, ready));
  mov(esi, FIELD(rax, ResolvedField, offset));
  if (is_static) {
    mov(edi, FIELD(rax, ResolvedField, mirror));
    mov(rdi, ptr(rdi));
  }
  for_each_field_type(rax, [&](Type type) {
    if (is_store) pop_value(rcx, slots_of(type));
    if (!is_static) {
      pop(rdi);
      check_null(rdi);
    }
    if (is_store) {
      store_typed(type, ptr(rdi, rsi), rcx);
      Label done = newLabel();
      cmp(FIELD(rax, ResolvedField, is_volatile), 0);
      short_().je(done);
      fence();
      bind(done);
    } else {
      load_typed(type, ptr(rdi, rsi));
    }
    next();
  });
}

void Generator::new_instance() {
  Label done = newLabel();
  Label slow = out_of_line([=, this] {
    call_vm(slow_path::new_instance);
    jmp(done);
  });
  load_loadable();
  mov(esi, eax);
  mov(ecx, FIELD(rsi, Class, quick_size));
  test(ecx, ecx);
  jz(slow);
  allocate(rax, rcx, rdx, slow);
  mov(dword_ptr(rax, Object::kClassOffset), esi);
  bind(done);
  push(rax);
  next();
}

void Generator::new_array() {
  if (op_ == Op::anewarray) {
    load_loadable();
    mov(esi, eax);
  } else {
    movzx(esi, byte_ptr(kInstruction, 1));
  }
  pop(rdx);
  if (op_ == Op::anewarray) {
    call_vm(slow_path::new_object_array);
  } else {
    call_vm(new_primitive_array);
  }
  push(rax);
  next();
}

void Generator::new_multi_array() {
  load_loadable();
  mov(esi, eax);
  movzx(edx, byte_ptr(kInstruction, 3));
  mov(rcx, rsp);
  call_vm(slow_path::new_multi_array);
  movzx(edx, byte_ptr(kInstruction, 3));
  lea(rsp, ptr(rsp, rdx, 3));
  push(rax);
  next();
}

void Generator::type_check() {
  // Null passes a cast, and its slot already reads as the 0 that instanceof gives.
  Label done = newLabel();
  cmp(slot(0), 0);
  je(done);
  load_loadable();
  mov(rsi, slot(0));
  load_class(rcx, rsi);
  if (op_ == Op:: instanceof) {
    mov(slot(0), 0);
    check_subtype(rcx, rax, r8, r9, done);
    mov(slot(0), 1);
  } else {
    check_subtype(rcx, rax, r8, r9, out_of_line([this] {
                    mov(edx, eax);
                    call_vm(slow_path::throw_class_cast);
                  }));
  }
  bind(done);
  next();
}

/// Leaves the frame's Method in rax.
void Generator::first_monitor_slot(Gp result, Gp count) {
  load_method(rax);
  movzx(result.r32(), FIELD(rax, Method, max_locals));
  neg(result);
  lea(result, ptr(rbp, result, 3, local_offset(0)));
  movzx(count.r32(), FIELD(rax, Method, monitor_slots));
}

// There is a slot for each monitorenter instruction, so only one that is reached again while its lock is still held
// can find none free. Such a lock is taken all the same, and is not checked when the method ends.
void Generator::monitor_enter() {
  Label search = newLabel(), take = newLabel(), done = newLabel();
  pop(rsi);
  check_null(rsi);
  first_monitor_slot(rdi, rcx);
  add(rdi, 8);
  bind(search);
  sub(ecx, 1);
  jb(take);
  sub(rdi, 8);
  cmp(qword_ptr(rdi), 0);
  jne(search);
  mov(ptr(rdi), rsi);
  bind(take);
  lock_object(rsi, rcx, out_of_line([=, this] {
                call_vm(slow_path::monitor_enter);
                jmp(done);
              }));
  bind(done);
  next();
}

void Generator::monitor_exit() {
  Label search = newLabel(), release = newLabel(), done = newLabel();
  pop(rsi);
  check_null(rsi);
  // From the last slot, so that a synchronized method's own is found only if no other holds the object.
  first_monitor_slot(rdi, rcx);
  neg(rcx);
  bind(search);
  add(rcx, 1);
  jg(release);
  cmp(ptr(rdi, rcx, 3), rsi);
  jne(search);
  mov(qword_ptr(rdi, rcx, 3), 0);
  bind(release);
  unlock_object(rsi, rcx, out_of_line([=, this] {
                  call_vm(slow_path::monitor_exit);
                  jmp(done);
                }));
  bind(done);
  next();
}

}  // namespace carafe::interpreter
