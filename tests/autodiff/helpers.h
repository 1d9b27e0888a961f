#pragma once

#include <gtest/gtest.h>

#include "brook/brook.h"
#include "support/testing.h"

namespace brook::testing {

// A float64 tensor in [-1, 1).
inline Tensor noise(const Shape& shape, uint64_t seed = 1) {
  return random_tensor(DType::kFloat64, shape, {.seed = seed});
}

inline std::vector<TensorSpec> specs_of(const Tensors& tensors, bool with_shapes = true) {
  std::vector<TensorSpec> specs;
  for (const Tensor& x : tensors) {
    specs.push_back({x.dtype(), with_shapes ? x.static_shape() : PartialShape::unknown(x.rank())});
  }
  return specs;
}

// The gradient of the sum of the squares of the results, so that the seeds depend on the inputs
// too.
inline TensorFunction slope_of(const TensorFunction& function) {
  return [function](const Tensors& inputs) {
    GradientTape tape;
    for (const Tensor& input : inputs) tape.watch(input);
    Tensors squares;
    for (const Tensor& result : function(inputs)) squares.push_back(square(result) * 0.5);
    Tensors dense;
    for (const Gradient& one : tape.gradients(squares, inputs, {.unconnected_is_zero = true})) {
      dense.push_back(one.dense());
    }
    return dense;
  };
}

inline void expect_all_close(const Tensors& actual, const Tensors& expected) {
  ASSERT_EQ(actual.size(), expected.size());
  for (size_t i = 0; i < actual.size(); ++i) {
    SCOPED_TRACE(i);
    expect_close(actual[i], expected[i], 1e-9);
  }
}

}  // namespace brook::testing
