#include "compute/nn/winograd.h"

#include <algorithm>
#include <atomic>
#include <cmath>

#include "compute/nn/winograd_strips.h"
#include "compute/reduce.h"
#include "core/allocator.h"
#include "core/parallel.h"

namespace brook::compute {
namespace {

using winograd::Layout;
using winograd::Points;
using winograd::TiledAxis;

// The filter's gradient is summed in this many slices at most, cut by the shapes alone.
constexpr int64_t kMostSlices = 4;

// What a tap of the filter adds to one point of one piece: Lagrange's interpolation.
double tap_weight(const TiledAxis& axis, int point, int64_t piece, int64_t tap) {
  const winograd::Scheme scheme = axis.scheme;
  if (piece != std::min(tap / scheme.outputs, axis.pieces - 1)) return 0;
  const int64_t power = tap - piece * scheme.outputs;
  if (point == scheme.points - 1) return power == scheme.taps() - 1 ? 1 : 0;
  double weight = std::pow(scheme.point(point), power);
  for (int other = 0; other < scheme.points - 1; ++other) {
    if (other != point) weight /= scheme.point(point) - scheme.point(other);
  }
  return weight;
}

Value tap_weights(const Layout& l, bool mirrored) {
  const int64_t taps = l.rows.size * l.columns.size;
  Value weights(DType::kFloat32, {l.points() * l.pieces(), taps});
  float* out = weights.mutable_data<float>();
  const int across = l.columns.scheme.points;
  for (int point = 0; point < l.points(); ++point) {
    for (int64_t piece = 0; piece < l.pieces(); ++piece) {
      for (int64_t i = 0; i < taps; ++i) {
        const int64_t tap = mirrored ? taps - 1 - i : i;
        const double down =
            tap_weight(l.rows, point / across, piece / l.columns.pieces, tap / l.columns.size);
        *out++ = static_cast<float>(down == 0 ? 0
                                              : down * tap_weight(l.columns, point % across,
                                                                  piece % l.columns.pieces,
                                                                  tap % l.columns.size));
      }
    }
  }
  return weights;
}

// Where the points of a block are, in elements.
struct BlockShape {
  int64_t strips;
  int64_t strip_size;

  // An odd number of cache lines, so that a tile's points fall into different sets.
  int64_t point_stride() const { return (ceil_div(strips * strip_size, 16) | 1) * 16; }
};

BlockShape input_block(const Layout& l) {
  return {l.block_strips + l.rows.pieces - 1, l.columns.input_tiles() * l.inputs};
}
BlockShape output_block(const Layout& l) { return {l.block_strips, l.columns.tiles * l.outputs}; }

// The working memory for one side of a block.
class BlockBuffer {
 public:
  BlockBuffer(const Layout& layout, BlockShape shape)
      : layout_(layout), shape_(shape), memory_(layout.points() * shape.point_stride() * 4) {}

  float* data() const { return memory_.data<float>(); }

  // In parallel, unless the blocks themselves are.
  void for_each_strip(int64_t block, FunctionRef<void(int64_t, Points, float*)> visit) const {
    const auto cycles = static_cast<double>(layout_.points() * shape_.strip_size) / 2;
    parallel_for(shape_.strips, cycles, [&](int64_t begin, int64_t end) {
      const Scratch scratch(winograd::strip_scratch(layout_) * 4);
      for (int64_t i = begin; i < end; ++i) {
        visit(block * layout_.block_strips + i,
              {data() + i * shape_.strip_size, shape_.point_stride()}, scratch.data<float>());
      }
    });
  }

