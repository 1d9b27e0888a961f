#include "brook/array.h"
#include "brook/math.h"
#include "brook/optimizers.h"
#include "core/errors.h"
#include "graph/apply.h"

namespace brook::nn {
namespace {

Gradient with_unique_rows(const IndexedSlices& slices) {
  const std::vector<Tensor> unique = apply_op("Unique", {slices.indices});
  const Tensor sums = unsorted_segment_sum(slices.values, unique[1], size_of(unique[0]));
  return IndexedSlices{sums, unique[0], slices.dense_shape};
}

Tensor values_of(const Gradient& gradient) {
  return gradient.is_sparse() ? gradient.slices().values : gradient.dense();
}

Gradient with_values(const Gradient& gradient, const Tensor& values) {
  if (!gradient.is_sparse()) return values;
  return IndexedSlices{values, gradient.slices().indices, gradient.slices().dense_shape};
}

// In float64, where the squares of narrower floats cannot overflow.
Tensor squared_length(const Gradient& gradient) {
  return reduce_sum(square(cast(values_of(gradient), DType::kFloat64)));
}

Tensor shrinkage(const Tensor& squared, double limit) {
  return limit / maximum(sqrt(squared), limit);
}

Gradient scaled(const Gradient& gradient, const Tensor& factor) {
  const Tensor values = values_of(gradient);
  return with_values(gradient, values * cast(factor, values.dtype()));
}

}  // namespace

std::vector<Gradient> clip(std::vector<Gradient> gradients, const Clip& limits) {
  for (const std::optional<double>& limit : {limits.value, limits.norm, limits.global_norm}) {
    if (limit && !(*limit > 0)) {
      throw invalid_argument("a limit for gradients must be positive, got {}", *limit);
    }
  }
  std::vector<Tensor> squares;
  for (Gradient& gradient : gradients) {
    if (gradient.is_none()) continue;
    if (gradient.is_sparse()) gradient = with_unique_rows(gradient.slices());
    if (const std::optional<double>& most = limits.value) {
      gradient = with_values(gradient, clip_by_value(values_of(gradient), -*most, *most));
    }
    if (limits.norm) gradient = scaled(gradient, shrinkage(squared_length(gradient), *limits.norm));
    if (limits.global_norm) squares.push_back(squared_length(gradient));
  }
  if (!limits.global_norm || squares.empty()) return gradients;
  const Tensor factor = shrinkage(add_n(squares), *limits.global_norm);
  for (Gradient& gradient : gradients) {
    if (!gradient.is_none()) gradient = scaled(gradient, factor);
  }
  return gradients;
}

}  // namespace brook::nn
