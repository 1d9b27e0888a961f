#include "brook/variable_scope.h"

#include <algorithm>
#include <thread>

#include "brook/checkpoint.h"
#include "brook/control_flow.h"
#include "brook/function.h"
#include "brook/gradients.h"
#include "brook/name_scope.h"
#include "brook/optimizers.h"
#include "brook/v1.h"
#include "graph/tensor_impl.h"
#include "support/testing.h"

namespace brook::testing {
namespace {

using initializers::constant;

Variable get(const std::string& name = "w", const GetVariableOptions& options = {}) {
  return get_variable(name, {2}, options);
}

const Node& node_of(const Tensor& tensor) { return *output_of(tensor).node; }

std::string op_name() { return v1::name_of(v1::named(0, "c")); }

class Scopes : public ::testing::Test {
 protected:
  Tensor initial(const Tensor& fetch) {
    session.initialize_variables();
    return session.run({fetch})[0];
  }

  v1::Graph graph;
  v1::Session session{graph};
  v1::Graph::Scope in_graph{graph};
};

TEST_F(Scopes, V1_V2_OpenAVariableScopeAndANameScope) {
  const VariableScope a("a");
  const VariableScope b("b");
  EXPECT_EQ(b.name(), "a/b");
  EXPECT_EQ(get().name(), "a/b/w");
  EXPECT_EQ(op_name(), "a/b/c:0");
}

TEST_F(Scopes, N9_GetVariableIgnoresNameScopes) {
  const NameScope outer("10");
  const VariableScope inner("30");
  EXPECT_EQ(Variable(5, {.name = "p"}).name(), "10/30/p");
  EXPECT_EQ(get("q").name(), "30/q");
}

TEST_F(Scopes, V3_ANameIsUsedAsGivenAndAKeptScopeBringsItsSettings) {
  const ScopeSettings net = VariableScope("net", {.dtype = DType::kFloat64}).settings();
  {
    const VariableScope again("net");
    EXPECT_EQ(get("a").name(), "net/a");
    EXPECT_EQ(op_name(), "net_1/c:0");
  }
  const VariableScope unrelated("unrelated", {.dtype = DType::kInt32});
  const VariableScope kept(net);
  const Variable w = get();
  EXPECT_EQ(w.name(), "net/w");
  EXPECT_EQ(w.dtype(), DType::kFloat64);
}

TEST_F(Scopes, V4_DefaultNamesAreUniqueAndStartOverWithTheirParent) {
  const auto layers = [](Reuse reuse) {
    const VariableScope net("net", {.default_name = "ignored", .reuse = reuse});
    std::vector<Variable> made;
    for (int i = 0; i < 2; ++i) {
      const VariableScope layer("", {.default_name = "layer"});
      made.push_back(get());
    }
    return made;
  };
  const std::vector<Variable> first = layers(Reuse::kNo);
  EXPECT_EQ(first[0].name(), "net/layer/w");
  EXPECT_EQ(first[1].name(), "net/layer_1/w");
  EXPECT_TRUE(layers(Reuse::kYes) == first);
  EXPECT_EQ(VariableScope("", {.default_name = "net"}).name(), "net_1");
  expect_error(StatusCode::kInvalidArgument, "needs a name",
               [] { VariableScope("", {.default_name = "layer", .reuse = Reuse::kYes}); });
}

TEST_F(Scopes, V5_N8_ValuesChooseTheGraph) {
  const v1::Graph other;
  const Tensor x = (v1::Graph::Scope(other), v1::placeholder(DType::kFloat32));
  {
    const VariableScope scope("net", {.values = {x, tensor(1)}});
    get();
  }
  EXPECT_EQ(other.variables().size(), 1);
  EXPECT_TRUE(graph.variables().empty());
  expect_error(StatusCode::kInvalidArgument, "same graph",
               [&] { VariableScope("net", {.values = {x, v1::placeholder(DType::kFloat32)}}); });
}

TEST_F(Scopes, V6_AskingTwiceIsAnErrorThatNamesTheFirstPlace) {
  const VariableScope scope("net");
  const int line = __LINE__ + 1;
  get_variable("w", {2});
  expect_error(StatusCode::kAlreadyExists, "net/w already exists", [] { get(); });
  expect_error(StatusCode::kAlreadyExists, "first defined at " __FILE__ ":" + std::to_string(line),
               [] { get(); });
}

TEST_F(Scopes, V7_ReuseReachesSubscopesAndEndsWithItsScope) {
  const auto in_head = [](const std::string& name) { return VariableScope("head"), get(name); };
  {
    const VariableScope net("net");
    const Variable w = in_head("w");
    net.reuse_variables();
    EXPECT_TRUE(in_head("w") == w);
    expect_error(StatusCode::kNotFound, "net/head/b does not exist", [&] { in_head("b"); });
  }
  const VariableScope net("net");
  EXPECT_EQ(in_head("b").name(), "net/head/b");
}

TEST_F(Scopes, V8_AutomaticReuseMakesOnceAndChecksShapeAndDType) {
  const VariableScope net("net", {.reuse = Reuse::kAuto});
  const VariableScope head("head");
  const Variable w = get();
  EXPECT_TRUE(get_variable("w").variable() == w);
  expect_error(StatusCode::kInvalidArgument, "shape is [2], not [3]",
               [] { get_variable("w", {3}); });
  expect_error(StatusCode::kInvalidArgument, "dtype", [] { get("w", {.dtype = DType::kFloat64}); });
  expect_error(StatusCode::kInvalidArgument, "fully defined",
               [] { get_variable("b", {kUnknown}); });
}

TEST_F(Scopes, V9_V14_TheNearestInitializerAndDTypeWin) {
  const Tensor glorot = initial(get_variable("g", {60, 90}));
  const Variable count = get("n", {.dtype = DType::kInt32});
  expect_close(initial(count), tensor({0, 0}));
  const VariableScope net("net", {.initializer = constant(3), .dtype = DType::kFloat64});
  const VariableScope head("head");
  expect_close(initial(get("a")), tensor({3., 3.}));
  expect_close(initial(get("b", {.dtype = DType::kInt32, .initializer = constant(5)})),
               tensor({5, 5}));
  expect_close(initial(get("c", {.initial_value = tensor({7, 8})})), tensor({7, 8}));
  EXPECT_NEAR(*std::ranges::max_element(glorot.values<float>()), 0.195, 0.005);
}

TEST_F(Scopes, V10_ARegularizerAddsOneLossForEachVariable) {
  get("outside", {.initializer = constant(1), .regularizer = regularizers::l1(1)});
  const VariableScope net(
      "net",
      {.initializer = constant(1.5), .regularizer = regularizers::l2(1), .reuse = Reuse::kAuto});
  get();
  get();
  get("free", {.regularizer = [](const Tensor&) { return Tensor(); }, .trainable = false});
  const VariableStore store = VariableStore::current();
  expect_close(initial(stack(store.regularization_losses())), tensor({2.F, 4.5F}));
  expect_close(initial(store.regularization_loss("net")), tensor(4.5F));
  EXPECT_EQ(store.variables("net").size(), 2);
  EXPECT_EQ(store.trainable_variables("net").size(), 1);
  EXPECT_TRUE(store.variables("ne").empty());
}

TEST_F(Scopes, V11_ReadsArePlacedOnTheCachingDevice) {
  EXPECT_EQ(node_of(get()).spec().device, "");
  const VariableScope net("net", {.caching_device = "/device:CPU:1"});
  const VariableScope head("head");
  const Variable w = get();
  EXPECT_EQ(node_of(w).spec().device, "/device:CPU:1");
  expect_close(initial(gradients({w * 3}, {w})[0].dense()), tensor({3.F, 3.F}));
}

TEST_F(Scopes, V12_PartsReadAsOneAndAreSharedOnlyWithTheSamePartitioning) {
  const VariableScope net("net", {.partitioner = fixed_size_partitioner(2), .reuse = Reuse::kAuto});
  const Tensor rows = tensor({1.F, 2.F, 3.F, 4.F, 5.F}, {5, 1});
  const Weight w = get_variable("w", {5, 1}, {.initial_value = rows});
  ASSERT_EQ(w.parts().size(), 2);
  EXPECT_EQ(w.name(), "net/w");
  EXPECT_EQ(w.parts()[1].name(), "net/w/part_1");
  EXPECT_EQ(w.parts()[0].shape(), PartialShape({3, 1}));
  expect_close(initial(w), rows);
  EXPECT_TRUE(get_variable("w").parts() == w.parts());
  EXPECT_TRUE(get_variable("scalar", {}).is_variable());
  expect_error(StatusCode::kFailedPrecondition, "partitioned", [&] { w.variable(); });
  expect_error(StatusCode::kInvalidArgument, "partitioning",
               [] { get_variable("w", {5, 1}, {.partitioner = fixed_size_partitioner(3)}); });
  const auto both = [](const Shape&, DType) { return std::vector<int64_t>{2, 2}; };
  expect_error(StatusCode::kInvalidArgument, "one axis",
               [&] { get_variable("x", {4, 4}, {.partitioner = both}); });
}

TEST_F(Scopes, V13_AnInnerCustomGetterWrapsTheOuterOne) {
  const auto frozen = [](const Getter& next, VariableRequest request) {
    EXPECT_EQ(request.name, "net/head/w");
    EXPECT_EQ(request.options.dtype, DType::kFloat32);
    request.options.trainable = false;
    return next(request) + 1;
  };
  const auto scaled = [](const Getter& next, const VariableRequest& r) { return next(r) * 10; };
  const VariableScope net("net", {.initializer = constant(2), .custom_getter = frozen});
  const VariableScope head("head", {.custom_getter = scaled});
  expect_close(initial(get_variable("w", {2})), tensor({30.F, 30.F}));
  EXPECT_TRUE(VariableStore::current().trainable_variables().empty());
}

TEST_F(Scopes, V15_UseResourceChoosesTheKind) {
  EXPECT_EQ(node_of(get().handle()).op(), "VarHandleOp");
  const VariableScope net("net", {.use_resource = false});
  const VariableScope head("head");
  const Variable w = get();
  EXPECT_EQ(node_of(w.handle()).op(), "VariableV2");
  expect_error(StatusCode::kFailedPrecondition, "net/head/w", [&] { session.run({w}); });
  initial(v1::group([&] {
    w.assign({4, 6});
    w.assign_add(w * 2);
    w.scatter_sub({1}, {8});
  }));
  expect_close(session.run({w})[0], tensor({12.F, 10.F}));
}

TEST_F(Scopes, V16_AConstraintFollowsAnUpdateAndSkipsSubscopes) {
  const VariableScope net("net", {.constraint = constraints::non_negative()});
  const Variable w = get_variable("w", {3}, {.initial_value = tensor({-3.F, 0.25F, 2.F})});
  const Tensor step = nn::SGD(0.5).apply(gradients({reduce_sum(w)}, {w}), {w});
  expect_close(initial(w), tensor({-3.F, 0.25F, 2.F}));
  session.run({step});
  expect_close(session.run({w})[0], tensor({0.F, 0.F, 1.5F}));
  const VariableScope head("head");
  EXPECT_FALSE(get().options().constraint);
}

TEST_F(Scopes, V17_WithoutAnAuxiliaryNameScopeOnlyVariablesArePrefixed) {
  const NameScope ops("ops");
  const VariableScope net("net", {.auxiliary_name_scope = false});
  EXPECT_EQ(get().name(), "net/w");
  EXPECT_EQ(op_name(), "ops/c:0");
}

TEST_F(Scopes, V18_WrongTypesDoNotCompileAndWrongNamesLeaveNoScopeOpen) {
  static_assert(!std::is_constructible_v<VariableScope, int>);
  expect_error(StatusCode::kInvalidArgument, "valid name", [] { VariableScope("what?"); });
  expect_error(StatusCode::kNotFound, "does not exist", [] {
    const VariableScope scope("net", {.reuse = Reuse::kYes});
    get();
  });
  EXPECT_EQ(get().name(), "w");
}

TEST_F(Scopes, V21_ASaverMatchesByNameWhateverThePartitioning) {
  const TempFolder folder;
  const Tensor rows = tensor({1.F, 2.F, 3.F});
  const Partitioner halves = fixed_size_partitioner(2);
  initial(get_variable("table", {3}, {.initial_value = rows, .partitioner = halves}));
  Saver(graph.variables()).save(folder / "model", &session);

  const v1::Graph other;
  const auto in_other = other.as_default();
  const Weight table = get_variable("table", {3}, {.partitioner = fixed_size_partitioner(3)});
  const v1::Session restored(other);
  Saver(other.variables()).restore(folder / "model", &restored);
  expect_close(restored.run({table})[0], rows);
}

TEST_F(Scopes, EachGraphAndThreadHasItsOwnCurrentScope) {
  const VariableScope net("net");
  std::thread([&] { EXPECT_EQ((v1::Graph::Scope(graph), get().name()), "w"); }).join();
  const v1::Graph other;
  EXPECT_EQ((v1::Graph::Scope(other), get().name()), "w");
  EXPECT_EQ(get().name(), "net/w");
}

TEST_F(Scopes, AVariableThatIsMadeInALoopBelongsToTheGraph) {
  const VariableScope net("net", {.initializer = constant(2)});
  const Tensor power = while_loop(
      [](const Tensors& x) { return x[0] < 10; },
      [](const Tensors& x) { return Tensors{x[0] * get_variable("w", {})}; }, {tensor(1.F)})[0];
  expect_close(initial(power), tensor(16.F));
  EXPECT_EQ(graph.variables().at(0).name(), "net/w");
}

TEST(EagerScopes, V19_V20_ReuseIsAutomaticAndVariablesAreResources) {
  const VariableScope scope(VariableStore(), "net", {.reuse = Reuse::kYes, .use_resource = false});
  const Variable w = get("w", {.initializer = constant(6)});
  EXPECT_TRUE(get() == w);
  EXPECT_EQ(w.handle().dtype(), DType::kResource);
  expect_close(w, tensor({6.F, 6.F}));
}

TEST(EagerScopes, TracesOfAFunctionShareAStore) {
  const VariableStore store;
  const auto scaled = [&](Reuse reuse) {
    return function([&store, reuse](const Tensor& x) {
      const VariableScope scope(store, "net", {.regularizer = regularizers::l2(1), .reuse = reuse});
      return x * get_variable("w", {}, {.initializer = constant(3)});
    });
  };
  const auto shared = scaled(Reuse::kAuto);
  expect_close(shared(tensor(2.F)), tensor(6.F));
  store.variable("net/w").assign(4);
  expect_close(shared(tensor({1.F, 2.F})), tensor({4.F, 8.F}));
  expect_close(store.regularization_loss(), tensor(16.F));
  EXPECT_EQ(store.variables().size(), 1);
  expect_error(StatusCode::kAlreadyExists, "first defined at",
               [&] { scaled(Reuse::kNo)(tensor(1.F)); });
}

TEST(EagerScopes, ThreadsThatRaceGetOneVariable) {
  const VariableStore store;
  std::vector<Variable> got(4);
  std::vector<std::jthread> threads;
  for (Variable& w : got) {
    threads.emplace_back([&] { w = (VariableScope(store, "net"), get_variable("w", {300, 300})); });
  }
  threads.clear();
  EXPECT_TRUE(got == std::vector(4, store.variable("net/w")));
}

TEST(EagerScopes, AWeightIsASourceOfGradients) {
  const VariableStore store;
  const VariableScope scope(store, "net", {.initializer = initializers::constant(3)});
  const Weight whole = get_variable("whole", {2});
  const Weight parts = get_variable("parts", {3}, {.partitioner = fixed_size_partitioner(2)});
  GradientTape tape({.persistent = true, .watch_variables = false});
  tape.watch(whole);
  tape.watch(parts.parts());
  const Tensor loss = reduce_sum(square(whole)) + reduce_sum(5 * parts.parts()[1]);
  expect_close(tape.gradient(loss, whole), tensor({6.f, 6.f}));
  expect_close(tape.gradient(loss, parts), tensor({0.f, 0.f, 5.f}));
  EXPECT_EQ(tape.gradient(loss, {whole, parts.parts()[0]}).size(), 2);
  expect_error(StatusCode::kFailedPrecondition, "parts()", [&] { tape.watch(parts); });
}

TEST(EagerScopes, PartsAreGatheredFromAndAssignedAsOne) {
  const Tensor table = random_tensor(DType::kFloat32, {7, 4});
  const Tensor ids = tensor({6, 0, 3, 3, 2, 5}, {2, 3});
  for (const int axis : {0, 1}) {
    const VariableScope scope(VariableStore(), "",
                              {.partitioner = variable_axis_size_partitioner(60, axis)});
    const Weight w = get_variable("table", {7, 4});
    EXPECT_EQ(w.parts().size(), axis == 0 ? 3 : 2);
    w.assign(table);
    GradientTape tape;
    const Tensor rows = w.gather(ids);
    expect_close(rows, gather(table, ids));
    EXPECT_TRUE(tape.gradient(rows, w.parts())[1].is_sparse());
    expect_error(StatusCode::kInvalidArgument, "", [&] { w.gather({7}); });
  }
}

}  // namespace
}  // namespace brook::testing
