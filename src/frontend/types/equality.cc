// Whether two values are equal, as a tensor.

#include "brook/array.h"
#include "brook/control_flow.h"
#include "brook/math.h"
#include "core/dtypes.h"
#include "core/errors.h"
#include "frontend/types/node.h"
#include "graph/apply.h"

namespace brook {
namespace {

using types::Node;

// The dtypes are the same and the static shapes compatible.
Tensor tensors_equal(const Tensor& a, const Tensor& b) {
  if (is_handle(a.dtype())) {
    if (!a.is_symbolic() && !b.is_symbolic())
      return tensor(value_of(a).is_identical_to(value_of(b)));
    throw unimplemented("symbolic {} tensors cannot be compared", a.dtype());
  }
  const auto elements_equal = [&] { return reduce_all(equal(a, b)); };
  if (a.static_shape().is_fully_known() && b.static_shape().is_fully_known())
    return elements_equal();
  const auto no = [] { return tensor(false); };
  const auto rest_equal = [&] {
    return cond(reduce_all(equal(shape_of(a), shape_of(b))), elements_equal, no);
  };
  if (a.rank() != kUnknown && b.rank() != kUnknown) return rest_equal();
  return cond(equal(rank_of(a), rank_of(b)), rest_equal, no);
}

}  // namespace

Tensor all_equal(const Tree& a, const Tree& b) {
  std::vector<std::pair<Tensor, Tensor>> pairs;
  const bool could_be = types::match(a, b, [&](const Structure& x, const Structure& y) {
    if (x.kind() == Structure::Kind::kShape) return x.as_shape() == y.as_shape();
    const auto& [one, other] =
        pairs.emplace_back(Node::as<Tree>(x).as_tensor(), Node::as<Tree>(y).as_tensor());
    return one.dtype() == other.dtype() &&
           one.static_shape().is_compatible_with(other.static_shape());
  });
  Tensor result = tensor(could_be);
  if (!could_be) return result;
  for (const auto& [one, other] : pairs) result = result & tensors_equal(one, other);
  return result;
}

}  // namespace brook
