#include <algorithm>
#include <sstream>

#include "brook/activations.h"
#include "brook/checkpoint.h"
#include "brook/control_flow.h"
#include "brook/function.h"
#include "brook/gradients.h"
#include "brook/layers.h"
#include "brook/losses.h"
#include "brook/optimizers.h"
#include "brook/progress.h"
#include "brook/v1.h"
#include "graph/trace.h"
#include "nn/waves.h"

namespace brook::testing {
namespace {

// Each with the digest of two variables after four steps.
std::vector<std::pair<nn::Optimizer, float>> optimizers() {
  return {{nn::SGD(0.1), -0.322948},
          {nn::SGD(nn::exponential_decay(0.1, 2, 0.5), {.momentum = 0.9}), -0.109046},
          {nn::SGD(0.1, {.momentum = 0.9, .nesterov = true, .clip = {.value = 0.5}}), -0.0633044},
          {nn::Adam(0.1), -0.249753},
          {nn::AdamW(0.1, {.weight_decay = 0.3, .clip = {.global_norm = 1}}), -0.192334},
          {nn::RMSProp(0.1, {.clip = {.norm = 1}}), -0.0888179},
          {nn::RMSProp(0.1, {.momentum = 0.5, .centered = true}), 0.654771},
          {nn::Adagrad(0.1), -0.37702}};
}

// The sparse form lists each row twice, with half its gradient.
Tensor step(const nn::Optimizer& optimizer, const std::vector<Variable>& variables,
            bool is_sparse) {
  std::vector<Gradient> gradients;
  for (const Variable& w : variables) {
    const Tensor g = square(w) + 0.5;
    const IndexedSlices halves = {concat({g, g}, 0) / 2, range(2 * g.dim(0)) % g.dim(0),
                                  shape_of(g)};
    gradients.push_back(is_sparse ? Gradient(halves) : Gradient(g));
  }
  return optimizer.apply(gradients, variables);
}

TEST(Optimizers, MatchKerasEagerlyAndInAFunction) {
  for (const int mode : {0, 1, 2, 3}) {
    for (const auto& entry : optimizers()) {
      const std::vector<Variable> w = {Variable(wave({3, 2})), Variable(wave({2}, 1))};
      const auto eager = [&] { return step(entry.first, w, mode % 2 == 1); };
      const auto traced = function(eager);
      for (int i = 0; i < 4; ++i) mode < 2 ? eager() : traced();
      EXPECT_NEAR(digest({w[0], w[1]}), entry.second, 5e-5) << "mode " << mode;
      EXPECT_EQ(entry.first.iterations().read().item<int64_t>(), 4);
    }
  }
}

TEST(Optimizers, MatchKerasInAGraphOnBothKindsOfVariable) {
  const Tensors start = {wave({3, 2}), wave({2}, 1)};
  for (const int mode : {0, 1, 2, 3}) {
    const v1::Graph graph;
    const v1::Session session(graph);
    const auto scope = graph.as_default();
    const VariableOptions kind = {.use_resource = mode < 2};
    const std::vector<Variable> w = {Variable(start[0], kind), Variable(start[1], kind)};
    for (const auto& [optimizer, expected] : optimizers()) {
      const Tensor train = step(optimizer, w, mode % 2 == 1);
      session.initialize_variables();
      for (int i = 0; i < 4; ++i) session.run({train});
      const Tensors values = session.run({w[0], w[1]});
      const EagerScope eager;
      EXPECT_NEAR(digest(values), expected, 5e-5) << "mode " << mode;
    }
  }
}

TEST(Optimizers, ASparseUpdateTouchesOnlyItsRowsAndCopiesNothing) {
  for (const auto& entry : optimizers()) {
    const nn::Embedding table(50, 2);
    const auto train = function([&](const Tensor& ids) {
      return entry.first.minimize([&] { return reduce_sum(table(ids)); }, table);
    });
    const auto address = [&] { return table.variable("embeddings").read().data(DType::kFloat32); };
    train(tensor({3, 7, 3}));
    const Tensor before = table(range(50));
    const void* const storage = address();
    train(tensor({9, 7, 9}));
    expect_close(where(reduce_any(not_equal(table(range(50)), before), 1)),
                 tensor<int64_t>({7, 9}, {2, 1}));
    EXPECT_EQ(address(), storage);
  }
}

TEST(Optimizers, MinimizeInAGraphGivesTheLossBeforeItsUpdate) {
  const v1::Graph graph;
  const auto scope = graph.as_default();
  const Module model;
  const Variable w = model.add("w", Variable(4.F));
  const Tensor loss = nn::SGD(0.25).minimize([&] { return square(w); }, model);
  const v1::Session session(graph);
  session.initialize_variables();
  for (const float expected : {16.F, 4.F, 1.F})
    EXPECT_EQ(session.run({loss})[0].item<float>(), expected);
}

TEST(Optimizers, TheRateCanBeSetAfterTracingAndMistakesChangeNothing) {
  const Variable w(1.F, {.name = "w"});
  const nn::SGD sgd(1, {.momentum = 0.5});
  const auto train = function([&] { return sgd.apply({tensor(1.F)}, {w}); });
  train();
  sgd.set_learning_rate(10);
  train();
  expect_error(StatusCode::kInvalidArgument, "has a gradient",
               [&] { sgd.apply({Gradient()}, {w}); });
  expect_error(StatusCode::kInvalidArgument, "'w' is float32[]",
               [&] { sgd.apply({tensor(1.F), ones({2})}, {w, w}); });
  expect_close(w, tensor(-10.5F));
  expect_close(sgd.slot(w, "momentum"), tensor(-10.5F));
}

struct Trainer : Module {
  Tensor train() const {
    const Tensor ids = tensor({1, 4, 2, 4, 0, 3}, {3, 2});
    const auto loss = [&] {
      const Tensor features = dropout(norm(gru(embed(ids)).output, true), true);
      return nn::mean_squared_error(wave({3, 4}), features);
    };
    return adam.minimize(loss, *this);
  }

