// Walks the registry, so that no op's gradient is forgotten or left unchecked.

#include <algorithm>
#include <map>
#include <set>

#include "autodiff/control_flow.h"
#include "gradients/cases.h"

namespace brook::testing {
namespace {

// Each reason, with its ops.
using Reasons = std::map<std::string, std::vector<std::string>>;

// These have a gradient, but no case in this folder.
const Reasons kCheckedElsewhere = {
    {"takes a handle: see tests/autodiff/tape_test.cc", {"ReadVariableOp"}},
    {"takes a handle: see tests/ops/state/variable_test.cc",
     {"ResourceGather", "ResourceGatherNd"}},
};

// These compute floats from floats, and have no gradient function.
const Reasons kWithoutGradient = {
    {"the walk has its own rule: see tests/autodiff/dataflow_test.cc",
     {"Enter", "Exit", "Merge", "NextIteration", "Switch", "RefEnter", "RefExit", "RefIdentity",
      "RefMerge", "RefNextIteration", "RefSwitch"}},
    {"its job is to make differentiating an error", {"PreventGradient"}},
    {"it passes values through state that the walk cannot follow",
     {"DestroyTemporaryVariable", "RefSelect", "StackPushV2"}},
    {"a gradient op whose own gradient is missing, as in TensorFlow",
     {"BlockLSTMGrad", "BlockLSTMGradV2", "Dilation2DBackpropFilter", "Dilation2DBackpropInput",
      "LSTMBlockCellGrad"}},
    {"TensorFlow has none either, so differentiating it is an error",
     {"AdjustHue",
      "AdjustSaturation",
      "AudioSpectrogram",
      "Bincount",
      "CropAndResizeGradBoxes",
      "DenseBincount",
      "For",
      "IgammaGradA",
      "InplaceAdd",
      "InplaceSub",
      "InplaceUpdate",
      "ListDiff",
      "Lu",
      "Mfcc",
      "ParallelConcat",
      "ResizeArea",
      "SparseReduceMax",
      "SparseReduceMaxSparse",
      "SparseReduceSumSparse",
      "Unique",
      "UniqueV2",
      "UniqueWithCounts",
      "UniqueWithCountsV2"}},
};

bool may_be_float(const OpDef& def, const ArgDef& arg) {
  const auto is_continuous = [](DType dtype) { return is_floating(dtype) || is_complex(dtype); };
  if (arg.dtype != DType::kInvalid) return is_continuous(arg.dtype);
  const AttrDef* attr = def.find_attr(arg.type_attr.empty() ? arg.type_list_attr : arg.type_attr);
  return attr->allowed_types.empty() || std::ranges::any_of(attr->allowed_types, is_continuous);
}

bool maps_floats_to_floats(const OpDef& def) {
  const auto is_float = [&](const ArgDef& arg) { return may_be_float(def, arg); };
  return std::ranges::any_of(def.inputs, is_float) && std::ranges::any_of(def.outputs, is_float);
}

// The ops that `is_lacking` must be exactly those with a reason, so that the list cannot go stale.
void expect_reasons(const Reasons& reasons, const std::function<bool(const OpDef&)>& is_lacking,
                    const char* lack) {
  std::set<std::string> listed;
  for (const auto& [reason, ops] : reasons) listed.insert(ops.begin(), ops.end());
  for (const OpDef* def : op_registry().all()) {
    if (def->name.starts_with('_') || listed.contains(def->name)) continue;
    EXPECT_FALSE(is_lacking(*def)) << def->name << ' ' << lack;
  }
  for (const std::string& name : listed) {
    EXPECT_TRUE(is_lacking(op_registry().at(name))) << name << " need not be listed";
  }
}

TEST(Registry, EachGradientHasAFiniteDifferenceCase) {
  std::set<std::string> checked;
  for (const GradientCase& one : all_gradient_cases()) checked.insert(one.op);
  expect_reasons(
      kCheckedElsewhere,
      [&](const OpDef& def) { return def.gradient != nullptr && !checked.contains(def.name); },
      "has a gradient, but no case");
}

TEST(Registry, EachOpOnFloatsSaysWhatItsGradientIs) {
  expect_reasons(
      kWithoutGradient,
      [](const OpDef& def) {
        return def.gradient == nullptr && !def.is_not_differentiable &&
               autodiff::control_flow_rule(def.name) == nullptr && maps_floats_to_floats(def);
      },
      "has no gradient, and is not marked not_differentiable");
}

}  // namespace
}  // namespace brook::testing
