#pragma once

// Which files the ops of a loaded model may touch.

#include <string>
#include <string_view>
#include <vector>

#include "brook/model.h"
#include "graph/function.h"

namespace brook {

// Confines a session to some files and folders. Links and ".." are followed before comparing.
class FilePolicy {
 public:
  // `folder` is the model's, from the root, and `file` its GraphDef, or empty for a SavedModel.
  FilePolicy(const std::string& folder, const std::string& file, const LoadOptions& options);

  // Returns true, or throws kPermissionDenied.
  bool operator()(const std::string& path, bool writing) const;

 private:
  std::vector<std::string> readable_;  // Each ends in a slash.
  std::vector<std::string> writable_;
};

// A call runs outside any session, and so outside the limits on files. Throws kPermissionDenied if
// `root`, or a function that it calls, has an op that touches one.
void refuse_file_ops(const FunctionPtr& root, std::string_view remedy);

}  // namespace brook
