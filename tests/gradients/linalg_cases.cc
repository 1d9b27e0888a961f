#include "brook/einsum.h"
#include "brook/linalg.h"
#include "gradients/cases.h"

namespace brook::testing {
namespace {

using Tensors = std::vector<Tensor>;
using MakePoint = Tensor (*)(const Shape&);

Tensor real_point(const Shape& shape) { return point(shape); }
Tensor complex_point(const Shape& shape) { return make_complex(point(shape), point(shape)); }

void add_product_cases(GradientCases& cases, MakePoint at) {
  const auto add_einsum = [&](const char* equation, const Tensors& inputs) {
    cases.add({"Einsum", inputs, {{"equation", equation}}});
  };
  add_einsum("bij,bjk->bik", {at({2, 2, 3}), at({2, 3, 2})});
  add_einsum("iij->j", {at({2, 2, 3})});
  add_einsum("i->ii", {at({3})});
  add_einsum("ixi,jy->ij", {at({2, 3, 2}), at({2, 2})});
  add_einsum("i...,...ix->...", {at({2, 2, 1}), at({3, 2, 2})});
  add_einsum("ij,...j->i...", {at({2, 3}), at({2, 3})});
  cases.add({.op = "Einsum",
             .inputs = {at({2, 3}), at({3, 2}), at({2})},
             .function = [](const Tensors& x) -> Tensors { return {einsum("ij,jk,k", x)}; }});
  for (const bool a : {false, true}) {
    for (const bool b : {false, true}) {
      cases.add({"MatMul", {at({2, 2}), at({2, 2})}, {{"transpose_a", a}, {"transpose_b", b}}});
      cases.add({"BatchMatMulV2", {at({2, 1, 2, 2}), at({2, 2, 2})}, {{"adj_x", a}, {"adj_y", b}}});
    }
  }
  cases.add({"BatchMatMul", {at({2, 1, 3}), at({2, 3, 2})}});
  const Tensor x = at({2, 1, 3});
  cases.add({"BatchMatMulV3", {x, at({3, 2})}, {{"Tout", x.dtype()}}});
}

void add_solver_cases(GradientCases& cases, MakePoint at) {
  const auto invertible = [&](const Shape& shape) {
    const Tensor a = at(shape);
    return a + eye(shape.back(), a.dtype()) * 3;
  };
  cases.add({"MatrixDeterminant", {invertible({2, 2, 2})}});
  cases.add({"LogMatrixDeterminant", {invertible({2, 2, 2})}});
  for (const bool adjoint : {false, true}) {
    cases.add({"MatrixInverse", {invertible({3, 3})}, {{"adjoint", adjoint}}});
    cases.add({"MatrixSolve", {invertible({2, 2, 2}), at({2, 2, 1})}, {{"adjoint", adjoint}}});
    cases.add({"MatrixTriangularSolve",
               {invertible({2, 1, 2, 2}), at({2, 2, 3})},
               {{"adjoint", adjoint}, {"lower", adjoint}}});
  }
  cases.add({.op = "Cholesky", .inputs = {invertible({3, 3})}, .function = [](const Tensors& x) {
               return Tensors{linalg::cholesky(matmul(x[0], x[0], {.adjoint_b = true}))};
             }});
}

// Does not depend on the phase of any column.
Tensor squared_magnitudes(const Tensor& x) { return x * conj(x); }

void add_factor_cases(GradientCases& cases, MakePoint at) {
  cases.add({"SelfAdjointEigV2", {at({2, 3, 3})}, {{"compute_v", false}}});
  cases.add({.op = "SelfAdjointEigV2", .inputs = {at({3, 3})}, .function = [](const Tensors& x) {
               const auto [values, vectors] = linalg::eigh(x[0]);
               return Tensors{values, squared_magnitudes(vectors)};
             }});
  cases.add({"Svd", {at({2, 3, 2})}, {{"compute_uv", false}}});
  for (const Shape& shape : {Shape{3, 2}, Shape{2, 3}}) {
    cases.add({"Qr", {at(shape)}});
    cases.add({.op = "Svd", .inputs = {at(shape)}, .function = [](const Tensors& x) {
                 const auto [s, u, v] = linalg::svd(x[0]);
                 return Tensors{s, squared_magnitudes(u), matmul(u, v, {.adjoint_b = true})};
               }});
    cases.add({.op = "Svd", .inputs = {at(shape)}, .function = [](const Tensors& x) {
                 const auto [s, u, v] = linalg::svd(x[0], {.full_matrices = true});
                 return Tensors{squared_magnitudes(u), squared_magnitudes(v)};
               }});
  }
}

}  // namespace

BROOK_GRADIENT_CASES(linalg, cases) {
  for (const MakePoint at : {real_point, complex_point}) {
    add_product_cases(cases, at);
    add_solver_cases(cases, at);
    add_factor_cases(cases, at);
  }
  cases.add({"SparseMatMul",
             {cast(point({2, 3}), DType::kFloat32), cast(point({2, 3}), DType::kFloat32)},
             {{"transpose_b", true}}});
}

}  // namespace brook::testing
