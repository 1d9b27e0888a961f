#include "autodiff/dataflow_step.h"

#include <algorithm>
#include <utility>

#include "brook/math.h"
#include "graph/apply.h"

namespace brook::autodiff {
namespace {

Tensor side(const Tensor& x, const Tensor& predicate, int branch) {
  return apply_op("Switch", {x, predicate})[branch];
}

// Both pass through a Switch, since a gradient that is a constant is alive on either side.
Tensor either(const Tensor& predicate, const Tensor& if_false, const Tensor& if_true) {
  return op("Merge", {side(if_false, predicate, 0), side(if_true, predicate, 1)});
}

}  // namespace

DataflowStep::DataflowStep(Node& node, int num_outputs, std::shared_ptr<Liveness> liveness)
    : NodeStep(node, num_outputs), liveness_(std::move(liveness)) {}

Gradients DataflowStep::switch_gradients() const {
  if (is_loop_switch(node_)) return {raw_output_gradient(1)};
  Tensor sides[] = {raw_output_gradient(0).dense(), raw_output_gradient(1).dense()};
  for (int i = 0; i < 2; ++i) {
    if (!sides[i].defined()) sides[i] = input_zeros(0, sides[1 - i].dtype());
  }
  return {either(input(1), sides[0], sides[1])};
}

Gradients DataflowStep::merge_gradients() const {
  Gradients gradients(num_inputs());
  const Tensor arrived = output_gradient(0);
  for (int i = 0; i < num_inputs(); ++i) {
    if (needs(i)) gradients[i] = side(arrived, equal(output(1), i), 1);
  }
  return gradients;
}

// An input that was used in a branch without passing through its Switch gets zeros on the other
// side.
Gradient DataflowStep::revived(int i, Gradient gradient) const {
  const Guard own = liveness_->of(node_.input(i));
  const Guard guard = liveness_->of(node_);
  for (auto condition = guard.rbegin(); condition != guard.rend(); ++condition) {
    if (std::ranges::find(own, *condition) != own.end()) continue;
    const Tensor dense = gradient.dense();
    const Tensor zeros = input_zeros(i, dense.dtype());
    const Tensor predicate = to_tensor(condition->predicate);
    gradient =
        condition->branch == 1 ? either(predicate, zeros, dense) : either(predicate, dense, zeros);
  }
  return gradient;
}

Gradients DataflowStep::input_gradients() {
  if (is_op(node_, "Merge")) return merge_gradients();
  Gradients gradients = is_op(node_, "Switch") ? switch_gradients() : NodeStep::input_gradients();
  for (int i = 0; i < std::min<int64_t>(num_inputs(), std::ssize(gradients)); ++i) {
    if (needs(i) && !gradients[i].is_none()) gradients[i] = revived(i, gradients[i]);
  }
  return gradients;
}

}  // namespace brook::autodiff
