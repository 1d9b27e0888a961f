// The code of docs/gradients.md. That on models is in models_test.cc.

#include "brook/gradients.h"

#include "brook/control_flow.h"
#include "brook/random.h"
#include "support/testing.h"

namespace brook::testing {
namespace {

TEST(GradientsPage, TapesAndTracesDescend) {
  const Tensor x = eye(3), y = fill({3, 1}, 9.F);
  Variable w(random::normal({3, 1}));
  GradientTape tape;
  Tensor loss = reduce_mean(square(matmul(x, w) - y));
  w.assign_sub(0.1 * tape.gradient(loss, w));
  tape.pause();

  // Each step leaves 14/15 of the error.
  const Tensor first = loss;
  {
    TracedFunction step = trace(
        [&](const Tensors& batch) {
          Tensor loss = reduce_mean(square(matmul(batch[0], w) - batch[1]));
          w.assign_sub(0.1 * gradients({loss}, {w})[0]);
          return Tensors{loss};
        },
        {{DType::kFloat32, {kUnknown, 3}}, {DType::kFloat32, {kUnknown, 1}}});
    Tensor loss = step({x, y})[0];
    expect_close(loss, first * 196 / 225);
    expect_close(step({x, y})[0], loss * 196 / 225);
  }
}

TEST(GradientsPage, SecondOrder) {
  const Tensor x = tensor(0.5);
  GradientTape outer, inner;
  outer.watch(x);
  inner.watch(x);
  Tensor slope = inner.gradient(tanh(x), x);
  Tensor curvature = outer.gradient(slope, x);
  expect_close(curvature, -2 * tanh(x) * (1 - square(tanh(x))));
}

TEST(GradientsPage, Scan) {
  const Tensor w = ones({3, 1}), sequence = fill({2, 32, 3}, 0.25F);
  Tensor states =
      scan([&](const Tensor& state, const Tensor& row) { return tanh(matmul(row, w) + state); },
           sequence, zeros({32, 1}));
  expect_close(states[1], tanh(tanh(fill({32, 1}, 0.75F)) + 0.75));
}

}  // namespace
}  // namespace brook::testing
