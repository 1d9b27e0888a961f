// Loops over the rows of tensors.

#include <algorithm>
#include <utility>

#include "api/checks.h"
#include "api/loop_variables.h"
#include "brook/array.h"
#include "brook/control_flow.h"
#include "brook/math.h"
#include "brook/tensor_array.h"
#include "core/errors.h"
#include "graph/apply.h"
#include "graph/functional_ops.h"

namespace brook {
namespace {

// Changes the state, and returns what is to be stacked.
using RowStep = FunctionRef<Tensors(Tensors& state, const Tensors& rows)>;

// kUnknown if none of `xs` knows it.
int64_t count_rows(const Tensors& xs) {
  if (xs.empty()) throw invalid_argument("there must be at least one tensor to take rows from");
  int64_t count = kUnknown;
  for (const Tensor& x : xs) {
    if (x.rank() == 0) throw invalid_argument("a scalar has no rows to loop over");
    if (count != kUnknown && x.dim(0) != kUnknown && x.dim(0) != count) {
      throw invalid_argument("the tensors must have as many rows, but have {} and {}", count,
                             x.dim(0));
    }
    count = std::max(count, x.dim(0));
  }
  return count;
}

Tensor count_rows_in_graph(const Tensors& xs) {
  const int64_t known = count_rows(xs);
  Tensor count = known != kUnknown ? Operand(known).tensor(DType::kInt32) : Tensor();
  for (const Tensor& x : xs) {
    if (x.dim(0) != kUnknown) continue;
    const Tensor own = shape_of(x)[0];
    count = count.defined()
                ? checked(count, equal(own, count), "the tensors must have as many rows")
                : own;
  }
  return count;
}

std::vector<TensorType> types_of(const Tensors& tensors) {
  std::vector<TensorType> types;
  for (const Tensor& one : tensors) types.push_back(type_of(one));
  return types;
}

Tensors sweep_now(RowStep step, const Tensors& xs, Tensors state, Direction direction) {
  const std::vector<TensorType> types = types_of(state);
  const int64_t count = xs[0].dim(0);
  std::vector<Tensors> rows(count);
  for (const Tensor& x : xs) {
    const Tensors parts = unstack(x);
    for (int64_t i = 0; i < count; ++i) rows[i].push_back(parts[i]);
  }
  std::vector<Tensors> columns;
  for (int64_t n = 0; n < count; ++n) {
    const int64_t i = direction == Direction::kReverse ? count - 1 - n : n;
    const Tensors results = step(state, rows[i]);
    state = checked_next_values(std::move(state), types);
    if (n == 0) columns.resize(results.size(), Tensors(count));
    if (results.size() != columns.size()) {
      throw invalid_argument("the function gives {} results for one row and {} for another",
                             columns.size(), results.size());
    }
    for (size_t k = 0; k < results.size(); ++k) columns[k][i] = results[k];
  }
  Tensors stacked;
  for (const Tensors& column : columns) stacked.push_back(stack(column));
  return stacked;
}

// The variables are a counter, the state, and a list for each result. Only tracing the body tells
// how many lists there are, so `while_loop` cannot build this.
Tensors sweep_in_graph(RowStep step, const Tensors& xs, Tensors variables, Direction direction) {
  const Tensor count = count_rows_in_graph(xs);
  std::vector<TensorArray> inputs;
  for (const Tensor& x : xs) inputs.push_back(TensorArray::of_rows(x));
  const std::vector<TensorType> state_types = types_of(variables);
  variables.insert(variables.begin(), tensor(0));
  const size_t first_list = variables.size();

  std::vector<TensorType> result_types;
  TracedBody body = [&] {
    FunctionTrace trace;
    const Tensor counter = trace.add_parameter({DType::kInt32, {}});
    const Tensor index = direction == Direction::kReverse ? count - 1 - counter : counter;
    Tensors state;
    for (const TensorType& type : state_types) state.push_back(trace.add_parameter(type));
    Tensors rows;
    for (const TensorArray& input : inputs) rows.push_back(input.read(index));
    const Tensors results = step(state, rows);
    result_types = types_of(results);
    Tensors next = checked_next_values(std::move(state), state_types);
    next.insert(next.begin(), counter + 1);
    for (const Tensor& result : results) {
      const Tensor list = trace.add_parameter({DType::kVariant, {}});
      next.push_back(op("TensorListSetItem", {list, index, result}));
    }
    return trace.finish(next);
  }();

  std::vector<TensorArray> outputs;
  for (const TensorType& type : result_types) {
    outputs.emplace_back(type.dtype, count, TensorArrayOptions{.element_shape = type.shape});
    variables.push_back(outputs.back().flow());
  }
  TracedBody condition = trace_body(
      types_of(variables), [&](const Tensors& values) { return Tensors{values[0] < count}; });
  variables = apply_while("scan", std::move(condition), std::move(body), std::move(variables));
  Tensors stacked;
  for (size_t k = 0; k < outputs.size(); ++k) {
    stacked.push_back(outputs[k].with_flow(variables[first_list + k]).stack());
  }
  return stacked;
}

Tensors sweep(RowStep step, const Tensors& xs, const Tensors& state, Direction direction) {
  if (is_tracing()) return sweep_in_graph(step, xs, state, direction);
  if (count_rows(xs) > 0) return sweep_now(step, xs, state, direction);
  // With no rows, only a trace can tell the dtypes and shapes of the results.
  return trace([&](const Tensors&) { return sweep_in_graph(step, xs, state, direction); }, {})({});
}

}  // namespace

Tensors map_fn(const TensorFunction& function, const Tensors& xs) {
  return sweep([&](Tensors&, const Tensors& rows) { return function(rows); }, xs, {},
               Direction::kForward);
}

Tensor map_fn(const std::function<Tensor(const Tensor&)>& function, const Tensor& x) {
  return map_fn([&](const Tensors& rows) { return Tensors{function(rows[0])}; }, Tensors{x})[0];
}

Tensors scan(const std::function<Tensors(const Tensors&, const Tensors&)>& function,
             const Tensors& xs, const Tensors& initial, Direction direction) {
  return sweep([&](Tensors& state, const Tensors& rows) { return state = function(state, rows); },
               xs, initial, direction);
}

Tensor scan(const std::function<Tensor(const Tensor&, const Tensor&)>& function, const Tensor& x,
            const Tensor& initial, Direction direction) {
  const auto step = [&](const Tensors& state, const Tensors& rows) {
    return Tensors{function(state[0], rows[0])};
  };
  return scan(step, Tensors{x}, Tensors{initial}, direction)[0];
}

}  // namespace brook
