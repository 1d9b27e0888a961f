#pragma once

// What gives a variable its first value, adds to the loss for it, or keeps it within bounds. Each
// is a plain callable, so a lambda serves too. The formulas are those of Keras.

#include <functional>

#include "brook/random.h"
#include "brook/tensor.h"

namespace brook {

/// Makes a tensor of the given shape and dtype.
using Initializer = std::function<Tensor(const Shape&, DType)>;
/// From a variable's value to a scalar that is added to the loss; undefined for none.
using Regularizer = std::function<Tensor(const Tensor&)>;
/// From a variable's value to one of the same shape, which optimizers assign after each update.
using Constraint = std::function<Tensor(const Tensor&)>;

/// With a seed, an initializer gives the same numbers in each call. Without one it draws from the
/// stream that `random::set_seed` starts.
namespace initializers {

BROOK_API Initializer zeros();
BROOK_API Initializer ones();
/// `value` is a scalar, or has as many elements as the variable.
BROOK_API Initializer constant(const Operand& value);
/// `gain` on the diagonal of a matrix.
BROOK_API Initializer identity(double gain = 1);

BROOK_API Initializer uniform(double minval = -0.05, double maxval = 0.05, random::Seed = {});
BROOK_API Initializer normal(double mean = 0, double stddev = 0.05, random::Seed = {});
BROOK_API Initializer truncated_normal(double mean = 0, double stddev = 0.05, random::Seed = {});
/// A matrix, with all axes but the last as its rows, whose rows or columns are orthonormal.
BROOK_API Initializer orthogonal(double gain = 1, random::Seed = {});

/// Inputs are counted along the last axis but one and outputs along the last, each times the size
/// of the axes before them.
enum class Fan { kIn, kOut, kAverage };
enum class Distribution { kUniform, kTruncatedNormal, kNormal };

/// Numbers of mean 0 and variance `scale / fan`.
BROOK_API Initializer variance_scaling(double scale, Fan fan, Distribution, random::Seed = {});
BROOK_API Initializer glorot_uniform(random::Seed = {});
BROOK_API Initializer glorot_normal(random::Seed = {});
BROOK_API Initializer he_uniform(random::Seed = {});
BROOK_API Initializer he_normal(random::Seed = {});

}  // namespace initializers

namespace regularizers {

/// `factor * sum(abs(w))`.
BROOK_API Regularizer l1(double factor = 0.01);
/// `factor * sum(w * w)`.
BROOK_API Regularizer l2(double factor = 0.01);

}  // namespace regularizers

namespace constraints {

BROOK_API Constraint non_negative();
/// Scales down each vector along `axis` whose length is above `limit`.
BROOK_API Constraint max_norm(double limit = 2, int axis = 0);

}  // namespace constraints
}  // namespace brook
