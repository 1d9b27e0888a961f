#include "brook/model.h"

#include <utility>

#include "core/errors.h"
#include "core/memory_limit.h"
#include "frontend/file_policy.h"
#include "frontend/model_impl.h"
#include "frontend/restore.h"
#include "graph/apply.h"

namespace brook {

Model::Model(std::shared_ptr<Impl> impl) : impl_(std::move(impl)) {}

Model Model::load(const std::string& path, const LoadOptions& options) try {
  if (options.threads < 0) throw invalid_argument("cannot run on {} threads", options.threads);
  if (options.memory_limit < 0) {
    throw invalid_argument("the memory limit must be 0 or more, got {}", options.memory_limit);
  }
  const auto budget =
      options.memory_limit > 0 ? std::make_shared<MemoryBudget>(options.memory_limit) : nullptr;
  const MemoryLimit memory(budget.get());
  ModelSource source = read_model(path, options.tags);
  const std::shared_ptr<Graph> graph = source.graph;
  const FilePolicy policy(source.saved.folder, source.is_saved_model ? "" : path, options);
  const SessionOptions session_options{.threads = options.threads, .may_access_file = policy};
  std::shared_ptr<Impl> impl(new Impl{std::move(source), Session(graph, session_options), budget});
  restore_saved_model(impl->source.saved, impl->session, {.timeout = options.timeout});
  return Model(std::move(impl));
} catch (...) {
  throw current_error();
}

const std::map<std::string, Signature>& Model::signatures() const {
  return impl_->source.signatures;
}

const Signature& Model::signature(std::string_view name) const {
  return find_signature(impl_->source, name).second;
}

NamedTensors Model::run(const NamedTensors& inputs, const RunOptions& options) const try {
  const MemoryLimit memory(impl_->budget.get());
  const ModelCall call = resolve_call(impl_->source, inputs, options);
  std::vector<Value> values;
  values.reserve(call.values.size());
  for (const Tensor& input : call.values) values.push_back(value_of(input));
  std::vector<Value> fetched = impl_->session.run({call.feeds, call.fetches, call.targets}, values,
                                                  {options.timeout, options.cancel});
  NamedTensors results;
  for (size_t i = 0; i < fetched.size(); ++i) {
    results.emplace(call.result_names[i], to_tensor(std::move(fetched[i])));
  }
  return results;
} catch (...) {
  throw current_error();
}

}  // namespace brook
