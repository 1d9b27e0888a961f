// The cross product of vectors in three dimensions.

#include "compute/cast.h"
#include "compute/rows.h"
#include "ops/math/elementwise.h"
#include "ops/math/families.h"

namespace brook::ops::math {
namespace {

void cross_shape(ShapeContext& c) {
  const PartialShape shape = c.input(0).merged_with(c.input(1)).with_rank_at_least(1);
  if (shape.has_rank()) c.set_output(0, shape.merged_with(shape.slice(0, -1) + PartialShape{3}));
}

// Component i of each result is component i + `by` of the vector, in float32 for the half types.
Value rotated(const Value& vectors, int64_t by) {
  const int64_t order[] = {by, (by + 1) % 3, (by + 2) % 3};
  Value result(vectors.dtype(), vectors.shape());
  compute::gather_rows(result, vectors, order, {.outer = vectors.size() / 3, .source_rows = 3});
  return compute::cast(result, arithmetic_dtype(result.dtype()));
}

void cross_kernel(KernelContext& c) {
  const Value& a = c.input(0);
  const Value& b = c.input(1);
  require_same_shape(a, "a", b, "b");
  if (a.rank() == 0 || a.dim(-1) != 3) {
    throw invalid_argument("the last axis must have size 3, got shape {}", a.shape());
  }
  const Value plus = compute::map(Elementwise::kMul, {rotated(a, 1), rotated(b, 2)});
  const Value minus = compute::map(Elementwise::kMul, {rotated(a, 2), rotated(b, 1)});
  c.set_output(0, compute::cast(compute::map(Elementwise::kSub, {plus, minus}), a.dtype()));
}

Gradients cross_gradient(const GradientContext& c) {
  const Tensor dy = c.output_gradient(0);
  return {c.needs(0) ? op("Cross", {c.input(1), dy}) : Tensor(),
          c.needs(1) ? op("Cross", {dy, c.input(0)}) : Tensor()};
}

}  // namespace

void register_cross_ops(OpRegistry& registry) {
  registry.add("Cross")
      .input("a: T")
      .input("b: T")
      .output("product: T")
      .attr(kRealNumbers)
      .shape(cross_shape)
      .kernel(cross_kernel)
      .gradient(cross_gradient, kKeepsInputs);
}

}  // namespace brook::ops::math
