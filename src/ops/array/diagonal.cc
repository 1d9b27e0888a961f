// Ops that read, write or keep the diagonals of matrices.

#include "compute/region.h"
#include "ops/array/band.h"
#include "ops/array/families.h"
#include "ops/op.h"

namespace brook::ops {
namespace {

// Diag and DiagPart see a tensor of shape s + s as one square matrix.
compute::Region main_diagonal(int64_t size) {
  return compute::Region({size * size}).narrow(0, 0, size, size + 1);
}

void diag_shape(ShapeContext& c) { c.set_output(0, c.input(0).with_rank_at_least(1) + c.input(0)); }

void diag_kernel(KernelContext& c) {
  const Value& diagonal = c.input(0);
  require_rank_at_least(diagonal, 1, "diagonal");
  Value result = Value::zeros(diagonal.dtype(), diagonal.shape() + diagonal.shape());
  compute::write_region(result, main_diagonal(diagonal.size()), diagonal);
  c.set_output(0, std::move(result));
}

Gradients diag_gradient(const GradientContext& c) {
  return {op("DiagPart", {c.output_gradient(0)})};
}

PartialShape repeated_half(const PartialShape& shape) {
  const int half = shape.rank() / 2;
  if (half == 0 || !shape.slice(0, half).is_compatible_with(shape.slice(half))) {
    throw invalid_argument("input must have a shape made of two equal halves, got {}", shape);
  }
  return shape.slice(0, half).merged_with(shape.slice(half));
}

void diag_part_shape(ShapeContext& c) {
  if (c.input(0).has_rank()) c.set_output(0, repeated_half(c.input(0)));
}

void diag_part_kernel(KernelContext& c) {
  const Shape shape = repeated_half(c.input(0).shape()).dims();
  c.set_output(0, compute::read_region(c.input(0), main_diagonal(shape.num_elements()), shape));
}

Gradients diag_part_gradient(const GradientContext& c) {
  return {op("Diag", {c.output_gradient(0)})};
}

// The first version of each Matrix op lacks the inputs from `k` on. These supply their defaults.

Band band_of(const KernelContext& c, int k) {
  return {k < c.num_inputs() ? c.input(k) : Value(), c.attrs()};
}

std::optional<Band> band_of(const ShapeContext& c, int k) {
  const std::optional<Value> value = k < c.num_inputs() ? c.constant(k) : Value();
  if (!value || !c.input(0).has_rank()) return std::nullopt;
  return Band(*value, c.attrs());
}

Operand k_of(const GradientContext& c, int k) {
  return k < c.num_inputs() ? Operand(c.input(k)) : 0;
}

Attrs alignment_of(const GradientContext& c) {
  const AttrValue* align = c.attrs().find("align");
  return {{"align", align != nullptr ? *align : "LEFT_LEFT"}};
}

// A tensor of `shape` that is all `padding_value`, the last input.
Value padding(const KernelContext& c, const Shape& shape) {
  if (c.num_inputs() == 1) return Value::zeros(c.output_dtype(0), shape);
  const Value& element = c.input(c.num_inputs() - 1);
  require_rank(element, 0, "padding_value");
  Value result(element.dtype(), shape);
  compute::fill_all(result, element);
  return result;
}

// `first` for input 0, and the sum of the output's gradient where it is padding for the last input.
Gradients with_padding_gradient(const GradientContext& c, const Tensor& first) {
  Gradients result(c.num_inputs());
  result[0] = first;
  const int last = c.num_inputs() - 1;
  if (last == 0 || !c.needs(last)) return result;
  Operands inputs = {zeros_like(first)};
  for (int i = 1; i < last; ++i) inputs.push_back(c.input(i));
  inputs.push_back(1);
  result[last] = reduce_sum(c.output_gradient(0) * op(c.op(), inputs, c.attrs()));
  return result;
}

void matrix_diag_shape(ShapeContext& c) {
  const std::optional<Band> band = band_of(c, 1);
  if (!band) return;
  const Shape& packed = c.input(0).dims();
  if (c.num_inputs() == 1) return c.set_output(0, band->matrices_shape(packed, -1, -1));
  const auto rows = c.constant(2);
  const auto columns = c.constant(3);
  if (rows && columns) {
    return c.set_output(0, band->matrices_shape(packed, scalar_int(*rows, "num_rows"),
                                                scalar_int(*columns, "num_cols")));
  }
  const PartialShape any = band->matrices_shape(packed, -1, -1);
  c.set_output(0, any.slice(0, -2) + PartialShape{constant_size(c, 2), constant_size(c, 3)});
}

void matrix_diag_kernel(KernelContext& c) {
  const auto size = [&](int input, std::string_view name) -> int64_t {
    if (c.num_inputs() == 1) return -1;
    require_rank(c.input(input), 0, name);
    return c.input(input).int_at(0);
  };
  const Band band = band_of(c, 1);
  const Value& packed = c.input(0);
  Value result =
      padding(c, band.matrices_shape(packed.shape(), size(2, "num_rows"), size(3, "num_cols")));
  band.unpack(result, packed);
  c.set_output(0, std::move(result));
}

Tensor packed_gradient(const GradientContext& c, int k) {
  return op("MatrixDiagPartV3", {c.output_gradient(0), k_of(c, k), 0}, alignment_of(c));
}

Gradients matrix_diag_gradient(const GradientContext& c) {
  return with_padding_gradient(c, packed_gradient(c, 1));
}

void matrix_diag_part_shape(ShapeContext& c) {
  if (const auto band = band_of(c, 1)) c.set_output(0, band->packed_shape(c.input(0).dims()));
}

void matrix_diag_part_kernel(KernelContext& c) {
  const Band band = band_of(c, 1);
  Value result = padding(c, band.packed_shape(c.input(0).shape()));
  band.pack(result, c.input(0));
  c.set_output(0, std::move(result));
}

Gradients matrix_diag_part_gradient(const GradientContext& c) {
  const Tensor shape = c.input_shape(0);
  return with_padding_gradient(
      c, op("MatrixDiagV3", {c.output_gradient(0), k_of(c, 1), shape[-2], shape[-1], 0},
            alignment_of(c)));
}

void matrices_shape(ShapeContext& c) { c.set_output(0, c.input(0).with_rank_at_least(2)); }

void matrix_set_diag_kernel(KernelContext& c) {
  const Band band = band_of(c, 2);
  const Value& packed = c.input(1);
  Value result = c.take_input(0);
  if (const Shape expected = band.packed_shape(result.shape()); packed.shape() != expected) {
    throw invalid_argument("diagonal must have shape {} to fit an input of shape {}, got {}",
                           expected, result.shape(), packed.shape());
  }
  result.make_unique();
  band.unpack(result, packed);
  c.set_output(0, std::move(result));
}

Gradients matrix_set_diag_gradient(const GradientContext& c) {
  const Tensor written = packed_gradient(c, 2);
  return {op("MatrixSetDiagV3", {c.output_gradient(0), zeros_like(written), k_of(c, 2)},
             alignment_of(c)),
          written};
}

// How many diagonals to keep on one side, of at most `limit`; a negative number keeps all.
int64_t band_width(const Value& given, std::string_view name, int64_t limit) {
  require_rank(given, 0, name);
  const int64_t width = given.int_at(0);
  if (width > limit) throw invalid_argument("{} must be at most {}, got {}", name, limit, width);
  return width < 0 ? limit : width;
}

void band_part_kernel(KernelContext& c) {
  const Value& x = c.input(0);
  require_rank_at_least(x, 2, "input");
  const int64_t rows = x.dim(-2);
  const int64_t columns = x.dim(-1);
  const int64_t below = band_width(c.input(1), "num_lower", rows);
  const int64_t above = band_width(c.input(2), "num_upper", columns);
  if (x.size() == 0) return c.set_output(0, x);
  Value result = Value::zeros(x.dtype(), x.shape());
  for (int64_t line = 0; line < x.size() / columns; ++line) {
    const int64_t row = line % rows;
    const int64_t begin = std::clamp<int64_t>(row - below, 0, columns);
    const int64_t first = line * columns + begin;
    copy_elements(x.dtype(), result.mutable_at(first), x.at(first),
                  std::min(row + above + 1, columns) - begin);
  }
  c.set_output(0, std::move(result));
}

Gradients band_part_gradient(const GradientContext& c) {
  return {op("MatrixBandPart", {c.output_gradient(0), c.input(1), c.input(2)})};
}

// `version` is "", "V2" or "V3".
void add_matrix_ops(OpRegistry& registry, std::string_view version) {
  OpBuilder diag = registry.add(format("MatrixDiag{}", version))
                       .input("diagonal: T")
                       .output("output: T")
                       .shape(matrix_diag_shape)
                       .kernel(matrix_diag_kernel)
                       .gradient(matrix_diag_gradient, {.inputs = {1, 2, 3}});
  OpBuilder part = registry.add(format("MatrixDiagPart{}", version))
                       .input("input: T")
                       .output("diagonal: T")
                       .shape(matrix_diag_part_shape)
                       .kernel(matrix_diag_part_kernel)
                       .gradient(matrix_diag_part_gradient, {.inputs = {1}});
  OpBuilder set = registry.add(format("MatrixSetDiag{}", version))
                      .input("input: T")
                      .input("diagonal: T")
                      .output("output: T")
                      .shape(matrices_shape)
                      .kernel(matrix_set_diag_kernel)
                      .gradient(matrix_set_diag_gradient, {.inputs = {2}});
  if (!version.empty()) {
    diag.input("k: int32")
        .input("num_rows: int32")
        .input("num_cols: int32")
        .input("padding_value: T");
    part.input("k: int32").input("padding_value: T");
    set.input("k: int32");
  }
  for (OpBuilder each : {diag, part, set}) {
    each.attr("T: type");
    if (version != "V3") continue;
    each.attr("align: {'LEFT_RIGHT', 'RIGHT_LEFT', 'LEFT_LEFT', 'RIGHT_RIGHT'} = 'RIGHT_LEFT'");
  }
}

}  // namespace

void register_diagonal_ops(OpRegistry& registry) {
  constexpr std::string_view kDiagTypes =
      "T: {bfloat16, half, float, double, int32, int64, complex64, complex128}";
  registry.add("Diag")
      .input("diagonal: T")
      .output("output: T")
      .attr(kDiagTypes)
      .shape(diag_shape)
      .kernel(diag_kernel)
      .gradient(diag_gradient);
  registry.add("DiagPart")
      .input("input: T")
      .output("diagonal: T")
      .attr(kDiagTypes)
      .shape(diag_part_shape)
      .kernel(diag_part_kernel)
      .gradient(diag_part_gradient);
  for (const std::string_view version : {"", "V2", "V3"}) add_matrix_ops(registry, version);
  registry.add("MatrixBandPart")
      .input("input: T")
      .input("num_lower: Tindex")
      .input("num_upper: Tindex")
      .output("band: T")
      .attr("T: type")
      .attr("Tindex: {int32, int64} = int64")
      .shape(matrices_shape)
      .kernel(band_part_kernel)
      .gradient(band_part_gradient, {.inputs = {1, 2}});
}

}  // namespace brook::ops
