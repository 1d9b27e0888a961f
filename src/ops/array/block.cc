// Ops that move blocks of spatial positions into the batch or the channels, and back. Each is a
// transpose of a tensor whose spatial axes are split in two.

#include "compute/copy.h"
#include "compute/region.h"
#include "ops/array/dims.h"
#include "ops/array/families.h"
#include "ops/array/paddings.h"
#include "ops/op.h"

namespace brook::ops {
namespace {

enum Direction { kFromSpace, kToSpace };

// Two layouts of the same elements: the axes of the spatial one, split, and their order in the
// other.
struct Regrouping {
  Shape spatial_axes;
  Dims order;

  Value apply(Direction direction, const Value& x, const Shape& result) const {
    if (x.size() == 0) return Value(x.dtype(), result);
    if (direction == kFromSpace) {
      return compute::transpose(x.view(0, spatial_axes), order).view(0, result);
    }
    Shape axes = order;
    Dims inverse = order;
    for (int i = 0; i < order.size(); ++i) {
      axes[i] = spatial_axes[order[i]];
      inverse[order[i]] = i;
    }
    return compute::transpose(x.view(0, axes), inverse).view(0, result);
  }
};

int64_t blocks_in(const Shape& shape, int axis, int64_t block) {
  if (!is_divisible(shape[axis], block)) {
    throw invalid_argument("axis {} of shape {} must be a multiple of {}, given the block size",
                           axis, shape, block);
  }
  return divide_dims(shape[axis], block);
}

// The blocks of the batch ops, along the axes from 1 on, and the padding or cropping around them.
class BatchBlocks {
 public:
  BatchBlocks(Dims sizes, const Value& edges, int rank)
      : sizes_(std::move(sizes)), edges_(edges, sizes_.size()) {
    if (rank <= sizes_.size() || std::ranges::any_of(sizes_, [](int64_t n) { return n < 1; })) {
      throw invalid_argument(
          "block_shape {} must hold positive sizes, for fewer axes than the input's {}", sizes_,
          rank);
    }
    for (Dims* side : {&edges_.before, &edges_.after}) {
      side->insert(0, 0);
      side->resize(rank, 0);
    }
  }

  Shape result_shape(Direction direction, const Shape& input) const {
    return direction == kFromSpace ? batched(edges_.added_to(input))
                                   : edges_.removed_from(spatial(input));
  }

  Value apply(Direction direction, const Value& x) const {
    const Shape result = result_shape(direction, x.shape());
    if (direction == kFromSpace) {
      const Value padded =
          compute::embed(x, edges_.before, edges_.added_to(x.shape()), Value::zeros(x.dtype(), {}));
      return regrouping(padded.shape()).apply(direction, padded, result);
    }
    const Shape uncropped = spatial(x.shape());
    compute::Region kept(uncropped);
    for (int axis = 0; axis < x.rank(); ++axis)
      kept.narrow(axis, edges_.before[axis], result[axis]);
    return compute::read_region(regrouping(uncropped).apply(direction, x, uncropped), kept, result);
  }

 private:
  Shape batched(const Shape& padded) const {
    Shape shape = padded;
    shape[0] = multiply_dims(shape[0], sizes_.num_elements());
    for (int i = 0; i < sizes_.size(); ++i) shape[i + 1] = blocks_in(padded, i + 1, sizes_[i]);
    return shape;
  }

  Shape spatial(const Shape& batched) const {
    Shape shape = batched;
    shape[0] = blocks_in(batched, 0, sizes_.num_elements());
    for (int i = 0; i < sizes_.size(); ++i) shape[i + 1] = multiply_dims(shape[i + 1], sizes_[i]);
    return shape;
  }

  // [batch, rows, block rows, ..., rest] to [block rows, ..., batch, rows, ..., rest].
  Regrouping regrouping(const Shape& padded) const {
    const int count = sizes_.size();
    Regrouping result = {{padded[0]}, {0}};
    for (int i = 0; i < count; ++i) {
      result.spatial_axes.append(Shape{padded[i + 1] / sizes_[i], sizes_[i]});
      result.order.insert(i, 2 * i + 2);
      result.order.push_back(2 * i + 1);
    }
    result.spatial_axes.push_back(product(padded, count + 1, padded.rank()));
    result.order.push_back(2 * count + 1);
    return result;
  }

