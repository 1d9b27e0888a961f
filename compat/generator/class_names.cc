#include "class_names.h"

#include <algorithm>
#include <cctype>
#include <map>

#include "graph/op_def.h"

namespace brook::op_classes {
namespace {

const std::map<std::string, std::string> kRenamed = {{"AdjustContrastv2", "AdjustContrast"},
                                                     {"BroadcastArgs", "BroadcastDynamicShape"},
                                                     {"ListDiff", "SetDiff1D"},
                                                     {"Mul", "Multiply"},
                                                     {"Neg", "Negate"},
                                                     {"Pack", "Stack"},
                                                     {"RandomStandardNormal", "RandomNormal"},
                                                     {"Select", "Where3"},
                                                     {"Sub", "Subtract"},
                                                     {"Unpack", "Unstack"}};

// Lists of words, each with a space on either side.
constexpr std::string_view kDropsVersion =
    " ConcatV2 HashTableV2 InitializeTableFromTextFileV2 InitializeTableV2 LookupTableExportV2"
    " LookupTableFindV2 LookupTableImportV2 LookupTableInsertV2 LookupTableRemoveV2"
    " LookupTableSizeV2 MutableDenseHashTableV2 MutableHashTableOfTensorsV2 MutableHashTableV2"
    " ReverseV2 SelfAdjointEigV2 TensorArrayCloseV3 TensorArrayConcatV3 TensorArrayGatherV3"
    " TensorArrayGradV3 TensorArrayReadV3 TensorArrayScatterV3 TensorArraySizeV3 TensorArraySplitV3"
    " TensorArrayV3 TensorArrayWriteV3 TopKV2 VariableV2 ";

constexpr std::string_view kInternal =
    " AnonymousHashTable AnonymousMutableDenseHashTable AnonymousMutableHashTable"
    " AnonymousMutableHashTableOfTensors ApplyAdaMax ApplyAdagradV2 AvgPoolGrad"
    " BroadcastGradientArgs CheckNumericsV2 CumulativeLogsumexp EluGrad Enter Exit IgammaGradA"
    " InvGrad LRNGrad LeakyRelu LeakyReluGrad LinSpace LowerBound MaxPoolGrad MaxPoolGradWithArgmax"
    " MirrorPadGrad ReciprocalGrad RefEnter RefExit RefIdentity RefMerge Relu6Grad ReluGrad"
    " ResourceApplyAdaMax ResourceApplyAdagradV2 ResourceSparseApplyAdagradV2 RsqrtGrad"
    " ScatterNdMax ScatterNdMin SeluGrad SigmoidGrad SoftplusGrad SoftsignGrad SparseApplyAdagradV2"
    " SqrtGrad StaticRegexFullMatch StaticRegexReplace TanhGrad UnicodeDecode"
    " UnicodeDecodeWithOffsets UnicodeEncode UnsortedSegmentJoin UpperBound"
    " LookupTableRemoveV2 ResizeBicubicGrad ResizeBilinearGrad ResizeNearestNeighborGrad"
    " ScaleAndTranslateGrad ";

constexpr std::string_view kReductions = " All Any Max Mean Min Prod Sum ";
constexpr std::string_view kReserved = " attrs default node operation scope template ";

bool has_word(std::string_view words, const std::string& word) {
  return words.find(' ' + word + ' ') != std::string_view::npos;
}

}  // namespace

bool has_class(const std::string& op) {
  const auto takes_name = [&](const OpDef* other) {
    return other->name != op && class_name(other->name) == op;
  };
  return op != "Const" && !op.starts_with('_') &&
         std::ranges::none_of(op_registry().all(), takes_name);
}

std::string class_name(const std::string& op) {
  if (const auto found = kRenamed.find(op); found != kRenamed.end()) return found->second;
  return has_word(kDropsVersion, op) ? op.substr(0, op.size() - 2) : op;
}

std::vector<std::string> aliases_of(const std::string& op) {
  if (has_word(kReductions, op)) return {"Reduce" + op};
  if (has_word(" Mul Neg Sub ", op)) return {op};
  return {};
}

bool is_internal(const std::string& op) { return has_word(kInternal, op); }

std::string attr_name(const std::string& op, const std::string& attr) {
  return op == "Squeeze" && attr == "squeeze_dims" ? "axis" : attr;
}

std::string camel_case(std::string_view name) {
  std::string text;
  bool starts_word = true;
  for (const char c : name) {
    if (c != '_') text += starts_word ? static_cast<char>(std::toupper(c)) : c;
    starts_word = c == '_';
  }
  return text;
}

std::string identifier(const std::string& name) {
  return has_word(kReserved, name) ? name + '_' : name;
}

}  // namespace brook::op_classes
