// The frame, and control flow.
#include "compiler/backend/x86_64/emitter.h"

#include "compiler/backend/backend.h"
#include "runtime/hooks.h"

namespace carafe::compiler {

using namespace asmjit::x86;

const char* generate_code(Graph& graph, Facts& facts, MachineCode& code) {
  X64Machine machine(graph, kJavaConvention, native_convention());
  Liveness liveness(graph);
  Allocation allocation = allocate_registers(graph, liveness, machine);
  Emitter emitter(graph, facts, liveness, allocation, code);
  // The stack check comes before the frame, which must fit in what a thread keeps in reserve.
  if (emitter.frame_bytes() > Thread::kStackReserve / 8) return "too large a frame";
  emitter.emit_method();
  return nullptr;
}

Emitter::Emitter(Graph& graph, Facts& facts, const Liveness& liveness, const Allocation& allocation, MachineCode& code)
    : graph_(graph), arena_(graph.arena), facts_(facts), liveness_(liveness), allocation_(allocation), code_(code) {
  addEncodingOptions(asmjit::EncodingOptions::kOptimizedAlign);
  u32 outgoing = allocation.outgoing_bytes;
  for (const Node* node : liveness.nodes) {
    has_calls_ |= node->is(Opcode::Call);
    has_frame_ |= node->has(kSafepoint) || node->has(kCalls) || node->is(Opcode::MonitorExit);
    has_frame_ |= node->is(Opcode::Parameter) && allocation.offset_of(node) != 0;
    if (node->is(Opcode::CallLeaf)) outgoing = std::max<u32>(outgoing, native_convention().shadow_bytes);
  }
  frame_bytes_ = align_up(8 * allocation.slot_count + outgoing, 16);
  has_frame_ |= frame_bytes_ != 0;
}

asmjit::Error Emitter::_emit(asmjit::InstId instruction, const asmjit::Operand_& first, const asmjit::Operand_& second,
                             const asmjit::Operand_& third, const asmjit::Operand_* rest) {
  if (!first.isLabel()) return Assembler::_emit(instruction, first, second, third, rest);
  if (next_jump_ == jumps_.size()) jumps_.add(arena_, {});
  Jump& jump = jumps_[next_jump_++];
  if (jump.is_short) short_();
  asmjit::Error error = Assembler::_emit(instruction, first, second, third, rest);
  jump.end = static_cast<u32>(offset());
  jump.label = first.id();
  return error;
}

/// Whether any can be. The encoder picks the form of a backward jump by itself.
bool Emitter::shorten_jumps() {
  // Code only shrinks, but for the padding of patches, which moves by less than this.
  constexpr u64 kReach = INT8_MAX - 2 * kPatchSize;
  bool any = false;
  for (Jump& jump : jumps_) any |= jump.is_short = code()->labelOffset(jump.label) - jump.end <= kReach;
  return any;
}

void Emitter::emit_all() {
  setOffset(0);
  code_.relocations.clear();
  slow_paths_.clear();
  jump_tables_.clear();
  sites_.clear();
  next_jump_ = 0;
  patch_end_ = 0;
  for (const Block* block : layout_) labels_[block->id] = newLabel();
  prologue();
  for (u32 i = 0; i < layout_.size(); i++) {
    next_block_ = i + 1 < layout_.size() ? layout_[i + 1] : nullptr;
    emit_block(layout_[i]);
  }
  for (const SlowPath& path : slow_paths_) emit_slow_path(path);
  leave_room_for_patch(0);
  emit_jump_tables();
}

void Emitter::emit_method() {
  lay_out();
  emit_all();
  is_final_pass_ = true;
  if (shorten_jumps() || graph_.level == Level::Full) emit_all();
  for (const SlowPath& path : slow_paths_) {
    if (path.is_landing)
      std::ranges::find(sites_, path.position, &EmittedSite::position)->landing =
          static_cast<u32>(code()->labelOffset(path.entry));
  }
  for (EmittedSite& site : sites_) {
    const Node* next = liveness_.nodes[site.position]->next;
    if (!liveness_.nodes[site.position]->is(Opcode::Call) || !next->is(Opcode::Try)) continue;
    site.landing = static_cast<u32>(code()->labelOffset(labels_[next->block->successors[1]->id]));
  }
  CHECK(!code()->hasUnresolvedLinks());
  code_.bytes.assign(bufferData(), bufferPtr());
  code_.sites = make_site_table(graph_, liveness_, allocation_, sites_.span());
  code_.is_loop_entry = graph_.is_loop_entry;
  code_.is_revocable = graph_.is_revocable;
}

// Code that calls no method can neither recurse nor, since its loops poll, keep a safepoint waiting.
void Emitter::prologue() {
  // No level could do better than this one for straight code that never needs the runtime.
  bool can_improve = has_frame_ || graph_.blocks.size() > 1 ||
                     std::ranges::any_of(liveness_.nodes, [](const Node* node) { return node->has(kCaught); });
  if (charges_budget(graph_.level) && !graph_.is_loop_entry && can_improve) {
    sub(FIELD(gp(kMethodRegister), Method, budget), Compiler::kCallCost);
    jump_to_stub(Stub::EnterInterpreted, CondCode::kS);
  }
  if (has_calls_ && !graph_.is_loop_entry) {
    cmp(rsp, THREAD_FIELD(stack_check));
    jump_to_stub(Stub::EnterInterpreted, CondCode::kB);
  }
  if (has_frame_) enter_frame();
  if (frame_bytes_ != 0) sub(rsp, frame_bytes_);
}

void Emitter::epilogue() {
  if (!node_->inputs.empty()) move_input(0, step_->passing[0].place);
  if (frame_bytes_ != 0) {
    leave();
  } else if (has_frame_) {
    pop(rbp);
  }
}

void Emitter::emit_block(const Block* block) {
  if (block->nodes.first()->is(Opcode::Catch)) leave_room_for_patch(0);
  if (aligned_.has(block->id)) {
    // The first pass leaves the most room that this can take, so that code only shrinks.
    constexpr u32 kLoopAlignment = 32;
    for (u32 i = 1; i < kLoopAlignment && !is_final_pass_; i++) nop();
    if (is_final_pass_) align(asmjit::AlignMode::kCode, kLoopAlignment);
  }
  bind(labels_[block->id]);
  flags_value_ = nullptr;
  for (const Node* phi : block->phis) spill(phi, place_in(*allocation_.edges[block->id].entry, phi));
  const Liveness::Extent& extent = liveness_.extent_of(block);
  for (u32 position = extent.first; position <= extent.last; position++) {
    select_node(position);
    for (size_t i = 0; i < node_->inputs.size(); i++) {
      if ((step_->inputs[i] & kLoadFirst) == 0) continue;
      move(node_->input(i), location_of(node_->input(i), kElsewhere), input_location(i));
    }
    emit_node();
    if (node_->kind != Type::Void) spill(node_, step_->output);
  }
}

void Emitter::select_node(u32 position) {
  position_ = position;
  node_ = liveness_.nodes[position];
  step_ = &allocation_.steps[position];
}

void Emitter::emit_node() {
  using enum Opcode;
  std::span<Block*> successors = node_->block->successors;
  switch (node_->opcode) {
    case Parameter:
      if (node_->kind == Type::Int && step_->output != kElsewhere) mov(out(), out());
      return;
    case Catch:
      patch_end_ = offset() + kPatchSize;
      lea(rsp, ptr(rbp, -static_cast<i32>(frame_bytes_)));
      return move(node_, in_register(kRax), in_register(step_->output));
    case CurrentThread: return move(node_, in_register(kThreadRegister), in_register(step_->output));
    case Load: return load();
    case Store: return store();
    case CompareAndSet:
    case GetAndAdd:
    case GetAndSet: return atomic();
    case Fence: return fence();
    case Barrier:
    case KeepAlive: return;
    case Count:
    case CountType: return count();
    case AddressOf: return void(lea(out(), address()));
    case VectorLoop: return vector_loop();
    case Check: {
      CondCode holds = compare_inputs();
      j(negateCond(holds), add_slow_path(false).entry);
      return;
    }
    case CheckCast: {
      Label done = node_->has(kNonNull) ? Label() : newLabel();
      test_type(done, true);
      jne(add_slow_path(false).entry);
      if (done.isValid()) bind(done);
      return;
    }
    case InstanceOf: {
      Label is_null = newLabel(), done = newLabel();
      test_type(is_null, true);
      sete(out().r8());
      movzx(out(), out().r8());
      short_().jmp(done);
      bind(is_null);
      xor_(out(), out());
      bind(done);
      return;
    }
    case IsSubtype:
      move_input(0, kScratch);
      move_input(1, kScratch2);
      call_stub(Stub::IsSubtype);
      sete(out().r8());
      movzx(out(), out().r8());
      return;
    case NewException: return new_exception();
    case CheckStore: return check_store();
    case EqualBytes: return equal_bytes();
    case Poll:
    case Resolve:
    case Initialize:
    case ArrayClass:
    case New:
    case NewArray:
    case NewMultiArray:
    case MonitorEnter:
    case MonitorExit: return emit_fast_path();
    case Call:
    case CallLeaf: return emit_call();
    case Goto: move_all(copy_to(arena_, moves_[node_->block->id])); [[fallthrough]];
    case Try: return jump(successors[0]);
    case Branch: return is_floating(node_->input(0)->kind) ? branch_on_floating() : fork(compare_inputs());
    case BranchOnType: test_type(labels_[destination(successors[1])->id], false); return fork(CondCode::kE);
    case Switch: return switch_on();
    case Return:
      epilogue();
      ret();
      return;
    case Unwind: epilogue(); return jump_to_stub(Stub::Throw);
    case Deoptimize: return leave_code(static_cast<Fault>(node_->immediate));
    default: return emit_arithmetic();
  }
}

void Emitter::jump(const Block* target) {
  if (destination(target) != next_block_) jmp(labels_[destination(target)->id]);
}

void Emitter::fork(CondCode condition) {
  const Block* yes = destination(node_->block->successors[0]);
  const Block* no = destination(node_->block->successors[1]);
  bool prefers_no = no->is_cold || (graph_.level == Level::Full && !yes->is_cold &&
                                    node_->block->successors[1]->frequency > node_->block->successors[0]->frequency);
  if (yes == next_block_ || (no != next_block_ && prefers_no)) {
    std::swap(yes, no);
    condition = negateCond(condition);
  }
  j(condition, labels_[yes->id]);
  jump(no);
}

// An unordered comparison sets the flags of "below", of "equal" and of "parity" all at once.
void Emitter::branch_on_floating() {
  using enum Condition;
  Condition condition = node_->condition;
  bool if_unordered = node_->has(kIfUnordered);
  bool is_equality = condition == Equal || condition == NotEqual;
  bool swaps = !is_equality && (condition == Less || condition == LessOrEqual) != if_unordered;
  emit(node_->input(0)->kind == Type::Double ? Inst::kIdUcomisd : Inst::kIdUcomiss, floating_in(swaps ? 1 : 0),
       floating_in(swaps ? 0 : 1));
  if (is_equality) {
    jp(labels_[destination(node_->block->successors[if_unordered ? 0 : 1])->id]);
    return fork(condition == Equal ? CondCode::kE : CondCode::kNE);
  }
  bool is_strict = condition == Less || condition == Greater;
  fork(if_unordered ? (is_strict ? CondCode::kB : CondCode::kBE) : (is_strict ? CondCode::kA : CondCode::kAE));
}

/// A key that is more likely than all the others together is tested first.
void Emitter::switch_on() {
  std::span<const SwitchCase> cases = graph_.switches[node_->immediate];
  for (size_t i = 1; i + 1 < cases.size() && cases.size() > 3; i++) {
    const Block* target = node_->block->successors[cases[i].successor];
    if (cases[i].low + 1 != cases[i + 1].low || target->frequency <= 0.55F * node_->block->frequency) continue;
    if (std::ranges::count(cases, cases[i].successor, &SwitchCase::successor) > 1) continue;
    cmp(in(0), cases[i].low);
    je(labels_[destination(target)->id]);
  }
  switch_among(cases, true);
}

/// The key is known to be in the range of these cases.
void Emitter::switch_among(std::span<const SwitchCase> cases, bool is_last) {
  auto target = [&](size_t i) { return destination(node_->block->successors[cases[i].successor]); };
  if (try_jump_table(cases)) return;
  while (cases.size() >= 3 && cases.size() <= 7 && cases[1].low + 1 == cases[2].low && target(0) == target(2)) {
    cmp(in(0), cases[1].low);
    je(labels_[target(1)->id]);
    cases = cases.subspan(2);
  }
  if (cases.size() == 1) {
    if (!is_last || target(0) != next_block_) jmp(labels_[target(0)->id]);
    return;
  }
  size_t half = cases.size() / 2;
  Label lower = half == 1 ? labels_[target(0)->id] : newLabel();
  cmp(in(0), cases[half].low);
  jl(lower);
  switch_among(cases.subspan(half), is_last && half == 1);
  if (half == 1) return;
  bind(lower);
  switch_among(cases.first(half), is_last);
}

/// The first and last cases, which may be of any width, stay outside the table.
bool Emitter::try_jump_table(std::span<const SwitchCase> cases) {
  constexpr size_t kFewestCases = 6;
  constexpr i64 kMostEntriesPerCase = 8;
  if (cases.size() < kFewestCases) return false;
  i32 low = cases[1].low;
  i64 width = i64{cases.back().low} - low;
  if (width > kMostEntriesPerCase * std::ssize(cases)) return false;
  auto target = [&](const SwitchCase& chosen) { return destination(node_->block->successors[chosen.successor]); };
  JumpTable table{newLabel(), arena_.array<const Block*>(width)};
  for (size_t i = 1; i + 1 < cases.size(); i++) {
    std::fill(&table.targets[cases[i].low - low], table.targets.data() + (cases[i + 1].low - low), target(cases[i]));
  }
  jump_tables_.add(arena_, table);
  if (target(cases.front()) != target(cases.back())) {
    cmp(in(0), low);
    jl(labels_[target(cases.front())->id]);
  }
  lea(r11d, ptr(in(0).r64(), -low));
  cmp(r11d, width);
  jae(labels_[target(cases.back())->id]);
  lea(r10, ptr(table.start));
  movsxd(r11, dword_ptr(r10, r11, 2));
  add(r10, r11);
  jmp(r10);
  return true;
}

void Emitter::emit_jump_tables() {
  for (const JumpTable& table : jump_tables_) {
    align(asmjit::AlignMode::kData, 4);
    bind(table.start);
    u64 start = offset();
    for (const Block* target : table.targets)
      embedInt32(static_cast<i32>(code()->labelOffset(labels_[target->id]) - start));
  }
}

}  // namespace carafe::compiler
