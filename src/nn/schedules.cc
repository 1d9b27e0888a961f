#include <algorithm>
#include <numbers>
#include <utility>

#include "brook/array.h"
#include "brook/math.h"
#include "brook/optimizers.h"
#include "core/errors.h"

namespace brook::nn {
namespace {

void require_steps(int64_t steps) {
  if (steps < 1) throw invalid_argument("a schedule needs 1 step or more, got {}", steps);
}

Tensor fraction(const Tensor& step, int64_t steps) {
  return cast(step, DType::kFloat32) / static_cast<double>(steps);
}

}  // namespace

Schedule exponential_decay(double initial, int64_t steps, double rate, bool staircase) {
  require_steps(steps);
  return [=](const Tensor& step) {
    const Tensor exponent = staircase ? fraction(floordiv(step, steps), 1) : fraction(step, steps);
    return initial * pow(rate, exponent);
  };
}

Schedule polynomial_decay(double initial, int64_t steps, double last, double power) {
  require_steps(steps);
  return [=](const Tensor& step) {
    return (initial - last) * pow(1 - minimum(fraction(step, steps), 1), power) + last;
  };
}

Schedule cosine_decay(double initial, int64_t steps, double alpha) {
  require_steps(steps);
  return [=](const Tensor& step) {
    const Tensor wave = 0.5 * (1 + cos(std::numbers::pi * minimum(fraction(step, steps), 1)));
    return initial * ((1 - alpha) * wave + alpha);
  };
}

Schedule piecewise_constant(std::vector<int64_t> boundaries, std::vector<double> rates) {
  if (rates.size() != boundaries.size() + 1 || !std::ranges::is_sorted(boundaries)) {
    throw invalid_argument("expected rising boundaries and one more rate, got {} and {} rates",
                           boundaries, rates.size());
  }
  return [boundaries = std::move(boundaries), rates = std::move(rates)](const Tensor& step) {
    const Tensor passed = reduce_sum(cast(step > boundaries, DType::kInt32));
    return gather(tensor(std::vector<float>(rates.begin(), rates.end())), passed);
  };
}

Schedule warmup(int64_t steps, Schedule schedule) {
  require_steps(steps);
  return [steps, schedule = std::move(schedule)](const Tensor& step) {
    return schedule(maximum(step - steps, 0)) * minimum(fraction(step, steps), 1);
  };
}

}  // namespace brook::nn
