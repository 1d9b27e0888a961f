#include "compute/nn/convolution.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "compute/cast.h"
#include "compute/copy.h"
#include "compute/elementwise.h"
#include "compute/nn/depthwise.h"
#include "compute/nn/window_kernels.h"
#include "compute/nn/winograd.h"
#include "compute/reduce.h"
#include "compute/region.h"

namespace brook::compute {
namespace {

// With this many outputs for each input channel, a group is wide enough to be a matrix product.
constexpr int64_t kWideMultiplier = 16;

int channel_axis(const Convolution& c) { return c.channels_first ? 1 : c.window.axes.size() + 1; }
int spatial_axis(const Convolution& c, int i) { return i + (c.channels_first ? 2 : 1); }

Shape in_layout(const Convolution& c, Shape channels_last, int64_t channels) {
  channels_last.pop_back();
  channels_last.insert(channel_axis(c), channels);
  return channels_last;
}

// A loop's stride is 0 if it runs once, since the product might then overflow.
int64_t stride_of(int64_t extent, int64_t step, int64_t unit) {
  return extent > 1 ? step * unit : 0;
}

// The loops over images, groups and channels, with strides in (input, filter, output).
ContractionAxes plain_loops(const Convolution& c, const Dims& x, const Dims& y) {
  const int channel = channel_axis(c);
  const int64_t inputs = c.window.channels / c.groups;
  const int64_t outputs = c.output_channels / c.groups;
  return {{c.window.batch, x[0], 0, y[0]},
          {c.groups, inputs * x[channel], outputs, outputs * y[channel]},
          {inputs, x[channel], c.output_channels, 0},
          {outputs, 0, 1, y[channel]}};
}

// The taps of an axis without those at either end that only ever meet padding. It keeps the padded
// input small when the dilation is large.
struct LiveTaps {
  int64_t first;
  WindowAxis axis;  // Its size is not positive if there are none.
};

LiveTaps live_taps(WindowAxis axis) {
  const int64_t reach = (axis.output - 1) * axis.stride;
  const int64_t first = ceil_div(std::max(int64_t{0}, axis.padding - reach), axis.dilation);
  axis.size = std::min(axis.size, ceil_div(axis.input + axis.padding, axis.dilation)) - first;
  axis.padding -= first * axis.dilation;
  return {first, axis};
}

// A loop, or a starting point, along one axis of the input's gradient, in positions.
struct Positions {
  int64_t dy;
  int64_t tap;
  int64_t dx;
};

// Input positions a stride apart all meet the same taps, so their gradient is a convolution of the
// output's gradient with those taps alone, and no zeros are multiplied.
struct Phase {
  Positions start;
  int64_t places;
  Positions place_step;
  int64_t taps;
  Positions tap_step;

  int64_t lowest_dy() const { return start.dy + (taps - 1) * tap_step.dy; }
  int64_t highest_dy() const { return start.dy + places - 1; }
  int64_t covered() const { return tap_step.dx == 0 ? places : places * taps; }
};

std::vector<Phase> phases_of(const WindowAxis& axis) {
  const int64_t stride = axis.stride;
  if (axis.span() <= stride && axis.padding == 0 &&
      (axis.output - 1) * stride + axis.span() <= axis.input) {
    // The windows do not overlap, so the taps are not summed and one phase does for all.
    return {{{0, 0, 0}, axis.output, {1, 0, stride}, axis.size, {0, 1, axis.dilation}}};
  }
  const int64_t common = std::gcd(stride, axis.dilation);
  const int64_t tap_step = stride / common;
  const auto [first, live] = live_taps(axis);
  std::vector<Phase> phases;
  for (int64_t tap = 0; tap < std::min(live.size, tap_step); ++tap) {
    const int64_t origin = tap * axis.dilation - live.padding;
    const int64_t dx = (origin % stride + stride) % stride;
    if (dx >= axis.input) continue;
    phases.push_back({.start = {(dx - origin) / stride, first + tap, dx},
                      .places = ceil_div(axis.input - dx, stride),
                      .place_step = {1, 0, stride},
                      .taps = ceil_div(live.size - tap, tap_step),
                      .tap_step = {-axis.dilation / common, tap_step, 0}});
  }
  return phases;
}

// Steps `choice` through every way to pick one phase for each axis. False after the last.
bool next_choice(const std::vector<std::vector<Phase>>& phases, Dims& choice) {
  for (int i = choice.size() - 1; i >= 0; --i) {
    if (++choice[i] < std::ssize(phases[i])) return true;
    choice[i] = 0;
  }
  return false;
}

// A constant filter for Winograd's method, with the original in case the method fails.
struct SpreadFilter : Object {
  static constexpr std::string_view kKind = "spread filter";
  std::string_view kind() const override { return kKind; }

