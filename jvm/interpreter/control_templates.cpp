// Entering and leaving methods, branches, calls and exceptions.
#include "classfile/frame_kinds.h"
#include "cpu/x86_64/adapters.h"
#include "cpu/x86_64/stubs.h"
#include "interpreter/generator.h"
#include "interpreter/support.h"
#include "runtime/hooks.h"
#include "runtime/known.h"
#include "runtime/slow_paths.h"

namespace carafe::interpreter {

using namespace asmjit::x86;

namespace {

static_assert(kMethodRegister == kRbx);

/// Calls the compiled loop in rax. The interpreted frame under it now returns to this code, not the interpreter's, so
/// stack walks see nothing in it.
Address generate_loop_adapter() {
  MacroAssembler a;
  a.mov(gp(kJavaConvention.general[0]), rbp);
  a.mov(rbx, ptr(rbp, kMethodOffset));
  a.and_(rsp, -16);
  a.call(rax);
  a.mov(rbx, ptr(rbp, kMethodOffset));
  for (Type type : {Type::Void, Type::Long, Type::Float, Type::Double, Type::Int}) {
    Label other = a.newLabel();
    if (type != Type::Int) {
      a.cmp(FIELD(rbx, Method, result), static_cast<int>(type));
      a.jne(other);
    }
    if (is_floating(type)) a.movq(rax, xmm0);
    a.mov(edx, unused_result_bytes(type));
    a.leave();
    a.ret();
    a.bind(other);
  }
  return a.install_stub();
}

}  // namespace

void Generator::method_entry() {
  Label copy = newLabel(), copied = newLabel(), counted = newLabel(), has_monitors = newLabel();
  Label fits = newLabel();
  Label overflow = out_of_line([=, this] {
    mov(rsi, rax);
    mov(rdi, ptr(rsp));
    mov(r8, rbp);
    call_keeping_registers(reinterpret_cast<void*>(slow_path::may_use_reserve), {r15, rsi, r8, rdi});
    test(al, al);
    jnz(fits);
    mov(rax, address_of(reinterpret_cast<void*>(slow_path::throw_stack_overflow)));
    jmp(asmjit::imm(stubs.call_vm));
  });
  Label hot = out_of_line([=, this] {
    mov(rax, address_of(reinterpret_cast<void*>(entered_method)));
    call(asmjit::imm(stubs.call_vm));
    movzx(edx, FIELD(rbx, Method, monitor_slots));
    test(al, al);
    jz(counted);
    // The collector may have moved the arguments, and it knows only the copies.
    Label give_back = newLabel(), given = newLabel();
    movzx(ecx, FIELD(rbx, Method, argument_slots));
    lea(rsi, ptr(rbp, local_offset(0)));
    bind(give_back);
    sub(ecx, 1);
    jb(given);
    mov(rax, ptr(rsi));
    mov(ptr(rbp, rcx, 3, 16), rax);
    sub(rsi, 8);
    jmp(give_back);
    bind(given);
    leave();
    jmp(FIELD(rbx, Method, interpreter_entry));
  });

  bind(entry_ = newLabel());
  movzx(ecx, FIELD(rbx, Method, max_locals));
  movzx(edx, FIELD(rbx, Method, monitor_slots));
  movzx(eax, FIELD(rbx, Method, max_stack));
  add(ecx, edx);
  add(eax, ecx);
  neg(rax);
  lea(rax, ptr(rsp, rax, 3));
  cmp(rax, THREAD_FIELD(stack_limit));
  jb(overflow);
  bind(fits);

  enter_frame();
  mov(kInstruction, FIELD(rbx, Method, bytecode));
  mov(eax, FIELD(rbx, Method, holder));
  mov(kResolved.r32(), FIELD(rax, Class, resolved));
  push(rbx);
  push(kInstruction);
  push(kEntering);
  push(kResolved);
  movzx(eax, FIELD(rbx, Method, argument_slots));
  test(eax, eax);
  short_().jz(copied);
  bind(copy);
  push(qword_ptr(rbp, rax, 3, 8));
  sub(eax, 1);
  jnz(copy);
  bind(copied);
  // The other locals stay as they are: no map says that they hold anything.
  neg(rcx);
  lea(rsp, ptr(rbp, rcx, 3, local_offset(-1)));
  sub(FIELD(rbx, Method, budget), Compiler::kCallCost);
  js(hot);
  check_stack(hot);
  bind(counted);
  test(edx, edx);
  jnz(has_monitors);
  start_method();

  Label locked = newLabel(), has_object = newLabel();
  bind(has_monitors);
  lea(rdi, ptr(rsp, rdx, 3, -8));
  Label clear = newLabel();
  bind(clear);
  mov(qword_ptr(rsp, rdx, 3, -8), 0);
  sub(edx, 1);
  jnz(clear);
  test(FIELD(rbx, Method, flags), kSynchronized);
  jz(locked);
  mov(rsi, ptr(rbp, local_offset(0)));
  test(FIELD(rbx, Method, flags), kStatic);
  jz(has_object);
  mov(esi, FIELD(rbx, Method, holder));
  mov(esi, FIELD(rsi, Class, mirror_root));
  mov(rsi, ptr(rsi));
  bind(has_object);
  mov(ptr(rdi), rsi);
  lock_object(rsi, rcx, out_of_line([=, this] {
                call_vm(slow_path::monitor_enter);
                jmp(locked);
              }));
  bind(locked);
  start_method();

  bind(execute_ = newLabel());
  reload_registers();
  next(0);
}

// An object becomes finalizable when Object's constructor has run (JLS 12.6.1).
void Generator::object_constructor() {
  bind(object_constructor_ = newLabel());
  mov(rax, slot(1));
  load_class(rax, rax);
  cmp(FIELD(rax, Class, has_finalizer), 0);
  jne(out_of_line([this] {
    mov(rbx, address_of(&known::register_finalizer));
    mov(rbx, ptr(rbx));
    jmp(FIELD(rbx, Method, interpreter_entry));
  }));
  mov(edx, unused_result_bytes(Type::Void));
  ret();
}

void Generator::reload_registers() {
  mov(rsp, ptr(rbp, kStackTopOffset));
  add(rsp, rbp);
  mov(kInstruction, ptr(rbp, kInstructionOffset));
  mov(kResolved, ptr(rbp, kResolvedOffset));
}

void Generator::exception_landing() {
  bind(landing_ = newLabel());
  mov(rsi, rax);
  first_monitor_slot(rdi, rcx);
  neg(rcx);
  lea(rsp, ptr(rdi, rcx, 3, 8));
  mov(kInstruction, ptr(rbp, kInstructionOffset));
  call_vm(find_handler);
  reload_registers();
  test(kInstruction, kInstruction);
  jz(out_of_line([this] {
    leave();
    jmp(asmjit::imm(stubs.throw_exception));
  }));
  push(rax);
  next(0);
}

void Generator::loop_entry() {
  call_vm(branched_back);
  test(rax, rax);
  jnz(out_of_line([this] { jmp(asmjit::imm(generate_loop_adapter())); }));
  next(0);
}

void Generator::branch() {
  Label forward = newLabel();
  add(kInstruction, rdx);
  test(rdx, rdx);
  short_().jg(forward);
  load_method(rax);
  sub(FIELD(rax, Method, budget), 1);
  js(hot_loop_);
  check_stack(hot_loop_);
  bind(forward);
  next(0);
}

void Generator::jump() {
  if (op_ == Op::jsr || op_ == Op::jsr_w) {
    load_method(rcx);
    mov(rax, return_address_slot(info_of(op_).length));
    add(rax, kInstruction);
    sub(rax, FIELD(rcx, Method, bytecode));
    push(rax);
  }
  if (op_ == Op::goto_w || op_ == Op::jsr_w) {
    load_i32(rdx, dword_ptr(kInstruction, 1));
  } else {
    load_u16(rdx);
    movsx(rdx, dx);
  }
  branch();
}

void Generator::conditional_branch() {
  // In the order of ifeq to ifle, which the other families repeat.
  constexpr CondCode kConditions[] = {CondCode::kE,  CondCode::kNE, CondCode::kL,
                                      CondCode::kGE, CondCode::kG,  CondCode::kLE};
  const char* operands = info_of(op_).pops;
  Gp left = operands[0] == 'I' ? Gp(eax) : Gp(rax), right = operands[0] == 'I' ? Gp(ecx) : Gp(rcx);
  if (operands[1] != 0) pop(rcx);
  pop(rax);
  if (operands[1] != 0) {
    cmp(left, right);
  } else {
    test(left, left);
  }
  Label not_taken = newLabel();
  short_().j(negateCond(kConditions[distance_from(op_ >= Op::ifnull ? Op::ifnull : Op::ifeq, op_) % 6]), not_taken);
  jump();
  bind(not_taken);
  next();
}

/// Leaves the key in ecx, and the address of the default offset in rsi.
void Generator::switch_operands() {
  load_method(rax);
  mov(rax, FIELD(rax, Method, bytecode));
  lea(rsi, ptr(kInstruction, 4));
  sub(rsi, rax);
  and_(rsi, -4);
  add(rsi, rax);
  pop(rcx);
}

void Generator::table_switch() {
  Label chosen = newLabel();
  switch_operands();
  load_i32(rax, dword_ptr(rsi, 4));
  load_i32(rdx, dword_ptr(rsi, 8));
  sub(ecx, eax);
  sub(edx, eax);
  cmp(ecx, edx);
  short_().ja(chosen);
  lea(rsi, ptr(rsi, rcx, 2, 12));
  bind(chosen);
  load_i32(rdx, dword_ptr(rsi));
  branch();
}

void Generator::lookup_switch() {
  Label search = newLabel(), found = newLabel(), chosen = newLabel();
  Gp low = rdi, high = r8, middle = r9;
  switch_operands();
  xor_(low.r32(), low.r32());
  load_i32(high, dword_ptr(rsi, 4));
  bind(search);
  cmp(low, high);
  jge(chosen);
  lea(middle, ptr(low, high));
  shr(middle, 1);
  load_i32(rax, dword_ptr(rsi, middle, 3, 8));
  cmp(ecx, eax);
  je(found);
  cmovl(high, middle);
  lea(middle, ptr(middle, 1));
  cmovg(low, middle);
  jmp(search);
  bind(found);
  lea(rsi, ptr(rsi, middle, 3, 12));
  bind(chosen);
  load_i32(rdx, dword_ptr(rsi));
  branch();
}

void Generator::invoke() {
  static_assert(offsetof(ResolvedCall, target) == 0);
  auto note_call = [this] {
    movzx(ecx, FIELD(kKept, ResolvedCall, argument_slots));
    lea(rcx, ptr(rsp, rcx, 3));
    sub(rcx, rbp);
    mov(ptr(rbp, kStackTopOffset), rcx);
    mov(ptr(rbp, kInstructionOffset), kInstruction);
  };
  Label selected = newLabel(), noted = newLabel();
  auto with_appendix = [=, this] {
    note_call();
    mov(ebx, FIELD(kKept, CallTarget, method));
    mov(eax, FIELD(kKept, ResolvedCall, appendix));
    test(eax, eax);
    jz(noted);
    push(qword_ptr(rax));
    jmp(noted);
  };

  load_member(offsetof(ResolvedCall, ready));
  mov(kKept, rax);
  if (op_ != Op::invokestatic && op_ != Op::invokedynamic) {
    movzx(ecx, FIELD(rax, ResolvedCall, argument_slots));
    mov(rdi, ptr(rsp, rcx, 3, -8));
    check_null(rdi);
  }
  if (op_ == Op::invokedynamic) {
    with_appendix();
  } else if (op_ == Op::invokestatic) {
    mov(ebx, FIELD(rax, CallTarget, method));
  } else if (op_ == Op::invokespecial) {
    mov(ebx, FIELD(rax, ResolvedCall, special));
  } else {
    if (op_ == Op::invokevirtual) {
      cmp(FIELD(rax, CallTarget, dispatch), static_cast<int>(Dispatch::Appendix));
      je(out_of_line(with_appendix));
    }
    select_method(rax, rdi, rsi, rcx, rdx, out_of_line([=, this] {
                    mov(edx, FIELD(kKept, CallTarget, interface));
                    mov(ecx, FIELD(kKept, CallTarget, index));
                    call_vm(slow_path::select_interface_method);
                    mov(rbx, rax);
                    jmp(selected);
                  }));
  }
  bind(selected);
  note_call();
  bind(noted);
  call(FIELD(rbx, Method, interpreter_entry));

  if (op_ == Op::invokevirtual) bind(after_call_3_);
  if (op_ == Op::invokeinterface) bind(after_call_5_);
  reload_registers();
  push_value(rax, 2);
  add(rsp, rdx);
  next();
}

void Generator::return_value() {
  Type type = op_ == Op::return_ ? Type::Void : type_of(info_of(op_).pops[0]);
  Label released = newLabel(), narrowed = newLabel();
  load_method(rbx);
  cmp(FIELD(rbx, Method, monitor_slots), 0);
  jne(out_of_line([=, this] {
    // The common case is a synchronized method with no other monitor.
    Label slow = newLabel();
    first_monitor_slot(rdi, rcx);
    mov(rsi, ptr(rdi));
    cmp(ecx, 1);
    jne(slow);
    test(FIELD(rbx, Method, flags), kSynchronized);
    jz(slow);
    test(rsi, rsi);
    jz(slow);
    unlock_object(rsi, rcx, slow);
    jmp(released);
    bind(slow);
    call_vm(release_monitors);
    jmp(released);
  }));
  bind(released);
  if (type != Type::Void) pop(rax);
  if (is_floating(type)) movq(xmm0, rax);
  if (type == Type::Int) {
    for (Type narrow_type : {Type::Int, Type::Boolean, Type::Char, Type::Byte, Type::Short}) {
      Label other = newLabel();
      cmp(FIELD(rbx, Method, result), static_cast<int>(narrow_type));
      short_().jne(other);
      narrow(rax, narrow_type);
      short_().jmp(narrowed);
      bind(other);
    }
  }
  bind(narrowed);
  mov(edx, unused_result_bytes(type));
  leave();
  ret();
}

}  // namespace carafe::interpreter
