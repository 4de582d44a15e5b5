#include "compiler/graph.h"

namespace carafe::compiler {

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
