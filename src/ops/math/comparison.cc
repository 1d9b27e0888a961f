// Comparisons, and logic on bools and on bits. None has a gradient.

#include "compute/cast.h"
#include "ops/math/elementwise.h"

namespace brook::ops::math {
namespace {

bool can_broadcast(const Shape& a, const Shape& b) {
  for (int back = 1; back <= std::min(a.rank(), b.rank()); ++back) {
    const int64_t x = a[a.rank() - back];
    const int64_t y = b[b.rank() - back];
    if (x != y && x != 1 && y != 1) return false;
  }
  return true;
}

// Without `incompatible_shape_error`, tensors that do not broadcast are unequal as a whole.
void equality_shape(ShapeContext& c) {
  const PartialShape& x = c.input(0);
  const PartialShape& y = c.input(1);
  if (c.attrs()["incompatible_shape_error"].as_bool() || x.rank() == 0 || y.rank() == 0) {
    broadcast_shape(c);
  } else if (x.is_fully_known() && y.is_fully_known()) {
    c.set_output(0, can_broadcast(x.dims(), y.dims()) ? broadcast_shapes(x, y) : PartialShape());
  }
}

template <Elementwise kFunction>
class EqualityKernel {
 public:
  explicit EqualityKernel(const Attrs& attrs)
      : must_broadcast_(attrs["incompatible_shape_error"].as_bool()) {}

  void operator()(KernelContext& c) const {
    if (must_broadcast_ || can_broadcast(c.input(0).shape(), c.input(1).shape())) {
      run_elementwise(c, kFunction);
    } else {
      c.set_output(0, Value::scalar(kFunction == Elementwise::kNotEqual));
    }
  }

 private:
  bool must_broadcast_;
};

void approximate_equal_kernel(KernelContext& c) {
  using enum Elementwise;
  const Value& x = c.input(0);
  const Value& y = c.input(1);
  require_same_shape(x, "x", y, "y");
  // Unsigned integers cannot hold a negative difference.
  const Value distance =
      is_unsigned(x.dtype())
          ? compute::map(kSub, {compute::map(kMaximum, {x, y}), compute::map(kMinimum, {x, y})})
          : compute::map(kAbs, {compute::map(kSub, {x, y})});
  const Value tolerance = Value::scalar<double>(c.attrs()["tolerance"].as_float());
  c.set_output(0, compute::map(kLessEqual, {compute::cast(distance, DType::kFloat64), tolerance}));
}

OpBuilder compare(OpBuilder builder, std::string_view types) {
  return builder.input("x: T").input("y: T").output("z: bool").attr(types).not_differentiable();
}

void register_comparisons(OpRegistry& registry) {
  for (const char* name : {"Less", "LessEqual", "Greater", "GreaterEqual"}) {
    compare(add_elementwise(registry, name), kRealNumbers);
  }
  const auto add_equality = [&](std::string_view name) {
    return compare(registry.add(name), "T: type")
        .attr("incompatible_shape_error: bool = true")
        .shape(equality_shape);
  };
  add_equality("Equal").kernel<EqualityKernel<Elementwise::kEqual>>();
  add_equality("NotEqual").kernel<EqualityKernel<Elementwise::kNotEqual>>();
  compare(registry.add("ApproximateEqual"), kNumbers)
      .attr("tolerance: float = 1e-05")
      .shape(merged_shape)
      .kernel(approximate_equal_kernel);
  for (const char* name : {"IsNan", "IsInf", "IsFinite"}) {
    add_elementwise(registry, name)
        .input("x: T")
        .output("y: bool")
        .attr(kFloats)
        .not_differentiable();
  }
}

void register_logic(OpRegistry& registry) {
  for (const char* name : {"LogicalAnd", "LogicalOr"}) {
    add_elementwise(registry, name)
        .input("x: bool")
        .input("y: bool")
        .output("z: bool")
        .not_differentiable();
  }
  add_elementwise(registry, "LogicalNot").input("x: bool").output("y: bool").not_differentiable();

  constexpr std::string_view kIntegers =
      "T: {int8, int16, int32, int64, uint8, uint16, uint32, uint64}";
  for (const char* name : {"BitwiseAnd", "BitwiseOr", "BitwiseXor", "LeftShift", "RightShift"}) {
    add_binary(registry, name, kIntegers).not_differentiable();
  }
  add_unary(registry, "Invert", kIntegers).not_differentiable();
  add_elementwise(registry, "PopulationCount")
      .input("x: T")
      .output("y: uint8")
      .attr(kIntegers)
      .not_differentiable();
}

}  // namespace

void register_comparison_ops(OpRegistry& registry) {
  register_comparisons(registry);
  register_logic(registry);
}

}  // namespace brook::ops::math
