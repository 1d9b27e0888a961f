#include "ops/array/subscript.h"

#include <algorithm>
#include <bit>

#include "compute/copy.h"
#include "core/errors.h"
#include "ops/array/dims.h"

namespace brook::ops {
namespace {

// The three vectors, each of `length` entries. A shape rule passes null for one it does not know.
struct Entries {
  int64_t length;
  const Value* begin;
  const Value* end;
  const Value* strides;
};

// The positions selected along one axis of the input.
struct Range {
  int64_t begin = 0;
  int64_t extent = kUnknown;
  int64_t step = 1;
};
using Ranges = SmallVector<Range, 6>;

constexpr bool has_bit(uint64_t mask, int64_t i) { return i < 64 && (mask >> i & 1) != 0; }

Range single_index(int64_t size, const Entries& entries, int64_t i) {
  if (entries.strides != nullptr && entries.strides->int_at(i) <= 0) {
    throw invalid_argument("entry {} is a single index, so its stride must be 1", i);
  }
  if (size == kUnknown || entries.begin == nullptr) return {0, 1};
  const int64_t index = entries.begin->int_at(i);
  if (index < -size || index >= size) {
    throw invalid_argument("slice index {} is out of range for an axis of size {}", index, size);
  }
  return {index < 0 ? index + size : index, 1};
}

Range index_range(int64_t size, const SliceMasks& masks, const Entries& entries, int64_t i) {
  if (entries.strides == nullptr) return {};
  const int64_t step = entries.strides->int_at(i);
  if (step == 0) throw invalid_argument("strides[{}] must not be 0", i);
  const bool from_edge = has_bit(masks.begin, i);
  const bool to_edge = has_bit(masks.end, i);
  if (size == kUnknown || (!from_edge && entries.begin == nullptr) ||
      (!to_edge && entries.end == nullptr)) {
    return {};
  }
  // A walk starts at one of these and stops before the other.
  const int64_t low = step > 0 ? 0 : -1;
  const int64_t high = low + size;
  const auto position = [&](const Value* bounds) {
    const int64_t bound = bounds->int_at(i);
    return std::clamp(bound < 0 ? bound + size : bound, low, high);
  };
  const int64_t begin = from_edge ? (step > 0 ? low : high) : position(entries.begin);
  const int64_t end = to_edge ? (step > 0 ? high : low) : position(entries.end);
  if (step > 0 ? end <= begin : end >= begin) return {0, 0};
  return {begin, 1 + (end - begin - (step > 0 ? 1 : -1)) / step, step};
}

// Returns the result's shape, and adds a range for each axis of `input`, whose sizes may be
// unknown. Where bits clash, an ellipsis beats a new axis, which beats an index.
Shape resolve(const Shape& input, const SliceMasks& masks, const Entries& entries, Ranges& ranges) {
  if (!std::has_single_bit(masks.ellipsis) && masks.ellipsis != 0) {
    throw invalid_argument("a subscript may hold only one ellipsis");
  }
  // The entries that have no axis of the input to themselves.
  const uint64_t listed = entries.length < 64 ? (uint64_t{1} << entries.length) - 1 : ~uint64_t{0};
  const int64_t named = entries.length - std::popcount((masks.ellipsis | masks.new_axis) & listed);
  if (named > input.rank()) {
    throw invalid_argument("cannot index {} axes of a tensor of shape {}", named, input);
  }
  Shape shape;
  const auto keep_whole = [&](int64_t axes) {
    for (; axes > 0; --axes) {
      shape.push_back(input[ranges.size()]);
      ranges.push_back({0, shape.back()});
    }
  };
  for (int64_t i = 0; i < entries.length; ++i) {
    if (has_bit(masks.ellipsis, i)) {
      keep_whole(input.rank() - named);
    } else if (has_bit(masks.new_axis, i)) {
      shape.push_back(1);
    } else if (has_bit(masks.shrink_axis, i)) {
      ranges.push_back(single_index(input[ranges.size()], entries, i));
    } else {
      ranges.push_back(index_range(input[ranges.size()], masks, entries, i));
      shape.push_back(ranges.back().extent);
    }
  }
  keep_whole(input.rank() - ranges.size());
  return shape;
}

}  // namespace

SliceMasks::SliceMasks(const Attrs& attrs)
    : begin(attrs["begin_mask"].as_int()),
      end(attrs["end_mask"].as_int()),
      ellipsis(attrs["ellipsis_mask"].as_int()),
      new_axis(attrs["new_axis_mask"].as_int()),
      shrink_axis(attrs["shrink_axis_mask"].as_int()) {}

OpBuilder SliceMasks::declare(OpBuilder op) {
  return op.attr("begin_mask: int = 0")
      .attr("end_mask: int = 0")
      .attr("ellipsis_mask: int = 0")
      .attr("new_axis_mask: int = 0")
      .attr("shrink_axis_mask: int = 0");
}

Attrs SliceMasks::copy(const Attrs& attrs) {
  return attrs.only(
      {"begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask"});
}

Selection select(const Shape& input, const SliceMasks& masks, const KernelContext& c) {
  const Value& begin = c.input(1);
  const Value& end = c.input(2);
  const Value& strides = c.input(3);
  if (begin.rank() != 1 || end.shape() != begin.shape() || strides.shape() != begin.shape()) {
    throw invalid_argument(
        "begin, end and strides must be vectors of one length, got shapes {}, {} and {}",
        begin.shape(), end.shape(), strides.shape());
  }
  Ranges ranges;
  Selection result{compute::Region(input),
                   resolve(input, masks, {begin.size(), &begin, &end, &strides}, ranges)};
  for (int axis = 0; axis < input.rank(); ++axis) {
    result.region.narrow(axis, ranges[axis].begin, ranges[axis].extent, ranges[axis].step);
  }
  return result;
}

PartialShape selected_shape(const ShapeContext& c) {
  const int64_t length =
      c.input(1).merged_with(c.input(2)).merged_with(c.input(3)).with_rank(1).dim(0);
  if (length == kUnknown || !c.input(0).has_rank()) return PartialShape::unknown();
  const std::optional<Value> vectors[] = {c.constant(1), c.constant(2), c.constant(3)};
  const auto known = [&](int i) { return vectors[i] ? &*vectors[i] : nullptr; };
  Ranges ranges;
  return resolve(c.input(0).dims(), SliceMasks(c.attrs()), {length, known(0), known(1), known(2)},
                 ranges);
}

void assign_selection(Value& target, const SliceMasks& masks, const KernelContext& c) {
  const Selection selection = select(target.shape(), masks, c);
  if (selection.region.is_empty()) return;
  const Value& value = c.input(4);
  Shape shape = value.shape();
  while (shape.rank() > selection.shape.rank() && shape[0] == 1) shape.erase(0);
  if (!broadcasts_to(shape, selection.shape)) {
    throw invalid_argument("cannot assign a value of shape {} to a slice of shape {}",
                           value.shape(), selection.shape);
  }
  compute::write_region(target, selection.region,
                        compute::broadcast_to(value.view(0, shape), selection.shape));
}

}  // namespace brook::ops
