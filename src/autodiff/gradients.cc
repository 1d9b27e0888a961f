// The public ways into the walk.

#include "brook/gradients.h"

#include <algorithm>
#include <atomic>
#include <utility>

#include "autodiff/node_step.h"
#include "autodiff/region.h"
#include "autodiff/stacks.h"
#include "autodiff/tape.h"
#include "brook/array.h"
#include "brook/control_flow.h"
#include "brook/math.h"
#include "brook/name_scope.h"
#include "core/errors.h"

namespace brook {
namespace {

using autodiff::Afterwards;
using autodiff::Request;
using autodiff::Seed;

bool has_gradient_array(const Graph& graph, const std::string& source) {
  return std::ranges::any_of(graph.nodes(), [&](const Node* node) {
    if (!node->op().starts_with("TensorArrayGrad") || node->fault() != nullptr) return false;
    return node->attrs()["source"].as_string() == source;
  });
}

// The scope tells requests apart, except eagerly, and from those of the program that wrote an
// imported graph.
Request request_in(const NameScope& scope) {
  static std::atomic<int64_t> num_eager_requests = 0;
  std::string source = scope.name().empty() ? "gradients/" : scope.name();
  source.pop_back();
  if (const Trace* trace = Trace::current()) {
    const std::scoped_lock lock(trace->graph()->mutex());
    while (has_gradient_array(*trace->graph(), source)) source += "_again";
  } else {
    source += format("_eager_{}", num_eager_requests++);
  }
  return {.source = std::move(source)};
}

std::vector<Seed> seeds_for(const std::vector<Tensor>& targets, const GradientOptions& options) {
  if (!options.seeds.empty() && options.seeds.size() != targets.size()) {
    throw invalid_argument("there are {} targets but {} seeds", targets.size(),
                           options.seeds.size());
  }
  std::vector<Seed> seeds;
  for (size_t i = 0; i < targets.size(); ++i) {
    const Tensor given = options.seeds.empty() ? Tensor() : options.seeds[i];
    seeds.push_back({targets[i], autodiff::seed_for(targets[i], given)});
  }
  return seeds;
}

Gradients finish(Gradients gradients, const Sources& sources, const GradientOptions& options) {
  for (size_t i = 0; i < gradients.size(); ++i) {
    if (options.unconnected_is_zero && gradients[i].is_none()) {
      gradients[i] = autodiff::zero_gradient(sources.tensors()[i]);
    }
  }
  return gradients;
}

}  // namespace

Source::Source(Tensor tensor) : tensor_(std::move(tensor)) {}
Source::Source(const Variable& variable) : tensor_(variable.unwatched_handle()) {}

Sources::Sources(std::initializer_list<Source> sources) {
  for (const Source& source : sources) tensors_.push_back(source.tensor());
}

Sources::Sources(const std::vector<Tensor>& tensors) : tensors_(tensors) {}

Sources::Sources(const std::vector<Variable>& variables) {
  for (const Variable& variable : variables) tensors_.push_back(variable.unwatched_handle());
}

std::vector<Gradient> gradients(const std::vector<Tensor>& targets, const Sources& sources,
                                const GradientOptions& options) {
  Trace* trace = Trace::current();
  if (trace == nullptr) {
    throw failed_precondition("gradients() works in a trace only; use a GradientTape here");
  }
  const std::scoped_lock lock(trace->graph()->mutex());
  const NameScope scope(options.name);
  std::vector<Output> outputs;
  std::vector<Tensor> resolved;
  for (const Tensor& target : targets) {
    resolved.push_back(to_tensor(outputs.emplace_back(trace->resolve(target))));
  }
  std::vector<TensorKey> keys;
  for (const Tensor& source : sources.tensors()) {
    if (!source.is_symbolic() && source.dtype() != DType::kResource) {
      throw invalid_argument(
          "source {} is a concrete tensor, which is a new constant wherever a graph uses it; use "
          "identity(x) in its place, or a GradientTape",
          keys.size());
    }
    keys.push_back(autodiff::differentiable_key(trace->resolve(source)));
  }
  autodiff::refuse_paths_through_stacks(*trace->graph(), outputs, keys);
  Request request = request_in(scope);
  const auto steps = autodiff::steps_before(outputs);
  return finish(walk(request, steps, seeds_for(resolved, options), keys), sources, options);
}

struct GradientTape::State {
  explicit State(const TapeOptions& options)
      : tape(std::make_shared<autodiff::Tape>(options.watch_variables)),
        is_persistent(options.persistent) {}
  ~State() {
    tape->stop();
    tape->clear();
  }

