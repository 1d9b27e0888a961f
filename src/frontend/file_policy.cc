#include "frontend/file_policy.h"

#include <algorithm>
#include <unordered_set>

#include "core/errors.h"
#include "io/files.h"

namespace brook {
namespace {

std::string as_root(const std::string& path) { return io::join_path(io::resolve_path(path), ""); }

bool touches_files(const Node& node) {
  const std::string& op = node.op();
  if (op == "PrintV2") return node.attrs()["output_stream"].as_string().starts_with("file://");
  return (op.find("File") != std::string::npos && !op.starts_with("Sharded")) ||
         op.starts_with("Save") || op.starts_with("Restore") || op == "MergeV2Checkpoints";
}

}  // namespace

FilePolicy::FilePolicy(const std::string& folder, const LoadOptions& options)
    : readable_{io::join_path(folder, "")} {
  for (const std::string& path : options.readable) readable_.push_back(as_root(path));
  for (const std::string& path : options.writable) writable_.push_back(as_root(path));
}

bool FilePolicy::operator()(const std::string& path, bool writing) const {
  const std::string resolved = as_root(path);
  const auto holds = [&](const std::string& root) { return resolved.starts_with(root); };
  if (std::ranges::any_of(writable_, holds)) return true;
  if (!writing && std::ranges::any_of(readable_, holds)) return true;
  throw permission_denied(
      writing ? "the model may not write to '{}'; allow it with LoadOptions::writable, or with "
                "--allow-write"
              : "the model may not read '{}', which is or leads outside its folder; allow it "
                "with LoadOptions::readable, or with --allow-read",
      path);
}

void refuse_file_ops(const FunctionPtr& root, std::string_view remedy) {
  std::vector<FunctionPtr> pending = {root};
  std::unordered_set<FunctionPtr> seen;
  while (!pending.empty()) {
    const FunctionPtr function = std::move(pending.back());
    pending.pop_back();
    for (const Node* node : function->body().graph->nodes()) {
      if (node->fault() != nullptr) continue;
      if (touches_files(*node)) {
        Error error = permission_denied("a model that is called may not touch files; {}", remedy);
        node->add_to(error);
        throw error;
      }
      for (const FunctionPtr& called : called_functions(node->attrs())) {
        if (seen.insert(called).second) pending.push_back(called);
      }
    }
  }
}

}  // namespace brook