  Value original;  // Not scaled, so that it shares the variable's memory.
  Value scale;
  Value spread;
};

// Applies the epilogue in passes of its own.
Value finished(Value y, const Epilogue& epilogue) {
  const auto add = [&](const void* data, const Shape& shape) {
    if (data == nullptr) return;
    const Value term = Value::borrow(y.dtype(), shape, data, nullptr);
    const Value* operands[] = {&y, &term};
    map_into(Elementwise::kAdd, operands, y);
  };
  add(epilogue.residual, y.shape());
  add(epilogue.bias, {y.dim(-1)});
  if (std::isinf(epilogue.low) && std::isinf(epilogue.high)) return y;
  const Value low = Value::number(y.dtype(), epilogue.low);
  const Value high = Value::number(y.dtype(), epilogue.high);
  const Value* operands[] = {&y, &low, &high};
  map_into(Elementwise::kClipByValue, operands, y);
  return y;
}

}  // namespace

Value scale_channels(const Value& weights, const Value& scale) {
  if (!scale.defined()) return weights;
  const Value matrix = weights.reshaped({weights.size() / scale.size(), scale.size()});
  return map(Elementwise::kMul, {matrix, scale}).reshaped(weights.shape());
}

Shape Convolution::input_shape() const {
  return in_layout(*this, window.input_shape(), window.channels);
}

Shape Convolution::output_shape() const {
  return in_layout(*this, window.output_shape(), output_channels);
}

Shape Convolution::filter_shape() const {
  Shape shape;
  for (const WindowAxis& axis : window.axes) shape.push_back(axis.size);
  return shape + Shape{window.channels / groups, output_channels};
}

ConvolutionPlan::ConvolutionPlan(const Convolution& convolution, ConvolutionPass pass,
                                 bool constant_filter)
    : convolution_(convolution), pass_(pass), constant_filter_(constant_filter) {
  const Convolution& c = convolution_;
  // In the order of ConvolutionPass.
  const Shape shapes[] = {c.output_shape(), c.input_shape(), c.filter_shape()};
  result_shape_ = shapes[static_cast<int>(pass)];
  if (std::ranges::any_of(shapes, [](const Shape& shape) { return shape.num_elements() == 0; })) {
    method_ = Method::kZeros;
  } else if (c.groups > 1 && c.groups == c.window.channels && is_floating(c.dtype) &&
             c.output_channels / c.groups < kWideMultiplier) {
    method_ = Method::kDepthwise;
  } else if (std::optional<WinogradPlan> plan = WinogradPlan::make(c, pass, constant_filter)) {
    method_ = Method::kWinograd;
    winograd_ = std::make_shared<WinogradPlan>(*std::move(plan));
  } else {
    plan_contractions();
  }
}

void ConvolutionPlan::plan_contractions() {
  method_ = Method::kContractions;
  padded_begin_ = Dims(result_shape_.rank(), 0);
  if (pass_ == ConvolutionPass::kInputGradient) {
    plan_input_gradient();
  } else {
    plan_over_input();
  }
}

// The output and the filter's gradient are the same loops; they differ in which are summed.
void ConvolutionPlan::plan_over_input() {
  const Convolution& c = convolution_;
  const bool is_output = pass_ == ConvolutionPass::kOutput;
  SmallVector<LiveTaps, 3> live;
  padded_shape_ = c.input_shape();
  for (int i = 0; i < c.window.axes.size(); ++i) {
    live.push_back(live_taps(c.window.axes[i]));
    const WindowAxis& axis = live[i].axis;
    if (axis.size <= 0) {
      method_ = Method::kZeros;
      return;
    }
    leaves_gaps_ |= !is_output && axis.size < c.window.axes[i].size;
    const int64_t end = (axis.output - 1) * axis.stride + axis.span() - axis.padding;
    padded_shape_[spatial_axis(c, i)] =
        std::max(int64_t{0}, axis.padding) + std::max(axis.input, end);
  }
  padded_shape_.num_elements();  // Throws if the strides would overflow.
  const Dims x = dense_strides(padded_shape_);
  const Dims filter = dense_strides(c.filter_shape());
  const Dims y = dense_strides(c.output_shape());

  Piece piece;
  ContractionAxes loops = plain_loops(c, x, y);
  for (int i = 0; i < live.size(); ++i) {
    const WindowAxis& axis = live[i].axis;
    const int at = spatial_axis(c, i);
    loops.push_back({axis.output, stride_of(axis.output, axis.stride, x[at]), 0, y[at]});
    loops.push_back({axis.size, stride_of(axis.size, axis.dilation, x[at]), filter[i], 0});
    padded_begin_[at] = std::max(int64_t{0}, axis.padding);
    piece.a += std::max(int64_t{0}, -axis.padding) * x[at];
    (is_output ? piece.b : piece.c) += live[i].first * filter[i];
  }
  if (is_output) {
    loops[1].bias = loops[3].extent;
    loops[3].bias = 1;
  } else {
    for (ContractionAxis& loop : loops) std::swap(loop.b, loop.c);
  }
  piece.plan = ContractionPlan({.dtype = c.dtype, .axes = loops, .constant_b = constant_filter_});
  pieces_.push_back(std::move(piece));
}

void ConvolutionPlan::plan_input_gradient() {
  const Convolution& c = convolution_;
  std::vector<std::vector<Phase>> phases;
  padded_shape_ = c.output_shape();
  for (const WindowAxis& axis : c.window.axes) {
    int64_t lowest = 0;
    int64_t highest = axis.output - 1;
    int64_t covered = 0;
    for (const Phase& phase : phases.emplace_back(phases_of(axis))) {
      lowest = std::min(lowest, phase.lowest_dy());
      highest = std::max(highest, phase.highest_dy());
      covered += phase.covered();
    }
    if (covered == 0) {
      method_ = Method::kZeros;
      return;
    }
    leaves_gaps_ |= covered < axis.input;
    const int at = spatial_axis(c, static_cast<int>(phases.size()) - 1);
    padded_shape_[at] = highest - lowest + 1;
    padded_begin_[at] = -lowest;
  }
  padded_shape_.num_elements();  // Throws if the strides would overflow.
  const Dims dx = dense_strides(c.input_shape());
  const Dims filter = dense_strides(c.filter_shape());
  const Dims dy = dense_strides(padded_shape_);

  Dims choice(c.window.axes.size(), 0);
  do {
    Piece piece;
    ContractionAxes loops = plain_loops(c, dx, dy);
    for (ContractionAxis& loop : loops) std::swap(loop.a, loop.c);
    for (int i = 0; i < choice.size(); ++i) {
      const Phase& phase = phases[i][choice[i]];
      const int at = spatial_axis(c, i);
      const auto add_loop = [&](int64_t extent, const Positions& step) {
        if (extent == 1) return;
        loops.push_back({extent, step.dy * dy[at], step.tap * filter[i], step.dx * dx[at]});
      };
      add_loop(phase.places, phase.place_step);
      add_loop(phase.taps, phase.tap_step);
      piece.a += (padded_begin_[at] + phase.start.dy) * dy[at];
      piece.b += phase.start.tap * filter[i];
      piece.c += phase.start.dx * dx[at];
    }
    piece.plan = ContractionPlan({.dtype = c.dtype, .axes = loops});
    pieces_.push_back(std::move(piece));
  } while (next_choice(phases, choice));
}

// Each input channel is repeated once for each of its outputs, so that the kernels see one to one.
Value ConvolutionPlan::run_depthwise(const Value& a, const Value& b,
                                     const Epilogue& epilogue) const {
  const Convolution& c = convolution_;
  const DType wide = arithmetic_dtype(c.dtype);
  const int64_t multiplier = c.output_channels / c.groups;
  Window window = c.window;
  window.channels = c.output_channels;
  const auto read = [&](const Value& image) {
    return cast(c.channels_first ? to_channels_last(image) : image, wide);
  };
  const auto read_input = [&] {
    return broadcast_to(read(a).reshaped({a.size(), 1}), {a.size(), multiplier});
  };
  if (pass_ == ConvolutionPass::kFilterGradient) {
    return cast(correlate_windows(window, read_input(), read(b)), c.dtype).reshaped(result_shape_);
  }
  Value image;
  if (pass_ == ConvolutionPass::kOutput && wide == DType::kFloat32 && !epilogue.residual &&
      suits_depthwise_rows(window)) {
    image = convolve_depthwise(window, read_input(), cast(b, wide), epilogue);
  } else if (pass_ == ConvolutionPass::kOutput) {
    image = fold_windows(Fold::kWeightedSum, window, read_input(), cast(b, wide), epilogue);
  } else {
    image = spread_windows(Fold::kWeightedSum, window, read(a), cast(b, wide));
    if (multiplier > 1) {
      const Value repeats = image.reshaped({image.size() / multiplier, multiplier});
      image = reduce(Reduction::kSum, repeats, Dims{1}).reshaped(c.window.input_shape());
    }
  }
  return cast(c.channels_first ? to_channels_first(image) : image, c.dtype);
}

Value ConvolutionPlan::run_winograd(const Value& a, const Value& b,
                                    const Epilogue& epilogue) const {
  SpreadFilter operand;
  if (constant_filter_) {
    operand = b.object<SpreadFilter>();
  } else {
    operand.original = b;
    operand.spread = pass_ == ConvolutionPass::kFilterGradient ? b : winograd_->transform_filter(b);
  }
  Value result(DType::kFloat32, result_shape_);
  if (winograd_->run(a, operand.spread, epilogue, result)) return result;
  ConvolutionPlan direct = *this;
  direct.constant_filter_ = false;
  direct.plan_contractions();
  return direct.run(a, scale_channels(operand.original, operand.scale), epilogue);
}

Value ConvolutionPlan::pack_filter(const Value& filter, const Value& scale) const {
  Value scaled = scale_channels(filter, scale);
  if (method_ == Method::kWinograd) {
    const auto packed = std::make_shared<SpreadFilter>();
    packed->original = filter;
    packed->scale = scale;
    packed->spread = winograd_->transform_filter(scaled);
    return Value::handle(DType::kVariant, packed);
  }
  const int64_t bytes = pieces_.empty() ? 0 : pieces_[0].plan.packed_b_bytes();
  if (bytes == 0) return scaled;
  Value packed(DType::kUInt8, {bytes});
  pieces_[0].plan.pack_b(scaled.at(pieces_[0].b), packed.mutable_data());
  return packed;
}

FirstReads ConvolutionPlan::first_reads(const Value& packed) const {
  if (method_ == Method::kWinograd) {
    return winograd_->first_reads(packed.object<SpreadFilter>().spread);
  }
  return pieces_.empty() ? FirstReads() : pieces_[0].plan.first_reads(packed.data());
}

Value ConvolutionPlan::run(const Value& a, const Value& b, const Epilogue& epilogue) const {
  const DType dtype = convolution_.dtype;
  if (method_ == Method::kZeros) return finished(Value::zeros(dtype, result_shape_), epilogue);
  if (method_ == Method::kDepthwise) return run_depthwise(a, b, epilogue);
  if (method_ == Method::kWinograd) return run_winograd(a, b, epilogue);
  Value result = leaves_gaps_ ? Value::zeros(dtype, result_shape_) : Value(dtype, result_shape_);
  run_into(a, b, epilogue, result);
  return result;
}

void ConvolutionPlan::run_into(const Value& a, const Value& b, const Epilogue& epilogue,
                               Value& result) const {
  const Value source = a.shape() == padded_shape_ ? a
                                                  : embed(a, padded_begin_, padded_shape_,
                                                          Value::zeros(convolution_.dtype, {}));
  for (const Piece& piece : pieces_) {
    const std::byte* filter = piece.plan.packed_b_bytes() > 0 ? b.data() : b.at(piece.b);
    piece.plan.run(source.at(piece.a), filter, result.mutable_at(piece.c), epilogue);
  }
}

}  // namespace brook::compute
