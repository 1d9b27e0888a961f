#include "ops/control/tensor_array.h"

#include "core/errors.h"
#include "ops/control/elements.h"
#include "ops/variants.h"

namespace brook::ops {

TensorArray::TensorArray(Options options, int64_t size) : options_(std::move(options)) {
  if (size < 0) throw invalid_argument("size must not be negative, got {}", size);
  elements_.resize(size);
}

std::unique_lock<std::mutex> TensorArray::lock_open() const {
  std::unique_lock lock(mutex_);
  if (is_closed_) throw invalid_argument("the TensorArray has been closed");
  return lock;
}

int64_t TensorArray::size() const {
  const auto lock = lock_open();
  return elements_.size();
}

int64_t TensorArray::concat_size() const {
  const auto lock = lock_open();
  return is_gradient_ && split_size_ != kUnknown ? split_size_ : elements_.size();
}

void TensorArray::require_dtype(DType dtype) const {
  if (dtype != options_.dtype) {
    throw invalid_argument("the TensorArray holds {}, not {}", options_.dtype, dtype);
  }
}

PartialShape TensorArray::refine_element_shape(const PartialShape& shape) {
  const auto lock = lock_open();
  return options_.element_shape = options_.element_shape.merged_with(shape);
}

void TensorArray::check_index(int64_t index, std::string_view verb) const {
  if (index < 0 || index >= elements_.size()) {
    throw invalid_argument("cannot {} index {} of a TensorArray of size {}{}", verb, index,
                           elements_.size(),
                           verb == "write" && index >= 0 ? ", which cannot be resized" : "");
  }
}

Value TensorArray::read(int64_t index) {
  const auto lock = lock_open();
  // As in TensorFlow, a gradient is zero past the end too.
  if (is_gradient_ && index >= elements_.size() && options_.element_shape.is_fully_known()) {
    return Value::zeros(options_.dtype, options_.element_shape.dims());
  }
  check_index(index, "read");
  Element* element = elements_.find(index);
  if (element == nullptr) {
    if (!options_.element_shape.is_fully_known()) {
      throw invalid_argument(
          "index {} was never written, and cannot read as zeros since element_shape is only {}",
          index, options_.element_shape);
    }
    element = &elements_.set(index, {.shape = options_.element_shape.dims()});
  }
  if (element->was_read && options_.clear_after_read) {
    throw invalid_argument("index {} was cleared by an earlier read; set clear_after_read = false",
                           index);
  }
  if (!element->value.defined()) element->value = Value::zeros(options_.dtype, *element->shape);
  element->was_read = true;
  return options_.clear_after_read ? std::move(element->value) : element->value;
}

void TensorArray::write_locked(int64_t index, Value value) {
  require_dtype(value.dtype());
  if (!fits(value.shape(), options_.element_shape)) {
    throw invalid_argument("cannot write {} to index {}: the elements have shape {}", value, index,
                           options_.element_shape);
  }
  if (options_.dynamic_size && index >= elements_.size() && index < INT32_MAX) {
    elements_.resize(index + 1);
  }
  check_index(index, "write");
  Element* const element = elements_.find(index);
  if (element == nullptr) {
    if (options_.identical_element_shapes) options_.element_shape = value.shape();
    const Shape shape = value.shape();
    elements_.set(index, {std::move(value), shape});
  } else if (element->was_read || !is_gradient_) {
    throw invalid_argument("cannot write index {}: it has already been {}", index,
                           element->was_read ? "read" : "written");
  } else if (value.shape() != *element->shape) {
    throw invalid_argument("cannot add {} to the gradient at index {}, of shape {}", value, index,
                           *element->shape);
  } else if (element->value.defined()) {
    element->value = add_values(std::move(element->value), std::move(value));
  } else {
    element->value = std::move(value);
  }
}

void TensorArray::write(int64_t index, Value value) {
  const auto lock = lock_open();
  write_locked(index, std::move(value));
}

void TensorArray::write_all(std::vector<Value> values) {
  const auto lock = lock_open();
  const int64_t count = std::ssize(values);
  if (count < elements_.size() || (count > elements_.size() && !options_.dynamic_size)) {
    throw invalid_argument("there are {} lengths for a TensorArray of size {}", count,
                           elements_.size());
  }
  if (!is_gradient_) split_size_ = count;
  for (int64_t i = 0; i < count; ++i) write_locked(i, std::move(values[i]));
}

void TensorArray::close() {
  const std::scoped_lock lock(mutex_);
  is_closed_ = true;
  elements_ = {};
}

std::shared_ptr<TensorArray> TensorArray::gradient(const std::string& source, const Shape& prefix) {
  const auto lock = lock_open();
  options_.dynamic_size = false;
  for (const auto& [name, existing] : gradients_) {
    if (name == source) return existing;
  }
  Options options = options_;
  options.element_shape = PartialShape(prefix) + options_.element_shape;
  // Each of the writes that add up in a gradient array will read that array's own gradient.
  options.clear_after_read = !is_gradient_;
  const auto gradient = std::make_shared<TensorArray>(std::move(options), elements_.size());
  gradient->is_gradient_ = true;
  gradient->split_size_ = split_size_;
  elements_.for_each([&](int64_t i, const Element& element) {
    gradient->elements_.set(i, {.shape = prefix + *element.shape});
  });
  return gradients_.emplace_back(source, gradient).second;
}

}  // namespace brook::ops
