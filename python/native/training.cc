// Optimizers, schedules and losses, made by name from dicts with the keywords of Keras.

#include <sstream>

#include "brook/losses.h"
#include "brook/optimizers.h"
#include "brook/progress.h"
#include "native/areas.h"
#include "native/gradients.h"
#include "native/options.h"
#include "nn/updates.h"

namespace brook::python {
namespace {

nn::Optimizer make_optimizer(std::string_view kind, const nb::dict& given) {
  const Options o(given);
  const nn::LearningRate rate = o.has("schedule") ? nn::LearningRate(o.mapping("schedule"))
                                                  : nn::LearningRate(o.real("learning_rate"));
  const nn::Clip clip = {o.optional_real("clipvalue"), o.optional_real("clipnorm"),
                         o.optional_real("global_clipnorm")};
  const double decay = o.optional_real("weight_decay").value_or(0);
  if (kind == "SGD") return nn::SGD(rate, {o.real("momentum"), o.flag("nesterov"), decay, clip});
  const double epsilon = o.real("epsilon");
  if (kind == "RMSprop") {
    return nn::RMSProp(
        rate, {o.real("rho"), o.real("momentum"), epsilon, o.flag("centered"), decay, clip});
  }
  if (kind == "Adagrad") {
    return nn::Adagrad(rate, {o.real("initial_accumulator_value"), epsilon, decay, clip});
  }
  return nn::Adam(rate, {o.real("beta_1"), o.real("beta_2"), epsilon, decay, clip});
}

Tensor apply(const nn::Optimizer& optimizer, nb::handle given,
             const std::vector<Variable>& variables) {
  std::vector<Gradient> gradients;
  for (const nb::handle gradient : given) gradients.push_back(to_gradient(gradient));
  const Unlocked unlocked;
  return optimizer.apply(gradients, variables);
}

nn::Schedule make_schedule(std::string_view kind, const Options& o) {
  if (kind == "PiecewiseConstantDecay") {
    return nn::piecewise_constant(o.integers("boundaries"),
                                  nb::cast<std::vector<double>>(o["values"]));
  }
  const double initial = o.real("initial_learning_rate");
  const int64_t steps = o.integer("decay_steps");
  if (kind == "CosineDecay") return nn::cosine_decay(initial, steps, o.real("alpha"));
  if (kind == "PolynomialDecay") {
    return nn::polynomial_decay(initial, steps, o.real("end_learning_rate"), o.real("power"));
  }
  return nn::exponential_decay(initial, steps, o.real("decay_rate"), o.flag("staircase"));
}

// One number for each example.
Tensor loss(std::string_view kind, const Tensor& labels, const Tensor& y, const nb::dict& given) {
  const Options o(given);
  const nn::LossOptions each = {.reduction = nn::Reduction::kNone};
  const nn::CrossEntropyOptions entropy = {
      .from_logits = o.flag("from_logits"),
      .label_smoothing = o.optional_real("label_smoothing").value_or(0),
      .reduction = each.reduction};
  if (kind == "mean_squared_error") return nn::mean_squared_error(labels, y, each);
  if (kind == "mean_absolute_error") return nn::mean_absolute_error(labels, y, each);
  if (kind == "huber") return nn::huber(labels, y, o.real("delta"), each);
  if (kind == "hinge") return nn::hinge(labels, y, each);
  if (kind == "kl_divergence") return nn::kl_divergence(labels, y, each);
  if (kind == "binary_crossentropy") return nn::binary_crossentropy(labels, y, entropy);
  if (kind == "categorical_crossentropy") return nn::categorical_crossentropy(labels, y, entropy);
  if (kind == "sparse_categorical_crossentropy") {
    return nn::sparse_categorical_crossentropy(labels, y, entropy);
  }
  return nn::sparse_categorical_accuracy(labels, y, each);
}

// `_core.Progress`: a bar whose text Python writes, so that it goes wherever `sys.stdout` does.
class Progress {
 public:
  Progress(int64_t total, std::string label, bool terminal)
      : bar_(text_, total, {.label = std::move(label), .terminal = terminal, .lines = 1}) {}

  std::string update(int64_t done, const nn::ProgressBar::Metrics& metrics, bool is_last) {
    bar_.update(done, metrics);
    if (is_last) bar_.finish();
    return std::exchange(text_, {}).str();
  }

 private:
  std::ostringstream text_;
  nn::ProgressBar bar_;
};

}  // namespace

void bind_training(nb::module_& m) {
  nb::class_<nn::Optimizer>(m, "Optimizer")
      .def("apply", apply)
      .def("build", &nn::Optimizer::build, nb::call_guard<Unlocked>())
      .def("learning_rate", &nn::Optimizer::learning_rate)
      .def("module", [](const nn::Optimizer& optimizer) -> Module { return optimizer; });
  m.def("make_optimizer", make_optimizer);
  m.def("make_slot", [](const Variable& variable, const std::string& name, double initial) {
    return nn::make_slot(variable, {name, initial});
  });
  m.def("scheduled_rate", [](std::string_view kind, const nb::dict& given, const Tensor& step) {
    return make_schedule(kind, Options(given))(step);
  });
  m.def("loss", loss);
  m.def(
      "reduce_loss",
      [](const Tensor& losses, const std::optional<Tensor>& weights, int reduction) {
        return nn::reduce_loss(losses,
                               {weights.value_or(Tensor()), static_cast<nn::Reduction>(reduction)});
      },
      nb::arg(), nb::arg().none(), nb::arg());
  nb::class_<Progress>(m, "Progress")
      .def(nb::init<int64_t, std::string, bool>())
      .def("update", &Progress::update);
}

}  // namespace brook::python
