#pragma once

#include <string>

#include "brook/tensor.h"

namespace brook {

// The path of a file that is saved with a model, and so changes when that is loaded. While this
// lives, a traced function takes the tensor as a capture, where another would become a constant.
class AssetPath {
 public:
  explicit AssetPath(const std::string& path);
  ~AssetPath();
  AssetPath(const AssetPath&) = delete;
  AssetPath& operator=(const AssetPath&) = delete;

  const Tensor& tensor() const { return tensor_; }

 private:
  Tensor tensor_;
};

bool is_asset_path(const Tensor& tensor);

}  // namespace brook
