#pragma once

// The checksum of TensorFlow's files.

#include <cstdint>
#include <string_view>

namespace brook::io {

// The CRC-32C of some earlier bytes, whose CRC is `crc`, followed by `bytes`.
uint32_t crc32c(std::string_view bytes, uint32_t crc = 0);

// The CRC-32C of two runs of bytes, one after the other, from the CRC of each.
uint32_t joined_crc32c(uint32_t first, uint32_t second, uint64_t second_bytes);

// The form in which files hold a CRC, so that it can itself be part of checksummed bytes.
constexpr uint32_t masked_crc(uint32_t crc) { return (crc >> 15 | crc << 17) + 0xa282ead8U; }

}  // namespace brook::io
