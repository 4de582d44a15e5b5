// An object is virtual if it is only loaded from, stored to, locked and named in states. One that is stored in a
// virtual object gets its turn when the pass runs again.
//
// An object may also escape in rare blocks, if control never comes from there to a use that has not seen it escape. It
// is then made at a Rare node that dominates the escape, and all that this node dominates uses that copy.
//
// A phi is a virtual object too, if all its inputs are, and none of them is used again once it has become the phi.
#include "compiler/passes/passes.h"
#include "model/object.h"

namespace carafe::compiler {
namespace {

constexpr i64 kLongestArray = 16;
constexpr u32 kMostVariables = 400;

struct Variable {
  u32 offset;
  Type type;
  u32 location;
  u32 number;
};

struct Candidate {
  Node* allocation;  // or a phi
  ClassSlot klass;
  List<Variable> fields;
  List<const Block*> users;
  List<Node*> rare;  // where it is made
  Node* stand_in;
  bool escapes;
  bool is_locked;
  u32 mark;
};

class Escapes {
 public:
  Escapes(Graph& graph, Facts& facts)
      : graph_(graph),
        arena_(graph.arena),
        facts_(facts),
        by_node_(arena_.array<Candidate*>(graph.node_count)),
        rare_(arena_.array<Node*>(graph.block_count)) {}

  bool run() {
    for (const Block* block : graph_.blocks) {
      rare_[block->id] = block->dominator != nullptr ? rare_[block->dominator->id] : nullptr;
      for (Node* phi : block->phis) {
        const Candidate* first = candidate_of(phi->input(0));
        if (first != nullptr && phi->inputs.size() > 1 && !first->allocation->is(Opcode::NewArray))
          add_candidate(phi, first->klass);
      }
      for (Node* node : block->nodes) {
        if (node->is(Opcode::Rare)) rare_[block->id] = node;
        if (is_candidate(node)) add_candidate(node, node->input(0)->klass());
      }
    }
    if (candidates_.empty()) return false;
    find_uses();
    settle_phis();
    for (Candidate* candidate : candidates_) {
      if (!candidate->escapes && !candidate->rare.empty()) candidate->escapes = !can_be_made_late(*candidate);
      candidate->escapes |= !is_joined(*candidate) && variable_count_ + candidate->fields.size() > kMostVariables;
      if (candidate->escapes) continue;
      for (Variable& field : candidate->fields) field.number = variable_count_++;
      virtuals_.add(arena_, candidate);
      const Node* allocation = candidate->allocation;
      candidate->stand_in = graph_.make(Opcode::Virtual, Type::Reference);
      candidate->stand_in->slot = static_cast<u16>(candidate->klass);
      candidate->stand_in->immediate = allocation->is(Opcode::NewArray) ? allocation->input(1)->immediate : -1;
    }
    if (virtuals_.empty()) return false;
    rewrite();
    return true;
  }

 private:
  /// One input of a phi that may be virtual.
  struct Link {
    Candidate* input;
    Candidate* phi;
    const Block* from;
  };

  void add_candidate(Node* node, ClassSlot klass) {
    by_node_[node->id] = arena_.make<Candidate>(Candidate{node, klass, {}, {}, {}, nullptr, false, false, 0});
    candidates_.add(arena_, by_node_[node->id]);
  }

  bool is_candidate(const Node* node) {
    if ((!node->is(Opcode::New) && !node->is(Opcode::NewArray)) || !node->input(0)->is(Opcode::Metadata)) return false;
    if (node->is(Opcode::New)) return facts_.about(node->input(0)->klass()).is_allocatable;
    return node->input(1)->is_constant() && node->input(1)->immediate >= 0 &&
           node->input(1)->immediate <= kLongestArray;
  }

  Candidate* candidate_of(const Node* value) const {
    return value != nullptr && value->id < by_node_.size() ? by_node_[value->id] : nullptr;
  }
  Candidate* virtual_of(const Node* value) const {
    Candidate* candidate = candidate_of(value);
    return candidate != nullptr && !candidate->escapes ? candidate : nullptr;
  }

  static u32 offset_of(const Node* access) {
    return static_cast<u32>(access->immediate + (access->input(1)->immediate << access->scale));
  }

