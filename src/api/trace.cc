#include "brook/trace.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "api/checks.h"
#include "api/traced_function.h"
#include "core/errors.h"
#include "graph/functional_ops.h"
#include "graph/shape_inference.h"

namespace brook {
namespace {

// While it lives, gathers the tensors that are constants in the functions that this thread calls
// in a trace: they are constants of the caller too.
class FrozenInCallees {
 public:
  FrozenInCallees() : outer_(std::exchange(innermost_, this)) {}
  ~FrozenInCallees() { innermost_ = outer_; }
  FrozenInCallees(const FrozenInCallees&) = delete;
  FrozenInCallees& operator=(const FrozenInCallees&) = delete;

  static void note(const std::vector<TensorKey>& tensors) {
    for (FrozenInCallees* log = innermost_; log != nullptr; log = log->outer_) {
      log->tensors_.insert(tensors.begin(), tensors.end());
    }
  }

  std::vector<TensorKey> joined_with(const std::vector<TensorKey>& own) {
    tensors_.insert(own.begin(), own.end());
    return {tensors_.begin(), tensors_.end()};
  }

 private:
  static inline thread_local FrozenInCallees* innermost_ = nullptr;
  FrozenInCallees* outer_;
  std::unordered_set<TensorKey, TensorKey::Hash> tensors_;
};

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
  if (is_tracing()) FrozenInCallees::note(impl_->frozen);
  Tensors inputs = arguments;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i].is_symbolic()) inputs[i] = with_shape(inputs[i], impl_->parameters[i].shape);
  }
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
  FrozenInCallees frozen;
  FunctionTrace inside;
  Tensors arguments;
  for (const TensorSpec& spec : parameters) {
    arguments.push_back(inside.add_parameter({spec.dtype, spec.shape}));
  }
  TracedBody traced = inside.finish(function(arguments));
  return TracedFunction(std::make_shared<TracedFunction::Impl>(TracedFunction::Impl{
      make_function(name, std::move(traced.body)), parameters, std::move(traced.captures),
      inside.variables(), frozen.joined_with(inside.frozen())}));
}

bool is_tracing() { return Trace::current() != nullptr; }

}  // namespace brook
