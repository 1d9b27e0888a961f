#include "ops/text/table.h"

#include <algorithm>
#include <mutex>

#include "core/errors.h"
#include "core/print.h"

namespace brook::ops {
namespace {

std::string_view key_bytes(const Value& keys, int64_t i) {
  if (keys.dtype() == DType::kString) return keys.data<std::string>()[i];
  const int size = dtype_size(keys.dtype());
  return {keys.data<char>() + i * size, static_cast<size_t>(size)};
}

void copy_row(Value& to, int64_t to_row, const Value& from, int64_t from_row, int64_t width) {
  copy_elements(to.dtype(), to.mutable_at(to_row * width), from.at(from_row * width), width);
}

void grow(Value& rows, int64_t count) {
  Shape shape = rows.shape();
  shape[0] = count;
  Value larger(rows.dtype(), shape);
  copy_elements(rows.dtype(), larger.mutable_data(), rows.data(), rows.size());
  rows = std::move(larger);
}

}  // namespace

LookupTable::LookupTable(std::string name, Type type)
    : name_(std::move(name)),
      type_(std::move(type)),
      width_(type_.value_shape.num_elements()),
      is_ready_(type_.is_mutable),
      keys_(type_.key, {0}),
      values_(type_.value, Shape{0} + type_.value_shape) {
  if (type_.key != DType::kString && !is_integer(type_.key)) {
    throw invalid_argument("a table's keys must be strings or integers, got {}", type_.key);
  }
}

bool LookupTable::is_ready() const {
  const std::shared_lock lock(mutex_);
  return is_ready_;
}

int64_t LookupTable::size() const {
  const std::shared_lock lock(mutex_);
  return std::ssize(rows_);
}

Value LookupTable::find(const Value& keys, const Value& fallback) const {
  check_keys(keys);
  const Shape shape = keys.shape() + type_.value_shape;
  const bool is_shared = fallback.shape() == type_.value_shape;
  if (fallback.dtype() != type_.value || (!is_shared && fallback.shape() != shape)) {
    throw invalid_argument("the default for table '{}' must be {} of shape {} or {}, got {}", name_,
                           type_.value, type_.value_shape, shape, fallback);
  }
  const std::shared_lock lock(mutex_);
  if (!is_ready_)
    throw failed_precondition("table '{}' is not initialized: run its initializer first", name_);
  Value out(type_.value, shape);
  for (int64_t i = 0; i < keys.size(); ++i) {
    if (const auto found = rows_.find(key_bytes(keys, i)); found != rows_.end()) {
      copy_row(out, i, values_, found->second, width_);
    } else {
      copy_row(out, i, fallback, is_shared || !type_.is_mutable ? 0 : i, width_);
    }
  }
  return out;
}

LookupTable::Entries LookupTable::entries() const {
  const std::shared_lock lock(mutex_);
  if (!is_ready_) throw aborted("table '{}' is not initialized: run its initializer first", name_);
  const Shape count = {std::ssize(rows_)};
  return {keys_.view(0, count).clone(), values_.view(0, count + type_.value_shape).clone()};
}

void LookupTable::initialize(const Value& keys, const Value& values) {
  if (type_.is_mutable)
    throw invalid_argument("table '{}' is mutable, and takes no initializer", name_);
  check_entries(keys, values);
  if (keys.size() == 0) throw invalid_argument("table '{}' needs at least one key", name_);
  const std::unique_lock lock(mutex_);
  if (is_ready_) {
    if (std::ssize(rows_) == keys.size()) return;
    throw failed_precondition("table '{}' is already initialized, with other entries", name_);
  }
  rows_.clear();
  rows_.reserve(keys.size());
  for (int64_t i = 0; i < keys.size(); ++i) {
    const auto [row, is_new] = row_for(keys, i);
    if (is_new) {
      copy_row(values_, row, values, i, width_);
    } else if (!values_.view(row, {}).is_identical_to(values.view(i, {}))) {
      rows_.clear();
      throw failed_precondition("key {} of table '{}' has two values, {} and {}",
                                element_to_string(keys, i), name_, element_to_string(values_, row),
                                element_to_string(values, i));
    }
  }
  is_ready_ = true;
}

void LookupTable::insert(const Value& keys, const Value& values, bool clear_first) {
  check_entries(keys, values);
  check_mutable();
  const std::unique_lock lock(mutex_);
  if (clear_first) rows_.clear();
  for (int64_t i = 0; i < keys.size(); ++i)
    copy_row(values_, row_for(keys, i).first, values, i, width_);
}

void LookupTable::remove(const Value& keys) {
  check_keys(keys);
  check_mutable();
  const std::unique_lock lock(mutex_);
  for (int64_t i = 0; i < keys.size(); ++i) {
    const auto found = rows_.find(key_bytes(keys, i));
    if (found == rows_.end()) continue;
    const int64_t hole = found->second;
    rows_.erase(found);
    const int64_t last = std::ssize(rows_);
    if (hole == last) continue;
    rows_.find(key_bytes(keys_, last))->second = hole;
    copy_row(keys_, hole, keys_, last, 1);
    copy_row(values_, hole, values_, last, width_);
  }
}

void LookupTable::check_keys(const Value& keys) const {
  if (keys.dtype() == type_.key) return;
  throw invalid_argument("table '{}' has keys of {}, got {}", name_, type_.key, keys.dtype());
}

void LookupTable::check_entries(const Value& keys, const Value& values) const {
  check_keys(keys);
  const Shape shape = keys.shape() + type_.value_shape;
  if (values.dtype() == type_.value && values.shape() == shape) return;
  throw invalid_argument("the values for table '{}' must be {}{}, got {}", name_, type_.value,
                         shape, values);
}

void LookupTable::check_mutable() const {
  if (!type_.is_mutable)
    throw unimplemented("table '{}' is constant: only a mutable one can change", name_);
}

std::pair<int64_t, bool> LookupTable::row_for(const Value& keys, int64_t i) {
  const int64_t count = std::ssize(rows_);
  if (count == keys_.size()) {
    const int64_t capacity = std::max(2 * count, keys.size());
    grow(values_, capacity);
    grow(keys_, capacity);
  }
  const auto [entry, is_new] = rows_.try_emplace(std::string(key_bytes(keys, i)), count);
  if (is_new) copy_row(keys_, count, keys, i, 1);
  return {entry->second, is_new};
}

}  // namespace brook::ops
