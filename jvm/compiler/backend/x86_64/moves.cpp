// Moving values between registers and slots, one at a time and all at once.
#include "compiler/backend/x86_64/emitter.h"

namespace carafe::compiler {

using namespace asmjit::x86;

Emitter::Location Emitter::location_of(const Node* value, Place place) const {
  if (place != kElsewhere) return in_register(place);
  if (value->has(kFloats)) return {Location::Kind::Constant, 0};
  DCHECK(allocation_.offset_of(value) != 0);
  return {Location::Kind::Slot, allocation_.offset_of(value)};
}

Mem Emitter::memory_at(Location location, u32 bytes) {
  return ptr(location.kind == Location::Kind::Slot ? rbp : rsp, location.index, bytes);
}

/// May change the flags.
void Emitter::load_constant(const Node* value, Place place) {
  if (place >= kFirstFloating) {
    Xmm target = xmm(place - kFirstFloating);
    if (value->immediate == 0) return void(xorps(target, target));
    load_constant(value, kScratch2);
    movq(target, gp(kScratch2));
  } else if (value->is(Opcode::ObjectConstant)) {
    mov(gp(place), absolute(8));
    relocate(Relocation::Kind::Slot, value->slot);
  } else if (value->is(Opcode::Metadata)) {
    mov(gpd(place), kWideImmediate);
    relocate(Relocation::Kind::Slot, value->slot);
  } else if (value->immediate == 0) {
    xor_(gpd(place), gpd(place));
  } else if (size_of(value->kind) == 4 || value->immediate == static_cast<u32>(value->immediate)) {
    mov(gpd(place), static_cast<u32>(value->immediate));
  } else {
    mov(gp(place), value->immediate);
  }
}

void Emitter::move(const Node* value, Location from, Location to) {
  using enum Location::Kind;
  if (from == to) return;
  Type kind = value->kind;
  u32 bytes = sized(0, kind).size();
  asmjit::InstId floating_move = kind == Type::Double ? Inst::kIdMovsd : Inst::kIdMovss;
  if (to.kind != Register) {
    if (from.kind == Constant && is_immediate(value)) return void(mov(memory_at(to, bytes), value->immediate));
    if (from.kind != Register) move(value, from, in_register(kScratch2));
    u32 source = from.kind == Register ? from.index : i32{kScratch2};
    if (source >= kFirstFloating) return void(emit(floating_move, memory_at(to, bytes), xmm(source - kFirstFloating)));
    return void(mov(memory_at(to, bytes), sized(source, kind)));
  }
  if (from.kind == Constant) return load_constant(value, static_cast<Place>(to.index));
  if (to.index < kFirstFloating) {
    from.kind == Register ? mov(sized(to.index, kind), sized(from.index, kind))
                          : mov(sized(to.index, kind), memory_at(from, bytes));
  } else if (from.kind == Register) {
    movaps(xmm(to.index - kFirstFloating), xmm(from.index - kFirstFloating));
  } else {
    emit(floating_move, xmm(to.index - kFirstFloating), memory_at(from, bytes));
  }
}

void Emitter::spill(const Node* value, Place place) {
  if (place == kElsewhere || allocation_.offset_of(value) == 0) return;
  bool keeps_flags = flags_offset_ == offset();
  move(value, in_register(place), location_of(value, kElsewhere));
  if (keeps_flags) flags_offset_ = offset();
}

std::span<Emitter::Move> Emitter::moves_after(const Block* block) {
  const Block* next = block->successors[0];
  const RegisterFile& have = *allocation_.edges[block->id].exit;
  const RegisterFile& want = *allocation_.edges[next->id].entry;
  scratch_moves_.clear();
  auto add = [&](const Node* value, Location to) {
    Location from = location_of(value, place_in(have, value));
    bool is_in_its_slot = to.kind == Location::Kind::Slot && to.index == allocation_.offset_of(value);
    if (from != to && !is_in_its_slot) scratch_moves_.add(arena_, {value, from, to});
  };
  for (Place place = 0; place < kRegisterCount; place++) {
    const Node* value = want[place];
    if (value != nullptr && value != have[place] && value->block != next) add(value, in_register(place));
  }
  for_each_phi_input(block,
                     [&](const Node* phi, const Node* input) { add(input, location_of(phi, place_in(want, phi))); });
  return copy_to(arena_, scratch_moves_.span());
}

void Emitter::move_all(std::span<Move> moves) {
  while (!moves.empty()) {
    size_t waiting = 0;
    for (size_t i = 0; i < moves.size(); i++) {
      Move next = moves[i];
      auto reads_target = [&](const Move& other) { return other.from == next.to; };
      if (next.from != next.to && (std::ranges::any_of(moves.first(waiting), reads_target) ||
                                   std::ranges::any_of(moves.subspan(i + 1), reads_target))) {
        moves[waiting++] = next;
      } else {
        move(next.value, next.from, next.to);
      }
    }
    if (waiting == moves.size()) {
      // Only cycles are left. One is broken by setting a value aside, and then unwinds before the next is.
      Location source = moves[0].from;
      Location aside = in_register(is_floating(moves[0].value->kind) ? kFloatingScratch : Place{kScratch});
      move(moves[0].value, source, aside);
      for (Move& other : moves) other.from = other.from == source ? aside : other.from;
    }
    moves = moves.first(waiting);
  }
}

}  // namespace carafe::compiler
