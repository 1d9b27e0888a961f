#include "compute/search.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <string>
#include <string_view>

#include "compute/cast.h"
#include "core/errors.h"
#include "core/parallel.h"

namespace brook::compute {
namespace {

// A complex tensor as its parts, a half one widened, and any other as it is.
Value as_plain_numbers(const Value& x) {
  if (!is_complex(x.dtype())) return cast(x, arithmetic_dtype(x.dtype()));
  return x.bitcast(real_dtype(x.dtype()), {x.size(), 2});
}

Value is_nonzero(const Value& x) {
  if (!is_complex(x.dtype())) return cast(x, DType::kBool);
  const Value parts = cast(as_plain_numbers(x), DType::kBool);
  Value mask(DType::kBool, x.shape());
  for (int64_t i = 0; i < x.size(); ++i) {
    mask.mutable_data<bool>()[i] = parts.data<bool>()[2 * i] || parts.data<bool>()[2 * i + 1];
  }
  return mask;
}

// Rows as strings of bytes that are equal exactly when the rows are, NaN aside.
class RowKeys {
 public:
  RowKeys(const Value& x, int64_t count) : x_(as_plain_numbers(x)), width_(x_.size() / count) {
    if (is_handle(x_.dtype())) throw_unsupported_dtype(x_.dtype());
    if (!is_floating(x_.dtype())) return;
    x_.make_unique();
    has_nan_.resize(count);
    dispatch(kFloatTypes, x_.dtype(), [&]<class T>() {
      T* all = x_.mutable_data<T>();
      for (int64_t i = 0; i < x_.size(); ++i) {
        if (all[i] == 0) all[i] = 0;
        if (std::isnan(all[i])) has_nan_[i / width_] = true;
      }
    });
  }

  bool has_nan(int64_t row) const { return !has_nan_.empty() && has_nan_[row]; }

  size_t hash(int64_t row) const {
    const std::hash<std::string_view> hash_bytes;
    if (x_.dtype() != DType::kString) return hash_bytes(bytes(row));
    size_t result = 0;
    for (const std::string& text : strings(row)) result = result * 31 + hash_bytes(text);
    return result;
  }

  bool are_equal(int64_t a, int64_t b) const {
    return x_.dtype() == DType::kString ? std::ranges::equal(strings(a), strings(b))
                                        : bytes(a) == bytes(b);
  }

 private:
  std::string_view bytes(int64_t row) const {
    return {x_.data<char>() + row * row_bytes_, static_cast<size_t>(row_bytes_)};
  }
  std::span<const std::string> strings(int64_t row) const {
    return x_.elements<std::string>().subspan(row * width_, width_);
  }

  Value x_;
  int64_t width_;
  int64_t row_bytes_ = width_ * dtype_size(x_.dtype());
  std::vector<bool> has_nan_;
};

// A dtype that orders values as `dtype` does, from a short list.
DType search_dtype(DType dtype) {
  const bool is_narrow = dtype == DType::kBool || (is_integer(dtype) && dtype_size(dtype) < 4);
  if (is_narrow) return DType::kInt32;
  return dtype == DType::kUInt32 ? DType::kInt64 : arithmetic_dtype(dtype);
}

}  // namespace

Value find_nonzero(const Value& x) {
  const Value mask = is_nonzero(x);
  const std::span<const uint8_t> flags = mask.elements<uint8_t>();
  const int64_t count = x.size() - std::ranges::count(flags, 0);
  const int rank = x.rank();
  Value result(DType::kInt64, {count, rank});
  if (result.size() == 0) return result;

  int64_t* out = result.mutable_data<int64_t>();
  const int64_t width = x.dim(-1);
  Dims at(rank, 0);
  for (int64_t start = 0; start < x.size(); start += width) {
    for (int64_t column = 0; column < width; ++column) {
      if (flags[start + column] == 0) continue;
      for (int axis = 0; axis < rank - 1; ++axis) *out++ = at[axis];
      *out++ = column;
    }
    for (int axis = rank - 2; axis >= 0 && ++at[axis] == x.dim(axis); --axis) at[axis] = 0;
  }
  return result;
}

Groups group_equal_rows(const Value& x, int64_t count) {
  Groups groups;
  if (count == 0) return groups;
  // An open-addressing table, at most half full, of group numbers plus 1. It is a tensor so that a
  // huge count of empty rows meets the limit on allocations.
  const int64_t slots =
      static_cast<int64_t>(std::bit_ceil<uint64_t>(checked_multiply(count, 4)) / 2);
  Value table = Value::zeros(DType::kInt64, {slots});
  int64_t* entries = table.mutable_data<int64_t>();
  const RowKeys keys(x, count);
  groups.group_of_row.reserve(count);
  for (int64_t row = 0; row < count; ++row) {
    int64_t unlisted = 0;
    int64_t* entry = &unlisted;
    if (!keys.has_nan(row)) {
      for (size_t slot = keys.hash(row);; ++slot) {
        entry = &entries[slot & (slots - 1)];
        if (*entry == 0 || keys.are_equal(groups.first_row[*entry - 1], row)) break;
      }
    }
    if (*entry == 0) {
      groups.first_row.push_back(row);
      *entry = std::ssize(groups.first_row);
    }
    groups.group_of_row.push_back(*entry - 1);
  }
  return groups;
}

Value search_sorted(const Value& sorted, const Value& values, Side side) {
  const DType dtype = search_dtype(values.dtype());
  const Value haystacks = cast(sorted, dtype);
  const Value needles = cast(values, dtype);
  Value places(DType::kInt64, values.shape());
  const int64_t length = sorted.dim(1);
  dispatch(kFloatTypes | kIndexTypes | Types<uint64_t, std::string>(), dtype, [&]<class T>() {
    const double cycles = 10.0 * std::bit_width(static_cast<uint64_t>(length) + 1);
    parallel_for(values.size(), cycles, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        const T* row = haystacks.data<T>() + i / values.dim(1) * length;
        const T& needle = needles.data<T>()[i];
        const T* place = side == Side::kBeforeEqual ? std::lower_bound(row, row + length, needle)
                                                    : std::upper_bound(row, row + length, needle);
        places.mutable_data<int64_t>()[i] = place - row;
      }
    });
  });
  return places;
}

}  // namespace brook::compute
