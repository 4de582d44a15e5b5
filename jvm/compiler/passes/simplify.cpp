// The nodes are used again where the Editor finds nothing simpler; the blocks are all new.
//
// A loop's rare back edges get a header of their own, around the loop, so that what they do is no longer part of it.
// That also gives back their shape to nested loops that are entered at the inner one.
#include "compiler/builder/editor.h"
#include "compiler/passes/loops.h"
#include "compiler/passes/passes.h"

namespace carafe::compiler {
namespace {

class Simplifier {
 public:
  Simplifier(Graph& graph, Facts& facts)
      : graph_(graph),
        arena_(graph.arena),
        targets_(study_loops(graph)),
        old_(std::exchange(graph.blocks, {})),
        editor_(graph, facts) {}

  void run() {
    for (Block* block : old_) {
      if (block != old_[0] && !enter(block)) continue;
      block->nodes.remove_if([&](Node* node) {
        if (editor_.current() != nullptr) copy(block, node);
        return true;
      });
    }
    for (const Block* block : old_) {
      for (const Header* header : {&targets_[block->id].inner, &targets_[block->id].outer}) close_loop(block, *header);
    }
    graph_.apply_replacements();
  }

 private:
  struct Arrival {
    Block* block;
    u32 edge;
  };
  struct Header {
    Block* block;
    List<Arrival> back_edges;
  };
  struct Target {
    List<Arrival> arrivals;
    Header inner, outer;
    u32 written_groups;
    float rare_frequency;  // of the back edges that go to `outer`
  };

  static bool is_rare(const Block* header, u32 edge) {
    return header->predecessors[edge]->frequency < 0.1F * header->frequency;
  }

  static float rare_frequency_of(const Loop& loop) {
    float rare = 0;
    bool has_others = false;
    for (u32 edge = 1; edge < loop.header->predecessors.size(); edge++) {
      rare += is_rare(loop.header, edge) ? loop.header->predecessors[edge]->frequency : 0;
      has_others |= !is_rare(loop.header, edge);
    }
    return has_others && loop.poll() != nullptr && rare < 0.2F * loop.header->frequency ? rare : 0;
  }

  /// Also forgets the numbers of the blocks, which the Editor wants for itself.
  static std::span<Target> study_loops(Graph& graph) {
    std::span<Target> targets = graph.arena.array<Target>(graph.block_count);
    for (const Loop& loop : find_loops(graph)) {
      targets[loop.header->id].rare_frequency = rare_frequency_of(loop);
      for (const Block* block : loop.blocks) {
        for (const Node* node : block->nodes)
          targets[loop.header->id].written_groups |= Editor::groups_written_by(node);
      }
    }
    graph.block_count = 0;
    return targets;
  }

  Node* value_of(Node* old) {
    Node* value = replaced(old);
    if (value->is_constant()) return editor_.constant(value->kind, value->immediate);
    if (value->is(Opcode::ObjectConstant)) return editor_.object(value->object());
    return value->is(Opcode::Metadata) ? editor_.metadata(value->klass()) : value;
  }

  bool enter(Block* old) {
    Target& target = targets_[old->id];
    std::span<Arrival> arrivals = std::exchange(target.arrivals, {}).span();
    if (arrivals.empty()) return false;
    std::span<Block*> blocks = arena_.array<Block*>(arrivals.size());
    std::ranges::transform(arrivals, blocks.begin(), &Arrival::block);
    editor_.merge(blocks);
    if (arrivals.size() > 1) take_weight(editor_.current(), old);
    std::span<Node*> values = arena_.array<Node*>(arrivals.size());
    for (Node* phi : old->phis) {
      for (size_t i = 0; i < arrivals.size(); i++) values[i] = value_of(phi->input(arrivals[i].edge));
      phi->replacement = editor_.phi(values);
    }
    if (target.rare_frequency != 0) open_loop(old, target.outer, editor_.current()->frequency + target.rare_frequency);
    if (old->is_loop_header) open_loop(old, target.inner, old->frequency);
    return true;
  }

  void open_loop(const Block* old, Header& header, float frequency) {
    editor_.start_loop(editor_.current(), targets_[old->id].written_groups);
    header.block = editor_.current();
    header.block->frequency = frequency;
    header.block->is_cold = old->is_cold;
    for (Node* phi : old->phis) {
      phi->replacement = editor_.loop_phi(phi->replacement);
      phi->replacement->type = phi->type;
      phi->replacement->reference = phi->reference;
    }
  }

  void close_loop(const Block* old, const Header& header) {
    if (header.block == nullptr) return;
    header.block->is_loop_header = !header.back_edges.empty();
    Node* copy = header.block->phis.first();
    for (const Node* phi : old->phis) {
      Node* initial = copy->input(0);
      copy->inputs = arena_.array<Node*>(1 + header.back_edges.size());
      copy->inputs[0] = initial;
      for (u32 i = 0; i < header.back_edges.size(); i++)
        copy->inputs[1 + i] = value_of(phi->input(header.back_edges[i].edge));
      editor_.find_type(std::exchange(copy, copy->next));
    }
  }

  static void take_weight(Block* block, const Block* old) {
    block->frequency = old->frequency;
    block->is_cold = old->is_cold;
  }

  void go_to(const Block* old, u32 edge) {
    Target& target = targets_[old->id];
    if (target.inner.block == nullptr) return target.arrivals.add(arena_, {editor_.suspend(), edge});
    Header& header = target.outer.block != nullptr && is_rare(old, edge) ? target.outer : target.inner;
    header.back_edges.add(arena_, {editor_.current(), edge});
    editor_.jump_to(header.block);
  }

