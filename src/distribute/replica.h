#pragma once

// A thread's place in a strategy: in its scope, or as one of its replicas.

#include <memory>
#include <string>

#include "api/distribution.h"
#include "brook/distribute.h"
#include "distribute/turns.h"

namespace brook::distribute {

class Job;

// Either there are several local replicas, or there is a job; never both.
struct Strategy::Impl {
  int num_local = 1;
  int count = 1;
  int first = 0;
  Job* job = nullptr;
  int64_t bucket_bytes = 0;
};

class Replica final : public Distribution {
 public:
  // In a scope.
  explicit Replica(std::shared_ptr<const Strategy::Impl> strategy)
      : strategy_(std::move(strategy)) {}
  // In `run`. `turns` is null if there is one local replica.
  Replica(std::shared_ptr<const Strategy::Impl> strategy, int index, Turns* turns)
      : strategy_(std::move(strategy)), index_(index), turns_(turns) {}

  // Null outside `run`.
  static Replica* running();

  const Strategy::Impl& strategy() const { return *strategy_; }
  int id() const { return strategy_->first + index_; }

  // As Turns::meet. `merge` runs in the strategy's scope.
  Offer meet(std::string what, Offer offer, Turns::Merge merge);

  void mirror(const Variable& variable) override;
  int num_peers() const override { return index_ < 0 ? 1 : strategy_->count; }
  Tensor sum(const Tensor& x) override;
  void change(const Variable& variable, const Operand& value, bool is_scatter,
              const Assign& assign) override;
  void update(const std::vector<Gradient>& gradients, const std::vector<Variable>& variables,
              const Apply& apply) override;
  void minimize(GradientTape& tape, const Tensor& loss, const std::vector<Variable>& variables,
                const Apply& apply) override;

 private:
  void require_mirrored(const std::vector<Variable>& variables) const;
  // `gradients` are already summed over the processes.
  void apply_once(const std::vector<Gradient>& gradients, const Apply& apply);

  std::shared_ptr<const Strategy::Impl> strategy_;
  int index_ = -1;
  Turns* turns_ = nullptr;
};

}  // namespace brook::distribute
