#pragma once

#include <memory>
#include <span>
#include <unordered_set>
#include <vector>

#include "autodiff/walk.h"
#include "graph/function_trace.h"

namespace brook::autodiff {

// The ops that were applied to some tensors, eagerly or in one trace.
class Tape final : public Watcher, public std::enable_shared_from_this<Tape> {
 public:
  explicit Tape(bool watches_variables) : watches_variables_(watches_variables) {}

  // Joins, or leaves, this thread's recorders, which share its ownership meanwhile.
  void start();
  void stop();

  void watch(const Tensor& tensor);
  const std::vector<Tensor>& variables() const { return variables_; }
  // Does not record its own ops meanwhile; other tapes do.
  Gradients gradients(Request& request, std::span<const Seed> seeds,
                      std::span<const Tensor> sources, Afterwards afterwards,
                      const OnReady& on_ready = {});
  void clear();

  void record(const OpDef& def, const Attrs& attrs, std::span<const Tensor> inputs,
              std::span<const Tensor> outputs) override;
  // Records an eager step of another kind.
  void record(std::unique_ptr<Step> step);
  bool follows(const TensorKey& tensor) const override;
  void notice_variable(const Tensor& handle) override;
  FunctionPtr prepare_call(const FunctionPtr& function, std::span<const Tensor> arguments,
                           const std::vector<bool>& followed, int order) const override;

 private:
  // A node may gain outputs after it is recorded, so its step is made when a walk starts.
  struct RecordedNode {
    Node* node;
    std::vector<TensorKey> input_keys;
  };

  bool is_followed(const Tensor& tensor) const;

  bool watches_variables_;
  bool is_recording_ = false;
  KeySet followed_;
  std::vector<Tensor> variables_;
  std::vector<std::unique_ptr<Step>> steps_;
  std::vector<RecordedNode> nodes_;
  std::unordered_set<const Node*> followed_nodes_;
  std::unordered_set<std::shared_ptr<Graph>> graphs_;
};

}  // namespace brook::autodiff
