// The update rules, written once for a `T` that is a real number, a complex number or a vector of
// floats. Highway includes this file once for each instruction set.

#if defined(BROOK_OPTIMIZER_RULES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef BROOK_OPTIMIZER_RULES_INL
#undef BROOK_OPTIMIZER_RULES_INL
#else
#define BROOK_OPTIMIZER_RULES_INL
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <cmath>
#include <complex>
#include <concepts>

#include "compute/optimizer.h"

HWY_BEFORE_NAMESPACE();
namespace brook::compute::HWY_NAMESPACE::rules {

namespace hn = hwy::HWY_NAMESPACE;
using Floats = hn::Vec<hn::ScalableTag<float>>;

using std::abs;
using std::max;
using std::min;
using std::sqrt;
HWY_INLINE Floats abs(Floats x) { return hn::Abs(x); }
HWY_INLINE Floats sqrt(Floats x) { return hn::Sqrt(x); }
// These treat NaN as the standard library's do, on every instruction set.
HWY_INLINE Floats max(Floats a, Floats b) { return hn::IfThenElse(hn::Lt(a, b), b, a); }
HWY_INLINE Floats min(Floats a, Floats b) { return hn::IfThenElse(hn::Lt(b, a), b, a); }

template <class T>
HWY_INLINE T constant(Complex128 number) {
  if constexpr (std::is_same_v<T, Floats>) {
    return hn::Set(hn::ScalableTag<float>(), static_cast<float>(number.real()));
  } else if constexpr (std::floating_point<T>) {
    return static_cast<T>(number.real());
  } else {
    return static_cast<T>(number);
  }
}

// The hyperparameters, as `T`. The compiler drops those that a rule does not read.
template <class T>
struct Step : UpdateSwitches {
  HWY_INLINE explicit Step(const Update& update) : UpdateSwitches(update.switches), u(update) {}
  HWY_INLINE T get(Hyperparameter name) const { return constant<T>(u.scalars[name]); }

