#include "brook/nn.h"

#include "brook/array.h"
#include "core/errors.h"
#include "graph/apply.h"

namespace brook {
namespace {

// How the ops see a tensor with 1 to 3 spatial axes. They know no 1-D, so that gets a height of 1.
struct Layout {
  int spatial_axes;
  bool channels_first;

  bool is_3d() const { return spatial_axes == 3; }
  int height_axis() const { return channels_first ? 2 : 1; }

  Operand lifted(const Operand& x, int axis) const {
    return spatial_axes == 1 ? Operand(expand_dims(x, axis), x.location()) : x;
  }
  Tensor lowered(const Tensor& y) const {
    return spatial_axes == 1 ? squeeze(y, {height_axis()}) : y;
  }

  std::vector<int64_t> for_all_axes(std::vector<int64_t> entries, std::string_view name) const {
    if (entries.size() == 1) entries.assign(spatial_axes, int64_t{entries[0]});
    if (std::ssize(entries) != spatial_axes) {
      throw invalid_argument("{} must have one entry, or one for each of {} spatial axes, got {}",
                             name, spatial_axes, Shape(entries));
    }
    entries.insert(entries.begin(), spatial_axes == 1 ? 2 : 1, 1);
    entries.insert(channels_first ? entries.begin() : entries.end(), 1);
    return entries;
  }

  Attrs attrs(const std::vector<int64_t>& strides, Padding padding) const {
    const std::string spatial = is_3d() ? "DHW" : "HW";
    return {{"strides", for_all_axes(strides, "strides")},
            {"padding", padding == Padding::kSame ? "SAME" : "VALID"},
            {"data_format", channels_first ? "NC" + spatial : "N" + spatial + "C"}};
  }

  Attrs attrs(const ConvOptions& options) const {
    Attrs result = attrs(options.strides, options.padding);
    result.set("dilations", for_all_axes(options.dilations, "dilations"));
    return result;
  }
};

Tensor convolve(std::string_view name, int spatial_axes, const Operand& x, const Operand& filter,
                const ConvOptions& options) {
  const Layout layout{spatial_axes, options.channels_first};
  return layout.lowered(op(name, {layout.lifted(x, layout.height_axis()), layout.lifted(filter, 0)},
                           layout.attrs(options)));
}

Tensor convolve_transposed(int spatial_axes, const Operand& x, const Operand& filter,
                           const Operand& output_shape, const ConvOptions& options) {
  const Layout layout{spatial_axes, options.channels_first};
  const int height = layout.height_axis();
  Tensor sizes = cast(output_shape.tensor(), DType::kInt32);
  if (spatial_axes == 1) {
    sizes = concat({slice(sizes, {0}, {height}), tensor({1}), slice(sizes, {height}, {-1})}, 0);
  }
  return layout.lowered(op(layout.is_3d() ? "Conv3DBackpropInputV2" : "Conv2DBackpropInput",
                           {sizes, layout.lifted(filter, 0), layout.lifted(x, height)},
                           layout.attrs(options)));
}

Tensor pool(const std::string& name, const Operand& x, const std::vector<int64_t>& window,
            const PoolOptions& options) {
  if (window.empty() || window.size() > 3) {
    throw invalid_argument("the window must have 1 to 3 sizes, got {}", Shape(window));
  }
  const Layout layout{static_cast<int>(window.size()), options.channels_first};
  Attrs attrs = layout.attrs(options.strides.empty() ? window : options.strides, options.padding);
  attrs.set("ksize", layout.for_all_axes(window, "the window"));
  return layout.lowered(
      op(layout.is_3d() ? name + "3D" : name, {layout.lifted(x, layout.height_axis())}, attrs));
}

}  // namespace

Tensor conv1d(const Operand& x, const Operand& filter, const ConvOptions& options) {
  return convolve("Conv2D", 1, x, filter, options);
}

Tensor conv2d(const Operand& x, const Operand& filter, const ConvOptions& options) {
  return convolve("Conv2D", 2, x, filter, options);
}

Tensor conv3d(const Operand& x, const Operand& filter, const ConvOptions& options) {
  return convolve("Conv3D", 3, x, filter, options);
}

Tensor depthwise_conv2d(const Operand& x, const Operand& filter, const ConvOptions& options) {
  return convolve("DepthwiseConv2dNative", 2, x, filter, options);
}

Tensor conv1d_transpose(const Operand& x, const Operand& filter, const Operand& output_shape,
                        const ConvOptions& options) {
  return convolve_transposed(1, x, filter, output_shape, options);
}

Tensor conv2d_transpose(const Operand& x, const Operand& filter, const Operand& output_shape,
                        const ConvOptions& options) {
  return convolve_transposed(2, x, filter, output_shape, options);
}

Tensor conv3d_transpose(const Operand& x, const Operand& filter, const Operand& output_shape,
                        const ConvOptions& options) {
  return convolve_transposed(3, x, filter, output_shape, options);
}

Tensor max_pool(const Operand& x, const std::vector<int64_t>& window, const PoolOptions& options) {
  return pool("MaxPool", x, window, options);
}

Tensor avg_pool(const Operand& x, const std::vector<int64_t>& window, const PoolOptions& options) {
  return pool("AvgPool", x, window, options);
}

Moments moments(const Operand& x, const Axes& axes, ReduceOptions options) {
  // In half precision the squares would overflow too soon.
  const DType dtype = x.tensor().dtype();
  const Tensor wide = cast(x, arithmetic_dtype(dtype));
  const Tensor mean = reduce_mean(wide, axes, {.keepdims = true});
  const Tensor variance = reduce_mean(squared_difference(wide, mean), axes, options);
  return {cast(options.keepdims ? mean : reduce_sum(mean, axes), dtype), cast(variance, dtype)};
}

Tensor batch_normalization(const Operand& x, const Operand& mean, const Operand& variance,
                           const Operand& offset, const Operand& scale, double epsilon) {
  const Tensor factor = rsqrt(variance.tensor(x.tensor().dtype()) + epsilon) * scale;
  return x * factor + (offset - mean * factor);
}

Tensor l2_normalize(const Operand& x, const Axes& axes, double epsilon) {
  return x * rsqrt(maximum(reduce_sum(x * x, axes, {.keepdims = true}), epsilon));
}

Tensor l2_loss(const Operand& x) { return op("L2Loss", {x}); }

Tensor local_response_normalization(const Operand& x, LocalResponseOptions options) {
  return op("LRN", {x},
            {{"depth_radius", options.depth_radius},
             {"bias", options.bias},
             {"alpha", options.alpha},
             {"beta", options.beta}});
}

TopK top_k(const Operand& x, const Operand& k) {
  const std::vector<Tensor> results = apply_op("TopKV2", {x, k});
  return {results[0], results[1]};
}

Tensor in_top_k(const Operand& targets, const Operand& predictions, const Operand& k) {
  return op("InTopKV2", {predictions, targets, k});
}

}  // namespace brook
