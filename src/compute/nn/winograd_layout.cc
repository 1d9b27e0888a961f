#include "compute/nn/winograd_layout.h"

#include <algorithm>
#include <utility>

namespace brook::compute::winograd {
namespace {

// The rounding error grows quickly with the points of a tile. At this many it stays below 5e-6 of
// the largest output.
constexpr int kMostPoints = 36;
// A block's spread inputs and products should stay in the second cache.
constexpr int64_t kBlockBytes = 320 << 10;
constexpr int64_t kMostBlockBytes = 16 << 20;
// Fewer rows than this leave the product waiting for its weights.
constexpr int64_t kLeastTiles = 12;

// Costs, in the time of one multiplication in a well-fed product.
constexpr double kSpreadCost = 7;      // Of one point of one channel, along one axis.
constexpr double kLineCost = 500;      // Of starting on a group of lines.
constexpr double kWeightCost = 5;      // Of fetching one weight for a block.
constexpr double kStartCost = 2e5;     // Of the extra steps.
constexpr double kLargestShare = 0.8;  // Of the direct cost.
// A model's constant filters of this many weights come from main memory at each run. Fetching them
// is then most of the cost, and is well foreseen.
constexpr int64_t kLeastColdWeights = 256 << 10;
constexpr double kColdWeightCost = 12;
constexpr double kLargestColdShare = 0.95;

std::optional<TiledAxis> tiled(const WindowAxis& axis, Scheme scheme) {
  TiledAxis result{axis, scheme};
  result.tiles = ceil_div(ceil_div(axis.output, result.phases()), scheme.outputs);
  result.pieces = 1 + ceil_div(std::max<int64_t>(axis.size - scheme.taps(), 0), scheme.outputs);
  if (result.pieces > 1 && scheme.taps() < scheme.outputs) return std::nullopt;
  return result;
}

// The layout without its schemes.
std::optional<Layout> outline(const Convolution& c, ConvolutionPass pass) {
  if (c.dtype != DType::kFloat32 || c.channels_first || c.groups != 1) return std::nullopt;
  Layout layout{
      .images = c.window.batch, .inputs = c.window.channels, .outputs = c.output_channels};
  SmallVector<WindowAxis, 3> axes;
  for (WindowAxis axis : c.window.axes) {
    if (axis.stride != 1 || axis.span() > 2 * axis.input || axis.padding >= axis.span() ||
        axis.output > axis.input + axis.padding) {
      return std::nullopt;
    }
    if (pass == ConvolutionPass::kInputGradient) {
      std::swap(axis.input, axis.output);
      axis.padding = axis.span() - 1 - axis.padding;
    }
    if (axes.empty() && axis.is_identity()) {
      layout.images *= axis.input;
    } else {
      axes.push_back(axis);
    }
  }
  if (axes.empty() || axes.size() > 2) return std::nullopt;
  if (pass == ConvolutionPass::kInputGradient) std::swap(layout.inputs, layout.outputs);
  layout.rows = {axes[0]};
  layout.columns = {axes.size() == 2 ? axes[1] : WindowAxis{1, 1, 1}};
  return layout;
}

int64_t strip_bytes(const Layout& l) {
  return l.points() * (l.columns.input_tiles() * l.inputs + l.columns.tiles * l.outputs) * 4;
}

int64_t choose_block_strips(const Layout& l) {
  const int64_t bytes = strip_bytes(l);
  // Each block reads all the weights, so where those are the larger part there is only one.
  if (l.strips() * bytes <= std::min(l.filter_size() * 8, kMostBlockBytes)) return l.strips();
  const int64_t least = std::max(ceil_div(kLeastTiles, l.columns.tiles), 4 * (l.rows.pieces - 1));
  const int64_t blocks =
      std::max<int64_t>(l.strips() / std::max({kBlockBytes / bytes, least, int64_t{1}}), 1);
  // An even count divides among threads better, whatever their number.
  return ceil_div(l.strips(), round_up(blocks, 2));
}

// A product's speed falls with few columns, which leave lanes empty, and with few terms.
double product_cost(double rows, int64_t terms, int64_t columns) {
  return rows * static_cast<double>((terms + 4) * round_up(columns, 8));
}

double cost_of(const Layout& l, bool constant_filter, double weight_cost) {
  const auto strips = static_cast<double>(l.blocks() * l.block_strips);
  const auto weights = static_cast<double>(l.filter_size());
  const bool is_2d = l.columns.scheme != kPlain;
  const double spread = (is_2d ? 2 : 1) * kSpreadCost * static_cast<double>(strip_bytes(l)) / 4 +
                        kLineCost * (is_2d ? 2 + 2 * l.rows.scheme.points : 2);
  const double rows = strips * static_cast<double>(l.points() * l.columns.tiles);
  const auto taps = static_cast<double>(l.rows.size * l.columns.size);
  return kStartCost + product_cost(rows, l.pieces() * l.inputs, l.outputs) + strips * spread +
         weights * (weight_cost * static_cast<double>(std::min<int64_t>(l.blocks(), 2)) +
                    (constant_filter ? 0 : taps + 3 * kWeightCost));
}

}  // namespace

std::optional<Layout> choose_layout(const Convolution& convolution, ConvolutionPass pass,
                                    bool constant_filter) {
  const std::optional<Layout> base = outline(convolution, pass);
  if (!base || base->inputs < 8 || base->outputs < 8) return std::nullopt;
  const int64_t terms = base->rows.size * base->columns.size * base->inputs;
  const auto pixels = static_cast<double>(base->images * base->rows.output * base->columns.output);
  const bool is_cold = constant_filter && terms * base->outputs >= kLeastColdWeights;
  const double weight_cost = is_cold ? kColdWeightCost : kWeightCost;
  double least = (is_cold ? kLargestColdShare : kLargestShare) *
                 product_cost(pixels + weight_cost, terms, base->outputs);
  std::optional<Layout> best;
  const auto consider = [&](Scheme down, Scheme across) {
    const std::optional<TiledAxis> rows = tiled(base->rows, down);
    const std::optional<TiledAxis> columns = tiled(base->columns, across);
    if (!rows || !columns || columns->phases() > 1 || down.points * across.points > kMostPoints) {
      return;
    }
    Layout layout = *base;
    layout.rows = *rows;
    layout.columns = *columns;
    layout.block_strips = choose_block_strips(layout);
    if ((layout.block_strips + rows->pieces - 1) * strip_bytes(layout) > kMostBlockBytes) return;
    if (const double cost = cost_of(layout, constant_filter, weight_cost); cost < least) {
      least = cost;
      best = layout;
    }
  };
  for (const Scheme down : kSchemes) {
    consider(down, kPlain);
    for (const Scheme across : kSchemes) consider(down, across);
  }
  return best;
}

}  // namespace brook::compute::winograd