  /// Code behind a check that is bound to fail may take an object for anything.
  bool is_own_field(const Candidate& candidate, const Node* access) {
    const Node* allocation = candidate.allocation;
    const Node* index = access->input(1);
    if (access->has(kOpaque) || !index->is_constant() || access->location <= kUntrackedLocation) return false;
    if (allocation->is(Opcode::NewArray)) {
      return access->location == location_of_elements(allocation->type) && index->immediate >= 0 &&
             index->immediate < allocation->input(1)->immediate;
    }
    return !access->has(kElement) && facts_.is_subtype(candidate.klass, holder_of(access->location));
  }

  void note_escape(Candidate& candidate, const Block* block) {
    const Block* home = candidate.allocation->block;
    Node* outermost = nullptr;
    for (Node* rare = rare_[block->id]; rare != nullptr && rare->block != home && home->dominates(rare->block);
         rare = rare_[rare->block->dominator->id]) {
      if (rare->block->frequency <= kRareShare * home->frequency) outermost = rare;
    }
    candidate.escapes |= outermost == nullptr || candidate.allocation->is(Opcode::Phi);
    if (outermost != nullptr && std::ranges::count(candidate.rare, outermost) == 0)
      candidate.rare.add(arena_, outermost);
  }

  void note_use(Candidate& candidate, const Node* user, size_t input) {
    bool is_access = (user->is(Opcode::Load) || user->is(Opcode::Store)) && input == 0;
    if (is_access && is_own_field(candidate, user)) {
      if (std::ranges::count(candidate.fields, offset_of(user), &Variable::offset) == 0)
        candidate.fields.add(arena_, {offset_of(user), user->type, user->location, 0});
    } else if (user->is(Opcode::MonitorEnter) || user->is(Opcode::MonitorExit)) {
      candidate.is_locked = true;
    } else {
      note_escape(candidate, user->block);
    }
  }

  void note_user(Candidate& candidate, const Block* block) {
    if (candidate.users.empty() || candidate.users.back() != block) candidate.users.add(arena_, block);
  }

  void find_uses() {
    for (const Block* block : graph_.blocks) {
      for (const Node* phi : block->phis) {
        for (u32 i = 0; i < phi->inputs.size(); i++) {
          Candidate* candidate = virtual_of(phi->input(i));
          Candidate* merged = candidate_of(phi);
          if (merged != nullptr) merged->escapes |= candidate == nullptr || candidate->klass != merged->klass;
          if (candidate == nullptr) continue;
          merged != nullptr ? links_.add(arena_, {candidate, merged, block->predecessors[i]})
                            : note_escape(*candidate, block->predecessors[i]);
          note_user(*candidate, block->predecessors[i]);
        }
      }
      u32 mark = graph_.new_mark();
      for (const Node* node : block->nodes) {
        for (size_t i = 0; i < node->inputs.size(); i++) {
          Candidate* candidate = virtual_of(node->input(i));
          if (candidate == nullptr) continue;
          note_use(*candidate, node, i);
          note_user(*candidate, block);
        }
        for_each_state_value(node, mark, [&](const Node* value) {
          if (Candidate* candidate = virtual_of(value)) note_user(*candidate, block);
        });
      }
    }
  }

  /// The blocks that can follow this one before the candidate is another object.
  BitSet blocks_after(const Block* start, const Candidate& candidate) {
    BitSet reached(arena_, graph_.block_count);
    List<const Block*> pending;
    for (pending.add(arena_, start); !pending.empty();) {
      for (const Block* next : pending.take_last()->successors) {
        if (next == candidate.allocation->block || reached.has(next->id)) continue;
        reached.add(next->id);
        pending.add(arena_, next);
      }
    }
    return reached;
  }

  /// Whether the object then has no other name than the phi.
  bool is_given_up(const Link& link) {
    const Block* block = link.phi->allocation->block;
    auto is_twin = [&](const Link& other) {
      return other.input == link.input && other.from == link.from && other.phi != link.phi;
    };
    if (std::ranges::any_of(links_, is_twin)) return false;
    if (link.input->allocation->block == block) return true;
    BitSet reached = blocks_after(block, *link.input);
    return std::ranges::none_of(link.input->users,
                                [&](const Block* user) { return user == block || reached.has(user->id); });
  }

  bool is_joined(const Candidate& candidate) const {
    return std::ranges::any_of(links_,
                               [&](const Link& link) { return link.input == &candidate || link.phi == &candidate; });
  }

