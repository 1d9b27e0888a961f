#include "compute/nn/winograd_lines.h"

#include <algorithm>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "compute/nn/winograd_lines.cc"
#include <hwy/foreach_target.h>
// After foreach_target.h, which includes this file again for each instruction set.
#include "compute/nn/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace brook::compute::winograd::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using compute::HWY_NAMESPACE::clamped;
using compute::HWY_NAMESPACE::for_lanes;

struct Coefficients {
  // Row i is the product of (z - p^2) over every pair p but the i-th; the last row leaves none out.
  float others[4][4] = {};
  float powers[3][6] = {};  // Of each pair's positive number.
};

constexpr Coefficients coefficients_of(Scheme scheme) {
  Coefficients c;
  for (int i = 0; i <= scheme.pairs(); ++i) {
    float* row = c.others[i];
    row[0] = 1;
    for (int j = 0; j < scheme.pairs(); ++j) {
      if (j == i) continue;
      const auto square = static_cast<float>(scheme.pair(j) * scheme.pair(j));
      for (int k = 3; k >= 0; --k) row[k] = (k > 0 ? row[k - 1] : 0) - square * row[k];
    }
  }
  for (int i = 0; i < scheme.pairs(); ++i) {
    c.powers[i][0] = 1;
    for (int k = 1; k < 6; ++k) c.powers[i][k] = c.powers[i][k - 1] * scheme.pair(i);
  }
  return c;
}

template <Scheme kScheme>
constexpr Coefficients kTable = coefficients_of(kScheme);

// The sum of `weights[k] * x[2 * k]` for k up to kDegree, where the weight is 1.
template <int kDegree, class D, class V>
HWY_INLINE V every_other(D d, const float* weights, const V* x) {
  V sum = x[2 * kDegree];
#pragma GCC unroll 4
  for (int k = 0; k < kDegree; ++k) sum = hn::MulAdd(hn::Set(d, weights[k]), x[2 * k], sum);
  return sum;
}

// Calls `body(tag, x, offset)` with a vector from each of the first kLines lines, and where in
// `out` its results go.
template <int kLines, bool kIsImage, class Body>
HWY_INLINE void for_columns(const Lines lines, const Body& body) {
  for (int64_t group = 0; group < lines.count; ++group) {
    const float* in = lines.in + group * lines.in_step;
    for_lanes<float>(0, lines.width, [&](auto d, int64_t at) HWY_ATTR BROOK_INLINE_BODY {
      hn::Vec<decltype(d)> x[kLines];
#pragma GCC unroll 8
      for (int i = 0; i < kLines; ++i) {
        const bool exists = !kIsImage || (i >= lines.begin && i < lines.end);
        x[i] = exists ? hn::LoadU(d, in + i * lines.in_stride + at) : hn::Zero(d);
      }
      body(d, x, group * lines.out_step + at, at);
    });
  }
}

template <Scheme kScheme>
void spread_input(const Lines& lines) {
  constexpr int kPairs = kScheme.pairs();
  float* const out = lines.out;
  const int64_t stride = lines.out_stride;
  for_columns<kScheme.points, true>(
      lines, [=](auto d, const auto* x, int64_t at, int64_t) HWY_ATTR BROOK_INLINE_BODY {
        hn::StoreU(every_other<kPairs>(d, kTable<kScheme>.others[kPairs], x), d, out + at);
#pragma GCC unroll 4
        for (int i = 0; i < kPairs; ++i) {
          const auto odd = every_other<kPairs - 1>(d, kTable<kScheme>.others[i], x + 1);
          const auto even = every_other<kPairs - 1>(d, kTable<kScheme>.others[i], x + 2);
          const auto point = hn::Set(d, kTable<kScheme>.powers[i][1]);
          hn::StoreU(hn::MulAdd(point, odd, even), d, out + at + (2 * i + 1) * stride);
          hn::StoreU(hn::NegMulAdd(point, odd, even), d, out + at + (2 * i + 2) * stride);
        }
        hn::StoreU(every_other<kPairs>(d, kTable<kScheme>.others[kPairs], x + 1), d,
                   out + at + (kScheme.points - 1) * stride);
      });
}

