#pragma once

#include "tensorflow/core/framework/graph.pb.h"
#include "tensorflow/core/platform/status.h"

// To use these two, include <Eigen/Core>.
namespace Eigen {
struct half;
struct bfloat16;
}  // namespace Eigen

namespace tensorflow {

using bfloat16 = Eigen::bfloat16;
using DataTypeVector = std::vector<DataType>;
using DataTypeSlice = absl::Span<const DataType>;

/// "float", "int32_ref" and so on.
std::string DataTypeString(DataType dtype);
bool DataTypeFromString(compat_detail::Text name, DataType* dtype);
/// Bytes for one element; 0 for strings and handles.
int DataTypeSize(DataType dtype);

inline constexpr int kDataTypeRefOffset = 100;
inline bool IsRefType(DataType dtype) { return dtype > kDataTypeRefOffset; }
inline DataType BaseType(DataType dtype) {
  return static_cast<DataType>(dtype % kDataTypeRefOffset);
}
inline DataType RemoveRefType(DataType dtype) { return BaseType(dtype); }
inline DataType MakeRefType(DataType dtype) {
  return static_cast<DataType>(BaseType(dtype) + kDataTypeRefOffset);
}

bool DataTypeIsFloating(DataType dtype);
bool DataTypeIsComplex(DataType dtype);
bool DataTypeIsInteger(DataType dtype);

template <class T>
struct DataTypeToEnum;
template <DataType kDType>
struct EnumToDataType;

namespace compat_detail {
template <DataType kDType>
struct DataTypeConstant {
  static constexpr DataType value = kDType;
  static constexpr DataType v() { return kDType; }
  static DataType ref() { return MakeRefType(kDType); }
};
}  // namespace compat_detail

#define BROOK_ELEMENT_TYPE(T, kDType)                                    \
  template <>                                                            \
  struct DataTypeToEnum<T> : compat_detail::DataTypeConstant<kDType> {}; \
  template <>                                                            \
  struct EnumToDataType<kDType> {                                        \
    using Type = T;                                                      \
  };
BROOK_ELEMENT_TYPE(float, DT_FLOAT)
BROOK_ELEMENT_TYPE(double, DT_DOUBLE)
BROOK_ELEMENT_TYPE(Eigen::half, DT_HALF)
BROOK_ELEMENT_TYPE(bfloat16, DT_BFLOAT16)
BROOK_ELEMENT_TYPE(complex64, DT_COMPLEX64)
BROOK_ELEMENT_TYPE(complex128, DT_COMPLEX128)
BROOK_ELEMENT_TYPE(int8, DT_INT8)
BROOK_ELEMENT_TYPE(int16, DT_INT16)
BROOK_ELEMENT_TYPE(int32, DT_INT32)
BROOK_ELEMENT_TYPE(int64, DT_INT64)
BROOK_ELEMENT_TYPE(uint8, DT_UINT8)
BROOK_ELEMENT_TYPE(uint16, DT_UINT16)
BROOK_ELEMENT_TYPE(uint32, DT_UINT32)
BROOK_ELEMENT_TYPE(uint64, DT_UINT64)
BROOK_ELEMENT_TYPE(bool, DT_BOOL)
BROOK_ELEMENT_TYPE(tstring, DT_STRING)
#undef BROOK_ELEMENT_TYPE

#if defined(__linux__) && defined(__LP64__)  // Where int64_t is long.
template <>
struct DataTypeToEnum<long long> : DataTypeToEnum<int64> {};
template <>
struct DataTypeToEnum<unsigned long long> : DataTypeToEnum<uint64> {};
#endif

}  // namespace tensorflow
