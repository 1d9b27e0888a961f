// Ops that hash strings into buckets. Trained models depend on these functions bit for bit.

#include "ops/text/hash.h"

#include <farmhash.h>

#include <bit>
#include <cstring>

#include "ops/op.h"
#include "ops/text/elements.h"
#include "ops/text/families.h"

namespace brook::ops {
namespace {

static_assert(std::endian::native == std::endian::little);

// Takes up to 8 bytes off the front of `text`.
uint64_t take_word(std::string_view& text) {
  uint64_t word = 0;
  const size_t size = std::min(text.size(), sizeof word);
  std::memcpy(&word, text.data(), size);
  text.remove_prefix(size);
  return word;
}

// The steps of Appleby's MurmurHash64A.
constexpr uint64_t kMurmurFactor = 0xc6a4a7935bd1e995;
uint64_t mix(uint64_t x) { return x ^ x >> 47; }
uint64_t murmur_step(uint64_t hash, uint64_t word) {
  return (hash ^ mix(word * kMurmurFactor) * kMurmurFactor) * kMurmurFactor;
}
uint64_t murmur_finish(uint64_t hash) { return mix(mix(hash) * kMurmurFactor); }

uint64_t murmur_hash(std::string_view text) {
  constexpr uint64_t kSeed = 0xdecafcaffe;  // TensorFlow's.
  uint64_t hash = kSeed ^ text.size() * kMurmurFactor;
  while (text.size() >= 8) hash = murmur_step(hash, take_word(text));
  if (!text.empty()) hash = (hash ^ take_word(text)) * kMurmurFactor;
  return murmur_finish(hash);
}

// Aumasson and Bernstein's SipHash-2-4.
uint64_t sip_hash(uint64_t key0, uint64_t key1, std::string_view text) {
  uint64_t a = key0 ^ 0x736f6d6570736575;
  uint64_t b = key1 ^ 0x646f72616e646f6d;
  uint64_t c = key0 ^ 0x6c7967656e657261;
  uint64_t d = key1 ^ 0x7465646279746573;
  const auto absorb = [&](uint64_t word, int rounds) {
    d ^= word;
    for (int half = 0; half < 2 * rounds; ++half) {
      a += b;
      c += d;
      b = std::rotl(b, half % 2 == 0 ? 13 : 17) ^ a;
      d = std::rotl(d, half % 2 == 0 ? 16 : 21) ^ c;
      a = std::rotl(a, 32);
      std::swap(a, c);
    }
    a ^= word;
  };
  const uint64_t size = text.size();
  while (text.size() >= 8) absorb(take_word(text), 2);
  absorb(take_word(text) | size << 56, 2);
  c ^= 0xff;
  absorb(0, 4);
  return a ^ b ^ c ^ d;
}

void hash_into_buckets(KernelContext& c, FunctionRef<uint64_t(std::string_view)> hash) {
  const auto buckets = static_cast<uint64_t>(c.attrs()["num_buckets"].as_int());
  map_strings<uint64_t>(c, [&](const std::string& text) { return hash(text) % buckets; });
}

void murmur_kernel(KernelContext& c) {
  hash_into_buckets(c, [](std::string_view text) { return murmur_hash(text); });
}

void farm_kernel(KernelContext& c) {
  hash_into_buckets(c, [](std::string_view text) { return fingerprint(text); });
}

void sip_kernel(KernelContext& c) {
  const std::vector<int64_t>& key = c.attrs()["key"].as_ints();
  if (key.size() != 2) throw invalid_argument("key must have 2 integers, got {}", key.size());
  hash_into_buckets(c, [&](std::string_view text) { return sip_hash(key[0], key[1], text); });
}

}  // namespace

uint64_t fingerprint(std::string_view text) {
  return util::Fingerprint64(text.data(), text.size());
}

uint64_t chain_fingerprints(uint64_t first, uint64_t second) {
  return murmur_finish(murmur_step(first ^ kMurmurFactor, second));
}

void register_hash_ops(OpRegistry& registry) {
  registry.add("StringToHashBucket")
      .input("string_tensor: string")
      .output("output: int64")
      .attr("num_buckets: int >= 1")
      .shape(unchanged_shape)
      .kernel(murmur_kernel)
      .not_differentiable();
  add_string_map(registry, "StringToHashBucketFast", "int64")
      .attr("num_buckets: int >= 1")
      .kernel(farm_kernel);
  add_string_map(registry, "StringToHashBucketStrong", "int64")
      .attr("num_buckets: int >= 1")
      .attr("key: list(int)")
      .kernel(sip_kernel);
}

}  // namespace brook::ops
