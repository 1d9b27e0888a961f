#include "frontend/restore.h"

#include <vector>

#include "core/errors.h"

namespace brook {
namespace {

// Runs `target`, with each path fed to its tensor.
void run_with_paths(Session& session, Node* target, const std::vector<io::Asset>& paths,
                    const RunLimits& limits) {
  std::vector<Output> feeds;
  std::vector<Value> values;
  for (const io::Asset& path : paths) {
    const std::lock_guard lock(session.graph()->mutex());
    feeds.push_back(session.graph()->output(path.tensor));
    values.push_back(Value::scalar(path.path));
  }
  session.run({.feeds = feeds, .targets = {&target, 1}}, values, limits);
}

}  // namespace

void restore_saved_model(const io::SavedModel& model, Session& session, const RunLimits& limits) {
  try {
    if (model.restore_op != nullptr) {
      std::vector<io::Asset> paths = model.assets;
      paths.push_back({model.prefix_tensor, model.checkpoint_prefix});
      run_with_paths(session, model.restore_op, paths, limits);
    }
    if (model.init_op != nullptr) run_with_paths(session, model.init_op, model.assets, limits);
  } catch (Error& error) {
    error.add_context(format("while loading the model '{}'", model.folder));
    throw;
  }
}

}  // namespace brook
