// Cast.

#include "compute/cast.h"

#include "ops/math/elementwise.h"

namespace brook::ops::math {
namespace {

int fraction_bits(DType dtype) {
  switch (real_dtype(dtype)) {
    case DType::kFloat64:
      return 52;
    case DType::kFloat32:
      return 23;
    case DType::kFloat16:
      return 10;
    default:
      return 7;
  }
}

bool is_inexact(DType dtype) { return is_floating(dtype) || is_complex(dtype); }

// Clears the last `bits` of each fraction, so that converting it has nothing left to round. A NaN
// is kept whole, as it could turn into an infinity.
Value truncated(const Value& x, int bits) {
  const DType part = real_dtype(x.dtype());
  const DType word = part == DType::kFloat64   ? DType::kInt64
                     : part == DType::kFloat32 ? DType::kInt32
                                               : DType::kInt16;
  const Shape flat = {x.byte_size() / dtype_size(part)};
  const Value parts = x.bitcast(part, flat);
  const Value mask = compute::cast(Value::scalar(-(int64_t{1} << bits)), word);
  const Value cleared = compute::map(Elementwise::kBitwiseAnd, {x.bitcast(word, flat), mask});
  const Value is_nan = compute::map(Elementwise::kIsNan, {parts});
  return compute::map(Elementwise::kSelect, {is_nan, parts, cleared.bitcast(part, flat)})
      .bitcast(x.dtype(), x.shape());
}

class CastKernel {
 public:
  explicit CastKernel(const Attrs& attrs) {
    const DType from = attrs["SrcT"].as_type();
    const DType to = attrs["DstT"].as_type();
    if (attrs["Truncate"].as_bool() && is_inexact(from) && is_inexact(to)) {
      dropped_bits_ = fraction_bits(from) - fraction_bits(to);
    }
  }

  void operator()(KernelContext& c) const {
    if (dropped_bits_ > 0) {
      c.set_output(0, compute::cast(truncated(c.input(0), dropped_bits_), c.output_dtype(0)));
    } else {
      c.set_output(0, compute::cast(c.input(0), c.output_dtype(0)));
    }
  }

 private:
  int dropped_bits_ = 0;
};

Gradients cast_gradient(const GradientContext& c) {
  if (!is_inexact(c.input_dtype(0)) || !is_inexact(c.attrs()["DstT"].as_type())) return {};
  return {cast(c.output_gradient(0), c.input_dtype(0))};
}

}  // namespace

void register_cast_ops(OpRegistry& registry) {
  registry.add("Cast")
      .input("x: SrcT")
      .output("y: DstT")
      .attr("SrcT: type")
      .attr("DstT: type")
      .attr("Truncate: bool = false")
      .shape(unchanged_shape)
      .kernel<CastKernel>()
      .gradient(cast_gradient);
}

}  // namespace brook::ops::math
