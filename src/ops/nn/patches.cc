// ExtractImagePatches and ExtractVolumePatches: each window, laid out along the channels.

#include "ops/nn/families.h"
#include "ops/nn/sliding.h"

namespace brook::ops {
namespace {

SizedWindow read_window(const Attrs& attrs, int rank) {
  SizedWindow window(attrs, rank, attrs["ksizes"].as_ints(), attrs["strides"].as_ints());
  window.sliding().require_spatial_only();
  if (window.sizes().back() != 1) {
    throw unimplemented("ksizes must be 1 along the channels, got {}", window.sizes());
  }
  return window;
}

Shape with_patch_depth(const SizedWindow& window, Shape shape) {
  if (shape.back() == kUnknown) return shape;
  shape.back() = checked_multiply(shape.back(), window.sizes().num_elements());
  return shape;
}

template <int kRank>
void patches_shape(ShapeContext& c) {
  const SizedWindow window = read_window(c.attrs(), kRank);
  c.set_output(0, with_patch_depth(window, window.static_output_shape(c.input(0)).dims()));
}

template <int kRank>
class Patches {
 public:
  explicit Patches(const Attrs& attrs) : window_(read_window(attrs, kRank)) {}

  void operator()(KernelContext& c) const {
    const Value& x = c.input(0);
    const Shape shape = with_patch_depth(window_, window_.output_shape(x.shape()));
    // A patch is the channels of one pixel, even where the window is one pixel wide.
    compute::Window window{.batch = x.dim(0), .channels = x.dim(-1)};
    for (int i = 1; i < kRank - 1; ++i) {
      window.axes.push_back(window_.sliding().along(i, x.dim(i), window_.sizes()[i]));
    }
    c.set_output(0, compute::extract_patches(window, x).reshaped(shape));
  }

 private:
  SizedWindow window_;
};

// The patches of an image of pixel numbers say where each piece of the gradient belongs.
Gradients patches_gradient(const GradientContext& c) {
  const int rank = c.attrs()["ksizes"].size();
  const Tensor shape = c.input_shape(0);
  const Tensor batch = shape[0];
  const Tensor channels = shape[-1];
  const Tensor extents = slice(shape, {1}, {rank - 2});
  const Tensor pixels = reduce_prod(extents);
  const Tensor one = tensor({1});
  const Tensor numbers = reshape(range(1, pixels + 1), concat({one, extents, one}, 0));
  const Attrs attrs = c.attrs().only({"ksizes", "strides", "rates", "padding"});
  const Tensor sources = reshape(op(c.op(), {numbers}, attrs), {-1}) - 1;  // Padding becomes -1.
  const Tensor pieces = reshape(c.output_gradient(0), stack({batch, size_of(sources), channels}));
  const Tensor sums = unsorted_segment_sum(transpose(pieces, {1, 0, 2}), sources, pixels);
  return {reshape(transpose(sums, {1, 0, 2}), shape)};
}

}  // namespace

void register_patch_ops(OpRegistry& registry) {
  registry.add("ExtractImagePatches")
      .input("images: T")
      .output("patches: T")
      .attr("ksizes: list(int) >= 4")
      .attr("strides: list(int) >= 4")
      .attr("rates: list(int) >= 4")
      .attr("T: {numbertype, bool}")
      .attr("padding: {'SAME', 'VALID'}")
      .shape(patches_shape<4>)
      .kernel<Patches<4>>()
      .gradient(patches_gradient);
  registry.add("ExtractVolumePatches")
      .input("input: T")
      .output("patches: T")
      .attr("ksizes: list(int) >= 5")
      .attr("strides: list(int) >= 5")
      .attr("T: {realnumbertype}")
      .attr("padding: {'SAME', 'VALID'}")
      .shape(patches_shape<5>)
      .kernel<Patches<5>>()
      .gradient(patches_gradient);
}

}  // namespace brook::ops
