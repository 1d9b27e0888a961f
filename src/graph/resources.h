#pragma once

// State that outlives a run.

#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "core/function_ref.h"
#include "core/value.h"

namespace brook {

// The storage of a resource or ref variable. It is copy-on-write: a value that was read never
// changes afterwards. Thread-safe.
class VariableCell : public Object {
 public:
  static constexpr std::string_view kKind = "variable";

  VariableCell(std::string name, DType dtype, PartialShape declared_shape);
  std::string_view kind() const override { return kKind; }

  const std::string& name() const { return name_; }
  DType dtype() const { return dtype_; }
  const PartialShape& declared_shape() const { return declared_shape_; }
  bool is_initialized() const;
  // Changes with every write, so that what was derived from the value can be kept until then.
  uint64_t version() const;

  // Throws kFailedPrecondition if the variable has no value.
  Value read() const;
  // Throws kInvalidArgument for another dtype. An undefined value makes it uninitialized again.
  void assign(Value value);
  // Calls `change` on the value, which is unique, with the variable locked. Throws as `read` does.
  void update(FunctionRef<void(Value&)> change);
  // The same for several variables at once; `values[i]` belongs to `cells[i]`, which may repeat.
  static void update(std::span<VariableCell* const> cells,
                     FunctionRef<void(std::span<Value* const> values)> change);

 private:
  void require_value() const;

  const std::string name_;
  const DType dtype_;
  const PartialShape declared_shape_;
  mutable std::mutex mutex_;
  Value value_;
  uint64_t version_ = 0;
};

// The named objects of one session, or of eager execution. Thread-safe.
class Resources {
 public:
  Resources();
  ~Resources();

  // The object under `key`, which `make` creates the first time. Start a key with the kind of
  // object, so that kinds never clash.
  Handle find_or_create(const std::string& key, FunctionRef<Handle()> make);
  // Null if there is none.
  Handle find(const std::string& key) const;
  // Handles that exist keep their object alive.
  void erase(const std::string& key);
  void clear();

 private:
  struct Table;
  std::unique_ptr<Table> table_;
};

}  // namespace brook
