// Ops that pick parts of a tensor by their indices.

#include "ops/array/families.h"
#include "ops/array/indexing.h"
#include "ops/op.h"

namespace brook::ops {
namespace {

void gather_shape(ShapeContext& c) {
  c.set_output(0, gathered_shape(c.input(0), c.input(1), 0, 0));
}

void gather_kernel(KernelContext& c) {
  c.set_output(0, gather_along(c.input(0), c.input(1), 0, 0));
}

Gradients gather_gradient(const GradientContext& c) {
  return {gather_rows_gradient(c, c.input_shape(0))};
}

void gather_v2_shape(ShapeContext& c) {
  const auto axis = c.constant(2);
  // Every axis gives the same rank, and the last is valid if any is.
  const PartialShape shape =
      gathered_shape(c.input(0), c.input(1), axis ? scalar_int(*axis, "axis") : -1,
                     c.attrs()["batch_dims"].as_int());
  c.set_output(0, axis ? shape : PartialShape::unknown(shape.rank()));
}

struct GatherV2Kernel {
  explicit GatherV2Kernel(const Attrs& attrs) : batch_dims(attrs["batch_dims"].as_int()) {}
  void operator()(KernelContext& c) const {
    require_rank(c.input(2), 0, "axis");
    c.set_output(0, gather_along(c.input(0), c.input(1), c.input(2).int_at(0), batch_dims));
  }
  int64_t batch_dims;
};

Gradients gather_v2_gradient(const GradientContext& c) {
  const Tensor shape = c.input_shape(0);
  if (const Value known = static_value(c.input(2)); known.defined()) {
    const int64_t axis = scalar_int(known, "axis");
    const int rank = c.static_input_shape(0).rank();
    if (axis == 0 || (rank > 0 && axis == -rank)) return {gather_rows_gradient(c, shape)};
  }
  const Tensor axis = floormod(cast(c.input(2), DType::kInt32), size_of(shape));
  return {gather_along_gradient(c, shape, axis, batch_dims_of(c))};
}

void gather_nd_shape(ShapeContext& c) {
  c.set_output(0, gathered_nd_shape(c.input(0), c.input(1)));
}

struct GatherNdKernel {
  explicit GatherNdKernel(const Attrs& attrs) : policy(bad_indices_policy(attrs)) {}
  void operator()(KernelContext& c) const {
    c.set_output(0, gather_at(c.input(0), c.input(1), policy));
  }
  BadIndices policy;
};

Gradients gather_nd_gradient(const GradientContext& c) {
  return {gather_at_gradient(c, c.input_shape(0))};
}

OpBuilder add_gather(OpRegistry& registry, std::string_view name) {
  return registry.add(name)
      .input("params: Tparams")
      .input("indices: Tindices")
      .output("output: Tparams");
}

}  // namespace

void register_gather_ops(OpRegistry& registry) {
  add_gather(registry, "Gather")
      .attr("validate_indices: bool = true")
      .attr("Tparams: type")
      .attr("Tindices: {int32, int64}")
      .shape(gather_shape)
      .kernel(gather_kernel)
      .gradient(gather_gradient, {.inputs = {1}});
  add_gather(registry, "GatherV2")
      .input("axis: Taxis")
      .attr("batch_dims: int = 0")
      .attr("Tparams: type")
      .attr("Tindices: {int16, int32, int64}")
      .attr("Taxis: {int32, int64}")
      .shape(gather_v2_shape)
      .kernel<GatherV2Kernel>()
      .gradient(gather_v2_gradient, {.inputs = {1, 2}});
  add_gather(registry, "GatherNd")
      .attr("Tparams: type")
      .attr("Tindices: {int16, int32, int64}")
      .attr("bad_indices_policy: string = ''")
      .shape(gather_nd_shape)
      .kernel<GatherNdKernel>()
      .gradient(gather_nd_gradient, {.inputs = {1}});
}

}  // namespace brook::ops
