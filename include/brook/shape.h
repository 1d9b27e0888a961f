#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>

#include "brook/detail/export.h"
#include "brook/detail/small_vector.h"

namespace brook {

/// The sizes of a tensor's axes, of any rank. `Shape{}` is that of a scalar.
class BROOK_API Shape : public detail::SmallVector<int64_t, 6> {
 public:
  using SmallVector::SmallVector;

  int rank() const { return size(); }
  /// The product of the sizes. Throws `kInvalidArgument` if one is negative or it overflows.
  int64_t num_elements() const;
  /// The axes from `begin` up to `end`.
  Shape slice(int begin, int end) const;
  /// "[2,3]".
  std::string to_string() const;
};

/// The axes of `a`, then those of `b`.
BROOK_API Shape operator+(const Shape& a, const Shape& b);

/// The size of an axis, or a rank, that is not known until a graph runs.
inline constexpr int kUnknown = -1;

/// What is known of a shape before a graph runs. Methods that assert something throw
/// `kInvalidArgument` if it is known to be false.
class BROOK_API PartialShape {
 public:
  /// Sizes may be `kUnknown`.
  PartialShape(Shape dims);
  PartialShape(std::initializer_list<int64_t> dims);
  /// A scalar's shape, like `Shape{}`.
  PartialShape();
  /// A shape with `rank` axes of unknown size; by default the rank is unknown too.
  static PartialShape unknown(int rank = kUnknown);

  bool has_rank() const { return has_rank_; }
  int rank() const { return has_rank_ ? dims_.rank() : kUnknown; }
  /// Empty if the rank is unknown.
  const Shape& dims() const { return dims_; }
  /// The size of `axis`, counted from the end if negative; `kUnknown` if the rank is.
  int64_t dim(int64_t axis) const;
  bool is_fully_known() const;
  /// `kUnknown` unless the shape is fully known.
  int64_t num_elements() const;

  /// Whether one tensor could have both shapes.
  bool is_compatible_with(const PartialShape& other) const;
  /// What is known if both shapes hold.
  PartialShape merged_with(const PartialShape& other) const;
  /// What is known if either shape holds.
  PartialShape relaxed_with(const PartialShape& other) const;
  PartialShape with_rank(int rank) const;
  PartialShape with_rank_at_least(int rank) const;
  /// The axes from `begin` up to `end`, each counted from the end if negative.
  PartialShape slice(int begin, int end = INT32_MAX) const;

  /// "[2,?]", or "[...]" if the rank is unknown.
  std::string to_string() const;
  bool operator==(const PartialShape&) const = default;

 private:
  Shape dims_;
  bool has_rank_ = true;
};

/// The axes of `a`, then those of `b`.
BROOK_API PartialShape operator+(const PartialShape& a, const PartialShape& b);

}  // namespace brook
