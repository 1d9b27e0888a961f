#include "tensorflow/c/c_api.h"

#include "io/graph_def.h"
#include "support/model_text.h"

namespace brook::testing {
namespace {

template <class T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

class CApi : public ::testing::Test {
 protected:
  ~CApi() override {
    TF_DeleteSession(session_, status_);
    TF_DeleteGraph(graph_);
    TF_DeleteStatus(status_);
  }

  TF_Code code() const { return TF_GetCode(status_); }
  TF_Output output(const char* name) const { return {TF_GraphOperationByName(graph_, name), 0}; }

  void import_text(const std::string& text, const char* prefix = "") {
    const auto source = std::make_shared<Graph>();
    io::import_graph_def(*source, text, io::Encoding::kText);
    const std::string bytes = io::export_graph_def(*source);
    const TF_Buffer buffer = {bytes.data(), bytes.size(), nullptr};
    const Owned<TF_ImportGraphDefOptions> options(TF_NewImportGraphDefOptions(),
                                                  TF_DeleteImportGraphDefOptions);
    TF_ImportGraphDefOptionsSetPrefix(options.get(), prefix);
    TF_GraphImportGraphDef(graph_, &buffer, options.get(), status_);
  }

  Owned<TF_Tensor> run(const char* from, TF_Tensor* value, const char* to) {
    if (session_ == nullptr) session_ = TF_NewSession(graph_, nullptr, status_);
    const TF_Output feed = output(from);
    const TF_Output fetch = output(to);
    TF_Tensor* result = nullptr;
    TF_SessionRun(session_, nullptr, &feed, &value, 1, &fetch, &result, 1, nullptr, 0, nullptr,
                  status_);
    return {result, TF_DeleteTensor};
  }

  static Owned<TF_Tensor> one(TF_DataType dtype, size_t bytes) {
    const int64_t size = 1;
    return {TF_AllocateTensor(dtype, &size, 1, bytes), TF_DeleteTensor};
  }

  template <class T>
  static T& first(const Owned<TF_Tensor>& tensor) {
    return *static_cast<T*>(TF_TensorData(tensor.get()));
  }

