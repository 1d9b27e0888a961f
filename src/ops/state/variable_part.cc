// Ops that read or write parts of a variable, at a cost that does not depend on its size.

#include "ops/array/indexing.h"
#include "ops/array/subscript.h"
#include "ops/op.h"
#include "ops/state/cells.h"
#include "ops/state/families.h"

namespace brook::ops {
namespace {

using compute::Combine;

Value read_table(const KernelContext& c) { return variable_input(c, 0, c.output_dtype(0)).read(); }

// A gather from a variable is along the first axis that is not a batch axis.
int64_t axis_after_batch(int64_t batch_dims, int indices_rank) {
  return batch_dims < 0 ? batch_dims + std::max(indices_rank, 0) : batch_dims;
}

void gather_shape(ShapeContext& c) {
  const int64_t batch_dims = c.attrs()["batch_dims"].as_int();
  const int64_t axis = axis_after_batch(batch_dims, c.input(1).rank());
  c.set_output(0, gathered_shape(held_type(c).shape, c.input(1), axis, batch_dims));
}

struct GatherKernel {
  explicit GatherKernel(const Attrs& attrs) : batch_dims(attrs["batch_dims"].as_int()) {}
  void operator()(KernelContext& c) const {
    const int64_t axis = axis_after_batch(batch_dims, c.input(1).rank());
    c.set_output(0, gather_along(read_table(c), c.input(1), axis, batch_dims));
  }
  int64_t batch_dims;
};

Gradients gather_gradient(const GradientContext& c) {
  if (c.attrs()["batch_dims"].as_int() == 0) return {gather_rows_gradient(c, c.input_shape(0))};
  const Tensor batch_dims = batch_dims_of(c);
  return {gather_along_gradient(c, c.input_shape(0), batch_dims, batch_dims)};
}

void gather_nd_shape(ShapeContext& c) {
  c.set_output(0, gathered_nd_shape(held_type(c).shape, c.input(1)));
}

void gather_nd_kernel(KernelContext& c) {
  c.set_output(0, gather_at(read_table(c), c.input(1), BadIndices::kError));
}

Gradients gather_nd_gradient(const GradientContext& c) {
  return {gather_at_gradient(c, c.input_shape(0))};
}

// Changes the variable in input 0, whose dtype must be that of the last input.
void update_variable(KernelContext& c, FunctionRef<void(Value&)> change) {
  variable_input(c, 0, c.input(c.num_inputs() - 1).dtype()).update(change);
  pass_ref_on(c);
}

template <Combine kCombine>
void scatter_kernel(KernelContext& c) {
  update_variable(c, [&](Value& table) { scatter_along(kCombine, table, c.input(1), c.input(2)); });
}

template <Combine kCombine>
struct ScatterNdKernel {
  explicit ScatterNdKernel(const Attrs& attrs) : policy(bad_indices_policy(attrs)) {}
  void operator()(KernelContext& c) const {
    // To these ops, a vector of indices lists rows; it is not one set of coordinates.
    const Value& given = c.input(1);
    const Value indices = given.rank() == 1 ? given.view(0, {given.size(), 1}) : given;
    update_variable(
        c, [&](Value& table) { scatter_at(kCombine, table, indices, c.input(2), policy); });
  }
  BadIndices policy;
};

struct SliceAssignKernel {
  explicit SliceAssignKernel(const Attrs& attrs) : masks(attrs) {}
  void operator()(KernelContext& c) const {
    update_variable(c, [&](Value& table) { assign_selection(table, masks, c); });
  }
  SliceMasks masks;
};

OpBuilder add_ref_update(OpRegistry& registry, std::string_view name) {
  return registry.add(name)
      .input("ref: Ref(T)")
      .output("output_ref: Ref(T)")
      .shape(updated_ref_shape)
      .not_differentiable();
}

OpBuilder add_resource_update(OpRegistry& registry, std::string_view name,
                              std::string_view handle) {
  return registry.add(format("Resource{}", name))
      .input(handle)
      .stateful()
      .shape(unknown_shape)
      .not_differentiable();
}

// Declares the inputs after the variable and their types. `type` names the attr for the dtype.
OpBuilder with_updates(OpBuilder op, std::string_view type, std::string_view allowed) {
  return op.input("indices: Tindices")
      .input(format("updates: {}", type))
      .attr(format("{}: {}", type, allowed))
      .attr("Tindices: {int32, int64}");
}

constexpr std::string_view allowed_types(Combine combine) {
  return combine == Combine::kAssign ? "type" : "{numbertype}";
}

constexpr std::string_view use_locking(Combine combine) {
  return combine == Combine::kAssign ? "use_locking: bool = true" : "use_locking: bool = false";
}

template <Combine kCombine>
void add_scatters(OpRegistry& registry, std::string_view name) {
  const bool compares = kCombine == Combine::kMin || kCombine == Combine::kMax;
  with_updates(add_ref_update(registry, name), "T",
               compares ? "{half, bfloat16, float, double, int32, int64}" : allowed_types(kCombine))
      .attr(use_locking(kCombine))
      .kernel(scatter_kernel<kCombine>);
  with_updates(add_resource_update(registry, name, "resource: resource"), "dtype",
               allowed_types(kCombine))
      .kernel(scatter_kernel<kCombine>);
}

template <Combine kCombine>
void add_nd_scatters(OpRegistry& registry, std::string_view name) {
  for (OpBuilder op :
       {with_updates(add_ref_update(registry, name), "T", allowed_types(kCombine))
            .attr(use_locking(kCombine)),
        with_updates(add_resource_update(registry, name, "ref: resource"), "T", "type")
            .attr("use_locking: bool = true")}) {
    op.attr("bad_indices_policy: string = ''").kernel<ScatterNdKernel<kCombine>>();
  }
}

void add_slice_assignments(OpRegistry& registry) {
  for (OpBuilder op : {add_ref_update(registry, "StridedSliceAssign"),
                       add_resource_update(registry, "StridedSliceAssign", "ref: resource")}) {
    op.input("begin: Index")
        .input("end: Index")
        .input("strides: Index")
        .input("value: T")
        .attr("T: type")
        .attr("Index: {int32, int64}");
    SliceMasks::declare(op).kernel<SliceAssignKernel>();
  }
}

OpBuilder add_gather(OpRegistry& registry, std::string_view name) {
  return registry.add(name)
      .input("resource: resource")
      .input("indices: Tindices")
      .output("output: dtype")
      .stateful();
}

}  // namespace

void register_variable_part_ops(OpRegistry& registry) {
  add_gather(registry, "ResourceGather")
      .attr("batch_dims: int = 0")
      .attr("validate_indices: bool = true")
      .attr("dtype: type")
      .attr("Tindices: {int32, int64}")
      .shape(gather_shape)
      .kernel<GatherKernel>()
      .gradient(gather_gradient, {.inputs = {1}});
  add_gather(registry, "ResourceGatherNd")
      .attr("dtype: type")
      .attr("Tindices: {int32, int64}")
      .shape(gather_nd_shape)
      .kernel(gather_nd_kernel)
      .gradient(gather_nd_gradient, {.inputs = {1}});
  add_scatters<Combine::kAssign>(registry, "ScatterUpdate");
  add_scatters<Combine::kAdd>(registry, "ScatterAdd");
  add_scatters<Combine::kSubtract>(registry, "ScatterSub");
  add_scatters<Combine::kMultiply>(registry, "ScatterMul");
  add_scatters<Combine::kDivide>(registry, "ScatterDiv");
  add_scatters<Combine::kMin>(registry, "ScatterMin");
  add_scatters<Combine::kMax>(registry, "ScatterMax");
  add_nd_scatters<Combine::kAssign>(registry, "ScatterNdUpdate");
  add_nd_scatters<Combine::kAdd>(registry, "ScatterNdAdd");
  add_nd_scatters<Combine::kSubtract>(registry, "ScatterNdSub");
  add_nd_scatters<Combine::kMin>(registry, "ScatterNdMin");
  add_nd_scatters<Combine::kMax>(registry, "ScatterNdMax");
  add_slice_assignments(registry);
}

}  // namespace brook::ops
