#include "cpu/x86_64/method_handle_stubs.h"

#include "cpu/x86_64/adapters.h"
#include "cpu/x86_64/macro_assembler.h"
#include "cpu/x86_64/stubs.h"
#include "runtime/known.h"
#include "runtime/members.h"
#include "runtime/slow_paths.h"

namespace carafe {

using namespace asmjit::x86;

namespace {

/// Neither holds an argument of a Java call.
const Gp kMember = r10, kReceiver = r11;

Method* try_select(Class* receiver, const CallTarget* target) { return try_select_method(receiver, *target); }

/// The arguments belong to no frame here, so the VM is called only to throw, which drops them.
void throw_from_caller(MacroAssembler& a, const void* function) {
  a.mov(rax, address_of(function));
  a.jmp(asmjit::imm(stubs.call_vm));
}

Address jump_to_target(MacroAssembler& a, Polymorphic kind, const Mem& entry) {
  Gp method = gp(kMethodRegister);
  Label is_null = a.newLabel(), unselected = a.newLabel();
  if (kind != Polymorphic::LinkToStatic) {
    a.test(kReceiver, kReceiver);
    a.jz(is_null);
  }
  if (kind == Polymorphic::InvokeBasic) {
    a.load_reference(kMember, ptr(kReceiver, static_cast<i32>(known::method_handle_form.offset)));
    a.load_reference(kMember, ptr(kMember, static_cast<i32>(known::lambda_form_entry.offset)));
  }
  a.add(kMember, known::member_name_class->injected_offset);
  if (kind == Polymorphic::LinkToVirtual || kind == Polymorphic::LinkToInterface) {
    a.select_method(kMember, kReceiver, r12, r13, r14, unselected);
    a.jmp(entry);
    a.bind(unselected);
    a.call_keeping_registers(reinterpret_cast<void*>(try_select), {r12, kMember});
    a.mov(method, rax);
    Label failed = a.newLabel();
    a.test(method, method);
    a.jz(failed);
    a.jmp(entry);
    a.bind(failed);
    a.mov(gp(kVmArguments[0]), r12);
    a.mov(gp(kVmArguments[1]).r32(), FIELD(kMember, CallTarget, interface));
    a.mov(gp(kVmArguments[2]).r32(), FIELD(kMember, CallTarget, index));
    throw_from_caller(a, reinterpret_cast<void*>(slow_path::select_interface_method));
  } else {
    a.mov(method.r32(), FIELD(kMember, CallTarget, method));
    a.jmp(entry);
  }
  a.bind(is_null);
  throw_from_caller(a, reinterpret_cast<void*>(slow_path::throw_null_pointer));
  return a.install_stub();
}

}  // namespace

Address interpreted_method_handle_stub(Polymorphic kind) {
  static std::atomic<Address> generated[static_cast<size_t>(Polymorphic::LinkToNative)];
  std::atomic<Address>& stub = generated[static_cast<size_t>(kind)];
  if (stub != 0) return stub;
  MacroAssembler a;
  Gp method = gp(kMethodRegister);
  a.movzx(eax, FIELD(method, Method, argument_slots));
  a.mov(kReceiver, ptr(rsp, rax, 3));
  if (kind != Polymorphic::InvokeBasic) {
    a.pop(rax);
    a.pop(kMember);
    a.push(rax);
  }
  return stub = jump_to_target(a, kind, FIELD(method, Method, interpreter_entry));
}

Address compiled_method_handle_stub(Method& method) {
  MacroAssembler a;
  std::vector<ArgumentLocation> locations = kJavaConvention.assign(shape_of(method).arguments).locations;
  // The MemberName comes last, so the other arguments are already where the target wants them.
  if (ArgumentLocation member = locations.back(); method.polymorphic != Polymorphic::InvokeBasic) {
    if (member.kind == ArgumentLocation::General) {
      a.mov(kMember, gp(member.index));
    } else {
      a.mov(kMember, ptr(rsp, 8 + static_cast<i32>(member.index)));
    }
  }
  a.mov(kReceiver, gp(kJavaConvention.general[0]));
  return jump_to_target(a, method.polymorphic, FIELD(gp(kMethodRegister), Method, compiled_entry));
}

}  // namespace carafe
