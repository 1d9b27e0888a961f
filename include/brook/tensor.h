#pragma once

#include <cstdint>
#include <initializer_list>
#include <iosfwd>
#include <memory>
#include <source_location>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "brook/dtype.h"
#include "brook/shape.h"

namespace brook {

/// An immutable, row-major array. Copies are cheap and share the elements; any thread may read
/// them.
///
/// A tensor is concrete, or symbolic if it was made while a function was being traced. A symbolic
/// tensor has a dtype and a static shape but no elements, and throws if used outside its trace.
class BROOK_API Tensor {
 public:
  struct Impl;

  /// No tensor: `defined()` is false, and every other method throws.
  Tensor() noexcept;
  explicit Tensor(std::shared_ptr<const Impl> impl) noexcept;
  Tensor(const Tensor&) noexcept;
  Tensor(Tensor&&) noexcept;
  Tensor& operator=(const Tensor&) noexcept;
  Tensor& operator=(Tensor&&) noexcept;
  ~Tensor();

  /// Copies `count` elements of `dtype` (strings as `std::string`). Throws unless they fill
  /// `shape`.
  static Tensor copy_of(DType dtype, const Shape& shape, const void* data, size_t count);

  /// A tensor over the caller's memory, without a copy. The library never writes to it. It must
  /// stay valid and unchanged while this tensor, or a result that shares it (a reshape, say),
  /// exists; `owner`, if given, is held for exactly that long.
  static Tensor borrow(DType dtype, const Shape& shape, const void* data, size_t count,
                       std::shared_ptr<const void> owner = nullptr);
  template <Element T>
  static Tensor borrow(const T* data, const Shape& shape,
                       std::shared_ptr<const void> owner = nullptr) {
    return borrow(kDTypeOf<T>, shape, data, shape.num_elements(), std::move(owner));
  }

  /// Whether this handle holds a tensor. For the value of a bool tensor, use `item<bool>()`.
  bool defined() const { return impl_ != nullptr; }
  bool is_symbolic() const;
  DType dtype() const;
  /// Throws if the tensor is symbolic and its shape is not fully known; see `static_shape`.
  Shape shape() const;
  PartialShape static_shape() const;
  /// `kUnknown` if not known.
  int rank() const;
  /// The size of `axis`, counted from the end if negative; `kUnknown` if not known.
  int64_t dim(int64_t axis) const;
  int64_t size() const;

  /// The elements, valid while this tensor lives. Throws if it is symbolic or does not hold `T`.
  template <Element T>
  std::span<const T> values() const {
    return {static_cast<const T*>(data(kDTypeOf<T>)), static_cast<size_t>(size())};
  }
  template <Element T>
  std::vector<T> to_vector() const {
    const std::span<const T> all = values<T>();
    return {all.begin(), all.end()};
  }
  /// The only element. Throws if there are none or several.
  template <Element T>
  T item() const {
    return *static_cast<const T*>(only_element(kDTypeOf<T>));
  }
  /// The first element, untyped. Throws if the tensor is symbolic or does not hold `expected`.
  const void* data(DType expected) const;

  /// Row `index` of the first axis, counted from the end if negative.
  Tensor operator[](int64_t index) const;

  /// The dtype, shape and elements; the middle of a long axis is left out.
  std::string to_string() const;

  /// The representation, for the library's own use.
  const Impl& impl() const;

 private:
  const void* only_element(DType expected) const;

