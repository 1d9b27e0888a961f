#include "ops/array/band.h"

#include <algorithm>

#include "compute/region.h"
#include "core/errors.h"
#include "ops/array/dims.h"

namespace brook::ops {

using compute::Region;

Band::Band(const Value& k, const Attrs& attrs) {
  if (const AttrValue* align = attrs.find("align")) {
    is_upper_flush_right_ = align->as_string().starts_with("RIGHT");
    is_lower_flush_right_ = align->as_string().ends_with("RIGHT");
  }
  if (!k.defined()) return;
  if (k.rank() > 1 || k.size() < 1 || k.size() > 2) {
    throw invalid_argument("k must be one diagonal or a pair of them, got shape {}", k.shape());
  }
  lower_ = k.int_at(0);
  upper_ = k.int_at(k.size() - 1);
  if (lower_ > upper_) throw invalid_argument("k must be in order, got [{},{}]", lower_, upper_);
}

Shape Band::packed_shape(const Shape& matrices) const {
  const int rank = matrices.rank();
  if (rank < 2) throw invalid_argument("input must have rank 2 or more, got shape {}", matrices);
  const int64_t rows = matrices[rank - 2];
  const int64_t columns = matrices[rank - 1];
  Shape shape = matrices.slice(0, rank - 2);
  if (count() > 1) shape.push_back(count());
  if (rows == kUnknown || columns == kUnknown) return shape + Shape{kUnknown};
  for (const int64_t k : {lower_, upper_}) {
    if (k != 0 && (k <= -rows || k >= columns)) {
      throw invalid_argument("a matrix of {} by {} has no diagonal {}", rows, columns, k);
    }
  }
  shape.push_back(
      std::min(rows + std::min<int64_t>(upper_, 0), columns - std::max<int64_t>(lower_, 0)));
  return shape;
}

Shape Band::matrices_shape(const Shape& packed, int64_t rows, int64_t columns) const {
  const int batch_rank = packed.rank() - (count() > 1 ? 2 : 1);
  if (batch_rank < 0 || (count() > 1 && !dims_agree(packed[batch_rank], count()))) {
    throw invalid_argument("diagonal has shape {}, which does not hold {} diagonals", packed,
                           count());
  }
  const Shape batch = packed.slice(0, batch_rank);
  if (packed.back() == kUnknown) {
    return batch + Shape{std::max<int64_t>(rows, kUnknown), std::max<int64_t>(columns, kUnknown)};
  }
  const int64_t least_rows = checked_add(packed.back(), -std::min<int64_t>(upper_, 0));
  const int64_t least_columns = checked_add(packed.back(), std::max<int64_t>(lower_, 0));
  if (rows == -1 && columns == -1) rows = columns = std::max(least_rows, least_columns);
  if (rows == -1) rows = least_rows;
  if (columns == -1) columns = least_columns;
  if (rows < least_rows || columns < least_columns ||
      (rows != least_rows && columns != least_columns)) {
    throw invalid_argument(
        "diagonals {} to {} of length {} need {} rows or {} columns, and no fewer of either; got "
        "{} "
        "by {}",
        lower_, upper_, packed.back(), least_rows, least_columns, rows, columns);
  }
  return batch + Shape{rows, columns};
}

// Calls `copy` with the regions that one diagonal of every matrix has in the two forms.
template <class Copy>
void Band::for_each_diagonal(const Value& matrices, const Value& packed, const Copy& copy) const {
  if (matrices.size() == 0 || packed.size() == 0) return;
  const int64_t rows = matrices.dim(-2);
  const int64_t columns = matrices.dim(-1);
  const int64_t batch = matrices.size() / (rows * columns);
  const int64_t longest = packed.dim(-1);
  for (int64_t k = std::max(lower_, 1 - rows); k <= std::min(upper_, columns - 1); ++k) {
    const int64_t row = std::max<int64_t>(-k, 0);
    const int64_t column = std::max<int64_t>(k, 0);
    const int64_t length = std::min(rows - row, columns - column);
    const bool is_flush_right =
        (k < 0 || is_upper_flush_right_) && (k > 0 || is_lower_flush_right_);
    const int64_t start = (upper_ - k) * longest + (is_flush_right ? longest - length : 0);
    copy(Region({batch, rows * columns}).narrow(1, row * columns + column, length, columns + 1),
         Region({batch, count() * longest}).narrow(1, start, length));
  }
}

void Band::pack(Value& packed, const Value& matrices) const {
  for_each_diagonal(matrices, packed, [&](const Region& in_matrices, const Region& in_packed) {
    compute::copy_region(packed, in_packed, matrices, in_matrices);
  });
}

void Band::unpack(Value& matrices, const Value& packed) const {
  for_each_diagonal(matrices, packed, [&](const Region& in_matrices, const Region& in_packed) {
    compute::copy_region(matrices, in_matrices, packed, in_packed);
  });
}

}  // namespace brook::ops
