#include "brook/freeze.h"

#include <algorithm>
#include <set>
#include <utility>

#include "core/errors.h"
#include "core/memory_limit.h"
#include "frontend/model_impl.h"
#include "frontend/saving/serving_graph.h"
#include "frontend/saving/stored_table.h"
#include "graph/apply.h"
#include "graph/expansion.h"
#include "graph/function_trace.h"
#include "graph/graph_trace.h"
#include "graph/names.h"
#include "graph/node_copier.h"
#include "graph/shape_inference.h"
#include "io/files.h"
#include "io/graph_def.h"

namespace brook {
namespace {

bool is_among(const std::string& op, std::initializer_list<std::string_view> ops) {
  return std::ranges::find(ops, op) != ops.end();
}

bool has_frames(const Graph& graph) {
  return std::ranges::any_of(graph.nodes(), [](const Node* node) { return node->op() == "Enter"; });
}

// Copies functions into a graph, with values in place of the handles of variables. So an input
// whose dtype has changed is a variable's.
class Freezer {
 public:
  // No copy gets one of the names in `reserved`.
  explicit Freezer(Graph& graph, std::set<std::string> reserved = {})
      : graph_(graph), reserved_(std::move(reserved)) {}

  // Returns the results and the control results.
  FunctionBody copy(const FunctionBody& body, std::span<const Output> arguments) {
    if (arguments.size() != body.parameters.size()) {
      throw invalid_argument("a function of {} parameters is given {} arguments",
                             body.parameters.size(), arguments.size());
    }
    expect_heap((body.graph->nodes().size() + 1) * 2 * sizeof(Node));
    NodeCopier copier(graph_);
    for (size_t i = 0; i < arguments.size(); ++i) {
      copier.substitute(body.parameters[i]->output(0), arguments[i]);
    }
    // An inlined constant would lie outside the frame of its call.
    const bool may_inline = !has_frames(*body.graph);
    copier.intercept([&](Node& original, NodeSpec& spec) -> Node* {
      if (reserved_.contains(spec.name)) spec.name = graph_.names().unique(spec.name);
      for (const char* stale : {"_class", "_output_shapes"}) spec.attrs.erase(stale);
      if (may_inline && spec.op.ends_with("PartitionedCall"))
        return inline_at(original, spec, copier);
      if (takes_variable(original, spec)) convert(original, spec);
      return nullptr;
    });
    FunctionBody copied = {.results = copier.copy(body.results)};
    copier.copy(body.control_results);
    for (const Node* node : body.control_results) {
      copied.control_results.push_back(copier.counterpart(node));
    }
    return copied;
  }

 private:
  static bool is_variable(const Node& original, const NodeSpec& spec, int input) {
    const Output now = spec.inputs[input];
    return now.node != nullptr && now.dtype() != original.input(input).dtype();
  }

  static bool takes_variable(const Node& original, const NodeSpec& spec) {
    for (int i = 0; i < original.num_inputs(); ++i) {
      if (is_variable(original, spec, i)) return true;
    }
    return false;
  }

  // What ran after the call runs after the node that this returns.
  Node* inline_at(Node& call, const NodeSpec& spec, NodeCopier& copier) {
    FunctionBody inlined = copy(spec.attrs["f"].as_function()->body(), spec.inputs);
    if (std::ssize(inlined.results) != call.num_outputs()) {
      throw invalid_argument("the call '{}' has {} outputs, but its function returns {}",
                             call.name(), call.num_outputs(), inlined.results.size());
    }
    for (int i = 0; i < call.num_outputs(); ++i) {
      copier.substitute(call.output(i), inlined.results[i]);
    }
    std::vector<Node*>& effects = inlined.control_results;
    effects.insert(effects.end(), spec.control_inputs.begin(), spec.control_inputs.end());
    return &graph_.add({graph_.names().unique(spec.name + "/done"), "NoOp", {}, effects});
  }

  // The last inputs of the node are the arguments of `function`.
  static FunctionPtr convert_function(const FunctionPtr& function, const Node& original,
                                      const NodeSpec& spec) {
    const FunctionBody& before = function->body();
    FunctionBody body = {.graph = std::make_shared<Graph>()};
    std::vector<Output> arguments;
    int input = original.num_inputs() - static_cast<int>(before.parameters.size());
    if (input < 0) throw invalid_argument("function '{}' gets too few arguments", function->name());
    for (Node* parameter : before.parameters) {
      const Output like =
          is_variable(original, spec, input) ? spec.inputs[input] : parameter->output(0);
      arguments.push_back(add_parameter(body, static_type(like), parameter->name()).output(0));
      ++input;
    }
    const FunctionBody copied = Freezer(*body.graph).copy(before, arguments);
    body.results = copied.results;
    body.control_results = copied.control_results;
    return make_function(function->name(), std::move(body));
  }

  static void convert_functions(const Node& original, NodeSpec& spec) {
    for (const auto& [name, value] : original.attrs()) {
      if (value.kind() != AttrValue::Kind::kFunction || value.size() == 0) continue;
      std::vector<FunctionPtr> all =
          value.is_list() ? value.as_functions() : std::vector{value.as_function()};
      for (FunctionPtr& function : all) function = convert_function(function, original, spec);
      spec.attrs.set(name, value.is_list() ? AttrValue(all) : AttrValue(all[0]));
      if (spec.attrs.find("Tout") != nullptr) spec.attrs.set("Tout", all[0]->result_dtypes());
    }
    for (const char* stale : {"T", "Tin", "output_shapes", "_read_only_resource_inputs"}) {
      spec.attrs.erase(stale);
    }
  }

