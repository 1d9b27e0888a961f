#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "brook/tensor.h"

namespace brook {

/// The place of one part of a partitioned variable in the whole.
struct VariableSlice {
  std::string full_name;
  Shape full_shape;
  Shape offset;
};

struct VariableOptions {
  std::string name = "Variable";  ///< Goes after the current name scope.
  bool trainable = true;          ///< Whether tapes watch it by themselves.
  /// What all its values have in common; by default, the shape of the first.
  std::optional<PartialShape> shape = {};
  /// From a value to a scalar, which `nn::regularization_loss` adds up.
  std::function<Tensor(const Tensor&)> regularizer = {};
  /// From a value to one of the same shape, which optimizers assign after each update.
  std::function<Tensor(const Tensor&)> constraint = {};
  /// In a `v1::Graph`, false makes a ref variable (`VariableV2`), which functions, loops and
  /// branches can read but not assign. Elsewhere it is ignored.
  bool use_resource = true;
  /// The device that reads are placed on in an exported graph.
  std::string caching_device = {};
  std::optional<VariableSlice> slice = {};
};

/// A tensor that can be assigned to, and that keeps its value between calls of a traced function.
/// Copies share the value. Any thread may read or assign it; a value that was read never changes.
///
/// A variable that is made while a function or a loop is traced is made once, outside the trace.
/// One that is made in a `v1::Graph` belongs to that graph, and has a value in each session.
class BROOK_API Variable {
 public:
  /// No variable: `defined()` is false, and every other method throws.
  Variable();
  /// Throws `kFailedPrecondition` if `initial` depends on an argument of the function being traced.
  explicit Variable(const Operand& initial, const VariableOptions& options = {});
  /// The variable behind a resource handle. The name is taken as it stands.
  static Variable from_handle(const Tensor& handle, const VariableOptions& options = {});

  bool defined() const { return state_ != nullptr; }
  /// With its scopes: "encoder/w".
  const std::string& name() const;
  DType dtype() const;
  const PartialShape& shape() const;
  bool trainable() const;
  /// Those that it was made with, but with its full name, its shape and its true kind.
  const VariableOptions& options() const;
  /// The resource handle or the ref, for raw ops. Tapes start to watch a trainable variable here.
  const Tensor& handle() const;
  /// The same handle, without telling tapes.
  const Tensor& unwatched_handle() const;

  /// The present value. A variable is also an operand of any op.
  Tensor read(std::source_location location = std::source_location::current()) const;
  operator Tensor() const { return read({}); }
  /// Reads only the rows at `indices`, so that its gradient is sparse.
  Tensor gather(const Operand& indices) const;

  void assign(const Operand& value) const;
  void assign_add(const Operand& delta) const;
  void assign_sub(const Operand& delta) const;
  /// These change the listed rows only.
  void scatter_update(const Operand& indices, const Operand& rows) const;
  void scatter_add(const Operand& indices, const Operand& rows) const;
  void scatter_sub(const Operand& indices, const Operand& rows) const;

  /// Whether both are the same variable.
  bool operator==(const Variable& other) const;

 private:
  struct State;
  const State& state() const;

  std::shared_ptr<const State> state_;
};

/// Leaves the functions and loops that are being traced, and pauses tapes, while it lives: ops run
/// at once, or go to the enclosing `v1::Graph`. For what must happen once, such as drawing a
/// variable's first value. The name scope stays.
class BROOK_API InitScope {
 public:
  InitScope();
  ~InitScope();
  InitScope(const InitScope&) = delete;
  InitScope& operator=(const InitScope&) = delete;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace brook
