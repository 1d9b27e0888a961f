// Ops that move elements by a fixed pattern.

#include "ops/groups.h"
#include "support/op_table.h"
#include "support/testing.h"

namespace brook::testing {
namespace {

TEST(ArrayOps, EachHasARow) { expect_tables_cover(ops::register_array_ops); }

BROOK_OP_TABLE(Shapes, AreReportedAndChanged, R"(
  Shape zeros(2,0,3) -> [2,0,3]
  ShapeN [1,0] 1 -> [2] []
  Size [[1,0],[1,0]] -> 4
  Rank [[1,0]] -> 2
  Reshape [1,2,3,4] [-1,2] -> [[1,2],[3,4]]
  Reshape [1] [] -> 1
  Reshape zeros(0,6) [0,-1,2] -> zeros(0,3,2)
  Reshape [1,2,3] [-1,2] -> !cannot reshape
  Reshape [1,2] [-1,-1] -> !one -1
  ExpandDims [1,2] -1 -> [[1],[2]]
  ExpandDims [1,2] 2 -> !axis 2
  Squeeze [[[1],[2]]] -> [1,2]
  Squeeze squeeze_dims=[-1] [[[1],[2]]] -> [[1,2]]
  Squeeze squeeze_dims=[0] [1,2] -> !not 1
  {EnsureShape,DeepCopy,GuaranteeConst} shape=[-1,2] [[1,2]] -> [[1,2]]
  EnsureShape shape=[3] [1,2] -> !expected a tensor of shape [3]
  Bitcast T=float32 type=int32 [1] -> [1065353216]
  Bitcast T=uint16 type=uint8 [258] -> [[2,1]]
  Bitcast T=uint8 type=uint16 [[2,1]] -> [258]
  Bitcast T=uint8 type=int32 [2,1] -> !last axis of size 4
  DataFormatDimMap [0,1,2,-1] -> [0,2,3,1]
  DataFormatVecPermute [1,2,3,4] -> [1,4,2,3]
  DataFormatVecPermute src_format=NHWC dst_format=CWHN [[1,2],[3,4]] -> [[3,4],[1,2]]
  DataFormatVecPermute dst_format=NHWW [1,2,3,4] -> !same 4 or 5 letters
)")

BROOK_OP_TABLE(Fills, MakeTensors, R"(
  Fill [2,1] 1 -> [[1],[1]]
  Fill [0,2] 1 -> zeros(0,2)
  Fill [-1] 1 -> !negative size
  Fill [2] [1,2] -> !rank 0
  Empty init=true [2] -> [0,0]
  ZerosLike [1,1] -> [0,0]
  OnesLike [0,0] -> [1,1]
  OneHot [2,0,5] 3 1 0 -> [[0,0,1],[1,0,0],[0,0,0]]
  OneHot axis=0 [1,-1] 2 5 7 -> [[7,7],[5,7]]
  OneHot [1] -1 1 0 -> !negative
)")

BROOK_OP_TABLE(Joins, AndSplits, R"(
  ConcatV2 [[1],[2]] zeros(2,0) [[3,4],[5,6]] -1 -> [[1,3,4],[2,5,6]]
  Concat 0 [[1,2]] [[3,4]] -> [[1,2],[3,4]]
  ConcatV2 [[1,2]] [[3]] 0 -> !every axis but axis 0
  ConcatV2 1 2 0 -> !scalars
  ConcatOffset 1 [2,3] [2,4] [2,1] -> [0,0] [0,3] [0,7]
  ParallelConcat shape=[2,2] [[1,2]] [[3,4]] -> [[1,2],[3,4]]
  Pack axis=-1 [1,2] [3,4] -> [[1,3],[2,4]]
  Pack 1 0 -> [1,0]
  Pack [1,2] [3] -> !one shape
  Unpack num=2 axis=1 [[1,2],[3,4]] -> [1,3] [2,4]
  Unpack num=3 [1,2] -> !cannot unstack
  Split num_split=2 -1 [[1,2],[3,4]] -> [[1],[3]] [[2],[4]]
  Split num_split=2 0 zeros(2,0) -> zeros(1,0) zeros(1,0)
  Split num_split=2 0 [1,2,3] -> !equal parts
  SplitV num_split=3 [[1,2,3],[4,5,6]] [1,0,-1] 1 -> [[1],[4]] zeros(2,0) [[2,3],[5,6]]
  SplitV num_split=2 [1,2,3] [1,1] 0 -> !add up to 3
)")

BROOK_OP_TABLE(Slices, FollowPython, R"(
  Slice [[1,2,3],[4,5,6]] [0,1] [-1,1] -> [[2],[5]]
  Slice [1,2] [2] [0] -> []
  Slice [1,2] [1] [2] -> !does not fit
  StridedSlice [1,2,3,4,5] [-1] [-9] [-2] -> [5,3,1]
  StridedSlice [1,2,3] [2] [1] [1] -> []
  StridedSlice begin_mask=1 end_mask=2 [[1,2],[3,4]] [9,1] [1,0] [1,1] -> [[2]]
  StridedSlice ellipsis_mask=1 shrink_axis_mask=2 [[1,2],[3,4]] [0,-1] [0,0] [1,1] -> [2,4]
  StridedSlice new_axis_mask=5 [1,2,3] [0,1,0] [0,3,0] [1,1,1] -> [[[2],[3]]]
  StridedSlice shrink_axis_mask=1 [1,2] [2] [3] [1] -> !out of range
  StridedSlice [1,2] [0] [1] [0] -> !must not be 0
  StridedSlice [1,2] [0,0] [1,1] [1,1] -> !cannot index 2 axes
  StridedSliceGrad [5] [3] [0] [-2] [7,8] -> [0,8,0,7,0]
  StridedSliceGrad [5] [3] [0] [-2] [7] -> !slice's shape
  TensorStridedSliceUpdate [[1,2],[3,4]] [0,1] [2,2] [1,1] 9 -> [[1,9],[3,9]]
  TensorStridedSliceUpdate [1,2,3] [0] [2] [1] [7,8,9] -> !cannot assign
)")

BROOK_OP_TABLE(Axes, AreReorderedAndRepeated, R"(
  {Transpose,ConjugateTranspose} [[[1,2,3]],[[4,5,6]]] [2,0,1] -> [[[1],[4]],[[2],[5]],[[3],[6]]]
  ConjugateTranspose T=complex128,complex64 [[1+2j,3]] [1,0] -> [[1-2j],[3]]
  Transpose [[1]] [0,0] -> !permutation
  InvertPermutation [2,0,1] -> [1,2,0]
  BroadcastTo [[1],[0]] [1,2,2] -> [[[1,1],[0,0]]]
  BroadcastTo [1,2] [3] -> !cannot broadcast
  Tile [[1,2]] [2,2] -> [[1,2,1,2],[1,2,1,2]]
  Tile [[1,2]] [0,2] -> zeros(0,4)
  Tile [1] [-1] -> !negative
  Reverse [[1,2],[3,4]] [0,1] -> [[2,1],[4,3]]
  ReverseV2 [[1,2],[3,4]] [-1,0] -> [[4,3],[2,1]]
  ReverseV2 [1,2] [0,-1] -> !more than once
  ReverseSequence seq_dim=1 [[1,2,3],[4,5,6]] [2,0] -> [[2,1,3],[4,5,6]]
  ReverseSequence seq_dim=0 batch_dim=1 [[1,2],[3,4]] [2,1] -> [[3,2],[1,4]]
  ReverseSequence seq_dim=1 [[1,2]] [3] -> !not in [0, 2]
  Roll [[1,2,3],[4,5,6]] [1,-4,2] [0,1,1] -> [[6,4,5],[3,1,2]]
  Roll [1,2] [1,1] [0] -> !same shape
)")

BROOK_OP_TABLE(Pads, AddBorders, R"(
  Pad [[1,2]] [[1,0],[0,1]] -> [[0,0,0],[1,2,0]]
  PadV2 zeros(0) [[1,1]] 7 -> [7,7]
  Pad [1] [[-1,0]] -> !negative
  Pad [1] [1,1] -> !shape [1,2]
  MirrorPad mode=REFLECT [[1,2,3],[4,5,6]] [[1,0],[2,1]]
      -> [[6,5,4,5,6,5],[3,2,1,2,3,2],[6,5,4,5,6,5]]
  MirrorPad mode=SYMMETRIC [1,2] [[2,1]] -> [2,1,1,2,2]
  MirrorPad mode=REFLECT [1,2] [[2,0]] -> !too wide
  MirrorPadGrad T=numbers mode=REFLECT [1,2,3,4,5,6] [[2,1]] -> [3,12,6]
  MirrorPadGrad T=numbers mode=SYMMETRIC [[1,2,3],[4,5,6]] [[1,0],[0,1]] -> [[5,16]]
)")

BROOK_OP_TABLE(Blocks, MoveBetweenSpaceAndOtherAxes, R"(
  SpaceToBatchND [[1,2,3]] [2] [[1,0]] -> [[0,2],[1,3]]
  BatchToSpaceND [[0,2],[1,3]] [2] [[1,0]] -> [[1,2,3]]
  SpaceToBatchND [[1,2,3]] [2] [[0,0]] -> !multiple of 2
  BatchToSpaceND [[1],[2]] [0] [[0,0]] -> !positive sizes
  SpaceToBatch block_size=2 [[[[1],[2]]]] [[0,1],[0,0]] -> [[[[1]]],[[[2]]],[[[0]]],[[[0]]]]
  BatchToSpace block_size=2 [[[[1]]],[[[2]]],[[[3]]],[[[4]]]] [[0,0],[1,0]] -> [[[[2]],[[4]]]]
  SpaceToDepth block_size=2 [[[[1,2],[3,4]],[[5,6],[7,8]]]] -> [[[[1,2,3,4,5,6,7,8]]]]
  DepthToSpace block_size=2 [[[[1,2,3,4,5,6,7,8]]]] -> [[[[1,2],[3,4]],[[5,6],[7,8]]]]
  SpaceToDepth block_size=2 data_format=NCHW [[[[1,2],[3,4]],[[5,6],[7,8]]]]
      -> [[[[1]],[[5]],[[2]],[[6]],[[3]],[[7]],[[4]],[[8]]]]
  DepthToSpace block_size=2 [[[[1,2]]]] -> !multiple of 4
)")

BROOK_OP_TABLE(Diagonals, AreReadAndWritten, R"(
  {Diag,MatrixDiag} [1,2] -> [[1,0],[0,2]]
  {DiagPart,MatrixDiagPart} [[1,2],[3,4]] -> [1,4]
  DiagPart [[1,2]] -> !equal halves
  MatrixDiag{V2,V3} [1,2] 1 -1 -1 9 -> [[9,1,9],[9,9,2],[9,9,9]]
  MatrixDiagV2 [[1,2],[3,4]] [0,1] 2 2 0 -> [[3,1],[0,4]]
  MatrixDiagV3 [[1,2],[3,4]] [0,1] 2 2 0 -> [[3,2],[0,4]]
  MatrixDiagV3 [1,2] 0 3 3 0 -> !need 2 rows or 2 columns
  MatrixDiagPartV2 [[1,2],[3,4]] [-1,1] 9 -> [[2,9],[1,4],[3,9]]
  MatrixDiagPartV3 align=LEFT_RIGHT [[1,2],[3,4]] [-1,1] 9 -> [[2,9],[1,4],[9,3]]
  MatrixDiagPartV3 [[1,2],[3,4]] 2 0 -> !no diagonal 2
  MatrixSetDiag [[1,2,3],[4,5,6]] [8,9] -> [[8,2,3],[4,9,6]]
  MatrixSetDiag{V2,V3} [[1,2,3],[4,5,6]] [8,9] 1 -> [[1,8,3],[4,5,9]]
  MatrixSetDiagV3 [[1,2],[3,4]] [8,9] 1 -> !must have shape [1]
  MatrixBandPart [[1,2,3],[4,5,6],[7,8,9]] -1 0 -> [[1,0,0],[4,5,0],[7,8,9]]
  MatrixBandPart [[1,2,3],[4,5,6]] 0 1 -> [[1,2,0],[0,5,6]]
  MatrixBandPart [[1]] 2 0 -> !at most 1
)")

TEST(Layout, HasNoRankLimit) {
  const Tensor x = random_tensor(DType::kFloat32, Shape(11, 2));
  const Tensor axes = range(11);
  expect_close(reshape(reverse(x, axes), {-1}), reverse(reshape(x, {-1}), {0}));
  expect_close(transpose(transpose(x)), x);
  const Tensor once = ones({11}, DType::kInt32);
  const Tensor padded = pad(x, stack({once, once * 0}, 1));
  expect_close(slice(padded, once, -once), x);
  expect_close(slice(tile(x, where(axes > 8, 2, once)), once * 0, once * 2), x);
}

TEST(Layout, ReshapeAloneHasTensorFlowsRankLimit) {
  EXPECT_EQ(expand_dims(reshape(tensor(1), Shape(253, 1)), 0).rank(), 254);
  expect_error(StatusCode::kInvalidArgument, "253", [] { reshape(tensor(1), Shape(254, 1)); });
}

TEST(Layout, SizesThatOverflowAreErrors) {
  const Tensor x = tensor({1.F, 2.F});
  const Tensor huge = tensor<int64_t>({std::numeric_limits<int64_t>::max()});
  for (const std::function<void()>& call : std::initializer_list<std::function<void()>>{
           [&] { tile(x, huge); }, [&] { pad(x, stack({huge, huge}, 1)); },
           [&] { slice(x, huge, huge); }, [&] { reshape(x, concat({huge, huge}, 0)); },
           [&] { split_sizes(x, concat({huge, huge}, 0)); }}) {
    expect_error(StatusCode::kInvalidArgument, "", call);
  }
  expect_close(run_op("StridedSlice", {x, huge, -huge, -huge}), tensor({2.F}));
}

}  // namespace
}  // namespace brook::testing
