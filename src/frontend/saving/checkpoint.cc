// Checkpoints by object path.

#include "brook/checkpoint.h"

#include <algorithm>
#include <mutex>
#include <set>
#include <utility>

#include "api/distribution.h"
#include "core/errors.h"
#include "frontend/saving/object_tree.h"
#include "frontend/saving/stored_variables.h"
#include "graph/apply.h"
#include "graph/trace.h"

namespace brook {

// The modules that wait for members hold this, so it must hold no module.
struct RestoreStatus::Impl {
  explicit Impl(std::string prefix)
      : reader(std::move(prefix)), objects(io::read_objects(reader)) {}

  const io::CheckpointReader reader;
  const std::vector<io::CheckpointObject> objects;
  std::mutex mutex;
  std::set<std::string> used_keys;
  // Each variable is held, so that no other gets its key.
  std::unordered_map<TensorKey, Variable, TensorKey::Hash> restored;
};

namespace {

constexpr std::string_view kSaveCounter = "save_counter";

// Matches a part of a tree with the checkpoint and reads the values, before it changes anything.
class Restoration {
 public:
  explicit Restoration(std::shared_ptr<RestoreStatus::Impl> status) : status_(std::move(status)) {}

  void restore(const Module::Member& member, int object) {
    pending_.emplace_back(member, object);
    while (!pending_.empty()) {
      const auto [next, saved] = std::move(pending_.back());
      pending_.pop_back();
      next.module ? match(*next.module, saved) : read(next.variable, saved);
    }
    commit();
  }

 private:
  // The saved objects that a module has no member for yet, by name.
  using Awaited = std::map<std::string, int>;
  struct Assignment {
    Variable variable;
    VariableCell* cell;
    std::string key;
    Value value;
  };

  void match(const Module& module, int object) {
    if (!seen_.emplace(module.id(), object).second) return;
    Awaited awaited;
    for (const io::ObjectEdge& child : status_->objects[object].children) {
      if (std::optional<Module::Member> member = module.find(child.name)) {
        pending_.emplace_back(std::move(*member), child.object);
      } else {
        awaited.emplace(child.name, child.object);
      }
    }
    modules_.emplace_back(module, std::move(awaited));
  }

  void read(const Variable& variable, int object) {
    const auto& keys = status_->objects[object].keys;
    const auto found = keys.find(io::kVariableValue);
    if (found == keys.end()) return;
    const std::string& key = found->second;
    const io::CheckpointEntry& entry = status_->reader.entry(key);
    check_fit(variable, key, entry.dtype, entry.shape);
    assignments_.push_back({variable, &cell_of(variable), key, status_->reader.read(key)});
  }

  void commit() {
    for (auto& [module, awaited] : modules_) {
      module.observe(awaited.empty() ? nullptr : observer(std::move(awaited)));
    }
    const std::scoped_lock lock(status_->mutex);
    for (Assignment& assignment : assignments_) {
      assignment.cell->assign(std::move(assignment.value));
      status_->used_keys.insert(assignment.key);
      status_->restored.emplace(assignment.variable.unwatched_handle(), assignment.variable);
    }
  }

  // Restores the first member that gets each name.
  Module::Observer observer(Awaited names) const {
    return [status = status_,
            awaited = std::make_shared<Awaited>(std::move(names))](const Module::Member& member) {
      const auto entry = [&] {
        const std::scoped_lock lock(status->mutex);
        return awaited->extract(member.name);
      }();
      if (!entry.empty()) Restoration(status).restore(member, entry.mapped());
    };
  }

