// Eager control flow is plain C++, so its gradients, once checked against finite differences, are
// an independent answer for those of the ops that hold functions.

#include "autodiff/helpers.h"
#include "autodiff/programs.h"

namespace brook::testing {
namespace {

constexpr int kHighestOrder = 3;

Tensors in_session(const TensorFunction& function, const Tensors& inputs) {
  v1::Graph graph;
  v1::Session::Feeds feeds;
  Tensors results;
  {
    const auto scope = graph.as_default();
    Tensors placeholders;
    for (const Tensor& input : inputs) {
      feeds.emplace_back(placeholders.emplace_back(v1::placeholder(input.dtype(), input.shape())),
                         input);
    }
    results = function(placeholders);
  }
  // By way of a GraphDef, which holds nothing but TensorFlow's ops.
  const v1::Graph copy;
  copy.import_graph_def(graph.to_graph_def());
  for (auto& feed : feeds) feed.first = copy.tensor(v1::name_of(feed.first));
  for (Tensor& result : results) result = copy.tensor(v1::name_of(result));
  return v1::Session(copy).run(results, feeds);
}

class ControlFlowGradient : public ::testing::TestWithParam<size_t> {};

TEST_P(ControlFlowGradient, AgreesEagerlyInCallsAndInGraphs) {
  const Program& program = programs()[GetParam()];
  const Tensors& inputs = program.inputs;
  TensorFunction eager = program.function;
  TensorFunction of_call = trace(eager, specs_of(inputs));
  for (int order = 1; order <= kHighestOrder; ++order) {
    SCOPED_TRACE("order " + std::to_string(order));
    const GradientCheck check = check_gradients(eager, inputs);
    ASSERT_TRUE(check.passed) << check.to_string();
    eager = slope_of(eager);
    of_call = slope_of(of_call);
    const Tensors expected = eager(inputs);
    expect_all_close(of_call(inputs), expected);
    expect_all_close(in_session(eager, inputs), expected);
    if (order < kHighestOrder)
      expect_all_close(trace(eager, specs_of(inputs, false))(inputs), expected);
  }
}

INSTANTIATE_TEST_SUITE_P(, ControlFlowGradient, ::testing::Range<size_t>(0, programs().size()),
                         [](const auto& info) { return programs()[info.param].name; });

}  // namespace
}  // namespace brook::testing
