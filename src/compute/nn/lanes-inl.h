// Loops over channels, compiled once for each instruction set.

#if defined(BROOK_COMPUTE_NN_LANES_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef BROOK_COMPUTE_NN_LANES_INL_H_
#undef BROOK_COMPUTE_NN_LANES_INL_H_
#else
#define BROOK_COMPUTE_NN_LANES_INL_H_
#endif

#include <hwy/highway.h>

#include <cstdint>

#define BROOK_INLINE_BODY __attribute__((always_inline))

HWY_BEFORE_NAMESPACE();
namespace brook::compute::HWY_NAMESPACE {

// Calls `body(tag, i)` with vectors that cover [begin, end) exactly. The tail takes narrower
// vectors rather than a mask, so nothing is touched beyond it.
template <class T, class Body>
HWY_INLINE void for_lanes(int64_t begin, int64_t end, const Body& body) {
  namespace hn = hwy::HWY_NAMESPACE;
  constexpr hn::ScalableTag<T> kWide;
  constexpr auto kLanes = static_cast<int64_t>(hn::MaxLanes(kWide));
  int64_t i = begin;
  for (; i + kLanes <= end; i += kLanes) body(kWide, i);
  if constexpr (kLanes > 4) {
    for (; i + 4 <= end; i += 4) body(hn::CappedTag<T, 4>(), i);
  }
  for (; i < end; ++i) body(hn::CappedTag<T, 1>(), i);
}

// NaN passes through.
template <class V>
HWY_INLINE V clamped(V x, V low, V high) {
  namespace hn = hwy::HWY_NAMESPACE;
  if constexpr (HWY_ARCH_X86 && HWY_TARGET <= HWY_SSE4) {
    return hn::Min(high, hn::Max(low, x));  // x86 gives the second operand if either is NaN.
  } else {
    return hn::IfThenElse(hn::Lt(x, low), low, hn::IfThenElse(hn::Gt(x, high), high, x));
  }
}

}  // namespace brook::compute::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
