#include "compiler/passes/passes.h"

namespace carafe::compiler {
namespace {

Node* only_value_of(const Node* phi) {
  Node* only = nullptr;
  for (Node* input : phi->inputs) {
    Node* value = replaced(input);
    if (value == phi || value == only) continue;
    if (only != nullptr) return nullptr;
    only = value;
  }
  return only;
}

}  // namespace

bool remove_redundant_phis(Graph& graph, Facts& /*facts*/) {
  bool any = false;
  for (bool changed = true; std::exchange(changed, false); any |= changed) {
    for (const Block* block : graph.blocks) {
      for (Node* phi : block->phis) {
        if (phi->replacement != nullptr) continue;
        phi->replacement = only_value_of(phi);
        changed |= phi->replacement != nullptr;
      }
    }
  }
  if (any) graph.apply_replacements();
  return any;
}

}  // namespace carafe::compiler
