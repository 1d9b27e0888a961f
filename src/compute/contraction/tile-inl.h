// Loads of part of a vector, and the stores of a finished tile. Compiled once for each target.

#if defined(BROOK_CONTRACTION_TILE_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef BROOK_CONTRACTION_TILE_INL_H_
#undef BROOK_CONTRACTION_TILE_INL_H_
#else
#define BROOK_CONTRACTION_TILE_INL_H_
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <cstring>
#include <type_traits>

#include "compute/contraction/kernels.h"

// A tile stays in registers only if every loop over it is unrolled. With a sanitizer's checks in
// each copy of the body, that takes minutes to compile.
#if HWY_IS_ASAN || HWY_IS_TSAN
#define BROOK_UNROLLED
#else
#define BROOK_UNROLLED _Pragma("GCC unroll 16")
#endif
#define BROOK_INLINE_LAMBDA __attribute__((always_inline))

HWY_BEFORE_NAMESPACE();
namespace brook::compute::contraction::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class T>
using Tag = hn::ScalableTag<T>;
template <class T>
using Vec = hn::Vec<Tag<T>>;
template <class T>
inline constexpr int kLanes = static_cast<int>(hn::MaxLanes(Tag<T>()));

inline constexpr bool kHasMasks = HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2;
// The masked stores of AVX2 take a dozen cycles or more on AMD's cores.
inline constexpr bool kHasMaskedStores = HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3;
inline constexpr int kRegisters =
    HWY_ARCH_ARM_A64 || (HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3) ? 32 : 16;

// Keeps a pointer in a register of its own. Without this the compiler shares one base among the
// rows of a tile, and pays for it with an addition for each row in the innermost loop.
template <class T>
HWY_INLINE T* pinned(T* pointer) {
  asm("" : "+r"(pointer));
  return pointer;
}

// Touches memory for the lanes [begin, end) alone.
template <class T>
class LaneRange {
 public:
  HWY_INLINE LaneRange(int begin, int end)
      : mask_(hn::AndNot(hn::FirstN(Tag<T>(), begin), hn::FirstN(Tag<T>(), end))),
        begin_(begin),
        end_(end) {}

  // The other lanes are 0.
  HWY_INLINE Vec<T> load(const T* from) const {
    if constexpr (kHasMasks) {
      return hn::MaskedLoad(mask_, Tag<T>(), from);
    } else {
      T lanes[kLanes<T>];
      for (int i = 0; i < kLanes<T>; ++i) lanes[i] = i >= begin_ && i < end_ ? from[i] : 0;
      return hn::LoadU(Tag<T>(), lanes);
    }
  }

  // Copies from each of `count` adjacent vectors to the start of its row.
  HWY_INLINE void store_rows(const T* vectors, int count, const Place* rows, T* to) const {
    if constexpr (kHasMaskedStores) {
      for (int i = 0; i < count; ++i) {
        const Vec<T> x = hn::Load(Tag<T>(), vectors + i * kLanes<T>);
        hn::BlendedStore(x, mask_, Tag<T>(), to + rows[i].out);
      }
    } else if (end_ - begin_ == kLanes<T>) {
      for (int i = 0; i < count; ++i) {
        hn::StoreU(hn::Load(Tag<T>(), vectors + i * kLanes<T>), Tag<T>(), to + rows[i].out);
      }
    } else {
      store_pieces<std::max(kLanes<T> / 2, 1)>(vectors, count, rows, to);
    }
  }

 private:
  // Two pieces, which may overlap, cover any range of up to twice their length.
  template <int kPiece>
  HWY_INLINE void store_pieces(const T* vectors, int count, const Place* rows, T* to) const {
    if constexpr (kPiece > 1) {
      if (end_ - begin_ < kPiece) return store_pieces<kPiece / 2>(vectors, count, rows, to);
    }
    const int second = end_ - kPiece;
    for (int i = 0; i < count; ++i, vectors += kLanes<T>) {
      T* row = to + rows[i].out;
      std::memcpy(row + begin_, vectors + begin_, kPiece * sizeof(T));
      std::memcpy(row + second, vectors + second, kPiece * sizeof(T));
    }
  }

