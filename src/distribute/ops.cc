// The ops through which traces and tapes see collectives. They are the library's own, since a graph
// that holds one means nothing outside its job.

#include "api/checks.h"
#include "brook/sharded.h"
#include "distribute/collectives.h"
#include "distribute/job.h"
#include "ops/groups.h"
#include "ops/op.h"

namespace brook::distribute {
namespace {

using enum Exchange;

Exchange how_of(const Attrs& attrs) { return static_cast<Exchange>(attrs["how"].as_int()); }

bool changes_rows(Exchange how) {
  return how == kGather || how == kScatter || how == kGatherToCommon || how == kShareOfCommon;
}

Job& job() {
  Job* const job = Job::get();
  if (job == nullptr) throw failed_precondition("this process is not part of an MPI job");
  return *job;
}

void exchange_shape(ShapeContext& c) {
  const PartialShape& x = c.input(0);
  const bool is_same = !changes_rows(how_of(c.attrs())) || !x.has_rank();
  c.set_output(0, is_same ? x : PartialShape{kUnknown} + x.with_rank_at_least(1).slice(1));
}

Value own_share(const Value& x) {
  const Share share = share_of(x.dim(0), job().rank(), job().size());
  const Shape row = x.shape().slice(1, x.rank());
  // A copy, so that the whole can be freed.
  return x.view(share.begin * row.num_elements(), Shape{share.size} + row).clone();
}

void exchange_kernel(KernelContext& c) {
  const Exchange how = how_of(c.attrs());
  const std::string& what = c.attrs()["what"].as_string();
  const Value& x = c.input(0);
  if (!is_trivial(x.dtype())) throw unimplemented("ranks cannot exchange {} tensors", x.dtype());
  if (changes_rows(how)) ops::require_rank_at_least(x, 1, "a tensor to join or split");
  switch (how) {
    case kSum:
    case kSumToCommon:
      return c.set_output(0, job().sum(what, x));
    case kGather:
    case kGatherToCommon:
      return c.set_output(0, job().gather(what, x));
    case kScatter:
      return c.set_output(0, job().scatter(what, x, ops::scalar_int(c.input(1), "rows")));
    case kCopyOfCommon:
      return c.set_output(0, x);
    case kShareOfCommon:
      return c.set_output(0, own_share(x));
    case kFirst:
      return c.set_output(0, job().first(what, x));
  }
  throw invalid_argument("{} is not an exchange", static_cast<int>(how));
}

// Applies the exchange that is the transpose of the op's.
Gradients transposed(const GradientContext& c,
                     Tensor (*exchange)(Exchange, const Tensor&, const Tensor&)) {
  constexpr Exchange kTransposes[] = {kSum,         kScatter,       kGather,        kCopyOfCommon,
                                      kSumToCommon, kShareOfCommon, kGatherToCommon};
  const auto index = static_cast<size_t>(how_of(c.attrs()));
  if (index >= std::size(kTransposes)) return {};
  const Exchange how = kTransposes[index];
  const Tensor rows =
      how == kScatter ? cast(c.input_shape(0)[0], DType::kInt64) : tensor(int64_t{0});
  const Tensor gradient = exchange(how, c.output_gradient(0), rows);
  return {with_shape(gradient, c.static_input_shape(0))};
}

Gradients exchange_gradient(const GradientContext& c) {
  return transposed(c, [](Exchange how, const Tensor& dy, const Tensor& rows) {
    return op("_Exchange", {dy, rows}, {{"how", static_cast<int>(how)}, {"what", "gradients"}});
  });
}

// Outside `run`, the walk sees all replicas, and the ops that made `result`.
Gradients exchanged_gradient(const GradientContext& c) {
  if (Replica::running() == nullptr) return {Gradient(), c.output_gradient(0)};
  return transposed(c, collect);
}

struct PendingSum : Object {
  static constexpr std::string_view kKind = "pending sum";
  std::string_view kind() const override { return kKind; }

  std::future<std::vector<Value>> sums;
};

void start_sum_kernel(KernelContext& c) {
  std::vector<Value> values;
  for (int i = 0; i < c.num_inputs(); ++i) values.push_back(c.take_input(i));
  auto pending = std::make_shared<PendingSum>();
  pending->sums = job().start_sum(c.attrs()["what"].as_string(), std::move(values));
  c.set_output(0, Value::handle(DType::kVariant, std::move(pending)));
}

void finish_sum_shape(ShapeContext& c) {
  const std::vector<PartialShape>& shapes = c.attrs()["shapes"].as_shapes();
  if (std::ssize(shapes) != c.num_outputs()) {
    throw invalid_argument("there are {} shapes for {} sums", shapes.size(), c.num_outputs());
  }
  for (int i = 0; i < c.num_outputs(); ++i) c.set_output(i, shapes[i]);
}

void finish_sum_kernel(KernelContext& c) {
  std::vector<Value> sums = c.input(0).object<PendingSum>().sums.get();
  for (int i = 0; i < c.num_outputs(); ++i) c.set_output(i, std::move(sums.at(i)));
}

}  // namespace
}  // namespace brook::distribute

void brook::ops::register_collective_ops(OpRegistry& registry) {
  using namespace distribute;
  // Between ranks.
  registry.add("_Exchange")
      .input("x: T")
      .input("rows: int64")
      .output("result: T")
      .attr("T: type")
      .attr("how: int")
      .attr("what: string")
      .stateful()
      .shape(exchange_shape)
      .kernel(exchange_kernel)
      .gradient(exchange_gradient);
  // Between the replicas of one process: says that `result` came of `x`.
  registry.add("_Exchanged")
      .input("x: T")
      .input("result: T")
      .output("same_result: T")
      .attr("T: type")
      .attr("how: int")
      .shape([](ShapeContext& c) { c.set_output(0, c.input(1)); })
      .kernel([](KernelContext& c) { c.set_output(0, c.take_input(1)); })
      .gradient(exchanged_gradient);
  registry.add("_StartSum")
      .input("values: N * T")
      .output("pending: variant")
      .attr("N: int >= 1")
      .attr("T: {numbertype}")
      .attr("what: string")
      .stateful()
      .shape(scalar_shape)
      .kernel(start_sum_kernel)
      .not_differentiable();
  registry.add("_FinishSum")
      .input("pending: variant")
      .output("sums: N * T")
      .attr("N: int >= 1")
      .attr("T: {numbertype}")
      .attr("shapes: list(shape)")
      .stateful()
      .shape(finish_sum_shape)
      .kernel(finish_sum_kernel)
      .not_differentiable();
}
