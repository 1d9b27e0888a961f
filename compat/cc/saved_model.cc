#include "local_session.h"
#include "tensorflow/cc/saved_model/loader.h"

namespace tensorflow {

using namespace compat_detail;

Status LoadSavedModel(const SessionOptions& options, const RunOptions& run_options,
                      const std::string& folder, const std::unordered_set<std::string>& tags,
                      SavedModelBundle* bundle) {
  std::vector<const char*> c_tags;
  for (const std::string& tag : tags) c_tags.push_back(tag.c_str());
  const std::string run_bytes = run_options.SerializeAsString();
  const TF_Buffer run_buffer = BufferOver(run_bytes);
  const auto graph = std::make_shared<Graph>();
  const Owned<TF_Buffer> meta_graph(TF_NewBuffer(), TF_DeleteBuffer);
  const auto load = [&](const TF_SessionOptions* c_options, TF_Status* status) {
    return TF_LoadSessionFromSavedModel(c_options, &run_buffer, folder.c_str(), c_tags.data(),
                                        CountOf(c_tags), graph->c_graph(), meta_graph.get(),
                                        status);
  };
  TF_ASSIGN_OR_RETURN(std::unique_ptr<Session> session, LocalSession::New(options, graph, load));
  if (!bundle->meta_graph_def.ParseFromArray(meta_graph->data,
                                             static_cast<int>(meta_graph->length))) {
    return errors::DataLoss("a name in the SavedModel at ", folder, " is not UTF-8");
  }
  bundle->session = std::move(session);
  return OkStatus();
}

Status LoadSavedModel(const SessionOptions& options, const RunOptions& run_options,
                      const std::string& folder, const std::unordered_set<std::string>& tags,
                      SavedModelBundleLite* bundle) {
  SavedModelBundle whole;
  TF_RETURN_IF_ERROR(LoadSavedModel(options, run_options, folder, tags, &whole));
  *bundle = {std::move(whole.session), whole.GetSignatures()};
  return OkStatus();
}

Status ReadMetaGraphDefFromSavedModel(const std::string& folder,
                                      const std::unordered_set<std::string>& tags,
                                      MetaGraphDef* meta_graph_def) {
  SavedModel model;
  Status status =
      ReadBinaryProto(Env::Default(), io::JoinPath(folder, kSavedModelFilenamePb), &model);
  if (errors::IsNotFound(status))
    status = ReadTextProto(Env::Default(), io::JoinPath(folder, kSavedModelFilenamePbTxt), &model);
  TF_RETURN_IF_ERROR(status);
  for (MetaGraphDef& candidate : *model.mutable_meta_graphs()) {
    const auto& own = candidate.meta_info_def().tags();
    if (std::unordered_set<std::string>(own.begin(), own.end()) != tags) continue;
    meta_graph_def->Swap(&candidate);
    return OkStatus();
  }
  return errors::NotFound("the SavedModel at ", folder,
                          " has no MetaGraph with exactly those tags");
}

bool MaybeSavedModelDirectory(const std::string& folder) {
  const auto has = [&](const char* name) {
    return Env::Default()->FileExists(io::JoinPath(folder, name)).ok();
  };
  return has(kSavedModelFilenamePb) || has(kSavedModelFilenamePbTxt);
}

}  // namespace tensorflow
