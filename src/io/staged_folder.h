#pragma once

#include <string>

#include "core/function_ref.h"

namespace brook::io {

// New files for a folder, which are written elsewhere and then take effect together. Without
// `commit`, nothing is left behind.
class StagedFolder {
 public:
  // Creates the folders above `target`. Throws kFailedPrecondition if that is a file.
  explicit StagedFolder(const std::string& target);
  ~StagedFolder();
  StagedFolder(const StagedFolder&) = delete;
  StagedFolder& operator=(const StagedFolder&) = delete;

  // Where to write the files.
  const std::string& path() const { return path_; }

  // Puts the files in the target, in place of those of the same names. All others stay, unless
  // their name within the target `is_obsolete`.
  //
  // That is one step: the files that stay get a second name in the staged folder, and the two
  // folders are exchanged. A file system that cannot exchange them takes two renames. A target that
  // must not move (a mount point, a folder with the working directory in it, or one whose parent is
  // read-only) has its files replaced one by one, each atomically, those at the top last.
  void commit(FunctionRef<bool(const std::string& name)> is_obsolete);

 private:
  std::string target_;
  std::string path_;
  bool is_inside_target_ = false;
  bool may_remove_ = true;  // False once `path_` may hold the only name of a user's file.
};

}  // namespace brook::io
