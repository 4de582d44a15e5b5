#include "compiler/backend/sites.h"

#include "compiler/backend/allocation.h"

namespace carafe::compiler {
namespace {

constexpr Type kKinds[] = {Type::Void, Type::Int, Type::Long, Type::Float, Type::Double, Type::Reference};

i64 number_of(Type kind) { return std::ranges::find(kKinds, kind) - kKinds; }

class SiteWriter {
 public:
  SiteWriter(Graph& graph, const Allocation& allocation, SiteTable& table)
      : allocation_(allocation), table_(table), shared_(graph.arena.array<u32>(graph.scopes.size())) {
    write(SiteDetails());
  }

  u32 write_details(const Node* node, const Allocation::Step& step) {
    if (!node->has(kSafepoint) && !node->has(kDeoptimizes)) return 0;
    SiteDetails details;
    registers_ = step.registers;
    if (node->has(kDeoptimizes)) details.state = write_state(*node->state);
    if (node->has(kDeoptimizes) && !node->state->objects.empty()) details.objects = write_objects(node->state->objects);
    if (node->is(Opcode::Call)) details.result = node->kind;
    details.is_caught = node->has(kCaught);
    details.is_returned_to = node->has(kSafepoint);
    for (const Node* reference : step.references) {
      if (allocation_.offset_of(reference) != 0) details.reference_slots++;
      Place place = registers_ != nullptr ? place_in(*registers_, reference) : kElsewhere;
      if (place != kElsewhere) details.reference_registers |= 1U << place;
    }
    u32 start = write(details);
    for (const Node* reference : step.references) {
      if (i32 offset = allocation_.offset_of(reference)) write(offset / 8);
    }
    return start;
  }

 private:
  u32 position() const { return static_cast<u32>(table_.stream.size()); }

  void write(i64 number) {
    u64 bits = static_cast<u64>(number) << 1 ^ static_cast<u64>(number >> 63);
    for (; bits >= 0x80; bits >>= 7) table_.stream.push_back(static_cast<u8>(bits | 0x80));
    table_.stream.push_back(static_cast<u8>(bits));
  }

  u32 write(const SiteDetails& details) {
    u32 start = position();
    write(details.state);
    write(details.objects);
    write(number_of(details.result) << 2 | (details.is_caught ? 2 : 0) | (details.is_returned_to ? 1 : 0));
    write(details.reference_registers);
    write(details.reference_slots);
    return start;
  }

  void write(const Node* value) {
    using Where = SavedValue::Where;
    auto put = [&](Where where, i64 detail) {
      write(static_cast<i64>(where) << 3 | number_of(value->kind));
      write(detail);
    };
    if (value == nullptr) return write(i64{0});
    if (value->is_constant()) return put(Where::Constant, value->immediate);
    if (value->is(Opcode::Virtual)) return put(Where::Virtual, value->id);
    if (value->is(Opcode::ObjectConstant)) {
      if (std::ranges::find(table_.objects, value->object()) == table_.objects.end())
        table_.objects.push_back(value->object());
      return put(Where::Object, value->slot);
    }
    if (i32 offset = allocation_.offset_of(value)) return put(Where::Slot, offset / 8);
    CHECK(registers_ != nullptr && place_in(*registers_, value) != kElsewhere);
    put(Where::Register, place_in(*registers_, value));
    uses_registers_ = true;
  }

  u32 write_objects(std::span<const VirtualObject> objects) {
    u32 start = position();
    write(std::ssize(objects));
    for (const auto& [object, fields] : objects) {
      auto klass = std::ranges::find(table_.classes, ClassSlot{object->slot}) - table_.classes.begin();
      if (klass == std::ssize(table_.classes)) table_.classes.push_back(ClassSlot{object->slot});
      for (i64 number : std::initializer_list<i64>{object->id, klass, object->immediate, std::ssize(fields)})
        write(number);
      for (const VirtualObject::Field& field : fields) {
        write(field.offset);
        write(static_cast<u8>(field.type));
        write(field.value);
      }
    }
    return start;
  }

  /// The callers of a scope are written once for all its sites, unless one of their values is in a register.
  u32 write_state(const FrameState& state) {
    u32 outer = shared_[state.scope->id];
    uses_registers_ = false;
    if (outer == 0 && state.outer() != nullptr) {
      outer = write_state(*state.outer());
      if (!uses_registers_) shared_[state.scope->id] = outer;
    }
    u32 start = position();
    size_t monitors = state.values.size() - state.local_count - state.operand_count;
    for (i64 number : std::initializer_list<i64>{outer, state.scope->id, state.bci, static_cast<u8>(state.resume),
                                                 state.local_count, state.operand_count, static_cast<i64>(monitors)}) {
      write(number);
    }
    for (const Node* value : state.values) write(value);
    return start;
  }

  const Allocation& allocation_;
  SiteTable& table_;
  std::span<u32> shared_;
  const RegisterFile* registers_ = nullptr;
  bool uses_registers_ = false;
};

}  // namespace

const Site* SiteTable::find(u32 pc) const {
  auto found = std::ranges::lower_bound(sites, pc, {}, &Site::pc);
  return found != sites.end() && found->pc == pc ? &*found : nullptr;
}

SavedValue StreamReader::value() {
  i64 tag = number();
  SavedValue value{static_cast<SavedValue::Where>(tag >> 3), kKinds[tag & 7], tag != 0 ? number() : 0};
  if (value.where == SavedValue::Where::Slot) value.detail *= 8;
  return value;
}

SiteDetails::SiteDetails(StreamReader& stream) : state(stream.number()), objects(stream.number()) {
  i64 packed = stream.number();
  result = kKinds[packed >> 2];
  is_caught = (packed & 2) != 0;
  is_returned_to = (packed & 1) != 0;
  reference_registers = stream.number();
  reference_slots = stream.number();
}

SavedState::SavedState(StreamReader& stream)
    : outer(stream.number()),
      scope(stream.number()),
      bci(stream.number()),
      resume(static_cast<Resume>(stream.number())),
      local_count(stream.number()),
      operand_count(stream.number()),
      monitor_count(stream.number()) {}

SavedObject::SavedObject(StreamReader& stream)
    : number(stream.number()),
      klass(stream.number()),
      length(static_cast<i32>(stream.number())),
      field_count(stream.number()) {}

SiteTable make_site_table(Graph& graph, const Liveness& liveness, const Allocation& allocation,
                          std::span<const EmittedSite> sites) {
  SiteTable table;
  table.sites.reserve(sites.size() + 1);
  if (graph.level == Level::Full) table.sites.push_back({SiteTable::kEmptiedPc, 0, 0, 0, 0});
  table.stream.reserve(16 * sites.size() + 4);
  SiteWriter writer(graph, allocation, table);
  for (const EmittedSite& site : sites) {
    const Node* node = liveness.nodes[site.position];
    u32 details = writer.write_details(node, allocation.steps[site.position]);
    table.sites.push_back({site.pc, site.landing, details, node->state->scope->id, node->state->bci});
  }
  table.stream.shrink_to_fit();
  table.scopes.reserve(graph.scopes.size());
  for (const Scope* scope : graph.scopes) {
    table.scopes.push_back({scope->method, scope->caller != nullptr ? scope->caller->id : u16{0}, scope->caller_bci});
  }
  return table;
}

}  // namespace carafe::compiler
