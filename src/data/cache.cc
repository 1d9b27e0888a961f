#include <mutex>
#include <utility>

#include "data/stage.h"

namespace brook {
namespace {

using Elements = std::shared_ptr<const std::vector<Tree>>;

// The first whole pass. Any thread may use it.
class Memory {
 public:
  Elements get() {
    const std::scoped_lock lock(mutex_);
    return elements_;
  }
  void offer(std::vector<Tree> pass) {
    const std::scoped_lock lock(mutex_);
    if (!elements_) elements_ = std::make_shared<std::vector<Tree>>(std::move(pass));
  }

 private:
  std::mutex mutex_;
  Elements elements_;
};

data::Pull replay(Elements elements) {
  return [elements = std::move(elements), next = size_t{0}]() mutable {
    return next < elements->size() ? std::optional((*elements)[next++]) : std::nullopt;
  };
}

data::Pull record(data::Pull input, std::shared_ptr<Memory> memory) {
  return [input = std::move(input), memory = std::move(memory), pass = std::vector<Tree>(),
          is_whole = true]() mutable {
    const bool was_whole = std::exchange(is_whole, false);  // It stays so if the input throws.
    std::optional<Tree> element = input();
    is_whole = was_whole;
    if (is_whole && element) pass.push_back(*element);
    if (is_whole && !element) memory->offer(std::move(pass));
    return element;
  };
}

}  // namespace

TreeDataset TreeDataset::cache() const {
  const auto start = [self = *this, memory = std::make_shared<Memory>()](const data::Stop& stop) {
    const Elements kept = memory->get();
    return kept ? replay(kept) : record(data::open(self, stop), memory);
  };
  return data::make_dataset(element_spec(), cardinality(), start);
}

}  // namespace brook
