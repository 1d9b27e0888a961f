#include "brook/tensor_array.h"

#include <utility>

#include "api/checks.h"
#include "brook/math.h"
#include "core/errors.h"
#include "graph/apply.h"
#include "graph/lists.h"
#include "graph/shape_inference.h"
#include "graph/tensor_impl.h"

namespace brook {

TensorArray::TensorArray(DType dtype, PartialShape element_shape)
    : dtype_(dtype), element_shape_(std::move(element_shape)) {}

TensorArray::TensorArray(DType dtype, const Operand& size, const TensorArrayOptions& options)
    : TensorArray(dtype, options.element_shape) {
  dynamic_size_ = options.dynamic_size;
  flow_ = op("TensorListReserve", {element_shape_tensor(element_shape_), size},
             {{"element_dtype", dtype}});
  const Value known = static_value(size.tensor(DType::kInt32));
  if (!dynamic_size_ && known.size() == 1) known_size_ = known.int_at(0);
}

TensorArray TensorArray::of_rows(const Operand& x) {
  return TensorArray(x.tensor().dtype(), PartialShape::unknown()).unstack(x);
}

TensorArray TensorArray::with_flow(const Tensor& flow) const {
  const TensorType type = type_of(flow);
  if (type.dtype != DType::kVariant) {
    throw invalid_argument("expected the flow of a TensorArray, got a {} tensor", type.dtype);
  }
  TensorArray array = *this;
  array.flow_ = flow;
  if (type.contents.size() == 1 && type.contents[0].shape.is_compatible_with(element_shape_)) {
    array.element_shape_ = element_shape_.merged_with(type.contents[0].shape);
  }
  return array;
}

Tensor TensorArray::size() const { return op("TensorListLength", {flow_}); }

Tensor TensorArray::read(const Operand& index) const {
  return op("TensorListGetItem",
            {Operand(flow_, index.location()), index, element_shape_tensor(element_shape_)},
            {{"element_dtype", dtype_}});
}

Tensor TensorArray::gather(const Operand& indices) const {
  return op("TensorListGather",
            {Operand(flow_, indices.location()), indices, element_shape_tensor(element_shape_)},
            {{"element_dtype", dtype_}});
}

Tensor TensorArray::stack() const {
  return op("TensorListStack", {flow_, element_shape_tensor(element_shape_)},
            {{"element_dtype", dtype_}, {"num_elements", known_size_}});
}

Tensor TensorArray::concat() const {
  const PartialShape shape =
      element_shape_.rank() > 0 ? PartialShape{kUnknown} + element_shape_.slice(1) : element_shape_;
  return op("TensorListConcatV2", {flow_, element_shape_tensor(shape), std::vector<int64_t>()},
            {{"element_dtype", dtype_}});
}

Tensor TensorArray::element(const Operand& x) const {
  Tensor value = x.tensor(dtype_);
  if (value.dtype() != dtype_) {
    throw invalid_argument("cannot write a {} tensor to a TensorArray of {}", value.dtype(),
                           dtype_);
  }
  return value;
}

// Elements may differ in shape where the options leave that open, so a write only tells more about
// them if it is the first to tell anything.
TensorArray TensorArray::after_write(const Tensor& flow, const PartialShape& written) const {
  TensorArray array = *this;
  array.flow_ = flow;
  if (!element_shape_.has_rank()) array.element_shape_ = written;
  if (!array.element_shape_.is_compatible_with(written)) {
    throw invalid_argument(
        "cannot write an element of shape {} to a TensorArray whose elements have shape {}; to mix "
        "shapes, give an element_shape with kUnknown sizes",
        written, element_shape_);
  }
  if (flow.is_symbolic()) {
    refine_type(output_of(flow), {DType::kVariant, {}, {{dtype_, array.element_shape_}}});
  }
  return array;
}

TensorArray TensorArray::write(const Operand& index, const Operand& value) const {
  const Tensor item = element(value);
  return after_write(op("TensorListSetItem", {Operand(flow_, index.location()), index, item},
                        {{"resize_if_index_out_of_bounds", dynamic_size_}}),
                     item.static_shape());
}

TensorArray TensorArray::scatter(const Operand& indices, const Operand& x) const {
  const Tensor rows = element(x);
  Tensor places = indices.tensor(DType::kInt32);
  if (!dynamic_size_ && places.dtype() == DType::kInt32) {  // The op itself would grow the list.
    const Tensor limit = known_size_ != kUnknown ? Operand(known_size_).tensor() : size();
    places = checked(places, places < limit,
                     "cannot scatter past the end of a TensorArray without dynamic_size");
  }
  return after_write(
      op("TensorListScatterIntoExistingList", {Operand(flow_, x.location()), rows, places}),
      rows.static_shape().with_rank_at_least(1).slice(1));
}

TensorArray TensorArray::unstack(const Operand& x) const {
  const Tensor rows = element(x);
  const PartialShape row = rows.static_shape().with_rank_at_least(1).slice(1);
  TensorArray array = after_write(
      op("TensorListFromTensor", {Operand(rows, x.location()), element_shape_tensor(row)}), row);
  array.known_size_ = dynamic_size_ ? kUnknown : rows.dim(0);
  return array;
}

TensorArray TensorArray::split(const Operand& x, const Operand& lengths) const {
  const Tensor whole = element(x);
  const PartialShape piece =
      PartialShape{kUnknown} + whole.static_shape().with_rank_at_least(1).slice(1);
  TensorArray array = after_write(
      op("TensorListSplit", {Operand(whole, x.location()), element_shape_tensor(piece), lengths}),
      piece);
  array.known_size_ = kUnknown;
  return array;
}

}  // namespace brook
