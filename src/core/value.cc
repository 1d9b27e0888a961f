#include "core/value.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstring>
#include <limits>
#include <utility>

#include "core/allocator.h"
#include "core/errors.h"
#include "core/parallel.h"
#include "core/rank_limit.h"

namespace brook {

// Stands at the start of its block. The elements follow, unless they are borrowed.
struct Value::Buffer {
  static Buffer* create(size_t element_bytes) {
    static_assert(sizeof(Buffer) <= kAlignment);
    const Block block = allocate_block(kAlignment + element_bytes);
    return new (block.data) Buffer{.block_bytes = block.bytes};
  }
  void* elements() { return reinterpret_cast<std::byte*>(this) + kAlignment; }

  std::atomic<int64_t> owners = 1;
  size_t block_bytes;
  int64_t strings = 0;  // How many elements of each kind must be destroyed.
  int64_t handles = 0;
  bool is_borrowed = false;
  std::shared_ptr<const void> lender = nullptr;
};

namespace {

constexpr auto kRealTypes = kIntegerTypes | kFloatTypes | kHalfTypes | Types<bool>();

template <class T>
constexpr bool kIsHalf = std::is_same_v<T, Float16> || std::is_same_v<T, BFloat16>;

template <class T>
bool fits_in(double number) {
  if constexpr (is_integer(kDTypeOf<T>)) {
    using Limits = std::numeric_limits<T>;
    return std::trunc(number) >= static_cast<double>(Limits::lowest()) &&
           number < std::ldexp(1.0, Limits::digits);
  } else {
    return true;
  }
}

int64_t checked_byte_size(DType dtype, const Shape& shape, int64_t count) {
  check_rank_limit(shape.rank());
  const int size = dtype_size(dtype);
  if (size == 0) throw unimplemented("tensors of dtype {} are not supported", dtype);
  int64_t bytes = 0;
  if (__builtin_mul_overflow(count, size, &bytes)) {
    throw resource_exhausted("a {} tensor of shape {} is too large for any memory", dtype, shape);
  }
  return bytes;
}

}  // namespace

Value::Value(DType dtype, const Shape& shape)
    : size_(shape.num_elements()), dtype_(dtype), shape_(shape) {
  const int64_t bytes = checked_byte_size(dtype, shape, size_);
  try {
    buffer_ = Buffer::create(bytes);
  } catch (Error& error) {
    error.add_context(format("for a {} tensor of shape {}", dtype, shape));
    throw;
  }
  data_ = buffer_->elements();
  if (dtype == DType::kString) {
    std::uninitialized_default_construct_n(mutable_data<std::string>(), size_);
    buffer_->strings = size_;
  } else if (is_handle(dtype)) {
    std::uninitialized_default_construct_n(mutable_data<Handle>(), size_);
    buffer_->handles = size_;
  }
}

Value::Value(const Value& other)
    : buffer_(other.buffer_),
      data_(other.data_),
      size_(other.size_),
      dtype_(other.dtype_),
      shape_(other.shape_) {
  if (buffer_ != nullptr) buffer_->owners.fetch_add(1, std::memory_order_relaxed);
}

Value::Value(Value&& other) noexcept
    : buffer_(std::exchange(other.buffer_, nullptr)),
      data_(other.data_),
      size_(other.size_),
      dtype_(other.dtype_),
      shape_(std::move(other.shape_)) {}

Value& Value::operator=(const Value& other) { return *this = Value(other); }

Value& Value::operator=(Value&& other) noexcept {
  if (this == &other) return *this;
  // The old elements go last: through a handle, they may own `other`.
  Value old;
  old.buffer_ = std::exchange(buffer_, std::exchange(other.buffer_, nullptr));
  data_ = other.data_;
  size_ = other.size_;
  dtype_ = other.dtype_;
  shape_ = std::move(other.shape_);
  return *this;
}

Value::~Value() { reset(); }

void Value::release() noexcept {
  Buffer* buffer = std::exchange(buffer_, nullptr);
  // The only owner can skip the atomic write, since no other thread can make a copy.
  if (buffer->owners.load(std::memory_order_acquire) != 1 &&
      buffer->owners.fetch_sub(1, std::memory_order_acq_rel) != 1) {
    return;
  }
  std::destroy_n(static_cast<std::string*>(buffer->elements()), buffer->strings);
  std::destroy_n(static_cast<Handle*>(buffer->elements()), buffer->handles);
  const Block block = {buffer, buffer->block_bytes};
  buffer->~Buffer();
  free_block(block);
}

Value Value::zeros(DType dtype, const Shape& shape) {
  Value value(dtype, shape);
  if (!is_trivial(dtype)) return value;
  parallel_for(value.size_, dtype_size(dtype) / 32.0, [&](int64_t begin, int64_t end) {
    zero_elements(dtype, value.mutable_at(begin), end - begin);
  });
  return value;
}

Value Value::copy_of(DType dtype, const Shape& shape, const void* data) {
  Value value(dtype, shape);
  copy_elements(dtype, value.data_, data, value.size_);
  return value;
}

Value Value::borrow(DType dtype, const Shape& shape, const void* data,
                    std::shared_ptr<const void> owner) {
  Value value;
  value.size_ = shape.num_elements();
  checked_byte_size(dtype, shape, value.size_);
  value.dtype_ = dtype;
  value.shape_ = shape;
  value.buffer_ = Buffer::create(0);
  value.buffer_->is_borrowed = true;
  value.buffer_->lender = std::move(owner);
  value.data_ = value.size_ == 0 ? value.buffer_->elements() : const_cast<void*>(data);
  return value;
}

Value Value::number(DType dtype, double number) {
  return dispatch(kRealTypes | kComplexTypes, dtype, [&]<class T>() {
    if constexpr (kIsHalf<T> || std::is_same_v<T, Complex64>) {
      return scalar(T(static_cast<float>(number)));
    } else {
      if (!fits_in<T>(number)) throw invalid_argument("{} does not fit in {}", number, dtype);
      return scalar(static_cast<T>(number));
    }
  });
}

Value Value::integers(DType dtype, std::span<const int64_t> items) {
  return integers(dtype, items, {static_cast<int64_t>(items.size())});
}

Value Value::integers(DType dtype, std::span<const int64_t> items, const Shape& shape) {
  Value value(dtype, shape);
  if (value.size() != std::ssize(items)) {
    throw invalid_argument("{} integers do not fill shape {}", items.size(), shape);
  }
  dispatch(kIndexTypes | kIntegerTypes, dtype, [&]<class T>() {
    T* out = value.mutable_data<T>();
    for (const int64_t item : items) {
      if (!std::in_range<T>(item)) throw invalid_argument("{} does not fit in {}", item, dtype);
      *out++ = static_cast<T>(item);
    }
  });
  return value;
}

Value Value::handle(DType dtype, Handle object) {
  Value value(dtype, {});
  *value.mutable_data<Handle>() = std::move(object);
  return value;
}

int64_t Value::int_at(int64_t index) const {
  return dispatch(kIndexTypes | kIntegerTypes | Types<bool>(), dtype_,
                  [&]<class T>() { return static_cast<int64_t>(data<T>()[index]); });
}

double Value::double_at(int64_t index) const {
  return dispatch(kFloatTypes | kRealTypes, dtype_, [&]<class T>() -> double {
    return static_cast<std::conditional_t<kIsHalf<T>, float, double>>(data<T>()[index]);
  });
}

Dims Value::to_dims() const {
  if (size_ > (1 << 28))
    throw invalid_argument("{} is too long for a list of sizes or axes", *this);
  Dims dims(static_cast<int>(size_), 0);
  for (int i = 0; i < dims.size(); ++i) dims[i] = int_at(i);
  return dims;
}

Object* Value::first_object() const {
  return defined() && is_handle(dtype_) && size_ > 0 ? data<Handle>()->get() : nullptr;
}

void Value::throw_wrong_object(std::string_view expected) const {
  if (const Object* found = first_object()) {
    throw invalid_argument("expected the handle of a {}, got that of a {}", expected,
                           found->kind());
  }
  throw invalid_argument("expected the handle of a {}, got a {} tensor that holds none", expected,
                         *this);
}

Value Value::reshaped(const Shape& shape) const {
  if (shape.num_elements() != size_) {
    throw invalid_argument("cannot reshape {} ({} elements) to {} ({} elements)", shape_, size_,
                           shape, shape.num_elements());
  }
  check_rank_limit(shape.rank());
  Value value = *this;
  value.shape_ = shape;
  return value;
}

Value Value::view(int64_t first_element, const Shape& shape) const {
  Value value = bitcast(dtype_, shape);
  value.data_ = value.mutable_at(first_element);
  return value;
}

Value Value::bitcast(DType dtype, const Shape& shape) const {
  check_rank_limit(shape.rank());
  Value value = *this;
  value.dtype_ = dtype;
  value.size_ = shape.num_elements();
  value.shape_ = shape;
  return value;
}

Value Value::clone() const { return copy_of(dtype_, shape_, data_); }

bool Value::is_unique() const {
  return buffer_ != nullptr && !buffer_->is_borrowed &&
         buffer_->owners.load(std::memory_order_acquire) == 1;
}

void Value::make_unique() {
  if (!is_unique()) *this = clone();
}

bool Value::is_identical_to(const Value& other) const {
  if (!defined() || !other.defined()) return defined() == other.defined();
  if (dtype_ != other.dtype_ || shape_ != other.shape_) return false;
  if (data_ == other.data_) return true;
  if (dtype_ == DType::kString)
    return std::ranges::equal(elements<std::string>(), other.elements<std::string>());
  if (is_handle(dtype_)) return std::ranges::equal(elements<Handle>(), other.elements<Handle>());
  return std::memcmp(data_, other.data_, byte_size()) == 0;
}

std::string Value::to_string() const {
  return defined() ? format("{}{}", dtype_, shape_) : "no value";
}

}  // namespace brook
