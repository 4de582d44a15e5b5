#include "compiler/backend/allocation.h"

namespace carafe::compiler {
namespace {

constexpr RegisterSet bit(Place place) { return place < kRegisterCount ? RegisterSet{1} << place : 0; }

/// Registers that a loop starts with free, for its own temporary values.
constexpr int kLoopReserve = 3;
constexpr u32 kNever = UINT32_MAX;

struct UsePosition {
  u32 position;
  UsePosition* next;
};

/// Values that share a slot.
struct Web {
  Web* parent;
  const Node* latest;  // the only member that can be live
  u32 start, end;
  i32 offset;
  Place hint;
  bool has_slot;
};

struct Value {
  Web* web;
  UsePosition* uses;  // those in which a register helps, from the present position on
  u32 last_use;       // before the present position
  u32 definition;
  Node* next_dying;
  Place place;
  Place hint;
  bool is_spilled;
};

class Allocator {
 public:
  Allocator(Graph& graph, const Liveness& liveness, Machine& machine)
      : graph_(graph),
        arena_(graph.arena),
        liveness_(liveness),
        machine_(machine),
        values_(arena_.array<Value>(liveness.value_count)),
        dying_(arena_.array<Dying>(liveness.nodes.size())),
        live_(arena_, liveness.value_count),
        result_{arena_.array<Allocation::Step>(liveness.nodes.size()),
                arena_.array<Allocation::Edges>(graph.block_count), arena_.array<i32>(liveness.value_count), 0, 0} {}

  Allocation run() {
    form_webs();
    find_uses();
    for (const Block* block : graph_.blocks) allocate(block);
    assign_slots();
    return result_;
  }

 private:
  /// What is last used at a position: before its node's result needs a register, and after.
  struct Dying {
    Node* before;
    Node* after;
    bool is_unused;
  };

  Value& value_of(const Node* node) { return values_[node->id]; }
  RegisterSet class_of(const Node* node) const {
    return is_floating(node->kind) ? machine_.floating : machine_.general;
  }

  Web* make_web() { return arena_.make<Web>(Web{nullptr, nullptr, kNever, 0, 0, kElsewhere, false}); }

  static Web* root_of(Web* web) {
    while (web->parent != nullptr)
      web = web->parent = web->parent->parent != nullptr ? web->parent->parent : web->parent;
    return web;
  }

  void form_webs() {
    for (Value& value : values_) value.place = value.hint = kElsewhere;
    parameters_ = machine_.parameters();
    auto web_of = [&](const Node* node) {
      Web*& web = value_of(node).web;
      return web = web != nullptr ? root_of(web) : make_web();
    };
    for (const Node* phi : liveness_.values) {
      if (!phi->is(Opcode::Phi)) continue;
      for (const Node* input : phi->inputs) {
        if (input->has(kFloats) || is_passed_on_stack(input)) continue;
        if (web_of(input) != web_of(phi)) web_of(input)->parent = web_of(phi);
      }
      web_of(phi);
    }
    for (Value& value : values_) value.web = value.web != nullptr ? root_of(value.web) : nullptr;
  }

  bool is_passed_on_stack(const Node* node) const {
    return node->is(Opcode::Parameter) && parameters_[node->immediate].place == kElsewhere;
  }

  void find_uses() {
    for (auto position = static_cast<u32>(liveness_.nodes.size()); position-- > 0;) {
      const Node* node = liveness_.nodes[position];
      auto use = [&](const Node* input) {
        if (input->has(kFloats) || node->block->is_cold) return;
        value_of(input).uses = arena_.make<UsePosition>(UsePosition{position, value_of(input).uses});
      };
      if (node->is(Opcode::Goto)) for_each_phi_input(node->block, [&](const Node*, const Node* input) { use(input); });
      if (!node->has(kCalls) && !node->is(Opcode::Return) && !node->is(Opcode::Unwind)) {
        std::ranges::for_each(node->inputs, use);
        continue;
      }
      std::span<Machine::Passing> passing = result_.steps[position].passing = machine_.passing_of(node);
      for (size_t i = 0; i < node->inputs.size(); i++) {
        if (passing[i].place == kElsewhere)
          result_.outgoing_bytes = std::max(result_.outgoing_bytes, passing[i].offset + 8);
        if (!node->input(i)->has(kFloats) && !node->block->is_cold) value_of(node->input(i)).hint = passing[i].place;
      }
    }
  }

