// Building graphs, functions and loops, and running ops at once.

#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <functional>

#include "tensorflow/c/c_api_experimental.h"

namespace {

using Description = TF_OperationDescription*;

template <class T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

Owned<TF_Tensor> scalar(float value) {
  Owned<TF_Tensor> tensor(TF_AllocateTensor(TF_FLOAT, nullptr, 0, sizeof value), TF_DeleteTensor);
  *static_cast<float*>(TF_TensorData(tensor.get())) = value;
  return tensor;
}

// Deletes the tensor.
float take(TF_Tensor* tensor) {
  const float value = tensor == nullptr ? NAN : *static_cast<float*>(TF_TensorData(tensor));
  TF_DeleteTensor(tensor);
  return value;
}

class CBuilding : public ::testing::Test {
 protected:
  ~CBuilding() override {
    TF_DeleteGraph(graph_);
    TF_DeleteStatus(status_);
  }

  TF_Code code() const { return TF_GetCode(status_); }

  TF_Output add(
      TF_Graph* graph, const char* op, const std::vector<TF_Output>& inputs,
      const std::function<void(Description)>& more = [](Description) {}) {
    Description description = TF_NewOperation(graph, op, ("n" + std::to_string(count_++)).c_str());
    for (const TF_Output input : inputs) TF_AddInput(description, input);
    more(description);
    return {TF_FinishOperation(description, status_), 0};
  }

  TF_Output constant(TF_Graph* graph, float value) {
    return add(graph, "Const", {}, [&](Description d) {
      TF_SetAttrType(d, "dtype", TF_FLOAT);
      TF_SetAttrTensor(d, "value", scalar(value).get(), status_);
    });
  }

  TF_Output placeholder(TF_Graph* graph) {
    return add(graph, "Placeholder", {},
               [](Description d) { TF_SetAttrType(d, "dtype", TF_FLOAT); });
  }

  float run(TF_Output output) {
    EXPECT_EQ(code(), TF_OK) << TF_Message(status_);
    TF_Session* session = TF_NewSession(graph_, nullptr, status_);
    TF_Tensor* result = nullptr;
    TF_SessionRun(session, nullptr, nullptr, nullptr, 0, &output, &result, 1, nullptr, 0, nullptr,
                  status_);
    EXPECT_EQ(code(), TF_OK) << TF_Message(status_);
    TF_DeleteSession(session, status_);
    return take(result);
  }

  // The function `name`, which applies `op`, after a trip through its FunctionDef.
  Owned<TF_Function> function(const char* name, const char* op) {
    const Owned<TF_Graph> body(TF_NewGraph(), TF_DeleteGraph);
    const TF_Output x = placeholder(body.get());
    const TF_Output y = add(body.get(), op, {x});
    const Owned<TF_Function> made(TF_GraphToFunction(body.get(), name, 0, -1, nullptr, 1, &x, 1, &y,
                                                     nullptr, nullptr, nullptr, status_),
                                  TF_DeleteFunction);
    TF_FunctionToFunctionDef(made.get(), fresh_buffer(), status_);
    return {TF_FunctionImportFunctionDef(buffer_->data, buffer_->length, status_),
            TF_DeleteFunction};
  }

  TF_Buffer* fresh_buffer() {
    buffer_.reset(TF_NewBuffer());
    return buffer_.get();
  }

