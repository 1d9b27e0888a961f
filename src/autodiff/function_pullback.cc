#include "autodiff/function_pullback.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "autodiff/control_flow.h"
#include "autodiff/liveness.h"
#include "autodiff/region.h"
#include "core/errors.h"
#include "graph/node_copier.h"

namespace brook::autodiff {
namespace {

// Adds to the results of `forward` those of `residuals` that it neither takes nor gives.
std::vector<FunctionPullback::Place> places_of(std::span<const Output> residuals,
                                               FunctionBody& forward) {
  std::unordered_map<Output, FunctionPullback::Place, OutputHash> known;
  for (int i = 0; i < std::ssize(forward.parameters); ++i) {
    known.insert({forward.parameters[i]->output(0), {true, i}});
  }
  for (int i = 0; i < std::ssize(forward.results); ++i) {
    known.insert({passed_on_by(forward.results[i]), {false, i}});
  }
  std::vector<FunctionPullback::Place> places;
  for (const Output& residual : residuals) {
    const auto [place, is_new] =
        known.insert({residual, {false, static_cast<int>(forward.results.size())}});
    if (is_new) forward.results.push_back(residual);
    places.push_back(place->second);
  }
  return places;
}

}  // namespace

std::vector<Tensor> FunctionPullback::arguments(const Step& step, int first) const {
  std::vector<Tensor> all;
  for (int i = 0; i < std::ssize(seeds); ++i) {
    if (seeds[i] != DType::kInvalid) all.push_back(step.output_gradient(i));
  }
  for (const Place& place : residuals) {
    all.push_back(place.is_argument ? step.input(first + place.index) : step.output(place.index));
  }
  return all;
}

Gradients FunctionPullback::gradients(const Step& step, int first,
                                      std::span<const Tensor> results) const {
  const Gradients found = gradients_in(results, pullback.layouts);
  Gradients all(step.num_inputs());
  for (size_t i = 0; i < sources.size(); ++i) all[first + sources[i]] = found[i];
  return all;
}

FunctionPullback pull_back_function(Request& request, const std::string& name,
                                    FunctionBody& forward, std::vector<DType> seeds,
                                    const std::vector<bool>& needs) {
  FunctionPullback made = {.seeds = std::move(seeds)};
  std::vector<Target> targets;
  std::vector<Output> outputs;
  for (size_t i = 0; i < made.seeds.size(); ++i) {
    if (made.seeds[i] == DType::kInvalid) continue;
    targets.push_back({outputs.emplace_back(forward.results[i]), made.seeds[i]});
  }
  std::vector<Source> sources;
  for (int i = 0; i < std::ssize(needs); ++i) {
    if (!needs[i]) continue;
    sources.push_back({forward.parameters[i]->output(0)});
    made.sources.push_back(i);
  }
  std::vector<Output> residuals;
  try {
    made.pullback =
        pull_back(request, name, steps_before(outputs), targets, sources, {}, residuals);
  } catch (Error& error) {
    error.add_context(format("in function '{}'", name));
    throw;
  }
  made.residuals = places_of(residuals, forward);
  return made;
}

FunctionBody body_for(const GraphFunction& function, const Step& step, int first) {
  std::vector<TensorType> types;
  std::vector<DType> inputs;
  for (int i = first; i < step.num_inputs(); ++i) {
    inputs.push_back(types.emplace_back(step.input_type(i)).dtype);
  }
  std::vector<DType> outputs;
  for (int i = 0; i < step.num_outputs(); ++i) outputs.push_back(step.output_type(i).dtype);
  require_signature(function, inputs, outputs);
  return copy_body(function, types);
}

std::vector<DType> arrived_dtypes(const Step& step) {
  std::vector<DType> dtypes;
  for (int i = 0; i < step.num_outputs(); ++i) {
    const Gradient arrived = step.raw_output_gradient(i);
    dtypes.push_back(arrived.is_none()     ? DType::kInvalid
                     : arrived.is_sparse() ? arrived.slices().values.dtype()
                                           : arrived.dense().dtype());
  }
  return dtypes;
}

}  // namespace brook::autodiff
