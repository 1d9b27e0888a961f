#include "frontend/survey.h"

#include <unordered_set>
#include <vector>

#include "graph/function.h"

namespace brook {
namespace {

class Surveyor {
 public:
  void reach(const Node* node) {
    if (node != nullptr && seen_.insert(node).second) pending_.push_back(node);
  }

  // What lies before a fed node does not run.
  void stop_at(const Node* node) {
    if (node != nullptr && seen_.insert(node).second && node->fault() == nullptr) {
      ++survey_.counts[node->op()];
    }
  }

  OpSurvey finish() {
    while (!pending_.empty()) {
      const Node& node = *pending_.back();
      pending_.pop_back();
      visit(node);
    }
    return std::move(survey_);
  }

 private:
  void visit(const Node& node) {
    if (node.op() != kParameterOp) ++survey_.counts[node.op()];
    if (node.fault() != nullptr) add_gap(node, *node.fault());
    for (const Output& input : node.inputs()) reach(input.node);
    for (const Node* control : node.control_inputs()) reach(control);
    for (const FunctionPtr& function : called_functions(node.attrs())) {
      try {
        for (const Output& result : function->body().results) reach(result.node);
        for (const Node* result : function->body().control_results) reach(result);
      } catch (const Error& error) {
        add_gap(node, error);
      }
    }
  }

  void add_gap(const Node& node, const Error& error) {
    const std::string_view message = error.message();
    OpSurvey::Gap& gap =
        survey_.gaps[{node.op(), std::string(message.substr(0, message.find('\n')))}];
    if (gap.count++ == 0) gap.first_node = node.name();
  }

  OpSurvey survey_;
  std::unordered_set<const Node*> seen_;
  std::vector<const Node*> pending_;
};

}  // namespace

OpSurvey survey_ops(const ModelSource& model) {
  const std::scoped_lock lock(model.graph->mutex());
  const auto node_of = [&](const Signature::Entry& entry) {
    return model.graph->find(entry.tensor.substr(0, entry.tensor.find(':')));
  };
  Surveyor surveyor;
  for (const auto& [name, signature] : model.signatures) {
    for (const auto& [key, input] : signature.inputs) surveyor.stop_at(node_of(input));
  }
  for (const auto& [name, signature] : model.signatures) {
    for (const auto& [key, output] : signature.outputs) surveyor.reach(node_of(output));
  }
  if (model.signatures.empty()) {
    for (const Node* node : model.graph->nodes()) surveyor.reach(node);
  }
  surveyor.reach(model.saved.restore_op);
  surveyor.reach(model.saved.init_op);
  return surveyor.finish();
}

}  // namespace brook
