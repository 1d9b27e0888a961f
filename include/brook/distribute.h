#pragma once

// One program on several replicas, in one process or on the ranks of an MPI job.
// docs/distributed.md is a guide.

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <type_traits>
#include <vector>

#include "brook/dataset.h"

namespace brook::distribute {

enum class ReduceOp { kSum, kMean };

/// A value for each replica of this process.
template <class T>
struct PerReplica {
  std::vector<T> values;
};

/// The replica on which `Strategy::run` has called a function; elsewhere, replica 0 of 1.
///
/// All replicas must reach the same collectives in the same order. These are differentiable: a
/// replica's tape gives the gradient of the sum of all replicas' targets.
class BROOK_API ReplicaContext {
 public:
  static ReplicaContext current();

  /// From 0, among the replicas of all processes.
  int id() const { return id_; }
  int count() const { return count_; }

  /// Combines each tensor of `value` over all replicas.
  template <Structured T>
  static T all_reduce(ReduceOp op, const T& value) {
    return map_tensors([op](const Tensor& x) { return all_reduce(op, x); }, value);
  }
  static Tensor all_reduce(ReduceOp op, const Tensor& x);
  /// Joins the replicas' tensors along `axis`, in which alone they may differ.
  static Tensor all_gather(const Tensor& x, int axis = 0);

 private:
  int id_ = 0;
  int count_ = 1;
};

/// How the replicas' values become one, when they assign to a mirrored variable.
enum class Aggregation { kMean, kSum, kFirst };

/// Runs functions on replicas, and combines their results. Copies are the same strategy. Every
/// process must make the same calls in the same order, from one thread at a time.
///
/// When a replica throws, or disagrees with the others about a collective, they all throw an error
/// that names it. After a rank has thrown out of `run`, its job can only end.
class BROOK_API Strategy {
 public:
  /// Variables that are made on this thread while it lives, or in `run`, are mirrored: they start
  /// with the value that replica 0 gave them, and stay the same on all replicas.
  class BROOK_API Scope {
   public:
    explicit Scope(const Strategy& strategy);
    ~Scope();
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;

   private:
    struct State;
    std::unique_ptr<State> state_;
  };
  [[nodiscard]] Scope scope() const { return Scope(*this); }
  /// By default, the mean for a floating-point variable and the first for any other. Throws
  /// `kInvalidArgument` unless this strategy mirrors `variable`.
  void set_aggregation(const Variable& variable, Aggregation aggregation) const;

  int num_replicas() const;
  int num_local_replicas() const;
  /// The id of the first replica of this process: its MPI rank.
  int first_replica() const;
  bool is_chief() const { return first_replica() == 0; }
  /// All that this process has sent to others.
  int64_t bytes_sent() const;

  /// Calls `function` for each local replica, eagerly or in a trace, and returns the results as a
  /// `PerReplica`. A replica gets its own part of a `PerReplica` argument, and any other as it is.
  template <class F, class... Args>
  auto run(const F& function, const Args&... arguments) const {
    using Result = std::decay_t<decltype(function(part(arguments, 0)...))>;
    if constexpr (std::is_void_v<Result>) {
      run_each([&]([[maybe_unused]] int i) { function(part(arguments, i)...); });
    } else {
      std::vector<std::optional<Result>> slots(num_local_replicas());
      run_each([&]([[maybe_unused]] int i) { slots[i].emplace(function(part(arguments, i)...)); });
      PerReplica<Result> results;
      for (std::optional<Result>& slot : slots) results.values.push_back(std::move(*slot));
      return results;
    }
  }
  /// The same without types: `function` gets the index of the replica in this process.
  void run_each(const std::function<void(int)>& function) const;

  /// Combines each tensor over all replicas, and also along `axis` if that is given. The mean then
  /// counts each element once, however unevenly they are spread.
  template <Structured T>
  T reduce(ReduceOp op, const PerReplica<T>& value, std::optional<int> axis = {}) const {
    return from_tree<T>(reduce_parts(op, to_tree(value.values), axis));
  }
  /// Joins each tensor along `axis`, in the order of the replicas. Every process gets the whole.
  template <Structured T>
  T gather(const PerReplica<T>& value, int axis = 0) const {
    return from_tree<T>(gather_parts(to_tree(value.values), axis));
  }
  /// Returns when every process has called it.
  void barrier() const;

  /// Splits each batch between the replicas; a part of a short batch may have no rows. Every
  /// process reads all of `batches`, which must give each the same: give a shuffle its seed.
  template <Structured T>
  Dataset<PerReplica<T>> distribute(const Dataset<T>& batches) const {
    return Dataset<PerReplica<T>>(split_batches(batches.trees()));
  }
  /// Has each replica read only its own batches, from `make(id)`. One that runs out gets batches of
  /// no rows until all have.
  template <std::invocable<int> F>
  auto distribute(const F& make) const {
    using T = std::decay_t<decltype(*make(0).begin())>;
    return Dataset<PerReplica<T>>(join_datasets([&](int id) { return make(id).trees(); }));
  }

  /// The same without types: a per-replica value is a tuple.
  Tree reduce_parts(ReduceOp op, const Tree& parts, std::optional<int> axis) const;
  Tree gather_parts(const Tree& parts, int axis) const;
  TreeDataset split_batches(const TreeDataset& batches) const;
  TreeDataset join_datasets(const std::function<TreeDataset(int)>& make) const;

  /// The representation, for the library's own use.
  struct Impl;

 protected:
  explicit Strategy(std::shared_ptr<const Impl> impl) : impl_(std::move(impl)) {}

 private:
  void require_parts(size_t count) const;
  template <class T>
  const T& part(const T& shared, int) const {
    return shared;
  }
  template <class T>
  decltype(auto) part(const PerReplica<T>& own, int index) const {
    require_parts(own.values.size());
    return own.values[index];
  }

  std::shared_ptr<const Impl> impl_;
};

/// Replicas in this process. They share one copy of each variable and take turns, from one
/// collective to the next, so each op has all cores and a run repeats exactly.
class BROOK_API MirroredStrategy : public Strategy {
 public:
  explicit MirroredStrategy(int replicas);
};

struct MultiWorkerOptions {
  /// How long to wait for another rank before throwing `kDeadlineExceeded`.
  std::chrono::milliseconds timeout = std::chrono::minutes(10);
  /// Gradients are sent as soon as the backward pass has computed this many bytes of them.
  int64_t bucket_bytes = 1 << 20;
};

/// One replica for each rank of the MPI job, or a single one if no launcher started this process.
/// Ranks on one host divide its cores. Throws `kFailedPrecondition` if a launcher started several
/// ranks but libbrook_mpi.so cannot be loaded.
class BROOK_API MultiWorkerMirroredStrategy : public Strategy {
 public:
  explicit MultiWorkerMirroredStrategy(const MultiWorkerOptions& options = {});
};

}  // namespace brook::distribute

template <brook::Structured T>
struct brook::TreeTraits<brook::distribute::PerReplica<T>> {
  using Parts = TreeTraits<std::vector<T>>;
  static Tree to_tree(const distribute::PerReplica<T>& value) {
    return Parts::to_tree(value.values);
  }
  static bool fits(const Tree& tree) { return Parts::fits(tree); }
  static distribute::PerReplica<T> from_tree(const Tree& tree) { return {Parts::from_tree(tree)}; }
};
