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

FilePolicy::FilePolicy(const std::string& folder, const std::string& file,
                       const LoadOptions& options)
    : readable_{io::join_path(folder, "")} {
  // A download cache makes a model of links, into one folder that holds all its files.
  const std::string graph = file.empty() ? io::join_path(folder, "saved_model.pb") : file;
  if (io::is_link(graph) && io::is_file(graph)) {
    const std::string store = as_root(io::parent_folder(io::resolve_path(graph)));
    // An archive could put its graph beside its folder, to read whatever else is there.
    if (!readable_[0].starts_with(store)) readable_.push_back(store);
  }
  for (const std::string& path : options.readable) readable_.push_back(as_root(path));
  for (const std::string& path : options.writable) writable_.push_back(as_root(path));
}

bool FilePolicy::operator()(const std::string& path, bool writing) const {
  const std::string resolved = as_root(path);
  const auto holds = [&](const std::string& root) { return resolved.starts_with(root); };
  // Writing to a link would replace the link, wherever it is, or make the file that it names.
  const bool is_sure = !writing || !io::is_link(path) || io::is_folder(path);
  if (is_sure && std::ranges::any_of(writable_, holds)) return true;
  if (!writing && std::ranges::any_of(readable_, holds)) return true;
  throw permission_denied(
      writing ? "the model may not write to '{}'; allow it with LoadOptions::writable, or with "
                "--allow-write"
              : "the model may not read '{}', which is or leads outside its folder; allow it "
                "with the option `readable` or `allow_files`, or with --allow-read",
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
