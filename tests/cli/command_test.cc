#include <sys/wait.h>

#include <cstdlib>

#include "brook/files.h"
#include "core/errors.h"
#include "io/files.h"
#include "support/model_text.h"

namespace brook::testing {
namespace {

using Words = std::initializer_list<std::string_view>;

void expect_words(const std::string& text, Words words) {
  for (const std::string_view word : words) {
    EXPECT_NE(text.find(word), std::string::npos) << word << " is not in:\n" << text;
  }
}

class Command : public ::testing::Test {
 protected:
  Command() { write_scaling_model(folder_); }

  // `arguments` are as they would be typed in the folder.
  int status_of(std::string_view arguments) const {
    const int status = std::system(
        format("cd '{}' && '{}' {} >out 2>err", folder_.path(), BROOK_COMMAND, arguments).c_str());
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
  }

  std::string output_of(std::string_view arguments) const {
    EXPECT_EQ(status_of(arguments), 0) << arguments;
    EXPECT_EQ(io::read_file(folder_ / "err"), "");
    return io::read_file(folder_ / "out");
  }

  void expect_failure(std::string_view arguments, std::string_view words, int status = 1) const {
    EXPECT_EQ(status_of(arguments), status) << arguments;
    EXPECT_EQ(io::read_file(folder_ / "out"), "");
    expect_words(io::read_file(folder_ / "err"), {words});
  }

  // Writes echo.pbtxt, which returns its input x under the name `output`.
  void write_echo(std::string_view dtype, std::string_view output = "y") const {
    folder_.write("echo.pbtxt",
                  placeholder_text("x", dtype) + node_text(output, "Identity", {"x"}));
  }

  std::string echo(std::string_view dtype, std::string_view value) const {
    write_echo(dtype);
    const std::string json = output_of(format("run echo.pbtxt 'x={}' --json", value));
    const size_t start = json.find("\"values\": ") + 10;
    return start < json.size() ? json.substr(start, json.size() - start - 4) : json;
  }

