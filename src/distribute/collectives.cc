#include "distribute/collectives.h"

#include <algorithm>
#include <numeric>

#include "brook/array.h"
#include "brook/math.h"
#include "core/errors.h"
#include "core/shapes.h"
#include "graph/apply.h"

namespace brook::distribute {
namespace {

bool is_gather(Exchange how) {
  return how == Exchange::kGather || how == Exchange::kGatherToCommon;
}

const char* name_of(Exchange how) {
  if (is_gather(how)) return "a gather";
  return how == Exchange::kSum || how == Exchange::kSumToCommon ? "a sum" : "a split";
}

void require_alike(const Tensors& parts, bool may_differ_in_rows) {
  const auto shape = [&](const Tensor& x) { return x.static_shape().slice(may_differ_in_rows); };
  for (size_t i = 1; i < parts.size(); ++i) {
    if (parts[i].dtype() == parts[0].dtype() &&
        shape(parts[i]).is_compatible_with(shape(parts[0]))) {
      continue;
    }
    throw invalid_argument("replica {} gives {}{}, but replica 0 gives {}{}", i, parts[i].dtype(),
                           parts[i].static_shape(), parts[0].dtype(), parts[0].static_shape());
  }
}

// As `share_of`, for a number of rows that only a run may tell.
Tensor share_of_rows(const Tensor& x, int id, int count) {
  const Tensor rows = shape_of(x, DType::kInt64)[0];
  const Tensor each = op("FloorDiv", {rows, count});
  const auto begin = [&](int i) {
    return expand_dims(each * i + minimum(rows - each * count, i), 0);
  };
  return op("StridedSlice", {x, begin(id), begin(id + 1), {1}});
}

Tensors exchange_locally(Exchange how, const Tensors& parts, const Tensors& rows) {
  require_alike(parts, is_gather(how));
  const int count = static_cast<int>(parts.size());
  if (how == Exchange::kScatter) return split_sizes(add_n(parts), stack(rows));
  Tensors results = parts;
  if (how == Exchange::kShareOfCommon) {
    for (int i = 0; i < count; ++i) results[i] = share_of_rows(parts[i], i, count);
  } else if (how != Exchange::kCopyOfCommon) {
    results.assign(count, how == Exchange::kFirst ? parts[0]
                          : is_gather(how)        ? concat(parts, 0)
                                                  : add_n(parts));
  }
  return results;
}

std::vector<int64_t> axes_with_first(const Tensor& x, int axis, bool is_inverse) {
  const int rank = x.rank();
  if (rank == kUnknown || axis < -rank || axis >= rank) {
    throw invalid_argument("a tensor of shape {} has no known axis {}", x.static_shape(), axis);
  }
  std::vector<int64_t> axes(rank);
  std::iota(axes.begin(), axes.end(), 0);
  const auto end = axes.begin() + (axis + rank) % rank + 1;
  std::rotate(axes.begin(), is_inverse ? axes.begin() + 1 : end - 1, end);
  return axes;
}

}  // namespace

Tensors exchange_parts(const Strategy::Impl& strategy, Exchange how, const Tensors& parts,
                       const Tensors& rows, const std::string& what) {
  if (strategy.count == 1) return parts;
  if (strategy.job == nullptr) return exchange_locally(how, parts, rows);
  return {op("_Exchange", {parts[0], rows.empty() ? tensor(int64_t{0}) : rows[0]},
             {{"how", static_cast<int>(how)}, {"what", what}})};
}

Tensor collect(Exchange how, const Tensor& x, const Tensor& rows) {
  Replica* const replica = Replica::running();
  if (replica == nullptr) return x;
  const Strategy::Impl& strategy = replica->strategy();
  if (strategy.num_local == 1) {
    return exchange_parts(strategy, how, {x}, rows.defined() ? Tensors{rows} : Tensors())[0];
  }
  const Offer answer = replica->meet(name_of(how), {x, rows}, [&](std::vector<Offer>& offers) {
    const Tensors results = exchange_locally(how, column(offers, 0), column(offers, 1));
    for (size_t i = 0; i < offers.size(); ++i) offers[i] = {results[i]};
  });
  // The replica's own tapes saw nothing of the meeting.
  return op("_Exchanged", {x, answer[0].dense()}, {{"how", static_cast<int>(how)}});
}

Tensors column(const std::vector<Offer>& offers, size_t index) {
  Tensors tensors;
  for (const Offer& offer : offers) tensors.push_back(offer[index].dense());
  return tensors;
}

Tensor to_front(const Tensor& x, int axis) {
  return axis == 0 && x.rank() != 0 ? x : transpose(x, axes_with_first(x, axis, false));
}

Tensor from_front(const Tensor& x, int axis) {
  return axis == 0 ? x : transpose(x, axes_with_first(x, axis, true));
}

Tensor divided(const Tensor& sum, const Tensor& count) {
  const DType dtype = arithmetic_dtype(sum.dtype());  // A half holds no large count.
  return cast(op("Div", {cast(sum, dtype), cast(count, dtype)}), sum.dtype());
}

}  // namespace brook::distribute
