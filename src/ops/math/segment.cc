// Reductions of the rows that share a segment id.

#include "ops/math/segment.h"

#include <limits>

#include "compute/cast.h"

namespace brook::ops::math {
namespace {

using compute::Combine;

// What a segment with no rows gets; for Min and Max, the finite end of the dtype.
Value identity_of(Combine combine, DType dtype) {
  if (combine == Combine::kAdd || combine == Combine::kMultiply)
    return Value::number(dtype, combine == Combine::kAdd ? 0 : 1);
  const bool is_max = combine == Combine::kMax;
  if (is_half(dtype)) {
    const double largest = dtype == DType::kFloat16 ? 0x1.ffcp15 : 0x1.fep127;
    return Value::number(dtype, is_max ? -largest : largest);
  }
  return dispatch(kFloatTypes | kIntegerTypes, dtype, [&]<class T>() {
    return Value::scalar(is_max ? std::numeric_limits<T>::lowest() : std::numeric_limits<T>::max());
  });
}

// In float32 for the half types.
Value reduce_segments(Combine combine, const Value& data, Ids ids, const Shape& shape) {
  const Value start = widened(identity_of(combine, data.dtype()));
  Value out(start.dtype(), shape);
  fill_elements(out.dtype(), out.mutable_data(), start.data(), out.size());
  combine_rows(combine, widened(data), {.to = ids}, out);
  return out;
}

// An empty segment gets 0, so each of the others starts from one of its own rows.
Value sorted_extremes(Combine combine, const Value& data, Ids ids, const Shape& shape) {
  Value out = Value::zeros(data.dtype(), shape);
  combine_rows(Combine::kAssign, data, {.to = ids}, out);
  combine_rows(combine, data, {.to = ids}, out);
  return out;
}

void sorted_shape(ShapeContext& c) {
  c.input(1).with_rank(1);
  c.set_output(0, with_rows(kUnknown, c.input(0)));
}

template <Combine kCombine, Average kAverage = Average::kNone>
void sorted_kernel(KernelContext& c) {
  const Value& data = c.input(0);
  require_rank_at_least(data, 1, "data");
  require_rank(c.input(1), 1, "segment_ids");
  if (c.input(1).size() != data.dim(0)) {
    throw invalid_argument("data of shape {} needs a segment id for each row, got {}", data.shape(),
                           c.input(1).size());
  }
  const Value wide_ids = compute::cast(c.input(1), DType::kInt64);
  const Ids ids = wide_ids.elements<int64_t>();
  const Shape shape = with_rows(count_sorted_segments(ids), data);
  if (kCombine == Combine::kMin || kCombine == Combine::kMax)
    return c.set_output(0, sorted_extremes(kCombine, data, ids, shape));
  c.set_output(0,
               compute::cast(averaged(kAverage, reduce_segments(kCombine, data, ids, shape), ids),
                             data.dtype()));
}

void unsorted_shape(ShapeContext& c) {
  const PartialShape& ids = c.input(1);
  if (!ids.has_rank()) return;
  c.set_output(0, PartialShape{constant_size(c, 2)} +
                      c.input(0).with_rank_at_least(ids.rank()).slice(ids.rank()));
}

template <Combine kCombine>
void unsorted_kernel(KernelContext& c) {
  const Value& data = c.input(0);
  const Value ids = compute::cast(c.input(1), DType::kInt64);
  const int64_t segments = row_count(c.input(2), "num_segments");
  if (ids.rank() > data.rank() || data.shape().slice(0, ids.rank()) != ids.shape()) {
    throw invalid_argument("the shape of data, {}, must start with that of segment_ids, {}",
                           data.shape(), ids.shape());
  }
  for (const int64_t id : ids.elements<int64_t>()) {
    if (id >= segments)
      throw invalid_argument("segment id {} is not below num_segments, {}", id, segments);
  }
  const Shape shape = Shape{segments} + data.shape().slice(ids.rank(), data.rank());
  c.set_output(0, compute::cast(reduce_segments(kCombine, data, ids.elements<int64_t>(), shape),
                                data.dtype()));
}

// The way between the rows of an op's data and its segments, for gradients.
class Segments {
 public:
  explicit Segments(const GradientContext& c) : c_(c), ids_(c.input(1)) {
    if (ids_.dtype() == DType::kInt16) ids_ = cast(ids_, DType::kInt32);
  }

  // For each row, its segment's entry of `x`; zeros for a row that a negative id dropped.
  Tensor spread(const Tensor& x) const {
    if (c_.num_inputs() == 2) return gather(x, ids_);
    const Tensor trailing = ones_like(slice(shape_of(x), {1}, {-1}));
    const Tensor is_kept = reshape(ids_ >= 0, concat({shape_of(ids_), trailing}, 0));
    return where(is_kept, gather(x, maximum(ids_, 0)), 0);
  }

  Tensor reduce(const Tensor& x, const std::string& reduction = "Sum") const {
    if (c_.num_inputs() == 2) return op("Segment" + reduction, {x, ids_});
    return op("UnsortedSegment" + reduction, {x, ids_, c_.input(2)});
  }

