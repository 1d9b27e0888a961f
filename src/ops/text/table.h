#pragma once

#include <cstdint>
#include <functional>
#include <shared_mutex>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>

#include "core/value.h"

namespace brook::ops {

// A hash table from strings or integers to tensors of one shape. A constant table is filled once; a
// mutable one starts empty and ready. Every method checks its arguments. Thread-safe.
class LookupTable : public Object {
 public:
  static constexpr std::string_view kKind = "lookup table";

  struct Type {
    DType key;
    DType value;
    Shape value_shape;
    bool is_mutable;
    bool operator==(const Type&) const = default;
  };
  using Entries = std::pair<Value, Value>;  // Keys, and a value for each.

  LookupTable(std::string name, Type type);
  std::string_view kind() const override { return kKind; }

  const Type& type() const { return type_; }
  bool is_ready() const;
  int64_t size() const;

  // `fallback` is one value, or one for each key; of those a constant table uses only the first, as
  // in TensorFlow. Throws kFailedPrecondition unless the table is ready.
  Value find(const Value& keys, const Value& fallback) const;
  Entries entries() const;

  // Fills a constant table, unless it is ready. Throws kFailedPrecondition, with the table
  // unchanged, if a key has two values or the table is ready with another number of keys.
  void initialize(const Value& keys, const Value& values);
  // These throw kUnimplemented for a constant table. Of a key's values, the last counts.
  void insert(const Value& keys, const Value& values, bool clear_first);
  void remove(const Value& keys);

 private:
  struct KeyHash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  void check_keys(const Value& keys) const;
  void check_entries(const Value& keys, const Value& values) const;
  void check_mutable() const;
  // The row of key `i`, and whether it is new.
  std::pair<int64_t, bool> row_for(const Value& keys, int64_t i);

  const std::string name_;
  const Type type_;
  const int64_t width_;
  mutable std::shared_mutex mutex_;
  bool is_ready_;
  std::unordered_map<std::string, int64_t, KeyHash, std::equal_to<>> rows_;  // By a key's bytes.
  // The first `rows_.size()` rows are in use.
  Value keys_;
  Value values_;
};

}  // namespace brook::ops
