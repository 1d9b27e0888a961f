#include "nn/layer.h"

#include <mutex>
#include <utility>

#include "api/distribution.h"
#include "brook/activations.h"
#include "brook/array.h"
#include "brook/math.h"
#include "brook/name_scope.h"
#include "core/errors.h"

namespace brook::nn {
namespace {

// clang-format off
constexpr std::pair<std::string_view, Tensor (*)(const Tensor&)> kActivations[] = {
    {"linear", [](const Tensor& x) { return x; }},
    {"relu", [](const Tensor& x) { return relu(x); }},
    {"relu6", [](const Tensor& x) { return relu6(x); }},
    {"leaky_relu", [](const Tensor& x) { return leaky_relu(x); }},
    {"elu", [](const Tensor& x) { return elu(x); }},
    {"selu", [](const Tensor& x) { return selu(x); }},
    {"gelu", [](const Tensor& x) { return gelu(x); }},
    {"silu", [](const Tensor& x) { return silu(x); }},
    {"swish", [](const Tensor& x) { return silu(x); }},
    {"sigmoid", [](const Tensor& x) { return sigmoid(x); }},
    {"tanh", [](const Tensor& x) { return tanh(x); }},
    {"softplus", [](const Tensor& x) { return softplus(x); }},
    {"softsign", [](const Tensor& x) { return softsign(x); }},
    {"exponential", [](const Tensor& x) { return exp(x); }},
    {"softmax", [](const Tensor& x) { return softmax(x); }},
    {"log_softmax", [](const Tensor& x) { return log_softmax(x); }},
};
// clang-format on

}  // namespace

Activation::Activation(const char* name) {
  std::vector<std::string> known;
  for (const auto& [candidate, callable] : kActivations) {
    if (candidate == name) callable_ = callable;
    known.emplace_back(candidate);
  }
  if (!callable_) throw invalid_argument("'{}' is not an activation; there are {}", name, known);
}

struct Layer::State {
  std::string name;
  std::mutex mutex;
};

Layer::Layer(std::string name) : state_(std::make_shared<State>()) {
  if (name.empty()) throw invalid_argument("a layer needs a name");
  state_->name = std::move(name);
}

const std::string& Layer::name() const { return state_->name; }

Variable Layer::weight(const std::string& name, const Shape& shape, DType dtype,
                       const Initializer& initializer, const WeightOptions& options) const {
  std::optional<Member> member = find(name);
  if (!member) {
    const InitScope outside;
    // The initializer runs before the lock is taken, since it may wait for a lock of its own.
    const Tensor value = [&] {
      const NameScope scope(NameScope::current() + name + "/Initializer/");
      return (options.initializer ? options.initializer : initializer)(shape, dtype);
    }();
    const VariableOptions own = {.name = name,
                                 .trainable = options.trainable,
                                 .shape = shape,
                                 .regularizer = options.regularizer,
                                 .constraint = options.constraint};
    const std::scoped_lock lock(state_->mutex);
    member = find(name);
    if (!member) member = Member{name, add(name, Variable(value, own))};
  }
  const Variable& variable = member->variable;
  if (variable.dtype() != dtype || variable.shape() != PartialShape(shape)) {
    throw invalid_argument(
        "layer '{}' made its '{}' as {}{} in its first call, but this input needs {}{}",
        state_->name, name, variable.dtype(), variable.shape(), dtype, shape);
  }
  return variable;
}

Tensor regularization_loss(const Module& model) {
  std::vector<Tensor> losses;
  for (const Variable& variable : model.variables()) {
    const Regularizer& regularizer = variable.options().regularizer;
    const Tensor loss = regularizer ? regularizer(variable) : Tensor();
    if (loss.defined()) losses.push_back(loss);
  }
  if (losses.empty()) return tensor(0.F);
  const Distribution* const replica = Distribution::replica();
  return replica != nullptr ? add_n(losses) / replica->num_peers() : add_n(losses);
}

int64_t positive(std::string_view what, int64_t size) {
  if (size < 1) throw invalid_argument("{} must be positive, got {}", what, size);
  return size;
}

int64_t known_size(const Layer& layer, const Tensor& x, int64_t axis) {
  const int rank = x.rank();
  if (rank == kUnknown || axis < -rank || axis >= rank || x.dim(axis) == kUnknown) {
    throw invalid_argument("layer '{}' must know the size of axis {} of its input, of shape {}",
                           layer.name(), axis, x.static_shape());
  }
  return x.dim(axis);
}

void require_rank(const Layer& layer, const Tensor& x, int rank, std::string_view layout) {
  if (x.rank() == rank) return;
  throw invalid_argument("layer '{}' needs an input of shape {}, got {}", layer.name(), layout,
                         x.static_shape());
}

}  // namespace brook::nn
