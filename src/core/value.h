#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "core/dtypes.h"
#include "core/shapes.h"

namespace brook {

// A concrete, dense, row-major tensor: what kernels read and write. Copies share the elements, so
// write only to a Value that you have just allocated or that `is_unique()`. The elements are
// aligned to their own size and no further, since a Value may be a view or the user's memory.
class Value {
 public:
  // No value.
  Value() noexcept {}
  // Numbers are left uninitialized, strings empty and handles null. Throws kInvalidArgument for a
  // bad shape and kResourceExhausted for one too large.
  Value(DType dtype, const Shape& shape);
  Value(const Value& other);
  Value(Value&& other) noexcept;
  Value& operator=(const Value& other);
  Value& operator=(Value&& other) noexcept;
  ~Value();

  static Value zeros(DType dtype, const Shape& shape);
  static Value copy_of(DType dtype, const Shape& shape, const void* data);
  // Over memory that is never written through this Value. `owner` is dropped with the last copy.
  static Value borrow(DType dtype, const Shape& shape, const void* data,
                      std::shared_ptr<const void> owner);
  template <Element T>
  static Value scalar(const T& element) {
    return copy_of(kDTypeOf<T>, {}, &element);
  }
  // A scalar of any numeric dtype or bool.
  static Value number(DType dtype, double number);
  // Integers in any integer dtype, as a vector or in `shape`. Throws if one does not fit.
  static Value integers(DType dtype, std::span<const int64_t> items);
  static Value integers(DType dtype, std::span<const int64_t> items, const Shape& shape);
  // A scalar of kResource or kVariant.
  static Value handle(DType dtype, Handle object);

  bool defined() const { return buffer_ != nullptr; }
  DType dtype() const { return dtype_; }
  const Shape& shape() const { return shape_; }
  int rank() const { return shape_.rank(); }
  // Counted from the end if negative. Unchecked.
  int64_t dim(int axis) const { return shape_[axis < 0 ? axis + rank() : axis]; }
  int64_t size() const { return size_; }
  int64_t byte_size() const { return size_ * dtype_size(dtype_); }

  // Unchecked: `T` must be the element type, or std::byte.
  template <class T = std::byte>
  const T* data() const {
    return static_cast<const T*>(data_);
  }
  template <class T = std::byte>
  T* mutable_data() {
    return static_cast<T*>(data_);
  }
  template <class T>
  std::span<const T> elements() const {
    return {data<T>(), static_cast<size_t>(size_)};
  }
  template <class T>
  std::span<T> mutable_elements() {
    return {mutable_data<T>(), static_cast<size_t>(size_)};
  }
  // The address of the element at a flat index.
  const std::byte* at(int64_t index) const { return data() + index * dtype_size(dtype_); }
  std::byte* mutable_at(int64_t index) { return mutable_data() + index * dtype_size(dtype_); }

  // One element, at an unchecked flat index, of any integer dtype or of any real dtype.
  int64_t int_at(int64_t index) const;
  double double_at(int64_t index) const;
  // All elements of a short integer tensor.
  Dims to_dims() const;

  // The object that the first element of a resource or variant tensor points at. Throws
  // kInvalidArgument, with the name `T::kKind`, unless that is a `T`.
  template <class T>
  T& object() const {
    T* found = dynamic_cast<T*>(first_object());
    if (found == nullptr) throw_wrong_object(T::kKind);
    return *found;
  }

  // These share the elements. `reshaped` throws unless the count is the same; the rest are
  // unchecked.
  Value reshaped(const Shape& shape) const;
  Value view(int64_t first_element, const Shape& shape) const;
  Value bitcast(DType dtype, const Shape& shape) const;

  Value clone() const;
  // Whether no other Value shares the elements and they are ours to write.
  bool is_unique() const;
  // Copies the elements unless they are unique.
  void make_unique();
  void reset() noexcept {
    if (buffer_ != nullptr) release();
  }

  // Same dtype, shape and bits; handles by identity.
  bool is_identical_to(const Value& other) const;
  // "float32[2,3]".
  std::string to_string() const;

 private:
  struct Buffer;
  void release() noexcept;
  Object* first_object() const;
  [[noreturn]] void throw_wrong_object(std::string_view expected) const;

  Buffer* buffer_ = nullptr;
  void* data_ = nullptr;
  int64_t size_ = 0;
  DType dtype_ = DType::kInvalid;
  Shape shape_;
};

}  // namespace brook
