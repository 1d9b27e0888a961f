#include "io/saved_model.h"

#include <google/protobuf/unknown_field_set.h>

#include <set>

#include "core/errors.h"
#include "io/files.h"
#include "io/node_import.h"
#include "io/proto/brook_saved_model.pb.h"
#include "io/saved_variables.h"
#include "io/stored_objects_proto.h"
#include "io/tensor_proto.h"

namespace brook::io {
namespace {

constexpr std::string_view kTrainSignature = "__saved_model_train_op";

using TagSet = std::set<std::string>;
using SignatureTensors = std::map<std::string, SignatureTensor>;

// Empty if there is none.
std::string model_file(const std::string& folder) {
  for (const char* name : {"saved_model.pb", "saved_model.pbtxt"}) {
    if (is_file(join_path(folder, name))) return join_path(folder, name);
  }
  return "";
}

TagSet tags_of(const proto::MetaGraphDef& meta) {
  return {meta.meta_info_def().tags().begin(), meta.meta_info_def().tags().end()};
}

std::string describe(const TagSet& tags) {
  std::string text;
  for (const std::string& tag : tags) text += (text.empty() ? "" : ", ") + tag;
  return "{" + text + "}";
}

void parse_part(const std::string& bytes, Message& part) {
  if (!part.ParseFromString(bytes)) throw data_loss("the SavedModel is damaged");
}

// Leaves in `meta` all of the chosen one but its graph and its object graph.
proto::MetaGraphOutline& choose_meta_graph(proto::ModelOutline& file,
                                           const std::vector<std::string>* tags,
                                           proto::MetaGraphDef& meta) {
  const bool takes_any = tags == nullptr && file.meta_graphs_size() == 1;
  const TagSet wanted = tags == nullptr ? TagSet{"serve"} : TagSet(tags->begin(), tags->end());
  std::string offered;
  for (proto::MetaGraphOutline& outline : *file.mutable_meta_graphs()) {
    std::string rest;
    outline.unknown_fields().SerializeToString(&rest);
    parse_part(rest, meta);
    if (takes_any || tags_of(meta) == wanted) return outline;
    offered += (offered.empty() ? "" : " and ") + describe(tags_of(meta));
  }
  throw not_found("no graph has the tags {}; the model has {}", describe(wanted), offered);
}

// Empty if there is none.
const proto::CollectionDef& collection(const proto::MetaGraphDef& meta, std::string_view key) {
  for (const auto& entry : meta.collection_def()) {
    if (entry.key() == key) return entry.value();
  }
  return proto::CollectionDef::default_instance();
}

// "node" of "node:0" or "^node".
std::string_view node_name(std::string_view tensor) {
  tensor.remove_prefix(tensor.starts_with('^') ? 1 : 0);
  return tensor.substr(0, tensor.find(':'));
}

Node* require_node(const Graph& graph, std::string_view tensor, std::string_view role) {
  Node* node = graph.find(node_name(tensor));
  if (node == nullptr) throw not_found("the {} '{}' is not in the graph", role, tensor);
  return node;
}

void add_tensor(const std::string& key, const proto::TensorInfo& info, SignatureTensors& tensors) {
  const DType dtype = decode_dtype(info.dtype());
  if (info.has_coo_sparse()) {
    const proto::TensorInfo::CooSparse& parts = info.coo_sparse();
    tensors[key + "/indices"] = {parts.indices_tensor_name(), DType::kInt64, {kUnknown, kUnknown}};
    tensors[key + "/values"] = {parts.values_tensor_name(), dtype, PartialShape::unknown(1)};
    tensors[key + "/dense_shape"] = {parts.dense_shape_tensor_name(), DType::kInt64,
                                     PartialShape::unknown(1)};
  } else if (info.has_composite_tensor()) {
    int index = 0;
    for (const proto::TensorInfo& part : info.composite_tensor().components()) {
      add_tensor(format("{}/{}", key, index++), part, tensors);
    }
  } else {
    tensors[key] = {info.name(), dtype,
                    info.has_tensor_shape() ? decode_partial_shape(info.tensor_shape())
                                            : PartialShape::unknown()};
  }
}

SignatureDef read_signature(const proto::SignatureDef& message) {
  SignatureDef signature;
  for (const auto& entry : message.inputs())
    add_tensor(entry.key(), entry.value(), signature.inputs);
  for (const auto& entry : message.outputs())
    add_tensor(entry.key(), entry.value(), signature.outputs);
  for (const auto& entry : message.defaults()) {
    const auto input = signature.inputs.find(entry.key());
    if (input != signature.inputs.end()) input->second.default_value = decode_tensor(entry.value());
  }
  return signature;
}

std::vector<Asset> read_assets(const proto::MetaGraphDef& meta, const std::string& folder) {
  std::vector<Asset> assets;
  const auto add = [&](const proto::AssetFileDef& asset) {
    assets.push_back({asset.tensor_info().name(), join_path(folder, "assets/" + asset.filename())});
  };
  for (const proto::AssetFileDef& asset : meta.asset_file_def()) add(asset);
  if (!assets.empty()) return assets;
  for (const auto& packed : collection(meta, "saved_model_assets").any_list().value()) {
    proto::AssetFileDef asset;
    parse_message(packed.value(), Encoding::kBinary, "AssetFileDef", asset);
    add(asset);
  }
  return assets;
}

// Successive versions of TensorFlow have named it in three ways.
Node* find_init_op(const Graph& graph, const proto::MetaGraphDef& meta) {
  for (const auto& entry : meta.signature_def()) {
    if (entry.key() != kInitSignature || entry.value().outputs().empty()) continue;
    return require_node(graph, entry.value().outputs(0).value().name(), "init op");
  }
  for (const std::string_view key : {"saved_model_main_op", "legacy_init_op"}) {
    const auto& names = collection(meta, key).node_list().value();
    if (names.size() > 1)
      throw failed_precondition("'{}' names {} ops, not one", key, names.size());
    if (names.size() == 1) return require_node(graph, names[0], "init op");
  }
  return nullptr;
}

std::vector<SavedObject> read_objects(const proto::MetaGraphDef& meta) {
  std::vector<SavedObject> objects;
  for (const proto::SavedObject& node : meta.object_graph_def().nodes()) {
    SavedObject& object = objects.emplace_back();
    for (const auto& child : node.children()) object.children[child.local_name()] = child.node_id();
    if (node.has_variable()) object.variable_name = node.variable().name();
    object.trainable = node.variable().trainable();
  }
  return objects;
}

// TensorFlow 1 lists its trainable variables in a collection.
void mark_collected_trainable(const proto::MetaGraphDef& meta, SavedModel& model) {
  const proto::CollectionDef& listed = collection(meta, "trainable_variables");
  std::set<std::string> names;
  for (const std::string& name : listed.node_list().value()) names.emplace(node_name(name));
  for (const std::string& bytes : listed.bytes_list().value()) {
    proto::VariableDef variable;
    if (variable.ParseFromString(bytes)) names.emplace(node_name(variable.variable_name()));
  }
  for (SavedVariable& variable : model.variables) {
    if (names.contains(variable.handle->name())) variable.trainable = true;
  }
}

// A model with no variables may have a restore op and no checkpoint.
void find_restore_op(const Graph& graph, const proto::MetaGraphDef& meta, SavedModel& model) {
  const proto::SaverDef& saver = meta.saver_def();
  model.checkpoint_prefix = join_path(model.folder, "variables/variables");
  const std::string index = model.checkpoint_prefix + ".index";
  if (saver.restore_op_name().empty() || (model.variables.empty() && !is_file(index))) return;
  if (!is_file(index)) throw not_found("the model has variables, but '{}' is missing", index);
  model.restore_op = require_node(graph, saver.restore_op_name(), "restore op");
  model.prefix_tensor = saver.filename_tensor_name();
}

SavedModel read_meta_graph(const Graph& graph, const proto::MetaGraphDef& meta,
                           std::string folder) {
  SavedModel model{.folder = std::move(folder)};
  model.tags.assign(meta.meta_info_def().tags().begin(), meta.meta_info_def().tags().end());
  model.tensorflow_version = meta.meta_info_def().tensorflow_version();
  for (const auto& entry : meta.signature_def()) {
    if (entry.key() == kInitSignature || entry.key() == kTrainSignature) continue;
    model.signatures[entry.key()] = read_signature(entry.value());
  }
  model.assets = read_assets(meta, model.folder);
  model.init_op = find_init_op(graph, meta);
  model.variables = find_variables(graph);
  find_restore_op(graph, meta, model);
  mark_trainable(read_objects(meta), model);
  mark_collected_trainable(meta, model);
  return model;
}

}  // namespace

bool is_saved_model(const std::string& folder) { return !model_file(folder).empty(); }

SavedModel read_saved_model(Graph& graph, const std::string& folder, const ReadOptions& options) {
  const std::string path = model_file(folder);
  if (path.empty()) {
    if (!is_folder(folder)) throw not_found("there is no SavedModel folder at '{}'", folder);
    throw not_found("the folder '{}' holds no saved_model.pb or saved_model.pbtxt", folder);
  }
  const auto file = new_message<proto::ModelOutline>();
  read_outline(path, "a SavedModel", proto::SavedModel::default_instance(), *file);
  if (file->meta_graphs().empty()) throw damaged_file(path, "a SavedModel", "it holds no graph");
  try {
    const auto meta = new_message<proto::MetaGraphDef>();
    proto::MetaGraphOutline& outline = choose_meta_graph(*file, options.tags, *meta);
    if (options.meta_graph_def != nullptr) *options.meta_graph_def = serialize_message(outline);
    if (options.marks_trainable || options.objects != nullptr) {
      parse_part(outline.object_graph_def(), *meta->mutable_object_graph_def());
    }
    const std::lock_guard lock(graph.mutex());
    import_graph_message(graph, {file, outline.mutable_graph_def()});
    if (options.objects != nullptr) *options.objects = decode_objects(*meta, graph);
    return read_meta_graph(graph, *meta, resolve_path(folder));
  } catch (Error& error) {
    error.add_context(format("in file '{}'", path));
    throw;
  }
}

}  // namespace brook::io
