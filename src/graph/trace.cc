#include "graph/trace.h"

#include <utility>

#include "core/errors.h"
#include "core/print.h"
#include "graph/names.h"
#include "graph/shape_inference.h"
#include "graph/tensor_impl.h"

namespace brook {
namespace {

constinit thread_local Trace* current_trace = nullptr;

}  // namespace

std::vector<Recorder*>& active_recorders() {
  thread_local std::vector<Recorder*> recorders;
  return recorders;
}

Trace::Trace(std::shared_ptr<Graph> graph)
    : graph_(std::move(graph)),
      outer_(std::exchange(current_trace, this)),
      outer_recorders_(std::exchange(active_recorders(), {})) {}

Trace::~Trace() {
  current_trace = outer_;
  active_recorders() = std::move(outer_recorders_);
}

Trace* Trace::current() { return current_trace; }

Output Trace::resolve(const Tensor& tensor) {
  const Tensor::Impl& impl = tensor.impl();
  if (!tensor.is_symbolic()) {
    return add({.op = "Const", .attrs = {{"value", tensor}, {"dtype", tensor.dtype()}}}).output(0);
  }
  if (impl.graph != graph_) {
    throw failed_precondition(
        "tensor '{}' was made while tracing another function, and cannot be used outside it; "
        "return it from that function",
        printable(impl.output.to_string()));
  }
  return impl.output;
}

Node& Trace::add(NodeSpec spec) {
  const std::scoped_lock lock(graph_->mutex());
  spec.name = graph_->names().unique(name_scope + (spec.name.empty() ? spec.op : spec.name));
  spec.control_inputs.insert(spec.control_inputs.end(), control_inputs.begin(),
                             control_inputs.end());
  if (location) spec.location = *location;
  Node& node = graph_->add(std::move(spec));
  check_shapes(node);
  return node;
}

TraceScope::TraceScope(Trace* trace)
    : outer_(std::exchange(current_trace, trace)),
      outer_recorders_(std::exchange(active_recorders(), {})) {}

TraceScope::~TraceScope() {
  current_trace = outer_;
  active_recorders() = std::move(outer_recorders_);
}

}  // namespace brook
