#include "graph/resources.h"

#include <algorithm>
#include <unordered_map>
#include <vector>

#include "core/errors.h"
#include "core/print.h"

namespace brook {

VariableCell::VariableCell(std::string name, DType dtype, PartialShape declared_shape)
    : name_(std::move(name)), dtype_(dtype), declared_shape_(std::move(declared_shape)) {}

bool VariableCell::is_initialized() const {
  const std::scoped_lock lock(mutex_);
  return value_.defined();
}

uint64_t VariableCell::version() const {
  const std::scoped_lock lock(mutex_);
  return version_;
}

void VariableCell::require_value() const {
  if (value_.defined()) return;
  throw failed_precondition("variable '{}' has no value: run its initializer or restore it first",
                            printable(name_));
}

Value VariableCell::read() const {
  const std::scoped_lock lock(mutex_);
  require_value();
  return value_;
}

void VariableCell::assign(Value value) {
  if (value.defined() && value.dtype() != dtype_) {
    throw invalid_argument("cannot assign a {} value to variable '{}', which is {}", value.dtype(),
                           printable(name_), dtype_);
  }
  const std::scoped_lock lock(mutex_);
  std::swap(value_, value);
  ++version_;
}

void VariableCell::update(FunctionRef<void(Value&)> change) {
  const std::scoped_lock lock(mutex_);
  require_value();
  value_.make_unique();
  ++version_;
  change(value_);
}

void VariableCell::update(std::span<VariableCell* const> cells,
                          FunctionRef<void(std::span<Value* const> values)> change) {
  // Locking in the order of their addresses rules out a deadlock.
  std::vector<VariableCell*> distinct(cells.begin(), cells.end());
  std::ranges::sort(distinct);
  distinct.erase(std::ranges::unique(distinct).begin(), distinct.end());
  std::vector<std::unique_lock<std::mutex>> locks;
  locks.reserve(distinct.size());
  for (VariableCell* cell : distinct) locks.emplace_back(cell->mutex_);

  SmallVector<Value*, 8> values;
  for (VariableCell* cell : cells) {
    cell->require_value();
    cell->value_.make_unique();
    ++cell->version_;
    values.push_back(&cell->value_);
  }
  change(values);
}

struct Resources::Table {
  std::recursive_mutex mutex;  // Making one object may need another.
  std::unordered_map<std::string, Handle> objects;
};

Resources::Resources() : table_(std::make_unique<Table>()) {}
Resources::~Resources() = default;

Handle Resources::find_or_create(const std::string& key, FunctionRef<Handle()> make) {
  const std::scoped_lock lock(table_->mutex);
  if (Handle found = find(key)) return found;
  Handle made = make();
  return table_->objects[key] = std::move(made);
}

Handle Resources::find(const std::string& key) const {
  const std::scoped_lock lock(table_->mutex);
  const auto found = table_->objects.find(key);
  return found == table_->objects.end() ? nullptr : found->second;
}

void Resources::erase(const std::string& key) {
  const std::scoped_lock lock(table_->mutex);
  table_->objects.erase(key);
}

void Resources::clear() {
  const std::scoped_lock lock(table_->mutex);
  table_->objects.clear();
}

}  // namespace brook
