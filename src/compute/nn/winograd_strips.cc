#include "compute/nn/winograd_strips.h"

#include <algorithm>
#include <cmath>

namespace brook::compute::winograd {
namespace {

// The input or the output, as the tiles see it.
struct Side {
  int64_t height;
  int64_t width;
  int64_t channels;
  int64_t top;  // Padding.
  int64_t left;
  int64_t tiles;         // In a strip.
  int64_t padded_width;  // What those cover.
  void (*LineKernels::*spread)(const Lines&);
};

Side input_side(const Layout& l) {
  const TiledAxis& c = l.columns;
  const int64_t covered = (c.input_tiles() - 1) * c.scheme.outputs + c.scheme.points;
  return {l.rows.input, c.input,         l.inputs, l.rows.padding,
          c.padding,    c.input_tiles(), covered,  &LineKernels::spread_input};
}

Side output_side(const Layout& l) {
  const TiledAxis& c = l.columns;
  return {l.rows.output,
          c.output,
          l.outputs,
          0,
          0,
          c.tiles,
          c.tiles * c.scheme.outputs,
          &LineKernels::spread_output};
}

// The image rows of a strip: where the first would be, and which exist.
struct Rows {
  int64_t offset;
  int64_t stride;
  int begin;
  int end;
};

Rows rows_of(const Layout& l, const Side& side, int64_t strip) {
  const int64_t step = l.rows.dilation;
  const int64_t plane = strip / l.rows.input_tiles();
  const int64_t first =
      plane % step + strip % l.rows.input_tiles() * l.rows.scheme.outputs * step - side.top;
  const auto rows_before = [&](int64_t row) {
    return static_cast<int>(
        std::min<int64_t>(ceil_div(std::max<int64_t>(row - first, 0), step), 8));
  };
  if (strip >= l.strips()) return {0, 0, 0, 0};
  const int64_t row_size = side.width * side.channels;
  return {(plane / step * side.height + first) * row_size, step * row_size, rows_before(0),
          rows_before(side.height)};
}

void spread(const Layout& l, const Side& side, int64_t strip, const float* image, Points to,
            float* scratch) {
  const Scheme across = l.columns.scheme;
  const int64_t row_size = side.padded_width * side.channels;
  const Points middle = across == kPlain ? to : Points{scratch, row_size};
  const int64_t left = std::min(side.left, side.padded_width) * side.channels;
  const int64_t width = std::min(side.width * side.channels, row_size - left);
  const Rows rows = rows_of(l, side, strip);
  (line_kernels(l.rows.scheme).*side.spread)({.in = image + rows.offset,
                                              .in_stride = rows.stride,
                                              .out = middle.first + left,
                                              .out_stride = middle.stride,
                                              .width = width,
                                              .begin = rows.begin,
                                              .end = rows.end});
  for (int point = 0; point < l.rows.scheme.points; ++point) {
    float* row = middle.first + point * middle.stride;
    std::fill(row, row + left, 0.f);
    std::fill(row + left + width, row + row_size, 0.f);
    if (across == kPlain) continue;
    (line_kernels(across).*side.spread)({.in = row,
                                         .in_stride = side.channels,
                                         .out = to.first + point * across.points * to.stride,
                                         .out_stride = to.stride,
                                         .width = side.channels,
                                         .count = side.tiles,
                                         .in_step = across.outputs * side.channels,
                                         .out_step = side.channels});
  }
}

}  // namespace

int64_t strip_scratch(const Layout& l) {
  return l.rows.scheme.points *
         std::max(input_side(l).padded_width * l.inputs, output_side(l).padded_width * l.outputs);
}

void spread_input(const Layout& l, int64_t strip, const float* image, Points to, float* scratch) {
  spread(l, input_side(l), strip, image, to, scratch);
}

void spread_output(const Layout& l, int64_t strip, const float* image, Points to, float* scratch) {
  spread(l, output_side(l), strip, image, to, scratch);
}

bool gather_output(const Layout& l, int64_t strip, Points from, const Epilogue& epilogue,
                   float* image, float* scratch) {
  const Side side = output_side(l);
  const Rows rows = rows_of(l, side, strip);
  if (rows.end == 0) return true;
  const Scheme across = l.columns.scheme;
  const Points middle = across == kPlain ? from : Points{scratch, side.padded_width * l.outputs};
  for (int point = 0; across != kPlain && point < l.rows.scheme.points; ++point) {
    line_kernels(across).gather({.in = from.first + point * across.points * from.stride,
                                 .in_stride = from.stride,
                                 .out = middle.first + point * middle.stride,
                                 .out_stride = l.outputs,
                                 .width = l.outputs,
                                 .count = side.tiles,
                                 .in_step = l.outputs,
                                 .out_step = across.outputs * l.outputs},
                                {});
  }
  const auto* residual = static_cast<const float*>(epilogue.residual);
  return line_kernels(l.rows.scheme)
      .gather({.in = middle.first,
               .in_stride = middle.stride,
               .out = image + rows.offset,
               .out_stride = rows.stride,
               .width = l.outputs,
               .count = side.width,
               .in_step = l.outputs,
               .out_step = l.outputs,
               .end = rows.end},
              {.residual = residual == nullptr ? nullptr : residual + rows.offset,
               .bias = static_cast<const float*>(epilogue.bias),
               .clamps = std::isfinite(epilogue.low) || std::isfinite(epilogue.high),
               .low = static_cast<float>(epilogue.low),
               .high = static_cast<float>(epilogue.high)});
}

}  // namespace brook::compute::winograd
