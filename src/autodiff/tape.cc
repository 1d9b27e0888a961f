#include "autodiff/tape.h"

#include <algorithm>
#include <utility>

#include "autodiff/control_flow.h"
#include "autodiff/eager_step.h"
#include "autodiff/node_step.h"

namespace brook::autodiff {

namespace {

// One entry for each time that a tape is among this thread's recorders. A tape that is dropped in
// an inner trace or on another thread cannot leave them, so it must live on.
std::vector<std::shared_ptr<Tape>>& listed_tapes() {
  thread_local std::vector<std::shared_ptr<Tape>> tapes;
  return tapes;
}

}  // namespace

void Tape::start() {
  is_recording_ = true;
  std::vector<Recorder*>& recorders = active_recorders();
  if (std::ranges::find(recorders, this) != recorders.end()) return;
  listed_tapes().push_back(shared_from_this());
  recorders.push_back(this);
}

// Inside an inner trace, the tape is among the recorders that were set aside, and stays there.
void Tape::stop() {
  is_recording_ = false;
  if (std::erase(active_recorders(), this) == 0) return;
  std::vector<std::shared_ptr<Tape>>& listed = listed_tapes();
  listed.erase(std::ranges::find(listed, shared_from_this()));
}

void Tape::watch(const Tensor& tensor) {
  if (followed_.insert(tensor).second && tensor.dtype() == DType::kResource) {
    variables_.push_back(tensor);
  }
  if (tensor.is_symbolic()) graphs_.insert(tensor.impl().graph);
}

void Tape::notice_variable(const Tensor& handle) {
  if (watches_variables_ && is_recording_) watch(handle);
}

bool Tape::follows(const TensorKey& tensor) const {
  return is_recording_ && followed_.contains(tensor);
}

bool Tape::is_followed(const Tensor& tensor) const {
  return is_differentiable(tensor.dtype()) &&
         (followed_.contains(tensor) ||
          (tensor.is_symbolic() && followed_nodes_.contains(output_of(tensor).node)));
}

void Tape::record(const OpDef& def, const Attrs& attrs, std::span<const Tensor> inputs,
                  std::span<const Tensor> outputs) {
  const auto is_followed_input = [&](const Tensor& input) { return is_followed(input); };
  if (!is_recording_ || def.is_not_differentiable || outputs.empty() ||
      std::ranges::none_of(inputs, is_followed_input)) {
    return;
  }
  std::vector<TensorKey> input_keys;
  input_keys.reserve(inputs.size());
  for (const Tensor& input : inputs) input_keys.push_back(is_followed(input) ? input : TensorKey());
  if (outputs[0].is_symbolic()) {
    Node* node = output_of(outputs[0]).node;
    nodes_.push_back({node, std::move(input_keys)});
    followed_nodes_.insert(node);
    graphs_.insert(outputs[0].impl().graph);
  } else {
    record(std::make_unique<EagerStep>(def, attrs, std::move(input_keys), inputs, outputs));
  }
}

void Tape::record(std::unique_ptr<Step> step) {
  for (const TensorKey& key : step->output_keys()) {
    if (key.defined()) followed_.insert(key);
  }
  steps_.push_back(std::move(step));
}

FunctionPtr Tape::prepare_call(const FunctionPtr& function, std::span<const Tensor> arguments,
                               const std::vector<bool>& followed, int order) const {
  return autodiff::prepare_call(function, arguments, followed, order);
}

Gradients Tape::gradients(Request& request, std::span<const Seed> seeds,
                          std::span<const Tensor> sources, Afterwards afterwards,
                          const OnReady& on_ready) {
  // Whatever happens, the steps of the nodes go, and recording is as it was.
  struct Restore {
    Tape& tape;
    size_t num_steps = tape.steps_.size();
    bool was_recording = std::exchange(tape.is_recording_, false);
    ~Restore() {
      tape.steps_.resize(num_steps);
      tape.is_recording_ = was_recording;
    }
  } const restore{*this};
  for (const RecordedNode& recorded : nodes_) {
    steps_.push_back(std::make_unique<NodeStep>(*recorded.node, recorded.input_keys));
  }
  std::vector<TensorKey> keys;
  for (const Tensor& source : sources) keys.push_back(is_followed(source) ? source : TensorKey());
  return walk(request, steps_, seeds, keys, afterwards, on_ready);
}

void Tape::clear() {
  followed_.clear();
  variables_.clear();
  steps_.clear();
  nodes_.clear();
  followed_nodes_.clear();
  graphs_.clear();
}

}  // namespace brook::autodiff
