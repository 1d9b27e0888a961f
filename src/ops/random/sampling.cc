// Ops that draw from a distribution, in each of the forms that streams.h lists.

#include <array>

#include "compute/cast.h"
#include "compute/random/samplers.h"
#include "compute/rows.h"
#include "ops/op.h"
#include "ops/random/families.h"
#include "ops/random/streams.h"

namespace brook::ops {
namespace {

using compute::kBlocksPerSample;
using enum StreamSource;

enum class Distribution { kUniform, kNormal, kTruncatedNormal, kBoundedInteger, kAnyInteger };
using enum Distribution;

constexpr int shape_input(StreamSource source) { return source == kVariable ? 2 : 0; }

template <StreamSource kSource>
void sample_shape(ShapeContext& c) {
  c.set_output(0, c.input_as_shape(shape_input(kSource)));
}

// The bounds are the last two inputs.
void sample_bounded(KernelContext& c, const compute::Philox& stream, Value& out) {
  const Value& low = c.input(c.num_inputs() - 2);
  const Value& high = c.input(c.num_inputs() - 1);
  require_rank(low, 0, "minval");
  require_rank(high, 0, "maxval");
  if (out.size() == 0) return;
  const auto from = static_cast<uint64_t>(low.int_at(0));
  const auto to = static_cast<uint64_t>(high.int_at(0));
  if (is_unsigned(out.dtype()) ? from >= to : low.int_at(0) >= high.int_at(0)) {
    throw invalid_argument("minval must be less than maxval, got {} and {}", low.int_at(0),
                           high.int_at(0));
  }
  compute::sample_integers(stream, out, from, to - from);
}

void sample(KernelContext& c, Distribution distribution, StreamSource source) {
  constexpr std::array<std::string_view, 5> kNames = {"uniform", "normal", "truncated", "bounded",
                                                      "bits"};
  const Value& shape = c.input(shape_input(source));
  require_rank(shape, 1, "shape");
  Value& out = c.allocate_output(0, shape_vector(shape, "shape"));
  const compute::Philox stream = take_stream(
      c, source, {kNames[static_cast<int>(distribution)], out.size() * kBlocksPerSample});
  switch (distribution) {
    case kUniform:
      return compute::sample_uniform(stream, out);
    case kNormal:
      return compute::sample_normal(stream, out);
    case kTruncatedNormal:
      return compute::sample_truncated_normal(stream, out);
    case kBoundedInteger:
      return sample_bounded(c, stream, out);
    case kAnyInteger:
      return compute::sample_integers(stream, out);
  }
}

void multinomial_shape(ShapeContext& c) {
  c.set_output(0, {c.input(0).with_rank(2).dim(0), constant_size(c, 1)});
}

template <StreamSource kSource>
void multinomial_kernel(KernelContext& c) {
  const Value& logits = c.input(0);
  require_rank(logits, 2, "logits");
  require_rank(c.input(1), 0, "num_samples");
  const int64_t samples = c.input(1).int_at(0);
  if (samples < 0) throw invalid_argument("num_samples must not be negative, got {}", samples);
  if (logits.dim(1) == 0)
    throw invalid_argument("logits of shape {} have no class", logits.shape());
  Value out(DType::kInt64, {logits.dim(0), samples});
  const uint64_t blocks = 2 * kBlocksPerSample * logits.dim(0) * round_up(samples, 4);
  compute::sample_categories(take_stream(c, kSource, {"multinomial", blocks, 2}),
                             compute::cast(logits, DType::kFloat64), out);
  c.set_output(0, compute::cast(out, c.output_dtype(0)));
}

template <StreamSource kSource>
void shuffle_kernel(KernelContext& c) {
  const Value& x = c.input(0);
  const int64_t rows = x.size() > 1 ? x.dim(0) : 1;
  const compute::Philox stream =
      take_stream(c, kSource, {"shuffle", static_cast<uint64_t>(ceil_div(rows - 1, 4))});
  if (rows == 1) return c.set_output(0, x);
  compute::gather_rows(c.allocate_output(0, x.shape()), x,
                       compute::sample_permutation(stream, rows),
                       {.source_rows = rows, .width = x.size() / rows});
}

OpBuilder with_node_seeds(OpBuilder op) {
  return op.attr("seed: int = 0").attr("seed2: int = 0").stateful().not_differentiable();
}

OpBuilder with_key_counter(OpBuilder op) {
  return op.input("key: uint64").input("counter: uint64").input("alg: int32").not_differentiable();
}

// All but the output and the bounds.
template <Distribution kDistribution, StreamSource kSource>
OpBuilder add_sampler(OpRegistry& registry, std::string_view name) {
  OpBuilder op = registry.add(name).shape(sample_shape<kSource>).not_differentiable();
  op.kernel([](KernelContext& c) { sample(c, kDistribution, kSource); });
  if (kSource == kNode) return with_node_seeds(op.input("shape: T")).attr("T: {int32, int64}");
  if (kSource == kKeyCounter) {
    return with_key_counter(op.input("shape: Tshape")).attr("Tshape: {int32, int64} = int32");
  }
  if (kSource == kSeeds) {
    return op.input("shape: T")
        .input("seed: Tseed")
        .attr("T: {int32, int64} = int32")
        .attr(kDistribution == kAnyInteger ? "Tseed: {int32, int64, uint32, uint64} = int64"
                                           : "Tseed: {int32, int64} = int64");
  }
  return op.input("resource: resource")
      .input("algorithm: int64")
      .input("shape: shape_dtype")
      .attr("shape_dtype: {int32, int64} = int64")
      .stateful();
}

// `names` are those of the four forms, in the order of StreamSource.
template <Distribution kDistribution>
void add_real_samplers(OpRegistry& registry, const std::array<std::string_view, 4>& names) {
  add_sampler<kDistribution, kNode>(registry, names[0])
      .output("output: dtype")
      .attr("dtype: {half, bfloat16, float, double}");
  for (OpBuilder op : {add_sampler<kDistribution, kSeeds>(registry, names[1]),
                       add_sampler<kDistribution, kKeyCounter>(registry, names[2]),
                       add_sampler<kDistribution, kVariable>(registry, names[3])}) {
    op.output("output: dtype").attr("dtype: {half, bfloat16, float, double} = float");
  }
}

void add_integer_samplers(OpRegistry& registry) {
  add_sampler<kBoundedInteger, kNode>(registry, "RandomUniformInt")
      .input("minval: Tout")
      .input("maxval: Tout")
      .output("output: Tout")
      .attr("Tout: {int32, int64}");
  for (OpBuilder op : {
           add_sampler<kBoundedInteger, kSeeds>(registry, "StatelessRandomUniformInt")
               .attr("dtype: {int32, int64}"),
           add_sampler<kBoundedInteger, kKeyCounter>(registry, "StatelessRandomUniformIntV2")
               .attr("dtype: {int32, int64, uint32, uint64}"),
           add_sampler<kBoundedInteger, kVariable>(registry, "StatefulUniformInt")
               .attr("dtype: {int32, int64, uint32, uint64} = int64"),
       }) {
    op.input("minval: dtype").input("maxval: dtype").output("output: dtype");
  }
  for (OpBuilder op : {
           add_sampler<kAnyInteger, kSeeds>(registry, "StatelessRandomUniformFullInt"),
           add_sampler<kAnyInteger, kKeyCounter>(registry, "StatelessRandomUniformFullIntV2"),
           add_sampler<kAnyInteger, kVariable>(registry, "StatefulUniformFullInt"),
       }) {
    op.output("output: dtype").attr("dtype: {int32, int64, uint32, uint64} = uint64");
  }
}

OpBuilder add_multinomial(OpRegistry& registry, std::string_view name) {
  return registry.add(name)
      .input("logits: T")
      .input("num_samples: int32")
      .output("output: output_dtype")
      .attr("T: {realnumbertype}")
      .attr("output_dtype: {int32, int64} = int64")
      .shape(multinomial_shape)
      .not_differentiable();
}

OpBuilder add_shuffle(OpRegistry& registry, std::string_view name) {
  return registry.add(name)
      .input("value: T")
      .output("output: T")
      .attr("T: type")
      .shape(unchanged_shape);
}

}  // namespace

void register_sampling_ops(OpRegistry& registry) {
  add_real_samplers<kUniform>(registry, {"RandomUniform", "StatelessRandomUniform",
                                         "StatelessRandomUniformV2", "StatefulUniform"});
  add_real_samplers<kNormal>(registry, {"RandomStandardNormal", "StatelessRandomNormal",
                                        "StatelessRandomNormalV2", "StatefulStandardNormalV2"});
  add_real_samplers<kTruncatedNormal>(
      registry, {"TruncatedNormal", "StatelessTruncatedNormal", "StatelessTruncatedNormalV2",
                 "StatefulTruncatedNormal"});
  add_integer_samplers(registry);
  with_node_seeds(add_multinomial(registry, "Multinomial")).kernel(multinomial_kernel<kNode>);
  add_multinomial(registry, "StatelessMultinomial")
      .input("seed: Tseed")
      .attr("Tseed: {int32, int64} = int64")
      .kernel(multinomial_kernel<kSeeds>);
  with_node_seeds(add_shuffle(registry, "RandomShuffle")).kernel(shuffle_kernel<kNode>);
  with_key_counter(add_shuffle(registry, "StatelessShuffle")).kernel(shuffle_kernel<kKeyCounter>);
}

}  // namespace brook::ops
