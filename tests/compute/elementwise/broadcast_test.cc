// The broadcaster against a loop over single elements.

#include <random>

#include "compute/elementwise.h"
#include "core/errors.h"
#include "graph/apply.h"
#include "support/testing.h"

namespace brook::testing {
namespace {

// The element of `x` that goes with the one at a flat index in `shape`.
double broadcast_element(const Value& x, const Shape& shape, int64_t index) {
  int64_t at = 0;
  int64_t stride = 1;
  for (int back = 1; back <= x.rank(); ++back) {
    const int64_t size = shape[shape.rank() - back];
    at += index % size % x.dim(-back) * stride;
    stride *= x.dim(-back);
    index /= size;
  }
  return x.double_at(at);
}

// Sizes on both sides of the limits for tiles and for threads.
TEST(Broadcast, MatchesSingleElementsForRandomShapes) {
  constexpr int64_t kSizes[] = {1, 2, 3, 5, 16, 17, 130, 1100};
  constexpr DType kDTypes[] = {DType::kFloat32, DType::kFloat64, DType::kInt8, DType::kFloat16};
  std::mt19937 random(1);
  for (uint64_t trial = 0; trial < 200; ++trial) {
    Shape full;
    const int64_t most = trial % 20 == 0 ? 100'000 : 3'000;
    for (int tries = 0; tries < 7; ++tries) {
      const int64_t size = kSizes[random() % std::size(kSizes)];
      if (full.num_elements() * size <= most) full.push_back(size);
    }
    const DType dtype = kDTypes[random() % std::size(kDTypes)];
    const auto operand = [&] {
      Shape shape = full.slice(static_cast<int>(random() % 2), full.rank());
      for (int64_t& size : shape) size = random() % 3 == 0 ? 1 : size;
      return value_of(random_tensor(dtype, shape, {.seed = random(), .low = -99, .high = 99}));
    };
    const Value x = operand();
    const Value low = operand();
    const Value high = operand();
    const Value y = compute::map(compute::Elementwise::kClipByValue, {x, low, high});
    for (int64_t i = 0; i < y.size(); ++i) {
      const auto at = [&](const Value& each) { return broadcast_element(each, y.shape(), i); };
      if (y.double_at(i) == std::max(std::min(at(x), at(high)), at(low))) continue;
      FAIL() << format("element {} of {}, {} and {}", i, x, low, high);
    }
  }
}

}  // namespace
}  // namespace brook::testing
