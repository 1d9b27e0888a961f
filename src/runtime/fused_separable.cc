// A depthwise convolution and its neighbours, each with its tail, as one kernel.

#include <optional>
#include <utility>

#include "compute/copy.h"
#include "compute/nn/convolution.h"
#include "compute/nn/separable.h"
#include "ops/nn/convolution.h"
#include "runtime/fused.h"
#include "runtime/fused_tail.h"

namespace brook {
namespace {

using compile::Fusion;
using compute::SeparablePlan;

// One of the convolutions. The tail numbers its inputs as the whole step does.
struct Link {
  compute::Convolution convolution;
  int filter_input;
  Tail tail;
};

// Nothing unless all but a residual can be folded ahead.
std::optional<Link> read_link(const Fusion::Part& part, const KernelContext& c,
                              const Shape& shape) {
  // No tail reads the elements of its product's operand, so any address will do.
  std::vector<Value> inputs = {Value::borrow(DType::kFloat32, shape, &part, nullptr)};
  for (int i = 1; i < part.inputs.size(); ++i) inputs.push_back(c.input(part.inputs[i]));
  const Fusion::Member& head = part.fusion->members[0];
  const compute::Convolution convolution =
      ops::describe_convolution(head.def->name, head.attrs, shape, inputs[1].shape());
  const Shape output = convolution.output_shape();
  if (output.num_elements() == 0) return std::nullopt;
  std::optional<Tail> tail = read_tail(*part.fusion, inputs, output, true);
  const auto is_per_channel = [&](const Value& x) {
    return !x.defined() || x.size() == 1 || x.size() == output.back();
  };
  if (!tail || tail->shape != output || tail->bias_input >= 0 || !is_per_channel(tail->scale) ||
      !is_per_channel(tail->bias)) {
    return std::nullopt;
  }
  if (tail->bias.defined()) tail->bias = compute::broadcast_to(tail->bias, {output.back()});
  for (int& input : tail->folded) input = part.inputs[input];
  if (tail->residual_input >= 0) {
    tail->residual_input = part.inputs[tail->residual_input];
    // The result of the part before is never whole in memory.
    if (tail->residual_input < 0) return std::nullopt;
  }
  return Link{convolution, part.inputs[1], *std::move(tail)};
}

class FusedSeparable final : public FusedPlan {
 public:
  FusedSeparable(const Link* before, const Link& depthwise, const Link* after,
                 const KernelContext& c)
      : residual_input_(after ? after->tail.residual_input : -1),
        plan_(stage_of(before, c), *stage_of(&depthwise, c), stage_of(after, c)) {
    bytes = plan_.packed_bytes();
    first_reads = plan_.first_reads();
  }

  void run(KernelContext& c, const compute::FirstReads& next) const override {
    const float* residual = residual_input_ >= 0 ? c.input(residual_input_).data<float>() : nullptr;
    c.set_output(0, plan_.run(c.input(0), residual, next));
  }

 private:
  std::optional<SeparablePlan::Stage> stage_of(const Link* link, const KernelContext& c) {
    if (link == nullptr) return std::nullopt;
    const Tail& tail = link->tail;
    folded.insert(folded.end(), tail.folded.begin(), tail.folded.end());
    folded.push_back(link->filter_input);
    biases_.push_back(tail.bias);
    const void* bias = tail.bias.defined() ? biases_.back().data() : nullptr;
    return SeparablePlan::Stage{link->convolution,
                                compute::scale_channels(c.input(link->filter_input), tail.scale),
                                {.bias = bias, .low = tail.low, .high = tail.high}};
  }

  int residual_input_;
  std::vector<Value> biases_;
  SeparablePlan plan_;
};

}  // namespace

std::unique_ptr<FusedPlan> plan_separable(const Fusion& fusion, const KernelContext& context) {
  std::vector<Link> links;
  for (const Fusion::Part& part : fusion.parts) {
    std::optional<Link> link = read_link(
        part, context, links.empty() ? context.input(0).shape() : links.back().tail.shape);
    if (!link) return nullptr;
    links.push_back(*std::move(link));
  }
  const Link* before = fusion.members[0].def->name == "Conv2D" ? links.data() : nullptr;
  const Link& depthwise = links[before ? 1 : 0];
  const Link* after = &depthwise == &links.back() ? nullptr : &links.back();
  if (depthwise.tail.residual_input >= 0 || (before && before->tail.residual_input >= 0) ||
      !SeparablePlan::suits(before ? &before->convolution : nullptr, depthwise.convolution,
                            after ? &after->convolution : nullptr)) {
    return nullptr;
  }
  return std::make_unique<FusedSeparable>(before, depthwise, after, context);
}

}  // namespace brook
