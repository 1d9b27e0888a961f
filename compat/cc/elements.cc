// What differs with the dtype: names, printing, and the lists of a TensorProto.

#include <bit>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "tensorflow/core/framework/tensor.h"

namespace tensorflow {
namespace {

float HalfToFloat(uint16_t bits) {
  const int exponent = bits >> 10 & 31;
  const int fraction = bits & 1023;
  float size = std::ldexp(static_cast<float>(fraction + (exponent > 0 ? 1024 : 0)),
                          std::max(exponent, 1) - 25);
  if (exponent == 31) size = fraction == 0 ? INFINITY : NAN;
  return bits >> 15 != 0 ? -size : size;
}

// Calls `visit` with the elements, and the proto's list for them. A complex number is two of them.
template <class Visit>
void VisitElements(const Tensor& tensor, const Visit& visit) {
  const auto as = [&]<class T>(T /*example*/, auto list) {
    visit(absl::Span<const T>(static_cast<const T*>(tensor.data()),
                              tensor.tensor_data().size() / sizeof(T)),
          list);
  };
  using P = TensorProto;
  // clang-format off
  switch (tensor.dtype()) {
    case DT_FLOAT: return as(float(), &P::add_float_val);
    case DT_DOUBLE: return as(double(), &P::add_double_val);
    case DT_HALF: case DT_BFLOAT16: return as(uint16(), &P::add_half_val);
    case DT_COMPLEX64: return as(float(), &P::add_scomplex_val);
    case DT_COMPLEX128: return as(double(), &P::add_dcomplex_val);
    case DT_INT8: return as(int8(), &P::add_int_val);
    case DT_INT16: return as(int16(), &P::add_int_val);
    case DT_INT32: return as(int32(), &P::add_int_val);
    case DT_INT64: return as(int64(), &P::add_int64_val);
    case DT_UINT8: return as(uint8(), &P::add_int_val);
    case DT_UINT16: return as(uint16(), &P::add_int_val);
    case DT_UINT32: return as(uint32(), &P::add_uint32_val);
    case DT_UINT64: return as(uint64(), &P::add_uint64_val);
    case DT_BOOL: return as(bool(), &P::add_bool_val);
    default: return;
  }
  // clang-format on
}

std::string ElementText(const Tensor& tensor, int64_t i) {
  const DataType dtype = tensor.dtype();
  if (dtype == DT_STRING) return absl::Utf8SafeCEscape(tensor.flat<tstring>()(i));
  if (dtype == DT_HALF || dtype == DT_BFLOAT16) {
    const uint16_t bits = static_cast<const uint16_t*>(tensor.data())[i];
    return absl::StrCat(dtype == DT_HALF ? HalfToFloat(bits)
                                         : std::bit_cast<float>(uint32_t{bits} << 16));
  }
  std::string text = "?";
  VisitElements(tensor, [&](auto items, auto /*list*/) {
    text = DataTypeIsComplex(dtype) ? absl::StrCat("(", +items[2 * i], ",", +items[2 * i + 1], ")")
                                    : absl::StrCat(+items[i]);
  });
  return text;
}

}  // namespace

std::string DataTypeString(DataType dtype) {
  if (dtype == DT_INVALID || !DataType_IsValid(dtype)) return "INVALID";
  return absl::AsciiStrToLower(DataType_Name(dtype).substr(3));
}

bool DataTypeFromString(compat_detail::Text name, DataType* dtype) {
  std::string own(name);
  if (own == "float16") own = "half";
  if (own == "float32") own = "float";
  if (own == "float64") own = "double";
  return DataType_Parse("DT_" + absl::AsciiStrToUpper(own), dtype);
}

int DataTypeSize(DataType dtype) {
  return static_cast<int>(TF_DataTypeSize(static_cast<TF_DataType>(dtype)));
}

bool DataTypeIsFloating(DataType dtype) {
  return dtype == DT_FLOAT || dtype == DT_DOUBLE || dtype == DT_HALF || dtype == DT_BFLOAT16;
}

bool DataTypeIsComplex(DataType dtype) { return dtype == DT_COMPLEX64 || dtype == DT_COMPLEX128; }

bool DataTypeIsInteger(DataType dtype) {
  return DataTypeSize(dtype) > 0 && dtype != DT_BOOL && !DataTypeIsFloating(dtype) &&
         !DataTypeIsComplex(dtype);
}

void Tensor::AsProtoField(TensorProto* proto) const {
  proto->Clear();
  proto->set_dtype(dtype_);
  shape_.AsProto(proto->mutable_tensor_shape());
  VisitElements(*this, [&](auto items, auto add) {
    for (const auto item : items) (proto->*add)(item);
  });
  if (dtype_ != DT_STRING || !IsInitialized()) return;
  for (int64_t i = 0; i < NumElements(); ++i)
    proto->add_string_val(std::string(flat<tstring>()(i)));
}

// Each row of each axis but the first is in brackets: "[1 2][3 4]".
std::string Tensor::SummarizeValue(int64_t limit, bool /*print_v2*/) const {
  if (!IsInitialized()) return absl::StrCat("uninitialized Tensor of ", NumElements(), " elements");
  const int64_t count = limit < 0 ? NumElements() : std::min(limit, NumElements());
  // How many rows start at element `i`.
  const auto rows_at = [&](int64_t i) {
    int rows = 0;
    for (int axis = dims() - 1; axis > 0 && i % dim_size(axis) == 0; i /= dim_size(axis--)) ++rows;
    return rows;
  };
  std::string text;
  for (int64_t i = 0; i < count; ++i) {
    const int rows = rows_at(i);
    if (i > 0) text += rows == 0 ? " " : std::string(rows, ']');
    text += std::string(rows, '[') + ElementText(*this, i);
  }
  if (count > 0 && dims() > 1)
    text += (rows_at(count) == 0 ? "..." : "") + std::string(dims() - 1, ']');
  return count < NumElements() ? text + "..." : text;
}

std::string Tensor::DebugString(int limit) const {
  return absl::StrCat("Tensor<type: ", DataTypeString(dtype_), " shape: ", shape_.DebugString(),
                      " values: ", SummarizeValue(limit), ">");
}

std::string Tensor::DeviceSafeDebugString() const {
  return absl::StrCat("Tensor<type: ", DataTypeString(dtype_), " shape: ", shape_.DebugString(),
                      ">");
}

}  // namespace tensorflow
