// Distribution strategies. A per-replica value is a tuple here; distribute.py gives it its class.

#include "brook/distribute.h"

#include <algorithm>

#include "api/distribution.h"
#include "brook/gradients.h"
#include "brook/optimizers.h"
#include "brook/sharded.h"
#include "distribute/turns.h"
#include "native/areas.h"
#include "native/structure.h"

namespace brook::python {
namespace {

using distribute::ReduceOp;
using distribute::ReplicaContext;
using distribute::Sharded;
using distribute::Strategy;

// Any op may turn out to be a meeting of replicas, which the others need the GIL to reach.
void wait_unlocked(FunctionRef<void()> wait) {
  if (PyGILState_Check() == 0) return wait();
  const Unlocked unlocked;
  wait();
}

ReduceOp reduce_op(bool is_mean) { return is_mean ? ReduceOp::kMean : ReduceOp::kSum; }

void run(const Strategy& strategy, nb::handle function) {
  const Unlocked unlocked;
  strategy.run_each([&](int index) {
    const nb::gil_scoped_acquire gil;
    function(index);
  });
}

nb::object combine(nb::handle parts, FunctionRef<Tree(const Tree&)> function) {
  Tree tree = tree_from(parts);
  {
    const Unlocked unlocked;
    tree = function(tree);
  }
  return to_python(tree);
}

// For one replica among several.
void minimize(const nn::Optimizer& optimizer, GradientTape& tape, const Tensor& loss,
              const std::vector<Variable>& variables) {
  Distribution::replica()->minimize(tape, loss, variables,
                                    [&](const auto& sums) { optimizer.apply(sums, variables); });
}

Sharded sharded(const Tensor& local, const PartialShape& shape, std::optional<int> axis) {
  return {local, {shape.dims(), axis}};
}

Sharded einsum(const std::string& equation, const std::vector<Sharded>& operands,
               std::optional<int> axis, bool whole) {
  return distribute::sharded_einsum(equation, operands, {axis, whole});
}

}  // namespace

void bind_distribute(nb::module_& parent) {
  distribute::around_wait = wait_unlocked;
  nb::module_ m = parent.def_submodule("distribute");
  const nb::call_guard<Unlocked> unlocked;

  nb::class_<Strategy>(m, "Strategy")
      .def_prop_ro("num_replicas", &Strategy::num_replicas)
      .def_prop_ro("num_local_replicas", &Strategy::num_local_replicas)
      .def_prop_ro("first_replica", &Strategy::first_replica)
      .def("scope", [](const Strategy& s) { return Scope::of<Strategy::Scope>(s); })
      .def("set_aggregation",
           [](const Strategy& s, const Variable& variable, int aggregation) {
             s.set_aggregation(variable, static_cast<distribute::Aggregation>(aggregation));
           })
      .def("run", run)
      .def(
          "reduce",
          [](const Strategy& s, bool is_mean, nb::handle parts, std::optional<int> axis) {
            return combine(parts,
                           [&](auto& x) { return s.reduce_parts(reduce_op(is_mean), x, axis); });
          },
          nb::arg(), nb::arg(), nb::arg().none())
      .def("gather",
           [](const Strategy& s, nb::handle parts, int axis) {
             return combine(parts, [&](const Tree& x) { return s.gather_parts(x, axis); });
           })
      .def("barrier", &Strategy::barrier, unlocked)
      .def("split_batches", &Strategy::split_batches)
      .def("join_datasets", [](const Strategy& s, const std::vector<TreeDataset>& own) {
        return s.join_datasets([&](int id) { return own.at(id - s.first_replica()); });
      });
  m.def("mirrored",
        [](int replicas) -> Strategy { return distribute::MirroredStrategy(replicas); });
  m.def(
      "multi_worker",
      [](std::optional<int64_t> timeout_ms, std::optional<int64_t> bucket_bytes) -> Strategy {
        const distribute::MultiWorkerOptions usual;
        return distribute::MultiWorkerMirroredStrategy(
            {std::chrono::milliseconds(timeout_ms.value_or(usual.timeout.count())),
             bucket_bytes.value_or(usual.bucket_bytes)});
      },
      nb::arg().none(), nb::arg().none(), unlocked);

  m.def(
      "all_reduce",
      [](bool is_mean, const Tensor& x) {
        return ReplicaContext::all_reduce(reduce_op(is_mean), x);
      },
      unlocked);
  m.def("is_saved_elsewhere", [](const Module& root) {
    return std::ranges::any_of(root.variables(), is_saved_elsewhere);
  });
  m.def("has_peers", [] { return Distribution::replica() != nullptr; });
  m.def("minimize", minimize, unlocked);
  m.def("all_gather", &ReplicaContext::all_gather, unlocked);

  nb::class_<Sharded>(m, "Sharded")
      .def_ro("local", &Sharded::local)
      .def_prop_ro("shape", [](const Sharded& x) { return PartialShape(x.layout.shape); })
      .def_prop_ro("axis", [](const Sharded& x) { return x.layout.axis; });
  m.def("sharded", sharded, nb::arg(), nb::arg(), nb::arg().none());
  m.def(
      "shard",
      [](const Tensor& whole, std::optional<int> axis) { return distribute::shard(whole, axis); },
      nb::arg(), nb::arg().none(), unlocked);
  m.def("unshard", distribute::unshard, unlocked);
  m.def("einsum", einsum, nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), unlocked);
}

}  // namespace brook::python
