#include "brook/checkpoint.h"

#include "brook/files.h"
#include "brook/layers.h"
#include "brook/optimizers.h"
#include "brook/v1.h"
#include "frontend/saving/samples.h"
#include "io/files.h"
#include "support/testing.h"

namespace brook::testing {
namespace {

using Names = std::vector<std::string>;

Module rack(float first, float second) {
  const Module module;
  module.add("a/b.c", amplifier(first));
  module.add("second", amplifier(second));
  return module;
}

TEST(Checkpoint, V21_MatchesByPathAndUsesTensorFlowsKeys) {
  const TempFolder folder;
  save_variables(folder / "rack", rack(1, 2));
  EXPECT_TRUE(load_checkpoint(folder / "rack").contains("a.Sb..c/gain/.ATTRIBUTES/VARIABLE_VALUE"));

  const Module fresh = rack(0, 0);
  restore_variables(folder / "rack", fresh).assert_consumed();
  expect_close(fresh.variables()[0], tensor(1.f));
  expect_close(fresh.variables()[1], tensor(2.f));
}

TEST(Checkpoint, RestoresLaterMembersOnceEvenIfTheFilesAreReplaced) {
  const TempFolder folder;
  save_variables(folder / "rack", rack(1, 2));
  const Module fresh;
  const RestoreStatus status = restore_variables(folder / "rack", fresh);
  save_variables(folder / "rack", rack(8, 9));

  const Module second = fresh.add("second", Module());
  expect_close(second.add("gain", Variable(0.f)), tensor(2.f));
  EXPECT_EQ(status.unused(), Names{"a.Sb..c/gain/.ATTRIBUTES/VARIABLE_VALUE"});
  status.assert_existing_objects_matched();
  expect_error(StatusCode::kFailedPrecondition, "a.Sb..c", [&] { status.assert_consumed(); });
  expect_close(second.add("gain", Variable(5.f)), tensor(5.f));
  EXPECT_EQ(status.unrestored(), Names{"second/gain"});
}

TEST(Checkpoint, ARestoreThatFailsChangesNothing) {
  const TempFolder folder;
  save_variables(folder / "rack", rack(1, 2));
  for (const char* name : {"a/b.c", "second"}) {
    const Module fresh = rack(0, 0);
    fresh.find(name)->module->add("gain", Variable(zeros({2})));
    expect_error(StatusCode::kInvalidArgument, "float32[2]",
                 [&] { restore_variables(folder / "rack", fresh); });
    for (const Variable& variable : fresh.variables())
      expect_close(reduce_sum(variable), tensor(0.f));
  }
  expect_error(StatusCode::kNotFound, "absent", [&] { restore_variables(folder / "absent", {}); });
  Saver({Variable(1.f)}).save(folder / "named");
  expect_error(StatusCode::kInvalidArgument, "Saver",
               [&] { restore_variables(folder / "named", {}); });
}

TEST(Checkpoint, NumbersItsSavesAndKeepsOnlyTheLatest) {
  const TempFolder folder;
  EXPECT_EQ(latest_checkpoint(folder.path()), "");
  folder.write("ckpt-1.notes", "mine");
  const Checkpoint first({.keep = 2});
  first.add("net", amplifier());
  first.save(folder / "ckpt");
  EXPECT_EQ(first.save(folder / "ckpt"), folder / "ckpt-2");

  const Checkpoint resumed({.keep = 2});
  resumed.add("net", amplifier());
  resumed.restore(folder.path()).assert_consumed();
  EXPECT_EQ(resumed.save(folder / "ckpt"), folder / "ckpt-3");
  EXPECT_EQ(latest_checkpoint(folder.path()), folder / "ckpt-3");
  EXPECT_FALSE(io::is_file(folder / "ckpt-1.index"));
  EXPECT_FALSE(io::is_file(folder / "ckpt-1.data-00000-of-00001"));
  EXPECT_TRUE(io::is_file(folder / "ckpt-2.index"));
  EXPECT_TRUE(io::is_file(folder / "ckpt-1.notes"));
}

TEST(Checkpoint, KeepingTheLastFewSparesThoseOfOtherNames) {
  const TempFolder folder;
  const Checkpoint checkpoint({.keep = 1});
  checkpoint.add("net", amplifier());
  checkpoint.save(folder / "best");
  Saver(checkpoint.variables(), {.keep = 1}).save(folder / "ckpt");
  for (const char* name : {"ckpt-2", "ckpt", "ckpt"}) checkpoint.save(folder / name);
  for (const std::string name : {"best-1", "ckpt", "ckpt-2-2", "ckpt-4"}) {
    EXPECT_TRUE(io::is_file(folder / (name + ".index"))) << name;
  }
  EXPECT_FALSE(io::is_file(folder / "ckpt-3.index"));
  checkpoint.save(folder / "best");
  EXPECT_FALSE(io::is_file(folder / "best-1.index"));
  EXPECT_TRUE(io::is_file(folder / "ckpt-4.index"));
}

// Its layers and its optimizer's slots are made in the first step, inside a trace.
struct Training : Checkpoint {
  Module net = add("net", Module());
  nn::Dense hidden = net.add("hidden", nn::Dense(5));
  nn::Dense out = net.add("out", nn::Dense(1));
  nn::Adam adam = add("adam", nn::Adam(nn::cosine_decay(0.1, 10)));

