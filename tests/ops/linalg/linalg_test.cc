#include "brook/linalg.h"

#include "brook/einsum.h"
#include "core/errors.h"
#include "graph/apply.h"
#include "support/testing.h"

namespace brook::testing {
namespace {

using namespace linalg;
using enum DType;

constexpr StatusCode kRefused = StatusCode::kInvalidArgument;

Tensor times_adjoint(const Tensor& a, const Tensor& b) { return matmul(a, b, {.adjoint_b = true}); }

Tensor identity_like(const Tensor& square) { return diag(ones_like(diag_part(square))); }

void expect_orthonormal_columns(const Tensor& q) {
  const Tensor products = matmul(q, q, {.adjoint_a = true});
  expect_close(products, identity_like(products));
}

void expect_rising(const Tensor& values) {
  const Tensor steps = subscript(values, {Subscript::ellipsis(), {1, {}}}) -
                       subscript(values, {Subscript::ellipsis(), {0, -1}});
  EXPECT_TRUE(reduce_all(real(steps) >= 0).item<bool>()) << values;
}

// Well conditioned, of sizes on both sides of where the factorizations start to halve.
void for_each_square(const std::function<void(const Tensor&)>& body) {
  for (const DType dtype : {kFloat32, kFloat64, kComplex128}) {
    for (const Shape& shape : {Shape{1, 1}, {2, 3, 5, 5}, {61, 61}, {0, 0}, {0, 4, 4}}) {
      SCOPED_TRACE(format("{}{}", dtype, shape));
      const Tensor a = random_tensor(dtype, shape);
      body(a + identity_like(a) * 12);
    }
  }
}

// Tall, wide and empty; also of low rank, and zero.
void for_each_rectangle(const std::function<void(const Tensor&)>& body) {
  for (const DType dtype : {kFloat32, kFloat64, kComplex128}) {
    for (const Shape& shape :
         {Shape{1, 1}, {2, 7, 4}, {2, 4, 7}, {40, 40}, {5, 1}, {3, 0}, {0, 3}, {0, 2, 2}}) {
      SCOPED_TRACE(format("{}{}", dtype, shape));
      const Tensor a = random_tensor(dtype, shape);
      body(a);
      body(einsum("...ix,...yj->...ij", a, a));
      if (a.size() > 0) body(band_part(a, 0, 1) - band_part(a, 0, 0));
      body(zeros_like(a));
    }
  }
}

TEST(Linalg, SolutionsAndInversesSatisfyTheirSystems) {
  for_each_square([](const Tensor& dominant) {
    const Tensor a = reverse(dominant, {-2});  // So that rows must be swapped.
    const Tensor b = random_tensor(a.dtype(), a.shape().slice(0, a.rank() - 1) + Shape{3});
    for (const bool adjoint : {false, true}) {
      const Attrs attrs = {{"adjoint", adjoint}};
      const MatMulOptions options = {.adjoint_a = adjoint};
      expect_close(matmul(a, run_op("MatrixSolve", {a, b}, attrs), options), b);
      expect_close(matmul(a, run_op("MatrixInverse", {a}, attrs), options), identity_like(a));
      for (const bool lower : {false, true}) {
        const Tensor x = run_op("MatrixTriangularSolve", {dominant, b},
                                {{"adjoint", adjoint}, {"lower", lower}});
        expect_close(matmul(band_part(dominant, lower ? -1 : 0, lower ? 0 : -1), x, options), b);
      }
    }
    const std::vector<Tensor> lu = run_op_all("Lu", {a});
    const Tensor l = set_diag(band_part(lu[0], -1, 0), ones_like(diag_part(a)));
    expect_close(matmul(l, band_part(lu[0], 0, -1)), dominant);
    if (a.size() == 0) return;
    expect_close(gather(a, lu[1], {.axis = -2, .batch_dims = a.rank() - 2}), dominant);
  });
}

TEST(Linalg, TriangularSolveBroadcastsItsBatch) {
  const Tensor a = band_part(random_tensor(kFloat64, {2, 1, 3, 3}, {.low = 1, .high = 2}), -1, 0);
  const Tensor b = random_tensor(kFloat64, {4, 3, 2});
  expect_close(matmul(a, run_op("MatrixTriangularSolve", {a, b})), broadcast_to(b, {2, 4, 3, 2}));
}

TEST(Linalg, CholeskyReadsTheLowerTriangle) {
  for_each_square([](const Tensor& a) {
    const Tensor positive = times_adjoint(a, a);
    const Tensor l = run_op("Cholesky", {band_part(positive, -1, 0)});
    expect_close(l, band_part(l, -1, 0), 0);
    expect_close(times_adjoint(l, l), positive);
    expect_close(cholesky_solve(l, positive), identity_like(a));
  });
  expect_close(cholesky(tensor({1.f, 2.f, 2.f, 1.f}, {2, 2})),
               tensor({kNaN, 0.f, kNaN, kNaN}, {2, 2}));
}

TEST(Linalg, Determinants) {
  const Tensor a = tensor({1., 2., 3., 4., 1., 2., 2., 4.}, {2, 2, 2});
  expect_close(run_op("MatrixDeterminant", {a}), tensor({-2., 0.}));
  const std::vector<Tensor> parts = run_op_all("LogMatrixDeterminant", {a});
  expect_close(parts[0], tensor({-1., 0.}));
  expect_close(parts[1], log(tensor({2., 0.})));
  expect_close(det(zeros({2, 0, 0})), ones({2}));
  expect_close(det(diag(tensor({1e200, 1e200, -1e-200, 1e-200}))), tensor(-1.));
  expect_close(slogdet(diag(tensor({Complex64(0, 2), Complex64(3)}))).sign,
               tensor(Complex64(0, 1)));
  expect_close(trace(a), tensor({5., 5.}));
}

TEST(Linalg, QrFactorsAreOrthonormalAndTriangular) {
  for_each_rectangle([](const Tensor& a) {
    for (const bool full : {false, true}) {
      const std::vector<Tensor> factors = run_op_all("Qr", {a}, {{"full_matrices", full}});
      expect_orthonormal_columns(factors[0]);
      expect_close(matmul(factors[0], band_part(factors[1], 0, -1)), a);
      expect_close(factors[1], band_part(factors[1], 0, -1), 0);
    }
  });
  expect_close(qr(tensor({3., 0., 4., 5.}, {2, 2})).r, tensor({-5., -4., 0., 3.}, {2, 2}));
  const Tensor z = tensor<Complex128>({{0, 1}, 2, 2, {4, 1}}, {2, 2});  // TensorFlow's phases too.
  expect_close(diag_part(qr(z).r), tensor<Complex128>({-std::sqrt(5), std::sqrt(8.2)}));
}

TEST(Linalg, EigenvectorsRebuildTheMatrix) {
  for_each_rectangle([](const Tensor& b) {
    const Tensor product = times_adjoint(b, b);
    const Tensor a = product - identity_like(product);
    const std::vector<Tensor> factors = run_op_all("SelfAdjointEigV2", {band_part(a, -1, 0)});
    expect_orthonormal_columns(factors[1]);
    expect_close(times_adjoint(matmul(factors[1], diag(factors[0])), factors[1]), a);
    expect_rising(factors[0]);
    expect_close(eigvalsh(a), factors[0]);
  });
}

TEST(Linalg, SingularVectorsRebuildTheMatrix) {
  for_each_rectangle([](const Tensor& a) {
    const std::vector<Tensor> thin = run_op_all("Svd", {a});
    expect_close(times_adjoint(matmul(thin[1], diag(thin[0])), thin[2]), a);
    expect_rising(-thin[0]);
    expect_close(singular_values(a), abs(thin[0]));
    const std::vector<Tensor> full = run_op_all("Svd", {a}, {{"full_matrices", true}});
    const Tensor middle = matmul(full[1], matmul(a, full[2]), {.adjoint_a = true});
    expect_close(middle, set_diag(zeros_like(a), thin[0]));
    for (const Tensor& factor : {thin[1], thin[2], full[1], full[2]}) {
      expect_orthonormal_columns(factor);
    }
  });
}

TEST(Linalg, ExtremeScalesDoNotOverflow) {
  const Tensor a = tensor({2., 1., 1., 2.}, {2, 2});
  for (const double scale : {1e-300, 1e300}) {
    expect_close(singular_values(a * scale) / scale, tensor({3., 1.}));
    expect_close(eigvalsh(a * scale) / scale, tensor({1., 3.}));
    expect_close(qr(a * scale).q, qr(a).q);
  }
}

TEST(Linalg, BadMatricesAreRefusedOrGiveNaN) {
  const Tensor singular = tensor({1.f, 2.f, 2.f, 4.f}, {2, 2});
  const Tensor broken = tensor({kNaN, 2.f, 2.f, 4.f}, {2, 2});
  expect_error(kRefused, "not invertible", [&] { inv(singular); });
  expect_error(kRefused, "not invertible", [&] { solve(singular, singular); });
  expect_error(kRefused, "NaN", [&] { eigh(broken); });
  expect_close(svd(broken).s, tensor({kNaN, kNaN}));
  expect_error(kRefused, "square", [] { cholesky(zeros({2, 3})); });
  expect_error(kRefused, "must be a matrix", [] { qr(zeros({2})); });
  expect_error(kRefused, "as many rows", [&] { solve(singular, zeros({3, 1})); });
  expect_error(kRefused, "equal batch axes", [&] { solve(singular, zeros({4, 2, 1})); });
}

TEST(MatMul, TransposesConjugatesAndBroadcasts) {
  const Tensor a = random_tensor(kComplex64, {2, 1, 4, 3});
  const Tensor b = random_tensor(kComplex64, {5, 6, 4}, {.seed = 2});
  // Element [p, q, i, k] is the sum over j of conj(a[p, 0, j, i] * b[q, k, j]).
  const Tensor terms = expand_dims(transpose(a, {0, 1, 3, 2}), -2) * expand_dims(b, -3);
  const Tensor expected = conj(reduce_sum(terms, -1));
  expect_close(run_op("BatchMatMulV2", {a, b}, {{"adj_x", true}, {"adj_y", true}}), expected);
  expect_close(run_op("MatMul", {a[1][0], b[2]}, {{"transpose_a", true}, {"transpose_b", true}}),
               conj(expected[1][2]));
  const Tensor bytes = cast(fill({1, 4, 4}, 100), kInt8);
  expect_close(run_op("BatchMatMulV3", {bytes, bytes}, {{"Tout", kInt32}}),
               fill({1, 4, 4}, 40'000));
  expect_error(kRefused, "inner sizes are 3 and 6", [&] { matmul(a, b); });
  expect_error(kRefused, "batch axes", [&] { op("BatchMatMul", {b, adjoint(b)[0]}); });
}

}  // namespace
}  // namespace brook::testing
