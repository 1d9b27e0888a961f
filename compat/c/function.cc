#include "function.h"

#include <algorithm>
#include <cctype>
#include <unordered_set>

#include "core/print.h"
#include "graph/function_trace.h"
#include "graph/node_copier.h"
#include "graph/shape_inference.h"

namespace brook::c_api {
namespace {

void check_closed(const Excerpt& excerpt) {
  const std::unordered_set<const Node*> nodes(excerpt.nodes.begin(), excerpt.nodes.end());
  std::unordered_set<Output, OutputHash> inputs;
  for (const Output& input : excerpt.inputs) {
    if (!inputs.insert(input).second) throw invalid_argument("'{}' is an input twice", input);
  }
  const auto check_tensor = [&](const Output& tensor) {
    if (nodes.contains(tensor.node) || inputs.contains(tensor)) return;
    throw invalid_argument("the function needs '{}', which is not among its inputs or operations",
                           tensor);
  };
  const auto check_node = [&](const Node* node) {
    if (nodes.contains(node) || std::ranges::count(excerpt.inputs, node, &Output::node) > 0) return;
    throw invalid_argument("the function needs '{}', which is not among its operations",
                           node->name());
  };
  std::ranges::for_each(excerpt.outputs, check_tensor);
  std::ranges::for_each(excerpt.control_outputs, check_node);
  for (const Node* node : excerpt.nodes) {
    std::ranges::for_each(node->inputs(), check_tensor);
    std::ranges::for_each(node->control_inputs(), check_node);
  }
}

// An op's arguments are named in lower case, with digits and '_'.
std::string argument_name(std::string name) {
  for (char& c : name) {
    const auto code = static_cast<unsigned char>(c);
    c = std::isalnum(code) != 0 ? static_cast<char>(std::tolower(code)) : '_';
  }
  return std::isalpha(static_cast<unsigned char>(name[0])) != 0 ? name : "arg_" + name;
}

}  // namespace

std::vector<Node*> nodes_besides(const Graph& graph, std::span<const Output> inputs) {
  std::vector<Node*> nodes;
  for (Node* node : graph.nodes()) {
    if (std::ranges::count(inputs, node, &Output::node) == 0) nodes.push_back(node);
  }
  return nodes;
}

FunctionPtr to_function(std::string name, const Excerpt& excerpt) {
  check_closed(excerpt);
  FunctionBody body{.graph = std::make_shared<Graph>(), .result_names = excerpt.output_names};
  NodeCopier copier(*body.graph);
  for (const Output& input : excerpt.inputs) {
    Node& parameter = add_parameter(body, static_type(input), argument_name(input.node->name()));
    copier.substitute(input, parameter.output(0));
  }
  copier.copy(excerpt.nodes);
  body.results = copier.copy(excerpt.outputs);
  for (const Node* node : excerpt.control_outputs) {
    body.control_results.push_back(copier.counterpart(node));
  }
  for (size_t i = body.result_names.size(); i < excerpt.outputs.size(); ++i) {
    body.result_names.push_back(argument_name(excerpt.outputs[i].node->name()));
  }
  return make_function(std::move(name), std::move(body));
}

}  // namespace brook::c_api

using namespace brook;
using namespace brook::c_api;

TF_Function* TF_GraphToFunction(const TF_Graph* graph, const char* name, unsigned char append_hash,
                                int num_opers, const TF_Operation* const* opers, int num_inputs,
                                const TF_Output* inputs, int num_outputs, const TF_Output* outputs,
                                const char* const* output_names, const TF_FunctionOptions* options,
                                const char* description, TF_Status* status) {
  return TF_GraphToFunctionWithControlOutputs(
      graph, name, append_hash, num_opers, opers, num_inputs, inputs, num_outputs, outputs,
      output_names, 0, nullptr, nullptr, options, description, status);
}

