#pragma once

// Discrete Fourier transforms of any length, in O(n log n), in single or double precision. Inverse
// transforms divide by the length. Trusts its caller: operands are not empty.

#include <cstdint>

#include "core/value.h"

namespace brook::compute {

// Along one axis of a complex tensor, in place if `x` is unique.
Value fft(Value x, int axis, bool inverse);

// The n / 2 + 1 lowest frequencies along the last axis, of size n, of a real tensor.
Value real_fft(const Value& x);

// The real signals of `length` samples whose length / 2 + 1 lowest frequencies are the last axis of
// `x`. Imaginary parts that no real signal has are ignored.
Value inverse_real_fft(const Value& x, int64_t length);

}  // namespace brook::compute