  hn::Mask<Tag<T>> mask_;
  int begin_;
  int end_;
};

// Highway 1.0.3 has no MulAdd for integers.
template <class T>
HWY_INLINE Vec<T> mul_add(Vec<T> x, Vec<T> y, Vec<T> sum) {
  if constexpr (std::is_integral_v<T>) {
    return hn::Add(hn::Mul(x, y), sum);
  } else {
    return hn::MulAdd(x, y, sum);
  }
}

// NaN passes through.
template <class V>
HWY_INLINE V clamped(V x, V low, V high) {
  if constexpr (kHasMasks) {
    return hn::Min(high, hn::Max(low, x));  // x86 gives the second operand if either is NaN.
  } else {
    return hn::IfThenElse(hn::Lt(x, low), low, hn::IfThenElse(hn::Gt(x, high), high, x));
  }
}

// Stores one strip of `count` rows, whatever its runs and the epilogue.
template <class T>
HWY_NOINLINE void store_runs(const T* sums, int count, const Place* rows, int64_t column,
                             const Strip& strip, const Output& output) {
  const Tag<T> d;
  const bool is_plain = output.is_plain();
  for (int run = 0; run < (strip.split < strip.end ? 2 : 1); ++run) {
    const LaneRange<T> lanes(run ? strip.split : strip.begin, run ? strip.end : strip.split);
    const int64_t start = column + strip.c[run];
    T* c = static_cast<T*>(output.c) + start;
    if (is_plain) {
      lanes.store_rows(sums, count, rows, c);
      continue;
    }
    const auto* residual = static_cast<const T*>(output.residual);
    const auto* bias = static_cast<const T*>(output.bias);
    const Vec<T> alpha = hn::Set(d, static_cast<T>(output.alpha));
    const Vec<T> beta = hn::Set(d, static_cast<T>(output.beta));
    const Vec<T> low = hn::Set(d, static_cast<T>(output.low));
    const Vec<T> high = hn::Set(d, static_cast<T>(output.high));
    const bool reads_c = output.beta != 0;
    HWY_ALIGN T results[kMaxRows * kLanes<T>];
    for (int i = 0; i < count; ++i) {
      Vec<T> x = hn::Mul(alpha, hn::Load(d, sums + i * kLanes<T>));
      if (reads_c) x = mul_add<T>(beta, lanes.load(c + rows[i].out), x);
      if (residual) x = hn::Add(x, lanes.load(residual + start + rows[i].out));
      if (bias) x = hn::Add(x, lanes.load(bias + strip.bias[run]));
      hn::Store(output.clamps ? clamped(x, low, high) : x, d, results + i * kLanes<T>);
    }
    lanes.store_rows(results, count, rows, c);
  }
}

// Stores tiles. Whole vectors with a common epilogue go straight from the registers; the rest go
// through `store_runs`, which gives the same bits.
template <class T>
class TileWriter {
 public:
  HWY_INLINE explicit TileWriter(const Output& output)
      : output_(output),
        c_(static_cast<T*>(output.c)),
        addend_(static_cast<const T*>(output.beta == 1 ? output.c : output.residual)),
        bias_(static_cast<const T*>(output.bias)),
        refused_(refused_forms(output)),
        is_plain_(output.is_plain() && !output.streams) {}

