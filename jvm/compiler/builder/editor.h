// Appends to a graph, and simplifies as it goes: constants are folded, a value that a dominating block has computed
// or loaded is reused, and a test whose outcome is known is left out. So what is asked for may come back as any node.
#pragma once

#include <optional>

#include "compiler/graph.h"

namespace carafe::compiler {

/// A place in memory: offset + base + (index << scale).
struct Access {
  Node* base;
  i64 offset;
  Type type;
  u16 flags = 0;
  Node* index = nullptr;
  u8 scale = 0;
  ClassSlot holder = ClassSlot::None;  // of a field
};

/// The blocks that a test leads to. One that it cannot lead to is null.
struct Fork {
  Block* yes;
  Block* no;
};

class Editor : Pinned {
 public:
  Editor(Graph& graph, Facts& facts);

  /// Blocks are open until they get a terminator, and any open one can be made current.
  Block* current() const { return current_; }
  void enter(Block* block) { current_ = block; }
  /// Leaves the current block open.
  Block* suspend() { return std::exchange(current_, nullptr); }
  /// Ends the current block.
  Node* end_with(Opcode terminator, std::initializer_list<Node*> inputs = {}, u32 successors = 0);
  Node* end_with(Node* terminator, u32 successors);
  void jump_to(Block* target);
  /// Ends these blocks with a jump to a new one, which becomes current. One block alone just becomes current.
  void merge(std::span<Block* const> blocks);
  /// In a block that `merge` has just made: a value that is each input where control came from that block.
  Node* phi(std::span<Node*> inputs);
  /// Jumps to a new block that more jumps will reach later, all of them from where `dominator` dominates. The loop
  /// writes no memory outside these groups.
  void start_loop(Block* dominator, u32 written_groups = UINT32_MAX);
  /// Its one input is the value on entry.
  Node* loop_phi(Node* initial);
  /// Once a phi has all its inputs: gives it what they have in common.
  void find_type(Node* phi);
  /// A bit for each group of locations that the node may write.
  static u32 groups_written_by(const Node* node);

  Fork branch(Condition condition, Node* a, Node* b);
  Fork branch_on_floating(Condition condition, Node* a, Node* b, bool if_unordered);
  Fork branch_on_type(Node* object, Node* klass);

  Node* constant(Type kind, i64 bits);
  Node* int_constant(i32 value) { return constant(Type::Int, value); }
  Node* long_constant(i64 value) { return constant(Type::Long, value); }
  Node* null() { return constant(Type::Reference, 0); }
  Node* object(ObjectSlot slot);
  Node* metadata(ClassSlot slot);
  Node* constant(Type type, const ValueFacts& value);

  /// Adds a node as it is. One with effects that this class cannot see needs `forget_memory`.
  Node* append(Node* node);
  Node* append(Opcode opcode, Type kind, std::initializer_list<Node*> inputs = {}) {
    return append(graph_.make(opcode, kind, inputs));
  }
  /// An equal node that dominates the current block, or else this one, appended.
  Node* intern(Node* node);
  Node* pure(Opcode opcode, Type kind, std::initializer_list<Node*> inputs, i64 immediate = 0, u16 flags = 0);

  /// Add to RotateLeft.
  Node* binary(Opcode opcode, Node* a, Node* b);
  Node* binary(Opcode opcode, Node* a, i64 b);
  Node* negate(Node* value);
  /// To a boolean, it keeps the low bit.
  Node* convert(Node* value, Type to);
  Node* reinterpret(Node* value, Type to);
  Node* compare(Node* a, Node* b, int if_unordered);
  Node* select(Condition condition, Node* a, Node* b, Node* yes, Node* no);
  /// 1 or 0.
  Node* test(Condition condition, Node* a, Node* b);
  Node* instance_of(Node* object, Node* klass);

