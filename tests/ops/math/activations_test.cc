// The functions of brook/activations.h that are more than one op.

#include "brook/activations.h"

#include "support/testing.h"

namespace brook::testing {
namespace {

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
  expect_close(sigmoid_cross_entropy_with_logits(tensor({1.F, 0.F, 0.5F}), tensor({-1e4F, -1e4F, 0.F})),
               tensor({1e4F, 0.F, std::log(2.F)}), 1e-9);
}

}  // namespace
}  // namespace brook::testing
