// LRN and LRNGrad: y = x / norm^beta, where norm = bias + alpha * (the nearby channels' squares).

#include "brook/einsum.h"
#include "compute/cast.h"
#include "compute/elementwise.h"
#include "compute/nn/convolution.h"
#include "ops/nn/families.h"
#include "ops/op.h"

namespace brook::ops {
namespace {

using compute::map;
using enum compute::Elementwise;

// The arithmetic is done in float32, on matrices [pixels, channels].
class LocalResponse {
 public:
  explicit LocalResponse(const Attrs& attrs)
      : radius_(attrs["depth_radius"].as_int()),
        bias_(attrs["bias"].as_float()),
        alpha_(attrs["alpha"].as_float()),
        beta_(attrs["beta"].as_float()) {
    if (radius_ < 0) throw invalid_argument("depth_radius must not be negative, got {}", radius_);
  }

  void operator()(KernelContext& c) const {
    require_rank(c.input(0), 4, "the input");
    for (int i = 1; i < c.num_inputs(); ++i) {
      require_same_shape(c.input(0), "input_grads", c.input(i),
                         i == 1 ? "input_image" : "output_image");
    }
    if (c.input(0).size() == 0) return c.set_output(0, c.input(0));
    const auto read = [&](int i) {
      const Value& x = c.input(i);
      return compute::cast(x, DType::kFloat32).reshaped({x.size() / x.dim(3), x.dim(3)});
    };
    const Value result =
        c.num_inputs() == 1 ? forward(read(0)) : backward(read(0), read(1), read(2));
    c.set_output(0, compute::cast(result, c.output_dtype(0)).reshaped(c.input(0).shape()));
  }

 private:
  Value forward(const Value& x) const { return map(kMul, {x, factors(norms(x))}); }

  Value backward(const Value& dy, const Value& x, const Value& y) const {
    const Value norm = norms(x);
    const Value shared = window_sums(map(kDiv, {map(kMul, {dy, y}), norm}), -2 * alpha_ * beta_);
    return map(kAdd, {map(kMul, {dy, factors(norm)}), map(kMul, {x, shared})});
  }

  // Each channel's neighbours, times `weight`: a convolution along the channels.
  Value window_sums(const Value& x, float weight) const {
    const int64_t channels = x.dim(1);
    const int64_t radius = std::min(radius_, channels - 1);
    const compute::WindowAxis axis{channels, channels, 2 * radius + 1, 1, 1, radius};
    const compute::Convolution convolution{.window = {.batch = x.dim(0), .axes = {axis}},
                                           .output_channels = 1};
    Value filter(DType::kFloat32, convolution.filter_shape());
    std::ranges::fill(filter.mutable_elements<float>(), weight);
    return compute::ConvolutionPlan(convolution, compute::ConvolutionPass::kOutput)
        .run(x.reshaped(convolution.input_shape()), filter)
        .reshaped(x.shape());
  }

  Value norms(const Value& x) const {
    return map(kAdd, {window_sums(map(kSquare, {x}), alpha_), Value::scalar(bias_)});
  }

  // norm^-beta. The usual exponents are far cheaper as roots.
  Value factors(const Value& norm) const {
    if (beta_ == 0.5F) return map(kRsqrt, {norm});
    if (beta_ != 0.75F) return map(kPow, {norm, Value::scalar(-beta_)});
    const Value root = map(kRsqrt, {norm});
    return map(kMul, {root, map(kSqrt, {root})});
  }

  int64_t radius_;
  float bias_;
  float alpha_;
  float beta_;
};

Gradients lrn_gradient(const GradientContext& c) {
  return {op("LRNGrad", {c.output_gradient(0), c.input(0), c.output(0)},
             c.attrs().only({"depth_radius", "bias", "alpha", "beta"}))};
}

// LRNGrad is dy * norm^-beta - 2 alpha beta x * window(dy * y / norm).
Gradients lrn_grad_gradient(const GradientContext& c) {
  const Tensor dy = c.input(0);
  const Tensor x = c.input(1);
  const Tensor y = c.input(2);
  const Tensor incoming = c.output_gradient(0);
  const float alpha = c.attrs()["alpha"].as_float();
  const float beta = c.attrs()["beta"].as_float();
  const Tensor channels = range(cast(c.input_shape(1)[3], DType::kInt64));
  const Tensor distances = abs(expand_dims(channels, 1) - channels);
  const Tensor band = cast(distances <= c.attrs()["depth_radius"].as_int(), x.dtype());
  const auto window = [&](const Tensor& t) { return einsum("bhwi,ij->bhwj", t, band); };

  const Tensor norm = window(square(x)) * alpha + c.attrs()["bias"].as_float();
  const Tensor direct = incoming * pow(norm, -beta);
  const Tensor shared = window(incoming * x) * (-2 * alpha * beta) / norm;
  const Tensor minus_dnorm = (direct * beta + shared * y) * dy / norm;
  const Tensor dx =
      (incoming * window(dy * y / norm) * beta + x * window(minus_dnorm)) * (-2 * alpha);
  return {direct + shared * y, dx, shared * dy};
}

void finish(OpBuilder& op) {
  op.output("output: T")
      .attr("depth_radius: int = 5")
      .attr("bias: float = 1")
      .attr("alpha: float = 1")
      .attr("beta: float = 0.5")
      .attr("T: {half, bfloat16, float} = float")
      .shape([](ShapeContext& c) { c.set_output(0, c.input(0).with_rank(4)); })
      .kernel<LocalResponse>();
}

}  // namespace

void register_local_response_ops(OpRegistry& registry) {
  finish(registry.add("LRN")
             .input("input: T")
             .gradient(lrn_gradient, {.inputs = {0}, .outputs = {0}}));
  finish(registry.add("LRNGrad")
             .input("input_grads: T")
             .input("input_image: T")
             .input("output_image: T")
             .gradient(lrn_grad_gradient, {.inputs = IndexSet::all()}));
}

}  // namespace brook::ops
