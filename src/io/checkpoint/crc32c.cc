#include "io/checkpoint/crc32c.h"

#include <array>
#include <cstring>

#if defined(__aarch64__) && defined(__linux__)
#include <sys/auxv.h>
#endif

namespace brook::io {
namespace {

// A state is a polynomial over GF(2), modulo CRC-32C's, with the constant term in the top bit.
constexpr uint32_t times_x(uint32_t state) {
  constexpr uint32_t kPolynomial = 0x82f63b78;
  return state >> 1 ^ (kPolynomial & -(state & 1));
}

constexpr uint32_t multiply(uint32_t a, uint32_t b) {
  uint32_t product = 0;
  for (; a != 0; a <<= 1, b = times_x(b)) product ^= b & -(a >> 31);
  return product;
}

// What a state is multiplied by as so many bytes pass.
constexpr uint32_t factor_of(uint64_t bytes) {
  uint32_t factor = 1U << 31;                                 // 1
  for (uint32_t power = 1U << 23; bytes != 0; bytes >>= 1) {  // From x^8.
    if ((bytes & 1) != 0) factor = multiply(factor, power);
    power = multiply(power, power);
  }
  return factor;
}

// The instruction takes three cycles but can start in each, so three stripes are summed at once.
constexpr size_t kStripeBytes = 16 << 10;
constexpr uint32_t kStripeFactor = factor_of(kStripeBytes);

constexpr std::array<uint32_t, 256> kByteTable = [] {
  std::array<uint32_t, 256> table{};
  for (uint32_t byte = 0; byte < 256; ++byte) {
    uint32_t state = byte;
    for (int bit = 0; bit < 8; ++bit) state = times_x(state);
    table[byte] = state;
  }
  return table;
}();

// The instruction that takes in eight bytes. It is written in assembly so that this file needs no
// flags for a processor that may not be there.
#if defined(__x86_64__)
bool has_instruction() { return __builtin_cpu_supports("sse4.2"); }
uint64_t add_word(uint64_t state, uint64_t word) {
  asm("crc32q %1, %0" : "+r"(state) : "r"(word));
  return state;
}
#elif defined(__aarch64__) && defined(__linux__)
bool has_instruction() { return (getauxval(AT_HWCAP) & HWCAP_CRC32) != 0; }
uint64_t add_word(uint64_t state, uint64_t word) {
  asm(".arch_extension crc\ncrc32cx %w0, %w0, %x1" : "+r"(state) : "r"(word));
  return state;
}
#else
bool has_instruction() { return false; }
uint64_t add_word(uint64_t state, uint64_t /*word*/) { return state; }
#endif

uint64_t word_at(const char* bytes) {
  uint64_t word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

uint32_t add_three_stripes(uint64_t first, const char* bytes) {
  uint64_t second = 0;
  uint64_t third = 0;
  for (size_t i = 0; i < kStripeBytes; i += 8) {
    first = add_word(first, word_at(bytes + i));
    second = add_word(second, word_at(bytes + kStripeBytes + i));
    third = add_word(third, word_at(bytes + 2 * kStripeBytes + i));
  }
  return multiply(multiply(first, kStripeFactor) ^ second, kStripeFactor) ^ third;
}

}  // namespace

uint32_t crc32c(std::string_view bytes, uint32_t crc) {
  uint64_t state = ~crc;
  if (has_instruction()) {
    for (; bytes.size() >= 3 * kStripeBytes; bytes.remove_prefix(3 * kStripeBytes)) {
      state = add_three_stripes(state, bytes.data());
    }
    for (; bytes.size() >= 8; bytes.remove_prefix(8))
      state = add_word(state, word_at(bytes.data()));
  }
  for (const char byte : bytes) {
    state = state >> 8 ^ kByteTable[(state ^ static_cast<uint8_t>(byte)) & 0xff];
  }
  return ~static_cast<uint32_t>(state);
}

uint32_t joined_crc32c(uint32_t first, uint32_t second, uint64_t second_bytes) {
  return multiply(first, factor_of(second_bytes)) ^ second;
}

}  // namespace brook::io
