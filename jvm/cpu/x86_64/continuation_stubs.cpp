#include "cpu/x86_64/continuation_stubs.h"

#include "cpu/x86_64/macro_assembler.h"
#include "cpu/x86_64/stubs.h"
#include "runtime/slow_paths.h"
#include "runtime/virtual_monitors.h"

namespace carafe {

using namespace asmjit::x86;

namespace {

constexpr int kEntryOffset = -static_cast<int>(sizeof(ContinuationEntry));
#define ENTRY_FIELD(member) FIELD(rbp, ContinuationEntry, member).cloneAdjusted(kEntryOffset)

class EntryCode final : public Code {
 public:
  void visit_references(Frame frame, RootVisitor& visitor) const override {
    visitor.visit(&frame.at<ContinuationEntry>(kEntryOffset).continuation);
  }
  Address landing(Frame frame) const override {
    return frame.pc() == return_barrier ? barrier_landing : landing_address;
  }

  Address landing_address = 0, barrier_landing = 0;
};

class WaitCode final : public Code {
 public:
  size_t activations(Frame /*frame*/, Activation* out) const override {
    *out = {method, Activation::kNative};
    return 1;
  }

  Method* method = nullptr;
};

Gp native_argument(size_t position) { return gp(native_convention().general[position]); }

/// From an aligned stack pointer, which it keeps.
void call_with_thread(MacroAssembler& a, const void* function) {
  u32 shadow = native_convention().shadow_bytes;
  a.mov(native_argument(0), gp(kThreadRegister));
  if (shadow != 0) a.sub(rsp, shadow);
  a.call_address(function);
  if (shadow != 0) a.add(rsp, shadow);
}

/// A return that is not to the latest call would always be mispredicted, which a jump is not.
void leave_by_jump(MacroAssembler& a) {
  a.leave();
  a.pop(r11);
  a.jmp(r11);
}

/// Calls a function that gives a Yielding. If that is Frozen, returns from the continuation's entry frame; then it is
/// thawing that returns from here, with Resumed.
void call_and_maybe_yield(MacroAssembler& a, const void* function) {
  Label stays = a.newLabel();
  a.enter_frame();
  a.mov(THREAD_FIELD(last_frame), rbp);
  a.and_(rsp, -16);
  a.mov(r12, THREAD_FIELD(continuation));
  call_with_thread(a, function);
  a.cmp(eax, static_cast<i32>(Yielding::Frozen));
  a.jne(stays);
  a.lea(rbp, ptr(r12, -kEntryOffset));
  leave_by_jump(a);
  a.bind(stays);
  a.leave();
  a.ret();
}

}  // namespace

Address continuation_entry(Method* enter) {
  MacroAssembler a;
  auto java_argument = [](size_t position) { return gp(kJavaConvention.general[position]); };
  Label no_room = a.newLabel(), resumes = a.newLabel(), landing = a.newLabel();
  a.enter_frame();
  a.add(rsp, kEntryOffset);
  a.mov(ENTRY_FIELD(continuation), java_argument(0));
  a.mov(ENTRY_FIELD(resumes), java_argument(1).r32());
  a.mov(ENTRY_FIELD(is_virtual), java_argument(2).r32());
  a.mov(native_argument(1), rsp);
  call_with_thread(a, reinterpret_cast<void*>(enter_continuation));
  a.test(rax, rax);
  a.js(no_room);
  a.jnz(resumes);
  a.mov(java_argument(0), ENTRY_FIELD(continuation));
  a.xor_(java_argument(1).r32(), java_argument(1).r32());
  a.mov(gp(kMethodRegister), address_of(enter));
  a.call(FIELD(gp(kMethodRegister), Method, compiled_entry));
  call_with_thread(a, reinterpret_cast<void*>(finish_continuation));
  a.leave();
  a.ret();

  a.bind(resumes);
  a.sub(rsp, rax);
  a.mov(rbx, rsp);
  a.and_(rsp, -16);
  call_with_thread(a, reinterpret_cast<void*>(thaw));
  a.mov(rbp, rbx);
  a.mov(eax, static_cast<i32>(Yielding::Resumed));
  leave_by_jump(a);

  // Keeps a result or an exception, and leaves the stack as if the frame that has been left were just returning.
  auto thaw_at_barrier = [&] {
    a.mov(rbx, ENTRY_FIELD(barrier));
    a.mov(rsp, rbx);
    a.and_(rsp, -16);
    a.mov(r12, rax);
    a.mov(r13, rdx);
    a.movq(r14, xmm0);
    call_with_thread(a, reinterpret_cast<void*>(thaw));
    a.mov(rax, r12);
    a.mov(rdx, r13);
    a.movq(xmm0, r14);
    a.mov(rbp, rbx);
    a.leave();
  };
  Label barrier = a.newLabel(), thrown_to_barrier = a.newLabel();
  a.bind(barrier);
  thaw_at_barrier();
  a.ret();
  a.bind(thrown_to_barrier);
  thaw_at_barrier();
  a.jmp(asmjit::imm(stubs.throw_exception));

  a.bind(landing);
  a.lea(rsp, ptr(rbp, kEntryOffset));
  a.mov(rbx, rax);
  call_with_thread(a, reinterpret_cast<void*>(finish_continuation));
  a.mov(rax, rbx);
  a.leave();
  a.jmp(asmjit::imm(stubs.throw_exception));

  a.bind(no_room);
  a.leave();
  a.mov(rax, address_of(reinterpret_cast<void*>(slow_path::throw_stack_overflow)));
  a.jmp(asmjit::imm(stubs.call_vm));

  auto* code = new EntryCode;
  a.install(*code);
  code->landing_address = a.address_at(landing);
  code->barrier_landing = a.address_at(thrown_to_barrier);
  return_barrier = a.address_at(barrier);
  return code->start;
}

Address continuation_yield() {
  MacroAssembler a;
  call_and_maybe_yield(a, reinterpret_cast<void*>(freeze));
  return a.install_stub();
}

Address thread_field_setter(size_t argument, size_t offset) {
  MacroAssembler a;
  a.mov(qword_ptr(gp(kThreadRegister), static_cast<i32>(offset)), gp(kJavaConvention.general[argument]));
  a.ret();
  return a.install_stub();
}

Address empty_entry() {
  MacroAssembler a;
  a.ret();
  return a.install_stub();
}

Address monitor_wait_entry(Method* wait) {
  MacroAssembler a;
  a.enter_frame();
  a.mov(gp(kVmArguments[1]), gp(kJavaConvention.general[1]));
  a.mov(gp(kVmArguments[0]), gp(kJavaConvention.general[0]));
  a.mov(rax, address_of(reinterpret_cast<void*>(wait_or_block)));
  a.call(asmjit::imm(stubs.call_vm));
  a.leave();
  a.ret();
  auto* code = new WaitCode;
  code->method = wait;
  return a.install(*code);
}

Address generate_block_stub() {
  MacroAssembler a;
  constexpr Register kKept[] = {kRbx, kR12, kR13, kR14};
  Label again = a.newLabel(), step = a.newLabel();
  a.enter_frame();
  for (Register kept : kKept) a.push(gp(kept));
  a.push(THREAD_FIELD(blocker));
  a.mov(THREAD_FIELD(blocker), 0);
  a.bind(again);
  a.mov(native_argument(1), ptr(rsp));
  a.call(step);
  a.cmp(eax, static_cast<i32>(Yielding::Done));
  a.jne(again);
  for (int offset = 0; Register kept : kKept) a.mov(gp(kept), ptr(rbp, offset -= 8));
  a.mov(rax, ptr(rbp));
  a.mov(THREAD_FIELD(last_frame), rax);
  a.xor_(eax, eax);
  a.leave();
  a.ret();
  a.bind(step);
  call_and_maybe_yield(a, reinterpret_cast<void*>(advance));
  return a.install_stub();
}

}  // namespace carafe
