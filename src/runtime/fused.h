#pragma once

// Running a fused step: a plan for each set of inputs that it meets.

#include <memory>
#include <mutex>
#include <span>
#include <utility>
#include <vector>

#include "compile/fusion.h"
#include "compute/contraction.h"
#include "graph/kernel.h"

namespace brook {

// Immutable, so any number of threads may run one.
class FusedPlan {
 public:
  virtual ~FusedPlan() = default;
  // `next` is that of the next plan with weights, or is empty.
  virtual void run(KernelContext& context, const compute::FirstReads& next) const = 0;

  std::vector<int> folded;          // The inputs whose values it has built in.
  int64_t bytes = 0;                // Of what it made from them.
  compute::FirstReads first_reads;  // Within those.
};

// These plan for the shapes of the inputs, and for the values of those that are integers. They
// return null or throw if the members must run one by one, which includes any case of an error.
std::unique_ptr<FusedPlan> plan_map(const compile::Fusion& fusion, const KernelContext& context);
// Unless `may_fold`, no input counts as steady.
std::unique_ptr<FusedPlan> plan_product(const compile::Fusion& fusion, const KernelContext& context,
                                        bool may_fold);
std::unique_ptr<FusedPlan> plan_separable(const compile::Fusion& fusion,
                                          const KernelContext& context);

// The latest plans of one step. All the machines of a program share them, packed weights included.
// Thread-safe.
class FusedPlans {
 public:
  struct Entry {
    std::vector<Shape> shapes;
    std::vector<std::pair<int, Value>> integers;
    // Variables are copy-on-write, so while these are held, the same address means the same value.
    std::vector<std::pair<int, Value>> folded;
    std::unique_ptr<FusedPlan> plan;  // Null if there is none.

    bool has_shapes_of(const KernelContext& context) const;
    bool has_values_of(const KernelContext& context) const;
  };

  // Null if memory for a plan is refused, which is not remembered.
  std::shared_ptr<const Entry> find_or_make(const compile::Fusion& fusion,
                                            const KernelContext& context);

 private:
  std::shared_ptr<const Entry> make(const compile::Fusion& fusion,
                                    const KernelContext& context) const;

  std::mutex mutex_;
  std::vector<std::shared_ptr<const Entry>> entries_;  // The newest first.
  int changes_ = 0;                                    // Of the folded values.
};

}  // namespace brook
