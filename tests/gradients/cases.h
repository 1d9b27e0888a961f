#pragma once

// The finite-difference cases of every op's gradient. Each group of ops declares its own in a file
// of this folder; ops_test.cc runs them on a tape and in a graph, and fails for a differentiable op
// that no case reaches.

#include <functional>
#include <string>
#include <vector>

#include "support/testing.h"

namespace brook::testing {

struct GradientCase {
  using Function = std::function<std::vector<Tensor>(const std::vector<Tensor>&)>;

  std::string op;  // The op under test. The case must reach its gradient.
  // The point. Inputs of float or complex dtype are varied; give float64 if the op takes it.
  std::vector<Tensor> inputs;
  Attrs attrs = {};
  // If set, this is differentiated instead of the op alone.
  Function function = {};
  // Whether the gradient's own gradient is checked too.
  bool second_order = true;
};

class GradientCases {
 public:
  void add(GradientCase one);
  const std::vector<GradientCase>& all() const { return cases_; }

 private:
  std::vector<GradientCase> cases_;
};

// A float64 tensor, uniform in [low, high), different at each call.
Tensor point(const Shape& shape, double low = -1, double high = 1);

bool register_gradient_cases(void (*declare)(GradientCases&));
const std::vector<GradientCase>& all_gradient_cases();

// BROOK_GRADIENT_CASES(math, cases) { cases.add({"Exp", {point({2, 3})}}); }
#define BROOK_GRADIENT_CASES(group, cases)                                \
  static void declare_##group(GradientCases&);                            \
  static const bool k_##group = register_gradient_cases(declare_##group); \
  static void declare_##group(GradientCases&(cases))

}  // namespace brook::testing
