#pragma once

// Local files, paths, and messages in files.

#include <google/protobuf/message.h>

#include "tensorflow/core/platform/status.h"

namespace tensorflow {

class Env {
 public:
  static Env* Default();

  Status FileExists(const std::string& path);
  Status IsDirectory(const std::string& path);
  Status GetFileSize(const std::string& path, uint64_t* size);
  /// The names in a folder, without the folder's.
  Status GetChildren(const std::string& folder, std::vector<std::string>* names);
  Status CreateDir(const std::string& path);
  Status RecursivelyCreateDir(const std::string& path);
  Status DeleteFile(const std::string& path);
  /// Sets `path` to a new name in the system's folder for temporary files.
  bool LocalTempFilename(std::string* path);

  uint64_t NowMicros() const;
  void SleepForMicroseconds(int64_t micros);
};

/// A missing file gives NOT_FOUND, and one that holds no such message DATA_LOSS.
Status ReadFileToString(Env* env, const std::string& path, std::string* bytes);
Status ReadBinaryProto(Env* env, const std::string& path, protobuf::MessageLite* message);
/// Skips the fields that `message` does not declare.
Status ReadTextProto(Env* env, const std::string& path, protobuf::Message* message);
Status ReadTextOrBinaryProto(Env* env, const std::string& path, protobuf::Message* message);

Status WriteStringToFile(Env* env, const std::string& path, compat_detail::Text bytes);
Status WriteBinaryProto(Env* env, const std::string& path, const protobuf::MessageLite& message);
Status WriteTextProto(Env* env, const std::string& path, const protobuf::Message& message);

namespace io {

/// The parts that are not empty, with one '/' between each two.
template <class... Parts>
std::string JoinPath(const Parts&... parts) {
  std::string path;
  for (std::string_view part : {compat_detail::Text(parts)...}) {
    if (!path.empty() && !part.empty()) {
      if (path.back() != '/') path += '/';
      if (part.front() == '/') part.remove_prefix(1);
    }
    path += part;
  }
  return path;
}

}  // namespace io

namespace port {
/// The library needs no setup.
inline void InitMain(const char* /*usage*/, int* /*argc*/, char*** /*argv*/) {}
}  // namespace port

}  // namespace tensorflow
