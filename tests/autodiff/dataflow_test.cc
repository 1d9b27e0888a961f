// Gradients through TensorFlow 1's frames, Switch and Merge, and TensorArrays.

#include <cmath>
#include <set>

#include "autodiff/helpers.h"
#include "graph/functional_ops.h"
#include "io/graph_def.h"
#include "support/graphs.h"

namespace brook::testing {
namespace {

constexpr DType kDouble = DType::kFloat64;

Output slope(Output y, Output x) {
  const Trace trace(y.node->graph().shared_from_this());
  return output_of(gradients({to_tensor(y)}, {to_tensor(x)})[0].dense());
}

// `count` iterations of `body`, which gets the counter, the state and the invariants.
Output iterate(TestGraph& g, Output count, Output start, Output state, Outputs invariants,
               const std::function<Output(TestGraph&, const Outputs&)>& body) {
  invariants.push_back(count);
  return g.frame(
      {start, state}, invariants,
      [](TestGraph& in, const Outputs& v) { return Outputs{in.add("Less", {v[0], v.back()})}; },
      [&](TestGraph& in, const Outputs& v) {
        const Output one = in.constant(tensor(1), {v[0]});
        return Outputs{in.add("AddV2", {v[0], one}), body(in, v)};
      })[1];
}

// Checks three derivatives of `y`, which must be x to the power `n`, at 1.1.
void expect_power(TestGraph& g, Output y, Output x, int n) {
  Session session(g.graph);
  double factor = 1;
  for (int order = 0; order <= 3; factor *= n - order++) {
    SCOPED_TRACE("order " + std::to_string(order));
    if (order > 0) y = slope(y, x);  // After the session has run.
    expect_close(run(session, {y}, {{x, tensor(1.1)}})[0],
                 tensor(factor * std::pow(1.1, n - order)));
  }
}

Output times(TestGraph& g, Output a, Output b) { return g.add("Mul", {a, b}); }

TEST(FrameGradient, OfAnyOrder) {
  TestGraph g;
  const Output x = g.placeholder(kDouble);
  const Output y = iterate(g, g.constant(tensor(4)), g.constant(tensor(0)), x, {x},
                           [](TestGraph& in, const Outputs& v) { return times(in, v[1], v[2]); });
  expect_power(g, y, x, 5);
}

TEST(FrameGradient, OfNestedFrames) {
  TestGraph g;
  const Output x = g.placeholder(kDouble);
  const Output zero = g.constant(tensor(0));
  const Output y =
      iterate(g, g.constant(tensor(4)), zero, x, {x, zero}, [](TestGraph& in, const Outputs& v) {
        return iterate(in, v[0], in.add("Sub", {v[0], v[0]}), v[1], {v[2]},
                       [](TestGraph& inner, const Outputs& u) { return times(inner, u[1], u[2]); });
      });
  expect_power(g, y, x, 1 + 0 + 1 + 2 + 3);
}

TEST(FrameGradient, OfBranchesInAFrame) {
  TestGraph g;
  const Output x = g.placeholder(kDouble);
  const Output y = iterate(
      g, g.constant(tensor(3)), g.constant(tensor(0)), x, {x}, [](TestGraph& in, const Outputs& v) {
        return in.switched(
            in.add("Equal", {v[0], in.constant(tensor(1), {v[0]})}), {v[1], v[2]},
            [](TestGraph& b, const Outputs& u) {
              return Outputs{b.add("Exp", {b.add("Log", {times(b, u[0], u[0])})})};
            },
            [](TestGraph& b, const Outputs& u) { return Outputs{times(b, u[0], u[1])}; })[0];
      });
  expect_power(g, y, x, 5);
}

TEST(FrameGradient, OfAFrameInABranchInAFrame) {
  TestGraph g;
  const Output x = g.placeholder(kDouble);
  const Output y = iterate(
      g, g.constant(tensor(4)), g.constant(tensor(0)), x, {x}, [](TestGraph& in, const Outputs& v) {
        return in.switched(
            in.add("Greater", {v[0], in.constant(tensor(1), {v[0]})}), {v[0], v[1], v[2]},
            [](TestGraph& b, const Outputs& u) {
              return Outputs{iterate(
                  b, u[0], b.add("Sub", {u[0], u[0]}), u[1], {u[2]},
                  [](TestGraph& inner, const Outputs& t) { return times(inner, t[1], t[2]); })};
            },
            [](TestGraph&, const Outputs& u) { return Outputs{u[1]}; })[0];
      });
  expect_power(g, y, x, 1 + 2 + 3);
}

TEST(FrameGradient, OfAWhileInAFrame) {
  TestGraph g;
  const Output x = g.placeholder(kDouble);
  const Output y = iterate(
      g, g.constant(tensor(3)), g.constant(tensor(0)), x, {x}, [](TestGraph& in, const Outputs& v) {
        return in.loop(
            {v[0], v[1]}, {v[2]},
            [](TestGraph& c, const Outputs& u) {
              return Outputs{c.add("Greater", {u[0], c.constant(tensor(0))})};
            },
            [](TestGraph& b, const Outputs& u) {
              return Outputs{b.add("Sub", {u[0], b.constant(tensor(1))}), times(b, u[1], u[2])};
            })[1];
      });
  expect_power(g, y, x, 1 + 0 + 1 + 2);
}

TEST(FrameGradient, CannotStartInsideTheLoop) {
  TestGraph g;
  const Output x = g.placeholder(kDouble);
  Output inside;
  iterate(g, g.constant(tensor(2)), g.constant(tensor(0)), x, {},
          [&](TestGraph& in, const Outputs& v) { return inside = times(in, v[1], v[1]); });
  expect_error(StatusCode::kUnimplemented, "inside a loop", [&] { slope(inside, x); });
}

TEST(WhileGradient, OfAnEagerOpRunsItAgainIfThatIsSafe) {
  const auto squared_twice = [](const Tensor& x, bool draws) {
    const std::vector<DType> dtypes = {DType::kInt32, kDouble};
    const FunctionPtr condition = TestGraph::function(dtypes, [](TestGraph& g, const Outputs& v) {
      return Outputs{g.add("Less", {v[0], g.constant(tensor(2))})};
    });
    const FunctionPtr body = TestGraph::function(dtypes, [&](TestGraph& g, const Outputs& v) {
      const Output factor =
          draws ? g.add("RandomUniform", {g.constant(tensor({1}))}, {{"dtype", kDouble}}) : v[1];
      return Outputs{g.add("AddV2", {v[0], g.constant(tensor(1))}), times(g, v[1], factor)};
    });
    return raw_op("While", {0, x}, {{"cond", condition}, {"body", body}})[1];
  };
  const Variable x(tensor(2.));
  GradientTape outer;
  GradientTape tape({.persistent = true});
  const Tensor y = squared_twice(x, false);
  expect_close(tape.gradient(y, x), tensor(32.));
  expect_close(outer.gradient(tape.gradient(y, x), x), tensor(48.));
  expect_error(StatusCode::kFailedPrecondition, "cannot run again",
               [&] { tape.gradient(squared_twice(x, true), x); });
}

TEST(SwitchGradient, IsZeroForAnUnswitchedInputOfTheOtherBranch) {
  TestGraph g;
  const Output x = g.placeholder(kDouble);
  const Output w = g.constant(tensor(3.));
  const Output sides = g.add("Switch", {x, g.add("Greater", {x, g.constant(tensor(0.))})});
  const Output by_w = slope(g.add("Merge", {sides, times(g, sibling(sides, 1), w)}), w);
  expect_close(run(g, by_w, {{x, tensor(2.)}}), tensor(2.));
  expect_close(run(g, by_w, {{x, tensor(-2.)}}), tensor(0.));
}

// x cubed, by way of an array that a loop reads three times.
Output cube_through_array(TestGraph& g, Output x, const Outputs& context = {}) {
  const Output zero = g.constant(tensor(0), context);
  const Output array = g.add("TensorArrayV3", {g.constant(tensor(1), context)},
                             {{"dtype", kDouble}, {"clear_after_read", false}});
  const Output flow = g.add("TensorArrayWriteV3", {array, zero, x, sibling(array, 1)});
  return iterate(g, g.constant(tensor(3), context), zero, g.constant(tensor(1.), context),
                 {array, zero, flow}, [](TestGraph& in, const Outputs& v) {
                   return times(
                       in, v[1],
                       in.add("TensorArrayReadV3", {v[2], v[3], v[4]}, {{"dtype", kDouble}}));
                 });
}

TEST(TensorArrayGradient, T9_NeedsNoSwitchToOldControlFlow) {
  TestGraph g;
  const Output x = g.placeholder(kDouble);
  expect_power(g, cube_through_array(g, x), x, 3);
}

TEST(TensorArrayGradient, OfAnArrayThatEachIterationMakes) {
  TestGraph g;
  const Output x = g.placeholder(kDouble);
  const Output y =
      iterate(g, g.constant(tensor(2)), g.constant(tensor(0)), x, {},
              [](TestGraph& in, const Outputs& v) { return cube_through_array(in, v[1], {v[0]}); });
  expect_power(g, y, x, 9);
}

TEST(TensorArrayGradient, T7_RequestsInOneRunDoNotCountDouble) {
  TestGraph g;
  const Output x = g.placeholder(kDouble);
  const Output y = cube_through_array(g, x);
  const Outputs both = {slope(y, x), slope(y, x)};
  Session session(g.graph);
  expect_all_close(run(session, both, {{x, tensor(2.)}}), {tensor(12.), tensor(12.)});
}

TEST(TensorArrayGradient, T7_TapesDoNotCountDoubleInAnEagerCall) {
  const FunctionPtr cube = TestGraph::function({kDouble}, [](TestGraph& g, const Outputs& x) {
    return Outputs{cube_through_array(g, x[0])};
  });
  const Tensor x = tensor(2.);
  {
    GradientTape tape({.persistent = true});
    tape.watch(x);
    const Tensor y = apply_call(cube, {x})[0];
    for (int i = 0; i < 3; ++i) expect_close(tape.gradient(y, x), tensor(12.));
  }
  GradientTape outer;
  GradientTape inner;
  outer.watch(x);
  inner.watch(x);
  const Tensor y = apply_call(cube, {x})[0];
  expect_close(outer.gradient(inner.gradient(y, x) + y, x), tensor(24.));
}

TEST(TensorArrayGradient, T7_DoesNotShareTheArraysOfAnImportedGradient) {
  TestGraph first;
  const Output x = first.named("x").placeholder(kDouble);
  const Output y = cube_through_array(first, x);
  const Output old_slope = slope(y, x);
  TestGraph g;
  io::import_graph_def(*g.graph, io::export_graph_def(*first.graph), io::Encoding::kBinary,
                       {.prefix = "old"});
  const auto imported = [&](Output output) { return g.graph->output("old/" + output.to_string()); };
  const Outputs both = {imported(old_slope), slope(imported(y), imported(x))};
  Session session(g.graph);
  expect_all_close(run(session, both, {{imported(x), tensor(2.)}}), {tensor(12.), tensor(12.)});
}

TEST(StackGradient, IsAnErrorRatherThanZero) {
  TestGraph g;
  const Output x = g.placeholder(kDouble);
  const Output other = g.placeholder(kDouble);
  const Output stack = g.add("StackV2", {g.constant(tensor(-1))}, {{"elem_type", kDouble}});
  const Output popped =
      g.add("StackPopV2", {stack}, {{"elem_type", kDouble}}, {g.add("StackPushV2", {stack, x})});
  const Output y = times(g, popped, other);
  expect_error(StatusCode::kUnimplemented, "through a stack", [&] { slope(y, x); });
  expect_close(run(g, slope(y, other), {{x, tensor(3.)}, {other, tensor(1.)}}), tensor(3.));
}

TEST(TensorArrayGradient, T8_TakesItsSourceFromItsNameScope) {
  TestGraph g;
  const Output x = g.placeholder(kDouble);
  const Output y = cube_through_array(g, x);
  slope(y, x);
  slope(y, x);
  const Trace trace(g.graph);
  const NameScope outer("outer");
  gradients({to_tensor(y)}, {to_tensor(x)});
  std::set<std::string> sources;
  for (const Node* node : g.graph->nodes()) {
    if (node->op() == "TensorArrayGradV3") sources.insert(node->attrs()["source"].as_string());
  }
  EXPECT_EQ(sources, (std::set<std::string>{"gradients", "gradients_1", "outer/gradients"}));
}

}  // namespace
}  // namespace brook::testing
