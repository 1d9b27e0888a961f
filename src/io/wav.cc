#include "io/wav.h"

#include <algorithm>
#include <cmath>

#include "io/little_endian.h"

namespace brook::io {
namespace {

constexpr int kPcm = 1;
constexpr int kExtensible = 0xFFFE;  // The encoding comes later in the chunk.
constexpr int kSampleBytes = 2;
constexpr int64_t kHeaderBytes = 44;
constexpr float kFullScale = 32768;

std::string_view find_chunk(std::string_view bytes, std::string_view name) {
  for (int64_t at = 12; at + 8 <= std::ssize(bytes);) {
    const int64_t size = little_endian_at(bytes, at + 4, 4);
    if (bytes.substr(at, 4) == name) {
      const std::string_view chunk = bytes.substr(at + 8, size);
      if (std::ssize(chunk) == size) return chunk;
      throw invalid_argument("the WAV file is cut short: its '{}' chunk has {} of {} bytes", name,
                             chunk.size(), size);
    }
    at += 8 + size + size % 2;
  }
  throw invalid_argument("the WAV file has no '{}' chunk", name);
}

}  // namespace

Audio decode_wav(std::string_view bytes) {
  if (bytes.size() < 12 || !bytes.starts_with("RIFF") || bytes.substr(8, 4) != "WAVE") {
    throw invalid_argument("the contents are not a WAV file, which starts with RIFF and WAVE");
  }
  const std::string_view header = find_chunk(bytes, "fmt ");
  int64_t encoding = little_endian_at(header, 0, 2);
  if (encoding == kExtensible) encoding = little_endian_at(header, 24, 2);
  const int64_t channels = little_endian_at(header, 2, 2);
  const int64_t rate = little_endian_at(header, 4, 4);
  const int64_t bits = little_endian_at(header, 14, 2);
  if (encoding != kPcm || bits != 8 * kSampleBytes) {
    throw invalid_argument("the WAV file must be 16-bit PCM, but has {} bits in encoding {}", bits,
                           encoding);
  }
  if (channels == 0 || rate > INT32_MAX ||
      little_endian_at(header, 12, 2) != channels * kSampleBytes) {
    throw invalid_argument("the WAV file's header is damaged: {} channels at {} Hz", channels,
                           rate);
  }
  const std::string_view data = find_chunk(bytes, "data");
  Value samples(DType::kFloat32, {std::ssize(data) / (channels * kSampleBytes), channels});
  const auto* from = reinterpret_cast<const uint8_t*>(data.data());
  for (float& sample : samples.mutable_elements<float>()) {
    sample = static_cast<float>(static_cast<int16_t>(from[0] | from[1] << 8)) / kFullScale;
    from += kSampleBytes;
  }
  return {samples, static_cast<int32_t>(rate)};
}

std::string encode_wav(const Audio& audio) {
  const int64_t channels = audio.samples.dim(1);
  const int64_t size = audio.samples.size() * kSampleBytes;
  if (channels < 1 || channels > INT16_MAX || audio.sample_rate < 1 ||
      size > UINT32_MAX - kHeaderBytes) {
    throw invalid_argument("a WAV file cannot hold {} samples of {} channels at {} Hz",
                           audio.samples.dim(0), channels, audio.sample_rate);
  }
  std::string bytes = "RIFF";
  bytes.reserve(kHeaderBytes + size);
  append_little_endian(bytes, kHeaderBytes - 8 + size, 4);
  bytes += "WAVEfmt ";
  append_little_endian(bytes, 16, 4);
  append_little_endian(bytes, kPcm, 2);
  append_little_endian(bytes, channels, 2);
  append_little_endian(bytes, audio.sample_rate, 4);
  append_little_endian(bytes, audio.sample_rate * channels * kSampleBytes, 4);
  append_little_endian(bytes, channels * kSampleBytes, 2);
  append_little_endian(bytes, int64_t{8} * kSampleBytes, 2);
  bytes += "data";
  append_little_endian(bytes, size, 4);
  for (const float sample : audio.samples.elements<float>()) {
    const float level = std::clamp(std::round(sample * kFullScale), -kFullScale, kFullScale - 1);
    append_little_endian(bytes, std::isnan(level) ? 0 : static_cast<int64_t>(level), kSampleBytes);
  }
  return bytes;
}

}  // namespace brook::io
