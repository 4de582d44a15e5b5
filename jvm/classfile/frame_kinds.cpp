// Liveness runs backward over the blocks, then kinds run forward. A block has one state for each set of live return
// addresses that it is reached with, which without subroutines means one.
#include "classfile/frame_kinds.h"

#include <algorithm>
#include <utility>

#include "base/check.h"
#include "classfile/bytecodes.h"
#include "classfile/descriptor.h"

namespace carafe {
namespace {

/// A SlotKind; a return address is ReturnAddress plus the block that it returns to.
using Slot = u16;
constexpr Slot kDead = static_cast<Slot>(SlotKind::Dead);
constexpr Slot kReference = static_cast<Slot>(SlotKind::Reference);
constexpr Slot kFirstAddress = static_cast<Slot>(SlotKind::ReturnAddress);
constexpr u32 kNone = ~0U;

Slot slot_of(Type type) {
  switch (type) {
    case Type::Float: return static_cast<Slot>(SlotKind::Float);
    case Type::Long: return static_cast<Slot>(SlotKind::Long);
    case Type::Double: return static_cast<Slot>(SlotKind::Double);
    case Type::Reference: return kReference;
    default: return static_cast<Slot>(SlotKind::Int);
  }
}

Slot* push(Slot* top, Type type) {
  if (type != Type::Void) *top++ = slot_of(type);
  if (slots_of(type) == 2) *top++ = kDead;
  return top;
}

/// The slots that a store or iinc takes off the stack.
u32 stored_slots(const Instruction& instruction) {
  char kind = instruction.info().pops[0];
  return kind == 0 ? 0 : slots_of(type_of(kind));
}

bool has_bit(const u64* bits, u32 i) { return (bits[i / 64] >> i % 64 & 1) != 0; }
void set_bit(u64* bits, u32 i) { bits[i / 64] |= u64{1} << i % 64; }

}  // namespace

struct FrameKinds::Analysis {
  /// The same handlers cover all of a block. Its edges end where those of the next block start.
  struct Block {
    u32 start;
    u32 successors = 0, handlers = 0;  // positions in `edges`
    u32 first_state = kNone;
  };
  struct State {
    u32 block;
    u32 next;   // of the same block
    u32 slots;  // position in `pool`
    u32 size;
  };

  Analysis(const ClassFile& file, const MethodInfo& method)
      : file(file), method(method), code(file.code(method)), locals(method.max_locals), words((locals + 63) / 64) {
    if (code.empty()) return;
    find_blocks();
    find_edges();
    find_liveness();
    find_states();
  }

  u32 block_count() const { return static_cast<u32>(blocks.size() - 1); }
  u32 end_of(u32 block) const { return blocks[block + 1].start; }
  u32 block_at(u32 bci) const {
    return static_cast<u32>(std::ranges::upper_bound(blocks, bci, {}, &Block::start) - blocks.begin() - 1);
  }
  std::span<const u16> successors_of(u32 block) const {
    return {edges.data() + blocks[block].successors, edges.data() + blocks[block].handlers};
  }
  std::span<const u16> handlers_of(u32 block) const {
    return {edges.data() + blocks[block].handlers, edges.data() + blocks[block + 1].successors};
  }
  const u64* live_into(u32 block) const { return live.data() + size_t{block} * words; }
  /// Room for a frame, and for a handler's exception when max_stack is 0.
  std::vector<Slot> new_frame() const { return std::vector<Slot>(locals + method.max_stack + 1); }

  void find_blocks() {
    std::vector<u8> starts(code.size() + 1);
    starts.front() = starts.back() = 1;
    for (u32 bci = 0; bci < code.size();) {
      Instruction instruction(code, bci);
      bci = instruction.next();
      if (!instruction.has(kBranches | kStops)) continue;
      starts[bci] = 1;
      instruction.for_each_target([&](u32 target) { starts[target] = 1; });
      if (instruction.general_op() == Op::jsr) calls.push_back(instruction.bci());
    }
    for (u32 i = 0; i < file.handler_count(method); i++) {
      ExceptionHandler handler = file.handler(method, i);
      starts[handler.start] = starts[handler.end] = starts[handler.target] = 1;
    }
    blocks.reserve(std::ranges::count(starts, 1));
    for (u32 bci = 0; bci < starts.size(); bci++) {
      if (starts[bci] != 0) blocks.push_back({bci});
    }
  }

