// Reductions over a set of axes.

#include "compute/cast.h"
#include "compute/reduce.h"
#include "ops/math/elementwise.h"

namespace brook::ops::math {
namespace {

using compute::Reduction;

// In [0, rank).
Dims checked_axes(const Value& given, int rank) {
  Dims axes;
  SmallVector<bool, 16> is_seen(rank, false);
  for (int64_t i = 0; i < given.size(); ++i) {
    const int axis = normalize_axis(given.int_at(i), rank);
    if (is_seen[axis])
      throw invalid_argument("axis {} is given twice in {}", axis, given.to_dims());
    is_seen[axis] = true;
    axes.push_back(axis);
  }
  return axes;
}

Shape reduced_shape(Shape shape, const Dims& axes, bool keep_dims) {
  constexpr int64_t kDropped = -2;
  for (const int64_t axis : axes) shape[axis] = keep_dims ? 1 : kDropped;
  shape.resize(static_cast<int>(std::remove(shape.begin(), shape.end(), kDropped) - shape.begin()));
  return shape;
}

void reduction_shape(ShapeContext& c) {
  const PartialShape& input = c.input(0);
  if (!input.has_rank()) return;
  const bool keep_dims = c.attrs()["keep_dims"].as_bool();
  const int64_t count = c.input(1).num_elements();
  if (const std::optional<Value> axes = c.constant(1)) {
    c.set_output(0, reduced_shape(input.dims(), checked_axes(*axes, input.rank()), keep_dims));
  } else if (keep_dims) {
    c.set_output(0, PartialShape::unknown(input.rank()));
  } else if (count != kUnknown && count <= input.rank()) {
    c.set_output(0, PartialShape::unknown(input.rank() - static_cast<int>(count)));
  }
}

template <Reduction kReduction>
Value reduce_with(const Value& x, const Dims& axes) {
  return axes.empty() ? x : compute::reduce(kReduction, x, axes);
}

// In float32 for the half types, whose squares would overflow.
Value sum_of_squares(const Value& x, const Dims& axes) {
  const Value real = is_complex(x.dtype()) ? compute::map(Elementwise::kAbs, {x})
                                           : compute::cast(x, arithmetic_dtype(x.dtype()));
  return compute::reduce(Reduction::kSum, compute::map(Elementwise::kSquare, {real}), axes);
}

Value euclidean_norm(const Value& x, const Dims& axes) {
  const Value sum =
      sum_of_squares(is_integer(x.dtype()) ? compute::cast(x, DType::kFloat64) : x, axes);
  return compute::cast(compute::map(Elementwise::kSqrt, {sum}), x.dtype());
}

// `kReduce` keeps the reduced axes, with size 1.
template <Value (*kReduce)(const Value&, const Dims&)>
class ReductionKernel {
 public:
  explicit ReductionKernel(const Attrs& attrs) : keep_dims_(attrs["keep_dims"].as_bool()) {}

  void operator()(KernelContext& c) const {
    const Value& x = c.input(0);
    const Dims axes = checked_axes(c.input(1), x.rank());
    c.set_output(0, kReduce(x, axes).reshaped(reduced_shape(x.shape(), axes, keep_dims_)));
  }

