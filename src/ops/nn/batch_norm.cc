// FusedBatchNorm and FusedBatchNormGrad, versions 1 to 3. The reserve spaces carry the batch's mean
// and its uncorrected variance, as those of TensorFlow's CPU kernels do.

#include "compute/nn/batch_norm.h"

#include <limits>

#include "compute/cast.h"
#include "compute/elementwise.h"
#include "ops/nn/batch_norm_gradient.h"
#include "ops/nn/families.h"
#include "ops/nn/sliding.h"

namespace brook::ops {
namespace {

// Sets output 0 to the shape of `image`, and the next `vectors` outputs to its channels.
void set_image_and_vectors(ShapeContext& c, const PartialShape& image, int scale, int vectors) {
  const int64_t channels = image.with_rank_at_least(4).dim(is_channels_first(c.attrs()) ? 1 : -1);
  const PartialShape vector = c.input(scale).merged_with({channels});
  c.set_output(0, image);
  for (int i = 1; i <= vectors; ++i) c.set_output(i, vector);
}

void batch_norm_shape(ShapeContext& c) { set_image_and_vectors(c, c.input(0), 1, 4); }

void batch_norm_grad_shape(ShapeContext& c) {
  set_image_and_vectors(c, c.input(0).merged_with(c.input(1)), 2, 2);
  c.set_output(3, {0});
  c.set_output(4, {0});
}

// Brings tensors to the form that the numerics take, float32 with channels last, and back.
class Normalizer {
 public:
  explicit Normalizer(const Attrs& attrs)
      : epsilon_(attrs["epsilon"].as_float()),
        is_training_(attrs["is_training"].as_bool()),
        channels_first_(is_channels_first(attrs)) {}

 protected:
  Value read_image(Value x, std::string_view name) const {
    if (x.rank() != 4 && x.rank() != 5) {
      throw invalid_argument("{} must have rank 4 or 5, got shape {}", name, x.shape());
    }
    return compute::cast(channels_first_ ? compute::to_channels_last(x) : x, DType::kFloat32);
  }

  static Value read_vector(const Value& vector, std::string_view name, const Value& image) {
    if (vector.shape() != Shape{image.dim(-1)}) {
      throw invalid_argument("{} must have one number for each of the {} channels, got shape {}",
                             name, image.dim(-1), vector.shape());
    }
    return compute::cast(vector, DType::kFloat32);
  }

  static void write(KernelContext& c, int output, const Value& x) {
    c.set_output(output, compute::cast(x, c.output_dtype(output)));
  }

  void write_image(KernelContext& c, const Value& x) const {
    write(c, 0, channels_first_ ? compute::to_channels_first(x) : x);
  }

  float epsilon_;
  bool is_training_;
  bool channels_first_;
};

class BatchNorm : Normalizer {
 public:
  explicit BatchNorm(const Attrs& attrs)
      : Normalizer(attrs), factor_(attrs["exponential_avg_factor"].as_float()) {}

  void operator()(KernelContext& c) const {
    const Value x = read_image(c.take_input(0), "x");
    const Value scale = read_vector(c.input(1), "scale", x);
    const Value offset = read_vector(c.input(2), "offset", x);
    compute::Moments running;
    if (!is_training_ || factor_ != 1) {
      running = {read_vector(c.input(3), "mean", x), read_vector(c.input(4), "variance", x)};
    }
    Value y = x.is_unique() ? x : Value(DType::kFloat32, x.shape());
    compute::Moments used = running;
    if (x.size() == 0) {
      Value undefined(DType::kFloat32, scale.shape());
      std::ranges::fill(undefined.mutable_elements<float>(),
                        std::numeric_limits<float>::quiet_NaN());
      used = running = {undefined, undefined};
    } else {
      if (is_training_) {
        used = compute::channel_moments(x);
        running = updated(running, used, x.size() / x.dim(-1));
      }
      compute::batch_norm(x, used, scale, offset, epsilon_, y);
    }
    write_image(c, y);
    write(c, 1, running.mean);
    write(c, 2, running.variance);
    write(c, 3, used.mean);
    write(c, 4, used.variance);
    if (c.num_outputs() == 6) c.set_output(5, Value::zeros(c.output_dtype(5), {}));
  }

 private:
  compute::Moments updated(const compute::Moments& running, const compute::Moments& batch,
                           int64_t pixels) const {
    const auto blend = [&](const Value& old, const Value& fresh, float correction) {
      Value result = fresh.clone();
      for (int64_t i = 0; i < result.size(); ++i) {
        float& moment = result.mutable_data<float>()[i];
        moment *= correction * factor_;
        if (old.defined()) moment += (1 - factor_) * old.data<float>()[i];
      }
      return result;
    };
    const float bessel =
        static_cast<float>(pixels) / static_cast<float>(std::max(pixels - 1, int64_t{1}));
    return {blend(running.mean, batch.mean, 1), blend(running.variance, batch.variance, bessel)};
  }

  float factor_;
};

struct BatchNormGrad : Normalizer {
  explicit BatchNormGrad(const Attrs& attrs) : Normalizer(attrs) {}