  TF_Status* status_ = TF_NewStatus();
  TF_Graph* graph_ = TF_NewGraph();
  Owned<TF_Buffer> buffer_{nullptr, TF_DeleteBuffer};
  int count_ = 0;
};

TEST_F(CBuilding, ARefusedOperationLeavesTheGraphAsItWas) {
  const TF_Output x = constant(graph_, 1);
  const Owned<TF_Graph> other(TF_NewGraph(), TF_DeleteGraph);
  const auto refusal = [&](const char* op, const std::vector<TF_Output>& inputs) {
    EXPECT_EQ(add(graph_, op, inputs).oper, nullptr);
    return code();
  };
  EXPECT_EQ(refusal("Absent", {}), TF_NOT_FOUND);
  EXPECT_EQ(refusal("MatMul", {x, x}), TF_INVALID_ARGUMENT);
  EXPECT_EQ(refusal("Neg", {}), TF_INVALID_ARGUMENT);
  EXPECT_EQ(refusal("Neg", {{x.oper, 1}}), TF_OUT_OF_RANGE);
  EXPECT_EQ(refusal("Neg", {{nullptr, 0}}), TF_INVALID_ARGUMENT);
  EXPECT_EQ(refusal("Neg", {constant(other.get(), 1)}), TF_INVALID_ARGUMENT);
  EXPECT_EQ(TF_FinishOperation(TF_NewOperation(graph_, "NoOp", "a:1"), status_), nullptr);
  size_t position = 1;
  EXPECT_EQ(TF_GraphNextOperation(graph_, &position), nullptr);
}

TEST_F(CBuilding, AttrsAndEdgesReadBack) {
  const TF_Output x = constant(graph_, 3);
  const TF_Output sum = add(graph_, "AddN", {}, [&](Description d) {
    TF_AddInputList(d, std::array{x, x}.data(), 2);
    TF_AddControlInput(d, x.oper);
    TF_SetAttrStringList(d, "_s", std::array<const void*, 2>{"ab", "c"}.data(),
                         std::array<size_t, 2>{2, 1}.data(), 2);
    TF_SetAttrShapeList(d, "_shapes",
                        std::array<const int64_t*, 2>{std::array<int64_t, 2>{-1, 4}.data()}.data(),
                        std::array{2, -1}.data(), 2);
    TF_OperationGetAttrValueProto(x.oper, "value", fresh_buffer(), status_);
    TF_SetAttrValueProto(d, "_t", buffer_->data, buffer_->length, status_);
  });
  EXPECT_EQ(TF_OperationInputListLength(sum.oper, "inputs", status_), 2);
  EXPECT_EQ(TF_OperationOutputNumConsumers(x), 2);
  EXPECT_EQ(TF_OperationNumControlOutputs(x.oper), 1);

  EXPECT_EQ(TF_OperationGetAttrMetadata(sum.oper, "_s", status_).total_size, 3);
  void* strings[2];
  size_t lengths[2];
  char text[3];
  TF_OperationGetAttrStringList(sum.oper, "_s", strings, lengths, 2, text, 3, status_);
  EXPECT_EQ(std::string(static_cast<char*>(strings[1]), lengths[1]), "c");
  TF_OperationGetAttrStringList(sum.oper, "_s", strings, lengths, 2, text, 2, status_);
  EXPECT_EQ(code(), TF_INVALID_ARGUMENT);

  int64_t* dims[2];
  int ranks[2];
  int64_t sizes[2];
  TF_OperationGetAttrShapeList(sum.oper, "_shapes", dims, ranks, 2, sizes, 2, status_);
  EXPECT_EQ((std::array<int64_t, 4>{ranks[0], ranks[1], dims[0][0], dims[0][1]}),
            (std::array<int64_t, 4>{2, -1, -1, 4}));
  TF_Tensor* tensor = nullptr;
  TF_OperationGetAttrTensor(sum.oper, "_t", &tensor, status_);
  EXPECT_EQ(take(tensor), 3);
  TF_OperationGetAttrInt(sum.oper, "T", sizes, status_);
  EXPECT_EQ(code(), TF_INVALID_ARGUMENT);
  EXPECT_TRUE(TF_TryEvaluateConstant(graph_, sum, &tensor, status_));
  EXPECT_EQ(take(tensor), 6);
}

TEST_F(CBuilding, AnImportJoinsTheNodesThatAreThere) {
  const TF_Output square = add(graph_, "Square", {placeholder(graph_)});  // n1 of n0.
  TF_GraphToGraphDef(graph_, fresh_buffer(), status_);
  const TF_Output five = constant(graph_, 5);
  const Owned<TF_ImportGraphDefOptions> options(TF_NewImportGraphDefOptions(),
                                                TF_DeleteImportGraphDefOptions);
  TF_ImportGraphDefOptionsAddInputMapping(options.get(), "n0", 0, five);
  TF_ImportGraphDefOptionsAddInputMapping(options.get(), "absent", 2, five);
  TF_ImportGraphDefOptionsAddControlDependency(options.get(), five.oper);
  TF_ImportGraphDefOptionsAddReturnOutput(options.get(), TF_OperationName(square.oper), 0);
  TF_GraphImportGraphDef(graph_, buffer_.get(), options.get(), status_);
  EXPECT_EQ(code(), TF_INVALID_ARGUMENT);

  TF_ImportGraphDefOptionsSetUniquifyNames(options.get(), 1);
  const Owned<TF_ImportGraphDefResults> results(
      TF_GraphImportGraphDefWithResults(graph_, buffer_.get(), options.get(), status_),
      TF_DeleteImportGraphDefResults);
  ASSERT_EQ(code(), TF_OK) << TF_Message(status_);
  int count = 0;
  TF_Output* outputs = nullptr;
  TF_ImportGraphDefResultsReturnOutputs(results.get(), &count, &outputs);
  EXPECT_STREQ(TF_OperationName(outputs[0].oper), "n1_1");
  EXPECT_EQ(TF_OperationNumControlInputs(outputs[0].oper), 1);
  EXPECT_EQ(run(outputs[0]), 25);
  const char** names = nullptr;
  int* indices = nullptr;
  TF_ImportGraphDefResultsMissingUnusedInputMappings(results.get(), &count, &names, &indices);
  ASSERT_EQ(count, 1);
  EXPECT_STREQ(names[0], "absent");

  TF_ImportGraphDefOptionsSetPrefix(options.get(), "n0");
  TF_ImportGraphDefOptionsSetUniquifyPrefix(options.get(), 1);
  TF_GraphImportGraphDefWithReturnOutputs(graph_, buffer_.get(), options.get(), outputs, 1,
                                          status_);
  EXPECT_STREQ(TF_OperationName(outputs[0].oper), "n0_2/n1");
}

TEST_F(CBuilding, AFunctionIsAnOpAndHasAGradient) {
  const Owned<TF_Function> square = function("f", "Square");
  for (int i = 0; i < 2; ++i) TF_GraphCopyFunction(graph_, square.get(), nullptr, status_);
  TF_Output x = constant(graph_, 3);
  TF_Output y = add(graph_, "f", {x});
  EXPECT_EQ(run(y), 9);
  TF_Output slope;
  TF_AddGradients(graph_, &y, 1, &x, 1, nullptr, status_, &slope);
  EXPECT_EQ(run(slope), 6);
  TF_GraphCopyFunction(graph_, function("f", "Neg").get(), nullptr, status_);
  EXPECT_EQ(code(), TF_INVALID_ARGUMENT);
  EXPECT_EQ(TF_GraphNumFunctions(graph_), 1);
  EXPECT_EQ(TF_GraphToFunction(graph_, "g", 0, 1, &y.oper, 0, nullptr, 1, &y, nullptr, nullptr,
                               nullptr, status_),
            nullptr);
}

TEST_F(CBuilding, ALoopRunsAndHasAGradient) {
  TF_Output x = constant(graph_, 3);
  TF_WhileParams loop = TF_NewWhile(graph_, &x, 1, status_);
  loop.name = "squaring";
  loop.cond_output =
      add(loop.cond_graph, "Less", {loop.cond_inputs[0], constant(loop.cond_graph, 50)});
  loop.body_outputs[0] = add(loop.body_graph, "Square", {loop.body_inputs[0]});
  TF_Output y;
  TF_FinishWhile(&loop, status_, &y);
  EXPECT_EQ(run(y), 81);
  TF_Output slope;
  TF_AddGradients(graph_, &y, 1, &x, 1, nullptr, status_, &slope);
  EXPECT_EQ(run(slope), 108);

  TF_WhileParams unfinished = TF_NewWhile(graph_, &x, 1, status_);
  unfinished.name = "unfinished";
  TF_FinishWhile(&unfinished, status_, &y);
  EXPECT_EQ(code(), TF_INVALID_ARGUMENT);
}

TEST_F(CBuilding, APartialRunDrawsARandomNumberOnce) {
  const TF_Output shape = add(graph_, "Shape", {constant(graph_, 0)});
  const TF_Output draw = add(graph_, "RandomUniform", {shape},
                             [](Description d) { TF_SetAttrType(d, "dtype", TF_FLOAT); });
  const TF_Output outputs[] = {add(graph_, "Abs", {draw}), add(graph_, "Neg", {draw})};
  TF_Session* session = TF_NewSession(graph_, nullptr, status_);
  const char* handle = nullptr;
  TF_SessionPRunSetup(session, nullptr, 0, outputs, 2, nullptr, 0, &handle, status_);
  const auto step = [&](int i) {
    TF_Tensor* result = nullptr;
    TF_SessionPRun(session, handle, nullptr, nullptr, 0, outputs + i, &result, 1, nullptr, 0,
                   status_);
    return take(result);
  };
  const float first = step(0);
  EXPECT_EQ(step(1), -first);
  step(1);
  EXPECT_EQ(code(), TF_INVALID_ARGUMENT);
  TF_DeletePRunHandle(handle);
  TF_DeleteSession(session, status_);
}

TEST_F(CBuilding, EagerOpsAndFunctionsRunAndReportFaults) {
  const Owned<TFE_Context> context(TFE_NewContext(nullptr, status_), TFE_DeleteContext);
  const Owned<TFE_TensorHandle> x(TFE_NewTensorHandle(scalar(3).get(), status_),
                                  TFE_DeleteTensorHandle);
  const auto apply = [&](const char* type, int num_inputs, int room = 1) {
    const Owned<TFE_Op> op(TFE_NewOp(context.get(), type, status_), TFE_DeleteOp);
    for (int i = 0; i < num_inputs; ++i) TFE_OpAddInput(op.get(), x.get(), status_);
    TFE_TensorHandle* result = nullptr;
    TFE_Execute(op.get(), &result, &room, status_);
    const Owned<TFE_TensorHandle> owned(result, TFE_DeleteTensorHandle);
    return result == nullptr ? -1 : take(TFE_TensorHandleResolve(result, status_));
  };
  EXPECT_EQ(apply("Mul", 2), 9);
  EXPECT_EQ(apply("AddN", 4), 12);
  TFE_ContextAddFunction(context.get(), function("f", "Neg").get(), status_);
  EXPECT_EQ(apply("f", 1), -3);
  for (const auto& [type, num_inputs, room] :
       {std::tuple("Mul", 1, 1), {"MatMul", 2, 1}, {"Neg", 1, 0}}) {
    apply(type, num_inputs, room);
    EXPECT_EQ(code(), TF_INVALID_ARGUMENT) << type;
  }
  EXPECT_EQ(TFE_NewOp(context.get(), "Absent", status_), nullptr);
  EXPECT_EQ(code(), TF_NOT_FOUND);
}

TEST_F(CBuilding, ListsItsOpsAndRefusesPlugInsAndServers) {
  buffer_.reset(TF_GetAllOpList());
  const std::string ops(static_cast<const char*>(buffer_->data), buffer_->length);
  TF_GraphGetOpDef(graph_, "Einsum", fresh_buffer(), status_);
  ASSERT_EQ(code(), TF_OK);
  EXPECT_NE(ops.find(static_cast<const char*>(buffer_->data), 0, buffer_->length), ops.npos);
  EXPECT_EQ(TF_LoadLibrary("ops.so", status_), nullptr);
  EXPECT_EQ(code(), TF_UNIMPLEMENTED);
  EXPECT_EQ(TF_NewServer("", 0, status_), nullptr);
  EXPECT_EQ(code(), TF_UNIMPLEMENTED);
}

TEST_F(CBuilding, ABitcastSharesBytesOfTheSameSize) {
  const Owned<TF_Tensor> from = scalar(1);
  const Owned<TF_Tensor> to = scalar(0);
  for (const int64_t size : {3, 5, 4}) {
    TF_TensorBitcastFrom(from.get(), TF_UINT8, to.get(), &size, 1, status_);
    EXPECT_EQ(code(), size == 4 ? TF_OK : TF_INVALID_ARGUMENT);
  }
  EXPECT_EQ(TF_TensorData(to.get()), TF_TensorData(from.get()));
}

}  // namespace
