// The gradient of an If or a Case picks the same branch. Each forward branch gives the residuals of
// all, with stand-ins for those of the others.

#include <algorithm>
#include <utility>

#include "autodiff/control_flow.h"
#include "autodiff/forward_trace.h"
#include "autodiff/function_pullback.h"
#include "brook/array.h"
#include "brook/math.h"
#include "graph/apply.h"
#include "graph/functional_ops.h"
#include "graph/node_copier.h"

namespace brook::autodiff {
namespace {

constexpr int kFirstArgument = 1;  // After the selector.
using Form = Layout::Form;

bool is_if(const Step& step) { return step.op().ends_with("If"); }

std::vector<FunctionPtr> branches_of(const Step& step) {
  if (!is_if(step)) return step.attrs()["branches"].as_functions();
  return {step.attrs()["then_branch"].as_function(), step.attrs()["else_branch"].as_function()};
}

// Gives `body` as many results as `longer` has.
void pad_results(FunctionBody& body, const FunctionBody& longer) {
  const Trace trace(body.graph);
  for (size_t i = body.results.size(); i < longer.results.size(); ++i) {
    body.results.push_back(output_of(stand_in(longer.results[i].dtype())));
  }
}

void set_branches(Step& step, const std::vector<FunctionPtr>& functions) {
  Attrs attrs = step.attrs();
  if (is_if(step)) {
    attrs.set("then_branch", functions[0]);
    attrs.set("else_branch", functions[1]);
  } else {
    attrs.set("branches", functions);
  }
  attrs.set("Tout", functions[0]->result_dtypes());
  attrs.set("output_shapes", result_shapes(functions));
  step.extend(std::move(attrs), [] { return std::vector<Tensor>(); });
}

// A layout that all branches can give: sparse unless one of them is dense.
std::vector<Layout> common_layouts(std::span<const FunctionPullback> branches) {
  std::vector<Layout> common(branches[0].sources.size());
  for (const FunctionPullback& branch : branches) {
    for (size_t i = 0; i < common.size(); ++i) {
      const Layout& own = branch.pullback.layouts[i];
      if (own.form != Form::kNone && common[i].form != Form::kDense) common[i] = own;
    }
  }
  return common;
}

void append_as(const Layout& layout, const Gradient& gradient, const Step& step, int input,
               std::vector<Tensor>& results) {
  if (layout.form == Form::kDense) {
    results.push_back(gradient.is_none() ? step.input_zeros(input, layout.dtype)
                                         : gradient.dense());
  } else if (layout.form == Form::kSparse) {
    const Tensor shape = step.input_shape(input);
    const IndexedSlices slices =
        gradient.is_none()
            ? IndexedSlices{zeros(concat({{0}, subscript(shape, {{1, {}}})}, 0), layout.dtype),
                            zeros({0}, DType::kInt64), shape}
            : gradient.slices();
    results.insert(results.end(), {slices.values, cast(slices.indices, DType::kInt64), shape});
  }
}

}  // namespace

Gradients branch_gradients(Step& step) {
  const std::vector<bool> needs(step.needed_inputs().begin() + kFirstArgument,
                                step.needed_inputs().end());
  if (std::ranges::find(needs, true) == needs.end()) return {};
  std::vector<FunctionPtr> functions = branches_of(step);
  std::vector<FunctionBody> bodies;
  for (const FunctionPtr& function : functions)
    bodies.push_back(body_for(*function, step, kFirstArgument));
  std::vector<FunctionPullback> pullbacks;
  for (size_t i = 0; i < bodies.size(); ++i) {
    pullbacks.push_back(pull_back_function(step.request(), functions[i]->name(), bodies[i],
                                           arrived_dtypes(step), needs));
    for (FunctionBody& other : bodies) pad_results(other, bodies[i]);
  }
  if (std::ssize(bodies[0].results) > step.num_outputs()) {
    for (size_t i = 0; i < bodies.size(); ++i) {
      functions[i] = make_function(functions[i]->name(), std::move(bodies[i]));
    }
    set_branches(step, functions);
  }

  FunctionPullback whole = {.pullback = {.layouts = common_layouts(pullbacks)},
                            .sources = pullbacks[0].sources};
  std::vector<TracedBody> backward;
  for (const FunctionPullback& branch : pullbacks) {
    backward.push_back(trace_body({}, [&](const std::vector<Tensor>& /*none*/) {
      const Gradients own = gradients_in(
          inline_call(*branch.pullback.function, branch.arguments(step, kFirstArgument)),
          branch.pullback.layouts);
      std::vector<Tensor> results;
      for (size_t i = 0; i < own.size(); ++i) {
        append_as(whole.pullback.layouts[i], own[i], step, kFirstArgument + whole.sources[i],
                  results);
      }
      return results;
    }));
  }
  if (backward[0].body.results.empty()) return {};
  Tensor selector = step.input(0);
  if (is_if(step) && selector.dtype() != DType::kBool) selector = op("ToBool", {selector});
  return whole.gradients(step, kFirstArgument,
                         apply_branches(is_if(step) ? "cond_gradient" : "case_gradient", selector,
                                        std::move(backward)));
}

}  // namespace brook::autodiff
