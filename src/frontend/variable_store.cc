#include <algorithm>
#include <map>
#include <mutex>
#include <utility>

#include "brook/array.h"
#include "brook/math.h"
#include "brook/name_scope.h"
#include "brook/variable_scope.h"
#include "core/dtypes.h"
#include "core/errors.h"
#include "graph/function_trace.h"

namespace brook {
namespace {

struct Entry {
  Weight weight;
  std::string origin;
};

// A graph computes the loss in one place. Eager code computes it anew whenever it is asked for.
struct Penalty {
  Variable variable;
  Regularizer regularizer;
  Tensor node;
};

// How a variable is cut: into `count` parts along `axis`.
struct Cut {
  int axis = 0;
  int64_t count = 1;
};

std::optional<Cut> choose_cut(const VariableRequest& request, const Shape& shape, DType dtype) {
  if (!request.options.partitioner || shape.rank() == 0) return std::nullopt;
  const std::vector<int64_t> counts = request.options.partitioner(shape, dtype);
  const auto refuse = [&](std::string_view rule) {
    return invalid_argument("the partitioner of '{}' gave {} for the shape {}, but must give {}",
                            request.name, counts, shape, rule);
  };
  if (std::ssize(counts) != shape.rank()) throw refuse("one count for each axis");
  Cut cut;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (counts[axis] == 1) continue;
    if (counts[axis] < 1 || counts[axis] > shape[axis]) throw refuse("counts from 1 to the size");
    if (cut.count > 1) throw refuse("a count above 1 for one axis at most");
    cut = {axis, counts[axis]};
  }
  return cut;
}

DType dtype_of(const GetVariableOptions& options) {
  const Tensor& value = options.initial_value;
  return options.dtype.value_or(value.defined() ? value.dtype() : DType::kFloat32);
}

// The existing weight, if the request may have it.
Weight share(const Entry& entry, const VariableRequest& request, Reuse reuse) {
  const auto refuse = [&](StatusCode code, const std::string& reason) {
    Error error(code, format("variable {} {}", request.name, reason));
    if (!entry.origin.empty()) error.add_context("first defined at " + entry.origin);
    if (!request.options.origin.empty())
      error.add_context("asked for at " + request.options.origin);
    return error;
  };
  if (reuse == Reuse::kNo) {
    throw refuse(StatusCode::kAlreadyExists,
                 "already exists; to share it, open its scope with reuse on or automatic");
  }
  const auto differs = [&](std::string_view what, const auto& has, const auto& wanted) {
    return refuse(StatusCode::kInvalidArgument,
                  format("cannot be shared: its {} is {}, not {}", what, has, wanted));
  };
  const Weight& weight = entry.weight;
  const PartialShape shape = weight.shape();
  if (!request.shape.is_compatible_with(shape)) throw differs("shape", shape, request.shape);
  const DType dtype = dtype_of(request.options);
  if (dtype != weight.dtype()) throw differs("dtype", weight.dtype(), dtype);
  if (const std::optional<Cut> cut = choose_cut(request, shape.dims(), dtype)) {
    const auto describe = [](int64_t count, int axis) {
      return format("{} parts along axis {}", count, axis);
    };
    const std::optional<int> axis = weight.axis();
    const std::string has = axis ? describe(std::ssize(weight.parts()), *axis) : "none";
    const std::string wanted = describe(cut->count, cut->axis);
    if (has != wanted) throw differs("partitioning", has, wanted);
  }
  return weight;
}

Tensor first_value(const VariableRequest& request) {
  const GetVariableOptions& options = request.options;
  const DType dtype = dtype_of(options);
  Tensor value = options.initial_value;
  const PartialShape shape = value.defined() ? value.static_shape() : request.shape;
  if (!shape.is_fully_known()) {
    throw invalid_argument("the shape of the new variable {} must be fully defined, but is {}",
                           request.name, shape);
  }
  if (!value.defined()) {
    Initializer initializer = options.initializer;
    if (!initializer && is_floating(dtype)) initializer = initializers::glorot_uniform();
    if (!initializer && (is_integer(dtype) || dtype == DType::kBool || dtype == DType::kString)) {
      initializer = initializers::zeros();
    }
    if (!initializer) {
      throw invalid_argument("variable {} needs an initializer, since its dtype is {}",
                             request.name, dtype);
    }
    const InitScope outside;
    const NameScope scope(request.name + "/Initializer/");
    value = initializer(shape.dims(), dtype);
  }
  if (value.dtype() != dtype || !request.shape.is_compatible_with(value.static_shape())) {
    throw invalid_argument("variable {} is {}{}, but its first value is {}{}", request.name, dtype,
                           request.shape, value.dtype(), value.static_shape());
  }
  return value;
}

Weight create(const VariableRequest& request, const Tensor& value, const Shape& shape,
              std::optional<Cut> cut) {
  VariableOptions options = {.name = request.name,
                             .trainable = request.options.trainable,
                             .shape = shape,
                             .regularizer = request.options.regularizer,
                             .constraint = request.options.constraint,
                             .use_resource = request.options.use_resource.value_or(true),
                             .caching_device = request.options.caching_device};
  const NameScope root("");
  if (!cut) return Variable(value, options);

  std::vector<Variable> parts;
  Shape offset(shape.rank(), 0);
  Shape size = shape;
  const int64_t length = shape[cut->axis];
  for (int64_t i = 0; i < cut->count; ++i) {
    size[cut->axis] = length / cut->count + (i < length % cut->count ? 1 : 0);
    options.name = format("{}/part_{}", request.name, i);
    options.shape = size;
    options.slice = {request.name, shape, offset};
    const Tensor piece = [&] {
      const NameScope scope(options.name + "/Initializer/");
      return slice(value, offset, size);
    }();
    parts.emplace_back(piece, options);
    offset[cut->axis] += size[cut->axis];
  }
  return {std::move(parts), cut->axis};
}

Penalty penalty_for(const Variable& variable, const Regularizer& regularizer) {
  if (initializing_trace() == nullptr) return {variable, regularizer, {}};
  const InitScope outside;
  const NameScope scope(variable.name() + "/Regularizer/");
  return {variable, {}, regularizer(variable)};
}

bool is_outside(const Variable& variable, std::string_view scope) {
  if (scope.ends_with('/')) scope.remove_suffix(1);
  return !scope.empty() && !(variable.name() + '/').starts_with(std::string(scope) + '/');
}

}  // namespace

