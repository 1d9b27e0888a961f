#include "tensorflow/cc/framework/gradients.h"

#include "c_calls.h"
#include "tensorflow/c/brook_extensions.h"

namespace tensorflow {
namespace {

using namespace compat_detail;

Status CheckConnected(const std::vector<Output>& outputs, const std::vector<Output>& inputs) {
  std::vector<TF_Operation*> pending;
  std::unordered_set<const TF_Operation*> reached = {nullptr};
  const auto reach = [&](TF_Operation* oper) {
    if (reached.insert(oper).second) pending.push_back(oper);
  };
  for (const Output& output : outputs) reach(ToC(output.node()));
  while (!pending.empty()) {
    TF_Operation* oper = pending.back();
    pending.pop_back();
    for (int i = 0; i < TF_OperationNumInputs(oper); ++i) reach(TF_OperationInput({oper, i}).oper);
  }
  for (const Output& input : inputs) {
    if (reached.contains(ToC(input.node()))) continue;
    return errors::InvalidArgument("there is no gradient for '", input.node()->name(),
                                   "': it is unreachable from the outputs");
  }
  return OkStatus();
}

// Empty `weights` stand for ones.
Status AddGradients(const Scope& scope, const std::vector<Output>& outputs,
                    const std::vector<Output>& inputs, const std::vector<TF_Output>& weights,
                    std::vector<Output>* gradients) {
  TF_RETURN_IF_ERROR(scope.status());
  TF_RETURN_IF_ERROR(CheckConnected(outputs, inputs));
  const std::string name = scope.GetUniqueNameForOp("gradients");
  std::vector<TF_Output> results(inputs.size());
  TF_RETURN_IF_ERROR(Checked([&](TF_Status* status) {
    TF_BrookAddGradients(
        scope.graph()->c_graph(), name.c_str(), ToC(outputs).data(), CountOf(outputs),
        ToC(inputs).data(), CountOf(inputs), weights.empty() ? nullptr : weights.data(),
        ToC(scope.control_deps()).data(), CountOf(scope.control_deps()), status, results.data());
  }));
  gradients->clear();
  for (const auto [oper, index] : results) {
    gradients->push_back(oper == nullptr ? NoGradient()
                                         : Output(scope.graph()->NodeOf(oper), index));
  }
  return OkStatus();
}

}  // namespace

Status AddSymbolicGradients(const Scope& scope, const std::vector<Output>& outputs,
                            const std::vector<Output>& inputs,
                            const std::vector<Output>& output_weights,
                            std::vector<Output>* gradients) {
  if (output_weights.size() != outputs.size()) {
    return errors::InvalidArgument("there are ", outputs.size(), " outputs, but gradients for ",
                                   output_weights.size());
  }
  return AddGradients(scope, outputs, inputs, ToC(output_weights), gradients);
}

Status AddSymbolicGradients(const Scope& scope, const std::vector<Output>& outputs,
                            const std::vector<Output>& inputs, std::vector<Output>* gradients) {
  return AddGradients(scope, outputs, inputs, {}, gradients);
}

}  // namespace tensorflow
