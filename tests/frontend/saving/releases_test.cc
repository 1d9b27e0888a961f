// Files that a release stored open in every later one. tests/releases/README.md tells how a release
// adds its own.

#include <cstdlib>
#include <filesystem>
#include <string>
#include <tuple>

#include "brook/checkpoint.h"
#include "brook/freeze.h"
#include "brook/gradients.h"
#include "brook/layers.h"
#include "brook/optimizers.h"
#include "brook/structured_flow.h"
#include "brook/variable_scope.h"
#include "frontend/saving/samples.h"
#include "io/files.h"
#include "support/testing.h"

namespace brook::testing {
namespace {

namespace fs = std::filesystem;

Tensor row() { return tensor({1.f, -2.f}, {1, 2}); }

// The gradient is always the same, so each step moves each weight by the learning rate.
struct Run : Checkpoint {
  nn::Dense dense = add("dense", nn::Dense(1, {.kernel = {initializers::constant(0.5)}}));
  nn::Adam adam = add("adam", nn::Adam(0.25));

  void step() const {
    adam.minimize([&] { return reduce_sum(dense(row())); }, dense);
  }
};

SavedFunction amplify_repeatedly(const Variable& gain) {
  const auto body = [gain](const Reading& reading, const Tensor& times) {
    const auto last = while_loop(
        [&](const Tensor& i, const Tensor&) { return i < times; },
        [&](const Tensor& i, const Tensor& level) { return std::tuple(i + 1, level * gain); },
        std::tuple(tensor(0), reading.level));
    return Reading{std::get<1>(last), "V"};
  };
  const TypeSpec reading = type_spec<Reading>({{"level", vector_spec()}, {"unit", "mV"}});
  return SavedFunction(function(body, {.input_signature = {{reading, {DType::kInt32, {}}}}}),
                       {"reading", "times"});
}

void write_files(const std::string& folder) {
  const Run run;
  run.step();
  run.save(folder + "/checkpoint/ckpt");

  const VariableStore store;
  const VariableScope scope(store, "words", {.partitioner = fixed_size_partitioner(2)});
  get_variable("table", {3}, {.initial_value = tensor({7.f, 8.f, 9.f})});
  Saver(store.variables()).save(folder + "/by_name/model");

  const TempFolder scratch;
  const Module root;
  root.add("run", run);
  root.add("words", Asset(scratch.write("words.txt", "brook")));
  root.add("__call__", amplify_repeatedly(root.add("gain", Variable(3.f, {.name = "gain"}))));
  saved_model::save(folder + "/model", root);
  save_graph_def(folder + "/frozen.pb", freeze(Model::load(folder + "/model")));
}

void expect_one_step_taken(const Module& run) {
  expect_close(run.variable("dense/kernel"), tensor({0.25f, 0.75f}, {2, 1}), 1e-4);
  expect_close(run.variable("adam/m_0"), tensor({0.1f, -0.2f}, {2, 1}));
  expect_close(run.variable("adam/iterations"), tensor(int64_t{1}));
}

void check_checkpoints(const std::string& folder) {
  const Run run;
  const RestoreStatus status = run.restore(folder + "/checkpoint");
  run.dense(row());
  run.adam.build(run.dense.variables());
  status.assert_consumed();
  expect_one_step_taken(run);
  run.step();
  expect_close(run.variable("dense/kernel"), tensor({0.f, 1.f}, {2, 1}), 1e-4);

  const Variable table(zeros({3}), {.name = "words/table"});
  Saver({table}).restore(folder + "/by_name");
  expect_close(table, tensor({7.f, 8.f, 9.f}));
}

void check_models(const std::string& folder) {
  const saved_model::Object loaded = saved_model::load(folder + "/model");
  expect_one_step_taken(loaded.object("run"));
  const Tensor words = Asset::from(loaded.object("words")).value().path();
  EXPECT_EQ(io::read_file(words.item<std::string>()), "brook");

  GradientTape tape;
  const auto result = loaded.call<Reading>(Reading{tensor({2.f})}, tensor(2));
  EXPECT_EQ(result, (Reading{tensor({18.f}), "V"}));
  expect_close(tape.gradient(result.level, loaded.variable("gain")), tensor(12.f));

  for (const std::string name : {"/model", "/frozen.pb"}) {
    const NamedTensors inputs = {{"reading_level", tensor({2.f})}, {"times", tensor(3)}};
    expect_close(Model::load(folder + name).run(inputs).at("level"), tensor({54.f}));
  }
}

TEST(Releases, TheFilesOfThisVersionOpen) {
  const TempFolder scratch;
  const char* const kept = std::getenv("BROOK_RELEASE_FOLDER");
  const std::string folder = (kept != nullptr ? kept : scratch.path()) + "/cpp";
  ASSERT_FALSE(fs::exists(folder)) << "a release's files are never written again";
  write_files(folder);
  check_checkpoints(folder);
  check_models(folder);
}

TEST(Releases, TheFilesOfEachReleaseOpen) {
  int count = 0;
  for (const auto& release : fs::directory_iterator(BROOK_SOURCE_DIR "/tests/releases")) {
    if (!release.is_directory()) continue;
    SCOPED_TRACE(release.path());
    check_checkpoints(release.path() / "cpp");
    check_models(release.path() / "cpp");
    ++count;
  }
  EXPECT_GT(count, 0);
}

}  // namespace
}  // namespace brook::testing
