#pragma once

// Layers, with the formulas, defaults and weight layouts of Keras 2, made of TensorFlow's standard
// ops. docs/training.md is a guide.
//
// A layer makes its variables in its first call, eager or traced, in the dtype of its input. Copies
// share them. A call throws `kInvalidArgument` for an input that does not fit them.

#include <concepts>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "brook/initializers.h"
#include "brook/module.h"
#include "brook/nn.h"

namespace brook::nn {

/// Nothing, a callable, or one of "linear", "relu", "relu6", "leaky_relu", "elu", "selu", "gelu",
/// "silu", "swish", "sigmoid", "tanh", "softplus", "softsign", "exponential", "softmax" and
/// "log_softmax".
class BROOK_API Activation {
 public:
  using Callable = std::function<Tensor(const Tensor&)>;

  Activation() = default;
  Activation(const char* name);
  template <std::convertible_to<Callable> F>
  Activation(F callable) : callable_(std::move(callable)) {}

  Tensor operator()(const Tensor& x) const { return callable_ ? callable_(x) : x; }

 private:
  Callable callable_;
};

struct WeightOptions {
  Initializer initializer = {};  ///< Each layer has its own default.
  Regularizer regularizer = {};
  Constraint constraint = {};
  bool trainable = true;
};

/// The base of layers, also of your own, which may take and return anything.
///
///     struct Scale : nn::Layer {
///       Scale() : Layer("scale") {}
///       Masked operator()(const Masked& x) const {
///         return {x.values * weight("factor", {x.values.dim(-1)}, x.values.dtype()), x.mask};
///       }
///     };
class BROOK_API Layer : public Module {
 public:
  /// `name` is the name scope of its ops and variables.
  explicit Layer(std::string name);
  const std::string& name() const;

  /// Its variable `name`, which the first call makes. The initializer is that of `options`, or else
  /// `initializer`. Throws `kInvalidArgument` if the shape or dtype is not that of the first call.
  Variable weight(const std::string& name, const Shape& shape, DType dtype,
                  const Initializer& initializer = initializers::glorot_uniform(),
                  const WeightOptions& options = {}) const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

/// The sum of the regularizers of all variables in `model`; a float32 zero if there are none.
BROOK_API Tensor regularization_loss(const Module& model);

struct DenseOptions {
  Activation activation = {};
  bool use_bias = true;
  WeightOptions kernel = {};
  WeightOptions bias = {};
  std::string name = "dense";
};

/// `activation(x @ kernel + bias)` along the last axis.
class BROOK_API Dense : public Layer {
 public:
  explicit Dense(int64_t units, const DenseOptions& options = {});
  Tensor operator()(const Tensor& x) const;

 private:
  int64_t units_;
  DenseOptions options_;
};

struct Conv2DOptions {
  std::vector<int64_t> strides = {1};
  Padding padding = Padding::kValid;
  std::vector<int64_t> dilations = {1};
  bool channels_first = false;
  int64_t groups = 1;
  Activation activation = {};
  bool use_bias = true;
  WeightOptions kernel = {};
  WeightOptions bias = {};
  std::string name = "conv2d";
};

/// A convolution of a batch of images. `window` is its height and width, or one size for both.
class BROOK_API Conv2D : public Layer {
 public:
  Conv2D(int64_t filters, const Shape& window, const Conv2DOptions& options = {});
  Tensor operator()(const Tensor& x) const;

 private:
  int64_t filters_;
  Shape window_;
  Conv2DOptions options_;
};

struct EmbeddingOptions {
  WeightOptions embeddings = {};
  DType dtype = DType::kFloat32;
  std::string name = "embedding";
};

/// A vector of `size` numbers for each id from 0 up to `count`. Its gradient is sparse.
class BROOK_API Embedding : public Layer {
 public:
  Embedding(int64_t count, int64_t size, const EmbeddingOptions& options = {});
  Tensor operator()(const Tensor& ids) const;

 private:
  Shape shape_;
  EmbeddingOptions options_;
};

struct LayerNormOptions {
  std::vector<int64_t> axes = {-1};
  double epsilon = 1e-3;
  bool center = true;  ///< Whether to add `beta`.
  bool scale = true;   ///< Whether to multiply by `gamma`.
  WeightOptions beta = {};
  WeightOptions gamma = {};
  std::string name = "layer_normalization";
};

/// Gives each example mean 0 and variance 1 over `axes`, then scales and shifts it.
class BROOK_API LayerNorm : public Layer {
 public:
  explicit LayerNorm(const LayerNormOptions& options = {});
  Tensor operator()(const Tensor& x) const;

