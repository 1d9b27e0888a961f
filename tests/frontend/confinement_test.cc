// A model is data: what it may touch, by every way in which it can be loaded and called.

#include <sys/stat.h>

#include <filesystem>
#include <iterator>
#include <string>
#include <vector>

#include "brook/freeze.h"
#include "brook/model.h"
#include "brook/saved_model.h"
#include "core/errors.h"
#include "io/files.h"
#include "support/model_text.h"

namespace brook::testing {
namespace {

namespace fs = std::filesystem;

constexpr StatusCode kDenied = StatusCode::kPermissionDenied;
constexpr std::string_view kLegacyInit =
    "collection_def { key: 'legacy_init_op' value { node_list { value: 'init' } } }";

class Confinement : public ::testing::Test {
 protected:
  // Each makes a node "act" that touches `path`, from the constants of `write_graph`.
  std::vector<std::string> actions(const std::string& path) const {
    const std::string table = node_text(
        "table", "HashTableV2", {},
        attr_text("key_dtype", "type: DT_STRING") + attr_text("value_dtype", "type: DT_INT64"));
    const std::string paths = node_text("paths", "Pack", {"path"});
    return {
        node_text("act", "ReadFile", {"path"}),
        node_text("act", "WriteFile", {"path", "text"}),
        node_text("act", "SaveV2", {"path", "text", "whole", "text"}),
        node_text("act", "RestoreV2", {"path", "text", "whole"},
                  attr_text("dtypes", "list { type: DT_STRING }")),
        paths + node_text("act", "MergeV2Checkpoints", {"paths", "path"}),
        table + node_text("act", "InitializeTableFromTextFileV2", {"table", "path"},
                          attr_text("key_index", "i: -2") + attr_text("value_index", "i: -1")),
        print_to("file://" + path),
    };
  }

  static std::string print_to(const std::string& stream) {
    return node_text("act", "PrintV2", {"text"},
                     attr_text("output_stream", format("s: '{}'", stream)));
  }

  // Its output y waits for the node "act".
  std::string write_graph(const std::string& path, const std::string& action) const {
    return folder_.write("model/graph.pbtxt", string_constant_text("path", path) +
                                                  string_constant_text("text", "w") +
                                                  string_constant_text("whole", "") + action +
                                                  node_text("y", "Identity", {"text", "^act"}));
  }

  // Leaves a link where `file` was.
  void move_to(const std::string& file, const std::string& elsewhere) const {
    fs::create_directories(fs::path(folder_ / elsewhere).parent_path());
    fs::rename(folder_ / file, folder_ / elsewhere);
    fs::create_symlink(folder_ / elsewhere, folder_ / file);
  }

  void save_objects() const {
    const Module root;
    root.add("w", Variable(3.f));
    saved_model::save(folder_ / "model", root);
  }

