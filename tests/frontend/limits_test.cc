// Each limit of docs/limits.md that a model's file can reach.

#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <functional>
#include <string>
#include <vector>

#include "brook/array.h"
#include "brook/freeze.h"
#include "brook/math.h"
#include "brook/model.h"
#include "core/errors.h"
#include "support/model_text.h"

namespace brook::testing {
namespace {

constexpr StatusCode kExhausted = StatusCode::kResourceExhausted;
constexpr StatusCode kInvalid = StatusCode::kInvalidArgument;
constexpr int64_t kMiB = 1 << 20;

// A call of function `level`. `attrs` are for the function.
std::string call_text(std::string_view name, const std::string& input, int level,
                      std::string_view attrs) {
  return node_text(name, "StatefulPartitionedCall", {input},
                   attr_text("Tout", "list { type: DT_FLOAT }") +
                       attr_text("f", format("func { name: 'f{}' {} }", level, attrs)));
}

std::string function_text(int level, std::string_view attr_defs,
                          const std::vector<std::string>& nodes) {
  std::string text = format(
      "function { signature { name: 'f{}' input_arg { name: 'x' type: DT_FLOAT } "
      "output_arg { name: 'out' type: DT_FLOAT } {} } ret { key: 'out' value: 'y:output:0' } ",
      level, attr_defs);
  for (const std::string& node : nodes) text += "node_def" + node.substr(node.find(' '));
  return text + "}\n";
}

struct Calls {
  int depth;
  bool doubles = false;  // Whether each function calls the next one twice.
  bool has_attr = false;
};

// y = x, through nested calls.
std::string nested_calls(const Calls& calls) {
  const std::string attr = calls.has_attr ? attr_text("k", "i: 1") : "";
  const std::string_view def = calls.has_attr ? "attr { name: 'k' type: 'int' }" : "";
  std::string library = function_text(0, def, {node_text("y", "Identity", {"x"})});
  for (int level = 1; level < calls.depth; ++level) {
    std::vector nodes = {call_text(calls.doubles ? "half" : "y", "x", level - 1, attr)};
    if (calls.doubles) nodes.push_back(call_text("y", "half:output:0", level - 1, attr));
    library += function_text(level, def, nodes);
  }
  return placeholder_text("x") + call_text("y", "x", calls.depth - 1, attr) +
         format("library { {} }", library);
}

// y = x, through nested loops of TensorFlow 1 that never turn.
std::string nested_frames(int depth) {
  std::string text = placeholder_text("x", "DT_BOOL");
  std::string input = "x";
  for (int i = 0; i < depth; ++i) {
    const auto at = [&](std::string_view name) { return format("{}{}", name, i); };
    text += node_text(at("enter"), "Enter", {input}, attr_text("frame_name", at("s: 'f") + "'")) +
            node_text(at("merge"), "Merge", {at("enter"), at("next")}) +
            node_text(at("test"), "LoopCond", {at("merge")}) +
            node_text(at("switch"), "Switch", {at("merge"), at("test")}) +
            node_text(i == 0 ? "y" : at("exit"), "Exit", {at("switch")});
    input = at("switch") + ":1";
    text +=
        node_text(at("next"), "NextIteration", {i + 1 < depth ? format("exit{}", i + 1) : input});
  }
  return text;
}

// y is `op` of (v, v), applied `count` times over, starting from the node "v0".
std::string doublings(std::string_view op, int count) {
  std::string text;
  for (int i = 0; i < count; ++i) {
    const std::string input = format("v{}", i);
    text += node_text(i + 1 < count ? format("v{}", i + 1) : "y", op, {input, input});
  }
  return text;
}

void on_stack_of(size_t bytes, std::function<void()> action) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  ASSERT_EQ(pthread_attr_setstacksize(&attributes, bytes), 0);
  const auto start = [](void* erased) -> void* {
    (*static_cast<std::function<void()>*>(erased))();
    return nullptr;
  };
  pthread_t thread;
  ASSERT_EQ(pthread_create(&thread, &attributes, start, &action), 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
}

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
constexpr bool kIsSanitized = true;
#elif defined(__has_feature)
constexpr bool kIsSanitized = __has_feature(address_sanitizer) || __has_feature(thread_sanitizer);
#else
constexpr bool kIsSanitized = false;
#endif

class Limits : public ::testing::Test {
 protected:
  Model load(const std::string& text, const LoadOptions& options = {}) const {
    return Model::load(folder_.write("graph.pbtxt", text), options);
  }

