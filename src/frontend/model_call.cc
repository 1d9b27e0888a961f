#include <algorithm>

#include "core/errors.h"
#include "frontend/model_impl.h"
#include "graph/apply.h"
#include "graph/shape_inference.h"

namespace brook {
namespace {

using Entries = std::map<std::string, Signature::Entry>;

template <class Map>
std::string list_keys(const Map& map) {
  std::string text;
  for (const auto& item : map) text += format(text.empty() ? "'{}'" : ", '{}'", item.first);
  return text.empty() ? "none" : text;
}

bool wants_all_outputs(const RunOptions& options) {
  return options.outputs.empty() && options.targets.empty();
}

const NamedSignature* default_signature(const ModelSource& model) {
  const auto found = model.signatures.size() == 1
                         ? model.signatures.begin()
                         : model.signatures.find(std::string(kDefaultSignature));
  return found == model.signatures.end() ? nullptr : &*found;
}

Output find_tensor(const Graph& graph, const Entries& entries, const std::string& name,
                   std::string_view role) {
  const auto entry = entries.find(name);
  if (entry != entries.end()) return graph.output(entry->second.tensor);
  if (graph.find(std::string_view(name).substr(0, name.find(':'))) == nullptr) {
    throw not_found("the model has no {} or tensor named '{}'; its {}s are {}", role, name, role,
                    list_keys(entries));
  }
  return graph.output(name);
}

// The shape of an inner tensor is not held against a feed, which may well change it.
void check_input(const std::string& name, const Tensor& input, Output feed,
                 const Entries& entries) {
  if (!input.defined()) throw invalid_argument("the input '{}' holds no tensor", name);
  const auto entry = entries.find(name);
  const PartialShape shape = entry == entries.end() ? PartialShape::unknown() : entry->second.shape;
  const DType dtype = feed.dtype() == DType::kInvalid ? input.dtype() : feed.dtype();
  if (input.dtype() != dtype || !shape.is_compatible_with(input.static_shape())) {
    throw invalid_argument("the input '{}' must be {}{}, got {}{}", name, dtype, shape,
                           input.dtype(), input.static_shape());
  }
}

// Feeds the defaults of the signature's inputs that are not fed. Where the call is just what the
// signature describes, the others are reported here, under their keys.
void complete_inputs(const ModelSource& model, const NamedSignature& signature, bool is_plain_call,
                     ModelCall& call) {
  const auto saved = model.saved.signatures.find(signature.first);
  for (const auto& [key, entry] : signature.second.inputs) {
    const Output feed = model.graph->output(entry.tensor);
    if (std::ranges::find(call.feeds, feed) != call.feeds.end()) continue;
    if (is_plain_call && !entry.is_optional) {
      throw invalid_argument("the input '{}' ({}{}) is missing; the inputs are {}", key,
                             entry.dtype, entry.shape, list_keys(signature.second.inputs));
    }
    if (saved == model.saved.signatures.end()) continue;
    const Value& fallback = saved->second.inputs.at(key).default_value;
    if (!fallback.defined()) continue;
    call.feeds.push_back(feed);
    call.values.push_back(to_tensor(fallback));
  }
}

}  // namespace

const NamedSignature& find_signature(const ModelSource& model, std::string_view name) {
  if (name.empty()) {
    if (const NamedSignature* signature = default_signature(model)) return *signature;
    if (model.signatures.empty()) throw not_found("the model has no signature; name the outputs");
    throw not_found("the model has no default signature; choose one of {}",
                    list_keys(model.signatures));
  }
  const auto found = model.signatures.find(std::string(name));
  if (found == model.signatures.end()) {
    throw not_found("the model has no signature '{}'; it has {}", name,
                    list_keys(model.signatures));
  }
  return *found;
}

const NamedSignature& signature_of_run(const ModelSource& model, const RunOptions& options) {
  static const NamedSignature none;
  const bool is_needed = !options.signature.empty() || wants_all_outputs(options);
  if (!is_needed && default_signature(model) == nullptr) return none;
  return find_signature(model, options.signature);
}

Signature::Entry describe_input(const ModelSource& model, const std::string& name,
                                const RunOptions& options) {
  const Entries& entries = signature_of_run(model, options).second.inputs;
  if (entries.contains(name)) return entries.at(name);
  const std::scoped_lock lock(model.graph->mutex());
  const Output feed = find_tensor(*model.graph, entries, name, "input");
  return {feed.to_string(), feed.dtype(), static_type(feed).shape};
}

ModelCall resolve_call(const ModelSource& model, const NamedTensors& inputs,
                       const RunOptions& options) {
  const NamedSignature& named = signature_of_run(model, options);
  const Signature& signature = named.second;
  const Graph& graph = *model.graph;
  const std::scoped_lock lock(graph.mutex());
  ModelCall call;
  bool is_plain_call = wants_all_outputs(options);
  for (const auto& [name, input] : inputs) {
    call.feeds.push_back(find_tensor(graph, signature.inputs, name, "input"));
    call.values.push_back(input);
    check_input(name, input, call.feeds.back(), signature.inputs);
    is_plain_call = is_plain_call && signature.inputs.contains(name);
  }
  if (inputs.size() < signature.inputs.size() || !is_plain_call) {
    complete_inputs(model, named, is_plain_call, call);
  }

  call.result_names = options.outputs;
  if (wants_all_outputs(options)) {
    for (const auto& [key, entry] : signature.outputs) call.result_names.push_back(key);
  }
  for (const std::string& name : call.result_names) {
    call.fetches.push_back(find_tensor(graph, signature.outputs, name, "output"));
  }
  for (const std::string& name : options.targets) {
    call.targets.push_back(graph.find(name));
    if (call.targets.back() == nullptr) throw not_found("the model has no node '{}'", name);
  }
  return call;
}

}  // namespace brook
