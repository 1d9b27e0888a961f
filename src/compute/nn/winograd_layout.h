#pragma once

// How Winograd's convolution cuts an image, and whether that pays.

#include <optional>

#include "compute/nn/convolution.h"
#include "compute/nn/winograd_lines.h"

namespace brook::compute::winograd {

// A window's axis, cut into tiles of `scheme.outputs`. Positions a dilation apart form an axis of
// their own, except under kPlain.
struct TiledAxis : WindowAxis {
  Scheme scheme = kPlain;
  int64_t tiles = 0;   // Of the output.
  int64_t pieces = 0;  // Of the filter. Piece p meets the input tile p further on.

  int64_t phases() const { return scheme == kPlain ? 1 : dilation; }
  int64_t piece_step() const { return scheme == kPlain ? dilation : 1; }
  int64_t input_tiles() const { return tiles + (pieces - 1) * piece_step(); }
};

// A convolution over [images, rows, columns, channels]. A strip is one row of tiles. The strips of
// all images are numbered in one sequence, and are worked on in blocks that fit in the cache.
struct Layout {
  int64_t images;
  TiledAxis rows;  // Never kPlain.
  TiledAxis columns;
  int64_t inputs;  // Channels.
  int64_t outputs;
  int64_t block_strips = 0;

  int64_t points() const { return rows.scheme.points * columns.scheme.points; }
  int64_t pieces() const { return rows.pieces * columns.pieces; }
  int64_t strips() const { return images * rows.phases() * rows.input_tiles(); }
  int64_t blocks() const { return ceil_div(strips(), block_strips); }
  int64_t filter_size() const { return points() * pieces() * inputs * outputs; }
};

// The cheapest layout, if it is clearly cheaper than multiplying directly. The input's gradient is
// laid out as the convolution of the output's gradient with the mirrored filter.
std::optional<Layout> choose_layout(const Convolution& convolution, ConvolutionPass pass,
                                    bool constant_filter);

}  // namespace brook::compute::winograd
