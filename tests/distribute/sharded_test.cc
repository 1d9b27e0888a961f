#include "brook/sharded.h"

#include <random>

#include "brook/einsum.h"
#include "brook/gradients.h"
#include "distribute/strategies.h"

namespace brook::distribute {
namespace {

struct Case {
  std::string equation;
  Tensors operands;
  std::vector<std::optional<int>> axes;
  ShardedEinsumOptions options;
};

// With diagonals, ellipses that broadcast, scalars, and labels shorter than the number of replicas.
Case random_case(uint64_t seed) {
  std::mt19937_64 engine(seed);
  const auto below = [&](size_t limit) { return static_cast<int>(engine() % limit); };
  const auto any_axis = [&](size_t rank) {
    return rank > 0 && below(4) > 0 ? std::optional(below(rank)) : std::nullopt;
  };
  const int64_t sizes[] = {1 + below(6), 1 + below(6), 1 + below(6), 1 + below(6)};
  const bool has_ellipsis = below(4) == 0;
  Case made;
  for (int left = 1 + below(3); left > 0; --left) {
    Shape shape;
    if (has_ellipsis) made.equation += "...";
    if (has_ellipsis) shape.push_back(below(2) == 0 ? 1 : 5);
    for (int rank = below(4); rank > 0; --rank) {
      const int label = below(4);
      made.equation += static_cast<char>('a' + label);
      shape.push_back(sizes[label]);
    }
    made.operands.push_back(random_tensor(DType::kFloat64, shape, {engine()}));
    made.axes.push_back(any_axis(shape.rank()));
    if (left > 1) made.equation += ',';
  }
  std::string output;
  for (const char label : std::string("dbacb")) {
    if (made.equation.find(label) != std::string::npos && below(2) == 0) output += label;
  }
  made.equation += "->" + output + (has_ellipsis ? "..." : "");
  if (below(2) == 0) made.options.axis = any_axis(output.size());
  made.options.whole = !made.options.axis && below(3) == 0;
  return made;
}

// The result, and the gradient of its sum of squares for each operand.
Tensors with_gradients(const Tensors& operands, const std::function<Tensor(const Tensors&)>& f) {
  GradientTape tape;
  for (const Tensor& x : operands) tape.watch(x);
  Tensors results = {f(operands)};
  for (const Gradient& g : tape.gradient(reduce_sum(square(results[0])), operands)) {
    results.push_back(g.dense());
  }
  return results;
}

TEST(Replicas, ShardedEinsumAndItsGradientsMatchTheLocalOnes) {
  for (const Strategy& strategy : strategies()) {
    for (uint64_t seed = 0; seed < 80; ++seed) {
      const Case c = random_case(seed);
      SCOPED_TRACE(c.equation + ", seed " + std::to_string(seed));
      const auto contract = [&](const Tensors& wholes) {
        std::vector<Sharded> parts;
        for (size_t i = 0; i < wholes.size(); ++i) parts.push_back(shard(wholes[i], c.axes[i]));
        const Sharded result = sharded_einsum(c.equation, parts, c.options);
        EXPECT_TRUE(!(c.options.axis || c.options.whole) || result.layout.axis == c.options.axis);
        return unshard(result);
      };
      const auto run = [&](const Tensors& wholes) {
        return strategy.run([&] { return with_gradients(wholes, contract); }).values.back();
      };
      std::vector<TensorSpec> specs;
      for (const Tensor& x : c.operands) specs.push_back({x.dtype(), x.shape()});
      const Tensors actual = seed % 4 == 0 ? trace(run, specs)(c.operands) : run(c.operands);
      const Tensors expected =
          with_gradients(c.operands, [&](const Tensors& x) { return einsum(c.equation, x); });
      for (size_t i = 0; i < expected.size(); ++i) expect_close(actual[i], expected[i]);
    }
  }
}

struct Product {  // Of "ij,jk->ik".
  Layout a;
  Layout b;
  ShardedEinsumOptions options;
  const char* plan;  // For two replicas.
};

const Product kProducts[] = {
    {{{400, 100}, 0}, {{100, 100}}, {}, "divide 'i': 0 bytes"},
    {{{400, 100}, 0}, {{100, 100}, 1}, {}, "divide 'i', all-gather input 1: 40000 bytes"},
    {{{100, 100}, 0}, {{100, 400}, 1}, {}, "divide 'k', all-gather input 0: 40000 bytes"},
    {{{100, 400}, 1}, {{400, 100}, 0}, {}, "divide 'j', reduce-scatter the result: 40000 bytes"},
    {{{100, 400}, 1},
     {{400, 100}, 0},
     {.whole = true},
     "divide 'j', all-reduce the result: 80000 bytes"},
    {{{400, 10}, 1},
     {{10, 500}, 0},
     {},
     "divide 'k', all-gather input 0, all-gather input 1: 36000 bytes"},
    {{{100, 400}, 0},
     {{400, 100}},
     {.whole = true},
     "divide 'i', all-gather the result: 40000 bytes"},
};

TEST(ShardedEinsum, PicksTheCollectivesThatMoveTheFewestBytes) {
  for (const Product& p : kProducts) {
    EXPECT_EQ(plan_einsum("ij,jk->ik", DType::kFloat32, {p.a, p.b}, 2, p.options).to_string(),
              p.plan);
  }
}

TEST(Replicas, ShardedEinsumSendsTheBytesOfItsPlan) {
  const Strategy strategy = strategies()[0];
  const int n = strategy.num_replicas();
  const auto make = [](Share, const Shape& shape) { return ones(shape); };
  for (const Product& p : kProducts) {
    const auto sent = strategy.run([&] {
      const int64_t before = strategy.bytes_sent();
      sharded_einsum("ij,jk->ik", {shard(p.a, make), shard(p.b, make)}, p.options);
      return tensor(strategy.bytes_sent() - before);
    });
    const int64_t total = strategy.reduce(ReduceOp::kSum, sent).item<int64_t>();
    const int64_t planned =
        plan_einsum("ij,jk->ik", DType::kFloat32, {p.a, p.b}, n, p.options).bytes;
    EXPECT_GE(total, planned) << p.plan;
    EXPECT_LE(total, planned + int64_t{2} * 192 * n * (n - 1)) << p.plan;  // Two greetings.
  }
}

TEST(ShardedEinsum, RefusesWhatDoesNotFit) {
  const auto refuses = [](const char* words, const char* equation, const std::vector<Layout>& x) {
    expect_error(StatusCode::kInvalidArgument, words,
                 [&] { plan_einsum(equation, DType::kFloat32, x, 2); });
  };
  refuses("label 'j'", "ij,jk->ik", {{{2, 3}}, {{4, 5}}});
  refuses("takes 2 operands", "ij,jk->ik", {{{2, 3}}});
  refuses("cannot have shape [2]", "ij->i", {{{2}}});
  refuses("no axis 2", "ij->i", {{{2, 3}, 2}});
  refuses("needs the '...'", "...j->j", {{{2, 3}}});
  expect_error(StatusCode::kInvalidArgument, "replica 1 should hold [2]", [] {
    MirroredStrategy(2).run([] { sharded_einsum("i->", {{ones({3}), {{5}, 0}}}); });
  });
}

}  // namespace
}  // namespace brook::distribute
