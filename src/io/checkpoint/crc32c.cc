#include "io/checkpoint/crc32c.h"

#include <array>
#include <cstring>

#if defined(__aarch64__) && defined(__linux__)
#include <sys/auxv.h>
#endif

namespace brook::io {
namespace {

constexpr std::array<uint32_t, 256> kByteTable = [] {
  constexpr uint32_t kPolynomial = 0x82f63b78;
  std::array<uint32_t, 256> table{};
  for (uint32_t byte = 0; byte < 256; ++byte) {
    uint32_t state = byte;
    for (int bit = 0; bit < 8; ++bit) state = state >> 1 ^ ((state & 1) != 0 ? kPolynomial : 0);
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

}  // namespace

uint32_t crc32c(std::string_view bytes, uint32_t crc) {
  uint64_t state = ~crc;
  if (has_instruction()) {
    for (uint64_t word = 0; bytes.size() >= sizeof word; bytes.remove_prefix(sizeof word)) {
      std::memcpy(&word, bytes.data(), sizeof word);
      state = add_word(state, word);
    }
  }
  for (const char byte : bytes) {
    state = state >> 8 ^ kByteTable[(state ^ static_cast<uint8_t>(byte)) & 0xff];
  }
  return ~static_cast<uint32_t>(state);
}

}  // namespace brook::io
