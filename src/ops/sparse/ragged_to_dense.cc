// RaggedTensorToTensor: pads and cuts the rows of a ragged tensor to one size.

#include "compute/copy.h"
#include "compute/rows.h"
#include "ops/op.h"
#include "ops/room.h"
#include "ops/sparse/coordinates.h"
#include "ops/sparse/families.h"
#include "ops/sparse/splits.h"

namespace brook::ops {
namespace {

using compute::kNoRow;

constexpr int kFirstPartition = 3;

// Whether the first partition input is the number of rows, and not a level.
bool has_row_count(const Attrs& attrs) {
  const std::vector<std::string>& kinds = attrs["row_partition_types"].as_strings();
  if (std::ssize(kinds) != attrs["num_row_partition_tensors"].as_int()) {
    throw invalid_argument("row_partition_types {} must name each partition input", kinds);
  }
  const bool has_count = kinds[0] == "FIRST_DIM_SIZE";
  const auto is_level = [](const std::string& kind) {
    return kind == "ROW_SPLITS" || kind == "VALUE_ROWIDS";
  };
  if (!std::all_of(kinds.begin() + 1, kinds.end(), is_level) ||
      (has_count ? kinds.size() < 2 : kinds[0] != "ROW_SPLITS")) {
    throw invalid_argument(
        "row_partition_types must be levels of ROW_SPLITS or VALUE_ROWIDS, and start with "
        "ROW_SPLITS or FIRST_DIM_SIZE, got {}",
        kinds);
  }
  return has_count;
}

int count_levels(const Attrs& attrs) {
  return attrs["row_partition_types"].size() - (has_row_count(attrs) ? 1 : 0);
}

// The shape of the result, as far as the `shape` input and that of the values tell it.
PartialShape result_shape(const PartialShape& wanted, const PartialShape& values, int levels) {
  const PartialShape ragged =
      PartialShape::unknown(levels + 1) + values.with_rank_at_least(1).slice(1);
  if (!wanted.is_compatible_with(ragged)) {
    throw invalid_argument("shape {} does not suit a ragged tensor of shape {}", wanted, ragged);
  }
  return wanted.merged_with(ragged);
}

void to_dense_shape(ShapeContext& c) {
  const PartialShape wanted =
      c.input(0).rank() == 1 ? c.input_as_shape(0) : PartialShape::unknown();
  c.set_output(0, result_shape(wanted, c.input(1), count_levels(c.attrs())));
}

PartialShape wanted_shape(const Value& shape) {
  if (shape.rank() == 0 && shape.int_at(0) == kUnknown) return PartialShape::unknown();
  require_rank(shape, 1, "shape");
  const Dims sizes = shape.to_dims();
  if (std::ranges::any_of(sizes, [](int64_t size) { return size < kUnknown; })) {
    throw invalid_argument("sizes must be -1 or more, got shape {}", sizes);
  }
  return sizes;
}

struct Place {
  int64_t row;
  int64_t column;
};

// The place of each item of a level that has `rows` rows. There are at most `limit` items.
std::vector<Place> places_of(const Value& partition, const std::string& kind, int64_t rows,
                             int64_t limit) {
  std::vector<Place> places;
  if (kind == "ROW_SPLITS") {
    const std::vector<int64_t> splits = row_splits(partition);
    if (std::ssize(splits) - 1 > rows || splits.back() > limit) {
      throw invalid_argument("row splits of {} rows and {} items do not fit the levels around them",
                             splits.size() - 1, splits.back());
    }
    expect_items<Place>(splits.back());
    for (int64_t row = 0; row + 1 < std::ssize(splits); ++row) {
      for (int64_t i = splits[row]; i < splits[row + 1]; ++i)
        places.push_back({row, i - splits[row]});
    }
    return places;
  }
  require_rank(partition, 1, "value row ids");
  for (int64_t i = 0; i < partition.size(); ++i) {
    const int64_t row = partition.int_at(i);
    if (row < 0 || row >= rows) throw invalid_argument("row id {} is not in [0, {})", row, rows);
    places.push_back({row, i > 0 && places.back().row == row ? places.back().column + 1 : 0});
  }
  return places;
}

// The places of the items of each level, outermost first.
std::vector<std::vector<Place>> read_levels(const KernelContext& c, int first_level, int64_t rows) {
  const std::vector<std::string>& kinds = c.attrs()["row_partition_types"].as_strings();
  std::vector<std::vector<Place>> levels;
  for (int input = first_level; input < c.num_inputs(); ++input) {
    // The next level bounds the items of this one, unless it has row ids.
    int64_t limit = c.input(1).dim(0);
    if (input + 1 < c.num_inputs()) {
      limit = kinds[input + 1 - kFirstPartition] == "ROW_SPLITS" ? c.input(input + 1).size() - 1
                                                                 : INT32_MAX;
    }
    levels.push_back(places_of(c.input(input), kinds[input - kFirstPartition], rows, limit));
    rows = std::ssize(levels.back());
  }
  if (rows != c.input(1).dim(0)) {
    throw invalid_argument("the partitions describe {} values, but there are {}", rows,
                           c.input(1).dim(0));
  }
  return levels;
}

void to_dense_kernel(KernelContext& c) {
  const Value& values = c.input(1);
  const Value& fallback = c.input(2);
  const bool has_count = has_row_count(c.attrs());
  Shape shape =
      result_shape(wanted_shape(c.input(0)), values.shape(), count_levels(c.attrs())).dims();
  const Shape item = values.shape().slice(1, values.rank());
  if (broadcast_shapes(fallback.shape(), item) != item) {
    throw invalid_argument("default_value, of shape {}, must broadcast to {}", fallback.shape(),
                           item);
  }
  const int64_t rows = has_count ? scalar_int(c.input(kFirstPartition), "the number of rows")
                                 : c.input(kFirstPartition).size() - 1;
  const auto levels = read_levels(c, kFirstPartition + (has_count ? 1 : 0), rows);
  if (shape[0] == kUnknown) shape[0] = rows;
  for (int level = 0; level < std::ssize(levels); ++level) {
    if (shape[level + 1] != kUnknown) continue;
    shape[level + 1] = 0;
    for (const Place place : levels[level])
      shape[level + 1] = std::max(shape[level + 1], place.column + 1);
  }
  if (shape.num_elements() == 0) return c.set_output(0, Value(values.dtype(), shape));

  std::vector<int64_t> offsets;  // Of each item, in the result cut off after its level's axis.
  for (int level = 0; level < std::ssize(levels); ++level) {
    std::vector<int64_t> inner;
    for (const auto [row, column] : levels[level]) {
      const int64_t first_row = row < shape[0] ? row : kNoRow;
      const int64_t outer = level == 0 ? first_row : offsets[row];
      inner.push_back(outer == kNoRow || column >= shape[level + 1]
                          ? kNoRow
                          : outer * shape[level + 1] + column);
    }
    offsets = std::move(inner);
  }
  Value out = compute::broadcast_to(fallback, shape);
  out.make_unique();
  compute::scatter_rows(compute::Combine::kAssign, out, values, offsets, item.num_elements());
  c.set_output(0, std::move(out));
}

Gradients to_dense_gradient(const GradientContext& c) {
  const Tensor dy = c.output_gradient(0);
  const Tensor shape = c.input_shape(1);
  std::vector<Tensor> inputs = {c.input(0), numbering(shape), tensor(0)};
  for (int i = kFirstPartition; i < c.num_inputs(); ++i) inputs.push_back(c.input(i));
  const Tensor numbers =
      op("RaggedTensorToTensor", inputs, c.attrs().only({"row_partition_types"}));
  return {{},
          route_back(dy, numbers, shape),
          c.needs(2) ? unbroadcast(c, 2, where(equal(numbers, 0), dy, 0)) : Tensor()};
}

}  // namespace

void register_ragged_to_dense_ops(OpRegistry& registry) {
  registry.add("RaggedTensorToTensor")
      .input("shape: Tshape")
      .input("values: T")
      .input("default_value: T")
      .input("row_partition_tensors: num_row_partition_tensors * Tindex")
      .output("result: T")
      .attr("T: type")
      .attr("Tindex: {int64, int32}")
      .attr("Tshape: {int64, int32}")
      .attr("num_row_partition_tensors: int >= 1")
      .attr("row_partition_types: list(string)")
      .shape(to_dense_shape)
      .kernel(to_dense_kernel)
      .gradient(to_dense_gradient, {.inputs = IndexSet::all()});
}

}  // namespace brook::ops
