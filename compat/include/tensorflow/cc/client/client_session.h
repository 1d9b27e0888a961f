#pragma once

#include "tensorflow/cc/framework/scope.h"
#include "tensorflow/core/public/session.h"

namespace tensorflow {

namespace compat_detail {
class LocalSession;
}

/// Runs the graph of a scope, with the nodes that are added to it later too, and holds its
/// variables. Any number of threads may run at once.
class ClientSession {
 public:
  using FeedType = std::unordered_map<Output, Input::Initializer, OutputHash>;
  using CallableHandle = int64_t;

  /// If the options are wrong, each later call says so.
  explicit ClientSession(const Scope& scope);
  ClientSession(const Scope& scope, const std::string& target);
  ClientSession(const Scope& scope, const SessionOptions& options);
  ~ClientSession();

  /// `outputs` may be null if nothing is fetched.
  Status Run(const std::vector<Output>& fetches, std::vector<Tensor>* outputs) const;
  Status Run(const FeedType& feeds, const std::vector<Output>& fetches,
             std::vector<Tensor>* outputs) const;
  Status Run(const FeedType& feeds, const std::vector<Output>& fetches,
             const std::vector<Operation>& targets, std::vector<Tensor>* outputs) const;
  Status Run(const RunOptions& options, const FeedType& feeds, const std::vector<Output>& fetches,
             const std::vector<Operation>& targets, std::vector<Tensor>* outputs,
             RunMetadata* metadata) const;

  /// As those of Session.
  Status MakeCallable(const CallableOptions& options, CallableHandle* handle);
  Status RunCallable(CallableHandle handle, const std::vector<Tensor>& feeds,
                     std::vector<Tensor>* outputs, RunMetadata* metadata);
  Status ReleaseCallable(CallableHandle handle);

 private:
  StatusOr<std::shared_ptr<compat_detail::LocalSession>> session_;
};

}  // namespace tensorflow
