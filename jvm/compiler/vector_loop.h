// What a VectorLoop node does: several rounds of a loop at a time, in registers of its own.
//
// The node's inputs are how many rounds, which is a multiple of `lanes`; the address of each run of elements; then the
// values that are the same in every round. It gives the reduction's value, if there is one.
#pragma once

#include <optional>
#include <span>

#include "compiler/opcodes.h"

namespace carafe::compiler {

/// The opcodes mean what they do in the graph, for each lane, but for these:
///   Parameter  the node's input number `immediate`, in every lane
///   Phi        adds its own number to each lane of `a`
///   Load       from the address that is input number `immediate`; `from` is the type of the elements
///   Store      `a`, likewise
///   Select     the lesser, or if `immediate` is 1 the greater
/// A shift's count is `immediate`.
struct VectorStep {
  Opcode opcode;
  Type type;  // of the lanes
  Type from;  // of a Convert's input
  u8 out, a, b, c;
  i32 immediate;
};

struct VectorLoop {
  static constexpr u8 kRegisters = 14;

  u32 lanes;
  size_t first_scalar;
  std::span<VectorStep> before, body;
  /// Combines the lanes of its `out`.
  std::optional<VectorStep> reduction;
};

}  // namespace carafe::compiler
