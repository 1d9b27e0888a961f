// A 1x1 convolution with strides reads only some pixels. Where nothing reads the others, the ops
// before it need not compute them: the strides move up through elementwise ops and 1x1
// convolutions, as far as the first convolution with a wider window.

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "compile/outline.h"
#include "compile/passes.h"
#include "core/shapes.h"

namespace brook::compile {
namespace {

using Ints = std::vector<int64_t>;
using Role = Fusion::Role;

constexpr int kRank = 4;  // Batch, height, width, channels.

Ints ones() { return {1, 1, 1, 1}; }

bool is_image(const PartialShape& shape) {
  return shape.is_fully_known() && shape.rank() == kRank && shape.num_elements() > 0;
}

bool has_pixels_of(const PartialShape& shape, const PartialShape& image) {
  return is_image(shape) && shape.dim(1) == image.dim(1) && shape.dim(2) == image.dim(2);
}

bool is_same_at_each_pixel(const PartialShape& shape) {
  const int rank = shape.rank();
  return shape.is_fully_known() && (rank < 2 || shape.dim(rank - 2) == 1) &&
         (rank < 3 || shape.dim(rank - 3) == 1);
}

PartialShape thinned(const PartialShape& image, const Ints& strides) {
  return {image.dim(0), ceil_div(image.dim(1), strides[1]), ceil_div(image.dim(2), strides[2]),
          image.dim(3)};
}

bool is_convolution(Op& op) {
  return op.is("Conv2D") && role_of(op) == Role::kProduct && is_image(op.inputs[0].shape()) &&
         is_image(op.inputs[1].shape()) && is_image(op.output().shape()) &&
         op.attrs["dilations"].as_ints() == ones();
}

bool is_pointwise(const Op& convolution) {
  const PartialShape& filter = convolution.inputs[1].shape();
  return filter.dim(0) == 1 && filter.dim(1) == 1 &&
         std::ranges::all_of(convolution.attrs["explicit_paddings"].as_ints(),
                             [](int64_t padding) { return padding == 0; });
}

bool works_pixel_by_pixel(Op& op) {
  constexpr Role kRoles[] = {Role::kBroadcast, Role::kBiasAdd, Role::kBatchNorm, Role::kAddN,
                             Role::kLeakyRelu};
  const PartialShape& image = op.output().shape();
  return std::ranges::count(kRoles, role_of(op)) > 0 && is_image(image) &&
         !is_same_at_each_pixel(image) && std::ranges::all_of(op.inputs, [&](const Edge& input) {
           return has_pixels_of(input.shape(), image) || is_same_at_each_pixel(input.shape());
         });
}

// SAME pads less once there are strides, so the padding is spelled out first.
void set_strides(Op& convolution, const Ints& strides) {
  if (convolution.attrs["padding"].as_string() == "SAME") {
    const PartialShape& filter = convolution.inputs[1].shape();
    convolution.attrs.set("padding", "EXPLICIT");
    convolution.attrs.set("explicit_paddings",
                          Ints{0, 0, (filter.dim(0) - 1) / 2, filter.dim(0) / 2,
                               (filter.dim(1) - 1) / 2, filter.dim(1) / 2, 0, 0});
  }
  convolution.attrs.set("strides", strides);
}

class StrideHoister {
 public:
  StrideHoister(Unit& unit, Region& region) : unit_(unit), region_(region) {}

  void run() {
    count_uses(region_);
    std::for_each(region_.ops.rbegin(), region_.ops.rend(), [&](Op* op) { visit(*op); });
    for (Op* op : std::exchange(region_.ops, {})) {
      if (const auto found = notes_.find(op); found != notes_.end()) apply(*op, found->second);
      region_.ops.push_back(op);
    }
  }

 private:
  struct Note {
    Ints wanted;  // The strides at which `readers` of the op's uses read it.
    int readers = 0;
    bool is_thinned = false;
    Ints strides;  // Those at which the op reads its `inputs`.
    std::vector<int> inputs;
  };

  void read(Op& op, int input, const Ints& strides) {
    Note& user = notes_[&op];
    user.strides = strides;
    user.inputs.push_back(input);
    if (op.inputs[input].index != 0) return;
    Note& source = notes_[op.inputs[input].op];
    if (source.readers == 0) source.wanted = strides;
    if (source.wanted == strides) ++source.readers;
  }

  // The op's users have been visited.
  void visit(Op& op) {
    if (op.kind != Op::Kind::kKernel) return;
    const bool convolves = is_convolution(op);
    if (convolves && op.attrs["strides"].as_ints() != ones()) {
      if (is_pointwise(op)) read(op, 0, op.attrs["strides"].as_ints());
      return;
    }
    const auto found = notes_.find(&op);
    if (found == notes_.end() || found->second.readers != op.uses || op.has_other_uses) return;
    if (!convolves && !works_pixel_by_pixel(op)) return;
    Note& note = found->second;
    note.is_thinned = true;
    if (convolves) {
      set_strides(op, note.wanted);
      if (is_pointwise(op)) read(op, 0, note.wanted);
      return;
    }
    for (int i = 0; i < op.inputs.size(); ++i) {
      if (has_pixels_of(op.inputs[i].shape(), op.output().shape())) read(op, i, note.wanted);
    }
  }

  void apply(Op& op, const Note& note) {
    for (const int i : note.inputs) {
      Edge& input = op.inputs[i];
      const bool is_thinned = input.index == 0 && notes_.at(input.op).is_thinned;
      if (op.is("Conv2D") && is_thinned) op.attrs.set("strides", ones());
      if (!op.is("Conv2D") && !is_thinned) input = add_slice(input, note.strides, op);
    }
    if (note.is_thinned) op.types[0].shape = thinned(op.types[0].shape, note.wanted);
  }

  Edge add_slice(const Edge& image, const Ints& strides, const Op& like) {
    const auto constant = [&](const Dims& entries) {
      Op& op = unit_.add_constant(Value::integers(DType::kInt64, entries), like.origin);
      return region_.ops.emplace_back(&op)->output();
    };
    const DType dtype = image.type().dtype;
    const Edges inputs = {image, constant(Dims(kRank, 0)), constant(image.shape().dims()),
                          constant(Dims(std::span(strides)))};
    return add_kernel(unit_, region_, "StridedSlice", inputs,
                      {{"T", dtype}, {"Index", DType::kInt64}},
                      {dtype, thinned(image.shape(), strides)}, like)
        .output();
  }

  Unit& unit_;
  Region& region_;
  std::unordered_map<const Op*, Note> notes_;
};

}  // namespace

void hoist_strides(Unit& unit) {
  for_each_region(unit.root, [&](Region& region) { StrideHoister(unit, region).run(); });
}

}  // namespace brook::compile
