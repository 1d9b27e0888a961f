// SparseTensor as an extension type: its spec and its batches.

#include "api/checks.h"
#include "brook/batch.h"
#include "brook/sparse.h"
#include "core/errors.h"
#include "frontend/types/rows.h"

namespace brook {
namespace {

DType dtype_in(const TypeSpec& spec) { return spec["values"].as_tensor().dtype; }

class SparseType : public detail::StructType, BatchRule {
 public:
  using StructType::StructType;

  TypeSpec generalize(TypeSpec exact) const override {
    return SparseTensor::spec(dtype_in(exact), exact["shape"].as_shape());
  }
  const BatchRule* batch_rule() const override { return this; }

  TypeSpec batched(const TypeSpec& row, int64_t size) const override {
    return SparseTensor::spec(dtype_in(row), PartialShape{size} + row["shape"].as_shape());
  }
  TypeSpec unbatched(const TypeSpec& batch) const override {
    return SparseTensor::spec(dtype_in(batch), shape_with_rows(batch).slice(1));
  }
  int64_t known_rows(const TypeSpec& batch) const override { return shape_with_rows(batch).dim(0); }
  Tensor count_rows(const Tree& batch) const override {
    return cast(batch["dense_shape"].as_tensor()[0], DType::kInt32);
  }
  Tree row_at(const Tree& batch, const Tensor& index) const override {
    const auto x = from_tree<SparseTensor>(batch);
    Tensor row = types::as_int64(index, 0, "the index of a row");
    row = checked(row, (row >= 0) & (row < x.dense_shape()[0]), "the row is out of range");
    const Subscript rest(1, std::nullopt);
    const Tensor is_in_row = equal(subscript(x.indices(), {Subscript::all(), 0}), row);
    return unbatched(TypeSpec::of(batch))
        .pack({subscript(boolean_mask(x.indices(), is_in_row), {Subscript::all(), rest}),
               boolean_mask(x.values(), is_in_row), subscript(x.dense_shape(), {rest})});
  }

  // The indices, the values, their number and the dense shape.
  Tensors to_pieces(const Tree& row) const override {
    const auto x = from_tree<SparseTensor>(row);
    return {x.indices(), x.values(), expand_dims(types::first_size(x.values()), 0),
            expand_dims(x.dense_shape(), 0)};
  }
  int num_pieces(const TypeSpec&) const override { return 4; }
  Tree from_pieces(const TypeSpec& batch, const Tensors& joined) const override {
    const Tensor rows = types::rowids_from_splits(types::splits_from_lengths(joined[2]));
    const PartialShape row_shape = batch["shape"].as_shape().slice(1);
    const Tensor largest = row_shape.is_fully_known()
                               ? Operand(row_shape.dims()).tensor(DType::kInt64)
                               : maximum(reduce_max(joined[3], 0), 0);
    return batch.pack({concat({expand_dims(rows, 1), joined[0]}, 1), joined[1],
                       concat({expand_dims(types::first_size(joined[2]), 0), largest}, 0)});
  }

 private:
  static PartialShape shape_with_rows(const TypeSpec& batch) {
    return batch["shape"].as_shape().with_rank_at_least(1);
  }
};

}  // namespace

const detail::StructType::Ptr& brook_reflect(detail::TypeTag<SparseTensor>) {
  using detail::struct_field;
  const auto shape_field = [] {
    auto field = struct_field<SparseTensor, PartialShape, &SparseTensor::shape_>("shape");
    field.get = [](const void* object) -> Tree {
      return static_cast<const SparseTensor*>(object)->static_shape();
    };
    return field;
  };
  static const detail::StructType::Ptr type = std::make_shared<SparseType>(
      SparseType("tf.SparseTensor", {},
                 {struct_field<SparseTensor, Tensor, &SparseTensor::indices_>("indices"),
                  struct_field<SparseTensor, Tensor, &SparseTensor::values_>("values"),
                  struct_field<SparseTensor, Tensor, &SparseTensor::dense_shape_>("dense_shape"),
                  shape_field()}));
  return type;
}

TypeSpec SparseTensor::spec(DType dtype, const PartialShape& shape) {
  return TypeSpec::extension(extension_type<SparseTensor>(),
                             {{"indices", {DType::kInt64, {kUnknown, shape.rank()}}},
                              {"values", {dtype, {kUnknown}}},
                              {"dense_shape", {DType::kInt64, {shape.rank()}}},
                              {"shape", shape}});
}

}  // namespace brook
