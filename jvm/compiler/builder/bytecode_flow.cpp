#include "compiler/builder/bytecode_flow.h"

namespace carafe::compiler {

BytecodeFlow::BytecodeFlow(Arena& arena, const MethodBody& body, u32 entry, bool checks_throw)
    : arena_(arena), body_(body), checks_throw_(checks_throw) {
  find_blocks();
  if (has_subroutines_) return;
  connect_blocks();
  sort_blocks(entry);
  find_loops();
  find_live_locals();
}

void BytecodeFlow::find_blocks() {
  Bytes code = body_.code();
  block_at_ = arena_.array<BytecodeBlock*>(code.size() + 1);
  auto start_block = [&](u32 bci) {
    if (bci == code.size() || block_at_[bci] != nullptr) return;
    block_at_[bci] = arena_.array<BytecodeBlock>(1).data();
    block_at_[bci]->start = static_cast<u16>(bci);
  };
  start_block(0);
  for (u32 bci = 0; bci < code.size();) {
    Instruction instruction(code, bci);
    bci = instruction.next();
    if (!instruction.has(kBranches | kSwitches | kStops)) continue;
    has_subroutines_ |= instruction.general_op() == Op::jsr || instruction.op() == Op::ret;
    instruction.for_each_target(start_block);
    start_block(bci);
  }
  for (u16 i = 0; i < body_.file.handler_count(*body_.info); i++) {
    ExceptionHandler handler = body_.file.handler(*body_.info, i);
    for (u32 bci : {handler.start, handler.end, handler.target}) start_block(bci);
    goes_backward_ |= handler.target < handler.end;
  }
}

void BytecodeFlow::connect_blocks() {
  Bytes code = body_.code();
  length_before_ = arena_.array<u8>(code.size() + 1);
  last_bci_ = arena_.array<u16>(code.size());
  for (u32 bci = 0; bci < code.size();) {
    BytecodeBlock* block = block_at_[bci];
    blocks_.add(arena_, block);
    block->written = BitSet(arena_, body_.info->max_locals);
    for (;;) {
      Instruction instruction(code, bci);
      bci = instruction.next();
      if (instruction.has(kWritesLocal)) block->written.add(instruction.local());
      block->can_throw |= instruction.has(kInvokes) || instruction.op() == Op::athrow ||
                          (checks_throw_ && instruction.has(kThrows) && instruction.op() != Op::monitorexit);
      block->locks |= instruction.op() == Op::monitorenter;
      if (bci < code.size() && block_at_[bci] == nullptr) {
        length_before_[bci] = static_cast<u8>(bci - instruction.bci());
        continue;
      }
      last_bci_[block->start] = static_cast<u16>(instruction.bci());
      block->end = static_cast<u16>(bci);
      block->is_cold = instruction.op() == Op::athrow;
      instruction.for_each_successor([&](u32 target) {
        // Only code that nothing reaches can run off the end.
        if (target < code.size()) block->successors.add(arena_, block_at_[target]);
        goes_backward_ |= target <= block->start;
      });
      // The search that orders the blocks takes the last first, so that the order follows the code's where it can.
      std::ranges::sort(block->successors, {}, &BytecodeBlock::start);
      block->successors.truncate(std::unique(block->successors.begin(), block->successors.end()) -
                                 block->successors.begin());
      break;
    }
  }
  for (u16 i = 0; i < body_.file.handler_count(*body_.info); i++) {
    ExceptionHandler handler = body_.file.handler(*body_.info, i);
    for (u32 bci = handler.start; bci < handler.end; bci = block_at_[bci]->end) block_at_[bci]->handlers.add(arena_, i);
  }
}

template <class Visitor>
void BytecodeFlow::for_each_edge(const BytecodeBlock& block, Visitor&& visit) const {
  for (BytecodeBlock* successor : block.successors) visit(successor);
  if (!block.can_throw) return;
  for (u16 handler : block.handlers) visit(handler_block(handler));
}

void BytecodeFlow::sort_blocks(u32 entry) {
  // While the search runs, `rank` is 1 for a block that has been opened and 2 for one that is finished.
  struct Step {
    BytecodeBlock* block;
    bool finishes;
  };
  List<Step> steps;
  steps.add(arena_, {block_at_[entry], false});
  while (!steps.empty()) {
    auto [block, finishes] = steps.take_last();
    if (finishes) {
      block->rank = 2;
      order_.add(arena_, block);
      if (!block->successors.empty()) block->is_cold = std::ranges::all_of(block->successors, &BytecodeBlock::is_cold);
    } else if (block->rank == 0) {
      block->rank = 1;
      steps.add(arena_, {block, true});
      for_each_edge(*block, [&](BytecodeBlock* successor) {
        successor->entries++;
        steps.add(arena_, {successor, false});
      });
    }
  }
  std::ranges::reverse(order_);
  for (u32 i = 0; i < order_.size(); i++) order_[i]->rank = static_cast<u16>(i);
}

void BytecodeFlow::find_loops() {
  if (!goes_backward_) return;
  // Dominators by rank, over forward edges. The flow is reducible if each edge that leads back goes to one of them.
  constexpr u16 kUnknown = UINT16_MAX;
  std::span<u16> dominator = arena_.array<u16>(order_.size());
  std::ranges::fill(dominator, kUnknown);
  for (BytecodeBlock* block : order_) {
    for_each_edge(*block, [&](BytecodeBlock* successor) {
      u16 from = block->rank;
      if (successor->rank <= from) {
        successor->is_loop_header = true;
        successor->loop_end = from;
        while (from > successor->rank) from = dominator[from];
        is_irreducible_ |= from != successor->rank;
        return;
      }
      u16& known = dominator[successor->rank];
      if (known == kUnknown) known = from;
      while (known != from) {
        u16& later = known > from ? known : from;
        later = dominator[later];
      }
    });
  }
  for (BytecodeBlock* header : order_.backward()) {
    if (!header->is_loop_header) continue;
    header->is_in_loop = true;
    for (u32 rank = header->rank + 1; rank <= header->loop_end; rank++) {
      header->loop_end = std::max(header->loop_end, order_[rank]->loop_end);
      header->written.add_all(order_[rank]->written);
      header->locks |= order_[rank]->locks;
      order_[rank]->is_in_loop = true;
    }
  }
}

/// Whether more is live at the block's start than was known.
bool BytecodeFlow::update_live_locals(const BytecodeBlock& block, BitSet live, BitSet caught) {
  caught.clear();
  for (u16 handler : block.handlers) caught.add_all(live_[handler_block(handler)->start]);
  live.assign(caught);
  for (const BytecodeBlock* successor : block.successors) live.add_all(live_[successor->start]);
  for (u32 bci = last_bci_[block.start];; bci -= length_before_[bci]) {
    Instruction instruction(body_.code(), bci);
    if (instruction.has(kReadsLocal)) {
      live.add(instruction.local());
    } else if (instruction.has(kWritesLocal) && !caught.has(instruction.local())) {
      live.remove(instruction.local());
    }
    bool grew = live_[bci].add_all(live);
    if (bci == block.start) return grew;
  }
}

// Handlers that have no edge count too: the interpreter can reach them after deoptimization.
void BytecodeFlow::find_live_locals() {
  live_ = BitMatrix(arena_, body_.code().size(), body_.info->max_locals);
  BitMatrix scratch(arena_, 2, body_.info->max_locals);
  for (bool grew = true; grew; grew &= goes_backward_) {
    grew = false;
    for (const BytecodeBlock* block : blocks_.backward()) {
      grew |= update_live_locals(*block, scratch[0], scratch[1]);
    }
  }
}

}  // namespace carafe::compiler
