#include "autodiff/dataflow_step.h"

#include <algorithm>
#include <utility>

#include "brook/math.h"
#include "graph/apply.h"

namespace brook::autodiff {
namespace {

// Within `around`: `x` where `condition` holds and `other` where it does not. Both pass through
// every Switch, since a gradient that is a constant is alive anywhere.
Tensor either(Guard around, const Condition& condition, const Tensor& x, const Tensor& other) {
  around.push_back(condition);
  const Tensor first = guarded(x, around);
  around.back().branch ^= 1;
  return op("Merge", {first, guarded(other, around)});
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
  return {either(liveness_->of(node_), {passed_on_by(node_.input(1)), 0}, sides[0], sides[1])};
}

Gradients DataflowStep::merge_gradients() const {
  Gradients gradients(num_inputs());
  const Tensor arrived = output_gradient(0);
  for (int i = 0; i < num_inputs(); ++i) {
    if (needs(i)) gradients[i] = apply_op("Switch", {arrived, equal(output(1), i)})[1];
  }
  return gradients;
}

// An input that was used in a branch without passing through its Switch gets zeros on the other
// side.
Gradient DataflowStep::revived(int i, Gradient gradient) const {
  Guard around = liveness_->of(node_.input(i));
  const size_t num_own = around.size();
  for (const Condition& condition : liveness_->of(node_)) {
    if (std::ranges::find(around, condition) == around.end()) around.push_back(condition);
  }
  while (around.size() > num_own) {
    const Condition condition = around.back();
    around.pop_back();
    const Tensor dense = gradient.dense();
    gradient = either(around, condition, dense, input_zeros(i, dense.dtype()));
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
