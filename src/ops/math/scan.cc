// Walks along one axis: running totals, ArgMax and ArgMin.

#include "compute/scan.h"

#include "compute/cast.h"
#include "ops/math/elementwise.h"

namespace brook::ops::math {
namespace {

using compute::Extreme;
using compute::Scan;

int checked_axis(const KernelContext& c, std::string_view name) {
  require_rank(c.input(1), 0, name);
  return normalize_axis(c.input(1).int_at(0), c.input(0).rank());
}

compute::ScanOrder order_of(const Attrs& attrs) {
  return {.exclusive = attrs["exclusive"].as_bool(), .reverse = attrs["reverse"].as_bool()};
}

template <Scan kScan>
class ScanKernel {
 public:
  explicit ScanKernel(const Attrs& attrs) : order_(order_of(attrs)) {}

  void operator()(KernelContext& c) const {
    c.set_output(0, compute::scan(kScan, c.input(0), checked_axis(c, "axis"), order_));
  }

 private:
  compute::ScanOrder order_;
};

// Scans `x` against the direction of the op, which gathers for each input the outputs it went into.
Tensor scan_back(const GradientContext& c, std::string_view scan, const Tensor& x) {
  const compute::ScanOrder order = order_of(c.attrs());
  return op(scan, {x, c.input(1)}, {{"exclusive", order.exclusive}, {"reverse", !order.reverse}});
}

Gradients cumsum_gradient(const GradientContext& c) {
  return {scan_back(c, "Cumsum", c.output_gradient(0))};
}

// Each factor is divided out of the products. That cannot be done for the first zero of a line, so
// its products are taken again with a 1 in its place; what follows it has no effect.
Gradients cumprod_gradient(const GradientContext& c) {
  const Tensor x = c.input(0);
  const Tensor axis = c.input(1);
  const Tensor dy = c.output_gradient(0);
  const Tensor is_zero = equal(x, 0);
  const Tensor zeros_so_far =
      cumsum(cast(is_zero, DType::kInt32), axis, {.reverse = order_of(c.attrs()).reverse});
  const Tensor is_first_zero = logical_and(is_zero, equal(zeros_so_far, 1));
  const Tensor without_it =
      op("Cumprod", {where(is_first_zero, 1, x), axis}, c.attrs().only({"exclusive", "reverse"}));
  return {where(is_first_zero, scan_back(c, "Cumsum", dy * conj(without_it)),
                scan_back(c, "Cumsum", dy * conj(c.output(0))) / conj(where(is_zero, 1, x)))};
}

// The sum of dy[j] * exp(x[i] - y[j]), taken in logarithms so that it cannot overflow, for the
// positive and the negative dy apart.
Gradients logsumexp_gradient(const GradientContext& c) {
  const double log_of_zero = c.input_dtype(0) == DType::kFloat16 ? -6e4 : -1e30;
  const auto positive_part = [&](const Tensor& dy) {
    const Tensor counts = dy > 0;
    const Tensor terms = where(counts, log(where(counts, dy, 1)) - c.output(0), log_of_zero);
    return exp(scan_back(c, c.op(), terms) + c.input(0));
  };
  return {positive_part(c.output_gradient(0)) - positive_part(-c.output_gradient(0))};
}

void extreme_shape(ShapeContext& c) {
  const PartialShape input = c.input(0).with_rank_at_least(1);
  c.input(1).with_rank(0);
  if (!input.has_rank()) return;
  const std::optional<Value> axis = c.constant(1);
  if (!axis) return c.set_output(0, PartialShape::unknown(input.rank() - 1));
  Shape dims = input.dims();
  dims.erase(normalize_axis(axis->int_at(0), input.rank()));
  c.set_output(0, dims);
}

template <Extreme kExtreme>
void extreme_kernel(KernelContext& c) {
  const Value& x = c.input(0);
  const int axis = checked_axis(c, "dimension");
  if (x.dim(axis) == 0)
    throw invalid_argument("axis {} of shape {} has no element to choose", axis, x.shape());
  c.set_output(0, compute::cast(compute::index_of_extreme(kExtreme, x, axis), c.output_dtype(0)));
}

}  // namespace

void register_scan_ops(OpRegistry& registry) {
  constexpr std::string_view kIndices = "Tidx: {int32, int64} = int32";
  const auto add_scan = [&](std::string_view name, std::string_view types) {
    return registry.add(name)
        .input("x: T")
        .input("axis: Tidx")
        .output("out: T")
        .attr("exclusive: bool = false")
        .attr("reverse: bool = false")
        .attr(types)
        .attr(kIndices)
        .shape(unchanged_shape);
  };
  add_scan("Cumsum", kNumbers)
      .kernel<ScanKernel<Scan::kSum>>()
      .gradient(cumsum_gradient, {.inputs = {1}});
  add_scan("Cumprod", kNumbers)
      .kernel<ScanKernel<Scan::kProduct>>()
      .gradient(cumprod_gradient, kKeepsAll);
  add_scan("CumulativeLogsumexp", kFloats)
      .kernel<ScanKernel<Scan::kLogSumExp>>()
      .gradient(logsumexp_gradient, kKeepsAll);

  const auto add_extreme = [&](std::string_view name, KernelFunction kernel) {
    return registry.add(name)
        .input("input: T")
        .input("dimension: Tidx")
        .output("output: output_type")
        .attr("T: {realnumbertype, bool}")
        .shape(extreme_shape)
        .kernel(kernel)
        .not_differentiable();
  };
  add_extreme("ArgMax", extreme_kernel<Extreme::kLargest>)
      .attr("Tidx: {int16, int32, int64} = int32")
      .attr("output_type: {int16, uint16, int32, int64} = int64");
  add_extreme("ArgMin", extreme_kernel<Extreme::kSmallest>)
      .attr(kIndices)
      .attr("output_type: {int32, int64} = int64");
}

}  // namespace brook::ops::math
