// A downcall's frame holds its arguments, the result registers, a link to itself, and what goes on the native stack.
// It has no references: an array can be passed only to a critical call, during which nothing collects.
#include <algorithm>

#include "base/name_table.h"
#include "cpu/x86_64/adapters.h"
#include "cpu/x86_64/macro_assembler.h"
#include "cpu/x86_64/stubs.h"
#include "native/foreign_calls.h"
#include "os/call_state.h"
#include "runtime/slow_paths.h"

namespace carafe {

using namespace asmjit::x86;

namespace {

using Role = ForeignValue::Role;

class Generator : MacroAssembler {
 public:
  Generator(const ForeignSignature& signature, u32 captured, bool is_critical)
      : signature_(signature), captured_(captured), is_critical_(is_critical) {}

  Address generate() {
    u32 stack_bytes = 0;
    for (const ForeignValue& value : signature_.arguments) {
      if (value.location.kind == ArgumentLocation::Stack) stack_bytes = std::max(stack_bytes, value.location.index + 8);
    }
    int link = -8 * static_cast<int>(signature_.arguments.size() + 3);
    Label returned = newLabel(), requested = newLabel(), running = newLabel(), throws = newLabel();
    enter_frame();
    sub(rsp, align_up(-link + native_convention().shadow_bytes + stack_bytes, 16));
    bool is_direct = can_move_directly();
    if (!is_direct) save_arguments();
    if (!is_critical_) {
      publish_link(ptr(rbp, link), returned);
      mov(THREAD_FIELD(state), static_cast<u32>(ThreadState::Safe));
    }
    is_direct ? move_and_call() : pass_and_call();
    bind(returned);
    keep_results();
    if (captured_ != 0) {
      mov(native_register(0), argument_for(Role::CapturedState));
      mov(native_register(1), captured_);
      call_address(reinterpret_cast<void*>(os::capture_call_state));
    }
    if (!is_critical_) {
      mov(THREAD_FIELD(state), static_cast<u32>(ThreadState::Running));
      cmp(THREAD_FIELD(requests), 0);
      jne(requested);
      bind(running);
      cmp(THREAD_FIELD(pending_exception), 0);
      jne(throws);
    }
    mov(rax, result_slot());
    if (is_floating(signature_.result)) movq(xmm0, rax);
    normalize_native_result(signature_.result);
    leave();
    ret();

    if (!is_critical_) {
      bind(requested);
      mov(native_register(0), gp(kThreadRegister));
      call_address(reinterpret_cast<void*>(slow_path::safepoint));
      jmp(running);
      bind(throws);
      leave();
      jmp(asmjit::imm(stubs.throw_pending));
    }
    return install_stub();
  }

 private:
  static Gp native_register(size_t position) { return gp(native_convention().general[position]); }
  static Mem result_slot() { return qword_ptr(rbp, -8); }
  static Mem argument(size_t position) { return qword_ptr(rbp, -16 - 8 * static_cast<int>(position)); }
  Mem argument_for(Role role) const {
    return argument(std::ranges::find(signature_.arguments, role, &ForeignValue::role) - signature_.arguments.begin());
  }

  std::vector<ArgumentLocation> sources() const {
    std::vector<Type> types;
    for (const ForeignValue& value : signature_.arguments) types.push_back(value.type);
    return kJavaConvention.assign(types).locations;
  }

  /// Whether each argument can go from its register to another of that kind in turn, with none overwritten before.
  bool can_move_directly() const {
    std::vector<ArgumentLocation> from = sources();
    for (size_t i = 0; i < from.size(); i++) {
      auto [type, role, to] = signature_.arguments[i];
      if (from[i].kind == ArgumentLocation::Stack || type == Type::Reference) return false;
      if (role == Role::Target) continue;
      auto is_overwritten = [&, to = to](ArgumentLocation later) {
        return later.kind == to.kind && later.index == to.index;
      };
      if (role != Role::Ordinary || to.kind != from[i].kind ||
          std::ranges::any_of(std::span(from).subspan(i + 1), is_overwritten))
        return false;
    }
    return true;
  }

