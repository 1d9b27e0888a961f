#include "autodiff/region.h"

#include "autodiff/node_step.h"

namespace brook::autodiff {

std::vector<std::unique_ptr<Step>> steps_before(std::span<const Output> targets,
                                                std::span<const Output> /*boundary*/) {
  std::vector<Node*> roots;
  for (const Output& target : targets) roots.push_back(target.node);
  std::vector<std::unique_ptr<Step>> steps;
  for (Node* node : topological_order(roots)) steps.push_back(std::make_unique<NodeStep>(*node));
  return steps;
}

}  // namespace brook::autodiff
