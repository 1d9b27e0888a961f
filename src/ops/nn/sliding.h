#pragma once

// The attrs of sliding-window ops, checked and turned into a compute::Window.

#include "compute/nn/window.h"
#include "ops/op.h"

namespace brook::ops {

// Whether `data_format`, if there is one, puts the channels before the spatial axes.
bool is_channels_first(const Attrs& attrs);

// A list with a positive entry for each axis of a tensor of rank `rank`.
Dims per_axis(std::span<const int64_t> entries, int rank, std::string_view name);

// How a window moves over each axis of a tensor, batch and channels included.
class Sliding {
 public:
  // Reads `padding`, `explicit_paddings`, `data_format`, and `dilations` or `rates`.
  Sliding(const Attrs& attrs, int rank, std::span<const int64_t> strides);

  int rank() const { return strides_.size(); }
  bool channels_first() const { return channels_first_; }
  int channel_axis() const { return channels_first_ ? 1 : rank() - 1; }
  int spatial_axis(int i) const { return i + (channels_first_ ? 2 : 1); }
  // Throws unless the stride and the dilation are 1 along the batch and the channels.
  void require_spatial_only() const;
  // Throws if a window of these sizes could lie wholly in the explicit padding.
  void require_padding_below(const Dims& sizes) const;

  // The window along one axis. Throws if it is too large for the input.
  compute::WindowAxis along(int axis, int64_t input, int64_t size) const;
  // Its output size, where either argument may be kUnknown.
  int64_t output_size(int axis, int64_t input, int64_t size) const;

 private:
  bool is_same_;
  bool channels_first_;
  Dims strides_;
  Dims dilations_;
  Dims paddings_;  // (before, after) for each axis.
};

// A window whose size along each axis is given outright, as for pooling and patches.
class SizedWindow {
 public:
  SizedWindow(const Attrs& attrs, int rank, std::span<const int64_t> sizes,
              std::span<const int64_t> strides);
  // Reads `ksize` and `strides`. The rank is that of `data_format`, or else 4.
  explicit SizedWindow(const Attrs& attrs);

  const Sliding& sliding() const { return sliding_; }
  const Dims& sizes() const { return sizes_; }
  // These throw unless `input` has the right rank and is large enough.
  compute::Window over(const Shape& input) const;
  Shape output_shape(const Shape& input) const;
  PartialShape static_output_shape(const PartialShape& input) const;

 private:
  Sliding sliding_;
  Dims sizes_;
};

// Throws unless `x`, which should be like the op's output, has the shape `expected`.
void require_output_shape(const Value& x, std::string_view name, const Shape& expected);

// Adds the attrs `ksize`, `strides` and `padding`.
OpBuilder& window_attrs(OpBuilder& op, int rank, bool allows_explicit_padding = false);
OpBuilder& padding_attrs(OpBuilder& op, bool allows_explicit_padding);
OpBuilder& data_format_attr(OpBuilder& op, int rank);

}  // namespace brook::ops
