#pragma once

// Losses, with the formulas of Keras 2. Each gives one number for each example, over the last axis
// of `predictions`, and then by default their mean. Labels are cast to the dtype of the
// predictions, and may lack a last axis of size 1.

#include "brook/tensor.h"

namespace brook::nn {

enum class Reduction {
  kMean,          ///< Divides the sum by the number of examples, whatever their weights.
  kWeightedMean,  ///< Divides it by the sum of the weights, as a mask for padding needs.
  kSum,
  kNone,
};

struct LossOptions {
  /// A factor for each example, or for each index along the first few axes.
  Tensor weights = {};
  Reduction reduction = Reduction::kMean;
};

/// Weights and reduces the losses of single examples, for a loss of your own.
BROOK_API Tensor reduce_loss(const Tensor& losses, const LossOptions& = {});

BROOK_API Tensor mean_squared_error(const Tensor& labels, const Tensor& predictions,
                                    const LossOptions& = {});
BROOK_API Tensor mean_absolute_error(const Tensor& labels, const Tensor& predictions,
                                     const LossOptions& = {});
/// Half the square of an error up to `delta`, and a straight line beyond.
BROOK_API Tensor huber(const Tensor& labels, const Tensor& predictions, double delta = 1,
                       const LossOptions& = {});
/// `max(1 - label * prediction, 0)`, for labels of 1 and either -1 or 0.
BROOK_API Tensor hinge(const Tensor& labels, const Tensor& predictions, const LossOptions& = {});
BROOK_API Tensor kl_divergence(const Tensor& labels, const Tensor& predictions,
                               const LossOptions& = {});

struct CrossEntropyOptions {
  /// Whether the predictions are logits, which is more exact. Probabilities are kept 1e-7 away from
  /// 0 and 1.
  bool from_logits = false;
  /// The share of each label that is spread evenly over all classes.
  double label_smoothing = 0;
  Tensor weights = {};
  Reduction reduction = Reduction::kMean;
};

/// Each element is a yes-or-no question of its own.
BROOK_API Tensor binary_crossentropy(const Tensor& labels, const Tensor& predictions,
                                     const CrossEntropyOptions& = {});
/// Labels are distributions over the last axis.
BROOK_API Tensor categorical_crossentropy(const Tensor& labels, const Tensor& predictions,
                                          const CrossEntropyOptions& = {});
/// Labels are indices along the last axis.
BROOK_API Tensor sparse_categorical_crossentropy(const Tensor& labels, const Tensor& predictions,
                                                 const CrossEntropyOptions& = {});

/// No loss, but a measure: 1 where the highest score is at the label's index, and 0 elsewhere.
BROOK_API Tensor sparse_categorical_accuracy(const Tensor& labels, const Tensor& scores,
                                             const LossOptions& = {});

}  // namespace brook::nn
