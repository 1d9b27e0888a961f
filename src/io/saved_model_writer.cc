#include "io/saved_model_writer.h"

#include "io/files.h"
#include "io/graph_export.h"
#include "io/staged_folder.h"
#include "io/stored_objects_proto.h"
#include "io/tensor_proto.h"

namespace brook::io {
namespace {

constexpr std::string_view kMainFile = "saved_model.pb";

// The files that describe one save, and would be wrong beside another. Assets are not among them:
// a model that was loaded may still read its own.
bool belongs_to_save(const std::string& name) {
  return name == "saved_model.pbtxt" || name == "fingerprint.pb" || name == "keras_metadata.pb" ||
         name == "debug/saved_model_debug_info.pb" ||
         (name.starts_with("variables/variables.data-") &&
          name.size() == std::string_view("variables/variables.data-00000-of-00001").size());
}

void encode_tensors(const std::map<std::string, SignatureTensor>& tensors,
                    Repeated<proto::SignatureDef::TensorEntry>& out) {
  for (const auto& [key, tensor] : tensors) {
    proto::SignatureDef::TensorEntry& entry = *out.Add();
    entry.set_key(key);
    entry.mutable_value()->set_name(tensor.tensor);
    entry.mutable_value()->set_dtype(encode_dtype(tensor.dtype));
    encode_shape(tensor.shape, *entry.mutable_value()->mutable_tensor_shape());
  }
}

proto::SignatureDef& add_signature(const std::string& name, const SignatureDef& signature,
                                   proto::MetaGraphDef& meta) {
  auto& entry = *meta.add_signature_def();
  entry.set_key(name);
  encode_tensors(signature.inputs, *entry.mutable_value()->mutable_inputs());
  encode_tensors(signature.outputs, *entry.mutable_value()->mutable_outputs());
  return *entry.mutable_value();
}

std::string encode_model(const ModelContents& contents) {
  const auto file = new_message<proto::SavedModel>();
  file->set_saved_model_schema_version(1);
  proto::MetaGraphDef& meta = *file->add_meta_graphs();
  meta.mutable_meta_info_def()->add_tags("serve");

  proto::SaverDef& saver = *meta.mutable_saver_def();
  saver.set_filename_tensor_name(contents.prefix_tensor);
  saver.set_save_tensor_name(contents.save_tensor);
  saver.set_restore_op_name(contents.restore_op);
  saver.set_version(proto::SaverDef::V2);
  for (const auto& [name, signature] : contents.signatures) {
    add_signature(name, signature, meta).set_method_name("tensorflow/serving/predict");
  }
  const std::string init(kInitSignature);
  add_signature(init, {.outputs = {{init, {contents.init_op}}}}, meta);
  for (const ModelContents::AssetFile& asset : contents.assets) {
    proto::AssetFileDef& out = *meta.add_asset_file_def();
    out.set_filename(asset.name);
    out.mutable_tensor_info()->set_name(asset.tensor);
  }

  std::vector<FunctionPtr> functions;
  for (const StoredObject& object : contents.objects) {
    for (const StoredTrace& trace : object.traces) functions.push_back(trace.function);
  }
  const FunctionNames names =
      export_graph_message(*contents.graph, functions, *meta.mutable_graph_def());
  encode_objects(
      contents.objects, [&](const FunctionPtr& function) { return names.at(function.get()); },
      meta);
  return serialize_message(*file);
}

}  // namespace

void write_saved_model(const std::string& folder, const ModelContents& contents,
                       FunctionRef<void(const std::string& prefix)> write_variables) {
  const std::string bytes = encode_model(contents);
  StagedFolder staged(folder);
  write_variables(join_path(staged.path(), "variables/variables"));
  for (const ModelContents::AssetFile& asset : contents.assets) {
    copy_file(asset.source, join_path(staged.path(), "assets/" + asset.name));
  }
  write_file(join_path(staged.path(), kMainFile), bytes);
  staged.commit(&belongs_to_save);
}

}  // namespace brook::io
