// The vector code behind BoxCopy. A last vector that would pass the end of a run is moved back to
// overlap the one before it, so nothing here needs a mask.

#include <algorithm>
#include <cstring>

#include "compute/contraction/box_copy.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "compute/contraction/copy_kernels.cc"
#include <hwy/foreach_target.h>

// Must follow foreach_target.h.
#include "compute/contraction/tile-inl.h"

HWY_BEFORE_NAMESPACE();
namespace brook::compute::contraction::HWY_NAMESPACE {
namespace {

using Tables = BoxCopy::Tables;

// Calls `Body::copy` for each move at each step of the sweep.
template <class T, class Body>
void copy_each(const Tables& tables, const void* from, void* to) {
  const Body body(tables);
  const Axis sweep = tables.sweep;
  const BoxCopy::Move* first = tables.moves.data();
  const BoxCopy::Move* last = first + tables.moves.size();
  for (int64_t i = 0; i < sweep.extent; ++i) {
    const T* source = static_cast<const T*>(from) + i * sweep.a;
    T* target = static_cast<T*>(to) + i * sweep.c;
    for (const BoxCopy::Move* move = first; move != last; ++move) {
      body.copy(source + move->from, target + move->to);
    }
  }
}

template <class T>
struct OneElement {
  explicit OneElement(const Tables&) {}
  HWY_INLINE void copy(const T* from, T* to) const { std::memcpy(to, from, sizeof(T)); }
};

template <class T, int kWidth>
struct OneRun {
  explicit OneRun(const Tables& tables) : last(tables.run - kWidth) {}
  HWY_INLINE void copy(const T* from, T* to) const {
    const hn::CappedTag<T, kWidth> d;
    for (int64_t i = 0; i < last; i += kWidth) hn::StoreU(hn::LoadU(d, from + i), d, to + i);
    hn::StoreU(hn::LoadU(d, from + last), d, to + last);
  }
  int64_t last;
};

// Calls `body` with multiples of kStep below `last`, and then with `last`.
template <int kStep, class Body>
HWY_INLINE void for_each_start(int64_t last, const Body& body) {
  for (int64_t i = 0;; i = std::min(i + kStep, last)) {
    body(i);
    if (i == last) return;
  }
}

template <class T, int kWidth, bool kSplits>
struct OneInterleaving {
  explicit OneInterleaving(const Tables& tables) : last(tables.run - kWidth), parts(tables.parts) {}
  HWY_INLINE void copy(const T* from, T* to) const {
    const hn::CappedTag<T, kWidth> d;
    hn::Vec<decltype(d)> x;
    hn::Vec<decltype(d)> y;
    hn::Vec<decltype(d)> z;
    for_each_start<kWidth>(last, [&](int64_t i) BROOK_INLINE_LAMBDA {
      if constexpr (kSplits) {
        if (parts.extent == 2) {
          hn::LoadInterleaved2(d, from + 2 * i, x, y);
        } else {
          hn::LoadInterleaved3(d, from + 3 * i, x, y, z);
          hn::StoreU(z, d, to + 2 * parts.c + i);
        }
        hn::StoreU(x, d, to + i);
        hn::StoreU(y, d, to + parts.c + i);
      } else {
        x = hn::LoadU(d, from + i);
        y = hn::LoadU(d, from + parts.a + i);
        if (parts.extent == 2) return hn::StoreInterleaved2(x, y, d, to + 2 * i);
        hn::StoreInterleaved3(x, y, hn::LoadU(d, from + 2 * parts.a + i), d, to + 3 * i);
      }
    });
  }
  int64_t last;
  Axis parts;
};

template <class T, int kWidth>
using OneSplit = OneInterleaving<T, kWidth, true>;
template <class T, int kWidth>
using OneMerge = OneInterleaving<T, kWidth, false>;

#if HWY_TARGET == HWY_SCALAR

template <class T, int kWidth>
struct OneBlock {
  explicit OneBlock(const Tables& given) : tables(given) {}
  void copy(const T* from, T* to) const {
    for (size_t i = 0; i < tables.sources.size(); ++i) {
      for (size_t j = 0; j < tables.targets.size(); ++j) {
        to[tables.targets[j] + i] = from[tables.sources[i] + j];
      }
    }
  }
  const Tables& tables;
};

#else

// Loads put 128 bits from each source in their place in a vector, so that what is left is a
// transposition within each 128 bits: the cheap kind of shuffle.
template <class T, int kWidth>
class OneBlock {
 public:
  explicit OneBlock(const Tables& tables)
      : sources_(tables.sources.data()),
        targets_(tables.targets.data()),
        last_source_(static_cast<int64_t>(tables.sources.size()) - kWidth),
        last_target_(static_cast<int64_t>(tables.targets.size()) - kSide),
        follows_target_(tables.follows_target) {}

