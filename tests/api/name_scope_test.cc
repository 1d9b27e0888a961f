#include <stdexcept>
#include <thread>

#include "brook/brook.h"
#include "support/testing.h"

namespace brook::testing {
namespace {

class NameScopeTest : public ::testing::Test {
 protected:
  static std::string opened(std::string_view name) { return NameScope(name).name(); }
  static std::string op_name() { return v1::name_of(exp(tensor(1.f))); }

  v1::Graph graph_;
  v1::Graph::Scope in_graph_ = graph_.as_default();
};

TEST_F(NameScopeTest, N1_OpsAndVariablesHaveHierarchicalNames) {
  const NameScope outer("model");
  const Variable w(tensor(2.f), {.name = "w"});
  v1::named(w * 3, "y");
  EXPECT_EQ(w.name(), "model/w");
  const v1::Session session(graph_);
  session.initialize_variables();
  expect_close(session.run({graph_.tensor("model/y:0")})[0], tensor(6.f));
}

TEST_F(NameScopeTest, N2_ScopesNestAndEndAlsoAfterAnException) {
  const NameScope a("a");
  try {
    const NameScope b("b");
    EXPECT_EQ(b.name(), "a/b/");
    throw std::runtime_error("leaving");
  } catch (const std::runtime_error&) {
    EXPECT_EQ(op_name(), "a/Exp:0");
  }
}

TEST_F(NameScopeTest, N3_AUsedNameGetsTheFirstFreeSuffix) {
  EXPECT_EQ(opened("a"), "a/");
  EXPECT_EQ(opened("a_2"), "a_2/");
  EXPECT_EQ(opened("a"), "a_1/");
  EXPECT_EQ(opened("a"), "a_3/");
  EXPECT_EQ(opened("a_1"), "a_1_1/");
}

TEST_F(NameScopeTest, N4_NamesClashWithoutRegardToCase) {
  EXPECT_EQ(opened("exp"), "exp/");
  EXPECT_EQ(op_name(), "Exp_1:0");
}

TEST_F(NameScopeTest, N5_TheNextNameCanBeToldWithoutUsingIt) {
  EXPECT_EQ(unique_name("a", false), "a");
  EXPECT_EQ(unique_name("a"), "a");
  EXPECT_EQ(unique_name("a", false), "a_1");
  EXPECT_EQ(opened("a"), "a_1/");
}

TEST_F(NameScopeTest, N6_AFinalSlashGivesTheWholeScope) {
  const std::string first = opened("a");
  const NameScope other("b");
  const NameScope again(first);
  EXPECT_EQ(op_name(), "a/Exp:0");
}

TEST_F(NameScopeTest, N7_AnEmptyNameIsTheRoot) {
  const NameScope a("a");
  const NameScope root("");
  EXPECT_EQ(op_name(), "Exp:0");
}

TEST_F(NameScopeTest, N8_FallsBackOnADefaultNameAndWorksInTheCurrentGraph) {
  EXPECT_EQ(NameScope("", "layer").name(), "layer/");
  EXPECT_EQ(NameScope("own", "layer").name(), "own/");
  const v1::Graph other;
  const auto in_other = other.as_default();
  EXPECT_EQ(NameScope("", "layer").name(), "layer/");
}

TEST_F(NameScopeTest, N9_AVariablesNameReflectsNameScopes) {
  const NameScope a("a");
  EXPECT_EQ(Variable(1.f, {.name = "v"}).name(), "a/v");
  EXPECT_EQ(Variable(1.f, {.name = "v"}).name(), "a/v_1");
}

TEST_F(NameScopeTest, RejectsWhatCannotNameANode) {
  expect_error(StatusCode::kInvalidArgument, "not a valid name", [] { opened("a b"); });
  expect_error(StatusCode::kInvalidArgument, "root scope", [] { opened("_a"); });
  const NameScope a("a");
  EXPECT_EQ(opened("_a"), "a/_a/");
}

TEST(NameScope, N10_EagerScopesHaveNoSuffixesAndEachFunctionHasItsOwnNames) {
  for (int i = 0; i < 2; ++i) {
    const NameScope a("a");
    EXPECT_EQ(Variable(1.f, {.name = "v"}).name(), "a/v");
    std::thread([] { EXPECT_EQ(NameScope::current(), ""); }).join();
    trace(
        [](const Tensors&) {
          EXPECT_EQ(NameScope("f").name(), "f/");
          EXPECT_EQ(NameScope("f").name(), "f_1/");
          return Tensors();
        },
        {});
  }
}

}  // namespace
}  // namespace brook::testing
