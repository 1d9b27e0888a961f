#include "tensorflow/core/framework/tensor.h"

#include <stdexcept>

#include "c_calls.h"

namespace tensorflow {
namespace {

using compat_detail::CountOf;

size_t ElementBytes(DataType dtype) {
  return dtype == DT_STRING ? sizeof(tstring) : DataTypeSize(dtype);
}

void DeleteWithStrings(TF_Tensor* tensor) {
  if (TF_TensorType(tensor) == TF_STRING) {
    std::destroy_n(static_cast<tstring*>(TF_TensorData(tensor)), TF_TensorElementCount(tensor));
  }
  TF_DeleteTensor(tensor);
}

}  // namespace

Tensor::Tensor(DataType dtype, const TensorShape& shape) : dtype_(dtype), shape_(shape) {
  size_t bytes = 0;
  if (__builtin_mul_overflow(NumElements(), ElementBytes(dtype), &bytes)) return;
  TF_Tensor* tensor =
      TF_AllocateTensor(static_cast<TF_DataType>(dtype), shape.dim_sizes().data(), dims(), bytes);
  if (tensor == nullptr) return;
  buffer_.reset(tensor, DeleteWithStrings);
  data_ = TF_TensorData(tensor);
}

Tensor Tensor::FromC(TF_Tensor* tensor) {
  Tensor result(static_cast<DataType>(TF_TensorType(tensor)));
  result.buffer_.reset(tensor, DeleteWithStrings);
  result.data_ = TF_TensorData(tensor);
  std::vector<int64_t> sizes(TF_NumDims(tensor));
  for (int i = 0; i < CountOf(sizes); ++i) sizes[i] = TF_Dim(tensor, i);
  result.shape_ = TensorShape(sizes);
  return result;
}

StatusOr<std::shared_ptr<TF_Tensor>> Tensor::ToC() const {
  if (buffer_ != nullptr && ElementBytes(dtype_) == 0) return buffer_;  // A handle.
  // The engine may keep the elements for longer than this tensor lives.
  using Owner = std::shared_ptr<TF_Tensor>;
  const auto release = [](void*, size_t, void* owner) { delete static_cast<Owner*>(owner); };
  TF_Tensor* view =
      !IsInitialized()
          ? nullptr
          : TF_NewTensor(static_cast<TF_DataType>(dtype_), shape_.dim_sizes().data(), dims(), data_,
                         tensor_data().size(), release, new Owner(buffer_));
  if (view == nullptr)
    return errors::InvalidArgument(DeviceSafeDebugString(), " is not initialized");
  return std::shared_ptr<TF_Tensor>(view, TF_DeleteTensor);
}

StringPiece Tensor::tensor_data() const {
  return {static_cast<const char*>(data_),
          data_ == nullptr ? 0 : NumElements() * ElementBytes(dtype_)};
}

size_t Tensor::TotalBytes() const {
  size_t bytes = tensor_data().size();
  if (dtype_ != DT_STRING || data_ == nullptr) return bytes;
  for (int64_t i = 0; i < NumElements(); ++i) bytes += static_cast<const tstring*>(data_)[i].size();
  return bytes;
}

void Tensor::CheckView(DataType dtype, size_t rank, absl::Span<const int64_t> sizes) const {
  uint64_t count = 1;
  for (const int64_t size : sizes) count *= size;
  if (dtype == dtype_ && rank == sizes.size() && static_cast<int64_t>(count) == NumElements() &&
      IsInitialized())
    return;
  throw std::invalid_argument(strings::StrCat(DeviceSafeDebugString(),
                                              IsInitialized() ? "" : ", which is not initialized,",
                                              " cannot be read as ", DataTypeString(dtype),
                                              " of rank ", rank, " with ", count, " elements"));
}

// The axes beyond `rank` fold into the one next to them; missing ones have size 1.
std::vector<int64_t> Tensor::FoldedSizes(size_t rank, bool keeps_inner) const {
  std::vector<int64_t> folded(rank, 1);
  const int last = static_cast<int>(rank) - 1;
  for (int i = 0; i < dims(); ++i)
    folded[keeps_inner ? std::max(last - (dims() - 1 - i), 0) : std::min(i, last)] *= dim_size(i);
  return folded;
}

bool Tensor::CopyFrom(const Tensor& other, const TensorShape& shape) {
  if (other.NumElements() != shape.num_elements()) return false;
  TensorShape wanted = shape;  // It may be this tensor's own.
  *this = other;
  shape_ = std::move(wanted);
  return true;
}

Status Tensor::BitcastFrom(const Tensor& other, DataType dtype, const TensorShape& shape) {
  const size_t size = DataTypeSize(dtype);
  const size_t bytes = other.tensor_data().size();
  if (size == 0 || DataTypeSize(other.dtype_) == 0 || bytes % size != 0 ||
      static_cast<int64_t>(bytes / size) != shape.num_elements()) {
    return errors::InvalidArgument(other.DeviceSafeDebugString(), " cannot be bitcast to ",
                                   DataTypeString(dtype), shape);
  }
  shape_ = shape;
  dtype_ = dtype;
  buffer_ = other.buffer_;
  data_ = other.data_;
  return OkStatus();
}

Tensor Tensor::Slice(int64_t begin, int64_t end) const {
  if (begin < 0 || begin > end || end > dim_size(0) || ElementBytes(dtype_) == 0) {
    throw std::invalid_argument(
        strings::StrCat(DeviceSafeDebugString(), " has no rows ", begin, " to ", end));
  }
  Tensor rows = *this;
  rows.shape_.set_dim(0, end - begin);
  if (begin > 0)
    rows.data_ = static_cast<char*>(data_) + tensor_data().size() / dim_size(0) * begin;
  return rows;
}

Tensor Tensor::SubSlice(int64_t index) const {
  Tensor row = Slice(index, index + 1);
  row.shape_.RemoveDim(0);
  return row;
}

bool Tensor::FromProto(const TensorProto& proto) {
  const std::string bytes = proto.SerializeAsString();
  const TF_Buffer buffer = compat_detail::BufferOver(bytes);
  const int64_t none = 0;
  compat_detail::Owned<TF_Tensor> tensor(TF_AllocateTensor(TF_FLOAT, &none, 1, 0), TF_DeleteTensor);
  const auto parse = [&](TF_Status* status) { TF_TensorFromProto(&buffer, tensor.get(), status); };
  if (tensor == nullptr || !compat_detail::Checked(parse).ok()) return false;
  *this = FromC(tensor.release());
  return true;
}

void Tensor::AsProtoTensorContent(TensorProto* proto) const {
  if (dtype_ == DT_STRING) return AsProtoField(proto);
  proto->Clear();
  proto->set_dtype(dtype_);
  shape_.AsProto(proto->mutable_tensor_shape());
  proto->set_tensor_content(std::string(tensor_data()));
}

Tensor tensor::DeepCopy(const Tensor& source) {
  if (ElementBytes(source.dtype()) == 0 || !source.IsInitialized()) return source;
  Tensor copy(source.dtype(), source.shape());
  if (!copy.IsInitialized()) throw std::bad_alloc();
  if (source.dtype() == DT_STRING) {
    copy.flat<tstring>() = source.flat<tstring>();
  } else {
    std::copy_n(source.tensor_data().data(), source.tensor_data().size(),
                static_cast<char*>(copy.data()));
  }
  return copy;
}

}  // namespace tensorflow
