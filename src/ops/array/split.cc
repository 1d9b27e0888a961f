// Ops that cut a tensor into parts along an axis.

#include "compute/region.h"
#include "ops/array/dims.h"
#include "ops/array/families.h"
#include "ops/op.h"

namespace brook::ops {
namespace {

// Hands out consecutive parts of a tensor as the outputs of a kernel.
class Cutter {
 public:
  Cutter(KernelContext& c, const Value& x, int axis)
      : c_(c), x_(x), rows_(x.size() == 0 ? 0 : product(x.shape(), 0, axis)) {}

  void cut(int output, const Shape& shape) {
    const int64_t width = rows_ == 0 ? 0 : shape.num_elements() / rows_;
    const int64_t first = column_;
    column_ += width;
    if (!c_.is_output_used(output)) return;
    if (rows_ == 1 || (rows_ > 0 && rows_ * width == x_.size())) {
      return c_.set_output(output, x_.view(first, shape));
    }
    Value& part = c_.allocate_output(output, shape);
    if (width == 0) return;
    compute::copy_runs(x_.dtype(), part.mutable_data(), width, x_.at(first), x_.size() / rows_,
                       rows_, width);
  }

 private:
  KernelContext& c_;
  const Value& x_;
  int64_t rows_;  // The product of the axes before the one that is cut.
  int64_t column_ = 0;
};

void set_all_outputs(ShapeContext& c, const PartialShape& shape) {
  for (int i = 0; i < c.num_outputs(); ++i) c.set_output(i, shape);
}

std::vector<Tensor> output_gradients(const GradientContext& c) {
  std::vector<Tensor> result;
  for (int i = 0; i < c.num_outputs(); ++i) result.push_back(c.output_gradient(i));
  return result;
}

Tensor joined_gradients(const GradientContext& c, int axis_input) {
  if (c.num_outputs() == 1) return c.output_gradient(0);
  return concat(output_gradients(c), c.input(axis_input));
}

int split_axis(const Value& axis, const Shape& shape) {
  return normalize_axis(scalar_int(axis, "split_dim"), shape.rank());
}

Shape equal_part(Shape shape, int axis, int count) {
  if (!is_divisible(shape[axis], count)) {
    throw invalid_argument("cannot split axis {} of shape {} into {} equal parts", axis, shape,
                           count);
  }
  shape[axis] = divide_dims(shape[axis], count);
  return shape;
}

void split_shape(ShapeContext& c) {
  const PartialShape& input = c.input(1);
  const auto axis = c.constant(0);
  if (!axis || !input.has_rank()) return set_all_outputs(c, PartialShape::unknown(input.rank()));
  set_all_outputs(c, equal_part(input.dims(), split_axis(*axis, input.dims()), c.num_outputs()));
}

void split_kernel(KernelContext& c) {
  const Value& x = c.input(1);
  require_rank(c.input(0), 0, "split_dim");
  const int axis = split_axis(c.input(0), x.shape());
  const Shape shape = equal_part(x.shape(), axis, c.num_outputs());
  Cutter cutter(c, x, axis);
  for (int i = 0; i < c.num_outputs(); ++i) cutter.cut(i, shape);
}

Gradients split_gradient(const GradientContext& c) { return {Gradient(), joined_gradients(c, 0)}; }

// The sizes of `count` parts of an axis of size `total`, with a -1 worked out if `total` is known.
Dims split_sizes_of(const Value& given, int64_t total, int count) {
  if (given.rank() != 1 || given.size() != count) {
    throw invalid_argument("size_splits must be a vector of {} sizes, got shape {}", count,
                           given.shape());
  }
  Dims sizes = given.to_dims();
  int64_t* rest = nullptr;
  int64_t sum = 0;
  for (int64_t& size : sizes) {
    if (size < -1 || (size == -1 && rest != nullptr)) {
      throw invalid_argument("size_splits may hold one -1 and no other negative size, got {}",
                             sizes);
    }
    if (size == -1) rest = &size;
    sum = checked_add(sum, std::max<int64_t>(size, 0));
  }
  if (total == kUnknown) return sizes;
  if (rest == nullptr ? sum != total : sum > total) {
    throw invalid_argument("size_splits {} must add up to {}, the size of the axis", sizes, total);
  }
  if (rest != nullptr) *rest = total - sum;
  return sizes;
}

void split_v_shape(ShapeContext& c) {
  const PartialShape& input = c.input(0);
  const auto given_axis = c.constant(2);
  if (!given_axis || !input.has_rank()) {
    return set_all_outputs(c, PartialShape::unknown(input.rank()));
  }
  Shape shape = input.dims();
  const int axis = split_axis(*given_axis, shape);
  const auto given_sizes = c.constant(1);
  const Dims sizes = given_sizes ? split_sizes_of(*given_sizes, shape[axis], c.num_outputs())
                                 : c.input_as_shape(1).with_rank(c.num_outputs()).dims();
  for (int i = 0; i < c.num_outputs(); ++i) {
    shape[axis] = sizes[i];
    c.set_output(i, shape);
  }
}

void split_v_kernel(KernelContext& c) {
  const Value& x = c.input(0);
  Shape shape = x.shape();
  const int axis = split_axis(c.input(2), shape);
  const Dims sizes = split_sizes_of(c.input(1), shape[axis], c.num_outputs());
  Cutter cutter(c, x, axis);
  for (int i = 0; i < c.num_outputs(); ++i) {
    shape[axis] = sizes[i];
    cutter.cut(i, shape);
  }
}

Gradients split_v_gradient(const GradientContext& c) { return {joined_gradients(c, 2)}; }

Shape unpacked(Shape shape, int axis, int count) {
  if (!dims_agree(shape[axis], count)) {
    throw invalid_argument("cannot unstack axis {} of shape {} into {} tensors", axis, shape,
                           count);
  }
  shape.erase(axis);
  return shape;
}

void unpack_shape(ShapeContext& c) {
  if (!c.input(0).has_rank()) return;
  const int axis = normalize_axis(c.attrs()["axis"].as_int(), c.input(0).rank());
  set_all_outputs(c, unpacked(c.input(0).dims(), axis, c.num_outputs()));
}

struct UnpackKernel {
  explicit UnpackKernel(const Attrs& attrs) : given_axis(attrs["axis"].as_int()) {}

