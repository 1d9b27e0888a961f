#include "compute/signal/audio.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>
#include <vector>

#include "compute/signal/fft.h"
#include "core/parallel.h"

namespace brook::compute {
namespace {

using std::numbers::pi;

// Frames are transformed this many at a time, so a long recording needs no copy of them all.
constexpr int64_t kFramesAtOnce = 16;
constexpr double kQuietest = 1e-12;

double to_mel(double hertz) { return 1127 * std::log1p(hertz / 700); }

double hertz_per_bin(int64_t bins, double sample_rate) {
  return 0.5 * sample_rate / static_cast<double>(bins - 1);
}

// The filters are triangles whose corners are evenly spaced in mels, so a bin lies between two
// corners and is shared between them. Band b peaks at corner b + 1.
struct BinShare {
  int64_t bin;
  int64_t corner;
  double weight;  // Of `corner`; the next one gets the rest.
};

std::vector<BinShare> mel_shares(const Cepstrum& c, int64_t bins, double sample_rate) {
  const double hertz = hertz_per_bin(bins, sample_rate);
  const double low = to_mel(c.lowest_hertz);
  const double spacing = (to_mel(c.highest_hertz) - low) / static_cast<double>(c.bands + 1);
  const auto last = static_cast<int64_t>(c.last_bin(bins, sample_rate));
  std::vector<BinShare> shares;
  for (auto bin = static_cast<int64_t>(1.5 + c.lowest_hertz / hertz); bin <= last; ++bin) {
    const double place = (to_mel(static_cast<double>(bin) * hertz) - low) / spacing;
    const int64_t corner = std::clamp(static_cast<int64_t>(place), int64_t{0}, c.bands);
    shares.push_back({bin, corner, static_cast<double>(corner + 1) - place});
  }
  return shares;
}

Value cosine_basis(int64_t coefficients, int64_t bands) {
  Value basis(DType::kFloat64, {coefficients, bands});
  double* entry = basis.mutable_data<double>();
  const auto n = static_cast<double>(bands);
  for (int64_t i = 0; i < coefficients; ++i) {
    for (int64_t j = 0; j < bands; ++j) {
      *entry++ = std::sqrt(2 / n) * std::cos(static_cast<double>(i * (2 * j + 1)) * pi / (2 * n));
    }
  }
  return basis;
}

}  // namespace

int64_t Spectrogram::bins() const {
  return static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(window)) / 2 + 1);
}

Value Spectrogram::operator()(const Value& audio) const {
  const int64_t channels = audio.dim(1);
  const int64_t count = frames(audio.dim(0));
  Value result(DType::kFloat32, {channels, count, bins()});
  if (result.size() == 0) return result;
  std::vector<double> hann(window);
  for (int64_t i = 0; i < window; ++i) {
    hann[i] = 0.5 - 0.5 * std::cos(2 * pi * static_cast<double>(i) / static_cast<double>(window));
  }
  const int64_t length = 2 * (bins() - 1);
  parallel_for(channels * count, static_cast<double>(length) * 10, [&](int64_t begin, int64_t end) {
    for (int64_t first = begin; first < end; first += kFramesAtOnce) {
      Value block = Value::zeros(DType::kFloat64, {std::min(kFramesAtOnce, end - first), length});
      for (int64_t row = 0; row < block.dim(0); ++row) {
        const int64_t frame = first + row;
        const float* from = audio.data<float>() + frame % count * stride * channels + frame / count;
        double* to = block.mutable_data<double>() + row * length;
        for (int64_t i = 0; i < window; ++i) to[i] = from[i * channels] * hann[i];
      }
      const Value spectra = real_fft(block);
      float* to = result.mutable_data<float>() + first * bins();
      for (const Complex128 z : spectra.elements<Complex128>()) {
        const auto power = static_cast<float>(z.real() * z.real() + z.imag() * z.imag());
        *to++ = squared ? power : std::sqrt(power);
      }
    }
  });
  return result;
}

double Cepstrum::last_bin(int64_t bins, double sample_rate) const {
  return std::floor(highest_hertz / hertz_per_bin(bins, sample_rate));
}

Value Cepstrum::operator()(const Value& spectrogram, double sample_rate) const {
  const int64_t bins = spectrogram.dim(2);
  Value result(DType::kFloat32, {spectrogram.dim(0), spectrogram.dim(1), coefficients});
  if (result.size() == 0) return result;
  const Value basis = cosine_basis(coefficients, bands);
  const std::vector<BinShare> shares = mel_shares(*this, bins, sample_rate);
  const auto cycles = static_cast<double>(8 * bins + bands * (20 + 3 * coefficients));
  parallel_for(spectrogram.size() / bins, cycles, [&](int64_t begin, int64_t end) {
    std::vector<double> corners;
    for (int64_t frame = begin; frame < end; ++frame) {
      corners.assign(bands + 2, 0);
      const float* powers = spectrogram.data<float>() + frame * bins;
      for (const BinShare& share : shares) {
        const double magnitude = std::sqrt(double{powers[share.bin]});
        corners[share.corner] += magnitude * share.weight;
        corners[share.corner + 1] += magnitude * (1 - share.weight);
      }
      for (double& energy : corners) energy = std::log(std::max(energy, kQuietest));
      const double* cosine = basis.data<double>();
      for (int64_t i = 0; i < coefficients; ++i) {
        double sum = 0;
        for (int64_t band = 0; band < bands; ++band) sum += *cosine++ * corners[band + 1];
        result.mutable_data<float>()[frame * coefficients + i] = static_cast<float>(sum);
      }
    }
  });
  return result;
}

}  // namespace brook::compute
