// What each pass does to a program's listing.

#include "compile/compile.h"
#include "runtime/run.h"
#include "support/graphs.h"

namespace brook::testing {
namespace {

using compile::Options;

class Pass : public ::testing::Test {
 protected:
  std::string listing(Output fetch, Options options = {}) {
    options.fuse_maps = false;  // So that each op has a line.
    brook::Run eager;
    return compile::compile_request(*g.graph, {{&x, 1}, {&fetch, 1}}, options, eager).to_string();
  }

  // How often `word` occurs with `pass` off, and with it on.
  std::pair<int, int> effect(bool Options::* pass, Output fetch, std::string_view word) {
    Options without;
    without.*pass = false;
    return {count(listing(fetch, without), word), count(listing(fetch), word)};
  }

  static int count(const std::string& text, std::string_view word) {
    int found = 0;
    for (size_t at = text.find(word); at != std::string::npos; at = text.find(word, at + 1))
      ++found;
    return found;
  }

  static Outputs below_ten(TestGraph& g, const Outputs& v) {
    return {g.add("Less", {v[0], g.constant(tensor(10.F), {v[0]})})};
  }

  TestGraph g;
  Output x = g.placeholder(DType::kFloat32);
};

TEST_F(Pass, InlinesCalls) {
  const Output y = g.call({x}, [](TestGraph& f, auto& v) { return Outputs{f.add("Exp", v)}; })[0];
  EXPECT_EQ(effect(&Options::inline_calls, y, "call("), std::pair(1, 0));
}

TEST_F(Pass, DropsIdentities) {
  const Output y = g.add("Exp", {g.add("Identity", {g.add("StopGradient", {x})})});
  EXPECT_EQ(effect(&Options::drop_identities, y, "forward("), std::pair(3, 1));
}

TEST_F(Pass, FoldsConstants) {
  const Output y = g.add("Mul", {x, g.add("Exp", {g.constant(tensor(1.F))})});
  EXPECT_EQ(effect(&Options::fold_constants, y, "Exp("), std::pair(1, 0));
}

TEST_F(Pass, KeepsOnlyTheSideThatAConstantChooses) {
  const auto side = [](const char* op) {
    return [op](TestGraph& f, const Outputs& v) { return Outputs{f.add(op, v)}; };
  };
  const Output y = g.switched(g.constant(tensor(false)), {x}, side("Exp"), side("Tanh"))[0];
  const std::string text = listing(y);
  EXPECT_EQ(count(text, "Tanh("), 1) << text;
  EXPECT_EQ(count(text, "Exp(") + count(text, "switch(") + count(text, "if live"), 0) << text;
}

TEST_F(Pass, LeavesLargeAndFailingConstantsToTheRun) {
  const Output large = g.add("Fill", {g.constant(tensor({1000, 1000})), g.constant(tensor(1.F))});
  EXPECT_EQ(count(listing(large), "Fill("), 1);
  const Output zero = g.constant(tensor(0));
  EXPECT_EQ(count(listing(g.add("FloorDiv", {zero, zero})), "FloorDiv("), 1);
}

TEST_F(Pass, MergesPureTwinsButNotRandomOnes) {
  const Output y = g.add("Mul", {g.add("Exp", {x}), g.add("Exp", {x})});
  EXPECT_EQ(effect(&Options::merge_duplicates, y, "Exp("), std::pair(2, 1));
  const Output shape = g.constant(tensor({2}));
  const auto draw = [&] { return g.add("RandomUniform", {shape}, {{"dtype", DType::kFloat32}}); };
  EXPECT_EQ(count(listing(g.add("Sub", {draw(), draw()})), "RandomUniform("), 2);
}

TEST_F(Pass, DropsUnusedLoopVariablesAndCallOutputs) {
  const auto both = [](TestGraph& f, const Outputs& v) {
    return Outputs{f.add("Exp", {v[0]}), f.add("Tanh", {v[1]})};
  };
  EXPECT_EQ(effect(&Options::drop_unused, g.loop({x, x}, {}, below_ten, both)[0], "Tanh("),
            std::pair(1, 0));
  EXPECT_EQ(effect(&Options::drop_unused, g.call({x, x}, both)[0], "Tanh("), std::pair(1, 0));
}

TEST_F(Pass, ReadsAListBeforeChangingIt) {
  const Output any = g.constant(tensor(-1));
  const Output zero = g.constant(tensor(0));
  const Attrs attrs = {{"element_dtype", DType::kFloat32}};
  const Output list = g.add("TensorListFromTensor", {x, any});
  const Output changed = g.add("TensorListSetItem", {list, zero, x});
  const Output old = g.add("TensorListGetItem", {list, zero, any}, attrs);
  const Output y = g.add("Mul", {old, g.add("TensorListStack", {changed, any}, attrs)});
  const auto takes_list = [&](const Options& options) {
    const std::string text = listing(y, options);
    return text[text.find(',', text.find("TensorListSetItem(")) - 1] == '!';
  };
  EXPECT_FALSE(takes_list({.delay_updates = false}));
  EXPECT_TRUE(takes_list({}));
}

TEST_F(Pass, MemoizesOnlyWhatDependsOnVariablesAlone) {
  const Output w =
      g.add("ReadVariableOp", {g.resource_variable(DType::kFloat32)}, {{"dtype", DType::kFloat32}});
  const Output y =
      g.add("Mul", {x, g.add("Rsqrt", {g.add("AddV2", {w, g.constant(tensor(1.F))})})});
  EXPECT_EQ(effect(&Options::fold_variables, y, "memoized"), std::pair(0, 2));
}

TEST_F(Pass, AFrameLosesItsSwitchesAndMerges) {
  const auto body = [](TestGraph& f, const Outputs& v) { return Outputs{f.add("Exp", v)}; };
  const std::string text = listing(g.frame({x}, {}, below_ten, body)[0]);
  EXPECT_EQ(count(text, "loop("), 1) << text;
  EXPECT_EQ(count(text, "switch(") + count(text, "merge(") + count(text, "if live"), 0) << text;
}

TEST_F(Pass, ALongChainNeedsNoDeepStackAndFewSlots) {
  Output y = x;
  for (int i = 0; i < 50'000; ++i) y = g.add("Neg", {y});
  brook::Run eager;
  EXPECT_LT(compile::compile_request(*g.graph, {{&x, 1}, {&y, 1}}, {}, eager).num_slots, 8);
}

}  // namespace
}  // namespace brook::testing
