// Ops that take or give the positions of elements.

#include "support/op_table.h"
#include "support/testing.h"

namespace brook::testing {
namespace {

BROOK_OP_TABLE(Gathers, PickParts, R"(
  Gather [[1,2],[3,4]] [[1],[1]] -> [[[3,4]],[[3,4]]]
  GatherV2 [[1,2],[3,4]] 1 -1 -> [2,4]
  GatherV2 batch_dims=1 [[1,2],[3,4]] [[1,1,0],[0,1,0]] 1 -> [[2,2,1],[3,4,3]]
  GatherV2 batch_dims=-1 [[[1,2],[3,4]]] [[1]] 2 -> [[[2],[4]]]
  GatherV2 [[1,2]] [] 0 -> zeros(0,2)
  GatherV2 [1,2] [0,2] 0 -> !indices[1] = 2 is not in [0, 2)
  GatherV2 [1,2] -1 0 -> !not in [0, 2)
  GatherV2 1 0 0 -> !scalar
  GatherNd [[1,2],[3,4]] [[1,0],[0,1]] -> [3,2]
  GatherNd [[1,2],[3,4]] [1] -> [3,4]
  GatherNd [1,2] zeros(2,0) -> [[1,2],[1,2]]
  GatherNd [[1,2]] [[0,2]] -> !does not index into
  GatherNd bad_indices_policy=IGNORE [1,2] [[2],[1]] -> [0,2]
)")

BROOK_OP_TABLE(Scatters, WriteParts, R"(
  ScatterNd T=numbers [[2],[0],[2]] [1,2,3] [4] -> [2,0,4,0]
  ScatterNd [[1,0]] [1] [2,2] -> [[0,0],[1,0]]
  ScatterNd [[4]] [1] [4] -> !does not index into
  ScatterNd [[0]] [1,2] [4] -> !updates must have shape [1]
  ScatterNd bad_indices_policy=IGNORE [[2],[0]] [1,1] [2] -> [1,0]
  TensorScatterUpdate [[1,2],[3,4]] [[1]] [[8,9]] -> [[1,2],[8,9]]
  {TensorScatterAdd,ScatterNdNonAliasingAdd} T=numbers [1,2] [[1],[1]] [3,4] -> [1,9]
  TensorScatterSub T=numbers [1,9] [[1],[1]] [3,4] -> [1,2]
  TensorScatterMin T=reals [5,5] [[1],[1]] [3,7] -> [5,3]
  TensorScatterMax T=reals [5,5] [[1],[1]] [7,3] -> [5,7]
  InplaceUpdate [[1],[2]] [-1] [[7]] -> [[1],[7]]
  InplaceAdd T=numbers [1,2] [0] [7] -> [8,2]
  InplaceSub T=numbers [9,2] [0] [7] -> [2,2]
)")

BROOK_OP_TABLE(Partitions, DealAndCollectRows, R"(
  DynamicPartition num_partitions=3 [[1,2],[3,4],[5,6]] [2,0,2] -> [[3,4]] zeros(0,2) [[1,2],[5,6]]
  DynamicPartition num_partitions=2 [1,2] 1 -> zeros(0,2) [[1,2]]
  DynamicPartition num_partitions=2 [1,2] [0,2] -> !partitions[1] = 2
  {Parallel,}DynamicStitch [2,0] 1 [5,6] 7 -> [6,7,5]
  DynamicStitch [0,1] [0] [5,6] [7] -> [7,6]
  DynamicStitch [-1] [5] -> !not in [0, 0)
  DynamicStitch [0,1] [5] -> !must start with
)")

BROOK_OP_TABLE(Searches, FindPositions, R"(
  Where [[0,1],[1,1]] -> [[0,1],[1,0],[1,1]]
  Where 1 -> zeros(1,0)
  Where T=floats [0,nan,-0] -> [[1]]
  Unique [3,1,3,2] -> [3,1,2] [0,1,0,2]
  Unique T=floats [nan,0,nan,-0] -> [nan,0,nan] [0,1,2,1]
  Unique [[1]] -> !vector
  UniqueWithCounts [1,0,1] -> [1,0] [0,1,0] [2,1]
  UniqueV2 [[1,2,1],[3,4,3]] [1] -> [[1,2],[3,4]] [0,1,0]
  UniqueWithCountsV2 [[1,2],[1,3],[1,2]] [0] -> [[1,2],[1,3]] [0,1,0] [2,1]
  ListDiff [1,2,3,2] [3,1] -> [2,2] [1,3]
  LowerBound T=reals,string [[1,3,3,5]] [[0,3,6]] -> [[0,1,4]]
  UpperBound T=reals,string [[1,3,3,5]] [[0,3,6]] -> [[0,3,4]]
  LowerBound T=reals [[1]] [[1],[2]] -> !as many rows
  UnravelIndex [5,2] [2,3] -> [[1,0],[2,2]]
  UnravelIndex 6 [2,3] -> !not in [0, 6)
)")

// Large enough to be shared among threads, with many updates to each row.
TEST(Scatters, LargeGatherAndScatterMatchProductsWithOneHotRows) {
  const Tensor rows = random_tensor(DType::kInt32, {2000}, {.low = 0, .high = 13});
  const Tensor picks = one_hot(rows, 13, DType::kFloat64);
  const Tensor table = random_tensor(DType::kFloat64, {13, 41});
  const Tensor gathered = gather(table, rows);
  expect_close(gathered, matmul(picks, table));
  expect_close(gather(transpose(table), rows, {.axis = 1}), transpose(gathered));
  expect_close(scatter_nd(expand_dims(rows, 1), gathered, {13, 41}),
               matmul(picks, gathered, {.transpose_a = true}));
}

TEST(Scatters, TheLastOfManyUpdatesToARowWins) {
  const Tensor steps = expand_dims(range(4000), 1);
  const Tensor result =
      tensor_scatter_nd_update(zeros({4, 64}, DType::kInt32), steps % 4, tile(steps, {1, 64}));
  expect_close(result, tile(tensor({3996, 3997, 3998, 3999}, {4, 1}), {1, 64}));
}

}  // namespace
}  // namespace brook::testing
