// The code of docs/einsum.md.

#include "brook/einsum.h"

#include "support/testing.h"

namespace brook::testing {
namespace {

Tensor any(const Shape& shape, uint64_t seed) {
  return random_tensor(DType::kFloat32, shape, {.seed = seed});
}

TEST(EinsumPage, Equations) {
  const Tensor queries = any({2, 2, 3, 4}, 1), keys = any({2, 2, 5, 4}, 2);
  const Tensor x = any({2, 3}, 3), y = any({3, 4}, 4), z = any({4, 2}, 5);
  Tensor scores = einsum("bhqd,bhkd->bhqk", queries, keys);
  Tensor chain = einsum("ab,bc,cd->ad", x, y, z);
  expect_close(scores, matmul(queries, keys, {.transpose_b = true}));
  expect_close(chain, matmul(matmul(x, y), z));

  const Tensor a = x, b = y, c = z;
  Tensor trace = einsum({.inputs = {{0, 1}, {1, 2}, {2, 0}}, .output = {}}, {a, b, c});
  expect_close(trace, chain[0][0] + chain[1][1]);
}

TEST(EinsumPage, Plans) {
  const int64_t m = 2, k = 2, n = 1, steps = 4;
  const double dt = 0.5, a[] = {1, 2, 3, 4}, b[] = {1, 10};
  double c[] = {0, 0};
  const StridedLayout column_major = {.shape = {m, k}, .strides = {1, m}};
  EinsumPlan plan("ik,kj->ij", DType::kFloat64, {column_major, {.shape = {k, n}}});
  for (int step = 0; step < steps; ++step) plan.run({a, b}, c, {.alpha = dt, .beta = 1});
  expect_close(tensor({c[0], c[1]}), tensor({62., 84.}));
}

}  // namespace
}  // namespace brook::testing
