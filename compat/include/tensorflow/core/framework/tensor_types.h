#pragma once

// What a Tensor's accessors return. Eigen's tensor module takes as long to compile as all of these
// headers, so they return its TensorMap only if the module was included before them, or if
// BROOK_COMPAT_EIGEN is defined. Otherwise they return a plain view, with no expressions.

#ifdef BROOK_COMPAT_EIGEN
#include <unsupported/Eigen/CXX11/Tensor>
#endif

#include <cstdlib>

#include "tensorflow/core/platform/types.h"

namespace tensorflow {
namespace compat_detail {

/// Row-major elements that it does not own. Indices are not checked.
template <class T, size_t kRank>
class ArrayView {
 public:
  using Scalar = std::remove_const_t<T>;
  using Dimensions = std::array<std::ptrdiff_t, kRank>;

  ArrayView(T* data, const Dimensions& sizes) : data_(data), sizes_(sizes) {}
  ArrayView(const ArrayView&) = default;
  operator ArrayView<const Scalar, kRank>() const { return {data_, sizes_}; }

  /// Copies the elements.
  ArrayView& operator=(const ArrayView& other) { return operator= <T>(other); }
  template <class Other>
  ArrayView& operator=(const ArrayView<Other, kRank>& other) {
    if (sizes_ != other.dimensions()) throw std::invalid_argument("the two shapes differ");
    std::copy_n(other.data(), size(), data_);
    return *this;
  }

  T* data() const { return data_; }
  static constexpr std::ptrdiff_t rank() { return kRank; }
  std::ptrdiff_t dimension(size_t axis) const { return sizes_[axis]; }
  const Dimensions& dimensions() const { return sizes_; }
  std::ptrdiff_t size() const {
    return std::accumulate(sizes_.begin(), sizes_.end(), std::ptrdiff_t{1}, std::multiplies<>());
  }

  /// One index for each axis, or one among all the elements.
  template <class... Indices>
  T& operator()(Indices... indices) const {
    static_assert(sizeof...(indices) == kRank || sizeof...(indices) == 1);
    if constexpr (sizeof...(indices) == 1) {
      return data_[static_cast<std::ptrdiff_t>((indices, ...))];
    } else {
      std::ptrdiff_t offset = 0;
      [[maybe_unused]] size_t axis = 0;
      ((offset = offset * sizes_[axis++] + static_cast<std::ptrdiff_t>(indices)), ...);
      return data_[offset];
    }
  }
  T& operator[](std::ptrdiff_t index) const { return data_[index]; }

  ArrayView& setZero() { return setConstant(Scalar()); }
  ArrayView& setConstant(const Scalar& value) {
    std::fill_n(data_, size(), value);
    return *this;
  }
  /// From std::rand. Floats are in [0, 1).
  ArrayView& setRandom() {
    constexpr int kSteps = 1 << 24;
    const double scale = std::is_integral_v<T> ? 1 : 1.0 / kSteps;
    std::generate_n(data_, size(),
                    [&] { return static_cast<Scalar>(std::rand() % kSteps * scale); });
    return *this;
  }

 private:
  template <size_t kDepth, class = void>
  struct Nested {
    using List = std::initializer_list<typename Nested<kDepth - 1>::List>;
  };
  template <class Unused>
  struct Nested<0, Unused> {
    using List = Scalar;
  };

 public:
  /// `{{1, 2}, {3, 4}}`. A list that is too short leaves the rest of its axis as it was.
  ArrayView& setValues(const typename Nested<kRank>::List& values) {
    fill<0>(0, values);
    return *this;
  }

  /// A line for each index of the first axis.
  friend std::ostream& operator<<(std::ostream& out, const ArrayView& view) {
    const std::ptrdiff_t count = view.size();
    for (std::ptrdiff_t i = 0; i < count; ++i) {
      if (i > 0) out << (i % (count / view.dimension(0)) == 0 ? '\n' : ' ');
      out << view[i];
    }
    return out;
  }

 private:
  template <size_t kAxis, class Values>
  void fill(std::ptrdiff_t offset, const Values& values) {
    if constexpr (kAxis == kRank) {
      data_[offset] = values;
    } else {
      const std::ptrdiff_t count = std::min<std::ptrdiff_t>(values.size(), sizes_[kAxis]);
      for (std::ptrdiff_t i = 0; i < count; ++i)
        fill<kAxis + 1>(offset * sizes_[kAxis] + i, values.begin()[i]);
    }
  }

  T* data_;
  Dimensions sizes_;
};

#ifdef EIGEN_CXX11_TENSOR_TENSOR_MAP_H
template <class T, size_t kRank>
using View = Eigen::TensorMap<std::conditional_t<
    std::is_const_v<T>, const Eigen::Tensor<std::remove_const_t<T>, kRank, Eigen::RowMajor>,
    Eigen::Tensor<T, kRank, Eigen::RowMajor>>>;
#else
template <class T, size_t kRank>
using View = ArrayView<T, kRank>;
#endif

}  // namespace compat_detail

template <class T, int kRank = 1>
struct TTypes {
  using Tensor = compat_detail::View<T, kRank>;
  using Scalar = compat_detail::View<T, 0>;
  using Flat = compat_detail::View<T, 1>;
  using Vec = Flat;
  using Matrix = compat_detail::View<T, 2>;
  using ConstTensor = compat_detail::View<const T, kRank>;
  using ConstScalar = compat_detail::View<const T, 0>;
  using ConstFlat = compat_detail::View<const T, 1>;
  using ConstVec = ConstFlat;
  using ConstMatrix = compat_detail::View<const T, 2>;
};

}  // namespace tensorflow
