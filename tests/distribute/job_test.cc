// Whole MPI jobs, watched from outside. A test of `Job` or `SlowJob` starts this program under
// mpirun, where each rank runs the test of `Rank` that it names.

#include <sys/resource.h>
#include <sys/wait.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <thread>

#include "brook/checkpoint.h"
#include "brook/sharded.h"
#include "core/errors.h"
#include "distribute/strategies.h"

#ifdef BROOK_MPIRUN

namespace brook::distribute {
namespace {

struct Rank : ::testing::Test {
  void SetUp() override {
    if (strategy.num_replicas() == 1) GTEST_SKIP() << "a part of another test";
  }
  // Rank 1 does `deed`, while the others wait for it in a sum.
  void while_others_wait(const std::function<void()>& deed) const {
    try {
      strategy.run([&] {
        if (replica_id() == 1) deed();
        ReplicaContext::all_reduce(ReduceOp::kSum, ones({4}));
      });
    } catch (const Error& error) {
      std::printf("rank %d caught %s\n", strategy.first_replica(), error.what());
      std::fflush(stdout);
      // The first rank to end ends the job, so that is left to the one whose words are checked.
      if (!strategy.is_chief()) std::this_thread::sleep_for(std::chrono::seconds(60));
    }
  }

  MultiWorkerMirroredStrategy strategy;
};

struct Outcome {
  int status;
  std::string output;
};

Outcome launch(int ranks, const std::string& test, const std::string& environment = "") {
  const std::string command =
      format("{} {} vader env {} '{}' --gtest_color=no --gtest_filter=Rank.{} 2>&1", BROOK_MPIRUN,
             ranks, environment, std::filesystem::read_symlink("/proc/self/exe").string(), test);
  FILE* const pipe = popen(command.c_str(), "r");
  std::string output;
  for (int c = 0; (c = std::fgetc(pipe)) != EOF;) output += static_cast<char>(c);
  const int status = pclose(pipe);
  return {WEXITSTATUS(status), output};
}

std::string expect_success(const Outcome& outcome) {
  EXPECT_EQ(outcome.status, 0) << outcome.output;
  EXPECT_NE(outcome.output.find("PASSED  ] 1 test"), std::string::npos) << outcome.output;
  return outcome.output;
}

void expect_failure(const Outcome& outcome, const std::string& words) {
  constexpr int kTimedOut = 124;
  EXPECT_TRUE(outcome.status != 0 && outcome.status != kTimedOut) << outcome.status;
  EXPECT_NE(outcome.output.find(words), std::string::npos) << outcome.output;
}

TEST_F(Rank, Throws) {
  while_others_wait([] { throw not_found("no such shard"); });
}
TEST_F(Rank, Dies) {
  while_others_wait([] { std::raise(SIGKILL); });
}
TEST_F(Rank, Ends) {
  while_others_wait([] { std::exit(0); });
}
TEST_F(Rank, EndsWithAnErrorWhileOthersCompute) {
  if (strategy.first_replica() == 1) std::exit(3);
  std::this_thread::sleep_for(std::chrono::seconds(600));
}
TEST_F(Rank, Stalls) {
  const MultiWorkerMirroredStrategy impatient({.timeout = std::chrono::milliseconds(300)});
  while_others_wait([] { std::this_thread::sleep_for(std::chrono::seconds(600)); });
}
TEST_F(Rank, Disagrees) {
  while_others_wait([] { ReplicaContext::all_reduce(ReduceOp::kSum, ones({5})); });
}

TEST(Job, EndsAndNamesTheRankAtFault) {
  expect_failure(launch(2, "Throws"),
                 "rank 0 caught Aborted: rank 1 failed: NotFound: no such shard");
  expect_failure(launch(2, "Dies"), "rank 1 with PID");
  expect_failure(launch(2, "Ends"), "rank 1");
  EXPECT_EQ(launch(2, "EndsWithAnErrorWhileOthersCompute").status, 3);
  expect_failure(launch(2, "Stalls"), "rank 1 did not answer rank 0 for 0.3 s");
  expect_failure(launch(4, "Disagrees"), "rank 1 is at a sum of tensors float32[5], but rank 0");
}

TEST(Job, DoesNotRunAsSeparateProcessesWithoutItsLibrary) {
  expect_failure(launch(2, "Throws", "BROOK_MPI_LIBRARY=/missing.so"), "has no MPI support");
}

// Prints the most that any rank's peak memory grew, for a product of two 64 MB matrices.
TEST_F(Rank, Contracts) {
  const auto peak = [] {
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    return int64_t{usage.ru_maxrss};
  };
  const auto growth = strategy.run([&] {
    const int64_t before = peak();
    const auto make = [](Share, const Shape& shape) { return ones(shape); };
    const Sharded c = sharded_einsum(
        "ij,jk->ik", {shard({{32, 1 << 19}, 1}, make), shard({{1 << 19, 32}, 0}, make)});
    expect_close(unshard(c), fill({32, 32}, float{1 << 19}));
    return tensor({peak() - before});
  });
  std::printf("kilobytes %ld\n", reduce_max(strategy.gather(growth)).item<int64_t>());
}

TEST(Job, EachRankNeedsLessMemoryWithMoreRanks) {
  for (const int ranks : {2, 4}) {
    const std::string output = expect_success(launch(ranks, "Contracts"));
    const int megabytes = std::stoi(output.substr(output.find("kilobytes") + 10)) / 1024;
    EXPECT_GT(megabytes, 128 / ranks - 8);
    EXPECT_LT(megabytes, 128 / ranks + 16);
  }
}

// Trains for nine steps from the latest checkpoint in $FOLDER. Rank 1 dies at step $KILL.
TEST_F(Rank, Trains) {
  const std::string folder = std::getenv("FOLDER");
  const auto scope = strategy.scope();
  const Checkpoint checkpoint;
  const Net net = checkpoint.add("net", Net(1));
  const nn::Adam adam = checkpoint.add("adam", nn::Adam(0.1));
  if (!latest_checkpoint(folder).empty()) checkpoint.restore(folder);
  int64_t step = adam.iterations().read().item<int64_t>();
  std::printf("from step %ld\n", step);
  for (const auto& parts : strategy.distribute(batches().repeat(3).skip(step))) {
    if (strategy.first_replica() == 1 && step == std::atoi(std::getenv("KILL")))
      std::raise(SIGKILL);
    strategy.run([&](const Tensor& ids) { adam.minimize([&] { return net.loss(ids); }, net); },
                 parts);
    // The others name a folder of their own, to show that they write nothing.
    if (++step % 3 == 0) checkpoint.save(folder + (strategy.is_chief() ? "/step" : "/other/step"));
  }
}

void expect_exact_resume(int ranks) {
  const testing::TempFolder folder;
  const auto train = [&](const char* name, int kill) {
    return launch(ranks, "Trains", format("FOLDER='{}' KILL={}", folder / name, kill));
  };
  expect_success(train("whole", -1));
  expect_failure(train("resumed", 5), "rank 1 with PID");
  EXPECT_NE(expect_success(train("resumed", -1)).find("from step 3"), std::string::npos);
  EXPECT_FALSE(std::filesystem::exists(folder / "whole/other"));

  const auto restored = [&](const char* name) {
    const Checkpoint checkpoint;
    const Net net = checkpoint.add("net", Net(2));
    checkpoint.restore(folder / name);
    net.loss(range(1));
    return net.variables();
  };
  const Net alone(1);
  const nn::Adam adam(0.1);
  for (const Tensor& ids : batches().repeat(3))
    adam.minimize([&] { return alone.loss(ids); }, alone);
  const std::vector<Variable> whole = restored("whole");
  const std::vector<Variable> resumed = restored("resumed");
  ASSERT_EQ(whole.size(), 5);
  for (size_t i = 0; i < whole.size(); ++i) {
    expect_close(resumed[i], whole[i], 0);
    expect_close(resumed[i], alone.variables()[i], 1e-4);
  }
}

TEST(Job, ResumesExactlyAfterARankIsKilled) { expect_exact_resume(2); }
TEST(SlowJob, ResumesExactlyAfterOneOfFourRanksIsKilled) { expect_exact_resume(4); }

// More elements, and more bytes from one rank to another, than an `int` counts.
TEST_F(Rank, SendsOverTwoGigabytes) {
  constexpr int64_t kRows = (int64_t{1} << 21) + 1;
  strategy.run([&] {
    const Tensor row = cast(range(1024), DType::kUInt8);
    const Tensor all = ReplicaContext::all_gather(tile(row, {replica_id() == 1 ? kRows : 1}));
    ASSERT_EQ(all.size(), (kRows + 1) * 1024);
    expect_close(reshape(all, {-1, 1024})[-1], row);
    const Tensor sum = reshape(ReplicaContext::all_reduce(ReduceOp::kSum, all), {-1, 1024});
    for (const int64_t i : {int64_t{0}, kRows / 2, kRows}) expect_close(sum[i], row + row);
  });
}

TEST(SlowJob, MessagesOverTwoGigabytesArrive) {
  expect_success(launch(2, "SendsOverTwoGigabytes"));
}

}  // namespace
}  // namespace brook::distribute

#endif
