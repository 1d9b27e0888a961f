#pragma once

// The values of variables in TensorFlow's checkpoint format, matched by their path in a tree of
// modules (`Checkpoint`) or by their names (`Saver`).
//
// A save is atomic: after a kill or a full disk, the prefix holds the earlier checkpoint or the new
// one, whole. A restore that throws has changed no variable. Wherever a `path` is read, it may be a
// prefix ("run/ckpt-3"), one of its files, or a folder, which stands for its latest checkpoint.

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "brook/module.h"

namespace brook {

namespace v1 {
class Session;
}

/// What a restore has matched so far. Copies share that.
class BROOK_API RestoreStatus {
 public:
  /// The keys of the checkpoint that no variable has taken.
  std::vector<std::string> unused() const;
  /// The paths of the variables that the checkpoint gave no value.
  std::vector<std::string> unrestored() const;

  /// Throws `kFailedPrecondition` unless `unrestored()` is empty.
  void assert_existing_objects_matched() const;
  /// Throws `kFailedPrecondition` unless both lists are empty.
  void assert_consumed() const;

  /// The representation, for the library's own use.
  struct Impl;
  RestoreStatus(std::shared_ptr<Impl> impl, const Module& root);

 private:
  std::shared_ptr<Impl> impl_;
  Module root_;
};

/// Writes the variables that `root` holds, each under the path of names that leads to it.
BROOK_API void save_variables(const std::string& prefix, const Module& root);

/// Assigns to each variable of `root` the value that was saved at its path. A variable or module
/// that is added later, as by a layer's first call or an optimizer's first step, is restored then.
///
/// Throws `kNotFound` if there is no checkpoint, `kDataLoss` if it is damaged, and
/// `kInvalidArgument` if a value has another dtype or shape than its variable.
BROOK_API RestoreStatus restore_variables(const std::string& path, const Module& root);

/// The prefix of the checkpoint that was last saved in `folder`; empty if there is none.
BROOK_API std::string latest_checkpoint(const std::string& folder);

struct CheckpointOptions {
  /// If positive, saving "ckpt-7" removes all but the last this many of the checkpoints "ckpt-N"
  /// that the folder's list names. Those of other names stay.
  int keep = 0;
};

/// Numbered checkpoints of some modules and variables, as `tf.train.Checkpoint` writes them.
///
///     Checkpoint checkpoint({.keep = 3});
///     checkpoint.add("model", model);
///     checkpoint.add("optimizer", adam);
///     if (!latest_checkpoint("run").empty()) checkpoint.restore("run");
///     ...
///     checkpoint.save("run/ckpt");  // run/ckpt-1, then run/ckpt-2
class BROOK_API Checkpoint : public Module {
 public:
  explicit Checkpoint(const CheckpointOptions& options = {});

  /// Counts the save in its variable "save_counter", writes "prefix-N", and names that as the
  /// latest in the folder's file `checkpoint`. Returns "prefix-N".
  std::string save(const std::string& prefix) const;
  /// As `restore_variables`. The count of saves goes on from that checkpoint's.
  RestoreStatus restore(const std::string& path) const;

 private:
  CheckpointOptions options_;
};

/// Saves and restores variables by name, as `tf.compat.v1.train.Saver` does. A tensor may be saved
/// whole or in any parts, and restored whole or in any others.
class BROOK_API Saver {
 public:
  explicit Saver(const CheckpointOptions& options = {});
  /// Each variable under its own name, and each part under that of its whole.
  explicit Saver(const std::vector<Variable>& variables, const CheckpointOptions& options = {});

  /// A part of a partitioned variable becomes its slice of the tensor `name`. Throws
  /// `kInvalidArgument` if `name` is taken by another variable, unless both are parts.
  void add(const std::string& name, const Variable& variable);

  /// Also names `prefix` as the latest in the folder's file `checkpoint`. The variables of a
  /// `v1::Graph` need the `session` that holds their values.
  void save(const std::string& prefix, const v1::Session* session = nullptr) const;
  /// Throws `kNotFound` for a name that the checkpoint lacks, and as `restore_variables` does.
  void restore(const std::string& path, const v1::Session* session = nullptr) const;

 private:
  std::vector<std::pair<std::string, Variable>> entries_;
  CheckpointOptions options_;
};

}  // namespace brook
