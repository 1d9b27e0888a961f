#include "tensorflow/core/platform/env.h"

#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/text_format.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <filesystem>
#include <thread>

namespace tensorflow {
namespace {

namespace fs = std::filesystem;
using File = std::unique_ptr<FILE, int (*)(FILE*)>;

// As protobuf's binary parser allows. The text parser has no limit of its own.
constexpr int kDeepestMessage = 100;

// Keeps what the parser would print.
struct FirstTextError : protobuf::io::ErrorCollector {
  void AddError(int line, int /*column*/, const std::string& message) override {
    if (text.empty()) text = absl::StrCat("line ", line + 1, ": ", message);
  }
  std::string text;
};

// The status of `call`, which is given an error code to set.
template <class Call>
Status OnFile(const std::string& path, const Call& call) {
  std::error_code error;
  call(error);
  return error ? absl::ErrnoToStatus(error.value(), path) : OkStatus();
}

}  // namespace

Env* Env::Default() {
  static Env env;
  return &env;
}

Status Env::FileExists(const std::string& path) {
  return access(path.c_str(), F_OK) == 0 ? OkStatus() : errors::NotFound(path, " not found");
}

Status Env::IsDirectory(const std::string& path) {
  TF_RETURN_IF_ERROR(FileExists(path));
  std::error_code error;
  return fs::is_directory(path, error) ? OkStatus()
                                       : errors::FailedPrecondition(path, " is not a folder");
}

Status Env::GetFileSize(const std::string& path, uint64_t* size) {
  return OnFile(path, [&](std::error_code& error) { *size = fs::file_size(path, error); });
}

Status Env::GetChildren(const std::string& folder, std::vector<std::string>* names) {
  names->clear();
  return OnFile(folder, [&](std::error_code& error) {
    for (fs::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
      names->push_back(entry->path().filename());
    }
  });
}

Status Env::CreateDir(const std::string& path) {
  if (FileExists(path).ok()) return errors::AlreadyExists(path);
  return OnFile(path, [&](std::error_code& error) { fs::create_directory(path, error); });
}

Status Env::RecursivelyCreateDir(const std::string& path) {
  return OnFile(path, [&](std::error_code& error) { fs::create_directories(path, error); });
}

Status Env::DeleteFile(const std::string& path) {
  return unlink(path.c_str()) == 0 ? OkStatus() : absl::ErrnoToStatus(errno, path);
}

bool Env::LocalTempFilename(std::string* path) {
  static std::atomic<int> count = 0;
  std::error_code error;
  *path = fs::temp_directory_path(error) /
          absl::StrCat("tempfile-", getpid(), "-", NowMicros(), "-", count++);
  return !error;
}

uint64_t Env::NowMicros() const {
  return std::chrono::system_clock::now().time_since_epoch() / std::chrono::microseconds(1);
}

void Env::SleepForMicroseconds(int64_t micros) {
  std::this_thread::sleep_for(std::chrono::microseconds(micros));
}

Status ReadFileToString(Env* /*env*/, const std::string& path, std::string* bytes) {
  const File file(std::fopen(path.c_str(), "rb"), std::fclose);
  if (file == nullptr) return absl::ErrnoToStatus(errno, path);
  bytes->clear();
  char block[1 << 14];
  while (const size_t size = std::fread(block, 1, sizeof block, file.get()))
    bytes->append(block, size);
  return std::ferror(file.get()) == 0 ? OkStatus() : absl::ErrnoToStatus(errno, path);
}

Status ReadBinaryProto(Env* env, const std::string& path, protobuf::MessageLite* message) {
  std::string bytes;
  TF_RETURN_IF_ERROR(ReadFileToString(env, path, &bytes));
  if (message->ParseFromString(bytes)) return OkStatus();
  return errors::DataLoss(path, " holds no ", message->GetTypeName(), " in binary form");
}

Status ReadTextProto(Env* env, const std::string& path, protobuf::Message* message) {
  std::string text;
  TF_RETURN_IF_ERROR(ReadFileToString(env, path, &text));
  FirstTextError error;
  protobuf::TextFormat::Parser parser;
  parser.RecordErrorsTo(&error);
  parser.AllowUnknownField(true);
  parser.SetRecursionLimit(kDeepestMessage);
  if (parser.ParseFromString(text, message)) return OkStatus();
  return errors::DataLoss(path, " holds no ", message->GetTypeName(), " as text: ", error.text);
}

Status ReadTextOrBinaryProto(Env* env, const std::string& path, protobuf::Message* message) {
  return ReadTextProto(env, path, message).ok() ? OkStatus() : ReadBinaryProto(env, path, message);
}

Status WriteStringToFile(Env* /*env*/, const std::string& path, compat_detail::Text bytes) {
  const File file(std::fopen(path.c_str(), "wb"), std::fclose);
  const bool is_written = file != nullptr &&
                          std::fwrite(bytes.data(), 1, bytes.size(), file.get()) == bytes.size() &&
                          std::fflush(file.get()) == 0;
  return is_written ? OkStatus() : absl::ErrnoToStatus(errno, path);
}

Status WriteBinaryProto(Env* env, const std::string& path, const protobuf::MessageLite& message) {
  std::string bytes;
  if (!message.SerializeToString(&bytes))
    return errors::ResourceExhausted("the message is over 2 GB");
  return WriteStringToFile(env, path, bytes);
}

Status WriteTextProto(Env* env, const std::string& path, const protobuf::Message& message) {
  protobuf::TextFormat::Printer printer;
  printer.SetHideUnknownFields(true);  // They could not be read back.
  std::string text;
  printer.PrintToString(message, &text);
  return WriteStringToFile(env, path, text);
}

}  // namespace tensorflow
