#include <filesystem>

#include "brook/checkpoint.h"
#include "brook/control_flow.h"
#include "brook/freeze.h"
#include "brook/gradients.h"
#include "brook/linalg.h"
#include "brook/ragged.h"
#include "frontend/saving/samples.h"
#include "io/files.h"
#include "support/model_text.h"

namespace brook::testing {
namespace {

class SavedModel : public ::testing::Test {
 protected:
  saved_model::Object reloaded(const Module& root) const {
    saved_model::save(path_, root);
    return saved_model::load(path_);
  }
  SavedFunction reloaded(const SavedFunction& function) const {
    const Module root;
    root.add("f", function);
    return reloaded(root).function("f");
  }

  const TempFolder folder_;
  const std::string path_ = folder_ / "model";
};

TEST_F(SavedModel, X22_ExtensionTypesAreArgumentsAndResults) {
  const Module original = amplifier();
  const saved_model::Object loaded = reloaded(original);
  EXPECT_EQ(loaded.call<Reading>(Reading{tensor({1.f, 2.5f})}),
            (Reading{tensor({4.f, 10.f}), "V"}));

  loaded.variable("gain").assign(-1);
  const Tree fields = loaded.call(Reading{tensor({2.f})});  // Which needs no C++ type.
  EXPECT_EQ(fields.type()->name(), "sample.Reading");
  expect_close(fields["level"].as_tensor(), tensor({-2.f}));
  expect_close(original.variable("gain"), tensor(4.f));

  const NamedTensors outputs = Model::load(path_).run({{"reading_level", tensor({2.f})}});
  expect_close(outputs.at("level"), tensor({8.f}));
  expect_close(loaded.signature()({tensor({2.f})})["level"].as_tensor(), tensor({-2.f}));
}

TEST_F(SavedModel, X22_TracesThatDifferOnlyInAStaticFieldAreAllSaved) {
  const auto in_volts =
      function([](const Reading& r) { return r.level / (r.unit == "V" ? 1 : 1000); });
  for (const char* unit : {"mV", "V"}) in_volts({tensor(0.f), unit});
  const SavedFunction loaded = reloaded(SavedFunction(in_volts));
  expect_close(loaded.call<Tensor>(Reading{tensor(500.f), "mV"}), tensor(0.5f));
  expect_close(loaded.call<Tensor>(Reading{tensor(500.f), "V"}), tensor(500.f));
  for (const Reading& stranger : {Reading{tensor(1.f), "kV"}, Reading{tensor({1.f})}}) {
    expect_error(StatusCode::kInvalidArgument, "no trace matching", [&] { loaded.call(stranger); });
  }
}

TEST_F(SavedModel, X22_EveryKindOfFieldComesBack) {
  const auto value = std::tuple(
      std::map<std::string, Reading>{{"left", {tensor(1.f)}}, {"right", {tensor(2), "V"}}},
      ragged<int>({{1, 2}, {}}), SparseTensor::from_dense(tensor({0.f, 3.f})),
      IndexedSlices{tensor({1.f}), tensor({4}), tensor({9})}, std::optional<Tensor>(), 0.5, -7,
      true, DType::kInt8, PartialShape{kUnknown, 2});
  const auto echo = function([](const decltype(value)& same) { return same; });
  echo(value);
  EXPECT_TRUE(all_equal(reloaded(SavedFunction(echo)).call(value), to_tree(value)).item<bool>());
}

TEST_F(SavedModel, X23_ALoadedModelTrainsInsideANewOneAndIsSavedWithIt) {
  const Module outer;
  const saved_model::Object inner = outer.add("inner", reloaded(amplifier()));
  const Variable offset = outer.add("offset", Variable(1.f));
  const auto shifted =
      function([=](const Reading& r) { return inner.call<Reading>(r).level + offset; });
  const Reading input = {tensor({2.f, 3.f})};
  shifted(input);
  outer.add("__call__", SavedFunction(shifted));

  for (const saved_model::Object& model : {saved_model::Object(outer), reloaded(outer)}) {
    GradientTape tape;
    const auto y = model.call<Tensor>(input);
    const auto gradients = tape.gradient(y, model.trainable_variables());
    expect_close(y, tensor({9.f, 13.f}));
    expect_close(Tensor(gradients[0]), tensor(2.f));
    expect_close(Tensor(gradients[1]), tensor(5.f));
  }
}

TEST_F(SavedModel, ArgumentsHaveNamesAndDefaultsAndTheMostSpecificTraceWins) {
  const auto trace_of = [](const PartialShape& shape, float scale) {
    const auto body = [=](const Tree& a) { return a[0].as_tensor() * (scale * a[1].as_int()); };
    return ConcreteFunction::trace(body, TypeSpec::tuple({{DType::kFloat32, shape}, 3}));
  };
  const SavedFunction f = reloaded(SavedFunction(
      {trace_of(PartialShape::unknown(), 1), trace_of({1}, 10)}, {"x", {std::string("k"), 3}}));
  expect_close(f({2}).as_tensor(), tensor(6.f));
  expect_close(f({}, {{"x", tensor({2.f})}, {"k", 3}}).as_tensor(), tensor({60.f}));
  expect_error(StatusCode::kInvalidArgument, "'x' is missing", [&] { f({}); });
  expect_error(StatusCode::kInvalidArgument, "given twice", [&] { f({1}, {{"x", 1}}); });
  expect_error(StatusCode::kInvalidArgument, "matching", [&] { f({1, 4}); });
}

// A loop and a branch, over a variable and a table that no module holds.
Module recurrent_model() {
  const Variable w(random_tensor(DType::kFloat32, {3, 2}));
  const Tensor table =
      raw_op("HashTableV2", {}, {{"key_dtype", DType::kString}, {"value_dtype", DType::kInt64}})[0];
  raw_op("LookupTableImportV2", {table, tensor<std::string>({"a", "b"}), tensor<int64_t>({1, 2})});
  const auto encode = [=](const Tensor& words) {
    const auto step = [&](const Tensor& state, const Tensor& id) {
      const std::function<Tensor()> known = [&] { return tanh(state + w.gather(id)); };
      const std::function<Tensor()> unknown = [&] { return state * reduce_sum(w); };
      return cond(id > 0, known, unknown);
    };
    return scan(step, raw_op("LookupTableFindV2", {table, words, tensor(int64_t{0})})[0],
                ones({2}));
  };
  const Module root;
  root.add("__call__",
           SavedFunction(function(encode, {.input_signature = {{vector_spec(DType::kString)}}}),
                         {"words"}));
  return root;
}

TEST_F(SavedModel, KeepsLoopsAndWhatFunctionsCaptureThroughTwoSavesAndAFreeze) {
  const Tensor words = tensor<std::string>({"b", "?", "a"});
  const saved_model::Object original(recurrent_model());
  const auto expected = original.call<Tensor>(words);
  const saved_model::Object loaded = reloaded(reloaded(original));
  expect_close(loaded.call<Tensor>(words), expected);
  ASSERT_EQ(loaded.trainable_variables().size(), 1);

  const Model model = Model::load(path_);
  expect_close(model.run({{"words", words}}).at("output_0"), expected);
  EXPECT_EQ(model.trainable_variables().size(), 1);
  for (const char* name : {"frozen.pb", "frozen.pbtxt"}) {
    save_graph_def(folder_ / name, freeze(model));
    const Model frozen = Model::load(folder_ / name);
    EXPECT_TRUE(frozen.variables().empty());
    expect_close(saved_model::load(folder_ / name).signature()({words})[0].as_tensor(), expected);
    expect_close(frozen.run({{"words", words}}).at("output_0"), expected);
  }
}

TEST_F(SavedModel, OnlyWhatReadsVariablesCanBeFrozen) {
  const Module root;
  const Variable count = root.add("count", Variable(0));
  const auto tick = function([=] { return count.assign_add(1), count.read(); });
  tick();
  root.add("tick", SavedFunction(tick));
  saved_model::save(path_, root);
  expect_error(StatusCode::kFailedPrecondition, "AssignAdd", [&] { freeze(Model::load(path_)); });
}

TEST_F(SavedModel, AssetsAreCopiedAndOnlyTrustedFunctionsReadFiles) {
  const Module root;
  const Asset first = root.add("first", Asset(folder_.write("a/words.txt", "one")));
  const Asset second = root.add("second", Asset(folder_.write("b/words.txt", "two")));
  const auto read = function([=] {
    return Tensors{raw_op("ReadFile", {first.path()})[0], raw_op("ReadFile", {second.path()})[0]};
  });
  read();
  root.add("__call__", SavedFunction(read));
  const saved_model::Object confined = reloaded(root);
  std::filesystem::remove_all(folder_ / "a");
  std::filesystem::remove_all(folder_ / "b");

  expect_error(StatusCode::kPermissionDenied, "allow_files", [&] { confined.call(); });
  const auto texts = saved_model::load(path_, {.allow_files = true}).call<Tensors>();
  EXPECT_EQ(texts[0].item<std::string>() + texts[1].item<std::string>(), "onetwo");
  EXPECT_EQ(Model::load(path_).run({}).at("output_1").item<std::string>(), "two");
}

TEST_F(SavedModel, OneWithoutObjectsHasItsSignaturesAndVariables) {
  const saved_model::Object loaded = saved_model::load(write_scaling_model(folder_));
  loaded.variables().at(0).assign(5);
  expect_close(loaded.signature()({}, {{"x", tensor({2.f})}})["y"].as_tensor(), tensor({10.f}));
}

TEST_F(SavedModel, ObjectsMayNotNestTooDeeplyEvenIfTheRootHoldsEach) {
  const Module root;
  Module last = root.add("start", Module());
  for (int i = 0; i < 1100; ++i) {
    const Module next;
    next.add("inner", last);
    last = root.add(std::to_string(i), next);
  }
  expect_error(StatusCode::kDataLoss, "nest", [&] { reloaded(root); });
}

TEST_F(SavedModel, SaysWhatIsWrong) {
  expect_error(StatusCode::kNotFound, "no SavedModel", [&] { saved_model::load(folder_.path()); });
  const auto untraced = function([](const Variable& v) { return v.read(); });
  expect_error(StatusCode::kInvalidArgument, "no trace",
               [&] { reloaded(SavedFunction(untraced)); });
  untraced(Variable(1.f));
  expect_error(StatusCode::kInvalidArgument, "function 'f'",
               [&] { reloaded(SavedFunction(untraced)); });
  EXPECT_FALSE(io::is_folder(path_));

  const saved_model::Object loaded = reloaded(amplifier());
  expect_error(StatusCode::kNotFound, "__call__", [&] { loaded.function("predict"); });
  save_variables(path_ + "/variables/variables", Module());
  expect_error(StatusCode::kDataLoss, "gain", [&] { saved_model::load(path_); });
}

}  // namespace
}  // namespace brook::testing
