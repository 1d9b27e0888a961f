// The fuzz targets under libFuzzer: `fuzzer --target=NAME [libFuzzer's flags] CORPUS_FOLDER`. It
// adds the target's seeds to the folder. Given files instead, it runs those. `--list` names the
// targets.

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <optional>
#include <span>
#include <string>

#include "fuzz/mutator.h"

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

namespace brook::testing {
namespace {

const FuzzTarget* target = nullptr;
std::optional<Mutator> mutator;

// libFuzzer's changes draw on what the code compared the input with.
std::string change_with_libfuzzer(std::string bytes) {
  const size_t size = bytes.size();
  bytes.resize(size + 32);
  bytes.resize(LLVMFuzzerMutate(reinterpret_cast<uint8_t*>(bytes.data()), size, bytes.size()));
  return bytes;
}

void start(std::span<char*> arguments) {
  for (const FuzzTarget* one : fuzz_targets()) {
    const std::string flag = "--target=" + std::string(one->name);
    if (std::ranges::find(arguments, flag) != arguments.end()) target = one;
  }
  if (target == nullptr) {
    const bool only_lists = arguments.back() == std::string("--list");
    if (!only_lists) std::puts("give --target= and one of these:");
    for (const FuzzTarget* one : fuzz_targets()) std::puts(std::string(one->name).c_str());
    std::exit(only_lists ? 0 : 2);
  }
  const Seeds& seeds = mutator.emplace(*target, change_with_libfuzzer).seeds();
  const std::filesystem::path corpus = arguments.back();
  for (size_t i = 0; i < seeds.size() && is_directory(corpus); ++i) {
    std::ofstream(corpus / ("seed-" + std::to_string(i)), std::ios::binary) << seeds[i];
  }
}

}  // namespace
}  // namespace brook::testing

using brook::testing::mutator;
using brook::testing::target;

// A large request fails, as it would on a small machine. That is an error for a tensor, and a
// finding for anything that comes from `new`.
extern "C" [[gnu::visibility("default")]] const char* __asan_default_options() {
  return "allocator_may_return_null=1:max_allocation_size_mb=64:quarantine_size_mb=32";
}

extern "C" int LLVMFuzzerInitialize(int* count, char*** arguments) {
  brook::testing::start({*arguments, static_cast<size_t>(*count)});
  return 0;
}

extern "C" size_t LLVMFuzzerCustomMutator(char* data, size_t size, size_t room, unsigned number) {
  return mutator->mutate({data, size}, number).copy(data, room);
}

// An input that runs out of time is kept out of the corpus, whose other inputs it would starve.
extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  return try_input(*target, {data, size}) == brook::StatusCode::kDeadlineExceeded ? -1 : 0;
}
