#include "compute/nn/separable.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <memory>
#include <utility>
#include <vector>

#include "compute/nn/depthwise.h"
#include "core/allocator.h"
#include "core/parallel.h"

namespace brook::compute {
namespace {

// A smaller tensor stays in the cores' second caches anyway.
constexpr int64_t kLeastBytesBetween = 512 << 10;
// Each row reads all the weights, so they must stay in the second cache and serve many pixels.
constexpr int64_t kMostFilterBytes = 256 << 10;
constexpr int64_t kLeastWidth = 12;
// A task that does not follow its thread's last one computes a few input rows a second time.
constexpr int64_t kTasksForEachThread = 7;

int64_t bytes_of(const Shape& shape) { return shape.num_elements() * int64_t{sizeof(float)}; }

int64_t output_row_size(const Convolution& c) {
  return c.window.axes[1].output * c.output_channels;
}

bool is_plain_2d(const Convolution& c) {
  const auto is_modest = [](const WindowAxis& axis) {
    return axis.output > 0 && axis.padding >= 0 && axis.padding < axis.span() &&
           axis.span() <= axis.input && axis.stride <= axis.input;
  };
  return c.dtype == DType::kFloat32 && !c.channels_first && c.window.axes.size() == 2 &&
         std::ranges::all_of(c.window.axes, is_modest) && c.filter_shape().num_elements() > 0;
}

bool is_pointwise(const Convolution& c) {
  return std::ranges::all_of(c.window.axes, &WindowAxis::is_identity);
}

// Of a row of the input, once it is padded.
int64_t padded_row_size(const Window& window) {
  const WindowAxis& axis = window.axes[1];
  return window.channels *
         std::max(axis.padding + axis.input, (axis.output - 1) * axis.stride + axis.span());
}

ContractionPlan plan_row(const Convolution& convolution) {
  const WindowAxis& down = convolution.window.axes[0];
  const WindowAxis& across = convolution.window.axes[1];
  const int64_t inputs = convolution.window.channels;
  const int64_t outputs = convolution.output_channels;
  const ContractionAxes loops = {
      {across.output, across.stride * inputs, 0, outputs},
      {down.size, padded_row_size(convolution.window), across.size * inputs * outputs, 0},
      {across.size, std::min(across.dilation, across.input) * inputs, inputs * outputs, 0},
      {inputs, 1, outputs, 0},
      {outputs, 0, 1, 1, 1}};
  const ThreadLimit alone(1);
  return ContractionPlan({.axes = loops, .constant_b = true});
}

}  // namespace

bool SeparablePlan::suits(const Convolution* before, const Convolution& depthwise,
                          const Convolution* after) {
  if (!is_plain_2d(depthwise) || !suits_depthwise_rows(depthwise.window) ||
      depthwise.groups != depthwise.window.channels ||
      depthwise.groups != depthwise.output_channels) {
    return false;
  }
  int64_t filter_bytes = 0;
  for (const Convolution* c : {before, after}) {
    if (c == nullptr) continue;
    if (!is_plain_2d(*c) || c->groups != 1) return false;
    filter_bytes += bytes_of(c->filter_shape());
  }
  // With more channels, a wide window is better left to Winograd's method.
  if (before && before->window.taps() > 1 && before->window.channels >= 8) return false;
  if (after && !is_pointwise(*after)) return false;
  const Shape between = before ? depthwise.input_shape() : depthwise.output_shape();
  return filter_bytes <= kMostFilterBytes && depthwise.window.axes[1].output >= kLeastWidth &&
         bytes_of(between) >= kLeastBytesBetween;
}

// The rows that one thread holds: the last few inputs of the depthwise stage, one output, and the
// rows under one window of the first stage.
class SeparablePlan::Band {
 public:
  Band(const SeparablePlan& plan, const float* x)
      : plan_(plan),
        window_(plan.depthwise_.convolution.window),
        x_(x),
        row_size_(window_.axes[1].input * window_.channels),
        // An odd number of cache lines, so that a window's rows fall into different sets.
        slot_size_(
            (ceil_div(std::max(row_size_, output_row_size(plan.depthwise_.convolution)), 16) | 1) *
            16),
        memory_(((window_.axes[0].size + 1) * slot_size_ + patch_size()) * sizeof(float)) {
    held_.fill(-1);
    std::fill_n(patch(), patch_size(), 0.0F);
  }

  // `index` counts the output rows of all images. The epilogue is that of the last stage.
  void run_row(int64_t index, const Epilogue& epilogue, float* out) {
    const WindowAxis& down = window_.axes[0];
    const int64_t first = index % down.output * down.stride - down.padding;
    std::array<const float*, kMostDepthwiseTaps> rows = {};
    for (int64_t row = std::max<int64_t>(first, 0); row < std::min(first + down.size, down.input);
         ++row) {
      rows[row - first] = input_row(index / down.output, row);
    }
    float* middle = plan_.after_ ? slot(down.size) : out;
    depthwise_rows(window_, std::span(rows).first(down.size), plan_.depthwise_.filter,
                   plan_.depthwise_.epilogue, middle);
    if (plan_.after_) plan_.after_->row_plan.run(middle, plan_.after_->filter, out, epilogue);
  }

