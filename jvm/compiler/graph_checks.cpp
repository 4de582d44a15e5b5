// Printing and validation of graphs.
#include "compiler/graph.h"

namespace carafe::compiler {
namespace {

constexpr const char* kOpcodeNames[] = {
#define X(name, traits) #name,
    CARAFE_OPCODES(X)
#undef X
};

std::string operand_text(const Node* node) {
  if (node == nullptr) return "_";
  if (node->is_constant()) return concat(node->immediate, letter_of(node->kind));
  if (node->is(Opcode::Virtual)) return concat('o', node->id);
  if (node->has(kFloats)) return concat('#', node->slot);
  return concat('v', node->id);
}

std::string node_text(const Node* node) {
  constexpr const char* kConditions[] = {"==", "!=", "<", ">=", ">", "<=", "u<", "u>=", "u>", "u<="};
  std::string text = node->kind == Type::Void ? "  " : concat("  v", node->id, ':', letter_of(node->type), " = ");
  text += kOpcodeNames[static_cast<u8>(node->opcode)];
  if (node->is(Opcode::Branch) || node->is(Opcode::Check) || node->is(Opcode::Select)) {
    text += concat(' ', kConditions[static_cast<u8>(node->condition)]);
  }
  for (const Node* input : node->inputs) text += concat(' ', operand_text(input));
  if (node->is(Opcode::Call)) {
    text += concat(" #", static_cast<u16>(node->callee().method), '/', "dvimt"[static_cast<u8>(node->callee().kind)]);
  } else if (node->immediate != 0) {
    text += concat(" +", node->immediate);
  }
  if (node->state != nullptr) text += concat(" @", node->state->scope->id, ':', node->state->bci);
  for (const FrameState* state = node->state; node->has(kDeoptimizes) && state != nullptr; state = state->outer()) {
    text += " [";
    for (const Node* value : state->values) text += concat(text.back() == '[' ? "" : " ", operand_text(value));
    text += ']';
    for (const VirtualObject& object : state->objects) {
      text += concat(' ', operand_text(object.object), '{');
      for (const VirtualObject::Field& field : object.fields)
        text += concat(" +", field.offset, '=', operand_text(field.value));
      text += " }";
    }
  }
  return text;
}

class Validator {
 public:
  explicit Validator(Graph& graph) : graph_(graph), seen_(graph.node_count), placed_(graph.block_count) {}

  std::string run() {
    for (Block* block : graph_.blocks) check_block(block);
    for (Block* block : graph_.blocks) {
      for (Node* phi : block->phis) check_phi(phi);
    }
    return error_;
  }

 private:
  void require(bool holds, const Block* block, const char* rule, const Node* node = nullptr) {
    if (!holds && error_.empty()) error_ = concat('B', block->id, node != nullptr ? node_text(node) : "", ": ", rule);
  }

  bool is_available(const Node* value, const Block* block) const {
    if (value->has(kFloats)) return true;
    return seen_[value->id] && value->kind != Type::Void && (graph_.is_irreducible || value->block->dominates(block));
  }

  void check_block(Block* block) {
    require(!placed_[block->id], block, "is in the order twice");
    for (Block* from : block->predecessors) {
      require(placed_[from->id] || block->is_loop_header, block, "comes before a predecessor");
      require(std::ranges::count(from->successors, block) == 1, block, "is not its predecessor's successor");
      require(from->successors.size() == 1 || block->predecessors.size() == 1, block, "ends a critical edge");
      require(block->dominator->dominates(from), block, "has a wrong dominator");
    }
    placed_[block->id] = true;
    for (Block* to : block->successors) {
      require(to->is_placed && std::ranges::count(to->predecessors, block) == 1, block, "has a stray successor");
    }
    require(!block->nodes.empty(), block, "is empty");
    for (Node* phi : block->phis) seen_[phi->id] = true;
    for (Node* node : block->nodes) {
      require(node->block == block, block, "is in another block", node);
      require(node->has(kEndsBlock) == (node->next == nullptr), block, "blocks end with one terminator", node);
      require((node->state != nullptr) == (node->has(kSafepoint) || node->has(kExits)), block, "wrong state", node);
      auto check_use = [&](const Node* value) { require(is_available(value, block), block, "undefined input", node); };
      std::ranges::for_each(node->inputs, check_use);
      for (const Node* input : node->inputs) require(!input->is(Opcode::Virtual), block, "uses a virtual object", node);
      for_each_state_value(node, graph_.new_mark(), check_use);
      seen_[node->id] = true;
    }
  }

  void check_phi(const Node* phi) {
    const Block* block = phi->block;
    require(phi->inputs.size() == block->predecessors.size(), block, "needs an input for each predecessor", phi);
    for (size_t i = 0; i < phi->inputs.size() && error_.empty(); i++) {
      require(is_available(phi->input(i), block->predecessors[i]), block, "undefined input", phi);
      require(phi->input(i)->kind == phi->kind, block, "mixes kinds", phi);
    }
  }

  Graph& graph_;
  std::vector<bool> seen_, placed_;
  std::string error_;
};

}  // namespace

std::string to_text(const Graph& graph) {
  std::string text;
  for (const Block* block : graph.blocks) {
    text += concat('B', block->id, block->is_loop_header ? " loop" : "", block->is_cold ? " cold" : "");
    if (graph.level == Level::Full) text += concat(' ', static_cast<i64>(100 * block->frequency), '%');
    for (const Block* from : block->predecessors) text += concat(" <B", from->id);
    for (const Node* phi : block->phis) text += concat('\n', node_text(phi));
    for (const Node* node : block->nodes) text += concat('\n', node_text(node));
    for (const Block* to : block->successors) text += concat(" >B", to->id);
    text += '\n';
  }
  return text;
}

std::string validate(Graph& graph) { return Validator(graph).run(); }

}  // namespace carafe::compiler
