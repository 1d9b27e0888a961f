#include <chrono>
#include <thread>

#include "brook/control_flow.h"
#include "brook/extension_type.h"
#include "brook/gradients.h"
#include "brook/ragged.h"
#include "brook/threads.h"
#include "brook/variable_scope.h"
#include "distribute/launch.h"
#include "distribute/strategies.h"

namespace brook::distribute {
namespace {

using enum ReduceOp;

struct Tally {
  Tensor votes;
  std::string ward;
};
BROOK_EXTENSION_TYPE(Tally, "test.Tally", votes, ward);

// Calls `body` eagerly, and then as a traced function.
void eager_and_traced(const std::function<Tensors()>& body, const Tensors& expected) {
  for (const Tensors& results : {body(), trace([&](const Tensors&) { return body(); }, {})({})}) {
    ASSERT_EQ(results.size(), expected.size());
    for (size_t i = 0; i < results.size(); ++i) expect_close(results[i], expected[i]);
  }
}

TEST(Replicas, TheVariableScopeAroundRunReachesIntoIt) {
  for (const Strategy& strategy : strategies()) {
    const VariableStore store;
    const VariableScope scope(store, "model", {.initializer = initializers::constant(2)});
    const auto values = strategy.run([] { return get_variable("w", {}).read(); });
    expect_close(strategy.reduce(kMean, values), tensor(2.f));
    ASSERT_EQ(store.variables().size(), 1);
    EXPECT_EQ(store.variables()[0].name(), "model/w");
  }
}

TEST(Replicas, ExtensionTypesAreReducedAndGathered) {
  for (const Strategy& strategy : strategies()) {
    const int n = strategy.num_replicas();
    const auto body = [&]() -> Tensors {
      const auto tallies = strategy.run([] { return Tally{fill({2}, replica_id() + 1), "north"}; });
      const auto sums = strategy.run(
          [](const Tally& t, int by) { return ReplicaContext::all_reduce(kSum, t).votes * by; },
          tallies, 10);
      EXPECT_EQ(strategy.gather(tallies).ward, "north");
      return {strategy.reduce(kSum, tallies).votes, strategy.gather(tallies).votes,
              sums.values.back()};
    };
    const int total = n * (n + 1) / 2;
    eager_and_traced(body,
                     {fill({2}, total), floordiv(range(2 * n), 2) + 1, fill({2}, total * 10)});
  }
}

TEST(Replicas, UnevenPartsCountEachElementOnce) {
  for (const Strategy& strategy : strategies()) {
    const int n = strategy.num_replicas();
    const Tensor whole = random_tensor(DType::kFloat64, {2, n * (n + 1) / 2 - 1, 3});
    const auto own = [&] {
      const int id = replica_id();  // Takes no column, then two, then three.
      return subscript(whole,
                       {Subscript::all(), {std::max(id * (id + 1) / 2 - 1, 0), id * (id + 3) / 2}});
    };
    const auto body = [&]() -> Tensors {
      const auto parts = strategy.run(own);
      const auto joined = strategy.run([&] { return ReplicaContext::all_gather(own(), -2); });
      return {strategy.gather(parts, 1), joined.values[0], strategy.reduce(kMean, parts, 1)};
    };
    eager_and_traced(body, {whole, whole, reduce_mean(whole, 1)});
  }
}

TEST(Replicas, EveryNumericDTypeIsSummed) {
  using enum DType;
  for (const Strategy& strategy : strategies()) {
    for (const DType dtype : {kFloat16, kBFloat16, kInt8, kUInt64, kComplex128}) {
      const Tensor x = cast(range(7), dtype);
      expect_close(strategy.reduce(kSum, strategy.run([&] { return x; })),
                   cast(range(7) * strategy.num_replicas(), dtype));
    }
  }
}

TEST(Replicas, CollectivesHaveGradientsOfAnyOrder) {
  for (const Strategy& strategy : strategies()) {
    const int n = strategy.num_replicas();
    // All replicas together compute n * (sum of x)^2 + n * (sum of x^3), where x = id + 1.
    const auto slopes = [] {
      const Tensor x = identity(tensor({static_cast<double>(replica_id() + 1)}));
      GradientTape outer;
      GradientTape inner;
      outer.watch(x);
      inner.watch(x);
      const Tensor all = ReplicaContext::all_gather(x);
      const Tensor y = square(ReplicaContext::all_reduce(kSum, x)) + reduce_sum(all * all * all);
      const Tensor first = inner.gradient(y, x);
      return Tensors{first, outer.gradient(first, x)};
    };
    const Tensor x = cast(range(n) + 1, DType::kFloat64);
    eager_and_traced([&] { return strategy.gather(strategy.run(slopes)); },
                     {x * x * (3 * n) + n * n * (n + 1), x * (6 * n) + 2 * n * n});
  }
}

TEST(Replicas, VariablesStartAndStayTheSame) {
  for (const Strategy& strategy : strategies()) {
    const int n = strategy.num_replicas();
    const auto scope = strategy.scope();
    const Variable mean(1.F + static_cast<float>(strategy.first_replica()));
    const Variable count(0);
    const Variable first(0);
    strategy.set_aggregation(count, Aggregation::kSum);
    strategy.run([&] {
      mean.assign_add(replica_id() * 2);
      count.assign_add(3);
      first.assign(replica_id() + 5);
    });
    expect_close(mean, tensor(static_cast<float>(n)));
    expect_close(count, tensor(3 * n));
    expect_close(first, tensor(5));
  }
}

TEST(Replicas, TrainingMatchesOneProcess) {
  for (const Strategy& strategy : strategies()) {
    for (const bool is_traced : {false, true}) {
      const Net alone(1);
      const nn::SGD plain(0.1, {.momentum = 0.5, .clip = {.global_norm = 2}});
      const Net net(1 + 10 * strategy.first_replica());  // Only the seed of rank 0 counts.
      const nn::SGD sgd(0.1, {.momentum = 0.5, .clip = {.global_norm = 2}});
      const auto train = [&](const Tensor& ids) {
        if (is_traced) return sgd.minimize([&] { return net.loss(ids); }, net);
        GradientTape tape;
        const Tensor loss = net.loss(ids);
        sgd.apply(tape.gradient(loss, net.trainable_variables()), net.trainable_variables());
        return loss;
      };
      const auto step = [&](const Tensors& parts) -> Tensors {
        return {strategy.reduce(kSum, strategy.run(train, PerReplica<Tensor>{parts}))};
      };
      const std::vector<TensorSpec> specs(strategy.num_local_replicas(),
                                          {DType::kInt32, {kUnknown}});
      const TensorFunction run = is_traced ? TensorFunction(trace(step, specs)) : step;
      const auto whole = batches().repeat(2).trees().iterator();
      for (const auto& parts : strategy.distribute(batches().repeat(2))) {
        const Tensor ids = whole.next()->as_tensor();
        expect_close(run(parts.values)[0], plain.minimize([&] { return alone.loss(ids); }, alone));
      }
      EXPECT_EQ(sgd.iterations().read().item<int64_t>(), 6);
      for (const auto& [name, variable, module] : alone.named_variables()) {
        expect_close(net.variable(name), variable);
      }
    }
  }
}

TEST(Replicas, GradientsLeaveDuringTheBackwardPass) {
  const Strategy strategy = strategies()[0];
  if (strategy.num_replicas() == 1) GTEST_SKIP() << "needs an MPI job";
  const auto scope = strategy.scope();
  const Module model;
  const Variable early = model.add("early", Variable(ones({1000})));
  const Variable late = model.add("late", Variable(ones({1000})));
  const nn::SGD sgd(1);
  const int64_t enough = strategy.bytes_sent() + 4000;
  bool was_sent = false;
  // The backward pass stops between the two variables until the later one's gradient has left.
  const auto gate = [&](const Tensors& x) -> CustomGradient {
    return {x, [&](const Tensors& dy) {
              for (int i = 0; i < 20'000 && strategy.bytes_sent() < enough; ++i) {
                std::this_thread::sleep_for(std::chrono::milliseconds(1));
              }
              was_sent = strategy.bytes_sent() >= enough;
              return dy;
            }};
  };
  const auto loss = [&] {
    const Tensor hidden = custom_gradient(gate, {early})[0];
    return reduce_sum(hidden * late);
  };
  strategy.run([&] { sgd.minimize(loss, model); });
  EXPECT_TRUE(was_sent);
  expect_close(early, fill({1000}, 1.F - static_cast<float>(strategy.num_replicas())));
}

TEST(Replicas, SparseGradientsTravelAsRows) {
  for (const Strategy& strategy : strategies()) {
    const auto scope = strategy.scope();
    const Module model;
    const Variable table = model.add("table", Variable(zeros({100'000})));
    const nn::SGD sgd(1);
    const int64_t before = strategy.bytes_sent();
    strategy.run(
        [&] { sgd.minimize([&] { return table.gather({7, 100 + replica_id()}); }, model); });
    EXPECT_LT(strategy.bytes_sent() - before, 4000);
    const auto n = static_cast<float>(strategy.num_replicas());
    expect_close(table.gather({7, 100}), tensor({-n, -1.F}));
    expect_close(reduce_sum(table), tensor(-2 * n));
  }
}

TEST(Replicas, OwnDatasetsEndTogether) {
  for (const Strategy& strategy : strategies()) {
    const int n = strategy.num_replicas();
    int rows = n - 1;  // Replica `id` has that many batches, of one row.
    for (const auto& parts : strategy.distribute([](int id) { return data::range(id).batch(1); })) {
      expect_close(strategy.gather(parts), fill({rows}, tensor(int64_t{n - 1 - rows})));
      --rows;
    }
    EXPECT_EQ(rows, 0);
  }
}

TEST(Replicas, RanksDoNotOversubscribeTheHost) {
  const Strategy strategy = strategies()[0];
  if (strategy.num_replicas() == 1) GTEST_SKIP() << "needs an MPI job";
  const auto cores = static_cast<int>(Placement::of_this_process().cores.count());
  EXPECT_EQ(num_threads(), std::max(1, cores / strategy.num_replicas()));
}

TEST(Replicas, AShapeOnWhichOneDisagreesNamesIt) {
  for (const Strategy& strategy : strategies()) {
    const int last = strategy.num_replicas() - 1;
    if (last == 0) continue;
    const auto parts = strategy.run([&] { return zeros({replica_id() == last ? 3 : 4}); });
    const std::string number = std::to_string(last);
    expect_error(StatusCode::kInvalidArgument,
                 strategy.num_local_replicas() == 1
                     ? "rank " + number + " is at a sum of tensors float32[3], but rank 0"
                     : "replica " + number + " gives float32[3]",
                 [&] { strategy.reduce(kSum, parts); });
  }
}

TEST(FairThreads, DividesEachCoreAmongTheRanksOfItsHost) {
  const Placement ranks[] = {{1, 0x3f}, {1, 0x3f}, {1, 0x3f}, {2, 0x0f}, {2, 0xf0}, {3, 1}, {3, 1}};
  const int expected[] = {2, 2, 2, 4, 4, 1, 1};
  for (int rank = 0; rank < 7; ++rank) EXPECT_EQ(fair_threads(ranks, rank), expected[rank]);
}

TEST(Mirrored, SplitsRaggedBatches) {
  const auto rows = data::from_slices(ragged<int>({{1, 2}, {3}})).batch(2);
  const auto parts = *MirroredStrategy(3).distribute(rows).begin();
  expect_close(parts.values[0].to_tensor(), tensor({1, 2}, {1, 2}));
  expect_close(parts.values[1].flat_values(), tensor({3}));
  EXPECT_EQ(parts.values[2].nrows().item<int64_t>(), 0);
}

TEST(Mirrored, ATapeAroundRunSeesAllReplicas) {
  const MirroredStrategy strategy(2);
  const Variable w(3.F);
  GradientTape tape;
  const auto means =
      strategy.run([&] { return ReplicaContext::all_reduce(kMean, w * replica_id()); });
  expect_close(tape.gradient(square(strategy.reduce(kSum, means)), w), tensor(6.F));
}

TEST(Mirrored, MistakesEndAllReplicas) {
  using enum StatusCode;
  const MirroredStrategy strategy(3);
  const auto meet = [] { return ReplicaContext::all_reduce(kSum, identity(tensor(1.F))); };
  const auto fails = [&](StatusCode code, const char* words, const std::function<void()>& body) {
    expect_error(code, words, [&] { strategy.run(body); });
  };
  fails(kInvalidArgument, "on replica 1 of 3", [&] { replica_id() == 1 ? zeros({-1}) : meet(); });
  fails(kInvalidArgument, "replica 2 is at its end", [&] { replica_id() < 2 ? meet() : Tensor(); });
  fails(kFailedPrecondition, "call `run` inside the function",
        [&] { trace([&](const Tensors&) { return Tensors{meet()}; }, {}); });
  fails(kFailedPrecondition, "cannot call `run`", [&] { strategy.run([] {}); });
  const Variable outside(1.F);
  const nn::SGD sgd;
  fails(kFailedPrecondition, "not mirrored", [&] { sgd.apply({tensor(1.F)}, {outside}); });
  fails(kUnimplemented, "cannot scatter", [] { Variable(zeros({2})).scatter_add(0, 1); });
  const auto in_graph = [&](const Tensors& x) {
    strategy.run([&] { gradients({ReplicaContext::all_reduce(kSum, x[0])}, x); });
    return x;
  };
  expect_error(kFailedPrecondition, "use a GradientTape", [&] { trace(in_graph, {TensorSpec()}); });
  expect_error(kInvalidArgument, "has 1 parts",
               [&] { strategy.reduce(kSum, PerReplica<Tensor>{{tensor(1)}}); });
  expect_error(kInvalidArgument, "must be batches", [&] { strategy.distribute(data::range(3)); });
  expect_error(kInvalidArgument, "1 or more", [] { MirroredStrategy(0); });
  expect_close(strategy.run(meet).values[2], tensor(3.F));
}

}  // namespace
}  // namespace brook::distribute
