#include "compiler/backend/stubs.h"

#include "compiler/backend/x86_64/machine.h"
#include "cpu/x86_64/adapters.h"
#include "cpu/x86_64/macro_assembler.h"
#include "cpu/x86_64/stubs.h"
#include "model/loader.h"
#include "runtime/hooks.h"
#include "runtime/members.h"
#include "runtime/slow_paths.h"

namespace carafe::compiler {

using namespace asmjit::x86;

namespace {

Method* try_select(Class* receiver, Class* interface, u32 index) {
  return try_select_method(receiver, {nullptr, index, interface, Dispatch::Interface});
}

class StubGenerator : MacroAssembler {
 public:
  StubAddresses generate(const void* slow_path) {
    slow_paths(slow_path);
    interface_calls();
    type_checks();
    Label back_to_interpreter = enter_interpreted();
    start(Stub::Throw);
    jmp(asmjit::imm(stubs.throw_exception));
    install_stub();
    stand_in_->interpreter_entry = address_at(back_to_interpreter);
    StubAddresses addresses;
    std::ranges::transform(starts_, addresses.begin(), [&](const Label& label) { return address_at(label); });
    return addresses;
  }

 private:
  void start(Stub stub) {
    align(asmjit::AlignMode::kCode, 16);
    bind(starts_[static_cast<size_t>(stub)] = newLabel());
  }

  template <class General, class Floating>
  static void for_each_saved(General&& general, Floating&& floating) {
    for (u32 place = 0; place < kRegisterCount; place++) {
      Mem slot = qword_ptr(rbp, static_cast<i32>(8 * place - sizeof(SavedRegisters)));
      if (place >= kFirstFloating) {
        floating(xmm(place - kFirstFloating), slot);
      } else if (place != kRsp && place != kRbp && place != kThreadRegister) {
        general(gp(place), slot);
      }
    }
  }

  void slow_paths(const void* function) {
    const CallingConvention& native = native_convention();
    Label common = newLabel(), resume = newLabel();
    for (size_t path = 0; path < kSlowPathCount; path++) {
      start(static_cast<Stub>(path));
      enter_frame();
      push(path);
      jmp(common);
    }
    bind(common);
    sub(rsp, sizeof(SavedRegisters) + native.shadow_bytes);
    and_(rsp, -16);
    for_each_saved([&](const Gp& r, const Mem& m) { mov(m, r); }, [&](const Xmm& r, const Mem& m) { movsd(m, r); });
    mov(THREAD_FIELD(last_frame), rbp);
    mov(gp(native.general[0]), gp(kThreadRegister));
    lea(gp(native.general[1]), ptr(rbp, -static_cast<i32>(sizeof(SavedRegisters))));
    call_address(function);
    test(rax, rax);
    jnz(resume);
    for_each_saved([&](const Gp& r, const Mem& m) { mov(r, m); }, [&](const Xmm& r, const Mem& m) { movsd(r, m); });
    leave();
    cmp(THREAD_FIELD(pending_exception), 0);
    jne(asmjit::imm(stubs.throw_pending));
    ret();

    bind(resume);
    mov(rbx, rax);
    mov(rsi, FIELD(rbx, Resumption, words));
    mov(rcx, FIELD(rbx, Resumption, word_count));
    mov(rdi, FIELD(rbx, Resumption, bottom));
    mov(rsp, rdi);
    rep().movsq();
    mov(rbp, FIELD(rbx, Resumption, fp));
    mov(rax, FIELD(rbx, Resumption, result));
    mov(rdx, FIELD(rbx, Resumption, unused_result_bytes));
    jmp(FIELD(rbx, Resumption, pc));
  }

