#include "compiler/graph.h"

#include "model/object.h"

namespace carafe::compiler {

namespace {

bool is_header_load(const Node* node, u32 offset) {
  return node->is(Opcode::Load) && node->location == kUntrackedLocation && node->flags == kImmutable &&
         node->immediate == offset;
}

}  // namespace

bool Node::is_class_load() const { return is_header_load(this, Object::kClassOffset); }
bool Node::is_length_load() const { return is_header_load(this, Array::kLengthOffset); }

bool Node::is_function_of_inputs() const {
  using enum Opcode;
  if (!has(kRemovable) || is(Load) || is(Phi) || inputs.empty()) return false;
  return is(Select) || is(InstanceOf) || std::ranges::count(inputs, Type::Reference, &Node::kind) == 0;
}

u32 Node::written_location() const {
  using enum Opcode;
  switch (opcode) {
    case Store: return has(kOrdered) ? kAnyLocation : location;
    case Barrier: return location;
    case Load: return has(kOrdered) ? kAnyLocation : kUntrackedLocation;
    // Its slow path initializes a class that is not a constant.
    case New: return input(0)->is(Metadata) ? kUntrackedLocation : kAnyLocation;
    case CompareAndSet:
    case GetAndAdd:
    case GetAndSet:
    case VectorLoop:
    case Resolve:
    case Initialize:
    case MonitorEnter:
    case Call: return kAnyLocation;
    default: return kUntrackedLocation;
  }
}

void Nodes::insert_before_last(const Nodes& others) {
  if (others.empty()) return;
  Node** link = &first_;
  while (*link != last_) link = &(*link)->next;
  *link = others.first_;
  others.last_->next = last_;
}

// Ancestors are the skew-binary jump pointers of Myers' applicative random-access stack.
void Block::set_dominator(Block* parent) {
  dominator = parent;
  depth = parent->depth + 1;
  Block* above = parent->ancestor;
  ancestor = parent->depth - above->depth == above->depth - above->ancestor->depth ? above->ancestor : parent;
}

namespace {

template <class B>
B* dominator_at(B* block, u32 depth) {
  while (block->depth > depth) block = block->ancestor->depth >= depth ? block->ancestor : block->dominator;
  return block;
}

}  // namespace

bool Block::dominates(const Block* other) const { return dominator_at(other, depth) == this; }

Block* common_dominator(Block* a, Block* b) {
  a = dominator_at(a, b->depth);
  b = dominator_at(b, a->depth);
  while (a != b) {
    bool far = a->ancestor != b->ancestor;
    a = far ? a->ancestor : a->dominator;
    b = far ? b->ancestor : b->dominator;
  }
  return a;
}

u32 Block::edge_index() const {
  const List<Block*>& all = successors[0]->predecessors;
  return static_cast<u32>(std::ranges::find(all, this) - all.begin());
}

Node* Graph::make(Opcode opcode, Type kind, std::span<Node* const> inputs) {
  auto* node = static_cast<Node*>(arena.allocate(sizeof(Node) + inputs.size_bytes()));
  node->opcode = opcode;
  node->kind = node->type = kind;
  node->id = node_count++;
  node->inputs = {reinterpret_cast<Node**>(node + 1), inputs.size()};
  for (size_t i = 0; i < inputs.size(); i++) node->inputs[i] = inputs[i];
  return node;
}

Block* Graph::make_block() {
  Block* block = arena.array<Block>(1).data();
  block->id = block_count++;
  block->ancestor = block;
  return block;
}

Node* Graph::make_constant(Type kind, i64 bits) {
  Node* node = make(Opcode::Constant, kind);
  node->immediate = bits;
  return node;
}

void Graph::apply_replacements() {
  u32 mark = new_mark();
  auto update = [&](Node* node) {
    if (node->replacement != nullptr) return true;
    for (Node*& input : node->inputs) input = replaced(input);
    for_each_state_value(node, mark, [](Node*& value) { value = replaced(value); });
    return false;
  };
  for (Block* block : blocks) {
    block->phis.remove_if(update);
    block->nodes.remove_if(update);
  }
}

}  // namespace carafe::compiler
