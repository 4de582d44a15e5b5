// The compiler's one representation: a control-flow graph in SSA form.
//
// - Graph::blocks is ordered so that only a loop's back edges lead to an earlier block.
// - No edge is critical: a block with several predecessors is reached by Goto alone.
// - Nodes have no lists of their uses. A pass that replaces one sets `replacement`, and ends with apply_replacements.
#pragma once

#include <initializer_list>
#include <string>

#include "compiler/containers.h"
#include "compiler/facts.h"
#include "compiler/opcodes.h"
#include "compiler/request.h"

namespace carafe::compiler {

struct Block;
struct FrameState;
struct VectorLoop;
struct Node;

/// How a value of this type is held: as an Int if it is narrower.
constexpr Type kind_of(Type type) { return size_of(type) < 4 && type != Type::Void ? Type::Int : type; }

/// What is known of a reference.
struct ReferenceType {
  ClassSlot klass = ClassSlot::None;  // it is null or an instance of this
  bool exact = false;
  bool non_null = false;
  /// If not 0, the class has not been looked up: it is Facts::declared_class of `klass` and this offset.
  u32 descriptor = 0;
};

/// One activation: the compiled method's own, or an inlined one.
struct Scope {
  MethodSlot method;
  u16 id;
  u16 caller_bci;
  Scope* caller;
  FrameState* caller_state;  // there if any state in this scope has values
};

/// How an interpreted frame goes on from a state.
enum class Resume : u8 {
  Again,  // with the instruction at the bci
  After,  // with the next one, once the result has been pushed. The arguments have been popped.
  Throw,  // by throwing the one operand
};

/// What deoptimization must put in an object that has had no memory.
struct VirtualObject {
  /// In place of an offset: the object has been made after all, and is this value.
  static constexpr u32 kItself = 0;

  struct Field {
    u32 offset;
    Type type;
    Node* value;
  };
  Node* object;  // a Virtual, whose immediate is its length if it is an array
  std::span<Field> fields;
};

/// A place in the bytecode, and perhaps what an interpreted frame would hold there.
struct FrameState {
  Scope* scope;
  u16 bci;
  Resume resume;
  u16 local_count, operand_count;
  /// Locals, operands, then monitors. Null for a dead local, and for the second slot of a long or double.
  std::span<Node*> values;
  u32 mark;  // for whichever pass is running; see Graph::new_mark
  /// In a node's own state: each Virtual that it or an outer one refers to.
  std::span<VirtualObject> objects{};

  FrameState* outer() const { return scope->caller_state; }
};

enum NodeFlag : u16 {
  kOrdered = 0x1,
  kImmutable = 0x2,  // every load from this address gives the same
  kRaw = 0x4,        // outside the heap, where references are whole pointers
  kNonNull = 0x8,
  kIfUnordered = 0x10,
  kUnsigned = 0x20,
  kWitness = 0x40,      // gives what was found, and not whether it was as expected
  kDeoptimizes = 0x80,  // the values of its state are needed
  kCaught = 0x100,      // an exception from it could be caught, or release a monitor, in this code
  kElement = 0x200,     // of an array
  kOpaque = 0x400,      // an access that may overlap any other
  kUnmarked = 0x800,    // a store that needs no card mark
};

/// An allocation that collects marks the cards of the frame's instances, and of its arrays of up to this length.
constexpr i32 kLongestUnmarkedArray = 64;

/// Accesses to different locations never overlap. An array's elements are one location, numbered by their Type.
constexpr u32 kAnyLocation = 0;
constexpr u32 kUntrackedLocation = 1;  // no load from it is reused, or else nothing writes it
constexpr u32 kFirstFieldLocation = 16;
constexpr u32 location_of_field(ClassSlot holder, u32 offset) {
  return kFirstFieldLocation + (static_cast<u32>(holder) << 14 | offset / 4 % (1 << 14));
}
constexpr ClassSlot holder_of(u32 field_location) {
  return static_cast<ClassSlot>((field_location - kFirstFieldLocation) >> 14);
}
constexpr u32 location_of_elements(Type type) { return static_cast<u32>(type == Type::Boolean ? Type::Byte : type); }

struct Node {
  Opcode opcode;
  Type kind;  // Int, Long, Float, Double, Reference or Void
  Type type;  // as `kind`, or narrower: what is accessed, or the range that an int is known to be in
  Condition condition;
  u16 flags;
  u16 slot;
  u8 scale;
  u32 id;
  u32 location;  // of an access or a Barrier
  i64 immediate;
  std::span<Node*> inputs;
  ReferenceType reference;
  FrameState* state;
  Block* block;
  Node* next;
  Node* replacement;