  TF_Status* status_ = TF_NewStatus();
  TF_Graph* graph_ = TF_NewGraph();
  TF_Session* session_ = nullptr;
};

TEST_F(CApi, AddsGradientsAlsoAfterARun) {
  import_text(placeholder_text("x") + placeholder_text("unused") + node_text("y", "Square", {"x"}));
  const auto x = one(TF_FLOAT, 4);
  first<float>(x) = 3;
  ASSERT_EQ(first<float>(run("x", x.get(), "y")), 9);

  TF_Output of = output("y");
  TF_Output sources[] = {output("x"), output("unused")};
  TF_Output slopes[2];
  TF_AddGradients(graph_, &of, 1, sources, 2, nullptr, status_, slopes);
  ASSERT_EQ(code(), TF_OK) << TF_Message(status_);
  const std::string name = TF_OperationName(slopes[0].oper);
  EXPECT_TRUE(name.starts_with("gradients/")) << name;
  EXPECT_EQ(first<float>(run("x", x.get(), name.c_str())), 6);
  EXPECT_EQ(first<float>(run("unused", x.get(), TF_OperationName(slopes[1].oper))), 0);

  TF_Output second;
  TF_AddGradientsWithPrefix(graph_, "gradients", slopes, 1, sources, 1, nullptr, status_, &second);
  EXPECT_EQ(code(), TF_INVALID_ARGUMENT);
  TF_AddGradientsWithPrefix(graph_, "seeded", slopes, 1, sources, 1, &of, status_, &second);
  ASSERT_EQ(code(), TF_OK) << TF_Message(status_);
  EXPECT_EQ(first<float>(run("x", x.get(), TF_OperationName(second.oper))), 2 * 9);
}

TEST_F(CApi, LoadsAndRunsASavedModel) {
  const TempFolder folder;
  const char* tag = "serve";
  session_ = TF_LoadSessionFromSavedModel(nullptr, nullptr, write_scaling_model(folder).c_str(),
                                          &tag, 1, graph_, nullptr, status_);
  ASSERT_EQ(code(), TF_OK) << TF_Message(status_);
  EXPECT_EQ(run("input", one(TF_INT32, 4).get(), "product"), nullptr);
  EXPECT_EQ(code(), TF_INVALID_ARGUMENT);

  const auto x = one(TF_FLOAT, 4);
  first<float>(x) = 2;
  const auto y = run("input", x.get(), "product");
  ASSERT_EQ(code(), TF_OK) << TF_Message(status_);
  EXPECT_EQ(first<float>(y), 6);
  EXPECT_EQ(first<float>(x), 2);

  first<float>(run("input", x.get(), "w")) = 100;  // A result is the caller's to write to.
  EXPECT_EQ(first<float>(run("input", x.get(), "product")), 6);
  TF_CloseSession(session_, status_);
  EXPECT_EQ(run("input", x.get(), "product"), nullptr);
}

TEST_F(CApi, DescribesAnImportedGraph) {
  const std::string text = placeholder_text("x", "DT_FLOAT", "dim { size: -1 } dim { size: 3 }") +
                           node_text("y", "Neg", {"x"}) + "versions { producer: 1000 }";
  import_text(text, "p");
  TF_Operation* y = output("p/y").oper;
  ASSERT_NE(y, nullptr) << TF_Message(status_);
  EXPECT_STREQ(TF_OperationOpType(y), "Neg");
  EXPECT_STREQ(TF_OperationName(TF_OperationInput({y, 0}).oper), "p/x");
  EXPECT_EQ(TF_OperationOutputType({y, 0}), TF_FLOAT);
  std::array<int64_t, 2> dims{};
  TF_GraphGetTensorShape(graph_, {y, 0}, dims.data(), 2, status_);
  EXPECT_EQ(dims, (std::array<int64_t, 2>{-1, 3}));
  TF_GraphGetTensorNumDims(graph_, {y, 1}, status_);
  EXPECT_EQ(code(), TF_OUT_OF_RANGE);
  import_text(text, "p");
  EXPECT_EQ(code(), TF_INVALID_ARGUMENT);
}

TEST_F(CApi, PassesShortAndLongStrings) {
  import_text(placeholder_text("x", "DT_STRING") + node_text("y", "Identity", {"x"}));
  for (const size_t size : {0, 22, 23, 1000}) {
    const std::string text(size, 'a');
    const auto x = one(TF_STRING, sizeof(TF_TString));
    TF_StringCopy(&first<TF_TString>(x), text.data(), size);
    const auto y = run("x", x.get(), "y");
    TF_StringDealloc(&first<TF_TString>(x));
    const TF_TString* got = &first<TF_TString>(y);
    EXPECT_EQ(std::string(TF_StringGetDataPointer(got), TF_StringGetSize(got)), text);
  }
}

TEST_F(CApi, ASessionWorksAfterRunningOutOfMemory) {
  import_text(placeholder_text("size", "DT_INT64") + string_constant_text("text", "a") +
              node_text("y", "Fill", {"size", "text"}));
  const auto size = one(TF_INT64, 8);
  first<int64_t>(size) = int64_t{1} << 42;
  EXPECT_EQ(run("size", size.get(), "y"), nullptr);
  EXPECT_EQ(code(), TF_RESOURCE_EXHAUSTED);
  first<int64_t>(size) = 3;
  const auto y = run("size", size.get(), "y");
  ASSERT_EQ(code(), TF_OK) << TF_Message(status_);
  EXPECT_EQ(TF_Dim(y.get(), 0), 3);
}

TEST_F(CApi, GivesTheCallersMemoryBackOnce) {
  std::array<float, 2> data = {1, 2};
  int released = 0;
  const auto release = [](void*, size_t, void* count) { ++*static_cast<int*>(count); };
  const auto wrap = [&](int64_t size) {
    return TF_NewTensor(TF_FLOAT, &size, 1, data.data(), sizeof data, release, &released);
  };
  TF_Tensor* fitting = wrap(2);
  EXPECT_EQ(TF_TensorData(fitting), data.data());
  EXPECT_EQ(released, 0);
  TF_DeleteTensor(fitting);
  EXPECT_EQ(wrap(3), nullptr);
  EXPECT_EQ(released, 2);
}

}  // namespace
}  // namespace brook::testing
