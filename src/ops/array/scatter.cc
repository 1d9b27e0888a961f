// Ops that make a new tensor by writing parts into zeros, or into another tensor, at indices.

#include "ops/array/families.h"
#include "ops/array/indexing.h"
#include "ops/op.h"

namespace brook::ops {
namespace {

using compute::Combine;

Attrs policy_of(const GradientContext& c) { return c.attrs().only({"bad_indices_policy"}); }

// The parts of `x` at the indices that are input `input` of the op.
Tensor at_indices(const GradientContext& c, int input, const Tensor& x) {
  const Tensor indices = c.input(input);
  const bool is_signed = indices.dtype() != DType::kUInt16;
  return op("GatherNd", {x, is_signed ? indices : cast(indices, DType::kInt32)}, policy_of(c));
}

void scatter_nd_shape(ShapeContext& c) { c.set_output(0, c.input_as_shape(2)); }

struct ScatterNdKernel {
  explicit ScatterNdKernel(const Attrs& attrs) : policy(bad_indices_policy(attrs)) {}
  void operator()(KernelContext& c) const {
    require_rank(c.input(2), 1, "shape");
    Value result = Value::zeros(c.output_dtype(0), shape_vector(c.input(2), "shape"));
    scatter_at(Combine::kAdd, result, c.input(0), c.input(1), policy);
    c.set_output(0, std::move(result));
  }
  BadIndices policy;
};

Gradients scatter_nd_gradient(const GradientContext& c) {
  return {Gradient(), at_indices(c, 0, c.output_gradient(0))};
}

template <Combine kCombine>
struct TensorScatterKernel {
  explicit TensorScatterKernel(const Attrs& attrs) : policy(bad_indices_policy(attrs)) {}
  void operator()(KernelContext& c) const {
    Value result = c.take_input(0);
    result.make_unique();
    scatter_at(kCombine, result, c.input(1), c.input(2), policy);
    c.set_output(0, std::move(result));
  }
  BadIndices policy;
};

Gradients update_gradient(const GradientContext& c) {
  const Tensor dy = c.output_gradient(0);
  const Tensor written = at_indices(c, 1, dy);
  return {op(c.op(), {dy, c.input(1), zeros_like(written)}, policy_of(c)), Gradient(), written};
}

Gradients add_gradient(const GradientContext& c) {
  const Tensor dy = c.output_gradient(0);
  return {dy, Gradient(), at_indices(c, 1, dy)};
}

Gradients subtract_gradient(const GradientContext& c) {
  const Tensor dy = c.output_gradient(0);
  return {dy, Gradient(), -at_indices(c, 1, dy)};
}

// Values that tie for an element share its gradient equally.
Gradients extremum_gradient(const GradientContext& c) {
  const Tensor y = c.output(0);
  const Tensor kept = cast(equal(c.input(0), y), y.dtype());
  const Tensor chosen = cast(equal(c.input(2), at_indices(c, 1, y)), y.dtype());
  const Tensor ties = op("TensorScatterAdd", {kept, c.input(1), chosen}, policy_of(c));
  const Tensor share = c.output_gradient(0) / ties;
  return {share * kept, Gradient(), at_indices(c, 1, share) * chosen};
}

template <Combine kCombine>
OpBuilder add_tensor_scatter(OpRegistry& registry, std::string_view name,
                             std::string_view index_types = "Tindices: {int32, int64}") {
  return registry.add(name)
      .input("tensor: T")
      .input("indices: Tindices")
      .input("updates: T")
      .output("output: T")
      .attr("T: type")
      .attr(index_types)
      .attr("bad_indices_policy: string = ''")
      .shape(unchanged_shape)
      .template kernel<TensorScatterKernel<kCombine>>();
}

// Despite their names, these give a new tensor. A row number is taken modulo the number of rows.
template <Combine kCombine>
void inplace_kernel(KernelContext& c) {
  Value result = c.take_input(0);
  require_rank_at_least(result, 1, "x");
  require_rank(c.input(1), 1, "i");
  require_rank(c.input(2), result.rank(), "v");
  if (result.size() > 0) {
    Dims rows = c.input(1).to_dims();
    for (int64_t& row : rows) row = (row % result.dim(0) + result.dim(0)) % result.dim(0);
    result.make_unique();
    scatter_along(kCombine, result, Value::integers(DType::kInt64, rows), c.input(2));
  }
  c.set_output(0, std::move(result));
}

void add_inplace(OpRegistry& registry, std::string_view name, KernelFunction kernel) {
  registry.add(name)
      .input("x: T")
      .input("i: int32")
      .input("v: T")
      .output("y: T")
      .attr("T: type")
      .shape(unchanged_shape)
      .kernel(kernel);
}

}  // namespace

void register_scatter_ops(OpRegistry& registry) {
  registry.add("ScatterNd")
      .input("indices: Tindices")
      .input("updates: T")
      .input("shape: Tindices")
      .output("output: T")
      .attr("T: type")
      .attr("Tindices: {int16, int32, int64}")
      .attr("bad_indices_policy: string = ''")
      .shape(scatter_nd_shape)
      .kernel<ScatterNdKernel>()
      .gradient(scatter_nd_gradient, {.inputs = {0}});
  registry.add("ScatterNdNonAliasingAdd")
      .input("input: T")
      .input("indices: Tindices")
      .input("updates: T")
      .output("output: T")
      .attr("T: {numbertype, bool}")
      .attr("Tindices: {int32, int64}")
      .attr("bad_indices_policy: string = ''")
      .shape(unchanged_shape)
      .kernel<TensorScatterKernel<Combine::kAdd>>()
      .gradient(add_gradient, {.inputs = {1}});
  add_tensor_scatter<Combine::kAssign>(registry, "TensorScatterUpdate",
                                       "Tindices: {int16, int32, int64, uint16}")
      .gradient(update_gradient, {.inputs = {1}});
  add_tensor_scatter<Combine::kAdd>(registry, "TensorScatterAdd")
      .gradient(add_gradient, {.inputs = {1}});
  add_tensor_scatter<Combine::kSubtract>(registry, "TensorScatterSub")
      .gradient(subtract_gradient, {.inputs = {1}});
  add_tensor_scatter<Combine::kMin>(registry, "TensorScatterMin")
      .gradient(extremum_gradient, {.inputs = IndexSet::all(), .outputs = {0}});
  add_tensor_scatter<Combine::kMax>(registry, "TensorScatterMax")
      .gradient(extremum_gradient, {.inputs = IndexSet::all(), .outputs = {0}});
  add_inplace(registry, "InplaceUpdate", inplace_kernel<Combine::kAssign>);
  add_inplace(registry, "InplaceAdd", inplace_kernel<Combine::kAdd>);
  add_inplace(registry, "InplaceSub", inplace_kernel<Combine::kSubtract>);
}

}  // namespace brook::ops
