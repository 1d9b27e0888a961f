#include "compute/strided/fold.h"

#include "compute/strided/fold_scalar.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "compute/strided/fold.cc"
#include <hwy/foreach_target.h>
// Must follow foreach_target.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace brook::compute::HWY_NAMESPACE {
namespace {
namespace hn = hwy::HWY_NAMESPACE;

#if HWY_TARGET != HWY_SCALAR

// Reading in four places at once keeps more requests to memory in flight, if each run is long.
constexpr size_t kMinStreamedBytes = 8192;
constexpr int kStreams = 4;

// Highway's Min and Max drop a NaN on one side.
template <Reduction kOp, class V>
HWY_INLINE V fold_vectors(V a, V b) {
  if constexpr (kOp == Reduction::kSum) {
    return hn::Add(a, b);
  } else {
    const auto beats = kOp == Reduction::kMin ? hn::Lt(b, a) : hn::Lt(a, b);
    return hn::IfThenElse(hn::Or(beats, hn::IsNaN(b)), b, a);
  }
}

template <Reduction kOp, class D>
HWY_INLINE hn::TFromD<D> fold_lanes(D, hn::Vec<D> v) {
  if constexpr (hn::MaxLanes(D()) == 1) {
    return hn::GetLane(v);
  } else {
    const hn::Half<D> half;
    return fold_lanes<kOp>(half, fold_vectors<kOp>(hn::LowerHalf(half, v), hn::UpperHalf(half, v)));
  }
}

// Folds `kCount` vectors that lie `stride` apart, as a tree.
template <Reduction kOp, int kCount, class D, class T>
HWY_INLINE hn::Vec<D> fold_tree(D d, const T* from, int64_t stride) {
  if constexpr (kCount == 1) {
    return hn::LoadU(d, from);
  } else {
    return fold_vectors<kOp>(fold_tree<kOp, kCount / 2>(d, from, stride),
                             fold_tree<kOp, kCount / 2>(d, from + kCount / 2 * stride, stride));
  }
}

// The processor's own prefetching stops at each page, and starts slowly on the next.
HWY_INLINE void prefetch_next_page(const void* address) {
  __builtin_prefetch(static_cast<const char*>(address) + 4096);
}

// Folds each of `kRows` rows into one element, in an order that is the same for any `kRows`. The
// last vector of a row overlaps the one before it, in the lanes that are `repeated`.
template <Reduction kOp, int kRows, class D, class T>
HWY_INLINE void fold_lines(D d, const T* from, T* to, Loop rows, int64_t length,
                           hn::Mask<D> repeated) {
  constexpr int64_t kLanes = hn::MaxLanes(D());
  const auto identity = hn::Set(d, fold_identity<kOp, T>());
  const int64_t last = length - kLanes;
  hn::Vec<D> totals[kRows];
#pragma GCC unroll 4
  for (int row = 0; row < kRows; ++row) {
    totals[row] = hn::IfThenElse(repeated, identity, hn::LoadU(d, from + row * rows.from + last));
  }
  int64_t i = 0;
  if constexpr (kRows == 1) {
    prefetch_next_page(from + last);
    if (HWY_UNLIKELY(length * sizeof(T) >= kStreams * kMinStreamedBytes)) {
      const int64_t part = last / (kStreams * 2 * kLanes) * 2 * kLanes;
      for (; i < part; i += 2 * kLanes) {
        totals[0] = fold_vectors<kOp>(
            totals[0], fold_vectors<kOp>(fold_tree<kOp, kStreams>(d, from + i, part),
                                         fold_tree<kOp, kStreams>(d, from + i + kLanes, part)));
      }
      i = kStreams * part;
    }
  }
  for (; i + 3 * kLanes < last; i += 4 * kLanes) {
    for (size_t byte = 0; kRows == 1 && byte < 4 * kLanes * sizeof(T); byte += kLineBytes) {
      prefetch_next_page(from + i + byte / sizeof(T));
    }
#pragma GCC unroll 4
    for (int row = 0; row < kRows; ++row) {
      const auto four = fold_tree<kOp, 4>(d, from + row * rows.from + i, kLanes);
      totals[row] = fold_vectors<kOp>(totals[row], four);
    }
  }
#pragma GCC unroll 4
  for (int row = 0; row < kRows; ++row, from += rows.from, to += rows.to) {
    auto total = totals[row];
    for (int64_t j = i; j < last; j += kLanes)
      total = fold_vectors<kOp>(total, hn::LoadU(d, from + j));
    *to = fold_two<kOp>(*to, fold_lanes<kOp>(d, total));
  }
}

// Folds each row of `length` adjacent elements, at least a vector's worth, into one.
template <Reduction kOp, class D, class T>
HWY_NOINLINE void fold_along_rows(D d, const T* from, T* to, Loop rows, int64_t length) {
  const auto repeated = hn::FirstN(d, -length & (hn::MaxLanes(D()) - 1));
  const size_t bytes = length * sizeof(T);
  const int64_t part = rows.extent / kStreams;
  int64_t row = 0;
  if (bytes >= kMinStreamedBytes / 4 && bytes < kStreams * kMinStreamedBytes) {
    const Loop apart = {kStreams, part * rows.from, part * rows.to};
    for (; row < part; ++row) {
      fold_lines<kOp, kStreams>(d, from + row * rows.from, to + row * rows.to, apart, length,
                                repeated);
    }
    row = kStreams * part;
  }
  for (; row < rows.extent; ++row) {
    fold_lines<kOp, 1>(d, from + row * rows.from, to + row * rows.to, rows, length, repeated);
  }
}

// Folds `kRows` rows into `to`, from column `i` on, for as long as whole vectors fit.
template <Reduction kOp, int kRows, class D, class T>
HWY_INLINE void fold_band(D d, const T* from, T* to, int64_t stride, int64_t& i, int64_t length) {
  constexpr int64_t kLanes = hn::MaxLanes(D());
  for (; i + kLanes <= length; i += kLanes) {
    if (kRows > 1 && stride < 1024) {
      for (int row = 0; row < kRows; ++row) prefetch_next_page(from + i + (kRows + row) * stride);
    }
    const auto band = fold_tree<kOp, kRows>(d, from + i, stride);
    hn::StoreU(fold_vectors<kOp>(hn::LoadU(d, to + i), band), d, to + i);
  }
}

template <Reduction kOp, int kRows, class T>
HWY_INLINE void fold_band(const T* from, T* to, int64_t stride, int64_t length) {
  int64_t i = 0;
  fold_band<kOp, kRows>(hn::ScalableTag<T>(), from, to, stride, i, length);
  if (HWY_MAX_BYTES > 16) fold_band<kOp, kRows>(hn::Full128<T>(), from, to, stride, i, length);
  fold_band<kOp, kRows>(hn::CappedTag<T, 1>(), from, to, stride, i, length);
}

// Folds rows of `length` adjacent elements into one row.
template <Reduction kOp, class T>
HWY_NOINLINE void fold_across_rows(const T* from, T* to, Loop rows, int64_t length) {
  constexpr int64_t kLanes = hn::MaxLanes(hn::ScalableTag<T>());
  int64_t row = 0;
  if (rows.from == length && length < kLanes && rows.extent >= 4 * kLanes) {
    // Narrow rows that touch are read as fewer, wider ones.
    const int64_t wide = length * kLanes;
    T partial[kLanes * kLanes];
    clear_elements<kOp, T>(partial, wide);
    fold_across_rows<kOp>(from, partial, {rows.extent / kLanes, wide, 0}, wide);
    fold_across_rows<kOp>(partial, to, {kLanes, length, 0}, length);
    row = rows.extent / kLanes * kLanes;
  }
  for (; row + 4 <= rows.extent; row += 4) {
    fold_band<kOp, 4>(from + row * rows.from, to, rows.from, length);
  }
  for (; row < rows.extent; ++row) fold_band<kOp, 1>(from + row * rows.from, to, rows.from, length);
}

#endif

template <Reduction kOp, class T>
void fold_floats(const void* source, void* target, const Loop& outer, const Loop& inner) {
#if HWY_TARGET != HWY_SCALAR
  const T* from = static_cast<const T*>(source);
  T* to = static_cast<T*>(target);
  const int64_t bytes = inner.extent * static_cast<int64_t>(sizeof(T));
  if (inner.from == 1 && inner.to == 1 && outer.to == 0) {
    return fold_across_rows<kOp>(from, to, outer, inner.extent);
  }
  if (inner.from == 1 && inner.to == 0 && bytes >= 16) {
    if (bytes < HWY_MAX_BYTES) {
      return fold_along_rows<kOp>(hn::Full128<T>(), from, to, outer, inner.extent);
    }
    return fold_along_rows<kOp>(hn::ScalableTag<T>(), from, to, outer, inner.extent);
  }
#endif
  fold_elements<kOp, T>(source, target, outer, inner);
}

template <Reduction kOp>
Folder float_folder(DType dtype) {
  if (dtype == DType::kFloat32) return {fold_floats<kOp, float>, clear_elements<kOp, float>};
  return {fold_floats<kOp, double>, clear_elements<kOp, double>};
}

Folder select_float_folder(Reduction reduction, DType dtype) {
  if (reduction == Reduction::kMin) return float_folder<Reduction::kMin>(dtype);
  if (reduction == Reduction::kMax) return float_folder<Reduction::kMax>(dtype);
  return float_folder<Reduction::kSum>(dtype);
}

}  // namespace
}  // namespace brook::compute::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace brook::compute {
namespace {

HWY_EXPORT(select_float_folder);

template <Reduction kOp, class TypeList>
Folder scalar_folder(TypeList types, DType dtype) {
  return dispatch(types, dtype, []<class T>() -> Folder {
    if constexpr (std::is_integral_v<T> && (kOp == Reduction::kSum || kOp == Reduction::kProduct)) {
      using Unsigned = std::make_unsigned_t<T>;
      return {fold_elements<kOp, Unsigned>, clear_elements<kOp, Unsigned>};
    } else {
      return {fold_elements<kOp, T>, clear_elements<kOp, T>};
    }
  });
}

void clear_to_true(void* to, int64_t count) { std::fill_n(static_cast<bool*>(to), count, true); }

}  // namespace

Folder folder_for(Reduction reduction, DType dtype) {
  using enum Reduction;
  if (reduction == kProduct) {
    return scalar_folder<kProduct>(kFloatTypes | kComplexTypes | kIntegerTypes, dtype);
  }
  if (is_floating(dtype)) return HWY_DYNAMIC_DISPATCH(select_float_folder)(reduction, dtype);
  if (reduction == kSum) return scalar_folder<kSum>(kIntegerTypes, dtype);
  if (dtype == DType::kBool) {
    if (reduction == kMin) return {fold_elements<kMin, uint8_t>, clear_to_true};
    dtype = DType::kUInt8;
  }
  return reduction == kMin ? scalar_folder<kMin>(kIntegerTypes, dtype)
                           : scalar_folder<kMax>(kIntegerTypes, dtype);
}

}  // namespace brook::compute
#endif
