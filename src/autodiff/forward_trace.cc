#include "autodiff/forward_trace.h"

#include <utility>

#include "graph/apply.h"

namespace brook::autodiff {

ForwardTrace::ForwardTrace(Output anchor, bool is_guarded)
    : Trace(anchor.node->graph().shared_from_this()), anchor_(anchor), is_guarded_(is_guarded) {
  name_scope = anchor.node->name() + '/';
}

// A node with inputs is where they are. One without needs a control edge.
Node& ForwardTrace::add(NodeSpec spec) {
  if (is_guarded_ && spec.inputs.empty()) {
    if (pivot_ == nullptr) pivot_ = &Trace::add({.op = "Identity", .inputs = {anchor_}});
    spec.control_inputs.push_back(pivot_);
  }
  return Trace::add(std::move(spec));
}

Tensor stand_in(DType dtype) {
  if (dtype == DType::kVariant) return op("OptionalNone", {});
  if (dtype == DType::kResource) return op("FakeParam", {}, {{"dtype", dtype}, {"shape", Shape()}});
  return op("Const", {}, {{"dtype", dtype}, {"value", to_tensor(Value::zeros(dtype, {0}))}});
}

}  // namespace brook::autodiff
