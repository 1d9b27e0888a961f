#include "brook/losses.h"

#include "api/distribution.h"
#include "brook/activations.h"
#include "brook/array.h"
#include "brook/math.h"
#include "core/errors.h"

namespace brook::nn {
namespace {

constexpr double kEpsilon = 1e-7;

struct Pair {
  Tensor labels;
  Tensor predictions;
};

// Labels [n] and predictions [n, 1] must not broadcast to [n, n].
Pair aligned(const Tensor& labels, const Tensor& predictions) {
  Pair pair = {cast(labels, predictions.dtype()), predictions};
  if (labels.rank() == kUnknown || predictions.rank() == kUnknown) return pair;
  if (labels.rank() + 1 == predictions.rank() && predictions.dim(-1) == 1) {
    pair.labels = expand_dims(pair.labels, -1);
  } else if (labels.rank() == predictions.rank() + 1 && labels.dim(-1) == 1) {
    pair.predictions = expand_dims(predictions, -1);
  }
  return pair;
}

Tensor class_indices(const Tensor& labels, const Tensor& scores) {
  const bool has_spare_axis = labels.rank() > 0 && labels.rank() == scores.rank();
  return cast(has_spare_axis ? squeeze(labels, {-1}) : labels, DType::kInt64);
}

// A replica's mean is its share of that of the whole batch, so the shares' gradients add up.
Tensor over_replicas(const Tensor& count) {
  Distribution* const replica = Distribution::replica();
  return replica != nullptr ? replica->sum(count) : count;
}

Tensor mean_per_example(const Tensor& errors, const LossOptions& options) {
  return reduce_loss(errors.rank() == 0 ? errors : reduce_mean(errors, -1), options);
}

Tensor within_bounds(const Tensor& probabilities) {
  return clip_by_value(probabilities, kEpsilon, 1 - kEpsilon);
}

Tensor smoothed(const Tensor& labels, double smoothing, const Operand& classes) {
  if (!(smoothing >= 0 && smoothing <= 1)) {
    throw invalid_argument("label_smoothing must be in [0, 1], got {}", smoothing);
  }
  if (smoothing == 0) return labels;
  return labels * (1 - smoothing) + smoothing / cast(classes, labels.dtype());
}

}  // namespace

Tensor reduce_loss(const Tensor& losses, const LossOptions& options) {
  // 16 bits hold neither the sum nor the count of a large batch.
  if (losses.dtype() == DType::kFloat16 || losses.dtype() == DType::kBFloat16) {
    return cast(reduce_loss(cast(losses, DType::kFloat32), options), losses.dtype());
  }
  Tensor weights;
  if (options.weights.defined()) {
    weights = cast(options.weights, losses.dtype());
    if (weights.rank() > 0 && losses.rank() != kUnknown) {
      if (weights.rank() == losses.rank() + 1) weights = squeeze(weights, {-1});
      while (weights.rank() < losses.rank()) weights = expand_dims(weights, -1);
    }
  }
  Tensor weighted = weights.defined() ? losses * weights : losses;
  if (options.reduction == Reduction::kNone) return weighted;
  Tensor sum = reduce_sum(weighted);
  if (options.reduction == Reduction::kSum) return sum;
  if (options.reduction == Reduction::kWeightedMean && weights.defined()) {
    return divide_no_nan(sum, over_replicas(reduce_sum(broadcast_to(weights, shape_of(weighted)))));
  }
  return divide_no_nan(sum, cast(over_replicas(size_of(weighted)), sum.dtype()));
}

Tensor mean_squared_error(const Tensor& labels, const Tensor& predictions,
                          const LossOptions& options) {
  const auto [y, p] = aligned(labels, predictions);
  return mean_per_example(squared_difference(p, y), options);
}

Tensor mean_absolute_error(const Tensor& labels, const Tensor& predictions,
                           const LossOptions& options) {
  const auto [y, p] = aligned(labels, predictions);
  return mean_per_example(abs(p - y), options);
}

Tensor huber(const Tensor& labels, const Tensor& predictions, double delta,
             const LossOptions& options) {
  const auto [y, p] = aligned(labels, predictions);
  const Tensor error = abs(p - y);
  const Tensor near = minimum(error, delta);
  return mean_per_example(near * (error - 0.5 * near), options);
}

Tensor hinge(const Tensor& labels, const Tensor& predictions, const LossOptions& options) {
  const auto [y, p] = aligned(labels, predictions);
  return mean_per_example(maximum(1 - where(equal(y, 0), -1, y) * p, 0), options);
}

Tensor kl_divergence(const Tensor& labels, const Tensor& predictions, const LossOptions& options) {
  const auto [y, p] = aligned(labels, predictions);
  const Tensor truth = clip_by_value(y, kEpsilon, 1);
  return reduce_loss(reduce_sum(truth * log(truth / clip_by_value(p, kEpsilon, 1)), -1), options);
}

Tensor binary_crossentropy(const Tensor& labels, const Tensor& predictions,
                           const CrossEntropyOptions& options) {
  const auto [hard, p] = aligned(labels, predictions);
  const Tensor y = smoothed(hard, options.label_smoothing, 2);
  const LossOptions rest = {options.weights, options.reduction};
  if (options.from_logits) return mean_per_example(sigmoid_cross_entropy_with_logits(y, p), rest);
  const Tensor yes = within_bounds(p);
  return mean_per_example(-(y * log(yes + kEpsilon) + (1 - y) * log(1 - yes + kEpsilon)), rest);
}

Tensor categorical_crossentropy(const Tensor& labels, const Tensor& predictions,
                                const CrossEntropyOptions& options) {
  if (!labels.static_shape().is_compatible_with(predictions.static_shape())) {
    throw invalid_argument(
        "labels have shape {} but predictions {}; for labels that are indices, use "
        "sparse_categorical_crossentropy",
        labels.static_shape(), predictions.static_shape());
  }
  const Tensor y = smoothed(cast(labels, predictions.dtype()), options.label_smoothing,
                            shape_of(predictions)[-1]);
  const LossOptions rest = {options.weights, options.reduction};
  if (options.from_logits)
    return reduce_loss(softmax_cross_entropy_with_logits(y, predictions), rest);
  const Tensor p = within_bounds(predictions / reduce_sum(predictions, -1, {.keepdims = true}));
  return reduce_loss(-reduce_sum(y * log(p), -1), rest);
}

Tensor sparse_categorical_crossentropy(const Tensor& labels, const Tensor& predictions,
                                       const CrossEntropyOptions& options) {
  const Tensor indices = class_indices(labels, predictions);
  if (options.label_smoothing != 0) {
    return categorical_crossentropy(one_hot(indices, shape_of(predictions)[-1]), predictions,
                                    options);
  }
  const Tensor logits = options.from_logits ? predictions : log(within_bounds(predictions));
  return reduce_loss(sparse_softmax_cross_entropy_with_logits(indices, logits),
                     {options.weights, options.reduction});
}

Tensor sparse_categorical_accuracy(const Tensor& labels, const Tensor& scores,
                                   const LossOptions& options) {
  const Tensor hits = equal(class_indices(labels, scores), argmax(scores, -1));
  return reduce_loss(cast(hits, DType::kFloat32), options);
}

}  // namespace brook::nn
