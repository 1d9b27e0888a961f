#include "brook/array.h"

#include "api/checks.h"
#include "brook/math.h"
#include "core/errors.h"
#include "graph/apply.h"
#include "graph/gradient.h"

namespace brook {
namespace {

Tensor zero_of(DType dtype) { return to_tensor(Value::zeros(dtype, {})); }
Tensor one_of(DType dtype) { return to_tensor(Value::number(dtype, 1)); }

}  // namespace

Tensor zeros(const Operand& shape, DType dtype) { return fill(shape, zero_of(dtype)); }
Tensor ones(const Operand& shape, DType dtype) { return fill(shape, one_of(dtype)); }
Tensor zeros_like(const Operand& x) { return op("ZerosLike", {x}); }
Tensor ones_like(const Operand& x) { return op("OnesLike", {x}); }
Tensor fill(const Operand& shape, const Operand& value) { return op("Fill", {shape, value}); }
Tensor range(const Operand& start, const Operand& limit, const Operand& delta) {
  return op("Range", {start, limit, delta});
}
Tensor range(const Operand& limit) { return range(Operand(0, limit.location()), limit); }
Tensor eye(int64_t rows, DType dtype) { return one_hot(range(rows), rows, dtype); }
Tensor one_hot(const Operand& indices, const Operand& depth, DType dtype) {
  return op("OneHot", {indices, depth, one_of(dtype), zero_of(dtype)});
}

Tensor shape_of(const Operand& x, DType dtype) { return op("Shape", {x}, {{"out_type", dtype}}); }
Tensor size_of(const Operand& x, DType dtype) { return op("Size", {x}, {{"out_type", dtype}}); }
Tensor rank_of(const Operand& x) { return op("Rank", {x}); }

Tensor identity(const Operand& x) { return op("Identity", {x}); }
Tensor stop_gradient(const Operand& x) { return op("StopGradient", {x}); }
Tensor reshape(const Operand& x, const Operand& shape) { return op("Reshape", {x, shape}); }
Tensor expand_dims(const Operand& x, const Operand& axis) { return op("ExpandDims", {x, axis}); }
Tensor squeeze(const Operand& x, const std::vector<int64_t>& axes) {
  return op("Squeeze", {x}, {{"squeeze_dims", axes}});
}
Tensor transpose(const Operand& x, const Operand& permutation) {
  return op("Transpose", {x, permutation});
}

Tensor transpose(const Operand& x) {
  const int rank = x.tensor().rank();
  if (rank == kUnknown) return transpose(x, range(rank_of(x) - 1, -1, -1));
  std::vector<int64_t> reversed;
  for (int axis = rank - 1; axis >= 0; --axis) reversed.push_back(axis);
  return transpose(x, reversed);
}

Tensor broadcast_to(const Operand& x, const Operand& shape) {
  return op("BroadcastTo", {x, shape});
}
Tensor tile(const Operand& x, const Operand& multiples) { return op("Tile", {x, multiples}); }
Tensor reverse(const Operand& x, const Operand& axes) { return op("ReverseV2", {x, axes}); }

Tensor pad(const Operand& x, const Operand& paddings, const Operand& value) {
  const bool is_zero = value.is_literal() && value.tensor().size() == 1 &&
                       value.tensor(DType::kFloat64).item<double>() == 0;
  return is_zero ? op("Pad", {x, paddings}) : op("PadV2", {x, paddings, value});
}

Tensor concat(const Operands& parts, const Operand& axis) {
  if (parts.size() == 1) return parts[0].tensor();
  Operands inputs = parts;
  inputs.push_back(axis);
  return op("ConcatV2", inputs);
}

Tensor stack(const Operands& parts, int axis) { return op("Pack", parts, {{"axis", axis}}); }

std::vector<Tensor> unstack(const Operand& x, int axis) {
  const int64_t count = x.tensor().dim(axis);
  if (count == kUnknown) {
    throw invalid_argument("unstack needs the size of axis {}, but the shape is {}", axis,
                           x.tensor().static_shape());
  }
  return apply_op("Unpack", {x}, {{"num", count}, {"axis", axis}});
}

std::vector<Tensor> split(const Operand& x, int count, const Operand& axis) {
  return apply_op("Split", {axis, x}, {{"num_split", count}});
}

std::vector<Tensor> split_sizes(const Operand& x, const Operand& sizes, const Operand& axis) {
  const int64_t count = sizes.tensor().size();
  if (count == kUnknown)
    throw invalid_argument("split_sizes needs to know how many sizes there are");
  return apply_op("SplitV", {x, sizes, axis}, {{"num_split", count}});
}

Tensor slice(const Operand& x, const Operand& begin, const Operand& size) {
  return op("Slice", {x, begin, size});
}

Subscript::Subscript(int64_t index) : kind_(Kind::kIndex), start_(index) {}
Subscript::Subscript(Bound start, Bound stop, int64_t step)
    : kind_(Kind::kRange), start_(start), stop_(stop), step_(step) {}
Subscript Subscript::all() { return {std::nullopt, std::nullopt}; }

Subscript Subscript::ellipsis() {
  Subscript entry = all();
  entry.kind_ = Kind::kEllipsis;
  return entry;
}

Subscript Subscript::new_axis() {
  Subscript entry = all();
  entry.kind_ = Kind::kNewAxis;
  return entry;
}

Tensor subscript(const Operand& x, const std::vector<Subscript>& entries) {
  if (entries.size() > 63)
    throw invalid_argument("a subscript has at most 63 entries, got {}", entries.size());
  std::vector<int64_t> begin;
  std::vector<int64_t> end;
  std::vector<int64_t> strides;
  for (const Subscript& entry : entries) {
    begin.push_back(entry.start_.value_or(0));
    end.push_back(entry.stop_.value_or(0));
    strides.push_back(entry.step_);
  }
  using Kind = Subscript::Kind;
  const auto mask = [&](Kind kind, Subscript::Bound Subscript::* open_bound = nullptr) {
    int64_t bits = 0;
    for (size_t i = 0; i < entries.size(); ++i) {
      if (entries[i].kind_ == kind && (open_bound == nullptr || !(entries[i].*open_bound)))
        bits |= int64_t{1} << i;
    }
    return bits;
  };
  return op("StridedSlice", {x, begin, end, strides},
            {{"begin_mask", mask(Kind::kRange, &Subscript::start_)},
             {"end_mask", mask(Kind::kRange, &Subscript::stop_)},
             {"ellipsis_mask", mask(Kind::kEllipsis)},
             {"new_axis_mask", mask(Kind::kNewAxis)},
             {"shrink_axis_mask", mask(Kind::kIndex)}});
}

Tensor gather(const Operand& params, const Operand& indices, GatherOptions options) {
  return op("GatherV2", {params, indices, options.axis}, {{"batch_dims", options.batch_dims}});
}
Tensor gather_nd(const Operand& params, const Operand& indices) {
  return op("GatherNd", {params, indices});
}
Tensor scatter_nd(const Operand& indices, const Operand& updates, const Operand& shape) {
  return op("ScatterNd", {indices, updates, shape});
}
Tensor tensor_scatter_nd_update(const Operand& x, const Operand& indices, const Operand& updates) {
  return op("TensorScatterUpdate", {x, indices, updates});
}
Tensor tensor_scatter_nd_add(const Operand& x, const Operand& indices, const Operand& updates) {
  return op("TensorScatterAdd", {x, indices, updates});
}
Tensor where(const Operand& condition, const Operand& x, const Operand& y) {
  return op("SelectV2", {condition, x, y});
}
Tensor where(const Operand& condition) { return op("Where", {condition}); }

Tensor boolean_mask(const Operand& x, const Operand& mask) {
  const PartialShape rows = x.tensor().static_shape().with_rank_at_least(1).slice(0, 1);
  if (!rows.is_compatible_with(mask.tensor().static_shape())) {
    throw invalid_argument("the mask must have shape {}, one flag for each row, but has {}", rows,
                           mask.tensor().static_shape());
  }
  Tensor flags = mask.tensor();
  if (rows.dim(0) == kUnknown || flags.dim(0) == kUnknown) {
    flags = checked(flags, equal(shape_of(x)[0], size_of(flags)),
                    "the mask must have one flag for each row");
  }
  return gather(x, squeeze(where(Operand(flags, mask.location())), {1}));
}

Tensor to_dense(const IndexedSlices& slices) { return Gradient(slices).dense(); }

}  // namespace brook