  void find_edges() {
    auto add = [&](u32 bci) {
      if (bci < code.size()) edges.push_back(static_cast<u16>(block_at(bci)));
    };
    for (u32 block = 0; block < block_count(); block++) {
      Instruction last(code, blocks[block].start);
      while (last.next() < end_of(block)) last = {code, last.next()};
      blocks[block].successors = static_cast<u32>(edges.size());
      last.for_each_successor(add);
      if (last.op() == Op::ret) {
        for (u32 bci : calls) {
          Instruction call(code, bci);
          Instruction entry(code, call.target());
          if (entry.general_op() != Op::astore || entry.local() == last.local()) add(call.next());
        }
      }
      blocks[block].handlers = static_cast<u32>(edges.size());
      for (u32 i = 0; i < file.handler_count(method); i++) {
        ExceptionHandler handler = file.handler(method, i);
        if (handler.start <= last.bci() && last.bci() < handler.end) add(handler.target);
      }
    }
    blocks.back().successors = static_cast<u32>(edges.size());
  }

  /// Fills two zeroed sets: the locals that the code reads before it writes them, then those that it writes.
  void find_uses(u32 bci, u32 end, u64* uses) const {
    u64* written = uses + words;
    while (bci < end) {
      Instruction instruction(code, bci);
      bci = instruction.next();
      if (!instruction.has(kReadsLocal | kWritesLocal)) continue;
      u32 local = instruction.local();
      if (instruction.has(kReadsLocal)) {
        if (!has_bit(written, local)) set_bit(uses, local);
      } else {
        set_bit(written, local);
        set_bit(written, local + stored_slots(instruction) - 1);
      }
    }
  }

  /// One word of the locals that are live before the code with these uses, which runs to the end of the block.
  u64 live_word(u32 block, const u64* uses, u32 word) const {
    if (keeps_dead_locals && calls.empty()) return ~u64{0};
    u64 bits = 0;
    for (u32 successor : successors_of(block)) bits |= live_into(successor)[word];
    bits = (bits & ~uses[words + word]) | uses[word];
    for (u32 handler : handlers_of(block)) bits |= live_into(handler)[word];
    return bits;
  }

  void find_liveness() {
    live.resize(size_t{block_count()} * words);
    std::vector<u64> uses(2 * live.size());
    auto uses_of = [&](u32 block) { return uses.data() + size_t{2} * block * words; };
    for (u32 block = 0; block < block_count(); block++) find_uses(blocks[block].start, end_of(block), uses_of(block));
    for (bool changed = true; changed;) {
      changed = false;
      for (u32 block = block_count(); block-- > 0;) {
        for (u32 word = 0; word < words; word++) {
          u64 bits = live_word(block, uses_of(block), word);
          changed |= std::exchange(live[size_t{block} * words + word], bits) != bits;
        }
      }
    }
  }

  /// Executes an instruction on a frame, and gives the new top of its stack.
  Slot* step(const Instruction& instruction, Slot* frame, Slot* top) const {
    if (instruction.has(kShuffles)) return shuffle_slots(instruction.info(), top);
    if (instruction.has(kWritesLocal)) {
      u32 count = stored_slots(instruction);
      std::copy(top - count, top, frame + instruction.local());
      return top - count;
    }
    if (instruction.info().pushes[0] == 'R') {
      *top = static_cast<Slot>(kFirstAddress + block_at(instruction.next()));
      return top + 1;
    }
    StackEffect effect = stack_effect(file, instruction);
    return push(top - effect.popped_slots, effect.pushed);
  }

  /// Lets control enter a block with these locals and this stack.
  void flow(u32 block, const Slot* frame, std::span<const Slot> stack, std::vector<u32>& work) {
    // Without subroutines every path gives the live locals the same kinds, but a stack map may make an operand Top.
    if (u32 first = blocks[block].first_state; calls.empty() && !keeps_dead_locals && first != kNone) {
      if (std::equal(stack.begin(), stack.end(), pool.data() + states[first].slots + locals)) return;
    }
    State added{block, blocks[block].first_state, static_cast<u32>(pool.size()),
                static_cast<u32>(locals + stack.size())};
    pool.resize(pool.size() + added.size);
    Slot* incoming = pool.data() + added.slots;
    for (u32 i = 0; i < locals; i++) incoming[i] = has_bit(live_into(block), i) ? frame[i] : kDead;
    std::ranges::copy(stack, incoming + locals);

    auto same_context = [](Slot a, Slot b) { return a == b || std::max(a, b) < kFirstAddress; };
    for (u32 state = added.next; state != kNone; state = states[state].next) {
      Slot* known = pool.data() + states[state].slots;
      if (!std::equal(incoming, incoming + added.size, known, known + states[state].size, same_context)) continue;
      bool changed = false;
      for (u32 i = 0; i < added.size; i++) {
        if (known[i] != incoming[i]) changed |= std::exchange(known[i], kDead) != kDead;
      }
      if (changed) work.push_back(state);
      pool.resize(added.slots);
      return;
    }
    work.push_back(blocks[block].first_state = static_cast<u32>(states.size()));
    states.push_back(added);
  }

