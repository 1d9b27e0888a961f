#pragma once

// Turning a C++ callable into a graph, which is compiled once and can be called many times.

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "brook/tensor.h"

namespace brook {

using Tensors = std::vector<Tensor>;
using TensorFunction = std::function<Tensors(const Tensors&)>;

/// What a tensor must be like.
struct TensorSpec {
  DType dtype = DType::kFloat32;
  PartialShape shape = PartialShape::unknown();
};

/// A traced callable. Copies share the graph; any number of threads may call it at once.
class BROOK_API TracedFunction {
 public:
  struct Impl;
  explicit TracedFunction(std::shared_ptr<const Impl> impl);

  /// Runs the graph, or in a trace adds a call of it. Gradients flow through to the arguments and
  /// to what it captured. Throws `kInvalidArgument` for arguments that do not fit `parameters()`.
  Tensors operator()(const Tensors& arguments) const;

  const std::vector<TensorSpec>& parameters() const;
  std::vector<TensorSpec> results() const;

  /// The representation, for the library's own use.
  const Impl& impl() const { return *impl_; }

 private:
  std::shared_ptr<const Impl> impl_;
};

/// Calls `function` once, on symbolic tensors, and keeps the ops that it applies.
///
///     auto step = trace([&](const Tensors& x) { return Tensors{tanh(matmul(x[0], w))}; },
///                       {{DType::kFloat32, {kUnknown, 64}}});
///
/// Variables are captured by reference, and their reads and writes keep their order. Tensors of an
/// enclosing trace are captured too, as are concrete ones that a tape is watching; other concrete
/// tensors become constants.
BROOK_API TracedFunction trace(const TensorFunction& function,
                               const std::vector<TensorSpec>& parameters,
                               const std::string& name = "function");

/// Whether ops on this thread add to a graph instead of running.
BROOK_API bool is_tracing();

}  // namespace brook
