#include <cmath>

#include "brook/activations.h"
#include "brook/array.h"
#include "brook/einsum.h"
#include "brook/name_scope.h"
#include "core/errors.h"
#include "nn/layer.h"

// Labels: b is the batch, q a query, k a key, h a head, d a head's feature, i and o other features.

namespace brook::nn {
namespace {

// Undefined if every query may attend to every key.
Tensor visible_keys(const Tensor& query, const Tensor& key, const AttentionCall& call) {
  Tensor visible;
  if (call.mask.defined()) {
    if (call.mask.rank() == kUnknown) throw invalid_argument("the rank of the mask must be known");
    visible = cast(call.mask, DType::kBool);
    if (visible.rank() == 3) visible = expand_dims(visible, 1);
  }
  if (!call.causal) return visible;
  const Tensor earlier = expand_dims(range(shape_of(query)[1]), 1) >= range(shape_of(key)[1]);
  return visible.defined() ? visible & earlier : earlier;
}

}  // namespace

MultiHeadAttention::MultiHeadAttention(int64_t heads, int64_t key_size,
                                       const AttentionOptions& options)
    : Layer(options.name),
      heads_(positive("the number of heads", heads)),
      key_size_(positive("key_size", key_size)),
      options_(options),
      query_(add("query", Layer("query"))),
      key_(add("key", Layer("key"))),
      value_(add("value", Layer("value"))),
      output_(add("attention_output", Layer("attention_output"))),
      dropout_(add("dropout", Dropout(options.dropout))) {
  positive("value_size", options.value_size.value_or(1));
  positive("output_size", options.output_size.value_or(1));
}

Attention MultiHeadAttention::attend(const Tensor& query, const Tensor& value,
                                     const AttentionCall& call) const {
  const NameScope scope(name());
  const auto project = [&](const Layer& layer, std::string_view equation, const Tensor& x,
                           const Shape& from, const Shape& to) {
    const NameScope inner(layer.name());
    const Tensor y = einsum(equation, x,
                            layer.weight("kernel", from + to, x.dtype(),
                                         initializers::glorot_uniform(), options_.kernel));
    if (!options_.use_bias) return y;
    return y + layer.weight("bias", to, x.dtype(), initializers::zeros(), options_.bias);
  };
  const auto to_heads = [&](const Layer& layer, const Tensor& x, int64_t size) {
    require_rank(*this, x, 3, "[batch, steps, features]");
    return project(layer, "bqi,ihd->bqhd", x, {known_size(*this, x, -1)}, {heads_, size});
  };
  const int64_t value_size = options_.value_size.value_or(key_size_);
  const Tensor q =
      to_heads(query_, query, key_size_) * (1 / std::sqrt(static_cast<double>(key_size_)));
  const Tensor k = to_heads(key_, call.key.defined() ? call.key : value, key_size_);
  const Tensor v = to_heads(value_, value, value_size);

  Tensor logits = einsum("bqhd,bkhd->bhqk", q, k);
  if (const Tensor visible = visible_keys(q, k, call); visible.defined()) {
    // Finite, so that a query that sees no key gives no NaN.
    logits = where(visible, logits, logits.dtype() == DType::kFloat16 ? -6e4 : -1e9);
  }
  const Tensor scores = softmax(logits);
  const Tensor mixed = einsum("bhqk,bkhd->bqhd", dropout_(scores, call.training), v);
  const int64_t output_size = options_.output_size.value_or(query.dim(-1));
  return {project(output_, "bqhd,hdo->bqo", mixed, {heads_, value_size}, {output_size}), scores};
}

Tensor MultiHeadAttention::operator()(const Tensor& query, const Tensor& value,
                                      const AttentionCall& call) const {
  return attend(query, value, call).output;
}

}  // namespace brook::nn
