#pragma once

// Choosing the order of the axes of an intermediate result.

#include <span>

#include "compute/einsum/equation.h"

namespace brook::compute {

// The labels of the three tensors of one step, each in the order of its axes.
struct StepTerms {
  const Term& left;
  const Term& right;
  const Term& result;
};

class Layouts {
 public:
  // `sizes` has the size of each label, and must outlive this.
  explicit Layouts(std::span<const double> sizes) : sizes_(sizes) {}

  // The order of `step.result` that suits that step alone.
  Term natural(const StepTerms& step) const;
  // The order of `maker.result` that best suits both its step and `user`, whose `left` it is.
  Term best(const StepTerms& maker, const StepTerms& user) const;

 private:
  double size_of(const Term& term) const;
  double inner_run(const Term& term, const StepTerms& step, const Term* twin) const;
  double traffic(const StepTerms& step) const;

  std::span<const double> sizes_;
};

}  // namespace brook::compute
