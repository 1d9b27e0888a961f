#include "gradients/cases.h"

namespace brook::testing {
namespace {

Tensor ints(std::initializer_list<int64_t> values) { return tensor(values); }
Tensor pairs(std::initializer_list<int64_t> values) {
  return tensor(values, {std::ssize(values) / 2, 2});
}

void add_sparse_cases(GradientCases& cases) {
  const Tensor at = pairs({0, 1, 2, 0, 2, 3});
  const Tensor other = pairs({1, 1, 2, 0});
  const Tensor shape = ints({3, 4});
  cases.add({"SparseReorder", {pairs({2, 0, 2, 3, 0, 1}), point({3}), shape}});
  cases.add(
      {"SparseConcat", {at, other, point({3}), point({2}), shape, shape}, {{"concat_dim", 1}}});
  cases.add({"SparseSlice", {at, point({3}), shape, ints({1, 0}), ints({2, 2})}});
  cases.add({"SparseSliceGrad", {point({1}), at, ints({1, 0}), pairs({1, 0})}});
  cases.add({"SparseSplit", {tensor(int64_t{1}), at, point({3}), shape}, {{"num_split", 2}}});
  cases.add({"SparseToDense", {at, shape, point({3}), point({})}});
  cases.add({"SparseToDense", {ints({0, 2}), ints({4}), point({}), point({})}});
  cases.add({"SparseFillEmptyRows", {at, point({3}), ints({5, 4}), point({})}});
  cases.add({"SparseFillEmptyRowsGrad", {ints({2, 0}), point({4})}});
  cases.add({"SparseAdd", {at, point({3}), shape, other, point({2}), shape, tensor(0)}});
  cases.add({"SparseAddGrad", {point({3}), at, other, pairs({0, 1, 1, 1, 2, 0})}});
  cases.add({"SparseTensorDenseAdd", {at, point({3}), shape, point({3, 4})}});
  for (const char* name : {"SparseDenseCwiseAdd", "SparseDenseCwiseMul", "SparseDenseCwiseDiv"}) {
    cases.add({name, {at, point({3}), shape, point({3, 1}, 1, 2)}});
  }
  cases.add({"SparseReduceSum", {at, point({3}), shape, tensor({-1})}});
  cases.add({"SparseReduceSum", {at, point({3}), shape, tensor(0)}, {{"keep_dims", true}}});
  cases.add({"SparseSoftmax", {at, point({3}), shape}});
  for (const bool adjoint_a : {false, true}) {
    for (const bool adjoint_b : {false, true}) {
      const int64_t inner = adjoint_a ? 3 : 4;
      cases.add({"SparseTensorDenseMatMul",
                 {at, random_tensor(DType::kComplex128, {3}), shape,
                  random_tensor(DType::kComplex128, adjoint_b ? Shape{2, inner} : Shape{inner, 2},
                                {.seed = 2})},
                 {{"adjoint_a", adjoint_a}, {"adjoint_b", adjoint_b}}});
    }
  }
}

}  // namespace

BROOK_GRADIENT_CASES(sparse, cases) {
  add_sparse_cases(cases);
  const Tensor splits = ints({0, 3, 3, 4});
  cases.add(
      {"RaggedGather", {splits, point({4, 2}), tensor({2, 0, 2})}, {{"OUTPUT_RAGGED_RANK", 1}}});
  cases.add({"RaggedTensorToSparse", {splits, point({4, 2})}});
  cases.add({"RaggedTensorToTensor",
             {ints({-1, 2, 2}), point({4, 2}), point({2}), splits},
             {{"row_partition_types", std::vector<std::string>{"ROW_SPLITS"}}}});
}

}  // namespace brook::testing
