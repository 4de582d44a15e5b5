#include "compiler/builder/builder.h"

#include <algorithm>
#include "classfile/descriptor.h"
#include "classfile/frame_kinds.h"
#include "compiler/builder/parser.h"
#include "interpreter/frame.h"

namespace carafe::compiler {
namespace {

Node* add_parameter(Building& building, Type kind) {
  Node* parameter = building.editor.append(Opcode::Parameter, kind);
  parameter->immediate = building.graph.parameters.size();
  building.graph.parameters.add(building.graph.arena, kind);
  return parameter;
}

Arguments add_parameters(Building& building, const MethodBody& body) {
  List<Node*> parameters;
  if (!body.is(kStatic)) {
    parameters.add(building.graph.arena, add_parameter(building, Type::Reference));
    bool is_enforced = !building.facts.about(body.holder).is_interface;
    parameters.back()->reference = {.klass = is_enforced ? body.holder : ClassSlot::None, .non_null = true};
  }
  for (Name descriptor : Parameters(body.descriptor())) {
    parameters.add(building.graph.arena, add_parameter(building, kind_of(type_of(descriptor[0]))));
    if (parameters.back()->kind == Type::Reference) parameters.back()->reference = declared_type(body, descriptor);
  }
  return parameters.span();
}

}  // namespace

Building::Flow& Building::entry_for(MethodSlot method) {
  auto* found = std::ranges::find(flows, method, &Flow::method);
  if (found != flows.end()) return *found;
  flows.add(graph.arena,
            {method, graph.arena.make<BytecodeFlow>(graph.arena, facts.body_of(method), 0, graph.level == Level::Full),
             nullptr});
  return flows.back();
}

const ProfileLayout* Building::profile_of(MethodSlot method) {
  if (graph.level < Level::Profiling || (graph.level == Level::Full && facts.profile_cell(method, 0) == 0))
    return nullptr;
  ProfileLayout*& profile = entry_for(method).profile;
  MethodBody body = facts.body_of(method);
  if (profile == nullptr) profile = graph.arena.make<ProfileLayout>(graph.arena, body.file, *body.info);
  return profile;
}

void Parser::parse_method(Arguments arguments, Join* results) {
  results_ = results;
  if (caller_ == nullptr || !body_.has(kForceInline) || flow_.order().size() > 1) count(kEntriesCell);
  u32 local = 0;
  for (Node* argument : arguments) slots_[std::exchange(local, local + slots_of(argument->kind))] = argument;
  if (body_.is(kSynchronized)) {
    block_ = flow_.block_at(0);
    own_monitor_ = body_.is(kStatic) ? editor_.object(facts_.mirror(body_.holder)) : arguments[0];
    enter_monitor(own_monitor_, Resume::Again);
  }
  parse_from(0);
}

void Parser::parse_from_loop(LoopEntry entry) {
  graph_.is_loop_entry = true;
  Node* frame = add_parameter(building_, Type::Long);
  auto load = [&](int slot, Type type) {
    return editor_.load({frame, interpreter::local_offset(slot), type, kRaw | kOpaque});
  };
  u16 locals = body_.info->max_locals;
  std::vector<SlotKind> kinds = FrameKinds(body_.file, *body_.info).at(entry.bci);
  if (kinds.size() != locals) return fail("operands at a loop entry");
  for (u16 i = 0; i < locals; i++) {
    constexpr Type kTypes[] = {Type::Void, Type::Int, Type::Float, Type::Long, Type::Double, Type::Reference};
    Type type = kTypes[static_cast<u8>(kinds[i])];
    if (type != Type::Void) slots_[i] = load(i + slots_of(type) - 1, type);
  }
  for (u16 i = 0; i < entry.monitors; i++) {
    Node* object = load(locals + i, Type::Reference);
    (i == 0 && body_.is(kSynchronized) ? own_monitor_ : monitors()[monitor_count_++]) = object;
  }
  parse_from(entry.bci);
}

const char* build_graph(Graph& graph, Facts& facts, const Request& request) {
  graph.level = request.level;
  Building building{graph, facts, request};
  MethodSlot method = facts.subject();
  MethodBody body = facts.body_of(method);
  BytecodeFlow flow(graph.arena, body, request.loop ? request.loop->bci : 0, graph.level == Level::Full);
  if (flow.has_subroutines()) return "subroutines";
  graph.is_revocable = request.is_revocable;

  Parser parser(building, method, flow, nullptr);
  if (request.loop) {
    parser.parse_from_loop(*request.loop);
  } else {
    parser.parse_method(add_parameters(building, body), nullptr);
  }
  // An activation that loops may outlast an agent's redefinition of what it has inlined.
  graph.is_revocable |=
      graph.scopes.size() > 1 && !facts.about(method).is_library &&
      std::ranges::any_of(flow.order(), [](const BytecodeBlock* block) { return block->is_loop_header; });
  if (building.failure != nullptr) return building.failure;
  for (Block* block : graph.blocks) {
    for (Node* node : block->nodes) {
      // Quick code is left in mid-loop for better code, and full code moves checks to before a loop.
      bool may_leave = node->is(Opcode::Poll) &&
                       (graph.level == Level::Full || (charges_budget(graph.level) && node->state->scope->id == 0));
      if (may_leave || (graph.is_revocable && node->has(kSafepoint))) node->flags |= kDeoptimizes;
    }
  }
  return nullptr;
}

}  // namespace carafe::compiler
