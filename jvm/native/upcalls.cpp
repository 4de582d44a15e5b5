// Each upcall is a few instructions that name its Upcall and jump to one shared stub. That saves the argument
// registers, and C++ does the rest.
#include <jni.h>

#include <memory>

#include "cpu/x86_64/macro_assembler.h"
#include "native/foreign_calls.h"
#include "native/native_methods.h"
#include "runtime/exceptions.h"
#include "runtime/java_calls.h"
#include "runtime/known.h"

namespace carafe {

using namespace asmjit::x86;

namespace {

class Upcall final : public Code {
 public:
  ForeignSignature signature;
  Root handle = nullptr;
};

/// By their numbers. Only those that carry arguments or results are filled.
struct Registers {
  u64 general[16];
  u64 floating[8];

  u64& at(ArgumentLocation location) {
    return (location.kind == ArgumentLocation::General ? general : floating)[location.index];
  }
};

/// A thread that the VM has not seen before stays attached until it ends.
Thread& attached_thread() {
  struct Attachment {
    Attachment() {
      void* env = nullptr;
      if (vm->AttachCurrentThreadAsDaemon(&env, nullptr) != JNI_OK) fatal("could not attach a thread for an upcall");
    }
    ~Attachment() { vm->DetachCurrentThread(); }

    JavaVM* vm = static_cast<JavaVM*>(java_vm);
  };
  if (Thread::current() == nullptr) static thread_local Attachment attachment;
  return *Thread::current();
}

i64 widen(u64 bits, Type type) {
  switch (type) {
    case Type::Boolean: return static_cast<u8>(bits) != 0 ? 1 : 0;
    case Type::Byte: return static_cast<i8>(bits);
    case Type::Char: return static_cast<u16>(bits);
    case Type::Short: return static_cast<i16>(bits);
    default: return static_cast<i64>(bits);
  }
}

void run(const Upcall* upcall, Registers* registers, const u8* stack_arguments) {
  Thread& thread = attached_thread();
  RunningScope running(thread);
  HandleMark mark(thread);
  Handle<> earlier = thread.handle(thread.take_exception());
  const ForeignSignature& signature = upcall->signature;
  // The handle may close the arena that owns the upcall, so nothing of that is read afterwards.
  std::vector<ArgumentLocation> result_registers = signature.result_registers;
  u64 results[4] = {};
  std::vector<Argument> arguments = {Handle<>::at(upcall->handle)};
  for (auto [type, role, from] : signature.arguments) {
    u64 bits = address_of(results);
    if (role == ForeignValue::Role::Ordinary && from.kind == ArgumentLocation::Stack) {
      std::memcpy(&bits, stack_arguments + native_convention().shadow_bytes + from.index, size_of(type));
    } else if (role == ForeignValue::Role::Ordinary) {
      bits = registers->at(from);
    }
    arguments.emplace_back(type, Value(widen(bits, type)));
  }
  Method* entry =
      known::member_target(known::lambda_form_entry.get(known::method_handle_form.get(*upcall->handle))).method;
  Value result = call_method(thread, entry, arguments).value_or({});
  // The library's wrapper ends the program if the target throws, so this can only be a failure to get that far.
  if (thread.has_exception()) fatal("an upcall ended with %s", describe_exception(thread.pending_exception).c_str());
  if (result_registers.size() == 1) results[0] = result.bits;
  for (const u64* next = results; ArgumentLocation to : result_registers) {
    registers->at(to) = *next;
    next += to.kind == ArgumentLocation::General ? 1 : 2;
  }
  thread.pending_exception = earlier.get();
}

/// Takes the Upcall in r10.
Address generate_shared_stub() {
  MacroAssembler a;
  const CallingConvention& native = native_convention();
  constexpr int kBase = -static_cast<int>(sizeof(Registers));
  auto general = [](u32 number) {
    return qword_ptr(rbp, kBase + static_cast<int>(offsetof(Registers, general) + sizeof(u64) * number));
  };
  auto floating = [](u32 number) {
    return qword_ptr(rbp, kBase + static_cast<int>(offsetof(Registers, floating) + sizeof(u64) * number));
  };
  a.enter_frame();
  a.sub(rsp, sizeof(Registers) + native.shadow_bytes);
  for (Register number : native.general) a.mov(general(number), gp(number));
  for (u32 number = 0; number < native.floating_count; number++) a.movq(floating(number), xmm(number));
  a.mov(gp(native.general[0]), r10);
  a.lea(gp(native.general[1]), ptr(rbp, kBase));
  a.lea(gp(native.general[2]), ptr(rbp, 16));
  a.call_address(reinterpret_cast<void*>(run));
  for (Register number : {kRax, kRdx}) a.mov(gp(number), general(number));
  for (u32 number : {0, 1}) a.movq(xmm(number), floating(number));
  a.leave();
  a.ret();
  return a.install_stub();
}

}  // namespace

Address make_upcall(ForeignSignature signature, Object* handle) {
  static const Address shared_stub = generate_shared_stub();
  auto upcall = std::make_unique<Upcall>();
  MacroAssembler a;
  a.mov(r10, address_of(upcall.get()));
  a.jmp(asmjit::imm(shared_stub));
  if (!a.try_install(*upcall)) return 0;
  upcall->signature = std::move(signature);
  upcall->handle = strong_roots().add(handle);
  return upcall.release()->start;
}

void free_upcall(Address function) {
  std::unique_ptr<Upcall> upcall(static_cast<Upcall*>(code_space::at_return_address(function + 1)));
  strong_roots().remove(upcall->handle);
  code_space::free(*upcall);
}

}  // namespace carafe
