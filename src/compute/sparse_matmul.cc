#include "compute/sparse_matmul.h"

#include "compute/rows.h"

namespace brook::compute {
namespace {

template <class T>
void add_scaled(T* __restrict to, T scale, const T* __restrict from, int64_t count) {
  constexpr int kBlock = 8;  // A fixed length is what lets the compiler use vectors.
  int64_t i = 0;
  for (; i + kBlock <= count; i += kBlock) {
    for (int k = 0; k < kBlock; ++k) to[i + k] += scale * from[i + k];
  }
  for (; i < count; ++i) to[i] += scale * from[i];
}

}  // namespace

void add_sparse_product(Value& out, std::span<const int64_t> rows, std::span<const int64_t> columns,
                        const Value& values, const Value& dense) {
  // Unsigned arithmetic gives the same bits, and may wrap around.
  DType dtype = out.dtype();
  if (dtype == DType::kInt32) dtype = DType::kUInt32;
  if (dtype == DType::kInt64) dtype = DType::kUInt64;
  const int64_t width = out.dim(1);
  dispatch(kFloatTypes | kComplexTypes | Types<uint32_t, uint64_t>(), dtype, [&]<class T>() {
    visit_rows(rows, static_cast<double>(width), [&](int64_t i) {
      add_scaled(out.mutable_data<T>() + rows[i] * width, values.data<T>()[i],
                 dense.data<T>() + columns[i] * width, width);
    });
  });
}

}  // namespace brook::compute