TF_Function* TF_GraphToFunctionWithControlOutputs(
    const TF_Graph* graph, const char* name, unsigned char append_hash, int num_opers,
    const TF_Operation* const* opers, int num_inputs, const TF_Output* inputs, int num_outputs,
    const TF_Output* outputs, const char* const* output_names, int num_control_outputs,
    const TF_Operation* const* control_outputs, const char* const* /*control_output_names*/,
    const TF_FunctionOptions* /*options*/, const char* /*description*/, TF_Status* status) {
  return guarded(status, [&] {
    const Graph& in = *graph->graph;
    const std::scoped_lock lock(in.mutex());
    Excerpt excerpt = {.inputs = outputs_in(in, inputs, num_inputs),
                       .outputs = outputs_in(in, outputs, num_outputs),
                       .control_outputs = nodes_in(in, control_outputs, num_control_outputs)};
    excerpt.nodes =
        num_opers == -1 ? nodes_besides(in, excerpt.inputs) : nodes_in(in, opers, num_opers);
    if (output_names != nullptr)
      excerpt.output_names.assign(output_names, output_names + num_outputs);
    io::FunctionMessage message(to_function(name, excerpt));
    if (append_hash != 0) {
      const size_t hash = std::hash<std::string>()(message.function_def());
      message = io::FunctionMessage(to_function(format("{}_{}", name, hash), excerpt));
    }
    return new TF_Function{std::move(message)};
  });
}

TF_Function* TF_FunctionImportFunctionDef(const void* proto, size_t length, TF_Status* status) {
  return guarded(
      status, [&] { return new TF_Function{io::FunctionMessage::parse(bytes_at(proto, length))}; });
}

void TF_DeleteFunction(TF_Function* function) { delete function; }

const char* TF_FunctionName(TF_Function* function) { return function->message.name().c_str(); }

void TF_FunctionToFunctionDef(TF_Function* function, TF_Buffer* function_def, TF_Status* status) {
  guarded(status, [&] { fill_buffer(*function_def, function->message.function_def()); });
}

void TF_FunctionSetAttrValueProto(TF_Function* function, const char* name, const void* proto,
                                  size_t length, TF_Status* status) {
  guarded(status, [&] { function->message.set_attr(name, bytes_at(proto, length)); });
}

void TF_FunctionGetAttrValueProto(TF_Function* function, const char* name, TF_Buffer* value,
                                  TF_Status* status) {
  guarded(status, [&] { fill_buffer(*value, function->message.attr(name)); });
}

void TF_GraphCopyFunction(TF_Graph* graph, const TF_Function* function, const TF_Function* gradient,
                          TF_Status* status) {
  guarded(status, [&] {
    if (function == nullptr) throw invalid_argument("the TF_Function is null");
    if (gradient != nullptr) {
      throw unimplemented("a function is differentiated through its body, so pass no gradient");
    }
    const std::string& name = function->message.name();
    const std::scoped_lock lock(graph->graph->mutex());
    const FunctionPtr earlier = graph->graph->find_function(name);
    function->message.add_to(*graph->graph);
    if (earlier == nullptr) return;
    const FunctionPtr copy = graph->graph->find_function(name);
    graph->graph->add_function(earlier);
    if (io::FunctionMessage(earlier).function_def() != io::FunctionMessage(copy).function_def()) {
      throw invalid_argument("the graph has another function named '{}'", printable(name));
    }
  });
}

int TF_GraphNumFunctions(TF_Graph* graph) {
  return guarded(nullptr, [&] {
    const std::scoped_lock lock(graph->graph->mutex());
    return static_cast<int>(graph->graph->functions().size());
  });
}

int TF_GraphGetFunctions(TF_Graph* graph, TF_Function** functions, int room, TF_Status* status) {
  int count = 0;
  guarded(status, [&] {
    const std::scoped_lock lock(graph->graph->mutex());
    for (const FunctionPtr& function : graph->graph->functions()) {
      if (count >= room) break;
      functions[count] = new TF_Function{io::FunctionMessage(function)};
      ++count;
    }
  });
  return count;
}
