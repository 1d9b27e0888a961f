#include "compute/contraction/finish.h"

#include "compute/contraction/scalar_epilogue.h"
#include "compute/contraction/scheme.h"

namespace brook::compute::contraction {
namespace {

// Stores `sum_at(offset in the buffer)` for each index of `axes`.
template <class T, class SumAt>
void store_each(std::span<const Axis> axes, const ScalarEpilogue<T> output, const Offsets& origin,
                SumAt sum_at) {
  const Axis row = axes.empty() ? Axis{1, 0, 0, 0} : axes[0];
  axes = axes.subspan(axes.empty() ? 0 : 1);
  Odometer at(axes);
  for (int64_t left = volume(axes); left > 0; --left, at.advance()) {
    const Offsets start = {at->a, 0, origin.c + at->c, origin.bias + at->bias};
    for (int64_t i = 0; i < row.extent; ++i) {
      const Offsets place = moved(start, row, i);
      output.store(sum_at(place.a), place);
    }
  }
}

template <class Real>
void finish_complex(Conjugation conjugate, const Real* sums, std::span<const Axis> parts,
                    const ScalarEpilogue<std::complex<Real>>& output, Offsets origin) {
  static_assert(kPartOfB < kPartOfA && kPartOfA < kPartsOfProduct);
  const int64_t b_imag = parts[0].a;
  const int64_t a_imag = parts[1].a;
  SmallVector<Axis, 16> axes(
      parts.subspan(2));  // As deep as a box can be: a run allocates nothing.
  for (Axis& x : axes) x.c /= kPartsOfProduct;
  origin.c /= kPartsOfProduct;
  const Real a_sign = conjugate.a ? -1 : 1;
  const Real b_sign = conjugate.b ? -1 : 1;
  store_each(axes, output, origin, [=](int64_t i) {
    return Complex128(sums[i] - a_sign * b_sign * sums[i + a_imag + b_imag],
                      a_sign * sums[i + a_imag] + b_sign * sums[i + b_imag]);
  });
}

}  // namespace

void finish_sums(DType dtype, Conjugation conjugate, const void* sums, const Axes& axes, void* c,
                 const Offsets& origin, const Epilogue& epilogue) {
  dispatch(kFloatTypes | kHalfTypes | kComplexTypes, dtype, [&]<class T>() {
    const ScalarEpilogue<T> output(c, epilogue);
    if constexpr (is_complex(kDTypeOf<T>)) {
      finish_complex(conjugate, static_cast<const typename T::value_type*>(sums), axes, output,
                     origin);
    } else {
      const auto* real = static_cast<const typename Sums<T>::Part*>(sums);
      store_each(axes, output, origin, [real](int64_t i) { return real[i]; });
    }
  });
}

void add_sums(DType real, const void* from, void* to, int64_t count) {
  dispatch(kFloatTypes, real, [&]<class T>() {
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
