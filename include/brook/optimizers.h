#pragma once

// Optimizers, with the formulas and defaults of Keras 2. docs/training.md is a guide.
//
//     nn::Adam adam(1e-3, {.clip = {.global_norm = 1}});
//     Tensor loss = adam.minimize([&] { return nn::mean_squared_error(y, model(x)); }, model);

#include <concepts>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "brook/gradient.h"
#include "brook/module.h"

namespace brook::nn {

/// From the number of updates so far, an int64 scalar, to the learning rate of the next one.
using Schedule = std::function<Tensor(const Tensor& step)>;

/// `initial * pow(rate, step / steps)`, with a whole exponent if `staircase`.
BROOK_API Schedule exponential_decay(double initial, int64_t steps, double rate,
                                     bool staircase = false);
/// From `initial` to `last` in `steps`, along a straight line if `power` is 1.
BROOK_API Schedule polynomial_decay(double initial, int64_t steps, double last, double power = 1);
/// From `initial` to `alpha * initial` in `steps`, along half a cosine wave.
BROOK_API Schedule cosine_decay(double initial, int64_t steps, double alpha = 0);
/// `rates[i]` up to and including step `boundaries[i]`, and then the last rate.
BROOK_API Schedule piecewise_constant(std::vector<int64_t> boundaries, std::vector<double> rates);
/// Rises in a straight line from 0 for `steps`, and then starts `schedule`.
BROOK_API Schedule warmup(int64_t steps, Schedule schedule);

/// A number or a schedule.
struct LearningRate {
  LearningRate(double rate) : constant(rate) {}
  template <std::convertible_to<Schedule> S>
  LearningRate(S varying) : schedule(std::move(varying)) {}

  double constant = 0;
  Schedule schedule;
};

/// Limits for gradients, applied in this order.
struct Clip {
  std::optional<double> value = {};        ///< For the magnitude of each element.
  std::optional<double> norm = {};         ///< For the length of each gradient.
  std::optional<double> global_norm = {};  ///< For the length of all together.
};

/// A sparse gradient stays sparse, with the values of each row added up.
BROOK_API std::vector<Gradient> clip(std::vector<Gradient> gradients, const Clip& limits);

/// Updates variables from their gradients, eagerly, in a traced function or in a `v1::Graph`.
///
/// All its state is in its variables: "iterations", "learning_rate" unless that is a schedule, and
/// slots such as "m_0", numbered in the order in which it first saw the variables. So training that
/// resumes from a checkpoint gives the same bits. Copies share that state.
class BROOK_API Optimizer : public Module {
 public:
  /// One variable's part of an update.
  struct Update {
    Variable variable;
    std::vector<Variable> slots;
    Gradient gradient;     ///< Clipped. If it is sparse, no row is listed twice.
    Tensor learning_rate;  ///< In the variable's dtype, as is `step`.
    Tensor step;           ///< 1 in the first update.
  };
  /// State that is kept for each variable, in its shape.
  struct Slot {
    std::string name;
    double initial = 0;
  };
  struct Rule {
    std::string name;
    std::vector<Slot> slots;
    std::function<void(const Update&)> update;
    /// Before each update, a variable shrinks by this fraction times the learning rate.
    double weight_decay = 0;
    Clip clip = {};
  };

  /// An optimizer of your own. Make any optimizer in the graph, if any, that it is to be used in.
  Optimizer(const LearningRate& learning_rate, Rule rule);

  /// Updates each variable that has a gradient, and then applies its constraint. A sparse gradient
  /// changes only its own rows, of the slots too, at a cost that does not depend on the others.
  ///
  /// In a `v1::Graph` it returns a tensor, and the update happens in each run that fetches it.
  /// Throws `kInvalidArgument` if no variable has a gradient.
  Tensor apply(const std::vector<Gradient>& gradients,
               const std::vector<Variable>& variables) const;
  /// Computes `loss` under a tape, updates the trainable variables of `model`, and returns the
  /// loss. In a `v1::Graph`, fetching that makes the update.
  Tensor minimize(const std::function<Tensor()>& loss, const Module& model) const;

  /// Makes the slots now, instead of in the first update.
  void build(const std::vector<Variable>& variables) const;
  /// Throws `kNotFound` if there is no such slot.
  Variable slot(const Variable& variable, const std::string& name) const;

  /// The number of updates so far.
  const Variable& iterations() const;
  /// That of the next update, a float32 scalar.
  Tensor learning_rate() const;
  /// Also reaches functions that are already traced. Throws `kFailedPrecondition` for a schedule.
  void set_learning_rate(const Operand& rate) const;

 private:
  struct State;
  std::vector<Variable> slots_of(const Variable& variable) const;
  void update_all(const std::vector<Gradient>& gradients,
                  const std::vector<Variable>& variables) const;

  std::shared_ptr<State> state_;
};

struct SGDOptions {
  double momentum = 0;
  bool nesterov = false;
  double weight_decay = 0;
  Clip clip = {};
};

/// `m = momentum * m - rate * g; w += m`.
class BROOK_API SGD : public Optimizer {
 public:
  explicit SGD(const LearningRate& learning_rate = 0.01, const SGDOptions& options = {});
};

struct AdamOptions {
  double beta_1 = 0.9;
  double beta_2 = 0.999;
  double epsilon = 1e-7;
  std::optional<double> weight_decay = {};  ///< By default 0 for Adam, and 0.004 for AdamW.
  Clip clip = {};
};

/// Steps of `m / (sqrt(v) + epsilon)`, where `m` and `v` are moving averages of `g` and its square,
/// corrected for their start at zero.
class BROOK_API Adam : public Optimizer {
 public:
  explicit Adam(const LearningRate& learning_rate = 0.001, const AdamOptions& options = {});
};

/// Adam with weight decay.
class BROOK_API AdamW : public Optimizer {
 public:
  explicit AdamW(const LearningRate& learning_rate = 0.001, const AdamOptions& options = {});
};

struct RMSPropOptions {
  double rho = 0.9;
  double momentum = 0;
  double epsilon = 1e-7;
  bool centered = false;  ///< Divides by the variance of `g` instead of its mean square.
  double weight_decay = 0;
  Clip clip = {};
};

/// Steps of `g / sqrt(v + epsilon)`, where `v` is a moving average of the square of `g`.
class BROOK_API RMSProp : public Optimizer {
 public:
  explicit RMSProp(const LearningRate& learning_rate = 0.001, const RMSPropOptions& options = {});
};

struct AdagradOptions {
  double initial_accumulator_value = 0.1;
  double epsilon = 1e-7;
  double weight_decay = 0;
  Clip clip = {};
};

/// Steps of `g / (sqrt(v) + epsilon)`, where `v` is the sum of the squares of `g` so far.
class BROOK_API Adagrad : public Optimizer {
 public:
  explicit Adagrad(const LearningRate& learning_rate = 0.001, const AdagradOptions& options = {});
};

}  // namespace brook::nn
