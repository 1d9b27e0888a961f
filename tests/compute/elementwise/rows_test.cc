// The vector rows against the C library and plain C++, on each instruction set that the machine
// runs.

#include <bit>
#include <cmath>

#include "compute/cast.h"
#include "compute/elementwise/table.h"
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

// In units of the last place of a float32. Infinite for a special value or a sign that is wrong.
double error_in_ulps(float actual, double exact) {
  const auto rounded = static_cast<float>(exact);
  if (std::isnan(rounded) || std::isnan(actual)) {
    return std::isnan(rounded) == std::isnan(actual) ? 0 : kInfinity;
  }
  if (std::signbit(rounded) != std::signbit(actual)) return kInfinity;
  if (rounded == actual) return 0;
  return std::abs(actual - exact) / std::ldexp(1, std::max(std::ilogb(exact), -126) - 23);
}

TEST(VectorMath, IsWithinAFewUnitsInTheLastPlace) {
  const struct {
    Elementwise function;
    double (*exact)(double);
    double most_ulps;
  } cases[] = {
      {kExp, ::exp, 1.5},
      {kExpm1, ::expm1, 3},
      {kLog, ::log, 1.5},
      {kLog1p, ::log1p, 2},
      {kSin, ::sin, 2.5},
      {kCos, ::cos, 2.5},
      {kAtan, ::atan, 2.5},
      {kTanh, ::tanh, 3},
      {kErf, ::erf, 6},
      {kErfc, ::erfc, 6},
      {kSigmoid, [](double x) { return 1 / (1 + std::exp(-x)); }, 3},
      {kElu, [](double x) { return x < 0 ? std::expm1(x) : x; }, 3},
      {kSoftplus, [](double x) { return x > 40 ? x : std::log1p(std::exp(x)); }, 3},
      {kSqrt, ::sqrt, 0.5},
      {kRsqrt, [](double x) { return 1 / std::sqrt(x); }, 1.5},
      {kFloor, ::floor, 0},
      {kCeil, ::ceil, 0},
      {kRound, ::rint, 0},
  };
  const Value x = sample_floats();
  for_each_table([&](const RowTable& table) {
    for (const auto& [function, exact, most_ulps] : cases) {
      const Value y = run_row(table.find(function, x.dtype()), x.dtype(), {x});
      for (int64_t i = 0; i < x.size(); ++i) {
        const float actual = y.data<float>()[i];
        if (error_in_ulps(actual, exact(x.data<float>()[i])) <= most_ulps) continue;
        ADD_FAILURE() << format("function {} of {} is {}, not {}", static_cast<int>(function),
                                x.data<float>()[i], actual, exact(x.data<float>()[i]));
        break;
      }
    }
  });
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

TEST(VectorRows, MayOverwriteAnOperand) {
  for_each_table([&](const RowTable& table) {
    for (int count = 1; count < 40; ++count) {
      const Tensor x = range(count);
      Value sum = value_of(x).clone();
      const RowOperand operands[] = {{sum.data(), 1}, {sum.data(), 1}};
      table.find(kAdd, x.dtype())(operands, sum.mutable_data(), count);
      expect_close(to_tensor(sum), range(0, 2 * count, 2));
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
  const Value bits = value_of(range(0, 1 << 16, 7));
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
  for (const int64_t classes : {2, 18}) {
    const Tensor logits =
        concat({random_tensor(DType::kFloat32, {35, classes}), fill({35, 1}, -kInfinity)}, 1);
    const Tensor expected = exp(logits) / reduce_sum(exp(logits), 1, {.keepdims = true});
    for_each_table([&](const RowTable& /*table*/) {
      Value in_place = value_of(logits).clone();
      compute::softmax(in_place, in_place);
      expect_close(to_tensor(in_place), expected, 2e-7);
    });
  }
}

}  // namespace
}  // namespace brook::testing
