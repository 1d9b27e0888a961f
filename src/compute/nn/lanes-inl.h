// Loops over channels, compiled once for each instruction set.

#if defined(BROOK_COMPUTE_NN_LANES_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef BROOK_COMPUTE_NN_LANES_INL_H_
#undef BROOK_COMPUTE_NN_LANES_INL_H_
#else
#define BROOK_COMPUTE_NN_LANES_INL_H_
#endif

#include <hwy/highway.h>

#include <cstdint>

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

}  // namespace brook::compute::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
