#pragma once

// WAV files of 16-bit PCM, in memory.

#include <cstdint>
#include <string>
#include <string_view>

#include "core/value.h"

namespace brook::io {

struct Audio {
  Value samples;  // float32 [samples, channels], from -1 to 1.
  int32_t sample_rate;
};

// Both throw kInvalidArgument: for a file that is damaged or in another encoding, and for audio
// that a WAV file cannot hold.
Audio decode_wav(std::string_view bytes);
std::string encode_wav(const Audio& audio);

}  // namespace brook::io