  void find_states() {
    std::vector<Slot> buffer = new_frame();
    Slot* frame = buffer.data();
    Slot* top = (method.flags & kStatic) != 0 ? frame : push(frame, Type::Reference);
    for (Name parameter : Parameters(file.utf8(method.descriptor))) top = push(top, type_of(parameter[0]));
    states.reserve(block_count());
    pool.reserve(size_t{block_count()} * (locals + 1));
    std::vector<u32> work;
    flow(0, frame, {}, work);

    while (!work.empty()) {
      State state = states[work.back()];
      work.pop_back();
      top = std::copy_n(pool.data() + state.slots, state.size, frame);
      Instruction instruction(code, blocks[state.block].start);
      for (bool new_locals = true;; instruction = {code, instruction.next()}) {
        if (new_locals) {
          for (u32 handler : handlers_of(state.block)) flow(handler, frame, {&kReference, 1}, work);
        }
        top = step(instruction, frame, top);
        new_locals = instruction.has(kWritesLocal);
        if (instruction.next() == end_of(state.block)) break;
      }
      if (instruction.op() != Op::ret) {
        for (u32 successor : successors_of(state.block)) flow(successor, frame, {frame + locals, top}, work);
      } else if (Slot address = frame[instruction.local()]; address >= kFirstAddress) {
        std::replace(frame, top, address, kDead);  // it can be returned to only once (JVMS 4.9.2)
        u32 site = address - kFirstAddress;
        if (site < block_count()) flow(site, frame, {frame + locals, top}, work);
      }
    }
  }

  /// Whether a real frame holds the return addresses that these slots say.
  bool fits(std::span<const Slot> slots, const u64* first_local, const u64* first_operand) const {
    for (size_t i = 0; i < slots.size(); i++) {
      if (slots[i] < kFirstAddress) continue;
      u64 value = i < locals ? *(first_local - i) : *(first_operand - (i - locals));
      if (value != return_address_slot(blocks[slots[i] - kFirstAddress].start)) return false;
    }
    return true;
  }

  const ClassFile file;
  const MethodInfo method;
  const Bytes code;
  const u32 locals;
  const u32 words;            // in a set of locals
  std::vector<Block> blocks;  // and one more at the end of the code
  std::vector<u16> edges;
  std::vector<u32> calls;  // the bci of each jsr
  std::vector<u64> live;
  std::vector<State> states;
  std::vector<Slot> pool;
};

FrameKinds::FrameKinds(const ClassFile& file, const MethodInfo& method)
    : analysis_(std::make_unique<Analysis>(file, method)) {}

FrameKinds::~FrameKinds() = default;

bool FrameKinds::has_subroutines() const { return !analysis_->calls.empty(); }

std::vector<SlotKind> FrameKinds::at(u32 bci, const u64* first_local, const u64* first_operand) const {
  const Analysis& analysis = *analysis_;
  DCHECK(bci < analysis.code.size());
  u32 block = analysis.block_at(bci);
  std::vector<u64> live(size_t{2} * analysis.words);
  analysis.find_uses(bci, analysis.end_of(block), live.data());
  for (u32 word = 0; word < analysis.words; word++) live[word] = analysis.live_word(block, live.data(), word);

  // States that fit the frame equally well differ only in slots that no path can use.
  std::vector<SlotKind> kinds;
  std::vector<Slot> frame = analysis.new_frame();
  for (u32 i = analysis.blocks[block].first_state; i != kNone; i = analysis.states[i].next) {
    const Analysis::State& state = analysis.states[i];
    Slot* top = std::copy_n(analysis.pool.data() + state.slots, state.size, frame.data());
    for (Instruction next(analysis.code, analysis.blocks[block].start); next.bci() < bci;) {
      top = analysis.step(next, frame.data(), top);
      next = {analysis.code, next.next()};
    }
    for (u32 local = 0; local < analysis.locals; local++) {
      if (!has_bit(live.data(), local)) frame[local] = kDead;
    }
    std::span<const Slot> slots(frame.data(), top);
    if (first_local != nullptr && !analysis.fits(slots, first_local, first_operand)) continue;
    bool first = kinds.empty();
    kinds.resize(slots.size());
    for (size_t slot = 0; slot < slots.size(); slot++) {
      auto kind = static_cast<SlotKind>(std::min(slots[slot], kFirstAddress));
      kinds[slot] = first || kinds[slot] == kind ? kind : SlotKind::Dead;
    }
  }
  if (kinds.empty()) kinds.resize(analysis.locals);  // unreachable code
  return kinds;
}

}  // namespace carafe
