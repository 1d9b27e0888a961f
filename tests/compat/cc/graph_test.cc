// Building graphs: scopes, op classes, loops and gradients.

#include "checks.h"
#include "tensorflow/cc/framework/gradients.h"
#include "tensorflow/cc/ops/functional_ops.h"
#include "tensorflow/cc/ops/while_loop.h"

namespace tensorflow::ops {
namespace {

class CcGraph : public testing::Test {
 protected:
  Output GradientOf(const Output& y, const Output& x) {
    OutputList gradients = {Output()};
    root_.UpdateStatus(AddSymbolicGradients(root_, {y}, {x}, &gradients));
    return gradients[0];
  }

  Scope root_ = Scope::NewRootScope();
};

using Step = std::function<Output(const Scope&, Output)>;

// Applies `step` to `x` a number of times.
Output Iterate(const Scope& scope, int count, Output x, const Step& step) {
  const auto more = [&](const Scope& s, const OutputList& v, Output* goes_on) {
    *goes_on = Less(s, v[0], count);
    return s.status();
  };
  const auto body = [&](const Scope& s, const OutputList& v, OutputList* next) {
    *next = {Add(s, v[0], 1), step(s, v[1])};
    return s.status();
  };
  OutputList last(2);
  scope.UpdateStatus(BuildWhileLoop(scope, {Const(scope, 0), x}, more, body, "loop", &last));
  return last[1];
}

TEST_F(CcGraph, NamesAreThoseOfTheClassesMadeUnique) {
  const Output x = Const(root_, 1.f);
  const Scope layer = root_.NewSubScope("layer");
  const CompositeOpScopes whole = layer.GetCompositeOpScopes("whole");
  const std::pair<Output, std::string> cases[] = {
      {Neg(root_, x), "Negate:0"},
      {Neg(root_, x), "Negate_1:0"},
      {Stack(layer, {x, x}), "layer/Stack:0"},
      {Abs(layer.WithOpName("w", 2), x), "layer/w2:0"},
      {Abs(root_.NewSubScope("layer"), x), "layer_1/Abs:0"},
      {Abs(whole.child, x), "layer/whole/Abs:0"},
      {Abs(whole.last, x), "layer/whole:0"},
      {Add(layer, x, 2.f).operation.input(1), "layer/Const/Const:0"}};
  for (const auto& [output, name] : cases) EXPECT_EQ(output.name(), name);
}

TEST_F(CcGraph, AScopeGivesItsDependenciesAndDevice) {
  const Output x = Const(root_.WithOpName("x"), 1.f);
  const NoOp first(root_.WithOpName("first"));
  const Scope scope =
      root_.WithControlDependencies({first.operation}).WithDevice("/cpu:0").ColocateWith(x);
  const NodeDef& node = Abs(scope, x).node()->def();
  EXPECT_EQ(node.input(1), "^first");
  EXPECT_EQ(node.device(), "/cpu:0");
  EXPECT_EQ(node.attr().at("_class").list().s(0), "loc:@x");
}

TEST_F(CcGraph, TheFirstErrorIsKeptAndBuildingOnIsHarmless) {
  const Output bad = MatMul(root_.WithOpName("bad"), {{1.f, 2.f}}, {{1.f, 2.f}});
  EXPECT_EQ(Relu(root_, Split(root_, 0, bad, 2)[1]).node(), nullptr);
  EXPECT_EQ(bad.type(), DT_INVALID);
  EXPECT_TRUE(errors::IsInvalidArgument(root_.status()));
  EXPECT_TRUE(absl::StrContains(root_.status().message(), "'bad'"));
  std::vector<Tensor> results;
  EXPECT_TRUE(errors::IsInvalidArgument(ClientSession(root_).Run({bad}, &results)));
}

TEST_F(CcGraph, LiteralsBecomeConstants) {
  EXPECT_EQ(ValueOf(root_, Const(root_, {{1, 2}, {3, 4}})), "[1 2][3 4]");
  EXPECT_EQ(ValueOf(root_, Const(root_, 7.5, {2})), "7.5 7.5");
  EXPECT_EQ(ValueOf(root_, Const(root_, {1, 2}, {2, 1})), "[1][2]");
  EXPECT_EQ(ValueOf(root_, StringJoin(root_, {"a", {"b", "c"}}, StringJoin::Separator("-"))),
            "a-b a-c");
  EXPECT_EQ(Const<float>(root_, {1, 2}).type(), DT_FLOAT);
  Tensor source(1.f);
  const Output copy = Const(root_, source);
  source.scalar<float>()() = 2;
  EXPECT_EQ(ValueOf(root_, copy), "1");
  Const(root_, {{1, 2}, {3}});
  EXPECT_TRUE(errors::IsInvalidArgument(root_.status()));
}

TEST_F(CcGraph, ClassesTakeAttrsOfEachKindAndGiveLists) {
  const Output x = Const(root_, {{1.f, -2.f}, {3.f, 4.f}});
  EXPECT_EQ(ValueOf(root_, MatMul(root_, x, x, MatMul::TransposeA(true).TransposeB(true))),
            "[-5 15][-10 10]");
  EXPECT_EQ(ValueOf(root_, internal::LeakyRelu(root_, x)), "[1 -0.4][3 4]");
  const Output image = Reshape(root_, x, {1, 2, 2, 1});
  const Output pooled = MaxPool(root_, image, {1, 2, 1, 1}, {1, 1, 1, 1}, "VALID");
  EXPECT_EQ(ValueOf(root_, Squeeze(root_, pooled, Squeeze::Axis({0, 1}))), "[3][4]");
  EXPECT_EQ(ValueOf(root_, Unstack(root_, x, 2, Unstack::Axis(1))[1]), "-2 4");
  EXPECT_EQ(ValueOf(root_, TopK(root_, x, 1).indices), "[0][1]");
  EXPECT_EQ(ValueOf(root_, Concat(root_, {x, x}, 1)), "[1 -2 1 -2][3 4 3 4]");
  Reshape(root_, Placeholder(root_, DT_FLOAT, Placeholder::Shape({2, 3})), {5});
  EXPECT_FALSE(root_.ok());
}

TEST_F(CcGraph, NodeBuilderAddsAnyOp) {
  Node* node = nullptr;
  ASSERT_OK(NodeBuilder("t", "Squeeze")
                .Input(Const(root_, {{5}}).node())
                .Attr("squeeze_dims", {0})
                .Finalize(root_.graph(), &node));
  std::vector<int> axes;
  ASSERT_OK(GetNodeAttr(node->attrs(), "squeeze_dims", &axes));
  EXPECT_EQ(axes, std::vector<int>{0});
  EXPECT_EQ(ValueOf(root_, Output(node)), "5");
  EXPECT_TRUE(errors::IsNotFound(NodeBuilder("u", "Absent").Finalize(root_.graph(), &node)));
}

// SPEC.md T2.
TEST_F(CcGraph, TensorArrayGradHasTheMembersOfSpecT2) {
  const TensorArray array(root_, 1, DT_FLOAT);
  const Output flow = TensorArrayWrite(root_, array.handle, 0, 1.f, array.flow);
  const TensorArrayGrad grad(root_, array.handle, flow, "gradients");
  const Operation& operation = grad.operation;
  EXPECT_EQ(operation.node()->type_string(), "TensorArrayGradV3");
  EXPECT_TRUE(operation.input(0) == array.handle && operation.input(1) == flow);
  EXPECT_TRUE(grad.grad_handle == operation.output(0) && grad.flow_out == operation.output(1));
  EXPECT_EQ(grad.grad_handle.type(), DT_RESOURCE);
  EXPECT_EQ(grad.flow_out.type(), DT_FLOAT);

  const Output once = TensorArrayWrite(root_, grad.grad_handle, 0, 2.f, grad.flow_out);
  const Output twice = TensorArrayWrite(root_, grad.grad_handle, 0, 3.f, once);
  for (const auto& [source, sum] : {std::pair("gradients", "5"), {"gradients_1", "0"}}) {
    const TensorArrayGrad again(root_, array.handle, twice, source);
    EXPECT_EQ(
        ValueOf(root_, TensorArrayRead(root_, again.grad_handle, 0, again.flow_out, DT_FLOAT)),
        sum);
  }
}

TEST_F(CcGraph, GradientsComeToAnyOrderOrNotAtAll) {
  const Output x = Const(root_, 2.f);
  EXPECT_EQ(ValueOf(root_, GradientOf(GradientOf(Mul(root_, x, Square(root_, x)), x), x)), "12");
  EXPECT_TRUE(GradientOf(StopGradient(root_, x), x) == NoGradient());
  GradientOf(Const(root_, 1.f), x);
  EXPECT_TRUE(errors::IsInvalidArgument(root_.status()));
}

TEST_F(CcGraph, NestedLoopsUseAndDifferentiateWhatIsOutside) {
  const Output x = Const(root_, 5.f);
  const Output w = Sqrt(root_, 4.f);
  const Output y = Iterate(root_, 2, x, [&](const Scope& outer, Output a) {
    return Iterate(outer, 3, a, [&](const Scope& inner, Output b) { return Mul(inner, b, w); });
  });
  EXPECT_EQ(ValueOf(root_, y), "320");
  EXPECT_EQ(ValueOf(root_, GradientOf(y, x)), "64");
  EXPECT_EQ(ValueOf(root_, GradientOf(y, w)), "960");
}

TEST_F(CcGraph, ALoopMayGrowItsVariableButNotTakeGradientsInside) {
  const auto doubled = [](const Scope& s, Output a) { return Concat(s, {a, a}, 0); };
  EXPECT_EQ(ValueOf(root_, Iterate(root_, 2, Const(root_, {1}), doubled)), "1 1 1 1");
  const auto descend = [](const Scope& s, Output a) {
    OutputList slope(1);
    s.UpdateStatus(AddSymbolicGradients(s, {Square(s, a)}, {a}, &slope));
    return Sub(s, a, Mul(s, slope[0], 0.25f));
  };
  Iterate(root_, 3, Const(root_, 8.f), descend);
  EXPECT_TRUE(errors::IsUnimplemented(root_.status()));
}

TEST_F(CcGraph, ALoopUpdatesAVariableOnceInEachIteration) {
  const Variable total(root_, {}, DT_FLOAT);
  const Output last = Iterate(root_, 4, Const(root_, 0.f),
                              [&](const Scope& s, Output) { return AssignAdd(s, total, 1.f); });
  ClientSession session(root_);
  std::vector<Tensor> results;
  ASSERT_OK(session.Run({Assign(root_, total, 10.f)}, &results));
  ASSERT_OK(session.Run({last}, &results));
  ASSERT_OK(session.Run({total}, &results));
  EXPECT_EQ(results[0].scalar<float>()(), 14);
}

TEST_F(CcGraph, ALoopRefusesABodyOfAnotherType) {
  Iterate(root_, 1, Const(root_, 1.f),
          [](const Scope& s, Output a) { return Cast(s, a, DT_INT32); });
  EXPECT_TRUE(errors::IsInvalidArgument(root_.status()));
}

}  // namespace
}  // namespace tensorflow::ops
