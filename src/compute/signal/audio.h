#pragma once

// The features that speech models start from. Tensors are float32 and the arithmetic is double,
// since logarithms follow that would magnify the error of quiet bands. Trusts its caller.

#include <cstdint>

#include "core/value.h"

namespace brook::compute {

struct Spectrogram {
  int64_t window;
  int64_t stride;
  bool squared;

  int64_t frames(int64_t samples) const {
    return samples < window ? 0 : (samples - window) / stride + 1;
  }
  // Frames are padded to a power of two.
  int64_t bins() const;
  // From [samples, channels] to the magnitudes [channels, frames, bins], under a Hann window.
  Value operator()(const Value& audio) const;
};

// Mel-frequency cepstral coefficients.
struct Cepstrum {
  double lowest_hertz;
  double highest_hertz;
  int64_t bands;
  int64_t coefficients;

  // The last of `bins` frequencies that the filters read.
  double last_bin(int64_t bins, double sample_rate) const;
  // From squared magnitudes [channels, frames, bins] to [channels, frames, coefficients].
  Value operator()(const Value& spectrogram, double sample_rate) const;
};

}  // namespace brook::compute
