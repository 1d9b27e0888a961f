// TopK, NthElement and InTopK: the order of the elements along the last axis.

#include "compute/nn/ranking.h"

#include <cmath>

#include "compute/cast.h"
#include "compute/nn/pooling.h"
#include "ops/nn/families.h"
#include "ops/op.h"

namespace brook::ops {
namespace {

// The first versions take `k` as an attr, and the second as their last input.
int64_t read_k(const KernelContext& c) {
  const AttrValue* k = c.attrs().find("k");
  return k != nullptr ? k->as_int() : scalar_int(c.input(c.num_inputs() - 1), "k");
}

void top_k_shape(ShapeContext& c) {
  const PartialShape input = c.input(0).with_rank_at_least(1);
  const int64_t k = c.num_inputs() == 1 ? c.attrs()["k"].as_int() : constant_size(c, 1);
  for (const int i : {0, 1})
    c.set_output(i, input.slice(0, -1) + PartialShape{k < 0 ? kUnknown : k});
}

void top_k(KernelContext& c) {
  const Value& x = c.input(0);
  require_rank_at_least(x, 1, "input");
  const int64_t k = read_k(c);
  const int64_t n = x.dim(-1);
  if (k < 0 || k > n) {
    throw invalid_argument("k must be in [0, {}] for an input of shape {}, got {}", n, x.shape(),
                           k);
  }
  const DType index_type = c.output_dtype(1);
  if ((n - 1) >> (8 * dtype_size(index_type) - 1) > 0) {
    throw invalid_argument("the last axis has {} elements, too many to index by {}", n, index_type);
  }
  Value indices = compute::top_indices(x, k, c.attrs()["sorted"].as_bool());
  c.set_output(0, compute::take_elements(x, indices));
  for (int64_t& index : indices.mutable_elements<int64_t>()) index %= n;
  c.set_output(1, compute::cast(indices, index_type));
}

Gradients top_k_gradient(const GradientContext& c) {
  const Tensor shape = cast(c.input_shape(0), DType::kInt64);
  const Tensor batch = subscript(shape, {{{}, -1}});
  const Tensor starts = reshape(range(reduce_prod(batch)) * shape[-1], batch);
  const Tensor places = cast(c.output(1), DType::kInt64) + expand_dims(starts, -1);
  return {reshape(unsorted_segment_sum(c.output_gradient(0), places, reduce_prod(shape)), shape)};
}

void nth_element_shape(ShapeContext& c) {
  c.set_output(0, c.input(0).with_rank_at_least(1).slice(0, -1));
}

void nth_element(KernelContext& c) {
  const Value& x = c.input(0);
  require_rank_at_least(x, 1, "input");
  const int64_t n = scalar_int(c.input(1), "n");
  if (n < 0 || n >= x.dim(-1)) {
    throw invalid_argument("n must be in [0, {}) for an input of shape {}, got {}", x.dim(-1),
                           x.shape(), n);
  }
  const int64_t k = c.attrs()["reverse"].as_bool() ? n + 1 : x.dim(-1) - n;
  const Value top = compute::top_indices(x, k);
  Value last(DType::kInt64, x.shape().slice(0, x.rank() - 1));
  for (int64_t i = 0; i < last.size(); ++i) {
    last.mutable_data<int64_t>()[i] = top.data<int64_t>()[(i + 1) * k - 1];
  }
  c.set_output(0, compute::take_elements(x, last));
}

// Equal elements share the gradient.
Gradients nth_element_gradient(const GradientContext& c) {
  const Tensor chosen = cast(equal(expand_dims(c.output(0), -1), c.input(0)), c.input_dtype(0));
  return {chosen * expand_dims(c.output_gradient(0) / reduce_sum(chosen, -1), -1)};
}

void in_top_k_shape(ShapeContext& c) {
  c.set_output(0, c.input(1).merged_with({c.input(0).with_rank(2).dim(0)}));
}

// False for a target that is out of range, and for a row with a score that is not finite.
void in_top_k(KernelContext& c) {
  const Value& predictions = c.input(0);
  const Value& targets = c.input(1);
  require_rank(predictions, 2, "predictions");
  if (targets.shape() != Shape{predictions.dim(0)}) {
    throw invalid_argument(
        "targets must have one class for each row of predictions {}, got shape {}",
        predictions.shape(), targets.shape());
  }
  const int64_t k = read_k(c);
  const int64_t classes = predictions.dim(1);
  bool* result = c.allocate_output(0, targets.shape()).mutable_data<bool>();
  for (int64_t i = 0; i < targets.size(); ++i) {
    const std::span<const float> row = predictions.elements<float>().subspan(i * classes, classes);
    const int64_t target = targets.int_at(i);
    result[i] = target >= 0 && target < classes &&
                std::ranges::all_of(
                    row, [](float score) { return std::isfinite(score); }) &&
                std::ranges::count_if(row, [&](float score) { return score > row[target]; }) < k;
  }
}

OpBuilder add_top_k(OpRegistry& registry, std::string_view name) {
  return registry.add(name)
      .input("input: T")
      .output("values: T")
      .attr("sorted: bool = true")
      .attr("T: {realnumbertype}")
      .shape(top_k_shape)
      .kernel(top_k)
      .gradient(top_k_gradient, {.outputs = {1}});
}

OpBuilder add_in_top_k(OpRegistry& registry, std::string_view name) {
  return registry.add(name)
      .input("predictions: float")
      .input("targets: T")
      .output("precision: bool")
      .attr("T: {int32, int64} = int32")
      .shape(in_top_k_shape)
      .kernel(in_top_k)
      .not_differentiable();
}

}  // namespace

void register_ranking_ops(OpRegistry& registry) {
  add_top_k(registry, "TopK").output("indices: int32").attr("k: int >= 0");
  add_top_k(registry, "TopKV2")
      .input("k: Tk")
      .output("indices: index_type")
      .attr("Tk: {int16, int32, int64} = int32")
      .attr("index_type: {int16, int32, int64} = int32");
  add_in_top_k(registry, "InTopK").attr("k: int");
  add_in_top_k(registry, "InTopKV2").input("k: T");
  registry.add("NthElement")
      .input("input: T")
      .input("n: int32")
      .output("values: T")
      .attr("reverse: bool = false")
      .attr("T: {realnumbertype}")
      .shape(nth_element_shape)
      .kernel(nth_element)
      .gradient(nth_element_gradient, {.inputs = {0}, .outputs = {0}});
}

}  // namespace brook::ops
