#include "brook/sharded.h"

#include <algorithm>
#include <utility>

#include "api/checks.h"
#include "brook/array.h"
#include "core/errors.h"
#include "distribute/collectives.h"
#include "distribute/einsum_planner.h"

namespace brook::distribute {
namespace {

Share own_share(int64_t size) {
  const ReplicaContext replica = ReplicaContext::current();
  return share_of(size, replica.id(), replica.count());
}

Shape local_shape(const Layout& layout) {
  Shape shape = layout.shape;
  if (layout.axis) shape[*layout.axis] = own_share(shape[*layout.axis]).size;
  return shape;
}

Sharded checked(const Sharded& x) {
  const Layout layout = checked(x.layout);
  const Shape shape = local_shape(layout);
  if (!x.local.static_shape().is_compatible_with(shape)) {
    throw invalid_argument("replica {} should hold {} of a tensor of shape {}, but holds {}",
                           ReplicaContext::current().id(), shape, layout.shape,
                           x.local.static_shape());
  }
  return {with_shape(x.local, shape), layout};
}

Tensor along(int axis, Exchange how, const Tensor& x, const Tensor& rows = {}) {
  return from_front(collect(how, to_front(x, axis), rows), axis);
}

// What this replica needs of an operand, for its share of the range of `label`.
Tensor operand_for(const Sharded& x, const std::vector<int>& labels, std::optional<int> label) {
  if (!label) return unshard(x);
  const Shape& shape = x.layout.shape;
  std::optional<int> cut = x.layout.axis;  // The axis that has been cut down to the share.
  Tensor part = x.local;
  if (!cut) {
    cut = axis_of(labels, label);
    part = cut ? shard(part, cut).local : collect(Exchange::kCopyOfCommon, part);
  } else if (labels[*cut] != label) {
    part = with_shape(along(*cut, Exchange::kGather, part), shape);
    cut.reset();
  }
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (labels[axis] != label || axis == cut) continue;
    const Share share = own_share(shape[axis]);
    std::vector<Subscript> entries(axis, Subscript::all());
    entries.emplace_back(share.begin, share.begin + share.size);
    part = subscript(part, entries);
  }
  return part;
}

// From the local einsum to the layout that the plan promises.
Tensor result_of(const Division& division, const Tensor& product) {
  const Layout& layout = division.plan.layout;
  switch (division.plan.result) {
    case Collective::kAllReduce:
      return collect(Exchange::kSumToCommon, product);
    case Collective::kReduceScatter:
      return along(*layout.axis, Exchange::kScatter, product,
                   tensor(local_shape(layout)[*layout.axis]));
    case Collective::kAllGather: {
      const std::optional<int> axis = axis_of(division.labels.output, division.label);
      return shard(unshard({product, {layout.shape, axis}}), layout.axis).local;
    }
    case Collective::kNone:
      break;
  }
  return division.label ? product : shard(product, layout.axis).local;
}

}  // namespace

Share share_of(int64_t size, int id, int count) {
  if (size < 0 || id < 0 || id >= count) {
    throw invalid_argument("there is no share {} of {} in a size of {}", id, count, size);
  }
  const int64_t each = size / count;
  const int64_t spare = size % count;
  return {each * id + std::min<int64_t>(id, spare), each + (id < spare ? 1 : 0)};
}

Sharded shard(const Tensor& whole, std::optional<int> axis) {
  const Layout layout = checked(Layout{whole.shape(), axis});
  if (!axis) return {whole, layout};
  return checked({along(*layout.axis, Exchange::kShareOfCommon, whole), layout});
}

Sharded shard(const Layout& given, const std::function<Tensor(Share, const Shape&)>& make) {
  const Layout layout = checked(given);
  const Share share = layout.axis ? own_share(layout.shape[*layout.axis]) : Share();
  return checked({make(share, local_shape(layout)), layout});
}

Tensor unshard(const Sharded& x) {
  const auto [local, layout] = checked(x);
  if (!layout.axis) return local;
  return with_shape(along(*layout.axis, Exchange::kGatherToCommon, local), layout.shape);
}

Sharded sharded_einsum(std::string_view equation, const std::vector<Sharded>& given,
                       const ShardedEinsumOptions& options) {
  if (given.empty()) throw invalid_argument("an einsum needs an operand");
  std::vector<Sharded> operands;
  std::vector<Layout> layouts;
  for (const Sharded& x : given) layouts.push_back(operands.emplace_back(checked(x)).layout);
  const Division division = divide(equation, operands[0].local.dtype(), layouts,
                                   ReplicaContext::current().count(), options);
  Tensors parts;
  for (size_t i = 0; i < operands.size(); ++i) {
    parts.push_back(operand_for(operands[i], division.labels.inputs[i], division.label));
  }
  const Tensor product = einsum(division.labels, std::exchange(parts, {}));
  return checked({result_of(division, product), division.plan.layout});
}

}  // namespace brook::distribute
