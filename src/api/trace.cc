#include "brook/trace.h"

#include <algorithm>
#include <utility>

#include "api/traced_function.h"
#include "core/errors.h"
#include "graph/functional_ops.h"
#include "graph/shape_inference.h"

namespace brook {
namespace {

void check_arguments(const TracedFunction::Impl& traced, const Tensors& arguments) {
  const std::string& name = traced.function->name();
  if (arguments.size() != traced.parameters.size()) {
    throw invalid_argument("'{}' was traced for {} arguments, but got {}", name,
                           traced.parameters.size(), arguments.size());
  }
  for (size_t i = 0; i < arguments.size(); ++i) {
    const TensorSpec& spec = traced.parameters[i];
    const PartialShape shape = arguments[i].static_shape();
    if (arguments[i].dtype() != spec.dtype || !spec.shape.is_compatible_with(shape)) {
      throw invalid_argument("argument {} of '{}' must be {}{}, but is {}{}", i, name, spec.dtype,
                             spec.shape, arguments[i].dtype(), shape);
    }
  }
}

}  // namespace

TracedFunction::TracedFunction(std::shared_ptr<const Impl> impl) : impl_(std::move(impl)) {}

Tensors TracedFunction::operator()(const Tensors& arguments) const {
  check_arguments(*impl_, arguments);
  if (std::ranges::any_of(impl_->frozen, is_watched)) {
    throw failed_precondition(
        "a tape watches a tensor that became a constant when '{}' was traced, so its gradient "
        "would "
        "be lost; pass it as an argument",
        impl_->function->name());
  }
  for (const Tensor& handle : impl_->variables) notice_variable(handle);
  Tensors inputs = arguments;
  inputs.insert(inputs.end(), impl_->captures.begin(), impl_->captures.end());
  return apply_call(impl_->function, inputs);
}

const std::vector<TensorSpec>& TracedFunction::parameters() const { return impl_->parameters; }

std::vector<TensorSpec> TracedFunction::results() const {
  std::vector<TensorSpec> specs;
  for (const Output& result : impl_->function->body().results) {
    specs.push_back({result.dtype(), static_type(result).shape});
  }
  return specs;
}

TracedFunction trace(const TensorFunction& function, const std::vector<TensorSpec>& parameters,
                     const std::string& name) {
  FunctionTrace inside;
  Tensors arguments;
  for (const TensorSpec& spec : parameters) {
    arguments.push_back(inside.add_parameter({spec.dtype, spec.shape}));
  }
  TracedBody traced = inside.finish(function(arguments));
  return TracedFunction(std::make_shared<TracedFunction::Impl>(
      TracedFunction::Impl{make_function(name, std::move(traced.body)), parameters,
                           std::move(traced.captures), inside.variables(), inside.frozen()}));
}

bool is_tracing() { return Trace::current() != nullptr; }

}  // namespace brook
