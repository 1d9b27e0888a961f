// The ops that take ragged tensors.

#include <utility>

#include "api/checks.h"
#include "brook/ragged.h"
#include "core/errors.h"
#include "frontend/types/rows.h"
#include "graph/apply.h"
#include "graph/tensor_key.h"

namespace brook {
namespace {

// `dense` in a form that broadcasts with the flat values of `x` as it does with `x`.
Operand aligned(const Operand& dense, const RaggedTensor& x) {
  Tensor y = dense.tensor();
  const int flat_rank = x.flat_values().rank();
  if (x.ragged_rank() == 0 || y.rank() == 0) return dense;
  if (y.rank() != kUnknown && y.rank() < flat_rank) return dense;
  const PartialShape wanted = x.static_shape().slice(0, 1) + Shape(x.ragged_rank(), 1);
  if (flat_rank == kUnknown || y.rank() != flat_rank + x.ragged_rank() ||
      !y.static_shape().slice(0, wanted.rank()).is_compatible_with(wanted)) {
    throw invalid_argument("a tensor of shape {} does not broadcast with a ragged one of shape {}",
                           y.static_shape(), x.static_shape());
  }
  if (dense.is_literal()) y = dense.tensor(x.dtype());
  y = checked(y, equal(types::first_size(y), x.nrows()), "the operands must have as many rows");
  for (const Tensor& splits : x.nested_row_splits()) {
    y = gather(squeeze(y, {1}), types::rowids_from_splits(splits));
  }
  return y;
}

RaggedTensor append_rows(const std::vector<RaggedTensor>& parts) {
  Tensors values;
  for (const RaggedTensor& part : parts) {
    if (part.ragged_rank() != parts[0].ragged_rank()) {
      throw invalid_argument("the parts must have one ragged rank, but have {} and {}",
                             parts[0].ragged_rank(), part.ragged_rank());
    }
    values.push_back(part.flat_values());
  }
  Tensors nested;
  for (int level = 0; level < parts[0].ragged_rank(); ++level) {
    Tensors lengths;
    for (const RaggedTensor& part : parts) {
      lengths.push_back(types::lengths_from_splits(part.nested_row_splits()[level]));
    }
    nested.push_back(types::splits_from_lengths(concat(lengths, 0)));
  }
  return RaggedTensor(concat(values, 0), std::move(nested));
}

Tensor reduce(std::string_view segment_op, const RaggedTensor& x, int axis) {
  if (axis < 0 && x.static_shape().has_rank()) axis += x.static_shape().rank();
  if (x.ragged_rank() != 1 || (axis != 0 && axis != 1)) {
    throw unimplemented(
        "only axis 0 or 1 of a tensor of ragged rank 1 can be reduced, not axis {} of one of "
        "ragged "
        "rank {}; reduce its values() or flat_values()",
        axis, x.ragged_rank());
  }
  const Tensor rows = x.value_rowids();
  if (axis == 1) return op(segment_op, {x.flat_values(), rows, x.nrows()});
  const Tensor positions = range(types::first_size(rows)) - gather(x.row_splits(), rows);
  return op(segment_op, {x.flat_values(), positions, maximum(reduce_max(x.row_lengths()), 0)});
}

}  // namespace

RaggedTensor unary_elementwise(const UnaryOp& op, const RaggedTensor& x) {
  return x.with_flat_values(op(x.flat_values()));
}

RaggedTensor binary_elementwise(const BinaryOp& op, const RaggedTensor& x, const RaggedTensor& y) {
  if (x.ragged_rank() != y.ragged_rank() || x.flat_values().rank() != y.flat_values().rank()) {
    throw invalid_argument("ragged tensors of shapes {} and {} do not broadcast", x.static_shape(),
                           y.static_shape());
  }
  Tensor values = x.flat_values();
  for (int level = 0; level < x.ragged_rank(); ++level) {
    const Tensor& one = x.nested_row_splits()[level];
    const Tensor& other = y.nested_row_splits()[level];
    if (TensorKey(one) == TensorKey(other)) continue;
    values = checked(values, all_equal(one, other),
                     "the rows of ragged operands must have equal lengths");
  }
  return RaggedTensor(op(values, y.flat_values()), x.nested_row_splits());
}

RaggedTensor binary_elementwise(const BinaryOp& op, const RaggedTensor& x, const Operand& y) {
  return RaggedTensor(op(x.flat_values(), aligned(y, x)), x.nested_row_splits());
}

RaggedTensor binary_elementwise(const BinaryOp& op, const Operand& x, const RaggedTensor& y) {
  return RaggedTensor(op(aligned(x, y), y.flat_values()), y.nested_row_splits());
}

RaggedTensor gather(const RaggedTensor& params, const Operand& indices) {
  if (params.ragged_rank() == 0) return RaggedTensor(gather(params.flat_values(), indices));
  const int rank = indices.tensor().rank();
  if (rank == kUnknown) throw invalid_argument("the rank of the indices must be known");
  Operands inputs = params.nested_row_splits();
  inputs.push_back(params.flat_values());
  inputs.push_back(indices);
  Tensors parts =
      apply_op("RaggedGather", inputs, {{"OUTPUT_RAGGED_RANK", params.ragged_rank() + rank - 1}});
  return RaggedTensor(parts.back(), {parts.begin(), parts.end() - 1});
}

RaggedTensor gather(const Operand& params, const RaggedTensor& indices) {
  return indices.with_flat_values(gather(params, indices.flat_values()));
}

RaggedTensor concat(const std::vector<RaggedTensor>& parts, int axis) {
  if (parts.empty()) throw invalid_argument("there must be at least one ragged tensor to join");
  if (axis == 0) return append_rows(parts);
  if (axis != 1) throw unimplemented("ragged tensors are joined along axis 0 or 1, not {}", axis);
  Tensor rows = parts[0].nrows();
  for (const RaggedTensor& part : parts) {
    rows = checked(rows, equal(part.nrows(), rows), "the parts must have as many rows");
  }
  // Interleaves the rows of the parts, then keeps the splits between each group of them.
  const int64_t count = std::ssize(parts);
  const Tensor order = expand_dims(range(rows), 1) + range(tensor(count)) * rows;
  const RaggedTensor mixed = gather(append_rows(parts), reshape(order, {-1}));
  const Tensor outer = subscript(mixed.row_splits(), {Subscript(0, std::nullopt, count)});
  Tensors nested = mixed.nested_row_splits();
  nested[0] = outer;
  return RaggedTensor(mixed.flat_values(), std::move(nested));
}

Tensor reduce_sum(const RaggedTensor& x, int axis) { return reduce("UnsortedSegmentSum", x, axis); }
Tensor reduce_prod(const RaggedTensor& x, int axis) {
  return reduce("UnsortedSegmentProd", x, axis);
}
Tensor reduce_max(const RaggedTensor& x, int axis) { return reduce("UnsortedSegmentMax", x, axis); }
Tensor reduce_min(const RaggedTensor& x, int axis) { return reduce("UnsortedSegmentMin", x, axis); }
Tensor reduce_mean(const RaggedTensor& x, int axis) {
  return reduce_sum(x, axis) / reduce_sum(ones_like(x), axis);
}

}  // namespace brook
