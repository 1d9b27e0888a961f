// Every op, on random shapes, dtypes and attrs, gives a result or an Error. Each round runs in a
// process of its own, so that a crash, a sanitizer's report or a hang is pinned on its call.
// docs/fuzzing.md says how to run longer rounds.

#include <gtest/gtest.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <exception>
#include <fstream>
#include <iterator>
#include <string>
#include <string_view>
#include <vector>

#include "brook/threads.h"
#include "core/errors.h"
#include "ops/sweep/call.h"
#include "support/testing.h"

// Tensors meet the sweep's memory limit. This catches what is allocated beside them.
extern "C" __attribute__((visibility("default"))) const char* __asan_default_options() {
  return "max_allocation_size_mb=256";
}

namespace brook::testing::sweep {
namespace {

constexpr int kCpuSecondsForCall = 4;  // Thousands of times what is usual.

// What a round tells its parent, through memory that they share.
struct Progress {
  int successes;
  uint64_t calls;
  char call[4096];
};

uint64_t setting(const char* name, uint64_t otherwise) {
  const char* text = std::getenv(name);
  return text != nullptr ? std::stoull(text) : otherwise;
}

void limit_address_space() {
#if defined(__has_feature)
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
  return;  // These reserve terabytes.
#endif
#endif
  constexpr rlimit kLimit = {1 << 30, 1 << 30};
  setrlimit(RLIMIT_AS, &kLimit);
}

// Starts from a valid call, and goes on from the variations that succeed.
void run_round(const OpDef& def, uint64_t seed, Progress& progress) {
  for (const char letter : def.name) seed = Dice(seed + letter).next();
  Dice dice(seed);
  std::vector<Call> valid = {example_call(def)};
  const uint64_t calls = setting("BROOK_SWEEP_CALLS", 50);  // In each round.
  for (uint64_t i = 0; i < calls; ++i) {
    Call call = dice.one_in(3) ? valid[0] : dice.pick(valid);
    for (int changes = i == 0 ? 0 : 1 + dice.below(3); changes > 0; --changes) vary(call, dice);
    progress.calls = i + 1;
    std::snprintf(progress.call, sizeof progress.call, "%s", describe(call).c_str());
    const itimerval limit = {.it_value = {.tv_sec = kCpuSecondsForCall}};
    setitimer(ITIMER_PROF, &limit, nullptr);
    if (!exercise(call, Dice(dice.next()))) continue;
    ++progress.successes;
    valid.push_back(call);
  }
}

[[noreturn]] void run_child(const OpDef& def, uint64_t seed, const TempFolder& folder,
                            Progress& progress) {
  if (chdir(folder.path().c_str()) != 0 || std::freopen("output", "w", stdout) == nullptr) _exit(2);
  dup2(fileno(stdout), STDERR_FILENO);
  set_num_threads(1);
  limit_address_space();
  try {
    if (def.is_stateful || def.name.ends_with("File")) write_files();
    run_round(def, seed, progress);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "fault: %s\n", error.what());
    _exit(1);
  }
  std::exit(0);  // Unlike _exit, this lets a sanitizer look for leaks.
}

// Returns what went wrong, if anything.
std::string run_apart(const OpDef& def, uint64_t seed, Progress& progress) {
  const TempFolder folder;
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child == 0) run_child(def, seed, folder, progress);
  int status = 0;
  if (child < 0 || waitpid(child, &status, 0) != child) return "no process could be started";
  if (status == 0) return "";
  std::ifstream file(folder / "output");
  const std::string output(std::istreambuf_iterator<char>(file), {});
  if (!WIFSIGNALED(status)) return "it ended with:\n" + output;
  return format("fault: {}\n{}",
                WTERMSIG(status) == SIGPROF ? "it hangs" : strsignal(WTERMSIG(status)), output);
}

// These need a feed, a function, a frame or an MPI job around them.
bool runs_alone(const OpDef& def) {
  constexpr std::string_view kNames[] = {
      "Placeholder",   "PlaceholderV2", "_Arg",      "Switch",    "Enter",   "Exit",
      "NextIteration", "RefSwitch",     "RefMerge",  "RefEnter",  "RefExit", "RefNextIteration",
      "RefIdentity",   "_Exchange",     "_StartSum", "_FinishSum"};
  return std::ranges::count(kNames, def.name) == 0;
}

class Sweep : public ::testing::TestWithParam<std::string> {};

TEST_P(Sweep, GivesAResultOrAnError) {
  const OpDef& def = op_registry().at(GetParam());
  void* shared =
      mmap(nullptr, sizeof(Progress), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  ASSERT_NE(shared, MAP_FAILED);
  Progress& progress = *static_cast<Progress*>(shared);
  const uint64_t first = setting("BROOK_SWEEP_SEED", 1);
  for (uint64_t round = 0; round < setting("BROOK_SWEEP_ROUNDS", 1) && !HasFailure(); ++round) {
    const std::string fault = run_apart(def, first + round, progress);
    if (fault.empty()) continue;
    ADD_FAILURE() << format(
        "{}\n{}\nTo repeat: BROOK_SWEEP_SEED={} BROOK_SWEEP_CALLS={} test_ops_sweep "
        "--gtest_filter='*/{}'",
        progress.call, fault, first + round, progress.calls, def.name);
  }
  EXPECT_TRUE(progress.successes > 0 || !runs_alone(def))
      << "no call of " << def.name << " succeeded: give it a row in examples.cc";
  RecordProperty("successes", progress.successes);
  munmap(shared, sizeof(Progress));
}

std::vector<std::string> op_names() {
  std::vector<std::string> names;
  for (const OpDef* def : op_registry().all()) names.push_back(def->name);
  return names;
}

INSTANTIATE_TEST_SUITE_P(Ops, Sweep, ::testing::ValuesIn(op_names()),
                         [](const auto& test) { return test.param; });

}  // namespace
}  // namespace brook::testing::sweep
