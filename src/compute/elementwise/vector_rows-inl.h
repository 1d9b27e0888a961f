// Row functions made of a function of vectors. Included once for each of Highway's targets.

#if defined(BROOK_VECTOR_ROWS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef BROOK_VECTOR_ROWS_INL_H
#undef BROOK_VECTOR_ROWS_INL_H
#else
#define BROOK_VECTOR_ROWS_INL_H
#endif

#include <hwy/highway.h>

#include <cstring>
#include <utility>

#include "compute/elementwise/table.h"

HWY_BEFORE_NAMESPACE();
namespace brook::compute::rows::HWY_NAMESPACE {

using namespace hwy::HWY_NAMESPACE;

template <class T>
using Vector = Vec<ScalableTag<T>>;
// A vector of `T` with as many lanes as `V`.
template <class T, class V>
using Like = Vec<Rebind<T, DFromV<V>>>;
template <class V>
inline constexpr int64_t kLanes = MaxLanes(DFromV<V>());

template <class V>
HWY_INLINE V splat(TFromV<V> value) {
  return Set(DFromV<V>(), value);
}

template <class To, class From>
HWY_INLINE To bits_as(From v) {
  return BitCast(DFromV<To>(), v);
}

// The first `count` > 0 elements, and zeros after them. Touches no other memory.
template <class V>
HWY_INLINE V load_first(const TFromV<V>* from, int64_t count) {
  const DFromV<V> d;
#if HWY_MEM_OPS_MIGHT_FAULT
  // Loading a vector from a buffer that was written piece by piece would stall.
  V v = Zero(d);
  for (int64_t i = count; i > 0; --i) {
    TFromV<V> element;
    std::memcpy(&element, from + i - 1, sizeof element);
    v = IfThenElse(FirstN(d, i), splat<V>(element), v);
  }
  return v;
#else
  return MaskedLoad(FirstN(d, count), d, from);
#endif
}

// Stores the first `count` lanes, which are not all of them.
template <class V>
HWY_INLINE void store_first(V v, TFromV<V>* to, int64_t count) {
  const DFromV<V> d;
#if HWY_MEM_OPS_MIGHT_FAULT
  HWY_ALIGN TFromV<V> lanes[kLanes<V>];
  Store(v, d, lanes);
  int64_t done = 0;
  HWY_UNROLL(6)
  for (int64_t piece = kLanes<V> / 2; piece > 0; piece /= 2) {
    if ((count & piece) == 0) continue;
    std::memcpy(to + done, lanes + done, piece * sizeof *to);
    done += piece;
  }
#else
  BlendedStore(v, FirstN(d, count), d, to);
#endif
}

// Reads an operand. One with step 0 is read from a buffer that holds a vector of it, so that one
// loop serves every mix of steps.
template <class V>
class Reader {
  using T = TFromV<V>;

 public:
  HWY_INLINE Reader(RowOperand operand, void* buffer)
      : data_(static_cast<const T*>(operand.data)), step_(operand.step * kLanes<V>) {
    if (step_ != 0) return;
    T element;
    std::memcpy(&element, operand.data, sizeof element);
    Store(splat<V>(element), DFromV<V>(), static_cast<T*>(buffer));
    data_ = static_cast<const T*>(buffer);
  }

  HWY_INLINE V next() {
    const V v = LoadU(DFromV<V>(), data_);
    data_ += step_;
    return v;
  }
  // The vector that ends a row of `count` elements, or all of a row that is shorter than one.
  HWY_INLINE V last(int64_t count) const {
    if (step_ == 0) return LoadU(DFromV<V>(), data_);
    if (count < kLanes<V>) return load_first<V>(data_, count);
    return LoadU(DFromV<V>(), data_ + count - kLanes<V>);
  }

 private:
  const T* data_;
  int64_t step_;
};

// The lanes of the function's parameters and result are the elements in memory.
template <auto kFunction, class Signature = decltype(kFunction)>
struct VectorRow;

template <auto kFunction, class Result, class... Args>
struct VectorRow<kFunction, Result (*)(Args...)> {
  static void run(const RowOperand* operands, void* out, int64_t count) {
    start(operands, static_cast<TFromV<Result>*>(out), count, std::index_sequence_for<Args...>());
  }

  template <size_t... I>
  static HWY_INLINE void start(const RowOperand* operands, TFromV<Result>* out, int64_t count,
                               std::index_sequence<I...>) {
    alignas(HWY_MAX_BYTES) std::byte buffers[sizeof...(I)][HWY_MAX_BYTES];
    loop(out, count, Reader<Args>(operands[I], buffers[I])...);
  }

  // The last vector may overlap the one before it. It is computed first, as `out` may be an
  // operand.
  static HWY_INLINE void loop(TFromV<Result>* out, int64_t count, Reader<Args>... readers) {
    const Result last = kFunction(readers.last(count)...);
    if (count < kLanes<Result>) return store_first(last, out, count);
    TFromV<Result>* const end = out + count - kLanes<Result>;
    for (; out < end; out += kLanes<Result>) {
      StoreU(kFunction(readers.next()...), DFromV<Result>(), out);
    }
    StoreU(last, DFromV<Result>(), end);
  }
};

template <auto kFunction>
inline constexpr RowFunction kRow = VectorRow<kFunction>::run;

// The coefficients start with that of the lowest degree.
template <class V, class... Rest>
HWY_INLINE V polynomial(V x, TFromV<V> first, Rest... rest) {
  if constexpr (sizeof...(rest) == 0) {
    return splat<V>(first);
  } else {
    return MulAdd(polynomial(x, rest...), x, splat<V>(first));
  }
}

// Unlike Highway's, these give NaN if either operand is NaN.
template <class V>
HWY_INLINE V maximum(V x, V y) {
  return IfThenElse(Or(x > y, IsNaN(x)), x, y);
}
template <class V>
HWY_INLINE V minimum(V x, V y) {
  return IfThenElse(Or(x < y, IsNaN(x)), x, y);
}

// These keep a NaN in `x`.
template <class V>
HWY_INLINE V at_least(V x, TFromV<V> low) {
  return IfThenElse(x < splat<V>(low), splat<V>(low), x);
}
template <class V>
HWY_INLINE V at_most(V x, TFromV<V> high) {
  return IfThenElse(x > splat<V>(high), splat<V>(high), x);
}

}  // namespace brook::compute::rows::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
