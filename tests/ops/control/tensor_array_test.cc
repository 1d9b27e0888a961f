// T1 to T10 are the statements of the specification of TensorArrayGrad.

#include "brook/gradients.h"
#include "graph/apply.h"
#include "graph/tensor_impl.h"
#include "graph/trace.h"
#include "support/graphs.h"

namespace brook::testing {
namespace {

constexpr StatusCode kInvalid = StatusCode::kInvalidArgument;
constexpr DType kFloat = DType::kFloat32;

// A handle and the latest flow.
struct Array {
  explicit Array(const std::vector<Tensor>& outputs) : handle(outputs[0]), flow(outputs[1]) {}
  explicit Array(int size, Attrs attrs = {})
      : Array((attrs.set("dtype", kFloat), raw_op("TensorArrayV3", {size}, attrs))) {}

  Array& write(int index, const Tensor& value) {
    flow = op("TensorArrayWriteV3", {handle, index, value, flow});
    return *this;
  }
  Tensor read(int index) const {
    return op("TensorArrayReadV3", {handle, index, flow}, {{"dtype", kFloat}});
  }
  Tensor gather(const Operand& indices) const {
    return op("TensorArrayGatherV3", {handle, indices, flow}, {{"dtype", kFloat}});
  }
  Tensor size() const { return op("TensorArraySizeV3", {handle, flow}); }
  Array grad(const char* source = "gradients") const {
    return Array(raw_op("TensorArrayGradV3", {handle, flow}, {{"source", source}}));
  }

