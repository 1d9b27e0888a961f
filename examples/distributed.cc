// Trains a small network on all ranks, and contracts two tensors that no rank holds whole.
//
//     example_distributed [CHECKPOINT_FOLDER]
//     mpirun -n 4 example_distributed [CHECKPOINT_FOLDER]

#include <brook/brook.h>
#include <brook/distribute.h>
#include <brook/sharded.h>

#include <iostream>

using namespace brook;
using namespace brook::distribute;

namespace {

using Batch = std::tuple<Tensor, Tensor>;

struct Net : Module {
  nn::Dense hidden = add("hidden", nn::Dense(32, {.activation = "relu"}));
  nn::Dense last = add("last", nn::Dense(1));
};

void train(const Strategy& strategy, const std::string& folder) {
  random::set_seed(1);
  const Tensor inputs = random::stateless_uniform({250, 2}, {1, 2});
  const auto batches = data::from_slices(Batch(inputs, sin(reduce_sum(inputs, 1) * 2)))
                           .shuffle(250, {.seed = 1})
                           .batch(64)
                           .repeat(50);

  const auto scope = strategy.scope();
  const Checkpoint checkpoint({.keep = 2});
  const Net net = checkpoint.add("net", Net());
  const nn::Adam adam = checkpoint.add("adam", nn::Adam(0.03));
  if (!folder.empty() && !latest_checkpoint(folder).empty()) checkpoint.restore(folder);

  const auto on_replica = [&](const Batch& part) {
    const auto loss = [&] {
      return nn::mean_squared_error(std::get<1>(part), net.last(net.hidden(std::get<0>(part))));
    };
    return adam.minimize(loss, net);
  };
  const auto step = function([&](const PerReplica<Batch>& parts) {
    return strategy.reduce(ReduceOp::kSum, strategy.run(on_replica, parts));
  });

  int64_t done = adam.iterations().read().item<int64_t>();
  for (const auto& parts : strategy.distribute(batches.skip(done))) {
    const float loss = step(parts).item<float>();
    if (++done % 50 != 0) continue;
    if (strategy.is_chief()) std::cout << "step " << done << ": loss " << loss << '\n';
    if (!folder.empty()) checkpoint.save(folder + "/step");
  }
}

void contract(const Strategy& strategy) {
  strategy.run([&] {
    const auto make = [](Share share, const Shape& shape) {
      return random::stateless_normal(shape, {7, share.begin});
    };
    const Sharded a = shard({.shape = {64, 10'000}, .axis = 1}, make);
    const Sharded b = shard({.shape = {10'000, 32}, .axis = 0}, make);
    const Sharded c = sharded_einsum("ij,jk->ik", {a, b});

    if (!strategy.is_chief()) return;
    const auto plan =
        plan_einsum("ij,jk->ik", DType::kFloat32, {a.layout, b.layout}, strategy.num_replicas());
    std::cout << plan.to_string() << "; rank 0 holds " << c.local.shape().to_string() << '\n';
  });
}

}  // namespace

int main(int argc, char** argv) {
  const MultiWorkerMirroredStrategy strategy;

  if (strategy.is_chief()) std::cout << strategy.num_replicas() << " replicas\n";
  train(strategy, argc > 1 ? argv[1] : "");
  contract(strategy);
}