  void move_and_call() {
    for (size_t i = 0; ArgumentLocation from : sources()) {
      auto [type, role, to] = signature_.arguments[i++];
      if (from.kind == ArgumentLocation::Floating) {
        movaps(xmm(to.index), xmm(from.index));
      } else {
        mov(gp(role == Role::Target ? u32{kR11} : to.index), gp(from.index));
      }
    }
    call(r11);
  }

  void save_arguments() {
    for (size_t i = 0; ArgumentLocation from : sources()) save_argument(argument(i++), from);
    for (size_t i = 0; i < signature_.arguments.size(); i++) {
      if (signature_.arguments[i].type != Type::Reference) continue;
      mov(rax, argument(i + 1));
      add(argument(i), rax);
    }
  }

  void pass_and_call() {
    for (size_t i = 0; i < signature_.arguments.size(); i++) {
      auto [type, role, to] = signature_.arguments[i];
      if (role != Role::Ordinary) continue;
      if (to.kind == ArgumentLocation::Floating) {
        movq(xmm(to.index), argument(i));
        continue;
      }
      // rax may be an argument, so r10 is the temporary.
      Gp value = gp(to.kind == ArgumentLocation::General ? to.index : u32{kR10});
      mov(value, argument(i));
      if (to.kind == ArgumentLocation::Stack) {
        // A struct's last bytes come in pieces of their own, which must not overwrite each other.
        const Gp by_size[] = {value.r8(), value.r16(), value.r32(), value.r64()};
        mov(ptr(rsp, static_cast<i32>(native_convention().shadow_bytes + to.index)),
            by_size[type == Type::Reference ? 3 : size_shift_of(type)]);
      }
    }
    call(argument_for(Role::Target));
  }

  void keep_results() {
    const std::vector<ArgumentLocation>& registers = signature_.result_registers;
    if (registers.size() > 1) mov(r10, argument_for(Role::ResultBuffer));
    for (int offset = 0; ArgumentLocation from : registers) {
      save_argument(registers.size() > 1 ? qword_ptr(r10, offset) : result_slot(), from);
      offset += from.kind == ArgumentLocation::General ? 8 : 16;
    }
  }

  const ForeignSignature& signature_;
  u32 captured_;
  bool is_critical_;
};

}  // namespace

Address downcall_entry(const ForeignSignature& signature, u32 captured, bool is_critical) {
  struct Known {
    std::string name;
    Address entry;
  };
  static std::mutex mutex;
  static auto& known = *new NameTable<Known>;
  std::string name = concat(letter_of(signature.result), captured, is_critical ? '!' : ' ');
  auto add = [&](ArgumentLocation location) { name += concat("gfs"[location.kind], location.index); };
  for (const ForeignValue& value : signature.arguments) {
    name += concat(letter_of(value.type), static_cast<int>(value.role));
    add(value.location);
  }
  std::ranges::for_each(signature.result_registers, add);
  std::lock_guard lock(mutex);
  Known* found = known.find(name);
  if (found == nullptr) found = known.insert(new Known{name, Generator(signature, captured, is_critical).generate()});
  return found->entry;
}

Address link_to_native_entry(Method& method, u32 entry_offset) {
  MacroAssembler a;
  ArgumentLocation last = kJavaConvention.assign(shape_of(method).arguments).locations.back();
  if (last.kind == ArgumentLocation::Stack) a.mov(rax, ptr(rsp, 8 + static_cast<i32>(last.index)));
  a.jmp(qword_ptr(gp(last.kind == ArgumentLocation::Stack ? u32{kRax} : last.index), static_cast<i32>(entry_offset)));
  return a.install_stub();
}

}  // namespace carafe
