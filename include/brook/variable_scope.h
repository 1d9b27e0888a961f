#pragma once

// Variables that are found by name, so that code which is run twice can share them.
//
//     Tensor dense(const Tensor& x, const std::string& name) {
//       VariableScope scope(name, {.reuse = Reuse::kAuto});
//       return matmul(x, get_variable("w", {x.dim(-1), 32}));   // "name/w", made once
//     }

#include <functional>
#include <memory>
#include <optional>
#include <source_location>
#include <string>
#include <vector>

#include "brook/initializers.h"
#include "brook/module.h"

namespace brook {

/// What `get_variable` does with a name. Outside a trace, it is always `kAuto`.
enum class Reuse {
  kNo,    ///< Makes a variable; throws if there is one. As an option: as the enclosing scope does.
  kYes,   ///< Returns the variable; throws if there is none.
  kAuto,  ///< Returns the variable, after making it if there is none.
};

/// What `get_variable` gives. Usually that is a variable, to which it converts. Under a partitioner
/// it is several that read as one, and a custom getter may give any tensor. It is an operand of any
/// op.
class BROOK_API Weight {
 public:
  Weight(Variable variable);
  Weight(Tensor value);
  /// `parts` joined along `axis`.
  Weight(std::vector<Variable> parts, int axis);

  bool is_variable() const { return !parts_.empty() && !is_partitioned(); }
  bool is_partitioned() const { return axis_.has_value(); }
  /// Throws `kFailedPrecondition` unless `is_variable()`.
  const Variable& variable() const;
  operator Variable() const { return variable(); }
  /// The variables that it consists of: one, several or none.
  const std::vector<Variable>& parts() const { return parts_; }
  /// The axis along which the parts are joined, if it is partitioned.
  std::optional<int> axis() const { return axis_; }

  /// That of the whole, with its scopes; empty for a tensor.
  std::string name() const;
  DType dtype() const;
  PartialShape shape() const;

  Tensor read() const;
  operator Tensor() const { return read(); }
  /// Reads only the rows at `indices`, so that each part gets a sparse gradient.
  Tensor gather(const Operand& indices) const;
  void assign(const Operand& value) const;

 private:
  std::vector<Variable> parts_;
  std::optional<int> axis_;
  Tensor value_;
};

/// Gives the number of parts along each axis of a variable. At most one may be above 1.
using Partitioner = std::function<std::vector<int64_t>(const Shape&, DType)>;
/// `count` parts of nearly equal size, or one for each index if `axis` is shorter than that.
BROOK_API Partitioner fixed_size_partitioner(int64_t count, int axis = 0);
/// The fewest parts of at most `max_bytes` each, or of one index each if that is more.
BROOK_API Partitioner variable_axis_size_partitioner(int64_t max_bytes, int axis = 0);

struct VariableRequest;
using Getter = std::function<Weight(const VariableRequest&)>;
/// Stands between `get_variable` and the store: it may change the request before it calls `next`,
/// and the result afterwards.
using CustomGetter = std::function<Weight(const Getter& next, const VariableRequest&)>;

/// What is left empty comes from the current scope.
struct GetVariableOptions {
  std::optional<DType> dtype = {};
  /// By default Glorot uniform for floats, and zeros for integers and bools.
  Initializer initializer = {};
  /// In place of an initializer. It also gives the shape and the dtype.
  Tensor initial_value = {};
  Regularizer regularizer = {};
  bool trainable = true;
  std::string caching_device = {};
  Partitioner partitioner = {};
  std::optional<bool> use_resource = {};
  CustomGetter custom_getter = {};
  Constraint constraint = {};
  /// The place that errors name; by default the caller's file and line.
  std::string origin = {};
};

/// A call of `get_variable`, completed from its scope.
struct VariableRequest {
  std::string name;  ///< With its scopes.
  PartialShape shape;
  Reuse reuse;
  GetVariableOptions options;  ///< `dtype` and `use_resource` are set.
};

/// The variables that `get_variable` made, as a module whose members have their full names. Each
/// `v1::Graph` has a store, and there is one for eager code and its functions; make your own to
/// keep a model's variables apart, and to free them with it. Any number of threads may use one at
/// once.
class BROOK_API VariableStore : public Module {
 public:
  VariableStore();
  /// The one that `get_variable` would use now.
  static VariableStore current();

  /// Finds or makes what is asked for, with no regard to scopes and custom getters.
  Weight get(const VariableRequest& request) const;