  u32 next_use(const Node* node) {
    Value& value = value_of(node);
    for (; value.uses != nullptr && value.uses->position < position_; value.uses = value.uses->next) {
      value.last_use = value.uses->position;
    }
    return value.uses != nullptr ? value.uses->position : kNever;
  }

  /// How long a register would hold this value in vain.
  u64 distance_to_use(const Node* node) {
    u32 next = next_use(node);
    if (loops_.empty() || next <= loops_.back()->loop_end) return next - position_;
    const Liveness::Extent& loop = *loops_.back();
    const Value& value = value_of(node);
    bool comes_around = value.definition < loop.first && value.last_use >= loop.first;
    return comes_around ? loop.loop_end - position_ + value.last_use - loop.first : u64{next} + liveness_.nodes.size();
  }

  void occupy(Place place, const Node* node) {
    registers_[place] = node;
    used_ |= bit(place);
    if (!node->has(kFloats)) value_of(node).place = place;
    snapshot_ = nullptr;
  }

  void release(u32 place) {
    const Node* node = std::exchange(registers_[place], nullptr);
    used_ &= ~bit(static_cast<Place>(place));
    if (!node->has(kFloats)) value_of(node).place = kElsewhere;
    snapshot_ = nullptr;
  }

  void evict(u32 place) {
    value_of(registers_[place]).is_spilled = true;
    release(place);
  }

  /// A free register for the value: the one that its phi or its call wants, else `preferred`, else any.
  Place choose(const Node* node, Place preferred, RegisterSet free) {
    if (!node->has(kFloats)) {
      const Value& value = value_of(node);
      if (value.web != nullptr && (free & bit(value.web->hint)) != 0) return value.web->hint;
      if ((free & bit(value.hint)) != 0) return value.hint;
    }
    if ((free & bit(preferred)) != 0) return preferred;
    return static_cast<Place>(std::countr_zero((free & machine_.unpassed) != 0 ? free & machine_.unpassed : free));
  }

  Place take_register(const Node* node, Place preferred, RegisterSet pinned) {
    if ((class_of(node) & ~used_) == 0) {
      u32 victim = kElsewhere;
      u64 longest = 0;
      for_each_bit(class_of(node) & ~pinned, [&](u32 place) {
        u64 distance = distance_to_use(registers_[place]);
        if (distance >= longest) victim = place;
        longest = std::max(longest, distance);
      });
      evict(victim);
    }
    Place place = choose(node, preferred, class_of(node) & ~used_);
    occupy(place, node);
    return place;
  }

  const RegisterFile* snapshot() {
    if (snapshot_ == nullptr) snapshot_ = arena_.make<RegisterFile>(registers_);
    return snapshot_;
  }

  void reach(const Node* node, u32 position) {
    if (node->has(kFloats)) return;
    u32& end = ends_[node->id];
    end = std::max(end, position);
  }

  void kill(const Node* list) {
    for (const Node* node = list; node != nullptr; node = value_of(node).next_dying) {
      live_.remove(node->id);
      reach(node, position_);
      if (value_of(node).place != kElsewhere) release(value_of(node).place);
    }
  }

  /// Two values of a web overlap exactly if one is live where the other is defined. The later one then leaves it.
  void define(const Node* node, u32 position) {
    Value& value = value_of(node);
    value.definition = position;
    if (value.web != nullptr && value.web->latest != nullptr && live_.has(value.web->latest->id))
      value.web = make_web();
    if (value.web != nullptr) value.web->latest = node;
    live_.add(node->id);
    reach(node, position_);
  }

