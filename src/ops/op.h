#pragma once

// What every op family needs. Nearly all of src/ops includes this, so it stays light.

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "brook/array.h"
#include "brook/math.h"
#include "core/errors.h"
#include "core/parallel.h"
#include "core/value.h"
#include "graph/apply.h"
#include "graph/op_def.h"

namespace brook::ops {

// Shape rules.

// Output 0 is like input 0, with what a handle holds.
void unchanged_shape(ShapeContext& c);
// Every output is a scalar.
void scalar_shape(ShapeContext& c);
// Output 0 is inputs 0 and 1, broadcast.
void broadcast_shape(ShapeContext& c);
// For an op with no outputs, or whose shapes cannot be known before it runs.
void unknown_shape(ShapeContext& c);
// The value of a scalar integer input, or kUnknown.
int64_t constant_size(const ShapeContext& c, int input);

// Checks for kernels. Each throws kInvalidArgument that names the input as `name`.

void require_rank(const Value& x, int rank, std::string_view name);
void require_rank_at_least(const Value& x, int rank, std::string_view name);
void require_same_shape(const Value& a, std::string_view a_name, const Value& b,
                        std::string_view b_name);
// The number in a tensor of one element, of any integer dtype or of any real dtype.
int64_t scalar_int(const Value& x, std::string_view name);
double scalar_double(const Value& x, std::string_view name);
const std::string& scalar_string(const Value& x, std::string_view name);
// An integer vector; a scalar counts as a vector of one.
Dims int_vector(const Value& x, std::string_view name);
// The same, with no negative entry.
Shape shape_vector(const Value& x, std::string_view name);

// For gradients.

// Sums `gradient`, which has the shape of output 0, over the axes along which `input` was
// broadcast.
Tensor unbroadcast(const GradientContext& c, int input, const Tensor& gradient);
// Input 0 gets the gradient of output 0 as it is.
Gradients identity_gradient(const GradientContext& c);

}  // namespace brook::ops
