#pragma once

#include <string>
#include <vector>

#include "brook/trace.h"

namespace brook {

/// The worst disagreement between a gradient and central finite differences.
struct BROOK_API GradientCheck {
  bool passed = true;
  double error = 0;     ///< The difference, over 1 plus the largest magnitude in that gradient.
  int input = 0;        ///< Where it is: the input,
  int64_t element = 0;  ///< and the flat index, in which a complex number counts as two.
  double computed = 0;
  double estimated = 0;

  std::string to_string() const;
};

struct GradientCheckOptions {
  /// These suit the least precise dtype among the inputs and results if they are left at 0.
  double step = 0;
  double tolerance = 0;
};

/// Checks the gradient of `function` at `inputs`, for each element of each float or complex input.
/// What is differentiated is a sum of all results with fixed, irregular weights. Runs eagerly, and
/// calls `function` twice for each element: prefer a few dozen float64 elements, away from kinks.
BROOK_API GradientCheck check_gradients(const TensorFunction& function,
                                        const std::vector<Tensor>& inputs,
                                        const GradientCheckOptions& options = {});

}  // namespace brook
