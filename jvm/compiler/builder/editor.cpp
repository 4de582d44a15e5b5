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

u32 group_of(u32 location) { return location < kFirstFieldLocation ? location - 4 : 9 + location % 23; }

}  // namespace

Editor::Editor(Graph& graph, Facts& facts) : graph_(graph), facts_(facts), table_(graph.arena.array<Numbered>(128)) {
  current_ = graph_.make_block();
  current_->frequency = 1;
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
  forget(groups_written_by(node));
  return node;
}

Node* Editor::end_with(Opcode terminator, std::initializer_list<Node*> inputs, u32 successors) {
  return end_with(graph_.make(terminator, Type::Void, inputs), successors);
}

Node* Editor::end_with(Node* terminator, u32 successors) {
  Node* node = append(terminator);
  Block* block = suspend();
  block->successors = graph_.arena.array<Block*>(successors);
  for (Block*& successor : block->successors) {
    successor = make_block(block);
    successor->predecessors.add(graph_.arena, block);
    successor->is_cold = block->is_cold;
    successor->frequency = block->frequency / static_cast<float>(successors);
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
    merged->frequency += block->frequency;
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
  find_type(phi);
  return phi;
}

void Editor::find_type(Node* phi) {
  std::span<Node*> inputs = phi->inputs;
  if (phi->kind == Type::Int) {
    if (std::ranges::all_of(inputs, [](Node* input) { return fits(input, Type::Boolean); })) phi->type = Type::Boolean;
  } else if (phi->kind == Type::Reference) {
    std::optional<ReferenceType> common;
    bool non_null = true;
    for (size_t i = 0; i < inputs.size(); i++) {
      const ReferenceType& type = known_of(inputs[i], phi->block->predecessors[i]);
      if (inputs[i] == phi) continue;
      non_null &= type.non_null;
      if (inputs[i]->is_constant()) continue;
      if (!common) common = type;
      if (common->klass != type.klass || common->descriptor != type.descriptor) common = ReferenceType{};
      common->exact &= type.exact;
    }
    phi->reference = common.value_or(ReferenceType{});
    phi->reference.non_null = non_null;
  }
}

void Editor::start_loop(Block* dominator, u32 written_groups) {
  Block* header = make_block(dominator);
  header->is_loop_header = true;
  header->is_cold = current_->is_cold;
  header->frequency = current_->frequency;
  jump_to(header);
  current_ = header;
  forget(written_groups);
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

Node* Editor::check(Condition condition, Node* a, Node* b, Fault fault) {
  if (decide(condition, a, b) == true) return nullptr;
  if (a->has(kFloats) && !b->has(kFloats)) return check(swapped(condition), b, a, fault);
  Node* node = append(Opcode::Check, Type::Void, {a, b});
  node->condition = condition;
  node->immediate = static_cast<i64>(fault);
  if (a->kind != Type::Reference || condition != Condition::NotEqual || !b->is_constant())
    entry_for(node, 0).node = node;
  learn_from(condition, a, b);
  return node;
}

Node* Editor::check_cast(Node* object, Node* klass) {
  if (decide_type(object, klass) == true) return nullptr;
  Node* node = append(Opcode::CheckCast, Type::Void, {object, klass});
  node->flags = is_non_null(object) ? kNonNull : 0;
  node->immediate = static_cast<i64>(Fault::ClassCast);
  learn_class(object, klass->klass());
  return node;
}

Node* Editor::check_store(Node* array, Node* value) {
  if (value->is_constant()) return nullptr;
  if (value->is(Opcode::Load) && value->has(kElement) && value->input(0) == array) return nullptr;
  ReferenceType type = type_of(array);
  ClassSlot component = type.exact ? facts_.about(type.klass).component : ClassSlot::None;
  if (component != ClassSlot::None && decide_type(value, metadata(component)) == true) return nullptr;
  Node* node = append(Opcode::CheckStore, Type::Void, {value, array});
  node->flags = is_non_null(value) ? kNonNull : 0;
  return node;
}

void Editor::learn_from(Condition condition, Node* a, Node* b) {
  if (condition == Condition::NotEqual && a->kind == Type::Reference && b->is_constant()) learn_non_null(a);
  if (condition == Condition::Equal && a->is_class_load() && b->is(Opcode::Metadata))
    learn(a->input(0), {b->klass(), true, true});
}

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

u32 Editor::location_of(const Access& access) {
  if ((access.flags & kElement) != 0) return location_of_elements(access.type);
  if (access.holder != ClassSlot::None) return location_of_field(access.holder, static_cast<u32>(access.offset));
  if ((access.flags & kImmutable) != 0 || access.base->is_constant()) return kUntrackedLocation;
  if ((access.flags & kRaw) != 0 || graph_.level != Level::Full) return kAnyLocation;
  // However it is addressed, an access to an array stays inside it.
  ClassSlot klass = type_of(access.base).klass;
  Type element = klass != ClassSlot::None ? facts_.about(klass).element : Type::Void;
  return element != Type::Void ? location_of_elements(element) : kAnyLocation;
}

u32 Editor::groups_written_by(const Node* node) {
  u32 location = node->written_location();
  return location == kAnyLocation ? UINT32_MAX : location == kUntrackedLocation ? 0 : 1U << group_of(location);
}

void Editor::forget(u32 groups) {
  if (groups == 0) return;
  Memory& memory = memory_[current_->id];
  last_version_++;
  if (groups == UINT32_MAX) return memory.fill(last_version_);
  for_each_bit(groups, [&](u32 group) { memory[group] = last_version_; });
}

void Editor::forget_memory() { append(Opcode::Barrier, Type::Void); }

Node* Editor::make_access(Opcode opcode, Type kind, const Access& access, std::initializer_list<Node*> operands) {
  Node* inputs[4] = {access.base, access.index != nullptr ? access.index : int_constant(0)};
  i64 offset = access.offset;
  // Unsafe's offsets are sums of longs, which do not wrap around as an int index may.
  auto is_long_sum = [&] { return inputs[1]->is(Opcode::Add) && inputs[1]->kind == Type::Long && access.scale == 0; };
  if (is_long_sum() && inputs[1]->input(1)->is_constant() && std::abs(inputs[1]->input(1)->immediate / 2) < INT16_MAX) {
    offset += inputs[1]->input(1)->immediate;
    inputs[1] = inputs[1]->input(0);
  }
  if (is_long_sum() && access.base->is_constant() && access.type != Type::Reference)
    std::ranges::copy(std::span(inputs[1]->inputs), inputs);
  std::ranges::copy(operands, inputs + 2);
  Node* node = graph_.make(opcode, kind, std::span(inputs, 2 + operands.size()));
  node->type = access.type;
  node->flags = access.flags;
  node->immediate = offset;
  node->scale = access.scale;
  node->location = location_of(access);
  return node;
}

Node* Editor::load(Node* node) {
  if (node->has(kImmutable)) return intern(node, 0);
  if (node->has(kOrdered) || node->has(kOpaque) || node->location <= kUntrackedLocation) return append(node);
  return intern(node, memory_[current_->id][group_of(node->location)] + 1);
}

void Editor::store(Node* node) {
  append(node);
  Node* value = node->input(2);
  if (node->has(kOrdered) || node->has(kOpaque) || node->location <= kUntrackedLocation) return;
  if (value->kind == Type::Int && !fits(value, node->type)) return;
  Node* reload = graph_.make(Opcode::Load, value->kind, node->inputs.first(2));
  reload->type = node->type;
  reload->immediate = node->immediate;
  forward(reload, value, node->has(kImmutable) ? 0 : memory_[current_->id][group_of(node->location)] + 1);
}

/// A load that is in no block's list stands for the value.
void Editor::forward(Node* load, Node* value, u32 version) {
  load->block = current_;
  load->replacement = value;
  Numbered& entry = entry_for(load, version);
  entry.node = load;
  entry.version = version;
}

Node* Editor::atomic(Opcode opcode, const Access& access, Type result, Node* value, Node* expected) {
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
