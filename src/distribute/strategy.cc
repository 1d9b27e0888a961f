#include <utility>

#include "brook/array.h"
#include "brook/distribute.h"
#include "brook/math.h"
#include "core/errors.h"
#include "distribute/collectives.h"
#include "distribute/job.h"
#include "distribute/replica.h"

namespace brook::distribute {
namespace {

void require_outside_run(std::string_view what) {
  if (Replica::running() == nullptr) return;
  throw failed_precondition("a replica cannot call `{}`; inside `run`, use the replica context",
                            what);
}

// Combines the tensors that have the same place in each of the parts.
Tree combine(const Tree& parts, FunctionRef<Tensor(Tensors)> function) {
  const auto any_shape = [](const TensorSpec& spec) { return TensorSpec{spec.dtype}; };
  const TypeSpec spec = TypeSpec::of(parts[0]).map_tensors(any_shape);
  std::vector<Tensors> places(spec.num_tensors());
  for (int replica = 0; replica < parts.size(); ++replica) {
    const Tensors tensors = spec.flatten(parts[replica]);
    for (size_t i = 0; i < places.size(); ++i) places[i].push_back(tensors[i]);
  }
  Tensors results;
  for (Tensors& place : places) results.push_back(function(std::move(place)));
  return spec.pack(results);
}

// Ragged and sparse tensors hold positions, which must not be added or joined like values.
void require_dense(const Tree& value) {
  if (value.kind() == Tree::Kind::kExtension && value.type()->batch_rule() != nullptr) {
    throw unimplemented("replicas cannot combine values of type {}; combine their fields",
                        value.type()->name());
  }
  for (int i = 0; i < value.size(); ++i) require_dense(value[i]);
}

std::shared_ptr<const Strategy::Impl> local_replicas(int count) {
  if (count < 1) throw invalid_argument("a strategy needs 1 or more replicas, got {}", count);
  return std::make_shared<Strategy::Impl>(Strategy::Impl{.num_local = count, .count = count});
}

std::shared_ptr<const Strategy::Impl> ranks(const MultiWorkerOptions& options) {
  if (options.timeout.count() <= 0) {
    throw invalid_argument("the timeout must be positive, got {} ms", options.timeout.count());
  }
  Job* const job = Job::get();
  if (job == nullptr) return local_replicas(1);
  job->set_timeout(options.timeout);
  return std::make_shared<Strategy::Impl>(Strategy::Impl{.count = job->size(),
                                                         .first = job->rank(),
                                                         .job = job,
                                                         .bucket_bytes = options.bucket_bytes});
}

}  // namespace

MirroredStrategy::MirroredStrategy(int replicas) : Strategy(local_replicas(replicas)) {}

MultiWorkerMirroredStrategy::MultiWorkerMirroredStrategy(const MultiWorkerOptions& options)
    : Strategy(ranks(options)) {}

struct Strategy::Scope::State {
  explicit State(std::shared_ptr<const Impl> strategy) : scope(std::move(strategy)) {}

  Replica scope;
  // A replica that opens the scope stays a replica.
  Distribution::Use use{Replica::running() != nullptr ? Replica::running() : &scope};
};

Strategy::Scope::Scope(const Strategy& strategy)
    : state_(std::make_unique<State>(strategy.impl_)) {}
Strategy::Scope::~Scope() = default;

int Strategy::num_replicas() const { return impl_->count; }
int Strategy::num_local_replicas() const { return impl_->num_local; }
int Strategy::first_replica() const { return impl_->first; }
int64_t Strategy::bytes_sent() const {
  return impl_->job != nullptr ? impl_->job->bytes_sent() : 0;
}

void Strategy::require_parts(size_t count) const {
  if (std::cmp_equal(count, impl_->num_local)) return;
  throw invalid_argument("a per-replica value has {} parts, but this process has {} replicas",
                         count, impl_->num_local);
}

void Strategy::run_each(const std::function<void(int)>& function) const {
  require_outside_run("run");
  const auto play = [&](int index, Turns* turns) {
    Replica replica(impl_, index, turns);
    const Distribution::Use use(&replica);
    try {
      function(index);
    } catch (Error& error) {
      if (impl_->job != nullptr) impl_->job->fail(error.what());
      if (impl_->count > 1) {
        error.add_context(format("on {} {} of {}", turns != nullptr ? "replica" : "rank",
                                 replica.id(), impl_->count));
      }
      throw;
    } catch (const std::exception& error) {
      if (impl_->job != nullptr) impl_->job->fail(error.what());
      throw;
    }
  };
  if (impl_->num_local == 1) return play(0, nullptr);
  Turns turns(impl_->num_local);
  turns.run([&](int index) { play(index, &turns); });
}

Tree Strategy::reduce_parts(ReduceOp op, const Tree& parts, std::optional<int> axis) const {
  require_outside_run("reduce");
  require_parts(parts.size());
  require_dense(parts);
  const auto sum = [&](const Tensors& x) { return exchange_parts(*impl_, Exchange::kSum, x)[0]; };
  return combine(parts, [&](Tensors terms) {
    if (!axis) return op == ReduceOp::kSum ? sum(terms) : divided(sum(terms), tensor(impl_->count));
    Tensors counts;
    for (Tensor& term : terms) {
      const Tensor whole = std::exchange(term, reduce_sum(term, *axis));
      counts.push_back(shape_of(whole, DType::kInt64)[*axis]);
    }
    const Tensor total = sum(terms);
    return op == ReduceOp::kSum ? total : divided(total, sum(counts));
  });
}

Tree Strategy::gather_parts(const Tree& parts, int axis) const {
  require_outside_run("gather");
  require_parts(parts.size());
  require_dense(parts);
  return combine(parts, [&](Tensors pieces) {
    for (Tensor& piece : pieces) piece = to_front(piece, axis);
    return from_front(exchange_parts(*impl_, Exchange::kGather, pieces)[0], axis);
  });
}

void Strategy::barrier() const {
  if (impl_->job != nullptr) impl_->job->barrier();
}

}  // namespace brook::distribute
