// Tensors, sessions and files.

#include "tensorflow/core/public/session.h"

#include <filesystem>

#include "checks.h"
#include "tensorflow/cc/saved_model/loader.h"
#include "tensorflow/core/example/example.pb.h"
#include "tensorflow/core/platform/protobuf.h"

namespace tensorflow {
namespace {

TEST(CcTensor, ViewsSlicesAndCopiesShareTheElements) {
  Tensor t(DT_INT32, {2, 1, 3});
  t.tensor<int32, 3>().setValues({{{1, 2, 3}}, {{4, 5, 6}}});
  EXPECT_EQ(t.DebugString(4), "Tensor<type: int32 shape: [2,1,3] values: [[1 2 3]][[4...]]...>");
  EXPECT_EQ(t.flat_inner_dims<int32>()(1, 2), 6);
  EXPECT_EQ(t.flat_outer_dims<int32>().dimension(1), 3);
  const Tensor copy = tensor::DeepCopy(t);
  t.SubSlice(1).flat<int32>().setZero();
  EXPECT_EQ(strings::StrCat(t.shaped<int32, 2>({2, 3})), "1 2 3\n0 0 0");
  EXPECT_EQ(copy.flat<int32>()(5), 6);
  EXPECT_FALSE(Tensor().CopyFrom(t, {5}));
}

TEST(CcTensor, MisuseThrowsInsteadOfAborting) {
  Tensor t(DT_FLOAT, {2, 2});
  EXPECT_THROW(t.flat<int32>(), std::invalid_argument);
  EXPECT_THROW(t.vec<float>(), std::invalid_argument);
  EXPECT_THROW(t.scalar<float>(), std::invalid_argument);
  EXPECT_THROW(t.Slice(1, 3), std::invalid_argument);
  EXPECT_THROW(t.dim_size(2), std::invalid_argument);
  EXPECT_THROW(TensorShape({-1}), std::invalid_argument);
  EXPECT_FALSE(Tensor(DT_FLOAT, {int64_t{1} << 62}).IsInitialized());
}

TEST(CcTensor, ProtosOfBothFormsGiveItBack) {
  for (const Tensor& t : {Tensor(1.5f), Tensor(complex64(1, 2)), Tensor(uint8{200}), Tensor(true),
                          Tensor("a text that is too long for its cell")}) {
    for (const auto write : {&Tensor::AsProtoField, &Tensor::AsProtoTensorContent}) {
      TensorProto proto;
      (t.*write)(&proto);
      Tensor back;
      ASSERT_TRUE(back.FromProto(proto));
      EXPECT_EQ(back.DebugString(), t.DebugString());
    }
  }
  EXPECT_FALSE(Tensor().FromProto(TensorProto()));
}

TEST(CcTensor, ShapesMergeAndStringsCompare) {
  PartialTensorShape merged;
  ASSERT_OK(PartialTensorShape({2, -1, -1}).MergeWith({-1, 3, -1}, &merged));
  EXPECT_EQ(merged.DebugString(), "[2,3,?]");
  EXPECT_FALSE(merged.IsCompatibleWith(TensorShape({2, 4, 1})));
  tstring text = "short";
  for (int i = 0; i < 3; ++i) text += text;
  text.resize(7);
  EXPECT_TRUE(text == "shortsh" && std::string("shortsh") == text && text != tstring());
}

class CcSession : public testing::Test {
 protected:
  CcSession() {
    Env::Default()->LocalTempFilename(&folder_);
    std::filesystem::create_directory(folder_);
    const ops::Placeholder x(root_.WithOpName("x"), DT_FLOAT);
    ops::Square(root_.WithOpName("y"), x);
    ops::Add(root_.WithOpName("z"), x, ops::Placeholder(root_.WithOpName("b"), DT_FLOAT));
    root_.graph()->ToGraphDef(&graph_);
  }
  ~CcSession() override { std::filesystem::remove_all(folder_); }

  float Result() const { return results_.at(0).scalar<float>()(); }

