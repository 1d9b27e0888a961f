// The stages that join elements into batches, and split them again.

#include <algorithm>
#include <utility>

#include "brook/batch.h"
#include "core/errors.h"
#include "data/stage.h"
#include "frontend/types/batch.h"
#include "graph/apply.h"

namespace brook {

using data::make_dataset;
using data::Pull;
using data::Stop;

namespace {

using Join = std::function<Tree(const std::vector<Tree>& rows, const TypeSpec& batch)>;

// `row` is the type of what `join` stacks.
TreeDataset batched(const TreeDataset& input, const TypeSpec& row, int64_t size,
                    bool drop_remainder, const Join& join) {
  data::require_positive(size, "the size of a batch");
  const int64_t rows = input.cardinality();
  const bool has_rest = rows < 0 ? rows == kUnknown : rows % size != 0;
  const int64_t count = rows < 0 ? rows : rows / size + (has_rest && !drop_remainder ? 1 : 0);
  const TypeSpec spec = row.batched(drop_remainder ? size : kUnknown);
  return make_dataset(spec, count, [=](const Stop& stop) -> Pull {
    // The rows before one that throws wait for the next call.
    return
        [=, pull = open(input, stop), held = std::vector<Tree>()]() mutable -> std::optional<Tree> {
          while (std::ssize(held) < size) {
            std::optional<Tree> element = pull();
            if (!element) break;
            held.push_back(std::move(*element));
          }
          if (held.empty() || (drop_remainder && std::ssize(held) < size)) return std::nullopt;
          return join(std::exchange(held, {}), spec);
        };
  });
}

// Whether every tensor is batched as a dense one.
bool is_dense(const TypeSpec& spec) {
  if (spec.kind() == TypeSpec::Kind::kExtension && spec.type()->batch_rule() != nullptr)
    return false;
  for (int i = 0; i < spec.size(); ++i) {
    if (!is_dense(spec[i])) return false;
  }
  return true;
}

// The tensors of some elements, by their place in an element.
std::vector<Tensors> columns_of(const TypeSpec& spec, const std::vector<Tree>& rows) {
  std::vector<Tensors> columns(spec.num_tensors());
  for (const Tree& row : rows) {
    const Tensors tensors = spec.flatten(row);
    for (size_t i = 0; i < columns.size(); ++i) columns[i].push_back(tensors[i]);
  }
  return columns;
}

// As `stack_rows`, with one op for each column in place of one for each tensor.
Tree stack_dense(const TypeSpec& batch, const std::vector<Tensors>& columns) {
  Tensors stacked;
  for (const Tensors& column : columns) {
    for (const Tensor& row : column) {
      if (row.shape() == column[0].shape()) continue;
      throw invalid_argument("cannot batch element{} of shapes {} and {}; use padded_batch",
                             batch.tensor_paths()[stacked.size()], column[0].shape(), row.shape());
    }
    stacked.push_back(op("Pack", column));
  }
  return batch.pack(stacked);
}

// How one tensor of an element is padded.
struct Padding {
  PartialShape shape;
  Tensor value;

