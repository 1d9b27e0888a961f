#pragma once

// From tensors of indices to gathers and scatters, for tensors and variables alike. Everything here
// checks its inputs and throws kInvalidArgument; a scatter that throws has changed nothing.

#include <cstdint>

#include "brook/raw_op.h"
#include "compute/combine.h"
#include "core/value.h"
#include "graph/gradient.h"

namespace brook::ops {

// `indices` as int64, each in [0, limit).
Value checked_rows(const Value& indices, int64_t limit, std::string_view name = "indices");

// Indices into one axis. The first `batch_dims` axes of `params` and `indices` are shared.

PartialShape gathered_shape(const PartialShape& params, const PartialShape& indices, int64_t axis,
                            int64_t batch_dims);
Value gather_along(const Value& params, const Value& indices, int64_t axis, int64_t batch_dims);
// Along axis 0. `updates` has the shape of the gather, or is a scalar.
void scatter_along(compute::Combine combine, Value& target, const Value& indices,
                   const Value& updates);

// Indices whose last axis holds coordinates in the leading axes.

// What becomes of coordinates outside the tensor. Ignored ones read as zeros and write nothing.
enum class BadIndices { kError, kIgnore };
// From the attr `bad_indices_policy`, if there is one.
BadIndices bad_indices_policy(const Attrs& attrs);

PartialShape gathered_nd_shape(const PartialShape& params, const PartialShape& indices);
Value gather_at(const Value& params, const Value& indices, BadIndices policy);
// `updates` has the shape of the gather.
void scatter_at(compute::Combine combine, Value& target, const Value& indices, const Value& updates,
                BadIndices policy);

// The gradients of ops whose input 1 is the indices and whose input 0 has the shape `params_shape`.

// Sparse, for a gather along axis 0.
Gradient gather_rows_gradient(const GradientContext& c, const Tensor& params_shape);
// Dense. `axis` and `batch_dims` are int32 scalars that are not negative.
Gradient gather_along_gradient(const GradientContext& c, const Tensor& params_shape,
                               const Tensor& axis, const Tensor& batch_dims);
Gradient gather_at_gradient(const GradientContext& c, const Tensor& params_shape);
// The attr `batch_dims`, counted from the front.
Tensor batch_dims_of(const GradientContext& c);

}  // namespace brook::ops
