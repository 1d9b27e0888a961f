#include "graph/asset_path.h"

#include <mutex>
#include <unordered_set>

#include "graph/tensor_impl.h"

namespace brook {
namespace {

struct LivePaths {
  std::mutex mutex;
  std::unordered_set<uint64_t> ids;
};

// Never destroyed, since a static object may hold an asset.
LivePaths& live_paths() {
  static auto* const paths = new LivePaths;
  return *paths;
}

}  // namespace

AssetPath::AssetPath(const std::string& path) : tensor_(brook::tensor(path)) {
  const std::scoped_lock lock(live_paths().mutex);
  live_paths().ids.insert(tensor_.impl().id);
}

AssetPath::~AssetPath() {
  const std::scoped_lock lock(live_paths().mutex);
  live_paths().ids.erase(tensor_.impl().id);
}

bool is_asset_path(const Tensor& tensor) {
  if (tensor.dtype() != DType::kString) return false;
  const std::scoped_lock lock(live_paths().mutex);
  return live_paths().ids.contains(tensor.impl().id);
}

}  // namespace brook
