// Which kernels a run takes, and what becomes of them when their assumptions fail.

#include "core/errors.h"
#include "core/memory_limit.h"
#include "runtime/profile.h"
#include "support/graphs.h"

namespace brook::testing {
namespace {

using Ints = std::vector<int64_t>;
constexpr DType kFloat = DType::kFloat32;

class Fusion : public ::testing::Test {
 protected:
  Output weights(const Shape& shape) { return g.constant(random_tensor(kFloat, shape, {2, 0.5})); }
  Output ints(const std::vector<int32_t>& items, const Shape& shape) {
    return g.constant(reshape(tensor(items), shape));
  }
  Output read(Output handle) { return g.add("ReadVariableOp", {handle}, {{"dtype", kFloat}}); }
  void assign(Output handle, const Tensor& value) {
    run(session, {}, {}, {g.add("AssignVariableOp", {handle, g.constant(value)})});
  }
  Output convolve(Output image, const Shape& filter) {
    return g.add("Conv2D", {image, weights(filter)},
                 {{"strides", Ints{1, 1, 1, 1}}, {"padding", "VALID"}});
  }
  Tensor result(Output fetch, const Tensor& input) {
    return run(session, {fetch}, {{x, input}})[0];
  }

  std::string steps(const Outputs& fetches, const Shape& input) {
    Profile profile;
    run(session, fetches, {{x, random_tensor(kFloat, input)}}, {}, {.profile = &profile});
    std::string text;
    for (const Profile::Entry& entry : profile.entries())
      text += (text.empty() ? "" : " ") + entry.op;
    return text;
  }

