#include "ops/control/conditions.h"

#include "ops/op.h"

namespace brook::ops {

bool to_bool(const Value& condition) {
  if (condition.rank() != 0) return condition.size() > 0;
  const DType dtype = condition.dtype();
  if (dtype == DType::kBool) return *condition.data<bool>();
  if (dtype == DType::kString) return !condition.data<std::string>()->empty();
  if (is_integer(dtype) || is_floating(dtype)) return condition.double_at(0) != 0;
  throw invalid_argument("a {} scalar is neither true nor false", dtype);
}

size_t chosen_branch(const Value& index, size_t count) {
  require_rank(index, 0, "branch_index");
  const int32_t number = *index.data<int32_t>();
  return number >= 0 && static_cast<size_t>(number) < count ? number : count - 1;
}

}  // namespace brook::ops