  std::shared_ptr<RestoreStatus::Impl> status_;
  std::vector<std::pair<Module::Member, int>> pending_;
  std::set<std::pair<const void*, int>> seen_;
  std::vector<std::pair<Module, Awaited>> modules_;
  std::vector<Assignment> assignments_;
};

void require_none(const std::vector<std::string>& names, std::string_view problem) {
  constexpr size_t kMostShown = 10;
  if (names.empty()) return;
  const std::span<const std::string> shown(names.data(), std::min(names.size(), kMostShown));
  throw failed_precondition("{}: {}{}", problem, shown,
                            shown.size() < names.size() ? format(", {} in all", names.size()) : "");
}

Variable save_counter(const Module& checkpoint) {
  const std::string name(kSaveCounter);
  if (const auto member = checkpoint.find(name)) return member->variable;
  const EagerScope eager;
  const Distribution::Use unmirrored(nullptr);
  return checkpoint.add(name, Variable(tensor(int64_t{0}), {.name = name, .trainable = false}));
}

}  // namespace

RestoreStatus::RestoreStatus(std::shared_ptr<Impl> impl, const Module& root)
    : impl_(std::move(impl)), root_(root) {}

std::vector<std::string> RestoreStatus::unused() const {
  const std::scoped_lock lock(impl_->mutex);
  std::vector<std::string> keys;
  for (const io::CheckpointObject& object : impl_->objects) {
    for (const auto& [attribute, key] : object.keys) {
      // Keras once saved a description of each layer, which nothing reads back.
      if (attribute != "OBJECT_CONFIG_JSON" && !impl_->used_keys.contains(key)) keys.push_back(key);
    }
  }
  return keys;
}

std::vector<std::string> RestoreStatus::unrestored() const {
  const std::vector<Module::Member> members = root_.named_variables();
  const std::scoped_lock lock(impl_->mutex);
  std::vector<std::string> paths;
  for (const Module::Member& member : members) {
    if (member.name == kSaveCounter) continue;
    if (!impl_->restored.contains(member.variable.unwatched_handle())) paths.push_back(member.name);
  }
  return paths;
}

void RestoreStatus::assert_existing_objects_matched() const {
  require_none(unrestored(), format("the checkpoint '{}' has no values for the variables at",
                                    impl_->reader.prefix()));
}

void RestoreStatus::assert_consumed() const {
  assert_existing_objects_matched();
  require_none(unused(), format("no variables have taken these values of the checkpoint '{}'",
                                impl_->reader.prefix()));
}

void save_variables(const std::string& prefix, const Module& root) {
  ObjectTree(root).write_checkpoint(prefix);
}

RestoreStatus restore_variables(const std::string& path, const Module& root) {
  const auto status = std::make_shared<RestoreStatus::Impl>(checkpoint_prefix(path));
  if (status->objects.empty()) {
    throw invalid_argument("the checkpoint '{}' was saved by name, not by path; use a Saver",
                           status->reader.prefix());
  }
  status->reader.open_shards();
  Restoration(status).restore({.module = root}, 0);
  return {status, root};
}

std::string latest_checkpoint(const std::string& folder) {
  const std::string state = io::join_path(folder, "checkpoint");
  const std::string prefix = io::is_file(state) ? io::find_checkpoint(state) : "";
  return !prefix.empty() && io::is_file(io::index_path(prefix)) ? prefix : "";
}

Checkpoint::Checkpoint(const CheckpointOptions& options) : options_(options) {}

std::string Checkpoint::save(const std::string& prefix) const {
  VariableCell& counter = cell_of(save_counter(*this));
  const Value before = counter.read();
  const int64_t number = to_tensor(before).item<int64_t>() + 1;
  std::string numbered = format("{}-{}", prefix, number);
  counter.assign(Value::scalar(number));
  if (std::ranges::any_of(variables(), is_saved_elsewhere)) return numbered;
  try {
    save_variables(numbered, *this);
    io::record_checkpoint(numbered, options_.keep);
  } catch (const Error&) {
    counter.assign(before);
    throw;
  }
  return numbered;
}

RestoreStatus Checkpoint::restore(const std::string& path) const {
  save_counter(*this);
  return restore_variables(path, *this);
}

}  // namespace brook