 private:
  LayerNormOptions options_;
};

struct BatchNormOptions {
  int axis = -1;  ///< That of the channels.
  double momentum = 0.99;
  double epsilon = 1e-3;
  bool center = true;
  bool scale = true;
  WeightOptions beta = {};
  WeightOptions gamma = {};
  std::string name = "batch_normalization";
};

/// Gives each channel mean 0 and variance 1, then scales and shifts it. In training it uses the
/// batch's statistics and updates "moving_mean" and "moving_variance"; otherwise it uses those.
class BROOK_API BatchNorm : public Layer {
 public:
  explicit BatchNorm(const BatchNormOptions& options = {});
  Tensor operator()(const Tensor& x, bool training = false) const;

 private:
  BatchNormOptions options_;
};

struct DropoutOptions {
  random::Seed seed = {};
  std::string name = "dropout";
};

/// In training, zeroes each element with probability `rate` and scales the others up to match. Its
/// place in the random stream is the variable "seed_state", so checkpoints hold it.
class BROOK_API Dropout : public Layer {
 public:
  explicit Dropout(double rate, const DropoutOptions& options = {});
  Tensor operator()(const Tensor& x, bool training = false) const;

 private:
  double rate_;
  random::Seed seed_;
};

struct AttentionOptions {
  std::optional<int64_t> value_size = {};   ///< For each head; by default that of keys.
  std::optional<int64_t> output_size = {};  ///< By default the last size of the query.
  double dropout = 0;                       ///< For the scores.
  bool use_bias = true;
  WeightOptions kernel = {};
  WeightOptions bias = {};
  std::string name = "multi_head_attention";
};

struct AttentionCall {
  Tensor key = {};  ///< By default the value.
  /// Whether a query may attend to a key. It broadcasts to [batch, queries, keys], or with four
  /// axes to [batch, heads, queries, keys].
  Tensor mask = {};
  bool causal = false;  ///< Hides the keys that come after a query.
  bool training = false;
};

struct Attention {
  Tensor output;  ///< [batch, queries, output size]
  Tensor scores;  ///< [batch, heads, queries, keys], before dropout.
};

/// Scaled dot-product attention, from a query of shape [batch, queries, any size] to a value of
/// shape [batch, keys, any size].
class BROOK_API MultiHeadAttention : public Layer {
 public:
  MultiHeadAttention(int64_t heads, int64_t key_size, const AttentionOptions& options = {});
  Tensor operator()(const Tensor& query, const Tensor& value, const AttentionCall& call = {}) const;
  Attention attend(const Tensor& query, const Tensor& value, const AttentionCall& call = {}) const;

 private:
  int64_t heads_;
  int64_t key_size_;
  AttentionOptions options_;
  Layer query_, key_, value_, output_;
  Dropout dropout_;
};

struct RecurrentOptions {
  Activation activation = "tanh";
  Activation recurrent_activation = "sigmoid";  ///< That of the gates.
  bool use_bias = true;
  WeightOptions kernel = {};
  WeightOptions recurrent_kernel = {};
  WeightOptions bias = {};
  bool go_backwards = false;  ///< Starts at the last step; so does the sequence that it gives.
  std::string name = {};
};

struct RecurrentCall {
  /// Bools of shape [batch, steps]. A step that is false keeps the state and repeats the output.
  Tensor mask = {};
  std::vector<Tensor> initial_state = {};  ///< By default zeros.
};

struct Recurrence {
  Tensor sequence;            ///< The output of each step: [batch, steps, units].
  Tensor output;              ///< That of the last step.
  std::vector<Tensor> state;  ///< After the last step.
};

/// Long short-term memory over an input of shape [batch, steps, features]. Its state is (h, c).
/// Unless the bias has an initializer, that of the forget gate starts at 1.
class BROOK_API LSTM : public Layer {
 public:
  explicit LSTM(int64_t units, const RecurrentOptions& options = {});
  Recurrence operator()(const Tensor& x, const RecurrentCall& call = {}) const;

 private:
  int64_t units_;
  RecurrentOptions options_;
};

/// A gated recurrent unit, in the form that resets after the product. Its state is (h).
class BROOK_API GRU : public Layer {
 public:
  explicit GRU(int64_t units, const RecurrentOptions& options = {});
  Recurrence operator()(const Tensor& x, const RecurrentCall& call = {}) const;

 private:
  int64_t units_;
  RecurrentOptions options_;
};

}  // namespace brook::nn
