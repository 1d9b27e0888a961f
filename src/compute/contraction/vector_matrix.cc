// One float32 vector times a constant matrix: a dense layer or a recurrent cell on one example.
// Each weight is used once, so the time is that of reading them, and all depends on where they lie.

#include <algorithm>
#include <atomic>
#include <cstring>

#include "compute/contraction/strategy.h"
#include "core/errors.h"
#include "core/parallel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "compute/contraction/vector_matrix.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace brook::compute::contraction::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// Each row of a panel is one cache line.
constexpr int64_t kWidth = 16;

// sums = x * panel. Interleaved partial sums hide the latency of the additions.
void multiply_panel(const float* x, const float* panel, int64_t depth, float* sums) {
  constexpr hn::CappedTag<float, kWidth> kTag;
  constexpr auto kLanes = static_cast<int64_t>(hn::MaxLanes(kTag));
  constexpr int64_t kVectors = kWidth / kLanes;
  constexpr int64_t kChains = std::max<int64_t>(8 / kVectors, 1);
  hn::Vec<decltype(kTag)> partial[kChains][kVectors];
  for (auto& chain : partial) {
    for (auto& sum : chain) sum = hn::Zero(kTag);
  }
  const auto add_row = [&](int64_t chain, int64_t k) HWY_ATTR {
    const auto factor = hn::Set(kTag, x[k]);
    HWY_UNROLL(16)
    for (int64_t v = 0; v < kVectors; ++v) {
      const auto weights = hn::LoadU(kTag, panel + k * kWidth + v * kLanes);
      partial[chain][v] = hn::MulAdd(factor, weights, partial[chain][v]);
    }
  };
  int64_t k = 0;
  for (; k + kChains <= depth; k += kChains) {
    HWY_UNROLL(8)
    for (int64_t chain = 0; chain < kChains; ++chain) add_row(chain, k + chain);
  }
  for (; k < depth; ++k) add_row(0, k);
  HWY_UNROLL(16)
  for (int64_t v = 0; v < kVectors; ++v) {
    HWY_UNROLL(8)
    for (int64_t chain = 1; chain < kChains; ++chain) partial[0][v] += partial[chain][v];
    hn::StoreU(partial[0][v], kTag, sums + v * kLanes);
  }
}

// Computes the outputs from `begin`, which starts a panel, up to the panel's end or `end`.
void run_panel(const float* x, const float* packed, float* y, int64_t depth, int64_t begin,
               int64_t end, const Epilogue& epilogue) {
  float sums[kWidth];
  multiply_panel(x, packed + begin * depth, depth, sums);
  const auto finish = [&](auto tag, int64_t i) HWY_ATTR {
    const auto all = [&](double number)
                         HWY_ATTR { return hn::Set(tag, static_cast<float>(number)); };
    auto sum = hn::LoadU(tag, sums + (i - begin)) * all(epilogue.alpha.real());
    if (epilogue.beta != 0.0) sum += hn::LoadU(tag, y + i) * all(epilogue.beta.real());
    for (const void* term : {epilogue.residual, epilogue.bias}) {
      if (term != nullptr) sum += hn::LoadU(tag, static_cast<const float*>(term) + i);
    }
    sum = hn::IfThenElse(sum < all(epilogue.low), all(epilogue.low), sum);
    hn::StoreU(hn::IfThenElse(sum > all(epilogue.high), all(epilogue.high), sum), tag, y + i);
  };
  constexpr hn::CappedTag<float, kWidth> kTag;
  constexpr auto kLanes = static_cast<int64_t>(hn::MaxLanes(kTag));
  end = std::min(end, begin + kWidth);
  int64_t i = begin;
  for (; i + kLanes <= end; i += kLanes) finish(kTag, i);
  for (; i < end; ++i) finish(hn::CappedTag<float, 1>(), i);
}

}  // namespace
}  // namespace brook::compute::contraction::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace brook::compute::contraction {
namespace {

HWY_EXPORT(run_panel);

constexpr int64_t kPanelWidth = HWY_NAMESPACE::kWidth;
// With fewer outputs, most of a panel is padding.
constexpr int64_t kLeastOutputs = 8;
// Longer sums need the blocking of the other strategies to stay accurate.
constexpr int64_t kMostDepth = 1 << 14;
// A thread's share takes about a microsecond from its own cache, as does handing it over.
constexpr int64_t kLeastShareBytes = 96 << 10;

class VectorMatrix final : public Strategy {
 public:
  VectorMatrix(const Axis& outputs, const Axis& depth)
      : outputs_(outputs), depth_(depth), panels_(ceil_div(outputs.extent, kPanelWidth)) {}

