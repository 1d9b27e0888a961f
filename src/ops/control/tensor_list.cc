#include "ops/control/tensor_list.h"

#include <algorithm>
#include <utility>

#include "core/errors.h"
#include "ops/control/elements.h"
#include "ops/room.h"
#include "ops/variants.h"

namespace brook::ops {

TensorList::TensorList(DType dtype, PartialShape element_shape, int64_t size, int64_t max_size)
    : dtype_(dtype), element_shape_(std::move(element_shape)), max_size_(max_size) {
  resize(size);
}

TensorList& TensorList::own(Handle& handle) {
  if (handle.use_count() != 1) {
    handle = std::make_shared<TensorList>(static_cast<const TensorList&>(*handle));
  }
  return static_cast<TensorList&>(*handle);
}

void TensorList::check_index(int64_t index) const {
  if (index < 0 || index >= size()) {
    throw invalid_argument("index {} is out of range for a list of {} elements", index, size());
  }
}

void TensorList::check_element(const Value& element) const {
  if (element.dtype() != dtype_ || !fits(element.shape(), element_shape_)) {
    throw invalid_argument("{} does not fit in a list of {}{}", element, dtype_, element_shape_);
  }
}

void TensorList::store(int64_t index, Value element) {
  if (elements_.num_set() == 0) {
    common_shape_ = element.shape();
    is_ragged_ = false;
  }
  is_ragged_ = is_ragged_ || element.shape() != common_shape_;
  depth_ = std::max(depth_, depth_around(element));
  elements_.set(index, std::move(element));
}

void TensorList::resize(int64_t size) {
  if (size < 0 || size > INT32_MAX) throw invalid_argument("a list cannot have {} elements", size);
  elements_.resize(size);
}

void TensorList::set(int64_t index, Value element) {
  check_element(element);
  check_index(index);
  store(index, std::move(element));
}

void TensorList::push_back(Value element) {
  check_element(element);
  if (max_size_ != kUnlimited && size() >= max_size_) {
    throw invalid_argument("the list is full: its max_num_elements is {}", max_size_);
  }
  resize(size() + 1);
  store(size() - 1, std::move(element));
}

void TensorList::append(const TensorList& other) {
  if (other.dtype_ != dtype_ || other.element_shape_ != element_shape_) {
    throw invalid_argument("cannot join a list of {}{} and one of {}{}", dtype_, element_shape_,
                           other.dtype_, other.element_shape_);
  }
  const int64_t first = size();
  resize(first + other.size());
  other.elements_.for_each([&](int64_t i, const Value& element) { store(first + i, element); });
  if (!other.zeros_shape_) return;
  const Value zeros = Value::zeros(dtype_, *other.zeros_shape_);
  expect_items<Value>(other.size());
  for (int64_t i = first; i < size(); ++i) {
    if (elements_.find(i) == nullptr) store(i, zeros);
  }
}

Value TensorList::pop_back() {
  if (size() == 0) throw invalid_argument("cannot pop from an empty list");
  Value last = elements_.take(size() - 1);
  elements_.resize(size() - 1);
  return last;
}

const Value* TensorList::find(int64_t index) const {
  check_index(index);
  return elements_.find(index);
}

PartialShape TensorList::blank_shape(const PartialShape& wanted) const {
  PartialShape shape = wanted.merged_with(element_shape_);
  if (zeros_shape_ && fits(*zeros_shape_, shape)) return *zeros_shape_;
  return shape;
}

PartialShape TensorList::merged_with_elements(PartialShape known) const {
  if (elements_.num_set() == 0) return known;
  if (!is_ragged_) return known.merged_with(common_shape_);
  elements_.for_each(
      [&](int64_t, const Value& element) { known = known.merged_with(element.shape()); });
  return known;
}

Handle TensorList::zeros_like() const {
  const auto zeros = std::make_shared<TensorList>(dtype_, element_shape_, size(), max_size_);
  zeros->zeros_shape_ = zeros_shape_;
  const bool has_one_shape = !is_ragged_ && zeros_shape_.value_or(common_shape_) == common_shape_;
  if (elements_.num_set() > 0 && has_one_shape && dtype_ != DType::kVariant) {
    zeros->zeros_shape_ = common_shape_;
  } else {
    elements_.for_each(
        [&](int64_t i, const Value& element) { zeros->store(i, zeros_like_value(element)); });
  }
  return zeros;
}

Handle TensorList::add(Handle self, Handle other) {
  const auto& second = static_cast<const TensorList&>(*other);
  if (second.dtype_ != dtype_ || second.size() != size() ||
      !second.element_shape_.is_compatible_with(element_shape_)) {
    throw invalid_argument("cannot add a list of {} {}{} and one of {} {}{}", size(), dtype_,
                           element_shape_, second.size(), second.dtype_, second.element_shape_);
  }
  if (second.elements_.num_set() > elements_.num_set()) std::swap(self, other);
  const auto& term = static_cast<const TensorList&>(*other);
  TensorList& sum = own(self);
  sum.element_shape_ = sum.element_shape_.merged_with(term.element_shape_);
  if (!sum.zeros_shape_) sum.zeros_shape_ = term.zeros_shape_;
  term.elements_.for_each([&](int64_t i, const Value& element) {
    Value* const held = sum.elements_.find(i);
    if (held == nullptr) return sum.store(i, element);
    *held = add_values(std::move(*held), element);
  });
  sum.depth_ = std::max(sum.depth_, term.depth_);
  return self;
}

}  // namespace brook::ops
