#pragma once

#include "brook/tensor.h"

namespace brook {

/// The gradient of one tensor or variable: none, dense, or a few rows. It is an operand of any op,
/// in its dense form.
class BROOK_API Gradient {
 public:
  Gradient();
  /// None if `dense` is undefined.
  Gradient(Tensor dense);
  Gradient(IndexedSlices slices);
  Gradient(const Gradient&);
  Gradient& operator=(const Gradient&);
  ~Gradient();

  /// Whether the target does not depend on the source at all.
  bool is_none() const { return !parts_.values.defined(); }
  bool is_sparse() const { return parts_.indices.defined(); }
  /// Only if `is_sparse()`.
  const IndexedSlices& slices() const { return parts_; }
  /// Scatters sparse rows into zeros; undefined if `is_none()`.
  Tensor dense() const;
  explicit operator Tensor() const { return dense(); }

 private:
  IndexedSlices parts_;  // A dense gradient is `values` alone.
};

}  // namespace brook
