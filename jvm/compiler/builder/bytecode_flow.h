// A method's basic blocks, the order in which to parse them, its loops, and which locals are live where.
#pragma once

#include <optional>

#include "compiler/containers.h"
#include "compiler/facts.h"

namespace carafe::compiler {

struct BytecodeBlock {
  u16 start, end;
  u16 rank;      // its place in BytecodeFlow::order
  u16 loop_end;  // for a loop header, a rank that no block of the loop is beyond
  u16 entries;   // how many edges lead to it
  bool is_loop_header;
  bool is_in_loop;  // or at least among the ranks of one
  bool is_cold;     // it can only end in a throw
  bool can_throw;   // it has a call or an athrow, or may otherwise have exception edges
  bool locks;       // it enters a monitor; for a loop header, the loop may
  List<BytecodeBlock*> successors;
  List<u16> handlers;  // the entries of the exception table that cover it, in order
  BitSet written;      // locals; for a loop header, all that the loop may write
};

class BytecodeFlow {
 public:
  /// Control starts at `entry`, which is 0 or the target of a branch.
  /// With `checks_throw`, each block that has a check has edges to its handlers.
  BytecodeFlow(Arena& arena, const MethodBody& body, u32 entry, bool checks_throw);

  /// The blocks that control can reach, in reverse postorder.
  std::span<BytecodeBlock*> order() const { return order_.span(); }
  BytecodeBlock* block_at(u32 bci) const { return block_at_[bci]; }
  /// The locals that this instruction, a later one or a handler may read.
  BitSet live_at(u32 bci) const { return live_[bci]; }

  bool has_subroutines() const { return has_subroutines_; }
  /// Whether some loop can be entered other than through its header.
  bool is_irreducible() const { return is_irreducible_; }

 private:
  void find_blocks();
  void connect_blocks();
  void sort_blocks(u32 entry);
  void find_loops();
  void find_live_locals();
  bool update_live_locals(const BytecodeBlock& block, BitSet live, BitSet caught);
  template <class Visitor>
  void for_each_edge(const BytecodeBlock& block, Visitor&& visit) const;
  BytecodeBlock* handler_block(u16 handler) const { return block_at_[body_.file.handler(*body_.info, handler).target]; }

  Arena& arena_;
  MethodBody body_;
  const bool checks_throw_;
  std::span<BytecodeBlock*> block_at_;
  std::span<u8> length_before_;  // of the instruction that ends at each bci, unless that ends a block
  std::span<u16> last_bci_;      // of each block, by its start
  List<BytecodeBlock*> blocks_;
  List<BytecodeBlock*> order_;
  BitMatrix live_;
  bool has_subroutines_ = false;
  bool is_irreducible_ = false;
  bool goes_backward_ = false;
};

}  // namespace carafe::compiler
