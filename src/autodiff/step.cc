#include "autodiff/step.h"

#include <utility>

#include "autodiff/control_flow.h"
#include "autodiff/custom_gradient.h"
#include "brook/array.h"
#include "core/errors.h"
#include "graph/apply.h"
#include "graph/shape_inference.h"

namespace brook::autodiff {
namespace {

// The shape of the gradient of a tensor of `type`. Asks for the tensor only if that is not known.
Tensor gradient_shape(const TensorType& type, FunctionRef<Tensor()> tensor) {
  const PartialShape known = gradient_type(type).shape;
  if (known.is_fully_known()) return to_tensor(Value::integers(DType::kInt32, known.dims()));
  return type.dtype == DType::kResource ? op("VariableShape", {tensor()}) : shape_of(tensor());
}

Tensor zeros_for(const TensorType& type, DType dtype, FunctionRef<Tensor()> tensor) {
  if (type.dtype == DType::kVariant) return zeros_like(tensor());
  if (dtype == DType::kInvalid) {
    throw invalid_argument("the dtype of the variable behind handle {} is not known", tensor());
  }
  if (dtype == DType::kVariant)
    return zeros_like(op("ReadVariableOp", {tensor()}, {{"dtype", dtype}}));
  return zeros(gradient_shape(type, tensor), dtype);
}

// A gradient has the shape of its tensor, which is often better known than its own.
void adopt_shape(const Gradient& gradient, const TensorType& type, int input) {
  if (gradient.is_none() || gradient.is_sparse()) return;
  const Tensor dense = gradient.dense();
  const PartialShape shape = gradient_type(type).shape;
  if (!shape.is_compatible_with(dense.static_shape())) {
    throw invalid_argument("input {} has shape {}, but its gradient has shape {}", input, shape,
                           dense.static_shape());
  }
  if (dense.is_symbolic()) refine_type(output_of(dense), {dense.dtype(), shape});
}

}  // namespace

bool is_differentiable(DType dtype) {
  return is_floating(dtype) || is_complex(dtype) || is_handle(dtype) || dtype == DType::kInvalid;
}

TensorType gradient_type(const TensorType& type) {
  if (type.dtype != DType::kResource) return type;
  return type.contents.size() == 1 ? type.contents[0] : TensorType();
}

Tensor zero_gradient(const Tensor& tensor, DType dtype) {
  const TensorType type = type_of(tensor);
  if (dtype == DType::kInvalid) dtype = gradient_type(type).dtype;
  return zeros_for(type, dtype, [&] { return tensor; });
}

Gradients Step::differentiate(Request& request, std::vector<bool> needs,
                              Gradients output_gradients) {
  ++num_visits_;
  request_ = &request;
  needs_ = std::move(needs);
  output_gradients_ = std::move(output_gradients);
  Gradients gradients;
  try {
    gradients = input_gradients();
    gradients.resize(num_inputs());
    for (int i = 0; i < num_inputs(); ++i) {
      if (needs_[i]) adopt_shape(gradients[i], input_type(i), i);
    }
  } catch (Error& error) {
    if (!request.is_lenient || error.code() == StatusCode::kResourceExhausted) {
      add_to(error);
      throw;
    }
    request.is_incomplete = true;
    gradients.assign(num_inputs(), {});
  }
  output_gradients_.clear();
  return gradients;
}

Gradients Step::gradients_by(const OpDef& def) {
  if (const ControlFlowRule rule = control_flow_rule(def.name)) return rule(*this);
  if (has_custom_gradient(attrs())) return call_custom_gradient(*this);
  if (def.gradient != nullptr) return def.gradient(*this);
  const AttrValue* reason = def.name == "PreventGradient" ? attrs().find("message") : nullptr;
  throw not_found("op {} has no gradient{}; use stop_gradient or custom_gradient around it",
                  def.name, reason != nullptr ? format(" ({})", reason->as_string()) : "");
}

void Step::extend(Attrs /*attrs*/, FunctionRef<std::vector<Tensor>()> /*more_inputs*/) {
  throw internal_error("op {} cannot be given more outputs", op());
}

PartialShape Step::static_input_shape(int i) const { return gradient_type(input_type(i)).shape; }
PartialShape Step::static_output_shape(int i) const { return gradient_type(output_type(i)).shape; }

Tensor Step::input_shape(int i) const {
  return gradient_shape(input_type(i), [&] { return input(i); });
}

Tensor Step::input_zeros(int i, DType dtype) const {
  return zeros_for(input_type(i), dtype, [&] { return input(i); });
}

Tensor Step::output_gradient(int i) const {
  if (!output_gradients_[i].is_none()) return output_gradients_[i].dense();
  const TensorType type = output_type(i);
  return zeros_for(type, gradient_type(type).dtype, [&] { return output(i); });
}

const std::string& Step::source() const {
  request_->was_source_read = true;
  return request_->source;
}

}  // namespace brook::autodiff
