#include "frontend/model_source.h"

#include "core/errors.h"
#include "frontend/guess_signature.h"
#include "io/checkpoint/index.h"
#include "io/files.h"
#include "io/graph_def.h"

namespace brook {
namespace {

// Up to this version of the format, a placeholder of unknown shape was written as a scalar.
constexpr int kLastVersionWithoutScalarInputs = 21;

std::map<std::string, Signature::Entry> entries_of(
    const std::map<std::string, io::SignatureTensor>& tensors, const Graph& graph) {
  std::map<std::string, Signature::Entry> entries;
  for (const auto& [key, tensor] : tensors) {
    const bool is_unknown =
        tensor.shape.rank() == 0 && graph.producer_version() <= kLastVersionWithoutScalarInputs;
    const Node* node = graph.find(tensor.tensor.substr(0, tensor.tensor.find(':')));
    entries[key] = {tensor.tensor, tensor.dtype,
                    is_unknown ? PartialShape::unknown() : tensor.shape,
                    tensor.default_value.defined() ||
                        (node != nullptr && node->op() == "PlaceholderWithDefault")};
  }
  return entries;
}

// The SavedModel folder that `path` is, or is the main file of. Empty for any other file.
std::string saved_model_folder(const std::string& path) {
  if (io::is_folder(path)) return path;
  const std::string name = path.substr(path.rfind('/') + 1);
  const bool is_main_file = name == "saved_model.pb" || name == "saved_model.pbtxt";
  return is_main_file && io::is_file(path) ? io::parent_folder(path) : "";
}

}  // namespace

ModelSource read_model(const std::string& path, const std::vector<std::string>& tags) {
  const std::string folder = saved_model_folder(path);
  if (!io::is_saved_model(path) && !io::find_checkpoint(path).empty()) {
    throw invalid_argument("'{}' is a checkpoint: it holds a model's weights, but nothing to run",
                           path);
  }
  ModelSource model{.graph = std::make_shared<Graph>(), .is_saved_model = !folder.empty()};
  Graph& graph = *model.graph;
  if (model.is_saved_model) {
    model.saved = io::read_saved_model(graph, folder, {.tags = tags.empty() ? nullptr : &tags});
  } else {
    io::import_graph_file(graph, path);
    model.saved.folder = io::resolve_path(io::parent_folder(path));
    model.saved.variables = io::find_variables(graph);
    model.signatures.emplace(kDefaultSignature, guess_signature(graph));
  }
  for (const auto& [name, signature] : model.saved.signatures) {
    model.signatures[name] = {entries_of(signature.inputs, graph),
                              entries_of(signature.outputs, graph)};
  }
  return model;
}

}  // namespace brook
