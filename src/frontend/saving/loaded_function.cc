#include "frontend/saving/loaded_function.h"

#include <algorithm>
#include <utility>

#include "api/traced_function.h"
#include "core/errors.h"
#include "frontend/file_policy.h"
#include "frontend/saving/stored_types.h"

namespace brook {
namespace {

using ValueKind = io::StructuredValue::Kind;

FunctionBody checked_body(const FunctionPtr& stored, size_t num_results, bool allow_files) {
  if (!allow_files) refuse_file_ops(stored, "load it with allow_files if you trust it");
  FunctionBody body = stored->body();
  if (body.results.size() > num_results) {  // The others are what only a gradient needed.
    body.results.resize(num_results);
    body.result_names.resize(num_results);
  }
  return body;
}

ConcreteFunction load_trace(const io::StoredTrace& stored, const LoadedObjects& objects,
                            const saved_model::LoadOptions& options) {
  const TypeSpec parameters = decode_arguments(stored.arguments, options.find_type);
  const TypeSpec result = decode_spec(stored.result, options.find_type);
  const std::function<FunctionBody()> body = [=, function = stored.function,
                                              allow_files = options.allow_files] {
    return checked_body(function, result.num_tensors(), allow_files);
  };
  TracedFunction::Impl traced = {
      .function = std::make_shared<GraphFunction>(stored.function->name(), body),
      .parameters = parameters.tensor_specs(),
      .captures = objects.captures(stored)};
  for (const int object : stored.captures) {
    const Variable& variable = objects.members[object].variable;
    if (variable.defined() && variable.trainable()) {
      traced.variables.push_back(variable.unwatched_handle());
    }
  }
  return {parameters, result,
          TracedFunction(std::make_shared<TracedFunction::Impl>(std::move(traced)))};
}

// Makes all arguments positional, if they are just the tensors that `count` keywords name.
bool flatten_arguments(io::StructuredValue& arguments, size_t count) {
  if (arguments.items.size() != 2) return false;
  const io::StructuredValue& keywords = arguments.items[1];
  std::map<std::string, io::StructuredValue> sorted;
  for (size_t i = 0; i < keywords.keys.size(); ++i) sorted[keywords.keys[i]] = keywords.items[i];
  std::vector<io::StructuredValue> all = arguments.items[0].items;
  for (const auto& [key, item] : sorted) all.push_back(item);
  const auto is_tensor = [](const auto& item) { return item.kind == ValueKind::kTensorSpec; };
  if (all.size() != count || !std::ranges::all_of(all, is_tensor)) return false;
  arguments.items = {{.kind = ValueKind::kTuple, .items = std::move(all)}, {ValueKind::kDict}};
  return true;
}

}  // namespace

Tensors LoadedObjects::captures(const io::StoredTrace& trace) const {
  Tensors all;
  for (const int object : trace.captures) {
    if (!tensors[object].defined()) {
      throw data_loss("the function '{}' captures object {}, which has no value",
                      trace.function->name(), object);
    }
    all.push_back(tensors[object]);
  }
  return all;
}

SavedFunction load_function(const io::StoredObject& function, const LoadedObjects& objects,
                            const saved_model::LoadOptions& options) {
  std::vector<SavedFunction::Parameter> parameters =
      decode_parameters(function.parameters, function.is_method);
  std::vector<ConcreteFunction> traces;
  for (io::StoredTrace trace : function.traces) {
    if (function.kind == io::StoredObject::Kind::kSignature &&
        flatten_arguments(trace.arguments, function.keywords.size())) {
      parameters.assign(function.keywords.begin(), function.keywords.end());
    }
    try {
      traces.push_back(load_trace(trace, objects, options));
    } catch (const Error& error) {
      if (error.code() != StatusCode::kUnimplemented) throw;
    }
  }
  return SavedFunction(std::move(traces), std::move(parameters));
}

}  // namespace brook