 private:
  const GradientContext& c_;
  Tensor ids_;
};

Gradients sum_gradient(const GradientContext& c) {
  return {Segments(c).spread(c.output_gradient(0))};
}

// Shares each segment's gradient among its rows, in proportion to weights of 0 or 1.
Tensor shared_gradient(const GradientContext& c, const Segments& segments, const Tensor& weights) {
  return weights * segments.spread(divide_no_nan(c.output_gradient(0), segments.reduce(weights)));
}

Gradients mean_gradient(const GradientContext& c) {
  return {shared_gradient(c, Segments(c), ones(c.input_shape(0), c.input_dtype(0)))};
}

Gradients extremum_gradient(const GradientContext& c) {
  const Segments segments(c);
  const Tensor is_chosen = equal(c.input(0), segments.spread(c.output(0)));
  return {shared_gradient(c, segments, cast(is_chosen, c.input_dtype(0)))};
}

// A row's slope is the product of the others: 0 if one of them is, and otherwise found by dividing
// it out of the product of the factors that are not 0.
Gradients product_gradient(const GradientContext& c) {
  const Segments segments(c);
  const Tensor x = c.input(0);
  const Tensor is_zero = equal(x, 0);
  const Tensor own_zeros = cast(is_zero, DType::kInt32);
  const Tensor has_other_zero = segments.spread(segments.reduce(own_zeros)) > own_zeros;
  const Tensor factors = conj(where(is_zero, 1, x));
  const Tensor scaled = segments.spread(c.output_gradient(0) * segments.reduce(factors, "Prod"));
  return {where(has_other_zero, 0, scaled / factors)};
}

struct Variant {
  std::string name;
  std::string_view types;
  KernelFunction sorted;
  KernelFunction unsorted;
  GradientFunction gradient;
  Keeps keeps;
};

OpBuilder add_segment_op(OpRegistry& registry, const std::string& name, const Variant& variant) {
  return registry.add(name)
      .input("data: T")
      .input("segment_ids: Tindices")
      .output("output: T")
      .attr(variant.types)
      .attr(name == "UnsortedSegmentSum" ? "Tindices: {int16, int32, int64}"
                                         : "Tindices: {int32, int64}")
      .gradient(variant.gradient, variant.keeps);
}

}  // namespace

void combine_rows(Combine combine, const Value& from, RowPairs pairs, Value& to) {
  compute::scatter_rows(combine, to, from, pairs.to, product(to.shape(), 1, to.rank()), pairs.from);
}

void require_ids_below(Ids ids, int64_t limit, std::string_view name) {
  for (size_t i = 0; i < ids.size(); ++i) {
    if (ids[i] < 0 || ids[i] >= limit)
      throw invalid_argument("{}[{}] is {}, which is not in [0, {})", name, i, ids[i], limit);
  }
}

int64_t count_sorted_segments(Ids ids) {
  if (ids.empty()) return 0;
  if (const auto fall = std::is_sorted_until(ids.begin(), ids.end()); fall != ids.end()) {
    throw invalid_argument("segment_ids must be sorted, but {} follows {}", *fall, fall[-1]);
  }
  if (ids.front() < 0)
    throw invalid_argument("segment_ids must not be negative, got {}", ids.front());
  return checked_add(ids.back(), 1);
}

int64_t row_count(const Value& x, std::string_view name) {
  require_rank(x, 0, name);
  const int64_t count = x.int_at(0);
  if (count < 0) throw invalid_argument("{} must not be negative, got {}", name, count);
  return count;
}

Shape with_rows(int64_t rows, const Value& data) {
  Shape shape = data.shape();
  shape[0] = rows;
  return shape;
}

PartialShape with_rows(int64_t rows, const PartialShape& data) {
  return PartialShape{rows} + data.with_rank_at_least(1).slice(1);
}

Value widened(const Value& x) { return compute::cast(x, arithmetic_dtype(x.dtype())); }

Value averaged(Average average, const Value& x, Ids ids) {
  if (average == Average::kNone || x.size() == 0) return x;
  Value counts = Value::zeros(DType::kInt64, Shape{x.dim(0)} + Shape(x.rank() - 1, 1));
  for (const int64_t id : ids) ++counts.mutable_data<int64_t>()[id];
  for (int64_t& count : counts.mutable_elements<int64_t>()) count = std::max<int64_t>(count, 1);
  // A narrow integer cannot hold every count.
  const DType dtype =
      is_integer(x.dtype()) && dtype_size(x.dtype()) < 4 ? DType::kInt64 : x.dtype();
  Value divisors = compute::cast(counts, dtype);
  if (average == Average::kSqrtN) divisors = compute::map(Elementwise::kSqrt, {divisors});
  return compute::cast(compute::map(Elementwise::kDiv, {compute::cast(x, dtype), divisors}),
                       x.dtype());
}

void register_segment_ops(OpRegistry& registry) {
  using enum Combine;
  constexpr Keeps kKeepsIds = {.inputs = {1}};
  const Variant variants[] = {
      {"Sum", kNumbers, sorted_kernel<kAdd>, unsorted_kernel<kAdd>, sum_gradient, kKeepsIds},
      {"Mean", kNumbers, sorted_kernel<kAdd, Average::kMean>, nullptr, mean_gradient, kKeepsIds},
      {"Prod", kNumbers, sorted_kernel<kMultiply>, unsorted_kernel<kMultiply>, product_gradient,
       kKeepsInputs},
      {"Min", kRealNumbers, sorted_kernel<kMin>, unsorted_kernel<kMin>, extremum_gradient,
       kKeepsAll},
      {"Max", kRealNumbers, sorted_kernel<kMax>, unsorted_kernel<kMax>, extremum_gradient,
       kKeepsAll},
  };
  for (const Variant& variant : variants) {
    add_segment_op(registry, "Segment" + variant.name, variant)
        .shape(sorted_shape)
        .kernel(variant.sorted);
    if (variant.unsorted == nullptr) continue;
    // V2 promises sorted ids, but otherwise means the same as the unsorted op.
    for (const std::string& name :
         {"UnsortedSegment" + variant.name, "Segment" + variant.name + "V2"}) {
      add_segment_op(registry, name, variant)
          .input("num_segments: Tnumsegments")
          .attr("Tnumsegments: {int32, int64} = int32")
          .shape(unsorted_shape)
          .kernel(variant.unsorted);
    }
  }
}

}  // namespace brook::ops::math
