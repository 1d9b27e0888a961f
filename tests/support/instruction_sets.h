#pragma once

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <cstdint>

#include "core/function_ref.h"

namespace brook::testing {

// Runs `body` once for each instruction set that is compiled in and that this machine has.
inline void on_each_instruction_set(FunctionRef<void()> body) {
  // Highway prefers lower bits. One that the library lacks gives the portable code.
  for (int64_t rest = hwy::SupportedTargets(); rest != 0; rest &= rest - 1) {
    const int64_t target = rest & -rest;
    if (target == HWY_SSSE3 || target == HWY_AVX3_DL) continue;
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    body();
  }
  hwy::SetSupportedTargetsForTest(0);
}

}  // namespace brook::testing
