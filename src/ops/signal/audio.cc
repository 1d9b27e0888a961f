// WAV files, spectrograms and cepstral coefficients.

#include "compute/signal/audio.h"

#include "io/wav.h"
#include "ops/op.h"
#include "ops/signal/families.h"

namespace brook::ops {
namespace {

// -1, which is also kUnknown, leaves the size to the file.
int64_t desired(const Attrs& attrs, std::string_view name) {
  const int64_t size = attrs[name].as_int();
  if (size < -1) throw invalid_argument("{} must be -1 or more, got {}", name, size);
  return size;
}

void decode_wav_shape(ShapeContext& c) {
  c.set_output(0, {desired(c.attrs(), "desired_samples"), desired(c.attrs(), "desired_channels")});
  c.set_output(1, {});
}

// Missing samples are silence, and missing channels repeat the last one.
void decode_wav(KernelContext& c) {
  const io::Audio audio = io::decode_wav(scalar_string(c.input(0), "contents"));
  const Value& found = audio.samples;
  Shape shape{desired(c.attrs(), "desired_samples"), desired(c.attrs(), "desired_channels")};
  for (const int axis : {0, 1}) {
    if (shape[axis] == -1) shape[axis] = found.dim(axis);
  }
  c.set_output(1, Value::scalar(audio.sample_rate));
  if (shape == found.shape()) return c.set_output(0, found);
  Value fitted = Value::zeros(DType::kFloat32, shape);
  float* to = fitted.mutable_data<float>();
  for (int64_t i = 0; i < std::min(shape[0], found.dim(0)); ++i) {
    const float* from = found.data<float>() + i * found.dim(1);
    for (int64_t j = 0; j < shape[1]; ++j) *to++ = from[std::min(j, found.dim(1) - 1)];
  }
  c.set_output(0, fitted);
}

void encode_wav(KernelContext& c) {
  require_rank(c.input(0), 2, "audio");
  const auto rate = static_cast<int32_t>(scalar_int(c.input(1), "sample_rate"));
  c.set_output(0, Value::scalar(io::encode_wav({c.input(0), rate})));
}

compute::Spectrogram read_spectrogram(const Attrs& attrs) {
  const compute::Spectrogram s{attrs["window_size"].as_int(), attrs["stride"].as_int(),
                               attrs["magnitude_squared"].as_bool()};
  if (s.window < 2 || s.window > INT32_MAX || s.stride < 1) {
    throw invalid_argument("window_size must be in [2, {}] and stride positive, got {} and {}",
                           INT32_MAX, s.window, s.stride);
  }
  return s;
}

void spectrogram_shape(ShapeContext& c) {
  const compute::Spectrogram s = read_spectrogram(c.attrs());
  const Shape audio = c.input(0).with_rank(2).dims();
  c.set_output(0, {audio[1], audio[0] == kUnknown ? kUnknown : s.frames(audio[0]), s.bins()});
}

void spectrogram(KernelContext& c) {
  require_rank(c.input(0), 2, "input");
  c.set_output(0, read_spectrogram(c.attrs())(c.input(0)));
}

compute::Cepstrum read_cepstrum(const Attrs& attrs) {
  const compute::Cepstrum m{
      attrs["lower_frequency_limit"].as_float(), attrs["upper_frequency_limit"].as_float(),
      attrs["filterbank_channel_count"].as_int(), attrs["dct_coefficient_count"].as_int()};
  if (!(m.lowest_hertz >= 0 && m.lowest_hertz < m.highest_hertz)) {
    throw invalid_argument("the frequency limits must satisfy 0 <= lower < upper, got {} and {}",
                           m.lowest_hertz, m.highest_hertz);
  }
  if (m.coefficients < 1 || m.coefficients > m.bands) {
    throw invalid_argument(
        "dct_coefficient_count must be in [1, filterbank_channel_count = {}], got {}", m.bands,
        m.coefficients);
  }
  return m;
}

void mfcc_shape(ShapeContext& c) {
  const PartialShape input = c.input(0).with_rank(3);
  c.set_output(0, {input.dim(0), input.dim(1), read_cepstrum(c.attrs()).coefficients});
}

void mfcc(KernelContext& c) {
  const compute::Cepstrum cepstrum = read_cepstrum(c.attrs());
  require_rank(c.input(0), 3, "spectrogram");
  const int64_t bins = c.input(0).dim(2);
  const auto rate = static_cast<double>(scalar_int(c.input(1), "sample_rate"));
  if (bins < 2 || rate <= 0) {
    throw invalid_argument("Mfcc needs 2 bins or more and a positive sample_rate, got {} and {}",
                           bins, rate);
  }
  if (cepstrum.last_bin(bins, rate) >= static_cast<double>(bins)) {
    throw invalid_argument("upper_frequency_limit, {}, must not exceed half the sample rate, {}",
                           cepstrum.highest_hertz, rate);
  }
  const Shape shape = c.input(0).shape().slice(0, 2) + Shape{cepstrum.coefficients};
  // With no frames, nothing bounds the bins, for each of which the filters take memory.
  if (c.input(0).size() == 0) return c.set_output(0, Value(DType::kFloat32, shape));
  c.set_output(0, cepstrum(c.input(0), rate));
}

}  // namespace

void register_audio_ops(OpRegistry& registry) {
  registry.add("DecodeWav")
      .input("contents: string")
      .output("audio: float")
      .output("sample_rate: int32")
      .attr("desired_channels: int = -1")
      .attr("desired_samples: int = -1")
      .shape(decode_wav_shape)
      .kernel(decode_wav)
      .not_differentiable();
  registry.add("EncodeWav")
      .input("audio: float")
      .input("sample_rate: int32")
      .output("contents: string")
      .shape(scalar_shape)
      .kernel(encode_wav)
      .not_differentiable();
  registry.add("AudioSpectrogram")
      .input("input: float")
      .output("spectrogram: float")
      .attr("window_size: int")
      .attr("stride: int")
      .attr("magnitude_squared: bool = false")
      .shape(spectrogram_shape)
      .kernel(spectrogram);
  registry.add("Mfcc")
      .input("spectrogram: float")
      .input("sample_rate: int32")
      .output("output: float")
      .attr("upper_frequency_limit: float = 4000")
      .attr("lower_frequency_limit: float = 20")
      .attr("filterbank_channel_count: int = 40")
      .attr("dct_coefficient_count: int = 13")
      .shape(mfcc_shape)
      .kernel(mfcc);
}

}  // namespace brook::ops
