#pragma once

// The files of a SavedModel, read but not run. frontend/restore.h brings one to life.

#include <map>
#include <string>
#include <vector>

#include "core/value.h"
#include "graph/graph.h"

namespace brook::io {

// The signature whose one output names the init op.
inline constexpr std::string_view kInitSignature = "__saved_model_init_op";

struct StoredObject;

// One input or output of a signature. A sparse or ragged one appears as its dense parts:
// "key/indices", "key/values" and "key/dense_shape", or "key/0", "key/1" and so on.
struct SignatureTensor {
  std::string tensor;  // "node:index"
  DType dtype = DType::kInvalid;
  PartialShape shape = PartialShape::unknown();
  Value default_value = {};  // Of an input that may be left out.
};

struct SignatureDef {
  std::map<std::string, SignatureTensor> inputs;
  std::map<std::string, SignatureTensor> outputs;
};

// A file that the graph needs, and the tensor to feed its path to.
struct Asset {
  std::string tensor;
  std::string path;
};

struct SavedVariable {
  std::string name;
  Node* handle = nullptr;  // VarHandleOp, VariableV2 or Variable.
  bool trainable = false;
};

struct SavedModel {
  std::string folder;  // From the root.
  std::vector<std::string> tags;
  std::string tensorflow_version;
  std::map<std::string, SignatureDef> signatures;
  std::vector<Asset> assets;
  std::vector<SavedVariable> variables;

  // `restore_op` reads the checkpoint whose prefix is fed to `prefix_tensor`. Null if there is
  // nothing to restore.
  Node* restore_op = nullptr;
  std::string prefix_tensor;
  std::string checkpoint_prefix;
  // Runs after the restore, to fill tables and the like. May be null.
  Node* init_op = nullptr;
};

// Whether `folder` holds a saved_model.pb or saved_model.pbtxt.
bool is_saved_model(const std::string& folder);

struct ReadOptions {
  // The MetaGraph with exactly these is read. If null, the only one, or else that tagged "serve".
  const std::vector<std::string>* tags = nullptr;
  // Without this, TensorFlow 2's variables do not say whether they are trainable, and the object
  // graph is not parsed for it.
  bool marks_trainable = true;
  // If set, these get the serialized MetaGraphDef and its object graph; TensorFlow 1 wrote none.
  std::string* meta_graph_def = nullptr;
  std::vector<StoredObject>* objects = nullptr;
};

// Imports one MetaGraph into `graph`. Throws kNotFound for a missing file or tags, and kDataLoss
// for a damaged file.
SavedModel read_saved_model(Graph& graph, const std::string& folder,
                            const ReadOptions& options = {});

// The variables of `graph`, none of them marked trainable.
std::vector<SavedVariable> find_variables(const Graph& graph);

}  // namespace brook::io
