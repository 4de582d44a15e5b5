#include <cstdio>

#include "compiler/backend/backend.h"
#include "compiler/builder/builder.h"
#include "compiler/passes/passes.h"

namespace carafe::compiler {
namespace {

void inspect(Graph& graph, const Request& request, const char* after) {
  if (request.prints_graph) std::printf("-- after %s\n%s", after, to_text(graph).c_str());
  if (!kDebug) return;
  std::string problem = validate(graph);
  if (!problem.empty()) fatal("after %s: %s\n%s", after, problem.c_str(), to_text(graph).c_str());
}

}  // namespace

void optimize(Graph& graph, const Request& request) {
  auto run = [&](void (*pass)(Graph&), const char* name) {
    pass(graph);
    inspect(graph, request, name);
  };
  inspect(graph, request, "building");
  run(remove_redundant_phis, "removing redundant phis");
  run(eliminate_range_checks, "eliminating range checks");
  run(remove_dead_code, "removing dead code");
}

const char* compile(Facts& facts, const Request& request, MachineCode& code) {
  Arena arena(Arena::kNativeMemory, 32 * KB);
  Graph graph(arena);
  if (const char* failure = build_graph(graph, facts, request)) return failure;
  optimize(graph, request);
  return generate_code(graph, facts, code);
}

}  // namespace carafe::compiler
