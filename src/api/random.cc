#include "brook/random.h"

#include <mutex>

#include "brook/math.h"
#include "core/errors.h"
#include "graph/apply.h"
#include "graph/trace.h"

namespace brook::random {
namespace {

// TensorFlow's: what stands in for a missing global seed, and what both seeds are reduced by.
constexpr int64_t kDefaultGlobalSeed = 87654321;
constexpr int64_t kSeedModulus = INT32_MAX;

struct GlobalSeed {
  std::mutex mutex;
  Seed seed;
  int64_t nodes_seeded = 0;
};

GlobalSeed& global_seed() {
  static GlobalSeed state;
  return state;
}

int64_t reduced(int64_t seed) { return (seed % kSeedModulus + kSeedModulus) % kSeedModulus; }

// Adds the `seed` and `seed2` attrs for a stateful op. `dtype` is that of its output.
Attrs seeded(std::string_view name, DType dtype, Seed seed, Attrs attrs) {
  GlobalSeed& global = global_seed();
  const std::scoped_lock lock(global.mutex);
  if (!global.seed && !seed) return attrs;
  const int64_t first = reduced(global.seed.value_or(kDefaultGlobalSeed));
  // A seed that is picked here is out of the range of those that a caller can give.
  int64_t second = 0;
  if (seed) {
    second =
        first == 0 && reduced(*seed) == 0 ? kSeedModulus : reduced(*seed);  // (0, 0) is no seed.
  } else if (Trace::current() != nullptr) {
    second = kSeedModulus + ++global.nodes_seeded;
  } else {
    // Eager calls of one op and dtype share a stream, so a long loop adds no state.
    auto tag = static_cast<uint32_t>(dtype);
    for (const char letter : name) tag = tag * 31 + letter;
    second = -1 - int64_t{tag};
  }
  attrs.set("seed", first);
  attrs.set("seed2", second);
  return attrs;
}

Tensor draw(std::string_view name, const Operand& shape, DType dtype, Seed seed) {
  return op(name, {shape}, seeded(name, dtype, seed, {{"dtype", dtype}}));
}

void require_no_seed(Seed seed) {
  if (seed)
    throw invalid_argument("a stateless function takes its seed as an argument, not an option");
}

bool is_literal(const Operand& x, double number) {
  return x.is_literal() && x.tensor().rank() == 0 &&
         x.tensor(DType::kFloat64).item<double>() == number;
}

Tensor rescaled(const Tensor& x, const Operand& scale, const Operand& offset) {
  const Tensor scaled = is_literal(scale, 1) ? x : x * scale;
  return is_literal(offset, 0) ? scaled : scaled + offset;
}

Tensor to_range(const Tensor& x, const UniformOptions& options) {
  if (is_literal(options.minval, 0)) return rescaled(x, options.maxval, 0);
  return rescaled(x, options.maxval.tensor(options.dtype) - options.minval, options.minval);
}

Tensor stateless_bell(std::string_view name, const Operand& shape, const Operand& seed,
                      const NormalOptions& options) {
  require_no_seed(options.seed);
  return rescaled(op(name, {shape, seed}, {{"dtype", options.dtype}}), options.stddev,
                  options.mean);
}

}  // namespace

void set_seed(std::optional<int64_t> seed) {
  GlobalSeed& global = global_seed();
  const std::scoped_lock lock(global.mutex);
  global.seed = seed;
  global.nodes_seeded = 0;
  const EagerScope eager;
  apply_op("_RestartRandomStreams", {});
}

Tensor uniform(const Operand& shape, const UniformOptions& options) {
  const DType dtype = options.dtype;
  if (!is_integer(dtype))
    return to_range(draw("RandomUniform", shape, dtype, options.seed), options);
  return op("RandomUniformInt", {shape, options.minval.tensor(dtype), options.maxval.tensor(dtype)},
            seeded("RandomUniformInt", dtype, options.seed, {{"Tout", dtype}}));
}

Tensor normal(const Operand& shape, const NormalOptions& options) {
  return rescaled(draw("RandomStandardNormal", shape, options.dtype, options.seed), options.stddev,
                  options.mean);
}

Tensor truncated_normal(const Operand& shape, const NormalOptions& options) {
  return rescaled(draw("TruncatedNormal", shape, options.dtype, options.seed), options.stddev,
                  options.mean);
}

Tensor shuffle(const Operand& x, Seed seed) {
  return op("RandomShuffle", {x}, seeded("RandomShuffle", x.tensor().dtype(), seed, {}));
}

Tensor categorical(const Operand& logits, const Operand& num_samples, Seed seed) {
  return op("Multinomial", {logits, num_samples}, seeded("Multinomial", DType::kInt64, seed, {}));
}

Tensor stateless_uniform(const Operand& shape, const Operand& seed, const UniformOptions& options) {
  require_no_seed(options.seed);
  const DType dtype = options.dtype;
  if (!is_integer(dtype)) {
    return to_range(op("StatelessRandomUniform", {shape, seed}, {{"dtype", dtype}}), options);
  }
  return op("StatelessRandomUniformInt",
            {shape, seed, options.minval.tensor(dtype), options.maxval.tensor(dtype)},
            {{"dtype", dtype}});
}

Tensor stateless_normal(const Operand& shape, const Operand& seed, const NormalOptions& options) {
  return stateless_bell("StatelessRandomNormal", shape, seed, options);
}

Tensor stateless_truncated_normal(const Operand& shape, const Operand& seed,
                                  const NormalOptions& options) {
  return stateless_bell("StatelessTruncatedNormal", shape, seed, options);
}

Tensor stateless_shuffle(const Operand& x, const Operand& seed) {
  const std::vector<Tensor> stream = apply_op("StatelessRandomGetKeyCounterAlg", {seed});
  return op("StatelessShuffle", {x, stream[0], stream[1], stream[2]});
}

Tensor stateless_categorical(const Operand& logits, const Operand& num_samples,
                             const Operand& seed) {
  return op("StatelessMultinomial", {logits, num_samples, seed});
}

}  // namespace brook::random
