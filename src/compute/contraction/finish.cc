#include "compute/contraction/finish.h"

#include <algorithm>

#include "compute/contraction/scalar_epilogue.h"
#include "compute/contraction/scheme.h"

namespace brook::compute::contraction {
namespace {

// Calls `store(offsets)` for each index of `axes`, with the offset in the buffer in `a`.
template <class Store>
void store_each(std::span<const Axis> axes, const Offsets& origin, const Store store) {
  // The two innermost loops are plain ones, since the first is often short.
  const Axis row = axes.empty() ? Axis{1, 0, 0, 0} : axes[0];
  const Axis column = axes.size() < 2 ? Axis{1, 0, 0, 0} : axes[1];
  axes = axes.subspan(std::min<size_t>(axes.size(), 2));
  Odometer at(axes);
  for (int64_t left = volume(axes); left > 0; --left, at.advance()) {
    Offsets start = {at->a, 0, origin.c + at->c, origin.bias + at->bias};
    for (int64_t j = 0; j < column.extent; ++j, start = moved(start, column, 1)) {
      for (int64_t i = 0; i < row.extent; ++i) store(moved(start, row, i));
    }
  }
}

template <class T, class SumAt>
void store_sums(std::span<const Axis> axes, const Offsets& origin, T* c, const Epilogue& epilogue,
                SumAt sum_at) {
  if (is_plain(epilogue)) {
    return store_each(axes, origin, [=](const Offsets& at) { c[at.c] = T(sum_at(at.a)); });
  }
  if constexpr (std::is_floating_point_v<T>) {
    // A layer of a network.
    if (epilogue.alpha == 1.0 && epilogue.beta == 0.0 && !epilogue.residual && epilogue.bias) {
      const auto* bias = static_cast<const T*>(epilogue.bias);
      const auto low = static_cast<T>(epilogue.low);
      const auto high = static_cast<T>(epilogue.high);
      return store_each(axes, origin, [=](const Offsets& at) {
        c[at.c] = std::min(std::max(sum_at(at.a) + bias[at.bias], low), high);
      });
    }
  }
  const ScalarEpilogue<T> output(c, epilogue);
  store_each(axes, origin, [=](const Offsets& at) { output.store(sum_at(at.a), at); });
}

template <class Real>
void finish_complex(Conjugation conjugate, const Real* sums, std::span<const Axis> parts,
                    std::complex<Real>* c, Offsets origin, const Epilogue& epilogue) {
  static_assert(kPartOfB < kPartOfA && kPartOfA < kPartsOfProduct);
  const int64_t b_imag = parts[0].a;
  const int64_t a_imag = parts[1].a;
  // As deep as a box can be, so that a run allocates nothing.
  SmallVector<Axis, 20> axes(parts.subspan(2));
  for (Axis& x : axes) x.c /= kPartsOfProduct;
  origin.c /= kPartsOfProduct;
  const Real a_sign = conjugate.a ? -1 : 1;
  const Real b_sign = conjugate.b ? -1 : 1;
  const Real both_signs = a_sign * b_sign;
  store_sums(axes, origin, c, epilogue, [=](int64_t i) {
    return std::complex<Real>(sums[i] - both_signs * sums[i + a_imag + b_imag],
                              a_sign * sums[i + a_imag] + b_sign * sums[i + b_imag]);
  });
}

}  // namespace

void finish_sums(DType dtype, Conjugation conjugate, const void* sums, const Axes& axes, void* c,
                 const Offsets& origin, const Epilogue& epilogue) {
  dispatch(kStoredTypes, dtype, [&]<class T>() {
    if constexpr (is_complex(kDTypeOf<T>)) {
      finish_complex(conjugate, static_cast<const typename T::value_type*>(sums), axes,
                     static_cast<T*>(c), origin, epilogue);
    } else if constexpr (!std::is_same_v<T, uint64_t>) {
      using Real = std::conditional_t<std::is_integral_v<T>, uint32_t, typename Sums<T>::Part>;
      const auto* real = static_cast<const Real*>(sums);
      store_sums(axes, origin, static_cast<T*>(c), epilogue, [real](int64_t i) { return real[i]; });
    }
  });
}

void add_sums(DType real, const void* from, void* to, int64_t count) {
  dispatch(kFloatTypes | Types<uint32_t>(), real, [&]<class T>() {
    const T* __restrict x = static_cast<const T*>(from);
    T* __restrict sums = static_cast<T*>(to);
    // A fixed inner count is what lets the compiler use vectors at this optimization level.
    constexpr int kBlock = 8;
    int64_t i = 0;
    for (; i + kBlock <= count; i += kBlock) {
      for (int j = 0; j < kBlock; ++j) sums[i + j] += x[i + j];
    }
    for (; i < count; ++i) sums[i] += x[i];
  });
}

}  // namespace brook::compute::contraction
