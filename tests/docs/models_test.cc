// The code of docs/models.md, and that on models in docs/gradients.md.

#include <filesystem>

#include "brook/files.h"
#include "brook/gradients.h"
#include "brook/model.h"
#include "support/model_text.h"

namespace brook::testing {
namespace {

// Works in a new folder, since the pages name their files by relative paths.
class ModelsPage : public ::testing::Test {
 protected:
  ModelsPage() { std::filesystem::current_path(folder.path()); }
  ~ModelsPage() override { std::filesystem::current_path(before); }

  const TempFolder folder;
  const std::filesystem::path before = std::filesystem::current_path();
};

TEST_F(ModelsPage, Loading) {
  const std::string path = write_scaling_model(folder, "half_plus_two");
  using namespace brook;
  auto model = Model::load("half_plus_two");
  Tensor y = model.run({{"x", tensor({1.f, 2.f})}}).at("y");
  expect_close(y, tensor({3.F, 6.F}));
  Model::load(path, {.readable = {"/data/vocabularies"}, .writable = {"checkpoints"}});
}

TEST_F(ModelsPage, Running) {
  const std::string graph = placeholder_text("image") + placeholder_text("labels") +
                            node_text("conv1/Relu", "Relu", {"image"}) +
                            node_text("scores", "Neg", {"conv1/Relu"}) +
                            node_text("train_op", "Sub", {"scores", "labels"});
  folder.write("net/saved_model.pbtxt",
               "meta_graphs { meta_info_def { tags: 'serve' } graph_def {" + graph + R"(}
    signature_def { key: 'serving_default' value {} }
    signature_def { key: 'classify' value {
      inputs { key: 'inputs' value { name: 'image:0' dtype: DT_FLOAT tensor_shape { unknown_rank: true } } }
      outputs { key: 'scores' value { name: 'scores:0' dtype: DT_FLOAT } } } } })");
  const auto model = Model::load("net");
  const Tensor examples = tensor({-1.F, 2.F}), image = examples, labels = examples;
  const auto outputs = model.run({{"inputs", examples}}, {.signature = "classify"});
  model.run({{"image", image}}, {.outputs = {"scores", "conv1/Relu:0"}});
  model.run({{"image", image}, {"labels:0", labels}}, {.targets = {"train_op"}});
  expect_close(outputs.at("scores"), tensor({0.F, -2.F}));
}

TEST_F(ModelsPage, Checkpoints) {
  save_checkpoint("training/step-1", {{"w", tensor(2.F)}});
  folder.write("training/checkpoint", "model_checkpoint_path: \"step-1\"\n");
  std::map<std::string, Tensor> weights = load_checkpoint("training");
  save_checkpoint("tuned/model", weights);
  expect_close(load_checkpoint("tuned/model").at("w"), tensor(2.F));
}

TEST_F(ModelsPage, Gradients) {
  write_scaling_model(folder, "segmenter", R"(collection_def { key: 'trainable_variables'
    value { bytes_list { value: '\n\003w:0' } } })");
  const Tensor x = tensor({2.F}), y = tensor({5.F});
  auto model = Model::load("segmenter");
  std::vector<Variable> weights = model.trainable_variables();
  GradientTape tape;
  Tensor loss = reduce_mean(square(model({{"x", x}}).at("y") - y));
  std::vector<Gradient> slopes = tape.gradient(loss, weights);
  expect_close(slopes.at(0).dense(), tensor(4.F));
}

}  // namespace
}  // namespace brook::testing
