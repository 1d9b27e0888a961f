#include "graph/effects.h"

#include <algorithm>
#include <array>

namespace brook {
namespace {

bool reads_variable(std::string_view op) {
  static constexpr std::array<std::string_view, 5> kReaders = {"ReadVariableOp", "ResourceGather",
                                                               "ResourceGatherNd", "VariableShape",
                                                               "VarIsInitializedOp"};
  return std::ranges::find(kReaders, op) != kReaders.end();
}

bool draws(std::string_view op) {
  return op.starts_with("Random") || op.ends_with("TruncatedNormal") || op == "Multinomial";
}

bool may_take_variable(const OpDef& def) {
  if (def.name.starts_with("TensorArray") || def.name.starts_with("Stack")) return false;
  return std::ranges::any_of(
      def.inputs, [](const ArgDef& arg) { return arg.is_ref || arg.dtype == DType::kResource; });
}

}  // namespace

Effect effect_of(const Node& node) {
  if (node.fault() != nullptr) return Effect::kWrites;
  if (const std::vector<FunctionPtr> functions = called_functions(node.attrs());
      !functions.empty()) {
    Effect strongest = Effect::kNone;
    for (const FunctionPtr& function : functions) {
      strongest = std::max(strongest, effect_of(*function));
    }
    return strongest;
  }
  const OpDef& def = node.def();
  if (def.is_pure() || def.name == kParameterOp) return Effect::kNone;
  if (reads_variable(def.name)) return Effect::kReads;
  if (may_take_variable(def)) return Effect::kWrites;
  return draws(def.name) ? Effect::kDraws : Effect::kActs;
}

Effect effect_of(const GraphFunction& function) {
  const std::shared_ptr<void> effect = function.derived("effect", [&] {
    auto strongest = std::make_shared<Effect>(Effect::kNone);
    for (const Node* node : function.body().graph->nodes()) {
      *strongest = std::max(*strongest, effect_of(*node));
    }
    return strongest;
  });
  return *static_cast<const Effect*>(effect.get());
}

}  // namespace brook
