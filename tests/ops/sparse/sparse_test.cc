// Ops on sparse tensors. Each is written as its indices, values and shape.

#include "ops/groups.h"
#include "support/op_table.h"
#include "support/testing.h"

namespace brook::testing {
namespace {

BROOK_OP_TABLE(SparseLayout, MovesEntries, R"(
  SparseReorder [[1,0],[0,2],[0,1]] [1,2,3] [2,3] -> [[0,1],[0,2],[1,0]] [3,2,1]
  SparseReorder zeros(0,2) [] [2,3] -> zeros(0,2) []
  SparseReorder [[1,0]] [1,2] [2,3] -> !must have shapes [n,rank], [n] and [rank]
  SparseReorder [1,0] [1,2] [2] -> !must have rank 2
  SparseReshape [[0,1],[1,2]] [2,3] [-1,2] -> [[0,1],[2,1]] [3,2]
  SparseReshape zeros(0,2) [0,3] [3,-1,2] -> zeros(0,3) [3,0,2]
  SparseReshape [[0,1]] [2,3] [-1,4] -> !cannot reshape
  SparseReshape [[0,1]] [2,3] [-1,-1] -> !all the others to be positive
  SparseReshape [[0,1]] [0,3] [3,0] -> !bounds of shape
  SparseConcat N=2 concat_dim=-1 [[0,0],[1,1]] [[0,0]] [1,2] [3] [2,2] [2,1]
      -> [[0,0],[0,2],[1,1]] [1,3,2] [2,3]
  SparseConcat N=2 concat_dim=0 [[0,0]] [[0,0]] [1] [3] [2,2] [2,1] -> !only in axis 0
  SparseSlice [[0,0],[1,1],[1,3]] [1,2,3] [2,4] [1,1] [5,2] -> [[0,0]] [2] [1,2]
  SparseSlice [[0],[2]] [1,2] [3] [-1] [3] -> [[1]] [1] [3]
  SparseSlice [[0]] [1] [3] [7] [3] -> zeros(0,1) [] [0]
  SparseSlice [[0]] [1] [3] [0] [-1] -> !no negative size
  SparseSliceGrad [7] [[0,0],[1,1],[1,3]] [1,1] [[0,0]] -> [0,7,0]
  SparseSliceGrad [7] [[0,0]] [1,1] [[0,0]] -> !not a slice
  SparseSplit num_split=2 -1 [[0,0],[0,2],[1,1]] [1,2,3] [2,3]
      -> [[0,0],[1,1]] [[0,0]] [1,3] [2] [2,2] [2,1]
  SparseSplit num_split=2 0 [[0]] [1] [1] -> !cannot split
)")

BROOK_OP_TABLE(SparseFill, PutsInTheDefault, R"(
  SparseToDense [[0,1],[1,0]] [2,2] [1,2] 9 -> [[9,1],[2,9]]
  SparseToDense [0,2] [3] 1 0 -> [1,0,1]
  SparseToDense 1 [2] 1 0 -> [0,1]
  SparseToDense validate_indices=false [2,0,2] [3] [1,2,3] 0 -> [2,0,3]
  SparseToDense [2,0] [3] 1 0 -> !out of order
  SparseToDense [2,2] [3] 1 0 -> !repeated
  SparseToDense validate_indices=false [3] [3] 1 0 -> !bounds of shape
  SparseToDense [0,1] [3] [1] 0 -> !must have shape [] or [2]
  SparseFillEmptyRows [[2,1],[0,1],[2,0]] [1,2,3] [4,2] 9
      -> [[0,1],[1,0],[2,1],[2,0],[3,0]] [2,9,1,3,9] [0,1,0,1] [2,0,3]
  SparseFillEmptyRows zeros(0,2) [] [0,2] 9 -> zeros(0,2) [] [] []
  SparseFillEmptyRows [[4,0]] [1] [4,2] 9 -> !bounds of shape
  SparseFillEmptyRowsGrad T=numbers [2,0] [1,2,3,4] -> [3,1] 6
  SparseFillEmptyRowsGrad T=numbers [2] [1,2] -> !not in [0, 2)
)")

BROOK_OP_TABLE(SparseArithmetic, AddsAndMultiplies, R"(
  SparseAdd Treal=float32 [[0],[2]] [1,2] [4] [[2],[3]] [3,4] [4] 0 -> [[0],[2],[3]] [1,5,4] [4]
  SparseAdd Treal=float32 [[0],[2]] [1,2] [4] [[2]] [1] [4] 4 -> [[0]] [1] [4]
  SparseAdd Treal=float32 [[0]] [1] [4] [[0]] [1] [3] 0 -> !shapes must be equal
  SparseAddGrad [5,6] [[0],[2]] [[2],[3]] [[0],[3]] -> [5,0] [0,6]
  SparseTensorDenseAdd [[0,1],[0,1]] [1,2] [1,2] [[5,6]] -> [[5,9]]
  SparseTensorDenseAdd [[0,2]] [1] [1,2] [[5,6]] -> !bounds of shape
  SparseDenseCwiseAdd [[0,1],[1,0]] [6,8] [2,2] [2,3] -> [9,10]
  SparseDenseCwiseMul [[0,1],[1,0]] [6,8] [2,2] [[2],[3]] -> [12,24]
  SparseDenseCwiseDiv [[0,1],[1,0]] [6,8] [2,2] 2 -> [3,4]
  SparseDenseCwiseMul [[0]] [6] [1] [2,3] -> !must broadcast
  SparseTensorDenseMatMul T=floats [[0,1],[2,0],[0,0]] [1,2,3] [3,2] [[1,2],[3,4]]
      -> [[6,10],[0,0],[2,4]]
  SparseTensorDenseMatMul T=int32 [[0,0]] [-2] [1,1] [[1,2,3,4,5,6,7,8,9]]
      -> [[-2,-4,-6,-8,-10,-12,-14,-16,-18]]
  SparseTensorDenseMatMul T=complex64 adjoint_a=true adjoint_b=true [[0,1]] [1+1j] [1,2] [[0+1j]]
      -> [[0],[-1-1j]]
  SparseTensorDenseMatMul T=floats [[0,2]] [1] [1,2] [[1],[2]] -> !bounds of shape
  SparseTensorDenseMatMul T=floats [[0,0]] [1] [1,2] [[1]] -> !cannot multiply
)")

BROOK_OP_TABLE(SparseReductions, CountOnlyEntries, R"(
  SparseReduceSum [[2,1],[0,1],[2,0]] [1,2,3] [3,2] [-1] -> [2,0,4]
  SparseReduceSum keep_dims=true [[2,1],[0,1]] [1,2] [3,2] [0,1] -> [[3]]
  SparseReduceSum [[0]] [1] [1] [1] -> !out of range
  SparseReduceMax T=floats [[2,1],[0,1],[2,0]] [-1,-2,-3] [3,2] [1] -> [-2,0,-1]
  SparseReduceSumSparse [[2,1],[0,1],[2,0]] [1,2,3] [3,2] [1] -> [[0],[2]] [2,4] [3]
  SparseReduceMaxSparse keep_dims=true [[2,1],[0,1]] [1,2] [3,2] [0] -> [[0,1]] [2] [1,2]
)")

BROOK_OP_TABLE(SparseSoftmax, NormalizesTheEntriesOfEachRow, R"(
  SparseSoftmax [[2,1],[0,1],[2,0]] [1000,5,1000] [3,2] -> [0.5,1,0.5]
  SparseSoftmax [[0,0,0],[0,1,0],[0,1,1]] [3,0,1.0986123] [1,2,2] -> [1,0.25,0.75]
  SparseSoftmax zeros(0,2) [] [3,2] -> []
  SparseSoftmax [[0]] [1] [1] -> !rank 2 or more
)")

BROOK_OP_TABLE(Ragged, MakesGathersAndLists, R"(
  RaggedRange [0,5,3] [3,0,3] [2,-2,1] -> [0,2,5,5] [0,2,5,3,1]
  RaggedRange 0 [1,2] 1 -> [0,1,3] [0,0,1]
  RaggedRange 0 1 0 -> !must not be 0
  RaggedRange [0] [1,2] 1 -> !vectors of one size
  RaggedRange T=floats 0 inf 1 -> !too long
  RaggedGather PARAMS_RAGGED_RANK=1 OUTPUT_RAGGED_RANK=1 [0,2,2,3] [1,2,3] [2,1,0]
      -> [0,1,1,3] [3,1,2]
  RaggedGather PARAMS_RAGGED_RANK=1 OUTPUT_RAGGED_RANK=2 [0,2,3] [1,2,3] [[1],[1]]
      -> [0,1,2] [0,1,2] [3,3]
  RaggedGather PARAMS_RAGGED_RANK=2 OUTPUT_RAGGED_RANK=1 [0,1,3] [0,1,1,3] [1,2,3] 1 -> [0,0,2] [2,3]
  RaggedGather PARAMS_RAGGED_RANK=1 OUTPUT_RAGGED_RANK=1 [0,1] [1] [1] -> !not in [0, 1)
  RaggedGather PARAMS_RAGGED_RANK=1 OUTPUT_RAGGED_RANK=1 [0,2,1] [1] [0] -> !must be sorted
  RaggedTensorToSparse RAGGED_RANK=2 [0,0,2] [0,1,2] [[1,2],[3,4]]
      -> [[1,0,0,0],[1,0,0,1],[1,1,0,0],[1,1,0,1]] [1,2,3,4] [2,2,1,2]
  RaggedTensorToSparse RAGGED_RANK=1 [0,3] [1,2] -> !must end with 2
  RaggedTensorToSparse RAGGED_RANK=1 [1,2] [1,2] -> !must start with 0
)")

Tensor to_dense(const Tensor& shape, const Tensor& values, const Tensor& fallback,
                const std::vector<std::string>& kinds, std::vector<Tensor> partitions) {
  partitions.insert(partitions.begin(), {shape, values, fallback});
  return run_op("RaggedTensorToTensor", partitions, {{"row_partition_types", kinds}});
}

TEST(RaggedTensorToTensor, PadsAndCutsRows) {
  const Tensor values = tensor({1, 2, 3, 4});
  expect_close(to_dense(tensor(-1), values, tensor(9), {"ROW_SPLITS"}, {tensor({0, 3, 3, 4})}),
               tensor({1, 2, 3, 9, 9, 9, 4, 9, 9}, {3, 3}));
  expect_close(to_dense(tensor({2, 2}), values, tensor(9), {"FIRST_DIM_SIZE", "VALUE_ROWIDS"},
                        {tensor(3), tensor({0, 0, 0, 2})}),
               tensor({1, 2, 9, 9}, {2, 2}));
  expect_close(to_dense(tensor({-1, 2, 1, -1}), reshape(values, {2, 2}), tensor({8, 9}),
                        {"ROW_SPLITS", "VALUE_ROWIDS"}, {tensor({0, 2}), tensor({1, 1})}),
               tensor({8, 9, 1, 2}, {1, 2, 1, 2}));
}

TEST(RaggedTensorToTensor, RejectsPartitionsThatDoNotFit) {
  const auto fails = [](std::string_view words, const std::vector<std::string>& kinds,
                        const std::vector<Tensor>& partitions) {
    expect_error(StatusCode::kInvalidArgument, words,
                 [&] { to_dense(tensor(-1), tensor({1, 2}), tensor(0), kinds, partitions); });
  };
  fails("do not fit", {"ROW_SPLITS"}, {tensor({0, 3})});
  fails("not in [0, 1)", {"FIRST_DIM_SIZE", "VALUE_ROWIDS"}, {tensor(1), tensor({0, 1})});
  fails("describe 1 values", {"FIRST_DIM_SIZE", "VALUE_ROWIDS"}, {tensor(1), tensor({0})});
  fails("start with", {"VALUE_ROWIDS"}, {tensor({0, 0})});
}

TEST(SparseOps, AllAreTested) {
  expect_tables_cover(ops::register_sparse_ops, {"RaggedTensorToTensor"});
}

}  // namespace
}  // namespace brook::testing
