#pragma once

// What is fuzzed: functions over bytes, each with the valid inputs that mutation starts from. See
// docs/fuzzing.md.

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "brook/error.h"

namespace brook::testing {

using Seeds = std::vector<std::string>;

struct FuzzTarget {
  enum class Format { kBytes, kText, kMessage };  // The last is protobuf's wire format.

  std::string_view name;
  Format format;
  Seeds (*seeds)();
  // Throws an Error if the library refuses the input.
  void (*run)(std::string_view input);
  // Whether an input may ask for much more memory than it takes itself, as a graph may.
  bool may_exhaust_memory = false;
};

extern const FuzzTarget kGraphTarget, kTextTarget, kSavedModelTarget, kCheckpointTarget, kNpyTarget,
    kExampleTarget, kMediaTarget, kEinsumTarget;
std::span<const FuzzTarget* const> fuzz_targets();

// Runs one input, with bounded time and memory. Returns kOk or the code of the refusal. Whatever it
// throws is a finding.
StatusCode try_input(const FuzzTarget& target, std::string_view input);

// Within a target: a step that may be refused without ending the others, and that has its own time.
// Returns whether it succeeded.
bool attempt(const std::function<void()>& step);
// Within a target: a finding unless `holds`.
void require(bool holds, std::string_view claim);

}  // namespace brook::testing