  void apply(Tensors& column) const {
    Shape target = column[0].shape();
    for (const Tensor& row : column) {
      const PartialShape wanted = shape.has_rank() ? shape : PartialShape::unknown(target.rank());
      bool fits = row.rank() == wanted.rank();
      for (int axis = 0; fits && axis < row.rank(); ++axis) {
        target[axis] = std::max({target[axis], row.dim(axis), wanted.dim(axis)});
        fits = wanted.dim(axis) == kUnknown || row.dim(axis) <= wanted.dim(axis);
      }
      if (!fits)
        throw invalid_argument("cannot pad a tensor of shape {} to {}", row.shape(), wanted);
    }
    for (Tensor& row : column) {
      if (row.shape() == target) continue;
      std::vector<int64_t> amounts;
      for (int axis = 0; axis < row.rank(); ++axis) {
        amounts.insert(amounts.end(), {0, target[axis] - row.dim(axis)});
      }
      row = op("PadV2", {row, tensor(amounts, {row.rank(), 2}), value});
    }
  }
};

std::vector<Padding> plan_padding(const TypeSpec& spec, const PaddedBatchOptions& options) {
  const std::vector<TensorSpec> tensors = spec.tensor_specs();
  const auto& [shapes, values, drop_remainder] = options;
  if ((!shapes.empty() && shapes.size() != tensors.size()) ||
      (values.size() > 1 && values.size() != tensors.size())) {
    throw invalid_argument("{} has {} tensors, but there are {} shapes and {} values to pad with",
                           spec, tensors.size(), shapes.size(), values.size());
  }
  std::vector<Padding> paddings;
  for (size_t i = 0; i < tensors.size(); ++i) {
    const auto& [dtype, own] = tensors[i];
    const Tensor value = values.empty() ? to_tensor(Value::zeros(dtype, {}))
                                        : values[std::min(i, values.size() - 1)].tensor(dtype);
    if (value.dtype() != dtype || value.rank() != 0) {
      throw invalid_argument("element{} must be padded with a scalar of {}, not {}{}",
                             spec.tensor_paths()[i], dtype, value.dtype(), value.static_shape());
    }
    const PartialShape shape = shapes.empty() ? own : shapes[i];
    paddings.push_back({own.has_rank() ? shape.with_rank(own.rank()) : shape, value});
  }
  return paddings;
}

// As `row_at`, without a copy or an op.
Tree dense_row(const TypeSpec& row, const Tensors& columns, int64_t index) {
  Tensors parts;
  for (const Tensor& column : columns) {
    const Value& all = value_of(column);
    const Shape shape = all.shape().slice(1, all.rank());
    parts.push_back(to_tensor(all.view(index * shape.num_elements(), shape)));
  }
  return row.pack(parts);
}

}  // namespace

TreeDataset TreeDataset::batch(int64_t size, const BatchOptions& options) const {
  const TypeSpec spec = element_spec();
  return batched(
      *this, spec, size, options.drop_remainder,
      [spec, dense = is_dense(spec)](const std::vector<Tree>& rows, const TypeSpec& batch) {
        return dense ? stack_dense(batch, columns_of(spec, rows)) : stack_rows(rows);
      });
}

TreeDataset TreeDataset::padded_batch(int64_t size, const PaddedBatchOptions& options) const {
  const TypeSpec spec = element_spec();
  if (!is_dense(spec)) {
    throw invalid_argument("only dense tensors can be padded, not those of {}; use batch", spec);
  }
  const std::vector<Padding> paddings = plan_padding(spec, options);
  size_t next = 0;
  const TypeSpec padded = spec.map_tensors(
      [&](const TensorSpec& own) { return TensorSpec{own.dtype, paddings[next++].shape}; });
  return batched(*this, padded, size, options.drop_remainder,
                 [=](const std::vector<Tree>& rows, const TypeSpec& batch) {
                   std::vector<Tensors> columns = columns_of(spec, rows);
                   for (size_t i = 0; i < columns.size(); ++i) paddings[i].apply(columns[i]);
                   return stack_dense(batch, columns);
                 });
}

TreeDataset TreeDataset::unbatch() const {
  const int64_t each = types::known_rows(element_spec());
  int64_t count = cardinality();
  if (count != 0 && each <= 0) count = each;
  if (count > 0 && __builtin_mul_overflow(count, each, &count)) count = kUnknown;
  const TypeSpec row = element_spec().unbatched();
  const auto start = [self = *this, row,
                      dense = is_dense(element_spec())](const Stop& stop) -> Pull {
    return [input = open(self, stop), spec = self.element_spec(), row, dense, batch = Tree(),
            columns = Tensors(), rows = int64_t{0},
            next = int64_t{0}]() mutable -> std::optional<Tree> {
      while (next == rows) {
        const std::optional<Tree> element = input();
        if (!element) return std::nullopt;
        rows = count_rows(*element).item<int32_t>();
        batch = *element;
        if (dense) columns = spec.flatten(batch);
        next = 0;
      }
      const int64_t index = next++;
      return dense ? dense_row(row, columns, index) : row_at(batch, index);
    };
  };
  return make_dataset(row, count, start);
}

}  // namespace brook
