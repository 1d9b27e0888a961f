#include "brook/initializers.h"

#include <algorithm>
#include <cmath>

#include "brook/array.h"
#include "brook/math.h"
#include "core/dtypes.h"
#include "core/errors.h"
#include "graph/apply.h"

namespace brook {
namespace initializers {
namespace {

// The standard deviation of a standard normal that is cut off at -2 and 2.
constexpr double kTruncatedStddev = 0.87962566103423978;

// Numbers in [0, 1) or around 0, times `scale`, plus `offset`.
Tensor draw(Distribution distribution, const Shape& shape, DType dtype, random::Seed seed,
            double scale, double offset) {
  if (!is_floating(dtype)) {
    throw invalid_argument("a random initializer needs a floating dtype, got {}", dtype);
  }
  const Operand key = {seed.value_or(0), 0};
  if (distribution == Distribution::kUniform) {
    const random::UniformOptions options = {offset, offset + scale, dtype};
    return seed ? random::stateless_uniform(shape, key, options) : random::uniform(shape, options);
  }
  const random::NormalOptions options = {offset, scale, dtype};
  if (distribution == Distribution::kNormal) {
    return seed ? random::stateless_normal(shape, key, options) : random::normal(shape, options);
  }
  return seed ? random::stateless_truncated_normal(shape, key, options)
              : random::truncated_normal(shape, options);
}

Initializer drawing(Distribution distribution, random::Seed seed, double scale, double offset) {
  return [=](const Shape& shape, DType dtype) {
    return draw(distribution, shape, dtype, seed, scale, offset);
  };
}

double fan_of(const Shape& shape, Fan fan) {
  const int rank = shape.rank();
  if (rank < 2) return static_cast<double>(shape.num_elements());
  const int64_t field = shape.slice(0, rank - 2).num_elements();
  const auto in = static_cast<double>(field * shape[rank - 2]);
  const auto out = static_cast<double>(field * shape[rank - 1]);
  if (fan == Fan::kAverage) return (in + out) / 2;
  return fan == Fan::kIn ? in : out;
}

}  // namespace

Initializer zeros() {
  return [](const Shape& shape, DType dtype) { return brook::zeros(shape, dtype); };
}

Initializer ones() {
  return [](const Shape& shape, DType dtype) { return brook::ones(shape, dtype); };
}

Initializer constant(const Operand& value) {
  return [value](const Shape& shape, DType dtype) {
    const Tensor given = cast(value.tensor(dtype), dtype);
    if (given.rank() == 0) return fill(shape, given);
    if (given.size() != shape.num_elements()) {
      throw invalid_argument("a constant initializer of shape {} cannot fill the shape {}",
                             given.shape(), shape);
    }
    return reshape(given, shape);
  };
}

Initializer identity(double gain) {
  return [gain](const Shape& shape, DType dtype) {
    if (shape.rank() != 2) {
      throw invalid_argument("the identity initializer makes matrices, not the shape {}", shape);
    }
    return one_hot(range(shape[0]), shape[1], dtype) * gain;
  };
}

Initializer uniform(double minval, double maxval, random::Seed seed) {
  return drawing(Distribution::kUniform, seed, maxval - minval, minval);
}

Initializer normal(double mean, double stddev, random::Seed seed) {
  return drawing(Distribution::kNormal, seed, stddev, mean);
}

Initializer truncated_normal(double mean, double stddev, random::Seed seed) {
  return drawing(Distribution::kTruncatedNormal, seed, stddev, mean);
}

Initializer orthogonal(double gain, random::Seed seed) {
  return [gain, seed](const Shape& shape, DType dtype) {
    if (shape.rank() < 2) {
      throw invalid_argument("the orthogonal initializer needs 2 axes or more, got {}", shape);
    }
    const int64_t rows = shape.slice(0, shape.rank() - 1).num_elements();
    const int64_t columns = shape.back();
    const Shape tall = {std::max(rows, columns), std::min(rows, columns)};
    const DType wide = dtype == DType::kFloat64 ? dtype : DType::kFloat32;
    const std::vector<Tensor> qr =
        apply_op("Qr", {draw(Distribution::kNormal, tall, wide, seed, 1, 0)});
    // With a positive diagonal in R, Q is uniform over the orthogonal matrices.
    const Tensor q = qr[0] * sign(op("DiagPart", {qr[1]}));
    return cast(reshape(rows < columns ? transpose(q) : q, shape) * gain, dtype);
  };
}

Initializer variance_scaling(double scale, Fan fan, Distribution distribution, random::Seed seed) {
  if (!(scale > 0)) throw invalid_argument("the scale must be positive, got {}", scale);
  return [=](const Shape& shape, DType dtype) {
    const double variance = scale / std::max(1.0, fan_of(shape, fan));
    if (distribution == Distribution::kUniform) {
      const double limit = std::sqrt(3 * variance);
      return draw(distribution, shape, dtype, seed, 2 * limit, -limit);
    }
    const double narrowing = distribution == Distribution::kNormal ? 1 : kTruncatedStddev;
    return draw(distribution, shape, dtype, seed, std::sqrt(variance) / narrowing, 0);
  };
}

Initializer glorot_uniform(random::Seed seed) {
  return variance_scaling(1, Fan::kAverage, Distribution::kUniform, seed);
}

Initializer glorot_normal(random::Seed seed) {
  return variance_scaling(1, Fan::kAverage, Distribution::kTruncatedNormal, seed);
}

Initializer he_uniform(random::Seed seed) {
  return variance_scaling(2, Fan::kIn, Distribution::kUniform, seed);
}

Initializer he_normal(random::Seed seed) {
  return variance_scaling(2, Fan::kIn, Distribution::kTruncatedNormal, seed);
}

}  // namespace initializers

Regularizer regularizers::l1(double factor) {
  return [factor](const Tensor& w) { return reduce_sum(abs(w)) * factor; };
}

Regularizer regularizers::l2(double factor) {
  return [factor](const Tensor& w) { return reduce_sum(square(w)) * factor; };
}

Constraint constraints::non_negative() {
  return [](const Tensor& w) { return maximum(w, 0); };
}

Constraint constraints::max_norm(double limit, int axis) {
  if (!(limit > 0)) throw invalid_argument("the limit of a norm must be positive, got {}", limit);
  return [limit, axis](const Tensor& w) {
    return w * (limit / maximum(sqrt(reduce_sum(square(w), axis, {.keepdims = true})), limit));
  };
}

}  // namespace brook
