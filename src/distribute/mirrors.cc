#include "distribute/mirrors.h"

#include <mutex>
#include <unordered_map>

#include "core/errors.h"
#include "distribute/collectives.h"
#include "distribute/replica.h"
#include "graph/apply.h"
#include "graph/tensor_key.h"

namespace brook::distribute {
namespace {

struct Mirror {
  std::weak_ptr<Object> cell;  // Once it has expired, another variable may have the same key.
  std::shared_ptr<const Strategy::Impl> strategy;
  Aggregation aggregation;
};

struct Table {
  std::mutex mutex;
  std::unordered_map<TensorKey, Mirror, TensorKey::Hash> mirrors;
  size_t size_after_sweep = 0;

  Mirror* find(const Variable& variable) {
    const auto found = mirrors.find(variable.unwatched_handle());
    return found == mirrors.end() || found->second.cell.expired() ? nullptr : &found->second;
  }
};

Table& table() {
  static Table instance;
  return instance;
}

}  // namespace

void add_mirror(const Variable& variable, const std::shared_ptr<const Strategy::Impl>& strategy) {
  const Tensor& handle = variable.unwatched_handle();
  if (handle.is_symbolic()) {
    throw unimplemented("'{}' belongs to a v1::Graph, whose variables cannot be mirrored",
                        variable.name());
  }
  if (strategy->job != nullptr) {
    // Without its name, which may depend on what else a rank has made.
    variable.assign(
        exchange_parts(*strategy, Exchange::kFirst, {variable}, {}, "a new variable")[0]);
  }
  Table& all = table();
  const std::scoped_lock lock(all.mutex);
  if (all.mirrors.size() > 2 * all.size_after_sweep) {
    std::erase_if(all.mirrors, [](const auto& entry) { return entry.second.cell.expired(); });
    all.size_after_sweep = all.mirrors.size();
  }
  all.mirrors[handle] = {*value_of(handle).data<Handle>(), strategy,
                         is_floating(variable.dtype()) ? Aggregation::kMean : Aggregation::kFirst};
}

std::optional<Aggregation> aggregation_of(const Variable& variable,
                                          const Strategy::Impl& strategy) {
  const std::scoped_lock lock(table().mutex);
  const Mirror* mirror = table().find(variable);
  if (mirror == nullptr || mirror->strategy.get() != &strategy) return std::nullopt;
  return mirror->aggregation;
}

void Strategy::set_aggregation(const Variable& variable, Aggregation aggregation) const {
  const std::scoped_lock lock(table().mutex);
  Mirror* mirror = table().find(variable);
  if (mirror == nullptr || mirror->strategy != impl_) {
    throw invalid_argument("variable '{}' was not made in this strategy's scope", variable.name());
  }
  mirror->aggregation = aggregation;
}

}  // namespace brook::distribute

bool brook::is_saved_elsewhere(const Variable& variable) {
  const std::scoped_lock lock(distribute::table().mutex);
  const distribute::Mirror* mirror = distribute::table().find(variable);
  return mirror != nullptr && mirror->strategy->first != 0;
}
