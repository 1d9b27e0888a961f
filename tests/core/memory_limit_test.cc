#include "core/memory_limit.h"

#include <atomic>
#include <functional>
#include <string>
#include <thread>
#include <vector>

#include "core/allocator.h"
#include "core/parallel.h"
#include "core/value.h"
#include "support/testing.h"

// Null unless the program is linked with the leak checker.
extern "C" [[gnu::weak]] int __lsan_do_recoverable_leak_check();

namespace brook::testing {
namespace {

constexpr int64_t kMiB = 1 << 20;

void expect_over_limit(const std::function<void()>& action) {
  expect_error(StatusCode::kResourceExhausted, "the memory limit is", action);
}

TEST(MemoryLimit, CountsBlocksUntilTheyAreFreed) {
  const MemoryLimit limit(3 * kMiB);
  Value first(DType::kInt8, {2 * kMiB});
  expect_over_limit([] { Value(DType::kInt8, {2 * kMiB}); });
  expect_over_limit([] { const Scratch scratch(2 * kMiB); });
  expect_over_limit([] { const Scratch scratch(SIZE_MAX); });
  std::thread([&] { first.reset(); }).join();
  const Scratch second(2 * kMiB);
  EXPECT_GE(second.bytes(), 2 * kMiB);
  EXPECT_EQ(reinterpret_cast<uintptr_t>(second.data()) % kAlignment, 0);
}

TEST(MemoryLimit, SmallBlocksAddUp) {
  const MemoryLimit limit(kMiB);
  std::vector<Value> kept;
  expect_over_limit([&] {
    while (kept.size() < kMiB / 64) kept.push_back(Value::scalar(1.f));
  });
}

TEST(MemoryLimit, EndsWithItsScopeAndItsBlocksOutliveIt) {
  Value kept;
  {
    const MemoryLimit limit(kMiB);
    kept = Value::scalar(7);
  }
  EXPECT_NO_THROW(Value(DType::kInt8, {2 * kMiB}));
  EXPECT_EQ(kept.int_at(0), 7);
}

// As a named table's entries do, in eager execution.
TEST(MemoryLimit, ABlockThatOutlivesItShowsItsBudgetToTheLeakChecker) {
  if (__lsan_do_recoverable_leak_check == nullptr) GTEST_SKIP() << "there is no leak checker";
  Value kept;
  // A thread's stack, with any stale pointer to the budget, ends with it.
  std::thread([&] {
    const MemoryLimit limit(kMiB);
    kept = Value::scalar(7);
  }).join();
  EXPECT_EQ(__lsan_do_recoverable_leak_check(), 0);
}

TEST(MemoryLimit, HoldsOnThePoolsThreads) {
  const ThreadLimit threads(2);
  const auto allocate_on_worker = [] {
    std::atomic<bool> has_arrived = false;
    parallel_tasks(2, [&](int64_t, int thread) {
      if (thread == 0) return has_arrived.wait(false);
      has_arrived = true;
      has_arrived.notify_all();
      const Scratch scratch(2 * kMiB);
    });
  };
  {
    const MemoryLimit limit(kMiB);
    expect_over_limit(allocate_on_worker);
  }
  EXPECT_NO_THROW(allocate_on_worker());
}

TEST(MemoryLimit, CountsTheCharactersOfOneTensor) {
  const std::string text(kMiB, 'a');
  const MemoryLimit limit(8 * kMiB);
  const auto fill = [&](int64_t count) {
    Value value(DType::kString, {count});
    fill_elements(DType::kString, value.mutable_data(), &text, count);
    return value;
  };
  expect_over_limit([&] { fill(100); });
  for (int i = 0; i < 4; ++i) EXPECT_EQ(fill(4).clone().data<std::string>()[3], text);
}

TEST(MemoryLimit, SizesTakeAUnit) {
  EXPECT_EQ(parse_byte_count("1000", "it"), 1000);
  for (const char* text : {"1.5G", "1536m", "1.5GB", "1.5GiB"}) {
    EXPECT_EQ(parse_byte_count(text, "it"), 1536 * kMiB);
  }
  for (const char* text : {"", "G", "-1", "1X", "1GG", "nan", "1e30", "1,5G"}) {
    expect_error(StatusCode::kInvalidArgument, "such as", [&] { parse_byte_count(text, "it"); });
  }
}

}  // namespace
}  // namespace brook::testing