 private:
  const Layout& layout_;
  BlockShape shape_;
  Scratch memory_;
};

// With strides in (spread input, spread filter, products).
ContractionAxes product_loops(const Layout& l) {
  const BlockShape in = input_block(l);
  const BlockShape out = output_block(l);
  const int64_t matrix = l.inputs * l.outputs;
  return {{l.points(), in.point_stride(), l.pieces() * matrix, out.point_stride()},
          {l.block_strips, in.strip_size, 0, out.strip_size},
          {l.columns.tiles, l.inputs, 0, l.outputs},
          {l.rows.pieces, in.strip_size, l.columns.pieces * matrix, 0},
          {l.columns.pieces, l.columns.piece_step() * l.inputs, matrix, 0},
          {l.inputs, 1, l.outputs, 0},
          {l.outputs, 0, 1, 1}};
}

// With strides in (tap weights, filter, spread filter).
ContractionAxes filter_loops(const Layout& l, bool transposed) {
  const int64_t taps = l.rows.size * l.columns.size;
  const int64_t matrix = l.inputs * l.outputs;
  return {{l.points() * l.pieces(), taps, 0, matrix},
          {taps, 1, matrix, 0},
          {l.inputs, 0, transposed ? 1 : l.outputs, l.outputs},
          {l.outputs, 0, transposed ? l.inputs : 1, 1}};
}

ContractionAxes with_b_as_result(ContractionAxes loops) {
  for (ContractionAxis& loop : loops) std::swap(loop.b, loop.c);
  return loops;
}

}  // namespace

std::optional<WinogradPlan> WinogradPlan::make(const Convolution& convolution, ConvolutionPass pass,
                                               bool constant_filter) {
  const std::optional<Layout> layout = winograd::choose_layout(convolution, pass, constant_filter);
  if (!layout) return std::nullopt;
  return WinogradPlan(*layout, pass, constant_filter);
}

WinogradPlan::WinogradPlan(const Layout& layout, ConvolutionPass pass, bool constant_filter)
    : layout_(layout), pass_(pass) {
  const bool mirrored = pass == ConvolutionPass::kInputGradient;
  tap_weights_ = tap_weights(layout, mirrored);
  ContractionAxes filter = filter_loops(layout, mirrored);
  ContractionAxes product = product_loops(layout);
  if (pass == ConvolutionPass::kFilterGradient) {
    filter = with_b_as_result(filter);
    product = with_b_as_result(product);
  }
  filter_ = ContractionPlan({.axes = filter});
  const bool reuses_filter = pass != ConvolutionPass::kFilterGradient && layout.blocks() > 2;
  product_ = ContractionPlan({.axes = product, .constant_b = constant_filter || reuses_filter});
}

Value WinogradPlan::transform_filter(const Value& filter) const {
  Value spread(DType::kFloat32, {layout_.filter_size()});
  filter_.run(tap_weights_.data(), filter.data(), spread.mutable_data());
  if (product_.packed_b_bytes() == 0) return spread;
  Value packed(DType::kUInt8, {product_.packed_b_bytes()});
  product_.pack_b(spread.data(), packed.mutable_data());
  return packed;
}

bool WinogradPlan::run(const Value& a, const Value& b, const Epilogue& epilogue,
                       Value& result) const {
  if (pass_ == ConvolutionPass::kFilterGradient) {
    return correlate(a.data<float>(), b.data<float>(), result);
  }
  return convolve(a.data<float>(), b.data(), epilogue, result.mutable_data<float>());
}

bool WinogradPlan::convolve(const float* image, const void* filter, const Epilogue& epilogue,
                            float* out) const {
  const Layout& l = layout_;
  std::atomic<bool> is_finite = true;
  // A thread keeps its buffers from block to block, so they stay in its cache.
  std::vector<BlockBuffer> buffers;
  for (int thread = 0; thread < std::min<int64_t>(max_threads(), l.blocks()); ++thread) {
    buffers.emplace_back(l, input_block(l));
    buffers.emplace_back(l, output_block(l));
  }
  parallel_tasks(l.blocks(), [&](int64_t block, int thread) {
    const BlockBuffer& inputs = buffers[2 * thread];
    const BlockBuffer& products = buffers[2 * thread + 1];
    inputs.for_each_strip(block, [&](int64_t strip, Points points, float* scratch) {
      winograd::spread_input(l, strip, image, points, scratch);
    });
    product_.run(inputs.data(), filter, products.data(),
                 {.next = epilogue.next.first(l.blocks() == 1 ? epilogue.next.size() : 0)});
    products.for_each_strip(block, [&](int64_t strip, Points points, float* scratch) {
      if (!winograd::gather_output(l, strip, points, epilogue, out, scratch)) is_finite = false;
    });
  });
  return is_finite;
}

bool WinogradPlan::correlate(const float* image, const float* gradient, Value& result) const {
  const Layout& l = layout_;
  const int64_t slices = std::min(l.blocks(), kMostSlices);
  Value sums(DType::kFloat32, {slices, l.filter_size()});
  parallel_tasks(slices, [&](int64_t slice, int) {
    const BlockBuffer inputs(l, input_block(l));
    const BlockBuffer outputs(l, output_block(l));
    const int64_t first = l.blocks() * slice / slices;
    for (int64_t block = first; block < l.blocks() * (slice + 1) / slices; ++block) {
      inputs.for_each_strip(block, [&](int64_t strip, Points points, float* scratch) {
        winograd::spread_input(l, strip, image, points, scratch);
      });
      outputs.for_each_strip(block, [&](int64_t strip, Points points, float* scratch) {
        winograd::spread_output(l, strip, gradient, points, scratch);
      });
      product_.run(inputs.data(), outputs.data(), sums.mutable_at(slice * l.filter_size()),
                   {.beta = block == first ? 0. : 1.});
    }
  });
  const Value total = slices == 1 ? sums : reduce(Reduction::kSum, sums, Dims{0});
  filter_.run(tap_weights_.data(), total.data(), result.mutable_data());
  return std::ranges::all_of(result.elements<float>(), [](float x) { return std::isfinite(x); });
}

}  // namespace brook::compute