  int64_t packed_b_bytes() const override {
    return panels_ * kPanelWidth * depth_.extent * int64_t{sizeof(float)};
  }

  void pack_b(const void* b, void* packed) const override {
    const auto cycles = static_cast<double>(kPanelWidth * depth_.extent);
    parallel_for(panels_, cycles, [&](int64_t begin, int64_t end) {
      float* to = static_cast<float*>(packed) + begin * kPanelWidth * depth_.extent;
      for (int64_t first = begin * kPanelWidth; first < end * kPanelWidth; first += kPanelWidth) {
        const int64_t width = std::min(kPanelWidth, outputs_.extent - first);
        for (int64_t k = 0; k < depth_.extent; ++k, to += kPanelWidth) {
          const float* from = static_cast<const float*>(b) + k * depth_.b + first * outputs_.b;
          if (width == kPanelWidth && outputs_.b == 1) {
            std::memcpy(to, from, kPanelWidth * sizeof(float));
          } else {
            for (int64_t i = 0; i < kPanelWidth; ++i) to[i] = i < width ? from[i * outputs_.b] : 0;
          }
        }
      }
    });
  }

  // A thread always gets the same panels, and takes them forwards and backwards by turns. So if
  // they do not all fit its cache, it starts with those that are still there.
  void run(const void* a, const void* b, void* c, const Epilogue& epilogue) const override {
    const bool is_backwards = !was_backwards_.load(std::memory_order_relaxed);
    was_backwards_.store(is_backwards, std::memory_order_relaxed);
    const int64_t shares =
        std::clamp<int64_t>(packed_b_bytes() / kLeastShareBytes, 1, max_threads());
    const auto run_share = [a, b, c, epilogue, is_backwards, shares, panels = panels_,
                            depth = depth_.extent, end = outputs_.extent](int64_t share, int) {
      const int64_t first = panels * share / shares;
      const int64_t count = panels * (share + 1) / shares - first;
      for (int64_t i = 0; i < count; ++i) {
        const int64_t panel = first + (is_backwards ? count - 1 - i : i);
        HWY_DYNAMIC_DISPATCH(run_panel)(static_cast<const float*>(a), static_cast<const float*>(b),
                                        static_cast<float*>(c), depth, panel * kPanelWidth, end,
                                        epilogue);
      }
    };
    if (shares == 1) return run_share(0, 0);
    parallel_tasks(shares, run_share);
  }

  std::string describe() const override {
    return format("vector by matrix: {} packed panels of {} by {}", panels_, depth_.extent,
                  kPanelWidth);
  }

 private:
  Axis outputs_;
  Axis depth_;
  int64_t panels_;
  mutable std::atomic<bool> was_backwards_ = false;
};

}  // namespace

StrategyPtr plan_vector_matrix(const Contraction& problem, bool has_bias) {
  if (!problem.constant_b || problem.dtype != DType::kFloat32 || problem.axes.size() != 2) {
    return nullptr;
  }
  const bool sums_first = problem.axes[0].c == 0;
  const Axis& depth = problem.axes[sums_first ? 0 : 1];
  const Axis& outputs = problem.axes[sums_first ? 1 : 0];
  const bool suits = depth.c == 0 && depth.a == 1 && depth.extent <= kMostDepth && outputs.a == 0 &&
                     outputs.c == 1 && outputs.extent >= kLeastOutputs &&
                     (!has_bias || outputs.bias == 1);
  return suits ? std::make_shared<VectorMatrix>(outputs, depth) : nullptr;
}

}  // namespace brook::compute::contraction
#endif