  bool is(Opcode other) const { return opcode == other; }
  bool has(OpcodeTrait trait) const { return (kOpcodeTraits[static_cast<u8>(opcode)] & trait) != 0; }
  bool has(NodeFlag flag) const { return (flags & flag) != 0; }
  Node* input(size_t i) const { return inputs[i]; }
  bool is_constant() const { return is(Opcode::Constant); }
  bool is_constant(i64 bits) const { return is_constant() && immediate == bits; }
  ObjectSlot object() const { return is(Opcode::ObjectConstant) ? ObjectSlot{slot} : ObjectSlot::None; }
  ClassSlot klass() const { return is(Opcode::Metadata) ? ClassSlot{slot} : ClassSlot::None; }
  Callee callee() const { return std::bit_cast<Callee>(immediate); }
  /// Whether it loads the class of its first input, or the length.
  bool is_class_load() const;
  bool is_length_load() const;
  /// Whether it is the same wherever its inputs are, and does nothing else.
  bool is_function_of_inputs() const;
  /// The location that it may change, as far as this thread can see.
  u32 written_location() const;
};

/// The nodes of a list that is linked by `next`.
class Nodes {
 public:
  struct Iterator {
    Node* node;
    Node* operator*() const { return node; }
    void operator++() { node = node->next; }
    bool operator==(const Iterator&) const = default;
  };
  Iterator begin() const { return {first_}; }
  static Iterator end() { return {nullptr}; }
  bool empty() const { return first_ == nullptr; }
  Node* first() const { return first_; }
  Node* last() const { return last_; }

  void add(Node* node) {
    node->next = nullptr;
    (last_ == nullptr ? first_ : last_->next) = node;
    last_ = node;
  }
  /// The predicate may put an unwanted node in another list.
  template <class Predicate>
  void remove_if(Predicate&& unwanted) {
    Nodes kept;
    for (Node* node = first_; node != nullptr;) {
      Node* next = node->next;
      if (!unwanted(node)) kept.add(node);
      node = next;
    }
    *this = kept;
  }
  /// Adds all of another list, before the last node.
  void insert_before_last(const Nodes& others);

 private:
  Node* first_ = nullptr;
  Node* last_ = nullptr;
};

struct Block {
  u32 id;
  u32 depth;        // in the dominator tree
  float frequency;  // for each entry to the code
  bool is_cold;
  bool is_loop_header;
  bool is_placed;  // it is in Graph::blocks
  Nodes phis;
  Nodes nodes;
  List<Block*> predecessors;
  std::span<Block*> successors;
  Block* dominator;
  Block* ancestor;  // a dominator further up, which makes searches logarithmic

  Node* terminator() const { return nodes.last(); }
  void set_dominator(Block* parent);
  bool dominates(const Block* other) const;
  /// Which predecessor of its one successor this is.
  u32 edge_index() const;
};

/// A side of a branch that is taken no more often than this gets a Rare node.
constexpr float kRareShare = 0.4F;

Block* common_dominator(Block* a, Block* b);

/// Keys from `low` up to the next case's go to this successor. The first case starts at the least int.
struct SwitchCase {
  i32 low;
  u32 successor;
};

inline u32 successor_for(std::span<const SwitchCase> cases, i64 key) {
  return std::ranges::upper_bound(cases, key, {}, &SwitchCase::low)[-1].successor;
}

class Graph : Pinned {
 public:
  explicit Graph(Arena& memory) : arena(memory) {}

  Node* make(Opcode opcode, Type kind, std::span<Node* const> inputs);
  Node* make(Opcode opcode, Type kind, std::initializer_list<Node*> inputs = {}) {
    return make(opcode, kind, std::span(inputs.begin(), inputs.size()));
  }
  Block* make_block();
  /// Unlike an Editor's, it may be equal to another.
  Node* make_constant(Type kind, i64 bits);
  /// A number that no FrameState is marked with.
  u32 new_mark() { return ++last_mark_; }
  /// Makes every input and state refer to what has replaced it, and drops the replaced nodes.
  void apply_replacements();

  Arena& arena;
  List<Block*> blocks;
  List<Scope*> scopes;
  List<std::span<SwitchCase>> switches;
  List<VectorLoop*> vector_loops;
  List<Type> parameters;
  u32 node_count = 0;
  u32 block_count = 0;
  Level level = Level::Plain;
  /// For code that is entered in mid-loop, whose one parameter is the interpreted frame.
  bool is_loop_entry = false;
  /// Whether a fact that stops being true can make an activation wrong that has already begun.
  bool is_revocable = false;
  /// Where a loop has several entries, a block's `dominator` may be further up than it needs to be.
  bool is_irreducible = false;
  bool allocates = false;

 private:
  u32 last_mark_ = 0;
};

inline Node* replaced(Node* node) {
  while (node->replacement != nullptr) node = node->replacement;
  return node;
}

/// Calls `visit(Node*&)` for each value that `node` needs in order to deoptimize. States that have this mark are
/// skipped, and the others get it.
template <class Visitor>
void for_each_state_value(const Node* node, u32 mark, Visitor&& visit) {
  if (!node->has(kDeoptimizes)) return;
  for (FrameState* state = node->state; state != nullptr && state->mark != mark; state = state->outer()) {
    state->mark = mark;
    for (Node*& value : state->values) {
      if (value != nullptr) visit(value);
    }
    for (const VirtualObject& object : state->objects) {
      for (VirtualObject::Field& field : object.fields) visit(field.value);
    }
  }
}

std::string to_text(const Graph& graph);
/// What is wrong with the graph, or nothing.
std::string validate(Graph& graph);

}  // namespace carafe::compiler
