#pragma once

#include <memory>
#include <string>
#include <vector>

#include "brook/model.h"
#include "core/memory_limit.h"
#include "frontend/model_function.h"
#include "frontend/model_source.h"
#include "runtime/session.h"

namespace brook {

struct Model::Impl {
  const ModelSource source;
  Session session;                             // On `source.graph`. Holds the variables and tables.
  const std::shared_ptr<MemoryBudget> budget;  // Null if it has no limit of its own.
  ModelFunctions functions = {};
};

// The arguments of `Model::run`, found in the graph and checked against the signature.
struct ModelCall {
  std::vector<Output> feeds;
  std::vector<Tensor> values;  // One for each feed, the signature's defaults included.
  std::vector<Output> fetches;
  std::vector<std::string> result_names;  // One for each fetch.
  std::vector<Node*> targets;
};

// Throws as `Model::run` does. The inputs may be symbolic.
ModelCall resolve_call(const ModelSource& model, const NamedTensors& inputs,
                       const RunOptions& options);

// The function for a call, which is made once.
ModelFunction function_for(Model::Impl& model, const ModelCall& call);

using NamedSignature = std::pair<const std::string, Signature>;

// The signature `name`, or the default one if that is empty. Throws kNotFound.
const NamedSignature& find_signature(const ModelSource& model, std::string_view name);
// The same, but a run that names its tensors gets an empty one if there is no default.
const NamedSignature& signature_of_run(const ModelSource& model, const RunOptions& options);

// What the input `name` of a run with `options` has to be. Throws kNotFound.
Signature::Entry describe_input(const ModelSource& model, const std::string& name,
                                const RunOptions& options);

}  // namespace brook
