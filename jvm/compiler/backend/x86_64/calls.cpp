// Calls, slow paths, and the sites and relocations that go with them.
#include "compiler/backend/x86_64/emitter.h"
#include "model/class.h"

namespace carafe::compiler {

using namespace asmjit::x86;

void Emitter::relocate(Relocation::Kind kind, u16 index, u32 addend, u32 bytes_after) {
  auto field = static_cast<u32>(offset() - bytes_after - sizeof addend);
  std::memcpy(bufferData() + field, &addend, sizeof addend);
  code_.relocations.push_back({field, index, kind});
}

Mem Emitter::absolute(u32 bytes) { return ptr_abs(kWideImmediate, bytes); }

void Emitter::call_stub(Stub stub) {
  constexpr u8 kCall[] = {0xE8, 0, 0, 0, 0};
  embed(kCall, sizeof kCall);
  relocate(Relocation::Kind::Stub, static_cast<u16>(stub));
}

void Emitter::jump_to_stub(Stub stub, std::optional<CondCode> condition) {
  constexpr u8 kJump[] = {0xE9, 0, 0, 0, 0};
  const u8 conditional[] = {0x0F, static_cast<u8>(0x80 | static_cast<u8>(condition.value_or(CondCode{}))), 0, 0, 0, 0};
  condition ? embed(conditional, sizeof conditional) : embed(kJump, sizeof kJump);
  relocate(Relocation::Kind::Stub, static_cast<u16>(stub));
}

/// Keeps a patch this many bytes from here clear of the one before.
void Emitter::leave_room_for_patch(u32 bytes_before) {
  while (graph_.is_revocable && offset() + bytes_before < patch_end_) nop();
}

// A call and what sets it up are longer than a patch.
void Emitter::add_site() {
  DCHECK(offset() >= patch_end_ || !graph_.is_revocable);
  sites_.add(arena_, {static_cast<u32>(offset()), 0, position_});
  patch_end_ = offset() + kPatchSize;
}

void Emitter::emit_call() {
  scratch_moves_.clear();
  for (size_t i = 0; i < node_->inputs.size(); i++) {
    auto [place, stack_offset] = step_->passing[i];
    Location to =
        place != kElsewhere ? in_register(place) : Location{Location::Kind::Outgoing, static_cast<i32>(stack_offset)};
    if (input_location(i) != to) scratch_moves_.add(arena_, {node_->input(i), input_location(i), to});
  }
  move_all(scratch_moves_.span());
  if (node_->is(Opcode::CallLeaf)) {
    long_().mov(rax, 0);
    code_.relocations.push_back(
        {static_cast<u32>(offset() - 8), static_cast<u16>(node_->immediate), Relocation::Kind::Leaf});
    call(rax);

    return take_result();
  }

  Callee callee = node_->callee();
  Gp method = gp(kMethodRegister);
  if (callee.kind == CallKind::Direct) {
    mov(method.r32(), kWideImmediate);
    relocate(Relocation::Kind::Slot, static_cast<u16>(callee.method));
  } else if (callee.kind == CallKind::Virtual) {
    load_class(method, gp(step_->passing[0].place));
    mov(method.r32(), dword_ptr(method, static_cast<i32>(Class::vtable_offset(callee.index))));
  } else if (callee.kind == CallKind::Interface) {
    select_interface_method(callee);
  }
  if (callee.kind == CallKind::ToTarget) {
    call_stub(Stub::CallTarget);
  } else {
    leave_room_for_patch(2);
    call(FIELD(method, Method, compiled_entry));
  }
  add_site();
  if (node_->has(kCaught)) slow_paths_.add(arena_, {newLabel(), Label(), position_, true});
  take_result();
}

void Emitter::select_interface_method(Callee callee) {
  Gp method = gp(kMethodRegister);
  SlowPath path = add_slow_path(true);
  load_class(r10, gp(step_->passing[0].place));
  probe_interfaces(method, callee.interface);
  jne(path.entry);
  mov(method.r32(), FIELD(method, InterfaceEntry, methods));
  mov(method.r32(), dword_ptr(method, static_cast<i32>(callee.index * sizeof(Low<Method>))));
  test(method.r32(), method.r32());
  jz(path.entry);
  bind(path.back);
}

void Emitter::take_result() {
  if (node_->kind == Type::Int) {
    mov(out(), eax);
  } else if (node_->kind != Type::Void) {
    move(node_, in_register(is_floating(node_->kind) ? kFirstFloating : Place{kRax}), in_register(step_->output));
  }
}

const Emitter::SlowPath& Emitter::add_slow_path(bool comes_back) {
  slow_paths_.add(arena_, {newLabel(), comes_back ? newLabel() : Label(), position_});
  return slow_paths_.back();
}

void Emitter::call_throwing_stub(Fault fault) {
  if (fault != Fault::NullPointer && fault != Fault::DivisionByZero) {
    bool is_swapped = node_->is(Opcode::Check) && node_->condition == Condition::Above;
    move_input(is_swapped ? 1 : 0, kScratch);
    move_input(is_swapped ? 0 : 1, kScratch2);
  }
  call_stub(static_cast<Stub>(static_cast<u8>(Stub::ThrowNullPointer) + static_cast<u8>(fault)));
}

void Emitter::leave_code(Fault fault) {
  if (!has_frame_) enter_frame();
  if (node_->has(kDeoptimizes)) {
    call_stub(fault == Fault::Mistaken  ? Stub::DeoptimizeMistaken
              : fault == Fault::Unusual ? Stub::Deoptimize
                                        : Stub::DeoptimizeToThrow);
  } else {
    call_throwing_stub(fault);
  }
  add_site();
}

/// At a site that is returned to, the stub gives the exception instead of throwing it.
void Emitter::new_exception() {
  call_throwing_stub(static_cast<Fault>(node_->immediate));
  add_site();
  move(node_, in_register(kScratch), in_register(step_->output));
}

void Emitter::emit_slow_path(const SlowPath& path) {
  using enum Opcode;
  select_node(path.position);
  if (path.is_landing) leave_room_for_patch(0);
  bind(path.entry);
  if (path.is_landing) return call_stub(Stub::DeoptimizeThrown);
  if (node_->is(Check) || node_->is(CheckCast)) return leave_code(static_cast<Fault>(node_->immediate));
  if (node_->is(CheckStore)) {
    retry_check_store(path);
    return leave_code(Fault::ArrayStore);
  }
  if (node_->is(Call)) {
    mov(r11d, kWideImmediate);
    relocate(Relocation::Kind::Slot, static_cast<u16>(node_->callee().interface));
    mov(r12d, node_->callee().index);
    call_stub(Stub::SelectInterfaceMethod);
    return void(jmp(path.back));
  }
  if (node_->is(MonitorEnter) || node_->is(MonitorExit)) mov(rax, r11);
  if (node_->is(MonitorExit)) fence();  // a store before it may rely on one
  if (node_->is(NewMultiArray)) {
    for (size_t i = 1; i < node_->inputs.size(); i++) {
      move_input(i, kScratch);
      push(r10);
    }
    mov(r11d, node_->inputs.size() - 1);
  }
  if (!node_->inputs.empty()) move_input(0, kScratch);
  if (node_->is(NewArray)) move_input(1, kScratch2);
  static_assert(static_cast<u8>(MonitorExit) - static_cast<u8>(Poll) == static_cast<u8>(Stub::MonitorExit));
  call_stub(static_cast<Stub>(static_cast<u8>(node_->opcode) - static_cast<u8>(Poll)));
  if (node_->state != nullptr) add_site();
  if (node_->is(NewMultiArray)) add(rsp, 8 * (node_->inputs.size() - 1));
  if (node_->kind != Type::Void) move(node_, in_register(kScratch), in_register(step_->output));
  jmp(path.back);
}

}  // namespace carafe::compiler
