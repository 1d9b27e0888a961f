// Sums and products of a sparse tensor with another, or with a dense one.

#include <cmath>
#include <numeric>

#include "compute/cast.h"
#include "compute/copy.h"
#include "compute/elementwise.h"
#include "compute/rows.h"
#include "compute/sparse_matmul.h"
#include "ops/op.h"
#include "ops/sparse/coordinates.h"
#include "ops/sparse/families.h"

namespace brook::ops {
namespace {

using compute::Elementwise;
using compute::kNoRow;

// For each entry of the union of two sorted lists, its number in either, or kNoRow.
struct Union {
  Union(const Coordinates& a, const Coordinates& b) {
    for (int64_t i = 0, k = 0; i < a.count() || k < b.count();) {
      auto order = i < a.count() ? std::strong_ordering::less : std::strong_ordering::greater;
      if (i < a.count() && k < b.count()) order = compare(a[i], b[k]);
      in_a.push_back(std::is_lteq(order) ? i++ : kNoRow);
      in_b.push_back(std::is_gteq(order) ? k++ : kNoRow);
    }
  }
  std::vector<int64_t> in_a;
  std::vector<int64_t> in_b;
};

// Where both have an entry, a sum whose magnitude is below the threshold is dropped.
void add_kernel(KernelContext& c) {
  const SparseInput a(c, 0);
  const SparseInput b(c, 3);
  if (a.shape != b.shape)
    throw invalid_argument("the shapes must be equal, got {} and {}", a.shape, b.shape);
  require_rank(c.input(6), 0, "thresh");
  const double threshold = c.input(6).double_at(0);
  const Union both(a.at, b.at);
  const Value sums = compute::map(Elementwise::kAdd,
                                  {take_rows(a.values, both.in_a), take_rows(b.values, both.in_b)});
  const Value sizes = is_complex(sums.dtype()) ? compute::map(Elementwise::kAbs, {sums}) : sums;
  std::vector<int64_t> kept;
  std::vector<int64_t> indices;
  for (int64_t i = 0; i < sums.size(); ++i) {
    const bool is_in_a = both.in_a[i] != kNoRow;
    if (is_in_a && both.in_b[i] != kNoRow && std::abs(sizes.double_at(i)) < threshold) continue;
    kept.push_back(i);
    const Coordinates::Row row = is_in_a ? a.at[both.in_a[i]] : b.at[both.in_b[i]];
    indices.insert(indices.end(), row.begin(), row.end());
  }
  c.set_output(0, Value::integers(DType::kInt64, indices, {std::ssize(kept), a.at.rank()}));
  c.set_output(1, take_rows(sums, kept));
  c.set_output(2, c.input(2));
}

Gradients add_gradient(const GradientContext& c) {
  const std::vector<Tensor> parts =
      apply_op("SparseAddGrad", {c.output_gradient(1), c.input(0), c.input(3), c.output(0)});
  return {{}, parts[0], {}, {}, parts[1]};
}

void add_grad_shape(ShapeContext& c) {
  for (const int i : {0, 1}) c.set_output(i, {c.input(1 + i).with_rank(2).dim(0)});
}

void add_grad_kernel(KernelContext& c) {
  const Coordinates sum(c.input(3));
  for (const int i : {0, 1}) {
    const Coordinates term(c.input(1 + i));
    if (term.rank() != sum.rank() || c.input(0).shape() != Shape{sum.count()}) {
      throw invalid_argument(
          "the gradient, a term's indices and the sum's do not fit: {}, {} and {}", c.input(0),
          c.input(1 + i), c.input(3));
    }
    const Union both(term, sum);
    std::vector<int64_t> sources;
    for (size_t k = 0; k < both.in_a.size(); ++k) {
      if (both.in_a[k] != kNoRow) sources.push_back(both.in_b[k]);
    }
    c.set_output(i, take_rows(c.input(0), sources));
  }
}

Gradients add_grad_gradient(const GradientContext& c) {
  const Tensor shape = c.input_shape(0);
  const std::vector<Tensor> numbers =
      apply_op("SparseAddGrad", {numbering(shape), c.input(1), c.input(2), c.input(3)});
  return {route_back(c.output_gradient(0), numbers[0], shape) +
          route_back(c.output_gradient(1), numbers[1], shape)};
}

void dense_add_kernel(KernelContext& c) {
  const SparseInput a(c, 0);
  Value sum = c.take_input(3);
  if (a.shape != sum.shape())
    throw invalid_argument("the shapes must be equal, got {} and {}", a.shape, sum.shape());
  sum.make_unique();
  compute::scatter_rows(compute::Combine::kAdd, sum, a.values, a.at.offsets_in(a.shape), 1);
  c.set_output(0, std::move(sum));
}

Gradients dense_add_gradient(const GradientContext& c) {
  return {{}, gather_nd(c.output_gradient(0), c.input(0)), {}, c.output_gradient(0)};
}

// The elements of `dense`, broadcast to the shape of `x`, at the entries of `x`.
Value elements_at(const Value& dense, const SparseInput& x) {
  if (broadcast_shapes(dense.shape(), x.shape) != x.shape) {
    throw invalid_argument("the dense operand, of shape {}, must broadcast to {}", dense.shape(),
                           x.shape);
  }
  const Dims strides = broadcast_strides(dense.shape(), x.shape);
  std::vector<int64_t> offsets(x.at.count());
  for (int64_t i = 0; i < x.at.count(); ++i) {
    x.at.require_inside(i, x.shape);
    offsets[i] = std::inner_product(strides.begin(), strides.end(), x.at[i].begin(), int64_t{0});
  }
  return take_rows(dense.reshaped({dense.size()}), offsets);
}

template <Elementwise kFunction>
void cwise_kernel(KernelContext& c) {
  const SparseInput x(c, 0);
  c.set_output(0, compute::map(kFunction, {x.values, elements_at(c.input(3), x)}));
}

template <Elementwise kFunction>
Gradients cwise_gradient(const GradientContext& c) {
  const Tensor dy = c.output_gradient(0);
  const Tensor shape = c.input_shape(3);
  const Tensor numbers =
      op("SparseDenseCwiseAdd",
         {c.input(0), zeros(c.input_shape(1), DType::kInt32), c.input(2), numbering(shape)});
  if (kFunction == Elementwise::kAdd) return {{}, dy, {}, route_back(dy, numbers, shape)};
  const Tensor x = conj(c.input(1));
  const Tensor y = conj(gather(reshape(c.input(3), {-1}), numbers - 1));
  if (kFunction == Elementwise::kMul) return {{}, dy * y, {}, route_back(dy * x, numbers, shape)};
  return {{}, dy / y, {}, route_back(-dy * x / square(y), numbers, shape)};
}

template <Elementwise kFunction>
void add_cwise(OpRegistry& registry, std::string_view name) {
  registry.add(name)
      .input("sp_indices: int64")
      .input("sp_values: T")
      .input("sp_shape: int64")
      .input("dense: T")
      .output("output: T")
      .attr("T: {numbertype}")
      .shape([](ShapeContext& c) { c.set_output(0, c.input(1).with_rank(1)); })
      .kernel(cwise_kernel<kFunction>)
      .gradient(cwise_gradient<kFunction>, {.inputs = IndexSet::all()});
}

Value conjugated(const Value& x) {
  return is_complex(x.dtype()) ? compute::map(Elementwise::kConj, {x}) : x;
}

void matmul_shape(ShapeContext& c) {
  const int a_rows = c.attrs()["adjoint_a"].as_bool() ? 1 : 0;
  const int b_columns = c.attrs()["adjoint_b"].as_bool() ? 0 : 1;
  c.set_output(
      0, {c.input_as_shape(2).with_rank(2).dim(a_rows), c.input(3).with_rank(2).dim(b_columns)});
}

void matmul_kernel(KernelContext& c) {
  const SparseInput a(c, 0);
  const bool adjoint_a = c.attrs()["adjoint_a"].as_bool();
  const int inner = adjoint_a ? 0 : 1;
  Value b = c.input(3);
  require_rank(b, 2, "b");
  if (c.attrs()["adjoint_b"].as_bool()) b = conjugated(compute::transpose(b, Dims{1, 0}));
  if (a.shape.rank() != 2 || a.shape[inner] != b.dim(0)) {
    throw invalid_argument("cannot multiply a sparse tensor of shape {} by {}", a.shape,
                           c.input(3));
  }
  const DType dtype = arithmetic_dtype(b.dtype());
  Value out = Value::zeros(dtype, {a.shape[1 - inner], b.dim(1)});
  if (out.size() > 0 && b.size() > 0) {
    std::vector<int64_t> rows(a.at.count());
    std::vector<int64_t> columns(a.at.count());
    for (int64_t i = 0; i < a.at.count(); ++i) {
      a.at.require_inside(i, a.shape);
      rows[i] = a.at[i][1 - inner];
      columns[i] = a.at[i][inner];
    }
    compute::add_sparse_product(out, rows, columns,
                                compute::cast(adjoint_a ? conjugated(a.values) : a.values, dtype),
                                compute::cast(b, dtype));
  }
  c.set_output(0, compute::cast(out, b.dtype()));
}

Gradients matmul_gradient(const GradientContext& c) {
  const bool adjoint_a = c.attrs()["adjoint_a"].as_bool();
  const bool adjoint_b = c.attrs()["adjoint_b"].as_bool();
  const Tensor dy = c.output_gradient(0);
  Gradients gradients(4);
  if (c.needs(1)) {
    const auto column = [&](int i) { return gather(c.input(0), i, {.axis = 1}); };
    const Tensor b = adjoint_b ? transpose(c.input(3), {1, 0}) : conj(c.input(3));
    const Tensor da =
        reduce_sum(gather(dy, column(adjoint_a ? 1 : 0)) * gather(b, column(adjoint_a ? 0 : 1)), 1);
    gradients[1] = adjoint_a ? conj(da) : da;
  }
  if (c.needs(3)) {
    const Tensor db = op("SparseTensorDenseMatMul", {c.input(0), c.input(1), c.input(2), dy},
                         {{"adjoint_a", !adjoint_a}});
    gradients[3] = adjoint_b ? conj(transpose(db, {1, 0})) : db;
  }
  return gradients;
}

}  // namespace

void register_sparse_arithmetic_ops(OpRegistry& registry) {
  registry.add("SparseAdd")
      .input("a_indices: int64")
      .input("a_values: T")
      .input("a_shape: int64")
      .input("b_indices: int64")
      .input("b_values: T")
      .input("b_shape: int64")
      .input("thresh: Treal")
      .output("sum_indices: int64")
      .output("sum_values: T")
      .output("sum_shape: int64")
      .attr("T: {numbertype}")
      .attr("Treal: {realnumbertype}")
      .shape(sparse_result_shape)
      .kernel(add_kernel)
      .gradient(add_gradient, {.inputs = {0, 3}, .outputs = {0}});
  registry.add("SparseAddGrad")
      .input("backprop_val_grad: T")
      .input("a_indices: int64")
      .input("b_indices: int64")
      .input("sum_indices: int64")
      .output("a_val_grad: T")
      .output("b_val_grad: T")
      .attr("T: {numbertype}")
      .shape(add_grad_shape)
      .kernel(add_grad_kernel)
      .gradient(add_grad_gradient, {.inputs = {1, 2, 3}});
  registry.add("SparseTensorDenseAdd")
      .input("a_indices: Tindices")
      .input("a_values: T")
      .input("a_shape: Tindices")
      .input("b: T")
      .output("output: T")
      .attr("T: {numbertype}")
      .attr("Tindices: {int32, int64}")
      .shape([](ShapeContext& c) { c.set_output(0, c.input(3)); })
      .kernel(dense_add_kernel)
      .gradient(dense_add_gradient, {.inputs = {0}});
  add_cwise<Elementwise::kAdd>(registry, "SparseDenseCwiseAdd");
  add_cwise<Elementwise::kMul>(registry, "SparseDenseCwiseMul");
  add_cwise<Elementwise::kDiv>(registry, "SparseDenseCwiseDiv");
  registry.add("SparseTensorDenseMatMul")
      .input("a_indices: Tindices")
      .input("a_values: T")
      .input("a_shape: int64")
      .input("b: T")
      .output("product: T")
      .attr("T: type")
      .attr("Tindices: {int32, int64} = int64")
      .attr("adjoint_a: bool = false")
      .attr("adjoint_b: bool = false")
      .shape(matmul_shape)
      .kernel(matmul_kernel)
      .gradient(matmul_gradient, {.inputs = IndexSet::all()});
}

}  // namespace brook::ops
