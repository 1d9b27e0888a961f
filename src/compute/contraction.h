#pragma once

// The one contraction engine: c = alpha * sum(a * b) + beta * c, over strided memory.

#include <complex>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/dtypes.h"
#include "core/shapes.h"

namespace brook::compute {

// One loop of a contraction, with its stride in elements in each tensor; 0 where the tensor lacks
// the axis. So `c` == 0 is summed, `b` == 0 is a row of a matrix product, `a` == 0 a column, and
// the rest are batches. A diagonal is a sum of strides. Strides in `a` and `b` may overlap, as a
// convolution's do, and may be negative. Distinct unsummed indices must give distinct places in
// `c`.
struct ContractionAxis {
  int64_t extent;
  int64_t a;
  int64_t b;
  int64_t c;
  int64_t bias = 0;  // In `Epilogue::bias`. Fastest if 1 where `c` is 1, and 0 elsewhere.
  bool operator==(const ContractionAxis&) const = default;
};
using ContractionAxes = SmallVector<ContractionAxis, 8>;

struct Contraction {
  DType dtype = DType::kFloat32;  // Of all three tensors: any numeric dtype.
  ContractionAxes axes;           // In any order. An extent may be 0 or 1.
  bool conjugate_a = false;
  bool conjugate_b = false;
  bool constant_b = false;  // Lets the plan ask for `b` to be packed ahead: see `pack_b`.
  bool operator==(const Contraction&) const = default;
};

// The weights that each thread reads first in one step of a model.
using FirstReads = std::vector<std::span<const std::byte>>;

// What happens to each sum on its way to `c`, in this order.
struct Epilogue {
  std::complex<double> alpha = 1;
  std::complex<double> beta = 0;  // If 0, `c` is not read.
  // Added, unless null. Both have the contraction's dtype. The residual is laid out as `c` is, and
  // may be `c` itself. A bias needs a stride along some axis, if only along one of extent 1.
  const void* residual = nullptr;
  const void* bias = nullptr;
  // Bounds for real floating-point results, which NaN passes through: relu6 is 0 and 6.
  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();
  // A hint: the first reads of the caller's next step. A product with a constant `b` fetches them
  // as it ends.
  std::span<const FirstReads::value_type> next = {};
};

// A strategy and its tables, chosen once from the shapes. Immutable: copies are cheap, and any
// number of threads may run one plan. Trusts its caller.
class ContractionPlan {
 public:
  ContractionPlan() = default;
  explicit ContractionPlan(const Contraction& contraction);

  // `c` must not overlap `a` or `b`. The result does not depend on the number of threads.
  void run(const void* a, const void* b, void* c, const Epilogue& epilogue = {}) const;

  // If this is not 0, which needs `constant_b`, then `run` takes in place of `b` that many bytes
  // that `pack_b` of this same plan has filled. They are best aligned to 64.
  int64_t packed_b_bytes() const;
  void pack_b(const void* b, void* packed) const;
  // Within a packed `b`. Empty if they are not known.
  FirstReads first_reads(const void* packed) const;

  // The strategy and its sizes in one line, for people.
  std::string describe() const;
  // The most working memory that `run` takes, with all threads.
  int64_t scratch_bytes() const;

  class Strategy;

 private:
  std::shared_ptr<const Strategy> strategy_;
};

}  // namespace brook::compute
