// A short round of each fuzz target, the same every time. `./run fuzz` is the long one.

#include <gtest/gtest.h>

#include <algorithm>
#include <exception>
#include <string>

#include "fuzz/mutator.h"

namespace brook::testing {
namespace {

constexpr int kInputs = 600;

class Fuzzing : public ::testing::TestWithParam<const FuzzTarget*> {};

TEST_P(Fuzzing, SeedsAreValid) {
  const Seeds seeds = GetParam()->seeds();
  ASSERT_FALSE(seeds.empty());
  for (size_t i = 0; i < seeds.size(); ++i) {
    EXPECT_EQ(status_code_name(try_input(*GetParam(), seeds[i])), "OK") << "seed " << i;
  }
}

TEST_P(Fuzzing, ChangedSeedsGiveAResultOrARefusal) {
  Mutator mutator(*GetParam());
  int accepted = 0;
  for (int i = 0; i < kInputs; ++i) {
    const std::string input = mutator.mutate(mutator.seeds()[i % mutator.seeds().size()], i);
    try {
      accepted += try_input(*GetParam(), input) == StatusCode::kOk ? 1 : 0;
    } catch (const std::exception& finding) {
      ADD_FAILURE() << "input " << i << ": " << finding.what();
    }
  }
  // Otherwise the changes are too crude to get far, or too mild to matter.
  EXPECT_GT(std::min(accepted, kInputs - accepted), kInputs / 20) << accepted << " were accepted";
}

INSTANTIATE_TEST_SUITE_P(, Fuzzing,
                         ::testing::ValuesIn(fuzz_targets().begin(), fuzz_targets().end()),
                         [](const auto& info) { return std::string(info.param->name); });

}  // namespace
}  // namespace brook::testing
