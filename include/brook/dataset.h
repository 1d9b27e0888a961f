#pragma once

// Input pipelines. See docs/datasets.md.
//
//     auto scale = [](const Tensor& x, const Tensor& y) { return std::tuple(x / 255, y); };
//     auto examples = data::from_slices(std::tuple(images, labels));
//     auto batches = examples.shuffle(1000).map(scale).batch(32).prefetch(2);
//     for (const auto& [x, y] : batches) step(x, y);

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include "brook/function.h"

namespace brook {

struct ShuffleOptions {
  /// By default one is drawn at random, which `set_seed` makes repeatable.
  std::optional<uint64_t> seed = {};
  /// Whether each pass over the dataset has an order of its own.
  bool reshuffle_each_iteration = true;
};

struct BatchOptions {
  /// Whether to leave out a last batch that is not full. The batch size is then static.
  bool drop_remainder = false;
};

struct PaddedBatchOptions {
  /// For each tensor of an element, in flat order, the shape to pad it to. An unknown size, and all
  /// sizes by default, become the largest in the batch.
  std::vector<PartialShape> shapes = {};
  /// The scalars to pad with, likewise, or one for all. By default zero, false or the empty string.
  std::vector<Operand> values = {};
  bool drop_remainder = false;
};

/// A dataset without the C++ type of its elements; see `Dataset`. It is an immutable description:
/// nothing is computed until an iterator asks, and every iterator starts from the beginning.
///
/// Methods throw `kInvalidArgument` for a bad count, or for elements that they cannot handle.
class BROOK_API TreeDataset {
 public:
  /// One pass over a dataset. Copies share the position, and any thread may advance it. With the
  /// last copy, the threads that it started are stopped and joined.
  class BROOK_API Iterator {
   public:
    /// Empty at the end, and ever after. Throws what making the element threw; the next call goes
    /// on with the element after that.
    std::optional<Tree> next() const;
    const TypeSpec& element_spec() const;

   private:
    friend class TreeDataset;
    struct State;
    explicit Iterator(std::shared_ptr<State> state) : state_(std::move(state)) {}

    std::shared_ptr<State> state_;
  };

  /// Gives the next element, or nothing at the end.
  using Generator = std::function<std::optional<Tree>()>;
  using Mapping = std::function<Tree(const Tree&)>;
  static constexpr int64_t kInfinite = -2;

  /// One element, or one for each row of `batch`; see brook/batch.h.
  static TreeDataset from_tensors(const Tree& element);
  static TreeDataset from_slices(const Tree& batch);
  /// int64 scalars from `start` up to, or down to, just before `stop`.
  static TreeDataset range(int64_t start, int64_t stop, int64_t step = 1);
  /// Each pass calls `start` for a generator, whose elements must fit `spec`.
  static TreeDataset from_generator(std::function<Generator()> start, const TypeSpec& spec);
  /// Tuples of one element of each, until one ends.
  static TreeDataset zip(const std::vector<TreeDataset>& datasets);

  /// `function` is traced, once and now, so it sees symbolic tensors.
  TreeDataset map(const Mapping& function) const;
  /// Keeps the elements for which `predicate`, traced likewise, gives a true bool scalar.
  TreeDataset filter(const Mapping& predicate) const;
  /// Draws each element at random from the next `buffer_size`.
  TreeDataset shuffle(int64_t buffer_size, const ShuffleOptions& options = {}) const;
  TreeDataset batch(int64_t size, const BatchOptions& options = {}) const;
  /// Batches elements whose tensors differ in their sizes, by padding the end of each axis.
  TreeDataset padded_batch(int64_t size, const PaddedBatchOptions& options = {}) const;
  TreeDataset unbatch() const;
  /// For these three, a negative count stands for no end. Repeating nothing gives nothing.
  TreeDataset repeat(int64_t count = -1) const;
  TreeDataset take(int64_t count) const;
  TreeDataset skip(int64_t count) const;
  /// Every `num_shards`th element, from number `index` on.
  TreeDataset shard(int64_t num_shards, int64_t index) const;
  /// Tuples of an int64 scalar, which counts from `start`, and the element.
  TreeDataset enumerate(int64_t start = 0) const;
  /// The elements of `other`, which may differ from these only in shapes, follow.
  TreeDataset concatenate(const TreeDataset& other) const;
  /// Has a thread make up to `buffer_size` elements ahead. Their order stays.
  TreeDataset prefetch(int64_t buffer_size) const;
  /// Keeps the elements of the first pass that ends without an error, and gives those from then on.
  TreeDataset cache() const;

  const TypeSpec& element_spec() const;
  /// The number of elements, `kInfinite`, or `kUnknown` if only a pass can tell.
  int64_t cardinality() const;
  Iterator iterator() const;

  /// The representation, for the library's own use.
  struct Impl;
  explicit TreeDataset(std::shared_ptr<const Impl> impl) : impl_(std::move(impl)) {}
  const Impl& impl() const { return *impl_; }

