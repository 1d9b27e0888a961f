#include "brook/activations.h"
#include "brook/array.h"
#include "brook/einsum.h"
#include "brook/name_scope.h"
#include "core/dtypes.h"
#include "core/errors.h"
#include "nn/layer.h"
#include "nn/updates.h"

namespace brook::nn {

Dense::Dense(int64_t units, const DenseOptions& options)
    : Layer(options.name), units_(positive("units", units)), options_(options) {}

Tensor Dense::operator()(const Tensor& x) const {
  const NameScope scope(name());
  const Variable kernel = weight("kernel", {known_size(*this, x, -1), units_}, x.dtype(),
                                 initializers::glorot_uniform(), options_.kernel);
  Tensor y = x.rank() == 2 ? matmul(x, kernel) : einsum("...i,io->...o", x, kernel);
  if (options_.use_bias) {
    const Variable bias = weight("bias", {units_}, x.dtype(), initializers::zeros(), options_.bias);
    y = x.rank() == 1 ? y + bias : bias_add(y, bias);
  }
  return options_.activation(y);
}

Conv2D::Conv2D(int64_t filters, const Shape& window, const Conv2DOptions& options)
    : Layer(options.name),
      filters_(positive("filters", filters)),
      window_(window.rank() == 1 ? window + window : window),
      options_(options) {
  if (window_.rank() != 2 || window_[0] < 1 || window_[1] < 1) {
    throw invalid_argument("the window must be one or two positive sizes, got {}", window);
  }
  if (filters % positive("groups", options.groups) != 0) {
    throw invalid_argument("{} filters cannot form {} groups", filters, options.groups);
  }
}

Tensor Conv2D::operator()(const Tensor& x) const {
  const Conv2DOptions& o = options_;
  const NameScope scope(name());
  require_rank(
      *this, x, 4,
      o.channels_first ? "[batch, channels, height, width]" : "[batch, height, width, channels]");
  const int64_t channels = known_size(*this, x, o.channels_first ? 1 : 3);
  if (channels % o.groups != 0) {
    throw invalid_argument("{} input channels cannot form {} groups", channels, o.groups);
  }
  const Variable kernel = weight("kernel", window_ + Shape{channels / o.groups, filters_},
                                 x.dtype(), initializers::glorot_uniform(), o.kernel);
  Tensor y = conv2d(x, kernel, {o.strides, o.padding, o.dilations, o.channels_first});
  if (o.use_bias) {
    const Variable bias = weight("bias", {filters_}, x.dtype(), initializers::zeros(), o.bias);
    y = bias_add(y, bias, {o.channels_first});
  }
  return o.activation(y);
}

Embedding::Embedding(int64_t count, int64_t size, const EmbeddingOptions& options)
    : Layer(options.name),
      shape_{positive("the number of ids", count), positive("the size of an embedding", size)},
      options_(options) {}

Tensor Embedding::operator()(const Tensor& ids) const {
  const NameScope scope(name());
  const bool is_index = ids.dtype() == DType::kInt32 || ids.dtype() == DType::kInt64;
  return weight("embeddings", shape_, options_.dtype, initializers::uniform(), options_.embeddings)
      .gather(is_index ? ids : cast(ids, DType::kInt64));
}

Dropout::Dropout(double rate, const DropoutOptions& options)
    : Layer(options.name), rate_(rate), seed_(options.seed) {
  if (!(rate >= 0 && rate < 1)) throw invalid_argument("rate must be in [0, 1), got {}", rate);
}

Tensor Dropout::operator()(const Tensor& x, bool training) const {
  if (rate_ == 0) return x;
  const NameScope scope(name());
  // A key and a count of calls. Made outside training too, so that the layer's variables are the
  // same in both modes.
  const auto start = [this](const Shape&, DType dtype) {
    const Shape scalar;
    const Tensor key =
        seed_ ? tensor(*seed_) : random::uniform(scalar, {.maxval = INT64_MAX, .dtype = dtype});
    return stack({key, 0});
  };
  const Variable state = weight("seed_state", {2}, DType::kInt64, start, {.trainable = false});
  if (!training) return x;
  const Tensor keep = random::stateless_uniform(shape_of(x), state) >= rate_;
  return after_update(where(keep, x * (1 / (1 - rate_)), 0), [&] { state.assign_add({0, 1}); });
}

}  // namespace brook::nn
