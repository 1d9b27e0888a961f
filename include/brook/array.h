#pragma once

// Making, reshaping, slicing and joining tensors, with TensorFlow's names and meanings. A shape or
// a list of axes is a list of integers, such as `{2, -1}`, or an integer tensor.

#include <optional>

#include "brook/tensor.h"

namespace brook {

BROOK_API Tensor zeros(const Operand& shape, DType dtype = DType::kFloat32);
BROOK_API Tensor ones(const Operand& shape, DType dtype = DType::kFloat32);
BROOK_API Tensor zeros_like(const Operand& x);
BROOK_API Tensor ones_like(const Operand& x);
BROOK_API Tensor fill(const Operand& shape, const Operand& value);
/// From `start` up to but not including `limit`.
BROOK_API Tensor range(const Operand& start, const Operand& limit, const Operand& delta = 1);
BROOK_API Tensor range(const Operand& limit);
BROOK_API Tensor eye(int64_t rows, DType dtype = DType::kFloat32);
/// Adds a last axis of size `depth` that is 1 at each index and 0 elsewhere.
BROOK_API Tensor one_hot(const Operand& indices, const Operand& depth,
                         DType dtype = DType::kFloat32);

/// The shape, element count and rank of `x` as tensors, which also works where they are not known
/// until a graph runs.
BROOK_API Tensor shape_of(const Operand& x, DType dtype = DType::kInt32);
BROOK_API Tensor size_of(const Operand& x, DType dtype = DType::kInt32);
BROOK_API Tensor rank_of(const Operand& x);

BROOK_API Tensor identity(const Operand& x);
/// `x`, but no gradient flows back through it.
BROOK_API Tensor stop_gradient(const Operand& x);
/// One size may be -1, and is then worked out.
BROOK_API Tensor reshape(const Operand& x, const Operand& shape);
BROOK_API Tensor expand_dims(const Operand& x, const Operand& axis);
/// Removes the given axes of size 1, or all of them if none is given.
BROOK_API Tensor squeeze(const Operand& x, const std::vector<int64_t>& axes = {});
BROOK_API Tensor transpose(const Operand& x, const Operand& permutation);
/// Reverses the order of the axes.
BROOK_API Tensor transpose(const Operand& x);
BROOK_API Tensor broadcast_to(const Operand& x, const Operand& shape);
BROOK_API Tensor tile(const Operand& x, const Operand& multiples);
BROOK_API Tensor reverse(const Operand& x, const Operand& axes);
/// `paddings` has a row (before, after) for each axis.
BROOK_API Tensor pad(const Operand& x, const Operand& paddings, const Operand& value = 0);

BROOK_API Tensor concat(const Operands& parts, const Operand& axis);
/// Joins tensors of one shape along a new axis.
BROOK_API Tensor stack(const Operands& parts, int axis = 0);
/// The size of `axis` must be known.
BROOK_API std::vector<Tensor> unstack(const Operand& x, int axis = 0);
/// Cuts `x` into `count` equal parts.
BROOK_API std::vector<Tensor> split(const Operand& x, int count, const Operand& axis = 0);
/// Cuts `x` into parts of the given sizes, one of which may be -1.
BROOK_API std::vector<Tensor> split_sizes(const Operand& x, const Operand& sizes,
                                          const Operand& axis = 0);

/// A size of -1 reaches the end of its axis.
BROOK_API Tensor slice(const Operand& x, const Operand& begin, const Operand& size);

/// One entry of a subscript: an index, or Python's `start:stop:step`.
class BROOK_API Subscript {
 public:
  using Bound = std::optional<int64_t>;

  /// Selects one index and drops the axis.
  Subscript(int64_t index);
  /// `{1, 3}` is `1:3`, and `{{}, {}, -1}` is `::-1`.
  Subscript(Bound start, Bound stop, int64_t step = 1);
  static Subscript all();       ///< `:`
  static Subscript ellipsis();  ///< `...`
  static Subscript new_axis();  ///< `None`

 private:
  enum class Kind { kIndex, kRange, kEllipsis, kNewAxis };
  friend Tensor subscript(const Operand& x, const std::vector<Subscript>& entries);

  Kind kind_;
  Bound start_;
  Bound stop_;
  int64_t step_ = 1;
};

/// Python's `x[...]`: `subscript(x, {0, {1, 3}})` is `x[0, 1:3]`.
BROOK_API Tensor subscript(const Operand& x, const std::vector<Subscript>& entries);

struct GatherOptions {
  int axis = 0;
  int batch_dims = 0;  ///< Leading axes that `params` and `indices` share.
};

BROOK_API Tensor gather(const Operand& params, const Operand& indices, GatherOptions = {});
BROOK_API Tensor gather_nd(const Operand& params, const Operand& indices);
/// Zeros of `shape`, plus `updates` at `indices`.
BROOK_API Tensor scatter_nd(const Operand& indices, const Operand& updates, const Operand& shape);
BROOK_API Tensor tensor_scatter_nd_update(const Operand& x, const Operand& indices,
                                          const Operand& updates);
BROOK_API Tensor tensor_scatter_nd_add(const Operand& x, const Operand& indices,
                                       const Operand& updates);
/// `x` where `condition` holds and `y` elsewhere; all three broadcast.
BROOK_API Tensor where(const Operand& condition, const Operand& x, const Operand& y);
/// The coordinates of the true elements, one row each.
BROOK_API Tensor where(const Operand& condition);
/// The rows of `x` where the vector `mask` holds.
BROOK_API Tensor boolean_mask(const Operand& x, const Operand& mask);
BROOK_API Tensor to_dense(const IndexedSlices& slices);

}  // namespace brook
