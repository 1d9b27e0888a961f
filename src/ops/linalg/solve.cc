#include "compute/cast.h"
#include "compute/linalg.h"
#include "ops/linalg/families.h"
#include "ops/linalg/matrices.h"

// Linear systems, and what else comes from factoring a matrix into triangles.

namespace brook::ops {
namespace {

// Input 0, checked.
const Value& square_input(const KernelContext& c) {
  square_shape(c.input(0).shape());
  return c.input(0);
}

bool is_adjoint(const Attrs& attrs) { return attrs["adjoint"].as_bool(); }

void cholesky_kernel(KernelContext& c) { c.set_output(0, compute::cholesky(square_input(c))); }

// Symmetric, as in TensorFlow: it holds for changes that keep the input self-adjoint.
Gradients cholesky_gradient(const GradientContext& c) {
  const Tensor l = c.output(0);
  const Tensor middle = mirror_lower(adjoint_times(l, c.output_gradient(0)));
  const Tensor half = linalg::triangular_solve(l, middle, {.adjoint = true});
  return {linalg::triangular_solve(l, linalg::adjoint(half), {.adjoint = true}) * 0.5};
}

void lu_shape(ShapeContext& c) {
  same_square_shape(c);
  const MatrixShape a = square_shape(c.input(0));
  c.set_output(1, a.vectors(a.rows));
}

void lu_kernel(KernelContext& c) {
  const compute::LuFactors factors = compute::lu(square_input(c));
  c.set_output(0, factors.lu);
  c.set_output(1, compute::cast(factors.permutation, c.output_dtype(1)));
}

void determinant_shape(ShapeContext& c) {
  for (int i = 0; i < c.num_outputs(); ++i) c.set_output(i, square_shape(c.input(0)).batch);
}

void determinant_kernel(KernelContext& c) {
  c.set_output(0, compute::determinants(square_input(c)).value);
}

void log_determinant_kernel(KernelContext& c) {
  const compute::Determinants parts = compute::determinants(square_input(c));
  c.set_output(0, parts.sign);
  c.set_output(1, parts.log_magnitude);
}

// Given the gradient of the determinant's logarithm.
Gradients through_log_determinant(const GradientContext& c, const Tensor& gradient) {
  return {expand_dims(expand_dims(gradient, -1), -1) * linalg::inv(c.input(0), {.adjoint = true})};
}

Gradients determinant_gradient(const GradientContext& c) {
  return through_log_determinant(c, c.output_gradient(0) * conj(c.output(0)));
}

// The sign of a complex determinant turns with the imaginary part of its logarithm.
Gradients log_determinant_gradient(const GradientContext& c) {
  const Tensor magnitude = without_imaginary(c.output_gradient(1));
  if (!is_complex(c.input_dtype(0))) return through_log_determinant(c, magnitude);
  const Tensor turn = c.output_gradient(0) * conj(c.output(0));
  return through_log_determinant(c, magnitude + turn - without_imaginary(turn));
}

void inverse_kernel(KernelContext& c) {
  c.set_output(0, compute::inverse(square_input(c), is_adjoint(c.attrs())));
}

Gradients inverse_gradient(const GradientContext& c) {
  const Tensor y = c.output(0);
  const Tensor dy = c.output_gradient(0);
  if (is_adjoint(c.attrs())) return {-matmul(y, adjoint_times(dy, y))};
  return {-adjoint_times(y, times_adjoint(dy, y))};
}

PartialShape solution_shape(const PartialShape& matrix, const PartialShape& rhs, bool broadcasts) {
  const MatrixShape a = square_shape(matrix, "matrix");
  const MatrixShape b = matrix_shape(rhs, "rhs");
  if (a.rows != b.rows && a.rows != kUnknown && b.rows != kUnknown) {
    throw invalid_argument("rhs must have as many rows as matrix, but their shapes are {} and {}",
                           rhs, matrix);
  }
  if (!broadcasts && !a.batch.is_compatible_with(b.batch)) {
    throw invalid_argument("matrix and rhs must have equal batch axes, but have shapes {} and {}",
                           matrix, rhs);
  }
  return (broadcasts ? broadcast_shapes(a.batch, b.batch) : a.batch.merged_with(b.batch)) +
         PartialShape{merge_dims(a.rows, b.rows), b.columns};
}

template <bool kBroadcasts>
void solve_shape(ShapeContext& c) {
  c.set_output(0, solution_shape(c.input(0), c.input(1), kBroadcasts));
}

void solve_kernel(KernelContext& c) {
  solution_shape(c.input(0).shape(), c.input(1).shape(), false);
  c.set_output(0, compute::solve(c.input(0), c.input(1), is_adjoint(c.attrs())));
}

void triangular_solve_kernel(KernelContext& c) {
  using enum compute::Triangle;
  solution_shape(c.input(0).shape(), c.input(1).shape(), true);
  c.set_output(0, compute::triangular_solve(c.input(0), c.input(1),
                                            c.attrs()["lower"].as_bool() ? kLower : kUpper,
                                            is_adjoint(c.attrs())));
}

// The gradients of the matrix, as if it were full, and of the right-hand side.
std::pair<Tensor, Tensor> system_gradients(const GradientContext& c) {
  Attrs flipped = c.attrs().only({"lower"});
  flipped.set("adjoint", !is_adjoint(c.attrs()));
  const Tensor db = op(c.op(), {c.input(0), c.output_gradient(0)}, flipped);
  if (!c.needs(0)) return {Tensor(), db};
  const Tensor x = c.output(0);
  return {-(is_adjoint(c.attrs()) ? times_adjoint(x, db) : times_adjoint(db, x)), db};
}

Gradients solve_gradient(const GradientContext& c) {
  const auto [da, db] = system_gradients(c);
  return {da, db};
}

// Sums over the batch axes along which `input` was broadcast.
Tensor unbroadcast_batch(const GradientContext& c, int input, const Tensor& gradient) {
  const PartialShape known = c.static_input_shape(input);
  if (known.is_fully_known() && known == gradient.static_shape()) return gradient;
  const Tensor shape = c.input_shape(input);
  return reshape(reduce_sum(gradient, op("BroadcastGradientArgs", {shape, shape_of(gradient)})),
                 shape);
}

Gradients triangular_solve_gradient(const GradientContext& c) {
  const auto [da, db] = system_gradients(c);
  const bool lower = c.attrs()["lower"].as_bool();
  Gradients gradients(2);
  if (c.needs(0)) {
    gradients[0] = linalg::band_part(unbroadcast_batch(c, 0, da), lower ? -1 : 0, lower ? 0 : -1);
  }
  if (c.needs(1)) gradients[1] = unbroadcast_batch(c, 1, db);
  return gradients;
}

}  // namespace

void register_solve_ops(OpRegistry& registry) {
  const auto add_unary = [&](std::string_view name) {
    return registry.add(name).input("input: T").attr(kMatrixTypes);
  };
  add_unary("Cholesky")
      .output("output: T")
      .shape(same_square_shape)
      .kernel(cholesky_kernel)
      .gradient(cholesky_gradient, {.outputs = {0}});
  add_unary("Lu")
      .output("lu: T")
      .output("p: output_idx_type")
      .attr("output_idx_type: {int32, int64} = int32")
      .shape(lu_shape)
      .kernel(lu_kernel);
  add_unary("MatrixDeterminant")
      .output("output: T")
      .shape(determinant_shape)
      .kernel(determinant_kernel)
      .gradient(determinant_gradient, {.inputs = {0}, .outputs = {0}});
  add_unary("LogMatrixDeterminant")
      .output("sign: T")
      .output("log_abs_determinant: T")
      .shape(determinant_shape)
      .kernel(log_determinant_kernel)
      .gradient(log_determinant_gradient, {.inputs = {0}, .outputs = {0}});
  add_unary("MatrixInverse")
      .output("output: T")
      .attr("adjoint: bool = false")
      .shape(same_square_shape)
      .kernel(inverse_kernel)
      .gradient(inverse_gradient, {.outputs = {0}});

  const auto add_system = [&](std::string_view name) {
    return registry.add(name).input("matrix: T").input("rhs: T").output("output: T");
  };
  add_system("MatrixSolve")
      .attr("adjoint: bool = false")
      .attr(kMatrixTypes)
      .shape(solve_shape<false>)
      .kernel(solve_kernel)
      .gradient(solve_gradient, {.inputs = {0}, .outputs = {0}});
  add_system("MatrixTriangularSolve")
      .attr("lower: bool = true")
      .attr("adjoint: bool = false")
      .attr("T: {bfloat16, double, float, half, complex64, complex128}")
      .shape(solve_shape<true>)
      .kernel(triangular_solve_kernel)
      .gradient(triangular_solve_gradient, {.inputs = {0}, .outputs = {0}});
}

}  // namespace brook::ops
