// The code through which Java calls a JNI function, generated once for each shape of signature.
//
// Its frame keeps the arguments, and a jobject argument is the address of such a slot:
//
//   fp - 8    Method*
//   fp - 16   the handle area's top on entry
//   fp - 24   the result, across calls of the VM
//   fp - 32   the object locked, if any
//   fp - 40   the class of a static method, then each argument, downward
//             for libffi, the arguments as JNI has them
//             a link to this frame, then the arguments that the native convention puts on the stack
#include <algorithm>

#include "base/flags.h"
#include "base/name_table.h"
#include "cpu/x86_64/adapters.h"
#include "cpu/x86_64/macro_assembler.h"
#include "cpu/x86_64/stubs.h"
#include "model/class.h"
#include "model/loader.h"

#include "native/native_calls.h"
#include "native/native_methods.h"

#include "runtime/monitors.h"
#include "runtime/slow_paths.h"

namespace carafe {

using namespace asmjit::x86;

namespace {

constexpr int kMethodOffset = -8, kHandleTopOffset = -16, kResultOffset = -24, kLockOffset = -32;
constexpr int argument_offset(size_t position) { return -40 - 8 * static_cast<int>(position); }

/// Longer signatures are rare, so they are left to libffi rather than given long code.
constexpr size_t kMostHandledArguments = 24;

class NativeCode final : public Code {
 public:
  void visit_references(Frame frame, RootVisitor& visitor) const override {
    if (is_synchronized) visitor.visit_nullable(&frame.at<Object*>(kLockOffset));
    for (size_t i = 0; i < arguments.size(); i++) {
      if (arguments[i] == Type::Reference) visitor.visit_nullable(&frame.at<Object*>(argument_offset(i)));
    }
  }

  size_t activations(Frame frame, Activation* out) const override {
    *out = {frame.at<Method*>(kMethodOffset), Activation::kNative};
    return 1;
  }

  std::string name;
  std::vector<Type> arguments;  // the receiver or class first
  Type result = Type::Void;
  bool is_static = false;
  bool is_synchronized = false;
};

void exit_monitor(Thread* thread, Object* object) {
  if (!monitor_exit(*thread, object) && !thread->has_exception()) raise_not_owner(*thread);
}

class Generator : MacroAssembler {
 public:
  explicit Generator(NativeCode& code)
      : code_(code), uses_libffi_(!flags.use_signature_handlers || code.arguments.size() > kMostHandledArguments) {
    std::vector<Type> native_arguments = {Type::Reference};
    native_arguments.insert(native_arguments.end(), code.arguments.begin(), code.arguments.end());
    native_ = native_convention().assign(native_arguments);
    link_offset_ = argument_offset(code.arguments.size() * (uses_libffi_ ? 2 : 1) + 1);
  }

  void generate() {
    Label overflow = newLabel(), look_up = newLabel(), has_function = newLabel(), contended = newLabel(),
          locked = newLabel();
    Label requested = newLabel(), running = newLabel(), inflated = newLabel(), unlocked = newLabel();
    cmp(rsp, THREAD_FIELD(stack_limit));
    jb(overflow);
    enter_frame();
    sub(rsp, align_up(-link_offset_ + native_.stack_bytes, 16));
    save_arguments();
    // Native callees keep r12, and so does call_vm.
    mov(r12, FIELD(rbx, Method, native_function));
    test(r12, r12);
    jz(look_up);
    bind(has_function);
    if (code_.is_synchronized) {
      mov(rsi, ptr(rbp, kLockOffset));
      lock_object(rsi, rcx, contended);
      bind(locked);
    }

    Label returned = newLabel();
    publish_link(ptr(rbp, link_offset_), returned);
    mov(rax, THREAD_FIELD(handles.top));
    mov(ptr(rbp, kHandleTopOffset), rax);
    mov(THREAD_FIELD(handles.floor), rax);
    pass_arguments();
    mov(THREAD_FIELD(state), static_cast<u32>(ThreadState::Safe));
    call(gp(uses_libffi_ ? kRax : kR12));
    bind(returned);
    mov(THREAD_FIELD(state), static_cast<u32>(ThreadState::Running));
    if (is_floating(code_.result) && !uses_libffi_) movq(rax, xmm0);
    cmp(THREAD_FIELD(requests), 0);
    jne(requested);
    bind(running);
    if (code_.is_synchronized) {
      mov(ptr(rbp, kResultOffset), rax);
      mov(rsi, ptr(rbp, kLockOffset));
      unlock_object(rsi, rcx, inflated);
      bind(unlocked);
      mov(rax, ptr(rbp, kResultOffset));
    }
    finish();

    bind(overflow);
    mov(rax, address_of(reinterpret_cast<void*>(slow_path::throw_stack_overflow)));
    jmp(asmjit::imm(stubs.call_vm));

    bind(look_up);
    mov(gp(kVmArguments[0]), rbx);
    call_vm(reinterpret_cast<void*>(look_up_native));
    mov(r12, rax);
    jmp(has_function);

    bind(requested);
    mov(ptr(rbp, kResultOffset), rax);
    call_with_link(reinterpret_cast<void*>(slow_path::safepoint));
    mov(rax, ptr(rbp, kResultOffset));
    jmp(running);

    if (code_.is_synchronized) {
      bind(contended);
      call_vm(reinterpret_cast<void*>(slow_path::monitor_enter));
      jmp(locked);
      bind(inflated);
      mov(native_register(1), rsi);
      call_with_link(reinterpret_cast<void*>(exit_monitor));
      jmp(unlocked);
    }
    install(code_);
  }

