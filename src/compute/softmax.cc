#include "compute/softmax.h"

#include "compute/cast.h"
#include "core/allocator.h"
#include "core/parallel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "compute/softmax.cc"
#include <hwy/foreach_target.h>

#include "compute/elementwise/vector_math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace brook::compute::rows::HWY_NAMESPACE {
namespace {

template <class V>
HWY_INLINE V exponential(V x) {
  if constexpr (std::is_same_v<V, Floats>) {
    return vector_exp(x);
  } else {
    return each_lane<V>(::exp, x);
  }
}

// The last vector of the row, whole or not, stays in a register, with -inf in its spare lanes.
template <class T>
HWY_INLINE void softmax_row(const T* in, T* out, int64_t size, bool takes_log) {
  using V = Vector<T>;
  const DFromV<V> d;
  const int64_t body = (size - 1) / kLanes<V> * kLanes<V>;
  const int64_t rest = size - body;
  const V last = IfThenElse(FirstN(d, rest), load_first<V>(in + body, rest), splat<V>(-kInfinity));

  V largest = last;  // It may miss a NaN, which then reaches every result through the sum.
  for (int64_t i = 0; i < body; i += kLanes<V>) largest = Max(largest, LoadU(d, in + i));
  largest = MaxOfLanes(d, largest);

  const V last_term = exponential(last - largest);
  V sum = last_term;
  for (int64_t i = 0; i < body; i += kLanes<V>) {
    const V shifted = LoadU(d, in + i) - largest;
    const V term = exponential(shifted);
    sum += term;
    StoreU(takes_log ? shifted : term, d, out + i);
  }
  sum = SumOfLanes(d, sum);

  if (takes_log) {
    const V offset = splat<V>(std::log(GetLane(sum)));
    for (int64_t i = 0; i < body; i += kLanes<V>) StoreU(LoadU(d, out + i) - offset, d, out + i);
    store_first(last - largest - offset, out + body, rest);
  } else {
    const V scale = splat<V>(1 / GetLane(sum));
    for (int64_t i = 0; i < body; i += kLanes<V>) StoreU(LoadU(d, out + i) * scale, d, out + i);
    store_first(last_term * scale, out + body, rest);
  }
}

template <class T>
void softmax_rows_of(const void* in, void* out, int64_t rows, int64_t size, bool takes_log) {
  for (int64_t at = 0; at < rows * size; at += size) {
    softmax_row(static_cast<const T*>(in) + at, static_cast<T*>(out) + at, size, takes_log);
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
