#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <new>
#include <span>
#include <type_traits>

namespace brook::detail {

/// A vector of trivially copyable elements that holds the first `N` without allocating.
template <class T, int N>
class SmallVector {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  using value_type = T;
  using iterator = T*;
  using const_iterator = const T*;

  SmallVector() noexcept {}  // Not `= default`, which would let `{}` zero the storage.
  SmallVector(std::initializer_list<T> items) { append({items.begin(), items.size()}); }
  explicit SmallVector(std::span<const T> items) { append(items); }
  SmallVector(int count, const T& item) { resize(count, item); }
  SmallVector(const SmallVector& other) { *this = other; }
  SmallVector(SmallVector&& other) noexcept { steal(other); }
  ~SmallVector() { release(); }

  SmallVector& operator=(const SmallVector& other) {
    if (this == &other) return *this;
    if (other.is_inline() && is_inline()) {
      std::memcpy(storage_, other.storage_, sizeof storage_);
      size_ = other.size_;
    } else {
      clear();
      append(other);
    }
    return *this;
  }
  SmallVector& operator=(SmallVector&& other) noexcept {
    if (this == &other) return *this;
    release();
    steal(other);
    return *this;
  }

  int size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T* data() { return is_inline() ? reinterpret_cast<T*>(storage_) : heap_; }
  const T* data() const { return is_inline() ? reinterpret_cast<const T*>(storage_) : heap_; }
  T* begin() { return data(); }
  T* end() { return data() + size_; }
  const T* begin() const { return data(); }
  const T* end() const { return data() + size_; }
  T& operator[](int64_t i) { return data()[i]; }
  const T& operator[](int64_t i) const { return data()[i]; }
  T& back() { return data()[size_ - 1]; }
  const T& back() const { return data()[size_ - 1]; }

  void clear() { size_ = 0; }
  void pop_back() { --size_; }
  void push_back(T item) {
    if (size_ == capacity_) grow(size_ + 1);
    data()[size_++] = item;
  }
  /// `items` must not point into this vector.
  void append(std::span<const T> items) {
    const int count = static_cast<int>(items.size());
    if (size_ + count > capacity_) grow(size_ + count);
    T* out = end();
    for (const T& item : items) *out++ = item;
    size_ += count;
  }
  void resize(int count, T item = T()) {
    if (count > capacity_) grow(count);
    for (int i = size_; i < count; ++i) data()[i] = item;
    size_ = count;
  }
  void insert(int index, T item) {
    push_back(item);
    for (int i = size_ - 1; i > index; --i) data()[i] = data()[i - 1];
    data()[index] = item;
  }
  void erase(int index) {
    for (int i = index + 1; i < size_; ++i) data()[i - 1] = data()[i];
    --size_;
  }

  friend bool operator==(const SmallVector& a, const SmallVector& b) {
    if (a.size_ != b.size_) return false;
    for (int i = 0; i < a.size_; ++i) {
      if (!(a[i] == b[i])) return false;
    }
    return true;
  }

 private:
  bool is_inline() const { return capacity_ == N; }
  void release() {
    if (!is_inline()) ::operator delete(heap_);
  }
  void steal(SmallVector& other) {
    std::memcpy(storage_, other.storage_, sizeof storage_);
    size_ = other.size_;
    capacity_ = other.capacity_;
    other.size_ = 0;
    other.capacity_ = N;
  }
  [[gnu::noinline]] void grow(int least) {
    const int capacity = least > 2 * capacity_ ? least : 2 * capacity_;
    T* larger = static_cast<T*>(::operator new(sizeof(T) * static_cast<size_t>(capacity)));
    std::memcpy(static_cast<void*>(larger), data(), sizeof(T) * static_cast<size_t>(size_));
    release();
    heap_ = larger;
    capacity_ = capacity;
  }

  int size_ = 0;
  int capacity_ = N;
  union {
    T* heap_;
    alignas(T) unsigned char storage_[sizeof(T) * N];
  };
};

}  // namespace brook::detail
