#pragma once

// Tests of the suite `Replicas` hold for any strategy, so they also run as the ranks of MPI jobs.

#include <vector>

#include "brook/distribute.h"
#include "brook/layers.h"
#include "brook/losses.h"
#include "brook/optimizers.h"
#include "support/testing.h"

namespace brook::distribute {

using testing::expect_close;
using testing::expect_error;
using testing::random_tensor;

// That of the job, or else some for one process.
inline std::vector<Strategy> strategies() {
  const MultiWorkerMirroredStrategy job({.timeout = std::chrono::minutes(1), .bucket_bytes = 100});
  if (job.num_replicas() > 1) return {job};
  return {job, MirroredStrategy(2), MirroredStrategy(3)};
}

inline int replica_id() { return ReplicaContext::current().id(); }

// Has sparse and dense gradients, a regularizer, and variables that its first call makes.
struct Net : Module {
  explicit Net(int seed)
      : embedding(add("embedding", nn::Embedding(9, 4, {.embeddings = {fixed(seed)}}))),
        hidden(add("hidden", nn::Dense(8, {.activation = "tanh",
                                           .kernel = {fixed(seed + 1), regularizers::l2()}}))),
        last(add("last", nn::Dense(1, {.kernel = {fixed(seed + 2)}}))) {}

  static Initializer fixed(uint64_t seed) {
    return [seed](const Shape& shape, DType dtype) { return random_tensor(dtype, shape, {seed}); };
  }
  Tensor loss(const Tensor& ids) const {
    const Tensor error = nn::mean_squared_error(floormod(ids, 3), last(hidden(embedding(ids))));
    return error + nn::regularization_loss(*this);
  }

  nn::Embedding embedding;
  nn::Dense hidden;
  nn::Dense last;
};

// Batches of 7, 7 and 1: no number of replicas here gets equal parts, and some get no rows.
inline Dataset<Tensor> batches() { return data::from_slices(floormod(range(15) * 5, 9)).batch(7); }

}  // namespace brook::distribute
