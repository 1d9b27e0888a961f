#include "brook/signal.h"

#include <cmath>
#include <complex>
#include <numbers>

#include "support/testing.h"

namespace brook::testing {
namespace {

// Along the last axis, by the definition.
Tensor naive_dft(const Tensor& x) {
  const int64_t n = x.dim(-1);
  std::vector<std::complex<double>> roots;
  for (int64_t i = 0; i < n * n; ++i) {
    const double turns = static_cast<double>(i / n * (i % n) % n) / static_cast<double>(n);
    roots.push_back(std::polar(1.0, -2 * std::numbers::pi * turns));
  }
  return matmul(cast(x, DType::kComplex128), tensor(roots, {n, n}));
}

TEST(Fft, MatchesTheDefinitionAtEveryKindOfLength) {
  for (const int n : {1, 2, 3, 4, 6, 8, 15, 31, 37, 64, 74, 77, 128, 210, 257}) {
    for (const DType dtype : {DType::kComplex64, DType::kComplex128}) {
      SCOPED_TRACE(n);
      const Tensor z = random_tensor(dtype, {21, n});
      expect_close(fft(z), cast(naive_dft(z), dtype));
      expect_close(ifft(fft(z)), z);
      const Tensor x = real(z);
      expect_close(rfft(x, n), cast(slice(naive_dft(x), {0, 0}, {21, n / 2 + 1}), dtype));
      expect_close(irfft(rfft(x, n), n), x);
    }
  }
}

TEST(Fft, TransformsEachOfTheLastAxes) {
  const Tensor z = random_tensor(DType::kComplex128, {6, 5});
  expect_close(run_op("FFT2D", {z}), transpose(naive_dft(transpose(naive_dft(z)))));
  const Tensor x = random_tensor(DType::kFloat32, {2, 4, 3, 7});
  const Tensor lengths = tensor({3, 3, 6});
  expect_close(run_op("IRFFT3D", {run_op("RFFT3D", {x, lengths}), lengths}),
               slice(x, {0, 0, 0, 0}, {2, 3, 3, 6}));
  expect_error(StatusCode::kInvalidArgument, "needs 8", [&] { raw_op("RFFT", {x, tensor({8})}); });
}

TEST(Audio, SpectrogramIsTheMagnitudeOfTheStft) {
  const Tensor audio = random_tensor(DType::kFloat32, {200, 2});
  expect_close(run_op("AudioSpectrogram", {audio}, {{"window_size", 20}, {"stride", 7}}),
               abs(stft(transpose(audio), 20, 7)));
}

TEST(Audio, LoudnessChangesOnlyTheFirstCepstralCoefficient) {
  const Tensor powers = random_tensor(DType::kFloat32, {1, 1, 513}, {.low = 1, .high = 2});
  const Tensor change = run_op("Mfcc", {powers * 4, 16000}) - run_op("Mfcc", {powers, 16000});
  expect_close(change[0][0], one_hot(0, 13) * (std::log(2.0) * std::sqrt(2.0 * 40)));
  expect_error(StatusCode::kInvalidArgument, "half the sample rate",
               [&] { raw_op("Mfcc", {powers, 4000}); });
}

TEST(Audio, WavFilesRoundTripAndCutOnesAreRefused) {
  const Tensor file = run_op("EncodeWav", {tensor({0.5F, -2.F}, {2, 1}), 8000});
  const std::vector<Tensor> decoded =
      run_op_all("DecodeWav", {file}, {{"desired_channels", 2}, {"desired_samples", 3}});
  expect_close(decoded[0], tensor({0.5F, 0.5F, -1.F, -1.F, 0.F, 0.F}, {3, 2}));
  expect_close(decoded[1], tensor(8000));
  const auto bytes = file.item<std::string>();
  for (size_t size = 0; size < bytes.size(); ++size) {
    expect_error(StatusCode::kInvalidArgument, "WAV",
                 [&] { raw_op("DecodeWav", {tensor(bytes.substr(0, size))}); });
  }
}

}  // namespace
}  // namespace brook::testing
