#include "io/staged_folder.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <set>
#include <vector>

#include "core/errors.h"
#include "io/files.h"

namespace brook::io {
namespace {

namespace fs = std::filesystem;
using NameTest = FunctionRef<bool(const std::string&)>;

// What a folder holds at any depth, by names within it. Links are not followed.
struct Listing {
  std::vector<std::string> folders;  // Each before those inside it.
  std::vector<std::string> files;    // And whatever else is not a folder.
};

Listing list(const std::string& folder) {
  Listing listing;
  std::error_code failure;
  for (fs::recursive_directory_iterator entry(folder, failure), end; !failure && entry != end;
       entry.increment(failure)) {
    std::error_code gone;
    (fs::is_directory(entry->symlink_status(gone)) ? listing.folders : listing.files)
        .push_back(entry->path().string().substr(folder.size() + 1));
  }
  if (failure) throw system_failure("list", folder, failure.value());
  return listing;
}

bool is_movable(const std::string& folder) {
  struct statx status{};
  if (statx(AT_FDCWD, folder.c_str(), 0, STATX_TYPE, &status) != 0) return true;  // It is new.
  struct statx above{};
  statx(AT_FDCWD, parent_folder(folder).c_str(), 0, STATX_TYPE, &above);
  const bool is_mounted = (status.stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0 ||
                          status.stx_dev_major != above.stx_dev_major ||
                          status.stx_dev_minor != above.stx_dev_minor;
  std::error_code failure;
  const std::string working = join_path(fs::current_path(failure).string(), "");
  return !is_mounted && !working.starts_with(join_path(folder, "")) &&
         access(parent_folder(folder).c_str(), W_OK) == 0;
}

void make_folder_like(const std::string& original, const std::string& copy) {
  create_folders(copy);
  struct stat status{};
  if (stat(original.c_str(), &status) == 0) chmod(copy.c_str(), status.st_mode | S_IRWXU);
}

bool is_same_file(const std::string& a, const std::string& b) {
  struct stat first{};
  struct stat second{};
  return lstat(a.c_str(), &first) == 0 && lstat(b.c_str(), &second) == 0 &&
         first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

// Whether each file that stays has a second name in `staged` now.
bool share_files(const std::string& target, const std::string& staged, NameTest goes) {
  const Listing old = list(target);
  make_folder_like(target, staged);
  for (const std::string& name : old.folders) {
    make_folder_like(join_path(target, name), join_path(staged, name));
  }
  return std::ranges::all_of(old.files, [&](const std::string& name) {
    return goes(name) ||
           link(join_path(target, name).c_str(), join_path(staged, name).c_str()) == 0;
  });
}

void swap_folders(const std::string& staged, const std::string& target) {
  if (renameat2(AT_FDCWD, staged.c_str(), AT_FDCWD, target.c_str(), RENAME_EXCHANGE) == 0) return;
  if (errno != EINVAL && errno != ENOSYS && errno != EOPNOTSUPP) {
    throw system_failure("replace", target, errno);
  }
  const std::string aside = staged + ".old";
  if (std::rename(target.c_str(), aside.c_str()) != 0) {
    throw system_failure("replace", target, errno);
  }
  if (std::rename(staged.c_str(), target.c_str()) != 0) {
    const int cause = errno;
    std::rename(aside.c_str(), target.c_str());
    throw system_failure("replace", target, cause);
  }
  std::rename(aside.c_str(), staged.c_str());
}

// Removes the folder that was the target. A file that came there meanwhile moves to the new one.
void dissolve(const std::string& old, const std::string& target, NameTest goes) {
  const Listing listing = list(old);
  for (const std::string& name : listing.files) {
    const std::string from = join_path(old, name);
    const std::string to = join_path(target, name);
    if (goes(name) || is_same_file(from, to)) {
      try_remove(from);
    } else {
      create_folders(parent_folder(to));
      std::rename(from.c_str(), to.c_str());
    }
  }
  std::for_each(listing.folders.rbegin(), listing.folders.rend(),
                [&](const std::string& name) { try_remove_folder(join_path(old, name)); });
  try_remove_folder(old);
}

void replace_one_by_one(const std::string& staged, std::vector<std::string> names,
                        const std::string& target, NameTest is_obsolete) {
  std::ranges::sort(names);
  std::ranges::stable_partition(
      names, [](const std::string& name) { return name.find('/') != std::string::npos; });
  for (const std::string& name : names) {
    create_folders(parent_folder(join_path(target, name)));
    link_file(join_path(staged, name), join_path(target, name));
  }
  for (const std::string& name : list(target).files) {
    if (is_obsolete(name) && std::ranges::find(names, name) == names.end()) {
      try_remove(join_path(target, name));
    }
  }
}

}  // namespace

StagedFolder::StagedFolder(const std::string& target) {
  if (target.empty()) throw invalid_argument("the path of the folder to write is empty");
  target_ = resolve_path(target);
  while (target_.size() > 1 && target_.ends_with('/')) target_.pop_back();
  if (is_file(target_)) {
    throw failed_precondition("cannot write the folder '{}': a file has that name", target);
  }
  create_folders(parent_folder(target_));
  is_inside_target_ = !is_movable(target_);
  int result = 0;
  do {  // A process that was killed may have left a folder of this name.
    path_ = temporary_sibling(is_inside_target_ ? join_path(target_, "") : target_);
    result = mkdir(path_.c_str(), 0777);
  } while (result != 0 && errno == EEXIST);
  if (result != 0) throw system_failure("create", target, errno);
}

StagedFolder::~StagedFolder() {
  std::error_code ignored;
  if (may_remove_) fs::remove_all(path_, ignored);
}

void StagedFolder::commit(NameTest is_obsolete) {
  if (!is_folder(target_)) {
    if (std::rename(path_.c_str(), target_.c_str()) != 0) {
      throw system_failure("create", target_, errno);
    }
    return flush_folder(parent_folder(target_));
  }
  const std::vector<std::string> names = list(path_).files;
  const std::set<std::string> is_new(names.begin(), names.end());
  const auto goes = [&](const std::string& name) {
    return is_new.contains(name) || is_obsolete(name);
  };
  if (is_inside_target_ || !share_files(target_, path_, goes)) {
    return replace_one_by_one(path_, names, target_, is_obsolete);
  }
  flush_folder(path_);
  swap_folders(path_, target_);
  may_remove_ = false;
  flush_folder(parent_folder(target_));
  dissolve(path_, target_, goes);
}

}  // namespace brook::io
