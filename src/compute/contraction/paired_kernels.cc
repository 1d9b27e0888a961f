// Tiles in which vectors of `a` meet vectors of `b`: the lanes run along a batch, or along the sum.

#include <utility>

#include "compute/contraction/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "compute/contraction/paired_kernels.cc"
#include <hwy/foreach_target.h>

// Must follow foreach_target.h.
#include "compute/contraction/tile-inl.h"

HWY_BEFORE_NAMESPACE();
namespace brook::compute::contraction::HWY_NAMESPACE {
namespace {

// A square tile needs a register for each sum, one for each column and one for a row.
constexpr int kMaxSide = kRegisters == 32 ? 4 : 3;

template <class T, int kColumns, int kRows>
struct Tile {
  HWY_INLINE Tile(const T* a_start, const Place* rows, const T* b_start, const Place* columns) {
    BROOK_UNROLLED
    for (int i = 0; i < kRows; ++i) a[i] = pinned(a_start + rows[i].in);
    BROOK_UNROLLED
    for (int j = 0; j < kColumns; ++j) b[j] = pinned(b_start + columns[j].in);
    clear<T>(sums);
  }

  template <bool kNarrow>
  HWY_INLINE void add(const Term* term, int count, const LaneRange<T>& narrow) {
    const Tag<T> d;
    for (const Term* end = term + count; term != end; ++term) {
      Vec<T> y[kColumns];
      BROOK_UNROLLED
      for (int j = 0; j < kColumns; ++j) {
        y[j] = kNarrow ? narrow.load(b[j] + term->b) : hn::LoadU(d, b[j] + term->b);
      }
      BROOK_UNROLLED
      for (int i = 0; i < kRows; ++i) {
        const Vec<T> x = kNarrow ? narrow.load(a[i] + term->a) : hn::LoadU(d, a[i] + term->a);
        BROOK_UNROLLED
        for (int j = 0; j < kColumns; ++j) sums[j][i] = hn::MulAdd(x, y[j], sums[j][i]);
      }
    }
  }

  template <bool kNarrow>
  HWY_INLINE void add_terms(const TileJob& job, const LaneRange<T>& narrow) {
    for (int done = 0; done < job.term_count; done += job.terms_in_stretch) {
      job.lookahead->request();
      add<kNarrow>(job.terms + done, std::min(job.term_count - done, job.terms_in_stretch), narrow);
    }
  }

