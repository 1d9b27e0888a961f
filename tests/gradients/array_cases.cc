// The ops of src/ops/array.

#include "gradients/cases.h"

namespace brook::testing {
namespace {

void add_layout_cases(GradientCases& cases) {
  cases.add({"Reshape", {point({2, 3}), tensor({3, -1})}});
  cases.add({"ExpandDims", {point({2}), tensor(-1)}});
  cases.add({"EnsureShape", {point({2})}, {{"shape", Shape{2}}}});
  for (const char* name : {"Squeeze", "DeepCopy", "GuaranteeConst"})
    cases.add({name, {point({2, 1})}});
  cases.add({"Fill", {tensor({2, 3}), point({})}});
  cases.add({"OneHot", {tensor({2, -1}), tensor(3), point({}), point({})}, {{"axis", 0}}});

  cases.add({"Concat", {tensor(1), point({2, 1}), point({2, 2})}});
  cases.add({"ConcatV2", {point({1, 2}), point({0, 2}), point({2, 2}), tensor<int64_t>(-2)}});
  cases.add({"Pack", {point({3}), point({3})}, {{"axis", -1}}});
  cases.add({"Unpack", {point({3, 2})}, {{"num", 2}, {"axis", -1}}});
  cases.add({"Split", {tensor(-1), point({2, 4})}, {{"num_split", 2}}});
  cases.add({"SplitV", {point({4, 2}), tensor({1, -1}), tensor(0)}, {{"num_split", 2}}});

  cases.add({"Transpose", {point({2, 3, 2}), tensor({2, 0, 1})}});
  cases.add({"ConjugateTranspose", {make_complex(point({2, 3}), point({2, 3})), tensor({1, 0})}});
  cases.add({"BroadcastTo", {point({2, 1}), tensor({2, 2, 3})}});
  cases.add({"Tile", {point({2, 2}), tensor<int64_t>({2, 3})}});
  cases.add({"Reverse", {point({2, 3}), tensor({false, true})}});
  cases.add({"ReverseV2", {point({2, 3}), tensor({-1})}});
  cases.add({"ReverseSequence", {point({2, 3}), tensor({2, 3})}, {{"seq_dim", 1}}});
  cases.add({"Roll", {point({3, 3}), tensor({1, -4}), tensor({0, 1})}});

  const Tensor border = tensor({1, 0, 1, 1}, {2, 2});
  cases.add({"Pad", {point({2, 2}), border}});
  cases.add({"PadV2", {point({2, 2}), cast(border, DType::kInt64), point({})}});
  for (const char* mode : {"REFLECT", "SYMMETRIC"}) {
    cases.add({"MirrorPad", {point({2, 2}), border}, {{"mode", mode}}});
    cases.add({"MirrorPadGrad", {point({3, 4}), border}, {{"mode", mode}}});
  }
  const Attrs pairs = {{"block_size", 2}};
  cases.add({"SpaceToBatch", {point({1, 3, 2, 1}), border}, pairs});
  cases.add({"BatchToSpace", {point({4, 1, 2, 1}), border}, pairs});
  cases.add({"SpaceToBatchND", {point({1, 3, 1}), tensor({2, 3}), border}});
  cases.add({"BatchToSpaceND", {point({6, 2, 1}), tensor({2, 3}), border}});
  cases.add({"SpaceToDepth", {point({1, 2, 4, 2})}, pairs});
  cases.add({"DepthToSpace", {point({1, 8, 1, 2})}, {{"block_size", 2}, {"data_format", "NCHW"}}});
}

void add_slice_cases(GradientCases& cases) {
  cases.add({"Slice", {point({3, 3}), tensor({1, 0}), tensor({-1, 2})}});
  const Tensor begin = tensor({-1, 3});
  const Tensor end = tensor({0, 0});
  const Tensor strides = tensor({1, -2});
  const Attrs one_row = {{"shrink_axis_mask", 1}};
  cases.add({"StridedSlice", {point({2, 4}), begin, end, strides}, one_row});
  cases.add({"StridedSliceGrad", {tensor({2, 4}), begin, end, strides, point({2})}, one_row});
  for (const Shape& value : {Shape{2}, Shape{}, Shape{1, 1, 2}}) {
    cases.add(
        {"TensorStridedSliceUpdate", {point({2, 4}), begin, end, strides, point(value)}, one_row});
  }
}

void add_diagonal_cases(GradientCases& cases) {
  for (const char* name : {"Diag", "DiagPart", "MatrixDiag", "MatrixDiagPart"}) {
    cases.add({name, {point({2, 2})}});
  }
  cases.add({"MatrixSetDiag", {point({2, 3}), point({2})}});
  const Tensor band = tensor({-1, 1});
  for (const std::string version : {"V2", "V3"}) {
    cases.add({"MatrixDiag" + version, {point({3, 2}), band, tensor(2), tensor(3), point({})}});
    cases.add({"MatrixDiagPart" + version, {point({2, 3}), band, point({})}});
    cases.add({"MatrixSetDiag" + version, {point({2, 3}), point({3, 2}), band}});
  }
  cases.add({"MatrixBandPart", {point({3, 3}), tensor(-1), tensor(0)}});
}

void add_indexing_cases(GradientCases& cases) {
  const Tensor repeated = tensor({2, 0, 2, 1}, {2, 2});
  cases.add({"Gather", {point({3, 2}), repeated}});
  for (const int axis : {0, -1}) {
    cases.add({"GatherV2", {point({3, 3}), repeated, tensor(axis)}});
    cases.add({"GatherV2", {point({3, 3}), tensor<int64_t>(1), tensor(axis)}});
  }
  for (const int batch_dims : {1, -1}) {
    cases.add({"GatherV2", {point({2, 2, 3}), repeated, tensor(2)}, {{"batch_dims", batch_dims}}});
  }
  const Tensor rows = tensor({2, 0, 2}, {3, 1});
  cases.add({"GatherNd", {point({3, 2}), repeated}});
  cases.add({"GatherNd", {point({3, 2}), rows}});
  cases.add({"ScatterNd", {rows, point({3, 2}), tensor({4, 2})}});
  cases.add({"TensorScatterUpdate", {point({3, 2}), repeated, point({2})}});
  for (const char* name : {"TensorScatterAdd", "TensorScatterSub", "TensorScatterMin",
                           "TensorScatterMax", "ScatterNdNonAliasingAdd"}) {
    cases.add({name, {point({3, 2}), rows, point({3, 2})}});
  }
  cases.add({"DynamicPartition", {point({2, 2, 2}), repeated}, {{"num_partitions", 4}}});
  for (const char* name : {"DynamicStitch", "ParallelDynamicStitch"}) {
    cases.add({name, {tensor({2, 0}), tensor(1), point({2, 2}), point({2})}});
  }
}

}  // namespace

BROOK_GRADIENT_CASES(array, cases) {
  add_layout_cases(cases);
  add_slice_cases(cases);
  add_diagonal_cases(cases);
  add_indexing_cases(cases);
}

}  // namespace brook::testing
