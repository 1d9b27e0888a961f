// TensorList ops that make a list, ask about it, or touch one element. Each takes constant time.

#include <utility>

#include "ops/control/elements.h"
#include "ops/control/families.h"
#include "ops/control/lists.h"

namespace brook::ops {
namespace {

int64_t scalar_index(const Value& x, std::string_view name) {
  require_rank(x, 0, name);
  return *x.data<int32_t>();
}

DType element_dtype(const Attrs& attrs) { return attrs["element_dtype"].as_type(); }

void new_list_shape(ShapeContext& c) { set_list_output(c, element_shape_in(c, 0)); }

struct EmptyKernel {
  explicit EmptyKernel(const Attrs& attrs) : dtype(element_dtype(attrs)) {}
  void operator()(KernelContext& c) const {
    const int64_t max_size = scalar_index(c.input(1), "max_num_elements");
    output_list(c, TensorList(dtype, element_shape_in(c.input(0)), 0, max_size));
  }
  DType dtype;
};

struct ReserveKernel {
  explicit ReserveKernel(const Attrs& attrs) : dtype(element_dtype(attrs)) {}
  void operator()(KernelContext& c) const {
    const int64_t size = scalar_index(c.input(1), "num_elements");
    output_list(c, TensorList(dtype, element_shape_in(c.input(0)), size));
  }
  DType dtype;
};

void length_kernel(KernelContext& c) {
  c.set_output(0, Value::scalar(static_cast<int32_t>(list_in(c.input(0)).size())));
}

void element_shape_kernel(KernelContext& c) {
  const PartialShape& shape = list_in(c.input(0)).element_shape();
  c.set_output(0, shape.has_rank() ? Value::integers(c.output_dtype(0), shape.dims())
                                   : Value::number(c.output_dtype(0), kUnknown));
}

void resize_kernel(KernelContext& c) { forward_list(c).resize(scalar_index(c.input(1), "size")); }

Gradients resize_gradient(const GradientContext& c) {
  return {op("TensorListResize", {c.output_gradient(0), list_length(c.input(0))})};
}

void push_back_kernel(KernelContext& c) { forward_list(c).push_back(c.take_input(1)); }

Gradients push_back_gradient(const GradientContext& c) {
  const std::vector<Tensor> parts =
      apply_op("TensorListPopBack", {c.output_gradient(0), c.input_shape(1)}, element_attrs(c));
  return {parts[0], parts[1]};
}

void pop_back_shape(ShapeContext& c) {
  same_list_shape(c);
  c.set_output(1, listed_shape(c, 1));
}

void pop_back_kernel(KernelContext& c) {
  list_in(c.input(0), c.output_dtype(1));
  TensorList& list = forward_list(c);
  Value last = list.pop_back();
  if (!last.defined()) {
    last =
        Value::zeros(list.dtype(), require_known(list.blank_shape(element_shape_in(c.input(1)))));
  }
  c.set_output(1, std::move(last));
}

Gradients pop_back_gradient(const GradientContext& c) {
  Tensor rest = c.raw_output_gradient(0).dense();
  if (!rest.defined()) {
    rest = op("TensorListResize", {blank_like_input(c), list_length(c.input(0)) - 1});
  }
  return {op("TensorListPushBack", {rest, c.output_gradient(1)})};
}

void get_item_shape(ShapeContext& c) { c.set_output(0, listed_shape(c, 2)); }

void get_item_kernel(KernelContext& c) {
  const TensorList& list = list_in(c.input(0), c.output_dtype(0));
  if (const Value* item = list.find(scalar_index(c.input(1), "index"))) {
    return c.set_output(0, *item);
  }
  PartialShape shape = list.blank_shape(element_shape_in(c.input(2)));
  if (!shape.is_fully_known()) shape = list.merged_with_elements(shape);
  c.set_output(0, Value::zeros(list.dtype(), require_known(shape)));
}

Gradients get_item_gradient(const GradientContext& c) {
  return {op("TensorListSetItem", {blank_like_input(c), c.input(1), c.output_gradient(0)})};
}

struct SetItemKernel {
  explicit SetItemKernel(const Attrs& attrs)
      : grows(attrs["resize_if_index_out_of_bounds"].as_bool()) {}
  void operator()(KernelContext& c) const {
    const int64_t index = scalar_index(c.input(1), "index");
    TensorList& list = forward_list(c);
    if (grows && index >= list.size()) list.resize(index + 1);
    list.set(index, c.take_input(2));
  }
  bool grows;
};

Gradients set_item_gradient(const GradientContext& c) {
  const Tensor index = c.input(1);
  Tensor list = c.output_gradient(0);
  const Tensor item = op("TensorListGetItem", {list, index, c.input_shape(2)}, element_attrs(c));
  if (!c.needs(0)) return {Gradient(), Gradient(), item};
  list = op("TensorListSetItem", {list, index, zeros_like(item)});
  if (c.attrs()["resize_if_index_out_of_bounds"].as_bool()) {
    list = op("TensorListResize", {list, list_length(c.input(0))});
  }
  return {list, Gradient(), item};
}

// The lists of a batch are changed in place if nothing else holds them.
void push_back_batch_kernel(KernelContext& c) {
  const Value& tensor = c.input(1);
  const Shape shape = row_shape(tensor, c.input(0));
  Value handles = c.take_input(0);
  handles.make_unique();
  for (int64_t i = 0; i < handles.size(); ++i) {
    list_in(handles.view(i, {}));
    TensorList::own(handles.mutable_data<Handle>()[i]).push_back(row(tensor, i, shape));
  }
  c.set_output(0, std::move(handles));
}

void concat_lists_kernel(KernelContext& c) {
  require_same_shape(c.input(0), "input_a", c.input(1), "input_b");
  const DType dtype = element_dtype(c.attrs());
  Value handles = c.take_input(0);
  handles.make_unique();
  for (int64_t i = 0; i < handles.size(); ++i) {
    list_in(handles.view(i, {}), dtype);
    TensorList::own(handles.mutable_data<Handle>()[i]).append(list_in(c.input(1).view(i, {})));
  }
  c.set_output(0, std::move(handles));
}

void register_makers(OpRegistry& registry) {
  const auto add = [&](std::string_view name, std::string_view size) {
    return registry.add(name)
        .input("element_shape: shape_type")
        .input(size)
        .output("handle: variant")
        .attr("element_dtype: type")
        .attr("shape_type: {int32, int64}")
        .shape(new_list_shape)
        .not_differentiable();
  };
  add("EmptyTensorList", "max_num_elements: int32").kernel<EmptyKernel>();
  add("TensorListReserve", "num_elements: int32").kernel<ReserveKernel>();
}

void register_batch_ops(OpRegistry& registry) {
  registry.add("TensorListPushBackBatch")
      .input("input_handles: variant")
      .input("tensor: element_dtype")
      .output("output_handles: variant")
      .attr("element_dtype: type")
      .shape(unchanged_shape)
      .kernel(push_back_batch_kernel)
      .not_differentiable();
  registry.add("TensorListConcatLists")
      .input("input_a: variant")
      .input("input_b: variant")
      .output("output: variant")
      .attr("element_dtype: type")
      .shape(unchanged_shape)
      .kernel(concat_lists_kernel)
      .not_differentiable();
}

}  // namespace

void register_list_item_ops(OpRegistry& registry) {
  register_makers(registry);
  register_batch_ops(registry);
  const auto add = [&](std::string_view name) {
    return registry.add(name).input("input_handle: variant");
  };
  add("TensorListLength")
      .output("length: int32")
      .shape(scalar_shape)
      .kernel(length_kernel)
      .not_differentiable();
  add("TensorListElementShape")
      .output("element_shape: shape_type")
      .attr("shape_type: {int32, int64}")
      .shape(unknown_shape)
      .kernel(element_shape_kernel)
      .not_differentiable();
  add("TensorListResize")
      .input("size: int32")
      .output("output_handle: variant")
      .shape(same_list_shape)
      .kernel(resize_kernel)
      .gradient(resize_gradient, {.inputs = {0}});
  add("TensorListPushBack")
      .input("tensor: element_dtype")
      .output("output_handle: variant")
      .attr("element_dtype: type")
      .shape(same_list_shape)
      .kernel(push_back_kernel)
      .gradient(push_back_gradient);
  add("TensorListPopBack")
      .input("element_shape: int32")
      .output("output_handle: variant")
      .output("tensor: element_dtype")
      .attr("element_dtype: type")
      .shape(pop_back_shape)
      .kernel(pop_back_kernel)
      .gradient(pop_back_gradient, {.inputs = {0}});
  add("TensorListGetItem")
      .input("index: int32")
      .input("element_shape: int32")
      .output("item: element_dtype")
      .attr("element_dtype: type")
      .shape(get_item_shape)
      .kernel(get_item_kernel)
      .gradient(get_item_gradient, {.inputs = {0, 1}});
  add("TensorListSetItem")
      .input("index: int32")
      .input("item: element_dtype")
      .output("output_handle: variant")
      .attr("element_dtype: type")
      .attr("resize_if_index_out_of_bounds: bool = false")
      .shape(same_list_shape)
      .kernel<SetItemKernel>()
      .gradient(set_item_gradient, {.inputs = {0, 1}});
}

}  // namespace brook::ops
