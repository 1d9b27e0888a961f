// The datasets that a pipeline starts from, and those that join others.

#include <algorithm>
#include <exception>
#include <utility>

#include "core/errors.h"
#include "data/stage.h"
#include "frontend/types/node.h"

namespace brook {

using data::make_dataset;
using data::Pull;
using data::Stop;

namespace {

// `count` elements, each made from its number.
TreeDataset numbered(TypeSpec spec, int64_t count, const std::function<Tree(int64_t)>& element) {
  return make_dataset(std::move(spec), count, [=](const Stop&) -> Pull {
    return [=, next = int64_t{0}]() mutable {
      return next < count ? std::optional(element(next++)) : std::nullopt;
    };
  });
}

int64_t count_steps(int64_t start, int64_t stop, int64_t step) {
  if (step == 0) throw invalid_argument("the step of a range must not be 0");
  if (step > 0 ? start >= stop : start <= stop) return 0;
  const auto [low, high] = std::minmax(start, stop);
  const uint64_t distance = static_cast<uint64_t>(high) - static_cast<uint64_t>(low);
  const uint64_t stride = step > 0 ? static_cast<uint64_t>(step) : 0 - static_cast<uint64_t>(step);
  return static_cast<int64_t>(std::min<uint64_t>((distance - 1) / stride + 1, INT64_MAX));
}

// All inputs advance even if one throws, so that they stay in step.
std::optional<Tree> pull_each(const std::vector<Pull>& inputs) {
  std::vector<Tree> items;
  std::exception_ptr failure;
  for (const Pull& input : inputs) {
    try {
      std::optional<Tree> item = input();
      if (!item) break;
      items.push_back(std::move(*item));
    } catch (const std::exception&) {
      if (!failure) failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
  if (items.size() < inputs.size()) return std::nullopt;
  return Tree::tuple(std::move(items));
}

}  // namespace

TreeDataset TreeDataset::from_tensors(const Tree& element) {
  if (std::ranges::any_of(element.flatten(), &Tensor::is_symbolic)) {
    throw failed_precondition("a dataset cannot hold symbolic tensors; make it outside the trace");
  }
  return numbered(TypeSpec::of(element), 1, [element](int64_t) { return element; });
}

TreeDataset TreeDataset::from_slices(const Tree& batch) { return from_tensors(batch).unbatch(); }

TreeDataset TreeDataset::range(int64_t start, int64_t stop, int64_t step) {
  return numbered({DType::kInt64, {}}, count_steps(start, stop, step), [=](int64_t i) {
    // Unsigned, since only the sum is sure to fit.
    const uint64_t offset = static_cast<uint64_t>(i) * static_cast<uint64_t>(step);
    return tensor(static_cast<int64_t>(static_cast<uint64_t>(start) + offset));
  });
}

TreeDataset TreeDataset::from_generator(std::function<Generator()> start, const TypeSpec& spec) {
  return make_dataset(spec, kUnknown, [start = std::move(start), spec](const Stop&) -> Pull {
    return [generator = start(), spec]() -> std::optional<Tree> {
      const std::optional<Tree> element = generator();
      if (!element) return std::nullopt;
      return spec.pack(types::flatten_as(spec, *element, "the generator's element"));
    };
  });
}

TreeDataset TreeDataset::zip(const std::vector<TreeDataset>& datasets) {
  if (datasets.empty()) throw invalid_argument("there must be at least one dataset to zip");
  std::vector<TypeSpec> specs;
  int64_t count = kInfinite;
  for (const TreeDataset& dataset : datasets) {
    specs.push_back(dataset.element_spec());
    const int64_t own = dataset.cardinality();
    if (own != kInfinite) count = count == kInfinite ? own : std::min(count, own);
  }
  return make_dataset(TypeSpec::tuple(specs), count, [datasets](const Stop& stop) -> Pull {
    std::vector<Pull> inputs;
    for (const TreeDataset& dataset : datasets) inputs.push_back(open(dataset, stop));
    return [inputs = std::move(inputs)] { return pull_each(inputs); };
  });
}

TreeDataset TreeDataset::enumerate(int64_t start) const {
  const TreeDataset pairs = zip({range(start, INT64_MAX), *this});
  return make_dataset(pairs.element_spec(), cardinality(), pairs.impl().start);
}

TreeDataset TreeDataset::concatenate(const TreeDataset& other) const {
  const std::optional<TypeSpec> spec = element_spec().common_supertype(other.element_spec());
  if (!spec) {
    throw invalid_argument("cannot concatenate datasets of {} and of {}", element_spec(),
                           other.element_spec());
  }
  int64_t count = std::min(cardinality(), other.cardinality());  // Infinite, before unknown.
  if (count >= 0 && __builtin_add_overflow(cardinality(), other.cardinality(), &count)) {
    count = kUnknown;
  }
  return make_dataset(*spec, count, [self = *this, other](const Stop& stop) -> Pull {
    return [first = open(self, stop), second = open(other, stop)] {
      std::optional<Tree> element = first();
      return element ? element : second();
    };
  });
}

Dataset<Tensor> data::range(int64_t stop) { return range(0, stop); }

Dataset<Tensor> data::range(int64_t start, int64_t stop, int64_t step) {
  return Dataset<Tensor>(TreeDataset::range(start, stop, step));
}

}  // namespace brook
