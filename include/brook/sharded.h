#pragma once

// Einsum on tensors that are spread over the replicas of a strategy. Call these inside
// `Strategy::run`; elsewhere there is one replica, which holds everything.
//
// They are differentiable. A tensor that is not split counts as one value, not one for each
// replica: from a loss that is not split, each replica's tape gives its part of the true gradient.

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "brook/tensor.h"

namespace brook::distribute {

struct Layout {
  Shape shape;                   ///< Of the whole tensor.
  std::optional<int> axis = {};  ///< Along which it is split. With none, each replica has all.
};

/// A stretch of an axis.
struct Share {
  int64_t begin = 0;
  int64_t size = 0;
};
/// What replica `id` of `count` holds of an axis. The first `size % count` hold one more.
BROOK_API Share share_of(int64_t size, int id, int count);

/// One replica's part of a tensor.
struct Sharded {
  Tensor local;
  Layout layout;
};

/// This replica's part of a tensor that all replicas have.
BROOK_API Sharded shard(const Tensor& whole, std::optional<int> axis);
/// A tensor that exists nowhere as a whole: `make` gives this replica's part, of the given shape.
BROOK_API Sharded shard(const Layout& layout,
                        const std::function<Tensor(Share, const Shape&)>& make);
/// The whole tensor, on every replica.
BROOK_API Tensor unshard(const Sharded& x);

struct ShardedEinsumOptions {
  /// The axis to split the result along. By default, whichever costs least.
  std::optional<int> axis = {};
  /// Whether every replica is to get the whole result, as it does a scalar.
  bool whole = false;
};

enum class Collective { kNone, kAllGather, kReduceScatter, kAllReduce };

struct BROOK_API ShardedEinsumPlan {
  std::string label;                 ///< Whose range is divided, in quotes; empty if none.
  std::vector<Collective> operands;  ///< What happens to each before the local einsum,
  Collective result;                 ///< and to its result.
  Layout layout;                     ///< Of the result.
  int64_t bytes;                     ///< That all replicas together send.

  std::string to_string() const;
};

/// Divides the work by the label that moves the fewest bytes. Takes the equations of
/// `brook::einsum`, and throws `kInvalidArgument` where that would.
BROOK_API ShardedEinsumPlan plan_einsum(std::string_view equation, DType dtype,
                                        const std::vector<Layout>& operands, int replicas,
                                        const ShardedEinsumOptions& options = {});

/// Follows that plan. Throws `kInvalidArgument` if a part does not have its layout's shape.
BROOK_API Sharded sharded_einsum(std::string_view equation, const std::vector<Sharded>& operands,
                                 const ShardedEinsumOptions& options = {});

}  // namespace brook::distribute
