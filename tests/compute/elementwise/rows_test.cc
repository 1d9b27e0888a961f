// The vector rows against the C library and plain C++, on each instruction set that the machine
// runs.

#include <bit>
#include <cmath>

#include "compute/cast.h"
#include "compute/elementwise/table.h"
#include "compute/reduce.h"
#include "compute/softmax.h"
#include "core/errors.h"
#include "graph/apply.h"
#include "support/instruction_sets.h"
#include "support/testing.h"

namespace brook::testing {
namespace {

using compute::Elementwise;
using compute::RowFunction;
using compute::RowOperand;
using compute::rows::RowTable;
using enum Elementwise;

void for_each_table(const std::function<void(const RowTable&)>& body) {
  compute::rows::row_table();  // The library's own table is to hold the best rows.
  on_each_instruction_set([&] { body(RowTable()); });
}

Value run_row(RowFunction row, DType result, const std::vector<Value>& operands) {
  std::vector<RowOperand> rows;
  int64_t count = 1;
  for (const Value& operand : operands) {
    rows.push_back({operand.data(), operand.rank()});
    count = std::max(count, operand.size());
  }
  Value out(result, {count});
  row(rows.data(), out.mutable_data(), count);
  return out;
}

constexpr float kSpecialValues[] = {0,     -0.F,  1,     -1,     0.5,  -2.5,      6,         7,
                                    1e-40, -1e-8, 1e10F, -3e38F, kNaN, kInfinity, -kInfinity};

// Floats of every exponent, then many where the functions bend, then the special ones.
Value sample_floats() {
  std::vector<float> all;
  for (uint64_t bits = 0; bits <= UINT32_MAX; bits += 500'009) {
    all.push_back(std::bit_cast<float>(static_cast<uint32_t>(bits)));
  }
  for (int i = -3000; i < 3000; ++i) all.push_back(static_cast<float>(i * std::abs(i)) * 1.21e-5F);
  all.insert(all.end(), std::begin(kSpecialValues), std::end(kSpecialValues));
  return value_of(tensor(all));
}

// The same, with all their digits in use.
Value sample_doubles() {
  std::vector<double> all(std::begin(kSpecialValues), std::end(kSpecialValues));
  for (uint64_t i = 0; i < 8000; ++i) all.push_back(std::bit_cast<double>(i * 0x9e3779b97f4a7c15));
  for (int i = -3000; i < 3000; ++i) all.push_back(i * std::abs(i) * 8.4e-5);
  all.push_back(3e-320);
  return value_of(tensor(all));
}

// In units of the last place of `T`. Infinite for a special value or a sign that is wrong.
template <class T>
double error_in_ulps(T actual, long double exact) {
  using Limits = std::numeric_limits<T>;
  const auto rounded = static_cast<T>(exact);
  if (std::isnan(rounded) || std::isnan(actual)) {
    return std::isnan(rounded) == std::isnan(actual) ? 0 : kInfinity;
  }
  if (std::signbit(rounded) != std::signbit(actual)) return kInfinity;
  if (rounded == actual) return 0;
  if (std::isinf(rounded)) return kInfinity;
  const int exponent = std::max(std::ilogb(exact), Limits::min_exponent - 1);
  return static_cast<double>(std::abs(actual - exact) /
                             std::ldexp(1.L, exponent + 1 - Limits::digits));
}

// `Wide` holds more digits than `T`.
template <class T, class Wide>
void check_accuracy(const Value& x, Elementwise function, Wide (*exact)(Wide), double most_ulps) {
  for_each_table([&](const RowTable& table) {
    const Value y = run_row(table.find(function, x.dtype()), x.dtype(), {x});
    for (int64_t i = 0; i < x.size(); ++i) {
      const double error = error_in_ulps(y.data<T>()[i], exact(x.data<T>()[i]));
      if (error <= most_ulps) continue;
      FAIL() << format("function {} of {} is {}, off by {} units", static_cast<int>(function),
                       x.data<T>()[i], y.data<T>()[i], error);
    }
  });
}

template <class T>
T logistic(T x) {
  return 1 / (1 + std::exp(-x));
}

TEST(VectorMath, Float32IsWithinAFewUnitsInTheLastPlace) {
  const Value x = sample_floats();
  const auto check = [&](Elementwise function, double (*exact)(double), double most_ulps) {
    check_accuracy<float>(x, function, exact, most_ulps);
  };
  check(kExp, ::exp, 1.5);
  check(kExpm1, ::expm1, 3);
  check(kLog, ::log, 1.5);
  check(kLog1p, ::log1p, 2);
  check(kSin, ::sin, 2.5);
  check(kCos, ::cos, 2.5);
  check(kAtan, ::atan, 2.5);
  check(kTanh, ::tanh, 3);
  check(kErf, ::erf, 6);
  check(kErfc, ::erfc, 6);
  check(kSigmoid, logistic, 3);
  check(kElu, [](double v) { return v < 0 ? std::expm1(v) : v; }, 3);
  check(kSoftplus, [](double v) { return v > 40 ? v : std::log1p(std::exp(v)); }, 3);
  check(kSqrt, ::sqrt, 0.5);
  check(kRsqrt, [](double v) { return 1 / std::sqrt(v); }, 1.5);
  check(kFloor, ::floor, 0);
  check(kCeil, ::ceil, 0);
  check(kRound, ::rint, 0);
}

TEST(VectorMath, Float64IsWithinAFewUnitsInTheLastPlace) {
  const Value x = sample_doubles();
  check_accuracy<double>(x, kExp, ::expl, 1.5);
  check_accuracy<double>(x, kLog, ::logl, 1.5);
  check_accuracy<double>(x, kTanh, ::tanhl, 3);
  check_accuracy<double>(x, kSigmoid, logistic<long double>, 3);
}

TEST(VectorMath, Atan2IsAccurateInEveryQuadrantAndAtItsEdges) {
  const Value y = sample_floats();
  for_each_table([&](const RowTable& table) {
    for (const float x : {0.F, -0.F, -2.5F, 7.F, kInfinity, -kInfinity, kNaN}) {
      const Value angles = run_row(table.find(kAtan2, y.dtype()), y.dtype(), {y, Value::scalar(x)});
      for (int64_t i = 0; i < y.size(); ++i) {
        const double exact = std::atan2(y.double_at(i), static_cast<double>(x));
        if (error_in_ulps(angles.data<float>()[i], exact) <= 3) continue;
        FAIL() << format("atan2({}, {}) is {}", y.double_at(i), x, angles.double_at(i));
      }
    }
  });
}

// The results are exact, so those of float32 are the rounded ones of float64.
const struct {
  Elementwise function;
  double (*exact)(double, double);
} kArithmetic[] = {
    {kAdd, [](double x, double y) { return x + y; }},
    {kSub, [](double x, double y) { return x - y; }},
    {kMul, [](double x, double y) { return x * y; }},
    {kMaximum, [](double x, double y) { return std::isnan(x) || x > y ? x : y; }},
    {kMinimum, [](double x, double y) { return std::isnan(x) || x < y ? x : y; }},
    {kEqual, [](double x, double y) -> double { return x == y; }},
    {kNotEqual, [](double x, double y) -> double { return x != y; }},
    {kLess, [](double x, double y) -> double { return x < y; }},
    {kLessEqual, [](double x, double y) -> double { return x <= y; }},
    {kGreater, [](double x, double y) -> double { return x > y; }},
    {kGreaterEqual, [](double x, double y) -> double { return x >= y; }},
    {kReluGrad, [](double dy, double x) { return x > 0 ? dy : 0; }},
};

// Each of `values` against all of them, as the first operand and as the second.
void check_arithmetic(const RowTable& table, const Value& values) {
  for (const auto& [function, exact] : kArithmetic) {
    const DType result = compute::result_dtype(function, values.dtype());
    for (int64_t k = 0; k < 2 * values.size(); ++k) {
      std::vector<Value> operands = {values, values};
      operands[k % 2] = values.view(k / 2, {});
      const Value actual = compute::cast(
          run_row(table.find(function, values.dtype()), result, operands), DType::kFloat64);
      Value expected(DType::kFloat64, values.shape());
      for (int64_t i = 0; i < values.size(); ++i) {
        expected.mutable_data<double>()[i] = exact(operands[0].double_at(k % 2 == 0 ? 0 : i),
                                                   operands[1].double_at(k % 2 == 1 ? 0 : i));
      }
      SCOPED_TRACE(format("function {} of {}", static_cast<int>(function), values.dtype()));
      expect_close(to_tensor(compute::cast(actual, result)),
                   to_tensor(compute::cast(expected, result)), 0);
    }
  }
}

TEST(VectorArithmetic, IsExactAndKeepsSpecialValues) {
  const Value special =
      Value::copy_of(DType::kFloat32, {std::ssize(kSpecialValues)}, kSpecialValues);
  const Value whole = value_of(tensor({0, 1, -1, 5, -7, 300, -4000, 2, 3, 4, 6}));
  for_each_table([&](const RowTable& table) {
    for (const Value& values : {special, compute::cast(special, DType::kFloat64), whole,
                                compute::cast(whole, DType::kInt64)}) {
      check_arithmetic(table, values);
    }
  });
}

// Under AddressSanitizer, this also shows that no row reads past its operands.
TEST(VectorRows, WriteExactlyTheirResultsAtEveryLength) {
  const Value x = value_of(random_tensor(DType::kFloat32, {70}));
  for_each_table([&](const RowTable& table) {
    for (const Elementwise function : {kTanh, kAdd, kLess}) {
      const RowFunction row = table.find(function, x.dtype());
      const DType result = compute::result_dtype(function, x.dtype());
      const Value whole = run_row(row, result, {x, Value::scalar(0.25F)});
      for (int64_t count = 1; count < x.size(); ++count) {
        const std::vector<float> part(x.data<float>() + 1, x.data<float>() + 1 + count);
        const float scalar = 0.25F;
        const RowOperand operands[] = {{part.data(), 1}, {&scalar, 0}};
        const std::string expected =
            std::string(reinterpret_cast<const char*>(whole.at(1)), count * dtype_size(result)) +
            std::string(64, '#');
        std::string actual(expected.size(), '#');
        row(operands, actual.data(), count);
        EXPECT_TRUE(actual == expected) << count << " of function " << static_cast<int>(function);
      }
    }
  });
}

Value multiples_of(int step, int count) {
  Value values(DType::kInt32, {count});
  for (int i = 0; i < count; ++i) values.mutable_data<int32_t>()[i] = i * step;
  return values;
}

TEST(VectorRows, MayOverwriteAnOperand) {
  for_each_table([&](const RowTable& table) {
    for (int count = 1; count < 40; ++count) {
      Value sum = multiples_of(1, count);
      const RowOperand operands[] = {{sum.data(), 1}, {sum.data(), 1}};
      table.find(kAdd, sum.dtype())(operands, sum.mutable_data(), count);
      expect_close(to_tensor(sum), to_tensor(multiples_of(2, count)));
    }
  });
}

template <class From, class To>
void check_cast(const RowTable& table, const Value& x, To (*convert)(From)) {
  const Value y = run_row(table.find_cast(kDTypeOf<From>, kDTypeOf<To>), kDTypeOf<To>, {x});
  for (int64_t i = 0; i < x.size(); ++i) {
    const double expected = Value::scalar(convert(x.data<From>()[i])).double_at(0);
    if (y.double_at(i) == expected || (std::isnan(expected) && std::isnan(y.double_at(i))))
      continue;
    FAIL() << format("{} as {} is {}, not {}", x.double_at(i), y.dtype(), y.double_at(i), expected);
  }
}

TEST(VectorCasts, MatchScalarConversions) {
  const Value floats = sample_floats();
  const Value bits = multiples_of(7, ceil_div(1 << 16, 7));
  const auto halves = [&](DType dtype) {
    return compute::cast(bits, DType::kUInt16).bitcast(dtype, bits.shape());
  };
  for_each_table([&](const RowTable& table) {
    check_cast(table, floats, +[](float x) { return Float16(x); });
    check_cast(table, floats, +[](float x) { return BFloat16(x); });
    check_cast(table, floats, +[](float x) { return static_cast<double>(x); });
    check_cast(
        table, floats,
        +[](float x) { return std::abs(x) < 0x1p31F ? static_cast<int32_t>(x) : INT32_MIN; });
    check_cast(table, halves(DType::kFloat16), +[](Float16 x) { return static_cast<float>(x); });
    check_cast(table, halves(DType::kBFloat16), +[](BFloat16 x) { return static_cast<float>(x); });
    check_cast(
        table, floats.bitcast(DType::kInt32, floats.shape()),
        +[](int32_t x) { return static_cast<float>(x); });
    check_cast(table, halves(DType::kInt16), +[](int16_t x) { return static_cast<float>(x); });
    check_cast(
        table, compute::cast(bits, DType::kUInt8),
        +[](uint8_t x) { return static_cast<float>(x); });
  });
}

TEST(VectorSoftmax, AgreesOnEveryInstructionSet) {
  for (const int64_t classes : {3, 19}) {
    Value logits = value_of(random_tensor(DType::kFloat32, {35, classes})).clone();
    for (int64_t row = 1; row <= 35; ++row)
      logits.mutable_data<float>()[row * classes - 1] = -kInfinity;
    const Value powers = compute::map(kExp, {logits});
    const Value sums = compute::reduce(compute::Reduction::kSum, powers, Dims{1});
    const Tensor expected = to_tensor(compute::map(kDiv, {powers, sums.reshaped({35, 1})}));
    for_each_table([&](const RowTable& /*table*/) {
      Value in_place = logits.clone();
      compute::softmax(in_place, in_place);
      expect_close(to_tensor(in_place), expected, 2e-7);
    });
  }
}

}  // namespace
}  // namespace brook::testing
