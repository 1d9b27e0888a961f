// Ops that join strings.

#include "compute/copy.h"
#include "core/memory_limit.h"
#include "ops/op.h"
#include "ops/sparse/splits.h"
#include "ops/text/families.h"

namespace brook::ops {
namespace {

template <class Part>
std::string joined(int64_t count, const std::string& separator, const Part& part) {
  size_t size = 0;
  for (int64_t i = 0; i < count; ++i) size += part(i).size() + (i > 0 ? separator.size() : 0);
  expect_heap(size);
  std::string text;
  text.reserve(size);
  for (int64_t i = 0; i < count; ++i) {
    if (i > 0) text += separator;
    text += part(i);
  }
  return text;
}

void string_join_shape(ShapeContext& c) {
  PartialShape shape = PartialShape::unknown();
  bool are_all_scalars = true;
  for (int i = 0; i < c.num_inputs(); ++i) {
    if (c.input(i).rank() == 0) continue;
    are_all_scalars = false;
    shape = shape.merged_with(c.input(i));
  }
  c.set_output(0, are_all_scalars ? PartialShape() : shape);
}

void string_join_kernel(KernelContext& c) {
  Shape shape;
  for (int k = 0; k < c.num_inputs(); ++k) {
    const Value& x = c.input(k);
    if (shape.rank() == 0) shape = x.shape();
    if (x.rank() > 0 && x.shape() != shape) {
      throw invalid_argument("inputs must be scalars or have one shape, got {} and {}", shape,
                             x.shape());
    }
  }
  const std::string& separator = c.attrs()["separator"].as_string();
  Value& out = c.allocate_output(0, shape);
  for (int64_t i = 0; i < out.size(); ++i) {
    out.mutable_data<std::string>()[i] = joined(c.num_inputs(), separator, [&](int64_t k) -> auto& {
      const Value& x = c.input(static_cast<int>(k));
      return x.data<std::string>()[x.rank() == 0 ? 0 : i];
    });
  }
}

struct JoinLayout {
  Shape output;
  Dims order;  // The axes that stay, then the joined ones from the slowest to the fastest.
};

JoinLayout join_layout(const Shape& shape, const Value& axes, bool keep_dims) {
  const int rank = shape.rank();
  Dims joined_axes;
  for (int64_t i = axes.size() - 1; i >= 0; --i) {
    const int64_t axis = axes.int_at(i);
    if (axis < -rank || axis >= rank)
      throw out_of_range("axis {} is out of range for rank {}", axis, rank);
    if (std::ranges::count(joined_axes, normalize_axis(axis, rank)) > 0) {
      throw invalid_argument("axis {} is listed twice", axis);
    }
    joined_axes.push_back(normalize_axis(axis, rank));
  }
  JoinLayout layout;
  for (int axis = 0; axis < rank; ++axis) {
    const bool stays = std::ranges::count(joined_axes, axis) == 0;
    if (stays) layout.order.push_back(axis);
    if (stays || keep_dims) layout.output.push_back(stays ? shape[axis] : 1);
  }
  layout.order = layout.order + joined_axes;
  return layout;
}

void reduce_join_shape(ShapeContext& c) {
  const bool keep_dims = c.attrs()["keep_dims"].as_bool();
  const auto axes = c.constant(1);
  if (axes && c.input(0).has_rank()) {
    c.set_output(0, join_layout(c.input(0).dims(), *axes, keep_dims).output);
  } else if (keep_dims) {
    c.set_output(0, PartialShape::unknown(c.input(0).rank()));
  }
}

void reduce_join_kernel(KernelContext& c) {
  const JoinLayout layout =
      join_layout(c.input(0).shape(), c.input(1), c.attrs()["keep_dims"].as_bool());
  const Value parts = compute::transpose(c.input(0), layout.order);
  const std::string& separator = c.attrs()["separator"].as_string();
  Value& out = c.allocate_output(0, layout.output);
  for (int64_t i = 0; i < out.size(); ++i) {
    const int64_t count = parts.size() / out.size();
    out.mutable_data<std::string>()[i] = joined(count, separator, [&](int64_t k) -> auto& {
      return parts.data<std::string>()[i * count + k];
    });
  }
}

void segment_join_shape(ShapeContext& c) {
  if (!c.input(1).has_rank()) return;
  c.set_output(0, PartialShape{constant_size(c, 2)} + c.input(0).slice(c.input(1).rank()));
}

void segment_join_kernel(KernelContext& c) {
  const Value& x = c.input(0);
  const Value& ids = c.input(1);
  const int64_t segments = scalar_int(c.input(2), "num_segments");
  if (ids.rank() == 0 || ids.rank() > x.rank() || x.shape().slice(0, ids.rank()) != ids.shape()) {
    throw invalid_argument("the shape of inputs, {}, must start with that of segment_ids, {}",
                           x.shape(), ids.shape());
  }
  const Shape row = x.shape().slice(ids.rank(), x.rank());
  auto* out = c.allocate_output(0, Shape{segments} + row).mutable_data<std::string>();
  const std::string& separator = c.attrs()["separator"].as_string();
  const int64_t width = row.num_elements();
  for (int64_t i = 0; i < ids.size(); ++i) {
    const int64_t id = ids.int_at(i);
    if (id < 0 || id >= segments)
      throw invalid_argument("segment id {} is not in [0, {})", id, segments);
    for (int64_t k = 0; k < width; ++k) {
      std::string& text = out[id * width + k];
      const std::string& part = x.data<std::string>()[i * width + k];
      expect_heap(separator.size() + part.size());
      if (!text.empty())
        text += separator;  // As in TensorFlow, empty strings in front leave no mark.
      text += part;
    }
  }
}

struct NGramsKernel {
  explicit NGramsKernel(const Attrs& attrs)
      : separator(attrs["separator"].as_string()),
        left_pad(attrs["left_pad"].as_string()),
        right_pad(attrs["right_pad"].as_string()),
        widths(attrs["ngram_widths"].as_ints()),
        pad_width(attrs["pad_width"].as_int()),
        keeps_short(attrs["preserve_short_sequences"].as_bool()) {
    constexpr int64_t kWidest = 1 << 14;  // Padding costs the square of the width.
    const auto is_bad = [](int64_t width) { return width < 1 || width > kWidest; };
    if (std::ranges::any_of(widths, is_bad) || pad_width > kWidest) {
      throw invalid_argument("ngram_widths and pad_width must be in [1, {}], got {} and {}",
                             kWidest, widths, pad_width);
    }
  }

