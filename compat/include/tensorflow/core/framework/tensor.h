#pragma once

#include "tensorflow/core/framework/tensor_shape.h"
#include "tensorflow/core/framework/tensor_types.h"

namespace tensorflow {

/// A dense tensor. Copies and slices share its elements.
///
/// Where TensorFlow aborts, as for an accessor of the wrong type or rank, this throws
/// std::invalid_argument.
class Tensor {
  template <class T, size_t kRank>
  using View = compat_detail::View<T, kRank>;

 public:
  /// Of shape [0].
  Tensor() : Tensor(DT_FLOAT) {}
  explicit Tensor(DataType dtype) : dtype_(dtype), shape_({0}) {}
  /// Numbers are left uninitialized. If memory runs out, or the library lacks the dtype, the tensor
  /// is not `IsInitialized()`.
  Tensor(DataType dtype, const TensorShape& shape);
  /// A scalar.
  template <class T, DataType kDType = DataTypeToEnum<T>::value>
  explicit Tensor(const T& element) : Tensor(kDType, {}) {
    *static_cast<T*>(data_) = element;
  }
  explicit Tensor(const std::string& element) : Tensor(tstring(element)) {}
  explicit Tensor(const char* element) : Tensor(tstring(element)) {}

  DataType dtype() const { return dtype_; }
  const TensorShape& shape() const { return shape_; }
  int dims() const { return shape_.dims(); }
  int64_t dim_size(int axis) const { return shape_.dim_size(axis); }
  int64_t NumElements() const { return shape_.num_elements(); }
  bool IsSameSize(const Tensor& other) const { return shape_ == other.shape_; }
  bool IsInitialized() const { return buffer_ != nullptr || NumElements() == 0; }
  bool IsAligned() const {
    return reinterpret_cast<uintptr_t>(data_) % TF_TensorDefaultAlignment() == 0;
  }
  bool SharesBufferWith(const Tensor& other) const { return buffer_ && buffer_ == other.buffer_; }
  size_t TotalBytes() const;
  size_t AllocatedBytes() const { return TotalBytes(); }

  void* data() const { return data_; }
  StringPiece tensor_data() const;

  // Each comes twice: a const tensor gives const elements.
#define BROOK_ACCESSORS(CONST)                                         \
  template <class T>                                                   \
  View<CONST T, 0> scalar() CONST {                                    \
    return shaped<T, 0>({});                                           \
  }                                                                    \
  template <class T>                                                   \
  View<CONST T, 1> vec() CONST {                                       \
    return tensor<T, 1>();                                             \
  }                                                                    \
  template <class T>                                                   \
  View<CONST T, 2> matrix() CONST {                                    \
    return tensor<T, 2>();                                             \
  }                                                                    \
  template <class T>                                                   \
  View<CONST T, 1> flat() CONST {                                      \
    return shaped<T, 1>({NumElements()});                              \
  }                                                                    \
  template <class T>                                                   \
  View<CONST T, 1> unaligned_flat() CONST {                            \
    return flat<T>();                                                  \
  }                                                                    \
  template <class T, size_t kRank>                                     \
  View<CONST T, kRank> tensor() CONST {                                \
    return shaped<T, kRank>(shape_.dim_sizes());                       \
  }                                                                    \
  template <class T, size_t kRank = 2>                                 \
  View<CONST T, kRank> flat_inner_dims() CONST {                       \
    return shaped<T, kRank>(FoldedSizes(kRank, true));                 \
  }                                                                    \
  template <class T, size_t kRank = 2>                                 \
  View<CONST T, kRank> flat_outer_dims() CONST {                       \
    return shaped<T, kRank>(FoldedSizes(kRank, false));                \
  }                                                                    \
  template <class T, size_t kRank>                                     \
  View<CONST T, kRank> shaped(absl::Span<const int64_t> sizes) CONST { \
    CheckView(DataTypeToEnum<T>::value, kRank, sizes);                 \
    std::array<std::ptrdiff_t, kRank> dimensions = {};                 \
    std::copy(sizes.begin(), sizes.end(), dimensions.data());          \
    return View<CONST T, kRank>(static_cast<T*>(data_), dimensions);   \
  }
  BROOK_ACCESSORS()
  BROOK_ACCESSORS(const)
#undef BROOK_ACCESSORS

  /// Shares the elements of `other` under `shape`. False if their numbers differ.
  bool CopyFrom(const Tensor& other, const TensorShape& shape);
  /// The same for the bytes, under another dtype.
  Status BitcastFrom(const Tensor& other, DataType dtype, const TensorShape& shape);
  /// Along the first axis, which SubSlice drops.
  Tensor Slice(int64_t begin, int64_t end) const;
  Tensor SubSlice(int64_t index) const;

  /// False if the message holds no valid tensor.
  bool FromProto(const TensorProto& proto);
  /// The elements go into the list for their dtype, or into `tensor_content`.
  void AsProtoField(TensorProto* proto) const;
  void AsProtoTensorContent(TensorProto* proto) const;

  /// At most `limit` elements; all if that is negative.
  std::string SummarizeValue(int64_t limit, bool print_v2 = false) const;
  std::string DebugString(int limit = 3) const;
  std::string DeviceSafeDebugString() const;

  /// Not in TensorFlow: takes over a tensor of the C API, and gives one over the same elements.
  static Tensor FromC(TF_Tensor* tensor);
  StatusOr<std::shared_ptr<TF_Tensor>> ToC() const;

 private:
  void CheckView(DataType dtype, size_t rank, absl::Span<const int64_t> sizes) const;
  std::vector<int64_t> FoldedSizes(size_t rank, bool keeps_inner) const;

  DataType dtype_;
  TensorShape shape_;
  std::shared_ptr<TF_Tensor> buffer_;
  void* data_ = nullptr;
};

inline std::ostream& operator<<(std::ostream& out, const Tensor& tensor) {
  return out << tensor.DebugString();
}

namespace tensor {
/// A copy that shares nothing.
Tensor DeepCopy(const Tensor& source);
}  // namespace tensor

}  // namespace tensorflow
