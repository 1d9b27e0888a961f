#include "brook/gradient_check.h"

#include <algorithm>
#include <cmath>

#include "brook/gradients.h"
#include "brook/math.h"
#include "core/errors.h"
#include "graph/apply.h"
#include "graph/trace.h"

namespace brook {
namespace {

bool is_continuous(const Tensor& x) { return is_floating(x.dtype()) || is_complex(x.dtype()); }

DType widest(DType dtype) { return is_complex(dtype) ? DType::kComplex128 : DType::kFloat64; }

// The elements, each complex one as two numbers.
std::vector<double> numbers_in(const Tensor& x) {
  const Value wide = value_of(cast(x, widest(x.dtype())));
  return {wide.data<double>(), wide.data<double>() + wide.byte_size() / sizeof(double)};
}

Tensor like(const Tensor& x, const std::vector<double>& numbers) {
  return cast(to_tensor(Value::copy_of(widest(x.dtype()), x.shape(), numbers.data())), x.dtype());
}

// No two are equal and none is near 0, so that errors do not cancel.
Tensor weights_for(const Tensor& result, int& count) {
  std::vector<double> weights = numbers_in(result);
  for (double& weight : weights) {
    ++count;
    weight = (0.5 + std::fmod(count * 0.6180339887, 1)) * (count % 3 == 0 ? -1 : 1);
  }
  return like(result, weights);
}

GradientCheckOptions defaults_for(const Tensor& x) {
  switch (x.dtype()) {
    case DType::kFloat16:
    case DType::kBFloat16:
      return {.step = 0.125, .tolerance = 0.2};
    case DType::kFloat32:
    case DType::kComplex64:
      return {.step = 2e-3, .tolerance = 5e-3};
    default:
      return {.step = 1e-6, .tolerance = 1e-6};
  }
}

class Checker {
 public:
  Checker(const TensorFunction& function, const std::vector<Tensor>& inputs) : function_(function) {
    GradientTape tape;
    for (const Tensor& input : inputs) {
      // Each gets an identity of its own, even if one tensor is given twice.
      tape.watch(inputs_.emplace_back(to_tensor(value_of(input))));
    }
    results_ = function(inputs_);
    tape.pause();
    int count = 0;
    for (const Tensor& result : results_) {
      weights_.push_back(is_continuous(result) ? weights_for(result, count) : Tensor());
    }
    computed_ = tape.gradients(results_, inputs_, {.seeds = weights_});
  }

  GradientCheck run(GradientCheckOptions options) const {
    GradientCheckOptions usual;
    for (const std::vector<Tensor>* tensors : {&inputs_, &results_}) {
      for (const Tensor& x : *tensors) {
        if (defaults_for(x).step > usual.step) usual = defaults_for(x);
      }
    }
    if (options.step <= 0) options.step = usual.step;
    if (options.tolerance <= 0) options.tolerance = usual.tolerance;
    GradientCheck worst;
    for (int i = 0; i < std::ssize(inputs_); ++i) {
      if (is_continuous(inputs_[i])) compare(i, options.step, worst);
    }
    worst.passed = worst.error <= options.tolerance;
    return worst;
  }

 private:
  double weighted_sum(const std::vector<Tensor>& inputs) const {
    const std::vector<Tensor> results = function_(inputs);
    double sum = 0;
    for (size_t i = 0; i < weights_.size(); ++i) {
      if (!weights_[i].defined()) continue;
      if (i >= results.size() || results[i].shape() != weights_[i].shape()) {
        throw invalid_argument("the shape of result {} changes next to the given point", i);
      }
      const std::vector<double> weights = numbers_in(weights_[i]);
      const std::vector<double> numbers = numbers_in(results[i]);
      for (size_t k = 0; k < numbers.size(); ++k) sum += weights[k] * numbers[k];
    }
    return sum;
  }

  double estimate(int input, size_t element, double step) const {
    std::vector<Tensor> moved = inputs_;
    double rise = 0;
    double run = 0;
    for (const double direction : {1, -1}) {
      std::vector<double> numbers = numbers_in(inputs_[input]);
      numbers[element] += direction * step;
      moved[input] = like(inputs_[input], numbers);
      rise += direction * weighted_sum(moved);
      run += direction * numbers_in(moved[input])[element];  // As the dtype rounds it.
    }
    return rise / run;
  }

  void compare(int input, double step, GradientCheck& worst) const {
    const size_t count = numbers_in(inputs_[input]).size();
    const std::vector<double> computed = computed_[input].is_none()
                                             ? std::vector<double>(count)
                                             : numbers_in(computed_[input].dense());
    double scale = 1;
    for (const double slope : computed) scale = std::max(scale, 1 + std::abs(slope));
    for (size_t k = 0; k < count; ++k) {
      const double estimated = estimate(input, k, step);
      double error = std::abs(computed[k] - estimated) / scale;
      if (std::isnan(error)) error = INFINITY;
      if (error > worst.error) {
        worst = {false, error, input, static_cast<int64_t>(k), computed[k], estimated};
      }
    }
  }

  const TensorFunction& function_;
  std::vector<Tensor> inputs_;
  std::vector<Tensor> results_;
  std::vector<Tensor> weights_;
  std::vector<Gradient> computed_;
};

}  // namespace

std::string GradientCheck::to_string() const {
  return format("{}: for element {} of input {} the gradient is {}, and finite differences give {}",
                passed ? "passed" : "failed", element, input, computed, estimated);
}

GradientCheck check_gradients(const TensorFunction& function, const std::vector<Tensor>& inputs,
                              const GradientCheckOptions& options) {
  const EagerScope eager;
  return Checker(function, inputs).run(options);
}

}  // namespace brook
