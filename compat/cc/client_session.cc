#include "tensorflow/cc/client/client_session.h"

#include "local_session.h"

namespace tensorflow {

using namespace compat_detail;

ClientSession::ClientSession(const Scope& scope) : ClientSession(scope, SessionOptions()) {}

ClientSession::ClientSession(const Scope& scope, const std::string& target)
    : ClientSession(scope, SessionOptions{.target = target}) {}

ClientSession::ClientSession(const Scope& scope, const SessionOptions& options)
    : session_(LocalSession::New(options, scope.graph_as_shared_ptr())) {}

ClientSession::~ClientSession() = default;

Status ClientSession::Run(const std::vector<Output>& fetches, std::vector<Tensor>* outputs) const {
  return Run({}, fetches, {}, outputs);
}

Status ClientSession::Run(const FeedType& feeds, const std::vector<Output>& fetches,
                          std::vector<Tensor>* outputs) const {
  return Run(feeds, fetches, {}, outputs);
}

Status ClientSession::Run(const FeedType& feeds, const std::vector<Output>& fetches,
                          const std::vector<Operation>& targets,
                          std::vector<Tensor>* outputs) const {
  return Run(RunOptions::default_instance(), feeds, fetches, targets, outputs, nullptr);
}

Status ClientSession::Run(const RunOptions& options, const FeedType& feeds,
                          const std::vector<Output>& fetches, const std::vector<Operation>& targets,
                          std::vector<Tensor>* outputs, RunMetadata* /*metadata*/) const {
  TF_RETURN_IF_ERROR(session_.status());
  Request request = {{}, ToC(fetches), ToC(targets), options.timeout_in_ms()};
  std::vector<const Tensor*> values;
  for (const auto& [output, value] : feeds) {
    TF_RETURN_IF_ERROR(value.status);
    request.feeds.push_back(ToC(output));
    values.push_back(&value.tensor);
  }
  return (*session_)->Run(request, values, outputs);
}

Status ClientSession::MakeCallable(const CallableOptions& options, CallableHandle* handle) {
  return session_.ok() ? (*session_)->MakeCallable(options, handle) : session_.status();
}

Status ClientSession::RunCallable(CallableHandle handle, const std::vector<Tensor>& feeds,
                                  std::vector<Tensor>* outputs, RunMetadata* metadata) {
  return session_.ok() ? (*session_)->RunCallable(handle, feeds, outputs, metadata)
                       : session_.status();
}

Status ClientSession::ReleaseCallable(CallableHandle handle) {
  return session_.ok() ? (*session_)->ReleaseCallable(handle) : session_.status();
}

}  // namespace tensorflow
