// Sorting values into bins, and counting them.

#include <cmath>

#include "compute/cast.h"
#include "compute/rows.h"
#include "ops/math/families.h"
#include "ops/op.h"

namespace brook::ops::math {
namespace {

// A private int64 copy, to be overwritten with bins.
Value writable_indices(const Value& x) {
  Value indices = compute::cast(x, DType::kInt64);
  indices.make_unique();
  return indices;
}

// A vector of `size` totals. With no `weights`, each entry of `bins` counts 1.
Value add_up(compute::Combine combine, const Value& bins, const Value& weights, DType dtype,
             int64_t size) {
  Value totals = Value::zeros(dtype, {size});
  compute::scatter_rows(combine, totals, weights.defined() ? weights : Value::number(dtype, 1),
                        bins.elements<int64_t>(), 1);
  return totals;
}

// Counts each row of a matrix apart if `by_row`. Values of `size` or more are dropped.
void count_bins(KernelContext& c, bool by_row, bool is_binary) {
  const Value& values = c.input(0);
  require_rank(c.input(1), 0, "size");
  const int64_t size = c.input(1).int_at(0);
  if (size < 0) throw invalid_argument("size must not be negative, got {}", size);
  const Value& weights = c.input(2);
  if (weights.size() != 0) require_same_shape(weights, "weights", values, "the values");

  const Shape shape = by_row ? Shape{values.dim(0), size} : Shape{size};
  const int64_t total = shape.num_elements();
  Value bins = writable_indices(values);
  int64_t* bin = bins.mutable_data<int64_t>();
  for (int64_t i = 0; i < bins.size(); ++i) {
    if (bin[i] < 0)
      throw invalid_argument("cannot count the negative value {}, at index {}", bin[i], i);
    bin[i] = bin[i] >= size ? -1 : bin[i] + (by_row ? i / values.dim(1) * size : 0);
  }
  const Value totals =
      add_up(is_binary ? compute::Combine::kAssign : compute::Combine::kAdd, bins,
             is_binary || weights.size() == 0 ? Value() : weights, weights.dtype(), total);
  c.set_output(0, totals.reshaped(shape));
}

void bincount_shape(ShapeContext& c) { c.set_output(0, {constant_size(c, 1)}); }

void bincount_kernel(KernelContext& c) { count_bins(c, false, false); }

void dense_bincount_shape(ShapeContext& c) {
  const PartialShape& input = c.input(0);
  if (input.rank() == 2) {
    c.set_output(0, {input.dim(0), constant_size(c, 1)});
  } else if (input.has_rank()) {
    bincount_shape(c);
  }
}

void dense_bincount_kernel(KernelContext& c) {
  const Value& input = c.input(0);
  if (input.rank() > 2)
    throw invalid_argument("input must have rank 2 or less, got shape {}", input.shape());
  count_bins(c, input.rank() == 2, c.attrs()["binary_output"].as_bool());
}

void histogram_shape(ShapeContext& c) { c.set_output(0, {constant_size(c, 2)}); }

// Values outside the range go to the nearest bin.
void histogram_kernel(KernelContext& c) {
  const Value& range = c.input(1);
  if (range.shape() != Shape{2})
    throw invalid_argument("value_range must have shape [2], got {}", range.shape());
  const double low = range.double_at(0);
  const double high = range.double_at(1);
  if (!(low < high)) throw invalid_argument("value_range must increase, got [{}, {}]", low, high);
  require_rank(c.input(2), 0, "nbins");
  const int64_t count = c.input(2).int_at(0);
  if (count <= 0) throw invalid_argument("nbins must be positive, got {}", count);

  const double width = (high - low) / static_cast<double>(count);
  const Value values = compute::cast(c.input(0), DType::kFloat64);
  Value bins(DType::kInt64, values.shape());
  for (int64_t i = 0; i < values.size(); ++i) {
    const double value = values.data<double>()[i];
    if (std::isnan(value)) throw invalid_argument("values must not hold NaN, found at index {}", i);
    const double place = std::fmin((value - low) / width, static_cast<double>(count - 1));
    bins.mutable_data<int64_t>()[i] = place > 0 ? static_cast<int64_t>(place) : 0;
  }
  c.set_output(0, add_up(compute::Combine::kAdd, bins, Value(), c.output_dtype(0), count));
}

// Compares in float32, as TensorFlow does, unless the input is float64.
void bucketize_kernel(KernelContext& c) {
  const std::vector<float>& boundaries = c.attrs()["boundaries"].as_floats();
  if (!std::is_sorted(boundaries.begin(), boundaries.end()))
    throw invalid_argument("boundaries must be sorted");
  const Value input =
      is_integer(c.input(0).dtype()) ? compute::cast(c.input(0), DType::kFloat32) : c.input(0);
  int32_t* out = c.allocate_output(0, input.shape()).mutable_data<int32_t>();
  dispatch(kFloatTypes, input.dtype(), [&]<class T>() {
    for (const T value : input.elements<T>()) {
      *out++ = static_cast<int32_t>(std::upper_bound(boundaries.begin(), boundaries.end(), value) -
                                    boundaries.begin());
    }
  });
}

}  // namespace

void register_histogram_ops(OpRegistry& registry) {
  constexpr std::string_view kTypes = "T: {int32, int64, float, double}";
  registry.add("Bincount")
      .input("arr: int32")
      .input("size: int32")
      .input("weights: T")
      .output("bins: T")
      .attr(kTypes)
      .shape(bincount_shape)
      .kernel(bincount_kernel);
  registry.add("DenseBincount")
      .input("input: Tidx")
      .input("size: Tidx")
      .input("weights: T")
      .output("output: T")
      .attr("Tidx: {int32, int64}")
      .attr(kTypes)
      .attr("binary_output: bool = false")
      .shape(dense_bincount_shape)
      .kernel(dense_bincount_kernel);
  registry.add("HistogramFixedWidth")
      .input("values: T")
      .input("value_range: T")
      .input("nbins: int32")
      .output("out: dtype")
      .attr(kTypes)
      .attr("dtype: {int32, int64} = int32")
      .shape(histogram_shape)
      .kernel(histogram_kernel)
      .not_differentiable();
  registry.add("Bucketize")
      .input("input: T")
      .output("output: int32")
      .attr(kTypes)
      .attr("boundaries: list(float)")
      .shape(unchanged_shape)
      .kernel(bucketize_kernel)
      .not_differentiable();
}

}  // namespace brook::ops::math
