#pragma once

// Collectives on tensors: eager or traced, in one process or across ranks, and differentiable.

#include <string>

#include "distribute/replica.h"

namespace brook::distribute {

// Those that cut or join do so along axis 0. The gradient of each is another of them.
enum class Exchange {
  // Each replica goes on to use the result in its own way.
  kSum,
  kGather,
  kScatter,  // A replica's own rows of the sum.
  // Between the replicas' own values and a common one, of which each has a copy, and of whose
  // gradient each has a copy.
  kSumToCommon,
  kCopyOfCommon,
  kGatherToCommon,
  kShareOfCommon,  // The rows that `share_of` gives.

  kFirst,  // The value of replica 0. It has no gradient.
};

// Inside `run`: this replica's result. `rows` is the number that it wants from kScatter.
Tensor collect(Exchange how, const Tensor& x, const Tensor& rows = {});

// Outside it: the same for all local replicas. `what` names the data in errors.
Tensors exchange_parts(const Strategy::Impl& strategy, Exchange how, const Tensors& parts,
                       const Tensors& rows = {}, const std::string& what = "tensors");

// Item `index` of each offer.
Tensors column(const std::vector<Offer>& offers, size_t index);

// Moves `axis` to the front, and back.
Tensor to_front(const Tensor& x, int axis);
Tensor from_front(const Tensor& x, int axis);

// `sum / count` in the dtype of `sum`.
Tensor divided(const Tensor& sum, const Tensor& count);

}  // namespace brook::distribute
