#include "fuzz/exercise.h"

#include "brook/freeze.h"
#include "brook/gradients.h"
#include "core/errors.h"
#include "frontend/model_impl.h"
#include "frontend/survey.h"
#include "fuzz/target.h"
#include "graph/apply.h"
#include "support/testing.h"

namespace brook::testing {
namespace {

constexpr int64_t kLargestSample = 4096;

NamedTensors inputs_of(const Signature& signature, int64_t size) {
  NamedTensors inputs;
  for (const auto& [key, entry] : signature.inputs) {
    if (!entry.is_optional) inputs[key] = sample_of({entry.dtype, entry.shape}, size);
  }
  return inputs;
}

void differentiate(const Model& model, const NamedTensors& inputs, const RunOptions& options) {
  GradientTape tape;
  Tensors sources;
  for (const auto& [key, input] : inputs) {
    if (is_floating(input.dtype())) tape.watch(sources.emplace_back(input));
  }
  for (const Variable& variable : model.trainable_variables()) sources.push_back(variable.handle());
  const NamedTensors outputs = model(inputs, options);
  if (!outputs.empty()) tape.gradient(outputs.begin()->second, sources);
}

void run_inner_nodes(const Model& model, NamedTensors inputs, const std::string& signature,
                     size_t choice) {
  const std::span<Node* const> nodes = model.impl().source.graph->nodes();
  if (nodes.empty()) return;
  const std::string fetched = nodes[choice % nodes.size()]->name();
  Node& fed = *nodes[choice / nodes.size() % nodes.size()];
  if (choice % 3 == 0 && fed.num_outputs() > 0) {
    inputs[fed.name()] = sample_of({fed.output(0).dtype()});
  }
  model.run(inputs, {.signature = signature, .outputs = {fetched}});
}

}  // namespace

Tensor sample_of(const TensorSpec& spec, int64_t size) {
  Shape shape = spec.shape.has_rank() ? spec.shape.dims() : Shape{size, 2};
  for (int64_t& dim : shape) dim = dim == kUnknown ? size : dim;
  if (shape.num_elements() > kLargestSample || is_handle(spec.dtype)) {
    throw unimplemented("there is no sample of {}{}", spec.dtype, shape);
  }
  if (spec.dtype == DType::kString) return to_tensor(Value(spec.dtype, shape));
  return random_tensor(spec.dtype, shape, {.low = 0, .high = 2});
}

void exercise(const Model& model, size_t choice) {
  survey_ops(model.impl().source);
  attempt([&] { model.run({}, {.targets = {"init"}}); });
  for (const auto& entry : model.signatures()) {
    const RunOptions options = {.signature = entry.first};
    const NamedTensors inputs = inputs_of(entry.second, 2);
    attempt([&] { run_inner_nodes(model, inputs, entry.first, choice); });
    model.run(inputs, options);
    attempt([&] { model.run(inputs, {.signature = entry.first, .targets = {"step"}}); });
    attempt([&] { model.run(inputs, options); });
    attempt([&] { model.run(inputs_of(entry.second, 3), options); });
    // These take longer than all of the above.
    if (choice % 4 == 0) attempt([&] { differentiate(model, inputs, options); });
    if (choice % 4 == 1) attempt([&] { freeze(model, options).to_graph_def(); });
  }
}

}  // namespace brook::testing
