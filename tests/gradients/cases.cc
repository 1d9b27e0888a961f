#include "gradients/cases.h"

#include <utility>

namespace brook::testing {
namespace {

std::vector<void (*)(GradientCases&)>& declarations() {
  static std::vector<void (*)(GradientCases&)> all;
  return all;
}

uint64_t& last_seed() {
  static uint64_t seed = 0;
  return seed;
}

}  // namespace

void GradientCases::add(GradientCase one) { cases_.push_back(std::move(one)); }

Tensor point(const Shape& shape, double low, double high) {
  return random_tensor(DType::kFloat64, shape, {.seed = ++last_seed(), .low = low, .high = high});
}

bool register_gradient_cases(void (*declare)(GradientCases&)) {
  declarations().push_back(declare);
  return true;
}

const std::vector<GradientCase>& all_gradient_cases() {
  static const GradientCases cases = [] {
    GradientCases declared;
    for (const auto declare : declarations()) {
      last_seed() = 0;  // A group's points do not depend on the other groups.
      declare(declared);
    }
    return declared;
  }();
  return cases.all();
}

}  // namespace brook::testing