  /// Leaves the links of the phis that are virtual, and gives both ends of each the same fields.
  void settle_phis() {
    constexpr u32 kMostLinks = 64;
    for (const Link& link : links_)
      link.phi->escapes = link.phi->escapes || links_.size() > kMostLinks || !is_given_up(link);
    for (bool has_changed = true; std::exchange(has_changed, false);) {
      auto is_broken = [&](const Link& link) {
        link.phi->escapes |=
            link.input->escapes || !link.input->rare.empty() || link.input->is_locked || link.phi->is_locked;
        if (link.phi->escapes) note_escape(*link.input, link.from);
        has_changed |= link.phi->escapes;
        return link.phi->escapes;
      };
      links_.truncate(std::remove_if(links_.begin(), links_.end(), is_broken) - links_.begin());
      for (const Link& link : links_)
        has_changed |= share_fields(*link.input, *link.phi) + share_fields(*link.phi, *link.input) != 0;
    }
  }

  /// Returns how many were new.
  u32 share_fields(const Candidate& from, Candidate& to) {
    u32 before = to.fields.size();
    for (const Variable& field : from.fields) {
      if (std::ranges::count(to.fields, field.offset, &Variable::offset) == 0) to.fields.add(arena_, field);
    }
    return to.fields.size() - before;
  }

  /// Whether no use can follow a copy without being dominated by it, and no copy can follow itself.
  bool can_be_made_late(const Candidate& candidate) {
    constexpr u32 kMostCopies = 3;
    if (candidate.is_locked || candidate.rare.size() > kMostCopies) return false;
    for (const Node* rare : candidate.rare) {
      BitSet reached = blocks_after(rare->block, candidate);
      auto misses_copy = [&](const Block* user) { return reached.has(user->id) && !rare->block->dominates(user); };
      if (reached.has(rare->block->id) || std::ranges::any_of(candidate.users, misses_copy)) return false;
    }
    return true;
  }

  /// Which object a virtual one is in a block that has been reached: a copy, or still the stand-in.
  Node*& identity_of(std::span<Node*> values, const Candidate& candidate) const {
    return values[variable_count_ + static_cast<size_t>(std::ranges::find(virtuals_, &candidate) - virtuals_.begin())];
  }

  Node* current(Node* value, std::span<Node*> values) const {
    return virtual_of(value) != nullptr ? identity_of(values, *virtual_of(value)) : value;
  }

  std::span<Node*> enter(Block* block) {
    if (block->predecessors.empty()) return arena_.array<Node*>(variable_count_ + virtuals_.size());
    std::span<Node*> values = copy_to(arena_, at_end_[block->predecessors[0]->id]);
    if (block->predecessors.size() == 1) return values;
    for (Candidate* candidate : virtuals_) {
      const Node* merged = candidate->allocation->is(Opcode::Phi) && candidate->allocation->block == block
                               ? candidate->allocation
                               : nullptr;
      Node* identity = identity_of(values, *candidate) =
          merged != nullptr ? candidate->stand_in : identity_of(at_end_[block->dominator->id], *candidate);
      if (identity != candidate->stand_in) continue;
      for (const Variable& field : candidate->fields) {
        auto differs = [&](const Block* from) { return at_end_[from->id][field.number] != values[field.number]; };
        if (merged == nullptr && !block->is_loop_header && std::ranges::none_of(block->predecessors, differs)) continue;
        Node* phi = graph_.make(Opcode::Phi, kind_of(field.type), arena_.array<Node*>(block->predecessors.size()));
        phi->block = block;
        phi->type = field.type;
        open_phis_.add(arena_, {values[field.number] = phi, &field, merged});
      }
    }
    return values;
  }

  /// Gives the node states of its own, which name copies and describe the objects that are virtual.
  void describe_objects(Node* node, std::span<Node*> values) {
    u32 mark = graph_.new_mark();
    List<VirtualObject> objects;
    for_each_state_value(node, mark, [&](Node*& value) {
      Candidate* candidate = virtual_of(value);
      if (candidate == nullptr || std::exchange(candidate->mark, mark) == mark) return;
      Node* identity = identity_of(values, *candidate);
      List<VirtualObject::Field> fields;
      for (const Variable& field : candidate->fields) {
        if (identity == candidate->stand_in && !values[field.number]->is_constant(0))
          fields.add(arena_, {field.offset, field.type, values[field.number]});
      }
      if (identity != candidate->stand_in) fields.add(arena_, {VirtualObject::kItself, Type::Reference, identity});
      objects.add(arena_, {candidate->stand_in, fields.span()});
    });
    if (objects.empty()) return;
    for (const VirtualObject& earlier : node->state->objects) objects.add(arena_, earlier);
    node->state = arena_.make<FrameState>(*node->state);
    node->state->objects = objects.span();
  }

