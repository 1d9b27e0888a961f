// The corners of dead tensors, frames and refs. tests/compile checks their nesting at random.

#include "support/graphs.h"

namespace brook::testing {
namespace {

constexpr StatusCode kInvalid = StatusCode::kInvalidArgument;

class ControlFlow : public ::testing::Test {
 protected:
  static Outputs below_four(TestGraph& g, const Outputs& v) {
    return {g.add("Less", {v[0], g.constant(tensor(4), {v[0]})})};
  }
  static Output next(TestGraph& g, Output i) {
    return g.add("AddV2", {i, g.constant(tensor(1), {i})});
  }
  static Outputs count_up(TestGraph& g, const Outputs& v) { return {next(g, v[0])}; }
  Output enter(Output value, bool is_constant = false) {
    return g.add("Enter", {value}, {{"frame_name", "loop"}, {"is_constant", is_constant}});
  }
  Output ref_variable() {
    return g.add("VariableV2", {}, {{"dtype", DType::kInt32}, {"shape", Shape{}}});
  }

  TestGraph g;
  Output zero = g.constant(tensor(0));
  Output two = g.constant(tensor(2));
  Output split = g.add("Switch", {two, g.constant(tensor(true))});
  Output dead = g.named("untaken").add("Identity", {split});
  Output live = g.add("Identity", {sibling(split, 1)});
};

TEST_F(ControlFlow, MergeGivesItsLiveInputAndItsIndex) {
  const Output merge = g.add("Merge", {dead, live});
  expect_close(run(g, merge), tensor(2));
  expect_close(run(g, sibling(merge, 1)), tensor(1));
}

TEST_F(ControlFlow, FetchingADeadTensorNamesIt) {
  expect_error(kInvalid, "'untaken:0' has no value", [&] { run(g, dead); });
}

TEST_F(ControlFlow, DeadnessFollowsControlEdgesExceptIntoMergeAndControlTrigger) {
  expect_error(kInvalid, "no value", [&] { run(g, g.constant(tensor(1), {dead})); });
  expect_close(run(g, g.add("Merge", {live}, {}, {dead})), tensor(2));
  expect_close(run(g, g.constant(tensor(1), {g.add("ControlTrigger", {}, {}, {dead})})), tensor(1));
}

TEST_F(ControlFlow, ADeadOpDoesNotRun) {
  expect_close(run(g, g.add("Merge", {g.add("FloorDiv", {dead, zero}), live})), tensor(2));
}

TEST_F(ControlFlow, ALoopOnDeadInputsGivesDeadOutputs) {
  for (const auto form : {&TestGraph::frame, &TestGraph::loop}) {
    const Output skipped = (g.*form)({dead}, {}, below_four, count_up)[0];
    expect_close(run(g, g.add("Merge", {skipped, live})), tensor(2));
  }
}

TEST_F(ControlFlow, AFrameWithoutLoopCondRunsWhileNextIterationIsLive) {
  const Output i = g.add("Merge", {enter(zero), {}}, {{"T", DType::kInt32}});
  const Output stopped = g.add("Switch", {i, below_four(g, {i})[0]});
  const Output step = g.add("AddV2", {sibling(stopped, 1), enter(g.constant(tensor(3)), true)});
  g.graph->set_input(*i.node, 1, g.add("NextIteration", {step}));
  expect_close(run(g, g.add("Exit", {stopped})), tensor(6));
}

TEST_F(ControlFlow, AFrameWithoutBackEdgesRunsOnce) {
  expect_close(run(g, g.add("Exit", {g.add("Mul", {enter(two), enter(two, true)})})), tensor(4));
}

TEST_F(ControlFlow, MalformedFramesAreRefused) {
  expect_error(kInvalid, "different frames", [&] { run(g, g.add("Mul", {enter(two), two})); });
  expect_error(kInvalid, "cannot be fetched", [&] { run(g, enter(two)); });
  expect_error(kInvalid, "no Enter", [&] { run(g, g.add("Exit", {two})); });
  const Output cycle = g.add("Neg", {{}}, {{"T", DType::kInt32}});
  g.graph->set_input(*cycle.node, 0, g.add("Neg", {cycle}));
  expect_error(kInvalid, "cycle", [&] { run(g, cycle); });
}

TEST_F(ControlFlow, CallsThatExpandWithoutBoundAreRefused) {
  const FunctionPtr large = TestGraph::function({}, [](TestGraph& inner, const Outputs&) {
    return Outputs{inner.named(std::string(1 << 20, 'a')).constant(tensor(1))};
  });
  const Output y = g.add(
      "Case", {zero}, {{"branches", std::vector(2000, large)}, {"Tout", large->result_dtypes()}});
  expect_error(StatusCode::kResourceExhausted, "calls expand", [&] { run(g, y); });
}

TEST_F(ControlFlow, CaseTakesItsLastBranchForAnIndexOutOfRange) {
  const Output index = g.placeholder(DType::kInt32);
  const auto same = [](TestGraph&, const Outputs& v) { return v; };
  const Output y = g.choose(index, {two}, {same, count_up})[0];
  for (const auto& [i, expected] : {std::pair(0, 2), {1, 3}, {-1, 3}, {9, 3}}) {
    expect_close(run(g, y, {{index, tensor(i)}}), tensor(expected));
  }
}

TEST_F(ControlFlow, OnlyALoweredBranchSkipsTheEffectsOfUnusedOutputs) {
  const auto body = [](TestGraph& f, const Outputs& v) {
    return Outputs{v[0], f.add("Identity", {v[0]}, {}, {f.add("AssignVariableOp", {v[1], v[0]})})};
  };
  const Output handle = g.resource_variable(DType::kInt32);
  for (const bool is_lowered : {false, true}) {
    Session session(g.graph);
    run(session,
        {g.branch(two, {two, handle}, body, body, {{"_lower_using_switch_merge", is_lowered}})[0]});
    expect_close(run(session, {g.add("VarIsInitializedOp", {handle})})[0], tensor(!is_lowered));
  }
}

TEST_F(ControlFlow, ARefIsReadWhenItsUserRuns) {
  const Output v = ref_variable();
  const Output assigned = g.add("Assign", {v, two});
  expect_close(run(g, g.add("Neg", {v}, {}, {assigned})), tensor(-2));
}

TEST_F(ControlFlow, AVariablesSnapshotShowsUpdatesOnlyToLaterUsers) {
  const Output v = ref_variable();
  const Output snapshot = g.add("Identity", {v});
  const Output update = g.add("AssignAdd", {v, two});
  const Output unordered = g.add("Neg", {snapshot});
  const Output later = g.add("Neg", {snapshot}, {}, {update});
  Session session(g.graph);
  run(session, {g.add("Assign", {v, two})});
  const std::vector<Tensor> results = run(session, {unordered, later, snapshot});
  expect_close(stack(results), tensor({-2, -4, 4}));
}

TEST_F(ControlFlow, ABranchSeesItsOwnUpdatesOfARefVariable) {
  const Output v = ref_variable();
  const Output yes = g.constant(tensor(true));
  const Output snapshot = sibling(g.add("Switch", {g.add("Identity", {v}), yes}), 1);
  const Output update = g.add("AssignAdd", {sibling(g.add("RefSwitch", {v, yes}), 1), live});
  Session session(g.graph);
  run(session, {g.add("Assign", {v, two})});
  expect_close(run(session, {g.add("Neg", {snapshot}, {}, {update})})[0], tensor(-4));
}

TEST_F(ControlFlow, ALoopSeesItsOwnUpdatesOfARefVariable) {
  const Output v = ref_variable();
  const auto square = [](TestGraph& f, const Outputs& in) {
    const Output squared = f.add("Square", {in[2]}, {}, {in[0]});
    return Outputs{f.add("Identity", {next(f, in[0])}, {}, {f.add("Assign", {in[1], squared})})};
  };
  const Output done = g.frame({zero}, {v, g.add("Identity", {v})}, below_four, square)[0];
  Session session(g.graph);
  run(session, {g.add("Assign", {v, two})});
  run(session, {done});
  expect_close(run(session, {v})[0], tensor(65536));
}

TEST_F(ControlFlow, FunctionalOpsRunEagerly) {
  const auto f = [](const TestGraph::Body& body) {
    return TestGraph::function({DType::kInt32}, body);
  };
  const FunctionPtr up = f(count_up);
  const FunctionPtr same = f([](TestGraph&, const Outputs& v) { return v; });
  const AttrValue out = std::vector{DType::kInt32};
  expect_close(raw_op("While", {tensor(1)}, {{"cond", f(below_four)}, {"body", up}})[0], tensor(4));
  expect_close(raw_op("PartitionedCall", {tensor(1)}, {{"f", up}, {"Tout", out}})[0], tensor(2));
  expect_close(raw_op("If", {tensor(""), tensor(1)},
                      {{"then_branch", up}, {"else_branch", same}, {"Tout", out}})[0],
               tensor(1));
  expect_close(
      raw_op("Case", {1, tensor(1)}, {{"branches", std::vector{same, up}}, {"Tout", out}})[0],
      tensor(2));
  expect_error(kInvalid, "must return", [&] {
    raw_op("PartitionedCall", {tensor(1)}, {{"f", f(below_four)}, {"Tout", out}});
  });
}

TEST_F(ControlFlow, ForVisitsARange) {
  const Attrs sum = {{"body", TestGraph::function({DType::kInt32, DType::kInt32},
                                                  [](TestGraph& f, const Outputs& v) {
                                                    return Outputs{f.add("AddV2", v)};
                                                  })}};
  expect_close(raw_op("For", {7, 0, -3, tensor(100)}, sum)[0], tensor(112));
  expect_error(kInvalid, "never leads", [&] { raw_op("For", {0, 7, 0, tensor(0)}, sum); });
}

}  // namespace
}  // namespace brook::testing