 private:
  bool keep_dims_;
};

void l2_loss_kernel(KernelContext& c) {
  const Value& t = c.input(0);
  const Value sum = sum_of_squares(t.reshaped({t.size()}), {0});
  c.set_output(0, compute::cast(Value::scalar(sum.double_at(0) / 2), t.dtype()));
}

// A bool vector with an entry for each axis of the input.
Tensor is_axis_reduced(const GradientContext& c) {
  const Tensor rank = size_of(c.input_shape(0));
  const Tensor axes = cast(c.input(1), DType::kInt32);
  return unsorted_segment_sum(ones_like(axes), floormod(axes, rank), rank) > 0;
}

// Gives `y`, which is shaped like the output, axes of size 1 so that it broadcasts to the input.
Tensor with_reduced_axes(const GradientContext& c, Tensor y) {
  if (c.attrs()["keep_dims"].as_bool() || c.static_output_shape(0).rank() == 0) return y;
  const int rank = c.static_input_shape(0).rank();
  const Value known = static_value(c.input(1));
  if (known.defined() && known.size() == 1) return expand_dims(y, known.int_at(0));
  if (!known.defined() || rank == kUnknown)
    return reshape(y, where(is_axis_reduced(c), 1, c.input_shape(0)));
  Dims axes = checked_axes(known, rank);
  std::sort(axes.begin(), axes.end());
  for (const int64_t axis : axes) y = expand_dims(y, axis);
  return y;
}

Gradients sum_gradient(const GradientContext& c) {
  return {broadcast_to(with_reduced_axes(c, c.output_gradient(0)), c.input_shape(0))};
}

// The number of inputs that go into each output.
Tensor group_size(const GradientContext& c) {
  const int64_t inputs = c.static_input_shape(0).num_elements();
  const int64_t outputs = c.static_output_shape(0).num_elements();
  if (inputs > 0 && outputs > 0) return tensor(inputs / outputs);
  return reduce_prod(cast(where(is_axis_reduced(c), c.input_shape(0), 1), DType::kInt64), 0);
}

Gradients mean_gradient(const GradientContext& c) {
  const DType dtype = c.input_dtype(0);
  const DType wide = arithmetic_dtype(dtype);  // A count may be too large for float16.
  const Tensor share = op("RealDiv", {cast(c.output_gradient(0), wide), cast(group_size(c), wide)});
  return {broadcast_to(with_reduced_axes(c, cast(share, dtype)), c.input_shape(0))};
}

// Ties share the gradient evenly.
Gradients extremum_gradient(const GradientContext& c) {
  const Tensor x = c.input(0);
  const Tensor is_chosen = cast(equal(x, with_reduced_axes(c, c.output(0))), x.dtype());
  const Tensor ties = reduce_sum(is_chosen, c.input(1), {.keepdims = true});
  return {is_chosen * op("RealDiv", {with_reduced_axes(c, c.output_gradient(0)), ties})};
}

// Each element's slope is the product of the others in its group. Dividing it out of the result
// would fail at zeros, so the groups are laid out as columns and scanned from both ends.
Gradients product_gradient(const GradientContext& c) {
  const Tensor is_reduced = is_axis_reduced(c);
  const Tensor order =
      reshape(concat({where(is_reduced), where(logical_not(is_reduced))}, 0), {-1});
  const Tensor moved = transpose(c.input(0), order);
  const Tensor groups = size_of(c.output_gradient(0), DType::kInt64);
  const Tensor columns = reshape(moved, stack({group_size(c), groups}));
  const Tensor others = cumprod(columns, 0, {.exclusive = true}) *
                        cumprod(columns, 0, {.exclusive = true, .reverse = true});
  const Tensor slope =
      transpose(reshape(others, shape_of(moved)), op("InvertPermutation", {order}));
  return {with_reduced_axes(c, c.output_gradient(0)) * conj(slope)};
}

Gradients euclidean_norm_gradient(const GradientContext& c) {
  const Tensor scale = real(c.output_gradient(0)) / real(c.output(0));
  return {c.input(0) * with_reduced_axes(c, cast(scale, c.input_dtype(0)))};
}

Gradients l2_loss_gradient(const GradientContext& c) { return {c.input(0) * c.output_gradient(0)}; }

// Reduces bools if there are no `types`.
OpBuilder add_reduction(OpRegistry& registry, std::string_view name, std::string_view types = {}) {
  OpBuilder builder = registry.add(name);
  builder.input(types.empty() ? "input: bool" : "input: T")
      .input("reduction_indices: Tidx")
      .output(types.empty() ? "output: bool" : "output: T")
      .attr("keep_dims: bool = false");
  if (!types.empty()) builder.attr(types);
  return builder.attr("Tidx: {int32, int64} = int32").shape(reduction_shape);
}

template <Reduction kReduction>
using KernelFor = ReductionKernel<reduce_with<kReduction>>;

}  // namespace

void register_reduction_ops(OpRegistry& registry) {
  using enum Reduction;
  constexpr Keeps kKeepsAxes = {.inputs = {1}};
  add_reduction(registry, "Sum", kNumbers)
      .kernel<KernelFor<kSum>>()
      .gradient(sum_gradient, kKeepsAxes);
  add_reduction(registry, "Mean", kNumbers)
      .kernel<KernelFor<kMean>>()
      .gradient(mean_gradient, kKeepsAxes);
  add_reduction(registry, "Prod", kNumbers)
      .kernel<KernelFor<kProduct>>()
      .gradient(product_gradient, kKeepsInputs);
  add_reduction(registry, "Min", kRealNumbers)
      .kernel<KernelFor<kMin>>()
      .gradient(extremum_gradient, kKeepsAll);
  add_reduction(registry, "Max", kRealNumbers)
      .kernel<KernelFor<kMax>>()
      .gradient(extremum_gradient, kKeepsAll);
  add_reduction(registry, "All").kernel<KernelFor<kMin>>().not_differentiable();
  add_reduction(registry, "Any").kernel<KernelFor<kMax>>().not_differentiable();
  add_reduction(registry, "EuclideanNorm", kNumbers)
      .kernel<ReductionKernel<euclidean_norm>>()
      .gradient(euclidean_norm_gradient, kKeepsAll);
  registry.add("L2Loss")
      .input("t: T")
      .output("output: T")
      .attr(kFloats)
      .shape(scalar_shape)
      .kernel(l2_loss_kernel)
      .gradient(l2_loss_gradient, kKeepsInputs);
}

}  // namespace brook::ops::math
