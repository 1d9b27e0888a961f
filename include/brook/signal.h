#pragma once

// Fourier transforms of any length, with the names and meanings of `tf.signal`. Each works on the
// last axis, or the last two; inverse transforms divide by the length. There is no
// namespace `signal`, which would clash with the C function after `using namespace brook`.

#include <cstdint>

#include "brook/tensor.h"

namespace brook {

/// Of complex tensors.
BROOK_API Tensor fft(const Operand& x);
BROOK_API Tensor ifft(const Operand& x);
BROOK_API Tensor fft2d(const Operand& x);
BROOK_API Tensor ifft2d(const Operand& x);

/// The `length / 2 + 1` lowest frequencies of real `x`, which is cut or padded with zeros to
/// `length` samples.
BROOK_API Tensor rfft(const Operand& x, int length);
/// The real signal of `length` samples that has the lowest frequencies `x`.
BROOK_API Tensor irfft(const Operand& x, int length);

/// The periodic Hann window.
BROOK_API Tensor hann_window(int length, DType dtype = DType::kFloat32);

/// The short-time Fourier transform under a Hann window: from [..., samples] to [..., frames,
/// frequencies]. Each frame is padded to `fft_length`, by default the next power of two.
BROOK_API Tensor stft(const Operand& signals, int frame_length, int frame_step, int fft_length = 0);

}  // namespace brook
