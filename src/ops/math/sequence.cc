// Evenly spaced numbers.

#include <cmath>

#include "compute/cast.h"
#include "ops/math/elementwise.h"

namespace brook::ops::math {
namespace {

template <class T>
void check_direction(T start, T limit, T delta) {
  if (delta == 0) throw invalid_argument("delta must not be 0");
  if (!(delta > 0 ? start <= limit : start >= limit)) {
    throw invalid_argument("steps of {} do not lead from {} to {}", delta, start, limit);
  }
}

int64_t range_size(const Value& start, const Value& limit, const Value& delta) {
  constexpr int64_t kMost = std::numeric_limits<int64_t>::max();
  if (is_integer(start.dtype())) {
    const int64_t from = scalar_int(start, "start");
    const int64_t to = scalar_int(limit, "limit");
    const int64_t step = scalar_int(delta, "delta");
    check_direction(from, to, step);
    const uint64_t distance =
        static_cast<uint64_t>(std::max(from, to)) - static_cast<uint64_t>(std::min(from, to));
    const uint64_t stride = step < 0 ? 0 - static_cast<uint64_t>(step) : step;
    const uint64_t size = distance / stride + (distance % stride != 0 ? 1 : 0);
    if (size <= kMost) return static_cast<int64_t>(size);
  } else {
    check_direction(scalar_double(start, "start"), scalar_double(limit, "limit"),
                    scalar_double(delta, "delta"));
    // Rounded as the dtype rounds, so that steps of 0.1f reach 1 in ten.
    const Value steps =
        compute::map(Elementwise::kDiv, {compute::map(Elementwise::kSub, {limit, start}), delta});
    const double size = std::ceil(steps.double_at(0));
    if (size < static_cast<double>(kMost)) return static_cast<int64_t>(size);
  }
  throw invalid_argument("the range from {} to {} has too many elements", start.double_at(0),
                         limit.double_at(0));
}

void range_shape(ShapeContext& c) {
  const std::optional<Value> start = c.constant(0);
  const std::optional<Value> limit = c.constant(1);
  const std::optional<Value> delta = c.constant(2);
  c.set_output(0, {start && limit && delta ? range_size(*start, *limit, *delta) : kUnknown});
}

// `Step` is uint64_t for integers, where a sum may leave the range on the way to its result.
template <class T, class Step>
Value progression(int64_t size, Step start, Step step) {
  Value out(kDTypeOf<T>, {size});
  T* to = out.mutable_data<T>();
  for (int64_t i = 0; i < size; ++i) to[i] = static_cast<T>(start + static_cast<Step>(i) * step);
  return out;
}

Value float_progression(DType dtype, int64_t size, double start, double step) {
  if (dtype == DType::kFloat64) return progression<double>(size, start, step);
  return compute::cast(
      progression<float>(size, static_cast<float>(start), static_cast<float>(step)), dtype);
}

void range_kernel(KernelContext& c) {
  const Value& start = c.input(0);
  const Value& delta = c.input(2);
  const DType dtype = start.dtype();
  const int64_t size = range_size(start, c.input(1), delta);
  if (!is_integer(dtype))
    return c.set_output(0, float_progression(dtype, size, start.double_at(0), delta.double_at(0)));
  const auto make =
      dtype == DType::kInt32 ? progression<int32_t, uint64_t> : progression<int64_t, uint64_t>;
  c.set_output(0, compute::cast(make(size, start.int_at(0), delta.int_at(0)), dtype));
}

void lin_space_shape(ShapeContext& c) { c.set_output(0, {constant_size(c, 2)}); }

void lin_space_kernel(KernelContext& c) {
  require_rank(c.input(0), 0, "start");
  require_rank(c.input(1), 0, "stop");
  require_rank(c.input(2), 0, "num");
  const double start = c.input(0).double_at(0);
  const int64_t size = c.input(2).int_at(0);
  if (size <= 0) throw invalid_argument("num must be positive, got {}", size);
  if (size == 1) return c.set_output(0, c.input(0).reshaped({1}));
  const double step = (c.input(1).double_at(0) - start) / static_cast<double>(size - 1);
  Value out = float_progression(c.output_dtype(0), size, start, step);
  copy_elements(out.dtype(), out.mutable_at(size - 1), c.input(1).data(), 1);  // Exactly `stop`.
  c.set_output(0, std::move(out));
}

}  // namespace

void register_sequence_ops(OpRegistry& registry) {
  registry.add("Range")
      .input("start: Tidx")
      .input("limit: Tidx")
      .input("delta: Tidx")
      .output("output: Tidx")
      .attr(
          "Tidx: {bfloat16, half, float, double, int8, int16, int32, int64, uint16, uint32} = "
          "int32")
      .shape(range_shape)
      .kernel(range_kernel)
      .not_differentiable();
  registry.add("LinSpace")
      .input("start: T")
      .input("stop: T")
      .input("num: Tidx")
      .output("output: T")
      .attr(kFloats)
      .attr("Tidx: {int32, int64} = int32")
      .shape(lin_space_shape)
      .kernel(lin_space_kernel)
      .not_differentiable();
}

}  // namespace brook::ops::math