  TestGraph g;
  Output x = g.placeholder(kFloat);
  Session session{g.graph};
};

TEST_F(Fusion, AResidualBlockIsOneStep) {
  Output y = convolve(g.add("Pad", {x, ints({0, 0, 1, 1, 1, 1, 0, 0}, {4, 2})}), {3, 3, 4, 4});
  y = g.add("FusedBatchNormV3", {y, weights({4}), weights({4}), weights({4}), weights({4})},
            {{"is_training", false}});
  y = g.add("Relu", {g.add("AddV2", {x, y})});
  EXPECT_EQ(steps({y}, {2, 5, 5, 4}), "{Conv2D FusedBatchNormV3 AddV2 Relu}");
}

TEST_F(Fusion, AnInvertedResidualBlockIsOneStepWhereItsImagesAreLarge) {
  const Output w = g.resource_variable(kFloat);
  Output y = g.add("Relu6", {g.add("BiasAdd", {convolve(x, {1, 1, 8, 48}), weights({48})})});
  y = g.add("DepthwiseConv2dNative", {y, read(w)},
            {{"strides", Ints{1, 1, 1, 1}}, {"padding", "SAME"}});
  y = convolve(g.add("Relu6", {g.add("Mul", {y, weights({48})})}), {1, 1, 48, 8});
  y = g.add("AddV2", {x, g.add("Mul", {y, weights({8})})});
  for (uint64_t seed = 0; seed < 8; ++seed) {
    assign(w, random_tensor(kFloat, {3, 3, 48, 1}, {seed}));
    if (seed == 0) {
      EXPECT_EQ(steps({y}, {1, 60, 60, 8}), "{Conv2D DepthwiseConv2dNative Conv2D}");
      EXPECT_EQ(steps({y}, {1, 6, 6, 8}),
                "VarHandleOp ReadVariableOp {Conv2D BiasAdd Relu6} {DepthwiseConv2dNative Mul "
                "Relu6} {Conv2D Mul AddV2}");
    }
    Session plain(g.graph, {.passes = {.fuse_products = false}});
    run(plain, {}, {},
        {g.add("AssignVariableOp", {w, g.constant(random_tensor(kFloat, {3, 3, 48, 1}, {seed}))})});
    const Tensor input = random_tensor(kFloat, {1, 60, 60, 8});
    expect_close(result(y, input), run(plain, {y}, {{x, input}})[0], 1e-5);
  }
  expect_error(StatusCode::kInvalidArgument, "(Conv2D)", [&] { result(y, ones({1, 60, 60, 3})); });
}

TEST_F(Fusion, ASeparableBlockKeepsAResidualFromInsideIt) {
  const auto depthwise = [&](Output image) {
    return g.add("DepthwiseConv2dNative", {image, weights({3, 3, 32, 1})},
                 {{"strides", Ints{1, 1, 1, 1}}, {"padding", "SAME"}});
  };
  const Output expanded = convolve(x, {1, 1, 32, 32});
  const Output filtered = depthwise(x);
  const Tensor input = random_tensor(kFloat, {1, 64, 64, 32});
  Session plain(g.graph, {.passes = {.fuse_products = false}});
  for (const Output y : {g.add("AddV2", {depthwise(expanded), expanded}),
                         g.add("AddV2", {convolve(filtered, {1, 1, 32, 32}), filtered})}) {
    expect_close(result(y, input), run(plain, {y}, {{x, input}})[0], 1e-5);
  }
}

TEST_F(Fusion, WeightsThatFoundNoRoomArePackedByALaterRun) {
  const Output y = g.add("Relu", {g.add("MatMul", {x, weights({512, 512})})});
  {
    const MemoryLimit half_of_the_weights(512 << 10);
    EXPECT_TRUE(steps({y}, {1, 512}).ends_with("MatMul Relu"));
  }
  EXPECT_EQ(steps({y}, {1, 512}), "{MatMul Relu}");
}

TEST_F(Fusion, AResidualIsOverwrittenOnlyIfNothingElseReadsIt) {
  const Output residual = g.add("Exp", {x});
  const Output first = g.add("AddV2", {convolve(residual, {1, 1, 20, 20}), residual});
  const Output second = g.add("AddV2", {convolve(x, {1, 1, 20, 20}), residual});
  const Output y = g.add("AddV2", {convolve(second, {1, 1, 20, 20}), first});
  const Tensor input = random_tensor(kFloat, {2, 9, 9, 20});
  Session plain(g.graph, {.passes = {.fuse_products = false}});
  expect_close(result(y, input), run(plain, {y}, {{x, input}})[0], 1e-5);
}

TEST_F(Fusion, AMaxPoolAbsorbsAPadOnlyIfNoElementIsNegative) {
  const auto pooled = [&](Output image, int32_t padding) {
    const Output padded = g.add("Pad", {image, ints({0, 0, padding, 1, 1, 1, 0, 0}, {4, 2})});
    return g.add(
        "MaxPool", {padded},
        {{"ksize", Ints{1, 3, 3, 1}}, {"strides", Ints{1, 2, 2, 1}}, {"padding", "VALID"}});
  };
  const Output y = pooled(g.add("Relu", {x}), 2);
  EXPECT_EQ(steps({y}, {1, 6, 7, 4}), "Relu MaxPool");
  EXPECT_EQ(steps({pooled(g.add("Relu", {x}), 3)}, {1, 6, 7, 4}), "Relu Pad MaxPool");
  EXPECT_EQ(steps({pooled(x, 1)}, {1, 6, 7, 4}), "Pad MaxPool");
  Session plain(g.graph, {.passes = {.absorb_padding = false}});
  const Tensor input = random_tensor(kFloat, {1, 6, 7, 4});
  expect_close(result(y, input), run(plain, {y}, {{x, input}})[0], 0);
}

TEST_F(Fusion, AReluAndABiasAreDifferentiatedBeforeUnpooling) {
  for (const int64_t size : {2, 3}) {
    const Attrs window = {
        {"ksize", Ints{1, size, size, 1}}, {"strides", Ints{1, 2, 2, 1}}, {"padding", "SAME"}};
    const Output active = g.add("Relu", {g.add("Sub", {x, g.constant(tensor(0.5F))})});
    const Output pooled = g.add("MaxPool", {active}, window);
    const Output spread = g.add("MaxPoolGrad", {active, pooled, g.add("Cos", {pooled})}, window);
    const Output dx = g.add("ReluGrad", {spread, active});
    const Outputs fetches = {dx, g.add("BiasAddGrad", {dx})};
    const std::string text = steps(fetches, {2, 7, 6, 19});
    EXPECT_LT(text.find("ReluGrad"), text.find("MaxPoolGrad")) << text;
    const Feeds feeds = {{x, random_tensor(kFloat, {2, 7, 6, 19})}};
    Session plain(g.graph, {.passes = {.simplify = false}});
    for (int i = 0; i < 2; ++i) {
      expect_close(run(session, fetches, feeds)[i], run(plain, fetches, feeds)[i], 1e-5);
    }
  }
}

TEST_F(Fusion, ABiasGradientCoversTheChannelsThatAPoolSkips) {
  const Attrs window = {
      {"ksize", Ints{1, 2, 2, 1}}, {"strides", Ints{1, 2, 2, 2}}, {"padding", "VALID"}};
  const Output pooled = g.add("MaxPool", {x}, window);
  const Output y = g.add("BiasAddGrad", {g.add("MaxPoolGrad", {x, pooled, pooled}, window)});
  expect_close(result(y, ones({1, 2, 2, 4})), tensor({1.F, 0.F, 1.F, 0.F}), 0);
}

TEST_F(Fusion, SpaceToBatchBecomesADilation) {
  const Output block = ints({2, 2}, {2});
  const Output none = ints({0, 0, 0, 0}, {2, 2});
  const Output y = convolve(g.add("SpaceToBatchND", {x, block, none}), {2, 2, 1, 3});
  EXPECT_EQ(steps({g.add("BatchToSpaceND", {y, block, none})}, {1, 6, 8, 1}), "{Conv2D}");
}

TEST_F(Fusion, ALayerNormIsOnePass) {
  const Attrs keep = {{"keep_dims", true}};
  const Output last = ints({1}, {1});
  const Output centered = g.add("Sub", {x, g.add("Mean", {x, last}, keep)});
  const Output variance = g.add("Mean", {g.add("Square", {centered}), last}, keep);
  const Output y = g.add("Mul", {centered, g.add("Rsqrt", {variance})});
  EXPECT_EQ(steps({y}, {300, 20}), "{Mean Sub Square Mean Rsqrt Mul}");
}

TEST_F(Fusion, ALoopsInputIsMultipliedOnceAndStillChecked) {
  const Output shape = ints({-1, 3}, {2});
  const Output list = g.add("TensorListFromTensor", {x, shape});
  const auto condition = [](TestGraph& f, const Outputs& v) {
    return Outputs{f.add("Less", {v[0], f.constant(tensor(4), {v[0]})})};
  };
  const auto body = [](TestGraph& f, const Outputs& v) {
    const Output item = f.add("TensorListGetItem", {v[2], v[0], v[3]}, {{"element_dtype", kFloat}});
    return Outputs{f.add("AddV2", {v[0], f.constant(tensor(1), {v[0]})}),
                   f.add("Maximum", {v[1], f.add("MatMul", {item, v[4]})})};
  };
  const Outputs start = {g.constant(tensor(0)), g.constant(tensor(0.F))};
  const Output y = g.loop(start, {list, shape, weights({3, 5})}, condition, body)[1];
  const std::string text = steps({y}, {4, 2, 3});
  EXPECT_LT(text.find("{BatchMatMulV2}"), text.find("Less")) << text;
  EXPECT_EQ(text.find("MatMul", text.find("Less")), std::string::npos) << text;
  expect_error(StatusCode::kInvalidArgument, "(TensorListFromTensor)",
               [&] { result(y, ones({4, 3})); });
}

TEST_F(Fusion, ATransposeAndAReshapeThatDoesNothingLeaveNoStep) {
  const Output same = g.add("Reshape", {x, ints({-1, 3}, {2})});
  const Output flipped = g.add("Transpose", {same, ints({1, 0}, {2})});
  EXPECT_EQ(steps({g.add("MatMul", {flipped, x})}, {4, 3}), "MatMul");
}

TEST_F(Fusion, ShapesAreConstantsOnlyWhileTheyLast) {
  const Output y = g.add("Fill", {g.add("Shape", {x}), g.constant(tensor(1.F))});
  EXPECT_EQ(steps({y}, {2}), "");
  EXPECT_EQ(steps({y}, {3}), "Shape Fill");
  EXPECT_EQ(steps({y}, {2}), "");
  for (int i = 0; i < 20; ++i) expect_close(result(y, zeros({3})), ones({3}));
  EXPECT_EQ(steps({y}, {3}), "");
}

TEST_F(Fusion, FollowsWeightsThatKeepChanging) {
  const Output w = g.resource_variable(kFloat);
  const Output y = g.add("Mul", {g.add("MatMul", {x, read(w)}), weights({2})});
  const Tensor input = random_tensor(kFloat, {40, 3});
  assign(w, ones({3, 2}));
  const Tensor once = result(y, input);
  for (int factor = 2; factor < 30; ++factor) {
    assign(w, ones({3, 2}) * factor);
    expect_close(result(y, input), once * factor);
  }
}

TEST_F(Fusion, FollowsAVariableThatChangesItsShape) {
  const Output w = g.resource_variable(kFloat);
  const Output update = g.add("AssignAddVariableOp", {w, read(w)});
  const Output shape = g.add("Shape", {read(w)}, {}, {update});
  for (const int size : {2, 5}) {
    assign(w, ones({size}));
    expect_close(result(shape, tensor(0.F)), tensor({size}));
  }
}

TEST_F(Fusion, SeesAWriteThroughAHandleThatItCannotTrace) {
  const Output w = g.resource_variable(kFloat);
  const Output packed = g.add("Unpack", {g.add("Pack", {w})}, {{"num", 1}});
  const Output write = g.add("AssignVariableOp", {packed, x});
  const Output y = g.add("ReadVariableOp", {w}, {{"dtype", kFloat}}, {write});
  assign(w, ones({2}));
  expect_close(result(y, tensor({3.F, 4.F})), tensor({3.F, 4.F}));
}

TEST_F(Fusion, VariablesRestoredFromEqualTensorsStayIndependent) {
  const TempFolder folder;
  using Strings = std::vector<std::string>;
  const Tensor where[] = {tensor(folder / "c"), tensor(Strings{"a", "b"}), tensor(Strings(2))};
  raw_op("SaveV2", {where[0], where[1], where[2], ones({4}), ones({4})});
  const Output saved =
      g.add("RestoreV2", {g.constant(where[0]), g.constant(where[1]), g.constant(where[2])},
            {{"dtypes", std::vector(2, kFloat)}});
  const Output a = g.resource_variable(kFloat);
  const Output b = g.resource_variable(kFloat);
  run(session, {}, {},
      {g.add("AssignVariableOp", {a, saved}), g.add("AssignVariableOp", {b, sibling(saved, 1)})});
  run(session, {}, {{x, ones({4})}}, {g.add("AssignAddVariableOp", {a, x})});
  expect_close(run(session, {read(a)})[0], ones({4}) * 2);
  expect_close(run(session, {read(b)})[0], ones({4}));
}

TEST_F(Fusion, AnErrorNamesTheMemberAtFault) {
  const Output product = g.add("MatMul", {x, weights({3, 2})});
  const Output biased = g.add("BiasAdd", {product, weights({1})});
  expect_error(StatusCode::kInvalidArgument, "(BiasAdd)", [&] { result(biased, ones({4, 3})); });
  const Output sum = g.add("Exp", {g.add("AddV2", {g.add("Neg", {x}), weights({2})})});
  expect_error(StatusCode::kInvalidArgument, "(AddV2)", [&] { result(sum, ones({3})); });
}

TEST_F(Fusion, NeverWritesToAFeedOrAWeight) {
  const Output y = g.add("Neg", {g.add("Mul", {x, weights({5000})})});
  const Tensor input = random_tensor(kFloat, {5000});
  const Tensor first = result(y, input);
  expect_close(result(y, input), first, 0);
}

TEST_F(Fusion, SkipsArithmeticThatIsOnlyAControlInputUnlessItIsATarget) {
  const Output unused = g.add("MatMul", {x, x});
  EXPECT_EQ(steps({g.add("Neg", {x}, {}, {unused})}, {2, 2}), "Neg");
  expect_error(StatusCode::kInvalidArgument, "inner sizes",
               [&] { run(session, {}, {{x, ones({2, 3})}}, {unused}); });
}

}  // namespace
}  // namespace brook::testing