  void find_deaths(const Block* block, const Liveness::Extent& extent) {
    liveness_.find_live_out(block, live_);
    u32 mark = graph_.new_mark();
    for (u32 position = extent.last + 1; position-- > extent.first;) {
      const Node* node = liveness_.nodes[position];
      Dying& dying = dying_[position];
      auto use = [&](Node* value, Node*& list) {
        if (value->has(kFloats) || live_.has(value->id)) return;
        live_.add(value->id);
        value_of(value).next_dying = std::exchange(list, value);
      };
      if (node->kind != Type::Void) {
        dying.is_unused = !live_.has(node->id);
        live_.remove(node->id);
      }
      for_each_state_value(node, mark, [&](Node* value) { use(value, dying.after); });
      bool keeps_inputs = node->has(kSafepoint) && !node->has(kCalls);
      for (Node* input : node->inputs) use(input, keeps_inputs ? dying.after : dying.before);
    }
  }

  void inherit(const RegisterFile& registers) {
    for (Place place = 0; place < kRegisterCount; place++) {
      if (registers[place] != nullptr && live_.has(registers[place]->id)) occupy(place, registers[place]);
    }
  }

  /// Keeps in registers what all the paths that matter have in one.
  void enter_merge(const Block* block) {
    bool is_first = true;
    for (const Block* from : block->predecessors) {
      const RegisterFile* arriving = result_.edges[from->id].exit;
      if (arriving == nullptr || (from->is_cold && !block->is_cold)) continue;
      if (std::exchange(is_first, false)) inherit(*arriving);
      for_each_bit(used_, [&](u32 place) {
        if ((*arriving)[place] != registers_[place] && place_in(*arriving, registers_[place]) == kElsewhere)
          evict(place);
      });
    }
    if (!is_first) return;
    // Only cold paths have come so far, and what they have in registers is given up.
    live_.for_each([&](u32 id) { values_[id].is_spilled = true; });
  }

  /// A register in which some predecessor has the phi's input; kElsewhere if each has it in its slot.
  std::optional<Place> arriving_place(const Node* phi) {
    std::optional<Place> found;
    for (u32 i = 0; i < phi->inputs.size(); i++) {
      const RegisterFile* arriving = result_.edges[phi->block->predecessors[i]->id].exit;
      if (arriving == nullptr) continue;
      Place place = place_in(*arriving, phi->input(i));
      if (place != kElsewhere && (used_ & bit(place)) == 0) return place;
      if (place != kElsewhere || phi->input(i)->has(kFloats)) found = kElsewhere;
    }
    return found;
  }

  void place_phi(const Node* phi, std::optional<Place> arriving) {
    RegisterSet free = class_of(phi) & ~used_;
    Value& value = value_of(phi);
    if (!arriving || free == 0) {
      value.is_spilled = true;
      return;
    }
    occupy(*arriving != kElsewhere ? *arriving : choose(phi, kElsewhere, free), phi);
    value.web->hint = value.place;
  }

  /// Starts with those values in registers that the loop uses before it calls anything.
  void enter_loop(const Block* block, const Liveness::Extent& extent) {
    bool calls = extent.next_call <= extent.loop_end;
    u32 horizon = std::min(extent.next_call, extent.loop_end);
    auto has_room = [&](const Node* node, int reserve) { return std::popcount(class_of(node) & ~used_) > reserve; };
    int wanted = 0;
    auto count = [&](const Node* node) {
      wanted += next_use(node) <= horizon && value_of(node).place == kElsewhere ? 1 : 0;
    };
    live_.for_each([&](u32 id) { count(liveness_.values[id]); });
    for_each_bit(used_, [&](u32 place) {
      const Node* node = registers_[place];
      if (next_use(node) > horizon && (calls || !has_room(node, wanted + kLoopReserve))) evict(place);
    });
    for (const Node* phi : block->phis) {
      bool is_wanted = !calls || next_use(phi) <= horizon;
      place_phi(phi, is_wanted ? std::optional(arriving_place(phi).value_or(kElsewhere)) : std::nullopt);
    }
    live_.for_each([&](u32 id) {
      const Node* node = liveness_.values[id];
      for (const Block* from : block->predecessors) reach(node, liveness_.extent_of(from).last);
      if (node->block == block || values_[id].place != kElsewhere || next_use(node) > horizon) return;
      if (has_room(node, kLoopReserve - 1)) occupy(choose(node, kElsewhere, class_of(node) & ~used_), node);
    });
    loops_.add(arena_, &extent);
  }

