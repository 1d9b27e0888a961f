#pragma once

// Shapes. Where TensorFlow aborts, on a bad axis or size, these throw std::invalid_argument.

#include "tensorflow/core/framework/types.h"

namespace tensorflow {

struct TensorShapeDim {
  int64_t size;
};

/// What the two kinds of shape share. A size or a rank of -1 is unknown.
class TensorShapeBase {
 public:
  int dims() const { return unknown_rank_ ? -1 : static_cast<int>(sizes_.size()); }
  bool unknown_rank() const { return unknown_rank_; }
  int64_t dim_size(int axis) const;
  const std::vector<int64_t>& dim_sizes() const { return sizes_; }
  /// -1 unless all sizes are known.
  int64_t num_elements() const { return num_elements_; }

  void AddDim(int64_t size) { InsertDim(dims(), size); }
  Status AddDimWithStatus(int64_t size);
  void AppendShape(const TensorShapeBase& other);
  void InsertDim(int axis, int64_t size);
  void set_dim(int axis, int64_t size);
  void RemoveDim(int axis) { RemoveDimRange(axis, axis + 1); }
  void RemoveLastDims(int count) { RemoveDimRange(dims() - count, dims()); }
  void RemoveDimRange(int begin, int end);
  /// A TensorShape becomes a scalar's, and a PartialTensorShape unknown.
  void Clear() { *this = TensorShapeBase(is_partial_); }

  struct Iterator {
    TensorShapeDim operator*() const { return {*size}; }
    void operator++() { ++size; }
    bool operator==(Iterator other) const { return size == other.size; }
    bool operator!=(Iterator other) const { return size != other.size; }
    const int64_t* size;
  };
  Iterator begin() const { return {sizes_.data()}; }
  Iterator end() const { return {sizes_.data() + sizes_.size()}; }

  void AsProto(TensorShapeProto* proto) const;
  TensorShapeProto AsProto() const;
  /// "[2,?]", or "<unknown>".
  std::string DebugString() const;

 protected:
  explicit TensorShapeBase(bool is_partial);
  TensorShapeBase(bool is_partial, absl::Span<const int64_t> sizes);
  TensorShapeBase(bool is_partial, const TensorShapeProto& proto);

  /// These change nothing if they fail.
  Status Assign(std::vector<int64_t> sizes);
  Status Assign(const TensorShapeProto& proto);

 private:
  std::vector<int64_t> sizes_;
  int64_t num_elements_;
  bool is_partial_;
  bool unknown_rank_;
};

std::ostream& operator<<(std::ostream& out, const TensorShapeBase& shape);

class TensorShape : public TensorShapeBase {
 public:
  /// A scalar's.
  TensorShape() : TensorShapeBase(false) {}
  TensorShape(std::initializer_list<int64_t> sizes) : TensorShapeBase(false, sizes) {}
  explicit TensorShape(absl::Span<const int64_t> sizes) : TensorShapeBase(false, sizes) {}
  TensorShape(const TensorShapeProto& proto) : TensorShapeBase(false, proto) {}

  static Status BuildTensorShape(absl::Span<const int64_t> sizes, TensorShape* shape) {
    return shape->Assign({sizes.begin(), sizes.end()});
  }
  static Status BuildTensorShape(const TensorShapeProto& proto, TensorShape* shape) {
    return shape->Assign(proto);
  }
  static bool IsValid(const TensorShapeProto& proto) { return TensorShape().Assign(proto).ok(); }

  bool IsSameSize(const TensorShape& other) const { return dim_sizes() == other.dim_sizes(); }
  bool operator==(const TensorShape& other) const { return IsSameSize(other); }
  bool operator!=(const TensorShape& other) const { return !IsSameSize(other); }
};

class PartialTensorShape : public TensorShapeBase {
 public:
  /// Of unknown rank.
  PartialTensorShape() : TensorShapeBase(true) {}
  PartialTensorShape(std::initializer_list<int64_t> sizes) : TensorShapeBase(true, sizes) {}
  explicit PartialTensorShape(absl::Span<const int64_t> sizes) : TensorShapeBase(true, sizes) {}
  PartialTensorShape(const TensorShapeProto& proto) : TensorShapeBase(true, proto) {}
  // A template, so that a braced list never reaches it.
  template <class Shape, class = std::enable_if_t<std::is_same_v<Shape, TensorShape>>>
  PartialTensorShape(const Shape& shape) : TensorShapeBase(true, shape.dim_sizes()) {}

  bool IsFullyDefined() const { return num_elements() >= 0; }
  bool IsIdenticalTo(const PartialTensorShape& other) const {
    return dims() == other.dims() && dim_sizes() == other.dim_sizes();
  }
  bool IsCompatibleWith(const PartialTensorShape& other) const;
  /// What is known if both shapes hold.
  Status MergeWith(const PartialTensorShape& other, PartialTensorShape* merged) const;
  PartialTensorShape Concatenate(int64_t size) const {
    return Concatenate(PartialTensorShape{size});
  }
  PartialTensorShape Concatenate(const PartialTensorShape& other) const;
  /// False unless the shape is fully defined.
  bool AsTensorShape(TensorShape* shape) const;
};

struct TensorShapeUtils {
  static bool IsScalar(const TensorShape& shape) { return shape.dims() == 0; }
  static bool IsVector(const TensorShape& shape) { return shape.dims() == 1; }
  static bool IsVectorOrHigher(const TensorShape& shape) { return shape.dims() >= 1; }
  static bool IsMatrix(const TensorShape& shape) { return shape.dims() == 2; }
  static bool IsMatrixOrHigher(const TensorShape& shape) { return shape.dims() >= 2; }

  template <class Int>
  static Status MakeShape(const Int* sizes, int64_t rank, TensorShape* shape) {
    return TensorShape::BuildTensorShape(std::vector<int64_t>(sizes, sizes + rank), shape);
  }
  template <class Sizes>
  static Status MakeShape(const Sizes& sizes, TensorShape* shape) {
    return MakeShape(sizes.data(), sizes.size(), shape);
  }
};

}  // namespace tensorflow
