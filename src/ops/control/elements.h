#pragma once

// Cutting a tensor into the elements of a list or an array, and joining them again.

#include <span>
#include <vector>

#include "core/function_ref.h"
#include "core/value.h"

namespace brook::ops {

// Whether `shape` is compatible with `declared`.
bool fits(const Shape& shape, const PartialShape& declared);

// The shape of each row of `tensor`. Throws if it is a scalar.
Shape row_shape(const Value& tensor);
// The same, for one that must have a row for each of the vector `indices`.
Shape row_shape(const Value& tensor, const Value& indices);
// Shares the tensor's memory. `shape` is its `row_shape`.
Value row(const Value& tensor, int64_t index, const Shape& shape);

// Cuts the first axis into parts of the int64 `lengths`, which share the tensor's memory.
std::vector<Value> split_rows(const Value& tensor, const Value& lengths);

// Stacks `count` elements of `shape`, which is checked. Null stands for zeros.
Value stack_rows(DType dtype, int64_t count, const Shape& shape,
                 FunctionRef<const Value*(int64_t)> element);

// Joins elements along their first axis. Element `i` has the shape [lengths[i]] + `rest`, which is
// checked. Null stands for zeros.
Value concat_rows(DType dtype, std::span<const int64_t> lengths, const Shape& rest,
                  FunctionRef<const Value*(int64_t)> element);

}  // namespace brook::ops
