// Ops that reverse or rotate a tensor along some of its axes.

#include "compute/region.h"
#include "ops/array/families.h"
#include "ops/op.h"

namespace brook::ops {
namespace {

using compute::Region;

void flip(Region& region, int axis) {
  region.narrow(axis, region.shape[axis] - 1, region.shape[axis], -1);
}

void reverse_kernel(KernelContext& c) {
  const Value& x = c.input(0);
  const Value& dims = c.input(1);
  if (x.rank() > 0 && dims.shape() != Shape{x.rank()}) {
    throw invalid_argument("dims must have an entry for each axis of shape {}, got shape {}",
                           x.shape(), dims.shape());
  }
  Region region(x.shape());
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (dims.data<bool>()[axis]) flip(region, axis);
  }
  c.set_output(0, compute::read_region(x, region, x.shape()));
}

void reverse_v2_kernel(KernelContext& c) {
  const Value& x = c.input(0);
  if (x.rank() == 0 || x.size() == 0) return c.set_output(0, x);
  require_rank(c.input(1), 1, "axis");
  Region region(x.shape());
  SmallVector<bool, 8> is_flipped(x.rank(), false);
  for (const int64_t given : c.input(1).to_dims()) {
    const int axis = normalize_axis(given, x.rank());
    if (is_flipped[axis]) throw invalid_argument("axis {} is listed more than once", axis);
    is_flipped[axis] = true;
    flip(region, axis);
  }
  c.set_output(0, compute::read_region(x, region, x.shape()));
}

struct ReverseSequenceKernel {
  explicit ReverseSequenceKernel(const Attrs& attrs)
      : seq_dim(attrs["seq_dim"].as_int()), batch_dim(attrs["batch_dim"].as_int()) {}

  void check(const Value& x, const Value& lengths) const {
    if (seq_dim == batch_dim || std::min(seq_dim, batch_dim) < 0 ||
        std::max(seq_dim, batch_dim) >= x.rank()) {
      throw invalid_argument("seq_dim {} and batch_dim {} must be two axes of shape {}", seq_dim,
                             batch_dim, x.shape());
    }
    if (lengths.shape() != Shape{x.shape()[batch_dim]}) {
      throw invalid_argument("seq_lengths must have shape [{}], the size of the batch, got {}",
                             x.shape()[batch_dim], lengths.shape());
    }
  }

  void operator()(KernelContext& c) const {
    const Value& x = c.input(0);
    const Value& lengths = c.input(1);
    check(x, lengths);
    Value& result = c.allocate_output(0, x.shape());
    const int64_t steps = x.shape()[seq_dim];
    for (int64_t i = 0; i < lengths.size(); ++i) {
      const int64_t length = lengths.int_at(i);
      if (length < 0 || length > steps) {
        throw invalid_argument("seq_lengths[{}] = {} is not in [0, {}]", i, length, steps);
      }
      const auto part = [&](int64_t begin, int64_t extent, int64_t step) {
        return Region(x.shape())
            .narrow(static_cast<int>(batch_dim), i, 1)
            .narrow(static_cast<int>(seq_dim), begin, extent, step);
      };
      compute::copy_region(result, part(0, length, 1), x, part(length - 1, length, -1));
      const Region rest = part(length, steps - length, 1);
      compute::copy_region(result, rest, x, rest);
    }
  }

  int64_t seq_dim;
  int64_t batch_dim;
};

// A reversal undoes itself.
Gradients reversal_gradient(const GradientContext& c) {
  return {op(c.op(), {c.output_gradient(0), c.input(1)}, c.attrs().only({"seq_dim", "batch_dim"}))};
}

// `shift` is in (0, the size of `axis`).
Value rotated(const Value& x, int axis, int64_t shift) {
  Value result(x.dtype(), x.shape());
  const auto part = [&](int64_t begin, int64_t extent) {
    return Region(x.shape()).narrow(axis, begin, extent);
  };
  const int64_t rest = x.dim(axis) - shift;
  compute::copy_region(result, part(shift, rest), x, part(0, rest));
  compute::copy_region(result, part(0, shift), x, part(rest, shift));
  return result;
}

void roll_kernel(KernelContext& c) {
  Value x = c.input(0);
  require_rank_at_least(x, 1, "input");
  const Dims shifts = int_vector(c.input(1), "shift");
  const Dims axes = int_vector(c.input(2), "axis");
  require_same_shape(c.input(1), "shift", c.input(2), "axis");
  Dims totals(x.rank(), 0);
  for (int i = 0; i < axes.size(); ++i) {
    const int axis = normalize_axis(axes[i], x.rank());
    const int64_t size = x.dim(axis);
    if (x.size() > 0) totals[axis] = (totals[axis] + shifts[i] % size + size) % size;
  }
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (totals[axis] != 0) x = rotated(x, axis, totals[axis]);
  }
  c.set_output(0, std::move(x));
}

Gradients roll_gradient(const GradientContext& c) {
  return {op("Roll", {c.output_gradient(0), -c.input(1), c.input(2)})};
}

}  // namespace

void register_reverse_ops(OpRegistry& registry) {
  registry.add("Reverse")
      .input("tensor: T")
      .input("dims: bool")
      .output("output: T")
      .attr("T: {numbertype, bool, string}")
      .shape(unchanged_shape)
      .kernel(reverse_kernel)
      .gradient(reversal_gradient, {.inputs = {1}});
  registry.add("ReverseV2")
      .input("tensor: T")
      .input("axis: Tidx")
      .output("output: T")
      .attr("Tidx: {int32, int64} = int32")
      .attr("T: {numbertype, bool, string}")
      .shape(unchanged_shape)
      .kernel(reverse_v2_kernel)
      .gradient(reversal_gradient, {.inputs = {1}});
  registry.add("ReverseSequence")
      .input("input: T")
      .input("seq_lengths: Tlen")
      .output("output: T")
      .attr("seq_dim: int")
      .attr("batch_dim: int = 0")
      .attr("T: type")
      .attr("Tlen: {int32, int64} = int64")
      .shape(unchanged_shape)
      .kernel<ReverseSequenceKernel>()
      .gradient(reversal_gradient, {.inputs = {1}});
  registry.add("Roll")
      .input("input: T")
      .input("shift: Tshift")
      .input("axis: Taxis")
      .output("output: T")
      .attr("T: type")
      .attr("Tshift: {int32, int64}")
      .attr("Taxis: {int32, int64}")
      .shape(unchanged_shape)
      .kernel(roll_kernel)
      .gradient(roll_gradient, {.inputs = {1, 2}});
}

}  // namespace brook::ops
