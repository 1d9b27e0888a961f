#include "autodiff/pullback.h"

#include <utility>

#include "autodiff/backward_trace.h"
#include "autodiff/node_step.h"
#include "core/errors.h"
#include "graph/function_trace.h"
#include "graph/shape_inference.h"

namespace brook::autodiff {
namespace {

// Each level of nested calls, loops and branches takes a few stack frames.
constexpr int kDeepestNesting = 200;

class Nesting {
 public:
  explicit Nesting(Request& request) : depth_(request.depth) {
    if (depth_ >= kDeepestNesting) {
      throw invalid_argument("calls, loops and branches nest more than {} deep", kDeepestNesting);
    }
    ++depth_;
  }
  ~Nesting() { --depth_; }
  Nesting(const Nesting&) = delete;
  Nesting& operator=(const Nesting&) = delete;

 private:
  int& depth_;
};

Layout spread(const Gradient& gradient, std::vector<Tensor>& results) {
  if (gradient.is_none()) return {};
  if (!gradient.is_sparse())
    return {Layout::Form::kDense, results.emplace_back(gradient.dense()).dtype()};
  const IndexedSlices& slices = gradient.slices();
  results.insert(results.end(), {slices.values, slices.indices, slices.dense_shape});
  return {Layout::Form::kSparse, slices.values.dtype()};
}

}  // namespace

Gradients gradients_in(std::span<const Tensor> results, std::span<const Layout> layouts) {
  Gradients gradients;
  size_t next = 0;
  for (const Layout& layout : layouts) {
    if (layout.form == Layout::Form::kSparse) {
      gradients.emplace_back(IndexedSlices{results[next], results[next + 1], results[next + 2]});
      next += 3;
    } else {
      gradients.emplace_back(layout.form == Layout::Form::kDense ? results[next++] : Tensor());
    }
  }
  return gradients;
}

Pullback pull_back(Request& request, const std::string& name, Steps steps,
                   std::span<const Target> targets, std::span<const Source> sources,
                   std::span<const Output> invariants, std::vector<Output>& residuals) {
  const Nesting nesting(request);
  BackwardTrace trace(sources[0].output.node->graph(), invariants);
  std::vector<Seed> seeds;
  for (const Target& target : targets) {
    TensorType type = gradient_type(static_type(target.output));
    type.dtype = target.dtype;
    seeds.push_back({target.output, trace.add_seed(type)});
  }
  std::vector<TensorKey> keys;
  for (const Source& source : sources) keys.push_back(differentiable_key(source.output));
  Gradients gradients = walk(request, steps, seeds, keys);

  Pullback pullback;
  std::vector<Tensor> results;
  for (size_t i = 0; i < sources.size(); ++i) {
    if (const DType dtype = sources[i].dense_dtype; dtype != DType::kInvalid) {
      gradients[i] = gradients[i].is_none() ? zero_gradient(to_tensor(sources[i].output), dtype)
                                            : gradients[i].dense();
    }
    pullback.layouts.push_back(spread(gradients[i], results));
  }
  BackwardTrace::Result finished = trace.finish(results);
  residuals = std::move(finished.residuals);
  pullback.function = make_function(name + "_gradient", std::move(finished.body));
  return pullback;
}

}  // namespace brook::autodiff
