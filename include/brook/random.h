#pragma once

// Random tensors, from TensorFlow's Philox streams. The same seeds give the same numbers for any
// number of threads. Any thread may call these.

#include <cstdint>
#include <optional>

#include "brook/tensor.h"

namespace brook::random {

/// Sets the global seed, and restarts the streams of eager calls: the same calls in the same order
/// then give the same numbers. With no seed, here or in a call, each process draws its own.
/// A traced function keeps the seed with which it was traced.
BROOK_API void set_seed(std::optional<int64_t> seed);

/// Picks a stream for one call or node, together with the global seed. The stream moves on with
/// each use, so two calls with one seed differ. The numbers are TensorFlow's for the same two
/// seeds.
using Seed = std::optional<int64_t>;

struct UniformOptions {
  Operand minval = 0;
  Operand maxval = 1;             ///< Left out of the range.
  DType dtype = DType::kFloat32;  ///< A floating dtype, int32 or int64.
  Seed seed = {};
};

struct NormalOptions {
  Operand mean = 0;
  Operand stddev = 1;
  DType dtype = DType::kFloat32;
  Seed seed = {};
};

BROOK_API Tensor uniform(const Operand& shape, const UniformOptions& = {});
BROOK_API Tensor normal(const Operand& shape, const NormalOptions& = {});
/// Draws again whatever is two standard deviations or more from the mean.
BROOK_API Tensor truncated_normal(const Operand& shape, const NormalOptions& = {});
/// The rows of `x` in random order.
BROOK_API Tensor shuffle(const Operand& x, Seed seed = {});
/// For each row of `logits`, `num_samples` int64 classes, drawn with the softmax's probabilities.
BROOK_API Tensor categorical(const Operand& logits, const Operand& num_samples, Seed seed = {});

/// These depend on nothing but their arguments. `seed` is two integers, such as `{7, step}`.
/// They throw `kInvalidArgument` if the options hold a seed too.
BROOK_API Tensor stateless_uniform(const Operand& shape, const Operand& seed,
                                   const UniformOptions& = {});
BROOK_API Tensor stateless_normal(const Operand& shape, const Operand& seed,
                                  const NormalOptions& = {});
BROOK_API Tensor stateless_truncated_normal(const Operand& shape, const Operand& seed,
                                            const NormalOptions& = {});
BROOK_API Tensor stateless_shuffle(const Operand& x, const Operand& seed);
BROOK_API Tensor stateless_categorical(const Operand& logits, const Operand& num_samples,
                                       const Operand& seed);

}  // namespace brook::random
