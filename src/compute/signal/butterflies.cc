#include "compute/signal/butterflies.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "compute/signal/butterflies.cc"
#include <hwy/foreach_target.h>
// After foreach_target.h, which includes this file again for each instruction set.
#include "compute/nn/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace brook::compute::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// The inputs and outputs of a vector of butterflies.
template <class D>
struct Legs {
  using T = hn::TFromD<D>;
  using V = hn::Vec<D>;
  struct Point {
    V re;
    V im;
  };

  static HWY_INLINE Point sum(const Point& a, const Point& b) {
    return {hn::Add(a.re, b.re), hn::Add(a.im, b.im)};
  }
  static HWY_INLINE Point difference(const Point& a, const Point& b) {
    return {hn::Sub(a.re, b.re), hn::Sub(a.im, b.im)};
  }

  HWY_INLINE Point load(int leg) const {
    const int64_t at = (leg * pass.groups + group) * pass.width + lane;
    return {hn::LoadU(D(), pass.from.re + at), hn::LoadU(D(), pass.from.im + at)};
  }

  HWY_INLINE void store(int leg, Point z) const {
    if (leg > 0) {
      const T* twiddle = pass.twiddles + 2 * (group * (pass.radix - 1) + leg - 1);
      const V re = hn::Set(D(), twiddle[0]);
      const V im = hn::Set(D(), twiddle[1]);
      z = {hn::NegMulAdd(z.im, im, hn::Mul(z.re, re)), hn::MulAdd(z.re, im, hn::Mul(z.im, re))};
    }
    const int64_t at = (group * pass.radix + leg) * pass.width + lane;
    hn::StoreU(z.re, D(), pass.to.re + at);
    hn::StoreU(z.im, D(), pass.to.im + at);
  }

  // Stores a - ib in `leg`, and a + ib in its mirror image.
  HWY_INLINE void store_pair(int leg, const Point& a, const Point& b) const {
    store(leg, {hn::Add(a.re, b.im), hn::Sub(a.im, b.re)});
    store(pass.radix - leg, {hn::Sub(a.re, b.im), hn::Add(a.im, b.re)});
  }

  HWY_INLINE void radix_2() const {
    const Point a = load(0);
    const Point b = load(1);
    store(0, sum(a, b));
    store(1, difference(a, b));
  }

  HWY_INLINE void radix_4() const {
    const Point a = load(0);
    const Point b = load(1);
    const Point c = load(2);
    const Point e = load(3);
    store(0, sum(sum(a, c), sum(b, e)));
    store(2, difference(sum(a, c), sum(b, e)));
    store_pair(1, difference(a, c), difference(b, e));
  }

  // Legs j and radix - j meet conjugate roots, which halves the products.
  HWY_INLINE void odd_radix() const {
    const int half = pass.radix / 2;
    // Not arrays of Point, whose implicit constructor GCC cannot compile for NEON.
    V sums[kMaxRadix / 2][2];
    V differences[kMaxRadix / 2][2];
    const Point first = load(0);
    Point total = first;
    for (int j = 0; j < half; ++j) {
      const Point a = load(j + 1);
      const Point b = load(pass.radix - j - 1);
      sums[j][0] = hn::Add(a.re, b.re);
      sums[j][1] = hn::Add(a.im, b.im);
      differences[j][0] = hn::Sub(a.re, b.re);
      differences[j][1] = hn::Sub(a.im, b.im);
      total = sum(total, {sums[j][0], sums[j][1]});
    }
    store(0, total);
    for (int leg = 1; leg <= half; ++leg) {
      Point even = first;
      Point odd = {hn::Zero(D()), hn::Zero(D())};
      for (int j = 0, root = leg; j < half; ++j) {
        const V cosine = hn::Set(D(), pass.roots[2 * root]);
        const V sine = hn::Set(D(), -pass.roots[2 * root + 1]);
        even = {hn::MulAdd(sums[j][0], cosine, even.re), hn::MulAdd(sums[j][1], cosine, even.im)};
        odd = {hn::MulAdd(differences[j][0], sine, odd.re),
               hn::MulAdd(differences[j][1], sine, odd.im)};
        root += root + leg < pass.radix ? leg : leg - pass.radix;
      }
      store_pair(leg, even, odd);
    }
  }

  const FftPass<T>& pass;
  int64_t group;
  int64_t lane;
};

// `kRadix` is 0 for any odd radix.
template <int kRadix, class T>
HWY_NOINLINE void run_radix(FftPass<T> pass) {
  if constexpr (kRadix != 0) pass.radix = kRadix;
  for (int64_t group = 0; group < pass.groups; ++group) {
    for_lanes<T>(0, pass.width, [&](auto d, int64_t lane) HWY_ATTR {
      const Legs<decltype(d)> legs{pass, group, lane};
      if constexpr (kRadix == 2) {
        legs.radix_2();
      } else if constexpr (kRadix == 4) {
        legs.radix_4();
      } else {
        legs.odd_radix();
      }
    });
  }
}

template <class T>
void run_any(const FftPass<T>& pass) {
  if (pass.radix == 4) return run_radix<4>(pass);
  if (pass.radix == 2) return run_radix<2>(pass);
  run_radix<0>(pass);
}

void run_floats(const FftPass<float>& pass) { run_any(pass); }
void run_doubles(const FftPass<double>& pass) { run_any(pass); }

}  // namespace
}  // namespace brook::compute::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace brook::compute {
namespace {

HWY_EXPORT(run_floats);
HWY_EXPORT(run_doubles);

}  // namespace

void run_pass(const FftPass<float>& pass) { HWY_DYNAMIC_DISPATCH(run_floats)(pass); }
void run_pass(const FftPass<double>& pass) { HWY_DYNAMIC_DISPATCH(run_doubles)(pass); }

}  // namespace brook::compute
#endif
