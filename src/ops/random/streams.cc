// The streams of random ops, and the ops that derive and advance them.

#include "ops/random/streams.h"

#include <unistd.h>

#include <array>
#include <atomic>
#include <random>

#include "compute/random/samplers.h"
#include "ops/op.h"
#include "ops/random/families.h"

namespace brook::ops {
namespace {

using compute::Philox;

constexpr int kPhilox = 1;
constexpr int kThreeFry = 2;
constexpr int kAutoSelect = 3;
constexpr int64_t kStateSize = 3;  // The counter's two halves, then the key.

// A stream that concurrent runs take disjoint parts of.
class SharedStream : public Object {
 public:
  SharedStream(uint64_t seed, uint64_t seed2) : start_{seed, 0, seed2} {}
  std::string_view kind() const override { return "random stream"; }
  Philox take(uint64_t blocks) { return start_.skipped(used_.fetch_add(blocks)); }

 private:
  Philox start_;
  std::atomic<uint64_t> used_ = 0;
};

// The seeded streams, in a table of their own so that they can be dropped together.
struct SeededStreams : Object {
  static constexpr const char* kKey = "random/seeded";
  std::string_view kind() const override { return "random streams"; }
  Resources streams;
};

uint64_t system_entropy() {
  std::random_device device;
  return Philox::join(device(), device());
}

Philox node_stream(KernelContext& c, const StreamRequest& request) {
  const int64_t seed = c.attrs()["seed"].as_int();
  const int64_t seed2 = c.attrs()["seed2"].as_int();
  if (seed == 0 && seed2 == 0) {
    static SharedStream unseeded(system_entropy(), system_entropy());
    Philox stream = unseeded.take(request.blocks);
    stream.key ^= static_cast<uint64_t>(getpid());  // Or a forked process would draw the same.
    return stream;
  }
  const Handle table = c.run().resources().find_or_create(
      SeededStreams::kKey, [] { return std::make_shared<SeededStreams>(); });
  // A seed beyond TensorFlow's range was picked for one traced op. The copies that inlining makes
  // of that op share its stream, or each would draw the same numbers.
  const std::string_view node = seed2 > INT32_MAX ? std::string_view() : c.node_name();
  const std::string key =
      format("{}/{}/{}/{}/{}", request.distribution, c.output_dtype(0), seed, seed2, node);
  const Handle stream = static_cast<SeededStreams&>(*table).streams.find_or_create(
      key, [&] { return std::make_shared<SharedStream>(seed, seed2); });
  return static_cast<SharedStream&>(*stream).take(request.blocks);
}

Philox seeded_stream(const Value& seed) {
  if (seed.shape() != Shape{2}) {
    throw invalid_argument("seed must have shape [2], got {}", seed.shape());
  }
  return Philox::from_seeds(seed.int_at(0), seed.int_at(1));
}

// The algorithm's number. Throws for one that TensorFlow lacks too.
int64_t algorithm_of(const Value& algorithm) {
  require_rank(algorithm, 0, "the algorithm");
  const int64_t id = algorithm.int_at(0);
  if (id == kPhilox || id == kAutoSelect) return kPhilox;
  if (id == kThreeFry) return id;
  throw invalid_argument("random algorithm {} is unknown: use 1 (Philox) or 3 (automatic)", id);
}

constexpr std::string_view kNoThreeFry = "the ThreeFry algorithm is not supported: use Philox";

Philox keyed_stream(const Value& key, const Value& counter, const Value& algorithm) {
  if (algorithm_of(algorithm) != kPhilox) throw invalid_argument(kNoThreeFry);
  if (key.shape() != Shape{1})
    throw invalid_argument("key must have shape [1], got {}", key.shape());
  if (counter.rank() != 1 || counter.size() < 2) {
    throw invalid_argument("counter must be a vector of 2 or more, got shape {}", counter.shape());
  }
  return {key.data<uint64_t>()[0], counter.data<uint64_t>()[0], counter.data<uint64_t>()[1]};
}

Philox variable_stream(const KernelContext& c, uint64_t blocks) {
  if (algorithm_of(c.input(1)) != kPhilox) throw unimplemented(kNoThreeFry);
  Philox stream;
  c.input(0).object<VariableCell>().update([&](Value& state) {
    if (state.dtype() != DType::kInt64 || state.rank() != 1 || state.size() < kStateSize) {
      throw invalid_argument("a generator's state must be an int64 vector of {} or more, got {}",
                             kStateSize, state);
    }
    auto* words = state.mutable_data<uint64_t>();
    stream = {words[2], words[0], words[1]};
    const Philox later = stream.skipped(blocks);
    words[0] = later.counter_low;
    words[1] = later.counter_high;
  });
  return stream;
}

void key_counter_shape(ShapeContext& c) {
  c.input(0).merged_with({2});
  c.set_output(0, {1});
  c.set_output(1, {2});
  if (c.num_outputs() > 2) c.set_output(2, {});
}

void key_counter_kernel(KernelContext& c) {
  const Philox stream = seeded_stream(c.input(0));
  const std::array<uint64_t, 2> counter = {stream.counter_low, stream.counter_high};
  c.set_output(0, Value::copy_of(DType::kUInt64, {1}, &stream.key));
  c.set_output(1, Value::copy_of(DType::kUInt64, {2}, counter.data()));
  if (c.num_outputs() > 2) c.set_output(2, Value::scalar(kPhilox));
}

void skip_kernel(KernelContext& c) {
  require_rank(c.input(2), 0, "delta");
  const Philox before =
      variable_stream(c, *c.input(2).data<uint64_t>() * compute::kBlocksPerSample);
  const std::array<uint64_t, kStateSize> state = {before.counter_low, before.counter_high,
                                                  before.key};
  if (c.num_outputs() > 0)
    c.set_output(0, Value::copy_of(DType::kInt64, {kStateSize}, state.data()));
}

OpBuilder add_key_counter(OpRegistry& registry, std::string_view name) {
  return registry.add(name)
      .input("seed: Tseed")
      .output("key: uint64")
      .output("counter: uint64")
      .attr("Tseed: {int32, int64} = int64")
      .shape(key_counter_shape)
      .kernel(key_counter_kernel)
      .not_differentiable();
}

}  // namespace

Philox take_stream(KernelContext& c, StreamSource source, const StreamRequest& request) {
  if (source == StreamSource::kNode) return node_stream(c, request);
  if (source == StreamSource::kSeeds) return seeded_stream(c.input(request.seeds_input));
  if (source == StreamSource::kVariable) return variable_stream(c, request.blocks);
  return keyed_stream(c.input(1), c.input(2), c.input(3));
}

void register_stream_ops(OpRegistry& registry) {
  add_key_counter(registry, "StatelessRandomGetKeyCounter");
  add_key_counter(registry, "StatelessRandomGetKeyCounterAlg").output("alg: int32");
  registry.add("StatelessRandomGetAlg")
      .output("alg: int32")
      .stateful()
      .shape(scalar_shape)
      .kernel([](KernelContext& c) { c.set_output(0, Value::scalar(kPhilox)); })
      .not_differentiable();
  registry.add("RngReadAndSkip")
      .input("resource: resource")
      .input("alg: int32")
      .input("delta: uint64")
      .output("value: int64")
      .stateful()
      .shape([](ShapeContext& c) { c.set_output(0, {kStateSize}); })
      .kernel(skip_kernel)
      .not_differentiable();
  registry.add("RngSkip")
      .input("resource: resource")
      .input("algorithm: int64")
      .input("delta: int64")
      .stateful()
      .shape(unknown_shape)
      .kernel(skip_kernel)
      .not_differentiable();
  // Sends the seeded streams back to their start, as setting the global seed does.
  registry.add("_RestartRandomStreams")
      .stateful()
      .shape(unknown_shape)
      .kernel([](KernelContext& c) { c.run().resources().erase(SeededStreams::kKey); })
      .not_differentiable();
}

}  // namespace brook::ops
