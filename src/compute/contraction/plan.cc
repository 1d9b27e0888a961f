// The planner: from a contraction to the strategy that suits its shape.

#include <algorithm>

#include "compute/contraction/choose_scheme.h"
#include "compute/contraction/strategy.h"
#include "core/parallel.h"

namespace brook::compute {
namespace contraction {
namespace {

// Up to so many products, scalar loops finish before the vector kernels have got going.
constexpr double kFewProducts = 16;

// Integers wrap, so a signed type gives the same bits as its unsigned twin.
DType without_sign(DType dtype) {
  if (dtype == DType::kInt8) return DType::kUInt8;
  if (dtype == DType::kInt16) return DType::kUInt16;
  if (dtype == DType::kInt32) return DType::kUInt32;
  return dtype == DType::kInt64 ? DType::kUInt64 : dtype;
}

StrategyPtr choose_strategy(const Contraction& given) {
  Contraction problem = given;
  problem.dtype = without_sign(given.dtype);
  problem.axes = simplified(given.axes);
  double products = 1;
  for (const Axis& axis : problem.axes) {
    if (axis.extent == 0 && axis.c != 0) return nullptr;
    products *= static_cast<double>(axis.extent);
  }
  if (products > kFewProducts && problem.dtype != DType::kUInt64) {
    const bool has_bias =
        std::ranges::any_of(given.axes, [](const Axis& x) { return x.bias != 0; });
    if (StrategyPtr strategy = plan_vector_matrix(problem, has_bias)) return strategy;
    const std::optional<Choice> choice = choose_scheme(problem, has_bias, max_threads());
    if (choice) return plan_boxes(problem, *choice);
  }
  return plan_loops(problem);
}

}  // namespace
}  // namespace contraction

ContractionPlan::ContractionPlan(const Contraction& contraction)
    : strategy_(contraction::choose_strategy(contraction)) {}

void ContractionPlan::run(const void* a, const void* b, void* c, const Epilogue& epilogue) const {
  if (strategy_) strategy_->run(a, b, c, epilogue);
}

int64_t ContractionPlan::packed_b_bytes() const {
  return strategy_ ? strategy_->packed_b_bytes() : 0;
}

void ContractionPlan::pack_b(const void* b, void* packed) const {
  if (strategy_) strategy_->pack_b(b, packed);
}

FirstReads ContractionPlan::first_reads(const void* packed) const {
  return strategy_ ? strategy_->first_reads(packed) : FirstReads();
}

std::string ContractionPlan::describe() const {
  return strategy_ ? strategy_->describe() : "empty: no output";
}

int64_t ContractionPlan::scratch_bytes() const {
  return strategy_ ? strategy_->scratch_bytes() : 0;
}

}  // namespace brook::compute
