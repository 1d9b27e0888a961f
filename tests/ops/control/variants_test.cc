// TensorLists and optionals.

#include "ops/variants.h"

#include <algorithm>
#include <random>

#include "graph/apply.h"
#include "graph/evaluator.h"
#include "ops/control/tensor_list.h"
#include "support/testing.h"

namespace brook::testing {
namespace {

constexpr StatusCode kInvalid = StatusCode::kInvalidArgument;

Attrs of_floats() { return {{"element_dtype", DType::kFloat32}}; }
Tensor reserve(int size, const Operand& shape = -1) {
  return run_op("TensorListReserve", {shape, size}, of_floats());
}
Tensor from(const Tensor& rows) { return run_op("TensorListFromTensor", {rows, -1}); }
Tensor stacked(const Tensor& list) { return run_op("TensorListStack", {list, -1}, of_floats()); }
Tensor get(const Tensor& list, int index) {
  return run_op("TensorListGetItem", {list, index, -1}, of_floats());
}
Tensor set(const Tensor& list, int index, const Tensor& item) {
  return run_op("TensorListSetItem", {list, index, item});
}
Tensor push(const Tensor& list, const Tensor& item) {
  return op("TensorListPushBack", {list, item});
}

TEST(TensorList, AChangeLeavesTheOriginalAlone) {
  const Tensor list = from(tensor({1.F, 2.F}));
  expect_close(stacked(push(set(list, 0, tensor(7.F)), tensor(3.F))), tensor({7.F, 2.F, 3.F}));
  const std::vector<Tensor> popped = run_op_all("TensorListPopBack", {list, -1}, of_floats());
  expect_close(stacked(popped[0]), tensor({1.F}));
  expect_close(popped[1], tensor(2.F));
  expect_close(stacked(run_op("TensorListResize", {list, 3})), tensor({1.F, 2.F, 0.F}));
  expect_close(stacked(op("AddN", {list, list})), tensor({2.F, 4.F}));
  expect_close(stacked(list), tensor({1.F, 2.F}));
}

TEST(TensorList, ItsOnlyOwnerChangesItInPlace) {
  Value list = value_of(from(tensor({1.F, 2.F})));
  const Object* const object = &list.object<ops::TensorList>();
  std::vector<Value> inputs(2, Value::scalar(3.F));
  inputs[0] = std::move(list);
  list = evaluate(op_registry().at("TensorListPushBack"), of_floats(), std::move(inputs))[0];
  list = ops::add_values(value_of(set(reserve(3), 1, tensor(5.F))), std::move(list));
  EXPECT_EQ(&list.object<ops::TensorList>(), object);
  expect_close(stacked(to_tensor(list)), tensor({1.F, 7.F, 3.F}));
}

TEST(TensorList, HugeListsOfFewElementsAreCheap) {
  const Tensor list = set(reserve(INT32_MAX), 2'000'000'000, tensor({1.F, 2.F}));
  const Tensor sum = op("AddN", {list, zeros_like(list), list});
  expect_close(get(sum, 2'000'000'000), tensor({2.F, 4.F}));
  expect_close(get(sum, 5), zeros({2}));
}

TEST(TensorList, ZerosKeepEachElementsShape) {
  const Tensor even = push(zeros_like(from(ones({2, 3}))), ones({5}));
  expect_close(get(even, 1), zeros({3}));
  const Tensor ragged = zeros_like(even);
  expect_close(get(ragged, 0), zeros({3}));
  expect_close(get(ragged, 2), zeros({5}));
}

TEST(TensorList, ScattersGathersSplitsAndConcatenates) {
  const Tensor x = tensor({1.F, 2.F, 3.F});
  const Tensor list = run_op("TensorListScatterV2", {x, {3, 0, 1}, -1, 5});
  expect_close(stacked(list), tensor({2.F, 3.F, 0.F, 1.F, 0.F}));
  expect_close(run_op("TensorListGather", {list, {3, 3, 2}, -1}, of_floats()),
               tensor({1.F, 1.F, 0.F}));
  expect_close(stacked(run_op("TensorListScatterIntoExistingList", {from(x), -x, {4, 0, 0}})),
               tensor({-3.F, 2.F, 3.F, 0.F, -1.F}));

  const Tensor parts = op("TensorListResize", {run_op("TensorListSplit", {x, -1, {1, 2}}), 3});
  const std::vector<Tensor> joined =
      run_op_all("TensorListConcatV2", {parts, -1, {1, 2, 1}}, of_floats());
  expect_close(joined[0], tensor({1.F, 2.F, 3.F, 0.F}));
  expect_close(joined[1], tensor<int64_t>({1, 2, 1}));
  expect_close(op("TensorListConcatV2", {reserve(2, {1}), {1}, {3}}, of_floats()), zeros({3 + 1}));
  expect_close(run_op("TensorListConcat", {from(ones({2, 3}))}, of_floats()), ones({6}));
}

TEST(TensorList, BatchesOfListsPushAndJoin) {
  const Tensor batch = stack({from(tensor({1.F})), from(tensor({2.F}))});
  const Tensor pushed = run_op("TensorListPushBackBatch", {batch, tensor({3.F, 4.F})});
  const Tensor joined = run_op("TensorListConcatLists", {pushed, batch}, of_floats());
  expect_close(stacked(joined[1]), tensor({2.F, 4.F, 2.F}));
}

TEST(TensorList, TellsItsLengthAndElementShape) {
  const Attrs attrs = {{"shape_type", DType::kInt32}};
  expect_close(run_op("TensorListLength", {reserve(3)}), tensor(3));
  expect_close(run_op("TensorListElementShape", {reserve(3)}, attrs), tensor(-1));
  expect_close(run_op("TensorListElementShape", {reserve(3, {-1, 2})}, attrs), tensor({-1, 2}));
}

TEST(TensorList, RefusesMisuse) {
  const Tensor one = tensor(1.F);
  const std::pair<const char*, std::function<void()>> cases[] = {
      {"index 2 is out of range", [&] { get(reserve(2), 2); }},
      {"index -1 is out of range", [&] { set(reserve(2), -1, one); }},
      {"does not fit", [&] { push(reserve(2, {3}), one); }},
      {"does not fit", [&] { push(reserve(2), tensor(1)); }},
      {"full element_shape", [&] { stacked(reserve(2)); }},
      {"empty list", [&] { op("TensorListPopBack", {reserve(0), -1}, of_floats()); }},
      {"is full", [&] { push(op("EmptyTensorList", {-1, 0}, of_floats()), one); }},
      {"cannot have -2", [&] { reserve(-2); }},
      {"cannot add a list of 1", [&] { op("AddN", {reserve(1), reserve(2)}); }},
      {"add up to more", [&] { op("TensorListSplit", {ones({2}), -1, {1, INT64_MAX}}); }},
      {"handle of a tensor list", [&] { stacked(op("OptionalNone", {})); }},
  };
  for (const auto& bad : cases) expect_error(kInvalid, bad.first, bad.second);
}

TEST(TensorList, NestingIsBounded) {
  expect_error(kInvalid, "nest more than", [] {
    Tensor list = reserve(0);
    for (int i = 0; i < 1000; ++i) list = from(expand_dims(list, 0));
  });
}

TEST(SparseVector, BehavesLikeADenseOne) {
  std::mt19937 random(1);
  ops::SparseVector<Value> sparse;
  std::vector<int> dense;  // 0 is not set.
  for (int step = 1; step < 5000; ++step) {
    const size_t index = random() % 300;
    if (index >= dense.size() || step % 97 == 0) {
      dense.resize(index);
      sparse.resize(std::ssize(dense));
    } else if (random() % 3 == 0) {
      const Value taken = sparse.take(static_cast<int64_t>(index));
      ASSERT_EQ(taken.defined() ? taken.int_at(0) : 0, std::exchange(dense[index], 0));
    } else {
      sparse.set(static_cast<int64_t>(index), Value::scalar(dense[index] = step));
    }
    std::vector<int> seen(sparse.size());
    sparse.for_each([&](int64_t i, const Value& item) { seen[i] = *item.data<int>(); });
    ASSERT_EQ(seen, dense);
    ASSERT_EQ(sparse.num_set(), std::ssize(dense) - std::ranges::count(dense, 0));
  }
}

TEST(Optional, HoldsATupleOrNothing) {
  const Tensor some = run_op("OptionalFromValue", {tensor({1.F, 2.F}), from(tensor({3.F}))});
  const Tensor none = run_op("OptionalNone", {});
  const auto parts = [](const Tensor& optional, DType first = DType::kFloat32) {
    return run_op_all("OptionalGetValue", {optional},
                      {{"output_types", std::vector{first, DType::kVariant}},
                       {"output_shapes", std::vector(2, PartialShape::unknown())}});
  };
  expect_close(run_op("OptionalHasValue", {some}), tensor(true));
  expect_close(run_op("OptionalHasValue", {op("AddN", {none, zeros_like(none)})}), tensor(false));
  const std::vector<Tensor> sum = parts(op("AddN", {some, zeros_like(some), some}));
  expect_close(sum[0], tensor({2.F, 4.F}));
  expect_close(stacked(sum[1]), tensor({6.F}));
  expect_close(parts(some)[0], tensor({1.F, 2.F}));
  expect_error(kInvalid, "no value", [&] { parts(none); });
  expect_error(kInvalid, "component 0 is float32", [&] { parts(some, DType::kInt32); });
  expect_error(kInvalid, "cannot add", [&] { op("AddN", {some, none}); });
}

}  // namespace
}  // namespace brook::testing
