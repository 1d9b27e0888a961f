#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "brook/model.h"
#include "io/saved_model.h"

namespace brook {

inline constexpr std::string_view kDefaultSignature = "serving_default";

// A model's files, read but not run.
struct ModelSource {
  std::shared_ptr<Graph> graph;
  bool is_saved_model = false;
  // Of a bare GraphDef, only the folder and the variables are set.
  io::SavedModel saved = {};
  // Those of `saved`, or for a bare GraphDef one that is guessed.
  std::map<std::string, Signature> signatures = {};
};

// Takes what `Model::load` takes.
ModelSource read_model(const std::string& path, const std::vector<std::string>& tags);

}  // namespace brook
