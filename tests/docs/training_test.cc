// The code of docs/training.md.

#include <sstream>

#include "brook/checkpoint.h"
#include "brook/function.h"
#include "brook/layers.h"
#include "brook/losses.h"
#include "brook/optimizers.h"
#include "brook/progress.h"
#include "support/testing.h"

namespace brook::testing {
namespace {

struct Classifier : Module {
  nn::Dense hidden = add("hidden", nn::Dense(32, {.activation = "relu"}));
  nn::Dropout dropout = add("dropout", nn::Dropout(0.1));
  nn::Dense head = add("head", nn::Dense(2));
  Tensor operator()(const Tensor& x, bool training = false) const {
    return head(dropout(hidden(x), training));
  }
};

TEST(TrainingPage, TheClassifierLearnsExclusiveOrAndIsRestored) {
  const Tensor x = random_tensor(DType::kFloat32, {200, 2});
  const Tensor labels = reduce_prod(x, 1) > 0;
  std::ostringstream out;
  const TempFolder temporary;
  const std::string& folder = temporary.path();

  Classifier model;
  nn::AdamW adam(nn::warmup(20, nn::cosine_decay(0.02, 280)), {.clip = {.global_norm = 1}});
  auto train = function([&](const Tensor& x, const Tensor& labels) {
    auto loss = [&] {
      return nn::sparse_categorical_crossentropy(labels, model(x, true), {.from_logits = true});
    };
    return adam.minimize(loss, model);
  });
  nn::ProgressBar bar(out, 300);
  for (int step = 1; step <= 300; ++step) {
    bar.update(step, {{"loss", train(x, labels).item<float>()}});
  }

  Checkpoint checkpoint;
  checkpoint.add("model", model);
  checkpoint.add("optimizer", adam);
  checkpoint.save(folder + "/ckpt");

  const Classifier restored;
  Checkpoint later;
  later.add("model", restored);
  later.restore(folder);
  EXPECT_GT(nn::sparse_categorical_accuracy(labels, restored(x)).item<float>(), 0.9);
}

}  // namespace
}  // namespace brook::testing
