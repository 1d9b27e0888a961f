#pragma once

#include <algorithm>
#include <cstdint>

#include "core/memory_limit.h"

namespace brook::ops {

// Call this before keeping a `T` for each of `count` things that take no memory themselves, such as
// the rows of an empty tensor. Throws kResourceExhausted.
template <class T>
void expect_items(int64_t count) {
  constexpr int64_t kBeyondAnyMemory = int64_t{1} << 50;
  expect_heap(std::clamp<int64_t>(count, 0, kBeyondAnyMemory) * sizeof(T));
}

}  // namespace brook::ops
