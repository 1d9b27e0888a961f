#include "brook/brook.h"
#include "support/testing.h"

namespace brook::testing {
namespace {

constexpr StatusCode kInvalid = StatusCode::kInvalidArgument;

// What `function` gives eagerly, which it must also give when traced.
Tensor both_ways(const std::function<Tensor(const Tensor&)>& function, const Tensor& x) {
  const Tensor eager = function(x);
  for (const PartialShape& shape : {x.static_shape(), PartialShape::unknown(x.rank())}) {
    expect_close(trace([&](const Tensors& in) { return Tensors{function(in[0])}; },
                       {{x.dtype(), shape}})({x})[0],
                 eager);
  }
  return eager;
}

void trace_only(const std::function<void()>& action) {
  trace([&](const Tensors&) { return action(), Tensors(); }, {});
}

TEST(Trace, RunsTheCallableOnceAndChecksArguments) {
  int count = 0;
  const TracedFunction twice = trace([&](const Tensors& x) { return ++count, Tensors{x[0] * 2}; },
                                     {{DType::kInt32, {kUnknown}}}, "twice");
  expect_close(twice({tensor({1})})[0], tensor({2}));
  expect_close(twice({tensor({1, 2})})[0], tensor({2, 4}));
  EXPECT_EQ(count, 1);
  EXPECT_EQ(twice.results()[0].shape, PartialShape{kUnknown});
  expect_error(kInvalid, "argument 0 of 'twice' must be int32[?]", [&] { twice({tensor(1)}); });
  expect_error(kInvalid, "traced for 1", [&] { twice({}); });
}

TEST(Trace, ATensorCannotLeaveIt) {
  Tensor leaked;
  trace_only([&] { leaked = exp(tensor(1.f)); });
  expect_error(StatusCode::kFailedPrecondition, "symbolic", [&] { exp(leaked); });
  expect_error(StatusCode::kFailedPrecondition, "another function",
               [&] { trace_only([&] { exp(leaked); }); });
  EXPECT_FALSE(is_tracing());
}

TEST(Trace, KeepsTheOrderOfReadsAndWrites) {
  const Variable v(1);
  const TracedFunction shuffle = trace(
      [&](const Tensors&) {
        const Tensor before = v;
        cond(
            before > 0, [&] { return v.assign(before * 10), Tensors(); }, [] { return Tensors(); });
        const Tensor between = v;
        v.assign_add(5);
        return Tensors{stack({between, before})};
      },
      {});
  expect_close(shuffle({})[0], tensor({10, 1}));
  expect_close(shuffle({})[0], tensor({150, 15}));
}

TEST(Variable, IsSharedByCopiesAndKeepsItsShape) {
  const Variable v(tensor({1.f, 2.f, 3.f}));
  const Tensor first = v;
  const Variable same = v;
  same.scatter_add({2}, tensor({10.f}));
  same.scatter_sub({1}, tensor({1.f}));
  same.scatter_update({0}, tensor({7.f}));
  v.assign_sub(first);
  expect_close(v, tensor({6.f, -1.f, 10.f}));
  expect_close(first, tensor({1.f, 2.f, 3.f}));
  EXPECT_TRUE(same == v && v != Variable(first));
  expect_error(kInvalid, "has shape [3]", [&] { v.assign(tensor({1.f})); });
  Variable(first, {.shape = PartialShape{kUnknown}}).assign(tensor({1.f}));
  expect_error(kInvalid, "undefined", [] { Variable().read(); });
}

TEST(Variable, MadeInATracedLoopIsMadeOnce) {
  Variable total;
  const TracedFunction add_up = trace(
      [&](const Tensors& x) {
        const Tensor start = exp(tensor(0.f));
        const NameScope scope("sum");
        return Tensors{map_fn(
            [&](const Tensor& one) {
              total = Variable(start * 100);
              total.assign_add(one);
              return total.read();
            },
            x[0])};
      },
      {{DType::kFloat32, {2}}});
  expect_close(total, tensor(100.f));
  add_up({tensor({1.f, 2.f})});
  expect_close(add_up({tensor({1.f, 2.f})})[0], tensor({104.f, 106.f}));
  expect_error(StatusCode::kFailedPrecondition, "must not depend on an argument",
               [] { trace([](const Tensors& x) { return Tensors{Variable(x[0])}; }, {{}}); });
}

TEST(WhileLoop, RunsUntilItsConditionOrItsLimit) {
  const auto doubled = [](const WhileOptions& options) {
    return both_ways(
        [&](const Tensor& x) {
          return while_loop([](const Tensors& v) { return v[0] < 100; },
                            [](const Tensors& v) { return Tensors{v[0] * 2}; }, {x}, options)[0];
        },
        tensor(3));
  };
  expect_close(doubled({}), tensor(192));
  expect_close(doubled({.maximum_iterations = 2}), tensor(12));
}

TEST(WhileLoop, SaysWhichVariableChanged) {
  const auto loop = [](const TensorFunction& body) {
    trace_only(
        [&] { while_loop([](const Tensors&) { return tensor(true); }, body, {tensor({1})}); });
  };
  expect_error(kInvalid, "shape_invariants",
               [&] { loop([](const Tensors& v) { return Tensors{tile(v[0], {2})}; }); });
  expect_error(kInvalid, "int32 before",
               [&] { loop([](const Tensors&) { return Tensors{tensor({1.f})}; }); });
  expect_error(kInvalid, "gives 0 values", [&] { loop([](const Tensors&) { return Tensors(); }); });
}

TEST(Branches, RunOnlyTheChosenOne) {
  const auto chosen = [](const Tensor& i) {
    return switch_case(
        i, {[&] { return Tensors{i + 10}; }, [&] { return Tensors{floordiv(6, i)}; }})[0];
  };
  expect_close(both_ways(chosen, tensor(0)), tensor(10));
  expect_close(both_ways(chosen, tensor(-3)), tensor(-2));
  expect_error(kInvalid, "same dtypes", [] {
    trace_only([] { cond(true, [] { return tensor(1); }, [] { return tensor(1.f); }); });
  });
  expect_error(kInvalid, "scalar of bool",
               [] { cond(1, [] { return tensor(1); }, [] { return tensor(1); }); });
}

TEST(Scan, StacksTheStatesInTheOrderOfTheRows) {
  const auto digits = [](const Tensor& state, const Tensor& row) { return state * 10 + row; };
  const Tensor x = tensor({1, 2, 3});
  expect_close(both_ways([&](const Tensor& in) { return scan(digits, in, tensor(0)); }, x),
               tensor({1, 12, 123}));
  expect_close(
      both_ways([&](const Tensor& in) { return scan(digits, in, tensor(0), Direction::kReverse); },
                x),
      tensor({321, 32, 3}));
}

TEST(MapFn, KnowsItsResultsWithoutRows) {
  const Tensor none = map_fn([](const Tensor& row) { return tile(row > 0, {2}); }, zeros({0, 3}));
  expect_close(none, zeros({0, 6}, DType::kBool));
  expect_error(kInvalid, "as many rows",
               [] { map_fn([](const Tensors& rows) { return rows; }, {zeros({2}), zeros({3})}); });
}

TEST(TensorArray, T10_IsAValueThatMayGrow) {
  const auto grown = [](const Tensor& x) {
    const TensorArray one = TensorArray(DType::kFloat32, 1, {.dynamic_size = true}).write(0, x);
    const TensorArray three = one.write(2, one.read(0) + one.read(0));
    return concat({one.stack(), three.stack(), fill({1}, cast(three.size(), DType::kFloat32))}, 0);
  };
  expect_close(both_ways(grown, tensor(4.f)), tensor({4.f, 4.f, 0.f, 8.f, 3.f}));
  const TensorArray fixed = TensorArray(DType::kFloat32, 2).write(0, 1);
  expect_error(kInvalid, "2", [&] { (void)fixed.write(2, 1); });
  expect_error(kInvalid, "int32", [&] { (void)fixed.write(1, tensor(1)); });
  expect_error(kInvalid, "element_shape", [&] { (void)fixed.write(1, tensor({1.f})); });
}

TEST(Session, TrainsAGraphsOwnVariables) {
  const v1::Graph graph;
  const auto scope = graph.as_default();
  const Tensor x = v1::placeholder(DType::kFloat32, {}, "x");
  const Variable w(0.f);
  const Variable next(w + 1);
  const Gradient slope = gradients({square(w - x)}, {w})[0];
  const Tensor step = v1::group([&] { w.assign_sub(0.25 * slope); });

  const v1::Session session(graph);
  expect_error(StatusCode::kFailedPrecondition, "Variable", [&] { session.run({w}); });
  session.initialize_variables();
  for (int i = 0; i < 2; ++i) session.run({step}, {{x, tensor(8.f)}});
  const Tensors values = session.run({w, next});
  EXPECT_EQ(values[0].item<float>(), 6);
  EXPECT_EQ(values[1].item<float>(), 1);
  EXPECT_EQ(graph.variables().size(), 2);
  expect_error(kInvalid, "cannot feed", [&] { session.run({step}, {{x, tensor({1.f})}}); });
  expect_error(kInvalid, "session's graph", [&] { session.run({tensor(1)}); });
}

TEST(Trace, SeededCallsOfOneFunctionDifferAndStartOverWithTheSeed) {
  random::set_seed(1);
  const TracedFunction noise =
      trace([](const Tensors&) { return Tensors{random::uniform({4})}; }, {});
  const TracedFunction twice =
      trace([&](const Tensors&) { return Tensors{noise({})[0], noise({})[0]}; }, {});
  const Tensors first = twice({});
  EXPECT_NE(first[0].to_vector<float>(), first[1].to_vector<float>());
  random::set_seed(1);
  expect_close(twice({})[1], first[1]);
  random::set_seed({});
}

TEST(Module, FindsASharedVariableByEachOfItsPaths) {
  const Module root;
  const Variable w = root.add("encoder", Module()).add("a/w", Variable(1));
  root.add("decoder/top", Module()).add("w", w);
  EXPECT_EQ(root.variable("encoder/a/w"), w);
  EXPECT_EQ(root.variable("decoder/top/w"), w);
  expect_error(StatusCode::kNotFound, "decoder/w", [&] { root.variable("decoder/w"); });
}

}  // namespace
}  // namespace brook::testing