  const Update& u;
  T zero = constant<T>(0);
  T one = constant<T>(1);
  T lr = get(kLearningRate);
  T momentum = get(kMomentumFactor);
  T beta1 = get(kBeta1);
  T beta2 = get(kBeta2);
  T epsilon = get(kEpsilon);
  T l1 = get(kL1);
  T l2 = get(kL2);
  T l2_shrinkage = get(kL2Shrinkage);
  T lr_power = get(kLearningRatePower);
  T global_step = get(kGlobalStep);
  T sign_base = get(kSignBase);
  T sign_decay = get(kSignDecay);
};

// Moves `x` towards 0 by `amount`, and no further.
template <class T>
HWY_INLINE T shrink(const Step<T>& k, T x, T amount) {
  const T bound = max(amount, k.zero);
  return x - min(max(x, k.zero - bound), bound);
}

template <class T>
HWY_INLINE T proximal_step(const Step<T>& k, T var, T g, T rate) {
  return shrink(k, var - rate * g, rate * k.l1) / (k.one + k.l2 * rate);
}

// Moves a running mean towards `sample`.
template <class T>
HWY_INLINE void average(const Step<T>& k, T& mean, T sample, T decay) {
  mean = mean + (sample - mean) * (k.one - decay);
}

// What a rule's `T` may be, besides float and double.
enum Domain { kRealScalars, kRealVectors, kVectorsAndComplex };

// Each rule's `apply` changes `x`, one element of the variable and then of each slot, given the
// gradient `g`. The bias corrections of Adam and its kin are already part of `lr`.
template <int kCount, Domain kIn>
struct Rule {
  static constexpr int kVariables = kCount;
  static constexpr Domain kDomain = kIn;
};

struct Descent : Rule<1, kVectorsAndComplex> {
  template <class T>
  static HWY_INLINE void apply(const Step<T>& k, T* x, T g) {
    x[0] = x[0] - k.lr * g;
  }
};

struct ProximalDescent : Rule<1, kRealVectors> {
  template <class T>
  static HWY_INLINE void apply(const Step<T>& k, T* x, T g) {
    x[0] = proximal_step(k, x[0], g, k.lr);
  }
};

struct Momentum : Rule<2, kVectorsAndComplex> {
  template <class T>
  static HWY_INLINE void apply(const Step<T>& k, T* x, T g) {
    x[1] = x[1] * k.momentum + g;
    x[0] = x[0] - k.lr * (k.use_nesterov ? g + x[1] * k.momentum : x[1]);
  }
};

struct KerasMomentum : Rule<2, kVectorsAndComplex> {
  template <class T>
  static HWY_INLINE void apply(const Step<T>& k, T* x, T g) {
    x[1] = x[1] * k.momentum - k.lr * g;
    x[0] = x[0] + (k.use_nesterov ? x[1] * k.momentum - k.lr * g : x[1]);
  }
};

struct Adam : Rule<3, kVectorsAndComplex> {
  template <class T>
  static HWY_INLINE void apply(const Step<T>& k, T* x, T g) {
    average(k, x[1], g, k.beta1);
    average(k, x[2], g * g, k.beta2);
    T direction = x[1];
    if (k.use_nesterov) average(k, direction, g, k.beta1);
    x[0] = x[0] - k.lr * direction / (sqrt(x[2]) + k.epsilon);
  }
};

struct Amsgrad : Rule<4, kRealVectors> {
  template <class T>
  static HWY_INLINE void apply(const Step<T>& k, T* x, T g) {
    average(k, x[1], g, k.beta1);
    average(k, x[2], g * g, k.beta2);
    x[3] = max(x[3], x[2]);
    x[0] = x[0] - k.lr * x[1] / (sqrt(x[3]) + k.epsilon);
  }
};

struct AdaMax : Rule<3, kRealVectors> {
  template <class T>
  static HWY_INLINE void apply(const Step<T>& k, T* x, T g) {
    average(k, x[1], g, k.beta1);
    x[2] = max(k.beta2 * x[2], abs(g));
    x[0] = x[0] - k.lr * (x[1] / (x[2] + k.epsilon));
  }
};

struct Adagrad : Rule<2, kVectorsAndComplex> {
  template <class T>
  static HWY_INLINE void apply(const Step<T>& k, T* x, T g) {
    if (k.update_slots) x[1] = x[1] + g * g;
    x[0] = x[0] - k.lr * g / (sqrt(x[1]) + k.epsilon);
  }
};

struct ProximalAdagrad : Rule<2, kRealVectors> {
  template <class T>
  static HWY_INLINE void apply(const Step<T>& k, T* x, T g) {
    x[1] = x[1] + g * g;
    x[0] = proximal_step(k, x[0], g, k.lr / sqrt(x[1]));
  }
};

struct AdagradDual : Rule<3, kRealVectors> {
  template <class T>
  static HWY_INLINE void apply(const Step<T>& k, T* x, T g) {
    x[1] = x[1] + g;
    x[2] = x[2] + g * g;
    const T pull = shrink(k, k.zero - x[1], k.l1 * k.global_step);
    x[0] = k.lr * pull / (k.l2 * k.global_step * k.lr + sqrt(x[2]));
  }
};

struct Adadelta : Rule<3, kVectorsAndComplex> {
  template <class T>
  static HWY_INLINE void apply(const Step<T>& k, T* x, T g) {
    average(k, x[1], g * g, k.beta2);
    const T change = sqrt(x[2] + k.epsilon) / sqrt(x[1] + k.epsilon) * g;
    x[0] = x[0] - k.lr * change;
    average(k, x[2], change * change, k.beta2);
  }
};

struct RmsProp : Rule<3, kVectorsAndComplex> {
  template <class T>
  static HWY_INLINE void apply(const Step<T>& k, T* x, T g) {
    average(k, x[1], g * g, k.beta2);
    x[2] = x[2] * k.momentum + k.lr * g / sqrt(x[1] + k.epsilon);
    x[0] = x[0] - x[2];
  }
};

struct CenteredRmsProp : Rule<4, kVectorsAndComplex> {
  template <class T>
  static HWY_INLINE void apply(const Step<T>& k, T* x, T g) {
    average(k, x[1], g, k.beta2);
    average(k, x[2], g * g, k.beta2);
    x[3] = x[3] * k.momentum + k.lr * g / sqrt(x[2] - x[1] * x[1] + k.epsilon);
    x[0] = x[0] - x[3];
  }
};

struct Ftrl : Rule<3, kRealScalars> {
  template <class T>
  static HWY_INLINE void apply(const Step<T>& k, T* x, T g) {
    const auto power = [&](T sum) {
      return k.lr_power == T(-0.5) ? sqrt(sum) : std::pow(sum, -k.lr_power);
    };
    // The linear slot holds either its plain value, or that times the learning rate.
    const T scale = k.multiply_linear_by_lr ? k.lr : k.one;
    const T divisor = k.multiply_linear_by_lr ? k.one : k.lr;
    const T before = power(x[1]);
    x[1] += g * g;
    const T after = power(x[1]);
    x[2] += (g + 2 * k.l2_shrinkage * x[0]) * scale - (after - before) / divisor * x[0];
    const T pull = shrink(k, -x[2], k.l1 * scale);
    x[0] = pull == 0 ? 0 : pull / (after / divisor + 2 * k.l2 * scale);
  }
};

// Scales the gradient by whether its sign agrees with that of its running mean.
template <bool kIsPower>
struct Sign : Rule<2, kRealScalars> {
  template <class T>
  static HWY_INLINE void apply(const Step<T>& k, T* x, T g) {
    const auto sign = [](T number) { return static_cast<T>((number > 0) - (number < 0)); };
    average(k, x[1], g, k.beta1);
    const T agreement = k.sign_decay * sign(g) * sign(x[1]);
    x[0] -= k.lr * (kIsPower ? std::exp(k.sign_base * agreement) : k.sign_base + agreement) * g;
  }
};

// Returns `body.operator()<R>()`, where `R` is the rule named.
template <class Body>
auto with_rule(UpdateRule rule, const Body& body) {
  switch (rule) {
      // clang-format off
    case UpdateRule::kDescent: return body.template operator()<Descent>();
    case UpdateRule::kProximalDescent: return body.template operator()<ProximalDescent>();
    case UpdateRule::kMomentum: return body.template operator()<Momentum>();
    case UpdateRule::kKerasMomentum: return body.template operator()<KerasMomentum>();
    case UpdateRule::kAdam: return body.template operator()<Adam>();
    case UpdateRule::kAmsgrad: return body.template operator()<Amsgrad>();
    case UpdateRule::kAdaMax: return body.template operator()<AdaMax>();
    case UpdateRule::kAdagrad: return body.template operator()<Adagrad>();
    case UpdateRule::kProximalAdagrad: return body.template operator()<ProximalAdagrad>();
    case UpdateRule::kAdagradDual: return body.template operator()<AdagradDual>();
    case UpdateRule::kAdadelta: return body.template operator()<Adadelta>();
    case UpdateRule::kRmsProp: return body.template operator()<RmsProp>();
    case UpdateRule::kCenteredRmsProp: return body.template operator()<CenteredRmsProp>();
    case UpdateRule::kFtrl: return body.template operator()<Ftrl>();
    case UpdateRule::kAddSign: return body.template operator()<Sign<false>>();
    case UpdateRule::kPowerSign: break;
      // clang-format on
  }
  return body.template operator()<Sign<true>>();
}

}  // namespace brook::compute::HWY_NAMESPACE::rules
HWY_AFTER_NAMESPACE();

#endif
