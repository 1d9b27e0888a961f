#include "ops/op.h"

namespace brook::ops {
namespace {

void require_one_element(const Value& x, std::string_view name) {
  if (x.size() != 1) throw invalid_argument("{} must be a scalar, got shape {}", name, x.shape());
}

}  // namespace

void unchanged_shape(ShapeContext& c) {
  c.set_output(0, c.input(0));
  c.set_output_contents(0, c.input_type(0).contents);
}

void scalar_shape(ShapeContext& c) {
  for (int i = 0; i < c.num_outputs(); ++i) c.set_output(i, PartialShape());
}

void broadcast_shape(ShapeContext& c) { c.set_output(0, broadcast_shapes(c.input(0), c.input(1))); }

void unknown_shape(ShapeContext& /*c*/) {}

int64_t constant_size(const ShapeContext& c, int input) {
  const std::optional<Value> value = c.constant(input);
  return value && value->size() == 1 ? std::max<int64_t>(value->int_at(0), kUnknown) : kUnknown;
}

void require_rank(const Value& x, int rank, std::string_view name) {
  if (x.rank() != rank)
    throw invalid_argument("{} must have rank {}, got shape {}", name, rank, x.shape());
}

void require_rank_at_least(const Value& x, int rank, std::string_view name) {
  if (x.rank() < rank)
    throw invalid_argument("{} must have rank {} or more, got shape {}", name, rank, x.shape());
}

void require_same_shape(const Value& a, std::string_view a_name, const Value& b,
                        std::string_view b_name) {
  if (a.shape() == b.shape()) return;
  throw invalid_argument("{} and {} must have the same shape, got {} and {}", a_name, b_name,
                         a.shape(), b.shape());
}

int64_t scalar_int(const Value& x, std::string_view name) {
  require_one_element(x, name);
  return x.int_at(0);
}

double scalar_double(const Value& x, std::string_view name) {
  require_one_element(x, name);
  return x.double_at(0);
}

const std::string& scalar_string(const Value& x, std::string_view name) {
  require_one_element(x, name);
  return *x.data<std::string>();
}

Dims int_vector(const Value& x, std::string_view name) {
  if (x.rank() > 1) throw invalid_argument("{} must be a vector, got shape {}", name, x.shape());
  return x.to_dims();
}

Shape shape_vector(const Value& x, std::string_view name) {
  Shape shape = int_vector(x, name);
  if (std::ranges::any_of(shape, [](int64_t size) { return size < 0; })) {
    throw invalid_argument("{} must have no negative size, got {}", name, shape);
  }
  return shape;
}

Tensor unbroadcast(const GradientContext& c, int input, const Tensor& gradient) {
  const PartialShape from = c.static_input_shape(input);
  const PartialShape to = c.static_output_shape(0);
  if (from.rank() == 0) return to.rank() == 0 ? gradient : reduce_sum(gradient);

  // An axis that is known not to be 1 was not stretched, and summing over one known to be 1 is
  // right.
  const bool are_axes_known = from.has_rank() && to.has_rank() && from.is_fully_known();
  if (are_axes_known) {
    const int added = to.rank() - from.rank();
    std::vector<int64_t> axes;
    for (int axis = 0; axis < to.rank(); ++axis) {
      if (axis < added || (from.dim(axis - added) == 1 && to.dim(axis) != 1)) axes.push_back(axis);
    }
    if (axes.empty()) return gradient;
    const Tensor sum = reduce_sum(gradient, axes, {.keepdims = added == 0});
    return added == 0 || std::ssize(axes) == added ? sum : reshape(sum, from.dims());
  }
  const Tensor shape = c.input_shape(input);
  return reshape(reduce_sum(gradient, op("BroadcastGradientArgs", {shape, shape_of(gradient)})),
                 shape);
}

Gradients identity_gradient(const GradientContext& c) { return {c.raw_output_gradient(0)}; }

}  // namespace brook::ops