  void enter(const Block* block, const Liveness::Extent& extent) {
    for_each_bit(used_, [&](u32 place) { release(place); });
    live_.assign(liveness_.live_in(block));
    live_.for_each([&](u32 id) {
      if (values_[id].web != nullptr) values_[id].web->latest = liveness_.values[id];
    });
    while (!loops_.empty() && loops_.back()->loop_end < position_) loops_.take_last();
    if (block->predecessors.empty()) return;
    if (!block->predecessors[0]->terminator()->is(Opcode::Goto)) {
      const Block* from = block->predecessors[0];
      return inherit(block->nodes.first()->is(Opcode::Catch) ? RegisterFile{} : *result_.edges[from->id].exit);
    }
    enter_merge(block);
    for (const Node* phi : block->phis) {
      u32 earliest = position_;
      for (const Block* from : block->predecessors) earliest = std::min(earliest, liveness_.extent_of(from).last);
      define(phi, position_);
      starts_[phi->id] = earliest;
      if (!block->is_loop_header) place_phi(phi, arriving_place(phi));
    }
    if (block->is_loop_header) enter_loop(block, extent);
    result_.edges[block->id].entry = snapshot();
  }

  /// Returns the registers that hold the inputs.
  RegisterSet place_inputs(const Node* node, Allocation::Step& step) {
    step.inputs = arena_.array<Place>(node->inputs.size()).data();
    RegisterSet pinned = 0;
    for (const Node* input : node->inputs) pinned |= input->has(kFloats) ? 0 : bit(value_of(input).place);
    for (size_t i = 0; i < node->inputs.size(); i++) {
      const Node* input = node->input(i);
      step.inputs[i] = input->has(kFloats) ? kElsewhere : value_of(input).place;
      if (step.inputs[i] != kElsewhere || node->has(kCalls)) continue;
      Use use = machine_.use_of(node, i);
      if (use == Use::Anywhere) continue;
      if (use == Use::RegisterOrSlot && !input->has(kFloats) && ((class_of(input) & ~used_) == 0 || is_dying(input)))
        continue;
      Place place = take_register(input, kElsewhere, pinned);
      pinned |= bit(place);
      if (input->has(kFloats)) constants_ |= bit(place);
      step.inputs[i] = place | kLoadFirst;
    }
    return pinned;
  }

  bool is_dying(const Node* input) {
    const Node* node = dying_[position_].before;
    while (node != nullptr && node != input) node = value_of(node).next_dying;
    return node != nullptr;
  }

  void release_constants() {
    for_each_bit(std::exchange(constants_, 0), [&](u32 place) { release(place); });
  }

  void record_references(Allocation::Step& step) {
    references_.clear();
    live_.for_each([&](u32 id) {
      if (liveness_.values[id]->kind == Type::Reference) references_.add(arena_, liveness_.values[id]);
    });
    step.references = copy_to(arena_, references_.span());
  }

  Place place_output(const Node* node, const Allocation::Step& step, RegisterSet pinned) {
    if (node->is(Opcode::Parameter)) {
      Machine::Passing passing = parameters_[node->immediate];
      if (passing.place != kElsewhere) occupy(passing.place, node);
      if (passing.place == kElsewhere)
        result_.offsets[node->id] = machine_.linkage_bytes + static_cast<i32>(passing.offset);
      return passing.place;
    }
    Place preferred = is_floating(node->kind) ? machine_.floating_result : machine_.general_result;
    if (!node->has(kCalls) && !node->inputs.empty()) {
      preferred = step.inputs[0] & ~kLoadFirst;
      if (node->has(kCommutes) && (used_ & bit(preferred)) != 0) preferred = step.inputs[1] & ~kLoadFirst;
    }
    return take_register(node, preferred, pinned);
  }

