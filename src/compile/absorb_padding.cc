#include <algorithm>

#include "compile/passes.h"

namespace brook::compile {
namespace {

constexpr int kRank = 4;  // Batch, height, width, channels.

bool is_unpadded(const Op& op) {
  return op.is_pure && !op.may_be_skipped && op.attrs["padding"].as_string() == "VALID" &&
         op.attrs["data_format"].as_string() == "NHWC" &&
         op.attrs["explicit_paddings"].as_ints().empty();
}

bool is_unpadded_convolution(const Op& op) {
  return (op.is("Conv2D") || op.is("DepthwiseConv2dNative")) && is_unpadded(op);
}

// The entries of a constant input of this shape, none negative; otherwise nothing.
std::vector<int64_t> counts_of(const Edge& input, const Shape& shape) {
  const Value* value = input.constant();
  if (value == nullptr || value->shape() != shape) return {};
  const Dims counts = value->to_dims();
  if (std::ranges::any_of(counts, [](int64_t n) { return n < 0 || n > INT32_MAX; })) return {};
  return {counts.begin(), counts.end()};
}

void set_paddings(Op& op, const std::vector<int64_t>& paddings) {
  op.attrs.set("padding", "EXPLICIT");
  op.attrs.set("explicit_paddings", paddings);
}

// A pool leaves its padding out, where a Pad puts zeros. The maximum is the same if each window
// holds an element of the image, and none is negative.
bool pools_alike(const Op& pool, const Edge& image, const std::vector<int64_t>& paddings) {
  const std::vector<int64_t>& window = pool.attrs["ksize"].as_ints();
  if (!(image.op->is("Relu") || image.op->is("Relu6")) || !image.shape().is_fully_known() ||
      image.shape().num_elements() == 0 || window.size() != kRank || window[0] != 1 ||
      window[3] != 1) {
    return false;
  }
  return std::max(paddings[2], paddings[3]) < window[1] &&
         std::max(paddings[4], paddings[5]) < window[2];
}

void absorb_pad(Op& op) {
  const Op& pad = *op.inputs[0].op;
  if (!pad.is("Pad") || !pad.is_pure) return;
  const std::vector<int64_t> paddings = counts_of(pad.inputs[1], {kRank, 2});
  if (paddings.empty() || paddings[0] + paddings[1] + paddings[6] + paddings[7] > 0) return;
  if (op.is("MaxPool") && !pools_alike(op, pad.inputs[0], paddings)) return;
  op.inputs[0] = pad.inputs[0];
  set_paddings(op, paddings);
}

// Whether `longer` is `shorter` with an axis of size 1 after the first.
bool has_extra_height(const PartialShape& longer, const PartialShape& shorter) {
  return shorter.is_fully_known() && shorter.rank() == kRank - 1 &&
         longer == PartialShape{shorter.dim(0), 1, shorter.dim(1), shorter.dim(2)};
}

// TensorFlow writes a dilated convolution as SpaceToBatchND, a plain one, and BatchToSpaceND. In
// one dimension, a height of 1 is added and removed in between.
void dilate(Unit& unit, Op& to_space, Region& region) {
  Op* last = to_space.inputs[0].op;
  const bool is_1d = last->is_view() && last->is_pure;
  Op& convolution = is_1d ? *last->inputs[0].op : *last;
  if (!is_unpadded_convolution(convolution) || convolution.uses != 1 || last->uses != 1) return;
  Op* first = convolution.inputs[0].op;
  if (is_1d && !(first->is_view() && first->is_pure &&
                 has_extra_height(first->output().shape(), first->inputs[0].shape()) &&
                 has_extra_height(convolution.output().shape(), last->output().shape()))) {
    return;
  }
  Op& to_batch = is_1d ? *first->inputs[0].op : *first;
  if (!to_batch.is("SpaceToBatchND") || !to_batch.is_pure) return;

  const int axes = is_1d ? 1 : 2;
  const std::vector<int64_t> block = counts_of(to_batch.inputs[1], {axes});
  const std::vector<int64_t> pads = counts_of(to_batch.inputs[2], {axes, 2});
  const std::vector<int64_t> crops = counts_of(to_space.inputs[2], {axes, 2});
  const std::vector<int64_t> ones(kRank, 1);
  const PartialShape& input = to_batch.inputs[0].shape();
  const PartialShape& output = to_space.output().shape();
  if (block.empty() || pads.empty() || crops.empty() || !input.is_fully_known() ||
      !output.is_fully_known() || output.num_elements() == 0 ||
      block != counts_of(to_space.inputs[1], {axes}) ||
      convolution.attrs["strides"].as_ints() != ones ||
      convolution.attrs["dilations"].as_ints() != ones) {
    return;
  }
  std::vector<int64_t> dilations = ones;
  std::vector<int64_t> paddings(2 * kRank);
  for (int i = 0; i < 2 * axes; ++i) {
    const int axis = kRank - 1 - axes + i / 2;
    dilations[axis] = block[i / 2];
    if ((paddings[2 * axis + i % 2] = pads[i] - crops[i]) < 0) return;
  }

  const auto as_image = [&](const PartialShape& shape) {
    return TensorType{to_space.dtypes[0],
                      is_1d ? PartialShape{shape.dim(0), 1, shape.dim(1), shape.dim(2)} : shape};
  };
  const Edge image = add_reshape(unit, region, to_batch.inputs[0], as_image(input), to_batch);
  Op& dilated = add_kernel(unit, region, convolution.def->name, {image, convolution.inputs[1]},
                           convolution.attrs, as_image(output), convolution);
  dilated.attrs.set("dilations", dilations);
  set_paddings(dilated, paddings);
  const Edge result = add_reshape(unit, region, dilated.output(), to_space.types[0], to_space);
  to_space.replace_with({&result, 1});
}

}  // namespace

void absorb_padding(Unit& unit) {
  for_each_region(unit.root, &count_uses);
  rewrite(unit.root, [&](Op& op, Region& region) {
    if (is_unpadded_convolution(op) || (op.is("MaxPool") && is_unpadded(op))) absorb_pad(op);
    if (op.is("BatchToSpaceND") && op.is_pure && !op.may_be_skipped) dilate(unit, op, region);
  });
}

}  // namespace brook::compile
