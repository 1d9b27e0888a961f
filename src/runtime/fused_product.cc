// A product or convolution with its weights scaled and packed ahead, and its tail as an epilogue.

#include <algorithm>

#include "compute/contraction.h"
#include "compute/copy.h"
#include "compute/einsum/binding.h"
#include "compute/nn/convolution.h"
#include "core/errors.h"
#include "ops/nn/convolution.h"
#include "runtime/fused.h"
#include "runtime/fused_tail.h"

namespace brook {
namespace {

using compile::Fusion;

constexpr int kWeights = 1;  // The input.

// What the two kinds of product share.
class ProductPlan : public FusedPlan {
 protected:
  explicit ProductPlan(Tail tail) : tail_(std::move(tail)) { folded = tail_.folded; }

  void keep_weights(const KernelContext& c, Value weights) {
    if (weights.data() == c.input(kWeights).data()) return;
    folded.push_back(kWeights);
    bytes = weights.byte_size();
    weights_ = std::move(weights);
  }

  const Value& weights(const KernelContext& c) const {
    return weights_.defined() ? weights_ : c.input(kWeights);
  }

  compute::Epilogue epilogue(const KernelContext& c, const compute::FirstReads& next) const {
    compute::Epilogue epilogue = {
        .alpha = alpha_, .low = tail_.low, .high = tail_.high, .next = next};
    if (tail_.bias.defined()) epilogue.bias = tail_.bias.data();
    if (tail_.bias_input >= 0) epilogue.bias = c.input(tail_.bias_input).data();
    if (tail_.residual_input >= 0) epilogue.residual = c.input(tail_.residual_input).data();
    return epilogue;
  }

  // Takes the residual's memory, if nothing else reads that.
  Value& output(KernelContext& c) const {
    return tail_.residual_input <= kWeights || tail_.residual_input == tail_.bias_input
               ? c.allocate_output(0, tail_.shape)
               : c.reuse_input_or_allocate({tail_.residual_input}, 0, tail_.shape);
  }

  Tail tail_;
  double alpha_ = 1;

 private:
  Value weights_;  // Undefined if they are read as they come.
};

std::vector<Value> inputs_of(const KernelContext& c) {
  std::vector<Value> inputs(c.num_inputs());
  for (int i = 0; i < c.num_inputs(); ++i) inputs[i] = c.input(i);
  return inputs;
}

// The length of the tail's bias, after a scalar is repeated for each channel; 0 if there is none.
int64_t settle_bias(Tail& tail, const KernelContext& c, int64_t channels) {
  if (tail.bias_input >= 0) return c.input(tail.bias_input).size();
  if (!tail.bias.defined()) return 0;
  if (tail.bias.size() == 1) tail.bias = compute::broadcast_to(tail.bias, {channels});
  return tail.bias.size();
}

class FusedConvolution final : public ProductPlan {
 public:
  FusedConvolution(Tail tail, const compute::Convolution& convolution, const KernelContext& c,
                   bool packs)
      : ProductPlan(std::move(tail)), plan_(convolution, compute::ConvolutionPass::kOutput, packs) {
    if (!packs) return;
    keep_weights(c, plan_.pack_filter(c.input(kWeights), tail_.scale));
    first_reads = plan_.first_reads(weights(c));
  }

  void run(KernelContext& c, const compute::FirstReads& next) const override {
    if (plan_.can_run_into()) {
      return plan_.run_into(c.input(0), weights(c), epilogue(c, next), output(c));
    }
    Value result = plan_.run(c.input(0), weights(c), epilogue(c, next));
    c.set_output(0,
                 result.shape() == tail_.shape ? std::move(result) : result.reshaped(tail_.shape));
  }

 private:
  compute::ConvolutionPlan plan_;
};

std::unique_ptr<FusedPlan> plan_convolution(const Fusion& fusion, const KernelContext& c,
                                            bool may_fold) {
  const Fusion::Member& head = fusion.members[0];
  const compute::Convolution convolution = ops::describe_convolution(
      head.def->name, head.attrs, c.input(0).shape(), c.input(kWeights).shape());
  const Shape shape = convolution.output_shape();
  if (shape.num_elements() == 0) return nullptr;
  std::optional<Tail> tail = read_tail(fusion, inputs_of(c), shape, may_fold);
  if (!tail) return nullptr;
  const bool packs = may_fold && fusion.is_steady[kWeights];
  const int64_t channels = shape.back();
  const int64_t bias = settle_bias(*tail, c, channels);
  const int64_t scales = tail->scale.defined() ? tail->scale.size() : 0;
  if ((bias != 0 && bias != channels) || (scales > 0 && !packs) ||
      (scales > 1 && scales != channels)) {
    return nullptr;
  }
  return std::make_unique<FusedConvolution>(std::move(*tail), convolution, c, packs);
}

class FusedContraction final : public ProductPlan {
 public:
  FusedContraction(Tail tail, const compute::Contraction& contraction, const KernelContext& c)
      : ProductPlan(std::move(tail)), plan_(contraction) {
    if (tail_.scale.defined() && tail_.scale.size() == 1) {
      alpha_ = std::exchange(tail_.scale, {}).double_at(0);
    }
    Value weights = compute::scale_channels(c.input(kWeights), tail_.scale);
    if (const int64_t packed_bytes = plan_.packed_b_bytes(); packed_bytes > 0) {
      Value panels(DType::kUInt8, {packed_bytes});
      plan_.pack_b(weights.data(), panels.mutable_data());
      weights = std::move(panels);
      first_reads = plan_.first_reads(weights.data());
    }
    keep_weights(c, std::move(weights));
  }

