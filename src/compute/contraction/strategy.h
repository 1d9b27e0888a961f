#pragma once

// The ways to run a contraction, among which the planner chooses.

#include <memory>
#include <string>

#include "compute/contraction.h"
#include "compute/contraction/axes.h"

namespace brook::compute {

class ContractionPlan::Strategy {
 public:
  virtual ~Strategy() = default;
  virtual void run(const void* a, const void* b, void* c, const Epilogue& epilogue) const = 0;
  // Starts with the strategy's name and a colon.
  virtual std::string describe() const = 0;
  virtual int64_t scratch_bytes() const { return 0; }
  virtual int64_t packed_b_bytes() const { return 0; }
  virtual void pack_b(const void* /*b*/, void* /*packed*/) const {}
  virtual FirstReads first_reads(const void* /*packed*/) const { return {}; }
};

namespace contraction {

using Strategy = ContractionPlan::Strategy;
using StrategyPtr = std::shared_ptr<const Strategy>;

// Scalar loops, for any axes and any dtype but the signed integers.
StrategyPtr plan_loops(const Contraction& problem);

// Null unless it is one float32 vector times a constant matrix.
StrategyPtr plan_vector_matrix(const Contraction& problem, bool has_bias);

struct Choice;
// Vector kernels over cache-sized boxes, as `choice` says.
StrategyPtr plan_boxes(const Contraction& problem, const Choice& choice);

}  // namespace contraction
}  // namespace brook::compute
