// Abstract interpretation of one activation's bytecode. An inlined call has a Parser of its own.
//
// Exceptions take two roads. A call or athrow that a handler covers has a real edge to it. Every other instruction
// that can throw is a node with a FrameState: where nothing in this code could catch the exception, its slow path just
// throws; elsewhere it deoptimizes, and the interpreter does the throwing. Once that has happened, full code has an
// edge for the check too.
#pragma once

#include "compiler/builder/bytecode_flow.h"
#include "compiler/builder/editor.h"
#include "compiler/profile_layout.h"

namespace carafe::compiler {

using Arguments = std::span<Node*>;

/// What all the Parsers of a compilation share.
struct Building {
  struct Flow {
    MethodSlot method;
    BytecodeFlow* flow;
    ProfileLayout* profile;
  };

  Graph& graph;
  Facts& facts;
  const Request& request;
  Editor editor{graph, facts};
  List<Flow> flows{};
  const char* failure = nullptr;

  const BytecodeFlow& flow_of(MethodSlot method) { return *entry_for(method).flow; }
  /// Null if this compilation neither counts in the method's profile nor has one to read.
  const ProfileLayout* profile_of(MethodSlot method);
  Flow& entry_for(MethodSlot method);
};

/// The type that a field descriptor in this method's class file stands for.
inline ReferenceType declared_type(const MethodBody& body, Name descriptor) {
  auto offset = static_cast<u32>(address_of(descriptor.data()) - address_of(body.file.bytes().data()));
  return {.klass = body.holder, .descriptor = offset};
}

inline Callee direct(MethodSlot method) { return {method, ClassSlot::None, 0, CallKind::Direct}; }

class Parser : Pinned {
 public:
  Parser(Building& building, MethodSlot method, const BytecodeFlow& flow, Parser* caller);

  /// These go on from the current block. An inlined method's returns are added to `results`.
  void parse_method(Arguments arguments, Join* results);
  void parse_from_loop(LoopEntry entry);

 private:
  friend class Intrinsics;

  /// An open block, and the frame at its end.
  struct Arrival {
    Block* block;
    Node** slots;
    u16 depth, monitor_count;
  };
  struct Target {
    List<Arrival> arrivals;  // once `header` is there, those of the back edges
    Block* header;
    Arrival at_header;
  };

  struct SeenTypes {
    struct Row {
      ClassSlot klass;
      u32 count;
    };
    List<Row> rows;  // the most frequent first
    u64 total = 0;
    bool has_nulls = false;
  };
  struct Nesting {
    u32 depth = 0, recursions = 0;
    bool is_in_loop = false;
  };

  // control.cpp
  void parse_from(u32 bci);
  void parse_block(const BytecodeBlock& block);
  void parse_instructions();
  Arrival arrive();
  void restore(const Arrival& arrival);
  void merge(std::span<Arrival> arrivals, BitSet live);
  void start_loop(const BytecodeBlock& block, Target& target);
  void close_loop(const Target& target);
  void go_to(u32 bci);
  void jump(const Instruction& instruction);
  void mark_cold();
  bool is_worth_repeating(u32 bci, std::span<Node* const> operands) const;
  void branch(const Instruction& instruction, Condition condition, Node* a, Node* b);
  void switch_on(const Instruction& instruction);
  void return_with(Node* value);
  void throw_here(Node* exception);
  void throw_to_caller(Node* exception);
  void unwind(Node* exception);
  void dispatch_exceptions();
  void fail(const char* reason);

  // states.cpp
  /// Whether an exception thrown here needs anything of this compiled code.
  bool is_caught() const {
    return caller_catches_ || !block_->handlers.empty() || own_monitor_ != nullptr || monitor_count_ != 0;
  }
  FrameState* state(Resume resume);
  /// Gives its state to a node that can leave the code or reach a safepoint.
  Node* with_state(Node* node);
  Node* leaves_to_interpreter(Node* node);
  void check(Condition condition, Node* a, Node* b, Fault fault);
  void check_non_null(Node* object);
  bool throws_in_place();
  void throw_unless(Fork fork, Fault fault, Node* a, Node* b);
  void deoptimize(Fault fault, Resume resume);
  void enter_monitor(Node* object, Resume resume);
  void exit_monitor();

  // instructions.cpp
  void execute(const Instruction& instruction);
  void execute_family(const Instruction& instruction, Op op);
  void arithmetic(Op op);
  Access element(Node* array, Node* index, Type type);
  void load_element(Type type);
  void store_element(Type type);
  void check_store(Node* array, Node* value);

