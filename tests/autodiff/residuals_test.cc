// What a loop keeps for its backward pass.

#include <algorithm>

#include "autodiff/helpers.h"
#include "compile/compile.h"
#include "graph/function.h"
#include "graph/tensor_impl.h"
#include "runtime/run.h"

namespace brook::testing {
namespace {

using Body = std::function<Tensor(const Tensor& state, const Tensor& weight)>;

// The dtypes of the values that each iteration stores, after `num_requests` gradients.
std::vector<DType> stored_by(const Body& body, int num_requests = 1) {
  const v1::Graph graph;
  const auto scope = graph.as_default();
  const Tensor x = v1::placeholder(DType::kFloat32, {kUnknown});
  const Tensor w = v1::placeholder(DType::kFloat32, {});
  const Tensor y = while_loop([](const Tensors&) { return tensor(true); },
                              [&](const Tensors& v) { return Tensors{body(v[0], w)}; }, {x},
                              {.maximum_iterations = 5})[0];
  for (int i = 0; i < num_requests; ++i) gradients({y}, {x});
  std::vector<DType> stored;
  for (const Node* node : output_of(y).node->attrs()["body"].as_function()->body().graph->nodes()) {
    if (node->op() == "TensorListPushBack") stored.push_back(node->input(1).dtype());
  }
  return stored;
}

int count_floats(const std::vector<DType>& dtypes) {
  return static_cast<int>(std::ranges::count(dtypes, DType::kFloat32));
}

TEST(Residuals, AreNoneForWhatFollowsFromInvariants) {
  EXPECT_EQ(
      count_floats(stored_by([](const Tensor& s, const Tensor& w) { return s * exp(w) + w; })), 0);
}

TEST(Residuals, AreShapesWhereThoseWillDo) {
  const auto stored = stored_by([](const Tensor& s, const Tensor&) { return s + reduce_sum(s); });
  EXPECT_FALSE(stored.empty());
  EXPECT_EQ(count_floats(stored), 0);
}

TEST(Residuals, AreSharedByLaterGradients) {
  const Body body = [](const Tensor& s, const Tensor& w) { return tanh(s + reduce_sum(s) * w); };
  EXPECT_EQ(count_floats(stored_by(body)), 1);
  EXPECT_EQ(stored_by(body, 3), stored_by(body));
}

TEST(Residuals, AreNotStoredByARunThatFetchesNoGradient) {
  const v1::Graph graph;
  const auto scope = graph.as_default();
  const Tensor x = v1::placeholder(DType::kFloat32, {kUnknown});
  const Variable w(2.f);
  const Tensor y =
      scan([&](const Tensor& s, const Tensor& one) { return tanh(s * one * w); }, x, tensor(1.f));
  const Tensor slope = gradients({y}, {x})[0].dense();
  const auto stores = [](const Tensor& fetch) {
    const Output output = output_of(fetch);
    brook::Run run;
    const compile::Program program =
        compile::compile_request(output.node->graph(), {.fetches = {&output, 1}}, {}, run);
    return program.to_string().find("TensorListPushBack") != std::string::npos;
  };
  EXPECT_TRUE(stores(slope));
  EXPECT_FALSE(stores(y));
}

// With a quadratic cost, this would not end.
TEST(Residuals, OfALongLoopFit) {
  constexpr int kSteps = 100'000;
  const Tensors x = {ones({kSteps}, DType::kFloat64)};
  const TensorFunction running_product = [](const Tensors& in) {
    return Tensors{
        scan([](const Tensor& s, const Tensor& one) { return s * one; }, in[0], tensor(1.))};
  };
  const Tensor slope = slope_of(trace(running_product, specs_of(x, false)))(x)[0];
  expect_close(slope, cast(range(kSteps, 0, -1), DType::kFloat64));
}

}  // namespace
}  // namespace brook::testing
