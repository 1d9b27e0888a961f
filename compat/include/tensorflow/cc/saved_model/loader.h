#pragma once

#include "tensorflow/cc/saved_model/constants.h"
#include "tensorflow/core/protobuf/meta_graph.pb.h"
#include "tensorflow/core/public/session.h"

namespace tensorflow {

class SavedModelBundleInterface {
 public:
  virtual ~SavedModelBundleInterface() = default;
  virtual Session* GetSession() const = 0;
  virtual const protobuf::Map<std::string, SignatureDef>& GetSignatures() const = 0;
};

struct SavedModelBundle : SavedModelBundleInterface {
  Session* GetSession() const override { return session.get(); }
  const protobuf::Map<std::string, SignatureDef>& GetSignatures() const override {
    return meta_graph_def.signature_def();
  }

  std::unique_ptr<Session> session;
  MetaGraphDef meta_graph_def;
};

/// Keeps no copy of the graph.
class SavedModelBundleLite : public SavedModelBundleInterface {
 public:
  SavedModelBundleLite() = default;
  SavedModelBundleLite(std::unique_ptr<Session> session,
                       protobuf::Map<std::string, SignatureDef> signatures)
      : session_(std::move(session)), signatures_(std::move(signatures)) {}

  Session* GetSession() const override { return session_.get(); }
  const protobuf::Map<std::string, SignatureDef>& GetSignatures() const override {
    return signatures_;
  }

 private:
  std::unique_ptr<Session> session_;
  protobuf::Map<std::string, SignatureDef> signatures_;
};

/// Loads the MetaGraph that has exactly `tags`, restores its variables and runs its init op. A
/// missing folder or set of tags gives NOT_FOUND.
Status LoadSavedModel(const SessionOptions& options, const RunOptions& run_options,
                      const std::string& folder, const std::unordered_set<std::string>& tags,
                      SavedModelBundle* bundle);
Status LoadSavedModel(const SessionOptions& options, const RunOptions& run_options,
                      const std::string& folder, const std::unordered_set<std::string>& tags,
                      SavedModelBundleLite* bundle);

/// Reads that MetaGraph, and runs nothing.
Status ReadMetaGraphDefFromSavedModel(const std::string& folder,
                                      const std::unordered_set<std::string>& tags,
                                      MetaGraphDef* meta_graph_def);

/// Whether `folder` has a saved_model.pb or saved_model.pbtxt.
bool MaybeSavedModelDirectory(const std::string& folder);

}  // namespace tensorflow
