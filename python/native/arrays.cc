#include "native/arrays.h"

#include <algorithm>
#include <array>

#include "core/errors.h"
#include "graph/apply.h"
#include "native/areas.h"

namespace brook::python {
namespace {

using Code = nb::dlpack::dtype_code;

struct Encoding {
  DType dtype;
  Code code;
  const char* format;  // In the notation of the module `struct`; null if it has none.
};

constexpr std::array<Encoding, 15> kEncodings = {{
    {DType::kFloat32, Code::Float, "f"},
    {DType::kFloat64, Code::Float, "d"},
    {DType::kFloat16, Code::Float, "e"},
    {DType::kBFloat16, Code::Bfloat, nullptr},
    {DType::kComplex64, Code::Complex, "Zf"},
    {DType::kComplex128, Code::Complex, "Zd"},
    {DType::kInt8, Code::Int, "b"},
    {DType::kInt16, Code::Int, "h"},
    {DType::kInt32, Code::Int, "i"},
    {DType::kInt64, Code::Int, sizeof(long) == 8 ? "l" : "q"},
    {DType::kUInt8, Code::UInt, "B"},
    {DType::kUInt16, Code::UInt, "H"},
    {DType::kUInt32, Code::UInt, "I"},
    {DType::kUInt64, Code::UInt, sizeof(long) == 8 ? "L" : "Q"},
    {DType::kBool, Code::Bool, "?"},
}};

// Null unless the tensor has elements that another library could read.
const Encoding* encoding_of(const Tensor& tensor) {
  const auto* found = std::ranges::find(kEncodings, tensor.dtype(), &Encoding::dtype);
  return found == kEncodings.end() || tensor.is_symbolic() ? nullptr : found;
}

bool is_dense(const ForeignArray& array) {
  int64_t stride = 1;
  for (size_t axis = array.ndim(); axis-- > 0; stride *= static_cast<int64_t>(array.shape(axis))) {
    if (array.shape(axis) > 1 && array.stride(axis) != stride) return array.size() == 0;
  }
  return true;
}

// Copies the elements at `from` on the axes from `axis` on, and returns where they end.
std::byte* gather(const ForeignArray& array, size_t axis, const std::byte* from, std::byte* to) {
  const auto item = static_cast<int64_t>(array.itemsize());
  if (axis == array.ndim()) return std::copy_n(from, item, to);
  for (int64_t i = 0; i < array.shape_ptr()[axis]; ++i) {
    to = gather(array, axis + 1, from + i * array.stride(axis) * item, to);
  }
  return to;
}

// Shares the memory, unless that is not wanted or the elements are not dense and aligned.
Tensor from_array(const ForeignArray& array, bool copy) {
  const DType dtype = dtype_of(array);
  if (dtype == DType::kInvalid) throw_python(PyExc_TypeError, "no tensor has this array's dtype");
  Shape shape;
  for (size_t axis = 0; axis < array.ndim(); ++axis) shape.push_back(array.shape_ptr()[axis]);
  if (!is_dense(array)) {
    Value value(dtype, shape);
    gather(array, 0, static_cast<const std::byte*>(array.data()), value.mutable_data());
    return to_tensor(std::move(value));
  }
  if (copy || array.size() == 0 || !is_aligned(array)) {
    return Tensor::copy_of(dtype, shape, array.data(), array.size());
  }
  return Tensor::borrow(dtype, shape, array.data(), array.size(),
                        std::make_shared<ForeignArray>(array));
}

// An object with `__dlpack__`.
nb::ndarray<nb::array_api> to_array(nb::handle owner) {
  const Tensor& tensor = require_tensor(owner);
  const Encoding* encoding = encoding_of(tensor);
  if (encoding == nullptr) {
    throw_python(PyExc_BufferError, format("DLPack cannot hold {}", tensor.to_string()));
  }
  const Value& value = value_of(tensor);
  const std::vector<size_t> shape(value.shape().begin(), value.shape().end());
  const nb::dlpack::dtype dtype = {static_cast<uint8_t>(encoding->code),
                                   static_cast<uint8_t>(8 * dtype_size(value.dtype())), 1};
  // DLPack has no const.
  void* data = const_cast<std::byte*>(value.data());
  return {data, shape.size(), shape.data(), owner, nullptr, dtype, nb::device::cpu::value};
}

}  // namespace

DType dtype_of(const ForeignArray& array) {
  const nb::dlpack::dtype given = array.dtype();
  for (const Encoding& known : kEncodings) {
    if (given.code == static_cast<uint8_t>(known.code) && given.lanes == 1 &&
        given.bits == 8 * dtype_size(known.dtype)) {
      return known.dtype;
    }
  }
  return DType::kInvalid;
}

bool is_aligned(const ForeignArray& array) {
  return reinterpret_cast<uintptr_t>(array.data()) % array.itemsize() == 0;
}

int fill_buffer(PyObject* owner, const Tensor& tensor, Py_buffer* view, int flags) {
  const Encoding* encoding = encoding_of(tensor);
  view->obj = nullptr;
  if (encoding == nullptr || encoding->format == nullptr) {
    PyErr_SetString(PyExc_BufferError, "a buffer cannot hold the elements of this tensor");
    return -1;
  }
  const Value& value = value_of(tensor);
  if ((flags & PyBUF_F_CONTIGUOUS) == PyBUF_F_CONTIGUOUS && value.rank() > 1) {
    PyErr_SetString(PyExc_BufferError, "a tensor's elements are in row-major order");
    return -1;
  }
  void* data = const_cast<std::byte*>(value.data());  // The view is read-only.
  if (PyBuffer_FillInfo(view, owner, data, value.byte_size(), 1, flags) != 0) return -1;
  if ((flags & PyBUF_ND) == 0) return 0;
  const ptrdiff_t rank = value.rank();
  auto* sizes = new Py_ssize_t[2 * rank + 1];
  Py_ssize_t stride = view->itemsize = dtype_size(value.dtype());
  for (ptrdiff_t axis = rank; axis-- > 0; stride *= sizes[axis]) {
    sizes[axis] = value.dim(static_cast<int>(axis));
    sizes[rank + axis] = stride;
  }
  view->internal = sizes;
  view->ndim = value.rank();
  view->shape = rank > 0 ? sizes : nullptr;
  view->strides = rank > 0 && view->strides != nullptr ? sizes + rank : nullptr;
  if (view->format != nullptr) view->format = const_cast<char*>(encoding->format);
  return 0;
}

void release_buffer(PyObject*, Py_buffer* view) {
  delete[] static_cast<Py_ssize_t*>(view->internal);
}

void bind_arrays(nb::module_& m) {
  m.def("from_array", from_array);
  m.def("to_array", to_array);
}

}  // namespace brook::python
