#include "support/testing.h"

#include <cmath>
#include <random>

#include "core/errors.h"
#include "core/print.h"
#include "graph/apply.h"
#include "graph/tensor_impl.h"
#include "graph/trace.h"

namespace brook::testing {
namespace {

double default_tolerance(DType dtype) {
  switch (real_dtype(dtype)) {
    case DType::kFloat64:
      return 1e-11;
    case DType::kFloat16:
      return 2e-3;
    case DType::kBFloat16:
      return 2e-2;
    default:
      return 1e-5;
  }
}

// Complex numbers as pairs of real ones.
Value as_real(const Value& value) {
  return value.bitcast(real_dtype(value.dtype()),
                       {value.size() * (is_complex(value.dtype()) ? 2 : 1)});
}

// The index of the first element that differs, or -1.
int64_t first_difference(const Value& actual, const Value& expected, double tolerance) {
  if (!is_floating(real_dtype(expected.dtype()))) {
    for (int64_t i = 0; i < expected.size(); ++i) {
      if (!actual.view(i, {}).is_identical_to(expected.view(i, {}))) return i;
    }
    return -1;
  }
  const Value a = as_real(actual);
  const Value b = as_real(expected);
  double largest = 0;
  for (int64_t i = 0; i < b.size(); ++i) {
    if (std::isfinite(b.double_at(i))) largest = std::max(largest, std::abs(b.double_at(i)));
  }
  for (int64_t i = 0; i < b.size(); ++i) {
    const double x = a.double_at(i);
    const double y = b.double_at(i);
    if (x == y || (std::isnan(x) && std::isnan(y)) || std::abs(x - y) <= tolerance * (1 + largest))
      continue;
    return is_complex(expected.dtype()) ? i / 2 : i;
  }
  return -1;
}

enum class Knowledge { kValues, kShapes, kRanks, kNothing };

Operand stand_in(const Operand& input, Knowledge knowledge) {
  const Tensor x = input.tensor();
  if (input.is_literal() || (knowledge == Knowledge::kValues && !is_handle(x.dtype())))
    return input;
  const PartialShape shape =
      knowledge <= Knowledge::kShapes
          ? x.static_shape()
          : PartialShape::unknown(knowledge == Knowledge::kRanks ? x.rank() : kUnknown);
  return op("Placeholder", {}, {{"dtype", x.dtype()}, {"shape", shape}});
}

void check_shape_rule(std::string_view name, const Operands& inputs, const Attrs& attrs,
                      const std::vector<Tensor>& results) {
  using enum Knowledge;
  EXPECT_NE(op_registry().at(name).shape_rule, nullptr) << name << " has no shape rule";
  for (const Knowledge knowledge : {kValues, kShapes, kRanks, kNothing}) {
    const Trace trace(std::make_shared<Graph>());
    Operands stand_ins = {};
    for (const Operand& input : inputs) stand_ins.push_back(stand_in(input, knowledge));
    const std::vector<Tensor> outputs = raw_op(name, stand_ins, attrs);
    for (size_t i = 0; i < results.size(); ++i) {
      if (!results[i].defined()) continue;
      EXPECT_TRUE(outputs[i].static_shape().is_compatible_with(results[i].shape()))
          << format("the shape rule of {} gives {} for output {}, but the kernel gives {}", name,
                    outputs[i].static_shape(), i, results[i].shape());
    }
  }
}

}  // namespace

Tensor random_tensor(DType dtype, const Shape& shape, RandomOptions options) {
  std::mt19937_64 generator(options.seed);
  const auto draw = [&] {
    return options.low +
           (options.high - options.low) * 0x1p-53 * static_cast<double>(generator() >> 11);
  };
  const Value result(dtype, shape);
  Value parts = as_real(result);
  dispatch(kFloatTypes | kHalfTypes | kIntegerTypes | Types<bool>(), parts.dtype(), [&]<class T>() {
    for (T& element : parts.mutable_elements<T>()) {
      if constexpr (std::is_same_v<T, bool>) {
        element = (generator() & 1) != 0;
      } else if constexpr (std::is_integral_v<T>) {
        element = static_cast<T>(static_cast<int64_t>(std::floor(draw())));
      } else {
        element =
            T(static_cast<std::conditional_t<std::is_same_v<T, double>, double, float>>(draw()));
      }
    }
  });
  return to_tensor(result);
}

void expect_close(const Tensor& actual, const Tensor& expected, double tolerance,
                  std::source_location where) {
  const Value& a = value_of(actual);
  const Value& b = value_of(expected);
  if (a.dtype() != b.dtype() || a.shape() != b.shape()) {
    ADD_FAILURE_AT(where.file_name(), where.line())
        << "got " << actual << "\nexpected " << expected;
    return;
  }
  const int64_t at =
      first_difference(a, b, tolerance < 0 ? default_tolerance(b.dtype()) : tolerance);
  if (at < 0) return;
  ADD_FAILURE_AT(where.file_name(), where.line())
      << format("element {} is {}, expected {}\ngot {}\nexpected {}", at, element_to_string(a, at),
                element_to_string(b, at), actual, expected);
}

void expect_error(StatusCode code, std::string_view words, const std::function<void()>& action,
                  std::source_location where) {
  std::string outcome = "no error";
  try {
    action();
  } catch (const Error& error) {
    outcome = error.what();
    if (error.code() == code && outcome.find(words) != std::string::npos) return;
  }
  ADD_FAILURE_AT(where.file_name(), where.line())
      << format("expected {} with \"{}\", got {}", status_code_name(code), words, outcome);
}

std::vector<Tensor> run_op_all(std::string_view name, const Operands& inputs, const Attrs& attrs) {
  std::vector<Tensor> results = raw_op(name, inputs, attrs);
  check_shape_rule(name, inputs, attrs, results);
  return results;
}

Tensor run_op(std::string_view name, const Operands& inputs, const Attrs& attrs) {
  const std::vector<Tensor> results = run_op_all(name, inputs, attrs);
  return results.empty() ? Tensor() : results[0];
}

}  // namespace brook::testing
