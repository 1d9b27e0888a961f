#include "io/graph_def.h"

#include "handles.h"

struct TF_ImportGraphDefOptions {
  brook::io::ImportOptions options;
};

using namespace brook;
using namespace brook::c_api;

TF_ImportGraphDefOptions* TF_NewImportGraphDefOptions() {
  return new (std::nothrow) TF_ImportGraphDefOptions;
}

void TF_DeleteImportGraphDefOptions(TF_ImportGraphDefOptions* options) { delete options; }

void TF_ImportGraphDefOptionsSetPrefix(TF_ImportGraphDefOptions* options, const char* prefix) {
  guarded(nullptr, [&] { options->options.prefix = prefix; });
}

void TF_GraphImportGraphDef(TF_Graph* graph, const TF_Buffer* graph_def,
                            const TF_ImportGraphDefOptions* options, TF_Status* status) {
  guarded(status, [&] {
    io::import_graph_def(*graph->graph, bytes_in(*graph_def), io::Encoding::kBinary,
                         options == nullptr ? io::ImportOptions() : options->options);
  });
}

void TF_GraphToGraphDef(TF_Graph* graph, TF_Buffer* graph_def, TF_Status* status) {
  guarded(status, [&] { fill_buffer(*graph_def, io::export_graph_def(*graph->graph)); });
}
