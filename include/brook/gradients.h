#pragma once

// Reverse-mode differentiation, to any order, through loops, branches and calls. Gradients for
// complex tensors are conjugated, as in TensorFlow. Reaching an op that has no gradient throws
// `kNotFound` and names it.

#include <functional>
#include <initializer_list>
#include <memory>
#include <string>
#include <vector>

#include "brook/gradient.h"
#include "brook/trace.h"
#include "brook/tree_traits.h"
#include "brook/variable.h"

namespace brook {

class Weight;

/// What a gradient is taken for: a tensor, a variable, or what `get_variable` gives.
class BROOK_API Source {
 public:
  Source(Tensor tensor);
  Source(const Variable& variable);
  /// Throws `kFailedPrecondition` if it is partitioned: its `parts()` are the sources then.
  Source(const Weight& weight);

  /// The tensor, or the variable's handle.
  const Tensor& tensor() const { return tensor_; }

 private:
  Tensor tensor_;
};

/// Several sources: `{x, w}`, or a vector of tensors or of variables.
class BROOK_API Sources {
 public:
  Sources(std::initializer_list<Source> sources);
  Sources(const std::vector<Tensor>& tensors);
  Sources(const std::vector<Variable>& variables);

  /// The tensors, and the variables' handles.
  const std::vector<Tensor>& tensors() const { return tensors_; }

 private:
  std::vector<Tensor> tensors_;
};

struct GradientOptions {
  /// The weight of each element of each target; ones for a target whose seed is absent or
  /// undefined.
  std::vector<Tensor> seeds = {};
  /// Gives zeros, instead of none, for a source on which no target depends.
  bool unconnected_is_zero = false;
  /// The name scope of the new nodes. Made unique, it also keeps apart the gradient TensorArrays of
  /// different calls.
  std::string name = "gradients";
  /// A tape calls this once for each source, with its position and its gradient (possibly none), as
  /// soon as that is complete: the last layer's comes before the first layer's is computed.
  std::function<void(size_t source, const Gradient& gradient)> on_ready = {};
};

/// In a trace: adds the ops that compute the gradient of the sum of `targets` for each source.
/// Each source is a symbolic tensor or a variable.
/// Throws `kFailedPrecondition` outside a trace, where a `GradientTape` does this job.
BROOK_API std::vector<Gradient> gradients(const std::vector<Tensor>& targets,
                                          const Sources& sources,
                                          const GradientOptions& options = {});

namespace detail {
template <class T>
concept StructuredSource =
    Structured<T> && !std::is_convertible_v<T, Sources> && !std::is_convertible_v<T, Source>;
BROOK_API Tensors differentiable_tensors(const Tree& source);
BROOK_API Tree with_gradients(const Tree& source, const std::vector<Gradient>& gradients);
}  // namespace detail

/// For a structured source, such as an extension type: a copy of it in which each floating-point
/// or complex tensor is its gradient, or zeros. Masks, indices and static values stay.
template <detail::StructuredSource T>
T gradients(const std::vector<Tensor>& targets, const T& source, GradientOptions options = {}) {
  const Tree tree = to_tree(source);
  options.unconnected_is_zero = true;
  return from_tree<T>(detail::with_gradients(
      tree, gradients(targets, detail::differentiable_tensors(tree), options)));
}

struct TapeOptions {
  /// Lets the tape give any number of gradients. Otherwise it gives one, and frees values as it
  /// goes.
  bool persistent = false;
  /// Whether each trainable variable that is read is watched.
  bool watch_variables = true;
};

/// Records the ops that this thread applies to watched tensors, eagerly or in a trace.
///
///     GradientTape tape;
///     Tensor loss = reduce_sum(square(matmul(x, w) - y));
///     Tensor slope = tape.gradient(loss, w);
///
/// It keeps only the values that gradients need. For a higher order, nest tapes: an outer tape
/// records the computation of an inner one's gradient. A tape belongs to one thread, and must be
/// paused or destroyed in the trace in which it began.
class BROOK_API GradientTape {
 public:
  /// Starts recording.
  explicit GradientTape(const TapeOptions& options = {});
  ~GradientTape();
  GradientTape(const GradientTape&) = delete;
  GradientTape& operator=(const GradientTape&) = delete;

  /// Records what is computed from `source` from now on.
  void watch(const Source& source);
  void watch(const std::vector<Variable>& variables) {
    for (const Variable& variable : variables) watch(variable);
  }
  template <Structured T>
    requires(!std::is_convertible_v<T, Source>)
  void watch(const T& source) {
    for (const Tensor& one : detail::differentiable_tensors(to_tree(source))) watch(one);
  }
  /// The variables that it watches, as handles, in the order of their first use.
  const std::vector<Tensor>& watched_variables() const;

  void pause();
  void resume();
  /// Forgets all that it recorded and watched.
  void reset();

  /// The gradient of the sum of the elements of `target`. Undefined if that does not depend on
  /// `source`, or `source` was not watched.
  Tensor gradient(const Tensor& target, const Tensor& source);
  Tensor gradient(const Tensor& target, const Variable& source);
  /// That of a partitioned weight has the shape of the whole.
  Tensor gradient(const Tensor& target, const Weight& source);
  /// One for each source. That of a source that was only gathered from is sparse.
  std::vector<Gradient> gradient(const Tensor& target, const Sources& sources);
  /// For a structured source, in the form that the free function `gradients` gives.
  template <detail::StructuredSource T>
  T gradient(const Tensor& target, const T& source) {
    const Tree tree = to_tree(source);
    return from_tree<T>(detail::with_gradients(
        tree,
        gradients({target}, detail::differentiable_tensors(tree), {.unconnected_is_zero = true})));
  }
  /// One for each source, of the sum of several targets.
  std::vector<Gradient> gradients(const std::vector<Tensor>& targets, const Sources& sources,
                                  const GradientOptions& options = {});
  /// The gradient of each element of `target`, in the shape of `target` followed by that of
  /// `source`. It costs one backward pass for each element, and counts as one gradient.
  Tensor jacobian(const Tensor& target, const Source& source);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// The Jacobian of `function` at `x`, as `GradientTape::jacobian` gives it.
BROOK_API Tensor jacobian(const std::function<Tensor(const Tensor&)>& function, const Tensor& x);

/// Results, and the function from their gradients to those of the inputs.
struct CustomGradient {
  Tensors results;
  /// Gives one tensor for each input, undefined for none. It may use any tensor that was computed
  /// on the way to `results`, captured by value.
  TensorFunction gradient;
};

/// Calls `function` on `inputs`, and returns its results with the gradient that it gives.
///
///     Tensor y = custom_gradient([](const Tensors& x) -> CustomGradient {
///       return {{round(x[0])}, [](const Tensors& dy) { return dy; }};  // Straight through.
///     }, {x})[0];
///
/// Gradients flow from the results to `inputs` alone, so pass the value of a variable as an input.
BROOK_API Tensors custom_gradient(const std::function<CustomGradient(const Tensors&)>& function,
                                  const Tensors& inputs);

}  // namespace brook
