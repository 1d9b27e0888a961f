#include "compute/linalg.h"
#include "ops/linalg/families.h"
#include "ops/linalg/matrices.h"

// The factorizations with unitary factors. An eigenvector or a pair of singular vectors may be
// turned by any phase, so their gradients hold for functions that do not depend on it.

namespace brook::ops {
namespace {

using compute::Columns;

Columns columns_of(const Attrs& attrs) {
  for (const std::string_view name : {"compute_v", "compute_uv"}) {
    const AttrValue* computes = attrs.find(name);
    if (computes != nullptr && !computes->as_bool()) return Columns::kNone;
  }
  const AttrValue* full = attrs.find("full_matrices");
  return full != nullptr && full->as_bool() ? Columns::kFull : Columns::kThin;
}

// As in TensorFlow, a factor that is not asked for is an empty vector.
PartialShape unitary_shape(const MatrixShape& a, int64_t rows, Columns columns) {
  if (columns == Columns::kNone) return {0};
  return a.matrices(rows, columns == Columns::kFull ? rows : a.shorter_side());
}

void set_unitary(KernelContext& c, int output, const Value& factor) {
  c.set_output(output, factor.defined() ? factor : Value(c.output_dtype(output), {0}));
}

// The first `count` columns of `a`, and the rest.
std::pair<Tensor, Tensor> split_columns(const Tensor& a, const Tensor& count) {
  const std::vector<Tensor> parts = split_sizes(a, stack({count, -1}), -1);
  return {parts[0], parts[1]};
}

// 1 / (x[j] - x[i]) in row i and column j; 0 where they are equal.
Tensor inverse_gaps(const Tensor& x) {
  return divide_no_nan(1, expand_dims(x, -2) - expand_dims(x, -1));
}

void qr_shape(ShapeContext& c) {
  const MatrixShape a = matrix_shape(c.input(0));
  const Columns columns = columns_of(c.attrs());
  c.set_output(0, unitary_shape(a, a.rows, columns));
  c.set_output(1, a.matrices(columns == Columns::kFull ? a.rows : a.shorter_side(), a.columns));
}

void qr_kernel(KernelContext& c) {
  matrix_shape(c.input(0).shape());
  const compute::QrFactors factors = compute::qr(c.input(0), columns_of(c.attrs()));
  c.set_output(0, factors.q);
  c.set_output(1, factors.r);
}

// For a square `r`.
Tensor tall_qr_gradient(const Tensor& q, const Tensor& r, const Tensor& dq, const Tensor& dr) {
  const Tensor sum = dq + matmul(q, mirror_lower(times_adjoint(r, dr) - adjoint_times(dq, q)));
  return linalg::adjoint(linalg::triangular_solve(r, linalg::adjoint(sum), {.lower = false}));
}

Gradients qr_gradient(const GradientContext& c) {
  const MatrixShape a = matrix_shape(c.static_input_shape(0));
  const bool is_known = a.shorter_side() != kUnknown;
  if (columns_of(c.attrs()) == Columns::kFull && !(is_known && a.rows <= a.columns)) {
    throw unimplemented(
        "Qr with full_matrices has a gradient only if the input is known to have no more rows than "
        "columns, but its shape is {}",
        c.static_input_shape(0));
  }
  const Tensor q = c.output(0);
  const Tensor dq = c.output_gradient(0);
  if (is_known && a.rows >= a.columns) {
    return {tall_qr_gradient(q, c.output(1), dq, c.output_gradient(1))};
  }
  // The columns past the first square are q times those of r.
  const Tensor side = shape_of(q)[-1];
  const auto [square, rest] = split_columns(c.output(1), side);
  const auto [d_square, d_rest] = split_columns(c.output_gradient(1), side);
  const Tensor dq_all = dq + matmul(q, times_adjoint(rest, d_rest));
  return {concat({tall_qr_gradient(q, square, dq_all, d_square), matmul(q, d_rest)}, -1)};
}

void eig_shape(ShapeContext& c) {
  const MatrixShape a = square_shape(c.input(0));
  c.set_output(0, a.vectors(a.rows));
  c.set_output(1, unitary_shape(a, a.rows, columns_of(c.attrs())));
}

void eig_kernel(KernelContext& c) {
  square_shape(c.input(0).shape());
  const auto [values, vectors] = compute::self_adjoint_eig(c.input(0), columns_of(c.attrs()));
  c.set_output(0, values);
  set_unitary(c, 1, vectors);
}

Gradients eig_gradient(const GradientContext& c) {
  const bool has_vectors = columns_of(c.attrs()) != Columns::kNone;
  const Tensor v = has_vectors ? c.output(1) : linalg::eigh(c.input(0)).vectors;
  Tensor middle = linalg::diag(c.output_gradient(0));
  if (has_vectors && !c.raw_output_gradient(1).is_none()) {
    middle = middle + inverse_gaps(c.output(0)) * adjoint_times(v, c.output_gradient(1));
  }
  const Tensor full = matmul(v, times_adjoint(middle, v));
  // An element below the diagonal also stands for its mirror image.
  return {halve_diagonal(linalg::band_part(full + linalg::adjoint(full), -1, 0))};
}

void svd_shape(ShapeContext& c) {
  const MatrixShape a = matrix_shape(c.input(0));
  c.set_output(0, a.vectors(a.shorter_side()));
  c.set_output(1, unitary_shape(a, a.rows, columns_of(c.attrs())));
  c.set_output(2, unitary_shape(a, a.columns, columns_of(c.attrs())));
}

void svd_kernel(KernelContext& c) {
  matrix_shape(c.input(0).shape());
  const compute::SvdFactors factors = compute::svd(c.input(0), columns_of(c.attrs()));
  c.set_output(0, factors.s);
  set_unitary(c, 1, factors.u);
  set_unitary(c, 2, factors.v);
}

// The columns of u or v that have a singular value, and their gradient. The other columns move only
// to stay orthogonal to them.
std::pair<Tensor, Tensor> thin_factor(const GradientContext& c, int output) {
  if (columns_of(c.attrs()) == Columns::kThin) return {c.output(output), c.output_gradient(output)};
  const Tensor count = shape_of(c.output(0))[-1];
  const auto [thin, rest] = split_columns(c.output(output), count);
  const auto [d_thin, d_rest] = split_columns(c.output_gradient(output), count);
  return {thin, d_thin - matmul(rest, adjoint_times(d_rest, thin))};
}

Gradients svd_gradient(const GradientContext& c) {
  const Tensor ds = without_imaginary(c.output_gradient(0));
  if (columns_of(c.attrs()) == Columns::kNone) {
    const linalg::Svd factors = linalg::svd(c.input(0));
    return {times_adjoint(factors.u * expand_dims(ds, -2), factors.v)};
  }
  const Tensor s = c.output(0);
  const auto [u, du] = thin_factor(c, 1);
  const auto [v, dv] = thin_factor(c, 2);
  const Tensor turn_u = adjoint_times(u, du);
  const Tensor turn_v = adjoint_times(v, dv);
  const Tensor skew_u = turn_u - linalg::adjoint(turn_u);
  const Tensor skew_v = turn_v - linalg::adjoint(turn_v);
  // The diagonal of `skew_u` is the phase of u against v, and is zero for real matrices.
  const Tensor middle =
      linalg::diag(ds + divide_no_nan(linalg::diag_part(skew_u), s * 2)) +
      inverse_gaps(s * s) * (skew_u * expand_dims(s, -2) + skew_v * expand_dims(s, -1));
  // What leaves the space that the columns span.
  const Tensor out_u = divide_no_nan(du - matmul(u, turn_u), expand_dims(s, -2));
  const Tensor out_v = divide_no_nan(dv - matmul(v, turn_v), expand_dims(s, -2));
  return {times_adjoint(matmul(u, middle) + out_u, v) + times_adjoint(u, out_v)};
}

}  // namespace

void register_decompose_ops(OpRegistry& registry) {
  const auto add = [&](std::string_view name) {
    return registry.add(name).input("input: T").attr(kMatrixTypes);
  };
  add("Qr")
      .output("q: T")
      .output("r: T")
      .attr("full_matrices: bool = false")
      .shape(qr_shape)
      .kernel(qr_kernel)
      .gradient(qr_gradient, {.outputs = {0, 1}});
  add("SelfAdjointEigV2")
      .output("e: T")
      .output("v: T")
      .attr("compute_v: bool = true")
      .shape(eig_shape)
      .kernel(eig_kernel)
      .gradient(eig_gradient, {.inputs = {0}, .outputs = {0, 1}});
  add("Svd")
      .output("s: T")
      .output("u: T")
      .output("v: T")
      .attr("compute_uv: bool = true")
      .attr("full_matrices: bool = false")
      .shape(svd_shape)
      .kernel(svd_kernel)
      .gradient(svd_gradient, {.inputs = {0}, .outputs = {0, 1, 2}});
}

}  // namespace brook::ops