  /// A scalar for each variable with a regularizer that gives one, from the variable's present
  /// value. With a `scope`, only for the variables in it.
  std::vector<Tensor> regularization_losses(const std::string& scope = {}) const;
  /// Their sum; a float32 zero if there are none.
  Tensor regularization_loss(const std::string& scope = {}) const;

  /// The variables, or the trainable ones, in `scope` and its subscopes.
  std::vector<Variable> variables(const std::string& scope = {}) const;
  std::vector<Variable> trainable_variables(const std::string& scope = {}) const;

  /// The representation, for the library's own use.
  struct Impl;
  const std::shared_ptr<Impl>& impl() const { return impl_; }

 private:
  std::shared_ptr<Impl> impl_;
};

/// What is left empty comes from the enclosing scope, except the constraint.
struct ScopeOptions {
  /// Stands in for an empty name, with the first of the suffixes `_1`, `_2`, ... that the enclosing
  /// scope has not seen since it was opened. It cannot go with `reuse`.
  std::string default_name = {};
  /// If these belong to a `v1::Graph`, which must be the same for all, ops go to it meanwhile.
  std::vector<Tensor> values = {};
  Initializer initializer = {};
  Regularizer regularizer = {};
  /// The device that reads are placed on in an exported graph. Here all ops run on the CPU.
  std::string caching_device = {};
  Partitioner partitioner = {};
  /// Its `next` is the enclosing scope's custom getter.
  CustomGetter custom_getter = {};
  Reuse reuse = Reuse::kNo;
  std::optional<DType> dtype = {};
  /// False makes ref variables (`VariableV2`), which only a `v1::Graph` has.
  std::optional<bool> use_resource = {};
  Constraint constraint = {};
  /// Whether a name scope of the same name is opened too.
  bool auxiliary_name_scope = true;
};

/// All that a scope is. Keep a copy to open that scope again from anywhere.
struct ScopeSettings {
  std::string name = {};        ///< "outer/inner"; empty for the root.
  std::string name_scope = {};  ///< The name scope that it first opened: "outer/inner_1/".
  ScopeOptions options = {.dtype = DType::kFloat32, .use_resource = true};
  std::optional<VariableStore> store = {};  ///< Empty for that of the graph, or of eager code.
};

/// Puts `name/` before the names that this thread gives `get_variable`, and sets defaults for it,
/// while it lives. Unlike a name scope, it gets no suffix when it is opened again. It reaches into
/// the functions and loops that are traced meanwhile, but not into another `v1::Graph` or thread.
///
/// Scopes must end in the reverse of the order in which they began, as local variables do.
class BROOK_API VariableScope {
 public:
  /// With no name and no default name, it only changes the options of the enclosing scope.
  explicit VariableScope(const std::string& name, const ScopeOptions& options = {});
  /// A scope of `store`. It is at the root of that, unless the enclosing scope is of the same
  /// store.
  VariableScope(const VariableStore& store, const std::string& name,
                const ScopeOptions& options = {});
  /// An earlier scope as it was, whatever encloses it now, with `options` on top.
  explicit VariableScope(const ScopeSettings& scope, const ScopeOptions& options = {});
  ~VariableScope();
  VariableScope(const VariableScope&) = delete;
  VariableScope& operator=(const VariableScope&) = delete;

  const std::string& name() const { return settings().name; }
  ScopeSettings& settings() const;
  /// Turns on `Reuse::kYes` for the rest of this scope.
  void reuse_variables() const { settings().options.reuse = Reuse::kYes; }

  /// The innermost open scope, or this thread's root scope. Changes to it take effect at once.
  static std::shared_ptr<ScopeSettings> current();

 private:
  struct Frame;
  std::unique_ptr<Frame> frame_;
};

/// The variable `name` of the current scope. In a traced function or a loop it is made once,
/// outside the trace; in a `v1::Graph` it gets its value from `Session::initialize_variables`.
///
/// Throws `kAlreadyExists` or `kNotFound` as `Reuse` says, and `kInvalidArgument` if a new
/// variable's shape is not fully known, or an existing one has another shape, dtype or
/// partitioning. These errors say where it was made.
BROOK_API Weight get_variable(const std::string& name,
                              const PartialShape& shape = PartialShape::unknown(),
                              const GetVariableOptions& options = {},
                              std::source_location location = std::source_location::current());

}  // namespace brook
