// Rounding floats to the values that a few bits can hold, as models trained for quantization do.
// The rounding has no useful slope, so gradients pass straight through it.

#include <cmath>
#include <limits>

#include "compute/cast.h"
#include "compute/reduce.h"
#include "ops/math/elementwise.h"
#include "ops/math/families.h"

namespace brook::ops::math {
namespace {

using compute::map;
using enum Elementwise;

// The ends of a range, as scalars or with an entry for each channel, shaped to broadcast.
struct Range {
  Value low;
  Value high;
};

// All axes of `x` but that of the channels, which is -1 if there are none.
Dims axes_within_channel(const Value& x, int channel_axis) {
  Dims axes;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (axis != channel_axis) axes.push_back(axis);
  }
  return axes;
}

// A private copy of the two inputs after input `of`, in the dtype of arithmetic.
Range range_inputs(const KernelContext& c, int of, int channel_axis) {
  const Value& x = c.input(of);
  const Shape expected = channel_axis < 0 ? Shape{} : Shape{x.dim(channel_axis)};
  const auto read = [&](const Value& end) {
    if (end.shape() != expected) {
      throw invalid_argument("min and max must have shape {} for an input of shape {}, got {}",
                             expected, x.shape(), end.shape());
    }
    const Shape ones(channel_axis < 0 ? 0 : x.rank() - 1 - channel_axis, 1);
    return compute::cast(end, arithmetic_dtype(end.dtype())).reshaped(expected + ones).clone();
  };
  return {read(c.input(of + 1)), read(c.input(of + 2))};
}

// Sets the outputs of a backward op: input 0 where input 1 is in `range`, and, if it has three,
// the sums of input 0 where that is below and above.
void split_gradient(KernelContext& c, const Range& range, int channel_axis) {
  require_same_shape(c.input(0), "gradients", c.input(1), "the input");
  const Value& dy = c.input(0);
  const Value x = compute::cast(c.input(1), range.low.dtype());
  const auto part = [&](const Value& mask) {
    return map(kSelect, {mask, dy, Value::zeros(dy.dtype(), {})});
  };
  c.set_output(0, part(map(kLogicalAnd, {map(kGreaterEqual, {x, range.low}),
                                         map(kLessEqual, {x, range.high})})));
  for (int i = 1; i < c.num_outputs(); ++i) {
    const Value outside =
        part(i == 1 ? map(kLess, {x, range.low}) : map(kGreater, {x, range.high}));
    c.set_output(
        i, compute::reduce(compute::Reduction::kSum, outside, axes_within_channel(x, channel_axis))
               .reshaped(c.input(i + 1).shape()));
  }
}

void backward_shape(ShapeContext& c) {
  c.set_output(0, c.input(0).merged_with(c.input(1)));
  for (int i = 1; i < c.num_outputs(); ++i) c.set_output(i, c.input(i + 1));
}

// FakeQuant: evenly spaced levels over the range, shifted so that one of them is exactly 0.
struct Levels {
  Range range;
  Value step;
  Value steps_per_unit;
};

Range range_attrs(const Attrs& attrs) {
  const float low = attrs["min"].as_float();
  const float high = attrs["max"].as_float();
  if (!(low < high)) throw invalid_argument("min must be below max, got {} and {}", low, high);
  return {Value::scalar(low), Value::scalar(high)};
}

// `of` is the input to quantize. A range from 0 to 0 has not been learned yet: it clips nothing,
// and has steps of 0.
Levels levels_of(const KernelContext& c, int of, int channel_axis) {
  const int64_t bits = c.attrs()["num_bits"].as_int();
  if (bits < 2 || bits > 16) throw invalid_argument("num_bits must be in [2, 16], got {}", bits);
  const float first = c.attrs()["narrow_range"].as_bool() ? 1 : 0;
  const auto last = static_cast<float>((1 << bits) - 1);
  Levels levels;
  levels.range =
      c.num_inputs() == of + 1 ? range_attrs(c.attrs()) : range_inputs(c, of, channel_axis);
  levels.step = Value::zeros(DType::kFloat32, levels.range.low.shape());
  levels.steps_per_unit = levels.step.clone();
  for (int64_t i = 0; i < levels.step.size(); ++i) {
    float& low = levels.range.low.mutable_data<float>()[i];
    float& high = levels.range.high.mutable_data<float>()[i];
    if (low == 0 && high == 0) {
      high = std::numeric_limits<float>::max();
      low = -high;
      continue;
    }
    const float step = (high - low) / (last - first);
    levels.step.mutable_data<float>()[i] = step;
    levels.steps_per_unit.mutable_data<float>()[i] = (last - first) / (high - low);
    const float zero = std::round(std::clamp(first - low / step, first, last));
    low = (first - zero) * step;
    high = (last - zero) * step;
  }
  return levels;
}

template <bool kPerChannel>
int last_axis_if(const Value& x) {
  if (kPerChannel) require_rank_at_least(x, 1, "inputs");
  return kPerChannel ? x.rank() - 1 : -1;
}

Value round_half_up(const Value& x) {
  return map(kFloor, {map(kAdd, {x, Value::number(x.dtype(), 0.5)})});
}

template <bool kPerChannel>
void fake_quant_kernel(KernelContext& c) {
  const Levels levels = levels_of(c, 0, last_axis_if<kPerChannel>(c.input(0)));
  const Value clipped = map(kClipByValue, {c.input(0), levels.range.low, levels.range.high});
  c.set_output(
      0, map(kMul, {round_half_up(map(kMul, {clipped, levels.steps_per_unit})), levels.step}));
}

template <bool kPerChannel>
void fake_quant_backward_kernel(KernelContext& c) {
  const int channel_axis = last_axis_if<kPerChannel>(c.input(1));
  split_gradient(c, levels_of(c, 1, channel_axis).range, channel_axis);
}

Gradients backward(const GradientContext& c, const std::string& name, const Attrs& attrs) {
  Operands inputs = {c.output_gradient(0)};
  for (int i = 0; i < c.num_inputs(); ++i) inputs.push_back(c.input(i));
  const std::vector<Tensor> gradients = apply_op(name, inputs, attrs);
  return {gradients.begin(), gradients.end()};
}

Gradients fake_quant_gradient(const GradientContext& c) {
  return backward(c, c.op() + "Gradient",
                  c.attrs().only({"min", "max", "num_bits", "narrow_range"}));
}

// QuantizeAndDequantize: integers times one scale, the largest that keeps the range within them.

int channel_axis_attr(const KernelContext& c, const Value& x) {
  const int64_t axis = c.attrs()["axis"].as_int();
  if (axis < -1 || axis >= x.rank()) {
    throw invalid_argument("axis must be -1 or an axis of shape {}, got {}", x.shape(), axis);
  }
  return static_cast<int>(axis);
}

// The lowest and highest integer, as scalars of `dtype`.
Range integer_range(const KernelContext& c, DType dtype) {
  const Attrs& attrs = c.attrs();
  const int64_t bits =
      c.num_inputs() == 4 ? scalar_int(c.input(3), "num_bits") : attrs["num_bits"].as_int();
  const bool is_signed = attrs["signed_input"].as_bool();
  if (const int most = is_signed ? 61 : 62; bits < 1 || bits > most) {
    throw invalid_argument("num_bits must be in [1, {}], got {}", most, bits);
  }
  const double size = std::ldexp(1, static_cast<int>(bits) - (is_signed ? 1 : 0));
  const double lowest = is_signed ? (attrs["narrow_range"].as_bool() ? 1 : 0) - size : 0;
  return {Value::number(dtype, lowest), Value::number(dtype, size - 1)};
}

Range given_range(const KernelContext& c, int channel_axis) {
  Range range = range_inputs(c, 0, channel_axis);
  for (int64_t i = 0; i < range.low.size(); ++i) {
    if (range.low.double_at(i) <= range.high.double_at(i)) continue;
    throw invalid_argument("input_min must not exceed input_max, got {} and {}",
                           range.low.double_at(i), range.high.double_at(i));
  }
  return range;
}

void quantize_and_dequantize_kernel(KernelContext& c) {
  const Value x = compute::cast(c.input(0), arithmetic_dtype(c.output_dtype(0)));
  const int axis = channel_axis_attr(c, x);
  const Range integers = integer_range(c, x.dtype());
  const bool is_given = c.attrs()["range_given"].as_bool();
  const auto extreme = [&](compute::Reduction reduction) {
    return compute::reduce(reduction, x, axes_within_channel(x, axis));
  };
  const Range range =
      is_given ? given_range(c, axis)
               : Range{extreme(compute::Reduction::kMin), extreme(compute::Reduction::kMax)};
  // An end that is 0, or of the other sign, sets no limit.
  const auto limit_on_scale = [&](const Value& integer, const Value& end) {
    const Value limits = map(kGreater, {map(kMul, {integer, end}), Value::zeros(x.dtype(), {})});
    const Value none = Value::number(x.dtype(), std::numeric_limits<float>::max());
    return map(kSelect, {limits, map(kDiv, {integer, end}), none});
  };
  const Value from_low = limit_on_scale(integers.low, range.low);
  const Value from_high = limit_on_scale(integers.high, range.high);
  const Value step =
      map(kSelect, {map(kLess, {from_low, from_high}), map(kDiv, {range.low, integers.low}),
                    map(kDiv, {range.high, integers.high})});
  Value scaled = map(kMul, {x, map(kMinimum, {from_low, from_high})});
  if (is_given) scaled = map(kClipByValue, {scaled, integers.low, integers.high});
  const AttrValue* mode = c.attrs().find("round_mode");
  const bool rounds_up = mode != nullptr && mode->as_string() == "HALF_UP";
  const Value rounded = rounds_up ? round_half_up(scaled) : map(kRound, {scaled});
  c.set_output(0, compute::cast(map(kMul, {rounded, step}), c.output_dtype(0)));
}

// As in TensorFlow, the ends of the range get zeros.
void quantize_backward_kernel(KernelContext& c) {
  const int axis = channel_axis_attr(c, c.input(1));
  split_gradient(c, range_inputs(c, 1, axis), axis);
  for (const int i : {1, 2}) c.set_output(i, Value::zeros(c.output_dtype(i), c.input(2).shape()));
}

Gradients quantize_v4_gradient(const GradientContext& c) {
  return backward(c, "QuantizeAndDequantizeV4Grad", c.attrs().only({"axis"}));
}

Gradients quantize_backward_gradient(const GradientContext& c) {
  return {op(c.op(), {c.output_gradient(0), c.input(1), c.input(2), c.input(3)}, c.attrs())};
}

template <bool kPerChannel>
void add_fake_quant(OpRegistry& registry, const std::string& name) {
  OpBuilder forward = registry.add(name)
                          .input("inputs: float")
                          .output("outputs: float")
                          .shape(unchanged_shape)
                          .kernel(fake_quant_kernel<kPerChannel>)
                          .gradient(fake_quant_gradient, kKeepsInputs);
  OpBuilder backward = registry.add(name + "Gradient")
                           .input("gradients: float")
                           .input("inputs: float")
                           .shape(backward_shape)
                           .kernel(fake_quant_backward_kernel<kPerChannel>)
                           .not_differentiable();
  const bool has_attr_range = name.ends_with("Args");
  for (OpBuilder each : {forward, backward}) {
    if (has_attr_range) {
      each.attr("min: float = -6").attr("max: float = 6");
    } else {
      each.input("min: float").input("max: float");
    }
    each.attr("num_bits: int = 8").attr("narrow_range: bool = false");
  }
  if (has_attr_range) {
    backward.output("backprops: float");
  } else {
    backward.output("backprops_wrt_input: float")
        .output("backprop_wrt_min: float")
        .output("backprop_wrt_max: float");
  }
}

OpBuilder with_range(OpBuilder op) {
  return op.input("input: T")
      .input("input_min: T")
      .input("input_max: T")
      .attr(kFloats)
      .attr("axis: int = -1");
}

void add_quantize_and_dequantize(OpRegistry& registry) {
  const auto add = [&](std::string_view version) {
    return with_range(registry.add(format("QuantizeAndDequantize{}", version)))
        .output("output: T")
        .attr("signed_input: bool = true")
        .attr("narrow_range: bool = false")
        .shape(unchanged_shape)
        .kernel(quantize_and_dequantize_kernel);
  };
  for (OpBuilder each : {add("V2").gradient(identity_gradient),
                         add("V4").gradient(quantize_v4_gradient, kKeepsInputs)}) {
    each.attr("num_bits: int = 8")
        .attr("range_given: bool = false")
        .attr("round_mode: {'HALF_TO_EVEN', 'HALF_UP'} = 'HALF_TO_EVEN'");
  }
  add("V3").input("num_bits: int32").attr("range_given: bool = true").gradient(identity_gradient);
  with_range(registry.add("QuantizeAndDequantizeV4Grad").input("gradients: T"))
      .output("input_backprop: T")
      .output("input_min_backprop: T")
      .output("input_max_backprop: T")
      .shape(backward_shape)
      .kernel(quantize_backward_kernel)
      .gradient(quantize_backward_gradient, kKeepsInputs);
}

}  // namespace

void register_fake_quantize_ops(OpRegistry& registry) {
  add_fake_quant<false>(registry, "FakeQuantWithMinMaxArgs");
  add_fake_quant<false>(registry, "FakeQuantWithMinMaxVars");
  add_fake_quant<true>(registry, "FakeQuantWithMinMaxVarsPerChannel");
  add_quantize_and_dequantize(registry);
}

}  // namespace brook::ops::math
