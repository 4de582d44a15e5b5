#include "compiler/backend/stubs.h"

#include "compiler/backend/x86_64/machine.h"
#include "compiler/profile_layout.h"
#include "cpu/x86_64/adapters.h"
#include "cpu/x86_64/features.h"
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
    identity_hash();
    count_type();
    Label back_to_interpreter = enter_interpreted();
    start(Stub::Throw);
    jmp(asmjit::imm(stubs.throw_exception));
    install_stub();
    stand_in_->interpreter_entry = address_at(back_to_interpreter);
    stand_in_->compiled_entry = address_at(throw_unselected_);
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
    Label unblocked = newLabel();
    cmp(THREAD_FIELD(blocker), 0);
    je(unblocked);
    call(asmjit::imm(stubs.block));
    bind(unblocked);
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

  /// SelectInterfaceMethod takes the receiver's class in r10, the interface in r11 and the index in r12, and gives the
  /// method. Where there is none it gives one that throws: the arguments belong to no frame, so that must drop them.
  /// CallTarget takes a CallTarget in the method register.
  void interface_calls() {
    Gp method = gp(kMethodRegister), klass = r10, interface = r11, index = r12;
    Mem entry = FIELD(method, Method, compiled_entry);
    Label unselected = newLabel(), unselected_target = newLabel(), with_appendix = newLabel();
    start(Stub::SelectInterfaceMethod);
    find_interface(method, klass, interface, rax, unselected);
    mov(method.r32(), FIELD(method, InterfaceEntry, methods));
    mov(method.r32(), dword_ptr(method, index, 2));
    test(method.r32(), method.r32());
    jz(unselected);
    ret();
    bind(unselected);
    call_keeping_registers(reinterpret_cast<void*>(try_select), {klass, interface, index});
    mov(method, address_of(stand_in_));
    test(rax, rax);
    cmovnz(method, rax);
    ret();

    bind(throw_unselected_);
    mov(gp(kVmArguments[0]), klass);
    mov(gp(kVmArguments[1]), interface);
    mov(gp(kVmArguments[2]), index);
    mov(rax, address_of(reinterpret_cast<void*>(slow_path::select_interface_method)));
    jmp(asmjit::imm(stubs.call_vm));

    start(Stub::CallTarget);
    mov(rax, method);
    cmp(FIELD(rax, CallTarget, dispatch), static_cast<int>(Dispatch::Appendix));
    je(with_appendix);
    select_method(rax, gp(kJavaConvention.general[0]), klass, r11, r12, unselected_target);
    jmp(entry);
    bind(with_appendix);
    mov(method.r32(), FIELD(rax, CallTarget, method));
    jmp(entry);
    bind(unselected_target);
    mov(interface.r32(), FIELD(rax, CallTarget, interface));
    mov(index.r32(), FIELD(rax, CallTarget, index));
    call(unselected);
    jmp(entry);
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

  void count_type() {
    auto cell = [](size_t offset, u32 row) { return dword_ptr(r11, static_cast<i32>(offset + row * sizeof(u32))); };
    Label is_null = newLabel();
    start(Stub::CountType);
    test(r10, r10);
    jz(is_null);
    load_class(r10, r10);
    for (u32 row = 0; row < TypeRecord::kRows; row++) {
      Label found = newLabel(), next = newLabel();
      Mem klass = cell(offsetof(TypeRecord, classes), row);
      cmp(klass, r10d);
      short_().je(found);
      cmp(klass, 0);
      short_().jne(next);
      mov(klass, r10d);
      bind(found);
      inc(cell(offsetof(TypeRecord, counts), row));
      ret();
      bind(next);
    }
    inc(FIELD(r11, TypeRecord, others));
    ret();
    bind(is_null);
    inc(FIELD(r11, TypeRecord, nulls));
    ret();
  }

  void identity_hash() {
    const CallingConvention& native = native_convention();
    Gp object = gp(kJavaConvention.general[0]);
    Label unhashed = newLabel();
    start(Stub::IdentityHash);
    mov(eax, dword_ptr(object, Object::kLockWordOffset));
    xor_(eax, lock_word::kHashed);
    test(al, lock_word::kTagMask);
    jnz(unhashed);
    shr(eax, lock_word::kPayloadShift);
    ret();
    bind(unhashed);
    enter_frame();
    sub(rsp, native.shadow_bytes);
    mov(gp(native.general[1]), object);
    mov(gp(native.general[0]), gp(kThreadRegister));
    call_address(reinterpret_cast<void*>(slow_path::identity_hash));
    leave();
    ret();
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
  Label throw_unselected_ = newLabel();
  /// Not a method, but two entries: see `interface_calls` and `enter_interpreted`.
  Method* stand_in_ = Loader::boot().make<Method>();
};

}  // namespace

u64& SavedRegisters::argument(int i) { return values[i == 0 ? kScratch : kScratch2]; }

u64 SavedRegisters::result(Type kind) const { return values[is_floating(kind) ? kFirstFloating : Place{kRax}]; }

StubAddresses generate_stubs(const Resumption* (*slow_path)(Thread*, SavedRegisters*)) {
  return StubGenerator().generate(reinterpret_cast<void*>(slow_path));
}

CpuFacts describe_cpu() {
  const CpuFeatures& cpu = cpu_features();
  return {cpu.bit_manipulation, cpu.population_count, cpu.sse4_1, cpu.fused_multiply_add, cpu.vector_bytes};
}

void patch_call(Address at, Address target) {
  auto distance = static_cast<i32>(target - (at + kPatchSize));
  *pointer_at<u8>(at) = 0xE8;
  std::memcpy(pointer_at<u8>(at + 1), &distance, sizeof distance);
}

}  // namespace carafe::compiler
