// Ops that put a border around a tensor: a constant one, or a reflection.

#include <array>

#include "compute/combine.h"
#include "compute/region.h"
#include "ops/array/dims.h"
#include "ops/array/families.h"
#include "ops/array/paddings.h"
#include "ops/op.h"

namespace brook::ops {
namespace {

using compute::Region;

template <Shape (Paddings::*kApply)(Shape) const>
void padding_shape(ShapeContext& c) {
  const auto paddings = c.constant(1);
  const int rank = paddings && paddings->rank() == 2 && paddings->dim(1) == 2
                       ? static_cast<int>(paddings->dim(0))
                       : c.input(0).rank();
  if (!paddings || rank == kUnknown) return c.set_output(0, PartialShape::unknown(rank));
  c.set_output(0, (Paddings(*paddings, rank).*kApply)(c.input(0).with_rank(rank).dims()));
}

void pad_kernel(KernelContext& c) {
  const Value& x = c.input(0);
  const Paddings paddings(c.input(1), x.rank());
  const Value element = c.num_inputs() == 3 ? c.input(2) : Value::zeros(x.dtype(), {});
  require_rank(element, 0, "constant_values");
  c.set_output(0, compute::embed(x, paddings.before, paddings.added_to(x.shape()), element));
}

Gradients pad_gradient(const GradientContext& c) {
  const Tensor dy = c.output_gradient(0);
  const Tensor paddings = c.input(1);
  const Tensor before = subscript(paddings, {Subscript::all(), 0});
  Gradients result = {slice(dy, before, cast(c.input_shape(0), before.dtype())), Gradient()};
  if (c.num_inputs() == 3 && c.needs(2)) {
    const Tensor border = op("PadV2", {zeros(c.input_shape(0), dy.dtype()), paddings, 1});
    result.emplace_back(reduce_sum(dy * border));
  }
  return result;
}

// One side of the border along one axis, and the part of the inside that it reflects.
struct Reflection {
  int64_t extent;
  int64_t border_begin;
  int64_t inside_last;  // The position, in the inside, that `border_begin` repeats.
};

class Mirror {
 public:
  explicit Mirror(const Attrs& attrs) : skip_(attrs["mode"].as_string() == "REFLECT" ? 1 : 0) {}

  void check(const Paddings& paddings, const Shape& inside) const {
    for (int axis = 0; axis < inside.rank(); ++axis) {
      const int64_t widest = std::max(paddings.before[axis], paddings.after[axis]);
      if (widest > 0 && widest > inside[axis] - skip_) {
        throw invalid_argument("a mirrored border of {} is too wide for axis {} of shape {}",
                               widest, axis, inside);
      }
    }
  }

  std::array<Reflection, 2> sides(const Paddings& paddings, const Shape& inside, int axis) const {
    const int64_t before = paddings.before[axis];
    return {Reflection{before, 0, before - 1 + skip_},
            Reflection{paddings.after[axis], before + inside[axis], inside[axis] - 1 - skip_}};
  }

 private:
  int64_t skip_;  // 1 if the edge itself is not repeated.
};

struct MirrorPadKernel : Mirror {
  using Mirror::Mirror;

  void operator()(KernelContext& c) const {
    const Value& x = c.input(0);
    const Paddings paddings(c.input(1), x.rank());
    check(paddings, x.shape());
    Value& result = c.allocate_output(0, paddings.added_to(x.shape()));
    // What is filled in so far when the border of `axis` is next: the later axes are complete.
    const auto filled = [&](int axis) {
      Region region(result.shape());
      for (int i = 0; i < axis; ++i) region.narrow(i, paddings.before[i], x.dim(i));
      return region;
    };
    compute::write_region(result, filled(x.rank()), x);
    for (int axis = x.rank() - 1; axis >= 0; --axis) {
      for (const Reflection& side : sides(paddings, x.shape(), axis)) {
        const int64_t last = paddings.before[axis] + side.inside_last;
        compute::copy_region(result, filled(axis).narrow(axis, side.border_begin, side.extent),
                             result, filled(axis).narrow(axis, last, side.extent, -1));
      }
    }
  }
};

// Folds the border back onto the inside, axis by axis.
struct MirrorPadGradKernel : Mirror {
  using Mirror::Mirror;

  void operator()(KernelContext& c) const {
    Value outer = c.input(0);
    const Paddings paddings(c.input(1), outer.rank());
    const Shape inside = paddings.removed_from(outer.shape());
    check(paddings, inside);
    const auto read = [](const Value& x, const Region& region) {
      return compute::read_region(x, region, region.shape);
    };
    for (int axis = 0; axis < inside.rank(); ++axis) {
      if (inside[axis] == outer.dim(axis)) continue;
      const Region all(outer.shape());
      Value inner = read(outer, Region(all).narrow(axis, paddings.before[axis], inside[axis]));
      inner.make_unique();
      for (const Reflection& side : sides(paddings, inside, axis)) {
        const Region target = Region(inner.shape()).narrow(axis, side.inside_last, side.extent, -1);
        Value sum = read(inner, target);
        sum.make_unique();
        compute::combine_into(
            compute::Combine::kAdd, sum,
            read(outer, Region(all).narrow(axis, side.border_begin, side.extent)));
        compute::write_region(inner, target, sum);
      }
      outer = std::move(inner);
    }
    c.set_output(0, std::move(outer));
  }
};

Gradients mirror_pad_gradient(const GradientContext& c) {
  const std::string_view adjoint = c.op() == "MirrorPad" ? "MirrorPadGrad" : "MirrorPad";
  return {op(adjoint, {c.output_gradient(0), c.input(1)}, c.attrs().only({"mode"}))};
}

OpBuilder add_pad(OpRegistry& registry, std::string_view name, GradientFunction gradient) {
  return registry.add(name)
      .input("input: T")
      .input("paddings: Tpaddings")
      .output("output: T")
      .attr("T: type")
      .attr("Tpaddings: {int32, int64} = int32")
      .gradient(gradient, {.inputs = {1}});
}

}  // namespace

void register_pad_ops(OpRegistry& registry) {
  add_pad(registry, "Pad", pad_gradient)
      .shape(padding_shape<&Paddings::added_to>)
      .kernel(pad_kernel);
  add_pad(registry, "PadV2", pad_gradient)
      .input("constant_values: T")
      .shape(padding_shape<&Paddings::added_to>)
      .kernel(pad_kernel);
  add_pad(registry, "MirrorPad", mirror_pad_gradient)
      .attr("mode: {'REFLECT', 'SYMMETRIC'}")
      .shape(padding_shape<&Paddings::added_to>)
      .kernel<MirrorPadKernel>();
  add_pad(registry, "MirrorPadGrad", mirror_pad_gradient)
      .attr("mode: {'REFLECT', 'SYMMETRIC'}")
      .shape(padding_shape<&Paddings::removed_from>)
      .kernel<MirrorPadGradKernel>();
}

}  // namespace brook::ops
