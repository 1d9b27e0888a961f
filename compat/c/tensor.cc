#include <algorithm>
#include <cstring>

#include "core/allocator.h"
#include "core/errors.h"
#include "handles.h"

namespace brook::c_api {
namespace {

// The dtype and shape of the Value that holds a TF_Tensor's memory.
struct Layout {
  Layout(DType element, const Shape& dims) : dtype(element), shape(dims) {
    if (element != DType::kString) return;
    dtype = DType::kUInt8;
    shape.push_back(sizeof(TF_TString));
  }

  DType dtype;
  Shape shape;
};

Layout checked_layout(TF_DataType dtype, const int64_t* dims, int num_dims, size_t length) {
  if (num_dims < 0) throw invalid_argument("the rank is negative");
  Layout layout(static_cast<DType>(dtype), Shape(std::span(dims, num_dims)));
  const size_t size = dtype_size(layout.dtype);
  if (size == 0 || is_handle(layout.dtype)) throw_unsupported_dtype(layout.dtype);
  if (static_cast<size_t>(layout.shape.num_elements()) > length / size) {
    throw invalid_argument("{} bytes are too few for shape {}", length, layout.shape);
  }
  return layout;
}

std::span<TF_TString> cells_of(const TF_Tensor& tensor) {
  return {static_cast<TF_TString*>(TF_TensorData(&tensor)),
          tensor.value.size() / sizeof(TF_TString)};
}

}  // namespace

Value to_value(const TF_Tensor* tensor) {
  if (tensor == nullptr) throw invalid_argument("a TF_Tensor is null");
  if (tensor->dtype != DType::kString) return tensor->value;
  Value strings(DType::kString, tensor->value.shape().slice(0, TF_NumDims(tensor)));
  std::string* next = strings.mutable_data<std::string>();
  for (const TF_TString& cell : cells_of(*tensor)) {
    (next++)->assign(TF_StringGetDataPointer(&cell), TF_StringGetSize(&cell));
  }
  return strings;
}

TF_Tensor* new_tensor(Value value) {
  if (value.dtype() != DType::kString) {
    value.make_unique();
    return new TF_Tensor{value.dtype(), std::move(value)};
  }
  const Layout layout(DType::kString, value.shape());
  auto* tensor = new TF_Tensor{DType::kString, Value::zeros(layout.dtype, layout.shape), value};
  TF_TString* cell = cells_of(*tensor).data();
  for (const std::string& item : value.elements<std::string>()) {
    TF_StringAssignView(cell++, item.data(), item.size());
  }
  return tensor;
}

}  // namespace brook::c_api

using namespace brook;
using namespace brook::c_api;

size_t TF_DataTypeSize(TF_DataType dtype) {
  return is_trivial(static_cast<DType>(dtype)) ? dtype_size(static_cast<DType>(dtype)) : 0;
}

TF_Tensor* TF_AllocateTensor(TF_DataType dtype, const int64_t* dims, int num_dims, size_t length) {
  return guarded(nullptr, [&] {
    const Layout layout = checked_layout(dtype, dims, num_dims, length);
    return new TF_Tensor{static_cast<DType>(dtype), dtype == TF_STRING
                                                        ? Value::zeros(layout.dtype, layout.shape)
                                                        : Value(layout.dtype, layout.shape)};
  });
}

TF_Tensor* TF_NewTensor(TF_DataType dtype, const int64_t* dims, int num_dims, void* data,
                        size_t length, void (*deallocator)(void*, size_t, void*),
                        void* deallocator_arg) {
  return guarded(nullptr, [&] {
    const std::shared_ptr<void> owner(data, [=](void* memory) {
      if (deallocator != nullptr) deallocator(memory, length, deallocator_arg);
    });
    const Layout layout = checked_layout(dtype, dims, num_dims, length);
    const bool is_aligned = reinterpret_cast<uintptr_t>(data) % dtype_size(layout.dtype) == 0;
    return new TF_Tensor{static_cast<DType>(dtype),
                         is_aligned ? Value::borrow(layout.dtype, layout.shape, data, owner)
                                    : Value::copy_of(layout.dtype, layout.shape, data)};
  });
}

void TF_DeleteTensor(TF_Tensor* tensor) {
  if (tensor != nullptr && tensor->strings.defined()) {
    for (TF_TString& cell : cells_of(*tensor)) TF_StringDealloc(&cell);
  }
  delete tensor;
}

TF_DataType TF_TensorType(const TF_Tensor* tensor) {
  return static_cast<TF_DataType>(tensor->dtype);
}

int TF_NumDims(const TF_Tensor* tensor) {
  return tensor->value.rank() - (tensor->dtype == DType::kString ? 1 : 0);
}

int64_t TF_Dim(const TF_Tensor* tensor, int axis) {
  return axis >= 0 && axis < TF_NumDims(tensor) ? tensor->value.dim(axis) : -1;
}

int64_t TF_TensorElementCount(const TF_Tensor* tensor) {
  return tensor->dtype == DType::kString ? std::ssize(cells_of(*tensor)) : tensor->value.size();
}

size_t TF_TensorByteSize(const TF_Tensor* tensor) {
  return is_handle(tensor->dtype) ? 0 : tensor->value.byte_size();
}

void* TF_TensorData(const TF_Tensor* tensor) {
  return is_handle(tensor->dtype) ? nullptr : const_cast<std::byte*>(tensor->value.data());
}

size_t TF_TensorDefaultAlignment() { return kAlignment; }

bool TF_TensorIsAligned(const TF_Tensor* tensor) {
  return reinterpret_cast<uintptr_t>(TF_TensorData(tensor)) % kAlignment == 0;
}

TF_Tensor* TF_TensorMaybeMove(TF_Tensor* tensor) {
  return tensor->value.is_unique() ? tensor : nullptr;
}

void TF_SetShape(TF_Tensor* tensor, const int64_t* dims, int num_dims) {
  guarded(nullptr, [&] {
    tensor->value =
        tensor->value.reshaped(Layout(tensor->dtype, Shape(items(dims, num_dims))).shape);
  });
}

void TF_TensorBitcastFrom(const TF_Tensor* from, TF_DataType dtype, TF_Tensor* to,
                          const int64_t* dims, int num_dims, TF_Status* status) {
  guarded(status, [&] {
    if (!is_trivial(from->dtype) || TF_DataTypeSize(dtype) == 0 || to->strings.defined()) {
      throw invalid_argument("only tensors of numbers can be bitcast");
    }
    const size_t bytes = from->value.byte_size();
    const Layout layout = checked_layout(dtype, dims, num_dims, bytes);
    const size_t size = dtype_size(layout.dtype);
    if (layout.shape.num_elements() * size != bytes) {
      throw invalid_argument("{} bytes are too many for shape {}", bytes, layout.shape);
    }
    const bool is_aligned = reinterpret_cast<uintptr_t>(from->value.data()) % size == 0;
    *to = {layout.dtype,
           (is_aligned ? from->value : from->value.clone()).bitcast(layout.dtype, layout.shape)};
  });
}

void TF_TensorFromProto(const TF_Buffer* from, TF_Tensor* to, TF_Status* status) {
  guarded(status, [&] {
    TF_Tensor* parsed = new_tensor(io::parse_tensor_proto(bytes_in(*from)));
    std::swap(*parsed, *to);
    TF_DeleteTensor(parsed);
  });
}
