#pragma once

#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "graph/function.h"
#include "graph/tensor_key.h"
#include "graph/trace.h"

namespace brook {

// A recorder that follows particular tensors, as a tape does. What it follows must reach a function
// as an argument, since no gradient flows into a constant.
class Watcher : public Recorder {
 public:
  virtual bool follows(const TensorKey& tensor) const = 0;
  // Tells it that the trainable variable behind a handle is about to be read.
  virtual void notice_variable(const Tensor& handle) = 0;
  // What to call eagerly in place of `function`: one that gives the same results, then the values
  // that `order` nested gradients for the `followed` arguments will need.
  virtual FunctionPtr prepare_call(const FunctionPtr& function, std::span<const Tensor> arguments,
                                   const std::vector<bool>& followed, int order) const = 0;

 protected:
  ~Watcher() = default;
};

// The watchers among `active_recorders()`.
std::vector<Watcher*> active_watchers();
// Tells every watcher on this thread, also those outside the current traces, that a trainable
// variable is about to be read.
void notice_variable(const Tensor& handle);
// Whether any of those watchers follows `tensor`.
bool is_watched(const TensorKey& tensor);

// A traced function before it is frozen. Its last parameters stand for `captures`, in order.
struct TracedBody {
  FunctionBody body;
  std::vector<Tensor> captures;
};

// Adds a parameter after the others.
Node& add_parameter(FunctionBody& body, const TensorType& type, std::string_view name = "arg");

// Numbers the parameters in their order, names the results that have no name, and freezes `body`.
FunctionPtr make_function(std::string name, FunctionBody body);

// Builds a function from the ops that are applied while it lives. What they use from outside
// becomes a capture: tensors of enclosing traces, resource handles, and concrete tensors that are
// watched. Other concrete tensors become constants. Ops with effects run in the order of their
// application.
class FunctionTrace : public Trace {
 public:
  FunctionTrace();

  Tensor add_parameter(const TensorType& type, std::string_view name = "arg");
  // Throws kFailedPrecondition for a symbolic tensor of a trace that does not enclose this one.
  Output resolve(const Tensor& tensor) override;
  Node& add(NodeSpec spec) override;

  // Apply no op afterwards.
  TracedBody finish(std::span<const Tensor> results);

  // The outer tensor that a parameter stands for; undefined if `parameter` is not a capture.
  Tensor captured_by(const Node& parameter) const;
  // The handles of the trainable variables that were read, here or in an inner trace.
  const std::vector<Tensor>& variables() const { return variables_; }
  // The concrete tensors of a differentiable dtype that became constants, here or in an inner
  // trace.
  const std::vector<TensorKey>& frozen() const { return frozen_; }

 private:
  friend void notice_variable(const Tensor& handle);
  friend bool is_watched(const TensorKey& tensor);

  explicit FunctionTrace(std::vector<Watcher*> outer_watchers);
  Output import_concrete(const Tensor& tensor);
  Output import_symbolic(const Tensor& tensor);
  Output capture(const Tensor& tensor, const TensorType& type);
  void order(Node& node);

  std::vector<Watcher*> outer_watchers_;  // Those that this trace set aside.
  FunctionBody body_;
  FunctionBody capture_body_;  // The same graph, with the parameters that stand for `captures_`.
  std::vector<Tensor> captures_;
  std::unordered_map<TensorKey, Output, TensorKey::Hash> imported_;
  std::vector<Tensor> variables_;
  std::unordered_set<TensorKey, TensorKey::Hash> variable_keys_;
  std::vector<TensorKey> frozen_;
  Node* last_effect_ = nullptr;
  std::vector<Node*> reads_since_effect_;
};

// The innermost trace that does not build a function: where variables are made. Null if that is
// eager execution.
Trace* initializing_trace();

// Traces `function` on parameters of the given types.
TracedBody trace_body(std::span<const TensorType> parameters,
                      FunctionRef<std::vector<Tensor>(const std::vector<Tensor>&)> function);

}  // namespace brook
