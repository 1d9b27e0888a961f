// What only a run can tell is checked by that run, in a function and in a graph.

#include "brook/activations.h"
#include "brook/array.h"
#include "brook/control_flow.h"
#include "brook/math.h"
#include "brook/ragged.h"
#include "brook/tensor_array.h"
#include "brook/v1.h"
#include "brook/variable.h"
#include "support/testing.h"

namespace brook::testing {
namespace {

using Use = std::function<Tensor(const Tensor&)>;

// `use` takes an int32 vector of any length, but must refuse all but one of two zeros and ones.
void expect_checked(std::string_view words, const Use& use) {
  const Tensor good = tensor({0, 1});
  const Tensor bad = tensor({0, 1, 2});
  const TracedFunction traced =
      trace([&](const Tensors& x) { return Tensors{use(x[0])}; }, {{DType::kInt32, {kUnknown}}});
  expect_close(traced({good})[0], use(good));
  expect_error(StatusCode::kInvalidArgument, words, [&] { traced({bad}); });

  const v1::Graph graph;
  Tensor x;
  Tensor y;
  {
    const auto scope = graph.as_default();
    x = v1::placeholder(DType::kInt32, {kUnknown});
    y = use(x);
  }
  const v1::Session session(graph);
  expect_close(session.run({y}, {{x, good}})[0], use(good));
  expect_error(StatusCode::kInvalidArgument, words, [&] { session.run({y}, {{x, bad}}); });
}

TEST(RunTimeChecks, TensorsThatAreMappedTogetherHaveAsManyRows) {
  expect_checked("as many rows", [](const Tensor& x) {
    const auto sum = [](const Tensors& rows) { return Tensors{rows[0] + rows[1]}; };
    return map_fn(sum, Tensors{tensor({5, 6}), x})[0];
  });
}

TEST(RunTimeChecks, AnArgumentFitsItsParameter) {
  const TracedFunction mean =
      trace([](const Tensors& x) { return Tensors{reduce_sum(x[0]) / x[0].dim(0)}; },
            {{DType::kInt32, {2}}});
  expect_checked("[2]", [&](const Tensor& x) { return mean({x})[0]; });
}

TEST(RunTimeChecks, AVariableKeepsItsShape) {
  const Variable w(tensor({0, 1}));
  expect_checked("[2]", [&](const Tensor& x) {
    const auto assign = [&] { w.assign(x); };
    if (is_tracing()) return v1::group(assign);
    assign();
    return tensor(true);
  });
  expect_close(w, tensor({0, 1}));
}

TEST(RunTimeChecks, AScatterStaysWithinAFixedArray) {
  expect_checked("past the end", [](const Tensor& x) {
    return TensorArray(DType::kInt32, 2).scatter(x, x).read(1);
  });
}

TEST(RunTimeChecks, AMaskHasAFlagForEachRow) {
  expect_checked("one flag",
                 [](const Tensor& x) { return boolean_mask(x, tensor({false, true})); });
}

TEST(StaticChecks, SparseLabelsAreNotBroadcast) {
  expect_error(StatusCode::kInvalidArgument, "one label for each row",
               [] { sparse_softmax_cross_entropy_with_logits({0, 1}, ones({2, 2, 3})); });
}

TEST(RunTimeChecks, RaggedRowsCoverTheirValues) {
  expect_checked("as many values", [](const Tensor& x) {
    return RaggedTensor::from_row_lengths(ones({1}), x).row_lengths();
  });
}

}  // namespace
}  // namespace brook::testing
