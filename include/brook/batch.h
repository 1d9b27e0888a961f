#pragma once

// Structured values as the rows of a batch. Each tensor of a batch has one more leading axis than
// that of a row; ragged and sparse tensors gain an axis too, so their rows may differ in size.
// Static values are the same in the batch and in all rows. All of it is differentiable.

#include <vector>

#include "brook/tree_traits.h"

namespace brook {

/// An int32 scalar. Throws `kInvalidArgument` if `batch` has no tensor, or, at once or when the
/// graph runs, if its tensors differ in their first size.
BROOK_API Tensor count_rows(const Tree& batch);
/// Row `index`, an integer scalar.
BROOK_API Tree row_at(const Tree& batch, const Operand& index);
/// Throws `kInvalidArgument` if there are no rows, or they differ in their structure.
BROOK_API Tree stack_rows(const std::vector<Tree>& rows);
/// The number of rows must be known.
BROOK_API std::vector<Tree> unstack_rows(const Tree& batch);

template <Structured T>
Tensor count_rows(const T& batch) {
  return count_rows(to_tree(batch));
}
template <Structured T>
T row_at(const T& batch, const Operand& index) {
  return from_tree<T>(row_at(to_tree(batch), index));
}
template <Structured T>
T stack_rows(const std::vector<T>& rows) {
  std::vector<Tree> trees;
  for (const T& row : rows) trees.push_back(to_tree(row));
  return from_tree<T>(stack_rows(trees));
}
template <Structured T>
std::vector<T> unstack_rows(const T& batch) {
  return from_tree<std::vector<T>>(Tree::tuple(unstack_rows(to_tree(batch))));
}

/// How an extension type is batched, if not field by field.
class BROOK_API BatchRule {
 public:
  virtual ~BatchRule();

  virtual TypeSpec batched(const TypeSpec& row, int64_t size) const = 0;
  virtual TypeSpec unbatched(const TypeSpec& batch) const = 0;
  /// `kUnknown` if only `count_rows` can tell.
  virtual int64_t known_rows(const TypeSpec& batch) const = 0;
  virtual Tensor count_rows(const Tree& batch) const = 0;
  virtual Tree row_at(const Tree& batch, const Tensor& index) const = 0;
  /// Stacking has two steps, so that a loop can do it: each row is cut into pieces, and the batch
  /// is made from those of all rows, joined along their first axis. `batch` is its type.
  virtual Tensors to_pieces(const Tree& row) const = 0;
  virtual int num_pieces(const TypeSpec& batch) const = 0;
  virtual Tree from_pieces(const TypeSpec& batch, const Tensors& joined) const = 0;
};

}  // namespace brook
