#include "io/graph_def.h"

#include "core/errors.h"
#include "graph/apply.h"
#include "io/files.h"
#include "runtime/session.h"
#include "support/model_text.h"

namespace brook::testing {
namespace {

using io::Encoding;

std::shared_ptr<Graph> imported(std::string_view bytes, Encoding encoding = Encoding::kText) {
  auto graph = std::make_shared<Graph>();
  io::import_graph_def(*graph, bytes, encoding);
  return graph;
}

Tensor fetch_y(const std::shared_ptr<Graph>& graph) {
  const Output y = graph->output("y");
  return to_tensor(Session(graph).run({.fetches = {&y, 1}}, {})[0]);
}

std::string constant(std::string_view name, std::string_view dtype, std::string_view rest) {
  return node_text(name, "Const", {},
                   attr_text("dtype", format("type: {}", dtype)) +
                       attr_text("value", format("tensor { dtype: {} {} }", dtype, rest)));
}

std::string two() { return constant("two", "DT_FLOAT", "float_val: 2"); }

// Calls the function `f`, whose body applies `op` to its argument.
std::string call_of(std::string_view op) {
  constexpr std::string_view kLibrary = R"(library { function {
    signature { name: 'f' input_arg { name: 'a' type: DT_FLOAT } output_arg { name: 'y' type: DT_FLOAT } }
    node_def { name: 'n' op: '{}' input: 'a' }
    ret { key: 'y' value: 'n:y:0' } } })";
  return two() + node_text("y", "f", {"two"}) + format(kLibrary, op);
}

TEST(GraphDef, LoadsWhatRealFilesHold) {
  const std::string text =
      node_text("y", "Square", {"two"}, "device: '/device:GPU:0' " + attr_text("novel", "i: 1")) +
      two() + node_text("unreached", "NoSuchOp", {"y"}) + "field_from_the_future { a: 1 }";
  expect_close(fetch_y(imported(text)), tensor(4.f));
}

TEST(GraphDef, ConstantsRepeatTheirLastElement) {
  const std::string three = "tensor_shape { dim { size: 3 } } ";
  expect_close(fetch_y(imported(constant("y", "DT_INT32", three + "int_val: [1, 2]"))),
               tensor({1, 2, 2}));
  expect_close(fetch_y(imported(constant("y", "DT_INT32", three))), tensor({0, 0, 0}));
}

TEST(GraphDef, ExportRoundTripsInBothEncodings) {
  for (const Encoding encoding : {Encoding::kBinary, Encoding::kText}) {
    const std::string bytes = io::export_graph_def(*imported(call_of("Square")), encoding);
    expect_close(fetch_y(imported(bytes, encoding)), tensor(4.f));
  }
}

TEST(GraphDef, ALargeConstantOutlivesItsFileAndGraph) {
  const Tensor weights = random_tensor(DType::kFloat64, {20'000});
  const TempFolder folder;
  auto graph = std::make_shared<Graph>();
  graph->add({"y", "Const", {}, {}, {{"dtype", DType::kFloat64}, {"value", weights}}});
  const std::string path = folder.write("graph.pb", io::export_graph_def(*graph));
  graph = std::make_shared<Graph>();
  io::import_graph_file(*graph, path);
  const Tensor loaded = fetch_y(graph);
  graph.reset();
  expect_close(loaded, weights, 0);
}

TEST(GraphDef, AMalformedGraphIsRefusedWhole) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {node_text("a", "Neg", {"b"}) + node_text("b", "Neg", {"a"}), "cycle"},
      {node_text("a", "Neg", {"absent"}), "absent"},
      {node_text("a", "Neg", {"two:1"}), "two"},
      {two(), "two"},
      {node_text("a", "Neg", {"two"}, attr_text("T", "type: DT_INT32")), "int32"},
      {constant("a", "DT_INT32", "tensor_content: 'abc'"), "4 bytes"},
      {constant("a", "DT_INT32", "tensor_shape { dim { size: 1000000000000 } }"), "2 GB"},
      {node_text("a", "Unpack", {"two"}, attr_text("num", "i: 16000000")), "too long"},
      {node_text("a", "NoSuchOp") + node_text("b", "Neg", {"a:2000000000"}), "too long"},
      {"node { name: ", "line 2"}};
  for (const auto& [text, words] : cases) {
    const std::string whole = two() + text;
    const auto graph = std::make_shared<Graph>();
    expect_error(StatusCode::kInvalidArgument, words,
                 [&] { io::import_graph_def(*graph, whole, Encoding::kText); });
    EXPECT_TRUE(graph->nodes().empty());
  }
}

TEST(GraphDef, AFaultyFunctionFailsTheRunThatReachesIt) {
  expect_error(StatusCode::kUnimplemented, "calls itself", [] { fetch_y(imported(call_of("f"))); });
  expect_error(StatusCode::kNotFound, "NoSuchOp", [] { fetch_y(imported(call_of("NoSuchOp"))); });
  expect_error(StatusCode::kInvalidArgument, "signature",
               [] { fetch_y(imported(call_of("_Arg"))); });
}

TEST(GraphDef, AFunctionIsParsedOnlyWhenItIsNeeded) {
  const std::string text = two() + node_text("y", "Square", {"two"}) +
                           node_text("call", "PartitionedCall", {},
                                     attr_text("Tin", "list {}") + attr_text("Tout", "list {}") +
                                         attr_text("f", "func { name: 'f' }")) +
                           "library { function { signature { name: 'f' } "
                           "node_def { name: 'damaged' op: 'NoOp' } } }";
  std::string bytes = io::export_graph_def(*imported(text));
  bytes.at(bytes.find("damaged") - 1) = 100;  // The name's length.
  const auto graph = imported(bytes, Encoding::kBinary);
  expect_close(fetch_y(graph), tensor(4.f));
  Node* const call = graph->find("call");
  expect_error(StatusCode::kInvalidArgument, "in function 'f'",
               [&] { Session(graph).run({.targets = {&call, 1}}, {}); });

  bytes.at(bytes.find("damaged") - 3) = 100;  // The node's length.
  expect_error(StatusCode::kInvalidArgument, "functions is cut short",
               [&] { imported(bytes, Encoding::kBinary); });
}

TEST(GraphDef, AFileThatIsNoGraphIsNamedForWhatItIs) {
  const TempFolder folder;
  const std::string binary = io::export_graph_def(*imported(two()));
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", "empty"},
      {binary.substr(0, 20), "cut short"},
      {"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"},
      {"<!DOCTYPE html>", "HTML"},
      {"\x89HDF\r\n\x1a\n", "Keras"},
      {"node { name: 'a' }\r# b\rnode { name: 'b' }\r", "CR alone"},
      {"\xff\xfen", "UTF-16"}};
  for (const auto& [bytes, words] : cases) {
    const std::string path = folder.write("g.pb", bytes);
    expect_error(StatusCode::kDataLoss, words,
                 [&] { io::import_graph_file(*std::make_shared<Graph>(), path); });
  }
}

TEST(GraphDef, TextMayHaveABomCrlfAndNoLastNewline) {
  const TempFolder folder;
  const auto graph = std::make_shared<Graph>();
  io::import_graph_file(
      *graph, folder.write("g.pbtxt", "\xef\xbb\xbf# Größe\r\n" + two() +
                                          "node {\r\nname: 'y'\r\nop: 'Neg' input: 'two' }"));
  expect_close(fetch_y(graph), tensor(-2.f));
}

}  // namespace
}  // namespace brook::testing