  void operator()(KernelContext& c) const {
    require_same_shape(c.input(0), "y_backprop", c.input(1), "x");
    const Value dy = read_image(c.input(0), "y_backprop");
    const Value x = read_image(c.input(1), "x");
    const Value scale = read_vector(c.input(2), "scale", x);
    const compute::Moments moments{read_vector(c.input(3), "reserve_space_1", x),
                                   read_vector(c.input(4), "reserve_space_2", x)};
    compute::BatchNormGradients gradients;
    if (x.size() == 0) {
      const Value zeros = Value::zeros(DType::kFloat32, scale.shape());
      gradients = {x, zeros, zeros};
    } else {
      gradients = compute::batch_norm_gradients(dy, x, moments, scale, epsilon_, is_training_);
    }
    write_image(c, gradients.x);
    write(c, 1, gradients.scale);
    write(c, 2, gradients.offset);
    for (const int unused : {3, 4}) c.allocate_output(unused, {0});
  }
};

// The op of the oldest frozen graphs, whose inputs are t, m, v, beta and gamma.
void global_normalization(KernelContext& c) {
  using compute::map;
  using enum compute::Elementwise;
  const Value& x = c.input(0);
  require_rank(x, 4, "t");
  for (int i = 1; i < c.num_inputs(); ++i) {
    if (c.input(i).shape() == Shape{x.dim(3)}) continue;
    throw invalid_argument("m, v, beta and gamma must have shape [{}], got {}", x.dim(3),
                           c.input(i).shape());
  }
  const Value epsilon = Value::number(x.dtype(), c.attrs()["variance_epsilon"].as_float());
  Value factor = map(kRsqrt, {map(kAdd, {c.input(2), epsilon})});
  if (c.attrs()["scale_after_normalization"].as_bool()) factor = map(kMul, {factor, c.input(4)});
  c.set_output(0, map(kAdd, {map(kMul, {map(kSub, {x, c.input(1)}), factor}), c.input(3)}));
}

Gradients global_normalization_gradient(const GradientContext& c) {
  const bool scales = c.attrs()["scale_after_normalization"].as_bool();
  const Tensor dy = c.output_gradient(0);
  const Tensor root = rsqrt(c.input(2) + c.attrs()["variance_epsilon"].as_float());
  const Tensor factor = scales ? root * c.input(4) : root;
  const Tensor total = reduce_sum(dy, {0, 1, 2});
  const Tensor moment = reduce_sum(dy * (c.input(0) - c.input(1)), {0, 1, 2});
  return {dy * factor, -total * factor, moment * factor * square(root) / -2, total,
          scales ? moment * root : Tensor()};
}

void add_version(OpRegistry& registry, int version) {
  const std::string suffix = version == 1 ? "" : format("V{}", version);
  const auto vector = [&](std::string_view name) {
    return format("{}: {}", name, version == 1 ? "T" : "U");
  };
  const auto reserve = [&](int number) { return vector(format("reserve_space_{}", number)); };
  const auto add_attrs = [&](OpBuilder& op, bool is_forward) {
    op.attr(version == 1 ? "T: {float}" : "T: {half, bfloat16, float}");
    if (version > 1) op.attr(version == 3 && is_forward ? "U: {bfloat16, float}" : "U: {float}");
    op.attr("epsilon: float = 0.0001");
    if (is_forward) op.attr("exponential_avg_factor: float = 1");
    op.attr(version == 3 ? "data_format: {'NHWC', 'NCHW', 'NDHWC', 'NCDHW'} = 'NHWC'"
                         : "data_format: {'NHWC', 'NCHW'} = 'NHWC'");
    op.attr("is_training: bool = true");
  };
  const int reserves = version == 3 ? 3 : 2;

  OpBuilder forward = registry.add("FusedBatchNorm" + suffix);
  forward.input("x: T");
  for (const char* name : {"scale", "offset", "mean", "variance"}) forward.input(vector(name));
  forward.output("y: T").output(vector("batch_mean")).output(vector("batch_variance"));
  for (int i = 1; i <= reserves; ++i) forward.output(reserve(i));
  add_attrs(forward, true);
  forward.shape(batch_norm_shape)
      .kernel<BatchNorm>()
      .gradient(batch_norm_gradient, {.inputs = {0, 1, 3, 4}, .outputs = {3, 4, 5}});

  OpBuilder backward = registry.add("FusedBatchNormGrad" + suffix);
  backward.input("y_backprop: T").input("x: T").input(version == 1 ? "scale: T" : "scale: float");
  for (int i = 1; i <= reserves; ++i) backward.input(reserve(i));
  backward.output("x_backprop: T");
  backward.output(vector("scale_backprop")).output(vector("offset_backprop"));
  backward.output(reserve(reserves + 1)).output(reserve(reserves + 2));
  add_attrs(backward, false);
  backward.shape(batch_norm_grad_shape)
      .kernel<BatchNormGrad>()
      .gradient(batch_norm_grad_gradient, {.inputs = IndexSet::all()});
}

}  // namespace

void register_batch_norm_ops(OpRegistry& registry) {
  for (const int version : {1, 2, 3}) add_version(registry, version);
  OpBuilder global = registry.add("BatchNormWithGlobalNormalization");
  for (const char* name : {"t", "m", "v", "beta", "gamma"}) global.input(format("{}: T", name));
  global.output("result: T")
      .attr("T: {numbertype}")
      .attr("variance_epsilon: float")
      .attr("scale_after_normalization: bool")
      .shape(unchanged_shape)
      .kernel(global_normalization)
      .gradient(global_normalization_gradient, {.inputs = {0, 1, 2, 4}});
}

}  // namespace brook::ops
