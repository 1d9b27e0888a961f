// Ops that make and gather ragged tensors, and list their entries.

#include <array>
#include <cmath>

#include "compute/cast.h"
#include "ops/op.h"
#include "ops/room.h"
#include "ops/sparse/coordinates.h"
#include "ops/sparse/families.h"
#include "ops/sparse/splits.h"

namespace brook::ops {
namespace {

using Splits = std::vector<int64_t>;

// The first `levels` inputs, outermost first. The input after them holds the values.
std::vector<Splits> nested_splits(const KernelContext& c, int levels) {
  require_rank_at_least(c.input(levels), 1, "the values");
  std::vector<Splits> nested(levels);
  int64_t items = c.input(levels).dim(0);
  for (int level = levels - 1; level >= 0; --level) {
    nested[level] = row_splits(c.input(level), items);
    items = std::ssize(nested[level]) - 1;
  }
  return nested;
}

void gather_shape(ShapeContext& c) {
  const int last = c.num_outputs() - 1;
  for (int i = 0; i < last; ++i) c.set_output(i, {kUnknown});
  c.set_output(last,
               PartialShape{kUnknown} + c.input(c.num_inputs() - 2).with_rank_at_least(1).slice(1));
}

void gather_kernel(KernelContext& c) {
  const int levels = c.num_inputs() - 2;
  const std::vector<Splits> nested = nested_splits(c, levels);
  const Value& indices = c.input(levels + 1);
  if (c.num_outputs() != levels + indices.rank()) {
    throw invalid_argument("OUTPUT_RAGGED_RANK must be {} for indices of rank {}, got {}",
                           levels + indices.rank() - 1, indices.rank(), c.num_outputs() - 1);
  }
  std::vector<int64_t> rows(indices.size());
  for (int64_t i = 0; i < indices.size(); ++i) {
    rows[i] = indices.int_at(i);
    if (rows[i] >= 0 && rows[i] < std::ssize(nested[0]) - 1) continue;
    throw invalid_argument("index {} is not in [0, {})", rows[i], nested[0].size() - 1);
  }
  // Output i splits axis i of the result, so a scalar index leaves none for the first level.
  for (int axis = 1; axis < indices.rank(); ++axis) {
    Value splits(DType::kInt64, {checked_add(product(indices.shape(), 0, axis), 1)});
    for (int64_t i = 0; i < splits.size(); ++i)
      splits.mutable_data<int64_t>()[i] = i * indices.dim(axis);
    c.set_output(axis - 1, Value::integers(c.output_dtype(axis - 1), splits.elements<int64_t>()));
  }
  int output = indices.rank() - 1;
  for (const Splits& from : nested) {
    Splits splits = {0};
    std::vector<int64_t> items;
    for (const int64_t row : rows) {
      expect_items<int64_t>(from[row + 1] - from[row]);
      for (int64_t item = from[row]; item < from[row + 1]; ++item) items.push_back(item);
      splits.push_back(std::ssize(items));
    }
    if (output >= 0) c.set_output(output, Value::integers(c.output_dtype(output), splits));
    ++output;
    rows = std::move(items);
  }
  c.set_output(output, take_rows(c.input(levels), rows));
}

Gradients gather_gradient(const GradientContext& c) {
  const int values = c.num_inputs() - 2;
  const Tensor shape = c.input_shape(values);
  std::vector<Tensor> inputs;
  for (int i = 0; i < c.num_inputs(); ++i)
    inputs.push_back(i == values ? range(shape[0]) : c.input(i));
  const Tensor rows =
      apply_op("RaggedGather", inputs, c.attrs().only({"OUTPUT_RAGGED_RANK"})).back();
  Gradients gradients(values);
  gradients.emplace_back(IndexedSlices{c.output_gradient(c.num_outputs() - 1), rows, shape});
  return gradients;
}

template <class T>
int64_t range_size(T start, T limit, T delta) {
  if (delta == 0) throw invalid_argument("delta must not be 0");
  if (delta > 0 ? limit <= start : limit >= start) return 0;
  double size = 0;
  if constexpr (std::is_integral_v<T>) {
    const auto distance = [](T a, T b) {
      return static_cast<uint64_t>(std::max(a, b)) - static_cast<uint64_t>(std::min(a, b));
    };
    const uint64_t steps = (distance(start, limit) - 1) / distance(0, delta);
    size = static_cast<double>(steps) + 1;
  } else {
    size = std::ceil(std::abs((limit - start) / delta));
  }
  if (size < 0x1p53) return static_cast<int64_t>(size);
  throw invalid_argument("the range from {} to {} by {} is too long", start, limit, delta);
}

void range_shape(ShapeContext& c) {
  c.set_output(0, {kUnknown});
  c.set_output(1, {kUnknown});
}

int64_t range_rows(const KernelContext& c) {
  Shape shape;
  for (int i = 0; i < 3; ++i) {
    if (shape.rank() == 0) shape = c.input(i).shape();
    if (c.input(i).rank() == 0 || (c.input(i).shape() == shape && shape.rank() == 1)) continue;
    throw invalid_argument(
        "starts, limits and deltas must be scalars, or vectors of one size, got {}, {} and {}",
        c.input(0), c.input(1), c.input(2));
  }
  return shape.num_elements();
}

void range_kernel(KernelContext& c) {
  const int64_t rows = range_rows(c);
  const DType dtype = arithmetic_dtype(c.output_dtype(1));
  const std::array<Value, 3> bounds = {compute::cast(c.input(0), dtype),
                                       compute::cast(c.input(1), dtype),
                                       compute::cast(c.input(2), dtype)};
  dispatch(kFloatTypes | kIndexTypes, dtype, [&]<class T>() {
    const auto bound = [&](int i, int64_t row) {
      return bounds[i].data<T>()[bounds[i].rank() == 0 ? 0 : row];
    };
    Splits splits = {0};
    for (int64_t row = 0; row < rows; ++row) {
      splits.push_back(
          checked_add(splits.back(), range_size(bound(0, row), bound(1, row), bound(2, row))));
    }
    c.set_output(0, Value::integers(c.output_dtype(0), splits));
    Value values(dtype, {splits.back()});
    T* const out = values.mutable_data<T>();
    for (int64_t row = 0; row < rows; ++row) {
      for (int64_t i = splits[row]; i < splits[row + 1]; ++i) {
        out[i] = i == splits[row] ? bound(0, row) : out[i - 1] + bound(2, row);
      }
    }
    c.set_output(1, compute::cast(values, c.output_dtype(1)));
  });
}

void to_sparse_shape(ShapeContext& c) {
  const int levels = c.num_inputs() - 1;
  const PartialShape values = c.input(levels).with_rank_at_least(1);
  const int64_t rank = values.has_rank() ? levels + values.rank() : kUnknown;
  c.set_output(0, {values.num_elements(), rank});
  c.set_output(1, {values.num_elements()});
  c.set_output(2, {rank});
}

void to_sparse_kernel(KernelContext& c) {
  const int levels = c.num_inputs() - 1;
  const std::vector<Splits> nested = nested_splits(c, levels);
  const Value& values = c.input(levels);
  Shape shape = {std::ssize(nested[0]) - 1};
  for (const Splits& splits : nested) {
    int64_t longest = 0;
    for (size_t i = 1; i < splits.size(); ++i)
      longest = std::max(longest, splits[i] - splits[i - 1]);
    shape.push_back(longest);
  }
  shape = shape + values.shape().slice(1, values.rank());
  auto* out = c.allocate_output(0, {values.size(), shape.rank()}).mutable_data<int64_t>();
  Dims rows(levels, 0);  // At each level, the row that holds the current value.
  for (int64_t i = 0; i < values.size(); ++i, out += shape.rank()) {
    int64_t item = i;
    for (int axis = shape.rank() - 1; axis > levels; --axis) {
      out[axis] = item % shape[axis];
      item /= shape[axis];
    }
    for (int level = levels - 1; level >= 0; --level) {
      while (nested[level][rows[level] + 1] <= item) ++rows[level];
      out[level + 1] = item - nested[level][rows[level]];
      item = rows[level];
    }
    out[0] = item;
  }
  c.set_output(1, values.reshaped({values.size()}));
  c.set_output(2, Value::integers(DType::kInt64, shape));
}

Gradients to_sparse_gradient(const GradientContext& c) {
  const int values = c.num_inputs() - 1;
  Gradients gradients(values);
  gradients.emplace_back(reshape(c.output_gradient(1), c.input_shape(values)));
  return gradients;
}

}  // namespace

void register_ragged_ops(OpRegistry& registry) {
  registry.add("RaggedGather")
      .input("params_nested_splits: PARAMS_RAGGED_RANK * Tsplits")
      .input("params_dense_values: Tvalues")
      .input("indices: Tindices")
      .output("output_nested_splits: OUTPUT_RAGGED_RANK * Tsplits")
      .output("output_dense_values: Tvalues")
      .attr("Tvalues: type")
      .attr("Tindices: {int32, int64}")
      .attr("Tsplits: {int32, int64} = int64")
      .attr("PARAMS_RAGGED_RANK: int >= 1")
      .attr("OUTPUT_RAGGED_RANK: int >= 0")
      .shape(gather_shape)
      .kernel(gather_kernel)
      .gradient(gather_gradient, {.inputs = IndexSet::all()});
  registry.add("RaggedRange")
      .input("starts: T")
      .input("limits: T")
      .input("deltas: T")
      .output("rt_nested_splits: Tsplits")
      .output("rt_dense_values: T")
      .attr("T: {bfloat16, float, double, int32, int64} = int32")
      .attr("Tsplits: {int32, int64} = int64")
      .shape(range_shape)
      .kernel(range_kernel)
      .not_differentiable();
  registry.add("RaggedTensorToSparse")
      .input("rt_nested_splits: RAGGED_RANK * Tsplits")
      .input("rt_dense_values: T")
      .output("sparse_indices: int64")
      .output("sparse_values: T")
      .output("sparse_dense_shape: int64")
      .attr("RAGGED_RANK: int >= 1")
      .attr("T: type")
      .attr("Tsplits: {int32, int64} = int64")
      .shape(to_sparse_shape)
      .kernel(to_sparse_kernel)
      .gradient(to_sparse_gradient);
}

}  // namespace brook::ops
