// Segment reductions of chosen rows, as in an embedding bag, and the ops that run them backward.

#include <numeric>

#include "compute/cast.h"
#include "ops/math/segment.h"

namespace brook::ops::math {
namespace {

using compute::Combine;

// Inputs 1 and 2 of all these ops: row `indices[i]` belongs to segment `ids[i]`.
class Membership {
 public:
  explicit Membership(const KernelContext& c)
      : indices_(compute::cast(c.input(1), DType::kInt64)),
        ids_(compute::cast(c.input(2), DType::kInt64)) {
    require_rank(indices_, 1, "indices");
    require_same_shape(indices_, "indices", ids_, "segment_ids");
  }

  Ids indices() const { return indices_.elements<int64_t>(); }
  Ids ids() const { return ids_.elements<int64_t>(); }

 private:
  Value indices_;
  Value ids_;
};

// Input 3, where there is one, is the number of rows of the output.
void rows_shape(ShapeContext& c) {
  c.input(1).with_rank(1).merged_with(c.input(2));
  c.set_output(0, with_rows(c.num_inputs() == 4 ? constant_size(c, 3) : kUnknown, c.input(0)));
}

template <Average kAverage>
void forward_kernel(KernelContext& c) {
  const Value& data = c.input(0);
  require_rank_at_least(data, 1, "data");
  const Membership members(c);
  require_ids_below(members.indices(), data.dim(0), "indices");
  int64_t segments = count_sorted_segments(members.ids());
  if (c.num_inputs() == 4) {
    segments = row_count(c.input(3), "num_segments");
    require_ids_below(members.ids(), segments, "segment_ids");
  }
  Value sums = Value::zeros(arithmetic_dtype(data.dtype()), with_rows(segments, data));
  if (is_half(data.dtype())) {
    // Only the chosen rows are widened, since the table may be huge.
    std::vector<int64_t> places(members.ids().size());
    std::iota(places.begin(), places.end(), 0);
    Value chosen(data.dtype(), with_rows(std::ssize(places), data));
    combine_rows(Combine::kAssign, data, {members.indices(), places}, chosen);
    combine_rows(Combine::kAdd, widened(chosen), {.to = members.ids()}, sums);
  } else {
    combine_rows(Combine::kAdd, data, {members.indices(), members.ids()}, sums);
  }
  c.set_output(0, compute::cast(averaged(kAverage, sums, members.ids()), data.dtype()));
}

void compact_backward_shape(ShapeContext& c) {
  c.set_output(0, with_rows(kUnknown, c.input(0)));
  c.set_output(1, {kUnknown});
}

// Replaces each of `indices` by its place among the distinct ones, which it returns in order.
std::vector<int64_t> compact(std::vector<int64_t>& indices) {
  std::vector<int64_t> distinct = indices;
  std::sort(distinct.begin(), distinct.end());
  distinct.erase(std::unique(distinct.begin(), distinct.end()), distinct.end());
  for (int64_t& index : indices)
    index = std::lower_bound(distinct.begin(), distinct.end(), index) - distinct.begin();
  return distinct;
}

// With a second output, as in V2, this gives only the rows that were chosen, and their indices.
template <Average kAverage>
void backward_kernel(KernelContext& c) {
  const Value& grad = c.input(0);
  require_rank_at_least(grad, 1, "grad");
  const Membership members(c);
  int64_t rows = row_count(c.input(3), "output_dim0");
  require_ids_below(members.indices(), rows, "indices");
  require_ids_below(members.ids(), grad.dim(0), "segment_ids");
  std::vector<int64_t> targets(members.indices().begin(), members.indices().end());
  if (c.num_outputs() == 2) {
    const std::vector<int64_t> distinct = compact(targets);
    rows = std::ssize(distinct);
    c.set_output(1, Value::integers(c.output_dtype(1), distinct));
  }
  const Value shares = averaged(kAverage, widened(grad), members.ids());
  Value sums = Value::zeros(shares.dtype(), with_rows(rows, grad));
  combine_rows(Combine::kAdd, shares, {members.ids(), targets}, sums);
  c.set_output(0, compute::cast(sums, grad.dtype()));
}

// "SparseSegmentSum" for every op of the Sum kind, and so on.
std::string base_name(const GradientContext& c) {
  return c.op().substr(0, std::min(c.op().find("With"), c.op().find("Grad")));
}

Gradients forward_gradient(const GradientContext& c) {
  const Tensor shape = c.input_shape(0);
  const Operands inputs = {c.output_gradient(0), c.input(1), c.input(2), shape[0]};
  if (!c.attrs()["sparse_gradient"].as_bool()) return {op(base_name(c) + "Grad", inputs)};
  const std::vector<Tensor> rows = apply_op(base_name(c) + "GradV2", inputs);
  return {IndexedSlices{.values = rows[0], .indices = rows[1], .dense_shape = shape}};
}

// The backward op is linear, and the forward op is its transpose.
Gradients backward_gradient(const GradientContext& c) {
  Tensor indices = c.input(1);
  if (c.num_outputs() == 2)
    indices = op("LowerBound", {expand_dims(c.output(1), 0), expand_dims(indices, 0)})[0];
  return {op(base_name(c) + "WithNumSegments",
             {c.output_gradient(0), indices, c.input(2), c.input_shape(0)[0]})};
}

template <Average kAverage>
void register_kind(OpRegistry& registry, const std::string& name, std::string_view forward_types) {
  constexpr std::string_view kIdTypes = "Tsegmentids: {int32, int64} = int32";
  const auto add = [&](const char* suffix, std::string_view first_input, std::string_view types) {
    return registry.add(name + suffix)
        .input(first_input)
        .input("indices: Tidx")
        .input("segment_ids: Tsegmentids")
        .output("output: T")
        .attr(types)
        .attr("Tidx: {int32, int64} = int32")
        .shape(rows_shape);
  };
  const auto forward = [&](OpBuilder builder) {
    builder.attr(kIdTypes)
        .attr("sparse_gradient: bool = false")
        .kernel(forward_kernel<kAverage>)
        .gradient(forward_gradient, {.inputs = {1, 2}});
  };
  forward(add("", "data: T", forward_types));
  forward(add("WithNumSegments", "data: T", forward_types)
              .input("num_segments: Tnumsegments")
              .attr("Tnumsegments: {int32, int64} = int32"));

  const auto backward = [&](const char* suffix, std::string_view rows) {
    return add(suffix, "grad: T", kFloats)
        .input(rows)
        .attr(kIdTypes)
        .kernel(backward_kernel<kAverage>);
  };
  backward("Grad", "output_dim0: int32").gradient(backward_gradient, {.inputs = {1, 2}});
  backward("GradV2", "dense_output_dim0: int32")
      .output("sorted_unique_indices: Tidx")
      .shape(compact_backward_shape)
      .gradient(backward_gradient, {.inputs = {1, 2}, .outputs = {1}});
}

}  // namespace

void register_sparse_segment_ops(OpRegistry& registry) {
  register_kind<Average::kNone>(registry, "SparseSegmentSum", kRealNumbers);
  register_kind<Average::kMean>(registry, "SparseSegmentMean", kFloats);
  register_kind<Average::kSqrtN>(registry, "SparseSegmentSqrtN", kFloats);
}

}  // namespace brook::ops::math
