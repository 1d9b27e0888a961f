#include "brook/model.h"

#include <filesystem>
#include <thread>

#include "core/errors.h"
#include "io/files.h"
#include "support/model_text.h"

namespace brook::testing {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view kLegacyInit =
    "collection_def { key: 'legacy_init_op' value { node_list { value: 'init' } } }";

float weight_of(const Model& model) {
  return model.run({{"x", tensor({1.f})}}).at("y").item<float>();
}

TEST(Model, RunsBySignatureAndByTensorNames) {
  const TempFolder folder;
  const Model model = Model::load(write_scaling_model(folder, "größe [best]"));
  std::filesystem::remove_all(folder / "größe [best]");
  EXPECT_EQ(model.signatures().size(), 2);
  EXPECT_EQ(model.signature().inputs.at("x").shape, PartialShape{kUnknown});
  expect_close(model.run({{"x", tensor({1.f, 2.f})}}).at("y"), tensor({3.f, 6.f}));

  const NamedTensors named = model.run({{"input:0", tensor({2.f})}}, {.outputs = {"twice:0", "y"}});
  expect_close(named.at("twice:0"), tensor(6.f));
  expect_close(named.at("y"), tensor({6.f}));
}

TEST(Model, CopiesShareVariablesButLoadsDoNot) {
  const TempFolder folder;
  const std::string path = write_scaling_model(folder);
  const Model model = Model::load(path);
  EXPECT_TRUE(Model(model).run({}, {.targets = {"double_w"}}).empty());
  EXPECT_EQ(weight_of(model), 6);
  EXPECT_EQ(weight_of(Model::load(path + "/saved_model.pbtxt")), 3);
}

TEST(Model, RunsItsInitOpHoweverThatIsNamed) {
  for (const std::string_view init : std::initializer_list<std::string_view>{
           kLegacyInit,
           "collection_def { key: 'saved_model_main_op' value { node_list { value: 'init' } } }",
           "signature_def { key: '__saved_model_init_op' value { outputs { key: 'op' value { name: "
           "'init' } } } }"}) {
    const TempFolder folder;
    const Model model = Model::load(write_scaling_model(folder, "model", init));
    expect_close(model.run({}, {.signature = "greet"}).at("text"), tensor("hello"));
  }
}

TEST(Model, FeedsASignaturesDefaults) {
  const TempFolder folder;
  const Model model = Model::load(write_scaling_model(folder, "model", R"(
    signature_def { key: 'optional' value {
      inputs { key: 'x' value { name: 'input:0' dtype: DT_FLOAT } }
      outputs { key: 'y' value { name: 'product:0' dtype: DT_FLOAT } }
      defaults { key: 'x' value { dtype: DT_FLOAT tensor_shape { dim { size: 1 } } float_val: 5 } } } })"));
  expect_close(model.run({}, {.signature = "optional"}).at("y"), tensor({15.f}));
}

TEST(Model, AWrongCallSaysWhatWouldBeRight) {
  const TempFolder folder;
  const Model model = Model::load(write_scaling_model(folder));
  constexpr StatusCode kInvalid = StatusCode::kInvalidArgument;
  expect_error(kInvalid, "'x' (float32[?]) is missing", [&] { model.run({}); });
  expect_error(kInvalid, "float32[?], got int32[1]", [&] { model.run({{"x", tensor({1})}}); });
  expect_error(kInvalid, "float32[?], got float32[]", [&] { model.run({{"x", tensor(1.f)}}); });
  expect_error(StatusCode::kNotFound, "inputs are 'x'", [&] { model.run({{"z", tensor(1.f)}}); });
  expect_error(StatusCode::kNotFound, "outputs are 'y'",
               [&] { model.run({}, {.outputs = {"z"}}); });
  expect_error(StatusCode::kNotFound, "'greet', 'serving_default'", [&] { model.signature("z"); });
  EXPECT_EQ(weight_of(model), 3);
}

TEST(Model, AFailedLoadNamesTheFile) {
  const TempFolder folder;
  const std::string path = write_scaling_model(folder);
  expect_error(StatusCode::kNotFound, "absent", [&] { Model::load(folder / "absent"); });
  expect_error(StatusCode::kNotFound, "saved_model.pb", [&] { Model::load(folder.path()); });
  expect_error(StatusCode::kNotFound, "{serve}", [&] { Model::load(path, {.tags = {"train"}}); });
  expect_error(StatusCode::kInvalidArgument, "is a checkpoint",
               [&] { Model::load(path + "/variables/variables"); });
  folder.write("model/variables/variables.data-00000-of-00001", "four");
  expect_error(StatusCode::kDataLoss, "data-00000-of-00001", [&] { Model::load(path); });
  std::filesystem::remove(path + "/variables/variables.index");
  expect_error(StatusCode::kNotFound, "variables.index", [&] { Model::load(path); });
}

TEST(Model, GuessesAGraphsInputsAndOutputs) {
  const TempFolder folder;
  const Model model = Model::load(
      folder.write("graph.pbtxt", placeholder_text("a") + placeholder_text("unused") +
                                      node_text("inner", "Neg", {"a"}) +
                                      node_text("result", "Square", {"inner"}) +
                                      node_text("log", "ScalarSummary", {"unused", "result"}) +
                                      string_constant_text("leftover", "")));
  EXPECT_EQ(model.signature().inputs.size(), 1);
  const NamedTensors outputs = model.run({{"a", tensor(3.f)}});
  ASSERT_EQ(outputs.size(), 1);
  expect_close(outputs.at("result"), tensor(9.f));
}

TEST(Model, ReadsOnlyItsFolderAndWritesNowhereUnlessAllowed) {
  const TempFolder folder;
  const std::string path =
      folder.write("model/graph.pbtxt",
                   placeholder_text("path", "DT_STRING") + node_text("read", "ReadFile", {"path"}) +
                       string_constant_text("text", "w") + string_constant_text("whole", "") +
                       node_text("write", "WriteFile", {"path", "text"}) +
                       node_text("save", "SaveV2", {"path", "text", "whole", "text"}) +
                       node_text("restore", "RestoreV2", {"path", "text", "whole"},
                                 attr_text("dtypes", "list { type: DT_STRING }")));
  const auto run = [&](const LoadOptions& options, const char* node, std::string_view file) {
    Model::load(path, options).run({{"path", tensor(folder / file)}}, {.targets = {node}});
  };
  folder.write("model/own.txt", "own");
  std::filesystem::create_symlink(folder.write("model2/other.txt", "other"), folder / "model/link");

  run({}, "read", "model/own.txt");
  constexpr StatusCode kDenied = StatusCode::kPermissionDenied;
  for (const char* file : {"model2/other.txt", "model/../model2/other.txt", "model/link"}) {
    expect_error(kDenied, "may not read", [&] { run({}, "read", file); });
    run({.readable = {folder / "model2"}}, "read", file);
  }
  for (const char* node : {"write", "save"}) {
    expect_error(kDenied, "may not write", [&] { run({}, node, "model/new"); });
    expect_error(kDenied, "may not write",
                 [&] { run({.readable = {folder.path()}}, node, "out/new"); });
    expect_error(StatusCode::kNotFound, "stray",
                 [&] { run({.writable = {folder / "out"}}, node, "stray/../out/new"); });
    run({.writable = {folder / "out"}}, node, "out/new");
  }
  EXPECT_EQ(io::read_file(folder / "out/new"), "w");
  expect_error(kDenied, "may not read", [&] { run({}, "restore", "out/new"); });
}

TEST(Model, ADeadlineOrACancelEndsAnEndlessLoop) {
  const TempFolder folder;
  const Model model = Model::load(folder.write(
      "loop.pbtxt", placeholder_text("go_on", "DT_BOOL") +
                        node_text("enter", "Enter", {"go_on"}, attr_text("frame_name", "s: 'f'")) +
                        node_text("merge", "Merge", {"enter", "next"}) +
                        node_text("test", "LoopCond", {"merge"}) +
                        node_text("switch", "Switch", {"merge", "test"}) +
                        node_text("next", "NextIteration", {"switch:1"}) +
                        node_text("unread", "LogicalNot", {"merge"}) +
                        node_text("end", "Exit", {"switch"})));
  const NamedTensors endless = {{"go_on", tensor(true)}};
  expect_error(StatusCode::kDeadlineExceeded, "", [&] { model.run(endless, {.timeout = 5ms}); });
  std::atomic<bool> cancel = false;
  const std::jthread other([&] { cancel = true; });
  expect_error(StatusCode::kCancelled, "", [&] { model.run(endless, {.cancel = &cancel}); });
  expect_close(model.run({{"go_on", tensor(false)}}).at("end"), tensor(false));
}

}  // namespace
}  // namespace brook::testing
