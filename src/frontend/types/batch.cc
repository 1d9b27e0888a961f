#include "brook/batch.h"

#include <algorithm>
#include <utility>

#include "api/checks.h"
#include "brook/array.h"
#include "brook/math.h"
#include "core/errors.h"
#include "frontend/types/batch.h"
#include "frontend/types/node.h"
#include "frontend/types/rows.h"
#include "graph/apply.h"

namespace brook {
namespace {

using types::Kind;

class DenseRule : public BatchRule {
 public:
  TypeSpec batched(const TypeSpec& row, int64_t size) const override {
    return {row.as_tensor().dtype, PartialShape{size} + row.as_tensor().shape};
  }
  TypeSpec unbatched(const TypeSpec& batch) const override {
    return {batch.as_tensor().dtype, shape_with_rows(batch).slice(1)};
  }
  int64_t known_rows(const TypeSpec& batch) const override { return shape_with_rows(batch).dim(0); }
  Tensor count_rows(const Tree& batch) const override { return shape_of(batch.as_tensor())[0]; }
  Tree row_at(const Tree& batch, const Tensor& index) const override {
    return gather(batch.as_tensor(), index);
  }
  Tensors to_pieces(const Tree& row) const override { return {expand_dims(row.as_tensor(), 0)}; }
  int num_pieces(const TypeSpec&) const override { return 1; }
  Tree from_pieces(const TypeSpec& batch, const Tensors& joined) const override {
    return with_shape(joined[0], batch.as_tensor().shape);
  }