  void run(uint64_t first, uint64_t last) const {
    const auto step = function([&](const Tensor& x) {
      return adam.minimize([&] { return reduce_mean(square(out(tanh(hidden(x))) - 1)); }, net);
    });
    for (uint64_t i = first; i < last; ++i)
      step(random_tensor(DType::kFloat32, {4, 3}, {.seed = i}));
  }
};

TEST(Checkpoint, ResumedTrainingGivesTheSameBits) {
  const TempFolder folder;
  const Training unbroken;
  unbroken.run(1, 4);
  unbroken.save(folder / "ckpt");
  unbroken.run(4, 8);

  const Training resumed;
  const RestoreStatus status = resumed.restore(folder.path());
  resumed.run(4, 8);
  status.assert_consumed();
  ASSERT_GT(unbroken.variables().size(), 12);
  for (const Module::Member& member : unbroken.named_variables()) {
    expect_close(resumed.variable(member.name), member.variable, 0);
  }
}

// The rows of "table", which is `whole`, cut at `cuts`.
std::vector<Variable> parts_of(const Tensor& whole, const std::vector<int64_t>& cuts) {
  std::vector<Variable> parts;
  for (size_t i = 0; i + 1 < cuts.size(); ++i) {
    parts.emplace_back(
        gather(whole, range(cuts[i], cuts[i + 1])),
        VariableOptions{.slice = VariableSlice{"table", whole.shape(), {cuts[i], 0}}});
  }
  return parts;
}

TEST(Saver, V21_MatchesByNameWhateverThePartitioning) {
  const TempFolder folder;
  const Tensor table = random_tensor(DType::kFloat32, {5, 2});
  const std::vector<int64_t> cuttings[] = {{0, 5}, {0, 3, 5}, {0, 1, 2, 5}};
  for (const auto& saved : cuttings) {
    Saver(parts_of(table, saved)).save(folder / "model");
    const Variable whole(zeros({5, 2}), {.name = "table"});
    Saver({whole}).restore(folder.path());
    expect_close(whole, table, 0);
    for (const auto& restored : cuttings) {
      const std::vector<Variable> parts = parts_of(zeros({5, 2}), restored);
      Saver(parts).restore(folder / "model");
      expect_close(concat(Tensors(parts.begin(), parts.end()), 0), table, 0);
    }
  }
}

TEST(Saver, V21_NeedsAMappingForAnotherName) {
  const TempFolder folder;
  Saver({Variable(3.f, {.name = "w"})}).save(folder / "model");
  const Variable renamed(0.f, {.name = "renamed"});
  expect_error(StatusCode::kNotFound, "renamed",
               [&] { Saver({renamed}).restore(folder / "model"); });
  Saver mapped;
  mapped.add("w", renamed);
  mapped.restore(folder / "model");
  expect_close(renamed, tensor(3.f));
  expect_error(StatusCode::kInvalidArgument, "two variables",
               [&] { mapped.add("w", Variable(1.f)); });
}

TEST(Saver, ReachesTheVariablesOfAGraphThroughItsSession) {
  const TempFolder folder;
  const v1::Graph graph;
  Tensor product;
  {
    const auto scope = graph.as_default();
    product = Variable(2.f, {.name = "a"}) * Variable(3.f, {.name = "b", .use_resource = false});
  }
  const Saver saver(graph.variables());
  expect_error(StatusCode::kFailedPrecondition, "session", [&] { saver.save(folder / "model"); });
  const v1::Session first(graph);
  first.initialize_variables();
  saver.save(folder / "model", &first);
  const v1::Session second(graph);
  saver.restore(folder / "model", &second);
  expect_close(second.run({product})[0], tensor(6.f));
}

}  // namespace
}  // namespace brook::testing
