#include <map>
#include <random>

#include "graph/apply.h"
#include "graph/trace.h"
#include "ops/text/texts.h"
#include "runtime/session.h"

namespace brook::testing {
namespace {

using enum DType;
using enum StatusCode;

Tensor new_table(std::string_view name, Attrs attrs = {}) {
  if (attrs.find("key_dtype") == nullptr) attrs.set("key_dtype", kString);
  attrs.set("value_dtype", kInt64);
  return op(name, {}, attrs);
}

Tensor look_up(const Tensor& table, const Tensor& keys) {
  return op("LookupTableFindV2", {table, keys, tensor(int64_t{-1})});
}

TEST(ConstantTable, IsFilledOnce) {
  const Tensor table = new_table("HashTableV2");
  const Tensor keys = texts({"a", "b"});
  expect_error(kFailedPrecondition, "not initialized", [&] { look_up(table, keys); });
  expect_error(kFailedPrecondition, "two values",
               [&] { raw_op("InitializeTableV2", {table, texts({"a", "a"}), int64s({1, 2})}); });
  raw_op("InitializeTableV2", {table, keys, int64s({1, 2})});
  raw_op("LookupTableImportV2", {table, keys, int64s({3, 4})});
  expect_close(look_up(table, reshape(texts({"b", "z"}), {2, 1})),
               tensor<int64_t>({2, -1}, {2, 1}));
  expect_error(kFailedPrecondition, "already initialized",
               [&] { raw_op("LookupTableImportV2", {table, texts({"c"}), int64s({3})}); });
  expect_error(kUnimplemented, "constant",
               [&] { raw_op("LookupTableInsertV2", {table, keys, int64s({1, 2})}); });
  expect_invalid("has keys of string", "LookupTableFindV2",
                 {table, int64s({1}), tensor(int64_t{0})});
  expect_invalid("the default", "LookupTableFindV2", {table, keys, tensor(0.f)});
}

TEST(Tables, AreSharedByNameInBothFormsOfHandle) {
  const Attrs name = {{"shared_name", "shared"}};
  const auto graph = std::make_shared<Graph>();
  Output found;
  {
    Trace trace(graph);
    raw_op("LookupTableInsert", {new_table("MutableHashTable", name), texts({"a"}), int64s({1})});
    trace.control_inputs = {graph->nodes().back()};
    found = trace.resolve(look_up(new_table("MutableHashTableV2", name), tensor("a")));
  }
  EXPECT_EQ(Session(graph).run({.fetches = {&found, 1}}, {})[0].int_at(0), 1);
  new_table("MutableHashTableV2", name);
  expect_close(op("LookupTableSizeV2", {new_table("AnonymousMutableHashTable")}),
               tensor(int64_t{0}));
  expect_error(kInvalidArgument, "already exists", [&] { new_table("HashTableV2", name); });
}

TEST(MutableTable, AgreesWithAMapUnderRandomChanges) {
  const Tensor table = new_table("MutableHashTableV2", {{"key_dtype", kInt64}});
  std::map<int64_t, int64_t> model;
  std::seed_seq seed = {1};
  std::mt19937 generator(seed);
  for (int64_t step = 0; step < 500; ++step) {
    const auto key = static_cast<int64_t>(generator() % 40);
    if (generator() % 3 == 0) {
      raw_op("LookupTableRemoveV2", {table, tensor(key)});
      model.erase(key);
    } else {
      raw_op("LookupTableInsertV2", {table, tensor(key), tensor(step)});
      model[key] = step;
    }
  }
  const std::vector<Tensor> entries =
      raw_op("LookupTableExportV2", {table}, {{"Tkeys", kInt64}, {"Tvalues", kInt64}});
  ASSERT_EQ(entries[0].size(), std::ssize(model));
  expect_close(look_up(table, entries[0]), entries[1]);
  for (const auto& [key, value] : model) expect_close(look_up(table, tensor(key)), tensor(value));
}

TEST(MutableTable, HoldsTensorsAndIsReplacedByAnImport) {
  const Tensor table = new_table("MutableHashTableOfTensorsV2", {{"value_shape", Shape{2}}});
  const Tensor row = tensor<int64_t>({1, 2}, {1, 2});
  raw_op("LookupTableInsertV2", {table, texts({"old"}), row});
  raw_op("LookupTableImportV2", {table, texts({"new"}), row});
  const Tensor keys = texts({"new", "old"});
  expect_close(op("LookupTableFindV2", {table, keys, int64s({8, 9})}),
               tensor<int64_t>({1, 2, 8, 9}, {2, 2}));
  expect_close(op("LookupTableFindV2", {table, keys, tensor<int64_t>({4, 5, 6, 7}, {2, 2})}),
               tensor<int64_t>({1, 2, 6, 7}, {2, 2}));
  expect_invalid("must be int64[2,2]", "LookupTableInsertV2", {table, keys, row});
}

Tensor vocabulary(const std::string& path, int key, int value, Attrs attrs = {}) {
  const Tensor table = new_table("HashTableV2");
  attrs.set("key_index", key);
  attrs.set("value_index", value);
  raw_op("InitializeTableFromTextFileV2", {table, tensor(path)}, attrs);
  return table;
}

TEST(Vocabulary, ReadsTheBytesThatTensorFlowDoesOrNamesTheEncoding) {
  const TempFolder folder;
  const std::string bom = "\xef\xbb\xbf";
  const std::string path = folder.write("words", bom + "1\r\nb\rc\r\n");
  expect_close(look_up(vocabulary(path, -2, -1), texts({bom + "1", "b\rc", "bc"})),
               int64s({0, 1, -1}));
  expect_error(kInvalidArgument, "byte order mark", [&] { vocabulary(path, 0, 0); });
  expect_error(kInvalidArgument, "CR alone",
               [&] { vocabulary(folder.write("mac", "a\rb\r"), -2, -1); });
  expect_error(kInvalidArgument, "UTF-16",
               [&] { vocabulary(folder.write("wide", std::string("\xff\xfex\0", 4)), -2, -1); });
}

TEST(Vocabulary, TakesColumnsLinesAndLineNumbers) {
  const TempFolder folder;
  const std::string path = folder.write("words", "a\t10\r\nb\t20\nc\t30");
  const Tensor keys = texts({"a", "c", "b\t20"});
  expect_close(look_up(vocabulary(path, 0, 1), keys), int64s({10, 30, -1}));
  expect_close(look_up(vocabulary(path, -2, -1, {{"offset", 5}}), keys), int64s({-1, -1, 6}));
  expect_close(look_up(vocabulary(path, 0, -1, {{"vocab_size", 2}}), keys), int64s({0, -1, -1}));
  expect_error(kInvalidArgument, "has 3 lines",
               [&] { vocabulary(path, 0, 1, {{"vocab_size", 4}}); });
  expect_error(kInvalidArgument, "column 2", [&] { vocabulary(path, 0, 2); });
  expect_error(kInvalidArgument, "in line 2",
               [&] { vocabulary(folder.write("gap", "a\n\nb"), -2, -1); });
  expect_error(kNotFound, "absent", [&] { vocabulary(folder / "absent", -2, -1); });
}

TEST(Vocabulary, IsNotReadWhereTheSessionMayNot) {
  const TempFolder folder;
  const auto graph = std::make_shared<Graph>();
  {
    const Trace trace(graph);
    vocabulary(folder.write("words", "a"), -2, -1);
  }
  const RunRequest initialize = {.targets = graph->nodes().last(1)};
  Session(graph).run(initialize, {});
  Session confined(graph, {.may_access_file = [](const std::string&, bool) { return false; }});
  expect_error(kPermissionDenied, "words", [&] { confined.run(initialize, {}); });
}

}  // namespace
}  // namespace brook::testing