  void run(KernelContext& c, const compute::FirstReads& next) const override {
    Value& result = output(c);
    plan_.run(c.input(0).data(), weights(c).data(), result.mutable_data(), epilogue(c, next));
  }

 private:
  compute::ContractionPlan plan_;
};

compute::Binding binding_of(const Fusion::Member& head, const Shape& a, const Shape& b) {
  const std::string& op = head.def->name;
  std::string equation;
  if (op == "Einsum") {
    equation = head.attrs["equation"].as_string();
  } else if (op == "MatMul") {
    equation = format("{},{}->ik", head.attrs["transpose_a"].as_bool() ? "ji" : "ij",
                      head.attrs["transpose_b"].as_bool() ? "kj" : "jk");
  } else {
    equation = format("...{},...{}->...ik", head.attrs["adj_x"].as_bool() ? "ji" : "ij",
                      head.attrs["adj_y"].as_bool() ? "kj" : "jk");
  }
  const PartialShape shapes[] = {a, b};
  if (op == "BatchMatMul" && shapes[0].slice(0, -2) != shapes[1].slice(0, -2)) {
    throw invalid_argument("the batch axes differ");
  }
  return compute::bind_shapes(compute::Equation::parse(equation), shapes);
}

// A loop for each label. The bias repeats every `period` elements of the output. Nothing if it does
// not do so along whole axes, or if the product needs more than one contraction.
std::optional<compute::ContractionAxes> loops_of(const compute::Binding& binding, int64_t period) {
  using Axis = compute::ContractionAxis;
  compute::ContractionAxes loops;
  for (const int64_t size : binding.sizes) loops.push_back({size, 0, 0, 0});
  const auto add_strides = [&](const compute::Term& term, int64_t Axis::* stride) {
    int64_t step = 1;
    for (int i = term.size() - 1; i >= 0; step *= loops[term[i--]].extent) {
      loops[term[i]].*stride += step;
    }
  };
  add_strides(binding.inputs[0], &Axis::a);
  add_strides(binding.inputs[1], &Axis::b);
  add_strides(binding.output, &Axis::c);
  int64_t covered = 1;
  for (int label = 0; label < loops.size(); ++label) {
    Axis& loop = loops[label];
    const int tensors = int{loop.a != 0} + int{loop.b != 0} + int{loop.c != 0};
    if (loop.extent > 1 && tensors == 1) return std::nullopt;
    if (std::ranges::count(binding.output, label) > 1) return std::nullopt;
    if (loop.c == 0 || loop.c >= period) continue;
    loop.bias = loop.c;
    covered *= loop.extent;
  }
  return period == 0 || (period > 1 && covered == period) ? std::optional(loops) : std::nullopt;
}

std::unique_ptr<FusedPlan> plan_contraction(const Fusion& fusion, const KernelContext& c,
                                            bool may_fold) {
  const compute::Binding binding =
      binding_of(fusion.members[0], c.input(0).shape(), c.input(kWeights).shape());
  const Shape shape = binding.output_shape().dims();
  std::optional<Tail> tail =
      shape.empty() ? std::nullopt : read_tail(fusion, inputs_of(c), shape, may_fold);
  if (!tail) return nullptr;
  const int64_t period = settle_bias(*tail, c, shape.back());
  std::optional<compute::ContractionAxes> loops = loops_of(binding, period == 1 ? 0 : period);
  if (!loops) return nullptr;
  if (period == 1) loops->push_back({.extent = 1, .bias = 1});
  const bool packs = may_fold && fusion.is_steady[kWeights];
  if (tail->scale.defined() && tail->scale.size() > 1) {
    const compute::ContractionAxis& channels = (*loops)[binding.output.back()];
    if (!packs || channels.extent != tail->scale.size() || channels.b != 1) return nullptr;
  }
  const compute::Contraction contraction = {.axes = *loops, .constant_b = packs};
  return std::make_unique<FusedContraction>(std::move(*tail), contraction, c);
}

}  // namespace

std::unique_ptr<FusedPlan> plan_product(const Fusion& fusion, const KernelContext& context,
                                        bool may_fold) {
  if (context.input(0).size() == 0 || context.input(kWeights).size() == 0) return nullptr;
  const bool slides = fusion.members[0].attrs.find("strides") != nullptr;
  return (slides ? plan_convolution : plan_contraction)(fusion, context, may_fold);
}

}  // namespace brook
