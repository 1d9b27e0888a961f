#include "graph/graph_trace.h"

#include <algorithm>
#include <utility>

#include "graph/effects.h"

namespace brook {

GraphTrace::GraphTrace(std::shared_ptr<GraphUnderConstruction> target)
    : Trace(target->graph), target_(std::move(target)) {}

Output GraphTrace::resolve(const Tensor& tensor) {
  if (tensor.is_symbolic() || tensor.dtype() != DType::kResource) return Trace::resolve(tensor);
  const std::scoped_lock lock(graph()->mutex());
  const auto found = target_->handles.find(tensor);
  if (found != target_->handles.end()) return found->second;
  // A trace of its own keeps the node free of this one's name scope and control inputs.
  return target_->handles[tensor] = Trace(graph()).resolve(tensor);
}

SequenceTrace::SequenceTrace() : Trace(Trace::current()->graph()) {
  name_scope = outer()->name_scope;
  control_inputs = outer()->control_inputs;
  start_ = last_ = &Trace::add({.name = "start", .op = "NoOp"});
}

Output SequenceTrace::resolve(const Tensor& tensor) {
  if (!tensor.is_symbolic()) return Trace::resolve(tensor);
  const Output source = Trace::resolve(tensor);
  if (own_.contains(source.node) || source.is_ref() || source.dtype() == DType::kResource) {
    return source;
  }
  const std::scoped_lock lock(graph()->mutex());
  if (const auto found = imported_.find(source); found != imported_.end()) return found->second;
  // Not a control edge from the source itself, which would have to run even if it were fed.
  Node& copy = Trace::add({.name = "input", .op = "Identity", .inputs = {source}});
  graph()->add_control_input(*start_, copy);
  return imported_[source] = copy.output(0);
}

Node& SequenceTrace::add(NodeSpec spec) {
  const std::scoped_lock lock(graph()->mutex());
  Node& node = Trace::add(std::move(spec));
  own_.insert(&node);
  if (effect_of(node) >= Effect::kReads || std::ranges::any_of(node.inputs(), &Output::is_ref)) {
    graph()->add_control_input(node, *std::exchange(last_, &node));
  }
  return node;
}

Tensor SequenceTrace::finish() {
  const Attrs attrs = {{"value", tensor(true)}, {"dtype", DType::kBool}};
  Node& done =
      Trace::add({.name = "done", .op = "Const", .control_inputs = {last_}, .attrs = attrs});
  return to_tensor(done.output(0));
}

Tensor add_identity(Trace& trace, const Operand& x, const std::string& name,
                    const std::string& device) {
  const Tensor input = x.tensor();
  Node& node = trace.add({.name = name,
                          .op = "Identity",
                          .inputs = {trace.resolve(input)},
                          .device = device,
                          .location = x.location()});
  Tensor result = to_tensor(node.output(0));
  for (Recorder* recorder : active_recorders()) {
    recorder->record(node.def(), node.attrs(), {&input, 1}, {&result, 1});
  }
  return result;
}

}  // namespace brook
