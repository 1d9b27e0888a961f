#pragma once

#include <cstdint>
#include <string_view>

namespace brook::ops {

// FarmHash's Fingerprint64.
uint64_t fingerprint(std::string_view text);
// A fingerprint of two, in this order.
uint64_t chain_fingerprints(uint64_t first, uint64_t second);

}  // namespace brook::ops
