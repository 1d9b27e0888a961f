// Softmax along the last axis, and the cross-entropy losses built on it.

#include "compute/softmax.h"

#include "compute/cast.h"
#include "compute/copy.h"
#include "compute/reduce.h"
#include "ops/math/elementwise.h"

namespace brook::ops::math {
namespace {

using enum Elementwise;

void softmax_shape(ShapeContext& c) { c.set_output(0, c.input(0).with_rank_at_least(1)); }

template <void (*kCompute)(const Value&, Value&)>
void softmax_kernel(KernelContext& c) {
  const Value& logits = c.input(0);
  require_rank_at_least(logits, 1, "logits");
  kCompute(logits, c.reuse_input_or_allocate({0}, 0, logits.shape()));
}

Tensor row_sums(const Tensor& x) { return reduce_sum(x, -1, {.keepdims = true}); }

Tensor softmax_backward(const Tensor& y, const Tensor& dy) { return (dy - row_sums(dy * y)) * y; }

Gradients softmax_gradient(const GradientContext& c) {
  return {softmax_backward(c.output(0), c.output_gradient(0))};
}

Gradients log_softmax_gradient(const GradientContext& c) {
  const Tensor dy = c.output_gradient(0);
  return {dy - row_sums(dy) * exp(c.output(0))};
}

// A new tensor, in float32 for the half types.
Value log_probabilities(const Value& logits) {
  const Value wide = compute::cast(logits, arithmetic_dtype(logits.dtype()));
  Value out(wide.dtype(), wide.shape());
  compute::log_softmax(wide, out);
  return out;
}

void set_loss_shapes(ShapeContext& c, const PartialShape& matrix) {
  c.set_output(0, {matrix.dim(0)});
  c.set_output(1, matrix);
}

void cross_entropy_shape(ShapeContext& c) {
  set_loss_shapes(c, broadcast_shapes(c.input(0), c.input(1)).with_rank(2));
}

void cross_entropy_kernel(KernelContext& c) {
  const Shape shape = broadcast_shapes(c.input(0).shape(), c.input(1).shape());
  if (shape.rank() != 2) {
    throw invalid_argument("features and labels must broadcast to a matrix, got shapes {} and {}",
                           c.input(0).shape(), c.input(1).shape());
  }
  const DType dtype = c.output_dtype(0);
  const Value logs = log_probabilities(compute::broadcast_to(c.input(0), shape));
  const Value labels = compute::cast(c.input(1), logs.dtype());
  const Value likelihood =
      compute::reduce(compute::Reduction::kSum, compute::map(kMul, {labels, logs}), Dims{1});
  const Value loss = compute::map(kSub, {Value::zeros(logs.dtype(), {}), likelihood});
  c.set_output(0, compute::cast(loss, dtype).reshaped({shape[0]}));
  if (!c.is_output_used(1)) return;
  c.set_output(1, compute::cast(compute::map(kSub, {compute::map(kExp, {logs}), labels}), dtype));
}

void sparse_cross_entropy_shape(ShapeContext& c) {
  set_loss_shapes(c,
                  c.input(0).with_rank(2).merged_with({c.input(1).with_rank(1).dim(0), kUnknown}));
}

void check_labels(const Value& logits, const Value& labels) {
  require_rank(logits, 2, "features");
  require_rank(labels, 1, "labels");
  if (labels.size() != logits.dim(0)) {
    throw invalid_argument("features of shape {} need a label for each row, got {}", logits.shape(),
                           labels.size());
  }
  if (logits.dim(1) == 0)
    throw invalid_argument("features must have a class, got shape {}", logits.shape());
  for (int64_t i = 0; i < labels.size(); ++i) {
    const int64_t label = labels.int_at(i);
    if (label < 0 || label >= logits.dim(1)) {
      throw invalid_argument("labels[{}] is {}, which is not in [0, {})", i, label, logits.dim(1));
    }
  }
}

void sparse_cross_entropy_kernel(KernelContext& c) {
  const Value& labels = c.input(1);
  check_labels(c.input(0), labels);
  Value table = log_probabilities(c.input(0));
  Value loss(table.dtype(), labels.shape());
  const auto place = [&](int64_t row) { return row * table.dim(1) + labels.int_at(row); };
  dispatch(kFloatTypes, table.dtype(), [&]<class T>() {
    T* entries = table.mutable_data<T>();
    for (int64_t i = 0; i < labels.size(); ++i) loss.mutable_data<T>()[i] = 0 - entries[place(i)];
    if (!c.is_output_used(1)) return;
    const Value* const logs[] = {&table};
    compute::map_into(kExp, logs, table);
    for (int64_t i = 0; i < labels.size(); ++i) entries[place(i)] -= 1;
    c.set_output(1, compute::cast(table, c.output_dtype(1)));
  });
  c.set_output(0, compute::cast(loss, c.output_dtype(0)));
}

// Output 1 is the gradient of the loss, so it has a gradient itself only at second order.
Tensor logits_gradient(const GradientContext& c, FunctionRef<Tensor()> logits) {
  const Tensor first_order = expand_dims(c.output_gradient(0), -1) * c.output(1);
  if (c.raw_output_gradient(1).is_none()) return first_order;
  return first_order + softmax_backward(op("Softmax", {logits()}), c.output_gradient(1));
}

Gradients sparse_cross_entropy_gradient(const GradientContext& c) {
  return {logits_gradient(c, [&] { return c.input(0); })};
}

Gradients cross_entropy_gradient(const GradientContext& c) {
  const auto logits = [&] { return broadcast_to(c.input(0), shape_of(c.output(1))); };
  const auto summed_to_input = [&](int i, const Tensor& full) {
    const PartialShape shape = c.static_input_shape(i);
    if (shape.is_fully_known() && shape == full.static_shape()) return full;
    const Tensor axes = op("BroadcastGradientArgs", {c.input_shape(i), shape_of(full)});
    return reshape(reduce_sum(full, axes), c.input_shape(i));
  };
  Gradients gradients(2);
  if (c.needs(0)) gradients[0] = summed_to_input(0, logits_gradient(c, logits));
  if (c.needs(1)) {
    Tensor full = expand_dims(-c.output_gradient(0), -1) * op("LogSoftmax", {logits()});
    if (!c.raw_output_gradient(1).is_none()) full = full - c.output_gradient(1);
    gradients[1] = summed_to_input(1, full);
  }
  return gradients;
}

}  // namespace

void register_softmax_ops(OpRegistry& registry) {
  registry.add("Softmax")
      .input("logits: T")
      .output("softmax: T")
      .attr(kFloats)
      .shape(softmax_shape)
      .kernel(softmax_kernel<compute::softmax>)
      .gradient(softmax_gradient, kKeepsOutput);
  registry.add("LogSoftmax")
      .input("logits: T")
      .output("logsoftmax: T")
      .attr(kFloats)
      .shape(softmax_shape)
      .kernel(softmax_kernel<compute::log_softmax>)
      .gradient(log_softmax_gradient, kKeepsOutput);

  const auto add_loss = [&](std::string_view name, std::string_view labels,
                            GradientFunction gradient) {
    return registry.add(name)
        .input("features: T")
        .input(labels)
        .output("loss: T")
        .output("backprop: T")
        .attr(kFloats)
        .gradient(gradient, {.inputs = {0}, .outputs = {1}});
  };
  add_loss("SoftmaxCrossEntropyWithLogits", "labels: T", cross_entropy_gradient)
      .shape(cross_entropy_shape)
      .kernel(cross_entropy_kernel);
  add_loss("SparseSoftmaxCrossEntropyWithLogits", "labels: Tlabels", sparse_cross_entropy_gradient)
      .attr("Tlabels: {int32, int64} = int64")
      .shape(sparse_cross_entropy_shape)
      .kernel(sparse_cross_entropy_kernel);
}

}  // namespace brook::ops::math
