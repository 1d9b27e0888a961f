#include <algorithm>

#include "core/errors.h"
#include "core/shapes.h"

namespace brook {

PartialShape::PartialShape() = default;
PartialShape::PartialShape(std::initializer_list<int64_t> dims) : PartialShape(Shape(dims)) {}
PartialShape::PartialShape(Shape dims) : dims_(std::move(dims)) {
  if (std::ranges::any_of(dims_, [](int64_t size) { return size < kUnknown; })) {
    throw invalid_argument("shape {} has a negative size; only -1, for unknown, is allowed", dims_);
  }
}

PartialShape PartialShape::unknown(int rank) {
  PartialShape shape;
  shape.has_rank_ = rank >= 0;
  if (rank > 0) shape.dims_.resize(rank, kUnknown);
  return shape;
}

int64_t PartialShape::dim(int64_t axis) const {
  return has_rank_ ? dims_[normalize_axis(axis, rank())] : kUnknown;
}

bool PartialShape::is_fully_known() const {
  return has_rank_ && std::ranges::find(dims_, kUnknown) == dims_.end();
}

int64_t PartialShape::num_elements() const {
  return is_fully_known() ? dims_.num_elements() : kUnknown;
}

bool PartialShape::is_compatible_with(const PartialShape& other) const {
  if (!has_rank_ || !other.has_rank_) return true;
  return std::ranges::equal(dims_, other.dims_, [](int64_t a, int64_t b) {
    return a == b || a == kUnknown || b == kUnknown;
  });
}

PartialShape PartialShape::merged_with(const PartialShape& other) const {
  if (!is_compatible_with(other))
    throw invalid_argument("shapes {} and {} must be equal", *this, other);
  if (!has_rank_) return other;
  PartialShape merged = *this;
  for (int i = 0; i < other.rank(); ++i) merged.dims_[i] = merge_dims(dims_[i], other.dims_[i]);
  return merged;
}

PartialShape PartialShape::relaxed_with(const PartialShape& other) const {
  if (rank() != other.rank()) return unknown();
  PartialShape relaxed = *this;
  for (int i = 0; i < rank(); ++i) {
    if (dims_[i] != other.dims_[i]) relaxed.dims_[i] = kUnknown;
  }
  return relaxed;
}

PartialShape PartialShape::with_rank(int rank) const {
  if (!has_rank_) return unknown(rank);
  if (this->rank() != rank) throw invalid_argument("shape {} must have rank {}", *this, rank);
  return *this;
}

PartialShape PartialShape::with_rank_at_least(int rank) const {
  if (has_rank_ && this->rank() < rank) {
    throw invalid_argument("shape {} must have rank {} or more", *this, rank);
  }
  return *this;
}

PartialShape PartialShape::slice(int begin, int end) const {
  if (!has_rank_) return unknown();
  return dims_.slice(begin < 0 ? begin + rank() : begin, end < 0 ? end + rank() : end);
}

std::string PartialShape::to_string() const {
  if (!has_rank_) return "[...]";
  std::string text = "[";
  for (int i = 0; i < rank(); ++i) {
    if (i > 0) text += ',';
    text += dims_[i] == kUnknown ? "?" : std::to_string(dims_[i]);
  }
  return text + "]";
}

PartialShape operator+(const PartialShape& a, const PartialShape& b) {
  return a.has_rank() && b.has_rank() ? PartialShape(a.dims() + b.dims()) : PartialShape::unknown();
}

}  // namespace brook