 private:
  float* slot(int64_t i) const { return memory_.data<float>() + i * slot_size_; }
  float* patch() const { return slot(window_.axes[0].size + 1); }

  // 0 if the first stage can read the input in place.
  int64_t patch_size() const {
    if (!plan_.before_ || is_pointwise(plan_.before_->convolution)) return 0;
    const Window& window = plan_.before_->convolution.window;
    return window.axes[0].size * padded_row_size(window);
  }

  // What the first stage reads for one row of its outputs.
  const float* rows_under(int64_t image, int64_t row) const {
    const Window& window = plan_.before_->convolution.window;
    const WindowAxis& down = window.axes[0];
    const int64_t size = window.axes[1].input * window.channels;
    const float* rows = x_ + image * down.input * size;
    if (patch_size() == 0) return rows + row * size;
    float* to = patch() + window.axes[1].padding * window.channels;
    for (int64_t tap = 0; tap < down.size; ++tap, to += padded_row_size(window)) {
      const int64_t from = row * down.stride + tap * down.dilation - down.padding;
      if (from >= 0 && from < down.input) {
        std::copy_n(rows + from * size, size, to);
      } else {
        std::fill_n(to, size, 0.0F);
      }
    }
    return patch();
  }

  const float* input_row(int64_t image, int64_t row) {
    const int64_t index = image * window_.axes[0].input + row;
    if (!plan_.before_) return x_ + index * row_size_;
    const int64_t place = row % window_.axes[0].size;
    if (std::exchange(held_[place], index) != index) {
      const Part& before = *plan_.before_;
      before.row_plan.run(rows_under(image, row), before.filter, slot(place), before.epilogue);
    }
    return slot(place);
  }

  const SeparablePlan& plan_;
  const Window& window_;
  const float* x_;
  int64_t row_size_;
  int64_t slot_size_;
  Scratch memory_;
  std::array<int64_t, kMostDepthwiseTaps> held_;  // The input row in each slot.
};

SeparablePlan::SeparablePlan(const std::optional<Stage>& before, const Stage& depthwise,
                             const std::optional<Stage>& after)
    : depthwise_{depthwise.convolution, depthwise.epilogue} {
  std::vector<std::pair<Part*, Value>> filters = {{&depthwise_, depthwise.filter}};
  const auto add = [&](const std::optional<Stage>& stage, std::optional<Part>& part) {
    if (!stage) return;
    part = {stage->convolution, stage->epilogue, plan_row(stage->convolution)};
    filters.emplace_back(&*part, stage->filter);
  };
  add(before, before_);
  add(after, after_);
  const auto room_for = [](const Part& part, const Value& filter) {
    return round_up(std::max(part.row_plan.packed_b_bytes(), filter.byte_size()), kAlignment);
  };
  int64_t bytes = 0;
  for (const auto& [part, filter] : filters) bytes += room_for(*part, filter);
  weights_ = Value(DType::kUInt8, {bytes});
  std::byte* to = weights_.mutable_data();
  for (const auto& [part, filter] : filters) {
    part->filter = reinterpret_cast<const float*>(to);
    if (part->row_plan.packed_b_bytes() > 0) {
      part->row_plan.pack_b(filter.data(), to);
    } else {
      std::memcpy(to, filter.data(), filter.byte_size());
    }
    to += room_for(*part, filter);
  }
}

FirstReads SeparablePlan::first_reads() const {
  return {static_cast<size_t>(max_threads()),
          {weights_.data(), static_cast<size_t>(packed_bytes())}};
}

Value SeparablePlan::run(const Value& x, const float* residual, const FirstReads& next) const {
  const Part& last = after_ ? *after_ : depthwise_;
  Value y(DType::kFloat32, last.convolution.output_shape());
  float* out = y.mutable_data<float>();
  const int64_t rows = y.dim(0) * y.dim(1);
  const int64_t row_size = output_row_size(last.convolution);
  const int threads = static_cast<int>(std::min<int64_t>(max_threads(), rows));
  const int64_t tasks = std::min(rows / threads, kTasksForEachThread) * threads;
  std::vector<std::unique_ptr<Band>> bands(threads);
  parallel_tasks(tasks, [&](int64_t task, int thread) {
    if (!bands[thread]) bands[thread] = std::make_unique<Band>(*this, x.data<float>());
    Epilogue epilogue = last.epilogue;
    const int64_t end = rows * (task + 1) / tasks;
    for (int64_t row = rows * task / tasks; row < end; ++row) {
      if (residual != nullptr) epilogue.residual = residual + row * row_size;
      if (row + 1 == rows * (thread + 1) / threads && thread < std::ssize(next)) {
        epilogue.next = std::span(next).subspan(thread, 1);
      }
      bands[thread]->run_row(row, epilogue, out + row * row_size);
    }
  });
  return y;
}

}  // namespace brook::compute
