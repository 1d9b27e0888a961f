#include "compute/cast.h"

#include <algorithm>
#include <cstring>
#include <limits>

#include "compute/elementwise/plain_rows.h"
#include "core/errors.h"
#include "core/parallel.h"

namespace brook::compute {
namespace {

// C++ leaves a float that is out of range undefined. This does what x86 does, and so TensorFlow:
// the lowest int32 or int64, which a narrower type then wraps around.
template <class To, class From>
To float_to_integer(From x) {
  using Via = std::conditional_t<sizeof(To) < 4 || std::is_same_v<To, int32_t>, int32_t, int64_t>;
  constexpr Via kLowest = std::numeric_limits<Via>::lowest();
  constexpr From kLimit = -static_cast<From>(kLowest);
  if (x >= -kLimit && x < kLimit) return static_cast<To>(static_cast<Via>(x));
  if (std::is_same_v<To, uint64_t> && x >= kLimit && x < 2 * kLimit) return static_cast<To>(x);
  return static_cast<To>(kLowest);
}

template <class To, class From>
To convert(From x) {
  if constexpr (is_complex(kDTypeOf<From>) && !is_complex(kDTypeOf<To>)) {
    return convert<To>(x.real());
  } else if constexpr (is_complex(kDTypeOf<To>) && !is_complex(kDTypeOf<From>)) {
    return To(static_cast<typename To::value_type>(x));
  } else if constexpr (is_floating(kDTypeOf<From>) && is_integer(kDTypeOf<To>)) {
    return float_to_integer<To>(x);
  } else {
    return static_cast<To>(x);
  }
}

template <class From, class To>
void add_cast(rows::RowTable& table) {
  table.set_cast(kDTypeOf<From>, kDTypeOf<To>,
                 rows::plain_row([](From x) { return convert<To>(x); }));
}

RowFunction cast_row(DType from, DType to) {
  const RowFunction row = rows::row_table().find_cast(from, to);
  if (row == nullptr) throw unimplemented("cannot cast {} to {}", from, to);
  return row;
}

void cast_through_float(DType from_dtype, const std::byte* from, DType to_dtype, std::byte* to,
                        int64_t count) {
  constexpr int64_t kBlock = 1024;
  alignas(64) float block[kBlock];
  for (int64_t done = 0; done < count; done += kBlock) {
    const int64_t size = std::min(kBlock, count - done);
    cast_elements(from_dtype, from + done * dtype_size(from_dtype), DType::kFloat32, block, size);
    cast_elements(DType::kFloat32, block, to_dtype, to + done * dtype_size(to_dtype), size);
  }
}

bool is_castable(DType dtype) { return is_numeric(dtype) || dtype == DType::kBool; }

}  // namespace

void rows::add_cast_rows(RowTable& table) {
  static constexpr auto kTypes = kFloatTypes | kComplexTypes | kIntegerTypes | Types<bool>();
  for_each_type(kTypes, [&]<class From>() {
    for_each_type(kTypes, [&]<class To>() {
      if constexpr (!std::is_same_v<From, To>) add_cast<From, To>(table);
    });
  });
  for_each_type(kHalfTypes, [&]<class Half>() {
    add_cast<Half, float>(table);
    add_cast<float, Half>(table);
  });
}

void cast_elements(DType from_dtype, const void* from, DType to_dtype, void* to, int64_t count) {
  if (count == 0) return;
  if (from_dtype == to_dtype) return copy_elements(to_dtype, to, from, count);
  if ((is_half(from_dtype) && to_dtype != DType::kFloat32) ||
      (is_half(to_dtype) && from_dtype != DType::kFloat32)) {
    return cast_through_float(from_dtype, static_cast<const std::byte*>(from), to_dtype,
                              static_cast<std::byte*>(to), count);
  }
  const RowOperand operand{from, 1};
  cast_row(from_dtype, to_dtype)(&operand, to, count);
}

Value cast(const Value& x, DType dtype) {
  if (x.dtype() == dtype) return x;
  if (!is_castable(x.dtype()) || !is_castable(dtype)) {
    throw unimplemented("cannot cast {} to {}", x.dtype(), dtype);
  }
  Value out(dtype, x.shape());
  parallel_for(x.size(), 0.5, [&](int64_t begin, int64_t end) {
    cast_elements(x.dtype(), x.at(begin), dtype, out.mutable_at(begin), end - begin);
  });
  return out;
}

}  // namespace brook::compute