  /// The copy's own state still has the object as virtual, in case there is no memory for it.
  void make_copies(const Node* rare, std::span<Node*> values, Nodes& nodes) {
    for (Candidate* candidate : virtuals_) {
      if (std::ranges::count(candidate->rare, rare) == 0 || identity_of(values, *candidate) != candidate->stand_in)
        continue;
      Node* copy = graph_.make(candidate->allocation->opcode, Type::Reference, candidate->allocation->inputs);
      copy->type = candidate->allocation->type;
      copy->reference = candidate->allocation->reference;
      copy->flags = rare->flags;
      copy->state = rare->state;
      copy->block = rare->block;
      describe_objects(copy, values);
      nodes.add(identity_of(values, *candidate) = copy);
      for (const Variable& field : candidate->fields) {
        Node* store =
            graph_.make(Opcode::Store, Type::Void, {copy, graph_.make_constant(Type::Int, 0), values[field.number]});
        store->type = field.type;
        store->immediate = field.offset;
        store->location = field.location;
        store->block = rare->block;
        nodes.add(store);
      }
    }
  }

  /// Whether the node is gone.
  bool absorb(Node* node, std::span<Node*> values, Nodes& nodes) {
    if (Candidate* made = virtual_of(node)) {
      identity_of(values, *made) = made->stand_in;
      for (const Variable& field : made->fields) values[field.number] = graph_.make_constant(kind_of(field.type), 0);
      return true;
    }
    Candidate* base = node->inputs.empty() ? nullptr : virtual_of(node->input(0));
    if (base == nullptr || identity_of(values, *base) != base->stand_in) return false;
    if (node->is(Opcode::MonitorEnter) || node->is(Opcode::MonitorExit)) return true;
    Node*& value = values[std::ranges::find(base->fields, offset_of(node), &Variable::offset)->number];
    if (node->is(Opcode::Load)) {
      node->replacement = value;
      return true;
    }
    value = current(node->input(2), values);
    if (node->type == value->kind) return true;
    value = graph_.make(Opcode::Convert, Type::Int, {value});
    value->type = node->type;
    value->block = node->block;
    nodes.add(value);
    return true;
  }

  void rewrite() {
    at_end_ = arena_.array<std::span<Node*>>(graph_.block_count);
    for (Block* block : graph_.blocks) {
      std::span<Node*> values = at_end_[block->id] = enter(block);
      Nodes nodes;
      block->nodes.remove_if([&](Node* node) {
        if (absorb(node, values, nodes)) return true;
        for (Node*& input : node->inputs) input = current(input, values);
        if (node->is(Opcode::Rare)) make_copies(node, values, nodes);
        describe_objects(node, values);
        nodes.add(node);
        return true;
      });
      block->nodes = nodes;
      if (block->successors.size() != 1) continue;
      for (Node* phi : block->successors[0]->phis) {
        if (virtual_of(phi) == nullptr)
          phi->inputs[block->edge_index()] = current(phi->input(block->edge_index()), values);
      }
    }
    for (auto [phi, field, merged] : open_phis_) {
      for (u32 i = 0; i < phi->inputs.size(); i++) {
        const Variable* source = merged != nullptr ? std::ranges::find(virtual_of(merged->input(i))->fields,
                                                                       field->offset, &Variable::offset)
                                                   : field;
        phi->inputs[i] = at_end_[phi->block->predecessors[i]->id][source->number];
      }
      phi->block->phis.add(phi);
    }
    for (const Candidate* candidate : virtuals_) candidate->allocation->replacement = candidate->stand_in;
    graph_.apply_replacements();
  }

  struct OpenPhi {
    Node* phi;
    const Variable* field;
    const Node* merged;  // the phi of objects that it is a field of, if any
  };

  Graph& graph_;
  Arena& arena_;
  Facts& facts_;
  std::span<Candidate*> by_node_;
  std::span<Node*> rare_;  // by block: the nearest that dominates it
  List<Candidate*> candidates_, virtuals_;
  List<Link> links_;
  u32 variable_count_ = 0;
  std::span<std::span<Node*>> at_end_;  // by block: the variables, then the identities
  List<OpenPhi> open_phis_;
};

}  // namespace

bool replace_scalars(Graph& graph, Facts& facts) { return Escapes(graph, facts).run(); }

bool remove_rare_nodes(Graph& graph, Facts& /*facts*/) {
  for (Block* block : graph.blocks) block->nodes.remove_if([](const Node* node) { return node->is(Opcode::Rare); });
  return false;
}

}  // namespace carafe::compiler