  nn::Embedding embed = add("embed", nn::Embedding(6, 3));
  nn::GRU gru = add("gru", nn::GRU(4));
  nn::BatchNorm norm = add("norm", nn::BatchNorm());
  nn::Dropout dropout = add("dropout", nn::Dropout(0.3));
  nn::AdamW adam = add("adam", nn::AdamW(nn::cosine_decay(0.05, 10)));
};

TEST(Training, ResumedFromACheckpointGivesTheSameBits) {
  const TempFolder folder;
  const auto run = [](const Trainer& trainer) {
    const auto train = function([&] { return trainer.train(); });
    for (int i = 0; i < 3; ++i) train();
  };
  const Trainer steady, resumed;
  run(steady);
  save_variables(folder / "ckpt", steady);
  run(steady);
  const RestoreStatus status = restore_variables(folder / "ckpt", resumed);
  run(resumed);
  status.assert_consumed();
  for (const Module::Member& member : steady.named_variables()) {
    expect_close(resumed.variable(member.name), member.variable, 0);
  }
}

TEST(Training, AGraphTakesTheSameStepsAsEagerCodeAlsoWithinAGroup) {
  const Tensor x = wave({2, 4, 5});
  const nn::RecurrentOptions seeded = {.kernel = {initializers::glorot_uniform(1)},
                                       .recurrent_kernel = {initializers::orthogonal(1, 2)}};
  const nn::LSTM eager(3, seeded);
  const nn::Adam adam(0.1);
  for (int i = 0; i < 3; ++i) adam.minimize([&] { return square(eager(x).output); }, eager);
  const Tensor expected = eager.variable("recurrent_kernel");

  for (const bool is_grouped : {false, true}) {
    const v1::Graph graph;
    const auto scope = graph.as_default();
    const nn::LSTM lstm(3, seeded);
    const Tensor loss = square(lstm(x).output);
    const auto update = [&] {
      return nn::Adam(0.1).apply(gradients({loss}, lstm.trainable_variables()),
                                 lstm.trainable_variables());
    };
    const Tensor train = is_grouped ? v1::group(update) : update();
    const v1::Session session(graph);
    session.initialize_variables();
    for (int i = 0; i < 3; ++i) session.run({train});
    expect_close(session.run({lstm.variable("recurrent_kernel")})[0], expected, 1e-4);
  }
}

TEST(Schedules, MatchKeras) {
  const std::pair<nn::Schedule, std::vector<float>> schedules[] = {
      {nn::exponential_decay(0.1, 4, 0.5), {0.1, 0.0353553, 0.0176777}},
      {nn::exponential_decay(0.1, 4, 0.5, true), {0.1, 0.05, 0.025}},
      {nn::polynomial_decay(0.1, 8, 0.01, 2), {0.1, 0.015625, 0.01}},
      {nn::cosine_decay(0.1, 8, 0.1), {0.1, 0.0231802, 0.01}},
      {nn::piecewise_constant({0, 6}, {3, 2, 1}), {3, 2, 1}},
      {nn::warmup(8, nn::cosine_decay(0.1, 4)), {0, 0.075, 0.05}}};
  for (const auto& [schedule, rates] : schedules) {
    expect_close(map_fn(schedule, tensor<int64_t>({0, 6, 10})), tensor(rates), 1e-6);
  }
}

TEST(Losses, MatchKeras) {
  using namespace nn;
  const Tensor x = wave({3, 4}) * 2;
  const Tensor y = wave({3, 4}, 2) > 0;
  const Tensor p = softmax(x);
  const Tensor q = softmax(wave({3, 4}, 2));
  const Tensor ids = tensor({3, 0, 2});
  const Tensor w = tensor({1, 0, 3});
  const std::pair<Tensor, float> losses[] = {
      {mean_squared_error(y, x), 2.56466},
      {mean_squared_error(y, x, {w}), 3.1767},
      {mean_squared_error(y, x, {w, Reduction::kWeightedMean}), 3.1767 * 3 / 4},
      {mean_absolute_error(y, x, {.reduction = Reduction::kSum}), 4.14614},
      {huber(y, x, 0.5), 0.569331},
      {hinge(y, x), 1.48632},
      {kl_divergence(q, p), 1.09633},
      {binary_crossentropy(y, p), 1.51172},
      {binary_crossentropy(y, x, {true, 0.2}), 1.06289},
      {categorical_crossentropy(q, p, {.label_smoothing = 0.2}), 2.23479},
      {categorical_crossentropy(q, x, {true}), 2.33066},
      {sparse_categorical_crossentropy(ids, p), 0.890163},
      {sparse_categorical_crossentropy(expand_dims(ids, 1), x, {true, 0, w}), 1.56906},
      {sparse_categorical_accuracy(ids, eye(3)), 1. / 3},
      {mean_squared_error(w, cast(expand_dims(w, 1), DType::kFloat32)), 0}};
  for (const auto& [loss, expected] : losses) EXPECT_NEAR(loss.item<float>(), expected, 1e-5);
  expect_error(StatusCode::kInvalidArgument, "sparse_categorical",
               [&] { categorical_crossentropy(ids, p); });
}

TEST(ProgressBar, WritesPlainLinesUnlessOnATerminal) {
  const auto shown = [](int64_t total, const nn::ProgressOptions& options) {
    std::ostringstream out;
    {
      nn::ProgressBar bar(out, total, options);
      for (int i = 1; i <= 100; ++i) bar.update(i, {{"loss", 1. / i}});
    }
    return out.str();
  };
  const std::string plain = shown(100, {.label = "fit", .lines = 4});
  EXPECT_TRUE(plain.starts_with("fit   1/100  loss 1.000  ")) << plain;
  EXPECT_NE(plain.find("\nfit  25/100  loss 0.04000  "), std::string::npos);
  EXPECT_EQ(std::ranges::count(plain, '\n'), 5);
  EXPECT_EQ(plain.find_first_of("\r\x1b"), std::string::npos);
  EXPECT_TRUE(shown(-1, {.lines = 1}).starts_with("100/?  loss 0.01000"));
  const std::string redrawn = shown(100, {.terminal = true});
  EXPECT_EQ(redrawn.find('\n'), redrawn.size() - 1);
  EXPECT_NE(redrawn.find("━ 100/100"), std::string::npos);
}

}  // namespace
}  // namespace brook::testing