  // `sums[j]` belongs at `strip_of(j)`, moved by `column_of(j)`.
  template <int kWidth, int kRows, class StripOf, class ColumnOf>
  HWY_INLINE void store(Vec<T> (&sums)[kWidth][kRows], const Place* rows, StripOf strip_of,
                        ColumnOf column_of) const {
    const Tag<T> d;
    int64_t starts[kWidth];
    unsigned forms = Strip::kWhole;
    BROOK_UNROLLED
    for (int j = 0; j < kWidth; ++j) {
      forms |= strip_of(j).form;
      starts[j] = column_of(j) + strip_of(j).c[0];
    }
    // Row by row, so that the stores to one cache line follow each other.
    const auto for_each = [&](auto* base, auto body) BROOK_INLINE_LAMBDA {
      BROOK_UNROLLED
      for (int i = 0; i < kRows; ++i) {
        auto* row = pinned(base + rows[i].out);
        BROOK_UNROLLED
        for (int j = 0; j < kWidth; ++j) body(sums[j][i], row + starts[j]);
      }
    };
    if (HWY_UNLIKELY((forms & refused_) != 0)) return store_slowly(sums, rows, strip_of, column_of);
    if (!is_plain_) {
      if (output_.alpha != 1) {
        const Vec<T> alpha = hn::Set(d, static_cast<T>(output_.alpha));
        BROOK_UNROLLED
        for (int j = 0; j < kWidth; ++j) {
          BROOK_UNROLLED
          for (int i = 0; i < kRows; ++i) sums[j][i] = hn::Mul(alpha, sums[j][i]);
        }
      }
      if (addend_) {
        for_each(addend_, [&](Vec<T>& x, const T* at)
                              BROOK_INLINE_LAMBDA { x = hn::Add(x, hn::LoadU(d, at)); });
      }
      if (bias_) {
        BROOK_UNROLLED
        for (int j = 0; j < kWidth; ++j) {
          const Vec<T> bias = hn::LoadU(d, bias_ + strip_of(j).bias[0]);
          BROOK_UNROLLED
          for (int i = 0; i < kRows; ++i) sums[j][i] = hn::Add(sums[j][i], bias);
        }
      }
      if (output_.clamps) {
        const Vec<T> low = hn::Set(d, static_cast<T>(output_.low));
        const Vec<T> high = hn::Set(d, static_cast<T>(output_.high));
        BROOK_UNROLLED
        for (int j = 0; j < kWidth; ++j) {
          BROOK_UNROLLED
          for (int i = 0; i < kRows; ++i) sums[j][i] = clamped(sums[j][i], low, high);
        }
      }
      if (output_.streams) {
        return for_each(c_, [&](Vec<T> x, T* at) BROOK_INLINE_LAMBDA { hn::Stream(x, d, at); });
      }
    }
    for_each(c_, [&](Vec<T> x, T* at) BROOK_INLINE_LAMBDA { hn::StoreU(x, d, at); });
  }

 private:
  // Lanes may be stored twice only if `c` is not read.
  static HWY_INLINE unsigned refused_forms(const Output& output) {
    const bool adds_once = output.beta == 0 || (output.beta == 1 && !output.residual);
    if (!adds_once) return ~0U;
    const bool reads_c = output.beta != 0 || output.residual == output.c;
    return Strip::kBroken | (reads_c ? Strip::kOverlapping : 0);
  }

  template <int kWidth, int kRows, class StripOf, class ColumnOf>
  HWY_INLINE void store_slowly(Vec<T> (&sums)[kWidth][kRows], const Place* rows, StripOf strip_of,
                               ColumnOf column_of) const {
    HWY_ALIGN T spilled[kWidth][kRows * kLanes<T>];
    BROOK_UNROLLED
    for (int j = 0; j < kWidth; ++j) {
      BROOK_UNROLLED
      for (int i = 0; i < kRows; ++i) hn::Store(sums[j][i], Tag<T>(), spilled[j] + i * kLanes<T>);
    }
    for (int j = 0; j < kWidth; ++j) {
      store_runs(spilled[j], kRows, rows, column_of(j), strip_of(j), output_);
    }
  }

  const Output& output_;
  T* c_;
  const T* addend_;
  const T* bias_;
  unsigned refused_;
  bool is_plain_;
};

template <class T, int kWidth, int kRows>
HWY_INLINE void clear(Vec<T> (&sums)[kWidth][kRows]) {
  BROOK_UNROLLED
  for (int j = 0; j < kWidth; ++j) {
    BROOK_UNROLLED
    for (int i = 0; i < kRows; ++i) sums[j][i] = hn::Zero(Tag<T>());
  }
}

}  // namespace brook::compute::contraction::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
