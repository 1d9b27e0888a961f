#include "ops/control/elements.h"

#include "ops/op.h"

namespace brook::ops {
namespace {

// Fills `shape` of `joined`, from the flat index `offset` on.
void put(Value& joined, int64_t offset, const Shape& shape, int64_t index, const Value* element) {
  if (element == nullptr) {
    return zero_elements(joined.dtype(), joined.mutable_at(offset), shape.num_elements());
  }
  if (element->shape() != shape) {
    throw invalid_argument("the elements do not fit together: number {} has shape {}, not {}",
                           index, element->shape(), shape);
  }
  copy_elements(joined.dtype(), joined.mutable_at(offset), element->data(), element->size());
}

}  // namespace

bool fits(const Shape& shape, const PartialShape& declared) {
  const auto agree = [](int64_t size, int64_t wanted) { return wanted < 0 || size == wanted; };
  return !declared.has_rank() || std::ranges::equal(shape, declared.dims(), agree);
}

Shape row_shape(const Value& tensor) {
  require_rank_at_least(tensor, 1, "the tensor to cut into elements");
  return tensor.shape().slice(1, tensor.rank());
}

Shape row_shape(const Value& tensor, const Value& indices) {
  Shape shape = row_shape(tensor);
  require_rank(indices, 1, "indices");
  if (indices.size() != tensor.dim(0)) {
    throw invalid_argument("there are {} indices for the {} rows of {}", indices.size(),
                           tensor.dim(0), tensor);
  }
  return shape;
}

Value row(const Value& tensor, int64_t index, const Shape& shape) {
  return tensor.view(index * shape.num_elements(), shape);
}

std::vector<Value> split_rows(const Value& tensor, const Value& lengths) {
  const int64_t width = row_shape(tensor).num_elements();
  require_rank(lengths, 1, "lengths");
  std::vector<Value> parts;
  parts.reserve(lengths.size());
  Shape shape = tensor.shape();
  int64_t first = 0;
  for (const int64_t length : lengths.elements<int64_t>()) {
    if (length < 0) throw invalid_argument("lengths must not be negative, got {}", length);
    if (length > tensor.dim(0) - first) {
      throw invalid_argument("the lengths add up to more than the {} rows of {}", tensor.dim(0),
                             tensor);
    }
    shape[0] = length;
    parts.push_back(tensor.view(first * width, shape));
    first += length;
  }
  if (first != tensor.dim(0)) {
    throw invalid_argument("the lengths add up to {}, but {} has {} rows", first, tensor,
                           tensor.dim(0));
  }
  return parts;
}

Value stack_rows(DType dtype, int64_t count, const Shape& shape,
                 FunctionRef<const Value*(int64_t)> element) {
  Value stacked(dtype, Shape{count} + shape);
  const int64_t width = shape.num_elements();
  for (int64_t i = 0; i < count; ++i) put(stacked, i * width, shape, i, element(i));
  return stacked;
}

Value concat_rows(DType dtype, std::span<const int64_t> lengths, const Shape& rest,
                  FunctionRef<const Value*(int64_t)> element) {
  Shape shape = Shape{0} + rest;
  for (const int64_t length : lengths) {
    if (length < 0) throw invalid_argument("lengths must not be negative, got {}", length);
    shape[0] = checked_add(shape[0], length);
  }
  Value joined(dtype, shape);
  int64_t offset = 0;
  for (int64_t i = 0; i < std::ssize(lengths); ++i) {
    shape[0] = lengths[i];
    put(joined, offset, shape, i, element(i));
    offset += shape.num_elements();
  }
  return joined;
}

}  // namespace brook::ops