  Node* load(const Access& access) { return load(make_access(Opcode::Load, kind_of(access.type), access)); }
  void store(const Access& access, Node* value) { store(make_access(Opcode::Store, Type::Void, access, {value})); }
  Node* load(Node* node);
  void store(Node* node);
  /// CompareAndSet, GetAndAdd or GetAndSet.
  Node* atomic(Opcode opcode, const Access& access, Type result, Node* value, Node* expected = nullptr);
  /// No load after this gives what was loaded or stored before it.
  void forget_memory();
  /// These take a reference that is not null.
  Node* class_of(Node* object);
  Node* length_of(Node* array);

  /// The outcome of a comparison of integers or references here, if it is known.
  std::optional<bool> decide(Condition condition, Node* a, Node* b);
  /// Whether an object that is not null is an instance, if that is known.
  std::optional<bool> decide_type(Node* object, Node* klass);
  /// Appends a Check with no state yet. Null if the condition is known to hold.
  Node* check(Condition condition, Node* a, Node* b, Fault fault);
  /// The same for a CheckCast and a CheckStore.
  Node* check_cast(Node* object, Node* klass);
  Node* check_store(Node* array, Node* value);

  bool is_non_null(Node* reference) const { return known_of(reference, current_).non_null; }
  /// Its class has been looked up.
  ReferenceType type_of(Node* reference);
  /// The type of the elements of an array of references.
  ReferenceType element_type_of(Node* array);
  /// These hold from here on, wherever the current block dominates.
  void learn_non_null(Node* reference);
  void learn_class(Node* reference, ClassSlot klass);
  /// What a load of a place that never changes would give.
  void learn_value(const Access& access, Node* value) {
    forward(make_access(Opcode::Load, value->kind, access), value, 0);
  }

 private:
  /// For each group of places that may overlap, a number that changes whenever one may have been written.
  using Memory = std::array<u32, 32>;
  struct Numbered {
    Node* node;
    u32 version;  // of the memory that a load reads
    u32 hash;
  };
  struct Knowledge {
    Block* block;
    ReferenceType type;
    Knowledge* earlier;
  };

  Block* make_block(Block* dominator);
  void place(Block* block);
  Numbered& entry_for(const Node* node, u32 version);
  Node* intern(Node* node, u32 version);
  Node* intern_constant(Opcode opcode, Type kind, i64 bits, u16 slot);
  Node* make_access(Opcode opcode, Type kind, const Access& access, std::initializer_list<Node*> operands = {});
  u32 location_of(const Access& access);
  void forward(Node* load, Node* value, u32 version);
  void forget(u32 groups);
  void learn_from(Condition condition, Node* a, Node* b);
  const ReferenceType& known_of(const Node* reference, const Block* block) const;
  void learn(Node* reference, ReferenceType type);
  Fork fork(Node* terminator);
  Fork decided(bool outcome);
  std::optional<bool> recall(Condition condition, Node* a, Node* b);
  Node* simplify(Opcode opcode, Node* a, i64 b);
  Node* divide(Node* dividend, i64 divisor);

  Graph& graph_;
  Facts& facts_;
  Block* current_ = nullptr;
  std::span<Numbered> table_;  // open addressing; of equal nodes it has the latest
  u32 table_count_ = 0;
  List<Memory> memory_;  // by block: as it is after its last node so far
  u32 last_version_ = 0;
  List<Knowledge*> knowledge_;  // by node
};

/// Paths that each bring a value, or none, to one place.
class Join {
 public:
  Join(Arena& arena, Editor& editor) : arena_(arena), editor_(editor) {}

  /// Suspends the current block, if there is one.
  void add(Node* value);
  /// Merges the paths. If there are none, no block is current.
  Node* finish();

  std::span<Block*> blocks() const { return blocks_.span(); }
  std::span<Node*> values() const { return values_.span(); }

 private:
  Arena& arena_;
  Editor& editor_;
  List<Block*> blocks_;
  List<Node*> values_;
};

/// Whether an int is known to be unchanged by narrowing to this type.
bool fits(const Node* value, Type type);

}  // namespace carafe::compiler
