// Ops that parse serialized tf.train.Examples into sparse, dense and ragged tensors.

#include <unordered_map>

#include "core/memory_limit.h"
#include "ops/op.h"
#include "ops/text/elements.h"
#include "ops/text/example_reader.h"
#include "ops/text/families.h"

namespace brook::ops {
namespace {

using Keys = std::vector<std::string_view>;

// How many features of each kind an op has. Its outputs are the sparse features' indices, values
// and shapes, the dense features, and the ragged features' values and splits.
struct Counts {
  explicit Counts(const Attrs& attrs)
      : sparse(attrs["sparse_types"].size()), dense(attrs["Tdense"].size()) {
    const auto require = [&](std::string_view name, int count, int wanted) {
      if (count != wanted)
        throw invalid_argument("{} stands for {} features, but there are {}", name, count, wanted);
    };
    for (const auto& [name, value] : attrs) {
      if (name == "Nsparse" || name == "num_sparse")
        require(name, static_cast<int>(value.as_int()), sparse);
      if (name == "Ndense") require(name, static_cast<int>(value.as_int()), dense);
      if (name == "dense_shapes") require(name, value.size(), dense);
      if (name == "ragged_split_types") ragged = value.size();
      if (name == "ragged_value_types") require(name, value.size(), ragged);
    }
  }
  int first_dense() const { return 3 * sparse; }
  int first_ragged() const { return first_dense() + dense; }

  int sparse;
  int dense;
  int ragged = 0;
};

// One feature of every example in a batch.
struct Column {
  std::string_view key;
  DType dtype;
  std::vector<FeatureList> lists;
  std::vector<int64_t> splits = {0};  // Where each example's values start, and the last's end.

