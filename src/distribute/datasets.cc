// Datasets whose elements have a part for each local replica.

#include <algorithm>

#include "brook/array.h"
#include "brook/batch.h"
#include "brook/sharded.h"
#include "core/errors.h"
#include "data/stage.h"
#include "distribute/collectives.h"
#include "graph/trace.h"

namespace brook::distribute {
namespace {

using data::Pull;

Tensor rows_of(const Tensor& x, Share share) {
  return subscript(x, {{share.begin, share.begin + share.size}});
}

Tree rows_by_rule(const Tree& batch, const BatchRule& rule, Share share) {
  if (share.size > 0) {
    std::vector<Tree> rows;
    for (int64_t i = 0; i < share.size; ++i) rows.push_back(row_at(batch, share.begin + i));
    return stack_rows(rows);
  }
  if (count_rows(batch).item<int32_t>() == 0) return batch;
  Tensors pieces = rule.to_pieces(row_at(batch, 0));
  for (Tensor& piece : pieces) piece = rows_of(piece, {});
  return rule.from_pieces(TypeSpec::of(batch).unbatched().batched(0), pieces);
}

Tree rows_of(const Tree& batch, Share share) {
  if (batch.kind() == Tree::Kind::kTensor) return rows_of(batch.as_tensor(), share);
  if (batch.num_tensors() == 0) return batch;
  if (batch.kind() == Tree::Kind::kExtension && batch.type()->batch_rule() != nullptr) {
    return rows_by_rule(batch, *batch.type()->batch_rule(), share);
  }
  std::vector<Tree> items;
  for (int i = 0; i < batch.size(); ++i) items.push_back(rows_of(batch[i], share));
  return batch.with_items(std::move(items));
}

// For a replica that has had no batch to take the sizes from. Unknown ones are 0.
Tree no_rows(const TypeSpec& spec) {
  Tensors tensors;
  for (const TensorSpec& part : spec.tensor_specs()) {
    Shape shape = part.shape.has_rank() ? part.shape.dims() : Shape{0};
    for (int64_t& size : shape) size = std::max<int64_t>(size, 0);
    tensors.push_back(zeros(shape, part.dtype));
  }
  return spec.pack(tensors);
}

TypeSpec with_any_rows(const TypeSpec& batch) {
  try {
    return batch.unbatched().batched();
  } catch (Error& error) {
    error.add_context("in a dataset to distribute, whose elements must be batches");
    throw;
  }
}

}  // namespace

TreeDataset Strategy::split_batches(const TreeDataset& batches) const {
  const std::vector<TypeSpec> specs(impl_->num_local, with_any_rows(batches.element_spec()));
  const auto start = [batches, specs, strategy = impl_](const data::Stop& stop) -> Pull {
    return [pull = open(batches, stop), specs, strategy]() -> std::optional<Tree> {
      const std::optional<Tree> batch = pull();
      if (!batch) return std::nullopt;
      const EagerScope eager;
      const int64_t rows = count_rows(*batch).item<int32_t>();
      std::vector<Tree> parts;
      for (int i = 0; i < strategy->num_local; ++i) {
        const Tree part = rows_of(*batch, share_of(rows, strategy->first + i, strategy->count));
        // A static shape may still count the rows of the whole batch.
        parts.push_back(specs[i].pack(specs[i].flatten(part)));
      }
      return Tree::tuple(std::move(parts));
    };
  };
  return data::make_dataset(TypeSpec::tuple(specs), batches.cardinality(), start);
}

TreeDataset Strategy::join_datasets(const std::function<TreeDataset(int)>& make) const {
  std::vector<TreeDataset> datasets;
  std::vector<TypeSpec> specs;
  for (int i = 0; i < impl_->num_local; ++i) {
    datasets.push_back(make(impl_->first + i));
    specs.push_back(with_any_rows(datasets[i].element_spec()));
  }
  const auto start = [datasets, specs, strategy = impl_](const data::Stop& stop) -> Pull {
    const EagerScope eager;
    std::vector<Pull> pulls;
    std::vector<Tree> parts;
    for (size_t i = 0; i < datasets.size(); ++i) {
      pulls.push_back(open(datasets[i], stop));
      parts.push_back(no_rows(specs[i]));
    }
    return [pulls, parts, strategy]() mutable -> std::optional<Tree> {
      const EagerScope unrecorded;
      Tensors have_rows;
      for (size_t i = 0; i < pulls.size(); ++i) {
        const std::optional<Tree> batch = pulls[i]();
        parts[i] = batch ? *batch : rows_of(parts[i], {});
        have_rows.push_back(tensor(batch ? 1 : 0));
      }
      const Tensor count = exchange_parts(*strategy, Exchange::kSum, have_rows, {}, "batches")[0];
      if (count.item<int32_t>() == 0) return std::nullopt;
      return Tree::tuple(parts);
    };
  };
  return data::make_dataset(TypeSpec::tuple(specs), kUnknown, start);
}

}  // namespace brook::distribute
