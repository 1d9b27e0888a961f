// The float32 fast paths against the direct method in float64, which tests/ops/nn checks against
// naive loops.

#include "compute/nn/convolution.h"

#include <algorithm>
#include <optional>
#include <random>

#include "compute/cast.h"
#include "compute/elementwise.h"
#include "compute/nn/depthwise.h"
#include "compute/nn/separable.h"
#include "core/errors.h"
#include "core/parallel.h"
#include "graph/apply.h"
#include "support/instruction_sets.h"
#include "support/testing.h"

namespace brook::testing {
namespace {

using compute::Convolution;
using compute::ConvolutionPlan;
using compute::SeparablePlan;
using compute::WindowAxis;
using enum compute::ConvolutionPass;
using enum compute::Elementwise;

WindowAxis axis(int64_t input, int64_t size, int64_t before, int64_t after, int64_t dilation = 1) {
  return {input, input + before + after - (size - 1) * dilation, size, 1, dilation, before};
}

Tensor random_floats(const Shape& shape, uint64_t seed) {
  return random_tensor(DType::kFloat32, shape, {.seed = seed});
}

Tensor plus(const Tensor& a, const Tensor& b) {
  return to_tensor(compute::map(kAdd, {value_of(a), value_of(b)}));
}

Value times(const Tensor& x, float factor) {
  return compute::map(kMul, {value_of(x), Value::scalar(factor)});
}

Tensor clipped(const Tensor& x, float low, float high) {
  return to_tensor(
      compute::map(kClipByValue, {value_of(x), Value::scalar(low), Value::scalar(high)}));
}

Tensor exact(Convolution c, compute::ConvolutionPass pass, const Tensor& a, const Tensor& b) {
  c.dtype = DType::kFloat64;
  const Value result = ConvolutionPlan(c, pass).run(compute::cast(value_of(a), c.dtype),
                                                    compute::cast(value_of(b), c.dtype));
  return to_tensor(compute::cast(result, DType::kFloat32));
}

// Returns how many of the four plans use Winograd's method.
int expect_exact(const Convolution& c, const Tensor& x) {
  SCOPED_TRACE(format("{} by {} to {}", c.input_shape(), c.filter_shape(), c.output_shape()));
  const Tensor filter = random_floats(c.filter_shape(), 2);
  const Tensor y = random_floats(c.output_shape(), 3);
  const Tensor bias = random_floats({c.output_channels}, 4);
  const ConvolutionPlan plans[] = {
      {c, kOutput}, {c, kInputGradient}, {c, kFilterGradient}, {c, kOutput, true}};
  const Tensor operands[][2] = {{x, filter}, {y, filter}, {x, y}};
  std::vector<Tensor> expected;
  for (int i = 0; i < 3; ++i) {
    expected.push_back(exact(c, compute::ConvolutionPass(i), operands[i][0], operands[i][1]));
  }
  expected.push_back(clipped(plus(plus(expected[0], y), bias), -1, 1e6));
  const auto run = [&](int i, int threads) {
    const ThreadLimit limit(threads);
    if (i < 3) return plans[i].run(value_of(operands[i][0]), value_of(operands[i][1]));
    return plans[i].run(
        value_of(x), plans[i].pack_filter(times(filter, 0.5f), Value::scalar(2.f)),
        {.residual = value_of(y).data(), .bias = value_of(bias).data(), .low = -1, .high = 1e6});
  };
  for (int i = 0; i < 4; ++i) {
    const Value result = run(i, 1);
    expect_close(to_tensor(result), expected[i], 5e-6);
    EXPECT_TRUE(result.is_identical_to(run(i, 3)));
  }
  return static_cast<int>(std::ranges::count_if(plans, &ConvolutionPlan::uses_winograd));
}

TEST(Winograd, EverySchemeMatchesTheDirectMethodOnEveryInstructionSet) {
  const Convolution cases[] = {
      {.window = {2, {axis(19, 3, 1, 1), axis(23, 3, 1, 1)}, 37}, .output_channels = 45},
      {.window = {9, {axis(6, 3, 1, 1), axis(8, 3, 0, 0)}, 64}, .output_channels = 48},
      {.window = {1, {axis(20, 5, 2, 2), axis(18, 5, 4, 0)}, 24}, .output_channels = 32},
      {.window = {1, {axis(30, 3, 1, 1), axis(50, 18, 8, 9)}, 16}, .output_channels = 16},
      {.window = {2, {axis(1, 1, 0, 0), axis(151, 5, 6, 6, 3)}, 64}, .output_channels = 64},
      {.window = {3, {axis(200, 11, 5, 5)}, 32}, .output_channels = 40},
      {.window = {1, {axis(36, 3, 2, 2, 2), axis(21, 2, 1, 2, 3)}, 48}, .output_channels = 48}};
  on_each_instruction_set([&] {
    for (const Convolution& c : cases) {
      EXPECT_GT(expect_exact(c, random_floats(c.input_shape(), 1)), 0)
          << c.input_shape().to_string();
    }
  });
}

TEST(Winograd, RandomShapesMatchTheDirectMethod) {
  std::mt19937 generator(1);
  const auto draw = [&](int64_t low, int64_t high) {
    return low + int64_t(generator() % (high - low + 1));
  };
  int plans = 0;
  // How often the method is chosen depends on the machine.
  for (int round = 0; round < (plans > 40 ? 40 : 80); ++round) {
    Convolution c{.window = {draw(1, 3), {}, draw(16, 48)}, .output_channels = draw(16, 48)};
    for (int i = 0; i < 2; ++i) {
      const int64_t size = draw(1, 7);
      const int64_t dilation = draw(0, 3) == 0 ? 2 : 1;
      const int64_t reach = (size - 1) * dilation;
      c.window.axes.push_back(
          axis(reach + draw(1, 20), size, draw(0, reach), draw(0, reach), dilation));
    }
    plans += expect_exact(c, random_floats(c.input_shape(), round));
  }
  EXPECT_GT(plans, 40);
}

TEST(Winograd, AnInfinityOrNanReachesOnlyTheOutputsThatReadIt) {
  const Convolution c{.window = {1, {axis(24, 3, 1, 1), axis(24, 3, 1, 1)}, 48},
                      .output_channels = 48};
  std::vector<float> x = random_floats(c.input_shape(), 1).to_vector<float>();
  x[5000] = kInfinity;
  x[20000] = kNaN;
  EXPECT_EQ(expect_exact(c, tensor(x, c.input_shape())), 4);
}

TEST(Depthwise, EveryWidthOfTileMatchesTheDirectMethod) {
  on_each_instruction_set([] {
    for (const int64_t channels : {3, 20, 111}) {
      const Convolution c{.window = {2, {axis(5, 3, 1, 1), axis(11, 3, 1, 1)}, channels},
                          .output_channels = channels,
                          .groups = channels};
      expect_exact(c, random_floats(c.input_shape(), 1));
    }
  });
}

WindowAxis strided(int64_t input, int64_t size, int64_t stride, int64_t before, int64_t after) {
  return {input, (input + before + after - size) / stride + 1, size, stride, 1, before};
}

Convolution depthwise(int64_t batch, WindowAxis down, WindowAxis across, int64_t channels) {
  return {
      .window = {batch, {down, across}, channels}, .output_channels = channels, .groups = channels};
}

Tensor exact_stage(const SeparablePlan::Stage& stage, const Tensor& bias, const Tensor& x) {
  return plus(exact(stage.convolution, kOutput, x, to_tensor(stage.filter)), bias);
}

TEST(Depthwise, SlidingKernelsMatchTheDirectMethod) {
  std::mt19937 generator(1);
  const auto below = [&](int64_t limit) { return int64_t(generator() % limit); };
  on_each_instruction_set([&] {
    for (int round = 0; round < 40; ++round) {
      const int64_t size = round % 2 == 0 ? 3 : 5;
      const auto any_axis = [&] {
        const int64_t before = below(size);
        const int64_t after = below(size);
        const int64_t input = std::max<int64_t>(size - before - after, 1) + below(9);
        return strided(input, size, 1 + below(2), before, after);
      };
      const Convolution c = depthwise(1 + below(2), any_axis(), any_axis(), 16 + below(30));
      ASSERT_TRUE(compute::suits_depthwise_rows(c.window));
      const Tensor x = random_floats(c.input_shape(), round);
      const Tensor filter = random_floats(c.filter_shape(), 2);
      const Tensor bias = random_floats({c.output_channels}, 3);
      const Value y = ConvolutionPlan(c, kOutput)
                          .run(value_of(x), value_of(filter),
                               {.bias = value_of(bias).data(), .low = -1, .high = 1});
      expect_close(to_tensor(y), clipped(plus(exact(c, kOutput, x, filter), bias), -1, 1), 5e-6);
    }
  });
}

// `first` is the window of the stage before the depthwise one, if there is one.
void expect_separable(std::optional<compute::Window> first, const Convolution& middle,
                      int64_t outputs) {
  SCOPED_TRACE(format("{} to {}", middle.input_shape(), outputs));
  std::vector<Tensor> biases;
  const auto stage = [&](const Convolution& c) {
    biases.push_back(random_floats({c.output_channels}, biases.size()));
    return SeparablePlan::Stage{c,
                                times(random_floats(c.filter_shape(), 7), 0.25f),
                                {.bias = value_of(biases.back()).data(), .low = -1, .high = 6}};
  };
  const auto bounded = [](const Tensor& y) { return clipped(y, -1, 6); };
  const Tensor x = random_floats(first ? first->input_shape() : middle.input_shape(), 1);
  Tensor expected = x;
  std::optional<SeparablePlan::Stage> before;
  std::optional<SeparablePlan::Stage> after;
  if (first) {
    before = stage({.window = *first, .output_channels = middle.groups});
    expected = bounded(exact_stage(*before, biases.back(), expected));
  }
  const SeparablePlan::Stage center = stage(middle);
  expected = bounded(exact_stage(center, biases.back(), expected));
  Tensor residual;
  if (outputs > 0) {
    const Shape shape = middle.output_shape();
    after =
        stage({.window = {shape[0], {axis(shape[1], 1, 0, 0), axis(shape[2], 1, 0, 0)}, shape[3]},
               .output_channels = outputs});
    residual = random_floats(after->convolution.output_shape(), 9);
    expected = bounded(plus(exact_stage(*after, biases.back(), expected), residual));
  }
  ASSERT_TRUE(SeparablePlan::suits(before ? &before->convolution : nullptr, middle,
                                   after ? &after->convolution : nullptr));
  const SeparablePlan plan(before, center, after);
  const auto run = [&](int threads) {
    const ThreadLimit limit(threads);
    return plan.run(value_of(x), after ? value_of(residual).data<float>() : nullptr,
                    plan.first_reads());
  };
  const Value y = run(1);
  expect_close(to_tensor(y), expected, 5e-6);
  EXPECT_TRUE(y.is_identical_to(run(3)));
}

TEST(Separable, RowByRowMatchesTheStagesOneAfterAnother) {
  const WindowAxis same = axis(41, 3, 1, 1);
  const WindowAxis point = axis(41, 1, 0, 0);
  const WindowAxis halved = strided(41, 5, 2, 1, 2);
  on_each_instruction_set([&] {
    expect_separable({{2, {point, point}, 7}}, depthwise(2, same, same, 43), 5);
    expect_separable({{2, {point, point}, 8}}, depthwise(2, halved, halved, 48), 0);
    expect_separable({{3, {strided(82, 3, 2, 0, 1), strided(81, 3, 2, 1, 1)}, 3}},
                     depthwise(3, same, strided(41, 3, 2, 0, 1), 32), 16);
    expect_separable({{2, {axis(41, 3, 2, 2, 2), axis(41, 2, 0, 3, 3)}, 2}},
                     depthwise(2, same, same, 40), 20);
    expect_separable({}, depthwise(1, axis(50, 3, 2, 0), same, 70), 33);
  });
}

}  // namespace
}  // namespace brook::testing
