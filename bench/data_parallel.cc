// The throughput of data-parallel training, and the bytes that it sends: a perceptron of three
// hidden layers, with Adam, on a global batch that is the same for any number of ranks.
//
//     BROOK_THREADS=1 bench_data_parallel [UNITS [BATCH]]
//     mpirun -n 2 --bind-to core bench_data_parallel [UNITS [BATCH]]

#include <brook/brook.h>
#include <brook/distribute.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>

using namespace brook;
using namespace brook::distribute;

int main(int argc, char** argv) {
  constexpr int kSteps = 31;
  const int64_t units = argc > 1 ? std::atoll(argv[1]) : 512;
  const int64_t batch = argc > 2 ? std::atoll(argv[2]) : 2048;
  const MultiWorkerMirroredStrategy strategy;
  const auto scope = strategy.scope();
  const Module model;
  std::vector<nn::Dense> layers;
  for (const char* name : {"first", "second", "third"}) {
    layers.push_back(model.add(name, nn::Dense(units, {.activation = "relu"})));
  }
  layers.push_back(model.add("scores", nn::Dense(10)));
  const nn::Adam adam;

  const auto on_replica = [&](const Tensor& x) {
    const auto loss = [&] {
      Tensor y = x;
      for (const nn::Dense& layer : layers) y = layer(y);
      const Tensor labels = cast(subscript(x, {Subscript::all(), 0}) * 10, DType::kInt32);
      return nn::sparse_categorical_crossentropy(labels, y, {.from_logits = true});
    };
    return adam.minimize(loss, model);
  };
  const auto step = function([&](const PerReplica<Tensor>& parts) {
    return strategy.reduce(ReduceOp::kSum, strategy.run(on_replica, parts));
  });

  const Tensor rows = random::stateless_uniform({batch, units}, {1, 2});
  std::vector<double> seconds;
  int64_t bytes = 0;
  for (const auto& parts : strategy.distribute(data::from_tensors(rows).repeat(kSteps))) {
    const int64_t sent_before = strategy.bytes_sent();
    const auto start = std::chrono::steady_clock::now();
    step(parts);
    seconds.push_back(
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    bytes = strategy.bytes_sent() - sent_before;
  }
  if (!strategy.is_chief()) return 0;
  std::ranges::sort(seconds);
  std::printf("%d ranks of %d threads: fastest step %.1f ms (%.0f rows/s), median %.1f ms\n",
              strategy.num_replicas(), num_threads(), seconds[0] * 1e3,
              static_cast<double>(batch) / seconds[0], seconds[kSteps / 2] * 1e3);
  std::printf("a rank sends %ld bytes a step\n", bytes);
}
