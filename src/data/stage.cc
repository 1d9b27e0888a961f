#include "data/stage.h"

#include <mutex>
#include <utility>

#include "core/errors.h"
#include "graph/trace.h"

namespace brook {
namespace data {

void Stop::check() const {
  if (is_requested_) throw cancelled("the iterator is being destroyed");
  if (outer_ != nullptr) outer_->check();
}

TreeDataset make_dataset(TypeSpec spec, int64_t cardinality, Start start) {
  return TreeDataset(std::make_shared<TreeDataset::Impl>(
      TreeDataset::Impl{std::move(spec), cardinality, std::move(start)}));
}

// A pass begins with its first element, and lets go of its buffers and threads after its last.
Pull open(const TreeDataset& dataset, const Stop& stop) {
  return [dataset, &stop, pull = Pull(), has_ended = false]() mutable -> std::optional<Tree> {
    if (has_ended) return std::nullopt;
    stop.check();
    if (!pull) pull = dataset.impl().start(stop);
    std::optional<Tree> element = pull();
    has_ended = !element;
    if (has_ended) pull = nullptr;
    return element;
  };
}

void require_positive(int64_t count, std::string_view what) {
  if (count < 1) throw invalid_argument("{} must be 1 or more, got {}", what, count);
}

}  // namespace data

struct TreeDataset::Iterator::State {
  explicit State(const TreeDataset& dataset)
      : spec(dataset.element_spec()), pull(data::open(dataset, never)) {}

  const TypeSpec spec;
  const data::Stop never;
  std::mutex mutex;
  data::Pull pull;
};

std::optional<Tree> TreeDataset::Iterator::next() const {
  const EagerScope eager;
  const std::scoped_lock lock(state_->mutex);
  return state_->pull();
}

const TypeSpec& TreeDataset::Iterator::element_spec() const { return state_->spec; }

const TypeSpec& TreeDataset::element_spec() const { return impl_->spec; }

int64_t TreeDataset::cardinality() const { return impl_->cardinality; }

TreeDataset::Iterator TreeDataset::iterator() const {
  return Iterator(std::make_shared<Iterator::State>(*this));
}

}  // namespace brook
