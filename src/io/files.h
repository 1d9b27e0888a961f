#pragma once

// Files and paths. A path is taken literally, whatever its characters. Every error names the path.

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "brook/error.h"

namespace brook::io {

// A regular file, open for reading. Any number of threads may read at once.
class InputFile {
 public:
  // Throws kNotFound, kPermissionDenied, or kFailedPrecondition for a folder, pipe or device.
  explicit InputFile(std::string path);
  ~InputFile();
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;

  const std::string& path() const { return path_; }
  int64_t size() const { return size_; }
  // Throws kDataLoss if the file ends early.
  void read(int64_t offset, void* to, int64_t count) const;
  // The first `count` bytes, or all if there are fewer.
  std::string head(int64_t count) const;

 private:
  std::string path_;
  int descriptor_;
  int64_t size_ = 0;
};

// A new file that has a temporary name, next to `path`, until it is whole. It is removed with this
// object unless it was moved away. Creates the folders above it.
class OutputFile {
 public:
  explicit OutputFile(std::string path);
  ~OutputFile();
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;

  int64_t size() const { return size_; }
  void append(const void* data, size_t count);
  void append(std::string_view bytes) { append(bytes.data(), bytes.size()); }
  // Flushes the file to the disk, and returns its temporary path.
  const std::string& finish();
  // Finishes the file, and replaces what is at `path` in one step.
  void commit();

 private:
  std::string path_;
  std::string temporary_path_;
  int descriptor_ = -1;
  int64_t size_ = 0;
};

std::string read_file(const std::string& path);
// Readers see the old file or the new one, never a part.
void write_file(const std::string& path, std::string_view bytes);
// Makes `to` a second name of `from`, in one step; or a copy, where the file system has no links.
void link_file(const std::string& from, const std::string& to);
void copy_file(const std::string& from, const std::string& to);
// Creates a folder and those above it, as far as they are missing.
void create_folders(const std::string& path);
// So that the new names in a folder survive a loss of power. Not every file system can do this.
void flush_folder(const std::string& folder);
// A name in the folder of `path` that no other thread or process is using.
std::string temporary_sibling(const std::string& path);
// These remove a file, and an empty folder, if they can.
void try_remove(const std::string& path);
void try_remove_folder(const std::string& path);

bool is_file(const std::string& path);
bool is_folder(const std::string& path);
bool is_link(const std::string& path);
// `name` inside `folder`, even if it starts with a slash.
std::string join_path(std::string_view folder, std::string_view name);
// The folder that holds `path`; "." if it names none.
std::string parent_folder(const std::string& path);
// `path` from the root, with links and ".." resolved as far as it exists.
std::string resolve_path(const std::string& path);

// What bytes that start with `head` are, if they are something that is often mistaken for a model:
// "it is empty", "it is a Git LFS pointer; ...". Otherwise `fallback`.
std::string explain_content(std::string_view head, std::string_view fallback);

// "cannot `action` 'path': ...", with the status that suits the system's error.
Error system_failure(std::string_view action, const std::string& path, int error_number = errno);

// kDataLoss for a file that cannot be read as `format`. `cause` stands unless the file's first
// bytes tell a better one.
Error damaged_file(const std::string& path, std::string_view format, std::string_view cause);

}  // namespace brook::io
