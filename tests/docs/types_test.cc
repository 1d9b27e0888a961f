// The code of docs/functions.md, and that of docs/extension-types.md which its example lacks.

#include "brook/function.h"
#include "brook/gradients.h"
#include "brook/ragged.h"
#include "frontend/types/samples.h"
#include "support/testing.h"

namespace brook::testing {
namespace {

using sample::Masked;

TEST(FunctionsPage, TracesAndTrains) {
  Variable w(ones({3, 1}));
  auto predict = function([&](const Tensor& x, bool squash) {
    Tensor y = matmul(x, w);
    return squash ? tanh(y) : y;
  });
  predict(ones({8, 3}), true);
  predict(zeros({8, 3}), true);
  predict(ones({8, 3}), false);
  EXPECT_EQ(predict.trace_count(), 2);

  auto total = function([](const Tensor& x) { return reduce_sum(x); },
                        {.input_signature = {{TypeSpec(DType::kFloat32, {kUnknown})}}});
  expect_close(total(ones({2})) + total(ones({5})), tensor(7.F));
  EXPECT_EQ(total.trace_count(), 1);

  auto train = function([&](const Tensor& x, const Tensor& y) {
    GradientTape tape;
    Tensor loss = reduce_mean(square(predict(x, false) - y));
    w.assign_sub(0.1 * tape.gradient(loss, w));
    return loss;
  });
  expect_close(train(ones({8, 3}), zeros({8, 1})), tensor(9.F));
  expect_close(w, fill({3, 1}, 0.4F));
}

TEST(ExtensionTypesPage, Specs) {
  const Masked x = {ones({2, 3}), fill({2, 3}, true)};
  TypeSpec spec = type_spec(x);
  Tensors parts = flatten(x);
  Masked again = pack<Masked>(spec, parts);
  TypeSpec any_batch = type_spec<Masked>(
      {{"values", {DType::kFloat32, {kUnknown, 3}}}, {"mask", {DType::kBool, {kUnknown, 3}}}});
  EXPECT_EQ(again, x);
  EXPECT_TRUE(spec.is_subtype_of(any_batch));
}

TEST(ExtensionTypesPage, Ragged) {
  RaggedTensor words = ragged<int>({{3, 1, 4}, {}, {1, 5}});
  Tensor sums = reduce_sum(square(words) + 1, 1);
  Tensor padded = words.to_tensor(-1);
  SparseTensor links = words.to_sparse();
  expect_close(sums, tensor({29, 0, 28}));
  expect_close(to_dense(links, -1), padded);
}

}  // namespace
}  // namespace brook::testing
