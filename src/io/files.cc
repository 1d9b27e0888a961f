#include "io/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <system_error>
#include <utility>

#include "core/errors.h"
#include "core/memory_limit.h"
#include "core/text_files.h"

namespace brook::io {
namespace {

StatusCode status_of(int error_number) {
  switch (error_number) {
    case ENOENT:
      return StatusCode::kNotFound;
    case EACCES:
    case EPERM:
    case EROFS:
      return StatusCode::kPermissionDenied;
    case EDQUOT:
    case EFBIG:
    case EMFILE:
    case ENFILE:
    case ENOMEM:
    case ENOSPC:
      return StatusCode::kResourceExhausted;
    case EEXIST:
    case EISDIR:
    case ENOTDIR:
      return StatusCode::kFailedPrecondition;
    case EINVAL:
    case ELOOP:
    case ENAMETOOLONG:
      return StatusCode::kInvalidArgument;
    default:
      return StatusCode::kUnknown;
  }
}

// The system would silently end the path at a zero byte.
const char* c_path(const std::string& path) {
  if (path.find('\0') != std::string::npos) {
    throw invalid_argument("the path that starts with '{}' holds a zero byte", path.c_str());
  }
  return path.c_str();
}

bool has_type(const std::string& path, mode_t type) {
  struct stat status{};
  return stat(c_path(path), &status) == 0 && (status.st_mode & S_IFMT) == type;
}

void move_file(const std::string& from, const std::string& to) {
  struct stat status{};
  if (stat(c_path(to), &status) == 0 && !S_ISREG(status.st_mode)) {
    throw failed_precondition("cannot replace '{}': it is not a regular file", to);
  }
  if (std::rename(c_path(from), to.c_str()) != 0) throw system_failure("write", to);
}

}  // namespace

// O_NONBLOCK, since opening a pipe would otherwise wait for a writer.
InputFile::InputFile(std::string path)
    : path_(std::move(path)), descriptor_(open(c_path(path_), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  if (descriptor_ < 0) throw system_failure("open", path_);
  struct stat status{};
  if (fstat(descriptor_, &status) != 0 || !S_ISREG(status.st_mode)) {
    close(descriptor_);
    throw failed_precondition("cannot read '{}': it is {}", path_,
                              S_ISDIR(status.st_mode) ? "a folder" : "not a regular file");
  }
  size_ = status.st_size;
}

InputFile::~InputFile() { close(descriptor_); }

void InputFile::read(int64_t offset, void* to, int64_t count) const {
  for (int64_t done = 0; done < count;) {
    const ssize_t got =
        pread(descriptor_, static_cast<char*>(to) + done, count - done, offset + done);
    if (got == 0) throw data_loss("'{}' ends early, after {} bytes", path_, offset + done);
    if (got < 0 && errno != EINTR) throw system_failure("read", path_);
    done += std::max<ssize_t>(got, 0);
  }
}

std::string InputFile::head(int64_t count) const {
  expect_heap(std::min(count, size_));
  std::string bytes(std::min(count, size_), '\0');
  read(0, bytes.data(), std::ssize(bytes));
  return bytes;
}

OutputFile::OutputFile(std::string path) : path_(std::move(path)) {
  create_folders(parent_folder(c_path(path_)));
  do {  // A process that was killed may have left a file of this name.
    temporary_path_ = temporary_sibling(path_);
    descriptor_ = open(temporary_path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  } while (descriptor_ < 0 && errno == EEXIST);
  if (descriptor_ < 0) throw system_failure("create", path_);
}

OutputFile::~OutputFile() {
  if (descriptor_ >= 0) close(descriptor_);
  unlink(temporary_path_.c_str());
}

void OutputFile::append(const void* data, size_t count) {
  for (size_t done = 0; done < count;) {
    const ssize_t put = write(descriptor_, static_cast<const char*>(data) + done, count - done);
    if (put < 0 && errno != EINTR) throw system_failure("write", path_);
    done += std::max<ssize_t>(put, 0);
  }
  size_ += static_cast<int64_t>(count);
}

const std::string& OutputFile::finish() {
  if (descriptor_ >= 0 && (fsync(descriptor_) != 0 || close(std::exchange(descriptor_, -1)) != 0)) {
    throw system_failure("write", path_);
  }
  return temporary_path_;
}

void OutputFile::commit() {
  move_file(finish(), path_);
  flush_folder(parent_folder(path_));
}

std::string read_file(const std::string& path) {
  const InputFile file(path);
  return file.head(file.size());
}

void write_file(const std::string& path, std::string_view bytes) {
  OutputFile file(path);
  file.append(bytes);
  file.commit();
}

void link_file(const std::string& from, const std::string& to) {
  const std::string temporary = temporary_sibling(to);
  const bool linked =
      link(c_path(from), c_path(temporary)) == 0 && std::rename(temporary.c_str(), c_path(to)) == 0;
  try_remove(temporary);
  if (!linked) copy_file(from, to);
}

Error system_failure(std::string_view action, const std::string& path, int error_number) {
  return {status_of(error_number), format("cannot {} '{}': {}", action, path,
                                          std::generic_category().message(error_number))};
}

std::string temporary_sibling(const std::string& path) {
  static std::atomic<uint64_t> count = 0;
  return join_path(parent_folder(path), format(".brook-{}-{}.tmp", getpid(), count++));
}

void flush_folder(const std::string& folder) {
  const int descriptor = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0) return;
  fsync(descriptor);
  close(descriptor);
}

void copy_file(const std::string& from, const std::string& to) {
  constexpr int64_t kPieceBytes = 1 << 20;
  const InputFile source(from);
  OutputFile copy(to);
  std::string piece;
  while (copy.size() < source.size()) {
    piece.resize(std::min(kPieceBytes, source.size() - copy.size()));
    source.read(copy.size(), piece.data(), std::ssize(piece));
    copy.append(piece);
  }
  copy.commit();
}

void create_folders(const std::string& path) {
  std::error_code failure;
  std::filesystem::create_directories(c_path(path), failure);
  if (failure) throw system_failure("create the folder", path, failure.value());
}

void try_remove(const std::string& path) { unlink(c_path(path)); }

void try_remove_folder(const std::string& path) { rmdir(c_path(path)); }

bool is_file(const std::string& path) { return has_type(path, S_IFREG); }

bool is_folder(const std::string& path) { return has_type(path, S_IFDIR); }

bool is_link(const std::string& path) {
  struct stat status{};
  return lstat(c_path(path), &status) == 0 && S_ISLNK(status.st_mode);
}

std::string join_path(std::string_view folder, std::string_view name) {
  return format(folder.empty() || folder.ends_with('/') ? "{}{}" : "{}/{}", folder, name);
}

std::string parent_folder(const std::string& path) {
  const size_t slash = path.rfind('/');
  return slash == std::string::npos ? "." : path.substr(0, std::max<size_t>(slash, 1));
}

std::string resolve_path(const std::string& path) {
  std::error_code failure;
  std::filesystem::path resolved = std::filesystem::absolute(c_path(path), failure);
  // A ".." after a folder that does not exist would hide the links that follow it.
  const size_t last_up = (resolved.string() + "/").rfind("/../");
  if (last_up != std::string::npos && !is_folder(resolved.string().substr(0, last_up + 1))) {
    throw system_failure("resolve", path, ENOENT);
  }
  if (!failure) resolved = std::filesystem::weakly_canonical(resolved, failure);
  if (failure) throw system_failure("resolve", path, failure.value());
  return resolved.string();
}

std::string explain_content(std::string_view head, std::string_view fallback) {
  if (head.empty()) return "it is empty";
  if (head.starts_with("\x89HDF") || head.starts_with("PK\3\4")) {
    return format("it is {}; unpack it or, if it is a Keras model, convert it with model.export()",
                  head[0] == 'P' ? "a zip archive" : "an HDF5 file");
  }
  if (head.starts_with("\x1f\x8b")) return "it is compressed with gzip; unpack it first";
  if (head.size() >= 8 && head.substr(4, 4) == "TFL3") return "it is a TensorFlow Lite model";

  if (is_utf16(head)) return std::string(kSaveAsUtf8);

  std::string_view text = without_bom(head);
  text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
  std::string start(text.substr(0, 32));
  for (char& c : start) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  if (start.starts_with("version https://git-lfs")) {
    return "it is a Git LFS pointer; fetch the real file with `git lfs pull`";
  }
  if (start.starts_with("<!doctype") || start.starts_with("<html") || start.starts_with("<?xml")) {
    return "it is an HTML or XML page, as a failed download leaves; download the raw file again";
  }
  return std::string(fallback);
}

Error damaged_file(const std::string& path, std::string_view format, std::string_view cause) {
  return data_loss("cannot read '{}' as {}: {}", path, format,
                   explain_content(InputFile(path).head(256), cause));
}

}  // namespace brook::io
