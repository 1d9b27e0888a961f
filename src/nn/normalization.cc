#include <algorithm>

#include "brook/array.h"
#include "brook/name_scope.h"
#include "core/errors.h"
#include "nn/layer.h"
#include "nn/updates.h"

namespace brook::nn {
namespace {

// Sums of 16-bit floats are taken in float32, and so are the variables that they go into.
DType wide(DType dtype) { return dtype == DType::kFloat64 ? dtype : DType::kFloat32; }

// The shape of a layer's parameters, which have an element for each index along some axes.
class Parameters {
 public:
  Parameters(const Layer& layer, const Tensor& x, std::vector<int64_t> axes)
      : layer_(layer), dtype_(wide(x.dtype())), spread_(std::max(x.rank(), 0), 1) {
    for (int64_t& axis : axes) {
      const int64_t size = known_size(layer, x, axis);
      if (axis < 0) axis += x.rank();
      spread_[axis] = size;
    }
    for (int64_t axis = 0; axis < x.rank(); ++axis) {
      if (std::ranges::find(axes, axis) == axes.end()) {
        others_.push_back(axis);
      } else {
        shape_.push_back(spread_[axis]);
      }
    }
  }

  const std::vector<int64_t>& other_axes() const { return others_; }

  Variable make(const std::string& name, const Initializer& initializer,
                const WeightOptions& options) const {
    return layer_.weight(name, shape_, dtype_, initializer, options);
  }

  // In a shape that broadcasts against the input.
  Tensor spread(const Tensor& parameter) const {
    const bool is_trailing = others_.empty() || others_.back() + 1 == std::ssize(others_);
    return is_trailing ? parameter : reshape(parameter, spread_);
  }

  // The factor `gamma` and the offset `beta`, each undefined if `options` leaves it out.
  template <class Options>
  std::pair<Tensor, Tensor> affine(const Options& options) const {
    Tensor gamma;
    Tensor beta;
    if (options.scale) gamma = spread(make("gamma", initializers::ones(), options.gamma));
    if (options.center) beta = spread(make("beta", initializers::zeros(), options.beta));
    return {gamma, beta};
  }

 private:
  const Layer& layer_;
  DType dtype_;
  Shape shape_;
  Shape spread_;
  std::vector<int64_t> others_;
};

// Zeros for an empty batch, whose NaNs would reach `gamma` through its gradient.
Moments batch_moments(const Tensor& x, const Axes& axes) {
  Moments own = moments(x, axes);
  if (x.size() > 0) return own;
  const Tensor has_elements = size_of(x, DType::kInt64) > 0;
  return {where(has_elements, own.mean, 0), where(has_elements, own.variance, 0)};
}

Tensor normalize(const Tensor& x, const Moments& moments, double epsilon,
                 const std::pair<Tensor, Tensor>& affine) {
  const auto& [gamma, beta] = affine;
  const Tensor factor = rsqrt(moments.variance + epsilon);
  const Tensor y = (x - moments.mean) * (gamma.defined() ? factor * gamma : factor);
  return beta.defined() ? y + beta : y;
}

}  // namespace

LayerNorm::LayerNorm(const LayerNormOptions& options) : Layer(options.name), options_(options) {
  if (options.axes.empty()) throw invalid_argument("layer normalization needs an axis");
}

Tensor LayerNorm::operator()(const Tensor& x) const {
  const NameScope scope(name());
  const auto affine = Parameters(*this, x, options_.axes).affine(options_);
  const Tensor input = cast(x, wide(x.dtype()));
  const Moments own = moments(input, options_.axes, {.keepdims = true});
  return cast(normalize(input, own, options_.epsilon, affine), x.dtype());
}

BatchNorm::BatchNorm(const BatchNormOptions& options) : Layer(options.name), options_(options) {}

Tensor BatchNorm::operator()(const Tensor& x, bool training) const {
  const NameScope scope(name());
  const Parameters parameters(*this, x, {options_.axis});
  const auto affine = parameters.affine(options_);
  const WeightOptions frozen = {.trainable = false};
  const Variable mean = parameters.make("moving_mean", initializers::zeros(), frozen);
  const Variable variance = parameters.make("moving_variance", initializers::ones(), frozen);

  const Tensor input = cast(x, wide(x.dtype()));
  const Moments used =
      training ? batch_moments(input, parameters.other_axes()) : Moments{mean, variance};
  const Moments spread = {parameters.spread(used.mean), parameters.spread(used.variance)};
  Tensor y = cast(normalize(input, spread, options_.epsilon, affine), x.dtype());
  if (!training) return y;

  return after_update(y, [&] {
    const Tensor count =
        cast(size_of(x, DType::kInt64), input.dtype()) / std::max<int64_t>(1, x.dim(options_.axis));
    const auto follow = [&](const Variable& average, const Tensor& latest) {
      // An empty batch has no moments.
      average.assign_sub(where(count > 0, (average - latest) * (1 - options_.momentum), 0));
    };
    // Keras 2 keeps the unbiased estimate for images and volumes, and the biased one otherwise.
    const int axis = (options_.axis + x.rank()) % x.rank();
    const bool is_unbiased =
        (x.rank() == 4 || x.rank() == 5) && (axis == 1 || axis == x.rank() - 1);
    follow(mean, used.mean);
    follow(variance, is_unbiased ? used.variance * (count / maximum(count - 1, 1)) : used.variance);
  });
}

}  // namespace brook::nn
