#include "compute/einsum/step.h"

#include <algorithm>

#include "compute/copy.h"
#include "core/allocator.h"
#include "core/errors.h"

namespace brook::compute {

// One loop of the einsum. Tensors 0 and 1 are the operands and tensor 2 is the output.
struct EinsumStep::Label {
  int64_t extent = 1;
  int64_t strides[3] = {};
  int uses[3] = {};

  bool is_only_in(int operand) const {
    return uses[operand] > 0 && uses[1 - operand] == 0 && uses[2] == 0;
  }
};

namespace {

constexpr int kOutput = 2;
// A sum that is stored as a half type is rounded, and may overflow. Up to this many products, it is
// left to the contraction, which keeps it in float32.
constexpr double kMaxHalfProducts = 1 << 22;

Dims strides_of(const Term& term, const Binding& binding, const Dims& given) {
  if (!given.empty()) return given;
  Shape shape;
  for (const int label : term) shape.push_back(binding.sizes[label]);
  return dense_strides(shape);
}

template <class Loops>
double count_points(const Loops& loops) {
  double count = 1;
  for (const auto& loop : loops) count *= static_cast<double>(loop.extent);
  return count;
}

}  // namespace

EinsumStep::EinsumStep(DType dtype, const Binding& binding, const StepStrides& strides,
                       Scaling scaling)
    : dtype_(dtype),
      output_shape_(binding.output_shape().dims()),
      is_unary_(binding.inputs.size() == 1) {
  if (!is_numeric(dtype)) throw invalid_argument("einsum needs numbers, but got {}", dtype);
  if (output_shape_.num_elements() == 0) return;

  std::vector<Label> labels(binding.sizes.size());
  const auto add_tensor = [&](int tensor, const Term& term, const Dims& given) {
    Dims steps = strides_of(term, binding, given);
    for (int axis = 0; axis < term.size(); ++axis) {
      Label& label = labels[term[axis]];
      label.extent = binding.sizes[term[axis]];
      if (label.extent != 1) label.strides[tensor] += steps[axis];
      ++label.uses[tensor];
    }
    return steps;
  };
  add_tensor(0, binding.inputs[0], strides.a);
  if (!is_unary_) add_tensor(1, binding.inputs[1], strides.b);
  const Dims output_strides = add_tensor(kOutput, binding.output, strides.output);
  std::erase_if(labels, [](const Label& label) { return label.extent == 1; });

  const bool is_empty_sum = std::ranges::any_of(labels, [](auto& l) { return l.extent == 0; });
  if (is_empty_sum || std::ranges::any_of(labels, [](auto& l) { return l.uses[kOutput] > 1; })) {
    Contraction nothing{dtype, {{0, 0, 0, 0}}};
    whole_output_.push_back({1, 0, 0});
    for (int axis = 0; axis < output_shape_.rank(); ++axis) {
      whole_output_.push_back({output_shape_[axis], 0, output_strides[axis]});
      nothing.axes.push_back({output_shape_[axis], 0, 0, output_strides[axis]});
    }
    if (scaling == Scaling::kAllowed) scale_output_.emplace(nothing);
    if (is_empty_sum) return;
  }

  if (is_unary_) {
    unary_.push_back({1, 0, 0});
    for (const Label& l : labels) unary_.push_back({l.extent, l.strides[0], l.strides[kOutput]});
    const bool sums = std::ranges::any_of(labels, [](auto& l) { return l.is_only_in(0); });
    operations_ = sums ? count_points(labels) : 0;
    is_reshape_ = std::ranges::all_of(labels, [](const Label& l) {
      return l.uses[0] == 1 && l.uses[kOutput] == 1 && l.strides[0] == l.strides[kOutput];
    });
    if (scaling == Scaling::kNone) return;
    one_ = Value::number(dtype, 1);
  }
  const double unary_operations = operations_;
  if (!is_half(dtype) || count_points(labels) > kMaxHalfProducts) {
    plan_sum_down(labels, 0);
    plan_sum_down(labels, 1);
  }
  plan_product(labels);
  if (is_unary_) operations_ = unary_operations;
}

// The sum keeps the operand's order of axes, and stands for it in `labels` afterwards.
void EinsumStep::plan_sum_down(std::vector<Label>& labels, int operand) {
  const auto is_summed = [&](const Label& label) { return label.is_only_in(operand); };
  if (std::ranges::none_of(labels, is_summed)) return;
  std::ranges::stable_sort(labels, {},
                           [&](const Label& l) { return std::abs(l.strides[operand]); });
  SumDown& sum = sum_down_[operand];
  int64_t count = 1;
  for (Label& label : labels) {
    if (label.uses[operand] == 0) continue;
    sum.axes.push_back({label.extent, label.strides[operand], is_summed(label) ? 0 : count});
    if (is_summed(label)) continue;
    label.strides[operand] = count;
    count *= label.extent;
  }
  std::erase_if(labels, is_summed);
  sum.offset = workspace_bytes_;
  workspace_bytes_ += round_up(checked_multiply(count, dtype_size(dtype_)), kAlignment);
  operations_ += count_points(sum.axes);
}

void EinsumStep::plan_product(const std::vector<Label>& labels) {
  Contraction contraction{dtype_};
  bool sums = false;
  for (const Label& label : labels) {
    contraction.axes.push_back(
        {label.extent, label.strides[0], label.strides[1], label.strides[kOutput]});
    sums |= label.uses[kOutput] == 0;
  }
  operations_ += count_points(labels) * (sums ? 2 : 1);
  product_.emplace(contraction);
}

int64_t EinsumStep::scratch_bytes() const {
  return product_ && !is_unary_ ? product_->scratch_bytes() : 0;
}

std::string EinsumStep::describe() const {
  if (!product_ && unary_.empty()) return "no products";
  std::string text = whole_output_.empty() ? "" : "clear the output, then ";
  if (is_unary_) return text + (operations_ > 0 ? "sum" : is_reshape_ ? "copy" : "strided copy");
  if (!sum_down_[0].axes.empty()) text += "sum the left down, then ";
  if (!sum_down_[1].axes.empty()) text += "sum the right down, then ";
  return text + product_->describe();
}

void EinsumStep::clear_output(void* output, const Epilogue& epilogue) const {
  static constexpr Complex128 kZero;  // All bits zero, as zero is in every dtype.
  if (epilogue.beta == 0.0) {
    copy_strided(dtype_, &kZero, output, whole_output_);
  } else if (epilogue.beta != 1.0) {
    scale_output_->run(&kZero, &kZero, output, {.beta = epilogue.beta});
  }
}

void EinsumStep::run(const void* a, const void* b, void* output, std::byte* workspace,
                     const Epilogue& epilogue) const {
  if (!whole_output_.empty()) clear_output(output, epilogue);
  if (!unary_.empty() && epilogue.alpha == 1.0 && epilogue.beta == 0.0) {
    return reduce_strided(Reduction::kSum, dtype_, a, output, unary_);
  }
  if (!product_) return;
  const void* operands[2] = {a, is_unary_ ? one_.data() : b};
  for (int i = 0; i < 2; ++i) {
    const SumDown& sum = sum_down_[i];
    if (sum.axes.empty()) continue;
    reduce_strided(Reduction::kSum, dtype_, operands[i], workspace + sum.offset, sum.axes);
    operands[i] = workspace + sum.offset;
  }
  if (whole_output_.empty() || epilogue.beta == 0.0) {
    product_->run(operands[0], operands[1], output, epilogue);
  } else {
    product_->run(operands[0], operands[1], output, {.alpha = epilogue.alpha, .beta = 1});
  }
}

}  // namespace brook::compute
