#include "ops/control/lists.h"

#include <utility>

namespace brook::ops {

const TensorList& list_in(const Value& handle) {
  require_rank(handle, 0, "the handle of a list");
  return handle.object<TensorList>();
}

const TensorList& list_in(const Value& handle, DType dtype) {
  const TensorList& list = list_in(handle);
  if (list.dtype() != dtype) {
    throw invalid_argument("the list holds {}, but element_dtype is {}", list.dtype(), dtype);
  }
  return list;
}

TensorList& forward_list(KernelContext& c) {
  list_in(c.input(0));
  Value handle = c.take_input(0);
  handle.make_unique();
  TensorList& list = TensorList::own(*handle.mutable_data<Handle>());
  c.set_output(0, std::move(handle));
  return list;
}

TensorList& output_list(KernelContext& c, TensorList list) {
  const auto object = std::make_shared<TensorList>(std::move(list));
  c.set_output(0, Value::handle(DType::kVariant, object));
  return *object;
}

PartialShape element_shape_in(const Value& shape) {
  if (shape.rank() == 0 && shape.int_at(0) == kUnknown) return PartialShape::unknown();
  if (shape.rank() != 1) {
    throw invalid_argument("element_shape must be a vector or the scalar -1, got {}", shape);
  }
  const Shape dims = shape.to_dims();
  if (std::ranges::any_of(dims, [](int64_t size) { return size < kUnknown; })) {
    throw invalid_argument("element_shape must have no size below -1, got {}", dims);
  }
  return dims;
}

const Shape& require_known(const PartialShape& shape) {
  if (shape.is_fully_known()) return shape.dims();
  throw invalid_argument(
      "no element that was set tells the shape of the result: give a full element_shape, not {}",
      shape);
}

PartialShape element_shape_in(const ShapeContext& c, int input) {
  return c.input(input).rank() == 1 ? c.input_as_shape(input) : PartialShape::unknown();
}

PartialShape listed_shape(const ShapeContext& c, int shape_input) {
  const std::vector<TensorType>& contents = c.input_type(0).contents;
  PartialShape wanted = element_shape_in(c, shape_input);
  if (contents.size() != 1) return wanted;
  const PartialShape& declared = contents[0].shape;
  return declared.is_compatible_with(wanted) ? declared.merged_with(wanted) : declared;
}

void set_list_output(ShapeContext& c, const PartialShape& shape) {
  c.set_output(0, {});
  c.set_output_contents(0, {{c.attrs()["element_dtype"].as_type(), shape}});
}

void same_list_shape(ShapeContext& c) {
  c.set_output(0, {});
  c.set_output_contents(0, c.input_type(0).contents);
}

Attrs element_attrs(const GradientContext& c) { return c.attrs().only({"element_dtype"}); }

Tensor list_length(const Tensor& list) { return op("TensorListLength", {list}); }

Tensor list_element_shape(const Tensor& list) {
  return op("TensorListElementShape", {list}, {{"shape_type", DType::kInt32}});
}

Tensor blank_like_input(const GradientContext& c) {
  const Tensor list = c.input(0);
  return op("TensorListReserve", {list_element_shape(list), list_length(list)}, element_attrs(c));
}

}  // namespace brook::ops
