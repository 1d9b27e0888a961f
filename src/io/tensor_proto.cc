#include "io/tensor_proto.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "core/errors.h"
#include "io/raw_elements.h"

namespace brook::io {
namespace {

constexpr int kRefOffset = proto::DT_FLOAT_REF - proto::DT_FLOAT;

// A few bytes can stand for any number of equal elements. TensorFlow has the same limit on that.
constexpr int64_t kMaxConstantBytes = int64_t{1} << 31;
// A smaller constant is not worth keeping its whole message alive for.
constexpr int64_t kMinSharedBytes = 16 << 10;

void require_storable(DType dtype) {
  if (is_handle(dtype)) throw unimplemented("a constant of dtype {} is not supported", dtype);
}

void require_small_enough(DType dtype, const Shape& shape, int64_t bytes_each) {
  if (shape.num_elements() > kMaxConstantBytes / bytes_each) {
    throw invalid_argument(
        "a {} constant of shape {} is larger than the 2 GB that a graph may hold", dtype, shape);
  }
}

// Old graphs hold large constants of zeros for initializers that never run. Memory from calloc
// costs nothing until it is touched.
Value untouched_zeros(DType dtype, const Shape& shape) {
  const std::shared_ptr<void> memory(std::calloc(shape.num_elements(), dtype_size(dtype)),
                                     std::free);
  if (memory == nullptr) throw std::bad_alloc();
  return Value::borrow(dtype, shape, memory.get(), memory);
}

// A tensor of `shape` that starts with the elements of `listed`, the last of which repeats.
Value expand(const Value& listed, const Shape& shape) {
  const DType dtype = listed.dtype();
  const int64_t count = shape.num_elements();
  if (listed.size() == count) return listed.reshaped(shape);
  if (listed.size() == 0 || listed.is_identical_to(Value::zeros(dtype, {1}))) {
    const bool is_large = is_trivial(dtype) && count >= 1 << 18;
    return is_large ? untouched_zeros(dtype, shape) : Value::zeros(dtype, shape);
  }
  Value value(dtype, shape);
  const int64_t given = std::min(listed.size(), count);
  copy_elements(dtype, value.mutable_data(), listed.data(), given);
  fill_elements(dtype, value.mutable_at(given), listed.at(listed.size() - 1), count - given);
  return value;
}

// `items` as a vector of `dtype`, whose elements are made of one or two `Part`s.
template <class Part, class Items>
Value gather(DType dtype, const Items& items) {
  const int parts = is_complex(dtype) ? 2 : 1;
  Value value(dtype, {items.size() / parts});
  std::copy_n(items.begin(), value.size() * parts, value.mutable_data<Part>());
  return value;
}

Value listed_elements(DType dtype, const proto::TensorProto& tensor) {
  switch (dtype) {
    case DType::kFloat32:
      return gather<float>(dtype, tensor.float_val());
    case DType::kFloat64:
      return gather<double>(dtype, tensor.double_val());
    case DType::kComplex64:
      return gather<float>(dtype, tensor.scomplex_val());
    case DType::kComplex128:
      return gather<double>(dtype, tensor.dcomplex_val());
    case DType::kFloat16:
    case DType::kBFloat16:
      return gather<uint16_t>(dtype, tensor.half_val());
    case DType::kInt8:
    case DType::kUInt8:
      return gather<uint8_t>(dtype, tensor.int_val());
    case DType::kInt16:
    case DType::kUInt16:
      return gather<uint16_t>(dtype, tensor.int_val());
    case DType::kInt32:
      return gather<int32_t>(dtype, tensor.int_val());
    case DType::kUInt32:
      return gather<uint32_t>(dtype, tensor.uint32_val());
    case DType::kInt64:
      return gather<int64_t>(dtype, tensor.int64_val());
    case DType::kUInt64:
      return gather<uint64_t>(dtype, tensor.uint64_val());
    case DType::kBool:
      return gather<bool>(dtype, tensor.bool_val());
    case DType::kString:
      return gather<std::string>(dtype, tensor.string_val());
    default:
      throw_unsupported_dtype(dtype);
  }
}

// All the lengths, as varints, and then all the bytes.
Value unpack_strings(const Shape& shape, std::string_view content) {
  const auto malformed = [&] {
    return invalid_argument("the content of a string constant does not match its shape {}", shape);
  };
  if (shape.num_elements() > std::ssize(content)) throw malformed();
  std::vector<uint64_t> lengths(shape.num_elements());
  for (uint64_t& length : lengths) {
    if (!take_varint(content, length)) throw malformed();
  }
  Value value(DType::kString, shape);
  for (size_t i = 0; i < lengths.size(); ++i) {
    if (lengths[i] > content.size()) throw malformed();
    value.mutable_data<std::string>()[i] = content.substr(0, lengths[i]);
    content.remove_prefix(lengths[i]);
  }
  return value;
}

Value unpack(DType dtype, const Shape& shape, std::string_view content,
             const std::shared_ptr<const void>& owner) {
  if (dtype == DType::kString) return unpack_strings(shape, content);
  const int64_t needed = shape.num_elements() * dtype_size(dtype);
  if (std::ssize(content) != needed) {
    throw invalid_argument("a {} constant of shape {} needs {} bytes but holds {}", dtype, shape,
                           needed, content.size());
  }
  const bool is_aligned = reinterpret_cast<uintptr_t>(content.data()) % dtype_size(dtype) == 0;
  if (owner != nullptr && needed >= kMinSharedBytes && is_aligned && dtype != DType::kBool) {
    return Value::borrow(dtype, shape, content.data(), owner);
  }
  Value value(dtype, shape);
  std::memcpy(value.mutable_data(), content.data(), content.size());
  normalize_bools(value);
  return value;
}

}  // namespace

DType decode_dtype(int dtype) {
  return static_cast<DType>(dtype > kRefOffset ? dtype - kRefOffset : dtype);
}

void require_supported(DType dtype) {
  if (dtype == DType::kInvalid) throw invalid_argument("the dtype is missing, or DT_INVALID");
  if (dtype_size(dtype) > 0) return;
  const int number = static_cast<int>(dtype);
  if (!proto::DataType_IsValid(number))
    throw unimplemented("dtype number {} is not supported", number);
  throw unimplemented("dtype {} is not supported", proto::DataType_Name(encode_dtype(dtype)));
}

PartialShape decode_partial_shape(const proto::TensorShapeProto& shape) {
  if (shape.unknown_rank()) return PartialShape::unknown();
  Shape dims;
  for (const auto& dim : shape.dim()) dims.push_back(dim.size());
  if (std::ranges::any_of(dims, [](int64_t size) { return size < kUnknown; })) {
    throw invalid_argument("shape {} has a negative size", dims);
  }
  return dims;
}

Shape decode_shape(const proto::TensorShapeProto& shape) {
  const PartialShape partial = decode_partial_shape(shape);
  if (!partial.is_fully_known()) {
    throw invalid_argument("a stored tensor's shape must be fully known, got {}", partial);
  }
  return partial.dims();
}

void encode_shape(const PartialShape& shape, proto::TensorShapeProto& out) {
  out.set_unknown_rank(!shape.has_rank());
  for (const int64_t size : shape.dims()) out.add_dim()->set_size(size);
}

Value decode_tensor(const proto::TensorProto& tensor, const std::shared_ptr<const void>& owner) {
  const DType dtype = decode_dtype(tensor.dtype());
  require_supported(dtype);
  require_storable(dtype);
  const Shape shape = decode_shape(tensor.tensor_shape());
  const auto& strings = tensor.string_val();
  const bool repeats_string = !strings.empty() && strings.size() < shape.num_elements();
  require_small_enough(dtype, shape,
                       dtype_size(dtype) + (repeats_string ? std::ssize(*strings.rbegin()) : 0));
  if (!tensor.tensor_content().empty()) return unpack(dtype, shape, tensor.tensor_content(), owner);
  return expand(listed_elements(dtype, tensor), shape);
}

void encode_tensor(const Value& value, proto::TensorProto& out) {
  require_storable(value.dtype());
  out.set_dtype(encode_dtype(value.dtype()));
  encode_shape(value.shape(), *out.mutable_tensor_shape());
  if (value.dtype() == DType::kString) {
    for (const std::string& item : value.elements<std::string>()) out.add_string_val(item);
  } else if (value.size() > 0) {
    out.mutable_tensor_content()->assign(bytes_of(value));
  }
}

}  // namespace brook::io
