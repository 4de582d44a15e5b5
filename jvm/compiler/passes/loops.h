// The loops of a reducible graph, their counters, and a way to add code before one.
#pragma once

#include <optional>

#include "compiler/graph.h"

namespace carafe::compiler {

struct Loop {
  /// The one block outside the loop that leads to the header.
  Block* preheader() const { return header->predecessors[0]; }
  bool contains(const Block* block) const { return block->id < known_blocks && members.has(block->id); }
  bool is_invariant(const Node* value) const { return value->has(kFloats) || !contains(value->block); }
  /// Whether each round that goes on to another passes this block.
  bool always_passes(const Block* block) const;
  float rounds() const { return header->frequency / preheader()->frequency; }
  /// The header's, which has the state at the start of a round; or null.
  Node* poll() const { return header->nodes.first()->is(Opcode::Poll) ? header->nodes.first() : nullptr; }

  Block* header;
  List<Block*> blocks;  // in the graph's order, with those of inner loops
  BitSet members;
  u32 known_blocks;  // how many the graph had
};

/// Inner ones come before those around them.
List<Loop> find_loops(Graph& graph);

/// An int phi that each round adds a constant to, and a test of it that each round passes.
struct Counter {
  Node* initial() const { return phi->input(0); }

  Node* phi;
  Node* next;  // the sum
  i32 stride;
  /// The loop goes on, to `inside`, while this holds of `limit` and the phi, or with `tests_next` the sum.
  Condition condition;
  bool tests_next;
  Node* limit;
  Block* inside;
};

/// Null unless each round adds one constant to this phi of a loop header.
Node* increment_of(const Node* phi);
std::optional<Counter> find_counter(const Loop& loop);
/// Whether an index is the counter plus something invariant.
bool follows_counter(const Loop& loop, const Counter& counter, const Node* index);
/// Whether it is an innermost loop with few nodes that walks through memory, and so cannot go on for long.
bool is_brief(const Loop& loop);

/// Adds nodes to the end of a loop's preheader, by the time that it is destroyed. It folds nothing.
class Preheader : Pinned {
 public:
  Preheader(Graph& graph, const Loop& loop) : graph_(graph), loop_(loop) {}
  ~Preheader() { loop_.preheader()->nodes.insert_before_last(added_); }

  Node* add(Node* node);
  Node* add(Opcode opcode, Type kind, std::initializer_list<Node*> inputs) {
    return add(graph_.make(opcode, kind, inputs));
  }
  Node* binary(Opcode opcode, Node* a, Node* b) { return add(opcode, a->kind, {a, b}); }
  Node* binary(Opcode opcode, Node* a, i64 b) { return binary(opcode, a, graph_.make_constant(a->kind, b)); }
  Node* widen(Node* value) { return add(Opcode::Convert, Type::Long, {value}); }
  Node* select(Condition condition, Node* a, Node* b, Node* yes, Node* no);

  /// Whether checks may be added: none has failed here so far.
  bool may_predict(Facts& facts) const;
  /// Adds a check that, if it fails, leaves the loop to the interpreter.
  void predict(Node* check);
  void predict(Condition condition, Node* a, Node* b);

 private:
  Graph& graph_;
  const Loop& loop_;
  Nodes added_;
  FrameState* entry_state_ = nullptr;
};

}  // namespace carafe::compiler
