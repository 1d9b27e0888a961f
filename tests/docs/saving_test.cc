// The code of docs/saving.md and docs/datasets.md.

#include <filesystem>

#include "brook/checkpoint.h"
#include "brook/dataset.h"
#include "brook/freeze.h"
#include "brook/layers.h"
#include "brook/optimizers.h"
#include "brook/saved_model.h"
#include "brook/summary.h"
#include "support/testing.h"

namespace brook::testing {
namespace {

// Runs in an empty folder.
class SavingGuide : public ::testing::Test {
 protected:
  SavingGuide() { std::filesystem::current_path(folder_.path()); }
  ~SavingGuide() override { std::filesystem::current_path(home_); }

  const std::filesystem::path home_ = std::filesystem::current_path();
  const TempFolder folder_;
};

TEST_F(SavingGuide, Runs) {
  const Module net;
  const nn::Dense dense = net.add("dense", nn::Dense(1));
  const nn::Adam adam(0.1);
  const Tensor x = tensor({1.f, 2.f}, {1, 2});
  const auto train = [&] { return adam.minimize([&] { return reduce_sum(dense(x)); }, net); };

  Checkpoint checkpoint({.keep = 3});
  checkpoint.add("net", net);
  checkpoint.add("optimizer", adam);
  if (!latest_checkpoint("run").empty()) checkpoint.restore("run");
  train();
  checkpoint.save("run/ckpt");
  EXPECT_EQ(latest_checkpoint("run"), "run/ckpt-1");

  const Variable copy(zeros({2, 1}));
  Saver(net.variables()).save("by_name/model");
  Saver renaming;
  renaming.add("dense/kernel", copy);
  renaming.restore("by_name");
  expect_close(copy, net.variable("dense/kernel"));

  const TypeSpec rows(DType::kFloat32, {kUnknown, 2});
  auto predict =
      function([dense](const Tensor& x) { return dense(x); }, {.input_signature = {{rows}}});
  net.add("predict", SavedFunction(predict, {"x"}));
  saved_model::save("model", net);

  saved_model::Object loaded = saved_model::load("model");
  Tensor y = loaded.function("predict").call<Tensor>(x);
  Tensor same = Model::load("model").run({{"x", x}}).at("output_0");
  expect_close(y, dense(x));
  expect_close(same, y);

  save_graph_def("frozen.pb", freeze(Model::load("model")));
  expect_close(Model::load("frozen.pb").run({{"x", x}}).at("output_0"), y);

  SummaryWriter log("logs/run1");
  log.graph(predict.concrete_functions()[0].flat());
  for (int step = 0; step < 3; ++step) log.scalar("loss", train(), step);
  EXPECT_GT(std::filesystem::file_size(log.path()), 300);
}

TEST(DatasetGuide, Runs) {
  const Tensor images = ones({40, 2}) * 255;
  const Tensor labels = range(40);
  std::vector<float> sums;
  const auto step = [&](const Tensor& x, const Tensor&) {
    sums.push_back(reduce_sum(x).item<float>());
  };
  auto batches = data::from_slices(std::tuple(images, labels))
                     .shuffle(1000)
                     .map([](const Tensor& x, const Tensor& y) { return std::tuple(x / 255, y); })
                     .batch(32)
                     .prefetch(2);
  for (const auto& [x, y] : batches) step(x, y);
  EXPECT_EQ(sums, (std::vector<float>{64, 16}));

  auto next = [length = 0]() mutable -> std::optional<Tensor> {
    if (++length > 3) return std::nullopt;
    return ones({length});
  };
  auto padded = data::from_generator(next, {DType::kFloat32, {kUnknown}}).padded_batch(3);
  Tensor triangle = *padded.begin();
  expect_close(triangle, tensor<float>({1, 0, 0, 1, 1, 0, 1, 1, 1}, {3, 3}));
}

}  // namespace
}  // namespace brook::testing
