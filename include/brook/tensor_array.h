#pragma once

#include "brook/tensor.h"

namespace brook {

struct TensorArrayOptions {
  /// Whether a write past the end makes the array longer.
  bool dynamic_size = false;
  /// What all elements have in common. Needed in full to read one that was never written, or to
  /// stack none, unless writes have told it.
  PartialShape element_shape = PartialShape::unknown();
};

/// A list of tensors of one dtype, for collecting results in a loop. It is immutable: a write
/// returns a new array, and in a graph costs O(1) if the old one is not used again. Elements may be
/// read any number of times; one that was never written reads as zeros. All of it is
/// differentiable.
///
///     auto [count, squares] = while_loop(
///         [&](Tensor i, TensorArray) { return i < n; },
///         [&](Tensor i, TensorArray a) { return std::tuple(i + 1, a.write(i, i * i)); },
///         std::tuple(tensor(0), TensorArray(DType::kInt32, n)));
///     Tensor all = squares.stack();
class BROOK_API TensorArray {
 public:
  TensorArray(DType dtype, const Operand& size, const TensorArrayOptions& options = {});
  /// An array of the rows of `x`.
  static TensorArray of_rows(const Operand& x);

  DType dtype() const { return dtype_; }
  /// What is known of the elements, from the options and the writes.
  const PartialShape& element_shape() const { return element_shape_; }
  bool dynamic_size() const { return dynamic_size_; }
  /// An int32 scalar.
  Tensor size() const;

  /// The contents as one tensor, to pass through a loop, a branch or a call.
  const Tensor& flow() const { return flow_; }
  /// This kind of array with other contents.
  TensorArray with_flow(const Tensor& flow) const;

  Tensor read(const Operand& index) const;
  /// The elements at `indices`, or all of them, as the rows of one tensor.
  Tensor gather(const Operand& indices) const;
  Tensor stack() const;
  /// All elements, joined along their first axis.
  Tensor concat() const;

  [[nodiscard]] TensorArray write(const Operand& index, const Operand& value) const;
  /// Writes the rows of `x` at `indices`.
  [[nodiscard]] TensorArray scatter(const Operand& indices, const Operand& x) const;
  /// These replace all elements: by the rows of `x`, or by pieces of it with the given numbers of
  /// rows.
  [[nodiscard]] TensorArray unstack(const Operand& x) const;
  [[nodiscard]] TensorArray split(const Operand& x, const Operand& lengths) const;

 private:
  template <class>
  friend struct TreeTraits;

  TensorArray(DType dtype, PartialShape element_shape);
  Tensor element(const Operand& x) const;
  TensorArray after_write(const Tensor& flow, const PartialShape& written) const;

  DType dtype_;
  PartialShape element_shape_;
  bool dynamic_size_ = false;
  int64_t known_size_ = kUnknown;
  Tensor flow_;
};

}  // namespace brook
