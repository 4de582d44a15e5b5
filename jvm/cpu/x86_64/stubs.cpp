#include "cpu/x86_64/stubs.h"

#include "cpu/x86_64/continuation_stubs.h"
#include "cpu/x86_64/macro_assembler.h"
#include "runtime/slow_paths.h"

namespace carafe {

using namespace asmjit::x86;

namespace {

/// The frame through which C++ calls Java. It stops every exception.
class EntryCode final : public Code {
 public:
  Address landing(Frame /*frame*/) const override { return landing_address; }

  Address landing_address = 0;
};

Gp native_argument(size_t position) { return gp(native_convention().general[position]); }

void align_for_native_call(MacroAssembler& a) {
  a.and_(rsp, -16);
  if (native_convention().shadow_bytes != 0) a.sub(rsp, native_convention().shadow_bytes);
}

void generate_calls_and_throws() {
  MacroAssembler a;
  Label throw_abstract = a.newLabel(), call_vm = a.newLabel(), throw_pending = a.newLabel(),
        throw_exception = a.newLabel();

  a.bind(throw_abstract);
  a.mov(gp(kVmArguments[0]), gp(kMethodRegister));
  a.mov(rax, address_of(reinterpret_cast<void*>(slow_path::throw_abstract_method)));

  a.bind(call_vm);
  a.enter_frame();
  a.mov(THREAD_FIELD(last_frame), rbp);
  align_for_native_call(a);
  for (size_t i = std::size(kVmArguments); i > 0; i--) {
    if (native_argument(i) != gp(kVmArguments[i - 1])) a.mov(native_argument(i), gp(kVmArguments[i - 1]));
  }
  a.mov(native_argument(0), gp(kThreadRegister));
  a.call(rax);
  Label blocks = a.newLabel(), unblocked = a.newLabel();
  a.cmp(THREAD_FIELD(blocker), 0);
  a.jne(blocks);
  a.bind(unblocked);
  a.leave();
  a.cmp(THREAD_FIELD(pending_exception), 0);
  a.jne(throw_pending);
  a.ret();

  a.bind(blocks);
  a.call(asmjit::imm(stubs.block));
  a.jmp(unblocked);

  a.bind(throw_pending);
  a.mov(rax, THREAD_FIELD(pending_exception));
  a.mov(THREAD_FIELD(pending_exception), 0);

  a.bind(throw_exception);
  a.enter_frame();
  a.mov(rbx, rax);
  a.mov(native_argument(0), rbp);
  align_for_native_call(a);
  a.call_address(reinterpret_cast<void*>(find_landing));
  a.mov(rbp, ptr(rbp));
  a.xchg(rax, rbx);
  a.jmp(rbx);

  a.install_stub();
  stubs.throw_abstract = a.address_at(throw_abstract);
  stubs.call_vm = a.address_at(call_vm);
  stubs.throw_pending = a.address_at(throw_pending);
  stubs.throw_exception = a.address_at(throw_exception);
}

void generate_is_subtype() {
  MacroAssembler a;
  a.push(rax);
  a.push(rcx);
  a.mov(rax, ptr(rsp, 32));
  a.mov(rcx, ptr(rsp, 24));
  a.call_keeping_registers(reinterpret_cast<void*>(slow_path::is_subtype), {rax, rcx});
  a.cmp(al, 1);
  a.pop(rcx);
  a.pop(rax);
  a.ret(16);
  stubs.is_subtype = a.install_stub();
}

void generate_call_java() {
  MacroAssembler a;
  const CallingConvention& native = native_convention();
  auto each_preserved = [&](auto general, auto floating) {
    int offset = Code::kSavedLastFrame;
    for (u32 i = 0; i < 16; i++) {
      if ((native.preserved_general >> i & 1) != 0 && i != kRbp) general(gp(i), ptr(rbp, offset -= 8));
      if ((native.preserved_floating >> i & 1) != 0) floating(xmm(i), ptr(rbp, offset -= 16));
    }
    return offset;
  };
  Label next = a.newLabel(), call = a.newLabel(), done = a.newLabel(), landing = a.newLabel();
  a.enter_frame();
  a.add(rsp, each_preserved([](auto...) {}, [](auto...) {}));
  each_preserved([&](const Gp& r, const Mem& m) { a.mov(m, r); }, [&](const Xmm& r, const Mem& m) { a.movups(m, r); });
  a.mov(gp(kThreadRegister), native_argument(0));
  a.mov(gp(kMethodRegister), native_argument(1));
  a.mov(r10, native_argument(2));
  a.mov(rax, THREAD_FIELD(last_frame));
  a.mov(ptr(rbp, Code::kSavedLastFrame), rax);
  a.movzx(eax, FIELD(gp(kMethodRegister), Method, argument_slots));
  a.bind(next);
  a.sub(eax, 1);
  a.jb(call);
  a.push(qword_ptr(r10));
  a.add(r10, 8);
  a.jmp(next);
  a.bind(call);
  a.call(FIELD(gp(kMethodRegister), Method, interpreter_entry));

  a.bind(done);
  a.mov(rcx, ptr(rbp, Code::kSavedLastFrame));
  a.mov(THREAD_FIELD(last_frame), rcx);
  each_preserved([&](const Gp& r, const Mem& m) { a.mov(r, m); }, [&](const Xmm& r, const Mem& m) { a.movups(r, m); });
  a.leave();
  a.ret();

  a.bind(landing);
  a.mov(THREAD_FIELD(pending_exception), rax);
  a.jmp(done);

  auto* code = new EntryCode;
  code->is_entry = true;
  stubs.call_java = reinterpret_cast<decltype(stubs.call_java)>(a.install(*code));
  code->landing_address = a.address_at(landing);
}

}  // namespace

void generate_stubs() {
  stubs.block = generate_block_stub();
  generate_calls_and_throws();
  generate_is_subtype();
  generate_call_java();
}

}  // namespace carafe
