// The free functions of brook/math.h and brook/activations.h.

#include "brook/activations.h"
#include "support/testing.h"

namespace brook::testing {
namespace {

using C = std::complex<float>;

TEST(MathFunctions, ApplyTheOpOfTheirName) {
  const Tensor x = tensor({0.25F, -0.5F, 0.75F, 2.5F, 7.F, 0.F, kInfinity, kNaN});
  const Tensor y = tensor({2.F, 0.F, 0.75F, -3.F, 4.F, 1.F, 1.F, 1.F});
  const std::pair<const char*, Tensor (*)(const Tensor&, std::source_location)> unary[] = {
      {"Neg", negative},    {"Abs", abs},           {"Sign", sign},   {"Reciprocal", reciprocal},
      {"Square", square},   {"Sqrt", sqrt},         {"Rsqrt", rsqrt}, {"Exp", exp},
      {"Expm1", expm1},     {"Log", log},           {"Log1p", log1p}, {"Sin", sin},
      {"Cos", cos},         {"Tan", tan},           {"Asin", asin},   {"Acos", acos},
      {"Atan", atan},       {"Sinh", sinh},         {"Cosh", cosh},   {"Tanh", tanh},
      {"Sigmoid", sigmoid}, {"Erf", erf},           {"Erfc", erfc},   {"Lgamma", lgamma},
      {"Floor", floor},     {"Ceil", ceil},         {"Round", round}, {"IsNan", is_nan},
      {"IsInf", is_inf},    {"IsFinite", is_finite}};
  for (const auto& [name, function] : unary) expect_close(function(x, {}), raw_op(name, {x})[0], 0);

  const std::pair<const char*, Tensor (*)(const Operand&)> activations[] = {
      {"Relu", relu}, {"Relu6", relu6},       {"Elu", elu},
      {"Selu", selu}, {"Softplus", softplus}, {"Softsign", softsign}};
  for (const auto& [name, function] : activations)
    expect_close(function(x), raw_op(name, {x})[0], 0);

  const std::pair<const char*, Tensor (*)(const Operand&, const Operand&)> binary[] = {
      {"AddV2", add}, {"Sub", subtract}, {"Mul", multiply}, {"RealDiv", divide},
      {"DivNoNan", divide_no_nan}, {"FloorDiv", floordiv}, {"FloorMod", floormod}, {"Pow", pow},
      {"Maximum", maximum}, {"Minimum", minimum}, {"SquaredDifference", squared_difference},
      {"Atan2", atan2}, {"Equal", equal}, {"NotEqual", not_equal},
      {"Less", operator<},
       {"LessEqual", operator<= }, {"Greater", operator> }, {"GreaterEqual", operator>= } };
  for (const auto& [name, function] : binary)
    expect_close(function(x, y), raw_op(name, {x, y})[0], 0);
}

TEST(MathFunctions, ChooseTheOpThatSuitsTheDType) {
  expect_close(tensor({1, 3}) / 2, tensor({0.5, 1.5}));
  expect_close(tensor<int8_t>({1, 3}) / 2, tensor({0.5F, 1.5F}));
  expect_error(StatusCode::kInvalidArgument, "cast one", [] { tensor(1) / tensor(1.F); });
  expect_close(tensor("a") + tensor("b"), tensor("ab"));
  expect_close((tensor(12) & 10) | ~tensor(-2), tensor(9));
  const Tensor flags = tensor({true, false});
  expect_close((flags & true) | ~tensor(true), flags);
  expect_close(logical_or(logical_not(flags), logical_and(flags, false)), ~flags);
  expect_close(abs(tensor(C(3, 4))), tensor(5.F));
  expect_close(conj(make_complex(tensor(3.F), 4)), tensor(C(3, -4)));
  expect_close(real(tensor(C(3, 4))) - imag(tensor(C(3, 4))), tensor(-1.F));
  expect_close(imag(tensor(2.F)), tensor(0.F));
}

TEST(MathFunctions, ReduceNoneSomeOrAllAxes) {
  const Tensor x = tensor({1.F, 2.F, 3.F, 6.F}, {2, 2});
  expect_close(reduce_mean(x), tensor(3.F));
  expect_close(reduce_prod(x, {}), x);
  expect_close(reduce_prod(x, -1, {.keepdims = true}), tensor({2.F, 18.F}, {2, 1}));
  expect_close(reduce_all(x > 1, 0), tensor({false, true}));
  expect_close(reduce_any(x > 2, tensor({1})), tensor({false, true}));
  expect_close(cumprod(x, 1, {.exclusive = true}), tensor({1.F, 1.F, 1.F, 3.F}, {2, 2}));
  expect_close(add_n({x, x, x}), x * 3);
}

TEST(MathFunctions, LogSumExpDoesNotOverflow) {
  const Tensor x = tensor({500.F, 500.F, -kInfinity, -kInfinity, kInfinity, 0.F}, {3, 2});
  expect_close(reduce_logsumexp(x, 1), tensor({500 + std::log(2.F), -kInfinity, kInfinity}));
}

TEST(MathFunctions, PassTheirOptionsOn) {
  const Tensor x = tensor({-4.F, 2.F, 3.F, 6.F}, {1, 2, 2});
  expect_close(clip_by_value(x, 0, 5), tensor({0.F, 2.F, 3.F, 5.F}, {1, 2, 2}));
  expect_close(leaky_relu(x, 0.5F), tensor({-2.F, 2.F, 3.F, 6.F}, {1, 2, 2}));
  expect_close(bias_add(x, tensor({0.F, 1.F}), {.channels_first = true}),
               tensor({-4.F, 2.F, 4.F, 7.F}, {1, 2, 2}));
}

Tensor logits() { return random_tensor(DType::kFloat64, {2, 3, 4}, {.low = -4, .high = 4}); }

Tensor normalized(const Tensor& x, int axis) { return x / reduce_sum(x, axis, {.keepdims = true}); }

TEST(Activations, SiluAndGeluFollowTheirDefinitions) {
  const Tensor x = logits();
  expect_close(silu(x), x / (1 + exp(-x)));
  expect_close(gelu(x), x * (1 + erf(x / std::sqrt(2))) / 2);
  expect_close(gelu(x, {.approximate = true}), gelu(x), 2e-4);
  EXPECT_NEAR(gelu(tensor(1.0), {.approximate = true}).item<double>(), 0.841192, 1e-6);
}

TEST(Activations, SoftmaxTakesAnyAxis) {
  for (int axis = -3; axis < 3; ++axis) {
    expect_close(softmax(logits(), axis), normalized(exp(logits()), axis));
    expect_close(log_softmax(logits(), axis), log(normalized(exp(logits()), axis)));
  }
  expect_error(StatusCode::kInvalidArgument, "axis 3", [] { softmax(logits(), 3); });
}

TEST(Activations, CrossEntropiesTakeAnyRank) {
  const Tensor classes = tensor({0, 3, 1, 2, 2, 0}, {2, 3});
  const Tensor labels = one_hot(classes, 4, DType::kFloat64);
  const Tensor expected = -log(reduce_sum(labels * normalized(exp(logits()), -1), -1));
  expect_close(softmax_cross_entropy_with_logits(labels, logits()), expected);
  expect_close(sparse_softmax_cross_entropy_with_logits(classes, logits()), expected);
  expect_close(sparse_softmax_cross_entropy_with_logits(3, logits()[0][1]), expected[0][1]);
}

TEST(Activations, SigmoidCrossEntropyDoesNotOverflow) {
  expect_close(
      sigmoid_cross_entropy_with_logits(tensor({1.F, 0.F, 0.5F}), tensor({-1e4F, -1e4F, 0.F})),
      tensor({1e4F, 0.F, std::log(2.F)}), 1e-9);
}

}  // namespace
}  // namespace brook::testing