  void follow(const Block* from, std::span<Block* const> blocks) {
    bool forks = std::ranges::count(blocks, nullptr) == 0;
    for (size_t i = 0; i < blocks.size(); i++) {
      if (blocks[i] == nullptr) continue;
      if (forks) take_weight(blocks[i], from->successors[i]);
      editor_.enter(blocks[i]);
      go_to(from->successors[i], 0);
    }
  }

  /// Gives a new check the way out that an old node has.
  static void take_exit(Node* check, const Node* old) {
    if (check == nullptr) return;
    check->state = old->state;
    check->immediate = old->immediate;
    check->flags |= old->flags & (kDeoptimizes | kCaught);
  }

  void check(Condition condition, Node* a, Node* b, const Node* exit) {
    if (exit->has(kDeoptimizes) && editor_.decide(condition, a, b) == false)
      return take_exit(editor_.end_with(Opcode::Deoptimize), exit);
    take_exit(editor_.check(condition, a, b, static_cast<Fault>(exit->immediate)), exit);
  }

  /// Whether the branch has become a check.
  bool try_check(const Block* block, const Node* node) {
    auto leaves = [](const Block* next) { return next->nodes.first()->is(Opcode::Deoptimize); };
    size_t stays = leaves(block->successors[0]) ? 1 : 0;
    const Node* exit = block->successors[1 - stays]->nodes.first();
    if (!exit->is(Opcode::Deoptimize) || is_floating(node->input(0)->kind)) return false;
    if (node->is(Opcode::Branch)) {
      check(stays == 0 ? node->condition : negated(node->condition), node->input(0), node->input(1), exit);
    } else if (stays == 0) {
      if (!node->has(kNonNull)) check(Condition::NotEqual, node->input(0), editor_.null(), exit);
      if (editor_.current() != nullptr) take_exit(editor_.check_cast(node->input(0), node->input(1)), exit);
    } else {
      return false;
    }
    if (editor_.current() != nullptr) go_to(block->successors[stays], 0);
    return true;
  }

  void copy_terminator(const Block* block, Node* node) {
    if (node->is(Opcode::Goto)) return go_to(block->successors[0], block->edge_index());
    if (node->is(Opcode::Branch) || node->is(Opcode::BranchOnType)) {
      if (try_check(block, node)) return;
      Node* a = node->input(0);
      Node* b = node->input(1);
      Fork fork = node->is(Opcode::BranchOnType) ? editor_.branch_on_type(a, b)
                  : is_floating(a->kind) ? editor_.branch_on_floating(node->condition, a, b, node->has(kIfUnordered))
                                         : editor_.branch(node->condition, a, b);
      return follow(block, std::array{fork.yes, fork.no});
    }
    if (node->is(Opcode::Switch) && node->input(0)->is_constant())
      return go_to(block->successors[successor_for(graph_.switches[node->immediate], node->input(0)->immediate)], 0);
    editor_.end_with(node, static_cast<u32>(block->successors.size()));
    follow(block, node->block->successors);
  }

  /// What stands for the node, if it has a value.
  Node* simplified(Node* node) {
    using enum Opcode;
    auto in = [&](size_t i) { return node->input(i); };
    switch (node->opcode) {
      case Divide:
      case Remainder:
        if (node->has(kUnsigned)) return editor_.intern(node);
        [[fallthrough]];
      case Add:
      case Subtract:
      case Multiply:
      case And:
      case Or:
      case Xor:
      case ShiftLeft:
      case ShiftRight:
      case ShiftRightUnsigned:
      case RotateLeft: return editor_.binary(node->opcode, in(0), in(1));
      case Negate: return editor_.negate(in(0));
      case Convert: return editor_.convert(in(0), node->type);
      case Reinterpret: return editor_.reinterpret(in(0), node->kind);
      case Compare: return editor_.compare(in(0), in(1), static_cast<int>(node->immediate));
      case Select: return editor_.select(node->condition, in(0), in(1), in(2), in(3));
      case InstanceOf: return editor_.instance_of(in(0), in(1));
      case Load:
        if (node->is_class_load()) return editor_.class_of(in(0));
        return node->is_length_load() ? editor_.length_of(in(0)) : editor_.load(node);
      case Store: editor_.store(node); return nullptr;
      case Check: check(node->condition, in(0), in(1), node); return nullptr;
      case CheckCast: take_exit(editor_.check_cast(in(0), in(1)), node); return nullptr;
      case CheckStore: take_exit(editor_.check_store(in(1), in(0)), node); return nullptr;
      case Rare:
        return editor_.current()->nodes.empty() && editor_.current()->phis.empty() ? editor_.append(node) : nullptr;
      case Initialize: return editor_.intern(node);
      default: return node->is_function_of_inputs() ? editor_.intern(node) : editor_.append(node);
    }
  }

  void copy(const Block* block, Node* node) {
    for (Node*& input : node->inputs) input = value_of(input);
    if (node->has(kEndsBlock)) return copy_terminator(block, node);
    Node* value = simplified(node);
    if (value != node && node->kind != Type::Void) node->replacement = value;
  }

  Graph& graph_;
  Arena& arena_;
  std::span<Target> targets_;  // by old block
  List<Block*> old_;
  Editor editor_;
};

}  // namespace

bool simplify(Graph& graph, Facts& facts) {
  Simplifier(graph, facts).run();
  return false;
}

}  // namespace carafe::compiler