  std::shared_ptr<const Impl> impl_;
};

BROOK_API std::ostream& operator<<(std::ostream& out, const Tensor& tensor);

/// A scalar.
template <Element T>
Tensor tensor(const T& value) {
  return Tensor::copy_of(kDTypeOf<T>, {}, &value, 1);
}
BROOK_API Tensor tensor(const char* text);

/// A copy of `values`, as a vector or in the given shape.
template <Element T>
Tensor tensor(std::initializer_list<T> values, const Shape& shape) {
  return Tensor::copy_of(kDTypeOf<T>, shape, values.begin(), values.size());
}
template <Element T>
Tensor tensor(std::initializer_list<T> values) {
  return tensor(values, {static_cast<int64_t>(values.size())});
}
template <Element T>
Tensor tensor(const std::vector<T>& values, const Shape& shape) {
  if constexpr (std::is_same_v<T, bool>) {
    const std::vector<uint8_t> bytes(values.begin(), values.end());
    return Tensor::copy_of(DType::kBool, shape, bytes.data(), bytes.size());
  } else {
    return Tensor::copy_of(kDTypeOf<T>, shape, values.data(), values.size());
  }
}
template <Element T>
Tensor tensor(const std::vector<T>& values) {
  return tensor(values, {static_cast<int64_t>(values.size())});
}

/// The parameter type of ops; it is not meant to be named in a program. It converts from a tensor,
/// or from a literal (a number, or a list of integers) that takes the dtype that the op needs, so
/// `x * 2` works for any numeric `x`. It also notes the caller's line, for errors.
class BROOK_API Operand {
  using Location = std::source_location;

 public:
  Operand(const Tensor& tensor, Location location = Location::current());
  /// Anything that reads as a tensor, such as a variable.
  template <class T>
    requires requires(const T& source) { source.operator Tensor(); }
  Operand(const T& source, Location location = Location::current())
      : Operand(source.operator Tensor(), location) {}
  template <class T>
    requires std::is_arithmetic_v<T>
  Operand(T number, Location location = Location::current())
      : Operand(widened(number), location, Literal()) {}
  Operand(std::initializer_list<int64_t> integers, Location location = Location::current());
  Operand(const std::vector<int64_t>& integers, Location location = Location::current());
  Operand(const Shape& integers, Location location = Location::current());
  Operand(const Operand&) noexcept;
  Operand& operator=(const Operand&) noexcept;
  ~Operand();

  /// The tensor. A literal becomes `dtype`, or float32, int32 or bool if none is given; that
  /// throws if it would drop a fraction or overflow.
  Tensor tensor(DType dtype = DType::kInvalid) const;
  bool is_literal() const { return is_literal_; }
  const Location& location() const { return location_; }

 private:
  struct Literal {};
  Operand(bool value, Location location, Literal);
  Operand(int64_t value, Location location, Literal);
  Operand(uint64_t value, Location location, Literal);
  Operand(double value, Location location, Literal);

  template <class T>
  static auto widened(T number) {
    if constexpr (std::is_same_v<T, bool>) {
      return number;
    } else if constexpr (std::is_floating_point_v<T>) {
      return static_cast<double>(number);
    } else {
      return static_cast<std::conditional_t<std::is_signed_v<T>, int64_t, uint64_t>>(number);
    }
  }

  Tensor tensor_;
  Location location_;
  bool is_literal_ = false;
};

/// A list of operands: `{x, y, 2}`, or a vector of tensors.
class BROOK_API Operands {
 public:
  Operands(std::initializer_list<Operand> operands);
  Operands(const std::vector<Tensor>& tensors,
           std::source_location location = std::source_location::current());
  Operands(const Operands&);
  Operands& operator=(const Operands&);
  ~Operands();

  void push_back(const Operand& operand);
  int size() const { return static_cast<int>(items_.size()); }
  const Operand& operator[](int i) const { return items_[i]; }
  const Operand* begin() const { return items_.data(); }
  const Operand* end() const { return items_.data() + items_.size(); }

 private:
  std::vector<Operand> items_;
};

/// A tensor that is zero outside some rows: row `indices[i]` is `values[i]`, and rows that are
/// listed twice add up. The gradient of a gather has this form.
struct IndexedSlices {
  Tensor values;
  Tensor indices;
  Tensor dense_shape;
};

}  // namespace brook
