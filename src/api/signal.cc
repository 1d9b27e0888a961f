#include "brook/signal.h"

#include <bit>
#include <numbers>

#include "brook/array.h"
#include "brook/math.h"
#include "core/errors.h"
#include "graph/apply.h"

namespace brook {
namespace {

// Pads the last axis with zeros to at least `size`.
Operand at_least(const Operand& x, int size) {
  if (x.tensor().static_shape().dim(-1) >= size) return x;
  const Tensor shape = shape_of(x);
  const Tensor after =
      one_hot(size_of(shape) - 1, size_of(shape), DType::kInt32) * maximum(size - shape[-1], 0);
  return {pad(x, stack({zeros_like(after), after}, 1)), x.location()};
}

}  // namespace

Tensor fft(const Operand& x) { return op("FFT", {x}); }
Tensor ifft(const Operand& x) { return op("IFFT", {x}); }
Tensor fft2d(const Operand& x) { return op("FFT2D", {x}); }
Tensor ifft2d(const Operand& x) { return op("IFFT2D", {x}); }

Tensor rfft(const Operand& x, int length) {
  const bool is_double = x.tensor().dtype() == DType::kFloat64;
  return op("RFFT", {at_least(x, length), tensor({length})},
            {{"Tcomplex", is_double ? DType::kComplex128 : DType::kComplex64}});
}

Tensor irfft(const Operand& x, int length) {
  return op("IRFFT", {at_least(x, length / 2 + 1), tensor({length})},
            {{"Treal", real_dtype(x.tensor().dtype())}});
}

Tensor hann_window(int length, DType dtype) {
  if (length == 1) return ones({1}, dtype);
  const Tensor angles = cast(range(length), DType::kFloat64) * (std::numbers::pi / length);
  return cast(square(sin(angles)), dtype);
}

Tensor stft(const Operand& signals, int frame_length, int frame_step, int fft_length) {
  if (frame_length < 1 || frame_step < 1) {
    throw invalid_argument("frame_length and frame_step must be positive, got {} and {}",
                           frame_length, frame_step);
  }
  if (fft_length == 0) fft_length = static_cast<int>(std::bit_ceil<unsigned>(frame_length));
  const Tensor starts = range(0, maximum(shape_of(signals)[-1] - frame_length + 1, 0), frame_step);
  const Tensor frames = gather(signals, expand_dims(starts, 1) + range(frame_length), {.axis = -1});
  return rfft(frames * hann_window(frame_length, frames.dtype()), fft_length);
}

}  // namespace brook