  void convert(const Node& original, NodeSpec& spec) {
    const auto become = [&](std::string op, std::initializer_list<std::string_view> attrs) {
      spec.op = std::move(op);
      spec.attrs = spec.attrs.only(attrs);
    };
    const auto constant = [&](const Tensor& value) {
      const Attrs attrs = {{"value", value}, {"dtype", value.dtype()}};
      const std::string name = graph_.names().unique(spec.name + "/axis");
      return graph_.add({name, "Const", {}, {spec.inputs[1].node}, attrs}).output(0);
    };
    if (spec.op == "ReadVariableOp") {
      become("Identity", {});
    } else if (spec.op == "VariableShape") {
      become("Shape", {"out_type"});
    } else if (spec.op == "ResourceGatherNd") {
      become("GatherNd", {});
    } else if (spec.op == "ResourceGather") {
      spec.inputs.push_back(constant(tensor(spec.attrs["batch_dims"].as_int())));
      become("GatherV2", {"batch_dims"});
    } else if (is_among(spec.op, {"Identity", "IdentityN", "Enter", "Switch"})) {
      spec.attrs.erase("T");
    } else if (!called_functions(spec.attrs).empty()) {
      convert_functions(original, spec);
    } else {
      Error error = failed_precondition(
          "cannot freeze a variable that {} uses; freeze outputs that only read variables",
          spec.op);
      original.add_to(error);
      throw error;
    }
  }

  Graph& graph_;
  std::set<std::string> reserved_;
};

// What stands for a handle that the model's function takes.
Output stand_in(Trace& trace, const Tensor& handle) {
  if (!is_table(handle)) {
    const auto& cell = value_of(handle).object<VariableCell>();
    const Attrs attrs = {{"value", to_tensor(cell.read())}, {"dtype", cell.dtype()}};
    return trace.add({.name = to_node_name(cell.name()), .op = "Const", .attrs = attrs}).output(0);
  }
  const Tensor table = make_table_like(handle, format("table_{}", trace.graph()->nodes().size()));
  fill_table_like(handle, table);
  Node* const filled = trace.graph()->nodes().back();
  return trace.add({.op = "Identity", .inputs = {output_of(table)}, .control_inputs = {filled}})
      .output(0);
}

// An input whose default the graph computes stays as it is there.
NamedTensors add_inputs(Trace& trace, const ModelSource& source, const NamedSignature& signature) {
  NamedTensors inputs;
  std::set<std::string> fed;  // A signature may give one tensor two keys.
  for (const auto& [key, entry] : signature.second.inputs) {
    if (!fed.insert(entry.tensor).second) continue;
    NodeSpec spec = {.name = to_node_name(key),
                     .op = "Placeholder",
                     .attrs = {{"dtype", entry.dtype}, {"shape", entry.shape}}};
    if (entry.is_optional) {
      if (!source.is_saved_model) continue;
      const Value& fallback =
          source.saved.signatures.at(signature.first).inputs.at(key).default_value;
      if (!fallback.defined()) continue;
      spec.op = "PlaceholderWithDefault";
      spec.inputs = {trace.resolve(to_tensor(fallback))};
    }
    inputs[key] = to_tensor(trace.add(std::move(spec)).output(0));
  }
  return inputs;
}

}  // namespace

v1::Graph freeze(const Model& model, const RunOptions& options) try {
  const ModelSource& source = model.impl().source;
  const v1::Graph frozen;
  Graph& graph = *frozen.impl()->graph;
  graph.set_producer_version(source.graph->producer_version());
  Trace trace(frozen.impl()->graph);

  const NamedTensors inputs = add_inputs(trace, source, signature_of_run(source, options));
  const ModelCall call = resolve_call(source, inputs, options);
  std::vector<std::string> names;
  for (const std::string& key : call.result_names) {
    names.push_back(graph.names().unique(to_node_name(key)));
  }
  const ModelFunction made = function_for(model.impl(), call);
  check_expansion(made.function->body().graph->nodes());
  std::vector<Output> arguments;
  for (const Tensor& input : call.values) arguments.push_back(trace.resolve(input));
  for (const Tensor& handle : made.handles) arguments.push_back(stand_in(trace, handle));

  const FunctionBody body =
      Freezer(graph, {names.begin(), names.end()}).copy(made.function->body(), arguments);
  std::vector<Node*> roots;
  for (const auto& [key, input] : inputs) roots.push_back(output_of(input).node);
  for (size_t i = 0; i < names.size(); ++i) {
    roots.push_back(&graph.add({names[i], "Identity", {body.results[i]}, body.control_results}));
  }
  v1::Graph pruned;
  pruned.impl()->graph->set_producer_version(graph.producer_version());
  NodeCopier(*pruned.impl()->graph).copy(roots);
  return pruned;
} catch (...) {
  throw current_error();
}

void save_graph_def(const std::string& path, const v1::Graph& graph) {
  const io::Encoding encoding =
      path.ends_with(".pbtxt") ? io::Encoding::kText : io::Encoding::kBinary;
  io::write_file(path, io::export_graph_def(*graph.impl()->graph, encoding));
}

}  // namespace brook
