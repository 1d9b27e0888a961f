#include <thread>

#include "graph/apply.h"
#include "support/graphs.h"

namespace brook::testing {
namespace {

using std::chrono::milliseconds;

class Sessions : public ::testing::Test {
 protected:
  // Counts from 0 up to `x`, and so never ends if that is negative. Also adds to `handle`.
  Output counting_loop() {
    const auto condition = [](TestGraph& f, const Outputs& v) {
      return Outputs{f.add("NotEqual", {v[0], v[1]})};
    };
    const auto body = [](TestGraph& f, const Outputs& v) {
      const Output one = f.constant(tensor(1.F));
      return Outputs{f.add("AddV2", {v[0], one}, {}, {f.add("AssignAddVariableOp", {v[2], one})})};
    };
    assign(0);
    return g.loop({g.constant(tensor(0.F))}, {x, handle}, condition, body)[0];
  }
  void assign(float value) { run(session, {}, {{x, tensor(value)}}, {assignment}); }
  float variable() { return run(session, {read})[0].item<float>(); }

  TestGraph g;
  Output x = g.named("x").placeholder(DType::kFloat32);
  Output handle = g.resource_variable(DType::kFloat32);
  Output assignment = g.add("AssignVariableOp", {handle, x});
  Output read = g.add("ReadVariableOp", {handle}, {{"dtype", DType::kFloat32}});
  Session session{g.graph};
};

TEST_F(Sessions, AnyTensorMayBeFedAndCutsOffItsSources) {
  const Output middle = g.add("Exp", {x});
  expect_close(run(g, g.add("Neg", {middle}), {{middle, tensor(3.F)}}), tensor(-3.F));
}

TEST_F(Sessions, FeedsAndConstantsAreNeverOverwritten) {
  const Tensor fed = tensor({1.F, 2.F});
  const Output y = g.add("AddV2", {g.constant(tensor({5.F, 5.F})), g.add("Neg", {x})});
  for (int i = 0; i < 2; ++i) expect_close(run(session, {y}, {{x, fed}})[0], tensor({4.F, 3.F}));
  expect_close(fed, tensor({1.F, 2.F}));
}

TEST_F(Sessions, BadFeedsAreNamedAndTheSessionGoesOn) {
  const Output pair =
      g.named("pair").add("Placeholder", {}, {{"dtype", DType::kFloat32}, {"shape", Shape{2}}});
  const Output y = g.add("Neg", {pair});
  const Tensor good = tensor({1.F, 2.F});
  const std::pair<const char*, Feeds> cases[] = {
      {"in node 'pair'", {}},
      {"'pair:0' takes float32", {{pair, tensor({1, 2})}}},
      {"'pair:0' has shape [2]", {{pair, tensor(1.F)}}},
      {"more than once", {{pair, good}, {pair, good}}},
  };
  for (const auto& bad : cases) {
    expect_error(StatusCode::kInvalidArgument, bad.first, [&] { run(session, {y}, bad.second); });
    expect_close(run(session, {y}, {{pair, good}})[0], -good);
  }
}

TEST_F(Sessions, AnErrorNamesItsNodeAndTheCallsAroundIt) {
  const auto product = [](TestGraph& f, const Outputs& v) {
    return Outputs{f.named("product").add("MatMul", {v[0], v[0]})};
  };
  const Output y = g.named("layer").call({x}, product)[0];
  expect_error(StatusCode::kInvalidArgument,
               "in node 'product' (MatMul)\n  in function 'body'\n  in node 'layer'",
               [&] { run(session, {y}, {{x, ones({2, 3})}}); });
}

TEST_F(Sessions, AFaultyNodeMattersOnlyToARunThatReachesIt) {
  const Output faulty =
      g.graph->add_faulty({"odd", "Odd", {x}}, Error(StatusCode::kNotFound, "no op Odd")).output(0);
  expect_close(run(session, {x}, {{x, tensor(1.F)}})[0], tensor(1.F));
  expect_error(StatusCode::kNotFound, "no op Odd", [&] { run(session, {faulty}); });
}

TEST_F(Sessions, SeesNodesAddedOrChangedAfterARun) {
  const Output y = g.add("Neg", {g.constant(tensor(1.F))});
  expect_close(run(session, {y})[0], tensor(-1.F));
  expect_close(run(session, {g.add("Abs", {y})})[0], tensor(1.F));
  g.graph->set_input(*y.node, 0, g.constant(tensor(2.F)));
  expect_close(run(session, {y})[0], tensor(-2.F));
}

TEST_F(Sessions, EachHasItsOwnVariables) {
  assign(3);
  EXPECT_EQ(variable(), 3);
  expect_error(StatusCode::kFailedPrecondition, "", [&] { run(g, read); });
}

TEST_F(Sessions, WhatDependsOnVariablesAloneIsKeptUntilTheyChange) {
  const Output y = g.add("Neg", {g.add("Square", {read})});
  const auto value = [&] { return run(session, {y})[0]; };
  assign(3);
  const Tensor first = value();
  EXPECT_EQ(value_of(value()).data(), value_of(first).data());

  const Output increment = g.add("AssignAddVariableOp", {handle, g.constant(tensor(1.F))});
  for (float w = 4; w < 10; ++w) {
    run(session, {}, {}, {increment});
    expect_close(value(), tensor(-w * w));
  }
  expect_close(first, tensor(-9.F));
  const Tensor last = value();  // The variable kept changing, so nothing is kept any more.
  EXPECT_NE(value_of(value()).data(), value_of(last).data());
}

TEST_F(Sessions, ADeadlineEndsALoopAndTheSessionGoesOn) {
  const Output y = counting_loop();
  expect_error(StatusCode::kDeadlineExceeded, "5 ms",
               [&] { run(session, {y}, {{x, tensor(-1.F)}}, {}, {.timeout = milliseconds(5)}); });
  expect_close(run(session, {y}, {{x, tensor(3.F)}})[0], tensor(3.F));
}

TEST_F(Sessions, AnotherThreadMayCancelOrClose) {
  const Output y = counting_loop();
  std::atomic<bool> cancel = false;
  const std::function<void()> stops[] = {[&] { cancel = true; }, [&] { session.close(); }};
  for (const auto& stop : stops) {
    cancel = false;
    assign(0);
    const std::jthread runner([&] {
      expect_error(StatusCode::kCancelled, "",
                   [&] { run(session, {y}, {{x, tensor(-1.F)}}, {}, {.cancel = &cancel}); });
    });
    while (variable() == 0) std::this_thread::yield();
    stop();
  }
  expect_error(StatusCode::kCancelled, "closed", [&] { variable(); });
}

TEST_F(Sessions, ManyThreadsRunOneProgramAndLoseNoUpdate) {
  const Output y = counting_loop();
  {
    std::vector<std::jthread> threads;
    for (float n = 1; n <= 8; ++n) {
      threads.emplace_back([&, n] {
        for (int i = 0; i < 100; ++i)
          EXPECT_EQ(run(session, {y}, {{x, tensor(n)}})[0].item<float>(), n);
      });
    }
  }
  EXPECT_EQ(variable(), 100 * 36);
}

TEST_F(Sessions, FileAccessMayBeRefused) {
  const TempFolder folder;
  const Output print = g.add("PrintV2", {g.constant(tensor("text"))},
                             {{"output_stream", "file://" + folder / "log"}});
  Session confined(g.graph, {.may_access_file = [](const std::string&, bool) { return false; }});
  expect_error(StatusCode::kPermissionDenied, "may not write",
               [&] { run(confined, {}, {}, {print}); });
}

}  // namespace
}  // namespace brook::testing