  // members.cpp
  Node* resolve();
  Node* class_operand(u16 index);
  Node* load_root(Node* root);
  Node* load_metadata(Node* base, size_t offset, Type type = Type::Int);
  Node* mirror_of(Node* klass);
  void initialize(ClassSlot klass);
  void load_constant(u16 index);
  void access_field(const Instruction& instruction);
  u16 flags_for(const FieldFacts& field, bool is_static);
  Node* constant_field(const FieldFacts& field, Node* object, Name descriptor, bool is_static);
  Node* new_instance(Node* klass);
  Node* new_array(Node* klass, Type element, Node* length);
  void allocate(const Instruction& instruction);
  void check_type(const Instruction& instruction);
  void cast(Node* object, Node* klass, bool by_interpreter);

  // calls.cpp
  void invoke(const Instruction& instruction);
  void continue_after(Join& results, u32 next_bci);
  Node* invoke_unresolved(const Instruction& instruction, Arguments arguments);
  static Arguments with_another(Arguments arguments, Node* last);
  /// `is_own` says that the receiver is the one that the instruction has, and so the one in its profile.
  void call(Callee callee, ClassSlot named, Arguments arguments, Join& results, bool is_own = false);
  void learn_boxed_value(const MethodBody& body, Arguments arguments);
  Callee devirtualize(Callee callee, ClassSlot named, Node* receiver);
  Callee see_through(Polymorphic kind, Arguments& arguments);
  Node* emit_call(Callee callee, Arguments arguments);
  Node* call_leaf(Leaf leaf, Type result, std::initializer_list<Node*> arguments);
  void rely_on_hierarchy_for(Node* receiver);

  // inlining.cpp
  bool should_inline(MethodSlot method, const MethodBody& body, Arguments arguments);
  Nesting nesting_of(MethodSlot method) const;
  bool pays_at_quick_level(MethodSlot method, u32 size);
  bool pays_at_full_level(MethodSlot method, u32 size, Arguments arguments);
  /// Scopes count, since inlining can go on without making a node.
  u32 work_done() const { return graph_.node_count + graph_.scopes.size(); }

  // speculation.cpp
  bool is_profiling() const { return graph_.level == Level::Profiling; }
  bool has_profile() const { return graph_.level == Level::Full && profile_ != nullptr; }
  u32 cell_at(u32 bci) const { return profile_ != nullptr ? profile_->cell_at(bci) : 0; }
  u32 count_at(u32 cell) const { return facts_.profile_cell(scope_->method, cell); }
  void count(u32 cell);
  void count_type(Node* object);
  bool may_speculate(u32 bci) const;
  void follow(std::span<Block* const> blocks, std::span<const u32> targets, u32 cell);
  float rounds_of_loop(u32 header) const;
  bool is_handler_used() const;
  SeenTypes seen_types(Node* object, ClassSlot bound);
  void assume_seen_type(Node* object, Node* klass);
  bool call_by_profile(Callee callee, ClassSlot named, Arguments arguments, Join& results);

  Node** operands() const { return slots_ + body_.info->max_locals; }
  Node** monitors() const { return slots_ + slot_count_ - body_.info->monitor_enters; }
  void push(Node* value) {
    operands()[depth_++] = value;
    if (slots_of(value->kind) == 2) operands()[depth_++] = nullptr;
  }
  /// Leaves the slots as they are, so that the state before the instruction can still be taken.
  Node* pop() {
    Node* value = operands()[--depth_];
    return value != nullptr ? value : operands()[--depth_];
  }

  Building& building_;
  Graph& graph_;
  Facts& facts_;
  Editor& editor_;
  Arena& arena_;
  const MethodBody body_;
  const BytecodeFlow& flow_;
  Parser* const caller_;
  Scope* const scope_;
  const u32 nesting_;
  const bool caller_catches_;
  const ProfileLayout* const profile_;
  const float entry_frequency_;

  // Locals, operands, then monitors. A long or double is in the first of its two slots, and null in the second.
  const u32 slot_count_;
  Node** const slots_;
  u16 depth_ = 0;
  u16 monitor_count_ = 0;
  Node* own_monitor_ = nullptr;

  Block* entry_ = nullptr;
  const BytecodeBlock* block_ = nullptr;
  u16 bci_ = 0;
  u16 depth_before_ = 0;
  Name result_descriptor_;     // of the call at bci_
  std::span<Target> targets_;  // by rank
  List<Arrival> throws_;       // from the block being parsed
  Join unwinds_;               // exceptions that leave a synchronized method
  Join* results_ = nullptr;
};

}  // namespace carafe::compiler
