#pragma once

#include <optional>

#include "core/value.h"
#include "graph/variant.h"
#include "ops/control/sparse_vector.h"

namespace brook::ops {

// A list of tensors with value semantics: change one only through `own`. An element that was never
// set reads as zeros, which is what makes a list of gradients cheap: its zeros take constant time,
// and a sum takes time for the elements that are set in its sparser term.
class TensorList final : public VariantObject {
 public:
  static constexpr std::string_view kKind = "tensor list";
  static constexpr int64_t kUnlimited = -1;

  TensorList(DType dtype, PartialShape element_shape, int64_t size = 0,
             int64_t max_size = kUnlimited);

  // The list behind `handle`, which is first replaced by a copy unless it is the only owner.
  static TensorList& own(Handle& handle);

  DType dtype() const { return dtype_; }
  const PartialShape& element_shape() const { return element_shape_; }
  int64_t size() const { return elements_.size(); }

  // Each of these throws kInvalidArgument for an index, size, dtype or shape that does not fit.
  void resize(int64_t size);
  void set(int64_t index, Value element);
  void push_back(Value element);
  void append(const TensorList& other);
  // Undefined if the element was not set.
  Value pop_back();
  // Null if the element is not set.
  const Value* find(int64_t index) const;

  // What is known of the shape of an element that is not set, given that a reader expects `wanted`.
  PartialShape blank_shape(const PartialShape& wanted) const;
  // `known`, merged with the shapes of all the elements that are set.
  PartialShape merged_with_elements(PartialShape known) const;

  std::string_view kind() const override { return kKind; }
  Handle zeros_like() const override;
  Handle add(Handle self, Handle other) override;
  int depth() const override { return depth_; }

 private:
  void check_index(int64_t index) const;
  void check_element(const Value& element) const;
  void store(int64_t index, Value element);

  DType dtype_;
  PartialShape element_shape_;
  int64_t max_size_;
  SparseVector<Value> elements_;
  // Unless `is_ragged_`, the shape of every element that is set.
  Shape common_shape_;
  bool is_ragged_ = false;
  // If given, the elements that are not set stand for zeros of this shape.
  std::optional<Shape> zeros_shape_;
  int depth_ = 1;
};

}  // namespace brook::ops