  const TempFolder folder_;
};

TEST_F(Command, ExplainsItself) {
  expect_words(output_of("--help"), {"show", "run", "bench", "Examples:"});
  expect_words(output_of("run --help"), {"--json", "--threads", "@file", "Examples:"});
  expect_words(output_of("--version"), {"brook 0."});
  expect_failure("", "a command is needed", 2);
  expect_failure("run", "brook run --help", 2);
  expect_failure("run model --jsno", "--jsno", 2);
  expect_failure("run model --threads -1", "-1", 2);
  expect_failure("show absent.pb", "NotFound: cannot open 'absent.pb'");
}

TEST_F(Command, ShowsModelsAndCheckpoints) {
  expect_words(output_of("show model"), {"Signature greet", "input   x  float32[?]", "2 variables",
                                         "RestoreV2", "has all of these ops"});
  expect_words(output_of("show model/variables/variables.index"),
               {"1 tensor,", "weight  float32[]"});
}

TEST_F(Command, ShowsEveryMissingOpAtOnce) {
  folder_.write("g.pbtxt", placeholder_text("x") + node_text("a", "FirstLack", {"x"}) +
                               node_text("b", "SecondLack", {"a"}));
  expect_words(output_of("show g.pbtxt"),
               {"Likely inputs", "output  b", "no op 'FirstLack'", "no op 'SecondLack'"});
}

TEST_F(Command, RunPrintsOrSaves) {
  EXPECT_EQ(output_of("run model 'x=[1,2.5]' --threads 1"), "y: float32[2]\n[3, 7.5]\n");
  EXPECT_EQ(output_of("run model --json 'x=[1]'"),
            "{\n  \"y\": {\"dtype\": \"float32\", \"shape\": [1], \"values\": [3]}\n}\n");
  save_npy(folder_ / "in.npy", tensor<int64_t>({1, 2}));
  output_of("run model -f y -f twice:0 input:0=in.npy -o results");
  expect_close(load_npy(folder_ / "results/y.npy"), tensor({3.f, 6.f}));
  expect_close(load_npy(folder_ / "results/twice_0.npy"), tensor(6.f));
}

TEST_F(Command, ReadsEachFormOfInput) {
  folder_.write("in.JSON", "\xef\xbb\xbf[[1, 2],\r\n [3, 4]]");
  folder_.write("raw", "\xff\1ab");
  EXPECT_EQ(echo("DT_INT32", "in.JSON"), "[[1, 2], [3, 4]]");
  EXPECT_EQ(echo("DT_INT8", "[[[1],[2]],[[3],[4]]]"), "[[[1], [2]], [[3], [4]]]");
  EXPECT_EQ(echo("DT_UINT64", "18446744073709551615"), "18446744073709551615");
  EXPECT_EQ(echo("DT_FLOAT", R"([0.1,NaN,"-Infinity"])"), R"([0.1, "NaN", "-Infinity"])");
  EXPECT_EQ(echo("DT_COMPLEX64", "[2]"), "[[2, 0]]");
  EXPECT_EQ(echo("DT_BOOL", "[true,0]"), "[true, false]");
  EXPECT_EQ(echo("DT_STRING", "a=b é"), R"("a=b \u00e9")");
  EXPECT_EQ(echo("DT_STRING", R"(["\ud83d\ude00\n\""])"), R"(["\ud83d\ude00\u000a\""])");
  EXPECT_EQ(echo("DT_STRING", "@raw"), R"({"b64": "/wFhYg=="})");
}

TEST_F(Command, RefusesAnInputThatWouldChange) {
  save_npy(folder_ / "in.npy", tensor({1.0, 0.1}));
  expect_failure("run model x=in.npy", "would change element 1");
  expect_failure("run model 'x=[1e39]'", "not a valid float32");
  write_echo("DT_UINT8");
  for (const char* value : {"256", "-1", "1.5", "one", "'\"1\"'"}) {
    expect_failure(format("run echo.pbtxt x={}", value), "not a valid uint8");
  }
  for (const char* value :
       {"[[1,2],[3]]", "[1,[2]]", "[[1],2]", "[[],1]", "[1,", "[1 2]", "[1]]", ""}) {
    expect_failure(format("run echo.pbtxt 'x={}'", value), "at line 1, column");
  }
  expect_failure("run echo.pbtxt in.npy", "NAME=VALUE");
  expect_failure("run echo.pbtxt x=1 x=2", "twice");
  expect_failure("run echo.pbtxt", "'x' (uint8[...]) is missing");
}

TEST_F(Command, NamesFromAModelStayText) {
  write_scaling_model(folder_, "odd", R"(signature_def { key: 'odd' value {
    outputs { key: '../\033[2J"' value { name: 'twice:0' dtype: DT_FLOAT } } } })");
  for (const char* arguments : {"show odd", "run odd -s odd", "run odd -s odd -o files"}) {
    expect_words(output_of(arguments), {R"(../\x1b[2J")"});
  }
  expect_words(output_of("run odd -s odd --json"), {R"("../\u001b[2J\"")"});
  expect_failure("run odd -s odd -f absent", R"(../\x1b[2J")");
  expect_close(load_npy(folder_ / "files/_____2J_.npy"), tensor(6.f));
}

TEST_F(Command, NodeNamesStayTextInPlansProfilesAndTraces) {
  folder_.write("odd.pbtxt", placeholder_text("x") + node_text(R"(\033\377"/y)", "Neg", {"x"}));
  for (const char* arguments :
       {"show odd.pbtxt --plan", "profile odd.pbtxt x=1 --seconds 0 --steps --trace trace.json"}) {
    const std::string output = output_of(arguments);
    EXPECT_EQ(output.find_first_of("\033\377"), std::string::npos) << output;
  }
  expect_words(io::read_file(folder_ / "trace.json"), {R"("\u001b\ufffd\"/y")"});
}

TEST_F(Command, WhatAModelPrintsStaysOutOfTheResults) {
  folder_.write(
      "loud.pbtxt",
      string_constant_text("text", "noise") +
          node_text("print", "PrintV2", {"text"}, attr_text("output_stream", "s: 'stdout'")) +
          placeholder_text("x") + node_text("y", "Identity", {"x", "^print"}));
  EXPECT_EQ(status_of("run loud.pbtxt x=1 --json"), 0);
  EXPECT_TRUE(io::read_file(folder_ / "out").starts_with("{"));
  EXPECT_EQ(io::read_file(folder_ / "err"), "noise\n");
}

TEST_F(Command, KeepsToAMemoryLimit) {
  folder_.write("fill.pbtxt", placeholder_text("size", "DT_INT32") + placeholder_text("x") +
                                  node_text("y", "Fill", {"size", "x"}));
  expect_words(output_of("run fill.pbtxt size=[1000] x=1 --memory-limit 1M"), {"float32[1000]"});
  expect_failure("run fill.pbtxt size=[1000000] x=1 --memory-limit 1M", "limit is 1048576");
  expect_failure("run fill.pbtxt size=[1] x=1 --memory-limit much", "such as 512M");
  setenv("BROOK_MEMORY_LIMIT", "1G", 1);
  expect_failure("run fill.pbtxt size=[300000000] x=1", "BROOK_MEMORY_LIMIT allows 1073741824");
  unsetenv("BROOK_MEMORY_LIMIT");
}

TEST_F(Command, BenchGeneratesWhatIsNotGiven) {
  expect_words(output_of("bench model --runs 3 --batch 5 --threads 1"),
               {"3 runs on 1 thread", "x: float32[5], generated", "load", "p99", "peak memory"});
  expect_words(output_of("bench model 'input=[1]' --runs 2 --json"),
               {R"("runs": 2,)", R"("p50": )"});
  expect_words(output_of("bench model --shape 'x=[7]' --runs 1"), {"float32[7]"});
}

TEST_F(Command, ShowsThePlanAndTheProfile) {
  folder_.write("square.pbtxt",
                placeholder_text("x") + node_text("outer/inner/y", "MatMul", {"x", "x"}));
  expect_words(output_of("show square.pbtxt --plan"), {"$0 = feed x:0", "MatMul($0, $0)"});
  expect_failure("show square.pbtxt --plan --target z", "no node 'z'");
  expect_words(
      output_of("profile square.pbtxt 'x=[[1,2],[3,4]]' --seconds 0 --depth 1 --steps --trace t"),
      {"1 run", "GFLOP/s", "MatMul", "outer/ ", "48 B", "[2,2] [2,2] -> [2,2]"});
  expect_words(io::read_file(folder_ / "t"), {R"("name": "MatMul")", R"("node": "outer/inner/y")"});
}

TEST_F(Command, BenchFindsAShapeForAnInputOfAnyRank) {
  const std::string weights = node_text(
      "w", "Const", {},
      attr_text("dtype", "type: DT_FLOAT") +
          attr_text("value",
                    "tensor { dtype: DT_FLOAT tensor_shape { dim { size: 5 } dim { size: 2 } } }"));
  const std::string product = placeholder_text("x") + node_text("y", "MatMul", {"x", "w"});
  folder_.write("one.pbtxt", product + weights);
  expect_words(output_of("bench one.pbtxt --runs 1"), {"x: float32[1,5]"});
  folder_.write("two.pbtxt", product + placeholder_text("w"));
  expect_failure("bench two.pbtxt", "--shape w=");
}

TEST_F(Command, FreezesASavedModel) {
  output_of("freeze model -o frozen.pbtxt");
  expect_words(output_of("run frozen.pbtxt 'x=[1,2]' --json"), {"\"y\"", "[3, 6]"});
  expect_failure("freeze model -o frozen.pb -s absent", "no signature 'absent'");
  expect_failure("freeze model", "--output is required", 2);
}

TEST_F(Command, DrawsScopesAsBoxesAndKeepsNamesText) {
  folder_.write("net.pbtxt", placeholder_text("x") + node_text("a/b/one", "Neg", {"x"}) +
                                 node_text("a/b/c/two", "Neg", {"a/b/one"}) +
                                 node_text(R"(a/\"]&lt;\\N)", "Neg", {"a/b/c/two"}));
  expect_words(output_of("show net.pbtxt --dot"),
               {"subgraph cluster_2 {\n    label=\"a\";", R"(n3 [label="b\n2 nodes")", "n1 -> n3;",
                "n3 -> n4;", R"(n4 [label="\"]&amp;lt;\\N\nNeg"];)"});
  expect_words(output_of("show net.pbtxt --dot --depth 1"), {R"("a\n3 nodes")"});
  expect_words(output_of("show net.pbtxt --dot --depth 4"), {"      label=\"c\";"});
  expect_failure("show net.pbtxt --dot --depth 0", "depth");
}

TEST_F(Command, EinsumComputesFromFilesAndLiterals) {
  save_npy(folder_ / "a.npy", tensor({1., 2., 3., 4.}, {2, 2}));
  expect_words(output_of("einsum ii '[[1,2],[3,4]]'"), {"float32[]", "5"});
  expect_words(output_of("einsum ij,jk,k a.npy a.npy '[1,0.5]' -o c.npy"), {"float64[2]"});
  expect_close(load_npy(folder_ / "c.npy"), tensor({12., 26.}));
  expect_words(output_of("einsum ij a.npy --dtype int8"), {"int8[2,2]"});
  expect_failure("einsum ij,j a.npy '[1,2,3]'", "label 'j'");
  expect_failure("einsum ij 3x4", "add --explain");
}

TEST_F(Command, EinsumExplainsFromShapesAlone) {
  expect_words(output_of("einsum ab,bc,cd 1000000x20 20x1000000 1000000x5 --explain"),
               {"t1 = x1 * x2", "out = x0 * t1", "operations: 400000000", "for intermediates"});
  expect_failure("einsum ij 3y4 --explain", "a shape such as");
}

}  // namespace
}  // namespace brook::testing
