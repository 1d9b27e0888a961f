#pragma once

// Where variables, losses, optimizers and checkpoints meet a distribution strategy. The layer
// `distribute` implements it.

#include <functional>
#include <utility>
#include <vector>

#include "brook/gradient.h"
#include "brook/variable.h"

namespace brook {

class GradientTape;

// A strategy's scope, or one of its replicas.
class Distribution {
 public:
  using Assign = std::function<void(const Operand&)>;
  using Apply = std::function<void(const std::vector<Gradient>&)>;

  // Null outside all strategies.
  static Distribution* current() { return current_; }
  // Null unless this thread runs one replica among several.
  static Distribution* replica() {
    return current_ != nullptr && current_->num_peers() > 1 ? current_ : nullptr;
  }
  // Makes `distribution`, which may be null, the current one while it lives.
  class Use {
   public:
    explicit Use(Distribution* distribution) : outer_(std::exchange(current_, distribution)) {}
    ~Use() { current_ = outer_; }
    Use(const Use&) = delete;
    Use& operator=(const Use&) = delete;

   private:
    Distribution* outer_;
  };

  // Makes a new variable a mirrored one.
  virtual void mirror(const Variable& variable) = 0;
  // The replicas that run the same code as this thread, itself among them; 1 in a scope.
  virtual int num_peers() const = 0;

  // The rest is for replicas, which must all call it. A callback runs once in each process.
  virtual Tensor sum(const Tensor& x) = 0;
  // Calls `assign` with the aggregate of the replicas' values, if `variable` is mirrored.
  virtual void change(const Variable& variable, const Operand& value, bool is_scatter,
                      const Assign& assign) = 0;
  // Calls `apply` with the sums of the replicas' gradients.
  virtual void update(const std::vector<Gradient>& gradients,
                      const std::vector<Variable>& variables, const Apply& apply) = 0;
  // The same, but sends gradients while `tape` computes the others.
  virtual void minimize(GradientTape& tape, const Tensor& loss,
                        const std::vector<Variable>& variables, const Apply& apply) = 0;

 protected:
  ~Distribution() = default;

 private:
  static inline thread_local Distribution* current_ = nullptr;
};

// Whether `variable` mirrors one in another process, which is the one to save it. Defined by the
// layer `distribute`.
bool is_saved_elsewhere(const Variable& variable);

}  // namespace brook
