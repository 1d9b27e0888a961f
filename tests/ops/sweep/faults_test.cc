// Kinds of fault that random calls have shown, each pinned by its smallest case.

#include <cmath>
#include <cstdint>

#include "core/memory_limit.h"
#include "graph/apply.h"
#include "support/testing.h"

namespace brook::testing {
namespace {

using enum DType;
using enum StatusCode;

constexpr int64_t kBillions = INT32_MAX;
constexpr int64_t kVast = int64_t{1} << 60;

Tensor empty(const Shape& shape, DType dtype = kFloat32) { return to_tensor(Value(dtype, shape)); }

TEST(EmptyRows, ThatEachNeedAnEntryMeetTheMemoryLimit) {
  const MemoryLimit limit(1 << 20);
  const auto expect_refusal = [](std::string_view name, const Operands& inputs,
                                 const Attrs& attrs = {}) {
    SCOPED_TRACE(name);
    expect_error(kResourceExhausted, "cannot allocate", [&] { raw_op(name, inputs, attrs); });
  };
  const Tensor rows = empty({kBillions, 0});
  const Tensor splits = tensor({int64_t{0}, kBillions});
  expect_refusal("TensorListFromTensor", {rows, -1});
  expect_refusal("RaggedGather", {splits, rows, {0}}, {{"OUTPUT_RAGGED_RANK", 1}});
  expect_refusal("RaggedTensorToTensor", {-1, rows, 0, splits},
                 {{"row_partition_types", std::vector<std::string>{"ROW_SPLITS"}}});
  expect_refusal("SparseToDense", {empty({kBillions, 0}, kInt32), empty({0}, kInt32), 1, 0});
  const Tensor array =
      op("TensorArrayV3", {kBillions}, {{"dtype", kFloat32}, {"element_shape", Shape{0}}});
  expect_refusal("TensorArrayConcatV3", {array, 0}, {{"dtype", kFloat32}});
}

TEST(EmptyRows, TakeNoTimeWhereTheResultIsEmpty) {
  const Attrs floats = {{"element_dtype", kFloat32}};
  const Tensor list = op("TensorListReserve", {{0}, kBillions}, floats);
  EXPECT_EQ(op("TensorListStack", {list, -1}, floats).shape(), (Shape{kBillions, 0}));
  EXPECT_EQ(op("LowerBound", {empty({0, INT64_MAX}), empty({0, 2})}).shape(), (Shape{0, 2}));
  EXPECT_EQ(op("Mfcc", {empty({0, 1, kVast}), 16000}).shape(), (Shape{0, 1, 13}));
  EXPECT_EQ(
      op("CombinedNonMaxSuppression", {empty({1, kVast, 0, 4}), empty({1, kVast, 0}), 1, 1, 0.5, 0})
          .shape(),
      (Shape{1, 1, 4}));
}

TEST(EmptyRows, WhoseStridesWouldOverflowAreRefused) {
  const Tensor blocks = tensor({kBillions, kBillions});
  expect_error(kInvalidArgument, "overflows",
               [&] { op("BatchToSpaceND", {empty({0, 3, 3}), blocks, zeros({2, 2}, kInt32)}); });
}

TEST(VastReals, AreNotCastToIntegers) {
  expect_error(kInvalidArgument, "does not fit in int64", [] { Value::number(kInt64, 0x1p63); });
  EXPECT_EQ(Value::number(kInt64, -0x1p63).int_at(0), INT64_MIN);
  EXPECT_TRUE(std::isinf(op("Zeta", {1e30, -2.}).item<float>()));
  EXPECT_TRUE(std::isinf(op("Polygamma", {1e30, -2.}).item<float>()));
}

TEST(TensorArrays, RefuseAFlowThatIsNoScalar) {
  const Tensor array = op("TensorArrayV3", {1}, {{"dtype", kFloat32}});
  expect_error(kInvalidArgument, "flow_in",
               [&] { op("TensorArrayWriteV3", {array, 0, 1., empty({0})}); });
}

}  // namespace
}  // namespace brook::testing
