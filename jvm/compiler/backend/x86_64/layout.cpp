// The order of blocks in the code.
#include "compiler/backend/x86_64/emitter.h"

namespace carafe::compiler {

/// Where a jump to the block should go: one that would only jump on is left out.
const Block* Emitter::destination(const Block* block) const {
  while (block->nodes.first()->is(Opcode::Goto) && block->phis.empty() && moves_[block->id].empty() &&
         !block->is_loop_header) {
    block = block->successors[0];
  }
  return block;
}

/// Each block is followed by its likeliest successor, unless that is mostly reached from one that is still to come.
List<const Block*> Emitter::order_by_frequency() {
  List<const Block*> order;
  BitSet placed(arena_, graph_.block_count);
  auto may_follow = [&](const Block* next, const Block* block) {
    if (placed.has(next->id) || next->is_cold) return false;
    return next->is_loop_header || std::ranges::none_of(next->predecessors, [&](const Block* other) {
             return !placed.has(other->id) && !other->is_cold && other->frequency > 0.5F * block->frequency;
           });
  };
  List<const Block*> passed_over;
  auto choose_after = [&](const Block* block) {
    // The test at a loop's top will end up after its last block.
    bool loops = block->successors.size() == 1 && placed.has(block->successors[0]->id);
    const Block* from = loops && block->successors[0]->is_loop_header ? block->successors[0] : block;
    const Block* best = nullptr;
    for (const Block* next : from->successors) {
      if (!may_follow(next, from)) continue;
      passed_over.add(arena_, next);
      if (best == nullptr || next->frequency > best->frequency) best = next;
    }
    while (best == nullptr && !passed_over.empty()) {
      best = passed_over.take_last();
      if (placed.has(best->id)) best = nullptr;
    }
    return best;
  };
  for (const Block* start : graph_.blocks) {
    if (start->is_cold || placed.has(start->id)) continue;
    for (const Block* block = start; block != nullptr; block = choose_after(block)) {
      order.add(arena_, block);
      placed.add(block->id);
    }
  }
  for (const Block* block : graph_.blocks) {
    if (block->is_cold) order.add(arena_, block);
  }
  return order;
}

/// A loop that tests at its top has the test moved to its bottom, which saves a jump each round.
void Emitter::rotate_loops() {
  constexpr float kFewestAlignedRounds = 8;
  BitSet seen(arena_, graph_.block_count);
  for (const Block** latch = layout_.begin(); latch != layout_.end() && !(*latch)->is_cold; latch++) {
    const Block* block = *latch;
    for (const Block* successor : block->successors) {
      const Block* header = destination(successor);
      const Block** top =
          header->is_loop_header && !seen.has(header->id) ? std::find(layout_.begin(), latch + 1, header) : latch + 1;
      const Liveness::Extent& loop = liveness_.extent_of(header);
      bool is_last = graph_.level == Level::Full || loop.loop_end == liveness_.extent_of(block).last;
      if (top > latch || !is_last) continue;
      seen.add(header->id);
      auto leaves = [&](const Block* next) { return std::find(top, latch + 1, destination(next)) > latch; };
      bool tests = header->terminator()->is(Opcode::Branch) && std::ranges::any_of(header->successors, leaves);
      if (tests && block->successors.size() == 1) std::rotate(top, top + 1, latch + 1);
      bool runs_long = header->frequency >= kFewestAlignedRounds * header->predecessors[0]->frequency;
      if (graph_.level == Level::Full && runs_long && loop.next_call > loop.loop_end) aligned_.add((*top)->id);
    }
  }
}

/// Cold blocks go last.
void Emitter::lay_out() {
  labels_ = arena_.array<Label>(graph_.block_count);
  moves_ = arena_.array<std::span<Move>>(graph_.block_count);
  aligned_ = BitSet(arena_, graph_.block_count);
  for (const Block* block : graph_.blocks) {
    if (block->terminator()->is(Opcode::Goto)) moves_[block->id] = moves_after(block);
  }
  auto add = [&](const Block* block) {
    if (destination(block) == block || block == graph_.blocks[0]) layout_.add(arena_, block);
  };
  if (graph_.level == Level::Full) {
    std::ranges::for_each(order_by_frequency(), add);
  } else {
    for (bool cold : {false, true}) {
      for (const Block* block : graph_.blocks) {
        if (block->is_cold == cold) add(block);
      }
    }
  }
  rotate_loops();
}

}  // namespace carafe::compiler
