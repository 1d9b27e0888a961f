#pragma once

// Updates in place, `to[i] = to[i] OP from[i]`: the inner loop of scatters, segment reductions,
// accumulators and variable updates.

#include <cstdint>

#include "core/value.h"

namespace brook::compute {

enum class Combine { kAssign, kAdd, kSubtract, kMultiply, kDivide, kMin, kMax };

// Combines `count` adjacent elements on the calling thread. Integer division by zero throws.
using CombineRow = void (*)(void* to, const void* from, int64_t count);

// kAssign takes every dtype. Throws kUnimplemented for an operation that `dtype` lacks.
CombineRow combine_row(Combine combine, DType dtype);

// Combines two tensors of one dtype and size, in parallel if they are large.
void combine_into(Combine combine, Value& to, const Value& from);

}  // namespace brook::compute
