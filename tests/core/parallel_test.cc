#include "core/parallel.h"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <thread>

#include "brook/threads.h"
#include "core/errors.h"
#include "support/testing.h"

namespace brook::testing {
namespace {

bool visits_each_index_once(int64_t count) {
  std::vector<std::atomic<int>> visits(count);
  parallel_for(count, 1e4, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) ++visits[i];
  });
  return std::ranges::all_of(visits, [](const auto& n) { return n == 1; });
}

TEST(Parallel, CoversEveryIndexOnceForAnyNumberOfThreads) {
  for (const int threads : {1, 2, 3, 8}) {
    const ThreadLimit limit(threads);
    for (const int64_t count : {0, 1, 2, 7, 1000}) EXPECT_TRUE(visits_each_index_once(count));
  }
}

TEST(Parallel, TasksWithOneThreadNumberNeverOverlap) {
  const ThreadLimit limit(4);
  std::atomic<int> inside[4] = {};
  parallel_tasks(2000, [&](int64_t, int thread) {
    ASSERT_LT(thread, 4);
    EXPECT_EQ(++inside[thread], 1);
    EXPECT_EQ(max_threads(), 1);
    --inside[thread];
  });
}

TEST(Parallel, AnErrorReachesTheCallerAndThePoolStillWorks) {
  const ThreadLimit limit(4);
  expect_error(StatusCode::kAborted, "task 63", [] {
    parallel_tasks(64, [](int64_t index, int) {
      if (index == 63) throw aborted("task {}", index);
    });
  });
  EXPECT_TRUE(visits_each_index_once(100));
}

TEST(Parallel, ManyThreadsMayStartLoopsAtOnce) {
  std::vector<std::jthread> callers;
  for (int i = 0; i < 4; ++i) {
    callers.emplace_back([] {
      const ThreadLimit limit(3);
      for (int round = 0; round < 200; ++round) EXPECT_TRUE(visits_each_index_once(37));
    });
  }
}

TEST(Parallel, WorksInAForkedChild) {
  const ThreadLimit limit(2);
  ASSERT_TRUE(visits_each_index_once(100));
  const pid_t child = fork();
  if (child == 0) _exit(visits_each_index_once(100) ? 0 : 1);
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

TEST(Threads, ZeroRestoresTheDefault) {
  const int usual = num_threads();
  set_num_threads(usual + 1);
  EXPECT_EQ(max_threads(), usual + 1);
  set_num_threads(0);
  EXPECT_EQ(num_threads(), usual);
  expect_error(StatusCode::kInvalidArgument, "-2", [] { set_num_threads(-2); });
}

}  // namespace
}  // namespace brook::testing
