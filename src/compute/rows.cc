#include "compute/rows.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <string>

#include "compute/region.h"
#include "core/errors.h"
#include "core/parallel.h"

namespace brook::compute {
namespace {

// Every thread reads all the row numbers, which pays only if a row is more work than this.
constexpr double kMinCyclesForSharedRows = 16;

// Gathers `count` rows of one source. `kBytes` is their size if a move or two copies one, else 0.
template <int kBytes>
void gather_run(DType dtype, std::byte* to, const std::byte* from, const int64_t* rows,
                int64_t count, int64_t width) {
  const int64_t bytes = kBytes != 0 ? kBytes : width * dtype_size(dtype);
  for (int64_t i = 0; i < count; ++i, to += bytes) {
    if (rows[i] == kNoRow) {
      zero_elements(dtype, to, width);
    } else if (kBytes != 0 || is_trivial(dtype)) {
      std::memcpy(to, from + rows[i] * bytes, bytes);
    } else {
      copy_elements(dtype, to, from + rows[i] * bytes, width);
    }
  }
}

auto gather_run_for(DType dtype, int64_t row_bytes) {
  switch (is_trivial(dtype) ? row_bytes : 0) {
    case 1:
      return gather_run<1>;
    case 2:
      return gather_run<2>;
    case 4:
      return gather_run<4>;
    case 8:
      return gather_run<8>;
    case 16:
      return gather_run<16>;
    default:
      return gather_run<0>;
  }
}

template <class T>
void add_row(void* to, const void* from, int64_t count) {
  for (int64_t i = 0; i < count; ++i) static_cast<T*>(to)[i] += static_cast<const T*>(from)[i];
}

CombineRow scatter_row(Combine combine, DType dtype) {
  if (combine == Combine::kAdd && dtype == DType::kBool) return add_row<bool>;
  if (combine == Combine::kAdd && dtype == DType::kString) return add_row<std::string>;
  return combine_row(combine, dtype);
}

// Where the updates of a scatter are in its source.
struct Sources {
  std::span<const int64_t> rows;  // Empty for 0, 1, 2 and so on.
  int64_t stride;                 // 0 if one row stands for all.

  int64_t operator[](int64_t i) const { return (rows.empty() ? i : rows[i]) * stride; }
};

// Rows of one element are common, and a call for each would dominate them. Returns false, with
// nothing done, for the rarer operations.
template <class T>
bool scatter_elements(Combine combine, T* to, const T* from, std::span<const int64_t> rows,
                      Sources sources) {
  const auto each = [&](auto update) {
    for (int64_t i = 0; i < std::ssize(rows); ++i) {
      if (rows[i] >= 0) to[rows[i]] = update(to[rows[i]], from[sources[i]]);
    }
    return true;
  };
  using Sum = std::conditional_t<std::is_integral_v<T>, uint64_t, T>;  // Wraps around.
  switch (combine) {
    case Combine::kAssign:
      return each([](T /*x*/, T y) { return y; });
    case Combine::kAdd:
      return each([](T x, T y) { return static_cast<T>(static_cast<Sum>(x) + y); });
    case Combine::kMin:
      return each([](T x, T y) { return x < y || std::isnan(x) ? x : y; });
    case Combine::kMax:
      return each([](T x, T y) { return x > y || std::isnan(x) ? x : y; });
    default:
      return false;
  }
}

bool scatter_elements(Combine combine, Value& to, const Value& from, std::span<const int64_t> rows,
                      Sources sources) {
  const DType dtype = to.dtype();
  if (dtype != DType::kFloat32 && dtype != DType::kFloat64 && dtype != DType::kInt32 &&
      dtype != DType::kInt64) {
    return false;
  }
  return dispatch(kFloatTypes | kIndexTypes, dtype, [&]<class T>() {
    return scatter_elements(combine, to.mutable_data<T>(), from.data<T>(), rows, sources);
  });
}

void require_no_zero(const Value& divisors) {
  for (int64_t i = 0; i < divisors.size(); ++i) {
    if (divisors.int_at(i) == 0) throw invalid_argument("integer division by zero in update {}", i);
  }
}

}  // namespace

void gather_rows(Value& to, const Value& from, std::span<const int64_t> rows,
                 const GatherLayout& layout) {
  if (to.size() == 0) return;
  const int64_t count = std::ssize(rows) / layout.batches;
  const int64_t row_bytes = layout.width * dtype_size(to.dtype());
  const auto run = gather_run_for(to.dtype(), row_bytes);
  const double cycles = 3 + static_cast<double>(row_bytes) / 8;
  parallel_for(to.size() / layout.width, cycles, [&](int64_t begin, int64_t end) {
    for (int64_t source = begin / count; begin < end; ++source) {
      const int64_t first = begin - source * count;
      const int64_t length = std::min(count - first, end - begin);
      run(to.dtype(), to.mutable_data() + begin * row_bytes,
          from.data() + source * layout.source_rows * row_bytes,
          rows.data() + source / layout.outer * count + first, length, layout.width);
      begin += length;
    }
  });
}

void scatter_rows(Combine combine, Value& to, const Value& from, std::span<const int64_t> rows,
                  int64_t width, std::span<const int64_t> sources) {
  const CombineRow update = scatter_row(combine, to.dtype());
  if (rows.empty() || to.size() == 0) return;
  if (combine == Combine::kDivide && is_integer(to.dtype())) require_no_zero(from);

  const int64_t row_bytes = width * dtype_size(to.dtype());
  const bool is_repeated = from.size() == 1;
  const Sources source_rows = {sources, is_repeated ? 0 : 1};
  if (width == 1 && scatter_elements(combine, to, from, rows, source_rows)) return;
  Value repeated_row;
  if (is_repeated && width > 1) {
    repeated_row = Value(from.dtype(), {width});
    fill_all(repeated_row, from);
  }
  const std::byte* source = repeated_row.defined() ? repeated_row.data() : from.data();
  std::byte* target = to.mutable_data();
  visit_rows(rows, 6 + static_cast<double>(row_bytes) / 8, [&](int64_t i) {
    update(target + rows[i] * row_bytes, source + source_rows[i] * row_bytes, width);
  });
}

void visit_rows(std::span<const int64_t> rows, double cycles_each,
                FunctionRef<void(int64_t i)> visit) {
  const int64_t count = std::ssize(rows);
  const bool is_large = cycles_each >= kMinCyclesForSharedRows &&
                        static_cast<double>(count) * cycles_each >= kMinParallelCycles;
  if (!is_large || max_threads() == 1) {
    for (int64_t i = 0; i < count; ++i) {
      if (rows[i] >= 0) visit(i);
    }
    return;
  }
  // Rows are dealt out by a hash, which is fair even when the numbers are bunched or all even.
  const auto shares = static_cast<uint64_t>(max_threads());
  parallel_tasks(max_threads(), [&](int64_t share, int /*thread*/) {
    for (int64_t i = 0; i < count; ++i) {
      const uint64_t hash = static_cast<uint64_t>(rows[i]) * 0x9e3779b97f4a7c15U >> 32;
      if (rows[i] >= 0 && static_cast<int64_t>(hash * shares >> 32) == share) visit(i);
    }
  });
}

}  // namespace brook::compute
