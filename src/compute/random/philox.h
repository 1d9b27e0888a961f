#pragma once

// Philox4x32-10 (Salmon et al., "Parallel Random Numbers: As Easy as 1, 2, 3", 2011). A block of
// random bits is a function of a key and a counter, so any thread can start anywhere in a stream.

#include <array>
#include <bit>
#include <cstdint>

namespace brook::compute {

using RandomBlock = std::array<uint32_t, 4>;

// A place in a stream.
struct Philox {
  // The stream of TensorFlow's stateless ops for a pair of seeds.
  static Philox from_seeds(uint64_t first, uint64_t second) {
    const RandomBlock mixed = Philox{0x02461e29'3ec8f720, first, second}.next();
    return {join(mixed[0], mixed[1]), 0, join(mixed[2], mixed[3])};
  }
  static constexpr uint64_t join(uint32_t low, uint32_t high) { return uint64_t{high} << 32 | low; }

  Philox skipped(uint64_t blocks) const {
    const uint64_t low = counter_low + blocks;
    return {key, low, counter_high + (low < blocks ? 1 : 0)};
  }

  RandomBlock next() {
    auto x0 = static_cast<uint32_t>(counter_low);
    auto x1 = static_cast<uint32_t>(counter_low >> 32);
    auto x2 = static_cast<uint32_t>(counter_high);
    auto x3 = static_cast<uint32_t>(counter_high >> 32);
    auto k0 = static_cast<uint32_t>(key);
    auto k1 = static_cast<uint32_t>(key >> 32);
#pragma GCC unroll 10
    for (int round = 0; round < 10; ++round) {
      const uint64_t a = uint64_t{0xd2511f53} * x0;
      const uint64_t b = uint64_t{0xcd9e8d57} * x2;
      x0 = static_cast<uint32_t>(b >> 32) ^ x1 ^ k0;
      x1 = static_cast<uint32_t>(b);
      x2 = static_cast<uint32_t>(a >> 32) ^ x3 ^ k1;
      x3 = static_cast<uint32_t>(a);
      k0 += 0x9e3779b9;
      k1 += 0xbb67ae85;
    }
    *this = skipped(1);
    return {x0, x1, x2, x3};
  }

  uint64_t key = 0;
  uint64_t counter_low = 0;
  uint64_t counter_high = 0;
};

// Hands out a stream one 32-bit word at a time.
class RandomWords {
 public:
  explicit RandomWords(const Philox& stream) : stream_(stream) {}

  uint32_t next() {
    if (used_ == 4) {
      block_ = stream_.next();
      used_ = 0;
    }
    return block_[used_++];
  }

  // In [0, 1): random bits as the fraction of a number in [1, 2), less 1.
  float next_float() { return std::bit_cast<float>(0x3f800000U | (next() & 0x7fffffU)) - 1; }
  double next_double() {
    const uint32_t high = 0x3ff00000U | (next() & 0xfffffU);
    return std::bit_cast<double>(Philox::join(next(), high)) - 1;
  }

 private:
  Philox stream_;
  RandomBlock block_ = {};
  int used_ = 4;
};

}  // namespace brook::compute
