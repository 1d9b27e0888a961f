#pragma once

// Activation functions and cross-entropy losses, with the names and meanings of `tf.nn`.

#include "brook/tensor.h"

namespace brook {

BROOK_API Tensor relu(const Operand& x);
/// `x` limited to [0, 6].
BROOK_API Tensor relu6(const Operand& x);
/// `alpha * x` where `x` is negative.
BROOK_API Tensor leaky_relu(const Operand& x, float alpha = 0.2F);
BROOK_API Tensor elu(const Operand& x);
BROOK_API Tensor selu(const Operand& x);
/// `log(1 + exp(x))`, without overflow.
BROOK_API Tensor softplus(const Operand& x);
/// `x / (1 + abs(x))`.
BROOK_API Tensor softsign(const Operand& x);
/// `x * sigmoid(x)`, also known as swish.
BROOK_API Tensor silu(const Operand& x);

struct GeluOptions {
  bool approximate = false;  ///< Uses the formula with `tanh`, as BERT and GPT-2 do.
};

/// `x` times the standard normal distribution function of `x`.
BROOK_API Tensor gelu(const Operand& x, GeluOptions = {});

/// A negative `axis` counts from the end.
BROOK_API Tensor softmax(const Operand& logits, int axis = -1);
BROOK_API Tensor log_softmax(const Operand& logits, int axis = -1);

struct BiasAddOptions {
  bool channels_first = false;  ///< The channels are axis 1, not the last axis.
};

/// Adds a vector with an entry for each channel of `x`, which has rank 2 or more.
BROOK_API Tensor bias_add(const Operand& x, const Operand& bias, BiasAddOptions = {});

/// The loss for each distribution over the last axis, which the result lacks. `labels` has the
/// shape of `logits`, and sums to 1 along that axis.
BROOK_API Tensor softmax_cross_entropy_with_logits(const Operand& labels, const Operand& logits);
/// The same for integer `labels`, each the index of a class, in the shape of the result. Throws
/// `kInvalidArgument` for one that is out of range.
BROOK_API Tensor sparse_softmax_cross_entropy_with_logits(const Operand& labels,
                                                          const Operand& logits);
/// The loss for each element as a yes-or-no question of its own, with `labels` in [0, 1].
BROOK_API Tensor sigmoid_cross_entropy_with_logits(const Operand& labels, const Operand& logits);

}  // namespace brook