  // The offsets of the outer loop are copied, so that they stay in registers.
  HWY_INLINE void copy(const T* from, T* to) const {
    if (follows_target_) {
      for_each_start<kSide>(last_target_, [&](int64_t j) BROOK_INLINE_LAMBDA {
        int64_t targets[kSide];
        BROOK_UNROLLED
        for (int k = 0; k < kSide; ++k) targets[k] = targets_[j + k];
        for_each_start<kWidth>(last_source_, [&](int64_t i) BROOK_INLINE_LAMBDA {
          step(from + j, sources_ + i, to + i, targets);
        });
      });
    } else {
      for_each_start<kWidth>(last_source_, [&](int64_t i) BROOK_INLINE_LAMBDA {
        int64_t sources[kWidth];
        BROOK_UNROLLED
        for (int k = 0; k < kWidth; ++k) sources[k] = sources_[i + k];
        for_each_start<kSide>(last_target_, [&](int64_t j) BROOK_INLINE_LAMBDA {
          step(from + j, sources, to + i, targets_ + j);
        });
      });
    }
  }

 private:
  static constexpr int kSide = kTransposeBytes / sizeof(T);

  template <int kCount>
  static HWY_INLINE auto gather(const T* from, const int64_t* sources) {
    const hn::CappedTag<T, kCount> d;
    if constexpr (kCount == kSide) {
      return hn::LoadU(d, from + *sources);
    } else {
      return hn::Combine(d, gather<kCount / 2>(from, sources + kCount / 2),
                         gather<kCount / 2>(from, sources));
    }
  }

  static HWY_INLINE void step(const T* from, const int64_t* sources, T* to,
                              const int64_t* targets) {
    const hn::CappedTag<T, kWidth> d;
    hn::Vec<decltype(d)> x[kSide];
    BROOK_UNROLLED
    for (int k = 0; k < kSide; ++k) x[k] = gather<kWidth>(from, sources + k);
    if constexpr (kSide == 4) {
      const auto low = hn::InterleaveLower(d, x[0], x[2]);
      const auto high = hn::InterleaveUpper(d, x[0], x[2]);
      const auto other_low = hn::InterleaveLower(d, x[1], x[3]);
      const auto other_high = hn::InterleaveUpper(d, x[1], x[3]);
      store_pair(low, other_low, to, targets);
      store_pair(high, other_high, to, targets + 2);
    } else {
      store_pair(x[0], x[1], to, targets);
    }
  }

  template <class V>
  static HWY_INLINE void store_pair(V even, V odd, T* to, const int64_t* targets) {
    const hn::CappedTag<T, kWidth> d;
    hn::StoreU(hn::InterleaveLower(d, even, odd), d, to + targets[0]);
    hn::StoreU(hn::InterleaveUpper(d, even, odd), d, to + targets[1]);
  }

  const int64_t* sources_;
  const int64_t* targets_;
  int64_t last_source_;
  int64_t last_target_;
  bool follows_target_;
};

#endif

// The widest instance of `Body`, down to kLeastBytes, whose vectors a run fills.
template <class T, template <class, int> class Body, int kLeastBytes, int kWidth = kLanes<T>>
BoxCopy::Kernel widest(int64_t run) {
  if constexpr (kWidth > 1 && kWidth * sizeof(T) > kLeastBytes) {
    if (run < kWidth) return widest<T, Body, kLeastBytes, kWidth / 2>(run);
  }
  return copy_each<T, Body<T, kWidth>>;
}

template <class T>
BoxCopy::Kernel kernel_for(BoxCopy::Kind kind, int64_t run) {
  using enum BoxCopy::Kind;
  if (kind == kRuns) return widest<T, OneRun, 1>(run);
  if constexpr (sizeof(T) >= 4) {
    if (kind == kTranspose) return widest<T, OneBlock, kTransposeBytes>(run);
    if (kind == kSplit) return widest<T, OneSplit, kTransposeBytes>(run);
    if (kind == kMerge) return widest<T, OneMerge, kTransposeBytes>(run);
  }
  return copy_each<T, OneElement<T>>;
}

}  // namespace

BoxCopy::Kernel find_copy_kernel(BoxCopy::Kind kind, int element_bytes, int64_t run) {
  if (element_bytes == 1) return kernel_for<uint8_t>(kind, run);
  if (element_bytes == 2) return kernel_for<uint16_t>(kind, run);
  return element_bytes == 4 ? kernel_for<float>(kind, run) : kernel_for<double>(kind, run);
}

}  // namespace brook::compute::contraction::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace brook::compute::contraction {

HWY_EXPORT(find_copy_kernel);

BoxCopy::Kernel copy_kernel(BoxCopy::Kind kind, int element_bytes, int64_t run) {
  return HWY_DYNAMIC_DISPATCH(find_copy_kernel)(kind, element_bytes, run);
}

}  // namespace brook::compute::contraction
#endif
