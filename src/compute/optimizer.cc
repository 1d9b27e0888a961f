#include "compute/optimizer.h"

#include <algorithm>
#include <array>

#include "compute/cast.h"
#include "compute/rows.h"
#include "core/parallel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "compute/optimizer.cc"
#include <hwy/foreach_target.h>
// Must follow foreach_target.h.
#include "compute/optimizer_rules-inl.h"

HWY_BEFORE_NAMESPACE();
namespace brook::compute::HWY_NAMESPACE {
namespace {

// Updates `count` adjacent elements of each variable.
using UpdateRun = void (*)(const Update&, void* const* variables, const void* gradient,
                           int64_t count);

template <class Rule, class T>
HWY_INLINE void update_scalars(const Update& update, void* const* variables, const void* gradient,
                               int64_t begin, int64_t end) {
  const rules::Step<T> step(update);
  for (int64_t i = begin; i < end; ++i) {
    T x[Rule::kVariables];
    for (int v = 0; v < Rule::kVariables; ++v) x[v] = static_cast<T*>(variables[v])[i];
    Rule::apply(step, x, static_cast<const T*>(gradient)[i]);
    for (int v = 0; v < Rule::kVariables; ++v) static_cast<T*>(variables[v])[i] = x[v];
  }
}

template <class Rule, class T>
void update_all_scalars(const Update& update, void* const* variables, const void* gradient,
                        int64_t count) {
  update_scalars<Rule, T>(update, variables, gradient, 0, count);
}

template <class Rule>
void update_floats(const Update& update, void* const* variables, const void* gradient,
                   int64_t count) {
  int64_t i = 0;
  if constexpr (Rule::kDomain != rules::kRealScalars) {
    namespace hn = hwy::HWY_NAMESPACE;
    const hn::ScalableTag<float> d;
    const auto lanes = static_cast<int64_t>(hn::Lanes(d));
    const rules::Step<rules::Floats> step(update);
    float* data[Rule::kVariables];
    for (int v = 0; v < Rule::kVariables; ++v) data[v] = static_cast<float*>(variables[v]);
    for (; i + lanes <= count; i += lanes) {
      rules::Floats x[Rule::kVariables];
      HWY_UNROLL(4)
      for (int v = 0; v < Rule::kVariables; ++v) x[v] = hn::LoadU(d, data[v] + i);
      Rule::apply(step, x, hn::LoadU(d, static_cast<const float*>(gradient) + i));
      HWY_UNROLL(4)
      for (int v = 0; v < Rule::kVariables; ++v) hn::StoreU(x[v], d, data[v] + i);
    }
  }
  update_scalars<Rule, float>(update, variables, gradient, i, count);
}

UpdateRun float_run(UpdateRule rule) {
  return rules::with_rule(rule, []<class Rule>() -> UpdateRun { return update_floats<Rule>; });
}

}  // namespace
}  // namespace brook::compute::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace brook::compute {
namespace {

HWY_EXPORT(float_run);
using HWY_NAMESPACE::update_all_scalars;
using HWY_NAMESPACE::UpdateRun;

// Work is cut at multiples of this, so which elements fall in a vector loop's scalar tail does not
// depend on the number of threads.
constexpr int64_t kBlock = 1024;
// For one element of one variable. The rules are bound by memory.
constexpr double kCycles = 0.5;

// The dtype in which `dtype` is computed. Complex variables are too rare for two versions.
DType working_dtype(DType dtype) {
  return is_complex(dtype) ? DType::kComplex128 : arithmetic_dtype(dtype);
}

UpdateRun find_run(UpdateRule rule, DType dtype) {
  if (working_dtype(dtype) == DType::kFloat32) return HWY_DYNAMIC_DISPATCH(float_run)(rule);
  return HWY_NAMESPACE::rules::with_rule(rule, [&]<class Rule>() -> UpdateRun {
    if (dtype == DType::kFloat64) return update_all_scalars<Rule, double>;
    if constexpr (Rule::kDomain == HWY_NAMESPACE::rules::kVectorsAndComplex) {
      if (is_complex(dtype)) return update_all_scalars<Rule, Complex128>;
    }
    throw_unsupported_dtype(dtype);
  });
}

// Folds into the learning rate the corrections for running means that start at zero.
Update with_bias_correction(Update update) {
  Complex128* scalars = update.scalars;
  const bool is_adam = update.rule == UpdateRule::kAdam || update.rule == UpdateRule::kAmsgrad;
  if (is_adam) scalars[kLearningRate] *= std::sqrt(1.0 - scalars[kBeta2Power]);
  if (is_adam || update.rule == UpdateRule::kAdaMax) {
    scalars[kLearningRate] /= 1.0 - scalars[kBeta1Power];
  }
  return update;
}

class Updater {
 public:
  Updater(const Update& update, std::span<Value* const> variables, const Value& gradient)
      : update_(with_bias_correction(update)),
        variables_(variables),
        gradient_(gradient),
        run_(find_run(update.rule, gradient.dtype())) {}