 private:
  static Gp native_register(size_t position) { return gp(native_convention().general[position]); }

  void call_vm(const void* function) {
    mov(rax, address_of(function));
    call(asmjit::imm(stubs.call_vm));
  }

  /// While the frame's own link is published, and with any exception left pending.
  void call_with_link(const void* function) {
    mov(native_register(0), gp(kThreadRegister));
    call_address(function);
  }

  void save_arguments() {
    size_t first = code_.is_static ? 1 : 0;
    mov(ptr(rbp, kMethodOffset), rbx);
    for (size_t i = first;
         ArgumentLocation from : kJavaConvention.assign(std::span(code_.arguments).subspan(first)).locations) {
      save_argument(qword_ptr(rbp, argument_offset(i++)), from);
    }
    if (code_.is_static) {
      mov(eax, FIELD(rbx, Method, holder));
      mov(eax, FIELD(rax, Class, mirror_root));
      mov(rax, ptr(rax));
      mov(ptr(rbp, argument_offset(0)), rax);
    }
    // A copy, since native code may delete its reference to the receiver.
    if (code_.is_synchronized) mov(ptr(rbp, kLockOffset), code_.is_static ? gp(kRax) : gp(kJavaConvention.general[0]));
  }

  void load_as_jni(const Gp& result, size_t position) {
    Mem slot = qword_ptr(rbp, argument_offset(position));
    if (code_.arguments[position] != Type::Reference) {
      mov(result, slot);
      return;
    }
    lea(result, slot);
    if (position == 0) return;
    cmp(slot, 0);
    cmove(result, slot);
  }

  void pass_arguments() {
    size_t count = code_.arguments.size();
    for (size_t i = 0; i < count; i++) {
      ArgumentLocation to = native_.locations[i + 1];
      if (uses_libffi_ || to.kind == ArgumentLocation::Stack) {
        load_as_jni(rax, i);
        mov(uses_libffi_ ? ptr(rbp, argument_offset(count + i)) : ptr(rsp, static_cast<i32>(to.index)), rax);
      } else if (to.kind == ArgumentLocation::General) {
        load_as_jni(gp(to.index), i);
      } else {
        movq(xmm(to.index), qword_ptr(rbp, argument_offset(i)));
      }
    }
    mov(native_register(0), gp(kThreadRegister));
    if (!uses_libffi_) return;
    mov(native_register(1), rbx);
    mov(native_register(2), r12);
    lea(native_register(3), ptr(rbp, argument_offset(count)));
    mov(rax, address_of(reinterpret_cast<void*>(call_through_libffi)));
  }

  /// The result handler, and the return.
  void finish() {
    mov(rcx, ptr(rbp, kHandleTopOffset));
    mov(THREAD_FIELD(handles.top), rcx);
    Label throws = newLabel(), done = newLabel();
    cmp(THREAD_FIELD(pending_exception), 0);
    jne(throws);
    if (code_.result == Type::Reference) {
      test(rax, rax);
      short_().jz(done);
      mov(rax, ptr(rax));
    } else if (is_floating(code_.result)) {
      movq(xmm0, rax);
    }
    normalize_native_result(code_.result);
    bind(done);
    leave();
    ret();
    bind(throws);
    leave();
    jmp(asmjit::imm(stubs.throw_pending));
  }

  NativeCode& code_;
  bool uses_libffi_;
  CallingConvention::Assignment native_;
  int link_offset_;
};

}  // namespace

Address native_entry(Method& method) {
  if (Address own = method.holder->loader->is_boot() ? native_hooks.find_own_entry(method) : 0) return own;
  static std::mutex mutex;
  static auto& handlers = *new NameTable<NativeCode>;
  const CallShape& shape = shape_of(method);
  std::string name = concat(shape.name, method.flags & (kStatic | kSynchronized));
  std::lock_guard lock(mutex);
  if (NativeCode* known = handlers.find(name)) return known->start;
  auto* code = new NativeCode;
  code->name = name;
  code->is_static = method.is(kStatic);
  code->is_synchronized = method.is(kSynchronized);
  code->result = shape.result;
  if (code->is_static) code->arguments.push_back(Type::Reference);
  code->arguments.insert(code->arguments.end(), shape.arguments.begin(), shape.arguments.end());
  Generator(*code).generate();
  return handlers.insert(code)->start;
}

}  // namespace carafe
