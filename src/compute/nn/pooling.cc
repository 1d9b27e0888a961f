#include "compute/nn/pooling.h"

#include <cmath>

#include "compute/cast.h"
#include "compute/combine.h"
#include "compute/nn/window_kernels.h"

namespace brook::compute {
namespace {

Value widened(const Value& x) { return cast(x, arithmetic_dtype(x.dtype())); }

template <class T>
void find_maxima(const Window& window, const T* x, int64_t* indices) {
  for_each_run(window, [&](const WindowRun& run) {
    for (int64_t p = 0; p < run.pixels; ++p) {
      int64_t* best = indices + run.output + p * window.channels;
      for (int64_t c = 0; c < window.channels; ++c) best[c] = run.taps[0].input + p * run.step + c;
      for (const Tap& tap : run.taps.subspan(1)) {
        for (int64_t c = 0; c < window.channels; ++c) {
          const int64_t index = tap.input + p * run.step + c;
          const T leader = x[best[c]];
          if (!std::isnan(leader) && !(x[index] <= leader)) best[c] = index;
        }
      }
    }
  });
}

template <class Word>
void take_words(const Value& x, const Value& indices, Value& result) {
  const Word* from = x.data<Word>();
  Word* to = result.mutable_data<Word>();
  for (const int64_t index : indices.elements<int64_t>()) *to++ = from[index];
}

}  // namespace

Value max_pool(const Window& window, const Value& x) {
  if (x.size() == 0) return Value::zeros(x.dtype(), window.output_shape());
  if (!is_floating(x.dtype())) return take_elements(x, max_pool_indices(window, x));
  return cast(fold_windows(Fold::kMax, window, widened(x)), x.dtype());
}

Value max_pool_gradient(const Window& window, const Value& x, const Value& dy) {
  if (x.size() == 0 || dy.size() == 0) return Value::zeros(dy.dtype(), window.input_shape());
  if (!is_floating(x.dtype())) {
    return sum_at_elements(window.input_shape(), max_pool_indices(window, x), dy);
  }
  return cast(spread_windows(Fold::kMax, window, widened(dy), widened(x)), dy.dtype());
}

Value max_pool_indices(const Window& window, const Value& x) {
  Value indices(DType::kInt64, window.output_shape());
  const bool is_narrow_integer = is_integer(x.dtype()) && dtype_size(x.dtype()) < 8;
  const Value wide = is_narrow_integer ? cast(x, DType::kInt64) : widened(x);
  dispatch(kFloatTypes | Types<int64_t, uint64_t>(), wide.dtype(), [&]<class T>() {
    find_maxima(window, wide.data<T>(), indices.mutable_data<int64_t>());
  });
  return indices;
}

Value average_pool(const Window& window, const Value& x) {
  if (x.size() == 0) return Value::zeros(x.dtype(), window.output_shape());
  return cast(fold_windows(Fold::kMean, window, widened(x)), x.dtype());
}

Value average_pool_gradient(const Window& window, const Value& dy) {
  const Shape shape = window.input_shape();
  if (dy.size() == 0 || shape.num_elements() == 0) return Value::zeros(dy.dtype(), shape);
  return cast(spread_windows(Fold::kMean, window, widened(dy)), dy.dtype());
}

Value take_elements(const Value& x, const Value& indices) {
  Value result(x.dtype(), indices.shape());
  switch (dtype_size(x.dtype())) {
    case 1:
      take_words<uint8_t>(x, indices, result);
      break;
    case 2:
      take_words<uint16_t>(x, indices, result);
      break;
    case 4:
      take_words<uint32_t>(x, indices, result);
      break;
    default:
      take_words<uint64_t>(x, indices, result);
  }
  return result;
}

Value sum_at_elements(const Shape& shape, const Value& indices, const Value& updates) {
  Value sums = Value::zeros(updates.dtype(), shape);
  const CombineRow add = combine_row(Combine::kAdd, updates.dtype());
  const int64_t width = dtype_size(updates.dtype());
  const std::byte* update = updates.data();
  for (const int64_t index : indices.elements<int64_t>()) {
    add(sums.mutable_data() + index * width, update, 1);
    update += width;
  }
  return sums;
}

}  // namespace brook::compute