  Tensor handle;
  Tensor flow;
};

TEST(TensorArrayGrad, T1GivesASeparateArrayAndAFlow) {
  Array forward(1);
  Array gradient = forward.write(0, tensor(1.F)).grad();
  expect_close(gradient.flow, forward.flow);
  expect_close(gradient.write(0, tensor(5.F)).read(0), tensor(5.F));
  expect_close(forward.read(0), tensor(1.F));
}

TEST(TensorArrayGrad, T2NamesItsArgumentsAsTheCppClassDoes) {
  const OpDef& def = op_registry().at("TensorArrayGradV3");
  std::string names;
  for (const auto* args : {&def.inputs, &def.outputs}) {
    for (const ArgDef& arg : *args) names += arg.name + " ";
  }
  EXPECT_EQ(names + def.attrs[0].name, "handle flow_in grad_handle flow_out source");
}

TEST(TensorArrayGrad, T3ReturnsTheExistingArray) {
  const Array forward(1);
  forward.grad().write(0, tensor(5.F));
  expect_close(forward.grad().read(0), tensor(5.F));
}

TEST(TensorArrayGrad, T4StopsTheForwardArrayFromGrowing) {
  Array forward(0, {{"dynamic_size", true}});
  forward.write(1, tensor(1.F)).grad();
  expect_error(kInvalid, "index 2 of a TensorArray of size 2",
               [&] { forward.write(2, tensor(1.F)); });
  expect_close(forward.write(0, tensor(3.F)).gather({0, 1}), tensor({3.F, 1.F}));
}

TEST(TensorArrayGrad, T5HasTheSizeThatItsFlowWaitsFor) {
  const TestGraph g;
  const Trace trace(g.graph);
  const Array gradient = Array(0, {{"dynamic_size", true}}).write(4, tensor(1.F)).grad();
  const Output size = output_of(gradient.size());
  const Output too_far = output_of(Array(gradient).write(5, tensor(1.F)).flow);
  const EagerScope eager;
  expect_close(run(g, size), tensor(5));
  expect_error(kInvalid, "size 5", [&] { run(g, too_far); });
}

TEST(TensorArrayGrad, T6AddsWritesUpAndReadsTheUnwrittenAsZeros) {
  Array forward(2);
  forward.write(0, tensor({1.F, 1.F})).write(1, ones({3}));
  expect_error(kInvalid, "already been written", [&] { forward.write(0, tensor({1.F, 1.F})); });
  const Tensor term = tensor({1.F, 2.F});
  Array gradient = forward.grad().write(0, term).write(0, term).write(0, term);
  expect_error(kInvalid, "of shape [2]", [&] { gradient.write(0, ones({3})); });
  expect_close(gradient.read(0), tensor({3.F, 6.F}));
  expect_close(gradient.read(1), zeros({3}));
  expect_close(term, tensor({1.F, 2.F}));
}

TEST(TensorArrayGrad, T6ReadsZerosPastItsEndWithoutGrowing) {
  const Array gradient = Array(1, {{"element_shape", Shape{2}}}).grad();
  expect_close(gradient.read(3), zeros({2}));
  expect_close(gradient.size(), tensor(1));
}

TEST(TensorArrayGrad, T6NothingOutlivesTheRun) {
  const TestGraph g;
  const Trace trace(g.graph);
  const Output sum = output_of(Array(1).grad().write(0, tensor(5.F)).read(0));
  const EagerScope eager;
  Session session(g.graph);
  for (int i = 0; i < 3; ++i) expect_close(run(session, {sum})[0], tensor(5.F));
}

TEST(TensorArrayGrad, T7KeepsSourcesApart) {
  const Array forward(1);
  forward.grad("a").write(0, tensor(1.F));
  forward.grad("b").write(0, tensor(2.F));
  expect_close(forward.grad("a").read(0), tensor(1.F));
  expect_close(forward.grad("b").read(0), tensor(2.F));
}

TEST(TensorArrayGrad, T8T9EachGradientCallInAGraphIsItsOwnSource) {
  const TestGraph g;
  const Trace trace(g.graph);
  const Tensor x = identity(tensor(3.F));
  const Tensor y = square(Array(1).write(0, x).read(0));
  const Outputs slopes = {output_of(gradients({y}, {x})[0].dense()),
                          output_of(gradients({y}, {x})[0].dense())};
  std::set<std::string> sources;
  for (const Node* node : g.graph->nodes()) {
    if (node->op() == "TensorArrayGradV3") sources.insert(node->attrs()["source"].as_string());
  }
  EXPECT_EQ(sources, (std::set<std::string>{"gradients", "gradients_1"}));
  const EagerScope eager;
  Session session(g.graph);
  for (const Tensor& slope : run(session, slopes)) expect_close(slope, tensor(6.F));
}

TEST(TensorArrayGrad, T10ATapeDifferentiatesAGrowingArrayThatIsReadTwice) {
  const Tensor x = tensor(2.F);
  GradientTape tape({.persistent = true});
  tape.watch(x);
  Array powers(0, {{"dynamic_size", true}, {"clear_after_read", false}});
  powers.write(0, x);
  for (int i = 1; i < 3; ++i) powers.write(i, powers.read(i - 1) * x);
  const Tensor y = reduce_sum(powers.gather({0, 1, 2}));
  for (int i = 0; i < 2; ++i) expect_close(tape.gradient(y, x), tensor(1.F + 4 + 12));
}

TEST(TensorArrayGrad, WithShapePrependsToTheZeros) {
  Array forward(1);
  forward.write(0, ones({3}));
  const Array gradient(
      raw_op("TensorArrayGradWithShape", {forward.handle, forward.flow, {2}}, {{"source", "a"}}));
  expect_close(gradient.read(0), zeros({2, 3}));
}

TEST(TensorArray, SplitsAndConcatenates) {
  Array array(3);
  const Tensor x = random_tensor(kFloat, {5, 2});
  const Tensor lengths = tensor<int64_t>({2, 0, 3});
  run_op("TensorArraySplitV3", {array.handle, x, lengths, array.flow});
  const std::vector<Tensor> joined =
      raw_op("TensorArrayConcatV3", {array.handle, array.flow}, {{"dtype", kFloat}});
  expect_close(joined[0], x);
  expect_close(joined[1], lengths);
}

TEST(TensorArray, RefusesMisuse) {
  const Tensor one = tensor(1.F);
  const std::pair<const char*, std::function<void(Array&)>> cases[] = {
      {"cannot read index -1", [&](Array& a) { a.read(-1); }},
      {"never written", [&](Array& a) { a.read(1); }},
      {"cleared", [&](Array& a) { a.gather({0, 0}); }},
      {"holds float32, not int32", [&](Array& a) { a.write(1, tensor(1)); }},
      {"do not fit together", [&](Array& a) { a.write(1, ones({2})).gather({0, 1}); }},
      {"closed", [&](Array& a) { op("TensorArrayCloseV3", {a.handle}), a.size(); }},
      {"is a scalar",
       [&](Array& a) { op("TensorArrayConcatV3", {a.handle, a.flow}, {{"dtype", kFloat}}); }},
      {"1 indices for the 2 rows",
       [&](Array& a) { op("TensorArrayScatterV3", {a.handle, {1}, ones({2}), a.flow}); }},
      {"negative", [&](Array&) { Array(-1).size(); }},
      {"have shape []",
       [&](Array&) {
         Array(2, {{"identical_element_shapes", true}}).write(0, one).write(1, ones({1}));
       }},
  };
  for (const auto& bad : cases) {
    expect_error(kInvalid, bad.first, [&] { bad.second(Array(2).write(0, one)); });
  }
  expect_error(StatusCode::kUnimplemented, "no elements",
               [] { Array(0).gather(zeros({0}, DType::kInt32)); });
}

TEST(TensorArray, AHugeOneTakesMemoryOnlyForItsElements) {
  expect_close(Array(INT32_MAX).write(INT32_MAX - 1, tensor(2.F)).grad().size(), tensor(INT32_MAX));
}

TEST(TensorArray, AStringHandleNamesItsArrayWhileItLives) {
  Tensor handle = op("TensorArrayV2", {1}, {{"dtype", kFloat}});
  const Tensor name = tensor(handle.to_vector<std::string>());
  const Tensor flow = op("TensorArrayWriteV2", {handle, 0, tensor(4.F), 0});
  expect_close(op("TensorArrayReadV2", {name, 0, flow}, {{"dtype", kFloat}}), tensor(4.F));
  handle = Tensor();
  expect_error(StatusCode::kNotFound, "one run", [&] { op("TensorArraySizeV2", {name, flow}); });
}

TEST(Stack, PopsInReverseAndChecksItsBounds) {
  const Attrs attrs = {{"elem_type", DType::kString}};
  const Tensor stack = op("StackV2", {2}, attrs);
  for (const char* text : {"a", "b"})
    expect_close(op("StackPushV2", {stack, tensor(text)}), tensor(text));
  expect_error(kInvalid, "full", [&] { op("StackPushV2", {stack, tensor("c")}); });
  expect_error(kInvalid, "holds string",
               [&] { op("StackPopV2", {stack}, {{"elem_type", kFloat}}); });
  for (const char* text : {"b", "a"}) expect_close(op("StackPopV2", {stack}, attrs), tensor(text));
  expect_error(kInvalid, "empty", [&] { op("StackPopV2", {stack}, attrs); });
  op("StackCloseV2", {stack});
  expect_error(kInvalid, "closed", [&] { op("StackPushV2", {stack, tensor("c")}); });
}

}  // namespace
}  // namespace brook::testing
