#include "runtime/compiled_request.h"

#include <algorithm>

namespace brook {
namespace {

constexpr int64_t kFirstPatience = 16;

}  // namespace

bool CompiledRequest::deserves_special(const std::vector<Shape>& shapes) {
  repeats_ = shapes == last_shapes_ ? repeats_ + 1 : 1;
  last_shapes_ = shapes;
  return repeats_ > patience_;
}

std::shared_ptr<Executable> CompiledRequest::program_for(std::span<const Value> feeds,
                                                         Compile compile) {
  std::unique_lock lock(mutex_);
  if (special_ != nullptr) {
    const compile::Assumptions& assumptions = special_->program().assumptions;
    if (!assumptions.hold_for_variables()) {
      special_ = nullptr;  // It holds their old values.
    } else if (assumptions.hold_for(feeds)) {
      repeats_ = 0;
      return special_;
    }
  }
  std::vector<Shape> shapes;
  for (const Value& feed : feeds) shapes.push_back(feed.shape());
  const bool is_special = deserves_special(shapes);
  if (!is_special && general_ != nullptr) return general_;

  lock.unlock();
  auto executable = std::make_shared<Executable>(
      compile(is_special ? std::optional<std::span<const Shape>>(shapes) : std::nullopt));
  lock.lock();
  if (!is_special) return general_ = executable;
  repeats_ = 0;
  patience_ = std::max(kFirstPatience, 4 * patience_);
  return special_ = executable;
}

}  // namespace brook
