#include "ops/array/indexing.h"

#include "compute/cast.h"
#include "compute/rows.h"
#include "ops/array/dims.h"
#include "ops/op.h"

namespace brook::ops {
namespace {

// The coordinates of the element at a flat index, for messages.
Dims coordinates(int64_t index, const Shape& shape) {
  Dims result(shape.rank(), 0);
  for (int axis = shape.rank() - 1; axis >= 0; --axis) {
    result[axis] = index % shape[axis];
    index /= shape[axis];
  }
  return result;
}

struct GatherAxes {
  int axis;
  int batch_dims;
};

GatherAxes gather_axes(const Shape& params, const Shape& indices, int64_t axis,
                       int64_t batch_dims) {
  if (params.rank() == 0) throw invalid_argument("cannot gather from a scalar");
  if (batch_dims < -indices.rank() || batch_dims > indices.rank()) {
    throw invalid_argument("batch_dims is {}, but indices has shape {}", batch_dims, indices);
  }
  const GatherAxes result = {
      normalize_axis(axis, params.rank()),
      static_cast<int>(batch_dims < 0 ? batch_dims + indices.rank() : batch_dims)};
  if (result.batch_dims > result.axis) {
    throw invalid_argument("batch_dims {} must not exceed axis {}", result.batch_dims, result.axis);
  }
  for (int i = 0; i < result.batch_dims; ++i) {
    if (dims_agree(params[i], indices[i])) continue;
    throw invalid_argument(
        "params of shape {} and indices of shape {} must share their first {} axes", params,
        indices, result.batch_dims);
  }
  return result;
}

Shape gathered_dims(const Shape& params, const Shape& indices, GatherAxes axes) {
  Shape shape = params.slice(0, axes.axis);
  for (int i = 0; i < axes.batch_dims; ++i) shape[i] = std::max(shape[i], indices[i]);
  shape.append(std::span<const int64_t>(indices).subspan(axes.batch_dims));
  shape.append(std::span<const int64_t>(params).subspan(axes.axis + 1));
  return shape;
}

// `indices.back()` must be known.
Shape gathered_nd_dims(const Shape& params, const Shape& indices) {
  if (params.rank() == 0 || indices.rank() == 0 || indices.back() > params.rank()) {
    throw invalid_argument(
        "the last axis of indices must hold coordinates in the tensor's leading axes, but indices "
        "has shape {} and the tensor {}",
        indices, params);
  }
  return indices.slice(0, indices.rank() - 1) +
         params.slice(static_cast<int>(indices.back()), params.rank());
}

// The rows that `indices` names, with the axes of `shape` that it indexes seen as one.
Value rows_at(const Value& indices, const Shape& shape, BadIndices policy) {
  const int depth = static_cast<int>(indices.dim(-1));
  const Value wide = compute::cast(indices, DType::kInt64);
  Value rows(DType::kInt64, indices.shape().slice(0, indices.rank() - 1));
  for (int64_t i = 0; i < rows.size(); ++i) {
    const std::span<const int64_t> index(wide.data<int64_t>() + i * depth, depth);
    int64_t row = 0;
    for (int axis = 0; axis < depth && row != compute::kNoRow; ++axis) {
      const bool is_inside = index[axis] >= 0 && index[axis] < shape[axis];
      row = is_inside ? row * shape[axis] + index[axis] : compute::kNoRow;
    }
    if (row == compute::kNoRow && policy == BadIndices::kError) {
      throw invalid_argument("indices{} = {} does not index into shape {}",
                             coordinates(i, rows.shape()), index, shape);
    }
    rows.mutable_data<int64_t>()[i] = row;
  }
  return rows;
}

void require_updates(const Value& updates, const Shape& expected, const Value& target,
                     const Value& indices) {
  if (updates.shape() == expected) return;
  throw invalid_argument(
      "updates must have shape {} to fit indices of shape {} and a target of shape {}, got {}",
      expected, indices.shape(), target.shape(), updates.shape());
}

// The sum of rows is defined for these index types alone.
Tensor wide_indices(const GradientContext& c) {
  return c.input_dtype(1) == DType::kInt16 ? cast(c.input(1), DType::kInt32) : c.input(1);
}

}  // namespace

Value checked_rows(const Value& indices, int64_t limit, std::string_view name) {
  Value rows = compute::cast(indices, DType::kInt64);
  const std::span<const int64_t> all = rows.elements<int64_t>();
  for (const int64_t& row : all) {
    if (static_cast<uint64_t>(row) < static_cast<uint64_t>(limit)) continue;
    throw invalid_argument("{}{} = {} is not in [0, {})", name,
                           coordinates(&row - all.data(), rows.shape()), row, limit);
  }
  return rows;
}

PartialShape gathered_shape(const PartialShape& params, const PartialShape& indices, int64_t axis,
                            int64_t batch_dims) {
  if (!params.has_rank() || !indices.has_rank()) return PartialShape::unknown();
  return gathered_dims(params.dims(), indices.dims(),
                       gather_axes(params.dims(), indices.dims(), axis, batch_dims));
}

Value gather_along(const Value& params, const Value& indices, int64_t axis, int64_t batch_dims) {
  const Shape& shape = params.shape();
  const GatherAxes axes = gather_axes(shape, indices.shape(), axis, batch_dims);
  Value result(params.dtype(), gathered_dims(shape, indices.shape(), axes));
  if (result.size() == 0) return result;
  const Value rows = checked_rows(indices, shape[axes.axis]);
  compute::gather_rows(result, params, rows.elements<int64_t>(),
                       {.batches = product(shape, 0, axes.batch_dims),
                        .outer = product(shape, axes.batch_dims, axes.axis),
                        .source_rows = shape[axes.axis],
                        .width = product(shape, axes.axis + 1, shape.rank())});
  return result;
}

void scatter_along(compute::Combine combine, Value& target, const Value& indices,
                   const Value& updates) {
  require_rank_at_least(target, 1, "the target of a scatter");
  if (indices.size() == 0 && updates.size() == 0) return;
  const Shape row = target.shape().slice(1, target.rank());
  if (updates.rank() > 0) require_updates(updates, indices.shape() + row, target, indices);
  const Value rows = checked_rows(indices, target.dim(0));
  compute::scatter_rows(combine, target, updates, rows.elements<int64_t>(), row.num_elements());
}

BadIndices bad_indices_policy(const Attrs& attrs) {
  const AttrValue* attr = attrs.find("bad_indices_policy");
  const std::string_view name = attr == nullptr ? std::string_view() : attr->as_string();
  if (name == "IGNORE") return BadIndices::kIgnore;
  if (name.empty() || name == "DEFAULT" || name == "ERROR") return BadIndices::kError;
  throw invalid_argument("bad_indices_policy must be 'DEFAULT', 'ERROR' or 'IGNORE', got '{}'",
                         name);
}

PartialShape gathered_nd_shape(const PartialShape& params, const PartialShape& indices) {
  if (!params.has_rank() || indices.with_rank_at_least(1).dim(-1) == kUnknown) {
    return PartialShape::unknown();
  }
  return gathered_nd_dims(params.dims(), indices.dims());
}

Value gather_at(const Value& params, const Value& indices, BadIndices policy) {
  Value result(params.dtype(), gathered_nd_dims(params.shape(), indices.shape()));
  if (result.size() == 0 && indices.size() == 0) return result;
  const Value rows = rows_at(indices, params.shape(), policy);
  compute::gather_rows(result, params, rows.elements<int64_t>(),
                       {.width = result.size() / rows.size()});
  return result;
}

void scatter_at(compute::Combine combine, Value& target, const Value& indices, const Value& updates,
                BadIndices policy) {
  require_updates(updates, gathered_nd_dims(target.shape(), indices.shape()), target, indices);
  if (updates.size() == 0 && indices.size() == 0) return;
  const Value rows = rows_at(indices, target.shape(), policy);
  compute::scatter_rows(combine, target, updates, rows.elements<int64_t>(),
                        updates.size() / rows.size());
}

Gradient gather_rows_gradient(const GradientContext& c, const Tensor& params_shape) {
  const Tensor dy = c.output_gradient(0);
  const Tensor indices = wide_indices(c);
  if (indices.rank() == 1) return IndexedSlices{dy, indices, params_shape};
  const Tensor rows = reshape(indices, {-1});
  const Tensor shape = concat({shape_of(rows), subscript(params_shape, {{1, {}}})}, 0);
  return IndexedSlices{reshape(dy, shape), rows, params_shape};
}

// Sees params as [batches, outer, rows, inner], and sums into rows numbered across all batches.
Gradient gather_along_gradient(const GradientContext& c, const Tensor& params_shape,
                               const Tensor& axis, const Tensor& batch_dims) {
  const auto size_of_axes = [](const Tensor& shape, const Operand& begin, const Operand& end) {
    return reduce_prod(gather(shape, range(begin, end)), 0);
  };
  const Tensor indices_shape = c.input_shape(1);
  const Tensor batches = size_of_axes(params_shape, 0, batch_dims);
  const Tensor outer = size_of_axes(params_shape, batch_dims, axis);
  const Tensor rows = gather(params_shape, axis);
  const Tensor inner = size_of_axes(params_shape, axis + 1, size_of(params_shape));
  const Tensor count = size_of_axes(indices_shape, batch_dims, size_of(indices_shape));

  const Tensor indices = reshape(cast(c.input(1), DType::kInt32), stack({batches, count}));
  const Tensor ids = indices + expand_dims(range(batches) * rows, 1);
  const Tensor dy = reshape(c.output_gradient(0), stack({batches, outer, count, inner}));
  const Tensor sums = unsorted_segment_sum(transpose(dy, {0, 2, 1, 3}), ids, batches * rows);
  const Tensor by_batch = reshape(sums, stack({batches, rows, outer, inner}));
  return reshape(transpose(by_batch, {0, 2, 1, 3}), params_shape);
}

Gradient gather_at_gradient(const GradientContext& c, const Tensor& params_shape) {
  const Tensor dy = c.output_gradient(0);
  const Tensor indices = wide_indices(c);
  if (indices.rank() == 2 && indices.dim(1) == 1 &&
      bad_indices_policy(c.attrs()) == BadIndices::kError) {
    return IndexedSlices{dy, squeeze(indices, {1}), params_shape};
  }
  return op("ScatterNd", {indices, dy, cast(params_shape, indices.dtype())},
            c.attrs().only({"bad_indices_policy"}));
}

Tensor batch_dims_of(const GradientContext& c) {
  const int64_t batch_dims = c.attrs()["batch_dims"].as_int();
  return batch_dims < 0 ? rank_of(c.input(1)) + batch_dims : Operand(batch_dims).tensor();
}

}  // namespace brook::ops
