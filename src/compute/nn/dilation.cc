#include "compute/nn/dilation.h"

#include <limits>

#include "compute/cast.h"

namespace brook::compute {
namespace {

template <class T>
void dilate_run(ConvolutionPass pass, const WindowRun& run, int64_t channels, const T* x,
                const T* filter, const T* dy, T* result) {
  for (int64_t i = 0; i < run.pixels * channels; ++i) {
    const int64_t channel = i % channels;
    const int64_t shift = i / channels * run.step + channel;
    T largest = std::numeric_limits<T>::lowest();
    const Tap* best = nullptr;
    for (const Tap& tap : run.taps) {
      const T sum = x[tap.input + shift] + filter[tap.filter + channel];
      if (sum > largest) {
        largest = sum;
        best = &tap;
      }
    }
    if (pass == ConvolutionPass::kOutput) {
      result[run.output + i] = largest;
    } else if (best != nullptr) {
      const bool is_input = pass == ConvolutionPass::kInputGradient;
      result[is_input ? best->input + shift : best->filter + channel] += dy[run.output + i];
    }
  }
}

}  // namespace

Value dilate(ConvolutionPass pass, const Window& window, const Value& x, const Value& filter,
             const Value& dy) {
  // In the order of ConvolutionPass.
  const Shape shapes[] = {window.output_shape(), x.shape(), filter.shape()};
  const DType wide = is_integer(x.dtype()) ? DType::kFloat64 : arithmetic_dtype(x.dtype());
  Value result = Value::zeros(wide, shapes[static_cast<int>(pass)]);
  const Value operands[] = {cast(x, wide), cast(filter, wide), dy.defined() ? cast(dy, wide) : dy};
  const auto visit = [&](const WindowRun& run) {
    dispatch(kFloatTypes, wide, [&]<class T>() {
      dilate_run(pass, run, window.channels, operands[0].data<T>(), operands[1].data<T>(),
                 operands[2].data<T>(), result.mutable_data<T>());
    });
  };
  if (pass == ConvolutionPass::kOutput) {
    for_each_run(window, visit);
  } else if (dy.size() > 0) {
    for_each_run(window, 0, window.output_pixels(), visit);  // Windows overlap: one thread adds.
  }
  return cast(result, x.dtype());
}

}  // namespace brook::compute
