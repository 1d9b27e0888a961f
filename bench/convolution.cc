// Times convolutions of the shapes that common networks use, in GFLOP/s of the direct method.

#include "compute/nn/convolution.h"

#include <chrono>
#include <cstdio>

namespace brook::compute {
namespace {

struct Case {
  int64_t batch, height, width, inputs;
  int64_t rows, columns, outputs;  // Of the filter. No outputs: depthwise.
  int64_t stride = 1;
};

constexpr Case kCases[] = {
    {1, 56, 56, 64, 3, 3, 64},     {1, 28, 28, 128, 3, 3, 128},   {1, 14, 14, 256, 3, 3, 256},
    {1, 7, 7, 512, 3, 3, 512},     {64, 14, 14, 32, 3, 3, 64},    {1, 32, 48, 64, 3, 3, 32},
    {1, 32, 40, 12, 3, 3, 12},     {1, 128, 128, 16, 3, 3, 16},   {1, 540, 960, 32, 3, 3, 32},
    {16, 10, 10, 28, 3, 3, 48},    {1, 32, 32, 32, 5, 5, 32},     {1, 172, 264, 8, 3, 39, 8},
    {2, 1, 85, 128, 1, 5, 128},    {1, 1, 1000, 64, 1, 3, 64},    {1, 17, 17, 128, 7, 1, 128},
    {64, 28, 28, 1, 3, 3, 32},     {1, 224, 224, 3, 7, 7, 64, 2}, {1, 112, 112, 32, 3, 3, 0},
    {1, 112, 112, 96, 3, 3, 0, 2}, {1, 56, 56, 144, 3, 3, 0},     {1, 14, 14, 576, 3, 3, 0},
    {1, 7, 7, 960, 3, 3, 0},       {1, 25, 5, 64, 3, 3, 0}};

Convolution with_same_padding(const Case& c) {
  const auto axis = [&](int64_t input, int64_t size) {
    return WindowAxis{input, ceil_div(input, c.stride), size, c.stride, 1, (size - c.stride) / 2};
  };
  return {.window = {c.batch, {axis(c.height, c.rows), axis(c.width, c.columns)}, c.inputs},
          .output_channels = c.outputs == 0 ? c.inputs : c.outputs,
          .groups = c.outputs == 0 ? c.inputs : 1};
}

double best_seconds(const ConvolutionPlan& plan, const Value& a, const Value& b) {
  using Clock = std::chrono::steady_clock;
  std::chrono::duration<double> best = std::chrono::hours(1);
  const auto stop = Clock::now() + std::chrono::milliseconds(40);
  for (int run = 0; run < 3 || Clock::now() < stop; ++run) {
    const auto start = Clock::now();
    plan.run(a, b);
    best = std::min<std::chrono::duration<double>>(best, Clock::now() - start);
  }
  return best.count();
}

void time_case(const Case& shape) {
  const Convolution c = with_same_padding(shape);
  const Value x = Value::zeros(c.dtype, c.input_shape());
  const Value filter = Value::zeros(c.dtype, c.filter_shape());
  const Value y = Value::zeros(c.dtype, c.output_shape());
  const double operations = 2e-9 * static_cast<double>(c.window.output_pixels() * filter.size());
  const auto report = [&](const ConvolutionPlan& plan, const Value& a, const Value& b) {
    std::printf(" %7.0f%c", operations / best_seconds(plan, a, b),
                plan.uses_winograd() ? '*' : ' ');
  };
  std::printf("%-18s %-16s", x.shape().to_string().c_str(), filter.shape().to_string().c_str());
  const ConvolutionPlan packed(c, ConvolutionPass::kOutput, true);
  report(packed, x, packed.pack_filter(filter));
  report({c, ConvolutionPass::kOutput}, x, filter);
  report({c, ConvolutionPass::kInputGradient}, y, filter);
  report({c, ConvolutionPass::kFilterGradient}, x, y);
  std::printf("\n");
}

}  // namespace
}  // namespace brook::compute

int main() {
  std::printf("%-18s %-16s %8s %8s %8s %8s   (*: Winograd)\n", "input", "filter", "packed",
              "output", "d input", "d filter");
  for (const auto& shape : brook::compute::kCases) brook::compute::time_case(shape);
}
