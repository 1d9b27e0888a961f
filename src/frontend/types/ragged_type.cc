// RaggedTensor as an extension type: its spec, its text and its batches.

#include <utility>

#include "api/checks.h"
#include "brook/batch.h"
#include "brook/ragged.h"
#include "core/errors.h"
#include "core/print.h"
#include "frontend/types/batch.h"
#include "frontend/types/rows.h"
#include "graph/apply.h"

namespace brook {
namespace {

// What a spec holds.
struct Layout {
  explicit Layout(const TypeSpec& spec)
      : values(spec["flat_values"].as_tensor()), ragged_rank(spec["nested_row_splits"].size()) {
    const int64_t splits =
        ragged_rank > 0 ? spec["nested_row_splits"][0].as_tensor().shape.dim(0) : kUnknown;
    if (splits != kUnknown) rows = splits - 1;
  }
  TypeSpec with(int64_t new_rows, int new_rank) const {
    return RaggedTensor::spec(
        values.dtype,
        PartialShape{new_rows} + PartialShape::unknown(new_rank) + values.shape.slice(1), new_rank);
  }

  TensorSpec values;
  int ragged_rank;
  int64_t rows = kUnknown;
};

// The items from `begin` up to `end` at `level`; "?" where the splits lead outside.
std::string rows_text(const RaggedTensor& x, int level, int64_t begin, int64_t end) {
  constexpr int64_t kEdge = 5;
  const bool is_flat = level == x.ragged_rank();
  const Value& items = value_of(is_flat ? x.flat_values() : x.nested_row_splits()[level]);
  if (begin < 0 || begin > end || end > items.dim(0) - (is_flat ? 0 : 1)) return "?";
  if (is_flat) {
    const Shape inner = items.shape().slice(1, items.rank());
    std::string text = elements_to_string(
        items.view(begin * inner.num_elements(), Shape{end - begin} + inner), kEdge);
    std::erase(text, '\n');
    return text;
  }
  std::string text = "[";
  for (int64_t i = begin; i < end; ++i) {
    if (i > begin) text += ", ";
    if (i == begin + kEdge && i < end - kEdge) {
      text += "..., ";
      i = end - kEdge;
    }
    text += rows_text(x, level + 1, items.int_at(i), items.int_at(i + 1));
  }
  return text + ']';
}

class RaggedType : public detail::StructType, BatchRule {
 public:
  using StructType::StructType;

  TypeSpec generalize(TypeSpec exact) const override {
    const Layout layout(exact);
    return layout.with(layout.rows, layout.ragged_rank);
  }
  std::optional<std::string> print(const Tree& value) const override {
    const auto x = from_tree<RaggedTensor>(value);
    const PartialShape shape = x.static_shape();
    return format("ragged {}{} {}", x.dtype(), shape, rows_text(x, 0, 0, shape.dim(0)));
  }
  const BatchRule* batch_rule() const override { return this; }

  TypeSpec batched(const TypeSpec& row, int64_t size) const override {
    const Layout layout(row);
    return layout.with(size, layout.ragged_rank + 1);
  }
  TypeSpec unbatched(const TypeSpec& batch) const override {
    const Layout layout(batch);
    if (layout.ragged_rank == 0)
      throw invalid_argument("{} has no ragged axis to take rows of", batch);
    return layout.with(kUnknown, layout.ragged_rank - 1);
  }
  int64_t known_rows(const TypeSpec& batch) const override { return Layout(batch).rows; }
  Tensor count_rows(const Tree& batch) const override {
    return cast(from_tree<RaggedTensor>(batch).nrows(), DType::kInt32);
  }
  Tree row_at(const Tree& batch, const Tensor& index) const override {
    return to_tree(gather(from_tree<RaggedTensor>(batch), index));
  }

  // The flat values, then the lengths of the rows at each level of the batch.
  Tensors to_pieces(const Tree& row) const override {
    const auto x = from_tree<RaggedTensor>(row);
    Tensors pieces = {x.flat_values(), expand_dims(x.nrows(), 0)};
    for (const Tensor& splits : x.nested_row_splits()) {
      pieces.push_back(types::lengths_from_splits(splits));
    }
    return pieces;
  }
  int num_pieces(const TypeSpec& batch) const override { return batch.num_tensors(); }
  Tree from_pieces(const TypeSpec& batch, const Tensors& joined) const override {
    const std::vector<TensorSpec> specs = batch["nested_row_splits"].tensor_specs();
    Tensors nested;
    for (size_t i = 0; i < specs.size(); ++i) {
      nested.push_back(with_shape(types::splits_from_lengths(joined[i + 1]), specs[i].shape));
    }
    return to_tree(RaggedTensor(joined[0], std::move(nested)));
  }
};

}  // namespace

const detail::StructType::Ptr& brook_reflect(detail::TypeTag<RaggedTensor>) {
  using detail::struct_field;
  static const detail::StructType::Ptr type = std::make_shared<RaggedType>(
      RaggedType("tf.RaggedTensor", {},
                 {struct_field<RaggedTensor, Tensor, &RaggedTensor::flat_values_>("flat_values"),
                  struct_field<RaggedTensor, Tensors, &RaggedTensor::nested_row_splits_>(
                      "nested_row_splits")}));
  return type;
}

TypeSpec RaggedTensor::spec(DType dtype, const PartialShape& shape, int ragged_rank) {
  if (ragged_rank < 0 || (shape.has_rank() && shape.rank() <= ragged_rank)) {
    throw invalid_argument("a tensor of shape {} cannot have ragged rank {}", shape, ragged_rank);
  }
  std::vector<TypeSpec> splits(ragged_rank, TypeSpec(DType::kInt64, {kUnknown}));
  if (ragged_rank > 0 && shape.dim(0) != kUnknown) splits[0] = {DType::kInt64, {shape.dim(0) + 1}};
  return TypeSpec::extension(
      extension_type<RaggedTensor>(),
      {{"flat_values", {dtype, PartialShape{kUnknown} + shape.slice(ragged_rank + 1)}},
       {"nested_row_splits", TypeSpec::tuple(std::move(splits))}});
}

}  // namespace brook
