#include "io/graph_def.h"

#include <algorithm>

#include "handles.h"
#include "io/graph_splice.h"

using namespace brook;
using namespace brook::c_api;

struct TF_ImportGraphDefOptions : io::SpliceOptions {};

struct TF_ImportGraphDefResults {
  explicit TF_ImportGraphDefResults(io::Spliced spliced)
      : unknown(std::move(spliced.unknown_replacements)) {
    for (const Output& output : spliced.outputs) outputs.push_back(to_c(output));
    for (Node* node : spliced.nodes) opers.push_back(to_c(node));
    for (const auto& [node, index] : unknown) {
      unknown_nodes.push_back(node.c_str());
      unknown_indices.push_back(index);
    }
  }

  std::vector<TF_Output> outputs;
  std::vector<TF_Operation*> opers;
  std::vector<io::TensorName> unknown;
  std::vector<const char*> unknown_nodes;
  std::vector<int> unknown_indices;
};

namespace {

io::Spliced splice(Graph& graph, const TF_Buffer* graph_def, const io::SpliceOptions* options) {
  if (graph_def == nullptr) throw invalid_argument("the TF_Buffer with the GraphDef is null");
  if (options == nullptr) return io::splice_graph_def(graph, bytes_in(*graph_def), {});
  for (Node* node : options->control_inputs) node_in(graph, to_c(node));
  for (const auto& [name, replacement] : options->replacements) {
    node_in(graph, to_c(replacement.node));
    if (name.second != io::kControl) output_in(graph, to_c(replacement));
  }
  return io::splice_graph_def(graph, bytes_in(*graph_def), *options);
}

}  // namespace

TF_ImportGraphDefOptions* TF_NewImportGraphDefOptions() {
  return new (std::nothrow) TF_ImportGraphDefOptions;
}

void TF_DeleteImportGraphDefOptions(TF_ImportGraphDefOptions* options) { delete options; }

void TF_ImportGraphDefOptionsSetPrefix(TF_ImportGraphDefOptions* options, const char* prefix) {
  guarded(nullptr, [&] { options->prefix = prefix; });
}

void TF_ImportGraphDefOptionsSetUniquifyNames(TF_ImportGraphDefOptions* options,
                                              unsigned char enable) {
  options->uniquify_names = enable != 0;
}

void TF_ImportGraphDefOptionsSetUniquifyPrefix(TF_ImportGraphDefOptions* options,
                                               unsigned char enable) {
  options->uniquify_prefix = enable != 0;
}

void TF_ImportGraphDefOptionsSetDefaultDevice(TF_ImportGraphDefOptions* options,
                                              const char* device) {
  guarded(nullptr, [&] { options->default_device = device; });
}

void TF_ImportGraphDefOptionsAddInputMapping(TF_ImportGraphDefOptions* options, const char* node,
                                             int index, TF_Output replacement) {
  guarded(nullptr, [&] {
    options->replacements[{node, index}] = {to_node(replacement.oper), replacement.index};
  });
}

void TF_ImportGraphDefOptionsRemapControlDependency(TF_ImportGraphDefOptions* options,
                                                    const char* node, TF_Operation* replacement) {
  TF_ImportGraphDefOptionsAddInputMapping(options, node, io::kControl, {replacement, io::kControl});
}

void TF_ImportGraphDefOptionsAddControlDependency(TF_ImportGraphDefOptions* options,
                                                  TF_Operation* oper) {
  guarded(nullptr, [&] { options->control_inputs.push_back(to_node(oper)); });
}

void TF_ImportGraphDefOptionsAddReturnOutput(TF_ImportGraphDefOptions* options, const char* node,
                                             int index) {
  guarded(nullptr, [&] { options->wanted_outputs.emplace_back(node, index); });
}

void TF_ImportGraphDefOptionsAddReturnOperation(TF_ImportGraphDefOptions* options,
                                                const char* node) {
  guarded(nullptr, [&] { options->wanted_nodes.emplace_back(node); });
}

int TF_ImportGraphDefOptionsNumReturnOutputs(const TF_ImportGraphDefOptions* options) {
  return static_cast<int>(options->wanted_outputs.size());
}

int TF_ImportGraphDefOptionsNumReturnOperations(const TF_ImportGraphDefOptions* options) {
  return static_cast<int>(options->wanted_nodes.size());
}

void TF_DeleteImportGraphDefResults(TF_ImportGraphDefResults* results) { delete results; }

void TF_ImportGraphDefResultsReturnOutputs(TF_ImportGraphDefResults* results, int* count,
                                           TF_Output** outputs) {
  *count = static_cast<int>(results->outputs.size());
  *outputs = results->outputs.data();
}

void TF_ImportGraphDefResultsReturnOperations(TF_ImportGraphDefResults* results, int* count,
                                              TF_Operation*** opers) {
  *count = static_cast<int>(results->opers.size());
  *opers = results->opers.data();
}

void TF_ImportGraphDefResultsMissingUnusedInputMappings(TF_ImportGraphDefResults* results,
                                                        int* count, const char*** nodes,
                                                        int** indices) {
  *count = static_cast<int>(results->unknown.size());
  *nodes = results->unknown_nodes.data();
  *indices = results->unknown_indices.data();
}

void TF_GraphImportGraphDef(TF_Graph* graph, const TF_Buffer* graph_def,
                            const TF_ImportGraphDefOptions* options, TF_Status* status) {
  guarded(status, [&] { splice(*graph->graph, graph_def, options); });
}

TF_ImportGraphDefResults* TF_GraphImportGraphDefWithResults(TF_Graph* graph,
                                                            const TF_Buffer* graph_def,
                                                            const TF_ImportGraphDefOptions* options,
                                                            TF_Status* status) {
  return guarded(status, [&] {
    return new TF_ImportGraphDefResults(splice(*graph->graph, graph_def, options));
  });
}

void TF_GraphImportGraphDefWithReturnOutputs(TF_Graph* graph, const TF_Buffer* graph_def,
                                             const TF_ImportGraphDefOptions* options,
                                             TF_Output* outputs, int count, TF_Status* status) {
  guarded(status, [&] {
    const std::span<TF_Output> room = items(outputs, count);
    if (room.size() != options->wanted_outputs.size()) {
      throw invalid_argument("the options ask for {} outputs, but there is room for {}",
                             options->wanted_outputs.size(), count);
    }
    std::ranges::copy(TF_ImportGraphDefResults(splice(*graph->graph, graph_def, options)).outputs,
                      room.begin());
  });
}

void TF_GraphToGraphDef(TF_Graph* graph, TF_Buffer* graph_def, TF_Status* status) {
  guarded(status, [&] { fill_buffer(*graph_def, io::export_graph_def(*graph->graph)); });
}

void TF_GraphVersions(TF_Graph* graph, TF_Buffer* version_def, TF_Status* status) {
  guarded(status, [&] { fill_buffer(*version_def, io::export_version_def(*graph->graph)); });
}
