#include "brook/activations.h"

#include <numbers>

#include "brook/array.h"
#include "brook/math.h"
#include "core/errors.h"
#include "graph/apply.h"

namespace brook {
namespace {

// Applies an op that works along the last axis to another one, by swapping the two.
Tensor along_axis(std::string_view name, const Operand& logits, int axis) {
  const Tensor x = logits.tensor();
  if (x.rank() != kUnknown && normalize_axis(axis, x.rank()) == x.rank() - 1) axis = -1;
  if (axis == -1) return op(name, {logits});
  const Tensor rank = x.rank() == kUnknown ? rank_of(x) : tensor(x.rank());
  const Tensor axes = range(rank);
  const Tensor chosen = axes[axis];
  const Tensor last = rank - 1;
  const Tensor swap = where(equal(axes, chosen), last, where(equal(axes, last), chosen, axes));
  return transpose(op(name, {transpose(logits, swap)}), swap);
}

// The loss ops take a matrix, so the axes before the classes are merged into one.
Tensor loss_of_rows(std::string_view name, const Operand& labels, const Operand& logits,
                    bool labels_have_classes) {
  const Tensor x = logits.tensor();
  if (x.rank() == 2) return op(name, {logits, labels});
  if (x.rank() == 0) throw invalid_argument("logits must have rank 1 or more, got a scalar");
  const Tensor shape = shape_of(x);
  const Tensor batch = subscript(shape, {{{}, -1}});
  const Tensor matrix = stack({reduce_prod(batch), shape[-1]});
  const Tensor given = labels.tensor(labels_have_classes ? x.dtype() : DType::kInt64);
  if (!labels_have_classes &&
      !x.static_shape().slice(0, -1).is_compatible_with(given.static_shape())) {
    throw invalid_argument("logits of shape {} need one label for each row, but got shape {}",
                           x.static_shape(), given.static_shape());
  }
  const Tensor rows = labels_have_classes ? reshape(broadcast_to(given, shape), matrix)
                                          : reshape(broadcast_to(given, batch), {-1});
  return reshape(op(name, {reshape(logits, matrix), rows}), batch);
}

}  // namespace

Tensor relu(const Operand& x) { return op("Relu", {x}); }
Tensor relu6(const Operand& x) { return op("Relu6", {x}); }
Tensor leaky_relu(const Operand& x, float alpha) {
  return op("LeakyRelu", {x}, {{"alpha", alpha}});
}
Tensor elu(const Operand& x) { return op("Elu", {x}); }
Tensor selu(const Operand& x) { return op("Selu", {x}); }
Tensor softplus(const Operand& x) { return op("Softplus", {x}); }
Tensor softsign(const Operand& x) { return op("Softsign", {x}); }
Tensor silu(const Operand& x) { return x * op("Sigmoid", {x}); }

Tensor gelu(const Operand& x, GeluOptions options) {
  using std::numbers::sqrt2;
  // Unlike 1 + erf, erfc keeps its precision for negative x.
  if (!options.approximate) return x * 0.5 * erfc(x * (-1 / sqrt2));
  const Tensor cubic = x + 0.044715 * pow(x, 3);
  return x * 0.5 * (1 + tanh(cubic * (sqrt2 * std::numbers::inv_sqrtpi)));
}

Tensor softmax(const Operand& logits, int axis) { return along_axis("Softmax", logits, axis); }

Tensor log_softmax(const Operand& logits, int axis) {
  return along_axis("LogSoftmax", logits, axis);
}

Tensor bias_add(const Operand& x, const Operand& bias, BiasAddOptions options) {
  return op("BiasAdd", {x, bias}, {{"data_format", options.channels_first ? "NCHW" : "NHWC"}});
}

Tensor softmax_cross_entropy_with_logits(const Operand& labels, const Operand& logits) {
  return loss_of_rows("SoftmaxCrossEntropyWithLogits", labels, logits, true);
}

Tensor sparse_softmax_cross_entropy_with_logits(const Operand& labels, const Operand& logits) {
  return loss_of_rows("SparseSoftmaxCrossEntropyWithLogits", labels, logits, false);
}

Tensor sigmoid_cross_entropy_with_logits(const Operand& labels, const Operand& logits) {
  return labels * softplus(-logits) +
         (1 - labels.tensor(logits.tensor().dtype())) * softplus(logits);
}

}  // namespace brook
