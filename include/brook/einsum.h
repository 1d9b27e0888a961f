#pragma once

// Sums of products, written in Einstein's notation. docs/einsum.md is a guide.

#include <complex>
#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <source_location>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "brook/tensor.h"

namespace brook {

/// An equation with integers for labels, for programs that make up their own networks:
/// `{.inputs = {{0, 1}, {1, 2}}, .output = {0, 2}}` is "ij,jk->ik".
struct EinsumLabels {
  static constexpr int kEllipsis = -1;  ///< `...`. No other label may be negative.

  std::vector<std::vector<int>> inputs;
  std::vector<int> output;
};

/// The einsum of any number of operands of one numeric dtype.
///
/// A label is any Unicode character but `,`, `.`, `-` and `>`; white space is ignored. A label that
/// is repeated in an input reads a diagonal, and in the output writes one. `...` stands for axes
/// that broadcast. Without `->`, the output is `...` and then the labels that occur once, sorted.
///
/// Three or more operands are multiplied in pairs, in an order that is searched for once for each
/// equation and shapes. Each pair is one Einsum op.
///
/// Throws `kInvalidArgument` if the equation is malformed or the shapes do not fit it.
BROOK_API Tensor einsum(std::string_view equation, const Operands& operands);
BROOK_API Tensor einsum(const EinsumLabels& labels, const Operands& operands);

namespace detail {

/// An equation, and the line that it was passed from.
struct EinsumText {
  template <std::convertible_to<std::string_view> T>
  EinsumText(const T& equation, std::source_location caller = std::source_location::current())
      : text(equation), location(caller) {}

  std::string_view text;
  std::source_location location;
};

}  // namespace detail

/// `einsum("bij,bjk->bik", a, b)`.
template <std::convertible_to<Operand>... Tensors>
Tensor einsum(detail::EinsumText equation, const Tensors&... operands) {
  return einsum(equation.text, Operands{Operand(operands, equation.location)...});
}

/// Where an array's elements are, from the address of the one whose indices are all 0.
struct StridedLayout {
  Shape shape;
  /// In elements, one for each axis; may be zero or negative. If empty, dense and row-major.
  Shape strides = {};
};

/// For a real dtype both must be real, and for an integer dtype whole.
struct EinsumScaling {
  std::complex<double> alpha = 1;
  std::complex<double> beta = 0;  ///< If 0, the output's old contents are not read.
};

/// An einsum that is planned once, and then runs on the caller's own memory with no graph or
/// tensor:
///
///     EinsumPlan plan("ij,jk->ik", DType::kFloat64, {{.shape = {m, k}}, {.shape = {k, n}}});
///     plan.run({a, b}, c, {.alpha = 2, .beta = 1});  // c = 2 * a * b + c
///
/// A plan owns the memory for its intermediates, so only one thread at a time may run it. A copy
/// shares the planning and has memory of its own.
class BROOK_API EinsumPlan {
 public:
  /// Takes the equations that `einsum` takes. Throws `kInvalidArgument` where it would, and if
  /// `output_strides` could give two elements one address.
  EinsumPlan(std::string_view equation, DType dtype, const std::vector<StridedLayout>& operands,
             const Shape& output_strides = {});
  EinsumPlan(const EinsumLabels& labels, DType dtype, const std::vector<StridedLayout>& operands,
             const Shape& output_strides = {});
  EinsumPlan(const EinsumPlan& other);
  EinsumPlan& operator=(const EinsumPlan& other);
  EinsumPlan(EinsumPlan&&) noexcept;
  EinsumPlan& operator=(EinsumPlan&&) noexcept;
  ~EinsumPlan();

  const Shape& output_shape() const;
  /// The multiplications and additions of one run.
  double operations() const;
  /// The memory that this plan holds for intermediates.
  int64_t workspace_bytes() const;
  /// For people: the order, each step's strategy, and the operations and memory.
  std::string explain() const;

  /// `output = alpha * einsum(operands) + beta * output`. The output must overlap no operand.
  ///
  /// The first run may add packing buffers to the library's pool; later ones allocate nothing.
  /// Throws `kInvalidArgument` if the dtype or the number of operands is not the plan's.
  template <Element T>
  void run(std::initializer_list<const std::type_identity_t<T>*> operands, T* output,
           const EinsumScaling& scaling = {}) {
    run(kDTypeOf<T>, {reinterpret_cast<const void* const*>(operands.begin()), operands.size()},
        output, scaling);
  }
  void run(DType dtype, std::span<const void* const> operands, void* output,
           const EinsumScaling& scaling = {});

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace brook
