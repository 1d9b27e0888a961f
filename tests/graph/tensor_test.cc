#include "graph/apply.h"
#include "graph/trace.h"
#include "support/testing.h"

namespace brook::testing {
namespace {

TEST(Tensor, BorrowsMemoryWithoutCopyingOrWritingIt) {
  const std::vector<float> memory = {1, 2, 3, 4};
  EXPECT_EQ(Tensor::borrow(memory.data(), {2, 2}).values<float>().data(), memory.data());
  expect_close(-Tensor::borrow(memory.data(), {4}), tensor({-1.f, -2.f, -3.f, -4.f}));
  EXPECT_EQ(memory, (std::vector<float>{1, 2, 3, 4}));
}

TEST(Tensor, MisuseIsAnError) {
  const Tensor x = tensor({1, 2, 3});
  expect_error(StatusCode::kInvalidArgument, "int32", [&] { x.values<float>(); });
  expect_error(StatusCode::kInvalidArgument, "[3]", [&] { x.item<int>(); });
  expect_error(StatusCode::kInvalidArgument, "[2,2]", [] { tensor({1, 2, 3}, {2, 2}); });
  EXPECT_THROW(x[3], Error);
  EXPECT_THROW(Tensor().dtype(), Error);
  EXPECT_THROW(x + Tensor(), Error);
}

TEST(Tensor, PrintsOnlyTheEndsOfALongAxis) {
  const std::string text = range(0, 10000).to_string();
  EXPECT_LT(text.size(), 100);
  EXPECT_NE(text.find("9999"), std::string::npos);
}

TEST(Literal, TakesTheDTypeOfTheTensorBesideIt) {
  expect_close(tensor(1.0) + 0.1, tensor(1.1), 0);
  expect_close(2 * tensor(uint8_t{3}), tensor(uint8_t{6}));
  expect_error(StatusCode::kInvalidArgument, "0.5", [] { tensor(1) * 0.5; });
  expect_error(StatusCode::kInvalidArgument, "300", [] { tensor(uint8_t{1}) + 300; });
}

TEST(Apply, AnErrorNamesTheCallersLine) {
  try {
    const Tensor sum = tensor(1) + tensor(1.f);
    FAIL() << sum;
  } catch (const Error& error) {
    EXPECT_EQ(error.code(), StatusCode::kInvalidArgument);
    EXPECT_EQ(error.location().line(), __LINE__ - 4);
  }
}

TEST(Apply, ChecksOpsInputsAndAttrs) {
  const Tensor x = tensor({1.f}, {1, 1});
  expect_error(StatusCode::kNotFound, "Frobnicate", [&] { raw_op("Frobnicate", {x}); });
  expect_error(StatusCode::kInvalidArgument, "inputs", [&] { raw_op("MatMul", {x}); });
  expect_error(StatusCode::kInvalidArgument, "DstT", [&] { raw_op("Cast", {x}); });
  expect_error(StatusCode::kInvalidArgument, "transpose_a",
               [&] { raw_op("MatMul", {x, x}, {{"transpose_a", "yes"}}); });
}

TEST(Trace, ASymbolicTensorHasAShapeAndThrowsOutsideItsTrace) {
  Tensor leaked;
  {
    const Trace trace(std::make_shared<Graph>());
    const Tensor x =
        op("Placeholder", {}, {{"dtype", DType::kFloat32}, {"shape", PartialShape{kUnknown, 3}}});
    leaked = x + tensor({1.f, 2.f, 3.f});
    EXPECT_EQ(leaked.static_shape(), (PartialShape{kUnknown, 3}));
    EXPECT_EQ(reshape(tensor({1, 2, 3, 4, 5, 6}), shape_of(x)).static_shape().dim(1), 3);
    expect_error(StatusCode::kInvalidArgument, "[?,3]", [&] { x + tensor({1.f, 2.f}); });
  }
  expect_error(StatusCode::kFailedPrecondition, "AddV2", [&] { leaked * 2; });
}

}  // namespace
}  // namespace brook::testing