  double cycles(int64_t count) const {
    return kCycles * static_cast<double>(count) * static_cast<double>(variables_.size() + 1);
  }

  // Updates `count` elements from `first` on, with the gradient's from `first_gradient` on.
  void operator()(int64_t first, int64_t first_gradient, int64_t count) const {
    if (working_dtype(gradient_.dtype()) != gradient_.dtype()) {
      for (int64_t done = 0; done < count; done += kWidened) {
        update_widened(first + done, first_gradient + done, std::min(kWidened, count - done));
      }
      return;
    }
    std::array<void*, kMostUpdatedVariables> data = {};
    for (size_t v = 0; v < variables_.size(); ++v) data[v] = variables_[v]->mutable_at(first);
    run_(update_, data.data(), gradient_.at(first_gradient), count);
  }

 private:
  static constexpr int64_t kWidened = 256;

  void update_widened(int64_t first, int64_t first_gradient, int64_t count) const {
    const DType narrow = gradient_.dtype();
    const DType wide = working_dtype(narrow);
    alignas(Complex128) std::byte buffers[kMostUpdatedVariables + 1][kWidened * sizeof(Complex128)];
    std::array<void*, kMostUpdatedVariables> data = {};
    for (size_t v = 0; v < variables_.size(); ++v) {
      data[v] = buffers[v];
      cast_elements(narrow, variables_[v]->at(first), wide, data[v], count);
    }
    void* gradient = buffers[kMostUpdatedVariables];
    cast_elements(narrow, gradient_.at(first_gradient), wide, gradient, count);
    run_(update_, data.data(), gradient, count);
    for (size_t v = 0; v < variables_.size(); ++v) {
      cast_elements(wide, data[v], narrow, variables_[v]->mutable_at(first), count);
    }
  }

  Update update_;
  std::span<Value* const> variables_;
  const Value& gradient_;
  UpdateRun run_;
};

}  // namespace

void apply_update(const Update& update, std::span<Value* const> variables, const Value& gradient) {
  const Updater updater(update, variables, gradient);
  const int64_t size = gradient.size();
  parallel_for(ceil_div(size, kBlock), updater.cycles(kBlock), [&](int64_t begin, int64_t end) {
    updater(begin * kBlock, begin * kBlock, std::min(end * kBlock, size) - begin * kBlock);
  });
}

void apply_update(const Update& update, std::span<Value* const> variables, const Value& gradient,
                  std::span<const int64_t> rows) {
  const Updater updater(update, variables, gradient);
  if (gradient.size() == 0) return;
  const int64_t width = gradient.size() / std::ssize(rows);
  visit_rows(rows, 40 + updater.cycles(width),
             [&](int64_t i) { updater(rows[i] * width, i * width, width); });
}

}  // namespace brook::compute
#endif
