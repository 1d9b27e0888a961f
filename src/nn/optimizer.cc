// What all optimizers share: their state, and the order of the steps of an update.

#include <algorithm>
#include <mutex>
#include <unordered_map>
#include <utility>

#include "api/distribution.h"
#include "brook/array.h"
#include "brook/gradients.h"
#include "brook/math.h"
#include "brook/name_scope.h"
#include "brook/optimizers.h"
#include "core/errors.h"
#include "graph/tensor_key.h"
#include "nn/updates.h"

namespace brook::nn {

struct Optimizer::State {
  Rule rule;
  Schedule schedule;
  Variable iterations;
  Variable learning_rate;

  struct Known {
    Variable variable;  // Held, so that no other variable gets its key.
    std::vector<Variable> slots;
  };
  std::mutex mutex;
  std::unordered_map<TensorKey, Known, TensorKey::Hash> known;
};

Variable make_slot(const Variable& variable, const Optimizer::Slot& slot) {
  const InitScope outside;
  const NameScope beside(variable.name() + '/');
  VariableOptions options = {.name = slot.name,
                             .trainable = false,
                             .shape = variable.shape(),
                             .use_resource = variable.options().use_resource,
                             .slice = variable.options().slice};
  if (options.slice) {  // With the suffix that it gets if the name is taken.
    options.slice->full_name += unique_name(slot.name, false).substr(variable.name().size());
  }
  const Tensor initial = cast(tensor(slot.initial), variable.dtype());
  return Variable(variable.shape().is_fully_known() ? fill(variable.shape().dims(), initial)
                                                    : fill(shape_of(variable), initial),
                  options);
}

namespace {

void check_update(const std::vector<Gradient>& gradients, const std::vector<Variable>& variables,
                  const Variable& own) {
  if (gradients.size() != variables.size()) {
    throw invalid_argument("got {} gradients for {} variables", gradients.size(), variables.size());
  }
  if (std::ranges::all_of(gradients, &Gradient::is_none)) {
    throw invalid_argument(
        "none of the {} variables has a gradient; compute the loss from them under the tape",
        variables.size());
  }
  for (size_t i = 0; i < variables.size(); ++i) {
    const Variable& variable = variables[i];
    if (variable.unwatched_handle().impl().graph != own.unwatched_handle().impl().graph) {
      throw failed_precondition("the optimizer was not made in the same graph as variable '{}'",
                                variable.name());
    }
    if (gradients[i].is_none()) continue;
    const bool is_sparse = gradients[i].is_sparse();
    const Tensor values = is_sparse ? gradients[i].slices().values : gradients[i].dense();
    const PartialShape& shape = variable.shape();
    const PartialShape wanted = is_sparse ? PartialShape{kUnknown} + shape.slice(1) : shape;
    if (values.dtype() != variable.dtype() || !wanted.is_compatible_with(values.static_shape())) {
      throw invalid_argument("variable '{}' is {}{}, but its gradient is {}{}", variable.name(),
                             variable.dtype(), shape, values.dtype(), values.static_shape());
    }
  }
}

void decay(const Optimizer::Update& update, double weight_decay) {
  const Variable& variable = update.variable;
  const Tensor fraction = update.learning_rate * weight_decay;
  if (!update.gradient.is_sparse()) return variable.assign_sub(variable * fraction);
  const Tensor& rows = update.gradient.slices().indices;
  variable.scatter_sub(rows, variable.gather(rows) * fraction);
}

}  // namespace

Optimizer::Optimizer(const LearningRate& learning_rate, Rule rule)
    : state_(std::make_shared<State>()) {
  if (!rule.update) throw invalid_argument("the rule of an optimizer needs an update function");
  const InitScope outside;
  const NameScope scope(rule.name, "optimizer");
  const auto keep = [&](const std::string& name, const Tensor& initial) {
    return add(name, Variable(initial, {.name = name, .trainable = false}));
  };
  state_->rule = std::move(rule);
  state_->schedule = learning_rate.schedule;
  state_->iterations = keep("iterations", tensor(int64_t{0}));
  if (!state_->schedule) {
    state_->learning_rate =
        keep("learning_rate", tensor(static_cast<float>(learning_rate.constant)));
  }
}

std::vector<Variable> Optimizer::slots_of(const Variable& variable) const {
  if (state_->rule.slots.empty()) return {};
  const std::scoped_lock lock(state_->mutex);
  const TensorKey key = variable.unwatched_handle();
  if (const auto found = state_->known.find(key); found != state_->known.end()) {
    return found->second.slots;
  }
  std::vector<Variable> slots;
  for (const Slot& slot : state_->rule.slots) {
    slots.push_back(
        add(format("{}_{}", slot.name, state_->known.size()), make_slot(variable, slot)));
  }
  state_->known.emplace(key, State::Known{variable, slots});
  return slots;
}

void Optimizer::build(const std::vector<Variable>& variables) const {
  for (const Variable& variable : variables) slots_of(variable);
}

Variable Optimizer::slot(const Variable& variable, const std::string& name) const {
  const std::scoped_lock lock(state_->mutex);
  const std::vector<Slot>& slots = state_->rule.slots;
  const auto position = std::ranges::find(slots, name, &Slot::name);
  const auto found = state_->known.find(variable.unwatched_handle());
  if (position == slots.end() || found == state_->known.end()) {
    throw not_found("the optimizer has no slot '{}' for variable '{}'", name, variable.name());
  }
  return found->second.slots[position - slots.begin()];
}

void Optimizer::update_all(const std::vector<Gradient>& gradients,
                           const std::vector<Variable>& variables) const {
  const Rule& rule = state_->rule;
  const std::vector<Gradient> clipped = clip(gradients, rule.clip);
  const Tensor rate = learning_rate();
  const Tensor count = iterations() + 1;
  Update update;
  for (size_t i = 0; i < variables.size(); ++i) {
    if (clipped[i].is_none()) continue;
    const Variable& variable = variables[i];
    update.variable = variable;
    update.slots = slots_of(variable);
    update.gradient = clipped[i];
    if (!update.step.defined() || update.step.dtype() != variable.dtype()) {
      update.learning_rate = cast(rate, variable.dtype());
      update.step = cast(count, variable.dtype());
    }
    if (rule.weight_decay != 0) decay(update, rule.weight_decay);
    rule.update(update);
    if (const auto& constraint = variable.options().constraint)
      variable.assign(constraint(variable));
  }
  iterations().assign_add(1);
}

Tensor Optimizer::apply(const std::vector<Gradient>& gradients,
                        const std::vector<Variable>& variables) const {
  check_update(gradients, variables, iterations());
  if (Distribution* const replica = Distribution::replica()) {
    replica->update(gradients, variables, [&](const auto& sums) { apply(sums, variables); });
    return tensor(true);
  }
  build(variables);
  const NameScope scope(state_->rule.name, "optimizer");
  return run_update([&] { update_all(gradients, variables); });
}

Tensor Optimizer::minimize(const std::function<Tensor()>& loss, const Module& model) const {
  GradientTape tape;
  const Tensor value = loss();
  const std::vector<Variable> variables = model.trainable_variables();
  if (Distribution* const replica = Distribution::replica()) {
    replica->minimize(tape, value, variables, [&](const auto& sums) { apply(sums, variables); });
    return value;
  }
  const std::vector<Gradient> gradients = tape.gradient(value, variables);
  return after_update(value, [&] { apply(gradients, variables); });
}

const Variable& Optimizer::iterations() const { return state_->iterations; }

Tensor Optimizer::learning_rate() const {
  if (!state_->schedule) return state_->learning_rate;
  return cast(state_->schedule(iterations()), DType::kFloat32);
}

void Optimizer::set_learning_rate(const Operand& rate) const {
  if (state_->schedule) {
    throw failed_precondition("the learning rate follows a schedule, so it cannot be set");
  }
  state_->learning_rate.assign(rate);
}

}  // namespace brook::nn
