#include "ops/nn/sliding.h"

namespace brook::ops {
namespace {

// With sizes, strides and paddings below this, and extents below its square, no position overflows.
constexpr int64_t kLargest = INT32_MAX;

Dims read_paddings(const Attrs& attrs, int rank) {
  const AttrValue* given = attrs.find("explicit_paddings");
  Dims paddings = given == nullptr ? Dims() : Dims(given->as_ints());
  if (attrs["padding"].as_string() != "EXPLICIT") {
    if (paddings.empty()) return Dims(2 * rank, 0);
    throw invalid_argument("explicit_paddings must be empty unless padding is EXPLICIT, got {}",
                           paddings);
  }
  if (paddings.size() != 2 * rank) {
    throw invalid_argument("explicit_paddings must have {} entries, two for each axis, got {}",
                           2 * rank, paddings);
  }
  for (const int64_t padding : paddings) {
    if (padding < 0 || padding > kLargest) {
      throw invalid_argument("explicit_paddings must be in [0, {}], got {}", kLargest, paddings);
    }
  }
  return paddings;
}

Dims read_dilations(const Attrs& attrs, int rank) {
  for (const std::string_view name : {"dilations", "rates"}) {
    if (const AttrValue* given = attrs.find(name)) return per_axis(given->as_ints(), rank, name);
  }
  return Dims(rank, 1);
}

int rank_of_format(const Attrs& attrs) {
  const AttrValue* format = attrs.find("data_format");
  return format != nullptr && format->as_string().size() == 5 ? 5 : 4;
}

}  // namespace

bool is_channels_first(const Attrs& attrs) {
  const AttrValue* format = attrs.find("data_format");
  return format != nullptr && format->as_string().starts_with("NC");
}

Dims per_axis(std::span<const int64_t> entries, int rank, std::string_view name) {
  Dims dims(entries);
  if (dims.size() != rank) {
    throw invalid_argument("{} must have {} entries, one for each axis, got {}", name, rank, dims);
  }
  for (const int64_t entry : dims) {
    if (entry < 1 || entry > kLargest) {
      throw invalid_argument("{} must be in [1, {}], got {}", name, kLargest, dims);
    }
  }
  return dims;
}

Sliding::Sliding(const Attrs& attrs, int rank, std::span<const int64_t> strides)
    : is_same_(attrs["padding"].as_string() == "SAME"),
      channels_first_(is_channels_first(attrs)),
      strides_(per_axis(strides, rank, "strides")),
      dilations_(read_dilations(attrs, rank)),
      paddings_(read_paddings(attrs, rank)) {
  const AttrValue* format = attrs.find("data_format");
  if (format != nullptr && format->as_string() == "NCHW_VECT_C") {
    throw unimplemented("data_format NCHW_VECT_C is for quantized tensors; use NHWC or NCHW");
  }
  for (const int axis : {0, channel_axis()}) {
    if (paddings_[2 * axis] != 0 || paddings_[2 * axis + 1] != 0) {
      throw invalid_argument("explicit_paddings must be 0 for the batch and the channels, got {}",
                             paddings_);
    }
  }
}

void Sliding::require_spatial_only() const {
  for (const int axis : {0, channel_axis()}) {
    if (strides_[axis] != 1 || dilations_[axis] != 1) {
      throw invalid_argument(
          "strides and dilations must be 1 for the batch and the channels, got {} and {}", strides_,
          dilations_);
    }
  }
}

void Sliding::require_padding_below(const Dims& sizes) const {
  for (int i = 0; i < paddings_.size(); ++i) {
    if (paddings_[i] >= sizes[i / 2]) {
      throw invalid_argument("a padding of {} on axis {} must be less than the window's size, {}",
                             paddings_[i], i / 2, sizes[i / 2]);
    }
  }
}

compute::WindowAxis Sliding::along(int axis, int64_t input, int64_t size) const {
  if (size > kLargest || input > kLargest * kLargest / 2) {
    throw invalid_argument("a window of {} over {} positions on axis {} is too large", size, input,
                           axis);
  }
  compute::WindowAxis window{input, 0, size, strides_[axis], dilations_[axis], paddings_[2 * axis]};
  if (is_same_) {
    window.output = ceil_div(input, window.stride);
    const int64_t needed = (window.output - 1) * window.stride + window.span() - input;
    window.padding = std::max(int64_t{0}, needed) / 2;
    return window;
  }
  // As in TensorFlow, a window that is only a little too large gives an empty output.
  const int64_t padded = input + paddings_[2 * axis] + paddings_[2 * axis + 1];
  window.output = (padded - window.span() + window.stride) / window.stride;
  if (window.output < 0) {
    throw invalid_argument(
        "the window spans {} positions on axis {}, but the input has only {}, padding included",
        window.span(), axis, padded);
  }
  return window;
}

int64_t Sliding::output_size(int axis, int64_t input, int64_t size) const {
  if (input == kUnknown || (size == kUnknown && !is_same_)) return kUnknown;
  return along(axis, input, size == kUnknown ? 1 : size).output;
}

SizedWindow::SizedWindow(const Attrs& attrs, int rank, std::span<const int64_t> sizes,
                         std::span<const int64_t> strides)
    : sliding_(attrs, rank, strides), sizes_(per_axis(sizes, rank, "ksize")) {
  if (sizes_[0] != 1 || strides[0] != 1) {
    throw unimplemented("the window's size and stride must be 1 along the batch, got {} and {}",
                        sizes_[0], strides[0]);
  }
  sliding_.require_padding_below(sizes_);
}

SizedWindow::SizedWindow(const Attrs& attrs)
    : SizedWindow(attrs, rank_of_format(attrs), attrs["ksize"].as_ints(),
                  attrs["strides"].as_ints()) {}

Shape SizedWindow::output_shape(const Shape& input) const {
  if (input.rank() != sizes_.size()) {
    throw invalid_argument("the input must have rank {}, got shape {}", sizes_.size(), input);
  }
  Shape output = input;
  for (int i = 0; i < input.rank(); ++i) output[i] = sliding_.output_size(i, input[i], sizes_[i]);
  return output;
}

compute::Window SizedWindow::over(const Shape& input) const {
  output_shape(input);
  SmallVector<compute::WindowAxis, 5> axes;
  for (int i = 0; i < input.rank(); ++i) axes.push_back(sliding_.along(i, input[i], sizes_[i]));
  return compute::window_over(axes);
}

PartialShape SizedWindow::static_output_shape(const PartialShape& input) const {
  return output_shape(input.with_rank(sizes_.size()).dims());
}

void require_output_shape(const Value& x, std::string_view name, const Shape& expected) {
  if (x.shape() != expected) {
    throw invalid_argument("{} must have the shape of the forward output, {}, got {}", name,
                           expected, x.shape());
  }
}

OpBuilder& window_attrs(OpBuilder& op, int rank, bool allows_explicit_padding) {
  op.attr(format("ksize: list(int) >= {}", rank)).attr(format("strides: list(int) >= {}", rank));
  return padding_attrs(op, allows_explicit_padding);
}

OpBuilder& padding_attrs(OpBuilder& op, bool allows_explicit_padding) {
  if (!allows_explicit_padding) return op.attr("padding: {'SAME', 'VALID'}");
  return op.attr("padding: {'SAME', 'VALID', 'EXPLICIT'}")
      .attr("explicit_paddings: list(int) = []");
}

OpBuilder& data_format_attr(OpBuilder& op, int rank) {
  return op.attr(rank == 4 ? "data_format: {'NHWC', 'NCHW'} = 'NHWC'"
                           : "data_format: {'NDHWC', 'NCDHW'} = 'NDHWC'");
}

}  // namespace brook::ops
