#include "compile/compile.h"

#include <mutex>
#include <utility>

#include "compile/passes.h"

namespace brook::compile {
namespace {

Program finish(Unit& unit, const Options& options, RunContext& run) {
  alias_variables(unit);
  frames_to_loops(unit);
  resolve_control(unit);
  if (options.inline_calls) inline_calls(unit);
  if (options.drop_identities) drop_identities(unit);
  if (options.fold_constants) fold_constants(unit, run);
  if (options.merge_duplicates) merge_duplicates(unit);
  if (options.delay_updates) delay_updates(unit);
  if (options.drop_unused) drop_unused(unit);
  if (options.fold_variables) fold_variables(unit);
  assign_slots(unit);
  return std::move(unit.program);
}

}  // namespace

Program compile_request(const Graph& graph, const Request& request, const Options& options,
                        RunContext& run) {
  Unit unit;
  {
    const std::scoped_lock lock(graph.mutex());
    lower(unit, graph, request);
  }
  return finish(unit, options, run);
}

Program compile_function(const GraphFunction& function, const Options& options, RunContext& run) {
  Unit unit;
  lower(unit, function);
  return finish(unit, options, run);
}

}  // namespace brook::compile
