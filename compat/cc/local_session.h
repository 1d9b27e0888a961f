#pragma once

#include <mutex>

#include "c_calls.h"
#include "tensorflow/core/public/session.h"

namespace tensorflow::compat_detail {

struct Request {
  std::vector<TF_Output> feeds;
  std::vector<TF_Output> fetches;
  std::vector<TF_Operation*> targets;
  int64_t timeout_in_ms = 0;
};

// The one kind of Session: a TF_Session.
class LocalSession final : public Session {
 public:
  using Opener = std::function<TF_Session*(const TF_SessionOptions*, TF_Status*)>;

  // On `graph`, or on one that `Create` will fill if that is null. `open` replaces TF_NewSession.
  static StatusOr<std::unique_ptr<LocalSession>> New(const SessionOptions& options,
                                                     std::shared_ptr<Graph> graph,
                                                     const Opener& open = nullptr);
  ~LocalSession() override;

  // `partial_run`, if set, is the handle of which this is a step.
  Status Run(const Request& request, const std::vector<const Tensor*>& values,
             std::vector<Tensor>* outputs, const char* partial_run = nullptr);

  Status Create(const GraphDef& graph) override;
  Status Extend(const GraphDef& graph) override;
  using Session::Run;
  Status Run(const RunOptions& options, const Feeds& feeds, const Names& fetches,
             const Names& targets, std::vector<Tensor>* outputs, RunMetadata* metadata) override;
  Status PRunSetup(const Names& feeds, const Names& fetches, const Names& targets,
                   std::string* handle) override;
  Status PRun(const std::string& handle, const Feeds& feeds, const Names& fetches,
              std::vector<Tensor>* outputs) override;
  Status MakeCallable(const CallableOptions& options, CallableHandle* handle) override;
  Status RunCallable(CallableHandle handle, const std::vector<Tensor>& feeds,
                     std::vector<Tensor>* outputs, RunMetadata* metadata) override;
  Status ReleaseCallable(CallableHandle handle) override;
  Status ListDevices(std::vector<DeviceAttributes>* devices) override;
  Status Close() override;

 private:
  struct PartialRun {
    Owned<const char> handle;
    size_t fetches_left;
  };

  LocalSession() = default;
  StatusOr<Request> Resolve(const Names& feeds, const Names& fetches, const Names& targets) const;
  Status RunNamed(const Feeds& feeds, const Names& fetches, const Names& targets,
                  int64_t timeout_in_ms, std::vector<Tensor>* outputs, const char* partial_run);

  std::shared_ptr<Graph> graph_;
  TF_Session* session_ = nullptr;
  std::atomic<bool> has_graph_ = false;

  std::mutex mutex_;  // For all that follows.
  int64_t num_handles_ = 0;
  std::map<CallableHandle, std::shared_ptr<const Request>> callables_;
  std::map<std::string, PartialRun> partial_runs_;
};

}  // namespace tensorflow::compat_detail
