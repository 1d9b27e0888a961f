// The free functions of brook/array.h that do more than name an op.

#include "support/testing.h"

namespace brook::testing {
namespace {

Tensor counting(const Shape& shape) { return reshape(range(shape.num_elements()), shape); }

TEST(ArrayFunctions, SubscriptsFollowPython) {
  const Tensor x = counting({2, 3});
  expect_close(subscript(x, {-1, {1, 3}}), tensor({4, 5}));
  expect_close(subscript(x, {Subscript::ellipsis(), 0}), tensor({0, 3}));
  expect_close(subscript(x, {0, Subscript::new_axis(), {{}, {}, -2}}), tensor({2, 0}, {1, 2}));
  expect_close(subscript(x, {Subscript::all(), {{}, -2}}), tensor({0, 3}, {2, 1}));
  expect_error(StatusCode::kInvalidArgument, "index 2", [&] { subscript(x, {2}); });
}

TEST(ArrayFunctions, CutsUndoJoins) {
  const Tensor x = counting({2, 4});
  expect_close(stack(unstack(x, 1), 1), x);
  expect_close(concat(split(x, 2, -1), -1), x);
  expect_close(split_sizes(x, {-1, 1}, 1)[1], tensor({3, 7}, {2, 1}));
  expect_close(concat({x}, 0), x);
  expect_close(squeeze(expand_dims(x, 1)), x);
}

TEST(ArrayFunctions, MakeAndMeasureTensors) {
  expect_close(eye(2), tensor({1.F, 0.F, 0.F, 1.F}, {2, 2}));
  expect_close(range(0, 1, 0.5), tensor({0.F, 0.5F}));
  const Tensor x = broadcast_to(tensor(7), {2, 3});
  expect_close(ones_like(x) * 7 + zeros_like(x), x);
  expect_close(stack({rank_of(x), size_of(x)}), tensor({2, 6}));
  expect_close(pad(tensor({1.F}), tensor({0, 1}, {1, 2}), 2.5), tensor({1.F, 2.5F}));
}

TEST(ArrayFunctions, MasksAndSlicesChooseRows) {
  const Tensor x = counting({3, 2});
  expect_close(boolean_mask(x, tensor({true, false, true})), tensor({0, 1, 4, 5}, {2, 2}));
  expect_error(StatusCode::kInvalidArgument, "shape [3]", [&] { boolean_mask(x, tensor({true})); });
  const Tensor rows = tensor({1, 0, 1});
  const Tensor sums = tensor({2, 3, 4, 6}, {2, 2});
  expect_close(to_dense({.values = x, .indices = rows, .dense_shape = tensor({2, 2})}), sums);
  expect_close(tensor_scatter_nd_add(sums, expand_dims(rows, 1), x), sums * 2);
}

}  // namespace
}  // namespace brook::testing
