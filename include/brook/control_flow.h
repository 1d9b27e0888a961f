#pragma once

// Loops and branches on tensors. Eagerly they are C++ loops and branches; in a trace each callable
// is traced once and becomes part of one op. The callables may use any tensor or variable from
// outside, and gradients flow through to all of them.

#include <functional>
#include <optional>
#include <vector>

#include "brook/trace.h"

namespace brook {

struct WhileOptions {
  /// For each variable, what its shape has in common over all iterations. By default, in a trace,
  /// the variables must keep the static shapes with which they start.
  std::vector<PartialShape> shape_invariants = {};
  /// An int32 scalar that ends the loop early.
  std::optional<Operand> maximum_iterations = {};
};

/// `while (condition(variables)) variables = body(variables);`, where `condition` gives a bool
/// scalar. Returns the last values.
BROOK_API Tensors while_loop(const std::function<Tensor(const Tensors&)>& condition,
                             const TensorFunction& body, Tensors variables,
                             const WhileOptions& options = {});

using Branch = std::function<Tensors()>;

/// Runs only the branch that the bool scalar `predicate` picks. Both must give the same dtypes.
BROOK_API Tensors cond(const Operand& predicate, const Branch& if_true, const Branch& if_false);
BROOK_API Tensor cond(const Operand& predicate, const std::function<Tensor()>& if_true,
                      const std::function<Tensor()>& if_false);

/// Runs only the branch at the int32 scalar `index`, or the last one if there is no such branch.
BROOK_API Tensors switch_case(const Operand& index, const std::vector<Branch>& branches);

/// Applies `function` to each row of `x`, and stacks the results.
BROOK_API Tensor map_fn(const std::function<Tensor(const Tensor&)>& function, const Tensor& x);
/// The same with the rows of several tensors, side by side, and any number of results.
BROOK_API Tensors map_fn(const TensorFunction& function, const Tensors& xs);

enum class Direction { kForward, kReverse };

/// `state = function(state, row)` for each row of `x`; returns the states after each row, stacked
/// in the order of the rows. The state keeps its dtype and shape.
BROOK_API Tensor scan(const std::function<Tensor(const Tensor& state, const Tensor& row)>& function,
                      const Tensor& x, const Tensor& initial,
                      Direction direction = Direction::kForward);
/// The same with a state of several tensors, and the rows of several.
BROOK_API Tensors
scan(const std::function<Tensors(const Tensors& state, const Tensors& rows)>& function,
     const Tensors& xs, const Tensors& initial, Direction direction = Direction::kForward);

}  // namespace brook
