// Blocks, value numbering, memory, and what is known of references.
#include "compiler/builder/editor.h"

#include "model/object.h"

namespace carafe::compiler {
namespace {

/// A Check and a Branch on the same condition are one entry.
Opcode numbered_opcode(const Node* node) { return node->is(Opcode::Check) ? Opcode::Branch : node->opcode; }

bool is_test(const Node* node) { return numbered_opcode(node) == Opcode::Branch; }

/// Everything but the inputs and the immediate that tells nodes apart. A test and its negation are alike.
u64 shape_of(const Node* node) {
  u64 opcode = static_cast<u8>(numbered_opcode(node));
  u64 condition = static_cast<u8>(node->condition);
  if (is_test(node)) return opcode | (condition & ~u64{1}) << 8;
  u64 type = static_cast<u8>(node->has(kFloats) ? node->kind : node->type);
  return opcode | condition << 8 | type << 16 | static_cast<u64>(node->flags & kUnsigned) << 24 | u64{node->slot} << 40;
}

i64 immediate_of(const Node* node) { return is_test(node) ? 0 : node->immediate; }

bool are_equal(const Node* a, const Node* b) {
  return shape_of(a) == shape_of(b) && immediate_of(a) == immediate_of(b) && std::ranges::equal(a->inputs, b->inputs);
}

}  // namespace

Editor::Editor(Graph& graph, Facts& facts) : graph_(graph), facts_(facts), table_(graph.arena.array<Numbered>(128)) {
  current_ = graph_.make_block();
  memory_.add(graph_.arena, {});
  place(current_);
}

Block* Editor::make_block(Block* dominator) {
  Block* block = graph_.make_block();
  block->set_dominator(dominator);
  memory_.add(graph_.arena, Memory(memory_[dominator->id]));
  return block;
}

// A block takes its place in the order with its first node, which is after all its forward predecessors have ended.
void Editor::place(Block* block) {
  if (!std::exchange(block->is_placed, true)) graph_.blocks.add(graph_.arena, block);
}

Node* Editor::append(Node* node) {
  place(current_);
  node->block = current_;
  current_->nodes.add(node);
  return node;
}

Node* Editor::end_with(Opcode terminator, std::initializer_list<Node*> inputs, u32 successors) {
  Node* node = append(terminator, Type::Void, inputs);
  Block* block = suspend();
  block->successors = graph_.arena.array<Block*>(successors);
  for (Block*& successor : block->successors) {
    successor = make_block(block);
    successor->predecessors.add(graph_.arena, block);
    successor->is_cold = block->is_cold;
  }
  return node;
}

void Editor::jump_to(Block* target) {
  append(Opcode::Goto, Type::Void);
  current_->successors = copy_to(graph_.arena, std::span(&target, 1));
  target->predecessors.add(graph_.arena, suspend());
}

void Editor::merge(std::span<Block* const> blocks) {
  current_ = blocks.empty() ? nullptr : blocks[0];
  if (blocks.size() < 2) return;
  Block* dominator = blocks[0];
  for (Block* block : blocks.subspan(1)) dominator = common_dominator(dominator, block);
  Block* merged = make_block(dominator);
  merged->is_cold = std::ranges::all_of(blocks, &Block::is_cold);
  Memory& memory = memory_[merged->id];
  u32 fresh = ++last_version_;
  for (Block* block : blocks) {
    const Memory& arriving = memory_[block->id];
    for (size_t i = 0; i < memory.size(); i++) memory[i] = memory[i] == arriving[i] ? memory[i] : fresh;
    current_ = block;
    jump_to(merged);
  }
  current_ = merged;
}

Node* Editor::phi(std::span<Node*> inputs) {
  if (std::ranges::count(inputs, inputs[0]) == std::ssize(inputs)) return inputs[0];
  Node* phi = graph_.make(Opcode::Phi, inputs[0]->kind, inputs);
  phi->block = current_;
  current_->phis.add(phi);
  if (phi->kind == Type::Int) {
    if (std::ranges::all_of(inputs, [](Node* input) { return fits(input, Type::Boolean); })) phi->type = Type::Boolean;
  } else if (phi->kind == Type::Reference) {
    std::optional<ReferenceType> common;
    bool non_null = true;
    for (size_t i = 0; i < inputs.size(); i++) {
      const ReferenceType& type = known_of(inputs[i], current_->predecessors[i]);
      non_null &= type.non_null;
      if (inputs[i]->is_constant()) continue;
      if (!common) common = type;
      if (common->klass != type.klass || common->descriptor != type.descriptor) common = ReferenceType{};
      common->exact &= type.exact;
    }
    phi->reference = common.value_or(ReferenceType{});
    phi->reference.non_null = non_null;
  }
  return phi;
}

void Editor::start_loop(Block* dominator) {
  Block* header = make_block(dominator);
  header->is_loop_header = true;
  header->is_cold = current_->is_cold;
  jump_to(header);
  current_ = header;
  forget_memory();
}

Node* Editor::loop_phi(Node* initial) {
  Node* phi = graph_.make(Opcode::Phi, initial->kind, {initial});
  phi->block = current_;
  current_->phis.add(phi);
  return phi;
}

Editor::Numbered& Editor::entry_for(const Node* node, u32 version) {
  if (table_count_ * 2 > table_.size()) {
    for (const Numbered& old : std::exchange(table_, graph_.arena.array<Numbered>(table_.size() * 4))) {
      if (old.node == nullptr) continue;
      size_t i = old.hash;
      while (table_[i & (table_.size() - 1)].node != nullptr) i++;
      table_[i & (table_.size() - 1)] = old;
    }
  }
  constexpr u64 kMixer = 0x9e37'79b9'7f4a'7c15;
  u64 mixed = (shape_of(node) + static_cast<u64>(immediate_of(node)) * 0x1'0001'0001) * kMixer;
  for (const Node* input : node->inputs) mixed = (mixed + input->id) * kMixer;
  auto hash = static_cast<u32>(mixed >> 40 ^ mixed >> 20);
  for (size_t i = hash;; i++) {
    Numbered& entry = table_[i & (table_.size() - 1)];
    if (entry.node == nullptr) {
      table_count_++;
      entry.hash = hash;
      return entry;
    }
    if (entry.hash != hash || !are_equal(entry.node, node)) continue;
    if (entry.version != version) entry.node = nullptr;
    return entry;
  }
}

Node* Editor::intern(Node* node) { return intern(node, 0); }

Node* Editor::intern(Node* node, u32 version) {
  Numbered& entry = entry_for(node, version);
  if (entry.node != nullptr && entry.node->block->dominates(current_)) return replaced(entry.node);
  entry.node = node;
  entry.version = version;
  return append(node);
}

Node* Editor::pure(Opcode opcode, Type kind, std::initializer_list<Node*> inputs, i64 immediate, u16 flags) {
  Node* node = graph_.make(opcode, kind, inputs);
  node->immediate = immediate;
  node->flags = flags;
  return intern(node);
}

Node* Editor::intern_constant(Opcode opcode, Type kind, i64 bits, u16 slot) {
  Node wanted{};
  wanted.opcode = opcode;
  wanted.kind = kind;
  wanted.immediate = bits;
  wanted.slot = slot;
  Numbered& entry = entry_for(&wanted, 0);
  if (entry.node != nullptr) return entry.node;
  entry.node = graph_.make(opcode, kind);
  entry.node->immediate = bits;
  entry.node->slot = slot;
  entry.node->reference.non_null = opcode == Opcode::ObjectConstant;
  return entry.node;
}

Node* Editor::constant(Type kind, i64 bits) {
  return intern_constant(Opcode::Constant, kind, size_of(kind) == 4 ? static_cast<i32>(bits) : bits, 0);
}

Node* Editor::object(ObjectSlot slot) {
  if (slot == ObjectSlot::None) return null();
  return intern_constant(Opcode::ObjectConstant, Type::Reference, 0, static_cast<u16>(slot));
}

Node* Editor::metadata(ClassSlot slot) {
  return intern_constant(Opcode::Metadata, Type::Int, 0, static_cast<u16>(slot));
}

Node* Editor::constant(Type type, const ValueFacts& value) {
  return type == Type::Reference ? object(value.object) : constant(kind_of(type), value.bits);
}

void Editor::remember(Node* check) { entry_for(check, 0).node = check; }

std::optional<bool> Editor::recall(Condition condition, Node* a, Node* b) {
  Node* inputs[] = {a, b};
  Node wanted{};
  wanted.opcode = Opcode::Branch;
  wanted.condition = condition;
  wanted.inputs = inputs;
  const Node* test = entry_for(&wanted, 0).node;
  if (test == nullptr) return {};
  bool same = test->condition == condition;
  if (test->is(Opcode::Check)) return test->block->dominates(current_) ? std::optional(same) : std::nullopt;
  if (test->block->successors[0]->dominates(current_)) return same;
  if (test->block->successors[1]->dominates(current_)) return !same;
  return {};
}

u32& Editor::version_of(const Access& access) {
  constexpr size_t kFieldGroups = std::tuple_size_v<Memory> - 4;
  size_t group = static_cast<size_t>(access.offset) / 4 % kFieldGroups;
  if ((access.flags & kElement) != 0)
    group = kFieldGroups + (access.type == Type::Reference ? 0 : 1 + size_of(access.type) / 4);
  return memory_[current_->id][group];
}

void Editor::forget_memory() { memory_[current_->id].fill(++last_version_); }

Node* Editor::make_access(Opcode opcode, Type kind, const Access& access, std::initializer_list<Node*> operands) {
  Node* inputs[4] = {access.base, access.index != nullptr ? access.index : int_constant(0)};
  std::ranges::copy(operands, inputs + 2);
  Node* node = graph_.make(opcode, kind, std::span(inputs, 2 + operands.size()));
  node->type = access.type;
  node->flags = access.flags;
  node->immediate = access.offset;
  node->scale = access.scale;
  return node;
}

Node* Editor::load(const Access& access) {
  Node* node = make_access(Opcode::Load, kind_of(access.type), access);
  if (node->has(kOrdered)) forget_memory();
  if (node->has(kOrdered) || node->has(kOpaque)) return append(node);
  return intern(node, node->has(kImmutable) ? 0 : version_of(access) + 1);
}

void Editor::store(const Access& access, Node* value) {
  append(make_access(Opcode::Store, Type::Void, access, {value}));
  if ((access.flags & (kOrdered | kOpaque)) != 0) return forget_memory();
  u32 version = (version_of(access) = ++last_version_) + 1;
  if (value->kind == Type::Int && !fits(value, access.type)) return;
  // A load that is in no block's list stands for the stored value.
  Node* reload = make_access(Opcode::Load, value->kind, access);
  reload->block = current_;
  reload->replacement = value;
  Numbered& entry = entry_for(reload, version);
  entry.node = reload;
  entry.version = version;
}

Node* Editor::atomic(Opcode opcode, const Access& access, Type result, Node* value, Node* expected) {
  forget_memory();
  if (expected == nullptr) return append(make_access(opcode, result, access, {value}));
  return append(make_access(opcode, result, access, {value, expected}));
}

Node* Editor::class_of(Node* object) {
  ReferenceType type = type_of(object);
  return type.exact ? metadata(type.klass) : load({object, Object::kClassOffset, Type::Int, kImmutable});
}

Node* Editor::length_of(Node* array) {
  if (array->is(Opcode::NewArray)) return array->input(1);
  if (array->is(Opcode::ObjectConstant) && facts_.length_of(array->object()) >= 0)
    return int_constant(facts_.length_of(array->object()));
  return load({array, Array::kLengthOffset, Type::Int, kImmutable});
}

const ReferenceType& Editor::known_of(const Node* reference, const Block* block) const {
  // Most of a long list is about other branches.
  constexpr int kLongestSearch = 12;
  const Knowledge* known = reference->id < knowledge_.size() ? knowledge_[reference->id] : nullptr;
  for (int i = 0; known != nullptr && i < kLongestSearch; i++, known = known->earlier) {
    if (known->block->dominates(block)) return known->type;
  }
  return reference->reference;
}

ReferenceType Editor::type_of(Node* reference) {
  if (reference->is(Opcode::ObjectConstant)) return {facts_.class_of(reference->object()), true, true};
  ReferenceType type = known_of(reference, current_);
  if (type.descriptor != 0) type.klass = facts_.declared_class(type.klass, std::exchange(type.descriptor, 0));
  if (type.klass != ClassSlot::None && !type.exact) type.exact = facts_.about(type.klass).is_leaf;
  return type;
}

ReferenceType Editor::element_type_of(Node* array) {
  const ReferenceType& declared = known_of(array, current_);
  if (declared.descriptor != 0) {
    bool is_array = facts_.file_of(declared.klass).bytes()[declared.descriptor] == '[';
    return is_array ? ReferenceType{.klass = declared.klass, .descriptor = declared.descriptor + 1} : ReferenceType{};
  }
  ClassSlot klass = type_of(array).klass;
  return {klass == ClassSlot::None ? klass : facts_.about(klass).component};
}

void Editor::learn(Node* reference, ReferenceType type) {
  if (reference->has(kFloats)) return;
  while (knowledge_.size() <= reference->id) knowledge_.add(graph_.arena, nullptr);
  Knowledge*& latest = knowledge_[reference->id];
  latest = graph_.arena.make<Knowledge>(Knowledge{current_, type, latest});
}

void Editor::learn_non_null(Node* reference) {
  ReferenceType type = known_of(reference, current_);
  if (!std::exchange(type.non_null, true)) learn(reference, type);
}

void Editor::learn_class(Node* reference, ClassSlot klass) {
  ReferenceType type = type_of(reference);
  if (klass == ClassSlot::None || type.exact) return;
  if (type.klass == ClassSlot::None || !facts_.is_subtype(type.klass, klass))
    learn(reference, {klass, false, type.non_null});
}

void Join::add(Node* value) {
  if (editor_.current() == nullptr) return;
  blocks_.add(arena_, editor_.suspend());
  values_.add(arena_, value);
}

Node* Join::finish() {
  editor_.merge(blocks());
  return blocks_.empty() ? nullptr : editor_.phi(values());
}

}  // namespace carafe::compiler