  int64_t rows() const { return std::ssize(lists); }
  int64_t count(int64_t row) const { return splits[row + 1] - splits[row]; }
  int64_t longest() const {
    int64_t most = 0;
    for (int64_t row = 0; row < rows(); ++row) most = std::max(most, count(row));
    return most;
  }
  Value values() const {
    Value out(dtype, {splits.back()});
    for (int64_t row = 0; row < rows(); ++row) lists[row].decode(out, splits[row]);
    return out;
  }
};

void read_columns(const Value& examples, std::vector<Column>& columns) {
  std::unordered_multimap<std::string_view, Column*> by_key;
  for (Column& column : columns) {
    expect_heap(examples.size() * (sizeof(FeatureList) + sizeof(int64_t)));
    column.lists.resize(examples.size());
    by_key.emplace(column.key, &column);
  }
  int64_t row = 0;
  try {
    for (; row < examples.size(); ++row) {
      for_each_feature(examples.data<std::string>()[row],
                       [&](std::string_view key, const FeatureList& list) {
                         for (auto [at, end] = by_key.equal_range(key); at != end; ++at)
                           at->second->lists[row] = list;
                       });
      for (Column& column : columns) {
        const FeatureList& list = column.lists[row];
        if (list.dtype != DType::kInvalid && list.dtype != column.dtype) {
          throw invalid_argument("feature {} holds {}, but {} is wanted", excerpt(column.key),
                                 list.dtype, column.dtype);
        }
        column.splits.push_back(column.splits.back() + list.count());
      }
    }
  } catch (Error& error) {
    error.add_context(format("in example {}", row));
    throw;
  }
}

// `batch` is the shape of the examples: that of a vector or of a scalar.
Value sparse_indices(const Column& column, const Shape& batch) {
  Value indices(DType::kInt64, {column.splits.back(), batch.rank() + 1});
  auto* next = indices.mutable_data<int64_t>();
  for (int64_t row = 0; row < column.rows(); ++row) {
    for (int64_t i = 0; i < column.count(row); ++i) {
      if (batch.rank() > 0) *next++ = row;
      *next++ = i;
    }
  }
  return indices;
}

Value fixed_feature(const Column& column, const Shape& batch, const Shape& shape,
                    const Value& fallback) {
  if (fallback.size() > 0 && fallback.shape() != shape) {
    throw invalid_argument("the default of feature {} must have shape {}, got {}",
                           excerpt(column.key), shape, fallback.shape());
  }
  const int64_t width = shape.num_elements();
  for (int64_t row = 0; row < column.rows(); ++row) {
    if (column.lists[row].dtype == DType::kInvalid) {
      if (fallback.size() > 0) continue;
      throw invalid_argument("example {} lacks feature {}, which has no default", row,
                             excerpt(column.key));
    }
    if (column.count(row) != width) {
      throw invalid_argument("feature {} of example {} has {} values, but shape {} needs {}",
                             excerpt(column.key), row, column.count(row), shape, width);
    }
  }
  Value out(column.dtype, batch + shape);
  for (int64_t row = 0; row < column.rows(); ++row) {
    if (column.lists[row].dtype == DType::kInvalid) {
      copy_elements(out.dtype(), out.mutable_at(row * width), fallback.data(), width);
    } else {
      column.lists[row].decode(out, row * width);
    }
  }
  return out;
}

// Each example has any number of items of shape `item`, and is padded to the longest.
Value padded_feature(const Column& column, const Shape& batch, const Shape& item,
                     const Value& padding) {
  if (padding.size() != 1) {
    throw invalid_argument("the padding of feature {} must be one element, got {}",
                           excerpt(column.key), padding);
  }
  const int64_t width = item.num_elements();
  for (int64_t row = 0; row < column.rows(); ++row) {
    if (width > 0 && column.count(row) % width == 0) continue;
    throw invalid_argument(
        "feature {} of example {} has {} values, which do not fill items of shape {}",
        excerpt(column.key), row, column.count(row), item);
  }
  const int64_t longest = column.longest();
  Value out(column.dtype, batch + Shape{longest / std::max<int64_t>(width, 1)} + item);
  fill_elements(out.dtype(), out.mutable_data(), padding.data(), out.size());
  for (int64_t row = 0; row < column.rows(); ++row) column.lists[row].decode(out, row * longest);
  return out;
}

Value dense_feature(const Column& column, const Shape& batch, const PartialShape& shape,
                    const Value& fallback) {
  if (shape.is_fully_known()) return fixed_feature(column, batch, shape.dims(), fallback);
  if (!shape.slice(1).is_fully_known()) {
    throw invalid_argument("only the first size of feature {} may be unknown, got {}",
                           excerpt(column.key), shape);
  }
  return padded_feature(column, batch, shape.slice(1).dims(), fallback);
}

// Input 0 is the examples, and the last inputs are the defaults of the dense features.
void parse(KernelContext& c, const Keys& sparse, const Keys& dense, const Keys& ragged) {
  const Counts counts(c.attrs());
  std::vector<Column> columns;
  const auto add_columns = [&](const Keys& keys, int count, int first_output) {
    if (std::ssize(keys) != count)
      throw invalid_argument("{} keys are given for {} features", keys.size(), count);
    for (int i = 0; i < count; ++i) columns.push_back({keys[i], c.output_dtype(first_output + i)});
  };
  add_columns(sparse, counts.sparse, counts.sparse);
  add_columns(dense, counts.dense, counts.first_dense());
  add_columns(ragged, counts.ragged, counts.first_ragged());
  read_columns(c.input(0), columns);

  const Shape& batch = c.input(0).shape();
  auto column = columns.begin();
  for (int i = 0; i < counts.sparse; ++i, ++column) {
    c.set_output(i, sparse_indices(*column, batch));
    c.set_output(counts.sparse + i, column->values());
    c.set_output(2 * counts.sparse + i,
                 Value::integers(DType::kInt64, batch + Shape{column->longest()}));
  }
  for (int i = 0; i < counts.dense; ++i, ++column) {
    c.set_output(counts.first_dense() + i,
                 dense_feature(*column, batch, c.attrs()["dense_shapes"].as_shapes()[i],
                               c.input(c.num_inputs() - counts.dense + i)));
  }
  for (int i = 0; i < counts.ragged; ++i, ++column) {
    const int splits = counts.first_ragged() + counts.ragged + i;
    c.set_output(counts.first_ragged() + i, column->values());
    if (batch.rank() == 0) column->splits.clear();  // One example has no rows to split.
    c.set_output(splits, Value::integers(c.output_dtype(splits), column->splits));
  }
}

void check_names(const KernelContext& c) {
  if (c.input(1).size() > 0) require_same_shape(c.input(1), "names", c.input(0), "serialized");
}

Keys keys_of(std::span<const std::string> keys) { return {keys.begin(), keys.end()}; }

void parse_kernel(KernelContext& c) {
  require_rank(c.input(0), 1, "serialized");
  check_names(c);
  const Counts counts(c.attrs());
  Keys sparse;
  Keys dense;
  for (int i = 0; i < counts.sparse + counts.dense; ++i) {
    (i < counts.sparse ? sparse : dense).emplace_back(scalar_string(c.input(2 + i), "a key"));
  }
  parse(c, sparse, dense, {});
}

void parse_v2_kernel(KernelContext& c) {
  if (c.input(0).rank() > 1) {
    throw invalid_argument("serialized must be a scalar or a vector, got shape {}",
                           c.input(0).shape());
  }
  check_names(c);
  const auto keys = [&](int input) { return keys_of(c.input(input).elements<std::string>()); };
  parse(c, keys(2), keys(3), keys(4));
}

void parse_single_kernel(KernelContext& c) {
  require_rank(c.input(0), 0, "serialized");
  parse(c, keys_of(c.attrs()["sparse_keys"].as_strings()),
        keys_of(c.attrs()["dense_keys"].as_strings()), {});
}

template <int kRank>
void parse_shape(ShapeContext& c) {
  const Counts counts(c.attrs());
  const PartialShape batch = kRank == kUnknown ? c.input(0) : c.input(0).with_rank(kRank);
  const int64_t rank = batch.has_rank() ? batch.rank() + 1 : kUnknown;
  for (int i = 0; i < counts.sparse; ++i) {
    c.set_output(i, {kUnknown, rank});
    c.set_output(counts.sparse + i, {kUnknown});
    c.set_output(2 * counts.sparse + i, {rank});
  }
  for (int i = 0; i < counts.dense; ++i) {
    c.set_output(counts.first_dense() + i, batch + c.attrs()["dense_shapes"].as_shapes()[i]);
  }
  for (int i = counts.first_ragged(); i < c.num_outputs(); ++i) c.set_output(i, {kUnknown});
}

// Each op lists these in its own place among its attrs, which is their place in its C++ class.
constexpr const char* kSparseTypes = "sparse_types: list({float, int64, string}) >= 0";
constexpr const char* kDenseShapes = "dense_shapes: list(shape) >= 0";

// Comes after the other inputs.
OpBuilder with_features(OpBuilder op, std::string_view sparse_count) {
  return op.input("dense_defaults: Tdense")
      .output(format("sparse_indices: {} * int64", sparse_count))
      .output("sparse_values: sparse_types")
      .output(format("sparse_shapes: {} * int64", sparse_count))
      .output("dense_values: Tdense")
      .attr(format("{}: int >= 0", sparse_count))
      .attr("Tdense: list({float, int64, string}) >= 0")
      .not_differentiable();
}

}  // namespace

void register_example_ops(OpRegistry& registry) {
  with_features(registry.add("ParseExample")
                    .input("serialized: string")
                    .input("names: string")
                    .input("sparse_keys: Nsparse * string")
                    .input("dense_keys: Ndense * string"),
                "Nsparse")
      .attr("Ndense: int >= 0")
      .attr(kSparseTypes)
      .attr(kDenseShapes)
      .shape(parse_shape<1>)
      .kernel(parse_kernel);
  with_features(registry.add("ParseExampleV2")
                    .input("serialized: string")
                    .input("names: string")
                    .input("sparse_keys: string")
                    .input("dense_keys: string")
                    .input("ragged_keys: string"),
                "num_sparse")
      .output("ragged_values: ragged_value_types")
      .output("ragged_row_splits: ragged_split_types")
      .attr(kSparseTypes)
      .attr("ragged_value_types: list({float, int64, string}) >= 0")
      .attr("ragged_split_types: list({int32, int64}) >= 0")
      .attr(kDenseShapes)
      .shape(parse_shape<kUnknown>)
      .kernel(parse_v2_kernel);
  with_features(registry.add("ParseSingleExample").input("serialized: string"), "num_sparse")
      .attr("sparse_keys: list(string) >= 0")
      .attr("dense_keys: list(string) >= 0")
      .attr(kSparseTypes)
      .attr(kDenseShapes)
      .shape(parse_shape<0>)
      .kernel(parse_single_kernel);
}

}  // namespace brook::ops
