// Tiles whose lanes run along the columns of `b`: the kernels of a classic matrix product.

#include <utility>

#include "compute/contraction/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "compute/contraction/broadcast_kernels.cc"
#include <hwy/foreach_target.h>

// Must follow foreach_target.h.
#include <hwy/cache_control.h>

#include "compute/contraction/tile-inl.h"

HWY_BEFORE_NAMESPACE();
namespace brook::compute::contraction::HWY_NAMESPACE {
namespace {

// A tile needs a register for each sum, one for each strip of `b` and one for the broadcast.
// Integers are slow to multiply, so small tiles do for them, and take less time to compile.
template <class T>
constexpr int max_rows(int strips) {
  if (std::is_integral_v<T>) return strips <= 2 ? 4 : 0;
  const int rows = (kRegisters - strips - 1) / strips;
  return rows < kMaxRows ? rows : kMaxRows;
}

template <class T, int kStrips, int kRows>
HWY_INLINE void prefetch_tile(const T* c, const Place* rows, const Strip* strips) {
  BROOK_UNROLLED
  for (int i = 0; i < kRows; ++i) {
    BROOK_UNROLLED
    for (int j = 0; j < kStrips; ++j) __builtin_prefetch(c + rows[i].out + strips[j].c[0]);
  }
}

template <class T, int kStrips, int kRows, bool kNarrow>
void broadcast_tiles(const TileJob& job, const Pass& pass) {
  const Tag<T> d;
  const TileWriter<T> writer(job.output);
  const LaneRange<T> narrow(0, kNarrow ? job.short_lanes : 0);
  const Place* rows = job.rows + pass.first.row;
  const Strip* strips = job.strips + pass.first.strip;
  const auto* a_start = static_cast<const T*>(job.a);
  const auto* b_start = static_cast<const T*>(job.b);
  int64_t c_start = 0;
  for (int left = pass.count; left > 0; --left) {
    if (job.output.prefetches) {
      prefetch_tile<T, kStrips, kRows>(static_cast<const T*>(job.output.c) + c_start, rows, strips);
    }
    const T* a[kRows];
    const T* b[kStrips];
    BROOK_UNROLLED
    for (int i = 0; i < kRows; ++i) a[i] = pinned(a_start + rows[i].in);
    BROOK_UNROLLED
    for (int j = 0; j < kStrips; ++j) b[j] = pinned(b_start + strips[j].b);
    Vec<T> sums[kStrips][kRows];
    clear<T>(sums);

    const Term* term = job.terms;
    const Term* const last = term + job.term_count;
    do {
      job.lookahead->request();
      const Term* end = term + std::min<int64_t>(last - term, job.terms_in_stretch);
      do {
        Vec<T> y[kStrips];
        BROOK_UNROLLED
        for (int j = 0; j < kStrips; ++j) {
          y[j] = kNarrow ? narrow.load(b[j] + term->b) : hn::LoadU(d, b[j] + term->b);
          // A whole line for each strip outruns the first cache's own prefetcher.
          if constexpr (sizeof(Vec<T>) == 64 && kRows >= 4 && kStrips >= 2) {
            __builtin_prefetch(b[j] + term->b + 6 * kStrips * kLanes<T>);
          }
        }
        BROOK_UNROLLED
        for (int i = 0; i < kRows; ++i) {
          const Vec<T> x = hn::Set(d, a[i][term->a]);
          BROOK_UNROLLED
          for (int j = 0; j < kStrips; ++j) sums[j][i] = mul_add<T>(x, y[j], sums[j][i]);
        }
      } while (++term != end);
    } while (term != last);

    writer.store(
        sums, rows, [strips](int j) -> const Strip& { return strips[j]; },
        [c_start](int) { return c_start; });
    rows += pass.step.row;
    strips += pass.step.strip;
    a_start += pass.batch.a;
    b_start += pass.batch.b;
    c_start += pass.batch.c;
  }
}

template <class T>
void outer_rows(const TileJob& job, const Pass& pass) {
  const Tag<T> d;
  const T* a = static_cast<const T*>(job.a) + job.terms->a;
  const T* b = static_cast<const T*>(job.b) + job.terms->b;
  const Strip* const first = job.strips;
  const Strip* const last = first + pass.step.strip;
  const auto for_each = [&](auto store) BROOK_INLINE_LAMBDA {
    for (const Place *row = job.rows, *end = row + pass.count; row != end; ++row) {
      const Vec<T> x = hn::Set(d, a[row->in]);
      T* c = pinned(static_cast<T*>(job.output.c) + row->out);
#pragma GCC unroll 2
      for (const Strip* strip = first; strip != last; ++strip) {
        // Adds 0, as a tile does, which turns -0 into 0.
        store(mul_add<T>(x, hn::LoadU(d, b + strip->b), hn::Zero(d)), c + strip->c[0]);
      }
    }
  };
  if (job.output.streams) {
    for_each([d](Vec<T> x, T* at) BROOK_INLINE_LAMBDA { hn::Stream(x, d, at); });
  } else {
    for_each([d](Vec<T> x, T* at) BROOK_INLINE_LAMBDA { hn::StoreU(x, d, at); });
  }
}

template <class T, int kStrips, bool kNarrow, int... kIndex>
constexpr void list_rows([[maybe_unused]] TileKernel* kernels,
                         std::integer_sequence<int, kIndex...>) {
  ((kernels[kIndex] = broadcast_tiles<T, kStrips, kIndex + 1, kNarrow>), ...);
}

template <class T, int... kIndex>
constexpr BroadcastKernels list_kernels(std::integer_sequence<int, kIndex...>) {
  BroadcastKernels kernels = {
      .lanes = kLanes<T>, .max_rows = {max_rows<T>(kIndex + 1)...}, .outer = outer_rows<T>};
  (list_rows<T, kIndex + 1, false>(kernels.tile[kIndex],
                                   std::make_integer_sequence<int, max_rows<T>(kIndex + 1)>()),
   ...);
  list_rows<T, 1, true>(kernels.narrow, std::make_integer_sequence<int, max_rows<T>(1)>());
  return kernels;
}

}  // namespace

const BroadcastKernels* find_broadcast_kernels(DType dtype) {
  constexpr auto kStrips = std::make_integer_sequence<int, kMaxStrips>();
  static constexpr BroadcastKernels kFloat = list_kernels<float>(kStrips);
  static constexpr BroadcastKernels kDouble = list_kernels<double>(kStrips);
  static constexpr BroadcastKernels kInteger = list_kernels<uint32_t>(kStrips);
  return dtype == DType::kFloat32 ? &kFloat : dtype == DType::kFloat64 ? &kDouble : &kInteger;
}

}  // namespace brook::compute::contraction::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace brook::compute::contraction {

HWY_EXPORT(find_broadcast_kernels);

const BroadcastKernels& broadcast_kernels(DType dtype) {
  return *HWY_DYNAMIC_DISPATCH(find_broadcast_kernels)(dtype);
}

void finish_streaming() { hwy::FlushStream(); }

}  // namespace brook::compute::contraction
#endif
