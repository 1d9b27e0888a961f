#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/value.h"
#include "ops/control/sparse_vector.h"

namespace brook::ops {

// A mutable array of tensors, each written once and, by default, read once. It lives as long as its
// handles, so one that a graph makes belongs to that run. Thread-safe. Every method throws
// kInvalidArgument for misuse, which includes any use after `close`.
class TensorArray final : public Object {
 public:
  static constexpr std::string_view kKind = "TensorArray";

  struct Options {
    DType dtype = DType::kInvalid;
    PartialShape element_shape = PartialShape::unknown();
    bool dynamic_size = false;
    bool clear_after_read = true;
    bool identical_element_shapes = false;
  };

  TensorArray(Options options, int64_t size);
  std::string_view kind() const override { return kKind; }

  int64_t size() const;
  // How many elements a concatenation joins. That of a gradient undoes the forward array's split.
  int64_t concat_size() const;
  // Throws unless the elements are of `dtype`.
  void require_dtype(DType dtype) const;
  // Declares that every element has `shape`, and returns all that is now known of it.
  PartialShape refine_element_shape(const PartialShape& shape);

  // An element that has no value reads as zeros, if its shape is known.
  Value read(int64_t index);
  // In a gradient array, writes to one index add up.
  void write(int64_t index, Value value);
  // Writes every element, after growing the array to that many if it may.
  void write_all(std::vector<Value> values);
  void close();

  // The accumulator of `source`, which the first call makes: of this array's present size, with
  // zeros shaped as `prefix` + the shapes of its elements. This array grows no more.
  std::shared_ptr<TensorArray> gradient(const std::string& source, const Shape& prefix);

 private:
  struct Element {
    Value value;                 // Undefined once cleared, and in a gradient until it is written.
    std::optional<Shape> shape;  // Given once the element is written or read.
    bool was_read = false;

    bool defined() const { return shape.has_value(); }
  };

  [[nodiscard]] std::unique_lock<std::mutex> lock_open() const;
  void check_index(int64_t index, std::string_view verb) const;
  void write_locked(int64_t index, Value value);

  mutable std::mutex mutex_;
  Options options_;
  SparseVector<Element> elements_;
  bool is_gradient_ = false;
  bool is_closed_ = false;
  int64_t split_size_ = kUnknown;
  std::vector<std::pair<std::string, std::shared_ptr<TensorArray>>> gradients_;
};

}  // namespace brook::ops
