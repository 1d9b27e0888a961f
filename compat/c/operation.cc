// Reading an operation's edges.

#include <algorithm>

#include "core/print.h"
#include "handles.h"

namespace brook::c_api {

int argument_length(std::span<const ArgDef> args, std::string_view name, const Attrs& attrs) {
  const auto found = std::ranges::find(args, name, &ArgDef::name);
  if (found == args.end()) throw invalid_argument("the op has no argument '{}'", printable(name));
  return arg_length(*found, attrs);
}

}  // namespace brook::c_api

using namespace brook;
using namespace brook::c_api;

namespace {

TF_DataType to_c_type(DType dtype, bool is_ref) {
  constexpr int kRefOffset = 100;
  return static_cast<TF_DataType>(static_cast<int>(dtype) + (is_ref ? kRefOffset : 0));
}

}  // namespace

const char* TF_OperationName(TF_Operation* oper) { return to_node(oper)->name().c_str(); }

const char* TF_OperationOpType(TF_Operation* oper) { return to_node(oper)->op().c_str(); }

const char* TF_OperationDevice(TF_Operation* oper) { return to_node(oper)->spec().device.c_str(); }

int TF_OperationNumInputs(TF_Operation* oper) { return to_node(oper)->num_inputs(); }

int TF_OperationNumOutputs(TF_Operation* oper) { return to_node(oper)->num_outputs(); }

TF_Output TF_OperationInput(TF_Input input) {
  const Node& node = *to_node(input.oper);
  if (input.index < 0 || input.index >= node.num_inputs()) return {nullptr, -1};
  return to_c(node.input(input.index));
}

void TF_OperationAllInputs(TF_Operation* oper, TF_Output* inputs, int room) {
  const Node& node = *to_node(oper);
  for (int i = 0; i < std::min(room, node.num_inputs()); ++i) inputs[i] = to_c(node.input(i));
}

TF_DataType TF_OperationOutputType(TF_Output output) {
  return guarded(nullptr, [&] {
    const Output tensor = output_in(to_node(output.oper)->graph(), output);
    return to_c_type(tensor.dtype(), tensor.is_ref());
  });
}

TF_DataType TF_OperationInputType(TF_Input input) {
  return guarded(nullptr, [&] {
    const Node& node = *to_node(input.oper);
    const ArgTypes types = arg_types(node.def().inputs, node.attrs());
    if (input.index < 0 || input.index >= types.size()) return TF_DataType();
    return to_c_type(types[input.index].dtype, types[input.index].is_ref);
  });
}

int TF_OperationInputListLength(TF_Operation* oper, const char* argument, TF_Status* status) {
  const Node& node = *to_node(oper);
  int length = -1;
  guarded(status, [&] { length = argument_length(node.def().inputs, argument, node.attrs()); });
  return length;
}

int TF_OperationOutputListLength(TF_Operation* oper, const char* argument, TF_Status* status) {
  const Node& node = *to_node(oper);
  int length = -1;
  guarded(status, [&] { length = argument_length(node.def().outputs, argument, node.attrs()); });
  return length;
}

int TF_OperationOutputNumConsumers(TF_Output output) {
  return TF_OperationOutputConsumers(output, nullptr, 0);
}

int TF_OperationOutputConsumers(TF_Output output, TF_Input* consumers, int room) {
  const Output tensor = {to_node(output.oper), output.index};
  const Graph& graph = tensor.node->graph();
  const std::scoped_lock lock(graph.mutex());
  int count = 0;
  for (Node* node : graph.nodes()) {
    for (int i = 0; i < node->num_inputs(); ++i) {
      if (node->input(i) != tensor) continue;
      if (count < room) consumers[count] = {to_c(node), i};
      ++count;
    }
  }
  return count;
}

int TF_OperationNumControlInputs(TF_Operation* oper) {
  return TF_OperationGetControlInputs(oper, nullptr, 0);
}

int TF_OperationGetControlInputs(TF_Operation* oper, TF_Operation** inputs, int room) {
  const std::vector<Node*>& sources = to_node(oper)->control_inputs();
  const int count = static_cast<int>(sources.size());
  for (int i = 0; i < std::min(room, count); ++i) inputs[i] = to_c(sources[i]);
  return count;
}

int TF_OperationNumControlOutputs(TF_Operation* oper) {
  return TF_OperationGetControlOutputs(oper, nullptr, 0);
}

int TF_OperationGetControlOutputs(TF_Operation* oper, TF_Operation** outputs, int room) {
  const Graph& graph = to_node(oper)->graph();
  const std::scoped_lock lock(graph.mutex());
  int count = 0;
  for (Node* node : graph.nodes()) {
    if (std::ranges::count(node->control_inputs(), to_node(oper)) == 0) continue;
    if (count < room) outputs[count] = to_c(node);
    ++count;
  }
  return count;
}

void TF_OperationToNodeDef(TF_Operation* oper, TF_Buffer* node_def, TF_Status* status) {
  guarded(status, [&] { fill_buffer(*node_def, io::export_node_def(*to_node(oper))); });
}
