#include "autodiff/region.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "autodiff/dataflow_step.h"
#include "autodiff/frame_step.h"
#include "core/errors.h"

namespace brook::autodiff {
namespace {

class RegionFinder {
 public:
  RegionFinder(const Graph& graph, std::span<const Output> boundary)
      : liveness_(std::make_shared<Liveness>(graph)) {
    for (const Output& output : boundary) seen_.insert(output.node);
  }

  void visit(Output target) {
    enter(target);
    while (!path_.empty()) {
      if (Visit& top = path_.back(); top.next < top.inputs.size()) {
        enter(top.inputs[top.next++]);
      } else {
        order_.push_back(std::move(top));
        path_.pop_back();
      }
    }
  }

  std::vector<std::unique_ptr<Step>> take_steps() {
    std::vector<std::unique_ptr<Step>> steps;
    for (Visit& visit : order_) {
      if (visit.frame != nullptr) {
        steps.push_back(std::move(visit.frame));
        continue;
      }
      const int num_outputs = visit.node->fault() != nullptr ? outputs_read_[visit.node] : 0;
      if (liveness_->has_switches()) {
        steps.push_back(std::make_unique<DataflowStep>(*visit.node, num_outputs, liveness_));
      } else {
        steps.push_back(std::make_unique<NodeStep>(*visit.node, num_outputs));
      }
    }
    return steps;
  }

 private:
  struct Visit {
    Node* node;
    std::vector<Output> inputs;
    std::unique_ptr<FrameStep> frame = nullptr;
    size_t next = 0;
  };

  void enter(Output output) {
    if (output.node == nullptr) throw invalid_argument("the graph has an input that is not set");
    Node& node = *output.node;
    if (node.fault() != nullptr)
      outputs_read_[&node] = std::max(outputs_read_[&node], output.index + 1);
    if (!seen_.insert(&node).second) return;
    if (is_op(node, "Exit")) return enter_frame(node);
    if (is_op(node, "Enter") || is_op(node, "NextIteration") || is_loop_merge(node)) {
      Error error = unimplemented(
          "a gradient cannot start inside a loop and lead out of it; differentiate what its Exit "
          "gives");
      node.add_to(error);
      throw error;
    }
    path_.push_back({&node, node.inputs()});
  }

  void enter_frame(Node& exit) {
    auto frame = std::make_unique<FrameStep>(exit);
    for (const Node* other : frame->exits()) seen_.insert(other);
    std::vector<Output> inputs = frame->inputs();
    path_.push_back({&exit, std::move(inputs), std::move(frame)});
  }

  std::shared_ptr<Liveness> liveness_;
  std::unordered_set<const Node*> seen_;
  std::unordered_map<const Node*, int> outputs_read_;  // Of faulty nodes.
  std::vector<Visit> path_;
  std::vector<Visit> order_;
};

}  // namespace

std::vector<std::unique_ptr<Step>> steps_before(std::span<const Output> targets,
                                                std::span<const Output> boundary) {
  if (targets.empty()) return {};
  RegionFinder finder(targets[0].node->graph(), boundary);
  for (const Output& target : targets) finder.visit(target);
  return finder.take_steps();
}

}  // namespace brook::autodiff
