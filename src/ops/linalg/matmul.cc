#include "compute/cast.h"
#include "compute/contraction.h"
#include "ops/linalg/einsum_gradient.h"
#include "ops/linalg/families.h"
#include "ops/linalg/plan_cache.h"
#include "ops/op.h"

namespace brook::ops {
namespace {

// What the axes before the last two may be.
enum class Batch { kNone, kEqual, kBroadcast };

// Whether each operand is transposed; in a batch product it is then conjugated too.
struct Flips {
  bool a;
  bool b;
};

Flips flips_of(const Attrs& attrs) {
  if (const AttrValue* adj_x = attrs.find("adj_x")) {
    return {adj_x->as_bool(), attrs["adj_y"].as_bool()};
  }
  return {attrs["transpose_a"].as_bool(), attrs["transpose_b"].as_bool()};
}

PartialShape product_shape(Batch batch, Flips flips, const PartialShape& a, const PartialShape& b) {
  for (const PartialShape* operand : {&a, &b}) {
    if (!operand->has_rank() || operand->rank() == 2) continue;
    if (batch != Batch::kNone && operand->rank() > 2) continue;
    throw invalid_argument("a matrix product needs operands of rank 2{}, but got shapes {} and {}",
                           batch == Batch::kNone ? "" : " or more", a, b);
  }
  const int64_t a_depth = a.dim(flips.a ? -2 : -1);
  const int64_t b_depth = b.dim(flips.b ? -1 : -2);
  if (a_depth != b_depth && a_depth != kUnknown && b_depth != kUnknown) {
    throw invalid_argument("cannot multiply {}{} by {}{}: the inner sizes are {} and {}", a,
                           flips.a ? " transposed" : "", b, flips.b ? " transposed" : "", a_depth,
                           b_depth);
  }
  const PartialShape matrix = {a.dim(flips.a ? -1 : -2), b.dim(flips.b ? -2 : -1)};
  if (batch == Batch::kNone) return matrix;
  const PartialShape a_batch = a.slice(0, -2);
  const PartialShape b_batch = b.slice(0, -2);
  if (batch == Batch::kBroadcast) return broadcast_shapes(a_batch, b_batch) + matrix;
  if (!a_batch.is_compatible_with(b_batch)) {
    throw invalid_argument("the batch axes of {} and {} differ; BatchMatMulV2 broadcasts them", a,
                           b);
  }
  return a_batch.merged_with(b_batch) + matrix;
}

template <Batch kBatch>
void matmul_shape(ShapeContext& c) {
  c.set_output(0, product_shape(kBatch, flips_of(c.attrs()), c.input(0), c.input(1)));
}

struct Product {
  Shape shape;
  compute::ContractionPlan plan;  // Unset if `shape` is empty.
};

// The strides of `x` along the batch axes of `product`, its rows, and its columns.
Dims matrix_strides(const Value& x, const Shape& product, bool is_flipped) {
  const int batch_rank = product.rank() - 2;
  Dims strides =
      broadcast_strides(x.shape(), product.slice(0, batch_rank) + Shape{x.dim(-2), x.dim(-1)});
  if (is_flipped) std::swap(strides[batch_rank], strides[batch_rank + 1]);
  return strides;
}

Product plan_product(Batch batch, Flips flips, DType dtype, const Value& a, const Value& b) {
  const Shape shape = product_shape(batch, flips, a.shape(), b.shape()).dims();
  if (shape.num_elements() == 0) return {shape};
  const Dims as = matrix_strides(a, shape, flips.a);
  const Dims bs = matrix_strides(b, shape, flips.b);
  const Dims cs = dense_strides(shape);
  const bool conjugates = batch != Batch::kNone && is_complex(dtype);
  compute::Contraction contraction{
      .dtype = dtype, .conjugate_a = conjugates && flips.a, .conjugate_b = conjugates && flips.b};
  const int row = shape.rank() - 2;
  const int column = row + 1;
  for (int i = 0; i < row; ++i) contraction.axes.push_back({shape[i], as[i], bs[i], cs[i]});
  contraction.axes.push_back({shape[row], as[row], 0, cs[row]});
  contraction.axes.push_back({shape[column], 0, bs[column], cs[column]});
  contraction.axes.push_back({a.dim(flips.a ? -2 : -1), as[column], bs[row], 0});
  return {shape, compute::ContractionPlan(contraction)};
}

template <Batch kBatch>
class MatMulKernel {
 public:
  explicit MatMulKernel(const Attrs& attrs) : flips_(flips_of(attrs)) {}

  void operator()(KernelContext& c) {
    const Value& a = c.input(0);
    const Value& b = c.input(1);
    const DType dtype = c.output_dtype(0);
    const Product& product =
        plans_.get(a, b, [&] { return plan_product(kBatch, flips_, dtype, a, b); });
    Value& result = c.allocate_output(0, product.shape);
    if (result.size() == 0) return;
    if (a.dtype() == dtype && b.dtype() == dtype) {
      return product.plan.run(a.data(), b.data(), result.mutable_data());
    }
    product.plan.run(compute::cast(a, dtype).data(), compute::cast(b, dtype).data(),
                     result.mutable_data());
  }