  std::string folder_;
  Scope root_ = Scope::NewRootScope();
  GraphDef graph_;
  std::unique_ptr<Session> session_{NewSession(SessionOptions())};
  std::vector<Tensor> results_;
};

TEST_F(CcSession, RunsAGraphFromAFileAndNodesAddedLater) {
  const std::string path = io::JoinPath(folder_, "graph");
  for (const bool is_text : {false, true}) {
    ASSERT_OK(is_text ? WriteTextProto(Env::Default(), path, graph_)
                      : WriteBinaryProto(Env::Default(), path, graph_));
    graph_.Clear();
    ASSERT_OK(ReadTextOrBinaryProto(Env::Default(), path, &graph_));
  }
  ASSERT_OK(session_->Create(graph_));
  ASSERT_OK(session_->Run({{"x", Tensor(3.f)}}, {"y:0"}, {}, &results_));
  EXPECT_EQ(Result(), 9);
  GraphDef more;
  ASSERT_TRUE(protobuf::TextFormat::ParseFromString(
      "node { name: 'n' op: 'Neg' input: ['y', '^x'] }", &more));
  ASSERT_OK(session_->Extend(more));
  ASSERT_OK(session_->Run({{"x", Tensor(3.f)}}, {"n"}, {}, &results_));
  EXPECT_EQ(Result(), -9);
  EXPECT_TRUE(errors::IsDataLoss(ReadBinaryProto(Env::Default(), path, &graph_)));
  EXPECT_TRUE(errors::IsNotFound(ReadBinaryProto(Env::Default(), path + "x", &graph_)));
}

TEST_F(CcSession, FaultsAreStatuses) {
  EXPECT_FALSE(session_->Run({}, {"y"}, {}, &results_).ok());
  ASSERT_OK(session_->Create(graph_));
  EXPECT_TRUE(errors::IsAlreadyExists(session_->Create(graph_)));
  EXPECT_TRUE(errors::IsInvalidArgument(session_->Run({}, {"absent"}, {}, &results_)));
  EXPECT_TRUE(errors::IsNotFound(session_->Run({}, {}, {"absent"}, nullptr)));
  EXPECT_TRUE(errors::IsInvalidArgument(session_->Run({{"x", Tensor(1.f)}}, {"y"}, {}, nullptr)));
  ASSERT_OK(session_->Close());
  EXPECT_TRUE(errors::IsCancelled(session_->Run({{"x", Tensor(1.f)}}, {"y"}, {}, &results_)));
  EXPECT_TRUE(errors::IsUnimplemented(ClientSession(root_, "elsewhere").Run({}, &results_)));
}

TEST_F(CcSession, RunsCallablesAndPartialRuns) {
  ASSERT_OK(session_->Create(graph_));
  CallableOptions options;
  options.add_feed("x");
  options.add_fetch("y");
  Session::CallableHandle callable = 0;
  ASSERT_OK(session_->MakeCallable(options, &callable));
  ASSERT_OK(session_->RunCallable(callable, {Tensor(4.f)}, &results_, nullptr));
  EXPECT_EQ(Result(), 16);
  ASSERT_OK(session_->ReleaseCallable(callable));
  EXPECT_FALSE(session_->RunCallable(callable, {Tensor(4.f)}, &results_, nullptr).ok());

  std::string steps;
  ASSERT_OK(session_->PRunSetup({"x", "b"}, {"y", "z"}, {}, &steps));
  ASSERT_OK(session_->PRun(steps, {{"x", Tensor(2.f)}}, {"y"}, &results_));
  EXPECT_TRUE(errors::IsInvalidArgument(session_->PRun(steps, {}, {"z"}, &results_)));
  ASSERT_OK(session_->PRun(steps, {{"b", Tensor(5.f)}}, {"z"}, &results_));
  EXPECT_EQ(Result(), 7);
}

TEST_F(CcSession, FeedsSlicesEmptyTensorsAndExamples) {
  Example example;
  (*example.mutable_features()->mutable_feature())["n"].mutable_int64_list()->add_value(42);
  Tensor records(DT_STRING, {2});
  records.vec<tstring>()(1) = example.SerializeAsString();
  const ops::Placeholder fed(root_, DT_STRING);
  const ops::ParseSingleExample parsed(root_, fed, {Input(Tensor(DT_INT64))}, 0, {}, {"n"}, {},
                                       {PartialTensorShape({1})});
  EXPECT_EQ(ValueOf(root_, parsed.dense_values.at(0), {{fed, records.SubSlice(1)}}), "42");
  EXPECT_EQ(ValueOf(root_, ops::Shape(root_, fed), {{fed, Tensor(DT_STRING)}}), "0");
}

TEST_F(CcSession, LoadsASavedModelWithItsVariables) {
  const ops::Variable w(root_.WithOpName("w"), {}, DT_FLOAT);
  const ops::Placeholder prefix(root_, DT_STRING);
  const ops::RestoreV2 read(root_, prefix, {"w"}, {""}, {DT_FLOAT});
  SavedModel model;
  MetaGraphDef& meta = *model.add_meta_graphs();
  meta.mutable_meta_info_def()->add_tags(kSavedModelTagServe);
  meta.mutable_saver_def()->set_filename_tensor_name(prefix.output.name());
  meta.mutable_saver_def()->set_restore_op_name(ops::Assign(root_, w, read[0]).node()->name());
  TensorInfo& output = (*(*meta.mutable_signature_def())["get"].mutable_outputs())["w"];
  output.set_name("w:0");
  output.set_dtype(DT_FLOAT);
  ASSERT_OK(root_.ToGraphDef(meta.mutable_graph_def()));
  ASSERT_OK(WriteBinaryProto(Env::Default(), io::JoinPath(folder_, kSavedModelFilenamePb), model));
  const ops::SaveV2 save(root_, folder_ + "/variables/variables", {"w"}, {""}, {Input(6.f)});
  ASSERT_OK(Env::Default()->CreateDir(folder_ + "/variables"));
  ASSERT_OK(ClientSession(root_).Run({}, {}, {save}, nullptr));

  EXPECT_TRUE(MaybeSavedModelDirectory(folder_));
  SavedModelBundleLite bundle;
  EXPECT_TRUE(errors::IsNotFound(LoadSavedModel({}, {}, folder_, {kSavedModelTagTrain}, &bundle)));
  ASSERT_OK(LoadSavedModel({}, {}, folder_, {kSavedModelTagServe}, &bundle));
  const std::string name = bundle.GetSignatures().at("get").outputs().at("w").name();
  ASSERT_OK(bundle.GetSession()->Run({}, {name}, {}, &results_));
  EXPECT_EQ(Result(), 6);
}

}  // namespace
}  // namespace tensorflow