  void operator()(KernelContext& c) const {
    const Value& x = c.input(0);
    const int axis = normalize_axis(given_axis, x.rank());
    const Shape shape = unpacked(x.shape(), axis, c.num_outputs());
    Cutter cutter(c, x, axis);
    for (int i = 0; i < c.num_outputs(); ++i) cutter.cut(i, shape);
  }

  int64_t given_axis;
};

Gradients unpack_gradient(const GradientContext& c) {
  return {op("Pack", output_gradients(c), c.attrs().only({"axis"}))};
}

}  // namespace

void register_split_ops(OpRegistry& registry) {
  registry.add("Split")
      .input("split_dim: int32")
      .input("value: T")
      .output("output: num_split * T")
      .attr("num_split: int >= 1")
      .attr("T: type")
      .shape(split_shape)
      .kernel(split_kernel)
      .gradient(split_gradient, {.inputs = {0}});
  registry.add("SplitV")
      .input("value: T")
      .input("size_splits: Tlen")
      .input("split_dim: int32")
      .output("output: num_split * T")
      .attr("num_split: int >= 1")
      .attr("T: type")
      .attr("Tlen: {int8, int32, int64} = int64")
      .shape(split_v_shape)
      .kernel(split_v_kernel)
      .gradient(split_v_gradient, {.inputs = {2}});
  registry.add("Unpack")
      .input("value: T")
      .output("output: num * T")
      .attr("num: int >= 0")
      .attr("T: type")
      .attr("axis: int = 0")
      .shape(unpack_shape)
      .kernel<UnpackKernel>()
      .gradient(unpack_gradient);
}

}  // namespace brook::ops
