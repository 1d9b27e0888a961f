#include "distribute/replica.h"

#include <algorithm>
#include <utility>

#include "brook/array.h"
#include "brook/gradients.h"
#include "brook/math.h"
#include "core/errors.h"
#include "distribute/collectives.h"
#include "distribute/gradient_sum.h"
#include "distribute/mirrors.h"

namespace brook::distribute {

Replica* Replica::running() {
  auto* const replica = static_cast<Replica*>(current());
  return replica != nullptr && replica->index_ >= 0 ? replica : nullptr;
}

Offer Replica::meet(std::string what, Offer offer, Turns::Merge merge) {
  const auto merge_in_scope = [&](std::vector<Offer>& offers) {
    Replica scope(strategy_);
    const Use use(&scope);
    merge(offers);
  };
  if (turns_ != nullptr) {
    return turns_->meet(index_, std::move(what), std::move(offer), merge_in_scope);
  }
  std::vector<Offer> offers = {std::move(offer)};
  merge_in_scope(offers);
  return offers[0];
}

void Replica::mirror(const Variable& variable) { add_mirror(variable, strategy_); }

Tensor Replica::sum(const Tensor& x) { return collect(Exchange::kSum, x); }

void Replica::change(const Variable& variable, const Operand& value, bool is_scatter,
                     const Assign& assign) {
  const std::optional<Aggregation> aggregation = aggregation_of(variable, *strategy_);
  if (!aggregation) return assign(value);
  if (is_scatter) {
    throw unimplemented(
        "a replica cannot scatter into the mirrored variable '{}'; return the rows from `run`, "
        "gather them and scatter there",
        variable.name());
  }
  const std::string what = format("values for '{}'", variable.name());
  meet("an exchange of " + what, {value.tensor(variable.dtype())}, [&](std::vector<Offer>& offers) {
    const Exchange how = aggregation == Aggregation::kFirst ? Exchange::kFirst : Exchange::kSum;
    const Tensor all = exchange_parts(*strategy_, how, column(offers, 0), {}, what)[0];
    assign({aggregation == Aggregation::kMean ? divided(all, tensor(strategy_->count)) : all,
            value.location()});
  });
}

void Replica::require_mirrored(const std::vector<Variable>& variables) const {
  for (const Variable& variable : variables) {
    if (aggregation_of(variable, *strategy_)) continue;
    throw failed_precondition(
        "replicas cannot train '{}', which is not mirrored; make it in the strategy's scope",
        variable.name());
  }
}

void Replica::apply_once(const std::vector<Gradient>& gradients, const Apply& apply) {
  meet(format("an update of {} variables", gradients.size()), gradients,
       [&](std::vector<Offer>& offers) { apply(add_offers(offers)); });
}

void Replica::update(const std::vector<Gradient>& gradients, const std::vector<Variable>& variables,
                     const Apply& apply) {
  require_mirrored(variables);
  if (strategy_->job == nullptr) return apply_once(gradients, apply);
  GradientSum sum(variables, strategy_->bucket_bytes);
  for (size_t i = 0; i < gradients.size(); ++i) sum.add(i, gradients[i]);
  apply_once(sum.finish(), apply);
}

void Replica::minimize(GradientTape& tape, const Tensor& loss,
                       const std::vector<Variable>& variables, const Apply& apply) {
  require_mirrored(variables);
  if (strategy_->job == nullptr) return apply_once(tape.gradient(loss, variables), apply);
  GradientSum sum(variables, strategy_->bucket_bytes);
  tape.gradients({loss}, variables,
                 {.on_ready = [&](size_t i, const Gradient& gradient) { sum.add(i, gradient); }});
  apply_once(sum.finish(), apply);
}

ReplicaContext ReplicaContext::current() {
  ReplicaContext context;
  if (const Replica* replica = Replica::running()) {
    context.id_ = replica->id();
    context.count_ = replica->num_peers();
  }
  return context;
}

Tensor ReplicaContext::all_reduce(ReduceOp op, const Tensor& x) {
  const Tensor sum = collect(Exchange::kSum, x);
  return op == ReduceOp::kSum ? sum : divided(sum, tensor(current().count()));
}

Tensor ReplicaContext::all_gather(const Tensor& x, int axis) {
  return from_front(collect(Exchange::kGather, to_front(x, axis)), axis);
}

}  // namespace brook::distribute