  /// CallInterface takes the interface in rax and the index in the method register; CallTarget takes a CallTarget
  /// there. The arguments belong to no frame here, so the VM is called only to throw, which drops them.
  void interface_calls() {
    Gp receiver = gp(kJavaConvention.general[0]), method = gp(kMethodRegister), klass = r10;
    Mem entry = FIELD(method, Method, compiled_entry);
    Label unselected = newLabel(), unselected_target = newLabel(), with_appendix = newLabel(), failed = newLabel();
    start(Stub::CallInterface);
    load_class(klass, receiver);
    find_interface(r11, klass, rax, r12, unselected);
    mov(r11d, FIELD(r11, InterfaceEntry, methods));
    mov(r11d, dword_ptr(r11, method, 2));
    test(r11d, r11d);
    jz(unselected);
    mov(method.r32(), r11d);
    jmp(FIELD(r11, Method, compiled_entry));

    start(Stub::CallTarget);
    mov(rax, method);
    cmp(FIELD(rax, CallTarget, dispatch), static_cast<int>(Dispatch::Appendix));
    je(with_appendix);
    select_method(rax, receiver, klass, r11, r12, unselected_target);
    jmp(entry);
    bind(with_appendix);
    mov(method.r32(), FIELD(rax, CallTarget, method));
    jmp(entry);

    bind(unselected_target);
    mov(method.r32(), FIELD(rax, CallTarget, index));
    mov(eax, FIELD(rax, CallTarget, interface));
    bind(unselected);
    mov(r11, rax);
    call_keeping_registers(reinterpret_cast<void*>(try_select), {klass, r11, method});
    test(rax, rax);
    jz(failed);
    mov(method, rax);
    jmp(entry);
    bind(failed);
    mov(gp(kVmArguments[0]), klass);
    mov(gp(kVmArguments[1]), r11);
    mov(gp(kVmArguments[2]), method);
    mov(rax, address_of(reinterpret_cast<void*>(slow_path::select_interface_method)));
    jmp(asmjit::imm(stubs.call_vm));
  }

  void type_checks() {
    for (Stub stub : {Stub::IsSubtype, Stub::Implements}) {
      Label failed = newLabel();
      start(stub);
      push(rax);
      push(rcx);
      stub == Stub::Implements ? find_interface(rax, r10, r11, rcx, failed) : check_subtype(r10, r11, rax, rcx, failed);
      for (bool is_subtype : {true, false}) {
        if (!is_subtype) bind(failed);
        pop(rcx);
        pop(rax);
        is_subtype ? cmp(r11, r11) : test(r11, r11);
        ret();
      }
    }
  }

  /// The interpreter's entry throws StackOverflowError, or stops for the safepoint and then tries the compiled code
  /// again. The adapter to it goes where its Method says, so it is given a stand-in that says: back to this stub.
  Label enter_interpreted() {
    Gp method = gp(kMethodRegister);
    Label back = newLabel();
    start(Stub::EnterInterpreted);
    mov(r12, method);
    mov(eax, FIELD(method, Method, shape));
    mov(method, address_of(stand_in_));
    jmp(FIELD(rax, CallShape, to_interpreter));
    bind(back);
    mov(method, r12);
    mov(rax, address_of(&hooks.entries.interpreted));
    jmp(ptr(rax));
    return back;
  }

  std::array<Label, kStubCount> starts_;
  Method* stand_in_ = Loader::boot().make<Method>();
};

}  // namespace

u64& SavedRegisters::argument(int i) { return values[i == 0 ? kScratch : kScratch2]; }

u64 SavedRegisters::result(Type kind) const { return values[is_floating(kind) ? kFirstFloating : Place{kRax}]; }

StubAddresses generate_stubs(const Resumption* (*slow_path)(Thread*, SavedRegisters*)) {
  return StubGenerator().generate(reinterpret_cast<void*>(slow_path));
}

CpuFacts describe_cpu() {
  const auto& features = asmjit::CpuInfo::host().features().x86();
  return {features.hasBMI() && features.hasBMI2() && features.hasLZCNT(), features.hasPOPCNT(), features.hasSSE4_1(),
          features.hasFMA()};
}

void patch_call(Address at, Address target) {
  auto distance = static_cast<i32>(target - (at + kPatchSize));
  *pointer_at<u8>(at) = 0xE8;
  std::memcpy(pointer_at<u8>(at + 1), &distance, sizeof distance);
}

}  // namespace carafe::compiler
