#include "compile/compile.h"

#include <mutex>
#include <utility>

#include "compile/passes.h"

namespace brook::compile {
namespace {

Program finish(Unit& unit, const Options& options, bool is_for_one_run, RunContext& run) {
  alias_variables(unit);
  frames_to_loops(unit);
  resolve_control(unit);
  if (options.inline_calls) inline_calls(unit);
  if (options.drop_identities) drop_identities(unit);
  if (options.bind_variables && is_for_one_run) bind_variables(unit, run);
  if (options.fold_constants) fold_constants(unit, options.infer_shapes, run);
  if (options.merge_duplicates) merge_duplicates(unit);
  if (options.simplify) simplify(unit);
  if (options.absorb_padding) absorb_padding(unit);
  if (options.hoist_strides) hoist_strides(unit);
  if (options.hoist_products) hoist_products(unit);
  if (options.delay_updates) delay_updates(unit);
  if (options.drop_unused) drop_unused(unit);
  if (options.fold_variables) fold_variables(unit);
  if (options.fuse_products) fuse_products(unit);
  if (options.fuse_maps) fuse_maps(unit);
  if (options.fuse_separable) fuse_separable(unit);
  assign_slots(unit);
  return std::move(unit.program);
}

// A run checks its feeds against their declared shapes, so a general program may count on those.
void set_feed_types(Unit& unit, const Request& request) {
  Program& program = unit.program;
  if (request.shapes) {
    program.assumptions.feed_shapes.assign(request.shapes->begin(), request.shapes->end());
  }
  for (size_t i = 0; i < program.feeds.size(); ++i) {
    const Program::Feed& feed = program.feeds[i];
    unit.root.parameters[i]->types = {
        {feed.dtype, request.shapes ? PartialShape((*request.shapes)[i]) : feed.shape}};
  }
}

}  // namespace

Program compile_request(const Graph& graph, const Request& request, const Options& options,
                        RunContext& run) {
  Unit unit;
  {
    const std::scoped_lock lock(graph.mutex());
    lower(unit, graph, request);
  }
  if (options.infer_shapes) set_feed_types(unit, request);
  return finish(unit, options, request.shapes.has_value(), run);
}

Program compile_function(const GraphFunction& function, const Options& options, RunContext& run) {
  Unit unit;
  lower(unit, function);
  return finish(unit, options, false, run);
}

}  // namespace brook::compile