 private:
  Flips flips_;
  PlanCache<Product> plans_;
};

Tensor as_dtype(const Tensor& x, DType dtype) { return x.dtype() == dtype ? x : cast(x, dtype); }

Gradients matmul_gradient(const GradientContext& c) {
  const auto [flip_a, flip_b] = flips_of(c.attrs());
  const Tensor dz = c.output_gradient(0);
  const auto product = [](const Tensor& x, bool flip_x, const Tensor& y, bool flip_y) {
    return op("MatMul", {x, y}, {{"transpose_a", flip_x}, {"transpose_b", flip_y}});
  };
  Gradients gradients(2);
  if (c.needs(0)) {
    const Tensor b = conj(as_dtype(c.input(1), dz.dtype()));
    gradients[0] = as_dtype(flip_a ? product(b, flip_b, dz, true) : product(dz, false, b, !flip_b),
                            c.input_dtype(0));
  }
  if (c.needs(1)) {
    const Tensor a = conj(as_dtype(c.input(0), dz.dtype()));
    gradients[1] = as_dtype(flip_b ? product(dz, true, a, flip_a) : product(a, !flip_a, dz, false),
                            c.input_dtype(1));
  }
  return gradients;
}

// As an einsum, the gradient of weights that a batch shares is summed while it is multiplied.
Gradients batch_matmul_gradient(const GradientContext& c) {
  const Flips flips = flips_of(c.attrs());
  const bool is_adjoint[] = {flips.a, flips.b};
  const auto equation = compute::Equation::parse(
      format("...{},...{}->...ik", flips.a ? "ji" : "ij", flips.b ? "kj" : "jk"));
  const DType dtype = c.output_gradient(0).dtype();
  Gradients gradients(2);
  for (int i = 0; i < 2; ++i) {
    if (!c.needs(i)) continue;
    const Tensor other = as_dtype(c.input(1 - i), dtype);
    const Tensor gradient =
        einsum_input_gradient(c, equation, i, is_adjoint[1 - i] ? other : conj(other));
    gradients[i] = as_dtype(is_adjoint[i] ? conj(gradient) : gradient, c.input_dtype(i));
  }
  return gradients;
}

template <Batch kBatch>
void finish_batch_matmul(OpBuilder op) {
  op.attr("adj_x: bool = false")
      .attr("adj_y: bool = false")
      .attr("grad_x: bool = false")
      .attr("grad_y: bool = false")
      .shape(matmul_shape<kBatch>)
      .template kernel<MatMulKernel<kBatch>>()
      .gradient(batch_matmul_gradient, {.inputs = {0, 1}});
}

void finish_matmul(OpBuilder op) {
  op.shape(matmul_shape<Batch::kNone>)
      .kernel<MatMulKernel<Batch::kNone>>()
      .gradient(matmul_gradient, {.inputs = {0, 1}});
}

}  // namespace

void register_matmul_ops(OpRegistry& registry) {
  finish_matmul(registry.add("MatMul")
                    .input("a: T")
                    .input("b: T")
                    .output("product: T")
                    .attr("transpose_a: bool = false")
                    .attr("transpose_b: bool = false")
                    .attr("T: {bfloat16, half, float, double, int32, int64, uint8, uint16, uint32, "
                          "uint64, complex64, complex128}")
                    .attr("grad_a: bool = false")
                    .attr("grad_b: bool = false"));
  // Its operands are dense tensors, and the two attrs only hint that they hold many zeros.
  finish_matmul(registry.add("SparseMatMul")
                    .input("a: Ta")
                    .input("b: Tb")
                    .output("product: float")
                    .attr("transpose_a: bool = false")
                    .attr("transpose_b: bool = false")
                    .attr("a_is_sparse: bool = false")
                    .attr("b_is_sparse: bool = false")
                    .attr("Ta: {float, bfloat16} = float")
                    .attr("Tb: {float, bfloat16} = float"));

  finish_batch_matmul<Batch::kEqual>(
      registry.add("BatchMatMul")
          .input("x: T")
          .input("y: T")
          .output("output: T")
          .attr("T: {bfloat16, half, float, double, int32, int64, complex64, complex128}"));
  finish_batch_matmul<Batch::kBroadcast>(
      registry.add("BatchMatMulV2")
          .input("x: T")
          .input("y: T")
          .output("output: T")
          .attr("T: {bfloat16, half, float, double, int16, int32, int64, uint8, uint16, uint32, "
                "uint64, complex64, complex128}"));
  constexpr std::string_view kInputTypes =
      "{bfloat16, half, float, double, uint8, int8, int16, int32, int64, complex64, complex128}";
  finish_batch_matmul<Batch::kBroadcast>(
      registry.add("BatchMatMulV3")
          .input("x: Ta")
          .input("y: Tb")
          .output("output: Tout")
          .attr(format("Ta: {}", kInputTypes))
          .attr(format("Tb: {}", kInputTypes))
          .attr("Tout: {bfloat16, half, float, double, int16, int32, int64, complex64, "
                "complex128}"));
}

}  // namespace brook::ops
