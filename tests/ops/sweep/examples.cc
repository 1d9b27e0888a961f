// A valid call of each op, from which the sweep starts: faults hide behind the first checks.
//
// Inputs are written flat, as `2x3` for random elements, `()` for a random scalar, `=5` for that
// scalar, `[1,2]` for that vector, `2x2[0,1]` for repeated numbers, and `'text` or `2'text` for
// strings. A handle is written as what it holds. What a row leaves out goes by its name.

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "core/dtypes.h"
#include "graph/apply.h"
#include "graph/signature.h"
#include "ops/sweep/call.h"
#include "support/graphs.h"

namespace brook::testing::sweep {
namespace {

struct Example {
  std::string_view ops;  // One that ends in '*' is a prefix. The first row that matches counts.
  std::string_view inputs;
  std::string_view attrs = {};
};

#define SPARSE "3x2[0,1,1,0,1,4] 3 [4,5] "
#define ENTRIES "3x2[0,1,1,0,1,4] "
#define LSTM_STATE "5x2 5x2 9x8 2 2 2 8 "

// clang-format off
constexpr Example kExamples[] = {
    // Arrays.
    {"SpaceToBatch", "3x4x6x5 2x2[0,2]"},
    {"SpaceToBatchND", "3x4x6x5 [2,2] 2x2[0,2]"},
    {"BatchToSpace", "4x3x6x5 2x2[0,1]"},
    {"BatchToSpaceND", "4x3x6x5 [2,2] 2x2[0,1]"},
    {"SpaceToDepth DepthToSpace", "3x6x8x4"},
    {"ConcatOffset", "=0 [2,3] [4,3]"},
    {"DataFormatVecPermute", "4"},
    {"DiagPart", "2x3x2x3"},
    {"MatrixDiag MatrixDiagV*", "4x2x3 [0,1] =-1 =-1"},
    {"MatrixDiagPart*", "4x3x5 [0,1]"},
    {"MatrixSetDiag", "4x3x5 4x3"},
    {"MatrixSetDiagV*", "4x3x5 4x2x3 [0,1]"},
    {"MatrixBandPart", "4x3x5 =1 =2"},
    {"Fill", "[2,3] ()"},
    {"OneHot", "2x3 =4 () ()"},
    {"GatherNd ResourceGatherNd", "2x3 4x1"},
    {"DynamicPartition", "2x3 [1,0]"},
    {"DynamicStitch ParallelDynamicStitch", "[0,2] [1,3]"},
    {"Reverse", "2x3 [1,0]"},
    {"ReverseV2", "2x3 [1]"},
    {"ReverseSequence", "2x3 [3,1]"},
    {"Roll", "2x3 [1,-4] [0,1]"},
    {"ScatterNd", "2x1 2x3 [4,3]"},
    {"ScatterNd* ResourceScatterNd* TensorScatter*", "4x3 2x1 2x3"},
    {"Inplace*", "4x3 [1,0] 2x3"},
    {"Unique UniqueWithCounts", "5"},
    {"Unique*", "2x3 [1]"},
    {"ListDiff", "5 3"},
    {"UnravelIndex", "[1,5,4] [2,3]"},
    {"Slice", "4x5 [1,0] [2,3]"},
    {"StridedSliceGrad", "[4,5] [1,0] [3,5] [1,2] 2x3"},
    {"StridedSlice* ResourceStridedSlice* TensorStridedSlice*", "4x5 [1,0] [3,5] [1,2] 2x3"},
    {"SplitV", "5x3 [1,4]"},
    {"Unpack", "2x3"},
    {"Transpose ConjugateTranspose", "2x4x5 [2,0,1]"},
    {"InvertPermutation", "[2,0,1]"},
    {"Tile", "2x3 [4,1]"},
    // Control flow, TensorArrays and lists.
    {"TensorArrayGradWithShape", "3 () [2]"},
    {"TensorArrayV*", "=4"},
    {"TensorArrayWrite*", "3 =2 3"},
    {"TensorArrayScatter*", "3 [3,2] 2x3"},
    {"TensorArraySplit*", "3 12 [3,3,3,3]", "T=float"},
    {"TensorArray*", "3"},
    {"For", "=0 =3 =1"},
    {"Assert", "=1"},
    {"PrintV2", "()"},
    {"EmptyTensorList TensorListReserve", "[3] =4"},
    {"TensorListPushBack TensorListConcatLists", "3 3"},
    {"TensorListSetItem", "3 =1 3"},
    {"TensorListFromTensor TensorListScatter TensorListScatterV2", "2x3"},
    {"TensorListSplit", "5x3 [-1,3] [1,4]"},
    {"TensorListResize", "3 =5"},
    {"TensorListConcatV2", "3 [3] [3,3]"},
    {"TensorList*", "3"},
    // Variables.
    {"CountUpTo ResourceCountUpTo", "=0"},
    {"TemporaryVariable", "", "shape=2x3"},
    // Math.
    {"BiasAdd BiasAddV1", "4x2x3 3"},
    {"BroadcastArgs BroadcastGradientArgs", "[2,1] [4,1,3]"},
    {"Complex", "2x3 3"},
    {"FakeQuantWithMinMaxVars QuantizeAndDequantizeV2 QuantizeAndDequantizeV3 "
     "QuantizeAndDequantizeV4", "2x3 =-1 =1 =8"},
    {"FakeQuantWithMinMaxVarsGradient QuantizeAndDequantizeV4Grad", "2x3 2x3 =-1 =1"},
    {"FakeQuantWithMinMaxVarsPerChannel", "2x3 3[-1] 3[1]"},
    {"FakeQuantWithMinMaxVarsPerChannelGradient", "2x3 2x3 3[-1] 3[1]"},
    {"Bincount DenseBincount", "2x3 =4"},
    {"HistogramFixedWidth", "2x3 [0,1] =4"},
    {"Range", "=1 =9 =2"},
    {"LinSpace", "() () =4"},
    {"SparseSoftmaxCrossEntropyWithLogits", "2x3 [1,0]"},
    {"SparseSegmentSumGrad* SparseSegmentMeanGrad* SparseSegmentSqrtNGrad*", "2x3 [3,0] [0,1] =4"},
    // Sparse and ragged tensors.
    {"SparseAdd", SPARSE SPARSE "()"},
    {"SparseAddGrad", "3 " ENTRIES ENTRIES ENTRIES},
    {"SparseTensorDenseAdd SparseDenseCwise*", SPARSE "4x5"},
    {"SparseTensorDenseMatMul", SPARSE "5x6"},
    {"SparseToDense", ENTRIES "[4,5] 3"},
    {"SparseFillEmptyRowsGrad", "[0,2] 3"},
    {"SparseReshape", ENTRIES "[4,5] [10,-1]"},
    {"SparseConcat", ENTRIES ENTRIES "3 3 [4,5] [4,5]"},
    {"SparseSlice", SPARSE "[0,1] [3,3]"},
    {"SparseSliceGrad", "3 " ENTRIES "[0,0] " ENTRIES},
    {"SparseSplit", "=0 " SPARSE},
    {"SparseFillEmptyRows SparseReorder SparseReduce* SparseSoftmax", SPARSE},
    {"SparseCross", ENTRIES "3 [4,5] 4x2", "N=1"},
    {"RaggedGather", "[0,1,4] 4x3 [1,0]", "PARAMS_RAGGED_RANK=1 OUTPUT_RAGGED_RANK=1"},
    {"RaggedRange", "[0,1] [4,5] [1,2]"},
    {"RaggedTensorToSparse", "[0,2] [0,1,4] 4x3"},
    {"RaggedTensorToTensor", "[-1,-1,5,3] 4x3 () [0,2] [0,0,1,1]",
     "row_partition_types=ROW_SPLITS,VALUE_ROWIDS"},
    // Neural networks. A padding of SAME lets the strides vary, and keeps each extent its own.
    {"AvgPoolGrad", "[2,4,5,3] 2x4x5x3"},
    {"AvgPool3DGrad", "[2,4,5,6,3] 2x4x5x6x3"},
    {"AvgPool3D MaxPool3D* ExtractVolumePatches", "2x4x5x6x3 2x4x5x6x3 2x4x5x6x3"},
    {"MaxPoolV2", "2x4x5x3"},
    {"AvgPool MaxPool* ExtractImagePatches LRN*", "2x4x5x3 2x4x5x3 2x4x5x3"},
    {"FusedBatchNormGrad*", "2x4x5x3 2x4x5x3 3 3 3"},
    {"FusedBatchNorm* BatchNormWith*", "2x4x5x3 3 3 3 3"},
    {"Conv2DBackpropInput", "[2,4,5,6] 3x3x6x7 2x4x5x7"},
    {"Conv2DBackpropFilter", "2x4x5x6 [3,3,6,7] 2x4x5x7"},
    {"Conv2D*", "2x4x5x6 3x3x6x7 2x4x5x7"},
    {"Conv3DBackpropInputV2", "[1,2,4,5,6] 1x3x3x6x7 1x2x4x5x7"},
    {"Conv3DBackpropFilterV2", "1x2x4x5x6 [1,3,3,6,7] 1x2x4x5x7"},
    {"Conv3D*", "1x2x4x5x6 1x3x3x6x7 1x2x4x5x7"},
    {"DepthwiseConv2dNativeBackpropInput", "[2,4,5,6] 3x3x6x1 2x4x5x6"},
    {"DepthwiseConv2dNativeBackpropFilter", "2x4x5x6 [3,3,6,1] 2x4x5x6"},
    {"DepthwiseConv2dNative", "2x4x5x6 3x3x6x1"},
    {"Dilation2D*", "2x4x5x6 3x3x6 2x4x5x6"},
    {"LSTMBlockCell*", "5x7 " LSTM_STATE "5x2 5x2 5x2 5x2 5x2 5x2 5x2 5x2"},
    {"BlockLSTM*", "=3 3x5x7 " LSTM_STATE "3x5x2 3x5x2 3x5x2 3x5x2 3x5x2 3x5x2 3x5x2 3x5x2 3x5x2"},
    {"InTopK*", "2x3 [1,0]"},
    // Images.
    {"DecodeJpeg ExtractJpegShape DecodeAndCropJpeg", "'JPEG [1,0,2,3]"},
    {"DecodePng DecodeImage", "'PNG"},
    {"EncodeJpeg* EncodePng", "4x5x3 =90"},
    {"Adjust*", "2x4x5x3 ()"},
    {"CropAndResize", "2x7x5x3 6x4 6 [8,9]"},
    {"CropAndResizeGradImage", "6x8x9x3 6x4 6 [2,7,5,3]"},
    {"CropAndResizeGradBoxes", "6x8x9x3 2x7x5x3 6x4 6"},
    {"ResizeBilinearGrad ResizeBicubicGrad ScaleAndTranslateGrad", "6x4x5x3 6x7x8x3 2 2"},
    {"Resize* ScaleAndTranslate", "6x4x5x3 [7,8] 2 2"},
    {"NonMaxSuppressionWithOverlaps", "5x5 5 =3 () =0"},
    {"NonMaxSuppression*", "5x4 5 =3 () =0 ()"},
    {"CombinedNonMaxSuppression", "2x5x1x4 2x5x3 =6 =7 () =0"},
    // Linear algebra.
    {"Einsum", "2x3 3x4", "equation=ij,jk->ik"},
    {"MatMul SparseMatMul", "2x3 3x4"},
    {"BatchMatMul*", "5x2x3 5x3x4"},
    {"Qr Svd", "4x2x3"},
    {"SelfAdjointEigV2 Cholesky Lu MatrixDeterminant LogMatrixDeterminant MatrixInverse "
     "MatrixSolve MatrixTriangularSolve", "4x3x3 4x3x2"},
    // Random numbers.
    {"Stateful*", "3 =1"},
    {"Rng*", "3 =1 =2"},
    {"StatelessShuffle", "2x3"},
    // Signals.
    {"DecodeWav", "'WAV"},
    {"AudioSpectrogram", "9x3", "window_size=4"},
    {"Mfcc", "2x3x9 =16000"},
    {"RFFT IRFFT", "3x6 [4]"},
    {"RFFT2D IRFFT2D", "3x5x6 [5,4]"},
    {"FFT* IFFT* RFFT3D IRFFT3D", "2x3x5x6 [3,5,4]"},
    // Strings, tables and examples.
    {"DecodeRaw DecodeBase64", "2'abcd"},
    {"DecodePaddedRaw", "2x3 =8"},
    {"StringToNumber", "2'12"},
    {"StringFormat", "2x3"},
    {"DecodeCSV", "2'1,2 1 0", "OUT_TYPE=float,int32"},
    {"ParseExample", "2'EXAMPLE 0 'a 'a 1", "Nsparse=1 Ndense=1"},
    {"ParseExampleV2", "2'EXAMPLE 0 1'a 1'a 1'a 1", "num_sparse=1"},
    {"ParseSingleExample", "'EXAMPLE 1", "num_sparse=1"},
    {"StringToHashBucketStrong", "2x3", "key=1,2"},
    {"StringNGrams", "4 [0,1,4]", "ngram_widths=2,3"},
    {"UnicodeEncode", "4 [0,1,4]"},
    {"StringSplit*", "3 ()"},
    {"InitializeTableFromTextFile*", "() 'words", "key_index=-1 value_index=0"},
    {"LookupTableFind*", "() [4,5,6]"},
    {"InitializeTable* LookupTable*", "() [4,5,6] 3"},
    // Files.
    {"SaveV2 RestoreV2", "'saved 1'a 1'"},
    {"MergeV2Checkpoints", "1'saved 'merged"},
    {"ReadFile", "'words"},
    {"WriteFile", "'written ()"},
    {"Sharded*", "() =1 =2"},
};

constexpr std::pair<std::string_view, std::string_view> kInputsByName[] = {
    {"lr alpha l1 l2 momentum beta1_power beta2_power beta1 beta2 epsilon rho l2_shrinkage logbase "
     "sign_decay beta global_step padding_value constant_values default_value flow_in pred cond "
     "rewrite", "()"},
    {"axis dim concat_dim split_dim dimension lr_power minval branch_index", "=0"},
    {"index k n alg algorithm rows", "=1"},
    {"num_segments num_samples num_elements max_size maxval sample_rate", "=4"},
    {"pattern", "'a+"},
    {"indices", "[1,0]"},
    {"segment_ids seed counter", "[0,1]"},
    {"reduction_indices reduction_axes key", "[1]"},
    {"shape", "[2,3]"},
    {"element_shape", "[3]"},
    {"paddings", "2x2[1,0]"},
    {"ksize", "[1,2,2,1]"},
    {"strides", "[1,1,1,1]"},
};

constexpr std::string_view kUsualAttrs =
    "block_size=2 padding=SAME input_encoding=UTF-8 pattern=a+ dense_shapes=1 dense_keys=a "
    "sparse_keys=a Tkey=int64 Tkeys=int64 key_dtype=int64 boundaries=0,1";
// clang-format on

#undef SPARSE
#undef ENTRIES
#undef LSTM_STATE

std::vector<std::string> parts_of(std::string_view text, char separator) {
  std::vector<std::string> parts;
  while (!text.empty()) {
    parts.emplace_back(text.substr(0, text.find(separator)));
    text.remove_prefix(std::min(text.size(), parts.back().size() + 1));
  }
  return parts;
}

std::vector<int64_t> numbers_of(std::string_view text, char separator) {
  std::vector<int64_t> numbers;
  for (const std::string& part : parts_of(text, separator)) numbers.push_back(std::stoll(part));
  return numbers;
}

bool is_among(std::string_view name, std::string_view names) {
  return std::ranges::any_of(parts_of(names, ' '), [&](const std::string& one) {
    return one.ends_with('*') ? name.starts_with(one.substr(0, one.size() - 1)) : name == one;
  });
}

Input parse_input(std::string_view text) {
  const size_t mark = std::min(text.find_first_of("=['("), text.size());
  Input input = {.shape = Shape(numbers_of(text.substr(0, mark), 'x'))};
  if (mark == text.size() || text[mark] == '(') return input;
  if (text[mark] == '\'') {
    input.texts.emplace_back(text.substr(mark + 1));
    return input;
  }
  input.numbers = numbers_of(text.substr(mark + 1), ',');
  if (text[0] == '[') input.shape = {std::ssize(input.numbers)};
  return input;
}

Input input_named(std::string_view name) {
  for (const auto& [names, text] : kInputsByName) {
    if (is_among(name, names)) return parse_input(text);
  }
  return {.shape = {2, 3}};
}

AttrValue parse_attr(const AttrDef& attr, const std::string& text) {
  using enum AttrValue::Kind;
  if (attr.kind == kString) return attr.is_list ? AttrValue(parts_of(text, ',')) : text;
  if (attr.kind == kShape) {
    const PartialShape shape = Shape(numbers_of(text, 'x'));
    return attr.is_list ? AttrValue(std::vector{shape}) : shape;
  }
  if (attr.kind == kType) {
    std::vector<DType> dtypes;
    for (const std::string& name : parts_of(text, ',')) dtypes.push_back(*dtype_from_name(name));
    return attr.is_list ? AttrValue(dtypes) : dtypes[0];
  }
  const std::vector<int64_t> numbers = numbers_of(text, ',');
  if (attr.kind == kFloat) return std::vector<float>(numbers.begin(), numbers.end());
  return attr.is_list ? AttrValue(numbers) : numbers[0];
}

DType usual_dtype(const OpDef& def, const AttrDef& attr) {
  if (attr.name == "Tin" && def.name.starts_with("LookupTable")) return DType::kInt64;
  const std::vector<DType>& allowed = attr.allowed_types;
  for (const DType dtype : {DType::kFloat32, DType::kInt32}) {
    if (allowed.empty() || std::ranges::count(allowed, dtype) > 0) return dtype;
  }
  return allowed[0];
}

// For an attr with no default, other than a function.
AttrValue usual_attr(const OpDef& def, const AttrDef& attr) {
  switch (attr.kind) {
    case AttrValue::Kind::kInt: {
      if (!attr.is_list) return is_list_length(def, attr) ? 2 : 1;
      std::vector<int64_t> window(attr.minimum.value_or(4), 1);
      if (attr.name.starts_with("ksize")) window[1] = window[2] = 2;
      return window;
    }
    case AttrValue::Kind::kFloat:
      return 0.5;
    case AttrValue::Kind::kBool:
      return true;
    case AttrValue::Kind::kString:
      return attr.allowed_strings.empty() ? "a" : attr.allowed_strings[0];
    case AttrValue::Kind::kType:
      return attr.is_list ? AttrValue(std::vector{usual_dtype(def, attr)}) : usual_dtype(def, attr);
    case AttrValue::Kind::kShape:
      return attr.is_list ? AttrValue(std::vector{PartialShape::unknown()})
                          : PartialShape::unknown();
    default:
      return to_tensor(make_tensor(DType::kFloat32, {.shape = {2, 3}}));
  }
}

Attrs example_attrs(const OpDef& def, const Example& example) {
  Attrs attrs;
  for (const std::string_view settings : {kUsualAttrs, example.attrs}) {
    for (const std::string& setting : parts_of(settings, ' ')) {
      const size_t mark = setting.find('=');
      const AttrDef* attr = def.find_attr(setting.substr(0, mark));
      if (attr != nullptr) attrs.set(attr->name, parse_attr(*attr, setting.substr(mark + 1)));
    }
  }
  for (const AttrDef& attr : def.attrs) {
    if (attrs.find(attr.name) != nullptr || attr.kind == AttrValue::Kind::kFunction) continue;
    attrs.set(attr.name, attr.default_value ? *attr.default_value : usual_attr(def, attr));
  }
  for (const AttrDef& attr : def.attrs) {
    if (attr.kind != AttrValue::Kind::kFunction) continue;
    const AttrValue::Function function = fitting_function(attrs, attr.name);
    attrs.set(attr.name, attr.is_list ? AttrValue(std::vector{function, function}) : function);
  }
  return attrs;
}

}  // namespace

bool is_list_length(const OpDef& def, const AttrDef& attr) {
  return std::ranges::count(def.inputs, attr.name, &ArgDef::number_attr) > 0 ||
         std::ranges::count(def.outputs, attr.name, &ArgDef::number_attr) > 0;
}

AttrValue::Function fitting_function(const Attrs& attrs, std::string_view name) {
  std::vector<DType> parameters = attrs[attrs.find("Tin") != nullptr ? "Tin" : "T"].as_types();
  const bool takes_counter = name == "body" && attrs.find("parallel_iterations") == nullptr;
  if (takes_counter) parameters.insert(parameters.begin(), DType::kInt32);
  return TestGraph::function(parameters, [&](TestGraph& graph, const Outputs& arguments) {
    if (name == "cond") return Outputs{graph.constant(tensor(false))};
    return Outputs(arguments.begin() + (takes_counter ? 1 : 0), arguments.end());
  });
}

void fit_inputs(Call& call) {
  size_t count = 0;
  for (const ArgDef& arg : call.def->inputs) {
    count += arg_length(arg, call.attrs);
    while (call.inputs.size() < count) {
      call.inputs.push_back(input_named(arg.name));
      call.inputs.back().seed = call.inputs.size();
    }
  }
  call.inputs.resize(count);
}

Call example_call(const OpDef& def) {
  const Example* row = std::ranges::find_if(
      kExamples, [&](const Example& example) { return is_among(def.name, example.ops); });
  const Example example = row == std::end(kExamples) ? Example() : *row;
  Call call = {&def, example_attrs(def, example)};
  for (const std::string& text : parts_of(example.inputs, ' ')) {
    call.inputs.push_back(parse_input(text));
    call.inputs.back().seed = call.inputs.size();
  }
  fit_inputs(call);
  return call;
}

}  // namespace brook::testing::sweep
