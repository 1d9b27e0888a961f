#include "brook/layers.h"

#include "brook/extension_type.h"
#include "brook/function.h"
#include "brook/gradients.h"
#include "brook/losses.h"
#include "brook/v1.h"
#include "nn/waves.h"

namespace brook::testing {
namespace {

using Call = std::function<Tensor(const Tensor&)>;

struct Case {
  Module layer;
  Call call;
  Shape input;
  // Digests: of the output, of the gradients for the input and the weights, and of all variables.
  float output, gradients, variables;
};

template <class L>
Case plain(const L& layer, const Shape& input, float output, float gradients, float variables) {
  return {layer, layer, input, output, gradients, variables};
}

std::vector<Case> cases() {
  const Shape steps = {2, 4, 5};
  const Tensor real = tensor({false, true, true, false, true, true, false, true}, {2, 4});
  const Tensor visible = tensor({true, false, true, true, true, true, false, true}, {2, 1, 4});
  const nn::RecurrentCall primed = {real, {wave({2, 3}, 1), wave({2, 3}, 2)}};
  const nn::BatchNorm rows({.momentum = 0.5}), images({.momentum = 0.5});
  const nn::MultiHeadAttention cross(2, 3, {.value_size = 4}), self(2, 3, {.output_size = 2});
  const nn::LSTM lstm(3), backwards(3, {.go_backwards = true});
  const nn::GRU gru(3), masked(3);
  // clang-format off
  return {
    plain(nn::Dense(3, {.activation = "tanh"}), steps, -0.635376, 2.35399, 0.0233056),
    plain(nn::Conv2D(4, {3, 2}, {.strides = {2}, .padding = Padding::kSame, .activation = "relu"}),
          {2, 5, 6, 3}, -0.570939, -1.58442, -2.01002),
    plain(nn::LayerNorm(), steps, -4.13963, -1.42868, -0.640976),
    plain(nn::LayerNorm({.axes = {1}, .center = false}), steps, -7.7099, -4.58314, -0.261615),
    plain(nn::BatchNorm(), {6, 5}, -3.76078, 11.1247, 1.73588),
    {rows, [=](const Tensor& x) { return rows(x, true); }, {6, 5}, -3.25638, 4.46182, 1.18246},
    {images, [=](const Tensor& x) { return images(x, true); }, {2, 2, 2, 3}, -6.48166, -9.84634, -1.44428},
    {cross, [=](const Tensor& x) { return cross(x, x * x, {.key = -x}); }, steps, 1.09503, -2.6204, -0.568226},
    {self, [=](const Tensor& x) { return self(x, x, {.mask = visible, .causal = true}); }, steps,
     -0.397422, -2.05063, -0.117267},
    {lstm, [=](const Tensor& x) { return lstm(x).sequence; }, steps, -0.168931, -0.15899, -1.20423},
    {backwards, [=](const Tensor& x) { return backwards(x, primed).sequence; }, steps,
     -0.283698, -0.385199, -1.20423},
    {gru, [=](const Tensor& x) { return gru(x).sequence; }, steps, -1.08364, -0.0935047, 7.54899},
    {masked, [=](const Tensor& x) { return masked(x, {real}).output; }, steps, -0.775589, 2.08182, 7.54899},
  };
  // clang-format on
}

void check(const Case& c, const Call& call) {
  const Tensor x = wave(c.input);
  call(x);
  const std::vector<Variable> variables = c.layer.variables();
  SCOPED_TRACE(variables.at(0).name());
  int phase = 0;
  for (const Variable& w : variables) {
    w.assign(wave(w.shape().dims(), ++phase) * 0.5 + (w.name().ends_with("variance") ? 1 : 0));
  }
  GradientTape tape;
  tape.watch(x);
  const Tensor y = call(x);
  Tensors sources = {x};
  for (const Variable& w : c.layer.trainable_variables()) sources.push_back(w.handle());
  Tensors slopes;
  for (const Gradient& g : tape.gradient(y * wave(y.shape(), 9), sources))
    slopes.push_back(g.dense());
  EXPECT_NEAR(digest({y}), c.output, 1e-4);
  EXPECT_NEAR(digest(slopes), c.gradients, 2e-4);
  EXPECT_NEAR(digest({variables.begin(), variables.end()}), c.variables, 1e-4);
}

TEST(Layers, MatchKerasEagerly) {
  for (const Case& c : cases()) check(c, c.call);
}

TEST(Layers, MatchKerasWhenTracedForAnyBatchSize) {
  for (const Case& c : cases()) {
    const TracedFunction traced =
        trace([&](const Tensors& x) { return Tensors{c.call(x[0])}; },
              {{DType::kFloat32, PartialShape{kUnknown} + PartialShape(c.input).slice(1)}});
    check(c, [&](const Tensor& x) { return traced({x})[0]; });
  }
}

TEST(Layers, RecurrentOnesTakeAnyNumberOfSteps) {
  const nn::LSTM lstm(3);
  const TracedFunction traced =
      trace([&](const Tensors& x) { return Tensors{lstm(x[0]).sequence}; },
            {{DType::kFloat32, {kUnknown, kUnknown, 5}}});
  EXPECT_EQ(traced.results()[0].shape, PartialShape({kUnknown, kUnknown, 3}));
  for (const int64_t steps : {0, 3}) {
    expect_close(traced({wave({2, steps, 5})})[0], lstm(wave({2, steps, 5})).sequence);
    EXPECT_EQ(lstm(wave({2, steps, 5})).sequence.shape(), Shape({2, steps, 3}));
  }
  expect_close(lstm.variable("bias"), cast(equal(floordiv(range(12), 3), 1), DType::kFloat32));
}

TEST(Layers, DropoutDrawsAnewInEachTrainingCallFromItsState) {
  const nn::Dropout dropout(0.25, {.seed = 1});
  const Tensor x = ones({4000});
  expect_close(dropout(x), x);
  const Tensor start = dropout.variable("seed_state");
  const Tensor first = dropout(x, true);
  expect_close(reduce_max(first), tensor(4.F / 3));
  EXPECT_NEAR(reduce_mean(first).item<float>(), 1, 0.04);
  EXPECT_NE(digest({dropout(x, true)}), digest({first}));
  dropout.variable("seed_state").assign(start);
  expect_close(function([&](const Tensor& in) { return dropout(in, true); })(x), first, 0);
}

TEST(Layers, InAGraphTheirStateMovesWithEachRunThatUsesThem) {
  const Tensor x = wave({6, 5});
  const nn::Dropout eager(0.5, {.seed = 1});
  const Tensors draws = {eager(x, true), eager(x, true)};
  const Tensor mean = reduce_mean(x, 0) * 0.75;

  const v1::Graph graph;
  const auto scope = graph.as_default();
  const nn::BatchNorm norm({.momentum = 0.5});
  const Tensors fetches = {nn::Dropout(0.5, {.seed = 1})(x, true), norm(x, true)};
  const v1::Session session(graph);
  session.initialize_variables();
  for (const Tensor& draw : draws) expect_close(session.run(fetches)[0], draw, 0);
  expect_close(session.run({norm.variable("moving_mean")})[0], mean);
}

TEST(Layers, SayWhatDoesNotFit) {
  const nn::Dense dense(3);
  dense(ones({2, 4}));
  expect_error(StatusCode::kInvalidArgument, "float32[4,3] in its first call",
               [&] { dense(ones({2, 5})); });
  expect_error(StatusCode::kInvalidArgument, "axis -1", [&] { dense(tensor(1.F)); });
  expect_error(StatusCode::kInvalidArgument, "[batch, steps, features]",
               [] { nn::GRU(3)(ones({2, 4})); });
  expect_error(StatusCode::kInvalidArgument, "mask",
               [] { nn::GRU(3)(ones({2, 4, 1}), {ones({4, 2})}); });
  expect_error(StatusCode::kInvalidArgument, "units must be positive", [] { nn::Dense(0); });
  expect_error(StatusCode::kInvalidArgument, "not an activation", [] { nn::Activation("relux"); });
}

TEST(Module, ListsEachVariableOnceByItsPath) {
  struct Net : Module {
    nn::Dense hidden =
        add("hidden", nn::Dense(2, {.kernel = {initializers::ones(), regularizers::l1(2)}}));
    nn::Dense tied = add("tied", hidden);
    Variable steps = add("steps", Variable(0, {.trainable = false}));
  };
  const Net net;
  net.tied(ones({1, 3}));
  std::string paths;
  for (const Module::Member& member : net.named_variables()) paths += member.name + ' ';
  EXPECT_EQ(paths, "steps hidden/kernel hidden/bias ");
  EXPECT_EQ(net.trainable_variables().size(), 2);
  expect_close(nn::regularization_loss(net), tensor(12.F));
  net.remove("hidden");
  EXPECT_EQ(net.variable("tied/bias").name(), "dense/bias");
  expect_error(StatusCode::kNotFound, "hidden/bias", [&] { net.variable("hidden/bias"); });
}

struct Band {
  Tensor low, high;
};
BROOK_EXTENSION_TYPE(Band, "test.Band", low, high);

TEST(Layers, X24_TakeAndReturnAnExtensionType) {
  struct Widen : nn::Layer {
    Widen() : Layer("widen") {}
    Band operator()(const Band& band) const {
      const Variable margin = weight("margin", {2}, band.low.dtype(), initializers::ones());
      return {band.low - margin, band.high + margin};
    }
  };
  const Widen widen;
  GradientTape tape;
  const Band wide = function(widen)({tensor({0.F, 5.F}), tensor({1.F, 5.F})});
  EXPECT_TRUE((wide == Band{tensor({-1.F, 4.F}), tensor({2.F, 6.F})}));
  expect_close(tape.gradient(wide.high - wide.low, widen.variable("margin")), tensor({2.F, 2.F}));
}

TEST(Initializers, HaveTheirVarianceAndRepeatOnlyWithASeed) {
  using namespace initializers;
  const Shape shape = {5, 40, 100};  // 200 inputs and 500 outputs.
  const std::pair<Initializer, double> variances[] = {
      {glorot_uniform(1), 1 / 350.}, {glorot_normal(1), 1 / 350.}, {he_uniform(1), 0.01},
      {he_normal(1), 0.01},          {normal(0, 2, 1), 4},         {uniform(-3, 3, 1), 3}};
  for (const auto& [initializer, variance] : variances) {
    const Tensor w = initializer(shape, DType::kFloat64);
    EXPECT_NEAR(reduce_mean(square(w)).item<double>() / variance, 1, 0.04);
    expect_close(initializer(shape, DType::kFloat64), w, 0);
  }
  const Initializer unseeded = orthogonal(2);
  const Tensor q = unseeded({3, 7}, DType::kFloat32);
  expect_close(matmul(q, transpose(q)), initializers::identity(4)({3, 3}, DType::kFloat32));
  EXPECT_NE(digest({unseeded({3, 7}, DType::kFloat32)}), digest({q}));
  expect_close(constraints::max_norm(5)(tensor({6.F, 1.F, 8.F, 2.F}, {2, 2})),
               tensor({3.F, 1.F, 4.F, 2.F}, {2, 2}));
}

TEST(BatchNorm, AnEmptyBatchGivesGammaNoGradient) {
  const nn::BatchNorm layer;
  GradientTape tape;
  const Tensor y = layer(zeros({0, 2}), true);
  expect_close(tape.gradient(y, layer.variable("gamma")), zeros({2}));
}

TEST(Losses, AverageMoreExamplesThanFloat16CanCount) {
  const Tensor predictions = ones({70000, 1}, DType::kFloat16);
  expect_close(nn::mean_squared_error(predictions * 0.5, predictions), tensor(Float16(0.25F)));
}

}  // namespace
}  // namespace brook::testing
