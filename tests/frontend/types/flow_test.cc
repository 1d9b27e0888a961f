#include "brook/gradients.h"
#include "brook/structured_flow.h"
#include "frontend/types/samples.h"
#include "support/testing.h"

namespace brook::testing {
namespace {

using namespace sample;
constexpr StatusCode kInvalid = StatusCode::kInvalidArgument;

template <class Body, class Result>
void expect_both_ways(const Body& body, const Tensor& x, const Result& expected) {
  EXPECT_EQ(body(x), expected);
  EXPECT_EQ(function(body)(x), expected);
}

TEST(StructuredFlow, X19_BranchesSelectAnExtensionType) {
  const auto ordered = [](const Tensor& x) {
    return cond(x <= 5, [&] { return Span{x, tensor(5)}; }, [&] { return Span{tensor(5), x}; });
  };
  expect_both_ways(ordered, tensor(2), span(2, 5));
  expect_both_ways(ordered, tensor(7), span(5, 7));
  const auto band = [](const Tensor& i) {
    return switch_case(i, [] { return span(0, 1); }, [&] { return Span{tensor({1, 2}), i}; });
  };
  expect_both_ways(band, tensor(0), span(0, 1));
  expect_both_ways(band, tensor(9), Span{tensor({1, 2}), tensor(9)});
}

TEST(StructuredFlow, X19_TracedBranchesMustAgreeOnStaticFields) {
  const auto pick = function([](const Tensor& p) {
    return cond(p, [] { return Stock{}; }, [] { return Stock{{}, "south"}; });
  });
  expect_error(kInvalid, "differ only in shapes", [&] { pick(tensor(true)); });
}

TEST(StructuredFlow, ABranchMayHaveOnlyEffects) {
  const Variable votes(0);
  const auto vote = function([&](const Tensor& p) {
    cond(p, [&] { votes.assign_add(10); }, [&] { votes.assign_add(1); });
  });
  for (const bool p : {true, false, true}) vote(tensor(p));
  expect_close(votes, tensor(21));
}

TEST(StructuredFlow, X19_ALoopCarriesAnExtensionType) {
  const auto climb = [](const Tensor& limit) {
    return while_loop([&](const Span& s) { return s.hi < limit; },
                      [](const Span& s) { return Span{s.hi, s.lo + s.hi}; }, span(1, 2),
                      {.maximum_iterations = 7});
  };
  expect_both_ways(climb, tensor(0), span(1, 2));
  expect_both_ways(climb, tensor(30), span(21, 34));
  expect_both_ways(climb, tensor(1000), span(34, 55));
}

TEST(StructuredFlow, X19_AShapeChangesOnlyWithinAnInvariant) {
  const auto grow = function([](bool is_allowed) {
    StructuredWhileOptions options;
    if (is_allowed) options.invariant = vector_span_spec();
    return while_loop([](const Span& s) { return size_of(s.lo) < 3; },
                      [](const Span& s) { return Span{concat({s.lo, s.hi}, 0), s.hi + 1}; },
                      Span{tensor({0}), tensor({1})}, options);
  });
  EXPECT_EQ(grow(true), (Span{tensor({0, 1, 2}), tensor({3})}));
  expect_error(kInvalid, "state.lo must be int32[1], but is int32[2]", [&] { grow(false); });
  expect_error(kInvalid, "state.depot must be 'north', but is 'south'", [] {
    while_loop([](const Stock&) { return tensor(true); },
               [](const Stock&) { return Stock{{}, "south"}; }, Stock{});
  });
}

TEST(StructuredFlow, ALoopCarriesATensorArray) {
  const auto cubes = [](const Tensor& n) {
    const auto [count, all] = while_loop([&](const Tensor& i, const TensorArray&) { return i < n; },
                                         [](const Tensor& i, const TensorArray& a) {
                                           return std::tuple(i + 1, a.write(i, i * i * i));
                                         },
                                         std::tuple(tensor(0), TensorArray(DType::kInt32, n)));
    return Span{count, all.stack()};
  };
  expect_both_ways(cubes, tensor(4), Span{tensor(4), tensor({0, 1, 8, 27})});
}

TEST(StructuredFlow, X21_ScanStacksItsStates) {
  const auto bounds = [](const Tensor& x) {
    return scan(
        [](const Span& s, const Tensor& row) { return Span{minimum(s.lo, row), s.hi + row}; }, x,
        span(9, 0), Direction::kReverse);
  };
  expect_both_ways(bounds, tensor({4, 2, 7}), Span{tensor({2, 2, 7}), tensor({13, 9, 7})});
}

TEST(StructuredFlow, X21_RowCountsThatOnlyARunTellsMustAgree) {
  const auto widths = function(
      [](const Span& all) { return map_fn([](const Span& s) { return s.hi - s.lo; }, all); },
      {.input_signature = {{vector_span_spec()}}});
  expect_close(widths({tensor({1, 2}), tensor({5, 9})}), tensor({4, 7}));
  expect_error(kInvalid, "as many rows", [&] { widths({tensor({1}), tensor({5, 9})}); });
}

TEST(StructuredFlow, X19_TapesDifferentiateALoopToTheSecondOrder) {
  const auto slopes = [](const Tensor& x) {
    GradientTape outer;
    outer.watch(x);
    GradientTape inner;
    inner.watch(x);
    const Span power = while_loop([](const Span& s) { return s.lo < 4; },
                                  [&](const Span& s) { return Span{s.lo + 1, s.hi * x}; },
                                  Span{tensor(0), tensor(1.F)});
    const Tensor first = inner.gradient(power.hi, x);
    return Span{first, outer.gradient(first, x)};
  };
  expect_both_ways(slopes, tensor(2.F), Span{tensor(32.F), tensor(48.F)});
}

TEST(StructuredFlow, X19_AGradientHasTheTypeOfItsSource) {
  using Source = std::pair<Masked, Tensor>;
  const Source x = {{tensor({1.F, 2.F}), tensor({false, true})}, tensor(5.F)};
  const Source expected = {{tensor({0.F, 4.F}), x.first.mask}, tensor(0.F)};
  const auto loss = [](const Source& s) { return where(s.first.mask, square(s.first.values), 0); };
  GradientTape tape;
  tape.watch(x);
  EXPECT_TRUE(all_equal(tape.gradient(function(loss)(x), x), expected).item<bool>());
  const auto in_graph = function([&](const Source& s) { return gradients({loss(s)}, s); });
  EXPECT_TRUE(all_equal(in_graph(x), expected).item<bool>());
}

}  // namespace
}  // namespace brook::testing
