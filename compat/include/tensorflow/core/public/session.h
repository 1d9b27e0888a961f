#pragma once

#include "tensorflow/core/graph/graph.h"
#include "tensorflow/core/platform/env.h"
#include "tensorflow/core/protobuf/config.pb.h"

namespace tensorflow {

struct SessionOptions {
  Env* env = Env::Default();
  /// Must be empty: a session runs in this process.
  std::string target;
  ConfigProto config;
};

/// Runs parts of a graph, and holds its variables. Any number of threads may use one at once.
/// Tensors are named "node" or "node:1".
class Session {
 public:
  using CallableHandle = int64_t;
  using Feeds = std::vector<std::pair<std::string, Tensor>>;
  using Names = std::vector<std::string>;

  virtual ~Session() = default;

  /// Gives the session its graph, once. An op that the library lacks is an error only for a run
  /// that reaches it.
  virtual Status Create(const GraphDef& graph) = 0;
  /// Adds nodes, at any time. Their inputs may name earlier ones.
  virtual Status Extend(const GraphDef& graph) = 0;

  /// `outputs` may be null if nothing is fetched. Of the options, the timeout counts. `metadata`
  /// is left as it is.
  virtual Status Run(const RunOptions& options, const Feeds& feeds, const Names& fetches,
                     const Names& targets, std::vector<Tensor>* outputs, RunMetadata* metadata) = 0;
  virtual Status Run(const Feeds& feeds, const Names& fetches, const Names& targets,
                     std::vector<Tensor>* outputs) {
    return Run(RunOptions::default_instance(), feeds, fetches, targets, outputs, nullptr);
  }

  /// A run in steps; see TF_SessionPRunSetup.
  virtual Status PRunSetup(const Names& feeds, const Names& fetches, const Names& targets,
                           std::string* handle) = 0;
  virtual Status PRun(const std::string& handle, const Feeds& feeds, const Names& fetches,
                      std::vector<Tensor>* outputs) = 0;

  /// A run whose names are looked up once.
  virtual Status MakeCallable(const CallableOptions& options, CallableHandle* handle) = 0;
  virtual Status RunCallable(CallableHandle handle, const std::vector<Tensor>& feeds,
                             std::vector<Tensor>* outputs, RunMetadata* metadata) = 0;
  virtual Status ReleaseCallable(CallableHandle handle) = 0;

  virtual Status ListDevices(std::vector<DeviceAttributes>* devices) = 0;
  /// Cancels the runs in progress, and drops the variables.
  virtual Status Close() = 0;
};

/// The caller owns the session. The second form gives null after an error.
Status NewSession(const SessionOptions& options, Session** session);
Session* NewSession(const SessionOptions& options);

}  // namespace tensorflow