  // Before each gradient.
  void spend() {
    if (is_spent) {
      throw failed_precondition(
          "this tape has given its one gradient; make it with {.persistent = true} to get more");
    }
    is_spent = !is_persistent;
    if (is_spent) tape->stop();
  }

  std::shared_ptr<autodiff::Tape> tape;
  bool is_persistent;
  bool is_spent = false;
};

GradientTape::GradientTape(const TapeOptions& options) : state_(std::make_unique<State>(options)) {
  resume();
}

GradientTape::~GradientTape() = default;

void GradientTape::watch(const Source& source) { state_->tape->watch(source.tensor()); }

const std::vector<Tensor>& GradientTape::watched_variables() const {
  return state_->tape->variables();
}

void GradientTape::pause() { state_->tape->stop(); }
void GradientTape::resume() { state_->tape->start(); }

void GradientTape::reset() {
  state_->tape->clear();
  if (std::exchange(state_->is_spent, false)) resume();
}

Tensor GradientTape::gradient(const Tensor& target, const Tensor& source) {
  return gradients({target}, {source})[0].dense();
}

Tensor GradientTape::gradient(const Tensor& target, const Variable& source) {
  return gradients({target}, {source})[0].dense();
}

std::vector<Gradient> GradientTape::gradient(const Tensor& target, const Sources& sources) {
  return gradients({target}, sources);
}

std::vector<Gradient> GradientTape::gradients(const std::vector<Tensor>& targets,
                                              const Sources& sources,
                                              const GradientOptions& options) {
  const NameScope scope(options.name);
  const std::vector<Seed> seeds = seeds_for(targets, options);
  Request request = request_in(scope);
  state_->spend();
  const Afterwards afterwards =
      state_->is_persistent ? Afterwards::kKeepValues : Afterwards::kReleaseValues;
  return finish(
      state_->tape->gradients(request, seeds, sources.tensors(), afterwards, options.on_ready),
      sources, options);
}

Tensor GradientTape::jacobian(const Tensor& target, const Source& source) {
  state_->spend();
  const Tensor shape = shape_of(target);
  const Tensor count = size_of(target);
  const auto gradient_of_element = [&](const Tensor& index) {
    const NameScope scope("gradients");
    Request request = request_in(scope);
    const Tensor unit = reshape(cast(equal(range(count), index), target.dtype()), shape);
    const Seed seed = {target, autodiff::seed_for(target, unit)};
    const Gradient row = state_->tape->gradients(request, {&seed, 1}, {&source.tensor(), 1},
                                                 Afterwards::kKeepValues)[0];
    if (request.was_source_read && index.is_symbolic()) {
      throw unimplemented(
          "a traced Jacobian cannot pass through TensorArrayV3 ops; take it eagerly");
    }
    return row.is_none() ? autodiff::zero_gradient(source.tensor()) : row.dense();
  };
  const Tensor rows = map_fn(gradient_of_element, range(count));
  return reshape(rows, concat({shape, subscript(shape_of(rows), {{1, {}}})}, 0));
}

Tensor jacobian(const std::function<Tensor(const Tensor&)>& function, const Tensor& x) {
  GradientTape tape({.watch_variables = false});
  const Tensor own = identity(x);  // `function` may also have captured `x`.
  tape.watch(own);
  return tape.jacobian(function(own), own);
}

}  // namespace brook