  // The `width` words from `first` on, where those before and after `words` are padding.
  std::string ngram(std::span<const std::string> words, int64_t first, int64_t width) const {
    expect_heap(sizeof(std::string));
    return joined(width, separator, [&](int64_t k) -> auto& {
      if (first + k < 0) return left_pad;
      return first + k < std::ssize(words) ? words[first + k] : right_pad;
    });
  }

  void append_ngrams(std::span<const std::string> words, std::vector<std::string>& out) const {
    const size_t before = out.size();
    for (const int64_t width : widths) {
      const int64_t pad = pad_width < 0 ? width - 1 : std::min(pad_width, width - 1);
      for (int64_t first = -pad; first + width <= std::ssize(words) + pad; ++first) {
        out.push_back(ngram(words, first, width));
      }
    }
    if (!keeps_short || out.size() > before || words.empty()) return;
    if (pad_width < 0)
      throw invalid_argument("pad_width must not be negative for a short sequence");
    out.push_back(ngram(words, -pad_width, std::ssize(words) + 2 * pad_width));
  }

  void operator()(KernelContext& c) const {
    const Value& data = c.input(0);
    require_rank(data, 1, "data");
    require_rank(c.input(1), 1, "data_splits");
    std::vector<int64_t> ends(c.input(1).size());
    std::vector<std::string> ngrams;
    if (!ends.empty()) {
      const std::vector<int64_t> splits = row_splits(c.input(1), data.size());
      for (size_t row = 1; row < splits.size() && data.size() > 0; ++row) {
        c.run().check_cancelled();
        append_ngrams(
            data.elements<std::string>().subspan(splits[row - 1], splits[row] - splits[row - 1]),
            ngrams);
        ends[row] = std::ssize(ngrams);
      }
    }
    std::ranges::move(ngrams,
                      c.allocate_output(0, {std::ssize(ngrams)}).mutable_data<std::string>());
    c.set_output(1, Value::integers(c.output_dtype(1), ends));
  }

  std::string separator;
  std::string left_pad;
  std::string right_pad;
  std::vector<int64_t> widths;
  int64_t pad_width;
  bool keeps_short;
};

void ngrams_shape(ShapeContext& c) {
  c.set_output(0, {kUnknown});
  c.set_output(1, c.input(1).with_rank(1));
}

}  // namespace

void register_join_ops(OpRegistry& registry) {
  registry.add("StringJoin")
      .input("inputs: N * string")
      .output("output: string")
      .attr("N: int >= 0")
      .attr("separator: string = ''")
      .shape(string_join_shape)
      .kernel(string_join_kernel)
      .not_differentiable();
  registry.add("ReduceJoin")
      .input("inputs: string")
      .input("reduction_indices: int32")
      .output("output: string")
      .attr("keep_dims: bool = false")
      .attr("separator: string = ''")
      .shape(reduce_join_shape)
      .kernel(reduce_join_kernel)
      .not_differentiable();
  registry.add("UnsortedSegmentJoin")
      .input("inputs: string")
      .input("segment_ids: Tindices")
      .input("num_segments: Tnumsegments")
      .output("output: string")
      .attr("separator: string = ''")
      .attr("Tindices: {int32, int64}")
      .attr("Tnumsegments: {int32, int64} = int32")
      .shape(segment_join_shape)
      .kernel(segment_join_kernel)
      .not_differentiable();
  registry.add("StringNGrams")
      .input("data: string")
      .input("data_splits: Tsplits")
      .output("ngrams: string")
      .output("ngrams_splits: Tsplits")
      .attr("separator: string")
      .attr("ngram_widths: list(int) >= 0")
      .attr("left_pad: string")
      .attr("right_pad: string")
      .attr("pad_width: int")
      .attr("preserve_short_sequences: bool")
      .attr("Tsplits: {int32, int64} = int64")
      .shape(ngrams_shape)
      .kernel<NGramsKernel>()
      .not_differentiable();
}

}  // namespace brook::ops
