#include "graph/graph.h"

#include "core/errors.h"
#include "graph/names.h"
#include "graph/shape_inference.h"
#include "support/graphs.h"

namespace brook::testing {
namespace {

Node& add_constant(Graph& graph, const std::string& name) {
  return graph.add({.name = name,
                    .op = "Const",
                    .attrs = {{"value", tensor({1.f, 2.f})}, {"dtype", DType::kFloat32}}});
}

TEST(Graph, FindsTensorsByName) {
  const auto graph = std::make_shared<Graph>();
  Node& node = add_constant(*graph, "a/b");
  EXPECT_EQ(graph->output("a/b"), node.output(0));
  EXPECT_EQ(graph->output("a/b:0"), node.output(0));
  expect_error(StatusCode::kOutOfRange, "a/b:1", [&] { graph->output("a/b:1"); });
  expect_error(StatusCode::kNotFound, "'c'", [&] { graph->output("c:0"); });
  expect_error(StatusCode::kInvalidArgument, "same name", [&] { add_constant(*graph, "a/b"); });
  EXPECT_EQ(graph->nodes().size(), 1);
}

TEST(Graph, ADeepChainNeedsNoDeepStack) {
  const auto graph = std::make_shared<Graph>();
  Node* last = &add_constant(*graph, "start");
  for (int i = 0; i < 100'000; ++i) {
    last = &graph->add({.name = format("n{}", i), .op = "Neg", .inputs = {last->output(0)}});
  }
  EXPECT_TRUE(std::ranges::equal(topological_order({&last, 1}), graph->nodes()));
  EXPECT_EQ(static_type(last->output(0)).shape, (PartialShape{2}));
}

TEST(Graph, InferenceGivesUpOnWhatMultipliesAtEachStep) {
  TestGraph g;
  Output sizes = g.add("Placeholder", {}, {{"dtype", DType::kInt32}, {"shape", Shape{0}}});
  Output text = g.constant(tensor("ab"));
  for (int i = 0; i < 8; ++i) {
    Outputs parts(100, sizes);
    parts.push_back(g.constant(tensor(0)));
    sizes = g.add("ConcatV2", parts);
    text = g.add("StringJoin", Outputs(100, text));
  }
  EXPECT_EQ(constant_as_shape(sizes), PartialShape());
  EXPECT_FALSE(constant_value(g.add("StringLength", {text})));
}

TEST(Graph, ACycleIsAnError) {
  const auto graph = std::make_shared<Graph>();
  Node& start = add_constant(*graph, "start");
  Node* a = &graph->add({.name = "a", .op = "Neg", .inputs = {start.output(0)}});
  Node& b = graph->add({.name = "b", .op = "Neg", .inputs = {a->output(0)}});
  graph->set_input(*a, 0, b.output(0));
  expect_error(StatusCode::kInvalidArgument, "cycle", [&] { topological_order({&a, 1}); });
}

TEST(NameTable, NamesClashWithoutRegardToCase) {
  NameTable names;
  names.mark_as_used("x_1");
  EXPECT_EQ(names.unique("x"), "x");
  EXPECT_EQ(names.unique("X", false), "X_2");
  EXPECT_EQ(names.unique("x"), "x_2");
}

TEST(Registry, ReadsAnOpsNotationOnceAndNamesTheOpIfItIsMalformed) {
  OpRegistry registry;
  registry.add("Good").input("xs: Tin").attr("Tin: list(type)").output("y: float");
  registry.add("Bad").input("x: T").attr("T: {half");
  for (int turn = 0; turn < 2; ++turn) {
    const OpDef& good = registry.at("Good");
    ASSERT_EQ(good.inputs.size(), 1);
    EXPECT_EQ(good.inputs[0].type_list_attr, "Tin");
    EXPECT_EQ(good.outputs.at(0).dtype, DType::kFloat32);
    expect_error(StatusCode::kInternal, "definition of Bad", [&] { registry.at("Bad"); });
  }
}

TEST(Registry, EveryOpHasAShapeRuleAndItsArgumentsNameItsAttrs) {
  for (const OpDef* def : op_registry().all()) {
    EXPECT_NE(def->shape_rule, nullptr) << def->name;
    for (const auto* args : {&def->inputs, &def->outputs}) {
      for (const ArgDef& arg : *args) {
        for (const std::string& attr : {arg.type_attr, arg.type_list_attr, arg.number_attr}) {
          EXPECT_TRUE(attr.empty() || def->find_attr(attr) != nullptr) << def->name << ": " << attr;
        }
      }
    }
  }
}

}  // namespace
}  // namespace brook::testing
