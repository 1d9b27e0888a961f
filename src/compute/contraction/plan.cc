// The planner: from a contraction to the strategy that suits its shape.

#include "compute/contraction/strategy.h"

namespace brook::compute {

ContractionPlan::ContractionPlan(const Contraction& contraction) {
  Contraction problem = contraction;
  problem.axes = contraction::simplified(contraction.axes);
  for (const ContractionAxis& axis : problem.axes) {
    if (axis.extent == 0 && axis.c != 0) return;
  }
  strategy_ = contraction::plan_loops(problem);
}

void ContractionPlan::run(const void* a, const void* b, void* c, const Epilogue& epilogue) const {
  if (strategy_) strategy_->run(a, b, c, epilogue);
}

int64_t ContractionPlan::packed_b_bytes() const {
  return strategy_ ? strategy_->packed_b_bytes() : 0;
}

void ContractionPlan::pack_b(const void* b, void* packed) const {
  if (strategy_) strategy_->pack_b(b, packed);
}

std::string ContractionPlan::describe() const {
  return strategy_ ? strategy_->describe() : "empty: no output";
}

int64_t ContractionPlan::scratch_bytes() const {
  return strategy_ ? strategy_->scratch_bytes() : 0;
}

}  // namespace brook::compute