  void allocate(const Node* node) {
    Allocation::Step& step = result_.steps[position_];
    const Dying& dying = dying_[position_];
    bool has_slow_path = node->state != nullptr && !node->has(kCalls);
    if (node->is(Opcode::VectorLoop)) for_each_bit(used_ & machine_.floating, [&](u32 place) { evict(place); });
    RegisterSet pinned = place_inputs(node, step);
    if (!has_slow_path) release_constants();
    kill(dying.before);
    if (node->has(kCalls)) {
      for_each_bit(used_ & ~(node->is(Opcode::CallLeaf) ? machine_.kept_by_leaves : 0),
                   [&](u32 place) { evict(place); });
    }
    if (node->has(kSafepoint)) record_references(step);
    step.output = node->kind != Type::Void ? place_output(node, step, pinned) : kElsewhere;
    release_constants();
    if (has_slow_path && (node->has(kSafepoint) || node->has(kDeoptimizes))) step.registers = snapshot();
    kill(dying.after);
    if (node->kind == Type::Void) return;
    define(node, position_);
    starts_[node->id] = position_;
    if (!dying.is_unused) return;
    value_of(node).next_dying = nullptr;
    kill(node);
  }

  void allocate(const Block* block) {
    const Liveness::Extent& extent = liveness_.extent_of(block);
    find_deaths(block, extent);
    position_ = extent.first;
    enter(block, extent);
    for (; position_ <= extent.last; position_++) allocate(liveness_.nodes[position_]);
    if (block->successors.empty()) return;
    result_.edges[block->id].exit = snapshot();
    for_each_phi_input(block, [&](const Node*, const Node* input) { reach(input, extent.last); });
  }

  /// A slot is taken from the first position where a member of its web is written to the last where one is read.
  void assign_slots() {
    List<Web*> webs;
    for (u32 id = 0; id < values_.size(); id++) {
      Value& value = values_[id];
      if (!value.is_spilled || result_.offsets[id] != 0) continue;
      if (value.web == nullptr) value.web = make_web();
      if (!std::exchange(value.web->has_slot, true)) webs.add(arena_, value.web);
      value.web->start = std::min(value.web->start, starts_[id]);
      value.web->end = std::max(value.web->end, ends_[id]);
    }
    std::ranges::stable_sort(webs, {}, &Web::start);
    List<u32> busy_until;
    for (Web* web : webs) {
      auto slot = std::ranges::find_if(busy_until, [&](u32 end) { return end < web->start; }) - busy_until.begin();
      if (slot == busy_until.size()) busy_until.add(arena_, 0);
      busy_until[slot] = web->end;
      web->offset = -8 * static_cast<i32>(slot + 1);
    }
    for (u32 id = 0; id < values_.size(); id++) {
      if (values_[id].is_spilled && result_.offsets[id] == 0) result_.offsets[id] = values_[id].web->offset;
    }
    result_.slot_count = busy_until.size();
  }

  Graph& graph_;
  Arena& arena_;
  const Liveness& liveness_;
  Machine& machine_;
  std::span<Value> values_;
  std::span<Dying> dying_;
  BitSet live_;
  Allocation result_;
  std::span<u32> starts_ = arena_.array<u32>(values_.size());
  std::span<u32> ends_ = arena_.array<u32>(values_.size());
  std::span<Machine::Passing> parameters_;

  u32 position_ = 0;
  RegisterFile registers_{};
  RegisterSet used_ = 0;
  RegisterSet constants_ = 0;  // loaded for the present node alone
  const RegisterFile* snapshot_ = nullptr;
  List<const Liveness::Extent*> loops_;
  List<const Node*> references_;
};

}  // namespace

Allocation allocate_registers(Graph& graph, const Liveness& liveness, Machine& machine) {
  return Allocator(graph, liveness, machine).run();
}

}  // namespace carafe::compiler
