// The input is a message that holds the files of a SavedModel.

#include <functional>

#include "brook/control_flow.h"
#include "brook/linalg.h"
#include "brook/ragged.h"
#include "frontend/saving/samples.h"
#include "fuzz/exercise.h"
#include "fuzz/packed_checkpoint.h"
#include "fuzz/target.h"
#include "fuzz/wire.h"
#include "graph/apply.h"
#include "io/files.h"

namespace brook::testing {
namespace {

enum FileField { kModel = 1, kVariables = 2, kAsset = 3 };

constexpr std::string_view kWords = "one\ntwo\n";
constexpr int kMostObjects = 12;

SavedFunction saved(const std::function<Tree(const Tree&)>& body, std::vector<TypeSpec> specs,
                    std::vector<SavedFunction::Parameter> parameters) {
  return SavedFunction(
      std::vector{ConcreteFunction::trace(body, TypeSpec::tuple(std::move(specs)))},
      std::move(parameters));
}

Module with_loop() {
  const Module root;
  const Variable w = root.add("layer", Module()).add("w", Variable(ones({2, 2})));
  const auto body = [w](const Tree& a) {
    return map_fn([&](const Tensor& row) { return tanh(matmul(row, w)); }, a[0].as_tensor());
  };
  root.add("__call__",
           saved(body, {{DType::kFloat32, {kUnknown, 1, 2}}, 3}, {"x", {std::string("k"), 3}}));
  return root;
}

Module with_table_and_asset(const TempFolder& folder) {
  const Module root;
  const Asset words = root.add("words", Asset(folder.write("words.txt", kWords)));
  const Tensor table =
      op("HashTableV2", {}, {{"key_dtype", DType::kString}, {"value_dtype", DType::kInt32}});
  raw_op("LookupTableImportV2", {table, tensor<std::string>({"a", ""}), {1, 2}});
  const auto body = [=](const Tree& a) {
    return Tree::list({op("LookupTableFindV2", {table, a[0].as_tensor(), 0}), words.path()});
  };
  root.add("find", saved(body, {vector_spec(DType::kString)}, {"keys"}));
  return root;
}

Module with_structures() {
  const Tree value = Tree::map(
      {{"rows", to_tree(ragged<int>({{1, 2}, {}}))},
       {"sparse", to_tree(SparseTensor::from_dense(tensor({0.f, 3.f})))},
       {"slices", to_tree(IndexedSlices{tensor({1.f}), tensor({4}), tensor({9})})},
       {"static", Tree::list({Tree(), 0.5, true, DType::kInt8, PartialShape{kUnknown, 2}})}});
  const Module root;
  root.add("echo", saved([](const Tree& a) { return a[0]; }, {TypeSpec::of(value)}, {"value"}));
  root.add("other", saved([](const Tree&) { return tensor(1); }, {}, {}));
  return root;
}

Seeds seeds() {
  const TempFolder folder;
  Seeds models;
  for (const Module& root :
       {amplifier(), with_loop(), with_table_and_asset(folder), with_structures()}) {
    saved_model::save(folder / "model", root);
    models.push_back(
        join_fields({{kModel, io::read_file(folder / "model/saved_model.pb")},
                     {kVariables, pack_checkpoint(folder / "model/variables/variables")},
                     {kAsset, kWords}}));
  }
  return models;
}

void call_traces(const SavedFunction& function) {
  for (const ConcreteFunction& trace : function.traces()) {
    attempt([&] {
      Tensors tensors;
      for (const TensorSpec& spec : trace.parameters().tensor_specs()) {
        tensors.push_back(sample_of(spec));
      }
      const Tree packed = trace.parameters().pack(tensors);
      std::vector<Tree> arguments;
      for (int i = 0; i < packed.size(); ++i) arguments.push_back(packed[i]);
      function(arguments).to_string();
    });
  }
}

void use_objects(const Module& root) {
  for (const Variable& variable : root.variables()) variable.read();
  std::vector<Module> pending = {root};
  for (size_t i = 0; i < pending.size() && i < kMostObjects; ++i) {
    if (const auto function = SavedFunction::from(pending[i])) call_traces(*function);
    for (const Module::Member& member : pending[i].members()) {
      if (member.module) pending.push_back(*member.module);
    }
  }
}

void run(std::string_view input) {
  const TempFolder folder;
  const Fields files = split_fields(input);
  folder.write("saved_model.pb", last_value(files, kModel));
  folder.write("assets/words.txt", last_value(files, kAsset));
  unpack_checkpoint(last_value(files, kVariables), folder, "variables/variables");
  attempt([&] { exercise(Model::load(folder.path()), std::hash<std::string_view>()(input)); });
  use_objects(saved_model::load(folder.path()));
}

}  // namespace

constinit const FuzzTarget kSavedModelTarget = {"saved_model", FuzzTarget::Format::kMessage, seeds,
                                                run, true};

}  // namespace brook::testing
