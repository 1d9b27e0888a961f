#pragma once

// Adding up the replicas' gradients. A sum of sparse ones is all their rows, one after the other.

#include <vector>

#include "brook/trace.h"
#include "brook/variable.h"
#include "distribute/turns.h"

namespace brook::distribute {

// Over the replicas of this process, each of which offers one gradient for each variable.
std::vector<Gradient> add_offers(const std::vector<Offer>& offers);

// Over ranks, which must all add the same kinds of gradient in the same order. Dense ones travel in
// buckets, each from the moment that it is full, while the caller goes on.
class GradientSum {
 public:
  GradientSum(const std::vector<Variable>& variables, int64_t bucket_bytes)
      : variables_(variables), bucket_bytes_(bucket_bytes), gradients_(variables.size()) {}

  void add(size_t index, const Gradient& gradient);
  // One for each variable.
  std::vector<Gradient> finish();

 private:
  struct Bucket {
    std::vector<int64_t> indices;
    int64_t bytes = 0;
    Tensor pending;
  };
  void send();

  const std::vector<Variable>& variables_;
  int64_t bucket_bytes_;
  std::vector<Gradient> gradients_;
  Bucket open_;
  std::vector<Bucket> sent_;
};

}  // namespace brook::distribute
