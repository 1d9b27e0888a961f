#pragma once

#include <cstdint>
#include <map>
#include <utility>
#include <vector>

namespace brook::ops {

// A vector whose memory and copying time follow the number of items that are set, not its size. So
// making one of any size, and setting one item in it, takes constant time. A default `T` is not
// `defined()`. Indices are unchecked.
template <class T>
class SparseVector {
 public:
  int64_t size() const { return size_; }
  int64_t num_set() const { return num_set_; }

  void resize(int64_t size) {
    while (!rest_.empty() && rest_.rbegin()->first >= size) {
      rest_.erase(std::prev(rest_.end()));
      --num_set_;
    }
    for (; std::ssize(head_) > size; head_.pop_back()) num_set_ -= head_.back().defined();
    size_ = size;
  }

  // Null if the item is not set.
  const T* find(int64_t index) const {
    if (index < std::ssize(head_)) return head_[index].defined() ? &head_[index] : nullptr;
    const auto found = rest_.find(index);
    return found == rest_.end() ? nullptr : &found->second;
  }
  T* find(int64_t index) { return const_cast<T*>(std::as_const(*this).find(index)); }

  // `item` must be defined.
  T& set(int64_t index, T item) {
    if (index >= std::ssize(head_) && index < kMaxSpread * (num_set_ + 1)) extend_head(index + 1);
    T& place = index < std::ssize(head_) ? head_[index] : rest_[index];
    num_set_ += !place.defined();
    return place = std::move(item);
  }

  // Unsets the item and returns it.
  T take(int64_t index) {
    if (find(index) == nullptr) return T();
    --num_set_;
    if (index < std::ssize(head_)) return std::exchange(head_[index], T());
    return std::move(rest_.extract(index).mapped());
  }

  // Calls `visit(index, item)` for the items that are set, in order.
  template <class Visit>
  void for_each(const Visit& visit) const {
    for (int64_t i = 0; i < std::ssize(head_); ++i) {
      if (head_[i].defined()) visit(i, head_[i]);
    }
    for (const auto& [index, item] : rest_) visit(index, item);
  }

 private:
  // The head grows only while at least one in this many of its items could be set.
  static constexpr int64_t kMaxSpread = 8;

  void extend_head(int64_t size) {
    head_.resize(size);
    for (; !rest_.empty() && rest_.begin()->first < size; rest_.erase(rest_.begin())) {
      head_[rest_.begin()->first] = std::move(rest_.begin()->second);
    }
  }

  std::vector<T> head_;
  std::map<int64_t, T> rest_;  // The items past the head.
  int64_t size_ = 0;
  int64_t num_set_ = 0;
};

}  // namespace brook::ops
