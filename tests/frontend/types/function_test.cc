#include "brook/function.h"

#include <thread>

#include "brook/gradients.h"
#include "frontend/types/samples.h"
#include "support/testing.h"

namespace brook::testing {
namespace {

using namespace sample;

TEST(Function, X18_TracesAgainForANewShapeDTypeOrStaticValueOnly) {
  const auto scale = function([](const Tensor& x, int k) { return x * k; });
  expect_close(scale(tensor(1), 2), tensor(2));
  expect_close(scale(tensor(4), 2), tensor(8));
  EXPECT_EQ(scale.trace_count(), 1);
  expect_close(scale(tensor({3}), 2), tensor({6}));
  expect_close(scale(tensor(1.5F), 2), tensor(3.F));
  expect_close(scale(tensor(4), 3), tensor(12));
  expect_close(scale(tensor(5), 2), tensor(10));
  EXPECT_EQ(scale.trace_count(), 4);
}

TEST(Function, X18_EachPartOfAnExtensionTypesSpecCounts) {
  const auto echo = function([](const Stock& stock) {
    EXPECT_TRUE(stock.counts.begin()->second.is_symbolic());
    return stock;
  });
  const Stock stocks[] = {
      {{{"nails", tensor(5)}}},          {{{"bolts", tensor(5)}}},
      {{{"nails", tensor({5})}}},        {{{"nails", tensor(5.F)}}},
      {{{"nails", tensor(5)}}, "south"}, {{{"nails", tensor(5)}}, "north", tensor(9)}};
  for (const Stock& stock : stocks) {
    const Stock other = map_tensors([](const Tensor& x) { return x + 1; }, stock);
    EXPECT_EQ(echo(stock), stock);
    EXPECT_EQ(echo(other), other);
  }
  EXPECT_EQ(echo.trace_count(), 6);
  EXPECT_EQ(echo.concrete_functions()[4].parameters()[0], type_spec(stocks[4]));
}

TEST(Function, X18_AnInputSignatureGivesOneTraceAndRefusesMisfits) {
  const auto width = function([](const Span& s) { return s.hi - s.lo; },
                              {.name = "width", .input_signature = {{vector_span_spec()}}});
  expect_error(StatusCode::kInvalidArgument, "arguments[0].hi must be int32[?], but is float32[1]",
               [&] { width({tensor({1}), tensor({4.F})}); });
  EXPECT_EQ(width.concrete_functions().at(0).result(), TypeSpec(DType::kInt32, {kUnknown}));
  expect_close(width({tensor({1}), tensor({4})}), tensor({3}));
  expect_close(width({tensor({0, 1}), tensor({5, 3})}), tensor({5, 2}));
  EXPECT_EQ(width.trace_count(), 1);
}

TEST(Function, AConcreteFunctionComesFromASpec) {
  const auto flip = function([](const Span& s) { return Span{s.hi, s.lo}; });
  const ConcreteFunction any_length = flip.concrete_function({vector_span_spec()});
  const Tree result = any_length(to_tree(std::tuple(Span{tensor({1, 2}), tensor({3})})));
  EXPECT_EQ(from_tree<Span>(result), (Span{tensor({3}), tensor({1, 2})}));
}

TEST(Function, VariablesAreCapturedOrPassedByIdentity) {
  const Variable a(1.F);
  const Variable b(10.F);
  const auto pour = function([&](const Variable& into) { into.assign_add(a); });
  for (const Variable& into : {b, a, b}) pour(into);
  expect_close(b, tensor(13.F));
  EXPECT_EQ(pour.trace_count(), 2);
}

TEST(Function, OnlyTheFirstTraceMakesVariablesAndMustKeepThem) {
  std::vector<Variable> made;
  const auto tally = function([&](const Tensor& x) {
    made.emplace_back(zeros(x.shape())).assign_add(x);
    return made.back().read();
  });
  tally(tensor({2.F}));
  expect_close(tally(tensor({2.F})), tensor({4.F}));
  expect_error(StatusCode::kFailedPrecondition, "after its first trace",
               [&] { tally(tensor(1.F)); });
  expect_error(StatusCode::kFailedPrecondition, "did not keep it",
               [] { function([] { return Variable(1.F) + 1; })(); });
}

TEST(Function, NestsAndDifferentiatesEagerlyAndInATrace) {
  const Variable w(3.F);
  const auto inner = function([&](const Span& s) { return Span{s.lo * w, s.hi}; });
  const auto outer = function([&](const Span& s) { return inner(inner(s)).lo * s.hi; });
  const auto slope = [&](const Span& s) {
    GradientTape tape;
    return tape.gradient(outer(s), w);
  };
  const Span s{tensor(2.F), tensor(5.F)};
  expect_close(slope(s), tensor(60.F));
  expect_close(function(slope)(s), tensor(60.F));
  EXPECT_EQ(inner.trace_count(), 1);
}

TEST(Function, TracesAgainWhenATapeWatchesWhatWasAConstant) {
  const Tensor c = tensor(3.F);
  const auto squared = function([&] { return c * c; });
  expect_close(squared(), tensor(9.F));
  GradientTape tape;
  tape.watch(c);
  expect_close(tape.gradient(squared(), c), tensor(6.F));
  EXPECT_EQ(squared.concrete_functions().size(), 1);
}

TEST(Function, ATraceThatCapturedFromAnotherEndsWithIt) {
  Tensor seen;
  const auto inner = function([&] { return seen + 1; });
  const auto outer = function([&](const Tensor& x) {
    seen = x;
    return inner() + inner();
  });
  expect_close(outer(tensor(1)), tensor(4));
  expect_close(outer(tensor({2})), tensor({6}));
  EXPECT_EQ(inner.trace_count(), 2);
  EXPECT_TRUE(inner.concrete_functions().empty());
}

TEST(Function, TheCacheDropsWhatWentUnusedLongest) {
  const auto constant = function([](int n) { return tensor(n); }, {.max_traces = 2});
  for (const int n : {1, 2, 1, 3, 1}) expect_close(constant(n), tensor(n));
  EXPECT_EQ(constant.trace_count(), 3);
  EXPECT_EQ(constant.concrete_functions().size(), 2);
  constant(2);
  EXPECT_EQ(constant.trace_count(), 4);
}

TEST(Function, RecursionMustChangeTheSpec) {
  std::function<Tensor(Tensor, int)> power;
  power =
      function([&](const Tensor& x, int n) { return n == 1 ? x : x * power(x, std::abs(n) - 1); });
  expect_close(power(tensor(2), 5), tensor(32));
  expect_error(StatusCode::kFailedPrecondition, "calls itself", [&] { power(tensor(2), 0); });
  expect_close(power(tensor(3), 2), tensor(9));
}

TEST(Function, ThreadsShareEachTrace) {
  const auto shift = function([](const Tensor& x, int n) { return x + n; });
  std::vector<std::jthread> threads;
  for (int t = 0; t < 4; ++t) {
    threads.emplace_back([&, t] {
      for (int i = 0; i < 50; ++i) EXPECT_EQ(shift(tensor(t), i % 5).item<int>(), t + i % 5);
    });
  }
  threads.clear();
  EXPECT_EQ(shift.trace_count(), 5);
}

}  // namespace
}  // namespace brook::testing
