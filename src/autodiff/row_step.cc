#include "autodiff/row_step.h"

#include <algorithm>

#include "autodiff/liveness.h"
#include "autodiff/node_step.h"
#include "brook/array.h"
#include "brook/math.h"
#include "graph/shape_inference.h"

namespace brook::autodiff {
namespace {

bool takes_one_row(const Node& node) {
  if (node.op() != "StridedSlice" || node.fault() != nullptr) return false;
  const Attrs& attrs = node.attrs();
  return static_type(node.input(3)).shape == PartialShape{1} &&
         attrs["shrink_axis_mask"].as_int() == 1 && attrs["ellipsis_mask"].as_int() == 0 &&
         attrs["new_axis_mask"].as_int() == 0 && attrs["begin_mask"].as_int() == 0;
}

class RowStep final : public NodeStep {
 public:
  using NodeStep::NodeStep;

 private:
  Gradients input_gradients() override {
    const Tensor shape = input_shape(0);
    const Tensor index = floormod(cast(input(1), DType::kInt32), shape[0]);
    return {IndexedSlices{expand_dims(output_gradient(0), 0), index, shape}};
  }
};

}  // namespace

KeySet read_rows_sparsely(std::vector<std::unique_ptr<Step>>& steps,
                          std::span<const Output> tensors) {
  KeySet found;
  if (tensors.empty()) return found;
  Liveness liveness(tensors[0].node->graph());
  for (std::unique_ptr<Step>& step : steps) {
    const auto* node_step = dynamic_cast<const NodeStep*>(step.get());
    if (node_step == nullptr || !takes_one_row(node_step->node())) continue;
    Node& node = node_step->node();
    const Output whole = passed_on_by(node.input(0));
    if (std::ranges::find(tensors, whole) == tensors.end() || !liveness.of(node).empty()) continue;
    step = std::make_unique<RowStep>(node);
    found.insert(whole);
  }
  return found;
}

}  // namespace brook::autodiff
