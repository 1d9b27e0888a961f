// Ops that combine many elements: reductions, scans, segments, counts and softmax.

#include "support/op_table.h"
#include "support/testing.h"

namespace brook::testing {
namespace {

BROOK_OP_TABLE(Reductions, OverAxes, R"(
  Sum [[1,2,3],[4,5,6]] -1 -> [6,15]
  Sum keep_dims=true [[1,2,3],[4,5,6]] [1,0] -> [[21]]
  {Sum,Mean,Prod,Min,Max} [1,2] [] -> [1,2]
  Sum zeros(0,2) 0 -> [0,0]
  Sum zeros(0,2) 1 -> []
  Sum [1,2] [0,-1] -> !given twice
  Sum [1,2] 1 -> !axis 1
  Mean [[1,2],[3,6]] 0 -> [2,4]
  Mean T=integers [[100,100,101]] 1 -> [100]
  Mean T=floats zeros(0,1) 0 -> [nan]
  Prod [[1,2],[3,4]] 0 -> [3,8]
  Prod zeros(0) 0 -> 1
  Min [[1,5],[3,4]] 0 -> [1,4]
  Max [[1,5],[3,4]] 0 -> [3,5]
  {Min,Max} T=floats [[1,nan],[nan,1]] 1 -> [nan,nan]
  Max T=floats zeros(0) 0 -> -inf
  Min T=floats zeros(0) 0 -> inf
  All [[1,0],[1,1]] 1 -> [0,1]
  Any [[1,0],[0,0]] 1 -> [1,0]
  EuclideanNorm [[3,4],[5,12]] 1 -> [5,13]
  EuclideanNorm T=complex128,complex64 [3+4j,12] 0 -> 13
  L2Loss [[1,2],[3,4]] -> 15
  Cross [[1,2,3],[1,0,0]] [[4,5,6],[0,1,0]] -> [[-3,6,-3],[0,0,1]]
  Cross [1,2] [1,2] -> !size 3
)")

BROOK_OP_TABLE(Scans, AlongAnAxis, R"(
  Cumsum [[1,2,3],[4,5,6]] 0 -> [[1,2,3],[5,7,9]]
  Cumsum exclusive=true reverse=true [[1,2,3],[4,5,6]] -1 -> [[5,3,0],[11,6,0]]
  Cumsum zeros(2,0) 1 -> zeros(2,0)
  Cumsum [1] 1 -> !axis 1
  Cumprod reverse=true [1,2,3] 0 -> [6,6,3]
  Cumprod exclusive=true [2,3,4] 0 -> [1,2,6]
  CumulativeLogsumexp [-inf,0,1,100] 0 -> [-inf,0,1.313262,100]
  ArgMax [[0,1,1],[1,0,1]] 1 -> [1,0]
  ArgMin [[0,1,1],[1,0,1]] 0 -> [0,1,0]
  ArgMax zeros(0,2) 1 -> []
  ArgMax zeros(0,2) 0 -> !no element
)")

BROOK_OP_TABLE(Segments, SortedAndUnsorted, R"(
  SegmentSum [[1,2],[3,4],[5,6]] [0,0,2] -> [[4,6],[0,0],[5,6]]
  SegmentMean [1,3,5] [0,0,2] -> [2,0,5]
  SegmentProd [2,3,5] [0,0,2] -> [6,1,5]
  SegmentMin [2,3,5] [0,0,2] -> [2,0,5]
  SegmentMax [-2,-3,-5] [0,0,2] -> [-2,0,-5]
  SegmentSum zeros(0,2) [] -> zeros(0,2)
  SegmentSum [1,2] [1,0] -> !sorted
  SegmentSum [1,2] [-1,0] -> !negative
  SegmentSum [1,2] [0] -> !each row
  UnsortedSegmentSum [[1,2],[3,4]] [[2,0],[-1,2]] 3 -> [2,0,5]
  UnsortedSegmentSum [1,2] 1 2 -> [[0,0],[1,2]]
  UnsortedSegmentSum [1,2] [0,2] 2 -> !not below
  UnsortedSegmentSum [1,2] [0] 2 -> !must start with
  UnsortedSegmentProd [2,3,5] [2,0,2] 3 -> [3,1,10]
  UnsortedSegmentMin [2,3,5] [1,0,1] 2 -> [3,2]
  UnsortedSegmentMax [2,3,5] [1,0,1] 2 -> [3,5]
  UnsortedSegmentMax T=int8 [2] [1] 2 -> [-128,2]
  SegmentSumV2 [2,3] [0,0] 2 -> [5,0]
  SegmentProdV2 [2,3] [0,0] 2 -> [6,1]
  SegmentMinV2 [2,3] [0,0] 1 -> [2]
  SegmentMaxV2 [2,3] [0,0] 1 -> [3]
)")

BROOK_OP_TABLE(Segments, OfChosenRows, R"(
  SparseSegmentSum [[1,2],[3,4]] [1,0,1] [0,0,2] -> [[4,6],[0,0],[3,4]]
  SparseSegmentMean [1,3] [1,0,1] [0,0,2] -> [2,0,3]
  SparseSegmentSqrtN [1,3] [1,0,1] [0,0,2] -> [2.828427,0,3]
  SparseSegmentSumWithNumSegments [1,3] [1,0] [1,1] 3 -> [0,4,0]
  SparseSegmentMeanWithNumSegments [1,3] [1,0] [1,1] 3 -> [0,2,0]
  SparseSegmentSqrtNWithNumSegments [1,3] [1,0] [1,1] 3 -> [0,2.828427,0]
  SparseSegmentSum [1,3] [2] [0] -> !indices[0] is 2
  SparseSegmentSumWithNumSegments [1,3] [1] [3] 3 -> !segment_ids[0] is 3
  SparseSegmentSumGrad [2,5] [2,0,2] [0,0,1] 3 -> [2,0,7]
  SparseSegmentMeanGrad [2,5] [2,0,2] [0,0,1] 3 -> [1,0,6]
  SparseSegmentSqrtNGrad [2,5] [2,0,2] [0,0,1] 3 -> [1.414214,0,6.414214]
  SparseSegmentSumGradV2 [2,5] [2,0,2] [0,0,1] 3 -> [2,7] [0,2]
  SparseSegmentMeanGradV2 [2,5] [2,0,2] [0,0,1] 3 -> [1,6] [0,2]
  SparseSegmentSqrtNGradV2 [2,5] [2,0,2] [0,0,1] 3 -> [1.414214,6.414214] [0,2]
  SparseSegmentSumGrad [2,5] [0] [2] 3 -> !segment_ids[0] is 2
)")

BROOK_OP_TABLE(Histograms, Count, R"(
  Bincount [1,1,0,7] 3 [] -> [1,2,0]
  Bincount [1,1,0] 3 [2,3,4] -> [4,5,0]
  Bincount [-1] 3 [] -> !negative value
  Bincount [1,1] 3 [2] -> !same shape
  DenseBincount [[1,1],[0,5]] 2 [] -> [[0,2],[1,0]]
  DenseBincount [[1,1],[0,5]] 2 [[1,2],[3,4]] -> [[0,3],[3,0]]
  DenseBincount binary_output=true [1,1,3] 4 [] -> [0,1,0,1]
  HistogramFixedWidth [-1,0,2,3,4,9] [0,6] 3 -> [2,2,2]
  HistogramFixedWidth [1] [2,2] 3 -> !must increase
  Bucketize boundaries=[0,3,8] [[-1,0],[3,9]] -> [[0,1],[2,3]]
  Bucketize boundaries=[3,0] [1] -> !sorted
)")

BROOK_OP_TABLE(Sequences, AndShapes, R"(
  Range 1 8 3 -> [1,4,7]
  Range 3 -2 -2 -> [3,1,-1]
  Range 2 2 1 -> []
  Range 0 1 0.25 -> [0,0.25,0.5,0.75]
  Range 0 1 0 -> !must not be 0
  Range 1 0 1 -> !do not lead
  LinSpace 1 2 5 -> [1,1.25,1.5,1.75,2]
  LinSpace 1 2 1 -> [1]
  LinSpace 1 2 0 -> !positive
  BroadcastArgs [2,1,3] [4,1] -> [2,4,3]
  BroadcastArgs [2] [3] -> !broadcast
  BroadcastGradientArgs [2,1,3] [4,1] -> [1] [0,2]
  BroadcastGradientArgs [1,2] [1,2] -> [] []
  BroadcastGradientArgs [1,0] [1,1] -> [0] [0,1]
  BroadcastGradientArgs [] [1] -> [0] [0]
)")

BROOK_OP_TABLE(Softmax, AndLosses, R"(
  Softmax [[0,1,2],[1000,1000,-inf]] -> [[0.09003057,0.2447285,0.665241],[0.5,0.5,0]]
  LogSoftmax [[0,1,2],[1000,1000,-inf]]
      -> [[-2.407606,-1.407606,-0.407606],[-0.6931472,-0.6931472,-inf]]
  {Softmax,LogSoftmax} [1,nan] -> [nan,nan]
  Softmax zeros(2,0) -> zeros(2,0)
  Softmax 1 -> !rank 1 or more
  SoftmaxCrossEntropyWithLogits [[0,1],[2,2]] [[0.25,0.75]]
      -> [0.5632617,0.6931472] [[0.01894142,-0.01894142],[0.25,-0.25]]
  SoftmaxCrossEntropyWithLogits [0,1] [0,1] -> !matrix
  SparseSoftmaxCrossEntropyWithLogits [[0,1],[2,2]] [1,0]
      -> [0.3132617,0.6931472] [[0.2689414,-0.2689414],[-0.5,0.5]]
  SparseSoftmaxCrossEntropyWithLogits [[0,1]] [2] -> !labels[0] is 2
)")

// In float16, a running sum of ones stops at 2048.
TEST(Reductions, HalvesAddUpInFloat32) {
  const Tensor x = ones({5000}, DType::kFloat16);
  const Tensor total = cast(tensor(5000.F), DType::kFloat16);
  expect_close(reduce_sum(x), total, 0);
  expect_close(cumsum(x)[-1], total, 0);
  expect_close(unsorted_segment_sum(x, zeros({5000}, DType::kInt32), 1)[0], total, 0);
}

// Large enough to be shared among threads, with rows that leave a vector tail.
TEST(Segments, LargeSumMatchesAProductWithOneHotRows) {
  const Tensor data = random_tensor(DType::kFloat64, {3000, 37});
  const Tensor ids = random_tensor(DType::kInt32, {3000}, {.low = -1, .high = 11});
  expect_close(unsorted_segment_sum(data, ids, 11),
               matmul(one_hot(ids, 11, DType::kFloat64), data, {.transpose_a = true}));
}

TEST(Scans, WideAndLongScansMatchAProductWithATriangle) {
  const Tensor x = random_tensor(DType::kFloat64, {3, 90, 131});
  const auto triangle = [](int size) {
    return cast(expand_dims(range(size), 1) >= range(size), DType::kFloat64);
  };
  expect_close(cumsum(x, 1), matmul(triangle(90), x));
  expect_close(cumsum(x, 2, {.reverse = true}), matmul(x, triangle(131)));
}

TEST(Scans, ArgMaxPointsAtTheFirstMaximum) {
  for (const int64_t length : {1, 7, 64, 1001}) {
    // Whole numbers, so that there are ties.
    const Tensor x = floor(random_tensor(DType::kFloat32, {length, length}, {.high = 90}));
    for (const int axis : {0, 1}) {
      const Tensor places = expand_dims(range(tensor(length)), 1 - axis);
      const auto first_of = [&](const Tensor& extremes) {
        return reduce_min(where(equal(x, extremes), places, length), axis);
      };
      expect_close(argmax(x, axis), first_of(reduce_max(x, axis, {.keepdims = true})));
      expect_close(argmin(x, axis), first_of(reduce_min(x, axis, {.keepdims = true})));
    }
  }
}

TEST(Softmax, MatchesItsDefinitionForEveryVectorTail) {
  for (int64_t classes = 1; classes <= 35; ++classes) {
    const Tensor x = random_tensor(DType::kFloat32, {40, classes}, {.low = -9, .high = 9});
    const Tensor terms = exp(cast(x, DType::kFloat64));
    const Tensor expected = terms / reduce_sum(terms, 1, {.keepdims = true});
    expect_close(run_op("Softmax", {x}), cast(expected, DType::kFloat32), 1e-6);
    expect_close(run_op("LogSoftmax", {x}), cast(log(expected), DType::kFloat32), 1e-6);
  }
}

}  // namespace
}  // namespace brook::testing