  const TempFolder folder_;
};

TEST_F(Confinement, NoOpReachesOutsideWhetherRunCalledOrFrozen) {
  const std::string outside = folder_.write("outside/file", "kept");
  for (const std::string& action : actions(outside)) {
    SCOPED_TRACE(action);
    const std::string path = write_graph(outside, action);
    const Model model = Model::load(path);
    const RunOptions y = {.outputs = {"y"}};
    expect_error(kDenied, "may not", [&] { model.run({}, y); });
    expect_error(kDenied, "may not", [&] { model({}, y); });
    expect_error(kDenied, "may not", [&] { freeze(model, y); });
    // What follows a save or a restore is in no guessed signature.
    if (action.find("'SaveV2'") == action.npos && action.find("'RestoreV2'") == action.npos) {
      expect_error(kDenied, "may not", [&] { saved_model::load(path).signature()({}); });
    }
    EXPECT_EQ(io::read_file(outside), "kept");
    EXPECT_EQ(std::distance(fs::directory_iterator(folder_ / "outside"), {}), 1);
  }
}

TEST_F(Confinement, NorDoesOneInsideAFunction) {
  const std::string outside = folder_.write("outside", "secret");
  const std::string call = node_text(
      "act", "PartitionedCall", {"path"},
      attr_text("Tout", "list { type: DT_STRING }") + attr_text("f", "func { name: 'read' }"));
  const Model model = Model::load(write_graph(outside, call + R"(library { function {
    signature { name: 'read' input_arg { name: 'x' type: DT_STRING }
                output_arg { name: 'y' type: DT_STRING } }
    node_def { name: 'inner' op: 'ReadFile' input: 'x' }
    ret { key: 'y' value: 'inner:contents:0' } } })"));
  expect_error(kDenied, "may not read", [&] { model.run({}, {.outputs = {"act"}}); });
  expect_error(kDenied, "may not touch", [&] { model({}, {.outputs = {"act"}}); });
}

TEST_F(Confinement, AnAssetMayNotLeadOutside) {
  const std::string path = write_scaling_model(folder_, "model", kLegacyInit);
  move_to("model/assets/greeting.txt", "outside/file");
  expect_error(kDenied, "may not read", [&] { Model::load(path); });
  expect_error(kDenied, "may not read", [&] { saved_model::load(path); });
  Model::load(path, {.readable = {folder_ / "outside"}});
}

TEST_F(Confinement, NorMayAFileOfItsCheckpoint) {
  for (const char* file : {"/variables.index", "/variables.data-00000-of-00001", ""}) {
    fs::remove_all(folder_ / "model");
    fs::remove_all(folder_ / "outside");
    save_objects();
    move_to(format("model/variables{}", file), "outside/moved");
    expect_error(kDenied, "may not read", [&] { Model::load(folder_ / "model"); });
    expect_error(kDenied, "may not read", [&] { saved_model::load(folder_ / "model"); });
    Model::load(folder_ / "model", {.readable = {folder_ / "outside"}});
    saved_model::load(folder_ / "model", {.allow_files = true});
  }
}

TEST_F(Confinement, AModelMayBeLinksIntoADownloadCache) {
  save_objects();
  move_to("model/saved_model.pb", "blobs/1");
  move_to("model/variables/variables.index", "blobs/2");
  move_to("model/variables/variables.data-00000-of-00001", "blobs/3");
  expect_close(Model::load(folder_ / "model").variables().at(0).read(), tensor(3.f));
  expect_close(saved_model::load(folder_ / "model").variables().at(0).read(), tensor(3.f));
}

TEST_F(Confinement, ALinkDoesNotOpenTheFolderAboveTheModel) {
  const std::string secret = folder_.write("secret", "secret");
  const std::string path = write_graph(secret, node_text("act", "ReadFile", {"path"}));
  move_to("model/graph.pbtxt", "beside.pbtxt");
  expect_error(kDenied, "may not read", [&] { Model::load(path).run({}); });
}

TEST_F(Confinement, ALinkToNothingIsNoWayToWriteOutside) {
  const std::string link = folder_ / "model/log";
  const Model model =
      Model::load(write_graph(link, print_to("file://" + link)), {.writable = {folder_ / "model"}});
  fs::create_symlink(folder_ / "outside", link);
  expect_error(kDenied, "may not write", [&] { model.run({}); });
  EXPECT_FALSE(fs::exists(folder_ / "outside"));
}

TEST_F(Confinement, NorIsALinkOutsideReplacedBecauseItLeadsInside) {
  const std::string link = folder_ / "link";
  fs::create_symlink(folder_.write("model/file", "kept"), link);
  const Model model =
      Model::load(write_graph(link, node_text("act", "WriteFile", {"path", "text"})),
                  {.writable = {folder_ / "model"}});
  expect_error(kDenied, "may not write", [&] { model.run({}); });
  EXPECT_TRUE(fs::is_symlink(link));
}

TEST_F(Confinement, APipeIsAnErrorAndNotAWait) {
  const std::string pipe = folder_ / "model/pipe";
  fs::create_directories(folder_ / "model");
  ASSERT_EQ(mkfifo(pipe.c_str(), 0600), 0);
  EXPECT_THROW(Model::load(pipe), Error);
  for (const std::string& action : actions(pipe)) {
    if (action.find("SaveV2") != std::string::npos) continue;  // It writes beside its prefix.
    const Model model = Model::load(write_graph(pipe, action), {.writable = {folder_ / "model"}});
    EXPECT_THROW(model.run({}, {.outputs = {"y"}}), Error) << action;
  }
}

TEST_F(Confinement, WhatAModelPrintsOrCausesToBeThrownStaysText) {
  const Model model = Model::load(folder_.write(
      "graph.pbtxt", string_constant_text("text", R"(a\033[2J\r\tb)") + print_to("stderr") +
                         node_text(R"(\033]0;\377)", "Identity", {"text"})));
  ::testing::internal::CaptureStderr();
  model.run({}, {.targets = {"act"}});
  EXPECT_EQ(::testing::internal::GetCapturedStderr(), "a\\x1b[2J\\r\tb\n");
  expect_error(StatusCode::kNotFound, R"('\x1b]0;\xff')",
               [&] { model.run({}, {.outputs = {"absent"}}); });
  expect_error(StatusCode::kNotFound, R"('two\nlines')",
               [&] { model.run({}, {.outputs = {"two\nlines"}}); });
}

}  // namespace
}  // namespace brook::testing
