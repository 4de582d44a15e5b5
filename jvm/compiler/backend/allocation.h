// Register allocation: one linear scan, in which an interval is split wherever it loses its register, and gets a second
// chance at its next use (Traub, Holloway and Smith). Each block starts from what its predecessors left in registers.
//
// A value that is ever out of a register is stored once, where it is defined. So its slot is good wherever it is live,
// and giving up a register takes no code. The values that phis join share a slot unless they overlap.
#pragma once

#include "compiler/backend/liveness.h"

namespace carafe::compiler {

/// General registers are numbered from 0, and floating ones from kFirstFloating.
using Place = u8;
constexpr Place kFirstFloating = 16;
constexpr Place kRegisterCount = 32;
/// In no register: in its slot, or a constant.
constexpr Place kElsewhere = kRegisterCount;
/// Added to the place of an input that must first be loaded there.
constexpr Place kLoadFirst = 0x80;

using RegisterSet = u32;
using RegisterFile = std::array<const Node*, kRegisterCount>;

enum class Use : u8 {
  Register,
  RegisterOrSlot,  // a constant is loaded
  Anywhere,
};

/// What the allocator must know of the CPU and the calling conventions.
class Machine {
 public:
  /// Where an argument or result is passed: a register, or else a slot this many bytes above the stack pointer.
  struct Passing {
    Place place;
    u32 offset;
  };

  virtual Use use_of(const Node* node, size_t input) const = 0;
  /// For the inputs of a Call, CallLeaf, Return or Unwind.
  virtual std::span<Passing> passing_of(const Node* node) = 0;
  virtual std::span<Passing> parameters() = 0;

  RegisterSet general = 0, floating = 0;  // that can be allocated
  RegisterSet unpassed = 0;               // that carry no argument, and so are taken first
  RegisterSet kept_by_leaves = 0;
  Place general_result = 0, floating_result = 0;
  /// From the frame pointer to the stack pointer at the call that made the frame.
  i32 linkage_bytes = 0;

 protected:
  ~Machine() = default;
};

struct Allocation {
  struct Step {
    Place* inputs;
    Place output;
    std::span<Machine::Passing> passing;
    /// For a node with a slow path: the registers as it starts.
    const RegisterFile* registers;
    /// For a safepoint: the references that are live across it.
    std::span<const Node*> references;
  };
  struct Edges {
    const RegisterFile* entry;  // of a block with several predecessors
    const RegisterFile* exit;
  };

  /// Of a value that has a slot, from the frame pointer; otherwise 0.
  i32 offset_of(const Node* value) const { return value->has(kFloats) ? 0 : offsets[value->id]; }

  std::span<Step> steps;   // by position
  std::span<Edges> edges;  // by block
  std::span<i32> offsets;  // by value
  u32 slot_count;
  u32 outgoing_bytes;
};

inline Place place_in(const RegisterFile& registers, const Node* value) {
  return static_cast<Place>(std::ranges::find(registers, value) - registers.begin());
}

Allocation allocate_registers(Graph& graph, const Liveness& liveness, Machine& machine);

}  // namespace carafe::compiler
