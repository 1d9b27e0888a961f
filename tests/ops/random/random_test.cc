// The numbers in this file that stand without a derivation are those of TensorFlow 2.19.

#include "brook/random.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "brook/threads.h"
#include "compute/random/philox.h"
#include "graph/apply.h"
#include "graph/trace.h"
#include "runtime/session.h"
#include "support/testing.h"

namespace brook::testing {
namespace {

using enum DType;
using enum StatusCode;

Tensor words(std::initializer_list<uint64_t> values) { return tensor(values); }

// Each test starts with no global seed, and with the eager streams at their start.
class Random : public ::testing::Test {
  void SetUp() override { random::set_seed({}); }
};

TEST_F(Random, PhiloxGivesItsAuthorsTestVectors) {
  using compute::Philox;
  using compute::RandomBlock;
  EXPECT_EQ(Philox().next(), (RandomBlock{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}));
  Philox last = {UINT64_MAX, UINT64_MAX, UINT64_MAX};
  EXPECT_EQ(last.next(), (RandomBlock{0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd}));
  EXPECT_EQ(last.counter_high, 0U);
}

TEST_F(Random, StatefulOpsDrawTensorFlowsNumbersAndMoveOn) {
  const auto draw = [](const char* name, DType dtype) {
    const Tensor all = run_op(name, {Shape{21}}, {{"dtype", dtype}, {"seed", 3}, {"seed2", -4}});
    return gather(all, {0, 4});
  };
  expect_close(draw("RandomUniform", kFloat32), tensor({0.794193029f, 0.652680039f}), 0);
  expect_close(draw("RandomUniform", kFloat32), tensor({0.973013639f, 0.317202568f}), 0);
  expect_close(draw("RandomUniform", kFloat64), tensor({0.3535447238406362, 0.17591302381052554}),
               0);
  expect_close(draw("RandomStandardNormal", kFloat32), tensor({0.6122235f, -0.7395788f}));
  expect_close(draw("TruncatedNormal", kFloat32), tensor({0.6122235f, 1.0459174f}));
  for (const Tensor& start : {tensor({1, 2, 5, 7, 3}), tensor({4, 9, 5, 2, 1})}) {
    expect_close(slice(run_op("RandomShuffle", {range(10)}, {{"seed", 4}}), {0}, {5}), start);
  }
}

TEST_F(Random, StatelessOpsDrawTensorFlowsNumbers) {
  const Tensor seed = tensor({-1, 5});
  const Tensor key = words({5});
  const Tensor counter = words({UINT64_MAX, 7});  // The second block carries into the upper half.
  const auto expect_ends = [](const Tensor& x, const Tensor& ends) {
    expect_close(gather(x, {0, 4}), ends);
  };
  expect_ends(random::stateless_uniform({5}, seed), tensor({0.5690147f, 0.9254287f}));
  expect_ends(random::stateless_normal({5}, seed), tensor({-0.793356f, 0.21727295f}));
  expect_ends(random::stateless_truncated_normal({5}, seed), tensor({-0.793356f, -0.35461956f}));
  expect_ends(run_op("StatelessRandomUniformV2", {Shape{5}, key, counter, 1}),
              tensor({0.7154578f, 0.6268967f}));
  expect_ends(run_op("StatelessRandomNormalV2", {Shape{5}, key, counter, 3}),
              tensor({-0.7867141f, -0.9571252f}));
  expect_ends(run_op("StatelessTruncatedNormalV2", {Shape{5}, key, counter, 1}),
              tensor({-0.7867141f, -1.3705851f}));
  expect_ends(run_op("StatelessRandomUniformIntV2",
                     {Shape{5}, key, words({1, 7}), 1, tensor(3), tensor(INT32_MAX)}),
              tensor({1109020522, 1067666605}));
  expect_ends(run_op("StatelessRandomUniformFullInt", {Shape{5}, tensor({1, 2})}),
              words({7464880146280614444, 6884554327646026923}));
  expect_ends(run_op("StatelessShuffle", {range(10), key, words({1, 7}), 1}), tensor({9, 8}));
  expect_close(run_op("StatelessMultinomial", {tensor({1., 2., 3.}, {1, 3}), 3, tensor({1, 2})}),
               tensor<int64_t>({2, 2, 1}, {1, 3}));
}

TEST_F(Random, AKeyAndCounterStandForTheirSeeds) {
  const Tensor seed = tensor({7, 8});
  const std::vector<Tensor> stream = run_op_all("StatelessRandomGetKeyCounter", {seed});
  expect_close(run_op("StatelessRandomUniformFullIntV2",
                      {Shape{9}, stream[0], stream[1], run_op("StatelessRandomGetAlg", {})}),
               run_op("StatelessRandomUniformFullInt", {Shape{9}, seed}));
}

TEST_F(Random, AGeneratorKeepsItsPlaceInAVariable) {
  const Tensor state = op("VarHandleOp", {}, {{"dtype", kInt64}, {"shape", Shape{3}}});
  apply_op("AssignVariableOp", {state, tensor<int64_t>({-5, 2, 3})});
  expect_close(op("RngReadAndSkip", {state, 1, 3}), tensor<int64_t>({-5, 2, 3}));
  apply_op("RngSkip", {state, 1, 1});
  expect_close(op("StatefulUniform", {state, 1, Shape{2}}),
               op("StatelessRandomUniformV2", {Shape{2}, words({3}), words({4 * 256 - 5, 3}), 1}),
               0);
  expect_close(op("RngReadAndSkip", {state, 1, 0}), tensor<int64_t>({6 * 256 - 5, 3, 3}));
  expect_error(kUnimplemented, "ThreeFry", [&] { op("RngReadAndSkip", {state, 2, 1}); });
  apply_op("AssignVariableOp", {state, tensor<int64_t>({1, 2})});
  expect_error(kInvalidArgument, "3 or more", [&] { op("RngReadAndSkip", {state, 1, 1}); });
}

TEST_F(Random, SamplesHaveTheMomentsAndBoundsOfTheirDistribution) {
  const auto expect_moments = [](const Tensor& sample, double mean, double deviation) {
    const Tensor x = cast(sample, kFloat64);
    EXPECT_NEAR(reduce_mean(x).item<double>(), mean, 0.03 * deviation);
    EXPECT_NEAR(std::sqrt(reduce_mean(square(x - mean)).item<double>()), deviation,
                0.03 * deviation);
  };
  constexpr int kCount = 40001;
  for (const DType dtype : {kFloat16, kBFloat16, kFloat32, kFloat64}) {
    const Tensor unit = random::uniform({kCount}, {.dtype = dtype, .seed = 1});
    EXPECT_TRUE(reduce_all((unit >= 0) & (unit < 1)).item<bool>());
    expect_moments(unit, 0.5, std::sqrt(1. / 12));
    expect_moments(random::normal({kCount}, {.mean = 1, .stddev = 3, .dtype = dtype, .seed = 1}), 1,
                   3);
    const Tensor cut = random::truncated_normal({kCount}, {.dtype = dtype, .seed = 1});
    EXPECT_TRUE(reduce_all(abs(cut) <= 2).item<bool>());
    expect_moments(cut, 0, 0.8796);
  }
  expect_moments(random::uniform({kCount}, {.minval = -1, .maxval = 5, .seed = 1}), 2,
                 std::sqrt(3));
  expect_moments(random::uniform({kCount}, {-2, 1, kInt64, 1}), -1, std::sqrt(2. / 3));
  expect_moments(random::stateless_uniform({kCount}, {1, 2}, {-2, 1, kInt32}), -1,
                 std::sqrt(2. / 3));
  const Tensor logits = tensor({std::log(3.f), -kInfinity, 0.f, kNaN}, {1, 4});
  expect_moments(random::categorical(logits, kCount, 1), 0.5, std::sqrt(0.75));
}

TEST_F(Random, TheNumberOfThreadsChangesNothing) {
  const auto draw = [](int threads) {
    set_num_threads(threads);
    const Tensor logits = random::stateless_truncated_normal({999, 31}, {1, 2});
    return std::vector<Tensor>{logits, random::stateless_categorical(logits, 3, {1, 2}),
                               random::stateless_uniform({30001}, {1, 2}, {.dtype = kFloat64})};
  };
  const std::vector<Tensor> alone = draw(1);
  const std::vector<Tensor> shared = draw(3);
  set_num_threads(0);
  for (size_t i = 0; i < alone.size(); ++i) expect_close(shared[i], alone[i], 0);
}

TEST_F(Random, ShuffleKeepsEveryRowWhole) {
  const Tensor rows = random::stateless_shuffle(reshape(range(100), {50, 2}), {1, 2});
  const std::vector<int> firsts = transpose(rows)[0].to_vector<int>();
  EXPECT_EQ(std::set(firsts.begin(), firsts.end()).size(), 50U);
  EXPECT_FALSE(std::ranges::is_sorted(firsts));
  expect_close(transpose(rows)[1], transpose(rows)[0] + 1);
  expect_close(random::shuffle(tensor("a")), tensor("a"));
}

float one_draw(random::Seed seed = {}) {
  return random::uniform(Shape{}, {.seed = seed}).item<float>();
}

TEST_F(Random, TheGlobalSeedRepeatsASequenceOfCalls) {
  EXPECT_NE(random::uniform({4}).to_vector<float>(), random::uniform({4}).to_vector<float>());
  const auto sequence = [](int64_t seed) {
    random::set_seed(seed);
    return std::vector<float>{one_draw(), one_draw(), one_draw(0), one_draw(0)};
  };
  const std::vector<float> first = sequence(0);
  EXPECT_EQ(std::set(first.begin(), first.end()).size(), 4U);
  EXPECT_EQ(sequence(0), first);
  EXPECT_NE(sequence(1), first);
}

TEST_F(Random, EachNodeOfEachSessionHasAStreamOfItsOwn) {
  const auto graph = std::make_shared<Graph>();
  std::vector<Output> nodes;
  {
    Trace trace(graph);
    for (int i = 0; i < 2; ++i)
      nodes.push_back(trace.resolve(random::uniform(Shape{}, {.seed = 5})));
  }
  const auto draw = [&](Session& session, size_t count) {
    return *session.run({.fetches = std::span(nodes).first(count)}, {}).back().data<float>();
  };
  const float first = one_draw(5);
  const float second = one_draw(5);
  Session session(graph);
  EXPECT_EQ(draw(session, 2), first);
  EXPECT_EQ(draw(session, 1), second);  // Another program, but the same node.
  Session other(graph);
  EXPECT_EQ(draw(other, 1), first);
}

TEST_F(Random, BadArgumentsAreNamed) {
  expect_error(kInvalidArgument, "negative", [] { random::normal({2, -1}); });
  expect_error(kInvalidArgument, "less than maxval", [] { random::uniform({1}, {3, 3, kInt32}); });
  EXPECT_EQ(random::uniform({0}, {3, 3, kInt32}).size(), 0);
  expect_error(kInvalidArgument, "shape [2]", [] { random::stateless_normal({1}, {1, 2, 3}); });
  expect_error(kInvalidArgument, "not an option",
               [] { random::stateless_normal({1}, {1, 2}, {.seed = 1}); });
  expect_error(kInvalidArgument, "no class", [] { random::categorical(zeros({2, 0}), 1); });
  expect_error(kInvalidArgument, "counter",
               [] { op("StatelessRandomUniformV2", {Shape{1}, words({1}), words({1}), 1}); });
  expect_error(kInvalidArgument, "algorithm 9",
               [] { op("StatelessRandomUniformV2", {Shape{1}, words({1}), words({1, 2}), 9}); });
}

}  // namespace
}  // namespace brook::testing
