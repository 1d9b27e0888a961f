// Partitioned variables, their gradients, and how to choose their parts.

#include <algorithm>
#include <utility>

#include "brook/array.h"
#include "brook/gradients.h"
#include "brook/math.h"
#include "brook/variable_scope.h"
#include "core/dtypes.h"
#include "core/errors.h"
#include "graph/apply.h"

namespace brook {
namespace {

std::vector<int64_t> counts_along(const Shape& shape, int axis, int64_t count) {
  if (axis < 0 || axis >= shape.rank()) {
    throw invalid_argument("cannot partition the shape {} along axis {}", shape, axis);
  }
  std::vector<int64_t> counts(shape.rank(), 1);
  counts[axis] = std::max<int64_t>(1, std::min(count, shape[axis]));
  return counts;
}

// Sends each index to the part that holds its row, and puts the rows back in order. An index that
// is out of range goes to the first or last part, which reports it.
Tensor gather_from_row_blocks(const std::vector<Variable>& parts, const Tensor& indices) {
  const Tensor flat = reshape(indices, {-1});
  std::vector<int64_t> starts = {0};
  Tensor owners = zeros(shape_of(flat), DType::kInt32);
  for (size_t i = 1; i < parts.size(); ++i) {
    starts.push_back(starts.back() + parts[i - 1].shape().dim(0));
    owners = owners + cast(flat >= starts.back(), DType::kInt32);
  }
  const Attrs count = {{"num_partitions", static_cast<int>(parts.size())}};
  const std::vector<Tensor> wanted = apply_op("DynamicPartition", {flat, owners}, count);
  Operands places_and_rows = apply_op("DynamicPartition", {range(size_of(flat)), owners}, count);
  for (size_t i = 0; i < parts.size(); ++i) {
    places_and_rows.push_back(parts[i].gather(wanted[i] - starts[i]));
  }
  const Tensor rows = op("DynamicStitch", places_and_rows, {{"N", static_cast<int>(parts.size())}});
  const Tensor row_shape = Operand(parts[0].shape().slice(1).dims()).tensor(DType::kInt32);
  return reshape(rows, concat({shape_of(indices), row_shape}, 0));
}

}  // namespace

Weight::Weight(Variable variable) : parts_{std::move(variable)} {}

Weight::Weight(Tensor value) : value_(std::move(value)) {}

Weight::Weight(std::vector<Variable> parts, int axis) : parts_(std::move(parts)), axis_(axis) {
  if (parts_.empty() || axis < 0 || axis >= parts_[0].shape().rank()) {
    throw invalid_argument("cannot join {} variables along axis {}", parts_.size(), axis);
  }
}

const Variable& Weight::variable() const {
  if (is_variable()) return parts_[0];
  if (is_partitioned()) {
    throw failed_precondition("'{}' is partitioned; keep it as a Weight, or take its parts()",
                              name());
  }
  throw failed_precondition("a custom getter gave a tensor, not a variable; keep it as a Weight");
}

std::string Weight::name() const {
  if (parts_.empty()) return "";
  const std::optional<VariableSlice>& slice = parts_[0].options().slice;
  return is_partitioned() && slice ? slice->full_name : parts_[0].name();
}

DType Weight::dtype() const { return parts_.empty() ? value_.dtype() : parts_[0].dtype(); }

PartialShape Weight::shape() const {
  if (parts_.empty()) return value_.static_shape();
  if (!axis_) return parts_[0].shape();
  Shape whole = parts_[0].shape().dims();
  for (size_t i = 1; i < parts_.size(); ++i) whole[*axis_] += parts_[i].shape().dim(*axis_);
  return whole;
}

Tensor Weight::read() const {
  if (parts_.empty()) return value_;
  if (parts_.size() == 1) return parts_[0].read({});
  return concat(std::vector<Tensor>(parts_.begin(), parts_.end()), axis_.value_or(0));
}

Tensor Weight::gather(const Operand& indices) const {
  if (parts_.empty()) return brook::gather(value_, indices);
  if (parts_.size() == 1) return parts_[0].gather(indices);
  const int axis = axis_.value_or(0);
  if (axis == 0) return gather_from_row_blocks(parts_, indices.tensor());
  std::vector<Tensor> pieces;
  for (const Variable& part : parts_) pieces.push_back(part.gather(indices));
  return concat(pieces, axis - parts_[0].shape().rank());
}

void Weight::assign(const Operand& value) const {
  if (!axis_) return variable().assign(value);
  std::vector<int64_t> sizes;
  for (const Variable& part : parts_) sizes.push_back(part.shape().dim(*axis_));
  const std::vector<Tensor> pieces = split_sizes(value.tensor(dtype()), sizes, *axis_);
  for (size_t i = 0; i < parts_.size(); ++i) parts_[i].assign(pieces[i]);
}

Source::Source(const Weight& weight)
    : Source(weight.parts().empty() ? Source(weight.read()) : Source(weight.variable())) {}

Tensor GradientTape::gradient(const Tensor& target, const Weight& source) {
  const std::optional<int> axis = source.axis();
  if (!axis) return gradients({target}, {source})[0].dense();
  const std::vector<Gradient> found = gradients({target}, source.parts());
  if (std::ranges::all_of(found, &Gradient::is_none)) return {};
  std::vector<Tensor> pieces;
  for (size_t i = 0; i < found.size(); ++i) {
    pieces.push_back(found[i].is_none() ? zeros_like(source.parts()[i]) : found[i].dense());
  }
  return concat(pieces, *axis);
}

Partitioner fixed_size_partitioner(int64_t count, int axis) {
  if (count < 1) throw invalid_argument("the number of parts must be positive, got {}", count);
  return [count, axis](const Shape& shape, DType) { return counts_along(shape, axis, count); };
}

Partitioner variable_axis_size_partitioner(int64_t max_bytes, int axis) {
  if (max_bytes < 1) throw invalid_argument("max_bytes must be positive, got {}", max_bytes);
  return [max_bytes, axis](const Shape& shape, DType dtype) {
    const int64_t length = counts_along(shape, axis, INT64_MAX)[axis];
    const auto bytes_per_index =
        shape.num_elements() / length * static_cast<int64_t>(dtype_size(dtype));
    const int64_t per_part =
        std::max<int64_t>(1, max_bytes / std::max<int64_t>(1, bytes_per_index));
    return counts_along(shape, axis, (length - 1) / per_part + 1);
  };
}

}  // namespace brook
