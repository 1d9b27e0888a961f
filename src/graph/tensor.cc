#include <atomic>
#include <ostream>

#include "core/errors.h"
#include "core/print.h"
#include "graph/apply.h"
#include "graph/shape_inference.h"
#include "graph/tensor_impl.h"

namespace brook {
namespace {

Tensor make_tensor(Value value, std::shared_ptr<Graph> graph, Output output) {
  static std::atomic<uint64_t> last_id = 0;
  auto impl = std::make_shared<Tensor::Impl>();
  impl->value = std::move(value);
  impl->graph = std::move(graph);
  impl->output = output;
  impl->id = last_id.fetch_add(1, std::memory_order_relaxed) + 1;
  return Tensor(std::move(impl));
}

void check_elements(DType dtype, const Shape& shape, const void* data, size_t count) {
  if (is_handle(dtype)) throw invalid_argument("a {} tensor cannot be made from memory", dtype);
  if (static_cast<size_t>(shape.num_elements()) != count) {
    throw invalid_argument("shape {} needs {} elements, but {} were given", shape,
                           shape.num_elements(), count);
  }
  if (data == nullptr && count > 0)
    throw invalid_argument("the pointer to a tensor's elements is null");
}

}  // namespace

Tensor to_tensor(Value value) {
  return value.defined() ? make_tensor(std::move(value), nullptr, {}) : Tensor();
}
Tensor to_tensor(Output output) {
  return make_tensor({}, output.node->graph().shared_from_this(), output);
}

const Value& value_of(const Tensor& tensor) {
  if (tensor.is_symbolic()) {
    throw failed_precondition(
        "tensor '{}' is symbolic: it was made while tracing, and has no elements. Return it from "
        "the traced function to get them",
        printable(tensor.impl().output.to_string()));
  }
  return tensor.impl().value;
}

Output output_of(const Tensor& tensor) {
  if (!tensor.is_symbolic())
    throw failed_precondition("expected a tensor of a graph, got a concrete one");
  return tensor.impl().output;
}

Value static_value(const Tensor& tensor) {
  return tensor.is_symbolic() ? constant_value(output_of(tensor)).value_or(Value())
                              : value_of(tensor);
}

TensorType type_of(const Tensor& tensor) {
  if (tensor.is_symbolic()) return static_type(output_of(tensor));
  const Value& value = value_of(tensor);
  TensorType type = {value.dtype(), value.shape()};
  if (value.dtype() == DType::kResource && value.size() == 1) {
    if (const auto* cell = dynamic_cast<const VariableCell*>(value.data<Handle>()->get())) {
      type.contents = {{cell->dtype(), cell->declared_shape()}};
    }
  }
  return type;
}

Tensor::Tensor() noexcept = default;
Tensor::Tensor(std::shared_ptr<const Impl> impl) noexcept : impl_(std::move(impl)) {}
Tensor::Tensor(const Tensor&) noexcept = default;
Tensor::Tensor(Tensor&&) noexcept = default;
Tensor& Tensor::operator=(const Tensor&) noexcept = default;
Tensor& Tensor::operator=(Tensor&&) noexcept = default;
Tensor::~Tensor() = default;

Tensor Tensor::copy_of(DType dtype, const Shape& shape, const void* data, size_t count) {
  check_elements(dtype, shape, data, count);
  return to_tensor(Value::copy_of(dtype, shape, data));
}

Tensor Tensor::borrow(DType dtype, const Shape& shape, const void* data, size_t count,
                      std::shared_ptr<const void> owner) {
  check_elements(dtype, shape, data, count);
  return to_tensor(Value::borrow(dtype, shape, data, std::move(owner)));
}

Tensor tensor(const char* text) { return tensor(std::string(text)); }

const Tensor::Impl& Tensor::impl() const {
  if (!impl_)
    throw invalid_argument("the tensor is undefined: it was default-constructed or moved from");
  return *impl_;
}

bool Tensor::is_symbolic() const { return impl().graph != nullptr; }
DType Tensor::dtype() const { return is_symbolic() ? impl_->output.dtype() : impl_->value.dtype(); }

PartialShape Tensor::static_shape() const {
  return is_symbolic() ? static_type(impl_->output).shape : PartialShape(impl_->value.shape());
}

Shape Tensor::shape() const {
  if (!is_symbolic()) return impl_->value.shape();
  const PartialShape known = static_shape();
  if (!known.is_fully_known()) {
    throw failed_precondition(
        "the shape of tensor '{}' is only known to be {}; use shape_of() for it at run time",
        printable(impl_->output.to_string()), known);
  }
  return known.dims();
}

int Tensor::rank() const { return is_symbolic() ? static_shape().rank() : impl_->value.rank(); }
int64_t Tensor::dim(int64_t axis) const { return static_shape().dim(axis); }
int64_t Tensor::size() const {
  return is_symbolic() ? static_shape().num_elements() : impl_->value.size();
}

const void* Tensor::data(DType expected) const {
  const Value& value = value_of(*this);
  if (value.dtype() != expected) {
    throw invalid_argument("cannot read a {} tensor as {}; cast it first", value.dtype(), expected);
  }
  return value.data();
}

const void* Tensor::only_element(DType expected) const {
  const void* first = data(expected);
  if (size() != 1)
    throw invalid_argument("item() needs a tensor of one element, got shape {}", shape());
  return first;
}

Tensor Tensor::operator[](int64_t index) const {
  // The end is ignored for an axis that is dropped.
  return op("StridedSlice", {*this, {index}, {index}, {1}}, {{"shrink_axis_mask", 1}});
}

std::string Tensor::to_string() const {
  if (!defined()) return "undefined";
  if (is_symbolic())
    return format("{}{} '{}'", dtype(), static_shape(), printable(impl_->output.to_string()));
  const Value& value = impl_->value;
  return format("{}{}{}", value, value.rank() > 1 ? "\n" : " ",
                elements_to_string(value, value.size() <= 200 ? -1 : 3));
}

std::ostream& operator<<(std::ostream& out, const Tensor& tensor) {
  return out << tensor.to_string();
}

}  // namespace brook
