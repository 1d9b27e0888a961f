// What a server does: many threads use one model. Run under ThreadSanitizer too.

#include <cmath>
#include <functional>
#include <thread>
#include <vector>

#include "brook/model.h"
#include "support/model_text.h"

namespace brook::testing {
namespace {

constexpr int kThreads = 4;
constexpr int kRuns = 20;

void on_threads(const std::function<void(int thread, int run)>& body) {
  std::vector<std::jthread> threads;
  for (int thread = 0; thread < kThreads; ++thread) {
    threads.emplace_back([&, thread] {
      for (int run = 0; run < kRuns; ++run) body(thread, run);
    });
  }
}

TEST(Threads, RunOneModelFromItsFirstRunWithShapesOfTheirOwn) {
  const TempFolder folder;
  const Model model = Model::load(write_scaling_model(folder));
  on_threads([&](int thread, int run) {
    const std::vector<float> x(1 + thread + run, 2);
    expect_close(model.run({{"x", tensor(x)}}).at("y"), tensor(std::vector<float>(x.size(), 6)));
  });
}

TEST(Threads, ReadAVariableWholeWhileAnotherThreadUpdatesIt) {
  const TempFolder folder;
  const Model model = Model::load(write_scaling_model(folder));
  const auto weight = [&] { return model.run({{"x", tensor({1.f})}}).at("y").item<float>(); };
  on_threads([&](int thread, int /*run*/) {
    if (thread == 0) model.run({}, {.targets = {"double_w"}});
    int exponent = 0;
    EXPECT_EQ(std::frexp(weight(), &exponent), 0.75);
  });
  EXPECT_EQ(weight(), 3 << kRuns);
}

TEST(Threads, LoseNoEntryOfATable) {
  const Tensor table = raw_op("AnonymousMutableHashTable", {},
                              {{"key_dtype", DType::kInt32}, {"value_dtype", DType::kInt32}})[0];
  on_threads([&](int thread, int run) {
    const Tensor key = tensor({thread * kRuns + run});
    raw_op("LookupTableInsertV2", {table, key, key});
    expect_close(raw_op("LookupTableFindV2", {table, key, tensor(-1)})[0], key);
  });
  EXPECT_EQ(raw_op("LookupTableSizeV2", {table})[0].item<int64_t>(), kThreads * kRuns);
}

}  // namespace
}  // namespace brook::testing
