// Ops that reorder or repeat whole axes.

#include "compute/copy.h"
#include "ops/array/dims.h"
#include "ops/array/families.h"
#include "ops/op.h"

namespace brook::ops {
namespace {

// Throws unless `permutation` holds each of 0 to n - 1 once.
Dims inverted(const Dims& permutation) {
  const int count = permutation.size();
  Dims inverse(count, -1);
  for (int i = 0; i < count; ++i) {
    const int64_t entry = permutation[i];
    if (entry < 0 || entry >= count || inverse[entry] >= 0) {
      throw invalid_argument("a permutation must hold each of 0 to {} once, but entry {} is {}",
                             count - 1, i, entry);
    }
    inverse[entry] = i;
  }
  return inverse;
}

void invert_permutation_shape(ShapeContext& c) { c.set_output(0, c.input(0).with_rank(1)); }

void invert_permutation_kernel(KernelContext& c) {
  require_rank(c.input(0), 1, "x");
  c.set_output(0, Value::integers(c.output_dtype(0), inverted(c.input(0).to_dims())));
}

// A vector with an entry for each axis of a tensor of shape `shape`.
Dims per_axis(const Value& vector, std::string_view name, const Shape& shape) {
  require_rank(vector, 1, name);
  if (vector.size() != shape.rank()) {
    throw invalid_argument("{} must have an entry for each axis of shape {}, but has {}", name,
                           shape, vector.size());
  }
  return vector.to_dims();
}

// The sizes of input 0, whose rank is the length of input 1.
PartialShape ranked_by_vector(const ShapeContext& c) {
  return c.input(0).merged_with(PartialShape::unknown(c.input_as_shape(1).rank()));
}

Dims axis_order(const Value& perm, const Shape& shape) {
  Dims order = per_axis(perm, "perm", shape);
  for (int64_t& axis : order) axis = normalize_axis(axis, shape.rank());
  inverted(order);
  return order;
}

void transpose_shape(ShapeContext& c) {
  const PartialShape input = ranked_by_vector(c);
  const auto perm = c.constant(1);
  if (!perm || !input.has_rank()) return c.set_output(0, PartialShape::unknown(input.rank()));
  Shape shape = axis_order(*perm, input.dims());
  for (int64_t& entry : shape) entry = input.dim(entry);
  c.set_output(0, shape);
}

Value transposed_input(const KernelContext& c) {
  return compute::transpose(c.input(0), axis_order(c.input(1), c.input(0).shape()));
}

void transpose_kernel(KernelContext& c) { c.set_output(0, transposed_input(c)); }

void conjugate_transpose_kernel(KernelContext& c) {
  Value result = transposed_input(c);
  if (is_complex(result.dtype())) {
    result.make_unique();
    dispatch(kComplexTypes, result.dtype(), [&]<class T>() {
      for (T& element : result.mutable_elements<T>()) element = std::conj(element);
    });
  }
  c.set_output(0, std::move(result));
}

Gradients transpose_gradient(const GradientContext& c) {
  const Tensor perm = c.input(1);
  if (const Value known = static_value(perm); known.defined()) {
    const Shape any_shape(static_cast<int>(known.size()), kUnknown);
    return {op(c.op(), {c.output_gradient(0), inverted(axis_order(known, any_shape))})};
  }
  const Tensor order = floormod(perm, size_of(perm, perm.dtype()));
  return {op(c.op(), {c.output_gradient(0), op("InvertPermutation", {order})})};
}

void broadcast_to_shape(ShapeContext& c) {
  const PartialShape wanted = c.input_as_shape(1);
  if (!wanted.has_rank()) return;
  const Shape& input = c.input(0).dims();
  Shape shape = wanted.with_rank_at_least(input.rank()).dims();
  for (int axis = 0; axis < input.rank(); ++axis) {
    int64_t& size = shape[shape.rank() - input.rank() + axis];
    if (input[axis] != 1) size = merge_dims(size, input[axis]);
  }
  c.set_output(0, shape);
}

void broadcast_to_kernel(KernelContext& c) {
  const Value& x = c.input(0);
  require_rank(c.input(1), 1, "shape");
  const Shape shape = shape_vector(c.input(1), "shape");
  if (!broadcasts_to(x.shape(), shape)) {
    throw invalid_argument("cannot broadcast shape {} to {}", x.shape(), shape);
  }
  c.set_output(
      0, shape.num_elements() == 0 ? Value(x.dtype(), shape) : compute::broadcast_to(x, shape));
}

Gradients broadcast_to_gradient(const GradientContext& c) {
  return {unbroadcast(c, 0, c.output_gradient(0))};
}

Shape tiled(Shape shape, const Dims& multiples) {
  for (int axis = 0; axis < shape.rank(); ++axis) {
    shape[axis] = multiply_dims(shape[axis], multiples[axis]);
  }
  return shape;
}

void tile_shape(ShapeContext& c) {
  const PartialShape input = ranked_by_vector(c);
  if (!input.has_rank()) return;
  c.set_output(0, tiled(input.dims(), c.input_as_shape(1).with_rank(input.rank()).dims()));
}

// A broadcast along a new axis in front of each of the old ones.
void tile_kernel(KernelContext& c) {
  const Value& x = c.input(0);
  const Dims multiples = per_axis(c.input(1), "multiples", x.shape());
  Shape single;
  Shape repeated;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (multiples[axis] < 0) {
      throw invalid_argument("multiples must not be negative, got {}", multiples);
    }
    single.append(Shape{1, x.dim(axis)});
    repeated.append(Shape{multiples[axis], x.dim(axis)});
  }
  const Shape shape = tiled(x.shape(), multiples);
  c.set_output(0, shape.num_elements() == 0
                      ? Value(x.dtype(), shape)
                      : compute::broadcast_to(x.view(0, single), repeated).view(0, shape));
}

Gradients tile_gradient(const GradientContext& c) {
  const Tensor shape = c.input_shape(0);
  const Tensor repeated = reshape(stack({cast(c.input(1), DType::kInt32), shape}, 1), {-1});
  const Tensor copies = range(0, size_of(repeated), 2);
  return {reshape(reduce_sum(reshape(c.output_gradient(0), repeated), copies), shape)};
}

void add_transpose(OpRegistry& registry, std::string_view name, KernelFunction kernel) {
  registry.add(name)
      .input("x: T")
      .input("perm: Tperm")
      .output("y: T")
      .attr("T: type")
      .attr("Tperm: {int32, int64} = int32")
      .shape(transpose_shape)
      .kernel(kernel)
      .gradient(transpose_gradient, {.inputs = {1}});
}

}  // namespace

void register_transpose_ops(OpRegistry& registry) {
  add_transpose(registry, "Transpose", transpose_kernel);
  add_transpose(registry, "ConjugateTranspose", conjugate_transpose_kernel);
  registry.add("InvertPermutation")
      .input("x: T")
      .output("y: T")
      .attr("T: {int32, int64} = int32")
      .shape(invert_permutation_shape)
      .kernel(invert_permutation_kernel)
      .not_differentiable();
  registry.add("BroadcastTo")
      .input("input: T")
      .input("shape: Tidx")
      .output("output: T")
      .attr("T: type")
      .attr("Tidx: {int32, int64} = int32")
      .shape(broadcast_to_shape)
      .kernel(broadcast_to_kernel)
      .gradient(broadcast_to_gradient);
  registry.add("Tile")
      .input("input: T")
      .input("multiples: Tmultiples")
      .output("output: T")
      .attr("T: type")
      .attr("Tmultiples: {int32, int64} = int32")
      .shape(tile_shape)
      .kernel(tile_kernel)
      .gradient(tile_gradient, {.inputs = {1}});
}

}  // namespace brook::ops