template <Scheme kScheme>
void spread_output(const Lines& lines) {
  constexpr int kPairs = kScheme.pairs();
  float* const out = lines.out;
  const int64_t stride = lines.out_stride;
  for_columns<kScheme.outputs, true>(
      lines, [=](auto d, const auto* x, int64_t at, int64_t) HWY_ATTR BROOK_INLINE_BODY {
        hn::StoreU(x[0], d, out + at);
#pragma GCC unroll 4
        for (int i = 0; i < kPairs; ++i) {
          hn::Vec<decltype(d)> parts[2] = {x[0],
                                           hn::Mul(hn::Set(d, kTable<kScheme>.powers[i][1]), x[1])};
#pragma GCC unroll 4
          for (int k = 2; k < kScheme.outputs; ++k) {
            parts[k % 2] = hn::MulAdd(hn::Set(d, kTable<kScheme>.powers[i][k]), x[k], parts[k % 2]);
          }
          hn::StoreU(hn::Add(parts[0], parts[1]), d, out + at + (2 * i + 1) * stride);
          hn::StoreU(hn::Sub(parts[0], parts[1]), d, out + at + (2 * i + 2) * stride);
        }
        hn::StoreU(x[kScheme.outputs - 1], d, out + at + (kScheme.points - 1) * stride);
      });
}

template <Scheme kScheme>
bool gather(const Lines& lines, const Finish& finish) {
  constexpr int kPairs = kScheme.pairs();
  float* const out = lines.out;
  const int64_t stride = lines.out_stride;
  const int end = lines.end;
  bool is_finite = true;
  for_columns<kScheme.points, false>(
      lines, [=, &is_finite](auto d, const auto* x, int64_t at,
                             int64_t channel) HWY_ATTR BROOK_INLINE_BODY {
        hn::Vec<decltype(d)> y[kScheme.outputs];
#pragma GCC unroll 4
        for (int i = 0; i < kPairs; ++i) {
          const hn::Vec<decltype(d)> parts[2] = {hn::Add(x[2 * i + 1], x[2 * i + 2]),
                                                 hn::Sub(x[2 * i + 1], x[2 * i + 2])};
          y[0] = hn::Add(i == 0 ? x[0] : y[0], parts[0]);
#pragma GCC unroll 8
          for (int k = 1; k < kScheme.outputs; ++k) {
            const auto power = hn::Set(d, kTable<kScheme>.powers[i][k]);
            y[k] = i == 0 ? hn::Mul(power, parts[k % 2]) : hn::MulAdd(power, parts[k % 2], y[k]);
          }
        }
        y[kScheme.outputs - 1] = hn::Add(y[kScheme.outputs - 1], x[kScheme.points - 1]);
        auto total = hn::Zero(d);
#pragma GCC unroll 8
        for (int k = 0; k < kScheme.outputs; ++k) {
          if (k >= end) break;
          auto result = y[k];
          total = hn::Add(total, result);
          if (finish.residual)
            result = hn::Add(result, hn::LoadU(d, finish.residual + at + k * stride));
          if (finish.bias) result = hn::Add(result, hn::LoadU(d, finish.bias + channel));
          if (finish.clamps)
            result = clamped(result, hn::Set(d, finish.low), hn::Set(d, finish.high));
          hn::StoreU(result, d, out + at + k * stride);
        }
        is_finite &= hn::AllFalse(d, hn::IsNaN(hn::Sub(total, total)));
      });
  return is_finite;
}

template <size_t... kIndex>
constexpr std::array<LineKernels, sizeof...(kIndex)> list_kernels(std::index_sequence<kIndex...>) {
  return {LineKernels{spread_input<kSchemes[kIndex]>, spread_output<kSchemes[kIndex]>,
                      gather<kSchemes[kIndex]>}...};
}

const LineKernels* all_line_kernels() {
  static constexpr auto kKernels = list_kernels(std::make_index_sequence<kSchemes.size()>());
  return kKernels.data();
}

}  // namespace
}  // namespace brook::compute::winograd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace brook::compute::winograd {

HWY_EXPORT(all_line_kernels);

const LineKernels& line_kernels(Scheme scheme) {
  const auto index = std::ranges::find(kSchemes, scheme) - kSchemes.begin();
  return HWY_DYNAMIC_DISPATCH(all_line_kernels)()[index];
}

}  // namespace brook::compute::winograd
#endif
