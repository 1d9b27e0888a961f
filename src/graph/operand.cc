#include <algorithm>
#include <cmath>
#include <utility>

#include "compute/cast.h"
#include "core/errors.h"
#include "core/print.h"
#include "graph/apply.h"

namespace brook {
namespace {

// What a literal becomes when nothing asks for a dtype. It is held as bool, int64, uint64 or
// float64.
DType own_dtype(const Value& literal) {
  if (literal.dtype() == DType::kFloat64) return DType::kFloat32;
  if (literal.dtype() != DType::kInt64) return literal.dtype();
  const bool fits = std::ranges::all_of(literal.elements<int64_t>(),
                                        [](int64_t n) { return std::in_range<int32_t>(n); });
  return fits ? DType::kInt32 : DType::kInt64;
}

Value convert(const Value& literal, DType dtype) {
  if (literal.dtype() == dtype) return literal;
  const auto refuse = [&] {
    return invalid_argument("the literal {} cannot be used as {}", elements_to_string(literal, 3),
                            dtype);
  };
  if (literal.size() == 0) return {dtype, literal.shape()};
  if (!is_numeric(dtype) && dtype != DType::kBool) throw refuse();
  if (is_floating(dtype) || is_complex(dtype)) return compute::cast(literal, dtype);
  if (literal.dtype() == DType::kFloat64) {
    const double number = literal.double_at(0);
    if (number != std::floor(number) || std::abs(number) >= 0x1p63) throw refuse();
  }
  const Value integers = compute::cast(literal, DType::kInt64);
  if (dtype != DType::kBool)
    return Value::integers(dtype, integers.elements<int64_t>(), literal.shape());
  if (std::ranges::any_of(integers.elements<int64_t>(), [](int64_t n) { return n != 0 && n != 1; }))
    throw refuse();
  return compute::cast(integers, dtype);
}

Tensor integer_list(std::span<const int64_t> items) {
  return to_tensor(Value::integers(DType::kInt64, items));
}

}  // namespace

Operand::Operand(const Tensor& tensor, Location location) : tensor_(tensor), location_(location) {}
Operand::Operand(bool value, Location location, Literal)
    : tensor_(brook::tensor(value)), location_(location), is_literal_(true) {}
Operand::Operand(int64_t value, Location location, Literal)
    : tensor_(brook::tensor(value)), location_(location), is_literal_(true) {}
Operand::Operand(uint64_t value, Location location, Literal)
    : tensor_(std::in_range<int64_t>(value) ? brook::tensor(static_cast<int64_t>(value))
                                            : brook::tensor(value)),
      location_(location),
      is_literal_(std::in_range<int64_t>(value)) {}
Operand::Operand(double value, Location location, Literal)
    : tensor_(brook::tensor(value)), location_(location), is_literal_(true) {}
Operand::Operand(std::initializer_list<int64_t> integers, Location location)
    : tensor_(integer_list({integers.begin(), integers.size()})),
      location_(location),
      is_literal_(true) {}
Operand::Operand(const std::vector<int64_t>& integers, Location location)
    : tensor_(integer_list(integers)), location_(location), is_literal_(true) {}
Operand::Operand(const Shape& integers, Location location)
    : tensor_(integer_list(integers)), location_(location), is_literal_(true) {}
Operand::Operand(const Operand&) noexcept = default;
Operand& Operand::operator=(const Operand&) noexcept = default;
Operand::~Operand() = default;

Tensor Operand::tensor(DType dtype) const {
  if (!is_literal_) return tensor_;
  const Value& literal = value_of(tensor_);
  return to_tensor(convert(literal, dtype == DType::kInvalid ? own_dtype(literal) : dtype));
}

Operands::Operands(std::initializer_list<Operand> operands) : items_(operands) {}
Operands::Operands(const std::vector<Tensor>& tensors, std::source_location location) {
  items_.reserve(tensors.size());
  for (const Tensor& tensor : tensors) items_.emplace_back(tensor, location);
}
Operands::Operands(const Operands&) = default;
Operands& Operands::operator=(const Operands&) = default;
Operands::~Operands() = default;

void Operands::push_back(const Operand& operand) { items_.push_back(operand); }

}  // namespace brook
