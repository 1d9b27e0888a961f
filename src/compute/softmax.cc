#include "compute/softmax.h"

#include <algorithm>

#include "compute/cast.h"
#include "core/allocator.h"
#include "core/parallel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "compute/softmax.cc"
#include <hwy/foreach_target.h>

#include "compute/elementwise/vector_math-inl.h"
#include "compute/elementwise/vector_math64-inl.h"

HWY_BEFORE_NAMESPACE();
namespace brook::compute::rows::HWY_NAMESPACE {
namespace {

template <class V>
HWY_INLINE V exponential(V x) {
  if constexpr (std::is_same_v<V, Floats>) {
    return vector_exp(x);
  } else {
    return wide::vector_exp(x);
  }
}

// For a row of a vector or more. Its last vector stays in a register, and may overlap the one
// before.
template <class T>
HWY_INLINE void softmax_row(const T* in, T* out, int64_t size, bool takes_log) {
  using V = Vector<T>;
  const DFromV<V> d;
  const int64_t end = size - kLanes<V>;
  const V last = LoadU(d, in + end);

  V largest = last;  // It may miss a NaN, which then reaches every result through the sum.
  for (int64_t i = 0; i < end; i += kLanes<V>) largest = Max(largest, LoadU(d, in + i));
  largest = MaxOfLanes(d, largest);

  const V last_term = exponential(last - largest);
  V sum = IfThenZeroElse(FirstN(d, round_up(size, kLanes<V>) - size), last_term);
  for (int64_t i = 0; i < end; i += kLanes<V>) {
    const V shifted = LoadU(d, in + i) - largest;
    const V term = exponential(shifted);
    sum += term;
    StoreU(takes_log ? shifted : term, d, out + i);
  }
  sum = SumOfLanes(d, sum);

  if (takes_log) {
    const V offset = splat<V>(std::log(GetLane(sum)));
    for (int64_t i = 0; i < end; i += kLanes<V>) StoreU(LoadU(d, out + i) - offset, d, out + i);
    StoreU(last - largest - offset, d, out + end);
  } else {
    const V scale = splat<V>(1 / GetLane(sum));
    for (int64_t i = 0; i < end; i += kLanes<V>) StoreU(LoadU(d, out + i) * scale, d, out + i);
    StoreU(last_term * scale, d, out + end);
  }
}

// No vector is longer.
constexpr int64_t kShortRow = 16;
constexpr int64_t kShortRowsAtOnce = 32;

// Short rows would leave most lanes idle, so the exponentials of several are taken as one row.
template <class T>
void softmax_short_rows(const T* in, T* out, int64_t rows, int64_t size, bool takes_log) {
  const int64_t count = rows * size;
  for (int64_t at = 0; at < count; at += size) {
    T largest = in[at];
    for (int64_t i = at + 1; i < at + size; ++i) largest = std::max(largest, in[i]);
    for (int64_t i = at; i < at + size; ++i) out[i] = in[i] - largest;
  }
  T terms[kShortRow * kShortRowsAtOnce];
  const RowOperand shifted = {out, 1};
  kRow<exponential<Vector<T>>>(&shifted, terms, count);
  for (int64_t at = 0; at < count; at += size) {
    T sum = terms[at];
    for (int64_t i = at + 1; i < at + size; ++i) sum += terms[i];
    if (takes_log) {
      const T offset = std::log(sum);
      for (int64_t i = at; i < at + size; ++i) out[i] -= offset;
    } else {
      const T scale = 1 / sum;
      for (int64_t i = at; i < at + size; ++i) out[i] = terms[i] * scale;
    }
  }
}

template <class T>
void softmax_rows_of(const void* in, void* out, int64_t rows, int64_t size, bool takes_log) {
  static_assert(kLanes<Vector<T>> <= kShortRow);
  const bool is_short = size < kLanes<Vector<T>>;
  for (int64_t row = 0; row < rows; row += is_short ? kShortRowsAtOnce : 1) {
    const T* from = static_cast<const T*>(in) + row * size;
    T* to = static_cast<T*>(out) + row * size;
    if (is_short) {
      softmax_short_rows(from, to, std::min(kShortRowsAtOnce, rows - row), size, takes_log);
    } else {
      softmax_row(from, to, size, takes_log);
    }
  }
}

}  // namespace

void softmax_rows(DType dtype, const void* in, void* out, int64_t rows, int64_t size,
                  bool takes_log) {
  const auto run = dtype == DType::kFloat32 ? softmax_rows_of<float> : softmax_rows_of<double>;
  run(in, out, rows, size, takes_log);
}

}  // namespace brook::compute::rows::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace brook::compute {
namespace rows {
namespace {

HWY_EXPORT(softmax_rows);

void normalize(const Value& logits, Value& out, bool takes_log) {
  if (logits.size() == 0) return;
  const DType dtype = logits.dtype();
  const int64_t size = logits.dim(-1);
  const double cycles = 60 + static_cast<double>(size) * (dtype == DType::kFloat64 ? 20 : 1.5);
  parallel_for(logits.size() / size, cycles, [&](int64_t begin, int64_t end) {
    const auto run = HWY_DYNAMIC_DISPATCH(softmax_rows);
    if (!is_half(dtype)) {
      return run(dtype, logits.at(begin * size), out.mutable_at(begin * size), end - begin, size,
                 takes_log);
    }
    const Scratch wide(size * sizeof(float));
    for (int64_t at = begin * size; at < end * size; at += size) {
      cast_elements(dtype, logits.at(at), DType::kFloat32, wide.data(), size);
      run(DType::kFloat32, wide.data(), wide.data(), 1, size, takes_log);
      cast_elements(DType::kFloat32, wide.data(), dtype, out.mutable_at(at), size);
    }
  });
}

}  // namespace
}  // namespace rows

void softmax(const Value& logits, Value& out) { rows::normalize(logits, out, false); }

void log_softmax(const Value& logits, Value& out) { rows::normalize(logits, out, true); }

}  // namespace brook::compute
#endif