  Dims sizes_;
  Paddings edges_;
};

// The newer ops take the sizes as an input. The older have square blocks, and only take images.
BatchBlocks batch_blocks(const Attrs& attrs, const Value* sizes, const Value& edges, int rank) {
  if (sizes != nullptr) {
    require_rank(*sizes, 1, "block_shape");
    return {sizes->to_dims(), edges, rank};
  }
  if (rank != 4) throw invalid_argument("input must have rank 4, got rank {}", rank);
  return {Dims(2, attrs["block_size"].as_int()), edges, rank};
}

template <Direction kDirection>
void batch_shape(ShapeContext& c) {
  const bool has_sizes = c.num_inputs() == 3;
  const PartialShape input = has_sizes ? c.input(0) : c.input(0).with_rank(4);
  if (!input.has_rank()) return;
  const auto sizes = has_sizes ? c.constant(1) : std::nullopt;
  const auto edges = c.constant(c.num_inputs() - 1);
  if (edges && (sizes || !has_sizes)) {
    const BatchBlocks blocks =
        batch_blocks(c.attrs(), sizes ? &*sizes : nullptr, *edges, input.rank());
    return c.set_output(0, blocks.result_shape(kDirection, input.dims()));
  }
  const int64_t count = has_sizes ? c.input(1).with_rank(1).dim(0) : 2;
  Shape shape = input.dims();
  for (int axis = 0; axis < shape.rank() && (count == kUnknown || axis <= count); ++axis) {
    shape[axis] = kUnknown;
  }
  c.set_output(0, shape);
}

template <Direction kDirection>
void batch_kernel(KernelContext& c) {
  const Value& x = c.input(0);
  const Value* sizes = c.num_inputs() == 3 ? &c.input(1) : nullptr;
  const BatchBlocks blocks = batch_blocks(c.attrs(), sizes, c.input(c.num_inputs() - 1), x.rank());
  c.set_output(0, blocks.apply(kDirection, x));
}

template <Direction kDirection>
class DepthKernel {
 public:
  explicit DepthKernel(const Attrs& attrs)
      : block_(attrs["block_size"].as_int()),
        channels_last_(attrs["data_format"].as_string() == "NHWC"),
        rank_(attrs["data_format"].as_string() == "NCHW_VECT_C" ? 5 : 4) {}

  static void shape_rule(ShapeContext& c) {
    const DepthKernel kernel(c.attrs());
    c.set_output(0, kernel.result_shape(c.input(0).with_rank(kernel.rank_).dims()));
  }

  void operator()(KernelContext& c) const {
    const Value& x = c.input(0);
    require_rank(x, rank_, "input");
    const Shape result = result_shape(x.shape());
    const Shape& spatial = kDirection == kFromSpace ? x.shape() : result;
    c.set_output(0, regrouping(spatial).apply(kDirection, x, result));
  }

 private:
  Shape result_shape(const Shape& input) const {
    const int channels = channels_last_ ? 3 : 1;
    Shape shape = input;
    for (int axis = 1; axis < 4; ++axis) {
      const int64_t factor = axis == channels ? checked_multiply(block_, block_) : block_;
      const bool grows = (axis == channels) == (kDirection == kFromSpace);
      shape[axis] = grows ? multiply_dims(input[axis], factor) : blocks_in(input, axis, factor);
    }
    return shape;
  }

  // In either format, the position within a block goes in front of the channel.
  Regrouping regrouping(const Shape& s) const {
    if (channels_last_) {
      return {{s[0], s[1] / block_, block_, s[2] / block_, block_, s[3]}, {0, 1, 3, 2, 4, 5}};
    }
    return {{s[0], s[1], s[2] / block_, block_, s[3] / block_, block_, product(s, 4, rank_)},
            {0, 3, 5, 1, 2, 4, 6}};
  }

  int64_t block_;
  bool channels_last_;
  int rank_;
};

// The gradient of "AToB" is "BToA", with the same blocks.
Gradients opposite_gradient(const GradientContext& c) {
  const std::string_view name = c.op();  // Each of "Space", "Batch" and "Depth" has five letters.
  const std::string opposite =
      format("{}To{}{}", name.substr(7, 5), name.substr(0, 5), name.substr(12));
  Operands inputs = {c.output_gradient(0)};
  for (int i = 1; i < c.num_inputs(); ++i) inputs.push_back(c.input(i));
  return {op(opposite, inputs, c.attrs().only({"block_size", "data_format"}))};
}

OpBuilder add_block_op(OpRegistry& registry, std::string_view name) {
  return registry.add(name)
      .input("input: T")
      .output("output: T")
      .attr("T: type")
      .gradient(opposite_gradient, {.inputs = {1, 2}});
}

template <Direction kDirection>
OpBuilder add_batch_op(OpRegistry& registry, std::string_view name) {
  return add_block_op(registry, name)
      .shape(batch_shape<kDirection>)
      .kernel(batch_kernel<kDirection>);
}

template <Direction kDirection>
void add_depth_op(OpRegistry& registry, std::string_view name) {
  add_block_op(registry, name)
      .attr("block_size: int >= 2")
      .attr("data_format: {'NHWC', 'NCHW', 'NCHW_VECT_C'} = 'NHWC'")
      .shape(DepthKernel<kDirection>::shape_rule)
      .template kernel<DepthKernel<kDirection>>();
}

}  // namespace

void register_block_ops(OpRegistry& registry) {
  add_batch_op<kFromSpace>(registry, "SpaceToBatch")
      .input("paddings: Tpaddings")
      .attr("Tpaddings: {int32, int64} = int32")
      .attr("block_size: int >= 2");
  add_batch_op<kFromSpace>(registry, "SpaceToBatchND")
      .input("block_shape: Tblock_shape")
      .input("paddings: Tpaddings")
      .attr("Tblock_shape: {int32, int64} = int32")
      .attr("Tpaddings: {int32, int64} = int32");
  add_batch_op<kToSpace>(registry, "BatchToSpace")
      .input("crops: Tidx")
      .attr("block_size: int >= 2")
      .attr("Tidx: {int32, int64} = int32");
  add_batch_op<kToSpace>(registry, "BatchToSpaceND")
      .input("block_shape: Tblock_shape")
      .input("crops: Tcrops")
      .attr("Tblock_shape: {int32, int64} = int32")
      .attr("Tcrops: {int32, int64} = int32");
  add_depth_op<kFromSpace>(registry, "SpaceToDepth");
  add_depth_op<kToSpace>(registry, "DepthToSpace");
}

}  // namespace brook::ops