 private:
  std::shared_ptr<const Impl> impl_;
};

namespace detail {

/// Calls `function` on an element, or on the items of a tuple.
template <class F, class T>
decltype(auto) call_on_element(F& function, const T& element) {
  if constexpr (std::is_invocable_v<F&, const T&>) {
    return function(element);
  } else {
    return std::apply(function, element);
  }
}

}  // namespace detail

/// A sequence of values of type `T`, for a range-based `for`. Its methods are those of
/// `TreeDataset`. A function for `map` or `filter` takes an element, or the items of a tuple.
template <Structured T>
class Dataset {
 public:
  struct End {};
  class Cursor {
   public:
    explicit Cursor(TreeDataset::Iterator source) : source_(std::move(source)) { ++*this; }
    const T& operator*() const { return *element_; }
    Cursor& operator++() {
      element_.reset();
      if (const std::optional<Tree> next = source_.next()) element_ = from_tree<T>(*next);
      return *this;
    }
    bool operator==(End) const { return !element_; }

   private:
    TreeDataset::Iterator source_;
    std::optional<T> element_;
  };

  explicit Dataset(TreeDataset trees) : trees_(std::move(trees)) {}
  const TreeDataset& trees() const { return trees_; }

  template <class F>
  auto map(F function) const {
    using Result = std::decay_t<decltype(detail::call_on_element(function, std::declval<T>()))>;
    return Dataset<Result>(trees_.map(on_trees(function)));
  }
  template <class F>
  Dataset filter(F predicate) const {
    return Dataset(trees_.filter(on_trees(predicate)));
  }
  Dataset shuffle(int64_t buffer_size, const ShuffleOptions& options = {}) const {
    return Dataset(trees_.shuffle(buffer_size, options));
  }
  Dataset batch(int64_t size, const BatchOptions& options = {}) const {
    return Dataset(trees_.batch(size, options));
  }
  Dataset padded_batch(int64_t size, const PaddedBatchOptions& options = {}) const {
    return Dataset(trees_.padded_batch(size, options));
  }
  Dataset unbatch() const { return Dataset(trees_.unbatch()); }
  Dataset repeat(int64_t count = -1) const { return Dataset(trees_.repeat(count)); }
  Dataset take(int64_t count) const { return Dataset(trees_.take(count)); }
  Dataset skip(int64_t count) const { return Dataset(trees_.skip(count)); }
  Dataset shard(int64_t num_shards, int64_t index) const {
    return Dataset(trees_.shard(num_shards, index));
  }
  auto enumerate(int64_t start = 0) const {
    return Dataset<std::tuple<Tensor, T>>(trees_.enumerate(start));
  }
  Dataset concatenate(const Dataset& other) const {
    return Dataset(trees_.concatenate(other.trees_));
  }
  Dataset prefetch(int64_t buffer_size) const { return Dataset(trees_.prefetch(buffer_size)); }
  Dataset cache() const { return Dataset(trees_.cache()); }

  const TypeSpec& element_spec() const { return trees_.element_spec(); }
  int64_t cardinality() const { return trees_.cardinality(); }
  /// Starts a pass.
  Cursor begin() const { return Cursor(trees_.iterator()); }
  End end() const { return {}; }

 private:
  template <class F>
  static TreeDataset::Mapping on_trees(F& function) {
    return [&function](const Tree& element) {
      return to_tree(detail::call_on_element(function, from_tree<T>(element)));
    };
  }

  TreeDataset trees_;
};

namespace data {

template <Structured T>
Dataset<T> from_tensors(const T& element) {
  return Dataset<T>(TreeDataset::from_tensors(to_tree(element)));
}
template <Structured T>
Dataset<T> from_slices(const T& batch) {
  return Dataset<T>(TreeDataset::from_slices(to_tree(batch)));
}
BROOK_API Dataset<Tensor> range(int64_t stop);
BROOK_API Dataset<Tensor> range(int64_t start, int64_t stop, int64_t step = 1);

/// `generator()` gives a `std::optional<T>` that fits `spec`, or nothing at the end. Each pass
/// calls a copy of its own, so a `mutable` lambda starts over.
template <class F>
auto from_generator(F generator, const TypeSpec& spec) {
  using T = typename std::invoke_result_t<F&>::value_type;
  const auto start = [generator = std::move(generator)]() -> TreeDataset::Generator {
    return [own = generator]() mutable {
      const std::optional<T> element = own();
      return element ? std::optional<Tree>(to_tree(*element)) : std::nullopt;
    };
  };
  return Dataset<T>(TreeDataset::from_generator(start, spec));
}

template <class... Ts>
Dataset<std::tuple<Ts...>> zip(const Dataset<Ts>&... datasets) {
  return Dataset<std::tuple<Ts...>>(TreeDataset::zip({datasets.trees()...}));
}

}  // namespace data
}  // namespace brook
