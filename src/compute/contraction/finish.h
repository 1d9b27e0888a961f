#pragma once

// From a buffer of real sums to the result, for the dtypes and epilogues that a copy cannot serve.

#include <cmath>

#include "compute/contraction/axes.h"

namespace brook::compute::contraction {

inline bool has_bounds(const Epilogue& epilogue) {
  return epilogue.low > -HUGE_VAL || epilogue.high < HUGE_VAL;
}

// Whether it leaves each sum as it is.
inline bool is_plain(const Epilogue& epilogue) {
  return epilogue.alpha == 1.0 && epilogue.beta == 0.0 && !epilogue.residual && !epilogue.bias &&
         !has_bounds(epilogue);
}

struct Conjugation {
  bool a = false;
  bool b = false;
};

// `axes` are those of BoxProgram::results. `origin` is the place of the box.
void finish_sums(DType dtype, Conjugation conjugate, const void* sums, const Axes& axes, void* c,
                 const Offsets& origin, const Epilogue& epilogue);

// Adds `count` float32, float64 or uint32 numbers to as many others.
void add_sums(DType real, const void* from, void* to, int64_t count);

}  // namespace brook::compute::contraction