  const T* a[kRows];
  const T* b[kColumns];
  Vec<T> sums[kColumns][kRows];
};

template <class T, int kColumns, int kRows, bool kNarrow>
void batch_tiles(const TileJob& job, const Pass& pass) {
  const TileWriter<T> writer(job.output);
  const LaneRange<T> narrow(0, kNarrow ? job.short_lanes : 0);
  const Place* rows = job.rows + pass.first.row;
  const Place* columns = job.columns + pass.first.column;
  const Strip* strip = job.strips + pass.first.strip;
  for (int left = pass.count; left > 0; --left) {
    Tile<T, kColumns, kRows> tile(static_cast<const T*>(job.a) + strip->a, rows,
                                  static_cast<const T*>(job.b) + strip->b, columns);
    tile.template add_terms<kNarrow>(job, narrow);
    writer.store(
        tile.sums, rows, [strip](int) -> const Strip& { return *strip; },
        [columns](int j) { return columns[j].out; });
    rows += pass.step.row;
    columns += pass.step.column;
    strip += pass.step.strip;
  }
}

template <class T, int kStrips>
void wide_batch_tiles(const TileJob& job, const Pass& pass) {
  const Tag<T> d;
  const TileWriter<T> writer(job.output);
  const Strip* strips = job.strips + pass.first.strip;
  for (int left = pass.count; left > 0; --left, strips += kStrips) {
    job.lookahead->request();
    Vec<T> sums[kStrips][1];
    clear<T>(sums);
    for (const Term *term = job.terms, *end = term + job.term_count; term != end; ++term) {
      const T* a = pinned(static_cast<const T*>(job.a) + term->a);
      const T* b = pinned(static_cast<const T*>(job.b) + term->b);
      BROOK_UNROLLED
      for (int j = 0; j < kStrips; ++j) {
        sums[j][0] =
            hn::MulAdd(hn::LoadU(d, a + strips[j].a), hn::LoadU(d, b + strips[j].b), sums[j][0]);
      }
    }
    writer.store(
        sums, job.rows, [strips](int j) -> const Strip& { return strips[j]; },
        [](int) { return 0; });
  }
}

#if HWY_TARGET != HWY_SCALAR
// Adds up the 128-bit blocks of a vector.
template <class T, int kCount>
HWY_INLINE auto sum_of_blocks(hn::Vec<hn::CappedTag<T, kCount>> x) {
  if constexpr (kCount * sizeof(T) <= 16) {
    return x;
  } else {
    const hn::CappedTag<T, kCount / 2> half;
    return sum_of_blocks<T, kCount / 2>(hn::Add(hn::LowerHalf(half, x), hn::UpperHalf(half, x)));
  }
}

#endif

// The sum of the lanes of each vector, with the shuffles shared among them.
template <class T>
HWY_INLINE void add_lanes(const Vec<T> (&x)[kDotsInTile], T (&sums)[kDotsInTile]) {
#if HWY_TARGET == HWY_SCALAR
  for (int i = 0; i < kDotsInTile; ++i) sums[i] = hn::GetLane(x[i]);
#else
  const auto fold = [](Vec<T> even, Vec<T> odd) BROOK_INLINE_LAMBDA {
    return hn::Add(hn::InterleaveLower(Tag<T>(), even, odd),
                   hn::InterleaveUpper(Tag<T>(), even, odd));
  };
  const hn::Full128<T> block;
  if constexpr (sizeof(T) == 4) {
    hn::StoreU(sum_of_blocks<T, kLanes<T>>(fold(fold(x[0], x[2]), fold(x[1], x[3]))), block, sums);
  } else {
    hn::StoreU(sum_of_blocks<T, kLanes<T>>(fold(x[0], x[1])), block, sums);
    hn::StoreU(sum_of_blocks<T, kLanes<T>>(fold(x[2], x[3])), block, sums + 2);
  }
#endif
}

// The last tile may repeat a dot, so each tile reads its results before it writes any.
template <class T>
void listed_dots(const TileJob& job, const Pass& pass) {
  const Tag<T> d;
  const LaneRange<T> narrow(0, job.short_lanes);
  const bool accumulates = job.output.beta != 0;
  T* c = static_cast<T*>(job.output.c);
  const Term* whole_end = job.terms + job.term_count;
  const Term* end = whole_end + job.short_term_count;
  const Dot* dots = job.dots;
  for (int left = pass.count; left > 0; --left, dots += kDotsInTile) {
    job.lookahead->request();
    const T* a[kDotsInTile];
    const T* b[kDotsInTile];
    Vec<T> x[kDotsInTile];
    BROOK_UNROLLED
    for (int i = 0; i < kDotsInTile; ++i) {
      a[i] = pinned(static_cast<const T*>(job.a) + dots[i].a);
      b[i] = pinned(static_cast<const T*>(job.b) + dots[i].b);
      x[i] = hn::Zero(d);
    }
    const Term* term = job.terms;
    for (; term != whole_end; ++term) {
      BROOK_UNROLLED
      for (int i = 0; i < kDotsInTile; ++i) {
        x[i] = hn::MulAdd(hn::LoadU(d, a[i] + term->a), hn::LoadU(d, b[i] + term->b), x[i]);
      }
    }
    for (; term != end; ++term) {
      BROOK_UNROLLED
      for (int i = 0; i < kDotsInTile; ++i) {
        x[i] = hn::MulAdd(narrow.load(a[i] + term->a), narrow.load(b[i] + term->b), x[i]);
      }
    }
    T sums[kDotsInTile];
    add_lanes<T>(x, sums);
    if (accumulates) {
      BROOK_UNROLLED
      for (int i = 0; i < kDotsInTile; ++i) sums[i] += c[dots[i].c];
    }
    BROOK_UNROLLED
    for (int i = 0; i < kDotsInTile; ++i) c[dots[i].c] = sums[i];
  }
}

template <class T>
void dot_tile(const TileJob& job, const Pass&) {
  constexpr int kSums = 4;
  const Tag<T> d;
  const auto* a = static_cast<const T*>(job.a);
  const auto* b = static_cast<const T*>(job.b);
  job.lookahead->request();
  Vec<T> sums[1][kSums];
  clear<T>(sums);
  auto& [x0, x1, x2, x3] = sums[0];
  const Term* term = job.terms;
  const Term* end = term + job.term_count;
  for (; end - term >= kSums; term += kSums) {
    BROOK_UNROLLED
    for (int i = 0; i < kSums; ++i) {
      sums[0][i] = hn::MulAdd(hn::LoadU(d, a + term[i].a), hn::LoadU(d, b + term[i].b), sums[0][i]);
    }
  }
  for (; term != end; ++term)
    x0 = hn::MulAdd(hn::LoadU(d, a + term->a), hn::LoadU(d, b + term->b), x0);
  const LaneRange<T> narrow(0, job.short_lanes);
  for (end += job.short_term_count; term != end; ++term) {
    x1 = hn::MulAdd(narrow.load(a + term->a), narrow.load(b + term->b), x1);
  }
  const T sum = hn::GetLane(hn::SumOfLanes(d, hn::Add(hn::Add(x0, x1), hn::Add(x2, x3))));
  T& result = *static_cast<T*>(job.output.c);
  result = job.output.beta != 0 ? result + sum : sum;
}

template <class T, int kColumns, int kRows>
void sum_tiles(const TileJob& job, const Pass& pass) {
  const LaneRange<T> narrow(0, job.short_lanes);
  const bool accumulates = job.output.beta != 0;
  T* c = static_cast<T*>(job.output.c);
  const Place* rows = job.rows + pass.first.row;
  const Place* columns = job.columns + pass.first.column;
  for (int left = pass.count; left > 0; --left) {
    Tile<T, kColumns, kRows> tile(static_cast<const T*>(job.a), rows, static_cast<const T*>(job.b),
                                  columns);
    tile.template add_terms<false>(job, narrow);
    tile.template add<true>(job.terms + job.term_count, job.short_term_count, narrow);
    BROOK_UNROLLED
    for (int j = 0; j < kColumns; ++j) {
      BROOK_UNROLLED
      for (int i = 0; i < kRows; ++i) {
        T& result = c[rows[i].out + columns[j].out];
        const T sum = hn::GetLane(hn::SumOfLanes(Tag<T>(), tile.sums[j][i]));
        result = accumulates ? result + sum : sum;
      }
    }
    rows += pass.step.row;
    columns += pass.step.column;
  }
}

template <class T, int... kIndex>
constexpr PairedKernels list_kernels(std::integer_sequence<int, kIndex...>) {
  constexpr int kSide = kMaxSide;
  PairedKernels kernels = {.max_side = kSide,
                           .narrow_batch = batch_tiles<T, 1, 1, true>,
                           .wide_batch = {batch_tiles<T, 1, 1, false>, wide_batch_tiles<T, 2>,
                                          wide_batch_tiles<T, 3>, wide_batch_tiles<T, 4>},
                           .listed_dots = listed_dots<T>,
                           .dot = dot_tile<T>};
  ((kernels.batch[kIndex / kSide][kIndex % kSide] =
        batch_tiles<T, kIndex / kSide + 1, kIndex % kSide + 1, false>),
   ...);
  ((kernels.sum[kIndex / kSide][kIndex % kSide] =
        sum_tiles<T, kIndex / kSide + 1, kIndex % kSide + 1>),
   ...);
  return kernels;
}

}  // namespace

const PairedKernels* find_paired_kernels(DType dtype) {
  constexpr auto kShapes = std::make_integer_sequence<int, kMaxSide * kMaxSide>();
  static constexpr PairedKernels kFloat = list_kernels<float>(kShapes);
  static constexpr PairedKernels kDouble = list_kernels<double>(kShapes);
  return dtype == DType::kFloat32 ? &kFloat : &kDouble;
}

}  // namespace brook::compute::contraction::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace brook::compute::contraction {

HWY_EXPORT(find_paired_kernels);

const PairedKernels& paired_kernels(DType dtype) {
  return *HWY_DYNAMIC_DISPATCH(find_paired_kernels)(dtype);
}

}  // namespace brook::compute::contraction
#endif