  static Tensor y_of(const Model& model, const Tensor& x) {
    return model.run({{"x", x}}, {.outputs = {"y"}}).at("y");
  }

  // y is x bytes.
  Model load_filler(const LoadOptions& options = {}) const {
    const std::string one =
        node_text("one", "Const", {},
                  attr_text("dtype", "type: DT_INT8") +
                      attr_text("value", "tensor { dtype: DT_INT8 int_val: 1 }"));
    return load(placeholder_text("x", "DT_INT64") + one + node_text("y", "Fill", {"x", "one"}),
                options);
  }

  const TempFolder folder_;
};

TEST_F(Limits, AGraphOf2GBIsRefusedUnread) {
  const std::string path = folder_.write("large.pb", "\n\3\n\1x");
  std::filesystem::resize_file(path, int64_t{1} << 31);  // A hole, which takes no room.
  expect_error(StatusCode::kDataLoss, "2 GB", [&] { Model::load(path); });
}

TEST_F(Limits, MessagesNest100Deep) {
  const auto nested = [&](int functions) {
    std::string attrs;
    for (int i = 0; i < functions; ++i) attrs = attr_text("_a", format("func { {} }", attrs));
    return load(placeholder_text("x") + node_text("y", "Identity", {"x"}, attrs));
  };
  expect_close(y_of(nested(30), tensor(1.f)), tensor(1.f));
  expect_error(StatusCode::kDataLoss, "too deep", [&] { nested(40); });
}

TEST_F(Limits, CallsNest200Deep) {
  expect_close(y_of(load(nested_calls({200})), tensor(1.f)), tensor(1.f));
  expect_error(kInvalid, "the limit is 200", [&] { y_of(load(nested_calls({201})), tensor(1.f)); });
}

TEST_F(Limits, LoopsNest256Deep) {
  expect_close(y_of(load(nested_frames(256)), tensor(false)), tensor(false));
  expect_error(kInvalid, "than 256 deep", [&] { y_of(load(nested_frames(257)), tensor(false)); });
}

TEST_F(Limits, ASmallStackGivesAnErrorAndTheModelStillWorks) {
  if (kIsSanitized) GTEST_SKIP() << "the sanitizers need larger stacks";
  const Model calls = load(nested_calls({200}));
  const Model frames = load(nested_frames(256));
  on_stack_of(256 << 10, [&] {
    expect_error(kExhausted, "stack of 256 KB", [&] { y_of(calls, tensor(1.f)); });
    expect_error(kExhausted, "stack of 256 KB", [&] { y_of(frames, tensor(false)); });
    expect_error(kExhausted, "stack of 256 KB", [&] { freeze(calls); });
    EXPECT_NO_THROW(y_of(load(nested_calls({20})), tensor(1.f)));
  });
  on_stack_of(kMiB, [&] {
    EXPECT_NO_THROW(y_of(calls, tensor(1.f)));
    EXPECT_NO_THROW(y_of(frames, tensor(false)));
  });
}

TEST_F(Limits, CallsThatMultiplyAreRefusedBeforeTheyAreInlined) {
  expect_close(y_of(load(nested_calls({8, true})), tensor(1.f)), tensor(1.f));
  const Model model = load(nested_calls({60, true}));
  expect_error(kExhausted, "inlined\n  in node 'y'", [&] { y_of(model, tensor(1.f)); });
  expect_error(kExhausted, "expand to more than", [&] { freeze(model); });
}

TEST_F(Limits, SoAreThoseOfFunctionsThatHaveAttrs) {
  expect_close(y_of(load(nested_calls({8, true, true})), tensor(1.f)), tensor(1.f));
  const Model model = load(nested_calls({60, true, true}));
  expect_error(kInvalid, "have attrs expand", [&] { model({{"x", tensor(1.f)}}); });
}

TEST_F(Limits, AFunctionCannotBeGivenAnotherToCall) {
  const std::string call =
      node_text("y", "StatefulPartitionedCall", {"x"},
                attr_text("Tout", "list { type: DT_FLOAT }") + attr_text("f", "placeholder: 'g'"));
  const Model model =
      load(placeholder_text("x") + call_text("y", "x", 1, attr_text("g", "func { name: 'f0' }")) +
           format("library { {} {} }", function_text(0, "", {node_text("y", "Identity", {"x"})}),
                  function_text(1, "attr { name: 'g' type: 'func' }", {call})));
  expect_error(StatusCode::kUnimplemented, "takes another", [&] { y_of(model, tensor(1.f)); });
}

TEST_F(Limits, ATensorHas254Axes) {
  EXPECT_EQ(zeros(Shape(254, 1)).rank(), 254);
  expect_error(kInvalid, "at most 254 axes", [] { zeros(Shape(255, 1)); });
  const Model model = load(placeholder_text("v0", "DT_INT32", "dim { size: 1 } dim { size: 1 }") +
                           doublings("Gather", 60));
  expect_error(kInvalid, "at most 254 axes", [&] { model.run({{"v0", tensor({0}, {1, 1})}}); });
}

TEST_F(Limits, AModelKeepsToItsMemoryAndWorksAfterwards) {
  const Model model = load_filler({.memory_limit = 3 * kMiB});
  const Tensor size = tensor({2 * kMiB});
  expect_error(kExhausted, "memory_limit", [&] { y_of(model, size * 2); });
  expect_error(kExhausted, "memory_limit", [&] { model({{"x", size * 2}}); });
  {
    const Tensor kept = y_of(model, size);
    expect_error(kExhausted, "memory_limit", [&] { y_of(model, size); });
  }
  EXPECT_EQ(y_of(model, size).size(), 2 * kMiB);
  expect_error(kInvalid, "0 or more", [&] { load_filler({.memory_limit = -1}); });
  expect_error(kExhausted, "memory_limit",
               [&] { Model::load(write_scaling_model(folder_), {.memory_limit = 100}); });
}

TEST_F(Limits, AConstantThatDoesNotFitNowIsReadLater) {
  const std::string large = node_text(
      "y", "Const", {},
      attr_text("dtype", "type: DT_FLOAT") +
          attr_text(
              "value",
              "tensor { dtype: DT_FLOAT tensor_shape { dim { size: 500000 } } float_val: 1 }"));
  // A gradient is no output of the signature, so loading does not read its function for a shape.
  const Model model = load(placeholder_text("x") + node_text("copy", "Neg", {"x"}) +
                               call_text("gradients/y", "x", 0, "") +
                               format("library { {} }", function_text(0, "", {large})),
                           {.memory_limit = 3 * kMiB});
  const auto call = [&] { return model.run({{"x", tensor(1.f)}}, {.outputs = {"gradients/y"}}); };
  {
    const NamedTensors kept = model.run({{"x", zeros({500000})}}, {.outputs = {"copy"}});
    expect_error(kExhausted, "memory_limit", call);
  }
  EXPECT_EQ(call().at("gradients/y").size(), 500000);
}

TEST_F(Limits, TextThatDoublesIsRefusedAlsoIfItIsConstant) {
  const std::string text = string_constant_text("v0", "ab") + doublings("StringJoin", 60);
  expect_error(kExhausted, "memory_limit", [&] { load(text, {.memory_limit = kMiB}).run({}); });
  const Model squares = load(placeholder_text("x", "DT_STRING") + string_constant_text("any", "") +
                                 node_text("y", "RegexReplace", {"x", "any", "x"}),
                             {.memory_limit = 16 * kMiB});
  expect_error(kExhausted, "memory_limit",
               [&] { y_of(squares, tensor(std::string(100000, 'a'))); });
  expect_close(y_of(squares, tensor("a")), tensor("aaa"));
}

TEST_F(Limits, RunningOutOfAddressSpaceIsAnErrorAndTheModelStillWorks) {
  if (kIsSanitized) GTEST_SKIP() << "the sanitizers reserve more than any limit";
  const Model model = load_filler();
  const Model texts = load(placeholder_text("v0", "DT_STRING") + doublings("StringJoin", 28));
  y_of(model, tensor({kMiB}));  // Starts the pool's threads.
  rlimit before = {};
  ASSERT_EQ(getrlimit(RLIMIT_AS, &before), 0);
  rlim_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  rlimit tight = before;
  tight.rlim_cur = pages * sysconf(_SC_PAGESIZE) + 64 * kMiB;
  if (rlimit now = {}; setrlimit(RLIMIT_AS, &tight) != 0 || getrlimit(RLIMIT_AS, &now) != 0 ||
                       now.rlim_cur != tight.rlim_cur) {
    GTEST_SKIP() << "this system, or emulator, does not limit the address space";
  }
  expect_error(kExhausted, "out of memory", [&] { y_of(model, tensor({512 * kMiB})); });
  expect_error(kExhausted, "out of memory", [&] { texts.run({{"v0", tensor("ab")}}); });
  EXPECT_NO_THROW(y_of(model, tensor({kMiB})));
  EXPECT_NO_THROW(texts.run({{"v0", tensor("")}}));
  setrlimit(RLIMIT_AS, &before);
}

}  // namespace
}  // namespace brook::testing
