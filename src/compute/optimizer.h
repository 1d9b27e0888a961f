#pragma once

// The optimizers' update rules, each a single pass over a variable, its slots and its gradient.

#include <cstdint>
#include <span>

#include "core/value.h"

namespace brook::compute {

// The comment on each lists the slots that follow the variable.
enum class UpdateRule {
  kDescent,
  kProximalDescent,
  kMomentum,         // accum
  kKerasMomentum,    // accum
  kAdam,             // m, v
  kAmsgrad,          // m, v, vhat
  kAdaMax,           // m, v
  kAdagrad,          // accum
  kProximalAdagrad,  // accum
  kAdagradDual,      // the sum of gradients, the sum of their squares
  kAdadelta,         // accum, accum_update
  kRmsProp,          // ms, mom
  kCenteredRmsProp,  // mg, ms, mom
  kFtrl,             // accum, linear
  kAddSign,          // m
  kPowerSign,        // m
};

inline constexpr int kMostUpdatedVariables = 4;

// The scalars of a step, with TensorFlow's names. A rule reads only its own.
enum Hyperparameter {
  kLearningRate,
  kMomentumFactor,
  kBeta1,  // Also the `beta` of the sign rules.
  kBeta2,  // Also `rho`: the decay of the mean square.
  kBeta1Power,
  kBeta2Power,
  kEpsilon,
  kL1,
  kL2,
  kL2Shrinkage,
  kLearningRatePower,
  kGlobalStep,
  kSignBase,  // `alpha` or `logbase`.
  kSignDecay,
  kHyperparameterCount,
};

struct UpdateSwitches {
  bool use_nesterov = false;
  bool update_slots = true;
  bool multiply_linear_by_lr = false;
};

struct Update {
  UpdateRule rule;
  Complex128 scalars[kHyperparameterCount] = {};
  UpdateSwitches switches;
};

// `variables` is the variable and its slots, all of the dtype and size of `gradient`. Halves are
// computed in float32. Throws kUnimplemented, with nothing changed, unless the dtype is a float, or
// is complex and the rule compares nothing.
void apply_update(const Update& update, std::span<Value* const> variables, const Value& gradient);

// The same for rows `rows[i]` of the variables and row `i` of `gradient`, in order.
void apply_update(const Update& update, std::span<Value* const> variables, const Value& gradient,
                  std::span<const int64_t> rows);

}  // namespace brook::compute