 private:
  static const PartialShape& shape_with_rows(const TypeSpec& batch) {
    if (batch.as_tensor().shape.rank() == 0) {
      throw invalid_argument("a batch cannot hold a scalar, {}, since that has no rows", batch);
    }
    return batch.as_tensor().shape;
  }
};

// Null for a container that is batched item by item, and for a static value.
const BatchRule* rule_of(const Structure& structure) {
  static const DenseRule dense;
  if (structure.kind() == Kind::kTensor) return &dense;
  return structure.kind() == Kind::kExtension ? structure.type()->batch_rule() : nullptr;
}

// Replaces each part that has a rule. `From` and `To` are Tree or TypeSpec. `reshape` replaces the
// static shapes whose innermost extension type is a BatchesItsShapes.
template <class To, class From>
To map_parts(const From& from, FunctionRef<To(const BatchRule&, const From&)> replace,
             FunctionRef<PartialShape(const PartialShape&)> reshape, bool has_batch_axis = false) {
  if (const BatchRule* rule = rule_of(from)) return replace(*rule, from);
  if (from.kind() == Kind::kShape && has_batch_axis) return To(reshape(from.as_shape()));
  if (from.size() == 0) return types::Node::as<To>(from);
  if (from.kind() == Kind::kExtension) {
    has_batch_axis = dynamic_cast<const types::BatchesItsShapes*>(from.type().get()) != nullptr;
  }
  std::vector<To> items;
  for (int i = 0; i < from.size(); ++i) {
    items.push_back(map_parts<To, From>(from[i], replace, reshape, has_batch_axis));
  }
  return types::Node::as<To>(from).with_items(std::move(items));
}

PartialShape without_first_axis(const PartialShape& shape) {
  return shape.rank() > 0 ? shape.slice(1) : shape;
}

template <class From>
void for_each_part(const From& from, FunctionRef<void(const BatchRule&, const From&)> visit) {
  if (const BatchRule* rule = rule_of(from)) return visit(*rule, from);
  for (int i = 0; i < from.size(); ++i) for_each_part<From>(from[i], visit);
}

}  // namespace

BatchRule::~BatchRule() = default;

int64_t types::known_rows(const TypeSpec& batch) {
  if (batch.num_tensors() == 0) throw invalid_argument("{} has no tensor to take rows from", batch);
  int64_t count = kUnknown;
  for_each_part<TypeSpec>(batch, [&](const BatchRule& rule, const TypeSpec& part) {
    const int64_t own = rule.known_rows(part);
    if (count != kUnknown && own != kUnknown && own != count) {
      throw invalid_argument("the numbers of rows in {} are not compatible: {} and {}", batch,
                             count, own);
    }
    count = std::max(count, own);
  });
  return count;
}

Tensors types::to_pieces(const Tree& row) {
  Tensors pieces;
  for_each_part<Tree>(row, [&](const BatchRule& rule, const Tree& part) {
    for (Tensor& piece : rule.to_pieces(part)) pieces.push_back(std::move(piece));
  });
  return pieces;
}

Tree types::from_pieces(const TypeSpec& batch, const Tensors& joined) {
  auto next = joined.begin();
  const auto join = [&](const BatchRule& rule, const TypeSpec& part) {
    const auto first = std::exchange(next, next + rule.num_pieces(part));
    return rule.from_pieces(part, {first, next});
  };
  return map_parts<Tree, TypeSpec>(batch, join, [](const PartialShape& shape) { return shape; });
}

TypeSpec TypeSpec::batched(int64_t size) const {
  if (size < kUnknown) throw invalid_argument("a batch cannot have {} rows", size);
  return map_parts<TypeSpec, TypeSpec>(
      *this, [&](const BatchRule& rule, const TypeSpec& part) { return rule.batched(part, size); },
      [&](const PartialShape& row) { return PartialShape{size} + row; });
}

TypeSpec TypeSpec::unbatched() const {
  return map_parts<TypeSpec, TypeSpec>(
      *this, [](const BatchRule& rule, const TypeSpec& part) { return rule.unbatched(part); },
      [](const PartialShape& shape) { return without_first_axis(shape); });
}

Tensor count_rows(const Tree& batch) {
  const int64_t known = types::known_rows(TypeSpec::of(batch));
  Tensor count = known != kUnknown ? Operand(known).tensor(DType::kInt32) : Tensor();
  for_each_part<Tree>(batch, [&](const BatchRule& rule, const Tree& part) {
    if (rule.known_rows(TypeSpec::of(part)) != kUnknown) return;
    const Tensor own = rule.count_rows(part);
    count = count.defined()
                ? checked(count, equal(own, count), "the tensors of a batch must have as many rows")
                : own;
  });
  return count;
}

Tree row_at(const Tree& batch, const Operand& index) {
  types::known_rows(TypeSpec::of(batch));
  const Tensor at = index.tensor();
  if (!at.static_shape().is_compatible_with({})) {
    throw invalid_argument("the index of a row must be a scalar, but has shape {}",
                           at.static_shape());
  }
  return map_parts<Tree, Tree>(
      batch, [&](const BatchRule& rule, const Tree& part) { return rule.row_at(part, at); },
      [](const PartialShape& shape) { return without_first_axis(shape); });
}

Tree stack_rows(const std::vector<Tree>& rows) {
  if (rows.empty()) throw invalid_argument("there must be at least one row to stack");
  TypeSpec common = TypeSpec::of(rows[0]);
  std::vector<Tensors> columns;
  for (size_t i = 0; i < rows.size(); ++i) {
    const TypeSpec own = TypeSpec::of(rows[i]);
    const std::optional<TypeSpec> both = common.common_supertype(own);
    if (!both) {
      throw invalid_argument("rows must have one structure, but row 0 is {} and row {} is {}",
                             TypeSpec::of(rows[0]), i, own);
    }
    common = *both;
    // With its fields in the order of the first row's.
    const Tensors pieces = types::to_pieces(common.pack(common.flatten(rows[i])));
    columns.resize(pieces.size());
    for (size_t k = 0; k < pieces.size(); ++k) columns[k].push_back(pieces[k]);
  }
  Tensors joined;
  for (const Tensors& column : columns) joined.push_back(concat(column, 0));
  return types::from_pieces(common.batched(std::ssize(rows)), joined);
}

std::vector<Tree> unstack_rows(const Tree& batch) {
  const int64_t count = types::known_rows(TypeSpec::of(batch));
  if (count == kUnknown) {
    throw invalid_argument("the number of rows of {} is not known; use map_fn or row_at",
                           TypeSpec::of(batch));
  }
  std::vector<Tree> rows;
  for (int64_t i = 0; i < count; ++i) rows.push_back(row_at(batch, i));
  return rows;
}

}  // namespace brook