// No callable of the user's runs under the lock, since it may wait for a lock of its own.
struct VariableStore::Impl {
  std::optional<Entry> find(const std::string& name) {
    const std::scoped_lock lock(mutex);
    const auto found = entries.find(name);
    return found == entries.end() ? std::nullopt : std::optional(found->second);
  }

  std::recursive_mutex mutex;
  std::map<std::string, Entry> entries;
  std::vector<Penalty> penalties;
};

VariableStore::VariableStore() : impl_(std::make_shared<Impl>()) {}

Weight VariableStore::get(const VariableRequest& request) const {
  const Reuse reuse = Trace::current() == nullptr ? Reuse::kAuto : request.reuse;
  if (const auto entry = impl_->find(request.name)) return share(*entry, request, reuse);
  if (reuse == Reuse::kYes) {
    Error error = not_found(
        "variable {} does not exist, or was not made by get_variable; to make it when it is "
        "missing, open its scope with automatic reuse",
        request.name);
    if (!request.options.origin.empty())
      error.add_context("asked for at " + request.options.origin);
    throw error;
  }
  const Tensor value = first_value(request);
  const Shape shape = value.static_shape().merged_with(request.shape).dims();
  const std::optional<Cut> cut = choose_cut(request, shape, value.dtype());

  std::unique_lock lock(impl_->mutex);
  if (const auto entry = impl_->find(request.name)) {  // Another thread was faster.
    lock.unlock();
    return share(*entry, request, reuse);
  }
  Weight weight = create(request, value, shape, cut);
  for (const Variable& part : weight.parts()) add(part.name(), part);
  impl_->entries.emplace(request.name, Entry{weight, request.options.origin});
  lock.unlock();

  if (!request.options.regularizer) return weight;
  for (const Variable& part : weight.parts()) {
    Penalty penalty = penalty_for(part, request.options.regularizer);
    const std::scoped_lock again(impl_->mutex);
    impl_->penalties.push_back(std::move(penalty));
  }
  return weight;
}

std::vector<Tensor> VariableStore::regularization_losses(const std::string& scope) const {
  const std::vector<Penalty> penalties = [&] {
    const std::scoped_lock lock(impl_->mutex);
    return impl_->penalties;
  }();
  std::vector<Tensor> losses;
  for (const Penalty& penalty : penalties) {
    if (is_outside(penalty.variable, scope)) continue;
    const Tensor loss = penalty.regularizer ? penalty.regularizer(penalty.variable) : penalty.node;
    if (loss.defined()) losses.push_back(loss);
  }
  return losses;
}

Tensor VariableStore::regularization_loss(const std::string& scope) const {
  const std::vector<Tensor> losses = regularization_losses(scope);
  return losses.empty() ? tensor(0.F) : add_n(losses);
}

std::vector<Variable> VariableStore::variables(const std::string& scope) const {
  std::vector<Variable> found = Module::variables();
  std::erase_if(found, [&](const Variable& variable) { return is_outside(variable, scope); });
  return found;
}

std::vector<Variable> VariableStore::trainable_variables(const std::string& scope) const {
  std::vector<Variable> found = variables(scope);
  std::erase_if(found, [](const Variable& variable) { return !variable.trainable(); });
  return found;
}

}  // namespace brook
