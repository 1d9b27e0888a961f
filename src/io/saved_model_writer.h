#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "core/function_ref.h"
#include "io/saved_model.h"
#include "io/stored_objects.h"

namespace brook::io {

// What saved_model.pb holds: the objects, and for sessions a graph with the same signatures.
struct ModelContents {
  struct AssetFile {
    std::string name;    // Within the folder "assets".
    std::string source;  // The file to copy.
    std::string tensor;  // Which a loader feeds the path to.
  };

  std::vector<StoredObject> objects;
  std::shared_ptr<Graph> graph = std::make_shared<Graph>();
  std::map<std::string, SignatureDef> signatures;
  std::vector<AssetFile> assets;
  // Names in `graph`; see SavedModel. `save_tensor` writes a checkpoint when it is fetched.
  std::string prefix_tensor;
  std::string save_tensor;
  std::string restore_op;
  std::string init_op;
};

// Writes a SavedModel with the tag "serve", in place of one that `folder` holds; see StagedFolder.
// `write_variables` is given the prefix for the checkpoint.
void write_saved_model(const std::string& folder, const ModelContents& contents,
                       FunctionRef<void(const std::string& prefix)> write_variables);

}  // namespace brook::io
