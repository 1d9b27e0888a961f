#include "brook/control_flow.h"

#include <utility>

#include "api/checks.h"
#include "api/loop_variables.h"
#include "brook/math.h"
#include "core/errors.h"
#include "graph/apply.h"
#include "graph/functional_ops.h"
#include "graph/shape_inference.h"

namespace brook {
namespace {

using Condition = std::function<Tensor(const Tensors&)>;

const Tensor& require_scalar(const Tensor& x, DType dtype, std::string_view what) {
  if (x.dtype() != dtype || !x.static_shape().is_compatible_with({})) {
    throw invalid_argument("{} must be a scalar of {}, but is {}{}", what, dtype, x.dtype(),
                           x.static_shape());
  }
  return x;
}

std::vector<TensorType> variable_types(const Tensors& variables,
                                       const std::vector<PartialShape>& invariants) {
  if (!invariants.empty() && invariants.size() != variables.size()) {
    throw invalid_argument("the loop has {} variables, but {} shape invariants", variables.size(),
                           invariants.size());
  }
  std::vector<TensorType> types;
  for (size_t i = 0; i < variables.size(); ++i) {
    TensorType& type = types.emplace_back(type_of(variables[i]));
    if (invariants.empty()) {
      if (!is_tracing()) type.shape = PartialShape::unknown();
    } else if (invariants[i].is_compatible_with(type.shape)) {
      type.shape = invariants[i];
    } else {
      throw invalid_argument("loop variable {} starts with shape {}, but its invariant is {}", i,
                             type.shape, invariants[i]);
    }
  }
  return types;
}

// Adds a last variable that counts the iterations.
Tensors bounded_loop(const Condition& condition, const TensorFunction& body, Tensors variables,
                     WhileOptions options) {
  const Tensor limit = std::exchange(options.maximum_iterations, {})->tensor(DType::kInt32);
  require_scalar(limit, DType::kInt32, "maximum_iterations");
  const auto own = [](const Tensors& all) { return Tensors(all.begin(), all.end() - 1); };
  variables.push_back(tensor(0));
  if (!options.shape_invariants.empty()) options.shape_invariants.emplace_back();
  return own(
      while_loop([&](const Tensors& all) { return (all.back() < limit) & condition(own(all)); },
                 [&](const Tensors& all) {
                   Tensors next = body(own(all));
                   next.push_back(all.back() + 1);
                   return next;
                 },
                 std::move(variables), options));
}

Tensors choose(const std::string& name, const Tensor& selector, std::span<const Branch> branches) {
  std::vector<TracedBody> traced;
  const auto dtypes = [&](size_t branch) {
    std::vector<DType> all;
    for (const Output& result : traced[branch].body.results) all.push_back(result.dtype());
    return all;
  };
  for (size_t i = 0; i < branches.size(); ++i) {
    traced.push_back(trace_body({}, [&](const Tensors&) { return branches[i](); }));
    if (dtypes(i) != dtypes(0)) {
      throw invalid_argument("branches must give the same dtypes, but one gives {} and another {}",
                             dtypes(0), dtypes(i));
    }
  }
  return apply_branches(name, selector, std::move(traced));
}

}  // namespace

Tensors checked_next_values(Tensors next, std::span<const TensorType> types) {
  if (next.size() != types.size()) {
    throw invalid_argument("the loop has {} variables, but its body gives {} values", types.size(),
                           next.size());
  }
  for (size_t i = 0; i < next.size(); ++i) {
    const PartialShape shape = next[i].static_shape();
    const PartialShape& wanted = types[i].shape;
    if (next[i].dtype() != types[i].dtype) {
      throw invalid_argument("loop variable {} is {} before an iteration and {} after it", i,
                             types[i].dtype, next[i].dtype());
    }
    if (!wanted.is_compatible_with(shape)) {
      throw invalid_argument(
          "loop variable {} has shape {} before an iteration and {} after it; to let it change, "
          "give "
          "while_loop its shape_invariants",
          i, wanted, shape);
    }
    next[i] = with_shape(next[i], wanted);
  }
  return next;
}

Tensors while_loop(const Condition& condition, const TensorFunction& body, Tensors variables,
                   const WhileOptions& options) {
  const std::vector<TensorType> types = variable_types(variables, options.shape_invariants);
  if (options.maximum_iterations)
    return bounded_loop(condition, body, std::move(variables), options);
  const auto test = [&](const Tensors& values) {
    return Tensors{require_scalar(condition(values), DType::kBool, "a loop's condition")};
  };
  const auto step = [&](const Tensors& values) { return checked_next_values(body(values), types); };
  if (!is_tracing()) {
    while (test(variables)[0].item<bool>()) variables = step(variables);
    return variables;
  }
  TracedBody traced_test = trace_body(types, test);
  TracedBody traced_step = trace_body(types, step);
  std::vector<TensorType> after;
  for (const Output& result : traced_step.body.results) after.push_back(static_type(result));
  variables = apply_while("while", std::move(traced_test), std::move(traced_step), variables);
  for (size_t i = 0; i < variables.size(); ++i) {
    // The writes to a TensorArray tell the shape of its elements.
    if (types[i].dtype == DType::kVariant) refine_type(output_of(variables[i]), after[i]);
  }
  return variables;
}

Tensors cond(const Operand& predicate, const Branch& if_true, const Branch& if_false) {
  const Tensor selector = require_scalar(predicate.tensor(), DType::kBool, "the predicate");
  if (!is_tracing()) return selector.item<bool>() ? if_true() : if_false();
  const Branch branches[] = {if_true, if_false};
  return choose("cond", selector, branches);
}

Tensor cond(const Operand& predicate, const std::function<Tensor()>& if_true,
            const std::function<Tensor()>& if_false) {
  return cond(
      predicate, [&] { return Tensors{if_true()}; }, [&] { return Tensors{if_false()}; })[0];
}

Tensors switch_case(const Operand& index, const std::vector<Branch>& branches) {
  if (branches.empty()) throw invalid_argument("switch_case needs at least one branch");
  const Tensor selector = require_scalar(index.tensor(), DType::kInt32, "the index");
  if (is_tracing()) return choose("case", selector, branches);
  const int32_t chosen = selector.item<int32_t>();
  return chosen >= 0 && chosen < std::ssize(branches) ? branches[chosen]() : branches.back()();
}

}  // namespace brook
