// The formulas of the optimizers. Each is one of TensorFlow's fused ops, wherever there is one.

#include "brook/math.h"
#include "brook/optimizers.h"
#include "core/errors.h"
#include "graph/apply.h"

namespace brook::nn {
namespace {

using Update = Optimizer::Update;

// The rows that an update touches: those of a sparse gradient, or all.
class Rows {
 public:
  explicit Rows(const Update& update) : gradient_(update.gradient) {}

  Tensor gradient() const {
    return gradient_.is_sparse() ? gradient_.slices().values : gradient_.dense();
  }
  Tensor read(const Variable& variable) const {
    return gradient_.is_sparse() ? variable.gather(indices()) : variable.read();
  }
  void assign(const Variable& variable, const Tensor& value) const {
    gradient_.is_sparse() ? variable.scatter_update(indices(), value) : variable.assign(value);
  }
  void subtract(const Variable& variable, const Tensor& step) const {
    gradient_.is_sparse() ? variable.scatter_sub(indices(), step) : variable.assign_sub(step);
  }

 private:
  const Tensor& indices() const { return gradient_.slices().indices; }

  const Gradient& gradient_;
};

// Applies the form of an op that suits the variable and the gradient. Its inputs are the variable,
// the slots, `before`, the gradient and `after`.
void fused(std::string_view name, const Update& update, const Operands& before,
           const Operands& after = {}, const Attrs& attrs = {}) {
  const bool is_sparse = update.gradient.is_sparse();
  Operands inputs = {update.variable.unwatched_handle()};
  for (const Variable& slot : update.slots) inputs.push_back(slot.unwatched_handle());
  for (const Operand& operand : before) inputs.push_back(operand);
  inputs.push_back(Rows(update).gradient());
  if (is_sparse) inputs.push_back(update.gradient.slices().indices);
  for (const Operand& operand : after) inputs.push_back(operand);
  apply_op(format("{}{}Apply{}", update.variable.options().use_resource ? "Resource" : "",
                  is_sparse ? "Sparse" : "", name),
           inputs, attrs);
}

void require_fraction(std::string_view name, double value) {
  if (!(value >= 0 && value <= 1))
    throw invalid_argument("{} must be in [0, 1], got {}", name, value);
}

void descend(const Update& update) {
  if (!update.gradient.is_sparse()) return fused("GradientDescent", update, {update.learning_rate});
  const Rows rows(update);
  rows.subtract(update.variable, update.learning_rate * rows.gradient());
}

Optimizer::Rule sgd(const SGDOptions& o) {
  require_fraction("momentum", o.momentum);
  if (o.momentum == 0) return {"SGD", {}, descend, o.weight_decay, o.clip};
  const auto step = [o](const Update& update) {
    if (update.variable.options().use_resource) {
      return fused("KerasMomentum", update, {update.learning_rate}, {o.momentum},
                   {{"use_nesterov", o.nesterov}});
    }
    const Rows rows(update);
    const Tensor push = update.learning_rate * rows.gradient();
    const Tensor m = rows.read(update.slots[0]) * o.momentum - push;
    rows.assign(update.slots[0], m);
    rows.subtract(update.variable, o.nesterov ? push - m * o.momentum : -m);
  };
  return {"SGD", {{"momentum"}}, step, o.weight_decay, o.clip};
}

Optimizer::Rule adam(const std::string& name, const AdamOptions& o, double weight_decay) {
  require_fraction("beta_1", o.beta_1);
  require_fraction("beta_2", o.beta_2);
  const auto step = [o](const Update& update) {
    const Tensor power_1 = pow(o.beta_1, update.step);
    const Tensor power_2 = pow(o.beta_2, update.step);
    if (!update.gradient.is_sparse()) {
      return fused("Adam", update,
                   {power_1, power_2, update.learning_rate, o.beta_1, o.beta_2, o.epsilon});
    }
    const Rows rows(update);
    const Tensor g = rows.gradient();
    const auto average = [&](const Variable& slot, const Tensor& latest, double beta) {
      const Tensor old = rows.read(slot);
      Tensor value = old + (latest - old) * (1 - Operand(beta).tensor(g.dtype()));
      rows.assign(slot, value);
      return value;
    };
    const Tensor m = average(update.slots[0], g, o.beta_1);
    const Tensor v = average(update.slots[1], square(g), o.beta_2);
    const Tensor rate = update.learning_rate * sqrt(1 - power_2) / (1 - power_1);
    rows.subtract(update.variable, m * rate / (sqrt(v) + o.epsilon));
  };
  return {name, {{"m"}, {"v"}}, step, o.weight_decay.value_or(weight_decay), o.clip};
}

Optimizer::Rule rms_prop(const RMSPropOptions& o) {
  require_fraction("rho", o.rho);
  require_fraction("momentum", o.momentum);
  std::vector<Optimizer::Slot> slots = {{"rms"}, {"momentum"}};
  if (o.centered) slots.insert(slots.begin(), {"mean"});
  const auto step = [o](const Update& update) {
    fused(o.centered ? "CenteredRMSProp" : "RMSProp", update,
          {update.learning_rate, o.rho, o.momentum, o.epsilon});
  };
  return {"RMSProp", slots, step, o.weight_decay, o.clip};
}

Optimizer::Rule adagrad(const AdagradOptions& o) {
  if (!(o.initial_accumulator_value >= 0)) {
    throw invalid_argument("initial_accumulator_value must not be negative, got {}",
                           o.initial_accumulator_value);
  }
  const auto step = [o](const Update& update) {
    fused("AdagradV2", update, {update.learning_rate, o.epsilon});
  };
  return {"Adagrad", {{"accumulator", o.initial_accumulator_value}}, step, o.weight_decay, o.clip};
}

}  // namespace

SGD::SGD(const LearningRate& learning_rate, const SGDOptions& options)
    : Optimizer(learning_rate, sgd(options)) {}

Adam::Adam(const LearningRate& learning_rate, const AdamOptions& options)
    : Optimizer(learning_rate, adam("Adam", options, 0)) {}

AdamW::AdamW(const LearningRate& learning_rate, const AdamOptions& options)
    : Optimizer(learning_rate, adam("AdamW", options, 0.004)) {}

RMSProp::RMSProp(const LearningRate& learning_rate, const RMSPropOptions& options)
    : Optimizer(learning_rate, rms_prop(options)) {}

Adagrad::Adagrad(const LearningRate& learning_rate, const AdagradOptions& options)
    : Optimizer(learning_rate, adagrad(options)) {}

}  // namespace brook::nn
