#include <cstdio>

#include "compiler/backend/backend.h"
#include "compiler/builder/builder.h"
#include "compiler/passes/passes.h"

namespace carafe::compiler {
namespace {

class Pipeline {
 public:
  Pipeline(Graph& graph, Facts& facts, const Request& request) : graph_(graph), facts_(facts), request_(request) {
    inspect("building");
  }

  void run_quick() {
    if (request_.level == Level::Full) remove_rare_nodes(graph_, facts_);
    run(remove_redundant_phis, "phis");
    run(eliminate_range_checks, "ranges");
    run(remove_dead_code, "dead-code");
    run(omit_card_marks, "cards");
  }

  void run_full() {
    constexpr int kDeepestVirtualObjects = 4;
    tidy();
    for (int i = 0; i < kDeepestVirtualObjects && run(replace_scalars, "escapes"); i++) tidy();
    remove_rare_nodes(graph_, facts_);
    bool has_changed = run(make_selects, "selects");
    if (request_.predicts) has_changed |= run(hoist_invariants, "invariants");
    if (has_changed) tidy();
    run(eliminate_range_checks, "ranges");
    if (request_.predicts && run(predict_checks, "predicates")) {
      tidy();
      if (run(hoist_invariants, "invariants")) tidy();
    }
    has_changed = run(vectorize_loops, "vectors");
    if (run(unroll_loops, "unrolling") || has_changed) tidy();
    run(remove_dead_stores, "stores");
    run(prepare_for_allocation, "preparation");
    run(remove_dead_code, "dead-code");
    run(omit_card_marks, "cards");
  }

 private:
  void tidy() {
    run(remove_redundant_phis, "phis");
    run(simplify, "simplify");
    run(remove_redundant_phis, "phis");
    run(remove_dead_code, "dead-code");
  }

  bool run(bool (*pass)(Graph&, Facts&), const char* name) {
    Name disabled = request_.disabled_passes;
    if (!disabled.empty() && concat(',', disabled, ',').find(concat(',', name, ',')) != std::string::npos) return false;
    bool has_changed = pass(graph_, facts_);
    inspect(name);
    return has_changed;
  }

  void inspect(const char* after) {
    if (request_.prints_graph) std::printf("-- after %s\n%s", after, to_text(graph_).c_str());
    if (!kDebug && !request_.validates_graph) return;
    std::string problem = validate(graph_);
    if (!problem.empty()) fatal("after %s: %s\n%s", after, problem.c_str(), to_text(graph_).c_str());
  }

  Graph& graph_;
  Facts& facts_;
  const Request& request_;
};

}  // namespace

void optimize(Graph& graph, Facts& facts, const Request& request) {
  Pipeline pipeline(graph, facts, request);
  request.level == Level::Full && !graph.is_irreducible ? pipeline.run_full() : pipeline.run_quick();
}

const char* compile(Facts& facts, const Request& request, MachineCode& code) {
  Arena arena(Arena::kNativeMemory, 32 * KB);
  Graph graph(arena);
  if (const char* failure = build_graph(graph, facts, request)) return failure;
  optimize(graph, facts, request);
  return generate_code(graph, facts, code);
}

}  // namespace carafe::compiler
