#include "ops/nn/batch_norm_gradient.h"

#include "ops/nn/sliding.h"

namespace brook::ops {
namespace {

Tensor to_float(const Tensor& x) { return cast(x, DType::kFloat32); }

// Moves between images and vectors that have a number for each channel.
class Channels {
 public:
  Channels(const GradientContext& c, int image_input) {
    const PartialShape image = c.static_input_shape(image_input);
    const auto named_rank = static_cast<int>(c.attrs()["data_format"].as_string().size());
    const int rank = image.has_rank() ? image.rank() : named_rank;
    const int channel_axis = is_channels_first(c.attrs()) ? 1 : rank - 1;
    for (int axis = 0; axis < rank; ++axis) {
      shape_.push_back(axis == channel_axis ? -1 : 1);
      if (axis != channel_axis) other_axes_.push_back(axis);
    }
  }

  // These three broadcast against an image.
  Tensor spread(const Tensor& vector) const { return reshape(to_float(vector), shape_); }
  Tensor sum(const Tensor& x) const { return reduce_sum(x, other_axes_, {.keepdims = true}); }
  Tensor mean(const Tensor& x) const { return reduce_mean(x, other_axes_, {.keepdims = true}); }
  Tensor pixels(const Tensor& x) const {
    return to_float(reduce_prod(gather(shape_of(x), other_axes_)));
  }

 private:
  std::vector<int64_t> shape_;
  std::vector<int64_t> other_axes_;
};

Tensor as_vector(const Tensor& x) { return reshape(x, {-1}); }

Tensor sum_of(const Tensor& a, const Tensor& b) {
  if (!a.defined() || !b.defined()) return a.defined() ? a : b;
  return a + b;
}

// The gradient of one of the outputs that hold moments; undefined if nothing depends on it.
Tensor moment_gradient(const GradientContext& c, int output) {
  const Gradient gradient = c.raw_output_gradient(output);
  return gradient.is_none() ? Tensor() : to_float(gradient.dense());
}

// Adds what flows back from the updated running mean and variance.
void add_running_gradients(const GradientContext& c, std::vector<Tensor>& gradients) {
  const float factor = c.attrs()["exponential_avg_factor"].as_float();
  const Channels channels(c, 0);
  for (const int output : {1, 2}) {
    const Tensor incoming = moment_gradient(c, output);
    if (!incoming.defined()) continue;
    if (factor != 1) gradients[output + 2] = incoming * (1 - factor);
    const Tensor x = to_float(c.input(0));
    const Tensor pixels = channels.pixels(x);
    const Tensor slope =
        output == 1 ? ones_like(x) / pixels : 2 * (x - channels.mean(x)) / maximum(pixels - 1, 1);
    gradients[0] = to_float(gradients[0]) + channels.spread(incoming * factor) * slope;
  }
}

Gradients in_input_dtypes(const GradientContext& c, const std::vector<Tensor>& gradients) {
  Gradients result;
  for (const Tensor& gradient : gradients) {
    const DType dtype = c.input_dtype(static_cast<int>(result.size()));
    result.emplace_back(gradient.defined() ? cast(gradient, dtype) : Tensor());
  }
  return result;
}

}  // namespace

Gradients batch_norm_gradient(const GradientContext& c) {
  const bool is_training = c.attrs()["is_training"].as_bool();
  const Tensor scale = to_float(c.input(1));
  // The moments that were used: the batch's own, or the given ones.
  const Tensor mean = to_float(is_training ? c.output(3) : c.input(3));
  const Tensor variance = to_float(is_training ? c.output(4) : c.input(4));
  Operands inputs = {c.output_gradient(0), c.input(0), scale, mean, variance};
  if (c.num_outputs() == 6) inputs.push_back(to_float(c.output(5)));
  const std::string version = c.op().substr(std::string_view("FusedBatchNorm").size());
  std::vector<Tensor> gradients =
      apply_op("FusedBatchNormGrad" + version, inputs,
               c.attrs().only({"epsilon", "data_format", "is_training"}));
  gradients[3] = gradients[4] = Tensor();
  if (is_training) {
    add_running_gradients(c, gradients);
  } else if (c.needs(3) || c.needs(4)) {
    const Tensor smoothed = variance + c.attrs()["epsilon"].as_float();
    gradients[3] = sum_of(-gradients[2] * scale * rsqrt(smoothed), moment_gradient(c, 1));
    gradients[4] = sum_of(-0.5 * gradients[1] * scale / smoothed, moment_gradient(c, 2));
  }
  return in_input_dtypes(c, gradients);
}

// With r = 1 / sqrt(variance + epsilon) and n = (x - mean) * r, the op gives
//
//     dx = scale * r * P(dy),   dscale = sum(dy * n),   doffset = sum(dy).
//
// In training P(v) = v - mean(v) - n * mean(v * n), which is its own adjoint, and a change v of x
// changes n by r * P(v); the moments are then taken from x. Otherwise P changes nothing.
Gradients batch_norm_grad_gradient(const GradientContext& c) {
  const bool is_training = c.attrs()["is_training"].as_bool();
  const Channels channels(c, 1);
  const Tensor dy = to_float(c.input(0));
  const Tensor x = to_float(c.input(1));
  const Tensor scale = channels.spread(c.input(2));
  const Tensor centered = x - (is_training ? channels.mean(x) : channels.spread(c.input(3)));
  const Tensor variance =
      is_training ? channels.mean(square(centered)) : channels.spread(c.input(4));
  const Tensor r = rsqrt(variance + c.attrs()["epsilon"].as_float());
  const Tensor n = centered * r;
  const auto project = [&](const Tensor& v) {
    return is_training ? v - channels.mean(v) - n * channels.mean(v * n) : v;
  };

  const Tensor of_dx = to_float(c.output_gradient(0));
  const Tensor of_dscale = channels.spread(c.output_gradient(1));
  const Tensor of_doffset = channels.spread(c.output_gradient(2));
  const Tensor overlap = channels.sum(of_dx * project(dy));
  const Tensor for_dy = scale * r * project(of_dx) + of_dscale * n + of_doffset;
  const Tensor for_scale = as_vector(r * overlap);
  if (is_training) {
    const Tensor for_n =
        of_dscale * dy -
        scale * r * (of_dx * channels.mean(dy * n) + dy * channels.mean(of_dx * n));
    const Tensor for_x = r * project(for_n) - scale * square(r) * overlap / channels.pixels(x) * n;
    return in_input_dtypes(c, {for_dy, for_x, for_scale});
  }
  const Tensor for_x = of_dscale * dy * r;
  const Tensor for_variance =
      -0.5 * square(r) * (scale * r * overlap + of_dscale * channels.sum(dy * n));
  return in_input_dtypes(
      c, {for_dy, for_x, for_scale, as_vector(-channels.sum(for_x)), as_vector(for_variance)});
}

}  // namespace brook::ops
