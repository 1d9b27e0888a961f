// The stages that choose which elements come, and in which order.

#include <algorithm>
#include <random>
#include <utility>

#include "brook/random.h"
#include "core/errors.h"
#include "data/stage.h"
#include "graph/trace.h"

namespace brook {

using data::make_dataset;
using data::Pull;
using data::Stop;

namespace {

// Leaves out `first` elements, then gives one and leaves out `gap`, over and over.
TreeDataset strided(const TreeDataset& input, int64_t first, int64_t gap) {
  int64_t count = input.cardinality();
  if (count >= 0) count = count <= first ? 0 : (count - first - 1) / (gap + 1) + 1;
  return make_dataset(input.element_spec(), count, [=](const Stop& stop) -> Pull {
    return [pull = open(input, stop), to_skip = first, gap]() mutable -> std::optional<Tree> {
      while (to_skip > 0) {
        --to_skip;  // An element that throws counts too.
        if (!pull()) return std::nullopt;
      }
      to_skip = gap;
      return pull();
    };
  });
}

uint64_t draw_seed() {
  const EagerScope eager;
  return static_cast<uint64_t>(random::uniform(Shape(), {.dtype = DType::kFloat64}).item<double>() *
                               0x1p53);
}

// The standard fixes the numbers of the engine, but not those of its distributions.
class Shuffler {
 public:
  Shuffler(Pull input, int64_t capacity, uint64_t seed, uint64_t pass)
      : input_(std::move(input)), capacity_(capacity) {
    std::seed_seq words = {seed & UINT32_MAX, seed >> 32, pass & UINT32_MAX, pass >> 32};
    engine_.seed(words);
  }

  std::optional<Tree> operator()() {
    while (std::ssize(buffer_) < capacity_) {
      std::optional<Tree> element = input_();
      if (!element) break;
      buffer_.push_back(std::move(*element));
    }
    if (buffer_.empty()) return std::nullopt;
    std::swap(buffer_[engine_() % buffer_.size()], buffer_.back());
    Tree chosen = std::move(buffer_.back());
    buffer_.pop_back();
    return chosen;
  }

 private:
  Pull input_;
  int64_t capacity_;
  std::mt19937_64 engine_;
  std::vector<Tree> buffer_;
};

int64_t repeated_count(int64_t own, int64_t times) {
  if (own == 0 || times == 0) return 0;
  if (own < 0) return own;
  if (times < 0) return TreeDataset::kInfinite;
  return own > INT64_MAX / times ? kUnknown : own * times;
}

}  // namespace

TreeDataset TreeDataset::shuffle(int64_t buffer_size, const ShuffleOptions& options) const {
  data::require_positive(buffer_size, "the size of a shuffle's buffer");
  const uint64_t seed = options.seed ? *options.seed : draw_seed();
  const auto passes = std::make_shared<std::atomic<uint64_t>>(0);
  const uint64_t step = options.reshuffle_each_iteration ? 1 : 0;
  return make_dataset(element_spec(), cardinality(), [=, self = *this](const Stop& stop) -> Pull {
    return Shuffler(open(self, stop), buffer_size, seed, passes->fetch_add(step));
  });
}

TreeDataset TreeDataset::repeat(int64_t count) const {
  const auto start = [self = *this, count](const Stop& stop) -> Pull {
    return [self, &stop, left = count, pass = Pull()]() mutable -> std::optional<Tree> {
      while (true) {
        if (std::optional<Tree> element = pass ? pass() : std::nullopt) return element;
        if (left == 0) return std::nullopt;
        if (left > 0) --left;
        pass = open(self, stop);
        std::optional<Tree> first = pass();
        if (first || left < 0) return first;  // Or an empty pass would be repeated forever.
      }
    };
  };
  return make_dataset(element_spec(), repeated_count(cardinality(), count), start);
}

TreeDataset TreeDataset::take(int64_t count) const {
  if (count < 0) return *this;
  const int64_t known = cardinality() == kInfinite ? count : std::min(count, cardinality());
  return make_dataset(element_spec(), known, [self = *this, count](const Stop& stop) -> Pull {
    return [input = open(self, stop), left = count]() mutable {
      return left-- > 0 ? input() : std::nullopt;
    };
  });
}

TreeDataset TreeDataset::skip(int64_t count) const {
  return count < 0 ? take(0) : strided(*this, count, 0);
}

TreeDataset TreeDataset::shard(int64_t num_shards, int64_t index) const {
  data::require_positive(num_shards, "the number of shards");
  if (index < 0 || index >= num_shards) {
    throw invalid_argument("there is no shard {} among {}", index, num_shards);
  }
  return strided(*this, index, num_shards - 1);
}

}  // namespace brook
