// The vector kernels that are checked for their values through their ops, on the best instruction
// set alone. Here every other set must agree with that one. Odd sizes leave a tail after the
// vectors.

#include <vector>

#include "compute/image/resample.h"
#include "compute/image/taps.h"
#include "compute/nn/batch_norm.h"
#include "compute/nn/pooling.h"
#include "compute/optimizer.h"
#include "compute/signal/fft.h"
#include "compute/tile_program.h"
#include "graph/apply.h"
#include "support/instruction_sets.h"
#include "support/testing.h"

namespace brook::testing {
namespace {

using namespace compute;
using Values = std::vector<Value>;

Value sample(const Shape& shape, uint64_t seed = 1, DType dtype = DType::kFloat32) {
  return value_of(random_tensor(dtype, shape, {.seed = seed, .low = 0.1})).clone();
}

void expect_agreement(FunctionRef<Values()> kernel, double tolerance = -1) {
  const Values best = kernel();
  on_each_instruction_set([&] {
    const Values results = kernel();
    for (size_t i = 0; i < best.size(); ++i)
      expect_close(to_tensor(results[i]), to_tensor(best[i]), tolerance);
  });
}

TEST(InstructionSets, AgreeOnFourierTransforms) {
  for (const DType dtype : {DType::kComplex64, DType::kComplex128}) {
    for (const int64_t length : {8, 60, 67, 77, 512}) {
      expect_agreement([&] { return Values{fft(sample({19, length}, 1, dtype), 1, false)}; });
    }
  }
}

TEST(InstructionSets, AgreeOnResampling) {
  for (const Interpolation kind : {Interpolation::kLinear, Interpolation::kCubic}) {
    expect_agreement([&] {
      return Values{
          resample(sample({2, 5, 7, 19}), resize_taps({kind}, 5, 9), resize_taps({kind}, 7, 4))};
    });
  }
}

TEST(InstructionSets, AgreeOnBatchNormalization) {
  expect_agreement(
      [] {
        const Value x = sample({2, 5, 7, 37});
        const Value scale = sample({37}, 2);
        const Moments moments = channel_moments(x);
        Value y(x.dtype(), x.shape());
        batch_norm(x, moments, scale, sample({37}, 3), 0.01F, y);
        const BatchNormGradients d =
            batch_norm_gradients(sample(x.shape(), 4), x, moments, scale, 0.01F, true);
        return Values{moments.mean, moments.variance, y, d.x, d.scale, d.offset};
      },
      1e-4);  // The gradient of the scale is a sum that nearly cancels.
}

TEST(InstructionSets, AgreeOnPooling) {
  const Window window = {2, {{7, 4, 3, 2, 1, 1}, {9, 9, 3, 1, 1, 1}}, 37};
  for (const DType dtype : {DType::kFloat32, DType::kFloat64}) {
    const Value x = sample(window.input_shape(), 1, dtype);
    const Value dy = sample(window.output_shape(), 2, dtype);
    expect_agreement([&] {
      return Values{max_pool(window, x), max_pool_gradient(window, x, dy), average_pool(window, x),
                    average_pool_gradient(window, dy)};
    });
  }
}

TEST(InstructionSets, AgreeOnEveryOptimizer) {
  for (int rule = 0; rule <= static_cast<int>(UpdateRule::kPowerSign); ++rule) {
    Update update = {static_cast<UpdateRule>(rule)};
    for (Complex128& scalar : update.scalars) scalar = 0.25;
    update.scalars[kLearningRatePower] = -0.5;
    expect_agreement([&] {
      // The mean square of a centered rule must stay above the square of the mean.
      Values variables = {sample({37}), sample({37}, 2), sample({37}, 2), sample({37}, 3)};
      Value* const pointers[] = {&variables[0], &variables[1], &variables[2], &variables[3]};
      apply_update(update, pointers, sample({37}, 4));
      return variables;
    });
  }
}

TEST(InstructionSets, AgreeOnTheSumsOfTilePrograms) {
  expect_agreement([] {
    TileProgram program(11, 37);
    const TileProgram::Id x = program.input(0, DType::kFloat32, {.count = 11}, true);
    program.set_output(program.spread(program.sum_each_row(x)), 0);
    program.set_output(program.sum_each_column(x), 1);
    program.finish();
    const Value input = sample({11, 37});
    Values results = {Value(DType::kFloat32, {11, 37}), Value(DType::kFloat32, {37})};
    const void* const inputs[] = {input.data()};
    void* const outputs[] = {results[0].mutable_data(), results[1].mutable_data()};
    program.run(inputs, outputs);
    return results;
  });
}

}  // namespace
}  // namespace brook::testing
