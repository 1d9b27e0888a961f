#include "compute/combine.h"

#include <array>
#include <utility>

#include "compute/elementwise/table.h"
#include "core/parallel.h"

namespace brook::compute {
namespace {

constexpr int kNumCombines = static_cast<int>(Combine::kMax) + 1;

// `combine` must not be kAssign.
constexpr Elementwise function_of(Combine combine) {
  using enum Elementwise;
  constexpr Elementwise kFunctions[] = {kAdd, kSub, kMul, kDiv, kMinimum, kMaximum};
  return kFunctions[static_cast<int>(combine) - 1];
}

[[gnu::noinline]] void combine_elements(void* to, const void* from, int64_t count, Combine combine,
                                        DType dtype) {
  if (count == 0) return;
  if (combine == Combine::kAssign) return copy_elements(dtype, to, from, count);
  const RowOperand operands[] = {{to, 1}, {from, 1}};
  RowKernel(function_of(combine), dtype)(operands, to, count);
}

// A CombineRow carries no state, so each pair of operation and dtype has an entry point.
template <int kIndex>
void combine_entry(void* to, const void* from, int64_t count) {
  combine_elements(to, from, count, static_cast<Combine>(kIndex % kNumCombines),
                   static_cast<DType>(kIndex / kNumCombines));
}

constexpr auto kEntries = []<int... I>(std::integer_sequence<int, I...>) {
  return std::array<CombineRow, sizeof...(I)>{combine_entry<I>...};
}(std::make_integer_sequence<int, kNumCombines * rows::kNumDTypes>());

}  // namespace

CombineRow combine_row(Combine combine, DType dtype) {
  if (dtype_size(dtype) == 0) throw_unsupported_dtype(dtype);
  if (combine != Combine::kAssign &&
      find_row(function_of(combine), arithmetic_dtype(dtype)) == nullptr) {
    throw_unsupported_dtype(dtype);
  }
  return kEntries[static_cast<int>(dtype) * kNumCombines + static_cast<int>(combine)];
}

void combine_into(Combine combine, Value& to, const Value& from) {
  const CombineRow row = combine_row(combine, to.dtype());
  parallel_for(to.size(), 0.3, [&](int64_t begin, int64_t end) {
    row(to.mutable_at(begin), from.at(begin), end - begin);
  });
}

}  // namespace brook::compute
