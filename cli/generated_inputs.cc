#include "cli/generated_inputs.h"

#include <algorithm>
#include <random>

#include "cli/convert.h"
#include "core/errors.h"
#include "frontend/model_impl.h"
#include "graph/apply.h"

namespace brook::cli {
namespace {

// Zero is the one integer that is sure to be a valid index.
Tensor generate(DType dtype, const Shape& shape) {
  Value value = Value::zeros(dtype, shape);
  if (is_floating(real_dtype(dtype))) {
    std::mt19937 random(1);
    std::uniform_real_distribution<float> uniform;
    for (int64_t i = 0; i < value.size(); ++i) store_nearest(value, i, uniform(random));
  }
  return to_tensor(value);
}

Shape filled_in(const PartialShape& partial, const InputSizes& sizes) {
  Shape shape = partial.dims();
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (shape[axis] == kUnknown) shape[axis] = axis == 0 ? sizes.batch : sizes.other;
  }
  return shape;
}

// How many channels `source` takes in, if it is a constant filter or matrix; otherwise 0.
int64_t channels_taken(const Node* source) {
  while (source->op() == "Identity" && source->fault() == nullptr) source = source->input(0).node;
  if (source->op() != "Const" || source->fault() != nullptr) return 0;
  const Tensor& weights = source->attrs()["value"].as_tensor();
  return weights.rank() >= 2 && is_floating(weights.dtype()) ? weights.dim(-2) : 0;
}

// An input's last axis usually suits the first weights that are used.
std::vector<Shape> likely_shapes(const Graph& graph, const InputSizes& sizes) {
  constexpr size_t kMostWidths = 8;
  constexpr int64_t kMostElements = 1 << 24;
  std::vector<int64_t> widths;
  for (const Node* node : topological_order(graph.nodes())) {
    const int64_t width = node->num_inputs() < 2 ? 0 : channels_taken(node->input(1).node);
    if (width > 0 && std::ranges::count(widths, width) == 0) widths.push_back(width);
    if (widths.size() == kMostWidths) break;
  }
  widths.insert(widths.end(), {1, 3});
  std::vector<Shape> shapes;
  for (const int64_t width : widths) {
    for (int rank = 2; rank <= 4; ++rank) {
      const Shape shape = filled_in(PartialShape::unknown(rank - 1) + PartialShape{width}, sizes);
      if (rank == 2 || shape.num_elements() / std::max<int64_t>(sizes.batch, 1) <= kMostElements) {
        shapes.push_back(shape);
      }
    }
  }
  shapes.insert(shapes.end(), {Shape{sizes.batch}, Shape{}});
  return shapes;
}

bool runs_on(const Model& model, const NamedTensors& inputs, const RunOptions& options) {
  try {
    model.run(inputs, options);
    return true;
  } catch (const Error& error) {
    if (error.code() != StatusCode::kInvalidArgument) throw;
    return false;
  }
}

}  // namespace

GeneratedInputs generate_inputs(const Model& model, const RunOptions& options, NamedTensors given,
                                const InputSizes& sizes) {
  const ModelSource& source = model.impl().source;
  const auto describe = [&](const std::string& name) {
    return describe_input(source, name, options);
  };
  NamedTensors inputs = std::move(given);
  for (const auto& [name, shape] : sizes.by_name) {
    inputs.emplace(name, generate(describe(name).dtype, shape));
  }
  std::vector<Output> fed;
  for (const auto& [name, input] : inputs)
    fed.push_back(source.graph->output(describe(name).tensor));

  std::vector<std::string> of_any_rank;
  for (const auto& [key, entry] : signature_of_run(source, options).second.inputs) {
    if (entry.is_optional || std::ranges::count(fed, source.graph->output(entry.tensor)) > 0)
      continue;
    if (entry.shape.has_rank()) {
      inputs[key] = generate(entry.dtype, filled_in(entry.shape, sizes));
    } else {
      of_any_rank.push_back(key);
    }
  }
  if (of_any_rank.empty()) return {inputs};
  const std::string& key = of_any_rank.front();
  if (of_any_rank.size() == 1) {
    for (const Shape& shape : likely_shapes(*source.graph, sizes)) {
      inputs[key] = generate(describe(key).dtype, shape);
      if (runs_on(model, inputs, options)) return {inputs, true};
    }
  }
  throw invalid_argument(
      "found no shape for the input '{}'; give it as {}=VALUE, or its shape as --shape {}=[2,3]",
      key, key, key);
}

}  // namespace brook::cli
